//! [`Type`]: one handle for every kind of C type.

use std::sync::{Arc, Weak};

use once_cell::race::OnceBox;

use super::tag::{Definition, Definitions, Hold};
use super::{
    Address, ByteOrder, Enum, Float, Int, Member, Name, Precision, Rank, Record, RecordBuilder, Role, Scalar,
    Signature, Storage, Tag, Text, Unit, limits,
};
use crate::error::{Error, Result, error};
use crate::target::{FloatFormat, Target};

/// A C type, laid out for a target.
pub struct Type {
    node: Arc<Node>,
    pub(super) hold: Hold,
}

pub(super) struct Node {
    pub kind: Kind,
    pub size: usize,
    pub align: u32,
    /// The alignment before any attribute on the type itself.
    pub natural_align: u32,
    /// The alignment that it had before a typedef's `aligned` gave it another.
    pub before_typedef: Option<u32>,
    pub depth: u8,
    pub word: Option<Scalar>,
    pub target: Target,
    pub qualifiers: Qualifiers,
    pub definitions: Weak<Definitions>,
}

/// What a [`Type`] is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// `void`.
    Void,
    /// An integer, `_Bool` included.
    Int(Int),
    /// A C enum.
    Enum(Arc<Enum>),
    /// A floating-point number.
    Float(Float),
    /// `_Complex` of a floating-point type.
    Complex(Float),
    /// `Ip`, `If` or a `P`.
    Address(Address),
    /// An `S`.
    Text(Text),
    /// `*T`: a typed pointer, whose value is an address.
    Pointer(Type),
    /// `r` or `o`: a pointer whose value, in a call, is what it points to.
    Reference {
        /// What it points to.
        to: Type,
        /// `o`: the caller gives no value.
        output_only: bool,
    },
    /// An array.
    Array(Array),
    /// A SIMD vector. Its length is always fixed.
    Vector(Array),
    /// A struct or union.
    Record(Arc<Record>),
    /// Bitfields that share one integer and stand outside any struct.
    BitGroup {
        /// The integer that they travel in.
        base: Int,
        /// The bitfields, as a struct of that integer's size.
        fields: Arc<Record>,
    },
    /// A function. A function pointer is a [`Pointer`](Self::Pointer) to one.
    Function(Signature),
    /// A type that is known by name. It appears only behind a pointer, or alone.
    Tag(Arc<Tag>),
}

/// The elements of an array or vector.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Array {
    /// The type of each.
    pub element: Type,
    /// How many there are.
    pub length: Length,
}

/// The length of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    /// `[T;N]`.
    Fixed(usize),
    /// `[T]`: C's flexible array.
    Flexible,
    /// `[T;?]`: given when it is allocated or viewed.
    Variable,
}

/// C's type qualifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    /// `const`.
    pub is_const: bool,
    /// `volatile`.
    pub is_volatile: bool,
    /// `_Atomic`.
    pub is_atomic: bool,
}

/// Where each kind of scalar starts in one target's row of the table of shared types.
const INTS: usize = 0;
const FLOATS: usize = INTS + 2 * (Rank::Bits128 as usize + 1);
const ADDRESSES: usize = FLOATS + Precision::Quad as usize + 1;
const VOID: usize = ADDRESSES + Role::Userdata as usize + 1;
const LENT_TEXT: usize = VOID + 1;
const ROW: usize = LENT_TEXT + 1;

/// The common scalars are made once, so that parsing them allocates nothing.
fn shared(target: Target, index: usize, order: ByteOrder, make: impl FnOnce() -> Type) -> Type {
    static SHARED: [OnceBox<Type>; ROW * (Target::ALL.len() + 1)] = [const { OnceBox::new() }; _];
    if order != ByteOrder::Native {
        return make();
    }
    SHARED[target as usize * ROW + index].get_or_init(|| Box::new(make())).clone()
}

impl Type {
    pub(super) fn assemble(kind: Kind, size: usize, align: usize, target: Target, hold: Hold) -> Self {
        let align = align as u32;
        let (qualifiers, definitions) = (Qualifiers::default(), hold.weak());
        let node = Node {
            word: Scalar::of(&kind, size, target),
            kind,
            size,
            align,
            natural_align: align,
            before_typedef: None,
            depth: 0,
            target,
            qualifiers,
            definitions,
        };
        Self { node: Arc::new(node), hold }
    }

    /// Changes a type that may be shared.
    pub(super) fn edited(mut self, edit: impl FnOnce(&mut Node)) -> Self {
        if let Some(node) = Arc::get_mut(&mut self.node) {
            edit(node);
            return self;
        }
        let mut node = Node { kind: self.kind().clone(), definitions: self.hold.weak(), ..*self.node };
        match &mut node.kind {
            Kind::Pointer(part) | Kind::Reference { to: part, .. } | Kind::Array(Array { element: part, .. }) => {
                self.hold.adopt(&mut part.hold);
            }
            Kind::Function(signature) => self.hold.adopt(&mut signature.hold),
            _ => {}
        }
        edit(&mut node);
        Self { node: Arc::new(node), hold: self.hold }
    }

    /// Marks it as one level above parts that are `inner` levels deep.
    pub(super) fn above(self, inner: usize) -> Result<Self> {
        if inner >= limits::NESTING {
            return Err(error!(Limit, "types nest more than {} levels deep", limits::NESTING));
        }
        Ok(self.edited(|node| node.depth = inner as u8 + 1))
    }

    fn scalar(kind: Kind, size: usize, target: Target) -> Self {
        let align = if size == 8 && target == Target::Unlisted { align_of::<u64>() } else { size };
        Self::assemble(kind, size, align.min(target.model().max_scalar_align), target, Hold::default())
    }

    /// A type made of `part`, which `kind` wraps.
    fn around(mut part: Type, size: usize, align: usize, kind: impl FnOnce(Type) -> Kind) -> Result<Self> {
        let (hold, depth, target) = (std::mem::take(&mut part.hold), part.depth(), part.target());
        Self::assemble(kind(part), size, align, target, hold).above(depth)
    }

    /// `void`.
    pub fn void(target: Target) -> Self {
        shared(target, VOID, ByteOrder::Native, || Self::assemble(Kind::Void, 0, 1, target, Hold::default()))
    }

    /// An integer.
    pub fn int(int: Int, target: Target) -> Self {
        let index = INTS + 2 * int.rank as usize + usize::from(int.signed);
        shared(target, index, int.order, || Self::scalar(Kind::Int(int), int.rank.size(target), target))
    }

    /// An enum stored in `base`.
    pub fn enumeration(name: Option<Name>, base: Int, values: Vec<(Name, i128)>, target: Target) -> Self {
        Self::scalar(Kind::Enum(Arc::new(Enum { name, base, values: values.into() })), base.rank.size(target), target)
    }

    /// A floating-point number. It fails for `long double` on an unlisted target.
    pub fn float(precision: Precision, order: ByteOrder, target: Target) -> Result<Self> {
        let float = float_on(precision, order, target)?;
        let make = || Self::scalar(Kind::Float(float), float.format.size(), target);
        Ok(shared(target, FLOATS + precision as usize, order, make))
    }

    /// A complex number.
    pub fn complex(precision: Precision, order: ByteOrder, target: Target) -> Result<Self> {
        let float = float_on(precision, order, target)?;
        Ok(Self::scalar(Kind::Complex(float), float.format.size(), target).edited(|node| node.size *= 2))
    }

    /// `Ip`, `If` or a `P`.
    pub fn address(role: Role, order: ByteOrder, target: Target) -> Self {
        let make = || Self::scalar(Kind::Address(Address { role, order }), target.model().pointer_size, target);
        shared(target, ADDRESSES + role as usize, order, make)
    }

    /// A string.
    pub fn text(text: Text, target: Target) -> Result<Self> {
        let pointer = |text| Self::scalar(Kind::Text(text), target.model().pointer_size, target);
        let count_size = text.count.map_or(1, |count| count.rank.size(target));
        if text.count.is_some_and(|count| count.signed || count.rank == Rank::Bool || count_size > 8) {
            return Err(error!(Signature, "a string's count is an unsigned integer of 8 to 64 bits"));
        }
        match text.storage {
            Storage::Lent if text == Text::LENT => Ok(shared(target, LENT_TEXT, ByteOrder::Native, || pointer(text))),
            Storage::Buffer if text.count.is_some() || text.unit != Unit::Byte => {
                Err(error!(Signature, "a buffer is plain bytes, with no count and no wide units"))
            }
            Storage::Inline { capacity, .. } => {
                let unit = text.unit.size(target);
                let align = unit.max(count_size);
                let size = capacity as u128 * unit as u128 + text.units_offset(target) as u128;
                let size = checked_size(size.next_multiple_of(align as u128))?;
                Ok(Self::assemble(Kind::Text(text), size, align, target, Hold::default()))
            }
            _ => Ok(pointer(text)),
        }
    }

    /// A function, which can only stand behind a pointer.
    pub fn function(mut signature: Signature) -> Self {
        let (hold, depth, target) = (std::mem::take(&mut signature.hold), signature.depth(), signature.target());
        Self::assemble(Kind::Function(signature), 0, 1, target, hold).edited(|node| node.depth = depth as u8)
    }

    /// Bitfields of the given names and widths within one `base`. `fields` are made with
    /// [`Member::bitfield`] and [`Member::padding`].
    pub fn bit_group(base: Int, fields: Vec<Member>, target: Target) -> Result<Self> {
        let size = base.rank.size(target);
        if fields.iter().any(|field| field.bits().is_none() || field.ty().size() != size) {
            return Err(error!(Signature, "a group holds only bitfields of its own base type"));
        }
        let record = RecordBuilder::structure(target).members(fields).build()?;
        match record.kind() {
            Kind::Record(fields) if record.size() <= size => {
                Ok(Self::scalar(Kind::BitGroup { base, fields: fields.clone() }, size, target))
            }
            _ => Err(error!(Signature, "these bitfields do not fit in one integer of {} bits", size * 8)),
        }
    }

    /// `*T`. A pointer to plain `void` is `Ip`.
    pub fn pointer(self) -> Result<Self> {
        let target = self.target();
        if matches!(self.kind(), Kind::Void) && self.qualifiers() == Qualifiers::default() {
            return Ok(Self::address(Role::Data, ByteOrder::Native, target));
        }
        let size = target.model().pointer_size;
        Self::around(self, size, size, Kind::Pointer)
    }

    /// This type with `r`.
    pub fn by_reference(self) -> Result<Self> {
        self.reference(false)
    }

    /// This type with `o`.
    pub fn output(self) -> Result<Self> {
        self.reference(true)
    }

    /// A tag stays a tag here, since a struct may hold a reference to its own type.
    fn reference(self, output_only: bool) -> Result<Self> {
        let to = if matches!(self.kind(), Kind::Tag(_)) { self } else { self.stored()? };
        let size = to.target().model().pointer_size;
        Self::around(to, size, size, |to| Kind::Reference { to, output_only })
    }

    /// An array of this type.
    pub fn array(self, length: Length) -> Result<Self> {
        let element = self.stored()?;
        let (stride, align) = (element.size(), element.align());
        if matches!(element.kind(), Kind::Array(inner) if !matches!(inner.length, Length::Fixed(_))) {
            return Err(error!(Signature, "only the outermost dimension of an array may lack a length"));
        }
        if !stride.is_multiple_of(align) {
            return Err(error!(Signature, "an array's elements of {stride} bytes cannot each be aligned to {align}"));
        }
        let count = if let Length::Fixed(count) = length { count } else { 0 };
        let size = checked_size(stride as u128 * count as u128)?;
        Self::around(element, size, align, |element| Kind::Array(Array { element, length }))
    }

    /// A SIMD vector of `lanes` of this type.
    pub fn vector(self, lanes: usize) -> Result<Self> {
        let order = match self.kind() {
            Kind::Int(int) if int.rank != Rank::Bool => int.order,
            Kind::Float(float) => float.order,
            _ => return Err(error!(Signature, "a vector's lanes are integers or floating-point numbers")),
        };
        if order != ByteOrder::Native {
            return Err(error!(Signature, "a vector's lanes are in the target's own byte order"));
        }
        if !lanes.is_power_of_two() {
            return Err(error!(Signature, "a vector has a power of two of lanes, not {lanes}"));
        }
        let size = checked_size(self.size() as u128 * lanes as u128)?;
        let align = size.min(self.target().model().max_vector_align);
        Self::around(self, size, align, |element| Kind::Vector(Array { element, length: Length::Fixed(lanes) }))
    }

    /// This type with `qualifiers` added. `_Atomic` raises the alignment where gcc does.
    #[must_use]
    pub fn qualified(self, qualifiers: Qualifiers) -> Self {
        if qualifiers == Qualifiers::default() {
            return self;
        }
        self.edited(|node| {
            node.qualifiers.is_const |= qualifiers.is_const;
            node.qualifiers.is_volatile |= qualifiers.is_volatile;
            node.qualifiers.is_atomic |= qualifiers.is_atomic;
            if qualifiers.is_atomic && node.size.is_power_of_two() && node.size <= 16 {
                node.align = node.align.max(node.size as u32);
            }
        })
    }

    /// This type with exactly this alignment and the same size, as `aligned` on a typedef gives.
    pub fn aligned(self, align: usize) -> Result<Self> {
        let align = checked_align(align)?;
        Ok(self.complete()?.edited(|node| {
            node.before_typedef.get_or_insert(node.align);
            node.align = align;
        }))
    }

    /// The definition of a [`Tag`], or an error that says why it has none. Any other type is itself.
    pub fn complete(self) -> Result<Self> {
        let Kind::Tag(tag) = self.kind() else { return Ok(self) };
        let name = tag.name();
        match self.definition() {
            Definition::Known(ty) => Ok(ty.qualified(self.qualifiers())),
            Definition::Refused(reason) => Err(error!(Unsupported, "`{name}` cannot be used: {reason}")),
            Definition::Missing => Err(error!(Signature, "`{name}` has no definition here, so its size is not known")
                .with_hint("use it through a pointer, or define it first")),
        }
    }

    /// As [`complete`](Self::complete), but a tag that simply has no definition stays a tag.
    pub(crate) fn complete_or_opaque(self) -> Result<Self> {
        if matches!(self.definition(), Definition::Missing) { Ok(self) } else { self.complete() }
    }

    /// What it stands for, if it is a tag.
    pub(crate) fn definition(&self) -> Definition {
        match (self.kind(), self.node.definitions.upgrade()) {
            (Kind::Tag(tag), Some(definitions)) => definitions.get(tag.index),
            _ => Definition::Missing,
        }
    }

    pub(super) fn belongs_to(&self, definitions: &Arc<Definitions>) -> bool {
        std::ptr::eq(self.node.definitions.as_ptr(), Arc::as_ptr(definitions))
    }

    /// This type as the type of something in memory.
    pub(super) fn stored(self) -> Result<Self> {
        match self.kind() {
            Kind::Void => Err(error!(Signature, "`void` has no values")),
            Kind::Function(_) => Err(error!(Signature, "a function is not a value").with_hint("use a pointer to it")),
            Kind::Address(Address { role: Role::Null | Role::Context, .. }) => {
                Err(error!(Signature, "`Pz` and `Pj` mean something only as arguments"))
            }
            _ => self.complete(),
        }
    }

    /// What it is.
    #[inline]
    pub fn kind(&self) -> &Kind {
        &self.node.kind
    }

    /// Its `sizeof`. An array with no length, `void`, a function and a tag give 0.
    #[inline]
    pub fn size(&self) -> usize {
        self.node.size
    }

    /// The alignment that it has as a member.
    #[inline]
    pub fn align(&self) -> usize {
        self.node.align as usize
    }

    /// Its alignment before any `aligned` attribute on the type itself.
    pub fn natural_align(&self) -> usize {
        self.node.natural_align as usize
    }

    /// The target that it is laid out for.
    #[inline]
    pub fn target(&self) -> Target {
        self.node.target
    }

    /// Its qualifiers.
    pub fn qualifiers(&self) -> Qualifiers {
        self.node.qualifiers
    }

    /// Whether both are clones of one value, which is quicker to tell than `==`.
    #[inline]
    pub fn is(&self, other: &Type) -> bool {
        Arc::ptr_eq(&self.node, &other.node)
    }

    /// The integer type that stores an integer, an enum or a group of bitfields.
    #[inline]
    pub fn as_int(&self) -> Option<Int> {
        match self.kind() {
            Kind::Int(base) | Kind::BitGroup { base, .. } => Some(*base),
            Kind::Enum(enumeration) => Some(enumeration.base),
            _ => None,
        }
    }

    /// Whether C sees a pointer when this type is a member.
    #[inline]
    pub fn is_pointer(&self) -> bool {
        match self.kind() {
            Kind::Address(_) | Kind::Pointer(_) | Kind::Reference { .. } => true,
            Kind::Text(text) => !matches!(text.storage, Storage::Inline { .. }),
            _ => false,
        }
    }

    /// Whether it is an array or `S{N}`, which as an argument is passed as a pointer to it.
    #[inline]
    pub fn decays(&self) -> bool {
        matches!(self.kind(), Kind::Array(_) | Kind::Text(Text { storage: Storage::Inline { .. }, .. }))
    }

    /// The alignment that it had before [`aligned`](Self::aligned), if that was used.
    pub(crate) fn align_before_typedef(&self) -> Option<usize> {
        self.node.before_typedef.map(|align| align as usize)
    }

    /// This type with the alignment that [`aligned`](Self::aligned) gave `model`, if it gave one.
    pub(crate) fn aligned_like(self, model: &Type) -> Result<Self> {
        if model.node.before_typedef.is_some() { self.aligned(model.align()) } else { Ok(self) }
    }

    /// What it is as one word of the host's, if it is that simple.
    #[inline(always)]
    pub(crate) fn word(&self) -> Option<Scalar> {
        self.node.word
    }

    pub(crate) fn depth(&self) -> usize {
        self.node.depth.into()
    }
}

impl Clone for Type {
    #[inline]
    fn clone(&self) -> Self {
        Self { node: self.node.clone(), hold: Hold(self.node.definitions.upgrade()) }
    }
}

fn float_on(precision: Precision, order: ByteOrder, target: Target) -> Result<Float> {
    let format = match precision {
        Precision::Half => FloatFormat::Binary16,
        Precision::Single => FloatFormat::Binary32,
        Precision::Double => FloatFormat::Binary64,
        Precision::Quad => FloatFormat::Binary128,
        Precision::LongDouble => (target.model().long_double)
            .ok_or_else(|| error!(Unsupported, "the format of `long double` on this processor is not known"))?,
    };
    Ok(Float { precision, format, order })
}

pub(super) fn checked_size(size: u128) -> Result<usize> {
    usize::try_from(size).ok().filter(|size| *size <= limits::TYPE_SIZE).ok_or_else(too_large)
}

fn too_large() -> Error {
    error!(Limit, "the type is larger than {} bytes", limits::TYPE_SIZE)
}

pub(super) fn checked_align(align: usize) -> Result<u32> {
    if !align.is_power_of_two() {
        Err(error!(Signature, "an alignment is a power of two, not {align}"))
    } else if align > limits::ALIGNMENT {
        Err(error!(Limit, "an alignment is at most {}, not {align}", limits::ALIGNMENT))
    } else {
        Ok(align as u32)
    }
}
