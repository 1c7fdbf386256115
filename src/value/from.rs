//! `From` for [`Value`]. Each gives the canonical variant.

use std::borrow::Cow;
use std::ffi::{CStr, CString};
use std::ptr::NonNull;
use std::sync::Arc;

use super::{BytesMut, CodePointer, FromC, Members, Memory, Value, WideFloat, float};
use crate::error::Result;
use crate::types::{Constant, FloatFormat};

macro_rules! from {
    ($($([$($generics:tt)*])? $value:ident: $source:ty => $make:expr;)*) => {$(
        impl<'a, $($($generics)*)?> From<$source> for Value<'a> {
            #[inline]
            fn from($value: $source) -> Self {
                $make
            }
        }
    )*};
}

from! {
    _nothing: () => Self::Void;
    b: bool => Self::Bool(b);
    n: i8 => Self::Int(n.into());
    n: i16 => Self::Int(n.into());
    n: i32 => Self::Int(n.into());
    n: i64 => Self::Int(n);
    n: isize => Self::Int(n as i64);
    n: u8 => Self::Int(n.into());
    n: u16 => Self::Int(n.into());
    n: u32 => Self::Int(n.into());
    n: u64 => if let Ok(n) = n.try_into() { Self::Int(n) } else { Self::UInt(n) };
    n: usize => (n as u64).into();
    n: i128 => match (n.try_into(), n.try_into()) {
        (Ok(n), _) => Self::Int(n),
        (_, Ok(n)) => Self::UInt(n),
        _ => Self::Int128(n),
    };
    n: u128 => if let Ok(n) = i128::try_from(n) { n.into() } else { Self::UInt128(n) };
    x: f32 => Self::Float(float::widen(x));
    x: f64 => Self::Float(x);
    x: WideFloat => Self::WideFloat(x);
    constant: &'a Constant => constant.get_as().expect("a `Value` can hold any constant");

    [T] pointer: *const T => if pointer.is_null() { Self::Null } else { Self::Pointer(pointer.expose_provenance()) };
    [T] pointer: *mut T => pointer.cast_const().into();
    [T] pointer: NonNull<T> => pointer.as_ptr().into();

    text: &'a str => Self::Text(text.as_bytes().into());
    text: &'a String => text.as_str().into();
    text: String => Self::Text(text.into_bytes().into());
    text: Cow<'a, str> => match text {
        Cow::Borrowed(text) => text.into(),
        Cow::Owned(text) => text.into(),
    };
    text: &'a CStr => Self::CStr(text);
    text: &'a CString => Self::CStr(text);
    text: CString => Self::Text(text.into_bytes().into());

    bytes: &'a [u8] => Self::Bytes(bytes.into());
    [const N: usize] bytes: &'a [u8; N] => bytes.as_slice().into();
    bytes: &'a Vec<u8> => bytes.as_slice().into();
    bytes: Vec<u8> => Self::Bytes(bytes.into());
    bytes: &'a mut [u8] => Self::Buffer(bytes.into());
    [const N: usize] bytes: &'a mut [u8; N] => bytes.as_mut_slice().into();
    bytes: &'a mut Vec<u8> => bytes.as_mut_slice().into();
    buffer: BytesMut<'a> => Self::Buffer(buffer);
    memory: Memory<'a> => Self::Memory(memory);

    function: &'a dyn CodePointer => Self::FunctionRef(function);
    function: Arc<dyn CodePointer> => Self::Function(function.into());

    [T: Into<Value<'a>>] value: Option<T> => value.map_or(Self::Null, Into::into);
    [T: Into<Value<'a>>, const N: usize] items: [T; N] => Self::list(items);
    items: Vec<Value<'a>> => Self::List(items.into());
    items: &'a [Value<'a>] => Self::Slice(items);
    [const N: usize] items: &'a [Value<'a>; N] => Self::Slice(items);
    members: Members<'a> => Self::Record(members);
}

/// Vectors and slices of anything but bytes are lists.
macro_rules! lists {
    ($($item:ty),*) => {
        from! {$(
            items: Vec<$item> => Self::list(items);
            items: &[$item] => Self::list(items.iter().copied());
        )*}
    };
}

lists!(bool, i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize, f32, f64, &'a str);

/// A tuple is a struct by position.
macro_rules! tuples {
    ($(($($item:ident $index:tt),*))*) => {
        from! {$(
            [$($item: Into<Value<'a>>),*] items: ($($item,)*) => vec![$(items.$index.into()),*].into();
        )*}
    };
}

tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

impl<'a, T: Into<Value<'a>>> FromIterator<T> for Value<'a> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::list(items)
    }
}

impl Constant {
    /// It as a runtime's own value.
    pub fn get_as<'a, V: FromC<'a>>(&'a self) -> Result<V> {
        match self {
            Self::Int(n) => i64::try_from(*n).map_or_else(|_| V::int128(*n), V::int),
            Self::Float(x) => V::float(*x),
            Self::WideFloat(bits) => V::wide_float(WideFloat::from_bits(FloatFormat::Binary128, *bits)),
            Self::Text(text) => V::borrowed_text(text),
            Self::Address(0) => V::null(),
            Self::Address(address) => V::pointer(std::ptr::with_exposed_provenance_mut(*address as usize)),
        }
    }
}
