//! The outcome of classifying a call.

use super::Shape;
use super::planner::Planner;
use crate::error::Result;
use crate::target::Convention;

/// A register, by its number in the processor's own encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    /// A general register. On x86-64, `rax` is 0, `rcx` 1, `rdx` 2, `rsi` 6 and `rdi` 7.
    Int(u8),
    /// `xmmN` or `vN`.
    Vector(u8),
    /// `stN`, for results only.
    X87(u8),
}

/// Where some bytes travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// In the low bytes of a register.
    Register(Register),
    /// On the stack, this far above the stack pointer just before the call instruction.
    Stack(u32),
}

/// What is put in a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum How {
    /// The bytes as they are. The rest of a register or stack slot is unspecified.
    Bytes,
    /// An integer of 1, 2 or 4 bytes, sign-extended to fill 8.
    SignExtended,
    /// An integer of 1, 2 or 4 bytes, zero-extended to fill 8.
    ZeroExtended,
    /// The address of the whole value. For an argument, that of a copy which the callee may change.
    Indirect {
        /// Where in the outgoing stack area the caller keeps an argument's copy. 0 for a result.
        copy: u32,
    },
}

/// One move between the bytes of an argument or result and a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    /// The argument's index in [`Shape::arguments`]. 0 for the result.
    pub argument: u16,
    /// The first byte of the value that is moved.
    pub offset: u32,
    /// How many bytes are moved: up to 8 for a general register; 2, 4, 6, 8 or 16 for a vector
    /// register; 10 for an x87 register; and any number for the stack.
    pub size: u32,
    /// Where they travel.
    pub location: Location,
    /// In what form.
    pub how: How,
}

/// Where each byte of a call travels. A call runs it forward, and a callback backward.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Plan {
    /// The convention that it follows.
    pub convention: Convention,
    /// The moves of the arguments, in order. Where a value travels twice, as a variadic `double`
    /// does under Win64, a callee reads the later move.
    pub arguments: Vec<Move>,
    /// The moves of the result. A result in memory has one, [`How::Indirect`], whose location is
    /// where the caller passes the address.
    pub result: Vec<Move>,
    /// The bytes of stack that the caller sets aside, with shadow space and copies: a multiple of 16.
    pub stack_size: u32,
    /// The alignment of the stack pointer at the call: 16 or more.
    pub stack_align: u32,
    /// For a variadic System V call, the value of `al`: how many vector registers hold arguments.
    pub vector_count: Option<u8>,
}

impl Plan {
    /// Classifies `shape` by its convention.
    pub fn new(shape: &Shape) -> Result<Self> {
        Planner::plan(shape)
    }
}
