//! The traits through which any runtime's values convert, and their implementation for [`Value`].

use std::borrow::Cow;
use std::ffi::{CStr, c_void};

use super::{Members, Names, Place, Value, WideFloat};
use crate::error::{Error, Result, error};

/// A value that can be given to C.
pub trait ToC {
    /// Puts this value in `place`, by calling the one method that fits it.
    ///
    /// It may be called more than once for one value, and must do the same each time.
    fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()>;
}

/// A value that can be made from what C gives. It may borrow strings and bytes for `'a`.
///
/// The rarer kinds have defaults, which give an error where they could not keep the value whole.
pub trait FromC<'a>: Sized {
    /// The result of a function that returns nothing.
    fn void() -> Result<Self> {
        Self::null()
    }

    /// NULL, whatever the pointer's type.
    fn null() -> Result<Self>;

    /// A `_Bool`.
    fn bool(b: bool) -> Result<Self> {
        Self::int(b.into())
    }

    /// Any integer that fits an `i64`.
    fn int(n: i64) -> Result<Self>;

    /// An integer that fits no `i64`.
    fn int128(n: i128) -> Result<Self> {
        Err(no_form(format_args!("the integer {n}")))
    }

    /// An integer above `i128::MAX`.
    fn uint128(n: u128) -> Result<Self> {
        Err(no_form(format_args!("the integer {n}")))
    }

    /// A `double`, or a narrower float widened to one.
    fn float(x: f64) -> Result<Self>;

    /// An x87 or binary128 number. The default takes those that an `f64` holds exactly.
    fn wide_float(x: WideFloat) -> Result<Self> {
        if x == x.to_f64().into() { Self::float(x.to_f64()) } else { Err(no_form(format_args!("the number {x}"))) }
    }

    /// A complex number no wider than `double`. A wider one is a list of two.
    fn complex(re: f64, im: f64) -> Result<Self> {
        Self::list(vec![Self::float(re)?, Self::float(im)?])
    }

    /// An address other than NULL.
    fn pointer(address: *mut c_void) -> Result<Self>;

    /// A string, which need not be UTF-8. A wide string comes as UTF-8, or if it is not valid
    /// Unicode, as a list of its units.
    fn text(text: Cow<'_, [u8]>) -> Result<Self>;

    /// A string that lives for `'a`.
    fn borrowed_text(text: &'a [u8]) -> Result<Self> {
        Self::text(text.into())
    }

    /// An array of `char` or `unsigned char`.
    fn bytes(bytes: &[u8]) -> Result<Self> {
        Self::list(bytes.iter().map(|byte| Self::int((*byte).into())).collect::<Result<_>>()?)
    }

    /// An array of bytes that lives for `'a`.
    fn borrowed_bytes(bytes: &'a [u8]) -> Result<Self> {
        Self::bytes(bytes)
    }

    /// Bytes that are no value of their type: a `_Bool` above 1, or a malformed string in a union.
    fn raw(bytes: &[u8]) -> Result<Self> {
        Self::bytes(bytes)
    }

    /// An array, a vector, a group of bitfields, or a struct or union with a member that has no name.
    fn list(items: Vec<Self>) -> Result<Self>;

    /// A struct or union, with one value for each name.
    fn record(names: Names<'_>, values: Vec<Self>) -> Result<Self>;
}

#[cold]
fn no_form(what: std::fmt::Arguments<'_>) -> Error {
    error!(Value, "{what} has no exact form among the host's values")
}

impl ToC for Value<'_> {
    #[inline(always)]
    fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
        match self {
            Self::Int(n) => place.int(*n),
            Self::Float(x) => place.float(*x),
            Self::Text(text) => place.text(text),
            _ => self.other_to_c(place),
        }
    }
}

impl Value<'_> {
    #[inline(never)]
    fn other_to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
        match self {
            Self::Void => place.void(),
            Self::Null => place.null(),
            Self::Bool(b) => place.bool(*b),
            Self::Int(n) => place.int(*n),
            Self::UInt(n) => place.int128((*n).into()),
            Self::Int128(n) => place.int128(*n),
            Self::UInt128(n) => place.uint128(*n),
            Self::Float(x) => place.float(*x),
            Self::WideFloat(x) => place.wide_float(*x),
            Self::Complex(re, im) => place.complex(*re, *im),
            Self::Pointer(address) => place.pointer(std::ptr::with_exposed_provenance(*address)),
            Self::CStr(text) => place.c_str(text),
            Self::Text(text) => place.text(text),
            Self::Bytes(bytes) => place.borrowed_bytes(bytes),
            Self::Raw(bytes) => place.raw(bytes),
            Self::Buffer(buffer) => place.buffer(*buffer),
            Self::Memory(memory) => place.memory(*memory),
            Self::FunctionRef(function) => place.function(*function),
            Self::Function(function) => place.function(&**function),
            Self::Slice(items) => place.list(items.iter(), Value::to_c),
            Self::List(items) => place.list(items.iter(), Value::to_c),
            Self::Record(members) => place.members(members.iter(), Value::to_c),
        }
    }
}

impl<T: ToC + ?Sized> ToC for &T {
    #[inline]
    fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
        T::to_c(self, place)
    }
}

macro_rules! to_c {
    ($($($ty:ty),+ => |$value:ident, $place:ident| $write:expr;)*) => {$($(
        impl ToC for $ty {
            #[inline]
            fn to_c<'v>(&'v self, $place: Place<'_, 'v>) -> Result<()> {
                let $value = self;
                $write
            }
        }
    )+)*};
}

to_c! {
    bool => |b, place| place.bool(*b);
    i64 => |n, place| place.int(*n);
    i128 => |n, place| place.int128(*n);
    i8, i16, i32, u8, u16, u32 => |n, place| place.int(i64::from(*n));
    u64, isize, usize => |n, place| place.int128(*n as i128);
    u128 => |n, place| place.uint128(*n);
    f32 => |x, place| place.float(super::float::widen(*x));
    f64 => |x, place| place.float(*x);
    WideFloat => |x, place| place.wide_float(*x);
    str, String => |text, place| place.text(text.as_bytes());
    CStr => |text, place| place.c_str(text);
    [u8] => |bytes, place| place.borrowed_bytes(bytes);
}

macro_rules! constructors {
    ($($name:ident($($argument:ident: $ty:ty),*) => $make:expr;)*) => {$(
        #[inline(always)]
        fn $name($($argument: $ty),*) -> Result<Self> {
            Ok($make)
        }
    )*};
}

impl<'a> FromC<'a> for Value<'a> {
    constructors! {
        void() => Self::Void;
        null() => Self::Null;
        bool(b: bool) => Self::Bool(b);
        int(n: i64) => Self::Int(n);
        int128(n: i128) => n.into();
        uint128(n: u128) => n.into();
        float(x: f64) => Self::Float(x);
        wide_float(x: WideFloat) => Self::WideFloat(x);
        complex(re: f64, im: f64) => Self::Complex(re, im);
        pointer(address: *mut c_void) => address.into();
        text(text: Cow<'_, [u8]>) => Self::Text(text.into_owned().into());
        borrowed_text(text: &'a [u8]) => Self::Text(text.into());
        bytes(bytes: &[u8]) => bytes.to_vec().into();
        borrowed_bytes(bytes: &'a [u8]) => bytes.into();
        raw(bytes: &[u8]) => Self::Raw(bytes.to_vec().into());
        list(items: Vec<Self>) => items.into();
        record(names: Names<'_>, values: Vec<Self>) => Self::Record(Members::with_names(&names, values));
    }
}
