//! The values of one call from C, where the roles turn round.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::slice;

use super::arena::Arena;
use super::hot::made;
use super::place::{Mode, Site};
use super::reader::{self, Reader};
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
    is_single: bool,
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
        let is_narrow = matches!(ty.kind(), Kind::BitGroup { .. }) || (!ty.decays() && ty.size() < slot.ty.size());
        Self {
            ty: ty.clone(),
            offset: slot.offset as u32,
            slot_size: slot.ty.size() as u32,
            scalar: match ty.kind() {
                Kind::Reference { to, output_only: false } => to.word(),
                _ => Scalar::of_argument(ty, slot),
            },
            is_single: value_count(ty) == 1 && !is_narrow,
            is_reference: matches!(ty.kind(), Kind::Reference { .. }),
            is_plain_string: borrows && matches!(ty.kind(), Kind::Text(text) if *text == Text::LENT),
            borrows,
        }
    }

    pub fn value_count(&self) -> usize {
        value_count(&self.ty)
    }

    /// Whether it has one value, which [`read_into`](Self::read_into) can make.
    #[inline(always)]
    pub fn is_single(&self) -> bool {
        self.is_single
    }

    /// Gives `receive` its values.
    ///
    /// # Safety
    ///
    /// `frame` is one of its shape. That and all that its strings and references point to stay valid,
    /// and unchanged but for outputs, for `'a`.
    #[inline]
    pub unsafe fn read<'a, V: FromC<'a>>(&self, frame: *const u8, receive: &mut impl FnMut(V)) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.is_single {
                true => made(|out| self.read_into(frame, out)).map(receive),
                false if self.value_count() == 0 => Ok(()),
                false => read_narrow(&self.ty, self.slot(frame), receive),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`read`](Self::read), and it [is single](Self::is_single).
    #[inline(always)]
    pub unsafe fn read_into<'a, V: FromC<'a>>(&self, frame: *const u8, out: &mut MaybeUninit<V>) -> Result<()> {
        // SAFETY: the caller's promise. The slot of an `r`, a string or an array holds its address, or NULL.
        unsafe {
            let (slot, mut reader) = (self.slot(frame), Reader::following(self.borrows));
            let pointer = || slot.as_ptr().cast::<*const u8>().read();
            let start = if self.is_reference | self.is_plain_string { pointer() } else { slot.as_ptr() };
            match self.scalar {
                Some(scalar) if !start.is_null() => return scalar.read(start, out),
                _ if self.is_plain_string && !start.is_null() => {
                    out.write(V::borrowed_text(CStr::from_ptr(start.cast()).to_bytes())?)
                }
                _ if !self.ty.decays() => return reader.read_wide_into(&self.ty, slot, 0, out),
                _ if reader::is_unbounded(&self.ty) => out.write(reader::pointer(pointer())?),
                _ => out.write(reader.read_at(&self.ty, pointer(), 0)?),
            };
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn slot<'a>(&self, frame: *const u8) -> &'a [u8] {
        // SAFETY: as for `read`.
        unsafe { slice::from_raw_parts(frame.add(self.offset as usize), self.slot_size as usize) }
    }
}

/// `o`, `Pz` and `Pj` give no value, and a group of bitfields one for each.
fn value_count(ty: &Type) -> usize {
    match ty.kind() {
        Kind::Address(Address { role: Role::Null | Role::Context, .. }) => 0,
        Kind::Reference { output_only, .. } => usize::from(!output_only),
        Kind::BitGroup { fields, .. } => fields.members().len(),
        _ => 1,
    }
}

/// Reads a promoted number, or each bitfield of a group.
fn read_narrow<'a, V: FromC<'a>>(ty: &Type, slot: &[u8], receive: &mut impl FnMut(V)) -> Result<()> {
    let demoted = (ty.size() < slot.len()).then(|| call::demote(ty, slot));
    let bytes = demoted.as_ref().map_or(slot, |bytes| &bytes[..ty.size()]);
    let Kind::BitGroup { fields, .. } = ty.kind() else {
        // SAFETY: it is a number, so nothing is followed.
        return unsafe { made(|out| call::read_result(ty, bytes.as_ptr(), out)) }.map(receive);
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
