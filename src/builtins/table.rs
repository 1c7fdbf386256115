//! What a generated table is made of. Only generated code uses these names, and they may change.
#![allow(missing_docs)]

use super::{Builtin, Fallback};
use crate::error::{Result, error};
use crate::target::{Convention, Target};
use crate::types::{
    ByteOrder, Constant, Int, Length, Member, Name, Param, Precision, Qualifiers, RecordBuilder, Role, Scope,
    Signature, TagKind, Text, Type,
};
use crate::value::Value;

pub const HOST: Target = Target::HOST;

/// The builtins of a runtime, as [`generate`](super::generate()) wrote them. It is constant data.
pub struct Table {
    /// Sorted by name, as the constants are.
    pub(super) entries: &'static [Entry],
    pub(super) constants: &'static [(&'static str, Literal)],
    steps: &'static [Step],
}

pub struct Entry {
    pub name: &'static str,
    pub fast: Fast,
    pub fallback: Option<Fallback>,
    pub captures: &'static [&'static str],
}

/// Calls a Rust function, unless the values are not exactly what it takes.
pub type Glue = unsafe fn(&Builtin, &[Value]) -> Option<Result<Value<'static>>>;

/// A signature is the position of its [`Step`].
pub enum Fast {
    None,
    C { library: Option<&'static str>, symbol: &'static str, signature: usize },
    Rust { glue: Glue, signature: usize },
}

pub enum Literal {
    Int(i128),
    Float(u64),
    WideFloat(u128),
    Text(&'static [u8]),
    Address(u64),
}

/// Makes one type from those of earlier steps.
pub enum Step {
    Void,
    Int(Int),
    Enum(Option<&'static str>, Int, &'static [(&'static str, i128)]),
    Float(Precision, ByteOrder),
    Complex(Precision, ByteOrder),
    Address(Role, ByteOrder),
    Text(fn() -> Text),
    Pointer(usize),
    Reference(usize, bool),
    Array(usize, Length),
    Vector(usize, usize),
    BitGroup(Int, &'static [Field]),
    Record(fn() -> RecordBuilder, &'static [Field]),
    Function {
        params: &'static [(Option<&'static str>, usize)],
        fixed: Option<usize>,
        result: usize,
        convention: Option<Convention>,
    },
    Tag(TagKind, &'static str),
    Define(usize, usize),
    Qualified(usize, Qualifiers),
    Aligned(usize, usize),
}

pub struct Field {
    pub name: Option<&'static str>,
    pub ty: usize,
    pub width: Option<usize>,
    pub is_padding: bool,
    pub align: Option<usize>,
    pub packed: bool,
}

impl Table {
    #[doc(hidden)]
    pub const fn new(
        entries: &'static [Entry],
        constants: &'static [(&'static str, Literal)],
        steps: &'static [Step],
    ) -> Self {
        Self { entries, constants, steps }
    }

    /// The type of each step.
    pub(super) fn types(&self) -> Result<Vec<Type>> {
        let (mut scope, mut types) = (Scope::new(), Vec::with_capacity(self.steps.len()));
        for step in self.steps {
            types.push(step.run(&types, &mut scope)?);
        }
        Ok(types)
    }
}

impl Literal {
    pub(super) fn value(&self) -> Value<'static> {
        Value::from(&match *self {
            Self::Int(integer) => Constant::Int(integer),
            Self::Float(bits) => Constant::Float(f64::from_bits(bits)),
            Self::WideFloat(bits) => Constant::WideFloat(bits),
            Self::Text(bytes) => Constant::Text(bytes.into()),
            Self::Address(address) => Constant::Address(address),
        })
        .into_owned()
    }
}

impl Step {
    fn run(&self, types: &[Type], scope: &mut Scope) -> Result<Type> {
        let ty = |position: usize| types[position].clone();
        let members =
            |fields: &[Field]| fields.iter().map(|field| field.member(ty(field.ty))).collect::<Result<Vec<_>>>();
        match *self {
            Self::Void => Ok(Type::void(HOST)),
            Self::Int(int) => Ok(Type::int(int, HOST)),
            Self::Enum(name, base, values) => {
                let values = values.iter().map(|&(name, value)| (name.into(), value)).collect();
                Ok(Type::enumeration(name.map(Name::from), base, values, HOST))
            }
            Self::Float(precision, order) => Type::float(precision, order, HOST),
            Self::Complex(precision, order) => Type::complex(precision, order, HOST),
            Self::Address(role, order) => Ok(Type::address(role, order, HOST)),
            Self::Text(text) => Type::text(text(), HOST),
            Self::Pointer(to) => ty(to).pointer(),
            Self::Reference(to, true) => ty(to).output(),
            Self::Reference(to, false) => ty(to).by_reference(),
            Self::Array(element, length) => ty(element).array(length),
            Self::Vector(lane, lanes) => ty(lane).vector(lanes),
            Self::BitGroup(base, fields) => Type::bit_group(base, members(fields)?, HOST),
            Self::Record(builder, fields) => builder().members(members(fields)?).build(),
            Self::Function { params, fixed, result, convention } => {
                let params = params.iter().map(|&(name, position)| Param::new(name.map(Name::from), ty(position)));
                Signature::assemble(params.collect::<Result<_>>()?, fixed, convention, ty(result)).map(Type::function)
            }
            Self::Tag(kind, name) => Ok(scope.declare_tag(kind, name.into())),
            Self::Define(tag, definition) => scope.define_tag(&types[tag], Ok(ty(definition))).map(|()| ty(tag)),
            Self::Qualified(plain, qualifiers) => Ok(ty(plain).qualified(qualifiers)),
            Self::Aligned(plain, align) => ty(plain).aligned(align),
        }
    }
}

impl Field {
    fn member(&self, ty: Type) -> Result<Member> {
        let name = self.name.map(Name::from);
        let member = match self.width {
            None => Member::new(name, ty),
            Some(width) if self.is_padding => Member::padding(ty, width),
            Some(width) => Member::bitfield(name, ty, width),
        }?;
        self.align.into_iter().try_fold(if self.packed { member.packed() } else { member }, Member::aligned)
    }
}

/// What `Pj` gives a Rust function.
#[inline]
pub fn context<T>() -> Result<*mut T> {
    let missing = || error!(Value, "`Pj` needs a context, and this thread has none").with_hint("see `with_context`");
    crate::activity::context().map(<*mut _>::cast).ok_or_else(missing)
}

/// A parameter of a Rust function.
pub trait Exact<'a>: Sized {
    fn exact(value: &'a Value) -> Option<Self>;
}

/// The result of a Rust function.
pub trait Returned {
    fn value(self) -> Value<'static>;
}

macro_rules! scalars {
    ($($ty:ty),+ : $value:ident => $exact:expr) => {$(
        impl Exact<'_> for $ty {
            #[inline]
            fn exact($value: &Value) -> Option<Self> {
                $exact
            }
        }

        impl Returned for $ty {
            #[inline]
            fn value(self) -> Value<'static> {
                self.into()
            }
        }
    )+};
}

scalars!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize: value => value.as_i128()?.try_into().ok());
scalars!(i128: value => value.as_i128());
scalars!(u128: value => value.as_u128());
scalars!(bool: value => value.as_bool());
scalars!(f64: value => if let Value::Float(float) = value { Some(*float) } else { None });
scalars!(f32: value => f64::exact(value).filter(|wide| (*wide as f32).is_finite() == wide.is_finite()).map(|wide| wide as f32));

impl<T> Exact<'_> for *mut T {
    #[inline]
    fn exact(value: &Value) -> Option<Self> {
        value.as_ptr().map(<*mut _>::cast)
    }
}

impl<T> Returned for *mut T {
    #[inline]
    fn value(self) -> Value<'static> {
        self.into()
    }
}

impl<'a> Exact<'a> for &'a [u8] {
    #[inline]
    fn exact(value: &'a Value) -> Option<Self> {
        value.as_bytes().filter(|_| matches!(value, Value::Text(_) | Value::CStr(_)))
    }
}

impl Returned for Vec<u8> {
    fn value(self) -> Value<'static> {
        Value::Text(self.into())
    }
}

impl Returned for () {
    fn value(self) -> Value<'static> {
        Value::Void
    }
}
