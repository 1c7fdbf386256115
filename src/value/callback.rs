//! The values of one call from C, where the roles turn round.
#![allow(unsafe_code)]

use std::slice;

use super::arena::Arena;
use super::place::{Mode, Place};
use super::reader::{self, Reader};
use super::{FromC, ToC, call, memory, quick, survey};
use crate::error::{Result, error};
use crate::types::{Address, Kind, Role, Signature, Storage, Text, Type, Variadic};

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

/// Gives `receive` the `value_count()` values of a parameter of type `ty`.
///
/// # Safety
///
/// `slot` holds a `slot_ty`, the type that the shape gives this parameter. It and all that its strings
/// and references point to are valid, and with `borrows` they stay so, and unchanged, for `'a`.
#[inline(always)]
pub(crate) unsafe fn read_parameter<'a, V: FromC<'a>>(
    ty: &Type,
    slot_ty: &Type,
    slot: *const u8,
    borrows: bool,
    mut receive: impl FnMut(V),
) -> Result<()> {
    // SAFETY: the caller's promise.
    let (bytes, mut reader) = unsafe { (slice::from_raw_parts(slot, slot_ty.size()), Reader::following(borrows)) };
    let give_referent = |to: &Type, receive: &mut _| {
        // SAFETY: the slot of an `r` holds NULL or the address of a `to`.
        let start = unsafe { slot.cast::<*const u8>().read_unaligned() };
        // SAFETY: as above.
        !start.is_null() && reader::give_number(to, unsafe { slice::from_raw_parts(start, to.size()) }, receive)
    };
    match ty.kind() {
        Kind::Address(Address { role: Role::Null | Role::Context, .. }) | Kind::Reference { output_only: true, .. } => {
        }
        _ if ty.decays() => {
            // SAFETY: the slot of an array holds a pointer.
            let start = unsafe { slot.cast::<*const u8>().read_unaligned() };
            receive(if reader::is_unbounded(ty) { reader::pointer(start) } else { reader.read_at(ty, start, 0) }?);
        }
        Kind::BitGroup { .. } => read_narrow(ty, bytes, &mut receive)?,
        _ if ty.size() < bytes.len() => read_narrow(ty, bytes, &mut receive)?,
        Kind::Reference { to, .. } if give_referent(to, &mut receive) => {}
        _ if reader::give_number(ty, bytes, &mut receive) => {}
        _ => receive(reader.read_whole(ty, bytes)?),
    }
    Ok(())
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
    let bytes = unsafe {
        let start = call::zeroed(frame, ty.size()).as_mut_ptr();
        if value.as_value().is_some_and(|value| quick::write(ty, start, value, None)) {
            return Ok(());
        }
        call::zeroed(frame, ty.size())
    };
    let mut arena = Arena::new();
    let written = value.to_c(Place::new(ty, bytes, &mut arena, Mode::Kept));
    arena.called = written.is_ok();
    written.inspect_err(|_| bytes.fill(0))
}
