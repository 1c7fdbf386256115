//! Values in plain memory, where every pointer is an address.

use std::ops::Range;

use smallvec::SmallVec;

use super::arena::{Answer, Arena, no_memory};
use super::place::{Mode, Site};
use super::reader::Reader;
use super::{FromC, ToC, survey};
use crate::error::{Error, Result, error};
use crate::types::{Bits, Member, Record, Type, limits};

/// The bytes that `ty` takes when the open array that it is or ends in has `length` elements.
/// For any other type it is the size.
#[inline]
pub fn extent(ty: &Type, length: usize) -> Result<usize> {
    let Some((array, offset)) = Some(ty).filter(|_| length > 0).and_then(survey::open_array) else {
        return Ok(ty.size());
    };
    let end = array.element.size().checked_mul(length).and_then(|size| size.checked_add(offset));
    let end = end.filter(|end| *end <= limits::TYPE_SIZE);
    Ok(end.ok_or_else(|| error!(Limit, "{length} elements take more than {} bytes", limits::TYPE_SIZE))?.max(ty.size()))
}

/// How many elements `value` has for the open array that `ty` is or ends in, or 0 if there is none.
pub fn open_length<V: ToC + ?Sized>(ty: &Type, value: &V) -> usize {
    let mut arena = Arena::new();
    if survey::open_array(ty).is_some() {
        // A value that does not fit gets its error when it is written.
        _ = Site::new(ty, &mut [], &mut arena, Mode::Measuring).fill(value);
    }
    if let Answer::Length(length) = arena.answer { length } else { 0 }
}

/// Reads the `ty` at the start of `bytes`, borrowing its strings. `length` is that of its open array, if any.
#[inline]
pub fn read<'a, V: FromC<'a>>(ty: &Type, bytes: &'a [u8], length: usize) -> Result<V> {
    let range = within(bytes, extent(ty, length)?)?;
    Reader::of_memory().read(ty, &bytes[range], length)
}

/// Writes a `ty` at the start of `bytes`, with zeros for its padding. A failure changes nothing.
/// `length` is that of its open array, if any.
#[inline]
pub fn write<V: ToC + ?Sized>(ty: &Type, bytes: &mut [u8], length: usize, value: &V) -> Result<()> {
    let range = within(bytes, extent(ty, length)?)?;
    replace(ty, None, &mut bytes[range], length, Mode::Memory, value)
}

/// As [`read`], for a member. `bytes` start at the member's own offset.
pub(crate) fn read_member<'a, V: FromC<'a>>(member: &Member, bytes: &'a [u8], length: usize) -> Result<V> {
    match member.bits() {
        Some(bits) => super::reader::bitfield(member.ty(), bits, &bytes[within(bytes, member.extent())?]),
        None => read(member.ty(), bytes, length),
    }
}

/// As [`write`], for a member. `bytes` start at the member's own offset. A bitfield changes only its own bits.
pub(crate) fn write_member<V: ToC + ?Sized>(member: &Member, bytes: &mut [u8], length: usize, value: &V) -> Result<()> {
    let size = if member.bits().is_some() { member.extent() } else { extent(member.ty(), length)? };
    let range = within(bytes, size)?;
    replace(member.ty(), member.bits(), &mut bytes[range], length, Mode::Memory, value)
}

/// Converts `value` aside, and only then puts it in `bytes`.
#[inline]
pub(super) fn replace<V: ToC + ?Sized>(
    ty: &Type,
    bits: Option<Bits>,
    bytes: &mut [u8],
    length: usize,
    mode: Mode,
    value: &V,
) -> Result<()> {
    let (mut draft, mut arena) = (zeros(bytes.len())?, Arena::new());
    if bits.is_some() {
        draft.copy_from_slice(bytes);
    }
    let length = if length > 0 && survey::open_array(ty).is_some() { length } else { 0 };
    Site::new(ty, &mut draft, &mut arena, mode).with_length(length).with_bits(bits).fill(value)?;
    bytes.copy_from_slice(&draft);
    arena.called = true;
    Ok(())
}

#[inline]
pub(super) fn zeros(size: usize) -> Result<SmallVec<[u8; 64]>> {
    if size <= 64 {
        return Ok(SmallVec::from_buf_and_len([0; 64], size));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|_| no_memory(size))?;
    bytes.resize(size, 0);
    Ok(SmallVec::from_vec(bytes))
}

/// How many elements of the open array in `ty` fit in `size` bytes.
pub(super) fn length_in(ty: &Type, size: usize) -> usize {
    let fitting =
        survey::open_array(ty).and_then(|(array, offset)| size.checked_sub(offset)?.checked_div(array.element.size()));
    fitting.unwrap_or(0)
}

/// The bytes of member `index` among the `size` bytes of its record, and its share of the record's `length`.
#[inline(always)]
pub(super) fn span_of(record: &Record, index: usize, size: usize, length: usize) -> (Range<usize>, usize) {
    let member = &record.members()[index];
    if length > 0 && index + 1 == record.members().len() {
        let end = extent(member.ty(), length).map_or(size, |extent| size.min(member.offset() + extent));
        return (member.offset()..end, length);
    }
    (member.offset()..member.offset() + member.extent(), 0)
}

#[inline]
fn within(bytes: &[u8], size: usize) -> Result<Range<usize>> {
    if bytes.len() < size { Err(too_short(size, bytes.len())) } else { Ok(0..size) }
}

#[cold]
fn too_short(size: usize, available: usize) -> Error {
    error!(Bounds, "the type takes {size} bytes, but there are only {available}")
}
