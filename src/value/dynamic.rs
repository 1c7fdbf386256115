//! [`Value`]: any value that C can take or give.

use std::borrow::Cow;
use std::ffi::{CStr, c_void};
use std::fmt;

use super::{ByteString, BytesMut, CodePointer, List, Members, Memory, SharedCode, WideFloat};

/// Any value that C can take or give. Make one with `From`, and read it with the `as_` methods.
///
/// Results and `From` are canonical: an integer is an [`Int`](Self::Int) whenever it fits one, and
/// address 0 is [`Null`](Self::Null). Other forms are accepted too, and `==` compares by value.
//
// Generated code reads the tags 0 to 6 and their payloads at offset 8. The payload of each
// variant from 16 on is an `Owned`.
#[derive(Clone, Default)]
#[repr(u64)]
#[non_exhaustive]
pub enum Value<'a> {
    /// The result of a function that returns nothing.
    #[default]
    Void = 0,
    /// NULL.
    Null = 1,
    /// A `_Bool`.
    Bool(bool) = 2,
    /// An integer.
    Int(i64) = 3,
    /// An integer above `i64::MAX`.
    UInt(u64) = 4,
    /// A `double`, or a narrower float widened to one.
    Float(f64) = 5,
    /// An address.
    Pointer(usize) = 6,
    /// An integer that needs more than 64 bits.
    Int128(i128) = 7,
    /// An integer above `i128::MAX`.
    UInt128(u128) = 8,
    /// An x87 or binary128 number.
    WideFloat(WideFloat) = 9,
    /// A complex number's real and imaginary parts. Parts wider than `double` are a list of two.
    Complex(f64, f64) = 10,
    /// A string that has its NUL already, which `S` passes with no copy.
    CStr(&'a CStr) = 11,
    /// The caller's own bytes, which C may change in place.
    Buffer(BytesMut<'a>) = 12,
    /// Bytes that have a type: what a view turns into.
    Memory(Memory<'a>) = 13,
    /// A borrowed function, callback or bound function.
    FunctionRef(&'a dyn CodePointer) = 14,
    /// A borrowed list.
    Slice(&'a [Value<'a>]) = 15,
    /// A string, which need not be UTF-8. Wide strings are UTF-8 here.
    Text(ByteString<'a>) = 16,
    /// An array of bytes.
    Bytes(ByteString<'a>) = 17,
    /// Bytes that are no value of their type, such as a `_Bool` of 2. They are written back unchanged.
    Raw(ByteString<'a>) = 18,
    /// The elements of an array, or the members of a struct or union by position.
    List(List<'a>) = 19,
    /// The members of a struct or union by name.
    Record(Members<'a>) = 20,
    /// A function, callback or bound function that this value keeps alive.
    Function(SharedCode) = 21,
}

const _: () = assert!(size_of::<Value>() == 32 || size_of::<usize>() < 8);

impl<'a> Value<'a> {
    /// A struct or union from the names and values of its members.
    pub fn record<N, V>(members: impl IntoIterator<Item = (N, V)>) -> Self
    where
        N: Into<Cow<'a, str>>,
        V: Into<Value<'a>>,
    {
        Self::Record(members.into_iter().collect())
    }

    /// An array, or a struct by position.
    pub fn list<V: Into<Value<'a>>>(items: impl IntoIterator<Item = V>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect::<Vec<_>>().into())
    }

    /// Whether dropping it may have anything to do.
    #[inline(always)]
    pub(crate) fn owns_memory(&self) -> bool {
        match self {
            Self::Null | Self::Bool(_) | Self::Int(_) | Self::UInt(_) | Self::Float(_) | Self::Pointer(_) => false,
            Self::Text(text) => !text.is_borrowed(),
            _ => true,
        }
    }

    /// Whether it is NULL.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null | Self::Pointer(0))
    }

    /// Whether it is the result of a function that returns nothing.
    #[inline]
    pub fn is_void(&self) -> bool {
        matches!(self, Self::Void)
    }

    /// A `_Bool`, or the integer 0 or 1.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        self.as_u64().filter(|n| *n <= 1).map(|n| n == 1)
    }

    /// An integer that fits. A `_Bool` counts as 0 or 1, here and for the other widths.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.as_integer()
    }

    /// The other forms are out of line, or the common one would take a jump through a table too.
    #[inline(always)]
    fn as_integer<T: TryFrom<i64> + TryFrom<i128>>(&self) -> Option<T> {
        #[cold]
        #[inline(never)]
        fn rare<T: TryFrom<i128>>(value: &Value) -> Option<T> {
            value.as_i128()?.try_into().ok()
        }
        if let Self::Int(n) = *self { n.try_into().ok() } else { rare(self) }
    }

    /// An integer that fits.
    #[inline]
    pub fn as_u64(&self) -> Option<u64> {
        self.as_integer()
    }

    /// An integer that fits.
    #[inline]
    pub fn as_usize(&self) -> Option<usize> {
        self.as_integer()
    }

    /// An integer that fits.
    #[inline]
    pub fn as_i128(&self) -> Option<i128> {
        match *self {
            Self::Bool(b) => Some(b.into()),
            Self::Int(n) => Some(n.into()),
            Self::UInt(n) => Some(n.into()),
            Self::Int128(n) => Some(n),
            Self::UInt128(n) => n.try_into().ok(),
            _ => None,
        }
    }

    /// An integer that fits.
    #[inline]
    pub fn as_u128(&self) -> Option<u128> {
        match *self {
            Self::UInt128(n) => Some(n),
            _ => self.as_i128()?.try_into().ok(),
        }
    }

    /// A floating-point number. A wider one is rounded to the nearest `f64`.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        #[cold]
        #[inline(never)]
        fn rare(value: &Value) -> Option<f64> {
            value.as_wide_float().map(|x| x.to_f64())
        }
        if let Self::Float(x) = *self { Some(x) } else { rare(self) }
    }

    /// A floating-point number of any width, with no bit lost.
    #[inline]
    pub fn as_wide_float(&self) -> Option<WideFloat> {
        match self {
            Self::Float(x) => Some((*x).into()),
            Self::WideFloat(x) => Some(*x),
            _ => None,
        }
    }

    /// The real and imaginary parts of a complex number, rounded to `f64`.
    #[inline]
    pub fn as_complex(&self) -> Option<(f64, f64)> {
        match (self, self.as_list()) {
            (Self::Complex(re, im), _) => Some((*re, *im)),
            (_, Some([re, im])) => re.as_f64().zip(im.as_f64()),
            _ => None,
        }
    }

    /// An address, NULL included, or the address of a buffer, of typed memory or of a function.
    #[inline]
    pub fn as_ptr(&self) -> Option<*mut c_void> {
        match self {
            Self::Null => Some(std::ptr::null_mut()),
            Self::Pointer(address) => Some(std::ptr::with_exposed_provenance_mut(*address)),
            Self::Buffer(buffer) => Some(buffer.as_ptr().cast()),
            Self::Memory(memory) => Some(memory.as_ptr().cast()),
            _ => Some(self.as_function()?.address().cast_mut()),
        }
    }

    /// The bytes of a string (without its NUL), a byte array, a buffer or typed memory.
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(bytes) | Self::Bytes(bytes) | Self::Raw(bytes) => Some(bytes),
            Self::CStr(text) => Some(text.to_bytes()),
            Self::Buffer(buffer) => Some(buffer.bytes()),
            Self::Memory(memory) => Some(memory.bytes()),
            _ => None,
        }
    }

    /// Its [bytes](Self::as_bytes), if they are UTF-8.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        str::from_utf8(self.as_bytes()?).ok()
    }

    /// The items of a list.
    #[inline]
    pub fn as_list(&self) -> Option<&[Value<'a>]> {
        match self {
            Self::List(items) => Some(items),
            Self::Slice(items) => Some(items),
            _ => None,
        }
    }

    /// The members of a struct or union that has names.
    #[inline]
    pub fn as_record(&self) -> Option<&Members<'a>> {
        if let Self::Record(members) = self { Some(members) } else { None }
    }

    /// A function, callback or bound function.
    #[inline]
    pub fn as_function(&self) -> Option<&dyn CodePointer> {
        match self {
            Self::FunctionRef(function) => Some(*function),
            Self::Function(function) => Some(&**function),
            _ => None,
        }
    }

    /// The member called `name`. `value["name"]` does the same, and panics if there is none.
    #[inline]
    pub fn member(&self, name: &str) -> Option<&Value<'a>> {
        self.as_record()?.get(name)
    }

    /// The item or member at `index`. `value[index]` does the same, and panics if there is none.
    #[inline]
    pub fn item(&self, index: usize) -> Option<&Value<'a>> {
        match self {
            Self::Record(members) => members.value_at(index),
            _ => self.as_list()?.get(index),
        }
    }

    /// A value that borrows nothing. A buffer becomes a copy of its bytes, and typed memory a
    /// [`Raw`](Self::Raw) copy, which passes by value or by `r` but no longer has an address.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Void => Value::Void,
            Self::Null => Value::Null,
            Self::Bool(b) => Value::Bool(b),
            Self::Int(n) => Value::Int(n),
            Self::UInt(n) => Value::UInt(n),
            Self::Float(x) => Value::Float(x),
            Self::Pointer(address) => Value::Pointer(address),
            Self::Int128(n) => Value::Int128(n),
            Self::UInt128(n) => Value::UInt128(n),
            Self::WideFloat(x) => Value::WideFloat(x),
            Self::Complex(re, im) => Value::Complex(re, im),
            Self::CStr(text) => Value::Text(text.to_bytes().to_vec().into()),
            Self::Buffer(buffer) => Value::Bytes(buffer.bytes().to_vec().into()),
            Self::Memory(memory) => Value::Raw(memory.bytes().to_vec().into()),
            Self::FunctionRef(function) => Value::Function(function.share().into()),
            Self::Slice(items) => Value::list(items.iter().cloned().map(Value::into_owned)),
            Self::Text(bytes) => Value::Text(bytes.into_vec().into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_vec().into()),
            Self::Raw(bytes) => Value::Raw(bytes.into_vec().into()),
            Self::List(items) => Value::list(items.into_iter().map(Value::into_owned)),
            Self::Record(members) => Value::Record(members.into_owned()),
            Self::Function(function) => Value::Function(function),
        }
    }
}

impl<'a> std::ops::Index<&str> for Value<'a> {
    type Output = Value<'a>;

    #[track_caller]
    fn index(&self, name: &str) -> &Value<'a> {
        self.member(name).unwrap_or_else(|| panic!("no member `{name}` in {self:?}"))
    }
}

impl<'a> std::ops::Index<usize> for Value<'a> {
    type Output = Value<'a>;

    #[track_caller]
    fn index(&self, index: usize) -> &Value<'a> {
        self.item(index).unwrap_or_else(|| panic!("no item {index} in {self:?}"))
    }
}

/// Compares by value, whatever the variant: integers with integers, strings with bytes, borrowed
/// with owned. A NaN equals a NaN with the same bits.
impl<'b> PartialEq<Value<'b>> for Value<'_> {
    fn eq(&self, other: &Value<'b>) -> bool {
        let same = |a: f64, b: f64| a == b || a.to_bits() == b.to_bits();
        match (self, other) {
            (Self::Void, Value::Void) => true,
            (Self::Float(a), Value::Float(b)) => same(*a, *b),
            (Self::Complex(a, b), Value::Complex(c, d)) => same(*a, *c) && same(*b, *d),
            (Self::Record(a), Value::Record(b)) => a == b,
            (Self::Bool(_) | Self::Int(_) | Self::UInt(_) | Self::Int128(_) | Self::UInt128(_), _) => {
                (self.as_i128(), self.as_u128()) == (other.as_i128(), other.as_u128())
            }
            (Self::Float(_) | Self::WideFloat(_), _) => self.as_wide_float() == other.as_wide_float(),
            (Self::List(_) | Self::Slice(_), _) => self.as_list() == other.as_list(),
            _ => match (self.as_bytes(), other.as_bytes()) {
                (None, None) => self.as_ptr().is_some() && self.as_ptr() == other.as_ptr(),
                (a, b) => a == b,
            },
        }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Null => f.write_str("null"),
            Self::Bool(b) => b.fmt(f),
            Self::Int(n) => n.fmt(f),
            Self::UInt(n) => n.fmt(f),
            Self::Int128(n) => n.fmt(f),
            Self::UInt128(n) => n.fmt(f),
            Self::Float(x) => x.fmt(f),
            Self::WideFloat(x) => x.fmt(f),
            Self::Complex(re, im) => write!(f, "{re:?}{im:+?}i"),
            Self::Pointer(address) => write!(f, "{address:#x}"),
            Self::CStr(text) => text.fmt(f),
            Self::Text(bytes) => match str::from_utf8(bytes) {
                Ok(text) => text.fmt(f),
                Err(_) => write!(f, "\"{}\"", bytes.escape_ascii()),
            },
            Self::Bytes(bytes) => bytes.fmt(f),
            Self::Raw(bytes) => write!(f, "raw {:02x?}", &bytes[..]),
            Self::Buffer(buffer) => buffer.fmt(f),
            Self::Memory(memory) => memory.fmt(f),
            Self::FunctionRef(function) => write!(f, "function at {:p}", function.address()),
            Self::Function(function) => write!(f, "function at {:p}", function.address()),
            Self::Slice(items) => items.fmt(f),
            Self::List(items) => items.fmt(f),
            Self::Record(members) => members.fmt(f),
        }
    }
}
