//! Putting addresses, buffers, typed memory and functions in a place.

use std::ffi::c_void;

use super::super::managed::Note;
use super::super::{BytesMut, CodePointer, Extra, Memory, memory, same_layout, same_signature, survey, wide};
use super::Site;
use super::state::{DECAYED, FLEETING, Mode};
use crate::error::{Error, Result, error};
use crate::types::{ByteOrder, Kind, Role, Storage, Text, Type, Unit};

impl<'v> Site<'_, 'v> {
    pub fn null(&mut self) -> Result<()> {
        if self.ty.is_pointer() || self.has(DECAYED) {
            return self.put_address(std::ptr::null());
        }
        self.refuse("null", Some(Extra::Address))
    }

    pub fn pointer(&mut self, address: *const c_void) -> Result<()> {
        match self.ty.kind() {
            Kind::Address(_) | Kind::Pointer(_) => self.put_address(address.cast()),
            _ => self.other_pointer(address),
        }
    }

    fn other_pointer(&mut self, address: *const c_void) -> Result<()> {
        let is_direct = match self.referent() {
            Some(to) => address.is_null() || (to.decays() && self.has(DECAYED)),
            None => self.ty.is_pointer(),
        };
        if is_direct {
            return self.put_address(address.cast());
        }
        self.otherwise("an address", Some(Extra::Address), |site| site.pointer(address))
    }

    pub fn buffer(&mut self, buffer: BytesMut<'v>) -> Result<()> {
        let size = buffer.bytes().len();
        let to = match (self.ty.kind(), self.referent()) {
            (Kind::Text(Text { storage: Storage::Buffer, .. }), _) => None,
            (Kind::Address(address), _) if address.role != Role::Code => None,
            (Kind::Pointer(to), _) if !matches!(to.kind(), Kind::Function(_)) => Some(to),
            (_, Some(to)) if to.decays() => Some(to),
            (Kind::Text(_) | Kind::Array(_), None) => return self.bytes(buffer.bytes()),
            _ => return self.otherwise("a buffer", Some(Extra::Address), |site| site.buffer(buffer)),
        };
        if let Some(to) = to {
            let to = to.clone().complete().unwrap_or_else(|_| to.clone());
            // An empty buffer is an array of no elements, and its address is never used.
            if size > 0 || to.decays() {
                check_room(&to, size)?;
                check_alignment(&to, buffer.as_ptr())?;
            }
            if self.referent().is_some() {
                self.note_length(buffer.as_ptr(), memory::length_in(&to, size));
            }
        }
        self.lend(buffer.as_ptr())
    }

    pub fn memory(&mut self, memory: Memory<'v>) -> Result<()> {
        let (given, bytes) = (memory.ty(), memory.bytes());
        match (self.ty.kind(), self.referent()) {
            _ if self.state.is(Mode::Measuring) => self.raw(bytes),
            (_, Some(to)) => survey::completed(to, |to| {
                if to.is_pointer() && !given.is_pointer() {
                    return self.behind(0, true, |site| site.memory(memory));
                }
                check_pointee(to, memory)?;
                let length = memory::length_in(to, bytes.len());
                if !memory.is_mutable() || self.has(FLEETING) {
                    return self.raw(&bytes[..memory::extent(to, length)?]);
                }
                check_alignment(to, memory.as_ptr())?;
                self.note_length(memory.as_ptr(), length);
                self.lend(memory.as_ptr())
            }),
            (Kind::Address(address), _) if address.role != Role::Code => {
                check_alignment(given, memory.as_ptr())?;
                self.lend(memory.as_ptr())
            }
            (Kind::Pointer(to) | Kind::Reference { to, .. }, _) => survey::completed(to, |to| {
                if !matches!(to.kind(), Kind::Void) && !survey::is_character(to) {
                    check_pointee(to, memory)?;
                }
                check_alignment(to, memory.as_ptr())?;
                self.lend(memory.as_ptr())
            }),
            (Kind::Text(Text { storage: Storage::Buffer, .. }), _) if memory.is_mutable() => self.lend(memory.as_ptr()),
            (Kind::Text(Text { storage: Storage::Lent, unit: Unit::Byte, count: None }), _) if given.decays() => {
                if wide::find_nul(bytes, 1).is_none() {
                    return Err(error!(Value, "the memory has no NUL to end the string"));
                }
                self.lend(memory.as_ptr())
            }
            (Kind::Void | Kind::Text(Text { storage: Storage::Buffer, .. }), _) => {
                self.refuse("shared memory", Some(Extra::Address))
            }
            _ if same_layout(self.ty, given) => {
                // By value, a struct leaves its flexible array behind, as in C.
                let size = if self.length == 0 && !given.decays() { given.size() } else { bytes.len() };
                self.raw(&bytes[..size])
            }
            _ => Err(other_type(self.ty, given)),
        }
    }

    pub fn function(&mut self, function: &dyn CodePointer) -> Result<()> {
        let expected = if let Kind::Pointer(to) = self.ty.kind() { Some(to.kind()) } else { None };
        match (self.ty.kind(), expected) {
            (_, Some(Kind::Function(signature))) if !same_signature(signature, function.signature()) => {
                Err(error!(Value, "expected a function `{signature}`, not `{}`", function.signature()))
            }
            (Kind::Address(_), _) | (_, Some(Kind::Function(_) | Kind::Void)) => {
                if self.has(FLEETING) && self.state.is(Mode::Call) {
                    self.arena.note(Note::Function(function.share()));
                }
                self.put_address(function.address().cast())
            }
            _ => self.otherwise("a function", Some(Extra::Address), |site| site.function(function)),
        }
    }

    /// Gives C the address of something that the value borrows.
    pub(super) fn lend(&mut self, start: *const u8) -> Result<()> {
        if self.has(FLEETING) {
            return Err(error!(Value, "a buffer cannot be lent by a value that is gone before the call"));
        }
        self.put_address(start)
    }

    #[inline(always)]
    pub(super) fn put_address(&mut self, address: *const u8) -> Result<()> {
        let order = if let Kind::Address(address) = self.ty.kind() { address.order } else { ByteOrder::Native };
        self.put_int(0, self.bytes.len(), self.is_big(order), address.expose_provenance() as u128)
    }
}

/// Checks that `memory` is a `to` or an array of them. For an array `to`, its elements decide.
fn check_pointee(to: &Type, memory: Memory<'_>) -> Result<()> {
    let wanted = if let Kind::Array(array) = to.kind() { &array.element } else { to };
    let mut elements = std::iter::successors(Some(memory.ty()), |ty| match ty.kind() {
        Kind::Array(array) => Some(&array.element),
        _ => None,
    });
    if !elements.any(|ty| same_layout(wanted, ty) || same_layout(to, ty)) {
        return Err(other_type(to, memory.ty()));
    }
    check_room(to, memory.bytes().len())
}

fn check_room(to: &Type, size: usize) -> Result<()> {
    if size < to.size() {
        return Err(error!(Bounds, "C expects at least {} bytes, but there are only {size}", to.size()));
    }
    Ok(())
}

fn check_alignment(to: &Type, start: *const u8) -> Result<()> {
    if !start.addr().is_multiple_of(to.align()) {
        return Err(error!(Value, "C expects memory aligned to {} bytes, which {start:p} is not", to.align())
            .with_hint("a buffer that the layout allocates is always aligned"));
    }
    Ok(())
}

#[cold]
fn other_type(expected: &Type, given: &Type) -> Error {
    error!(Value, "expected memory of type `{expected}`, not `{given}`").with_hint("to cast it, pass its address")
}
