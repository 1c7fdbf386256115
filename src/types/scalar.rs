//! Integers, floats, untyped addresses and enums.

use super::Name;
use crate::target::{FloatFormat, Target};

/// The order of a scalar's bytes in memory, and in arguments and results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// The target's own.
    #[default]
    Native,
    /// `n`: the most significant byte first.
    Big,
    /// `v`: the least significant byte first.
    Little,
}

impl ByteOrder {
    /// Whether the most significant byte comes first on `target`.
    #[inline]
    pub const fn is_big(self, target: Target) -> bool {
        match self {
            Self::Native => target.model().big_endian,
            Self::Big => true,
            Self::Little => false,
        }
    }

    /// Whether it differs from the order of `target`.
    #[inline]
    pub(crate) const fn is_swapped(self, target: Target) -> bool {
        self.is_big(target) != target.model().big_endian
    }
}

/// Which of C's integer types it is, apart from its sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rank {
    /// `Ib`: `_Bool`.
    Bool,
    /// `Ic`: plain `char`. `signed char` and `unsigned char` are [`Bits8`](Self::Bits8).
    Char,
    /// `Iw`: `wchar_t`.
    WChar,
    /// `Is`: `short`.
    Short,
    /// `Ii`: `int`.
    Int,
    /// `Il`: `long`.
    Long,
    /// `Ill`: `long long`.
    LongLong,
    /// `I`: as wide as a pointer.
    Size,
    /// `I3`.
    Bits8,
    /// `I4`.
    Bits16,
    /// `I5`.
    Bits32,
    /// `I6`.
    Bits64,
    /// `I7`.
    Bits128,
}

impl Rank {
    /// The exact-width rank of `size` bytes.
    pub(crate) const fn of_size(size: usize) -> Option<Self> {
        match size {
            1 => Some(Self::Bits8),
            2 => Some(Self::Bits16),
            4 => Some(Self::Bits32),
            8 => Some(Self::Bits64),
            16 => Some(Self::Bits128),
            _ => None,
        }
    }

    /// Its size in bytes on `target`.
    pub const fn size(self, target: Target) -> usize {
        match self {
            Self::Bool | Self::Char | Self::Bits8 => 1,
            Self::Short | Self::Bits16 => 2,
            Self::Int | Self::Bits32 => 4,
            Self::LongLong | Self::Bits64 => 8,
            Self::Bits128 => 16,
            Self::WChar => target.model().wchar_size,
            Self::Long => target.model().long_size,
            Self::Size => target.model().pointer_size,
        }
    }
}

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Int {
    /// Which integer type it is.
    pub rank: Rank,
    /// Whether it is signed.
    pub signed: bool,
    /// Its byte order.
    pub order: ByteOrder,
}

impl Int {
    /// `rank` with the sign that C gives it on `target` when none is written.
    pub const fn plain(rank: Rank, target: Target) -> Self {
        let signed = match rank {
            Rank::Bool => false,
            Rank::Char => target.model().char_signed,
            Rank::WChar => target.model().wchar_signed,
            _ => true,
        };
        Self { rank, signed, order: ByteOrder::Native }
    }

    /// `rank` with a sign that is written out. That makes `char` and `wchar_t` exact-width types.
    pub const fn with_sign(rank: Rank, signed: bool, target: Target) -> Self {
        let rank = match (rank, Rank::of_size(rank.size(target))) {
            (Rank::Char | Rank::WChar, Some(exact)) => exact,
            _ => rank,
        };
        Self { rank, signed: signed && !matches!(rank, Rank::Bool), order: ByteOrder::Native }
    }

    /// The same type in another byte order.
    #[must_use]
    pub const fn ordered(self, order: ByteOrder) -> Self {
        Self { order, ..self }
    }
}

/// Which of C's floating-point types it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// `N4`: `_Float16`.
    Half,
    /// `Nf` or `N5`: `float`.
    Single,
    /// `Nd`, `N6` or `N`: `double`.
    Double,
    /// `Nld`: `long double`.
    LongDouble,
    /// `N7`: `_Float128`.
    Quad,
}

/// A floating-point type, or each half of a complex one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Float {
    /// Which type it is.
    pub precision: Precision,
    /// How the target stores it.
    pub format: FloatFormat,
    /// Its byte order.
    pub order: ByteOrder,
}

/// What an untyped address stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// `Ip`: `void *`.
    Data,
    /// `If`: any function pointer.
    Code,
    /// `P`: a handle of the host's.
    Handle,
    /// `Pi`: the object that a method is called on.
    Invocant,
    /// `Pz`: always NULL. It takes no value.
    Null,
    /// `Pj`: the host's current context. It takes no value.
    Context,
    /// `Pu`: a callback's userdata.
    Userdata,
}

/// A pointer with no type behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Address {
    /// What it stands for.
    pub role: Role,
    /// Its byte order.
    pub order: ByteOrder,
}

/// A C enum.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Enum {
    /// Its tag.
    pub name: Option<Name>,
    /// The integer type that stores it.
    pub base: Int,
    /// Its constants, in order.
    pub values: Box<[(Name, i128)]>,
}
