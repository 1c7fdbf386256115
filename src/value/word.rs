//! The common case of a conversion: a `Value` that is already what C wants, in one word.
//!
//! Generated code does the same in machine instructions. Whatever is not accepted here is not thereby
//! wrong: it goes to the full conversions, which take more and explain what they refuse.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use super::hot::out_of_line;
use super::{FromC, Value, widen};
use crate::abi::{Shape, Slot};
use crate::error::Result;
use crate::types::{Scalar, Type};

/// The discriminants of [`Value`].
pub mod tag {
    pub const VOID: u64 = 0;
    pub const NULL: u64 = 1;
    pub const BOOL: u64 = 2;
    pub const INT: u64 = 3;
    pub const UINT: u64 = 4;
    pub const FLOAT: u64 = 5;
    pub const POINTER: u64 = 6;
    /// No `Value`s: the ranges of `float`, of `_Bool` and of what is no scalar take no word as it is.
    pub const SINGLE: u64 = 253;
    pub const TRUTH: u64 = 254;
    pub const NOTHING: u64 = 255;
}

/// The first two words of a scalar [`Value`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tagged {
    pub tag: u64,
    pub payload: u64,
}

impl Tagged {
    pub const VOID: Self = Self { tag: tag::VOID, payload: 0 };

    /// # Safety
    ///
    /// It is `VOID`, or came from [`Scalar::tagged`] or [`Range::tagged`].
    #[inline(always)]
    pub unsafe fn into_value(self) -> Value<'static> {
        let mut value = MaybeUninit::<Value>::uninit();
        // SAFETY: `Value` is `repr(u64)`, so its scalar variants are a tag and then one word.
        unsafe {
            std::hint::assert_unchecked(self.tag <= tag::POINTER);
            value.as_mut_ptr().cast::<u64>().write(self.tag);
            value.as_mut_ptr().cast::<u64>().add(1).write(self.payload);
            value.assume_init()
        }
    }
}

/// The words that a scalar takes as they are: those of `tag`, from `low` to `low + span`.
/// A table is quicker here than a `match`, whose one jump goes somewhere else for each argument.
#[repr(align(64))]
pub struct Range {
    tag: u64,
    low: u64,
    span: u64,
    /// The bits of a register that it has, and its sign bit if that has to be extended.
    mask: u64,
    sign: u64,
    /// The tag of a result in the range.
    gives: u64,
    size: u8,
    is_double: bool,
}

const fn range(tag: u64, low: i64, high: i64, size: u8) -> Range {
    let (span, sign) = (high.wrapping_sub(low) as u64, if low < 0 { low.unsigned_abs() } else { 0 });
    let mask = if tag == tag::INT { u64::MAX >> (64 - 8 * size) } else { u64::MAX };
    Range { tag, low: low as u64, span, mask, sign, gives: tag, size, is_double: tag == tag::FLOAT }
}

static RANGES: [Range; Scalar::Bool as usize + 2] = [
    range(tag::INT, i8::MIN as i64, i8::MAX as i64, 1),
    range(tag::INT, i16::MIN as i64, i16::MAX as i64, 2),
    range(tag::INT, i32::MIN as i64, i32::MAX as i64, 4),
    range(tag::INT, 0, -1, 8),
    range(tag::INT, 0, u8::MAX as i64, 1),
    range(tag::INT, 0, u16::MAX as i64, 2),
    range(tag::INT, 0, u32::MAX as i64, 4),
    range(tag::INT, 0, i64::MAX, 8),
    range(tag::FLOAT, 0, -1, 8),
    range(tag::POINTER, 1, -1, 8),
    Range { gives: tag::FLOAT, ..range(tag::SINGLE, 0, -1, 4) },
    Range { gives: tag::BOOL, ..range(tag::TRUTH, 0, -1, 1) },
    Range { gives: tag::VOID, ..range(tag::NOTHING, 0, -1, 0) },
];

impl Range {
    /// What is no scalar takes nothing.
    #[inline(always)]
    pub fn of(scalar: Option<Scalar>) -> &'static Self {
        &RANGES[scalar.map_or(RANGES.len() - 1, |scalar| scalar as usize)]
    }

    #[inline(always)]
    pub fn tag(&self) -> u64 {
        self.tag
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size.into()
    }

    #[inline(always)]
    pub fn takes(&self, tag: u64, word: u64) -> bool {
        tag == self.tag && word.wrapping_sub(self.low) <= self.span
    }

    /// The word that C gets for `value`, if that is in its commonest form.
    #[inline(always)]
    pub fn accept(&self, value: &Value) -> Option<u64> {
        let words = std::ptr::from_ref(value).cast::<u64>();
        // SAFETY: a `Value` starts with its tag, and under the tags of the table one whole word follows.
        unsafe {
            if words.read() == self.tag && words.add(1).read().wrapping_sub(self.low) <= self.span {
                return Some(words.add(1).read());
            }
        }
        match *value {
            Value::Float(x) if self.tag == tag::SINGLE => {
                ((x.abs().to_bits() >> 32) < Scalar::SINGLE_LIMIT.into()).then(|| (x as f32).to_bits().into())
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub fn is_double(&self) -> bool {
        self.is_double
    }

    /// The value in the low bits of `word`. A `float` or `_Bool` is its payload already.
    #[inline(always)]
    pub fn tagged(&self, word: u64) -> Tagged {
        let payload = ((word & self.mask) ^ self.sign).wrapping_sub(self.sign);
        if payload.wrapping_sub(self.low) > self.span {
            out_of_line();
            return Tagged { tag: if payload == 0 { tag::NULL } else { tag::UINT }, payload };
        }
        Tagged { tag: self.gives, payload }
    }

    /// Puts the low bytes of `word` among the zeros at `start`, unless they would straddle two words.
    /// Whole words are stored, since they will be loaded whole.
    ///
    /// # Safety
    ///
    /// `start` lies in an aligned word that is initialised, and may be written.
    #[inline(always)]
    pub unsafe fn merge(&self, word: u64, start: *mut u8) -> bool {
        let skip = start.addr() % size_of::<u64>();
        // SAFETY: passed on to the caller.
        unsafe { *start.sub(skip).cast::<u64>() |= (word & self.mask) << (8 * skip) };
        skip + self.size() <= size_of::<u64>()
    }

    /// Stores the low bytes of `word`.
    ///
    /// # Safety
    ///
    /// It is the range of a scalar, and `start` has room for one.
    #[inline(always)]
    pub unsafe fn store(&self, word: u64, start: *mut u8) {
        // SAFETY: each write has the scalar's size.
        unsafe {
            if self.size == 8 {
                start.cast::<u64>().write_unaligned(word);
            } else if self.size == 4 {
                start.cast::<u32>().write_unaligned(word as u32);
            } else {
                start.add(self.size() - 1).write((word >> 8) as u8);
                start.write(word as u8);
            }
        }
    }
}

impl Scalar {
    /// A `double` whose upper half, without the sign, is below this is a finite `float`.
    pub const SINGLE_LIMIT: u32 = ((f32::MAX as f64).to_bits() >> 32) as u32;

    /// The scalar of an argument that is passed as it is, with no promotion.
    pub fn of_argument(ty: &Type, slot: &Slot) -> Option<Self> {
        ty.word().filter(|_| slot.ty.size() == ty.size())
    }

    /// The word that C gets for `value`.
    #[inline(always)]
    pub fn accept(self, value: &Value) -> Option<u64> {
        Range::of(Some(self)).accept(value).or_else(|| self.accept_rare(value))
    }

    #[cold]
    #[inline(never)]
    fn accept_rare(self, value: &Value) -> Option<u64> {
        match (self, value) {
            (Self::U64, &Value::UInt(n)) => Some(n),
            (Self::Address, Value::Null | Value::Pointer(0)) => Some(0),
            (Self::Bool, &Value::Bool(truth)) => Some(truth.into()),
            _ => None,
        }
    }

    /// Makes the value at `start` in `out`.
    ///
    /// # Safety
    ///
    /// `start` holds a value of this type.
    #[cfg_attr(not(debug_assertions), inline(always))] // Unoptimised, it would swell each frame of a deep value.
    pub unsafe fn read<'a, V: FromC<'a>>(self, start: *const u8, out: &mut MaybeUninit<V>) -> Result<()> {
        macro_rules! load {
            ($ty:ty) => {
                // SAFETY: each arm loads the scalar's own type.
                unsafe { start.cast::<$ty>().read_unaligned() }
            };
        }
        match self {
            Self::I32 => out.write(V::int(load!(i32).into())?),
            Self::I64 => out.write(V::int(load!(i64))?),
            Self::I16 => out.write(V::int(load!(i16).into())?),
            Self::I8 => out.write(V::int(load!(i8).into())?),
            Self::U32 => out.write(V::int(load!(u32).into())?),
            Self::U16 => out.write(V::int(load!(u16).into())?),
            Self::U8 => out.write(V::int(load!(u8).into())?),
            Self::U64 if load!(i64) >= 0 => out.write(V::int(load!(i64))?),
            Self::U64 => out.write(V::int128(load!(u64).into())?),
            Self::Double => out.write(V::float(load!(f64))?),
            Self::Single => out.write(V::float(widen(load!(f32)))?),
            Self::Address if load!(usize) == 0 => out.write(V::null()?),
            Self::Address => out.write(V::pointer(std::ptr::with_exposed_provenance_mut(load!(usize)))?),
            Self::Bool if load!(u8) <= 1 => out.write(V::bool(load!(u8) == 1)?),
            Self::Bool => out.write(V::raw(&[load!(u8)])?),
        };
        Ok(())
    }

    /// The value at the start of `slot`.
    ///
    /// # Safety
    ///
    /// `slot` holds a value of this type.
    #[inline(always)]
    pub unsafe fn tagged(self, slot: *const u8) -> Tagged {
        let range = Range::of(Some(self));
        // SAFETY: each read has the size of the value, which the caller vouches for.
        range.tagged(unsafe {
            if range.size == 8 {
                slot.cast::<u64>().read_unaligned()
            } else if self == Self::Single {
                widen(slot.cast::<f32>().read_unaligned()).to_bits()
            } else if range.size == 4 {
                slot.cast::<u32>().read_unaligned().into()
            } else if self == Self::Bool {
                (slot.read() != 0).into()
            } else if range.size == 2 {
                slot.cast::<u16>().read_unaligned().into()
            } else {
                slot.read().into()
            }
        })
    }
}

/// What only generated code needs to know.
#[allow(dead_code, reason = "some builds have no JIT")]
impl Scalar {
    /// One for each argument, if all are scalars.
    pub fn of_each(shape: &Shape) -> Option<Vec<Self>> {
        let params = shape.signature().params().iter().zip(shape.arguments());
        params.map(|(param, slot)| Self::of_argument(param.ty(), slot)).collect()
    }

    /// The tag of its values, but for NULL and unsigned ones over `i64::MAX`.
    pub fn value_tag(self) -> u64 {
        RANGES[self as usize].gives
    }

    /// Its size and whether it is signed, if it is an integer narrower than a word.
    pub fn narrow_int(self) -> Option<(u32, bool)> {
        let range = &RANGES[self as usize];
        (range.tag == tag::INT && range.size < 8).then_some((range.size.into(), range.low != 0))
    }
}
