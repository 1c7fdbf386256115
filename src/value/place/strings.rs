//! Putting strings and bytes in a place.

use std::ffi::CStr;

use super::super::arena::no_memory;
use super::super::managed::Note;
use super::super::{Extra, quick, scalar, survey, wide};
use super::Site;
use super::state::{DECAYED, FLEETING, Mode, WRITABLE};
use crate::error::{Error, Result, error};
use crate::types::{Array, ByteOrder, Enum, Kind, Rank, Storage, Text, Type, Unit};

impl<'v> Site<'_, 'v> {
    #[inline(never)]
    pub fn text(&mut self, text: &[u8]) -> Result<()> {
        /// Longer strings are quicker through `memchr` and `memcpy`.
        const SHORT: usize = 256;
        // SAFETY: the copy has room for the string and a NUL, and a lent string is a pointer.
        unsafe {
            if self.is_lent_string()
                && text.len() < SHORT
                && let Some(copy) = self.arena.take(text.len() + 1, 1)
                && quick::copy_terminated(text, copy.as_ptr())
            {
                return self.store_exactly(copy.as_ptr().expose_provenance());
            }
        }
        self.other_text(text)
    }

    #[inline(never)]
    fn other_text(&mut self, text: &[u8]) -> Result<()> {
        match self.ty.kind() {
            Kind::Void => self.refuse("a string", Some(Extra::Text)),
            _ if self.is_lent_string() => self.put_terminated_copy(text, true),
            _ => self.string(text, true),
        }
    }

    /// Whether it is a plain `S` in a call.
    #[inline(always)]
    fn is_lent_string(&self) -> bool {
        matches!(self.ty.kind(), Kind::Text(Text { storage: Storage::Lent, unit: Unit::Byte, count: None }))
            && self.state.is(Mode::Call)
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.string(bytes, false)
    }

    pub fn borrowed_bytes(&mut self, bytes: &'v [u8]) -> Result<()> {
        match self.ty.kind() {
            Kind::Pointer(to) if self.lends() && to.qualifiers().is_const && takes_bytes(to) && !is_char(to) => {
                self.lend(bytes.as_ptr())
            }
            _ => self.bytes(bytes),
        }
    }

    pub fn c_str(&mut self, text: &'v CStr) -> Result<()> {
        let only_read = match self.ty.kind() {
            Kind::Pointer(to) => to.qualifiers().is_const && survey::is_character(to),
            _ => self.is_lent_string(),
        };
        if only_read && self.lends() {
            // SAFETY: either is a pointer.
            return unsafe { self.store_exactly(text.as_ptr().expose_provenance()) };
        }
        self.text(text.to_bytes())
    }

    #[inline(always)]
    fn lends(&self) -> bool {
        self.state.is(Mode::Call) && !self.has(FLEETING)
    }

    fn string(&mut self, data: &[u8], is_text: bool) -> Result<()> {
        let in_call = self.state.is(Mode::Call);
        if let Some(to) = self.referent() {
            let length = if let Kind::Array(_) = to.kind() { open_length(to, data, is_text) } else { self.length };
            return self.behind(length, true, |site| site.string(data, is_text));
        }
        match self.ty.kind() {
            Kind::Text(text) if self.takes_units(text) => self.put_text(text, data),
            Kind::Array(_) if self.state.is(Mode::Measuring) => {
                let length = open_length(self.ty, data, is_text);
                self.answer_length(length)
            }
            Kind::Array(array) | Kind::Vector(array) if survey::is_character(&array.element) => {
                self.put_byte_array(array, data, is_text)
            }
            Kind::Pointer(to) if in_call && takes_bytes(to) => self.put_terminated_copy(data, is_text && is_char(to)),
            Kind::Pointer(to) if in_call && to.as_int().is_some_and(|int| int.rank == Rank::WChar) => {
                self.put_text(&Text { unit: Unit::WChar, ..Text::LENT }, data)
            }
            Kind::Enum(enumeration) if is_text => self.int128(constant(enumeration, data)?),
            _ => self.refuse(if is_text { "a string" } else { "bytes" }, Some(Extra::Text)),
        }
    }

    /// Whether a string's units can be given here, as opposed to only its address.
    pub(super) fn takes_units(&self, text: &Text) -> bool {
        match text.storage {
            Storage::Inline { .. } => !self.has(DECAYED),
            Storage::Buffer => false,
            Storage::Unmanaged => self.state.is(Mode::Call) || self.state.is(Mode::Kept),
            Storage::Lent | Storage::Managed { .. } => self.state.is(Mode::Call),
        }
    }

    fn put_terminated_copy(&mut self, data: &[u8], refuses_nul: bool) -> Result<()> {
        // Each piece is copied while the search has left it in the first cache.
        const PIECE: usize = 8 << 10;
        let start = self.arena.allocate(data.len() + 1, 1, false)?.as_ptr();
        for (piece, at) in data.chunks(PIECE).zip((0..).step_by(PIECE)) {
            if refuses_nul && let Some(index) = wide::find_nul(piece, 1) {
                return Err(interior_nul(at + index));
            }
            // SAFETY: there is room for the data, in memory that nothing else uses.
            unsafe { start.add(at).copy_from_nonoverlapping(piece.as_ptr(), piece.len()) };
        }
        // SAFETY: and for a NUL.
        unsafe { start.add(data.len()).write(0) };
        self.put_address(start)
    }

    fn put_byte_array(&mut self, array: &Array, data: &[u8], is_text: bool) -> Result<()> {
        let count = survey::count(array, self.length);
        // As in C, a shorter string initialises an array, and zeros follow it.
        let may_be_shorter = is_text || is_char(&array.element);
        if data.len() > count || (data.len() < count && !may_be_shorter) {
            return Err(error!(Value, "expected {count} bytes, not {}", data.len()));
        }
        self.put(0, data)?;
        if data.len() < count { self.put(data.len(), &[0]) } else { Ok(()) }
    }

    fn put_text(&mut self, text: &Text, data: &[u8]) -> Result<()> {
        match text.unit.size(self.ty.target()) {
            1 => self.put_units(text, data),
            unit => self.put_units(text, &wide::encode(data, unit, self.is_big(ByteOrder::Native))?),
        }
    }

    /// Writes a string from the bytes of its units.
    pub(super) fn put_units(&mut self, text: &Text, units: &[u8]) -> Result<()> {
        let target = self.ty.target();
        let (unit, offset) = (text.unit.size(target), text.units_offset(target));
        let length = units.len() / unit;
        let count = text.count.map(|count| (count.rank.size(target), self.is_big(count.order)));
        match count {
            None => check_no_nul(units, unit)?,
            Some((size, _)) if length as u128 >> (8 * size) != 0 => {
                return Err(error!(Value, "a length of {length} does not fit in a count of {} bits", 8 * size));
            }
            Some(_) => {}
        }
        if let Storage::Inline { capacity, spaces } = text.storage {
            if length > capacity {
                let units = if unit == 1 { "bytes" } else { "units" };
                return Err(error!(Value, "a string of {length} {units} does not fit in {capacity}"));
            }
            count.map_or(Ok(()), |(size, big)| self.put_int(0, size, big, length as u128))?;
            self.put(offset, units)?;
            let (filler, fillers) = if spaces { (b' ', capacity) } else { (0, usize::from(count.is_none())) };
            let big = self.is_big(ByteOrder::Native);
            return (length..capacity)
                .take(fillers)
                .try_for_each(|index| self.put_int(offset + index * unit, unit, big, filler.into()));
        }
        // A counted string gets a NUL too, which does no harm.
        let size = offset + units.len() + unit;
        let start = self.allocate_string(&text.storage, size)?;
        // SAFETY: `size` bytes were just allocated, and the slice covers only those that are zeroed first.
        unsafe {
            start.write_bytes(0, offset);
            if let Some((size, big)) = count {
                scalar::store(std::slice::from_raw_parts_mut(start, size), big, length as u128);
            }
            start.add(offset).copy_from_nonoverlapping(units.as_ptr(), units.len());
            start.add(size - unit).write_bytes(0, unit);
        }
        self.put_address(start)
    }

    fn allocate_string(&mut self, storage: &Storage, size: usize) -> Result<*mut u8> {
        if *storage == Storage::Lent {
            return Ok(self.arena.allocate(size, align_of::<u64>(), false)?.as_ptr());
        }
        // SAFETY: `malloc` takes any size.
        let start = unsafe { libc::malloc(size) }.cast::<u8>();
        if start.is_null() {
            return Err(no_memory(size));
        }
        let is_given = *storage == Storage::Unmanaged || self.has(WRITABLE);
        self.arena.note(if is_given { Note::Given(start) } else { Note::Ours(start) });
        Ok(start)
    }
}

fn is_char(ty: &Type) -> bool {
    matches!(ty.kind(), Kind::Int(int) if int.rank == Rank::Char)
}

fn takes_bytes(to: &Type) -> bool {
    survey::is_character(to) || matches!(to.kind(), Kind::Void)
}

/// The length that `data` gives an array that has none. Text for `char[]` gets its NUL, as in C.
fn open_length(ty: &Type, data: &[u8], is_text: bool) -> usize {
    survey::open_array(ty).map_or(0, |(array, _)| data.len() + usize::from(is_text && is_char(&array.element)))
}

fn constant(enumeration: &Enum, name: &[u8]) -> Result<i128> {
    let found = enumeration.values.iter().find(|(known, _)| known.as_bytes() == name);
    found.map(|(_, n)| *n).ok_or_else(|| error!(Value, "the enum has no constant `{}`", name.escape_ascii()))
}

#[inline(always)]
fn check_no_nul(units: &[u8], unit: usize) -> Result<()> {
    wide::find_nul(units, unit).map_or(Ok(()), |index| Err(interior_nul(index)))
}

#[cold]
fn interior_nul(index: usize) -> Error {
    error!(Value, "the string has a NUL at index {index}, where C would see it end")
        .with_hint("binary data goes as `[I3u]`, `Sb` or a counted string")
}
