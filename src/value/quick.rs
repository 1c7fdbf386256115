//! The commonest arguments that are no scalars, from a [`Value`] straight to a frame: short strings,
//! small outputs, and structs of numbers.
//!
//! It accepts a part of what a [`Place`](super::Place) accepts, and writes the same bytes. It allocates
//! nothing and explains nothing: a call with a value that it declines is converted again in full.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use super::call::zeroed;
use super::word::Range;
use super::{Value, survey};
use crate::types::{Array, Kind, Length, Scalar, Text, Type};

/// Room for what one argument points to.
#[repr(align(16))]
pub(crate) struct Cell(MaybeUninit<[u8; CELL]>);

const CELL: usize = 256;

impl Cell {
    pub const fn new() -> Self {
        Self(MaybeUninit::uninit())
    }
}

/// How one parameter is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quick {
    Text,
    Struct,
    /// An `r`, or an `o`, of this many bytes.
    Reference {
        size: u8,
        output_only: bool,
    },
}

impl Quick {
    pub fn of(ty: &Type) -> Option<Self> {
        match ty.kind() {
            Kind::Text(text) if *text == Text::LENT => Some(Self::Text),
            Kind::Record(record) if record.is_plain() => Some(Self::Struct),
            Kind::Reference { to, output_only } if to.align() <= align_of::<Cell>() => {
                let size = u8::try_from(to.size()).ok().filter(|size| *size > 0 && survey::open_array(to).is_none())?;
                Some(Self::Reference { size, output_only: *output_only })
            }
            _ => None,
        }
    }

    /// Writes the parameter from the first of `values`, if it takes one, or gives `false`.
    ///
    /// # Safety
    ///
    /// This is the way of `ty`, `slot` is the parameter's in a frame, and it has its values.
    #[inline(always)]
    pub unsafe fn write(self, ty: &Type, slot: *mut u8, cell: &mut Cell, values: &[Value]) -> bool {
        let mut cell = cell.0.as_mut_ptr().cast::<u8>();
        // SAFETY: the caller's promise. The cell has room for a short string, or for what is referred to.
        unsafe {
            let is_written = match self {
                Self::Text => match values.get_unchecked(0) {
                    Value::Text(text) => text.len() < CELL && copy_terminated(text, cell),
                    Value::CStr(text) => {
                        cell = text.as_ptr().cast_mut().cast();
                        true
                    }
                    _ => false,
                },
                Self::Struct => return write_struct(ty, slot, values.get_unchecked(0)),
                Self::Reference { size, output_only } => {
                    zeroed(cell, size.into());
                    let Kind::Reference { to, .. } = ty.kind() else { return false };
                    // NULL stands for the reference itself.
                    output_only || values.first().is_some_and(|it| !it.is_null() && write(to.word(), to, cell, it))
                }
            };
            slot.cast::<usize>().write(cell.expose_provenance());
            is_written
        }
    }
}

/// Writes a struct of numbers and addresses, or gives `false`.
///
/// # Safety
///
/// `slot` is a frame's slot for a `ty`.
#[inline(always)]
pub(crate) unsafe fn write_struct(ty: &Type, slot: *mut u8, value: &Value) -> bool {
    // SAFETY: a slot is aligned words.
    unsafe {
        zeroed(slot, ty.size());
        write_parts(ty, slot, value)
    }
}

/// # Safety
///
/// A `ty` at `start` lies in aligned words of zeros, and `scalar` is its word.
#[inline(always)]
unsafe fn write(scalar: Option<Scalar>, ty: &Type, start: *mut u8, value: &Value) -> bool {
    // SAFETY: passed on to the caller.
    unsafe {
        let Some(scalar) = scalar else { return write_parts(ty, start, value) };
        scalar.accept(value).is_some_and(|word| Range::of(Some(scalar)).merge(word, start))
    }
}

/// Writes a struct or an array whose parts all come in order.
///
/// # Safety
///
/// A `ty` at `start` lies in aligned words of zeros.
unsafe fn write_parts(ty: &Type, start: *mut u8, value: &Value) -> bool {
    // SAFETY: each part lies within the whole, and is written as its own type.
    unsafe {
        match ty.kind() {
            Kind::Record(record) if record.is_plain() => {
                let in_order = match value {
                    Value::Record(members) => members.in_order_of(record),
                    _ => value.as_list().map(|items| (items, 1)),
                };
                let Some((items, step)) = in_order.filter(|(items, step)| items.len() == record.members().len() * step)
                else {
                    return false;
                };
                let mut index = step - 1;
                for member in record.members() {
                    if !write(member.word(), member.ty(), start.add(member.offset()), items.get_unchecked(index)) {
                        return false;
                    }
                    index += step;
                }
                true
            }
            Kind::Array(Array { element, length: Length::Fixed(count) }) => {
                let Some(items) = value.as_list().filter(|items| items.len() == *count) else { return false };
                let mut items = items.iter().enumerate();
                items.all(|(index, item)| write(element.word(), element, start.add(index * element.size()), item))
            }
            _ => false,
        }
    }
}

/// Copies a short string, ends it, and gives whether it has no NUL, all in one pass.
///
/// # Safety
///
/// `copy` has room for the string and a NUL.
#[inline(always)]
pub(super) unsafe fn copy_terminated(text: &[u8], copy: *mut u8) -> bool {
    const ONES: u64 = u64::MAX / 0xff;
    let (length, mut nuls) = (text.len(), 0);
    // SAFETY: each access lies within the first `length` bytes of either, but for the NUL.
    unsafe {
        macro_rules! copy {
            ($word:ty: $($at:expr),+) => {{$(
                let word = text.as_ptr().add($at).cast::<$word>().read_unaligned();
                copy.add($at).cast::<$word>().write_unaligned(word);
                nuls |= (word.wrapping_sub(ONES as $word) & !word & (ONES << 7) as $word) as u64;
            )+}};
        }
        match length {
            8.. => {
                copy!(u64: 0, length - 8);
                let mut at = 8;
                while at + 8 < length {
                    copy!(u64: at);
                    at += 8;
                }
            }
            4.. => copy!(u32: 0, length - 4),
            1.. => copy!(u8: 0, length / 2, length - 1),
            0 => {}
        }
        copy.add(length).write(0);
    }
    nuls == 0
}
