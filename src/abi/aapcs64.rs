//! The AArch64 procedure call standard, as gcc has it on Linux and clang on Apple's systems.
//!
//! Apple packs named arguments on the stack, puts every extra argument there, and does not start
//! a pair of registers at an even one.

use super::planner::{Planner, Position};
use super::survey::{self, Memo};
use super::{How, Location, Register};
use crate::error::{Result, error};
use crate::target::Target;
use crate::types::{Array, Kind, Length, Record, RecordKind, Type};

/// Of each kind.
const ARGUMENT_REGISTERS: usize = 8;
/// `x8` holds the address of a result in memory.
const RESULT_ADDRESS: Register = Register::Int(8);
const MOST_MEMBERS: usize = 4;

/// The members of a homogeneous aggregate: floats of one size, or short vectors of one size.
#[derive(Clone, Copy, Default)]
pub(super) struct Members {
    /// The size of each, and whether it is a vector. An empty struct does not say.
    base: Option<(usize, bool)>,
    count: usize,
}

pub(super) type Known = Memo<(), Option<Members>>;

pub(super) fn argument(planner: &mut Planner, ty: &Type, position: Position) -> Result<()> {
    let (size, apple) = (ty.size(), is_apple(ty));
    if size == 0 || (apple && planner.is_empty(ty)) {
        return Ok(());
    }
    let stack_only = apple && position == Position::Extra;
    if stack_only && size == 2 && matches!(ty.kind(), Kind::Float(_)) {
        return Err(error!(Unsupported, "Apple's compiler passes an extra `_Float16` as a `double`")
            .with_hint("write `Nd` for it"));
    }
    let location = if let Some((each, count)) = vector_registers(planner, ty) {
        let first = planner.used.vectors;
        planner.used.vectors = (first + count).min(ARGUMENT_REGISTERS);
        if first + count <= ARGUMENT_REGISTERS && !stack_only {
            spread(planner, ty, each, first, Register::Vector);
            return Ok(());
        } else if apple && !stack_only {
            Location::Stack(planner.reserve(size, each)?)
        } else {
            planner.stack_words(size, passing_align(ty))?
        }
    } else if size > 16 {
        let location = match planner.used.ints {
            next @ ..ARGUMENT_REGISTERS if !stack_only => Location::Register(Register::Int(next as u8)),
            _ => planner.stack_words(8, 8)?,
        };
        planner.used.ints = (planner.used.ints + 1).min(ARGUMENT_REGISTERS);
        planner.indirect(ty, location);
        return Ok(());
    } else {
        let (count, align) = (size.div_ceil(8), passing_align(ty));
        let even = count == 2 && align == 16 && !apple;
        let first = planner.used.ints.next_multiple_of(if even { 2 } else { 1 });
        // gcc gives no register to a vector of floats that is too short for a vector register.
        if first + count <= ARGUMENT_REGISTERS && !stack_only && (apple || !survey::has_float_lanes(ty)) {
            planner.used.ints = first + count;
            spread(planner, ty, 8, first, Register::Int);
            return Ok(());
        }
        planner.used.ints = ARGUMENT_REGISTERS;
        if apple && !stack_only && !matches!(ty.kind(), Kind::Record(_)) {
            let size = if matches!(ty.kind(), Kind::Vector(_)) { 4 } else { size };
            let location = Location::Stack(planner.reserve(size, size)?);
            planner.push(ty, location, How::Bytes);
            return Ok(());
        }
        planner.stack_words(size, align)?
    };
    planner.whole(ty, location);
    Ok(())
}

pub(super) fn result(planner: &mut Planner, ty: &Type) -> Result<()> {
    if is_apple(ty) && planner.is_empty(ty) {
        return Ok(());
    }
    match vector_registers(planner, ty) {
        Some((each, _)) => spread(planner, ty, each, 0, Register::Vector),
        None if ty.size() > 16 => planner.indirect(ty, Location::Register(RESULT_ADDRESS)),
        None if is_apple(ty) && matches!(ty.kind(), Kind::Vector(_)) => {
            return Err(error!(Unsupported, "Apple's convention does not say how a vector under 8 bytes is returned"));
        }
        None => spread(planner, ty, 8, 0, Register::Int),
    }
    Ok(())
}

fn is_apple(ty: &Type) -> bool {
    ty.target() == Target::Aarch64Apple
}

/// Moves `each` bytes at a time to the registers from `first` on.
fn spread(planner: &mut Planner, ty: &Type, each: usize, first: usize, register: fn(u8) -> Register) {
    for (index, offset) in (0..ty.size()).step_by(each).enumerate() {
        planner.part(ty, offset, each, register((first + index) as u8));
    }
}

/// The alignment that places an argument. For gcc, that of its members, with a bitfield counting as its whole type.
fn passing_align(ty: &Type) -> usize {
    let align = match ty.kind() {
        Kind::Record(_) if is_apple(ty) => ty.align(),
        Kind::Record(record) => {
            let bitfields = record.declared().filter(|member| member.bits().is_some());
            bitfields.map(|member| member.ty().align()).fold(ty.natural_align(), usize::max)
        }
        _ => ty.natural_align(),
    };
    align.min(16)
}

/// The bytes in each vector register and how many there are, if `ty` travels in them.
fn vector_registers(planner: &mut Planner, ty: &Type) -> Option<(usize, usize)> {
    let ty = if is_apple(ty) { ty } else { sole_complex_or_vector(ty).unwrap_or(ty) };
    let Members { base, count } = members(ty, &mut planner.homogeneous)?;
    base.map(|(each, _)| (each, count))
}

/// gcc passes a struct that one complex number or vector fills as that member, whatever else of no size it has.
fn sole_complex_or_vector(ty: &Type) -> Option<&Type> {
    match ty.kind() {
        Kind::Complex(_) | Kind::Vector(_) => Some(ty),
        Kind::Array(Array { element, length: Length::Fixed(1) }) => sole_complex_or_vector(element),
        Kind::Record(record) if record.kind() == RecordKind::Struct => {
            let open = |ty: &Type| matches!(ty.kind(), Kind::Array(array) if !matches!(array.length, Length::Fixed(_)));
            if open(record.members().last()?.ty()) {
                return None;
            }
            sole_complex_or_vector(record.members().iter().find(|member| member.ty().size() == ty.size())?.ty())
        }
        _ => None,
    }
}

fn members(ty: &Type, known: &mut Known) -> Option<Members> {
    let size = ty.size();
    let found = match ty.kind() {
        Kind::Float(_) => Members { base: Some((size, false)), count: 1 },
        Kind::Complex(_) => Members { base: Some((size / 2, false)), count: 2 },
        Kind::Vector(_) if size == 8 || size == 16 => Members { base: Some((size, true)), count: 1 },
        Kind::Array(Array { element, length: Length::Fixed(length @ 1..) }) => {
            let each = members(element, known)?;
            Members { count: each.count.checked_mul(*length)?, ..each }
        }
        Kind::Record(record) => known.answer(record, (), |known| record_members(record, is_apple(ty), known))?,
        _ => return None,
    };
    let unpadded = found.count <= MOST_MEMBERS && found.base.map_or(0, |(each, _)| each) * found.count == size;
    unpadded.then_some(found)
}

fn record_members(record: &Record, apple: bool, known: &mut Known) -> Option<Members> {
    let is_struct = record.kind() == RecordKind::Struct;
    let mut all = Members::default();
    for member in record.declared() {
        let closes_unit = member.bits().is_some_and(|bits| bits.width == 0);
        if (closes_unit && (is_struct || apple)) || (apple && is_sizeless_record(member.ty())) {
            continue;
        }
        let inner = members(member.ty(), known)?;
        if all.base.zip(inner.base).is_some_and(|(ours, theirs)| ours != theirs) {
            return None;
        }
        all.base = all.base.or(inner.base);
        all.count = if is_struct { all.count + inner.count } else { all.count.max(inner.count) };
    }
    Some(all)
}

/// clang skips these, even if they hold an array of length 0, which elsewhere spoils an aggregate.
fn is_sizeless_record(ty: &Type) -> bool {
    match ty.kind() {
        Kind::Array(Array { element, length: Length::Fixed(1..) }) => is_sizeless_record(element),
        Kind::Record(_) => ty.size() == 0,
        _ => false,
    }
}
