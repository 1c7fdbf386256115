//! Runs a plan forward or backward as machine code. Nothing here depends on the processor.

use dynasmrt::{DynasmApi, SimpleAssembler};

use super::machine::{self, FRAME, FRAME_POINTER, INPUT, SCRATCH, STACK_POINTER};
use crate::abi::Register::{Int, Vector, X87};
use crate::abi::{How, Location, Move, Plan, Register};
use crate::types::Scalar;

/// The smallest guard page.
pub const PAGE: u32 = 4096;

/// Longer copies are loops.
const UNROLLED: u32 = 256;

/// The return address and the saved frame pointer lie between a frame and its stack arguments.
const FRAME_RECORD: i32 = 16;

/// A place in memory: a general register and an offset.
#[derive(Clone, Copy)]
pub struct Mem {
    pub base: u8,
    pub offset: i32,
}

impl Mem {
    pub fn at(base: u8, offset: usize) -> Self {
        Self { base, offset: offset as i32 }
    }

    pub fn plus(self, bytes: u32) -> Self {
        Self { offset: self.offset + bytes as i32, ..self }
    }
}

/// Where a stub finds an argument.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// In a frame's slot.
    Slot(Mem),
    /// Behind the pointer at this place, with nothing readable after it. This clobbers `FRAME`.
    Behind(Mem),
    /// In the `Value` at this place, which has been checked.
    Value(Scalar, Mem),
    /// In a frame's slot that outlives the stub and never changes. This clobbers `FRAME`.
    Constant(&'a [u8]),
}

/// How many bytes one instruction moves for `part`, which may run on into the padding of a slot.
pub fn width(part: &Move) -> u32 {
    if matches!(part.location, Location::Register(X87(_))) { part.size } else { part.size.next_power_of_two() }
}

/// Whether `part` goes to the stack as the word that `fetch` makes of it, and not as a copy of bytes.
fn is_whole_word(part: &Move, source: Source) -> bool {
    matches!(part.how, How::SignExtended | How::ZeroExtended) || matches!(source, Source::Value(..)) || part.size == 8
}

/// Where the address of a result in memory is passed.
pub fn result_address(plan: &Plan) -> Option<u8> {
    match plan.result[..] {
        [Move { how: How::Indirect { .. }, location: Location::Register(Int(register)), .. }] => Some(register),
        _ => None,
    }
}

/// Code in the making. The processor's own file adds its instructions.
pub struct Assembler(pub(super) SimpleAssembler);

impl Assembler {
    pub fn new() -> Self {
        Self(SimpleAssembler { ops: Vec::with_capacity(512) })
    }

    pub fn here(&self) -> usize {
        self.0.ops.len()
    }

    pub fn align(&mut self, to: usize) {
        self.0.align(to, machine::FILLER);
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.ops
    }

    /// Copies exactly `size` bytes. Words, not vectors, since the source was likely just stored as words.
    pub fn copy(&mut self, to: Mem, from: Mem, size: u32) {
        if size > UNROLLED {
            return self.copy_long(to, from, size);
        }
        let mut done = 0;
        while done < size {
            let step = 1 << (size - done).min(8).ilog2();
            self.load(Int(SCRATCH), from.plus(done), step, false);
            self.store(to.plus(done), Int(SCRATCH), step);
            done += step;
        }
    }

    /// The place of the bytes of `source`.
    fn locate(&mut self, source: Source) -> Mem {
        match source {
            Source::Slot(place) => return place,
            Source::Value(_, value) => return value.plus(8),
            Source::Behind(pointer) => self.load(Int(FRAME), pointer, 8, false),
            Source::Constant(bytes) => self.constant(FRAME, bytes.as_ptr().expose_provenance() as u64),
        }
        Mem::at(FRAME, 0)
    }

    /// Puts the bytes of `part` in `to`.
    pub fn fetch(&mut self, to: Register, part: &Move, source: Source) {
        match (source, to) {
            (Source::Value(Scalar::Address, value), Int(to)) => self.load_address_value(to, value),
            (Source::Value(Scalar::Single, value), _) => {
                let narrowed = self.load_narrowed(if let Vector(to) = to { Some(to) } else { None }, value.plus(8));
                self.transfer(to, Vector(narrowed));
            }
            (Source::Constant(bytes), _) if part.size <= 8 => {
                let mut word = [0; 8];
                word[..part.size as usize].copy_from_slice(&bytes[part.offset as usize..][..part.size as usize]);
                let (word, spare) = (u64::from_le_bytes(word), 64 - 8 * part.size);
                let word = if part.how == How::SignExtended { ((word << spare) as i64 >> spare) as u64 } else { word };
                let through = if let Int(to) = to { to } else { FRAME };
                self.constant(through, word);
                self.transfer(to, Int(through));
            }
            _ => {
                let place = self.locate(source).plus(part.offset);
                self.load(to, place, width(part), part.how == How::SignExtended);
            }
        }
    }

    /// Runs the plan's arguments forward: fills the outgoing stack area, and then the registers.
    pub fn pass_arguments<'a>(&mut self, plan: &Plan, source: impl Fn(usize) -> Source<'a>) {
        let outgoing = |offset: u32| Mem::at(STACK_POINTER, offset as usize);
        for part in &plan.arguments {
            let source = source(part.argument.into());
            match (part.how, part.location) {
                (How::Indirect { copy }, location) => {
                    let from = self.locate(source);
                    self.copy(outgoing(copy), from, part.size);
                    if let Location::Stack(offset) = location {
                        self.address(SCRATCH, outgoing(copy));
                        self.store(outgoing(offset), Int(SCRATCH), 8);
                    }
                }
                (_, Location::Stack(offset)) if is_whole_word(part, source) => {
                    self.fetch(Int(SCRATCH), part, source);
                    self.store(outgoing(offset), Int(SCRATCH), 8);
                }
                (_, Location::Stack(offset)) => {
                    let from = self.locate(source).plus(part.offset);
                    self.copy(outgoing(offset), from, part.size);
                }
                (_, Location::Register(_)) => {}
            }
        }
        for part in &plan.arguments {
            match (part.how, part.location) {
                (How::Indirect { copy }, Location::Register(Int(to))) => self.address(to, outgoing(copy)),
                (_, Location::Register(to)) => self.fetch(to, part, source(part.argument.into())),
                (_, Location::Stack(_)) => {}
            }
        }
        self.count_vectors(plan);
    }

    pub fn count_vectors(&mut self, plan: &Plan) {
        if let Some(count) = plan.vector_count {
            self.constant(INPUT, count.into());
        }
    }

    /// Runs the plan's arguments backward, into the slots that `slot` gives. It clobbers `FRAME`.
    pub fn take_arguments(&mut self, plan: &Plan, slot: impl Fn(usize) -> Mem) {
        let parts = || plan.arguments.iter().filter(|part| part.size > 0);
        for part in parts() {
            if let Location::Register(from) = part.location {
                // An address waits in the slot of its value until the registers are free.
                let size = if matches!(part.how, How::Indirect { .. }) { 8 } else { width(part) };
                self.store(slot(part.argument.into()).plus(part.offset), from, size);
            }
        }
        for part in parts() {
            let to = slot(part.argument.into()).plus(part.offset);
            let from = match part.location {
                Location::Stack(offset) => Mem { base: FRAME_POINTER, offset: FRAME_RECORD }.plus(offset),
                Location::Register(_) => to,
            };
            match (part.how, part.location) {
                (How::Indirect { .. }, _) => {
                    let from = self.locate(Source::Behind(from));
                    self.copy(to, from, part.size);
                }
                (_, Location::Stack(_)) => self.copy(to, from, part.size),
                (_, Location::Register(_)) => {}
            }
        }
    }

    /// Stores a result that came back in registers.
    pub fn take_result(&mut self, plan: &Plan, to: Mem) {
        if let [low @ Move { offset: 0, size: 8, .. }, high @ Move { offset: 8, size: 8, .. }] = &plan.result[..]
            && let (Location::Register(low), Location::Register(high)) = (low.location, high.location)
        {
            return self.store_pair(to, low, high);
        }
        for part in &plan.result {
            if let Location::Register(from) = part.location {
                self.store(to.plus(part.offset), from, width(part));
            }
        }
    }

    /// Loads a result into its registers: the last first, so that `st0` ends on top of the x87 stack.
    pub fn pass_result(&mut self, plan: &Plan, from: Mem) {
        for part in plan.result.iter().rev() {
            if let Location::Register(to) = part.location {
                self.fetch(to, part, Source::Slot(from));
            }
        }
    }

    /// Copies a result to the caller's memory, whose address was kept at `address`.
    pub fn pass_result_in_memory(&mut self, address: Mem, from: Mem, size: usize) {
        let to = self.locate(Source::Behind(address));
        self.copy(to, from, size as u32);
        if let Some(register) = machine::RETURNED_ADDRESS {
            self.transfer(Int(register), Int(FRAME));
        }
    }
}
