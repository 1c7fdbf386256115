//! The common case of a conversion: a `Value` that is already what C wants, in one word.
//!
//! Generated code does the same in machine instructions. Whatever is not accepted here is not thereby
//! wrong: it goes to the full conversions, which take more and explain what they refuse.

use std::mem::MaybeUninit;

use crate::abi::Slot;
use crate::target::FloatFormat;
use crate::types::{Kind, Rank, Role, Type};
use crate::value::Value;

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

/// A C type that fits one word and is in the host's byte order. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Signed(u8),
    Unsigned(u8),
    Single,
    Double,
    Address,
}

impl Scalar {
    /// A `double` whose upper half, without the sign, is below this is a finite `float`.
    pub const SINGLE_LIMIT: u32 = ((f32::MAX as f64).to_bits() >> 32) as u32;

    pub fn of(ty: &Type) -> Option<Self> {
        // Words are read and written whole, with the value in their first bytes.
        if cfg!(target_endian = "big") || size_of::<usize>() != 8 {
            return None;
        }
        let (scalar, order) = match ty.kind() {
            Kind::Int(_) | Kind::Enum(_) => match (ty.as_int()?, ty.size()) {
                (_, 9..) => return None,
                (int, _) if int.rank == Rank::Bool => (Self::Bool, int.order),
                (int, size) if int.signed => (Self::Signed(size as u8), int.order),
                (int, size) => (Self::Unsigned(size as u8), int.order),
            },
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

    /// The tag of its values, but for NULL and unsigned ones over `i64::MAX`.
    pub fn tag(self) -> u64 {
        match self {
            Self::Bool => tag::BOOL,
            Self::Signed(_) | Self::Unsigned(_) => tag::INT,
            Self::Single | Self::Double => tag::FLOAT,
            Self::Address => tag::POINTER,
        }
    }

    /// The word that C gets for `value`.
    #[inline(always)]
    pub fn accept(self, value: &Value) -> Option<u64> {
        match (self, value) {
            (Self::Signed(size), &Value::Int(n)) => (sign_extended(n as u64, size) == n).then_some(n as u64),
            (Self::Unsigned(size), &Value::Int(n)) => {
                (n >= 0 && zero_extended(n as u64, size) == n as u64).then_some(n as u64)
            }
            (Self::Unsigned(8), &Value::UInt(n)) => Some(n),
            (Self::Double, Value::Float(x)) => Some(x.to_bits()),
            (Self::Single, &Value::Float(x)) => {
                ((x.abs().to_bits() >> 32) < Self::SINGLE_LIMIT.into()).then(|| (x as f32).to_bits().into())
            }
            (Self::Address, &Value::Pointer(address)) => Some(address as u64),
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
        // SAFETY: each read has the size of the value, which the caller vouches for.
        let payload = unsafe {
            match self {
                Self::Bool => (slot.read() != 0).into(),
                Self::Signed(1) => slot.cast::<i8>().read() as u64,
                Self::Signed(2) => slot.cast::<i16>().read_unaligned() as u64,
                Self::Signed(4) => slot.cast::<i32>().read_unaligned() as u64,
                Self::Unsigned(1) => slot.read().into(),
                Self::Unsigned(2) => slot.cast::<u16>().read_unaligned().into(),
                Self::Unsigned(4) => slot.cast::<u32>().read_unaligned().into(),
                Self::Single => Value::from(slot.cast::<f32>().read_unaligned()).as_f64().map_or(0, f64::to_bits),
                _ => slot.cast::<u64>().read_unaligned(),
            }
        };
        let tag = match self {
            Self::Unsigned(_) => tag::INT + (payload >> 63),
            Self::Address if payload == 0 => tag::NULL,
            _ => self.tag(),
        };
        Tagged { tag, payload }
    }
}

#[inline(always)]
fn sign_extended(word: u64, size: u8) -> i64 {
    let spare = 64 - 8 * u32::from(size);
    (word << spare) as i64 >> spare
}

#[inline(always)]
fn zero_extended(word: u64, size: u8) -> u64 {
    let spare = 64 - 8 * u32::from(size);
    word << spare >> spare
}
