//! The kinds of stub: calls from a frame, from `Value`s and from pointers; callbacks; and binds.
//! Each function gives the offset of its entry point.

use std::ffi::c_void;

use smallvec::SmallVec;

use super::emit::{Assembler, Mem, Source, result_address, width};
use super::machine::{
    DISPLACED, FRAME, FRAME_POINTER, INPUT, PARAMETERS, RECEIVER, RETURNS_FLOATS, STACK_POINTER, TAGGED, TARGET,
    WIN64_PRESERVED,
};
use crate::abi::Register::{self, Int, Vector};
use crate::abi::{How, Location, Move, Plan, Shape};
use crate::frame::shortcuts::Returns;
use crate::target::Convention;
use crate::types::{Address, Kind, Role, Scalar};
use crate::value::Value;

/// The one word that a stub keeps across its call, and the room that it takes.
const KEPT: Mem = Mem { base: FRAME_POINTER, offset: -8 };
const KEPT_SIZE: u32 = 16;

/// What becomes of a call's result.
#[derive(Clone, Copy, PartialEq)]
enum Sink {
    /// It stays in its registers, or the callee writes it in place.
    Left,
    /// It is stored where the stub's first parameter points.
    Stored,
    /// It is returned as the payload of its `Value`, in the general registers.
    Widened(Scalar),
}

/// A call of the second parameter, with the first in `FRAME` and the third in `INPUT`.
fn call<'a>(code: &mut Assembler, plan: &Plan, sink: Sink, sources: &[Source<'a>]) {
    let in_memory = result_address(plan);
    let stores = sink == Sink::Stored && in_memory.is_none() && !plan.result.is_empty();
    let framed = stores || plan.stack_size > 0 || matches!(sink, Sink::Widened(_));
    if framed {
        code.enter(plan.stack_size + if stores { KEPT_SIZE } else { 0 }, plan.stack_align);
    }
    let [frame, target, input] = PARAMETERS.map(Int);
    // Copies may clobber the register for the result's address, so it is set last if `FRAME` lasts.
    let keeps_frame = !sources.iter().any(|source| matches!(source, Source::Behind(_)));
    if stores {
        code.store(KEPT, frame, 8);
    }
    if in_memory.is_some() || sources.iter().any(|source| matches!(source, Source::Slot(_))) {
        code.transfer(Int(FRAME), frame);
    }
    code.transfer(Int(TARGET), target);
    if sources.iter().any(|source| matches!(source, Source::Value(..) | Source::Behind(_))) {
        code.transfer(Int(INPUT), input);
    }
    if let Some(register) = in_memory.filter(|_| !keeps_frame) {
        code.transfer(Int(register), Int(FRAME));
    }
    code.pass_arguments(plan, |index| sources[index]);
    if let Some(register) = in_memory.filter(|_| keeps_frame) {
        code.transfer(Int(register), Int(FRAME));
    }
    if !framed {
        return code.jump(TARGET);
    }
    code.call(TARGET);
    if stores {
        code.load(Int(FRAME), KEPT, 8, false);
        code.take_result(plan, Mem::at(FRAME, 0));
    }
    if let Sink::Widened(scalar) = sink {
        code.tag_result(scalar);
        code.transfer(Int(TAGGED[0]), Int(TAGGED[1]));
    }
    code.leave();
}

type Sources<'a> = SmallVec<[Source<'a>; 16]>;

/// A [`FrameEntry`](crate::frame::shortcuts::FrameEntry). Where it can, it jumps to the function.
pub fn from_frame(code: &mut Assembler, shape: &Shape, plan: &Plan) -> (usize, Returns) {
    let returns = match plan.result[..] {
        [Move { how: How::Indirect { .. }, .. }] => Returns::InFrame,
        [Move { location: Location::Register(Int(0)), offset: 0, .. }] => Returns::Word,
        [Move { location: Location::Register(Vector(0)), offset: 0, size: ..=8, .. }] if RETURNS_FLOATS => {
            Returns::Float
        }
        _ => Returns::InFrame,
    };
    let entry = code.here();
    let sources: Sources = shape.arguments().iter().map(|slot| Source::Slot(Mem::at(FRAME, slot.offset))).collect();
    call(code, plan, if returns == Returns::InFrame { Sink::Stored } else { Sink::Left }, &sources);
    (entry, returns)
}

/// A [`ValuesEntry`](crate::frame::shortcuts::ValuesEntry).
pub fn from_values(code: &mut Assembler, shape: &Shape, plan: &Plan) -> usize {
    let reject = code.here();
    code.constant(TARGET, crate::activity::reject as *const c_void as u64);
    code.jump(TARGET);
    code.align(16);
    let (entry, mut sources, mut value) = (code.here(), Sources::new(), 0);
    for (param, slot) in shape.signature().params().iter().zip(shape.arguments()) {
        sources.push(match (Scalar::of_argument(param.ty(), slot), param.ty().kind()) {
            (Some(scalar), _) => {
                code.check_value(scalar, Mem::at(PARAMETERS[2], value), reject);
                Source::Value(scalar, Mem::at(INPUT, value))
            }
            (None, Kind::Address(Address { role: Role::Null, .. })) => Source::Constant(&[0; 8]),
            (None, _) => Source::Slot(Mem::at(FRAME, slot.offset)),
        });
        value += param.value_count() * size_of::<Value>();
    }
    let sink = match shape.result().word() {
        Some(Scalar::Double) if RETURNS_FLOATS => Sink::Left,
        Some(scalar @ (Scalar::Double | Scalar::Single | Scalar::Bool)) => Sink::Widened(scalar),
        Some(_) => Sink::Left,
        None => Sink::Stored,
    };
    call(code, plan, sink, &sources);
    entry
}

/// A call from an array of pointers to its arguments, unless a value has a size that
/// one instruction cannot move without touching the bytes after it.
pub fn from_pointers(code: &mut Assembler, shape: &Shape, plan: &Plan) -> Option<usize> {
    let exact = |part: &Move| match (part.how, part.location) {
        (How::Indirect { .. }, _) | (_, Location::Stack(_)) => true,
        (_, Location::Register(_)) => width(part) == part.size,
    };
    // The address of a result in memory must wait in its register, where copies would clobber it.
    let waits_safely = result_address(plan).is_none() || plan.stack_size == 0;
    (waits_safely && plan.arguments.iter().chain(&plan.result).all(exact)).then(|| {
        let entry = code.here();
        let sources: Sources =
            (0..shape.arguments().len()).map(|index| Source::Behind(Mem::at(INPUT, 8 * index))).collect();
        call(code, plan, Sink::Stored, &sources);
        entry
    })
}

/// The frame of a stub that C calls: from the stack pointer up, `below` bytes of its own, then a frame of
/// the incoming arguments, then the registers that the caller expects back.
struct Incoming {
    frame: Mem,
    preserved: &'static [Register],
}

impl Incoming {
    fn enter(code: &mut Assembler, shape: &Shape, plan: &Plan, below: u32, align: u32) -> Self {
        let preserved = if plan.convention == Convention::Win64 { WIN64_PRESERVED } else { &[] };
        let this = Self { frame: Mem::at(STACK_POINTER, below as usize), preserved };
        code.enter(
            below + shape.frame_size().next_multiple_of(16) as u32 + 16 * preserved.len() as u32 + KEPT_SIZE,
            align,
        );
        this.saved().for_each(|(register, place, size)| code.store(place, register, size));
        if let Some(register) = result_address(plan) {
            code.store(KEPT, Int(register), 8);
        }
        code.take_arguments(plan, |index| this.frame.plus(shape.arguments()[index].offset as u32));
        this
    }

    fn saved(&self) -> impl Iterator<Item = (Register, Mem, u32)> {
        self.preserved.iter().zip(1..).map(|(&register, nth)| {
            let place = Mem { base: FRAME_POINTER, offset: -(KEPT_SIZE as i32) - 16 * nth };
            (register, place, if matches!(register, Int(_)) { 8 } else { 16 })
        })
    }

    fn leave(self, code: &mut Assembler) {
        self.saved().for_each(|(register, place, size)| code.load(register, place, size, false));
        code.leave();
    }
}

/// Where a trampoline jumps: it fills a frame, and passes it to the receiver. Just below the frame
/// it writes a `Value` for each of `scalars`, which are all the arguments or none.
pub fn callback(code: &mut Assembler, shape: &Shape, plan: &Plan, scalars: &[Scalar]) -> usize {
    let entry = code.here();
    code.transfer(Int(TARGET), Int(RECEIVER));
    if plan.arguments.iter().any(|part| part.location == Location::Register(Int(RECEIVER))) {
        code.transfer(Int(RECEIVER), Int(DISPLACED));
    }
    let (below, align) = (size_of::<Value>() * scalars.len(), shape.frame_align().max(16));
    let incoming = Incoming::enter(code, shape, plan, below as u32, align as u32);
    for (nth, (&scalar, slot)) in scalars.iter().zip(shape.arguments()).enumerate() {
        let value = Mem::at(STACK_POINTER, nth * size_of::<Value>());
        let (from, size) = (incoming.frame.plus(slot.offset as u32), slot.ty.size() as u32);
        if matches!(scalar, Scalar::U64 | Scalar::Address | Scalar::Single | Scalar::Bool) {
            code.load(if scalar == Scalar::Single { Vector(0) } else { Int(0) }, from, size, false);
            code.tag_result(scalar);
        } else {
            code.load(Int(TAGGED[1]), from, size, scalar.narrow_int().is_some_and(|(_, signed)| signed));
            code.constant(TAGGED[0], scalar.value_tag());
        }
        code.store(value, Int(TAGGED[0]), 8);
        code.store(value.plus(8), Int(TAGGED[1]), 8);
    }
    code.transfer(Int(PARAMETERS[0]), Int(TARGET));
    code.address(PARAMETERS[1], incoming.frame);
    code.load(Int(TARGET), Mem::at(TARGET, 0), 8, false);
    code.call(TARGET);
    match result_address(plan) {
        Some(_) => code.pass_result_in_memory(KEPT, incoming.frame, shape.result().size()),
        None => code.pass_result(plan, incoming.frame),
    }
    incoming.leave(code);
    entry
}

/// A function of the `outer` shape that calls `function`, of the `inner` one. Each of its arguments
/// is a constant, or else the next argument of the stub.
pub fn bound(
    code: &mut Assembler,
    (outer, outer_plan): (&Shape, &Plan),
    inner: &Plan,
    constants: &[Option<&[u8]>],
    function: *const c_void,
) -> usize {
    let entry = code.here();
    let function = function.expose_provenance() as u64;
    if let Some(pairs) = register_pairs(outer_plan, inner, constants) {
        // Constants only push the other arguments to later registers, so the last moves first.
        for (to, from) in pairs.into_iter().rev() {
            code.transfer(to, from);
        }
        for part in &inner.arguments {
            if let (Some(bytes), Location::Register(to)) = (constants[usize::from(part.argument)], part.location) {
                code.fetch(to, part, Source::Constant(bytes));
            }
        }
        code.count_vectors(inner);
        code.constant(TARGET, function);
        code.jump(TARGET);
        return entry;
    }
    let incoming = Incoming::enter(code, outer, outer_plan, inner.stack_size, inner.stack_align);
    let mut slots = outer.arguments().iter().map(|slot| Source::Slot(incoming.frame.plus(slot.offset as u32)));
    let sources: Sources =
        constants.iter().filter_map(|bytes| bytes.map(Source::Constant).or_else(|| slots.next())).collect();
    code.pass_arguments(inner, |index| sources[index]);
    if let Some(register) = result_address(inner) {
        code.load(Int(register), KEPT, 8, false);
    }
    code.constant(TARGET, function);
    code.call(TARGET);
    incoming.leave(code);
    entry
}

/// Where each incoming register goes, if the stub needs no frame: whatever is on the stack is
/// already where the function wants it, and no constant goes there.
fn register_pairs(outer: &Plan, inner: &Plan, constants: &[Option<&[u8]>]) -> Option<Vec<(Register, Register)>> {
    let (mut incoming, mut pairs) = (outer.arguments.iter(), Vec::new());
    for part in &inner.arguments {
        if constants[usize::from(part.argument)].is_some() {
            if matches!(part.how, How::Indirect { .. }) || matches!(part.location, Location::Stack(_)) {
                return None;
            }
            continue;
        }
        let from =
            incoming.next().filter(|from| (from.offset, from.size, from.how) == (part.offset, part.size, part.how))?;
        match (part.location, from.location) {
            (Location::Register(to @ Int(_)), Location::Register(from @ Int(_)))
            | (Location::Register(to @ Vector(_)), Location::Register(from @ Vector(_))) => pairs.push((to, from)),
            (Location::Stack(to), Location::Stack(from)) if to == from => {}
            _ => return None,
        }
    }
    let clobbers = |(at, (to, from)): (usize, &(Register, Register))| {
        to != from && pairs[..at].iter().any(|(_, earlier)| earlier == to)
    };
    let same_stack = (inner.stack_size, inner.stack_align) == (outer.stack_size, outer.stack_align);
    (same_stack && incoming.next().is_none() && !pairs.iter().enumerate().any(clobbers)).then_some(pairs)
}
