//! The values of one call from C, where the roles turn round.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::slice;

use super::arena::Arena;
use super::place::{Mode, Site};
use super::reader::{self, Reader};
use super::word::by_words;
use super::{FromC, ToC, call, memory, survey};
use crate::abi::{Shape, Slot};
use crate::error::{Result, error};
use crate::types::{Address, Kind, Param, Role, Scalar, Signature, Storage, Text, Type, Variadic};

/// Says why `signature` cannot be that of a callback, if it cannot.
pub(crate) fn check_callback(signature: &Signature) -> Result<()> {
    if signature.variadic() == Variadic::Open {
        return Err(error!(Signature, "a callback cannot tell the types of an open `...`")
            .with_hint("list the extra arguments after it"));
    }
    for (index, param) in signature.params().iter().enumerate() {
        match param.ty().kind() {
            Kind::Text(Text { storage: Storage::Buffer, .. }) => {
                Err(error!(Signature, "a callback cannot tell the length of `Sb`").with_hint("use `Ip`"))
            }
            Kind::Reference { to, .. } if reader::is_unbounded(to) => {
                Err(error!(Signature, "a callback cannot tell the length of this array")
                    .with_hint("give one, or use `Ip`"))
            }
            Kind::Reference { to, output_only: true } => check_lasting(to),
            _ => Ok(()),
        }
        .map_err(|error| error.within(format_args!("parameter {}", index + 1)))?;
    }
    check_lasting(signature.result()).map_err(|error| error.within("result"))
}

/// Checks that C can keep a `ty` after the callback has returned.
fn check_lasting(ty: &Type) -> Result<()> {
    survey::for_each_part([ty], |part| match part.kind() {
        Kind::Text(Text { storage: Storage::Lent | Storage::Managed { .. }, .. }) => {
            Err(error!(Signature, "this string would dangle once the callback returns")
                .with_hint("`Scu` gives C a `malloc` copy to own, and `Ip` an address"))
        }
        Kind::Reference { .. } => Err(error!(Signature, "what `r` points to would dangle once the callback returns")
            .with_hint("use `*T` or `Ip`, and give an address")),
        _ => Ok(()),
    })
}

/// How one parameter of a callback becomes its values.
pub(crate) struct Incoming {
    ty: Type,
    offset: u32,
    slot_size: u32,
    /// The scalar that lies in the slot, or that an `r` there refers to.
    scalar: Option<Scalar>,
    is_reference: bool,
    is_plain_string: bool,
    /// Whether values may borrow from C. Beside an output they may not, since both may be one place.
    borrows: bool,
}

impl Incoming {
    pub fn each(shape: &Shape) -> Box<[Self]> {
        let params = shape.signature().params();
        let borrows = !params.iter().any(Param::is_output);
        params.iter().zip(shape.arguments()).map(|(param, slot)| Self::new(param.ty(), slot, borrows)).collect()
    }

    pub fn new(ty: &Type, slot: &Slot, borrows: bool) -> Self {
        Self {
            ty: ty.clone(),
            offset: slot.offset as u32,
            slot_size: slot.ty.size() as u32,
            scalar: match ty.kind() {
                Kind::Reference { to, output_only: false } => to.word(),
                _ => Scalar::of_argument(ty, slot),
            },
            is_reference: matches!(ty.kind(), Kind::Reference { .. }),
            is_plain_string: borrows && matches!(ty.kind(), Kind::Text(text) if *text == Text::LENT),
            borrows,
        }
    }

    /// `o`, `Pz` and `Pj` give no value, and a group of bitfields one for each.
    pub fn value_count(&self) -> usize {
        match self.ty.kind() {
            Kind::Address(Address { role: Role::Null | Role::Context, .. }) => 0,
            Kind::Reference { output_only, .. } => usize::from(!output_only),
            Kind::BitGroup { fields, .. } => fields.members().len(),
            _ => 1,
        }
    }

    /// Gives `receive` its values.
    ///
    /// # Safety
    ///
    /// `frame` is one of its shape. That and all that its strings and references point to stay valid,
    /// and unchanged but for outputs, for `'a`.
    #[inline(always)]
    pub unsafe fn read<'a, V: FromC<'a>>(&self, frame: *const u8, receive: &mut impl FnMut(V)) -> Result<()> {
        // SAFETY: the caller's promise. The slot of an `r` or a string holds its address, or NULL.
        unsafe {
            let slot = frame.add(self.offset as usize);
            let start = if self.is_reference | self.is_plain_string { slot.cast::<*const u8>().read() } else { slot };
            match self.scalar {
                Some(scalar) if !start.is_null() => scalar.read(start, |value| value.map(receive)),
                _ if self.is_plain_string && !start.is_null() => {
                    V::borrowed_text(CStr::from_ptr(start.cast()).to_bytes()).map(receive)
                }
                _ => {
                    let slot = slice::from_raw_parts(slot, self.slot_size as usize);
                    read_other(&self.ty, slot, Reader::following(self.borrows), receive)
                }
            }
        }
    }
}

#[inline(never)]
fn read_other<'a, V: FromC<'a>>(
    ty: &Type,
    slot: &'a [u8],
    mut reader: Reader,
    receive: &mut impl FnMut(V),
) -> Result<()> {
    match ty.kind() {
        Kind::Address(Address { role: Role::Null | Role::Context, .. }) | Kind::Reference { output_only: true, .. } => {
            Ok(())
        }
        _ if reader::is_unbounded(ty) => reader::pointer(reader::load_pointer(slot)).map(receive),
        _ if ty.decays() => reader.read_at(ty, reader::load_pointer(slot), 0).map(receive),
        Kind::BitGroup { .. } => read_narrow(ty, slot, receive),
        _ if ty.size() < slot.len() => read_narrow(ty, slot, receive),
        _ => by_words(reader.read_whole(ty, slot)).map(receive),
    }
}

/// Reads a promoted number, or each bitfield of a group.
fn read_narrow<'a, V: FromC<'a>>(ty: &Type, slot: &[u8], receive: &mut impl FnMut(V)) -> Result<()> {
    let demoted = (ty.size() < slot.len()).then(|| call::demote(ty, slot));
    let bytes = demoted.as_ref().map_or(slot, |bytes| &bytes[..ty.size()]);
    let Kind::BitGroup { fields, .. } = ty.kind() else {
        // SAFETY: it is a number, so nothing is followed.
        return unsafe { call::read_result(ty, bytes.as_ptr()) }.map(receive);
    };
    for (field, bits) in fields.members().iter().filter_map(|field| Some((field, field.bits()?))) {
        receive(reader::bitfield(field.ty(), bits, &bytes[field.offset()..][..field.extent()])?);
    }
    Ok(())
}

/// Stores `value` where an `r` or `o` parameter of type `ty` points. A failure changes nothing.
/// If C passed NULL, it wants no output, and the value is dropped.
///
/// # Safety
///
/// `slot` holds that parameter, which is NULL or valid for writes.
pub(crate) unsafe fn write_output<V: ToC + ?Sized>(ty: &Type, slot: *const u8, value: &V) -> Result<()> {
    let Kind::Reference { to, .. } = ty.kind() else { return Err(error!(Value, "this parameter is not `r` or `o`")) };
    // SAFETY: the caller's promise.
    let start = unsafe { slot.cast::<*mut u8>().read_unaligned() };
    if start.is_null() {
        return Ok(());
    }
    survey::completed(to, |to| {
        // SAFETY: the caller's promise.
        let bytes = unsafe { slice::from_raw_parts_mut(start, to.size()) };
        memory::replace(to, None, bytes, 0, Mode::Kept, value)
    })
}

/// Stores a callback's result of type `ty` at the start of `frame`. A failure leaves zeros there.
///
/// # Safety
///
/// `frame` is a frame whose result is a `ty`.
#[inline(always)]
pub(crate) unsafe fn write_result<V: ToC + ?Sized>(ty: &Type, frame: *mut u8, value: &V) -> Result<()> {
    // SAFETY: a frame starts with a slot for the result.
    let (bytes, mut arena) = (unsafe { call::zeroed(frame, ty.size()) }, Arena::new());
    let written = Site::new(ty, bytes, &mut arena, Mode::Kept).fill(value);
    arena.called = written.is_ok();
    written.inspect_err(|_| bytes.fill(0))
}
