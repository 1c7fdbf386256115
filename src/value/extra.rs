//! The types of the extra arguments of an open `...`, which their values decide.

use super::arena::{Answer, Arena};
use super::place::{Mode, Site};
use super::{ToC, Value};
use crate::error::{Result, error};
use crate::target::Target;
use crate::types::{ByteOrder, Int, Precision, Rank, Role, Text, Type};

/// The type that a value gives itself. Integers take 64 bits, so that `%d` and `%ld` both read right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Extra {
    Int,
    UInt,
    Int128,
    UInt128,
    Double,
    LongDouble,
    Quad,
    Complex,
    Text,
    /// NULL, an address, a buffer, typed memory or a function.
    Address,
}

impl Extra {
    /// As [`of`](Self::of), with no need to ask the commonest values.
    #[inline(always)]
    pub fn of_value(value: &Value) -> Result<Self> {
        match value {
            Value::Int(_) => Ok(Self::Int),
            Value::Float(_) => Ok(Self::Double),
            Value::Text(_) => Ok(Self::Text),
            _ => Self::of(value),
        }
    }

    /// The type of `value` as an extra argument.
    #[inline]
    pub fn of<V: ToC + ?Sized>(value: &V) -> Result<Self> {
        static UNTYPED: std::sync::LazyLock<Type> = std::sync::LazyLock::new(|| Type::void(Target::HOST));
        let mut arena = Arena::new();
        Site::new(&UNTYPED, &mut [], &mut arena, Mode::Typing).fill(value)?;
        match arena.answer {
            Answer::Extra(extra) => Ok(extra),
            _ => Err(error!(Value, "this value does not show which type C expects")
                .with_hint("list the types after `...`, as in `S ... Ii (Nd Nd)->Ii`")),
        }
    }

    /// The type, on the host.
    pub fn ty(self) -> Result<Type> {
        let (target, order) = (Target::HOST, ByteOrder::Native);
        let int = |rank, signed| Ok(Type::int(Int::with_sign(rank, signed, target), target));
        match self {
            Self::Int => int(Rank::Bits64, true),
            Self::UInt => int(Rank::Bits64, false),
            Self::Int128 => int(Rank::Bits128, true),
            Self::UInt128 => int(Rank::Bits128, false),
            Self::Double => Type::float(Precision::Double, order, target),
            Self::LongDouble => Type::float(Precision::LongDouble, order, target),
            Self::Quad => Type::float(Precision::Quad, order, target),
            Self::Complex => Type::complex(Precision::Double, order, target),
            Self::Text => Type::text(Text::LENT, target),
            Self::Address => Ok(Type::address(Role::Data, order, target)),
        }
    }
}
