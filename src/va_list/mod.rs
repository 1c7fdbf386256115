//! [`VaList`]: C's `va_list`, built for a call or read in a callback.
#![allow(unsafe_code)]

mod cursor;

use std::ffi::c_void;
use std::marker::PhantomData;
use std::slice;
use std::sync::LazyLock;

use crate::abi::{How, Location, Planner, Shape, Slot};
use crate::cdecl;
use crate::error::{Result, error};
use crate::syntax::{IntoSignature, IntoType};
use crate::target::{Convention, Target};
use crate::types::{Address, Kind, Param, Role, Signature, Type};
use crate::value::{self, Extra, Incoming, Memory, Temporaries, ToC, Value};
use cursor::Cursor;

/// The type of `va_list`, where C passes it as a struct.
static STRUCT: LazyLock<Option<Type>> =
    LazyLock::new(|| cdecl::va_list(Target::HOST).ok().flatten().filter(|ty| matches!(ty.kind(), Kind::Record(_))));

/// A C `va_list`. Spell its parameter `Ip` or declare it in C, and pass `(&mut list).into()` as the value.
///
/// Each such value is a `va_copy`, so one list serves any number of calls.
pub struct VaList<'a> {
    position: Cursor,
    /// The copy that C was last given, and may have advanced.
    lent: Cursor,
    /// The arguments of a list that we built, and what they point to.
    _storage: Option<(Vec<u8>, Temporaries<'static>)>,
    borrows: PhantomData<&'a ()>,
}

impl<'a> VaList<'a> {
    /// A list of `values`, each typed as an extra argument of an open `...` is.
    pub fn new<V: ToC>(values: &'a [V]) -> Result<Self> {
        let param =
            |(index, value)| Extra::of::<V>(value).and_then(|it| Param::new(None, it.ty()?)).map_err(in_item(index));
        let params = values.iter().enumerate().map(param).collect::<Result<Vec<_>>>()?;
        Self::with_types(Signature::builder(Target::HOST).params(params).build()?, values)
    }

    /// A list of `values` whose types are the arguments of `signature`, such as `Ii S Nf->`.
    ///
    /// C's default promotions apply. The list is for functions of the signature's convention.
    pub fn with_types<V: ToC>(signature: impl IntoSignature, values: &'a [V]) -> Result<Self> {
        let signature = signature.into_signature()?;
        let convention = supported(signature.target(), signature.convention())?;
        let (params, wanted) = (signature.params(), signature.value_count());
        if values.len() != wanted {
            return Err(error!(Value, "the list's types take {wanted} values, but {} were given", values.len()));
        }
        let shape = shape_of(convention, params.to_vec())?;
        let mut frame = vec![0u64; shape.frame_size() / 8];
        let frame = frame.as_mut_ptr().cast::<u8>();
        let (mut temporaries, mut rest) = (Temporaries::lasting(), values);
        for (index, (param, slot)) in params.iter().zip(shape.arguments()).enumerate() {
            let given;
            (given, rest) = rest.split_at(param.value_count());
            check_item(param.ty()).map_err(in_item(index))?;
            // SAFETY: the slot is this parameter's, in a frame of its shape.
            unsafe { temporaries.write_argument(param.ty(), &slot.ty, frame.add(slot.offset), given) }
                .map_err(in_item(index))?;
        }
        // SAFETY: the frame has that shape, and is filled.
        let (area, start) = unsafe { lay_out(&shape, convention, frame) }?;
        Ok(Self::at(Cursor::on_stack(convention, start), Some((area, temporaries))))
    }

    /// A copy of the `va_list` that C passed to a callback as `address`.
    ///
    /// # Safety
    ///
    /// `address` is the value of a `va_list` parameter, and the list is not used after the callback returns.
    pub unsafe fn from_address(address: *const c_void) -> Result<Self> {
        let convention = supported(Target::HOST, Target::HOST.conventions().first().copied())?;
        // SAFETY: the caller's promise.
        unsafe { Self::from_address_in(convention, address) }
    }

    /// As [`from_address`](Self::from_address), for a list that a function of another convention started.
    ///
    /// # Safety
    ///
    /// As for [`from_address`](Self::from_address).
    pub unsafe fn from_address_in(convention: Convention, address: *const c_void) -> Result<Self> {
        let convention = supported(Target::HOST, Some(convention))?;
        if address.is_null() {
            return Err(error!(Value, "the `va_list` is NULL"));
        }
        // SAFETY: the caller's promise.
        Ok(Self::at(unsafe { Cursor::received(convention, address) }, None))
    }

    /// As [`from_address`](Self::from_address), for the value of a parameter that is spelled `Ip` or
    /// that C declares as `va_list`. On AArch64 Linux the latter is a struct, and not an address.
    ///
    /// # Safety
    ///
    /// As for [`from_address`](Self::from_address).
    pub unsafe fn from_value(list: &Value) -> Result<Self> {
        let mut copy = [0u64; 4];
        let address = match (list, &*STRUCT) {
            (Value::Record(_), Some(ty)) => {
                // SAFETY: they are the bytes of `copy`.
                value::write(ty, unsafe { slice::from_raw_parts_mut(copy.as_mut_ptr().cast(), 32) }, 0, list)?;
                copy.as_mut_ptr().cast()
            }
            _ => list.as_ptr().ok_or_else(|| error!(Value, "{list:?} is not a `va_list`"))?,
        };
        // SAFETY: the caller's promise. A struct is copied before `copy` goes.
        unsafe { Self::from_address(address) }
    }

    fn at(position: Cursor, storage: Option<(Vec<u8>, Temporaries<'static>)>) -> Self {
        Self { position, lent: position, _storage: storage, borrows: PhantomData }
    }

    /// `va_arg`: a copy of the next argument. A `float` or a narrow integer is read as C promoted it.
    ///
    /// # Safety
    ///
    /// There is a next argument, it has type `ty`, and its strings and references are null or valid.
    pub unsafe fn read(&mut self, ty: impl IntoType) -> Result<Value<'static>> {
        let param = Param::new(None, ty.into_type()?)?;
        let shape = shape_of(self.position.convention(), vec![param.clone()])?;
        value::check_callback(shape.signature())?;
        let passed = &shape.arguments()[0].ty;
        let (mut slot, mut values) = (vec![0u64; passed.size().div_ceil(8)], Vec::new());
        let slot = slot.as_mut_ptr().cast::<u8>();
        // SAFETY: the caller's promise. The values borrow nothing.
        unsafe {
            self.position.take(passed, slot)?;
            Incoming::new(param.ty(), &Slot { ty: passed.clone(), offset: 0 }, false)
                .read(slot, &mut |value| values.push(value))?;
        }
        let is_group = matches!(param.ty().kind(), Kind::BitGroup { .. });
        Ok(if is_group { Value::list(values) } else { values.pop().unwrap_or_default() })
    }
}

/// The arguments that have not been [read](VaList::read), for one call.
impl<'v> From<&'v mut VaList<'_>> for Value<'v> {
    fn from(list: &'v mut VaList<'_>) -> Self {
        list.lent = list.position;
        let address = list.lent.passed();
        let (Cursor::Aapcs64(_), Some(ty)) = (list.position, &*STRUCT) else {
            return Value::Pointer(address.expose_provenance());
        };
        // Typed memory passes by address for `Ip`, and by value for a declared `va_list`.
        // SAFETY: they are the bytes of `lent`, which has no padding and stays borrowed. Any bytes are valid there.
        let bytes = unsafe { slice::from_raw_parts_mut(address.cast_mut().cast(), ty.size()) };
        Value::Memory(Memory::mutable(ty, bytes).expect("the bytes are as long as the type"))
    }
}

impl std::fmt::Debug for VaList<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "VaList(%{})", self.position.convention())
    }
}

fn supported(target: Target, convention: Option<Convention>) -> Result<Convention> {
    let known = convention.filter(|convention| target == Target::HOST && target.conventions().contains(convention));
    known.ok_or_else(|| {
        error!(Unsupported, "a `va_list` of that target and convention cannot be used on {}", Target::HOST)
    })
}

fn shape_of(convention: Convention, extras: Vec<Param>) -> Result<Shape> {
    Shape::new(&Signature::builder(Target::HOST).convention(convention).ellipsis().params(extras).build()?)
}

fn in_item(index: usize) -> impl Fn(crate::Error) -> crate::Error {
    move |error| error.within(format_args!("item {} of the list", index + 1))
}

/// A list is written once and may serve many calls, and nothing comes back from it.
fn check_item(ty: &Type) -> Result<()> {
    if value::is_reusable(ty) && !matches!(ty.kind(), Kind::Address(Address { role: Role::Context, .. })) {
        return Ok(());
    }
    Err(error!(Signature, "a `va_list` cannot hold an output, an array, an owned string or `Pj`")
        .with_hint("use `Ip`, and give a buffer or an address"))
}

/// Puts the arguments of `frame` as they would lie on a caller's stack. Gives the memory, and where they start in it.
///
/// # Safety
///
/// `frame` is a filled frame of `shape`.
unsafe fn lay_out(shape: &Shape, convention: Convention, frame: *const u8) -> Result<(Vec<u8>, *const u8)> {
    let plan = Planner::stack_only(shape, convention)?;
    let align = plan.stack_align as usize;
    let mut area = vec![0u8; plan.stack_size as usize + align];
    let start = area.as_mut_ptr().wrapping_add(area.as_ptr().addr().wrapping_neg() % align);
    for step in &plan.arguments {
        let Location::Stack(offset) = step.location else { unreachable!("no register is left") };
        // SAFETY: the plan's places lie within its stack size, and each move within its slot. The promotions
        // have widened what `va_arg` reads of an integer.
        unsafe {
            let mut to = start.add(offset as usize);
            if let How::Indirect { copy } = step.how {
                to.cast::<*mut u8>().write(start.add(copy as usize));
                to = start.add(copy as usize);
            }
            to.copy_from_nonoverlapping(
                frame.add(shape.arguments()[usize::from(step.argument)].offset),
                step.size as usize,
            );
        }
    }
    Ok((area, start))
}
