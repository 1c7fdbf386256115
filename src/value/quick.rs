//! The commonest conversions of a [`Value`], straight to memory: numbers, short strings, and structs of them.
//!
//! These accept a part of what a [`Place`](super::Place) accepts, and write the same bytes. They
//! explain nothing: whatever they decline is converted again in full.
#![allow(unsafe_code)]

use super::Value;
use super::arena::Arena;
use crate::types::{Array, ByteOrder, Kind, Length, Rank, Record, RecordKind, Storage, Text, Type, Unit};

/// Longer strings are quicker through `memchr` and `memcpy`.
const SHORT_STRING: usize = 64;

/// Writes `value` as a `ty`, or gives `false` and may leave some of it written. With no arena it
/// declines strings.
///
/// # Safety
///
/// `start` is valid for writes of a `ty` of the host's.
#[inline(always)]
pub(super) unsafe fn write(ty: &Type, start: *mut u8, value: &Value, arena: Option<&mut Arena>) -> bool {
    // SAFETY: the caller's promise. Each write has the size of the type that was matched.
    unsafe {
        match (value, ty.kind()) {
            (&Value::Int(n), Kind::Int(int)) if int.order == ByteOrder::Native => {
                let fits = |signed: bool, unsigned: bool| if int.signed { signed } else { unsigned };
                match ty.size() {
                    4 => put(start, n as u32) && fits(i32::try_from(n).is_ok(), u32::try_from(n).is_ok()),
                    8 => put(start, n) && fits(true, n >= 0),
                    2 => put(start, n as u16) && fits(i16::try_from(n).is_ok(), u16::try_from(n).is_ok()),
                    1 if int.rank != Rank::Bool => {
                        put(start, n as u8) && fits(i8::try_from(n).is_ok(), u8::try_from(n).is_ok())
                    }
                    _ => false,
                }
            }
            (&Value::Float(x), Kind::Float(float)) if float.order == ByteOrder::Native => match ty.size() {
                8 => put(start, x),
                4 => put(start, x as f32) && (x as f32).is_finite(),
                _ => false,
            },
            _ => write_other(ty, start, value, arena),
        }
    }
}

/// # Safety
///
/// As for [`write`].
unsafe fn write_other(ty: &Type, start: *mut u8, value: &Value, mut arena: Option<&mut Arena>) -> bool {
    // SAFETY: the caller's promise. Each part lies within the whole, and is written as its own type.
    unsafe {
        match (ty.kind(), value) {
            (Kind::Text(Text { storage: Storage::Lent, unit: Unit::Byte, count: None }), _) => {
                arena.is_some_and(|arena| lend(start, value, arena))
            }
            (Kind::Record(record), _) => in_order(record, value).is_some_and(|(values, step)| {
                record.members().iter().enumerate().all(|(index, member)| {
                    let value = values.get_unchecked(index * step + step - 1);
                    member.bits().is_none()
                        && write(member.ty(), start.add(member.offset()), value, arena.as_deref_mut())
                })
            }),
            (Kind::Array(Array { element, length: Length::Fixed(count) }), _) => {
                value.as_list().filter(|items| items.len() == *count).is_some_and(|items| {
                    let mut items = items.iter().enumerate();
                    items.all(|(index, item)| {
                        write(element, start.add(index * element.size()), item, arena.as_deref_mut())
                    })
                })
            }
            (Kind::Address(address), &Value::Pointer(n)) => address.order == ByteOrder::Native && put(start, n),
            (Kind::Pointer(_), &Value::Pointer(n)) => put(start, n),
            (Kind::Address(_) | Kind::Pointer(_), Value::Null) => put(start, 0usize),
            _ => false,
        }
    }
}

/// The values of all the members of a struct, if `value` has them in order. Each is the last of `step` items.
#[inline(always)]
fn in_order<'v>(record: &Record, value: &'v Value<'v>) -> Option<(&'v [Value<'v>], usize)> {
    let (values, step) = match value {
        Value::Record(members) => members.in_order_of(record)?,
        _ => (value.as_list()?, 1),
    };
    (record.kind() == RecordKind::Struct && values.len() == record.members().len() * step).then_some((values, step))
}

/// Writes the address of a terminated string that has the value's bytes.
///
/// # Safety
///
/// `start` is valid for writes of a pointer.
#[inline(always)]
pub(super) unsafe fn lend(start: *mut u8, value: &Value, arena: &mut Arena) -> bool {
    let string = match value {
        Value::Text(text) => terminated_copy(text, arena),
        Value::CStr(text) => Some(text.as_ptr().cast()),
        _ => None,
    };
    // SAFETY: the caller's promise.
    string.is_some_and(|string| unsafe { put(start, string.expose_provenance()) })
}

/// Copies a short string and looks for a NUL in it in one pass, a word at a time.
#[inline(always)]
pub(super) fn terminated_copy(text: &[u8], arena: &mut Arena) -> Option<*const u8> {
    const ONES: u64 = u64::MAX / 0xff;
    if text.len() > SHORT_STRING {
        return None;
    }
    let (length, copy) = (text.len(), arena.allocate(text.len() + 1, 8, false).ok()?.as_ptr());
    let mut nuls = 0;
    // SAFETY: each access lies within the first `length` bytes of either, but for the NUL that the copy has room for.
    unsafe {
        macro_rules! copy {
            ($word:ty, $at:expr) => {{
                let word = text.as_ptr().add($at).cast::<$word>().read_unaligned();
                put(copy.add($at), word);
                nuls |= (word.wrapping_sub(ONES as $word) & !word & (ONES << 7) as $word) as u64;
            }};
        }
        match length {
            8.. => {
                (0..length - 8).step_by(8).for_each(|at| copy!(u64, at));
                copy!(u64, length - 8);
            }
            4.. => [0, length - 4].into_iter().for_each(|at| copy!(u32, at)),
            1.. => [0, length / 2, length - 1].into_iter().for_each(|at| copy!(u8, at)),
            0 => {}
        }
        copy.add(length).write(0);
    }
    (nuls == 0).then_some(copy.cast_const())
}

/// Writes `value` and gives `true`.
#[inline(always)]
unsafe fn put<T>(start: *mut u8, value: T) -> bool {
    // SAFETY: each caller has room for a `T` there.
    unsafe { start.cast::<T>().write_unaligned(value) };
    true
}
