//! C's `va_list` in each convention: a position among saved registers and the stack.

use std::ffi::c_void;
use std::ptr::null;

use crate::abi::{How, Location, Planner, Position, Register, Used, int_argument_registers};
use crate::error::Result;
use crate::target::{Convention, Target};
use crate::types::Type;

/// System V saves 6 general registers, and then 8 vector registers.
const SYSV_INTS_END: u32 = 6 * 8;
const SYSV_VECTORS_END: u32 = SYSV_INTS_END + 8 * 16;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sysv64 {
    gp_offset: u32,
    fp_offset: u32,
    overflow_arg_area: *const u8,
    reg_save_area: *const u8,
}

/// Its offsets count up to 0, from below the tops of the two areas.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Aapcs64 {
    stack: *const u8,
    gr_top: *const u8,
    vr_top: *const u8,
    gr_offs: i32,
    vr_offs: i32,
}

#[derive(Clone, Copy)]
pub enum Cursor {
    Sysv64(Sysv64),
    Aapcs64(Aapcs64),
    /// Under Win64 and on Apple's AArch64 the list is a plain pointer.
    Pointer(Convention, *const u8),
}

impl Cursor {
    /// A list with no registers left, whose arguments lie at `stack`.
    pub fn on_stack(convention: Convention, stack: *const u8) -> Self {
        match convention {
            Convention::Sysv64 => Self::Sysv64(Sysv64 {
                gp_offset: SYSV_INTS_END,
                fp_offset: SYSV_VECTORS_END,
                overflow_arg_area: stack,
                reg_save_area: null(),
            }),
            Convention::Aapcs64 if Target::HOST != Target::Aarch64Apple => {
                Self::Aapcs64(Aapcs64 { stack, gr_top: null(), vr_top: null(), gr_offs: 0, vr_offs: 0 })
            }
            _ => Self::Pointer(convention, stack),
        }
    }

    /// A copy of the list that C passed as `word`.
    ///
    /// # Safety
    ///
    /// `word` is a `va_list` argument of that convention.
    pub unsafe fn received(convention: Convention, word: *const c_void) -> Self {
        match Self::on_stack(convention, word.cast()) {
            // SAFETY: where the list is a struct, the argument is its address.
            Self::Sysv64(_) => Self::Sysv64(unsafe { word.cast::<Sysv64>().read() }),
            // SAFETY: as above.
            Self::Aapcs64(_) => Self::Aapcs64(unsafe { word.cast::<Aapcs64>().read() }),
            pointer @ Self::Pointer(..) => pointer,
        }
    }

    /// What C is given for it. C may advance it in place.
    pub fn passed(&mut self) -> *const c_void {
        match self {
            Self::Sysv64(list) => std::ptr::from_mut(list).cast(),
            Self::Aapcs64(list) => std::ptr::from_mut(list).cast(),
            Self::Pointer(_, next) => next.cast(),
        }
    }

    pub fn convention(&self) -> Convention {
        match self {
            Self::Sysv64(_) => Convention::Sysv64,
            Self::Aapcs64(_) => Convention::Aapcs64,
            Self::Pointer(convention, _) => *convention,
        }
    }

    fn stack(&mut self) -> &mut *const u8 {
        match self {
            Self::Sysv64(list) => &mut list.overflow_arg_area,
            Self::Aapcs64(list) => &mut list.stack,
            Self::Pointer(_, next) => next,
        }
    }

    fn registers_used(&self) -> Used {
        let (ints, vectors) = match self {
            Self::Sysv64(list) => (list.gp_offset / 8, list.fp_offset.saturating_sub(SYSV_INTS_END) / 16),
            Self::Aapcs64(list) => ((8 + list.gr_offs.min(0) / 8) as u32, (8 + list.vr_offs.min(0) / 16) as u32),
            Self::Pointer(convention, _) => return Used::all_registers(*convention),
        };
        Used { ints: ints as usize, vectors: vectors as usize, stack: 0 }
    }

    fn set_registers_used(&mut self, Used { ints, vectors, .. }: Used) {
        match self {
            Self::Sysv64(list) => {
                (list.gp_offset, list.fp_offset) = (ints as u32 * 8, SYSV_INTS_END + vectors as u32 * 16)
            }
            Self::Aapcs64(list) => (list.gr_offs, list.vr_offs) = ((ints as i32 - 8) * 8, (vectors as i32 - 8) * 16),
            Self::Pointer(..) => {}
        }
    }

    /// Where the function that started the list saved `register`.
    fn saved(&self, register: Register) -> *const u8 {
        match (self, register) {
            (Self::Sysv64(list), Register::Int(number)) => {
                let before = int_argument_registers(Convention::Sysv64).iter().take_while(|it| **it != number);
                list.reg_save_area.wrapping_add(8 * before.count())
            }
            (Self::Sysv64(list), Register::Vector(number)) => {
                list.reg_save_area.wrapping_add(SYSV_INTS_END as usize + 16 * usize::from(number))
            }
            (Self::Aapcs64(list), Register::Int(number)) => list.gr_top.wrapping_sub(8 * (8 - usize::from(number))),
            (Self::Aapcs64(list), Register::Vector(number)) => list.vr_top.wrapping_sub(16 * (8 - usize::from(number))),
            _ => unreachable!("the list has no such register left"),
        }
    }

    /// `va_arg`: copies the next argument to `to`, and steps over it.
    ///
    /// # Safety
    ///
    /// The next argument is a `ty`, and `to` has room for one.
    pub unsafe fn take(&mut self, ty: &Type, to: *mut u8) -> Result<()> {
        // The classifier counts from a stack pointer that is aligned for the argument.
        let align = ty.align().max(ty.natural_align()).max(16);
        let skipped = self.stack().addr() % align;
        let base = self.stack().wrapping_sub(skipped);
        let mut planner = Planner::new(self.convention(), Used { stack: skipped, ..self.registers_used() });
        planner.place(ty, Position::Extra)?;
        for step in &planner.moves {
            let place = match step.location {
                Location::Register(register) => self.saved(register),
                Location::Stack(offset) => base.wrapping_add(offset as usize),
            };
            // SAFETY: the caller put the bytes, or their address, where the classifier says.
            unsafe {
                let from = if let How::Indirect { .. } = step.how { place.cast::<*const u8>().read() } else { place };
                to.add(step.offset as usize).copy_from_nonoverlapping(from, step.size as usize);
            }
        }
        self.set_registers_used(planner.used);
        *self.stack() = base.wrapping_add(planner.used.stack.next_multiple_of(8));
        Ok(())
    }
}
