//! Wide strings, which values hold as UTF-8.

use smallvec::SmallVec;

use super::scalar;
use crate::error::{Result, error};

/// UTF-8 text as UTF-16 or UTF-32 units of `unit` bytes.
pub(super) fn encode(text: &[u8], unit: usize, big: bool) -> Result<SmallVec<[u8; 256]>> {
    let text = str::from_utf8(text).map_err(|fault| {
        error!(Value, "a wide string is made from UTF-8, which this is not at byte {}", fault.valid_up_to())
            .with_hint("give other units as a list of numbers")
    })?;
    let count = if unit == 2 { text.encode_utf16().count() } else { text.chars().count() };
    let mut bytes = SmallVec::from_elem(0, count * unit);
    let places = bytes.chunks_exact_mut(unit);
    if unit == 2 {
        places.zip(text.encode_utf16()).for_each(|(place, n)| scalar::store(place, big, n.into()));
    } else {
        places.zip(text.chars()).for_each(|(place, c)| scalar::store(place, big, c.into()));
    }
    Ok(bytes)
}

/// The units of `unit` bytes in `bytes`.
pub(super) fn units(bytes: &[u8], unit: usize, big: bool) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator {
    bytes.chunks_exact(unit).map(move |unit| scalar::load(unit, big) as u32)
}

/// UTF-16 or UTF-32 as UTF-8, if it is valid.
pub(super) fn decode(bytes: &[u8], unit: usize, big: bool) -> Option<String> {
    let units = units(bytes, unit, big);
    if unit == 2 {
        char::decode_utf16(units.map(|n| n as u16)).map(Result::ok).collect()
    } else {
        units.map(char::from_u32).collect()
    }
}

/// The index of the first unit that is 0.
#[inline]
pub(super) fn find_nul(bytes: &[u8], unit: usize) -> Option<usize> {
    if unit == 1 { memchr::memchr(0, bytes) } else { units(bytes, unit, false).position(|n| n == 0) }
}
