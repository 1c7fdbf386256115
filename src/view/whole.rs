//! The dynamic value of a place, through the conversions that calls use too.

use super::place::Place;
use crate::error::Result;
use crate::value::{self, FromC, ToC};

/// `bytes` are those of the whole that `place` was resolved in.
#[inline]
pub(super) fn load<'a, V: FromC<'a>>(place: Place<'_>, bytes: &'a [u8]) -> Result<V> {
    let bytes = &bytes[place.offset..];
    match place.bitfield {
        Some(member) => value::read_member(member, bytes, 0),
        None => value::read(place.ty, bytes, place.open_length),
    }
}

#[inline]
pub(super) fn store<V: ToC + ?Sized>(place: Place<'_>, bytes: &mut [u8], value: &V) -> Result<()> {
    let bytes = &mut bytes[place.offset..];
    match place.bitfield {
        Some(member) => value::write_member(member, bytes, 0, value),
        None => value::write(place.ty, bytes, place.open_length, value),
    }
}
