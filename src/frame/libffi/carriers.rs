//! Turns a plan into arguments that libffi can only put where the plan wants them.
//!
//! The general registers come first, in order, then the vector registers, then the stack. A
//! register that the plan skips gets a carrier that nobody reads.

use libffi::raw::{self, ffi_abi, ffi_type};

use super::description::{Description, Direction, Draft, Form, Transfer, Types, builtin};
use crate::abi::{How, Location, Move, Plan, Register, Shape, int_argument_registers};
use crate::error::{Error, Result, error};
use crate::target::{Convention, Target};

/// `FFI_TYPE_UINT128`, which the bindings lack.
const UINT128: u16 = 16;

pub fn describe(shape: &Shape, plan: &Plan, direction: Direction) -> Result<Description> {
    let abi = abi_of(plan.convention)?;
    let mut describer = Describer { shape, plan, direction, draft: Draft::new() };
    describer.result()?;
    match plan.convention {
        Convention::Win64 => describer.slots(),
        Convention::Sysv64 | Convention::Aapcs64 => describer.registers_then_stack()?,
    }
    // Extra arguments are already where the plan wants them, and libffi always sets `al`.
    describer.draft.prepare(abi, None)
}

fn abi_of(convention: Convention) -> Result<ffi_abi> {
    match convention {
        #[cfg(all(target_arch = "x86_64", unix))]
        Convention::Win64 => Ok(raw::ffi_abi_FFI_WIN64),
        _ if Target::HOST.conventions().first() == Some(&convention) => Ok(raw::ffi_abi_FFI_DEFAULT_ABI),
        _ => Err(error!(Unsupported, "libffi has no `%{convention}` convention on {}", Target::HOST)),
    }
}

struct Describer<'a> {
    shape: &'a Shape,
    plan: &'a Plan,
    direction: Direction,
    draft: Draft,
}

impl Describer<'_> {
    /// How many argument registers the address of the result takes. libffi passes that itself.
    fn hidden(&self) -> usize {
        let in_memory = matches!(self.plan.result[..], [Move { how: How::Indirect { .. }, .. }]);
        usize::from(in_memory && self.plan.convention != Convention::Aapcs64)
    }

    /// The position of a general register among those that the carriers fill.
    fn position(&self, number: u8) -> usize {
        let registers = int_argument_registers(self.plan.convention);
        registers.iter().take_while(|register| **register != number).count() - self.hidden()
    }

    fn pad_to(&mut self, count: usize) {
        if self.draft.carriers.len() < count {
            self.draft.carriers.resize(count, builtin!(ffi_type_uint64));
        }
    }

    fn transfer(&self, step: &Move, carrier: usize) -> Transfer {
        let slot = &self.shape.arguments()[usize::from(step.argument)];
        let form = Form::of(step.how, slot.ty.align().max(slot.ty.natural_align()));
        Transfer { carrier, within: 0, frame: slot.offset + step.offset as usize, size: step.size as usize, form }
    }

    fn carry(&mut self, step: &Move, carrier: *mut ffi_type) {
        self.draft.arguments.push(self.transfer(step, self.draft.carriers.len()));
        self.draft.carriers.push(carrier);
    }

    /// Carries a word, and lets libffi do any widening.
    fn carry_int(&mut self, step: &Move) {
        let narrow = match (step.how, step.size) {
            (How::SignExtended, 1) => builtin!(ffi_type_sint8),
            (How::SignExtended, 2) => builtin!(ffi_type_sint16),
            (How::SignExtended, _) => builtin!(ffi_type_sint32),
            (How::ZeroExtended, 1) => builtin!(ffi_type_uint8),
            (How::ZeroExtended, 2) => builtin!(ffi_type_uint16),
            (How::ZeroExtended, _) => builtin!(ffi_type_uint32),
            _ => return self.carry(step, builtin!(ffi_type_uint64)),
        };
        self.carry(&Move { how: How::Bytes, ..*step }, narrow);
    }

    /// Under Win64 libffi loads each of the first slots into a register of either kind.
    fn slots(&mut self) {
        for step in &self.plan.arguments {
            let (slot, carrier) = match step.location {
                Location::Register(Register::Int(number)) => (self.position(number), builtin!(ffi_type_uint64)),
                Location::Register(Register::Vector(number) | Register::X87(number)) => {
                    (usize::from(number) - self.hidden(), builtin!(ffi_type_double))
                }
                Location::Stack(offset) => (offset as usize / 8 - self.hidden(), builtin!(ffi_type_uint64)),
            };
            if slot < self.draft.carriers.len() {
                // A float that travels twice: a callee reads the later move.
                self.draft.carriers.pop();
                self.draft.arguments.pop();
            }
            self.pad_to(slot);
            self.carry(step, carrier);
        }
    }

    fn registers_then_stack(&mut self) -> Result<()> {
        let plan = self.plan;
        let on_stack = || {
            plan.arguments.iter().filter_map(|step| match step.location {
                Location::Stack(offset) => Some((step, offset as usize)),
                Location::Register(_) => None,
            })
        };
        for step in &plan.arguments {
            if let Location::Register(Register::Int(number)) = step.location {
                self.pad_to(self.position(number));
                self.carry_int(step);
            }
        }
        let all_ints = int_argument_registers(plan.convention).len() - self.hidden();
        if plan.convention == Convention::Aapcs64 && on_stack().next().is_some() {
            self.pad_to(all_ints);
        }
        let ints_are_full = self.draft.carriers.len() == all_ints;
        for step in &plan.arguments {
            if let Location::Register(Register::Vector(_)) = step.location {
                self.carry(step, vector_carrier(step.size)?);
            }
        }
        if plan.convention == Convention::Aapcs64 {
            let first = self.draft.carriers.len();
            on_stack().for_each(|(step, offset)| self.stack_words(step, first, offset));
            return Ok(());
        }
        if plan.stack_align > 16 && self.direction == Direction::Out {
            return Err(error!(Unsupported, "libffi cannot align an argument on the stack to more than 16 bytes"));
        }
        let mut end = 0;
        for (step, offset) in on_stack() {
            if offset > end {
                let gap = in_memory(&mut self.draft.types, offset - end);
                self.draft.carriers.push(gap);
            }
            let size = (step.size as usize).next_multiple_of(8);
            let carrier = if size == 8 && ints_are_full {
                builtin!(ffi_type_uint64)
            } else {
                in_memory(&mut self.draft.types, size)
            };
            self.carry(step, carrier);
            end = offset + size;
        }
        Ok(())
    }

    /// AArch64 has no class for the stack, but with the general registers full, any word goes there.
    fn stack_words(&mut self, step: &Move, first: usize, mut offset: usize) {
        let mut rest = self.transfer(step, 0);
        while rest.size > 0 {
            let (carrier, within) = (first + offset / 8, offset % 8);
            let size = if rest.form == Form::Bytes { rest.size.min(8 - within) } else { rest.size };
            self.pad_to(carrier + 1);
            self.draft.arguments.push(Transfer { carrier, within, size, ..rest });
            (offset, rest.frame, rest.size) = (offset + size, rest.frame + size, rest.size - size);
        }
    }

    fn result(&mut self) -> Result<()> {
        let (moves, types) = (&self.plan.result[..], &mut self.draft.types);
        let Some(first) = moves.first() else { return Ok(()) };
        // Only AArch64 keeps floats apart that share a word.
        let narrow_floats = self.plan.convention == Convention::Aapcs64 && first.size <= 4;
        let element = |step: &Move| match step.location {
            Location::Register(Register::Vector(_)) if narrow_floats || step.size > 8 => vector_carrier(step.size),
            Location::Register(Register::Vector(_)) => Ok(builtin!(ffi_type_double)),
            Location::Register(Register::X87(_)) => Ok(builtin!(ffi_type_longdouble)),
            _ => Ok(builtin!(ffi_type_uint64)),
        };
        let wide_in_xmm0 = self.plan.convention == Convention::Win64 && first.size == 16;
        self.draft.result_carrier = match (moves, first.location) {
            // Over 64 bytes, no convention returns it in registers. libffi never touches the bytes.
            ([Move { how: How::Indirect { .. }, .. }], _) => in_memory(types, 72),
            _ if wide_in_xmm0 && self.direction == Direction::Out => types.add(UINT128, 16, 16, Vec::new()),
            ([only], _) => element(only)?,
            (_, Location::Register(Register::X87(_))) => {
                types.add(raw::FFI_TYPE_COMPLEX, 32, 16, vec![element(first)?])
            }
            _ => types.structure(moves.iter().map(element).collect::<Result<_>>()?),
        };
        let stride = match first.location {
            Location::Register(Register::Vector(_)) if narrow_floats => 4,
            _ if first.size > 8 => 16,
            _ => 8,
        };
        let transfers = moves.iter().enumerate().map(|(index, step)| Transfer {
            carrier: 0,
            within: index * stride,
            frame: step.offset as usize,
            size: step.size as usize,
            form: Form::of(step.how, 0),
        });
        self.draft.result = transfers.collect();
        Ok(())
    }
}

fn vector_carrier(size: u32) -> Result<*mut ffi_type> {
    match size {
        ..=4 => Ok(builtin!(ffi_type_float)),
        5..=8 => Ok(builtin!(ffi_type_double)),
        _ if Target::HOST == Target::Aarch64Linux => Ok(builtin!(ffi_type_longdouble)),
        _ => Err(whole_vector_register()),
    }
}

fn whole_vector_register() -> Error {
    error!(Unsupported, "libffi cannot fill all 16 bytes of a vector register")
}

/// A struct of `size` bytes that libffi classes as memory, since its member is too large for registers.
fn in_memory(types: &mut Types, size: usize) -> *mut ffi_type {
    let large = types.add(raw::FFI_TYPE_STRUCT, 128, 8, vec![builtin!(ffi_type_uint64)]);
    types.add(raw::FFI_TYPE_STRUCT, size, 8, vec![large])
}
