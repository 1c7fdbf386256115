//! Strings and buffers: the `S` elements.

use super::{Int, Name, Rank};
use crate::target::Target;

/// Where a string's units are, and who frees them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// `S`: behind a pointer, lent for the call or copied from C.
    Lent,
    /// `Scm`, `Spm`: behind a pointer, freed by us.
    Managed {
        /// The function of the same library that frees it, in place of `free`.
        free: Option<Name>,
    },
    /// `Scu`, `Spu`: behind a pointer, owned by C.
    Unmanaged,
    /// `Sb`: the caller's own bytes.
    Buffer,
    /// `S{N}`: stored in place.
    Inline {
        /// The room for text, in units.
        capacity: usize,
        /// Whether spaces fill the rest, in place of NULs.
        spaces: bool,
    },
}

/// One unit of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// A byte.
    Byte,
    /// `w`: `wchar_t`.
    WChar,
    /// `w4`: UTF-16.
    Utf16,
    /// `w5`: UTF-32.
    Utf32,
}

impl Unit {
    /// The integer type of one unit.
    pub const fn int(self, target: Target) -> Int {
        match self {
            Self::Byte => Int::plain(Rank::Char, target),
            Self::WChar => Int::plain(Rank::WChar, target),
            Self::Utf16 => Int::with_sign(Rank::Bits16, false, target),
            Self::Utf32 => Int::with_sign(Rank::Bits32, false, target),
        }
    }

    /// The bytes in one unit.
    pub const fn size(self, target: Target) -> usize {
        self.int(target).rank.size(target)
    }
}

/// A string type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Text {
    /// Where its units are, and who frees them.
    pub storage: Storage,
    /// Its unit.
    pub unit: Unit,
    /// `p`: the unsigned count that comes before the units. With none, a NUL ends the string.
    pub count: Option<Int>,
}

impl Text {
    /// Bare `S`.
    pub const LENT: Self = Self { storage: Storage::Lent, unit: Unit::Byte, count: None };

    /// Where the units start. The count and the units lie as two members of a struct would.
    pub(crate) fn units_offset(&self, target: Target) -> usize {
        self.count.map_or(0, |count| count.rank.size(target).max(self.unit.size(target)))
    }
}
