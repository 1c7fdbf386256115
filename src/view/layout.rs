//! [`Layout`]: a type that memory can be read by.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use super::field::Identity;
use super::foreign::Pointees;
use super::place::Place;
use super::{Buffer, Field, FieldType, Path, View, ViewMut};
use crate::error::{Error, Result, error};
use crate::syntax::IntoType;
use crate::target::Target;
use crate::types::{Length, Member, Scope, Type, limits};
use crate::value::{extent, open_array};

/// A type that memory can be read and written by. It is cheap to clone.
///
/// ```
/// let point: sigcall::Layout = "id:I5un x:Nd y:Nd".parse()?;
/// let id = point.field::<u32>("id")?;
///
/// let mut bytes = [0; 24];
/// point.view_mut(&mut bytes)?.set("", (7, 1.5, 2.5))?;
/// assert_eq!(bytes[..4], [0, 0, 0, 7]);
/// assert_eq!(point.view(&bytes)?.read(&id), 7);
/// # Ok::<(), sigcall::Error>(())
/// ```
///
/// A type that ends in an array with no length (`[T]` or `[T;?]`) is *open*. Each view or buffer
/// gives that array its own length.
#[derive(Clone)]
pub struct Layout {
    ty: Type,
    // Copies of what `ty` knows, so that making a view follows no pointer.
    size: usize,
    identity: Identity,
    /// The offset and the element size of its open array.
    open: Option<(usize, usize)>,
    derived: Arc<Derived>,
}

/// Types that views borrow, made when they are first needed.
#[derive(Default)]
struct Derived {
    array: OnceLock<Type>,
    pointees: Pointees,
}

/// All that a view knows apart from its bytes, which are exactly the range of its [`place`](Self::place).
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub layout: &'a Layout,
    pub ty: &'a Type,
    pub identity: Identity,
    pub open_length: usize,
}

impl<'a> Frame<'a> {
    #[inline]
    pub fn place(self) -> Place<'a> {
        Place::whole(self.ty, self.open_length)
    }

    #[inline]
    pub fn of(self, part: Place<'a>) -> Self {
        Self { layout: self.layout, ty: part.ty, identity: Identity::of(part.ty), open_length: part.open_length }
    }
}

impl Layout {
    /// The layout of a [`Type`], or of text for the host. It fails for a type with no values, such as `void`.
    pub fn new(ty: impl IntoType) -> Result<Self> {
        // Whatever can be a member can be in memory.
        let ty = Member::new(None, ty.into_type()?)?.ty().clone();
        let open = open_array(&ty).map(|(array, offset)| (offset, array.element.size()));
        Ok(Self { size: ty.size(), identity: Identity::of(&ty), open, ty, derived: Arc::default() })
    }

    /// Reads `text` as `target`'s compiler would lay it out.
    pub fn for_target(text: &str, target: Target) -> Result<Self> {
        Self::in_scope(text, &Scope::for_target(target))
    }

    /// Reads `text` for the target of `scope`, where `$name` is one of its types.
    pub fn in_scope(text: &str, scope: &Scope) -> Result<Self> {
        Self::new(scope.parse_type(text)?)
    }

    /// Its type.
    #[inline]
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Its `sizeof`, in which an open array has no elements.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its alignment.
    #[inline]
    pub fn align(&self) -> usize {
        self.ty.align()
    }

    /// Whether it ends in an array with no length.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// The bytes that it takes when its open array has `length` elements.
    pub fn size_with_length(&self, length: usize) -> Result<usize> {
        size_with_length(&self.ty, length)
    }

    /// The offset of the first byte of a part.
    pub fn offset_of(&self, path: impl Path) -> Result<usize> {
        Ok(self.locate(&path)?.offset)
    }

    /// The layout of a part. Its fields work on every view of that part, or of another element of the same array.
    pub fn at(&self, path: impl Path) -> Result<Self> {
        Self::new(self.longest().resolve_bytes(&path)?.ty)
    }

    /// A part as a member, with the offset of its first byte in the whole.
    #[cfg(feature = "capi")]
    pub(crate) fn member_at(&self, path: impl Path) -> Result<(Member, usize)> {
        let place = self.locate(&path)?;
        Ok((place.bitfield.cloned().map_or_else(|| Member::new(None, place.ty.clone()), Ok)?, place.offset))
    }

    fn locate(&self, path: &impl Path) -> Result<Place<'_>> {
        self.longest().resolve(path)
    }

    /// The whole, with as long an open array as a type could have.
    fn longest(&self) -> Place<'_> {
        let room = |(offset, stride): (usize, usize)| (limits::TYPE_SIZE - offset) / stride.max(1);
        Place::whole(&self.ty, self.open.map_or(0, room))
    }

    /// The layout of `length` of these in a row.
    pub fn array(&self, length: usize) -> Result<Self> {
        Self::new(self.ty.clone().array(Length::Fixed(length))?)
    }

    /// A handle on the scalar at `path`, which must be a `T`. The elements of an open array have no
    /// handles, since a view may lack them: take a [`column`](View::column).
    pub fn field<T: FieldType>(&self, path: impl Path) -> Result<Field<T>> {
        Field::new(&self.ty, path)
    }

    /// A view of the start of `bytes`, which need no alignment. An open array takes as many whole elements as fit.
    #[inline]
    pub fn view<'a>(&'a self, bytes: &'a [u8]) -> Result<View<'a>> {
        let (frame, size) = self.fit(bytes.len())?;
        Ok(View { frame, bytes: &bytes[..size] })
    }

    /// The same, for writing too.
    #[inline]
    pub fn view_mut<'a>(&'a self, bytes: &'a mut [u8]) -> Result<ViewMut<'a>> {
        let (frame, size) = self.fit(bytes.len())?;
        Ok(ViewMut { frame, bytes: &mut bytes[..size] })
    }

    /// A view of all of `bytes`, as an array of this layout. It fails if the last record is cut short.
    pub fn view_array<'a>(&'a self, bytes: &'a [u8]) -> Result<View<'a>> {
        Ok(View { frame: self.fit_array(bytes.len())?, bytes })
    }

    /// The same, for writing too.
    pub fn view_array_mut<'a>(&'a self, bytes: &'a mut [u8]) -> Result<ViewMut<'a>> {
        Ok(ViewMut { frame: self.fit_array(bytes.len())?, bytes })
    }

    /// Aligned and zeroed memory for one value. An open array has no elements.
    pub fn buffer(&self) -> Result<Buffer> {
        Buffer::zeroed(self.clone(), self.size, 0)
    }

    /// The same, with `length` elements in its open array.
    pub fn buffer_with_length(&self, length: usize) -> Result<Buffer> {
        Buffer::zeroed(self.clone(), self.size_with_length(length)?, length)
    }

    #[inline]
    pub(super) fn frame(&self, open_length: usize) -> Frame<'_> {
        Frame { layout: self, ty: &self.ty, identity: self.identity, open_length }
    }

    pub(super) fn pointees(&self) -> &Pointees {
        &self.derived.pointees
    }

    /// The frame of a view over `available` bytes, and how many of them it takes.
    #[inline]
    fn fit(&self, available: usize) -> Result<(Frame<'_>, usize)> {
        if available < self.size {
            return Err(too_short(self.size, available));
        }
        let (length, size) = self.open.map_or((0, self.size), |(offset, stride)| {
            let length = (available - offset).checked_div(stride).unwrap_or(0);
            (length, self.size.max(offset + length * stride))
        });
        // It is no more already. Saying so spares the slice a check, and lets all this go if only handles are used.
        Ok((self.frame(length), size.min(available)))
    }

    fn fit_array(&self, available: usize) -> Result<Frame<'_>> {
        if self.is_open() || self.size == 0 {
            let reason = if self.is_open() { "ends in an array with no length" } else { "has no bytes" };
            return Err(error!(Value, "records cannot be counted when the type {reason}"));
        }
        let (size, rest) = (self.size, available % self.size);
        if rest != 0 {
            return Err(error!(Bounds, "the record at byte {} has only {rest} of its {size} bytes", available - rest));
        }
        let ty = match self.derived.array.get() {
            Some(ty) => ty,
            None => self.ty.clone().array(Length::Variable).map(|ty| self.derived.array.get_or_init(|| ty))?,
        };
        Ok(self.frame(0).of(Place::whole(ty, available / size)))
    }
}

pub(super) fn size_with_length(ty: &Type, length: usize) -> Result<usize> {
    if open_array(ty).is_none() {
        return Err(error!(Value, "the type takes no length").with_hint("only one that ends in `[T]` or `[T;?]` does"));
    }
    extent(ty, length)
}

#[cold]
pub(super) fn too_short(size: usize, available: usize) -> Error {
    error!(Bounds, "the layout takes {size} bytes, but there are only {available}")
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text)
    }
}

impl TryFrom<Type> for Layout {
    type Error = Error;

    fn try_from(ty: Type) -> Result<Self> {
        Self::new(ty)
    }
}

impl IntoType for &Layout {
    fn into_type(self) -> Result<Type> {
        Ok(self.ty.clone())
    }
}

/// Its canonical spelling.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.ty, f)
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "layout `{self}`")
    }
}
