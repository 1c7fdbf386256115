//! [`Scalar`]: the types that conversions treat as one machine word.

use super::{Int, Kind, Rank, Role};
use crate::target::{FloatFormat, Target};

/// A C type that fits one word and is in the host's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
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

impl Scalar {
    pub(super) fn of(kind: &Kind, size: usize, target: Target) -> Option<Self> {
        // Words are read and written whole, with the value in their first bytes.
        if cfg!(target_endian = "big") || size_of::<usize>() != 8 {
            return None;
        }
        let integer = |int: Int| {
            let by_size = [[Self::U8, Self::U16, Self::U32, Self::U64], [Self::I8, Self::I16, Self::I32, Self::I64]];
            let scalar = *by_size[usize::from(int.signed)].get(size.ilog2() as usize)?;
            Some((if int.rank == Rank::Bool { Self::Bool } else { scalar }, int.order))
        };
        let (scalar, order) = match kind {
            Kind::Int(int) => integer(*int)?,
            Kind::Enum(enumeration) => integer(enumeration.base)?,
            Kind::Float(float) if float.format == FloatFormat::Binary32 => (Self::Single, float.order),
            Kind::Float(float) if float.format == FloatFormat::Binary64 => (Self::Double, float.order),
            Kind::Address(address) if !matches!(address.role, Role::Null | Role::Context) => {
                (Self::Address, address.order)
            }
            Kind::Pointer(_) => return Some(Self::Address),
            _ => return None,
        };
        (!order.is_big(target)).then_some(scalar)
    }
}
