//! The instructions that stubs are made of, on AArch64. `x86_64.rs` documents each item.
//!
//! `x12` to `x15` and `v16` are this file's own.
#![allow(clippy::useless_conversion, reason = "dynasm converts each register number")]

use dynasmrt::{DynasmApi, dynasm};

use super::emit::{Assembler, Mem, PAGE};
use crate::abi::Register;
use crate::types::Scalar;
use crate::value::word::tag;

pub const PARAMETERS: [u8; 3] = [0, 1, 2];
pub const FRAME: u8 = 9;
/// A jump through `x16` may land where a call may, which branch target identification checks.
pub const TARGET: u8 = 16;
pub const INPUT: u8 = 10;
pub const SCRATCH: u8 = 11;
pub const STACK_POINTER: u8 = 31;
pub const FRAME_POINTER: u8 = 29;
pub const RECEIVER: u8 = 7;
pub const DISPLACED: u8 = 17;
pub const RETURNED_ADDRESS: Option<u8> = None;
pub const TAGGED: [u8; 2] = [0, 1];
pub const RETURNS_FLOATS: bool = false;
pub const DWARF_FRAME_POINTER: u8 = 29;
pub const DWARF_RETURN_ADDRESS: u8 = 30;
pub const TRAMPOLINE_SIZE: usize = 16;
pub const FILLER: u8 = 0;
pub const WIN64_PRESERVED: &[Register] = &[];

macro_rules! a64 {
    ($assembler:expr $(; $($instruction:tt)+)?) => { dynasm!($assembler.0; .arch aarch64 $(; $($instruction)+)?) };
}

/// Condition codes.
const NOT_EQUAL: u32 = 1;
const NOT_BELOW: u32 = 2;
const ABOVE: u32 = 8;

pub fn trampoline(distance: usize) -> Vec<u8> {
    let (mut code, distance) = (Assembler::new(), distance as i32);
    let (receiver, destination) = (distance + 8 - 4, distance - 8);
    a64!(code; mov x17, x7; ldr x7, receiver; ldr x16, destination; br x16);
    code.finish()
}

impl Assembler {
    /// A base and an offset that an access of `size` bytes can encode.
    fn reach(&mut self, place: Mem, size: u32) -> (u8, u32) {
        match u32::try_from(place.offset) {
            Ok(offset) if offset.is_multiple_of(size) && offset / size < 1 << 12 => (place.base, offset),
            _ => {
                self.address(15, place);
                (15, 0)
            }
        }
    }

    fn jump_back_if(&mut self, condition: u32, to: usize) {
        let instructions = (to as i32 - self.here() as i32) / 4;
        self.0.push_u32(0x5400_0000 | (instructions as u32 & 0x7_ffff) << 5 | condition); // b.cond
    }

    pub fn load(&mut self, to: Register, from: Mem, size: u32, signed: bool) {
        let (base, offset) = self.reach(from, size);
        match (to, size, signed) {
            (Register::Int(to), 1, true) => a64!(self; ldrsb X(to), [XSP(base), offset]),
            (Register::Int(to), 2, true) => a64!(self; ldrsh X(to), [XSP(base), offset]),
            (Register::Int(to), 4, true) => a64!(self; ldrsw X(to), [XSP(base), offset]),
            (Register::Int(to), 1, _) => a64!(self; ldrb W(to), [XSP(base), offset]),
            (Register::Int(to), 2, _) => a64!(self; ldrh W(to), [XSP(base), offset]),
            (Register::Int(to), 4, _) => a64!(self; ldr W(to), [XSP(base), offset]),
            (Register::Int(to), ..) => a64!(self; ldr X(to), [XSP(base), offset]),
            (Register::Vector(to), 1, _) => a64!(self; ldr B(to), [XSP(base), offset]),
            (Register::Vector(to), 2, _) => a64!(self; ldr H(to), [XSP(base), offset]),
            (Register::Vector(to), 4, _) => a64!(self; ldr S(to), [XSP(base), offset]),
            (Register::Vector(to), 8, _) => a64!(self; ldr D(to), [XSP(base), offset]),
            (Register::Vector(to), ..) => a64!(self; ldr Q(to), [XSP(base), offset]),
            (Register::X87(_), ..) => unreachable!("AArch64 has no x87"),
        }
    }

    pub fn store(&mut self, to: Mem, from: Register, size: u32) {
        let (base, offset) = self.reach(to, size);
        match (from, size) {
            (Register::Int(from), 1) => a64!(self; strb W(from), [XSP(base), offset]),
            (Register::Int(from), 2) => a64!(self; strh W(from), [XSP(base), offset]),
            (Register::Int(from), 4) => a64!(self; str W(from), [XSP(base), offset]),
            (Register::Int(from), _) => a64!(self; str X(from), [XSP(base), offset]),
            (Register::Vector(from), 1) => a64!(self; str B(from), [XSP(base), offset]),
            (Register::Vector(from), 2) => a64!(self; str H(from), [XSP(base), offset]),
            (Register::Vector(from), 4) => a64!(self; str S(from), [XSP(base), offset]),
            (Register::Vector(from), 8) => a64!(self; str D(from), [XSP(base), offset]),
            (Register::Vector(from), _) => a64!(self; str Q(from), [XSP(base), offset]),
            (Register::X87(_), _) => unreachable!("AArch64 has no x87"),
        }
    }

    pub fn store_pair(&mut self, to: Mem, low: Register, high: Register) {
        self.store(to, low, 8);
        self.store(to.plus(8), high, 8);
    }

    /// Offsets are below 16 MiB, which the limit on the stack ensures.
    pub fn address(&mut self, to: u8, of: Mem) {
        let (high, low) = (of.offset.unsigned_abs() >> 12, of.offset.unsigned_abs() & 0xfff);
        if of.offset < 0 {
            a64!(self; sub XSP(to), XSP(of.base), low);
        } else {
            a64!(self; add XSP(to), XSP(of.base), low);
        }
        match (high, of.offset < 0) {
            (0, _) => {}
            (_, true) => a64!(self; sub XSP(to), XSP(to), high, lsl 12),
            (_, false) => a64!(self; add XSP(to), XSP(to), high, lsl 12),
        }
    }

    pub fn transfer(&mut self, to: Register, from: Register) {
        match (to, from) {
            _ if to == from => {}
            (Register::Int(to), Register::Int(from)) => a64!(self; mov X(to), X(from)),
            (Register::Vector(to), Register::Vector(from)) => a64!(self; mov V(to).B16, V(from).B16),
            (Register::Vector(to), Register::Int(from)) => a64!(self; fmov D(to), X(from)),
            (Register::Int(to), Register::Vector(from)) => a64!(self; fmov X(to), D(from)),
            _ => unreachable!("AArch64 has no x87"),
        }
    }

    pub fn extend(&mut self, to: u8, from: u8, size: u32, signed: bool) {
        match (size, signed) {
            (1, true) => a64!(self; sxtb X(to), W(from)),
            (2, true) => a64!(self; sxth X(to), W(from)),
            (4, true) => a64!(self; sxtw X(to), W(from)),
            (1, false) => a64!(self; uxtb W(to), W(from)),
            (2, false) => a64!(self; uxth W(to), W(from)),
            (4, false) => a64!(self; mov W(to), W(from)),
            _ => self.transfer(Register::Int(to), Register::Int(from)),
        }
    }

    pub fn constant(&mut self, to: u8, value: u64) {
        a64!(self; movz X(to), value as u32 & 0xffff);
        for shift in [16u32, 32, 48] {
            let part = (value >> shift) as u32 & 0xffff;
            if part != 0 {
                a64!(self; movk X(to), part, lsl shift);
            }
        }
    }

    pub fn copy_long(&mut self, to: Mem, from: Mem, size: u32) {
        self.address(12, to);
        self.address(13, from);
        self.constant(14, (size / 16).into());
        let again = self.here();
        a64!(self; ldr q16, [x13], 16; str q16, [x12], 16; subs x14, x14, 1);
        self.jump_back_if(NOT_EQUAL, again);
        let overlap = (size % 16) as i32 - 16;
        a64!(self; ldur q16, [x13, overlap]; stur q16, [x12, overlap]);
    }

    pub fn enter(&mut self, size: u32, align: u32) {
        a64!(self; stp x29, x30, [sp, -16]!; mov x29, sp);
        if size + align > PAGE {
            self.constant(12, (size + align).div_ceil(PAGE).into());
            let again = self.here();
            a64!(self; sub sp, sp, 1, lsl 12; str xzr, [sp]; subs x12, x12, 1);
            self.jump_back_if(NOT_EQUAL, again);
        }
        self.address(12, Mem { base: FRAME_POINTER, offset: -(size as i32) });
        a64!(self; and sp, x12, u64::from(align).wrapping_neg());
    }

    pub fn leave(&mut self) {
        a64!(self; mov sp, x29; ldp x29, x30, [sp], 16; ret);
    }

    pub fn call(&mut self, target: u8) {
        a64!(self; blr X(target));
    }

    pub fn jump(&mut self, target: u8) {
        a64!(self; br X(target));
    }

    pub fn check_value(&mut self, scalar: Scalar, value: Mem, reject: usize) {
        self.load(Register::Int(12), value, 4, false);
        self.load(Register::Int(13), value.plus(8), 8, false);
        match scalar {
            Scalar::Address => a64!(self; cmp w12, tag::POINTER as u32; ccmp w12, tag::NULL as u32, 4, ne),
            Scalar::U64 => {
                a64!(self; sub w12, w12, tag::INT as u32; cmp w12, 1);
                self.jump_back_if(ABOVE, reject);
                a64!(self; cmp x12, x13, lsr 63);
            }
            _ => a64!(self; cmp w12, scalar.value_tag() as u32),
        }
        self.jump_back_if(NOT_EQUAL, reject);
        match (scalar, scalar.narrow_int()) {
            (_, Some((size, signed))) => {
                self.extend(12, 13, size, signed);
                a64!(self; cmp x12, x13);
                self.jump_back_if(NOT_EQUAL, reject);
            }
            (Scalar::Single, _) => {
                self.constant(12, Scalar::SINGLE_LIMIT.into());
                a64!(self; ubfx x13, x13, 32, 31; cmp x13, x12);
                self.jump_back_if(NOT_BELOW, reject);
            }
            _ => {}
        }
    }

    pub fn load_address_value(&mut self, to: u8, value: Mem) {
        self.load(Register::Int(12), value, 4, false);
        self.load(Register::Int(to), value.plus(8), 8, false);
        a64!(self; cmp w12, tag::NULL as u32; csel X(to), X(to), xzr, ne);
    }

    pub fn load_narrowed(&mut self, to: Option<u8>, from: Mem) -> u8 {
        let to = to.unwrap_or(16);
        self.load(Register::Vector(to), from, 8, false);
        a64!(self; fcvt S(to), D(to));
        to
    }

    pub fn tag_result(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::Address => {
                self.constant(12, tag::POINTER);
                self.constant(13, tag::NULL);
                return a64!(self; mov x1, x0; cmp x0, 0; csel x0, x12, x13, ne);
            }
            Scalar::U64 => return a64!(self; mov x1, x0; lsr x0, x0, 63; add x0, x0, tag::INT as u32),
            Scalar::Bool => a64!(self; tst w0, 0xff; cset x1, ne),
            Scalar::Double => a64!(self; fmov x1, d0),
            // Conversion quiets a signalling NaN, so its quiet bit is cleared again.
            Scalar::Single => a64!(self
                ; fmov w0, s0; fcvt d0, s0; fmov x1, d0; and x12, x1, 0xfff7_ffff_ffff_ffff
                ; ubfx w0, w0, 22, 9; cmp w0, 0x1fe; csel x1, x12, x1, eq
            ),
            _ => {
                let (size, signed) = scalar.narrow_int().unwrap_or((8, true));
                self.extend(1, 0, size, signed);
            }
        }
        self.constant(0, scalar.value_tag());
    }
}
