//! What the classifiers share: the registers and stack used so far, and the moves made.

use super::shape::too_much_stack;
use super::survey::{self, Memo};
use super::{How, Location, Move, Plan, Register, Shape, aapcs64, sysv64, win64};
use crate::error::{Result, error};
use crate::target::Convention;
use crate::types::{Type, limits};

/// The stack pointer is a multiple of this at every call, in every convention.
const STACK_ALIGN: usize = 16;

/// How much of each resource the arguments so far have taken.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Used {
    /// General registers. Under Win64, register slots of either kind.
    pub ints: usize,
    pub vectors: usize,
    /// Bytes of stack.
    pub stack: usize,
}

impl Used {
    /// Every register, and no stack.
    pub fn all_registers(convention: Convention) -> Self {
        Self { ints: super::int_argument_registers(convention).len(), vectors: 8, stack: 0 }
    }
}

/// Where an argument stands in its call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    /// In a function with no `...`.
    Plain,
    /// Before the `...`.
    Fixed,
    /// After the `...`.
    Extra,
}

/// Places arguments one by one. The types that it is given must outlive it, since it remembers them by address.
pub(crate) struct Planner {
    convention: Convention,
    pub used: Used,
    pub moves: Vec<Move>,
    argument: u16,
    stack_align: usize,
    empties: Memo<(), bool>,
    pub(super) classes: sysv64::Known,
    pub(super) homogeneous: aapcs64::Known,
}

impl Planner {
    pub fn new(convention: Convention, used: Used) -> Self {
        Self {
            convention,
            used,
            moves: Vec::new(),
            argument: 0,
            stack_align: STACK_ALIGN,
            empties: Memo::default(),
            classes: Memo::default(),
            homogeneous: Memo::default(),
        }
    }

    /// Adds the moves of the next argument.
    #[inline]
    pub fn place(&mut self, ty: &Type, position: Position) -> Result<()> {
        match self.convention {
            Convention::Sysv64 => sysv64::argument(self, ty),
            Convention::Win64 => win64::argument(self, ty, position),
            Convention::Aapcs64 => aapcs64::argument(self, ty, position),
        }
    }

    pub(super) fn plan(shape: &Shape) -> Result<Plan> {
        let signature = shape.signature();
        let convention = (signature.convention())
            .ok_or_else(|| error!(Unsupported, "the calling convention of this processor is not known"))?;
        let stack = if convention == Convention::Win64 { win64::SHADOW_SPACE } else { 0 };
        let mut planner = Self::new(convention, Used { stack, ..Used::default() });
        let classify_result = match convention {
            Convention::Sysv64 => sysv64::result,
            Convention::Win64 => win64::result,
            Convention::Aapcs64 => aapcs64::result,
        };
        if shape.result().size() > 0 {
            classify_result(&mut planner, shape.result()).map_err(|error| error.within("the result"))?;
        }
        planner.finish(shape)
    }

    /// Plans the arguments as if no register were left, which is how a `va_list` of our own holds them.
    pub fn stack_only(shape: &Shape, convention: Convention) -> Result<Plan> {
        Self::new(convention, Used::all_registers(convention)).finish(shape)
    }

    /// Places the arguments. The moves so far are the result's.
    fn finish(mut self, shape: &Shape) -> Result<Plan> {
        let convention = self.convention;
        let result = std::mem::replace(&mut self.moves, Vec::with_capacity(shape.arguments().len()));
        let fixed = shape.signature().fixed_params();
        for (index, slot) in shape.arguments().iter().enumerate() {
            let position = match fixed {
                None => Position::Plain,
                Some(fixed) if index < fixed => Position::Fixed,
                Some(_) => Position::Extra,
            };
            self.argument = index as u16;
            self.place(&slot.ty, position).map_err(|error| error.within(format_args!("argument {}", index + 1)))?;
        }
        self.reserve_copies(shape)?;
        let counts_vectors = convention == Convention::Sysv64 && fixed.is_some();
        Ok(Plan {
            convention,
            arguments: self.moves,
            result,
            stack_size: self.used.stack.next_multiple_of(STACK_ALIGN) as u32,
            stack_align: self.stack_align as u32,
            vector_count: counts_vectors.then_some(self.used.vectors as u8),
        })
    }

    /// Copies lie above the arguments, so they get their places last.
    fn reserve_copies(&mut self, shape: &Shape) -> Result<()> {
        for index in 0..self.moves.len() {
            if let Move { how: How::Indirect { .. }, argument, .. } = self.moves[index] {
                let ty = &shape.arguments()[usize::from(argument)].ty;
                let align = ty.align().max(survey::own_align(ty)).max(STACK_ALIGN);
                let copy = self.reserve(ty.size().next_multiple_of(STACK_ALIGN), align)?;
                self.moves[index].how = How::Indirect { copy };
            }
        }
        Ok(())
    }

    /// Takes `size` bytes of stack, and gives their offset.
    pub(super) fn reserve(&mut self, size: usize, align: usize) -> Result<u32> {
        let offset = self.used.stack.next_multiple_of(align);
        if offset.saturating_add(size).max(align) > limits::STACK_BYTES {
            return Err(too_much_stack());
        }
        self.used.stack = offset + size;
        self.stack_align = self.stack_align.max(align);
        Ok(offset as u32)
    }

    /// Takes whole words of stack.
    pub(super) fn stack_words(&mut self, size: usize, align: usize) -> Result<Location> {
        self.reserve(size.next_multiple_of(8), align.max(8)).map(Location::Stack)
    }

    pub(super) fn push(&mut self, ty: &Type, location: Location, how: How) {
        self.moves.push(Move { argument: self.argument, offset: 0, size: ty.size() as u32, location, how });
    }

    /// Moves a whole value, extending it if it is a narrow integer.
    #[inline]
    pub(super) fn whole(&mut self, ty: &Type, location: Location) {
        let how = match ty.as_int().filter(|_| ty.size() < 8) {
            Some(int) if int.signed => How::SignExtended,
            Some(_) => How::ZeroExtended,
            None => How::Bytes,
        };
        self.push(ty, location, how);
    }

    /// Moves up to `size` bytes of a value, from `offset`.
    #[inline]
    pub(super) fn part(&mut self, ty: &Type, offset: usize, size: usize, register: Register) {
        let location = Location::Register(register);
        if offset == 0 && size >= ty.size() {
            return self.whole(ty, location);
        }
        let (offset, size) = (offset as u32, size.min(ty.size() - offset) as u32);
        self.moves.push(Move { argument: self.argument, offset, size, location, how: How::Bytes });
    }

    /// Passes the address of a value.
    pub(super) fn indirect(&mut self, ty: &Type, location: Location) {
        self.push(ty, location, How::Indirect { copy: 0 });
    }

    pub(super) fn is_empty(&mut self, ty: &Type) -> bool {
        survey::is_empty(ty, &mut self.empties)
    }
}
