//! Loads and stores of one scalar, which touch its bytes and no others.
#![allow(unsafe_code)]

use std::any::type_name;
use std::marker::PhantomData;
use std::mem::transmute_copy;

use super::field::FieldType;
use super::place::{Place, describe};
use crate::error::{Error, Result, error};
use crate::plain::{self, Class, Plain};
use crate::target::Target;
use crate::types::{Bits, ByteOrder, Int, Rank, Type};
use crate::value::{byte_of_bits, load_bits, sign_extend};

/// Taking a `_Bool` as a bitfield gives its stores a check of their range.
const BOOL_BITS: Bits = Bits { skip: 0, width: 8 };

/// How to reach a scalar of type `T`, from the start of a value that holds it.
pub(super) struct Access<T> {
    pub offset: usize,
    mode: Mode,
    bits: BitAccess,
    scalar: PhantomData<fn(T) -> T>,
}

impl<T> Clone for Access<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Access<T> {}

/// One test of this picks all the code of an access, so a loop can make it once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Native,
    Swapped,
    /// A bitfield within one byte.
    Byte,
    /// One within two bytes, in either order.
    LittlePair,
    BigPair,
    /// One in more.
    Longer,
}

/// Compiles `$body` once for each mode, with `$mode` as a constant.
macro_rules! for_mode {
    ($value:expr, |$mode:ident| $body:expr) => {
        for_mode!($value, $mode, $body, Native Swapped Byte LittlePair BigPair Longer)
    };
    ($value:expr, $mode:ident, $body:expr, $($each:ident)*) => {
        match $value {$(
            Mode::$each => {
                const $mode: Mode = Mode::$each;
                $body
            }
        )*}
    };
}
pub(super) use for_mode;

impl Mode {
    #[inline(always)]
    pub fn is_bits(self) -> bool {
        !matches!(self, Self::Native | Self::Swapped)
    }
}

/// A bitfield, as part of the word that its bytes make. The masks matter only up to 8 bytes.
#[derive(Clone, Copy)]
struct BitAccess {
    /// Ones for its width, from bit 0.
    mask: u64,
    /// Ones for the bits of its bytes that are not its own, with the first byte lowest.
    others: u64,
    /// The sign bit if it is signed, and else 0. Adding it maps the values that fit onto 0 to `limit`.
    bias: u64,
    limit: u64,
    shift: u8,
    extent: u8,
    is_big: bool,
    bits: Bits,
}

impl<T: FieldType> Access<T> {
    /// Fails unless `place` holds a `T`.
    pub fn new(place: Place<'_>) -> Result<Self> {
        let (ty, int) = (place.ty, place.ty.as_int());
        let is_bool = int.is_some_and(|int| int.rank == Rank::Bool);
        let bits = place.bits().or(is_bool.then_some(BOOL_BITS));
        let is_big = int.is_some_and(|int| int.order.is_big(ty.target()));
        let mut access = BitAccess::new(bits.unwrap_or(BOOL_BITS), is_big, T::Raw::CLASS == Class::Signed);
        if is_bool {
            access.limit = 1;
        }
        let mode = match (bits.zip(int), plain::order_as::<T::Raw>(ty)) {
            (Some((bits, int)), _) if holds::<T>(bits, int) => access.mode(),
            (None, Some(order)) if !T::IS_BOOL && is_host_order(order, ty) => Mode::Native,
            (None, Some(_)) if !T::IS_BOOL => Mode::Swapped,
            _ => return Err(mismatch::<T>(place)),
        };
        Ok(Self { offset: place.offset, mode, bits: access, scalar: PhantomData })
    }

    /// The same access with a mode that the compiler can see.
    #[inline(always)]
    pub fn in_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Its mode, which for some types the compiler can tell.
    #[inline(always)]
    pub fn mode(&self) -> Mode {
        match (T::Raw::CLASS, self.mode) {
            _ if T::IS_BOOL => Mode::Byte,
            (Class::Signed | Class::Unsigned, mode) | (_, mode @ Mode::Native) => mode,
            _ => Mode::Swapped,
        }
    }

    /// # Safety
    ///
    /// The scalar's bytes, from `base`, must be readable.
    #[inline(always)]
    pub unsafe fn load(&self, base: *const u8) -> T {
        // SAFETY: each branch reads only the scalar's bytes, and any bytes are a valid `Plain`.
        T::from_raw(unsafe {
            let at = base.add(self.offset);
            for_mode!(self.mode(), |MODE| match MODE {
                Mode::Native => at.cast::<T::Raw>().read_unaligned(),
                Mode::Swapped => at.cast::<T::Raw>().read_unaligned().swapped(),
                _ => self.bits.load(MODE, at),
            })
        })
    }

    /// Fails if `value` is out of the range of a bitfield or a `_Bool`.
    #[inline(always)]
    pub fn check(&self, value: T) -> Result<()> {
        if self.fits(value) { Ok(()) } else { Err(self.out_of_range(value)) }
    }

    #[inline(always)]
    fn fits(&self, value: T) -> bool {
        T::IS_BOOL || !self.mode().is_bits() || self.bits.fits(value.into_raw())
    }

    #[cold]
    #[inline(never)]
    fn out_of_range(&self, value: T) -> Error {
        self.bits.out_of_range(widen(value.into_raw()), T::Raw::CLASS == Class::Signed)
    }

    /// Checks and stores a value, with one test of the mode for both.
    ///
    /// # Safety
    ///
    /// As for [`store`](Self::store).
    #[inline(always)]
    pub unsafe fn write(&self, base: *mut u8, value: T) -> Result<()> {
        for_mode!(self.mode(), |MODE| if self.in_mode(MODE).fits(value) {
            // SAFETY: passed on to the caller.
            unsafe { self.in_mode(MODE).store(base, value) };
            return Ok(());
        });
        Err(self.out_of_range(value))
    }

    /// Stores a value that has passed [`check`](Self::check).
    ///
    /// # Safety
    ///
    /// The scalar's bytes, from `base`, must be readable and writable.
    #[inline(always)]
    pub unsafe fn store(&self, base: *mut u8, value: T) {
        let raw = value.into_raw();
        // SAFETY: each branch touches only the scalar's bytes.
        unsafe {
            let at = base.add(self.offset);
            for_mode!(self.mode(), |MODE| match MODE {
                Mode::Native => at.cast::<T::Raw>().write_unaligned(raw),
                Mode::Swapped => at.cast::<T::Raw>().write_unaligned(raw.swapped()),
                _ => self.bits.store(MODE, at, raw),
            });
        }
    }
}

fn is_host_order(order: ByteOrder, ty: &Type) -> bool {
    order.is_big(ty.target()) == ByteOrder::Native.is_big(Target::HOST)
}

/// Whether `T` has the sign of a bitfield and the room for it.
fn holds<T: FieldType>(bits: Bits, int: Int) -> bool {
    let class = if int.signed { Class::Signed } else { Class::Unsigned };
    let room = if T::IS_BOOL && int.rank != Rank::Bool { 1 } else { size_of::<T>() * 8 };
    T::Raw::CLASS == class && usize::from(bits.width) <= room
}

#[cold]
pub(super) fn mismatch<T>(place: Place<'_>) -> Error {
    let found = match (place.bits(), place.ty.as_int()) {
        (Some(bits), Some(int)) => {
            format!("{} bitfield of {} bits", if int.signed { "a signed" } else { "an unsigned" }, bits.width)
        }
        _ => describe(place.ty),
    };
    let error = error!(Value, "{found} is not a `{}`", type_name::<T>());
    match place.ty.as_int() {
        Some(int) => error.with_hint(format!("use `{}{}`", if int.signed { 'i' } else { 'u' }, place.ty.size() * 8)),
        None => error,
    }
}

impl BitAccess {
    fn new(bits: Bits, is_big: bool, is_signed: bool) -> Self {
        let end = bits.skip + bits.width;
        let (extent, mask) = (end.div_ceil(8), u64::MAX >> 64u8.saturating_sub(bits.width));
        let word_width: u8 = match extent {
            1 => 8,
            2 => 32,
            _ => 64,
        };
        let shift = if is_big { word_width.saturating_sub(end) } else { bits.skip };
        let bias = if is_signed { mask ^ mask >> 1 } else { 0 };
        let access = Self { mask, others: 0, bias, limit: mask, shift, extent, is_big, bits };
        Self { others: !access.reordered(access.mode(), mask << shift), ..access }
    }

    fn mode(&self) -> Mode {
        match (self.extent, self.is_big) {
            (1, _) => Mode::Byte,
            (2, false) => Mode::LittlePair,
            (2, true) => Mode::BigPair,
            _ => Mode::Longer,
        }
    }

    /// Turns its bytes, with the first lowest, into a word in which its bits are in order, and back.
    #[inline(always)]
    fn reordered(&self, mode: Mode, word: u64) -> u64 {
        match mode {
            Mode::BigPair => (word as u32).swap_bytes().into(),
            Mode::Longer if self.is_big => word.swap_bytes(),
            _ => word,
        }
    }

    #[inline(always)]
    fn is_wide<T>(&self, mode: Mode) -> bool {
        size_of::<T>() >= 8 && mode == Mode::Longer && self.extent > 8
    }

    #[inline(always)]
    unsafe fn load<T: Plain>(&self, mode: Mode, at: *const u8) -> T {
        let is_signed = T::CLASS == Class::Signed;
        if self.is_wide::<T>(mode) {
            // SAFETY: the caller vouches for these bytes.
            let field =
                load_bits(unsafe { std::slice::from_raw_parts(at, self.extent.into()) }, self.bits, self.is_big);
            return narrow(if is_signed { sign_extend(field, self.bits.width.into()) as u128 } else { field });
        }
        // SAFETY: as above.
        let word = self.reordered(mode, unsafe { self.load_bytes(mode, at) });
        let field = match mode {
            Mode::Longer => word >> self.shift & self.mask,
            // Narrow arithmetic lets a loop use vectors.
            _ => (word as u32 >> self.shift & self.mask as u32).into(),
        };
        narrow(if is_signed { (field ^ self.bias).wrapping_sub(self.bias) as i64 as u128 } else { field.into() })
    }

    #[inline(always)]
    unsafe fn store<T: Plain>(&self, mode: Mode, at: *mut u8, value: T) {
        // SAFETY: the caller vouches for these bytes.
        unsafe {
            if self.is_wide::<T>(mode) {
                return self.store_wide(std::slice::from_raw_parts_mut(at, self.extent.into()), widen(value));
            }
            // Only a negative number has bits to spare, since it fits.
            let field = widen(value) as u64 & if T::CLASS == Class::Signed { self.mask } else { u64::MAX };
            self.store_bytes(
                mode,
                at,
                self.load_bytes(mode, at) & self.others | self.reordered(mode, field << self.shift),
            );
        }
    }

    fn store_wide(self, bytes: &mut [u8], value: u128) {
        for (index, byte) in bytes.iter_mut().enumerate() {
            let (ours, mask) = byte_of_bits(value, self.bits, self.is_big, index);
            *byte = *byte & !mask | ours;
        }
    }

    /// Its 1 to 8 bytes, with the first lowest.
    #[inline(always)]
    unsafe fn load_bytes(&self, mode: Mode, at: *const u8) -> u64 {
        // SAFETY: each read lies within the `extent` bytes at `at`. From 4 bytes on, the two may overlap.
        unsafe {
            let pair = || u64::from(u16::from_le_bytes(at.cast::<[u8; 2]>().read()));
            let quad = |from: u8| u64::from(u32::from_le_bytes(at.add(from.into()).cast::<[u8; 4]>().read()));
            match (mode, self.extent) {
                (Mode::Longer, 3) => pair() | u64::from(at.add(2).read()) << 16,
                (Mode::Longer, extent) => quad(0) | quad(extent - 4) << (8 * (extent - 4)),
                (Mode::Byte, _) => at.read().into(),
                _ => pair(),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_bytes(&self, mode: Mode, at: *mut u8, bytes: u64) {
        // SAFETY: as for `load_bytes`.
        unsafe {
            let pair = || at.cast::<[u8; 2]>().write((bytes as u16).to_le_bytes());
            let quad =
                |from: u8| at.add(from.into()).cast::<[u8; 4]>().write(((bytes >> (8 * from)) as u32).to_le_bytes());
            match (mode, self.extent) {
                (Mode::Longer, 3) => {
                    pair();
                    at.add(2).write((bytes >> 16) as u8);
                }
                (Mode::Longer, extent) => {
                    quad(0);
                    quad(extent - 4);
                }
                (Mode::Byte, _) => at.write(bytes as u8),
                _ => pair(),
            }
        }
    }

    #[inline(always)]
    fn fits<T: Plain>(&self, value: T) -> bool {
        if size_of::<T>() <= 8 {
            let bias = if T::CLASS == Class::Signed { self.bias } else { 0 };
            return (widen(value) as u64).wrapping_add(bias) <= self.limit;
        }
        let (least, span) = self.range(T::CLASS == Class::Signed);
        widen(value).wrapping_sub(least as u128) <= span
    }

    /// The least value that fits, and how far the greatest lies above it.
    #[inline]
    fn range(&self, is_signed: bool) -> (i128, u128) {
        let span = if self.bits.width <= 64 { self.limit.into() } else { u128::MAX >> (128 - self.bits.width) };
        (if is_signed { !(span >> 1) as i128 } else { 0 }, span)
    }

    #[cold]
    fn out_of_range(&self, value: u128, is_signed: bool) -> Error {
        let (least, span) = self.range(is_signed);
        let value = if is_signed { (value as i128).to_string() } else { value.to_string() };
        error!(Value, "{value} does not fit: the range is {least} to {}", span.wrapping_add(least as u128))
    }
}

/// An integer, extended by its sign.
#[inline(always)]
fn widen<T: Plain>(value: T) -> u128 {
    // SAFETY: each arm copies a `Plain`, which has no padding, to an integer of its size.
    unsafe {
        match (size_of::<T>(), T::CLASS == Class::Signed) {
            (1, true) => transmute_copy::<T, i8>(&value) as u128,
            (2, true) => transmute_copy::<T, i16>(&value) as u128,
            (4, true) => transmute_copy::<T, i32>(&value) as u128,
            (8, true) => transmute_copy::<T, i64>(&value) as u128,
            (1, false) => transmute_copy::<T, u8>(&value).into(),
            (2, false) => transmute_copy::<T, u16>(&value).into(),
            (4, false) => transmute_copy::<T, u32>(&value).into(),
            (8, false) => transmute_copy::<T, u64>(&value).into(),
            _ => transmute_copy(&value),
        }
    }
}

/// The low bits of `value`, as an integer.
#[inline(always)]
fn narrow<T: Plain>(value: u128) -> T {
    // SAFETY: each arm copies an integer to a `Plain` of its size, for which any bytes are valid.
    unsafe {
        match size_of::<T>() {
            1 => transmute_copy(&(value as u8)),
            2 => transmute_copy(&(value as u16)),
            4 => transmute_copy(&(value as u32)),
            8 => transmute_copy(&(value as u64)),
            _ => transmute_copy(&value),
        }
    }
}
