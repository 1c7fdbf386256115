//! Rust's numbers and raw pointers, and the C types that they stand for.

use crate::types::{ByteOrder, Kind, Precision, Rank, Type};

/// What a [`Plain`] type holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
    Address,
}

mod sealed {
    pub trait Sealed {}
}

/// An integer, `f32`, `f64` or raw pointer: it has no padding, and any bytes are a valid value.
pub trait Plain: Copy + sealed::Sealed + 'static {
    #[doc(hidden)]
    const CLASS: Class;

    /// The value with its bytes reversed.
    #[doc(hidden)]
    fn swapped(self) -> Self;
}

/// The byte order of `ty`, if it is `T` in size, sign and kind.
///
/// Either sign will do for plain `char`, whose sign depends on the target. Every pointer, string and
/// reference is an address, and `_Bool` is a `u8`.
pub(crate) fn order_as<T: Plain>(ty: &Type) -> Option<ByteOrder> {
    if ty.size() != size_of::<T>() {
        return None;
    }
    match (T::CLASS, ty.kind(), ty.as_int()) {
        (Class::Signed | Class::Unsigned, _, Some(int)) => {
            (int.signed == (T::CLASS == Class::Signed) || int.rank == Rank::Char).then_some(int.order)
        }
        (Class::Float, Kind::Float(float), _) => {
            let precision = if size_of::<T>() == 4 { Precision::Single } else { Precision::Double };
            (float.precision == precision || float.precision == Precision::LongDouble).then_some(float.order)
        }
        (Class::Address, Kind::Address(address), _) => Some(address.order),
        (Class::Address, ..) => ty.is_pointer().then_some(ByteOrder::Native),
        _ => None,
    }
}

macro_rules! plain {
    ($class:ident, |$value:ident| $swapped:expr, $($(<$generic:ident>)? for $ty:ty),+) => {$(
        impl$(<$generic: 'static>)? sealed::Sealed for $ty {}

        impl$(<$generic: 'static>)? Plain for $ty {
            const CLASS: Class = Class::$class;

            #[inline]
            fn swapped(self) -> Self {
                let $value = self;
                $swapped
            }
        }
    )+};
}

plain!(Signed, |n| n.swap_bytes(), for i8, for i16, for i32, for i64, for i128, for isize);
plain!(Unsigned, |n| n.swap_bytes(), for u8, for u16, for u32, for u64, for u128, for usize);
plain!(Float, |x| Self::from_bits(x.to_bits().swap_bytes()), for f32, for f64);
plain!(Address, |p| p.map_addr(usize::swap_bytes), <T> for *const T, <T> for *mut T);
