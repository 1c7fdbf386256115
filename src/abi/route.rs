//! A plan as text.

use std::fmt;

use super::{How, Location, Move, Plan, Register};
use crate::target::Convention;

/// Where one argument or the result travels.
///
/// It prints as its locations in order, such as `rdi xmm0` or `stack+16`. `&rcx` says that the
/// register holds the value's address, and `none` that nothing travels.
#[derive(Clone, Copy, Debug)]
pub struct Route<'a> {
    convention: Convention,
    moves: &'a [Move],
}

impl<'a> Route<'a> {
    /// Its moves.
    pub fn moves(&self) -> &'a [Move] {
        self.moves
    }
}

impl Plan {
    /// Where the argument at `index` travels.
    pub fn argument_route(&self, index: usize) -> Route<'_> {
        let before = |index| self.arguments.partition_point(|step| usize::from(step.argument) < index);
        Route { convention: self.convention, moves: &self.arguments[before(index)..before(index.saturating_add(1))] }
    }

    /// Where the result travels.
    pub fn result_route(&self) -> Route<'_> {
        Route { convention: self.convention, moves: &self.result }
    }
}

impl fmt::Display for Route<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = (self.moves.iter())
            .map(|step| {
                let mark = if matches!(step.how, How::Indirect { .. }) { "&" } else { "" };
                format!("{mark}{}", step.location.name(self.convention))
            })
            .collect();
        if names.is_empty() { f.pad("none") } else { f.pad(&names.join(" ")) }
    }
}

impl Location {
    /// Its name under `convention`, such as `rdi`, `v0` or `stack+16`.
    pub fn name(self, convention: Convention) -> String {
        const X86: [&str; 8] = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"];
        match (self, convention) {
            (Self::Stack(offset), _) => format!("stack+{offset}"),
            (Self::Register(Register::X87(number)), _) => format!("st{number}"),
            (Self::Register(Register::Int(number)), Convention::Aapcs64) => format!("x{number}"),
            (Self::Register(Register::Vector(number)), Convention::Aapcs64) => format!("v{number}"),
            (Self::Register(Register::Int(number @ ..8)), _) => X86[usize::from(number)].to_owned(),
            (Self::Register(Register::Int(number)), _) => format!("r{number}"),
            (Self::Register(Register::Vector(number)), _) => format!("xmm{number}"),
        }
    }
}
