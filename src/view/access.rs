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

/// How to reach a scalar of type `T`, from the start of a value that holds it.
pub(super) struct Access<T> {
    pub offset: usize,
    pub mode: Mode,
    bits: BitAccess,
    scalar: PhantomData<fn(T) -> T>,
}

impl<T> Clone for Access<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Access<T> {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Native,
    Swapped,
    Bits,
}

/// A bitfield, as part of the word that its bytes make. Only `bits` and `is_big` matter past 8 bytes.
#[derive(Clone, Copy)]
struct BitAccess {
    /// Ones for its width, from bit 0.
    mask: u64,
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
        // Taking a `_Bool` as a bitfield gives its stores a check of their range.
        let bits = place.bits().or(is_bool.then_some(Bits { skip: 0, width: 8 }));
        let mode = match (bits.zip(int), plain::order_as::<T::Raw>(ty)) {
            (Some((bits, int)), _) if holds::<T>(bits, int) => Mode::Bits,
            (None, Some(order)) if !T::IS_BOOL && is_host_order(order, ty) => Mode::Native,
            (None, Some(_)) if !T::IS_BOOL => Mode::Swapped,
            _ => return Err(mismatch::<T>(place)),
        };
        let bits = bits.unwrap_or(Bits { skip: 0, width: 8 });
        let (skip, width) = (u32::from(bits.skip), u32::from(bits.width));
        let (extent, mask) = ((skip + width).div_ceil(8), u64::MAX >> 64u32.saturating_sub(width));
        let is_big = int.is_some_and(|int| int.order.is_big(ty.target()));
        let bits = BitAccess {
            mask,
            bias: if T::Raw::CLASS == Class::Signed { mask ^ mask >> 1 } else { 0 },
            limit: if is_bool { 1 } else { mask },
            shift: if is_big { (if extent == 1 { 8u32 } else { 64 }).saturating_sub(skip + width) } else { skip } as u8,
            extent: extent as u8,
            is_big,
            bits,
        };
        Ok(Self { offset: place.offset, mode, bits, scalar: PhantomData })
    }

    /// The same access with a mode that the compiler can see.
    #[inline(always)]
    pub fn in_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    #[inline(always)]
    fn is_bits(&self) -> bool {
        T::IS_BOOL || (matches!(T::Raw::CLASS, Class::Signed | Class::Unsigned) && self.mode == Mode::Bits)
    }

    /// # Safety
    ///
    /// The scalar's bytes, from `base`, must be readable.
    #[inline(always)]
    pub unsafe fn load(&self, base: *const u8) -> T {
        // SAFETY: each branch reads only the scalar's bytes, and any bytes are a valid `Plain`.
        T::from_raw(unsafe {
            let at = base.add(self.offset);
            if self.is_bits() {
                self.bits.load(at)
            } else {
                let raw = at.cast::<T::Raw>().read_unaligned();
                if self.mode == Mode::Native { raw } else { raw.swapped() }
            }
        })
    }

    /// Fails if `value` is out of the range of a bitfield or a `_Bool`.
    #[inline(always)]
    pub fn check(&self, value: T) -> Result<()> {
        if !self.is_bits() || self.bits.fits(value.into_raw()) {
            return Ok(());
        }
        Err(self.bits.out_of_range(widen(value.into_raw()), T::Raw::CLASS == Class::Signed))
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
            if self.is_bits() {
                self.bits.store(at, raw);
            } else {
                at.cast::<T::Raw>().write_unaligned(if self.mode == Mode::Native { raw } else { raw.swapped() });
            }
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
    #[inline(always)]
    fn is_wide(&self) -> bool {
        self.extent > 8
    }

    #[inline(always)]
    unsafe fn load<T: Plain>(&self, at: *const u8) -> T {
        let is_signed = T::CLASS == Class::Signed;
        if size_of::<T>() >= 8 && self.is_wide() {
            // SAFETY: the caller vouches for these bytes.
            let bytes = unsafe { std::slice::from_raw_parts(at, self.extent.into()) };
            let field = load_bits(bytes, self.bits, self.is_big);
            return narrow(if is_signed { sign_extend(field, self.bits.width.into()) as u128 } else { field });
        }
        // SAFETY: as above.
        let field = unsafe { self.load_word(at) } >> self.shift & self.mask;
        narrow(if is_signed { (field ^ self.bias).wrapping_sub(self.bias) as i64 as u128 } else { field.into() })
    }

    #[inline(always)]
    unsafe fn store<T: Plain>(&self, at: *mut u8, value: T) {
        let value = widen(value);
        // SAFETY: the caller vouches for these bytes.
        unsafe {
            if size_of::<T>() >= 8 && self.is_wide() {
                return self.store_wide(std::slice::from_raw_parts_mut(at, self.extent.into()), value);
            }
            let others = self.load_word(at) & !(self.mask << self.shift);
            self.store_word(at, others | (value as u64 & self.mask) << self.shift);
        }
    }

    fn store_wide(self, bytes: &mut [u8], value: u128) {
        for (index, byte) in bytes.iter_mut().enumerate() {
            let (ours, mask) = byte_of_bits(value, self.bits, self.is_big, index);
            *byte = *byte & !mask | ours;
        }
    }

    /// Its 1 to 8 bytes. Several big-endian ones lie at the top of the word, and all others at the bottom.
    #[inline(always)]
    unsafe fn load_word(&self, at: *const u8) -> u64 {
        // SAFETY: each read lies within the `extent` bytes at `at`. From 4 bytes on, the two may overlap.
        let word = unsafe {
            let pair = || u64::from(u16::from_le_bytes(at.cast::<[u8; 2]>().read()));
            let quad = |from: u8| u64::from(u32::from_le_bytes(at.add(from.into()).cast::<[u8; 4]>().read()));
            match self.extent {
                ..=1 => return at.read().into(),
                2 => pair(),
                3 => pair() | u64::from(at.add(2).read()) << 16,
                extent => quad(0) | quad(extent - 4) << (8 * (extent - 4)),
            }
        };
        if self.is_big { word.swap_bytes() } else { word }
    }

    #[inline(always)]
    unsafe fn store_word(&self, at: *mut u8, word: u64) {
        let ordered = if self.is_big { word.swap_bytes() } else { word };
        // SAFETY: as for `load_word`.
        unsafe {
            let pair = || at.cast::<[u8; 2]>().write((ordered as u16).to_le_bytes());
            let quad =
                |from: u8| at.add(from.into()).cast::<[u8; 4]>().write(((ordered >> (8 * from)) as u32).to_le_bytes());
            match self.extent {
                ..=1 => at.write(word as u8),
                2 => pair(),
                3 => {
                    pair();
                    at.add(2).write((ordered >> 16) as u8);
                }
                extent => {
                    quad(0);
                    quad(extent - 4);
                }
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
