//! What a [`Site`](super::Site) knows of where it lies.

use super::super::DEPTH_LIMIT;
use crate::types::Bits;

/// What a value is being converted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// An argument, for which temporaries can be made.
    Call,
    /// Plain memory, or a union: every pointer is an address.
    Memory,
    /// A callback's result or output, which outlives anything that we could lend.
    Kept,
    /// Only to learn the value's own type, as an extra argument.
    Typing,
    /// Only to learn the length of the open array that the type ends in.
    Measuring,
}

/// From the low byte up: the mode, the flags, a bitfield's skip and width, and the depth. It is one
/// number since it is passed on whole, and a wide load of narrow stores stalls the processor.
#[derive(Clone, Copy)]
pub struct State(u64);

impl State {
    /// That of a whole argument, result or object.
    #[inline(always)]
    pub fn new(mode: Mode) -> Self {
        Self(mode as u64)
    }

    #[inline(always)]
    pub fn is(self, mode: Mode) -> bool {
        self.0 as u8 == mode as u8
    }

    #[inline(always)]
    pub fn in_mode(self, mode: Mode) -> Self {
        Self(self.0 & !0xff | mode as u64)
    }

    #[inline(always)]
    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    #[inline(always)]
    pub fn with(self, flag: u64, is_set: bool) -> Self {
        Self(self.0 & !flag | if is_set { flag } else { 0 })
    }

    #[inline(always)]
    pub fn bits(self) -> Option<Bits> {
        Some(Bits { skip: (self.0 >> 16) as u8, width: (self.0 >> 24) as u8 }).filter(|bits| bits.width > 0)
    }

    #[inline(always)]
    pub fn with_bits(self, bits: Option<Bits>) -> Self {
        let bits = bits.map_or(0, |bits| u64::from(bits.skip) << 16 | u64::from(bits.width) << 24);
        Self(self.0 & !0xffff_0000 | bits)
    }

    #[inline(always)]
    pub fn depth(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// The state of a part, unless that would lie too deep.
    #[inline(always)]
    pub fn deeper(self) -> Option<Self> {
        (self.depth() < DEPTH_LIMIT).then_some(Self(self.0 + (1 << 32)))
    }
}

/// The bytes are a pointer to the type: it is an array argument.
pub(super) const DECAYED: u64 = 1 << 8;
/// It lies behind an `r`, so C may replace the strings in it.
pub(super) const WRITABLE: u64 = 1 << 9;
/// The value may be gone before C is called, so it cannot lend anything.
pub(super) const FLEETING: u64 = 1 << 10;
