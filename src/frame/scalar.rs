//! The common case of a conversion: a `Value` that is already what C wants, in one word.
//!
//! Generated code does the same in machine instructions. Whatever is not accepted here is not thereby
//! wrong: it goes to the full conversions, which take more and explain what they refuse.

use std::mem::MaybeUninit;

use crate::abi::{Shape, Slot};
use crate::target::FloatFormat;
use crate::types::{Kind, Rank, Role, Type};
use crate::value::{Value, widen};

/// The discriminants of [`Value`].
pub mod tag {
    pub const VOID: u64 = 0;
    pub const NULL: u64 = 1;
    pub const BOOL: u64 = 2;
    pub const INT: u64 = 3;
    pub const FLOAT: u64 = 5;
    pub const POINTER: u64 = 6;
    /// No `Value`: the arguments were not accepted, and nothing was called.
    pub const REJECTED: u64 = 255;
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
    pub const REJECTED: Self = Self { tag: tag::REJECTED, payload: 0 };

    /// # Safety
    ///
    /// It came from [`Scalar::tagged`] or generated code, and is not `REJECTED`.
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

/// Marks a branch as the one to jump to, so that the common case runs straight through.
#[cold]
#[inline(always)]
pub fn out_of_line() {}

/// A C type that fits one word and is in the host's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    Double,
    Address,
    Single,
    Bool,
}

/// The words that a scalar takes as they are: those of `tag`, from `low` to `low + span`.
/// A table is quicker here than a `match`, whose one jump goes somewhere else for each argument.
struct Range {
    tag: u64,
    low: u64,
    span: u64,
    size: u8,
}

const fn range(tag: u64, low: i64, high: i64, size: u8) -> Range {
    Range { tag, low: low as u64, span: high.wrapping_sub(low) as u64, size }
}

static RANGES: [Range; Scalar::Bool as usize + 1] = [
    range(tag::INT, i8::MIN as i64, i8::MAX as i64, 1),
    range(tag::INT, i16::MIN as i64, i16::MAX as i64, 2),
    range(tag::INT, i32::MIN as i64, i32::MAX as i64, 4),
    range(tag::INT, 0, -1, 8),
    range(tag::INT, 0, u8::MAX as i64, 1),
    range(tag::INT, 0, u16::MAX as i64, 2),
    range(tag::INT, 0, u32::MAX as i64, 4),
    range(tag::INT, 0, i64::MAX, 8),
    range(tag::FLOAT, 0, -1, 8),
    range(tag::POINTER, 0, -1, 8),
    // These two take no word as it is.
    range(tag::REJECTED, 0, 0, 4),
    range(tag::REJECTED, 0, 0, 1),
];

impl Scalar {
    /// A `double` whose upper half, without the sign, is below this is a finite `float`.
    pub const SINGLE_LIMIT: u32 = ((f32::MAX as f64).to_bits() >> 32) as u32;

    pub fn of(ty: &Type) -> Option<Self> {
        // Words are read and written whole, with the value in their first bytes.
        if cfg!(target_endian = "big") || size_of::<usize>() != 8 {
            return None;
        }
        let (scalar, order) = match ty.kind() {
            Kind::Int(int) if int.rank == Rank::Bool => (Self::Bool, int.order),
            Kind::Int(_) | Kind::Enum(_) => {
                let int = ty.as_int()?;
                let by_size =
                    [[Self::U8, Self::U16, Self::U32, Self::U64], [Self::I8, Self::I16, Self::I32, Self::I64]];
                (*by_size[usize::from(int.signed)].get(ty.size().ilog2() as usize)?, int.order)
            }
            Kind::Float(float) if float.format == FloatFormat::Binary32 => (Self::Single, float.order),
            Kind::Float(float) if float.format == FloatFormat::Binary64 => (Self::Double, float.order),
            Kind::Address(address) if !matches!(address.role, Role::Null | Role::Context) => {
                (Self::Address, address.order)
            }
            Kind::Pointer(_) => return Some(Self::Address),
            _ => return None,
        };
        (!order.is_swapped(ty.target())).then_some(scalar)
    }

    /// As [`of`](Self::of), for an argument that is passed as it is, with no promotion.
    pub fn of_argument(ty: &Type, slot: &Slot) -> Option<Self> {
        Self::of(ty).filter(|_| slot.ty.size() == ty.size())
    }

    /// The word that C gets for `value`.
    #[inline(always)]
    pub fn accept(self, value: &Value) -> Option<u64> {
        let (range, words) = (&RANGES[self as usize], std::ptr::from_ref(value).cast::<u64>());
        // SAFETY: a `Value` starts with its tag, and under the tags of the table one whole word follows.
        unsafe {
            if words.read() == range.tag && words.add(1).read().wrapping_sub(range.low) <= range.span {
                return Some(words.add(1).read());
            }
        }
        out_of_line();
        match *value {
            Value::Float(x) if self == Self::Single => {
                ((x.abs().to_bits() >> 32) < Self::SINGLE_LIMIT.into()).then(|| (x as f32).to_bits().into())
            }
            _ => self.accept_rare(value),
        }
    }

    #[inline(never)]
    fn accept_rare(self, value: &Value) -> Option<u64> {
        match (self, value) {
            (Self::U64, &Value::UInt(n)) => Some(n),
            (Self::Address, Value::Null) => Some(0),
            (Self::Bool, &Value::Bool(truth)) => Some(truth.into()),
            _ => None,
        }
    }

    /// The value at the start of `slot`.
    ///
    /// # Safety
    ///
    /// `slot` holds a value of this type.
    #[inline(always)]
    pub unsafe fn tagged(self, slot: *const u8) -> Tagged {
        let Range { tag, low, size, .. } = RANGES[self as usize];
        // For a signed type `low` is its sign bit, extended, and for any other it is 0.
        let extended = |bits: u64| Tagged { tag, payload: (bits ^ low.wrapping_neg()).wrapping_add(low) };
        // SAFETY: each read has the size of the value, which the caller vouches for.
        unsafe {
            if size == 8 {
                let payload = slot.cast::<u64>().read_unaligned();
                let tag = tag + (payload >> 63 & u64::from(self == Self::U64));
                Tagged { tag: if (self == Self::Address) & (payload == 0) { tag::NULL } else { tag }, payload }
            } else if self == Self::Single {
                Tagged { tag: tag::FLOAT, payload: widen(slot.cast::<f32>().read_unaligned()).to_bits() }
            } else if size == 4 {
                extended(slot.cast::<u32>().read_unaligned().into())
            } else if self == Self::Bool {
                Tagged { tag: tag::BOOL, payload: (slot.read() != 0).into() }
            } else {
                extended(if size == 2 { slot.cast::<u16>().read_unaligned().into() } else { slot.read().into() })
            }
        }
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
    pub fn tag(self) -> u64 {
        match self {
            Self::Bool => tag::BOOL,
            Self::Single => tag::FLOAT,
            _ => RANGES[self as usize].tag,
        }
    }

    /// Its size and whether it is signed, if it is an integer narrower than a word.
    pub fn narrow_int(self) -> Option<(u32, bool)> {
        let range = &RANGES[self as usize];
        (range.tag == tag::INT && range.size < 8).then_some((range.size.into(), range.low != 0))
    }
}
