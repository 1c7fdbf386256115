//! Microsoft x64: every argument takes one slot, and what does not fit one is passed by address.
//!
//! Types that Microsoft's compiler lacks follow gcc's `ms_abi` on Linux, and clang on Windows.

use super::planner::{Planner, Position};
use super::{Location, Register, survey};
use crate::error::Result;
use crate::target::Target;
use crate::types::{Kind, Length, Type};

/// `rcx`, `rdx`, `r8` and `r9`.
pub(crate) const INT_ARGUMENTS: [u8; 4] = [1, 2, 8, 9];
/// The stack that a callee may store its register arguments in.
pub(super) const SHADOW_SPACE: usize = 32;

/// How a value fills its slot.
#[derive(PartialEq, Eq)]
enum Class {
    Integer,
    Float,
    /// By address as an argument, and in `xmm0` as a result.
    Wide,
    Memory,
}

pub(super) fn argument(planner: &mut Planner, ty: &Type, position: Position) -> Result<()> {
    let class = classify(ty)?;
    let slot = planner.used.ints;
    let Some(&number) = INT_ARGUMENTS.get(slot) else {
        match class {
            Class::Wide | Class::Memory => {
                let location = planner.stack_words(8, 8)?;
                planner.indirect(ty, location);
            }
            _ if ty.target() != Target::X86_64Windows && planner.is_empty(ty) => {}
            _ => {
                let location = planner.stack_words(8, 8)?;
                planner.whole(ty, location);
            }
        }
        return Ok(());
    };
    planner.used.ints += 1;
    let (int, vector) = (Location::Register(Register::Int(number)), Location::Register(Register::Vector(slot as u8)));
    match (class, position) {
        (Class::Wide | Class::Memory, _) => planner.indirect(ty, int),
        (Class::Integer, _) => planner.whole(ty, int),
        (Class::Float, Position::Plain) => planner.whole(ty, vector),
        // In a variadic call a float is in both registers. The one that the callee reads comes last.
        (Class::Float, Position::Fixed) => [int, vector].into_iter().for_each(|to| planner.whole(ty, to)),
        (Class::Float, Position::Extra) => [vector, int].into_iter().for_each(|to| planner.whole(ty, to)),
    }
    Ok(())
}

pub(super) fn result(planner: &mut Planner, ty: &Type) -> Result<()> {
    let on_linux = ty.target() != Target::X86_64Windows;
    match classify(ty)? {
        Class::Float | Class::Wide => planner.whole(ty, Location::Register(Register::Vector(0))),
        Class::Memory if on_linux && planner.is_empty(ty) => {}
        Class::Memory if !(on_linux && survey::is_lone_float_lane(ty) && ty.size() <= 8) => {
            planner.indirect(ty, Location::Register(Register::Int(INT_ARGUMENTS[0])));
            planner.used.ints = 1;
        }
        Class::Integer | Class::Memory => planner.whole(ty, Location::Register(Register::Int(0))),
    }
    Ok(())
}

fn classify(ty: &Type) -> Result<Class> {
    let (size, on_windows) = (ty.size(), ty.target() == Target::X86_64Windows);
    Ok(match ty.kind() {
        Kind::Float(_) if size == 4 || size == 8 || (size == 2 && on_windows) => Class::Float,
        Kind::Vector(_) if size > 16 => return Err(survey::wide_vector(ty)),
        Kind::Vector(_) if survey::is_lone_float_lane(ty) => {
            if on_windows && size <= 8 {
                Class::Float
            } else {
                Class::Memory
            }
        }
        Kind::Vector(lanes) if size == 16 || (on_windows && lanes.length != Length::Fixed(1)) => Class::Wide,
        Kind::Record(_) if on_windows && survey::has_flexible_array(ty) => Class::Memory,
        _ if size == 16 && ty.as_int().is_some() => Class::Wide,
        _ if matches!(size, 1 | 2 | 4 | 8) => Class::Integer,
        _ => Class::Memory,
    })
}
