//! Integers and bitfields as bytes, in either order.

use crate::target::FloatFormat;
use crate::types::Bits;

/// The unsigned integer in `bytes`, of which there are at most 16.
#[inline(always)]
pub(super) fn load(bytes: &[u8], big: bool) -> u128 {
    macro_rules! sized {
        ($($int:ty),*) => {$(
            if let Ok(bytes) = bytes.try_into() {
                return if big { <$int>::from_be_bytes(bytes) } else { <$int>::from_le_bytes(bytes) }.into();
            }
        )*};
    }
    sized!(u64, u32, u8, u16);
    load_any(bytes, big)
}

fn load_any(bytes: &[u8], big: bool) -> u128 {
    let append = |n: u128, byte: &u8| n << 8 | u128::from(*byte);
    if big { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
}

/// Fills `bytes`, of which there are at most 16, with the low bytes of `n`.
#[inline(always)]
pub(super) fn store(bytes: &mut [u8], big: bool, n: u128) {
    macro_rules! sized {
        ($($int:ty),*) => {$(
            if let Ok(bytes) = <&mut [u8; size_of::<$int>()]>::try_from(&mut *bytes) {
                return *bytes = if big { (n as $int).to_be_bytes() } else { (n as $int).to_le_bytes() };
            }
        )*};
    }
    sized!(u64, u32, u8, u16);
    store_any(bytes, big, n);
}

fn store_any(bytes: &mut [u8], big: bool, n: u128) {
    bytes.copy_from_slice(&n.to_le_bytes()[..bytes.len()]);
    if big {
        bytes.reverse();
    }
}

/// The signed integer in the low `width` bits of `n`.
#[inline]
pub(crate) fn sign_extend(n: u128, width: u32) -> i128 {
    (n << (128 - width)) as i128 >> (128 - width)
}

/// Where the bits of a float lie among its bytes: the x87's 10 have 6 of padding.
#[inline]
pub(super) fn float_bytes(format: FloatFormat, big: bool) -> std::ops::Range<usize> {
    match format {
        FloatFormat::X87 if big => 6..16,
        FloatFormat::X87 => 0..10,
        _ => 0..format.size(),
    }
}

/// The position in a bitfield's value of bit 0 of its byte `index`. It is negative where that bit
/// lies below the field.
fn position(bits: Bits, big: bool, index: usize) -> i32 {
    let (skip, width, start) = (i32::from(bits.skip), i32::from(bits.width), 8 * index as i32);
    if big { skip + width - 8 - start } else { start - skip }
}

/// The bits of a bitfield whose extent is `bytes`.
pub(crate) fn load_bits(bytes: &[u8], bits: Bits, big: bool) -> u128 {
    let placed = bytes.iter().enumerate().map(|(index, byte)| match position(bits, big, index) {
        at @ 0.. => u128::from(*byte) << at,
        at => u128::from(*byte) >> -at,
    });
    placed.fold(0, |n, part| n | part) & (u128::MAX >> (128 - bits.width))
}

/// What a bitfield that holds `n` puts in its byte `index`, and which bits of that byte are its own.
pub(crate) fn byte_of_bits(n: u128, bits: Bits, big: bool, index: usize) -> (u8, u8) {
    let byte = |n: u128| match position(bits, big, index) {
        at @ 0.. => (n >> at) as u8,
        at => (n << -at) as u8,
    };
    let own = byte(u128::MAX >> (128 - bits.width));
    (byte(n) & own, own)
}
