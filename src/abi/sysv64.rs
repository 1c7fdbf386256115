//! System V x86-64, as gcc reads its psABI: each eightbyte of a value gets a class, and each class a register.

use super::planner::Planner;
use super::survey::{self, Memo};
use super::{Location, Register};
use crate::error::Result;
use crate::types::{Array, FloatFormat, Kind, Length, Member, Record, RecordKind, Storage, Text, Type};

/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
pub(crate) const INT_ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
/// `rax` and `rdx`.
const INT_RESULTS: [u8; 2] = [0, 2];
const VECTOR_ARGUMENTS: usize = 8;
/// No register is wider than this, so any larger value is in memory.
const WIDEST: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Padding,
    Integer,
    Sse,
    /// The next eightbyte of the vector register before it.
    SseUp,
    X87,
    X87Up,
    Memory,
}

use Class::{Integer, Memory, Padding, Sse, SseUp, X87, X87Up};

/// The classes of the eightbytes that a value touches.
#[derive(Clone, Copy)]
pub(super) struct Classes {
    all: [Class; WIDEST / 8 + 1],
    count: usize,
}

/// The classes of records at each offset. `None` is the class MEMORY.
pub(super) type Known = Memo<usize, Option<Classes>>;

pub(super) fn argument(planner: &mut Planner, ty: &Type) -> Result<()> {
    if let Some(register) = word_register(planner, ty) {
        planner.whole(ty, Location::Register(register));
        return Ok(());
    }
    if let Some(classes) = classify_whole(planner, ty)? {
        let (ints, vectors) = (planner.used.ints + classes.of(Integer), planner.used.vectors + classes.of(Sse));
        if ints <= INT_ARGUMENTS.len() && vectors <= VECTOR_ARGUMENTS && classes.of(X87) == 0 {
            assign(planner, ty, &classes, &INT_ARGUMENTS[planner.used.ints..], planner.used.vectors as u8);
            (planner.used.ints, planner.used.vectors) = (ints, vectors);
            return Ok(());
        }
    }
    if !planner.is_empty(ty) {
        let location = planner.stack_words(ty.size(), survey::own_align(ty))?;
        if ty.size() > 0 {
            planner.whole(ty, location);
        }
    }
    Ok(())
}

/// Takes a register for the commonest arguments, which need no classes: scalars of one word.
#[inline]
fn word_register(planner: &mut Planner, ty: &Type) -> Option<Register> {
    let used = &mut planner.used;
    let (register, count) = match ty.kind() {
        _ if ty.size() > 8 => return None,
        Kind::Float(_) if used.vectors < VECTOR_ARGUMENTS => (Register::Vector(used.vectors as u8), &mut used.vectors),
        _ if ty.as_int().is_some() || ty.is_pointer() => {
            (Register::Int(*INT_ARGUMENTS.get(used.ints)?), &mut used.ints)
        }
        _ => return None,
    };
    *count += 1;
    Some(register)
}

pub(super) fn result(planner: &mut Planner, ty: &Type) -> Result<()> {
    if matches!(ty.kind(), Kind::Complex(float) if float.format == FloatFormat::X87) {
        planner.part(ty, 0, 10, Register::X87(0));
        planner.part(ty, 16, 10, Register::X87(1));
    } else if let Some(classes) = classify_whole(planner, ty)? {
        assign(planner, ty, &classes, &INT_RESULTS, 0);
    } else if !planner.is_empty(ty) {
        planner.indirect(ty, Location::Register(Register::Int(INT_ARGUMENTS[0])));
        planner.used.ints = 1;
    }
    Ok(())
}

#[inline]
fn assign(planner: &mut Planner, ty: &Type, classes: &Classes, mut ints: &[u8], mut vector: u8) {
    for (index, class) in classes.all[..classes.count].iter().enumerate() {
        match class {
            Integer => {
                planner.part(ty, index * 8, 8, Register::Int(ints[0]));
                ints = &ints[1..];
            }
            Sse => {
                let size = if classes.all[index + 1] == SseUp { 16 } else { 8 };
                planner.part(ty, index * 8, size, Register::Vector(vector));
                vector += 1;
            }
            X87 => planner.part(ty, 0, 10, Register::X87(0)),
            Padding | SseUp | X87Up | Memory => {}
        }
    }
}

#[inline]
fn classify_whole(planner: &mut Planner, ty: &Type) -> Result<Option<Classes>> {
    let classes = classify(ty, 0, &mut planner.classes);
    if ty.size() > 16 && (classes.is_some() || matches!(ty.kind(), Kind::Vector(_))) {
        return Err(survey::wide_vector(ty));
    }
    Ok(classes)
}

/// The classes of a value that lies `offset` bytes into an argument.
#[inline]
fn classify(ty: &Type, offset: usize, known: &mut Known) -> Option<Classes> {
    let size = ty.size();
    if size > WIDEST {
        return None;
    }
    let blank = Classes { all: [Padding; _], count: (offset % 8 + size).div_ceil(8) };
    let scalar = |align: usize, first, rest| (offset & (align - 1) == 0).then(|| blank.filled(first, rest));
    match ty.kind() {
        Kind::Float(float) if float.format == FloatFormat::X87 => scalar(16, X87, X87Up),
        Kind::Float(_) => scalar(size, Sse, SseUp),
        Kind::Complex(_) if size > 16 => None,
        // gcc takes one that does not start an eightbyte to reach into the next.
        Kind::Complex(_) if !offset.is_multiple_of(8) => scalar(size / 2, Sse, Sse).map(|_| Classes::pair(Sse)),
        Kind::Complex(_) => scalar(size / 2, Sse, Sse),
        Kind::Vector(lanes) => match lanes.element.kind() {
            Kind::Float(float) if float.format.size() == 16 || survey::is_lone_float_lane(ty) => None,
            Kind::Int(_) if size < 8 => scalar(size, Integer, Integer),
            Kind::Int(_) if size > 16 && lanes.element.size() == 16 => None,
            _ => scalar(size, Sse, SseUp),
        },
        Kind::Record(_) | Kind::Array(_) if blank.count == 0 => Some(blank),
        Kind::Record(record) => classify_record(record, offset, blank, known),
        Kind::Array(array) => classify_array(array, offset, blank, known),
        Kind::Text(Text { storage: Storage::Inline { .. }, .. }) if blank.count == 0 => Some(blank),
        Kind::Text(Text { storage: Storage::Inline { .. }, .. }) => {
            scalar(ty.natural_align(), Integer, Integer)?.cleaned()
        }
        _ => scalar(size, Integer, Integer),
    }
}

/// Only the first element is looked at. Its classes repeat.
fn classify_array(array: &Array, offset: usize, mut classes: Classes, known: &mut Known) -> Option<Classes> {
    let element = classify(&array.element, offset, known)?;
    for index in 0..classes.count {
        classes.all[index] = element.all[index % element.count.max(1)];
    }
    classes.cleaned()
}

fn classify_record(record: &Record, offset: usize, mut classes: Classes, known: &mut Known) -> Option<Classes> {
    known.answer(record, offset % WIDEST, |known| {
        for member in record.declared() {
            if matches!(member.ty().kind(), Kind::Array(array) if !matches!(array.length, Length::Fixed(_))) {
                continue;
            }
            let start = offset + member.offset();
            let inner = match member.bits() {
                Some(_) => classify_bitfield(record, member, start)?,
                None => classify(member.ty(), start, known)?,
            };
            let first = (offset % 8 + member.offset()) / 8;
            for (class, other) in classes.all[..classes.count].iter_mut().skip(first).zip(&inner.all[..inner.count]) {
                *class = merge(*class, *other);
            }
        }
        classes.cleaned()
    })
}

/// Bitfields are integers. gcc treats some as ordinary members, which a packed parent can misalign.
fn classify_bitfield(record: &Record, member: &Member, start: usize) -> Option<Classes> {
    let bits = member.bits()?;
    let width = usize::from(bits.width);
    let fills_a_type = width >= 8 && width.is_power_of_two() && bits.skip == 0;
    let ordinary = record.kind() == RecordKind::Union
        || (fills_a_type && member.offset().is_multiple_of(width / 8) && !record.is_packed() && !member.is_packed());
    let size = match width {
        _ if ordinary => width.div_ceil(8).next_power_of_two(),
        0 => return Some(Classes { all: [Padding; _], count: 0 }),
        _ => member.extent(),
    };
    let classes = Classes { all: [Integer; _], count: (start % 8 + size).div_ceil(8) };
    (!ordinary || start.is_multiple_of(size)).then_some(classes)
}

fn merge(a: Class, b: Class) -> Class {
    match (a, b) {
        _ if a == b => a,
        (Padding, other) | (other, Padding) => other,
        (Memory, _) | (_, Memory) => Memory,
        (Integer, _) | (_, Integer) => Integer,
        (X87 | X87Up, _) | (_, X87 | X87Up) => Memory,
        _ => Sse,
    }
}

impl Classes {
    fn pair(class: Class) -> Self {
        Self { all: [Padding; _], count: 2 }.filled(class, class)
    }

    #[inline]
    fn filled(mut self, first: Class, rest: Class) -> Self {
        self.all[0] = first;
        for index in 1..self.count {
            self.all[index] = rest;
        }
        self
    }

    /// How many of the first two eightbytes have `class`. Only a refused vector has more.
    #[inline]
    fn of(&self, class: Class) -> usize {
        usize::from(self.all[0] == class) + usize::from(self.all[1] == class)
    }

    /// The psABI's "post merger cleanup".
    fn cleaned(mut self) -> Option<Self> {
        let classes = &mut self.all[..self.count];
        if classes.len() > 2 && (classes[0] != Sse || classes[1..].iter().any(|class| *class != SseUp)) {
            return None;
        }
        let mut before = Padding;
        for class in classes {
            match *class {
                Memory => return None,
                X87Up if before != X87 => return None,
                SseUp if !matches!(before, Sse | SseUp) => *class = Sse,
                _ => {}
            }
            before = *class;
        }
        Some(self)
    }
}
