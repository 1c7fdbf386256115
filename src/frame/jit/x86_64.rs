//! The instructions that stubs are made of, on x86-64.
#![allow(clippy::useless_conversion, reason = "dynasm converts each register number")]

use dynasmrt::{DynasmApi, dynasm};

use super::emit::{Assembler, Mem, PAGE};
use crate::abi::Register;
use crate::types::Scalar;
use crate::value::word::tag;

/// The first arguments of a stub, or of the function that it calls.
pub const PARAMETERS: [u8; 3] = [7, 6, 2];
/// Three registers that carry no arguments in any convention. `INPUT` is `rax`, so `al` is set last.
pub const FRAME: u8 = 10;
pub const TARGET: u8 = 11;
pub const INPUT: u8 = 0;
/// Free except while registers hold arguments.
pub const SCRATCH: u8 = 1;
pub const STACK_POINTER: u8 = 4;
pub const FRAME_POINTER: u8 = 5;
/// Where a trampoline puts the receiver, and where it keeps the argument that was there.
pub const RECEIVER: u8 = 9;
pub const DISPLACED: u8 = 10;
/// Where a function returns the address of a result in memory.
pub const RETURNED_ADDRESS: Option<u8> = Some(0);
/// Where a function returns the two halves of a `Tagged`.
pub const TAGGED: [u8; 2] = [0, 2];
/// Whether a `Returned` takes its second half from the first vector register.
pub const RETURNS_FLOATS: bool = true;
pub const DWARF_FRAME_POINTER: u8 = 6;
pub const DWARF_RETURN_ADDRESS: u8 = 16;
pub const TRAMPOLINE_SIZE: usize = 16;
/// The byte between stubs, which traps.
pub const FILLER: u8 = 0xcc;

/// What a Win64 callee preserves and a System V one does not.
pub const WIN64_PRESERVED: &[Register] = {
    use Register::{Int, Vector as V};
    &[Int(6), Int(7), V(6), V(7), V(8), V(9), V(10), V(11), V(12), V(13), V(14), V(15)]
};

macro_rules! x64 {
    ($assembler:expr $(; $($instruction:tt)+)?) => { dynasm!($assembler.0; .arch x64 $(; $($instruction)+)?) };
}

/// Condition codes.
const NOT_BELOW: u8 = 3;
const NOT_EQUAL: u8 = 5;
const ABOVE: u8 = 7;

/// A trampoline whose slot lies `distance` bytes after it.
pub fn trampoline(distance: usize) -> Vec<u8> {
    let (mut code, distance) = (Assembler::new(), distance as i32);
    x64!(code; mov r10, r9; mov r9, [rip + distance + 8 - 10]; jmp QWORD [rip + distance - 16]);
    code.finish()
}

impl Assembler {
    /// dynasm gives every dynamic address a 32-bit displacement unless it is told otherwise, and
    /// stubs are mostly such instructions. This encodes `opcode register, [base + offset]` shortly.
    fn with_memory(&mut self, prefix: Option<u8>, wide: bool, opcode: &[u8], register: u8, from: Mem) {
        let ops = &mut self.0.ops;
        ops.extend(prefix);
        let rex = u8::from(wide) << 3 | (register >> 3) << 2 | from.base >> 3;
        if rex != 0 {
            ops.push(0x40 | rex);
        }
        ops.extend_from_slice(opcode);
        let short = i8::try_from(from.offset).is_ok();
        ops.push(if short { 0x40 } else { 0x80 } | (register & 7) << 3 | from.base & 7);
        if from.base & 7 == STACK_POINTER {
            ops.push(0x24);
        }
        if short { ops.push(from.offset as u8) } else { ops.extend_from_slice(&from.offset.to_le_bytes()) }
    }

    fn jump_back_if(&mut self, condition: u8, to: usize) {
        let distance = to as i32 - self.here() as i32;
        match i8::try_from(distance - 2) {
            Ok(short) => self.0.ops.extend_from_slice(&[0x70 | condition, short as u8]),
            Err(_) => {
                self.0.ops.extend_from_slice(&[0x0f, 0x80 | condition]);
                self.0.push_i32(distance - 6);
            }
        }
    }

    /// Loads `size` bytes: 1, 2, 4, 8 or 16, or 10 for the x87.
    pub fn load(&mut self, to: Register, from: Mem, size: u32, signed: bool) {
        let (prefix, wide, opcode, register): (_, _, &[u8], _) = match (to, size, signed) {
            (Register::Int(to), 1, true) => (None, true, &[0x0f, 0xbe], to), // movsx
            (Register::Int(to), 2, true) => (None, true, &[0x0f, 0xbf], to), // movsx
            (Register::Int(to), 4, true) => (None, true, &[0x63], to),       // movsxd
            (Register::Int(to), 1, _) => (None, false, &[0x0f, 0xb6], to),   // movzx
            (Register::Int(to), 2, _) => (None, false, &[0x0f, 0xb7], to),   // movzx
            (Register::Int(to), ..) => (None, size == 8, &[0x8b], to),       // mov
            (Register::Vector(to), ..=2, _) => return x64!(self; pinsrw Rx(to), WORD [Rq(from.base) + from.offset], 0),
            (Register::Vector(to), 4, _) => (Some(0xf3), false, &[0x0f, 0x10], to), // movss
            (Register::Vector(to), 8, _) => (Some(0xf2), false, &[0x0f, 0x10], to), // movsd
            (Register::Vector(to), ..) => (None, false, &[0x0f, 0x10], to),         // movups
            (Register::X87(_), ..) => return x64!(self; fld TWORD [Rq(from.base) + from.offset]),
        };
        self.with_memory(prefix, wide, opcode, register, from);
    }

    /// Stores `size` bytes, as for [`load`](Self::load). An x87 register is popped.
    pub fn store(&mut self, to: Mem, from: Register, size: u32) {
        let Mem { base, offset } = to;
        match (from, size) {
            (Register::Int(from), 1) => x64!(self; mov [Rq(base) + offset], Rb(from)),
            (Register::Int(from), _) => self.with_memory((size == 2).then_some(0x66), size == 8, &[0x89], from, to), // mov
            (Register::Vector(from), ..=2) => x64!(self; movd eax, Rx(from); mov [Rq(base) + offset], ax),
            (Register::Vector(from), 4) => self.with_memory(Some(0xf3), false, &[0x0f, 0x11], from, to), // movss
            (Register::Vector(from), 8) => self.with_memory(Some(0xf2), false, &[0x0f, 0x11], from, to), // movsd
            (Register::Vector(from), _) => self.with_memory(None, false, &[0x0f, 0x11], from, to),       // movups
            (Register::X87(_), _) => x64!(self; fstp TWORD [Rq(base) + offset]),
        }
    }

    /// Stores two words of a result at once. A struct is often copied whole, and a wide load of two
    /// narrow stores stalls the processor.
    pub fn store_pair(&mut self, to: Mem, low: Register, high: Register) {
        self.transfer(Register::Vector(2), low);
        self.transfer(Register::Vector(3), high);
        x64!(self; punpcklqdq xmm2, xmm3);
        self.store(to, Register::Vector(2), 16);
    }

    pub fn address(&mut self, to: u8, of: Mem) {
        self.with_memory(None, true, &[0x8d], to, of); // lea
    }

    /// Moves between two general registers, two vector registers, or a general and a vector register.
    pub fn transfer(&mut self, to: Register, from: Register) {
        match (to, from) {
            _ if to == from => {}
            (Register::Int(to), Register::Int(from)) => x64!(self; mov Rq(to), Rq(from)),
            (Register::Vector(to), Register::Vector(from)) => x64!(self; movaps Rx(to), Rx(from)),
            (Register::Vector(to), Register::Int(from)) => x64!(self; movq Rx(to), Rq(from)),
            (Register::Int(to), Register::Vector(from)) => x64!(self; movq Rq(to), Rx(from)),
            _ => unreachable!("x87 registers hold only results"),
        }
    }

    /// Extends the low `size` bytes of `from` to fill `to`.
    pub fn extend(&mut self, to: u8, from: u8, size: u32, signed: bool) {
        match (size, signed) {
            (1, true) => x64!(self; movsx Rq(to), Rb(from)),
            (2, true) => x64!(self; movsx Rq(to), Rw(from)),
            (4, true) => x64!(self; movsxd Rq(to), Rd(from)),
            (1, false) => x64!(self; movzx Rd(to), Rb(from)),
            (2, false) => x64!(self; movzx Rd(to), Rw(from)),
            (4, false) => x64!(self; mov Rd(to), Rd(from)),
            _ => self.transfer(Register::Int(to), Register::Int(from)),
        }
    }

    pub fn constant(&mut self, to: u8, value: u64) {
        match u32::try_from(value) {
            Ok(small) => x64!(self; mov Rd(to), DWORD small as i32),
            Err(_) => x64!(self; mov Rq(to), QWORD value as i64),
        }
    }

    /// Copies a block too long to unroll. It clobbers `rsi`, `rdi` and `rcx`.
    pub fn copy_long(&mut self, to: Mem, from: Mem, size: u32) {
        self.address(7, to);
        self.address(6, from);
        x64!(self; mov ecx, size as i32; rep movsb);
    }

    /// Opens a frame with `size` bytes below the frame pointer, touching each page on the way down.
    pub fn enter(&mut self, size: u32, align: u32) {
        x64!(self; push rbp; mov rbp, rsp);
        if size + align > PAGE {
            x64!(self; mov eax, (size + align).div_ceil(PAGE) as i32);
            let again = self.here();
            x64!(self; sub rsp, PAGE as i32; mov [rsp], eax; sub eax, 1);
            self.jump_back_if(NOT_EQUAL, again);
        }
        if size > 0 {
            self.address(STACK_POINTER, Mem { base: FRAME_POINTER, offset: -(size as i32) });
        }
        if align > 16 {
            x64!(self; and rsp, -(align as i32));
        }
    }

    /// Closes the frame and returns.
    pub fn leave(&mut self) {
        x64!(self; leave; ret);
    }

    pub fn call(&mut self, target: u8) {
        x64!(self; call Rq(target));
    }

    pub fn jump(&mut self, target: u8) {
        x64!(self; jmp Rq(target));
    }

    fn compare_tag(&mut self, value: Mem, tag: u64) {
        self.with_memory(None, false, &[0x80], 7, value); // cmp BYTE
        self.0.push(tag as u8);
    }

    /// Jumps back to `reject` unless [`Scalar::accept`] would take the `Value` at `value`.
    /// The stub's parameters are kept.
    pub fn check_value(&mut self, scalar: Scalar, value: Mem, reject: usize) {
        let payload = value.plus(8);
        match scalar {
            Scalar::Address => {
                self.load(Register::Int(0), value, 4, false);
                x64!(self; mov ecx, 1 << tag::NULL | 1 << tag::POINTER; bt ecx, eax);
                return self.jump_back_if(NOT_BELOW, reject);
            }
            Scalar::U64 => {
                self.load(Register::Int(0), value, 4, false);
                x64!(self; sub eax, tag::INT as i32; cmp eax, 1);
                self.jump_back_if(ABOVE, reject);
                self.load(Register::Int(1), payload, 8, false);
                x64!(self; shr rcx, 63; cmp eax, ecx);
                return self.jump_back_if(NOT_EQUAL, reject);
            }
            _ => self.compare_tag(value, scalar.value_tag()),
        }
        self.jump_back_if(NOT_EQUAL, reject);
        match (scalar, scalar.narrow_int()) {
            (_, Some((size, signed))) => {
                self.load(Register::Int(0), payload, size, signed);
                self.with_memory(None, true, &[0x3b], 0, payload); // cmp
                self.jump_back_if(NOT_EQUAL, reject);
            }
            (Scalar::Single, _) => {
                self.load(Register::Int(0), payload.plus(4), 4, false);
                x64!(self; and eax, i32::MAX; cmp eax, Scalar::SINGLE_LIMIT as i32);
                self.jump_back_if(NOT_BELOW, reject);
            }
            _ => {}
        }
    }

    /// Loads the address in a `Value` that is `Pointer` or `Null`.
    pub fn load_address_value(&mut self, to: u8, value: Mem) {
        x64!(self; xor Rd(to), Rd(to));
        self.compare_tag(value, tag::NULL);
        self.with_memory(None, true, &[0x0f, 0x40 | NOT_EQUAL], to, value.plus(8)); // cmovne
    }

    /// Loads a `double` as a `float`, and gives the register that holds it: `to`, or else a spare one.
    pub fn load_narrowed(&mut self, to: Option<u8>, from: Mem) -> u8 {
        let to = to.unwrap_or(5);
        self.load(Register::Vector(to), from, 8, false);
        x64!(self; cvtsd2ss Rx(to), Rx(to));
        to
    }

    /// Turns a callee's result into a `Tagged`, as [`Scalar::tagged`] does.
    pub fn tag_result(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::Address => {
                x64!(self; mov rdx, rax; mov eax, tag::POINTER as i32; mov ecx, tag::NULL as i32; test rdx, rdx; cmovz eax, ecx);
                return;
            }
            Scalar::U64 => return x64!(self; mov rdx, rax; shr rax, 63; add eax, tag::INT as i32),
            Scalar::Bool => x64!(self; xor edx, edx; test al, al; setnz dl),
            Scalar::Double => x64!(self; movq rdx, xmm0),
            // Conversion quiets a signalling NaN, so its quiet bit is cleared again.
            Scalar::Single => x64!(self
                ; movd eax, xmm0; cvtss2sd xmm0, xmm0; movq rdx, xmm0; mov rcx, rdx; btr rcx, 51
                ; and eax, i32::MAX; sub eax, 0x7f80_0000; cmp eax, 0x40_0000; cmovb rdx, rcx
            ),
            _ => {
                let (size, signed) = scalar.narrow_int().unwrap_or((8, true));
                self.extend(2, 0, size, signed);
            }
        }
        self.constant(0, scalar.value_tag());
    }
}
