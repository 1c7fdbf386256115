//! The Rust function type that has a shape's calling convention, and how a frame fills it.
//!
//! The build script and the program both work this out, and a thunk is used only if they agree.
//! A shape of plain scalars gets the same types in Rust. Any other is lowered by its [`Plan`] to
//! one parameter for each register and each word of the stack.

use std::fmt::Write;

use crate::abi::{How, Location, Move, Plan, Register, Shape, int_argument_registers};
use crate::error::{Result, error};
use crate::target::{Convention, FloatFormat, Target};
use crate::types::{Address, Kind, Role, Type};

/// The largest frame that gets a thunk, since each word on the stack is a parameter.
pub const FRAME_LIMIT: usize = 4096;

const WORD: usize = 8;
const WIN64_SHADOW: usize = 32;

/// A Rust parameter or one register of a result.
#[derive(Clone, Debug)]
pub enum Operand {
    /// A scalar of this Rust type at this offset in the frame.
    Exact(&'static str, usize),
    /// A register or a word of the stack, as this Rust type, and the bytes that lie in it.
    Bytes(&'static str, Vec<Piece>),
    /// A word that holds a scalar of this Rust type, extended.
    Extended(&'static str, usize),
    /// The address of a copy of an argument, which lies at `copy` in a scratch area.
    Copy { offset: usize, size: usize, copy: usize },
    /// The address of the result.
    ResultAddress,
}

/// An offset in the frame, an offset in the operand, and a size.
pub type Piece = (usize, usize, usize);

#[derive(Debug)]
pub struct Recipe {
    /// The name of the convention in Rust.
    pub abi: &'static str,
    pub params: Vec<Operand>,
    /// How many parameters come before the `...` of the Rust type.
    pub fixed: Option<usize>,
    pub result: Vec<Operand>,
    pub result_size: usize,
    /// Whether the result's address travels in a register that only a returned struct reaches.
    pub returns_struct: bool,
    pub frame_size: usize,
    pub frame_align: usize,
}

impl Recipe {
    pub fn of(shape: &Shape) -> Result<Self> {
        if shape.frame_size() > FRAME_LIMIT {
            return Err(error!(Unsupported, "its arguments and result take more than {FRAME_LIMIT} bytes"));
        }
        let signature = shape.signature();
        let abi = match signature.convention().filter(|_| !signature.has_default_convention()) {
            Some(convention) => convention.name(),
            None => "C",
        };
        let mut recipe = Self {
            abi,
            params: Vec::new(),
            fixed: signature.fixed_params(),
            result: Vec::new(),
            result_size: shape.result().size(),
            returns_struct: false,
            frame_size: shape.frame_size(),
            frame_align: shape.frame_align(),
        };
        let params: Option<Vec<_>> = shape.arguments().iter().map(|slot| exact(&slot.ty, slot.offset)).collect();
        let result = match shape.result().kind() {
            Kind::Void => Some(Vec::new()),
            _ => exact(shape.result(), 0).map(|operand| vec![operand]),
        };
        match params.zip(result).filter(|_| recipe.fixed != Some(0)) {
            Some((params, result)) => (recipe.params, recipe.result) = (params, result),
            None => recipe.lower(shape, &Plan::new(shape)?)?,
        }
        Ok(recipe)
    }

    /// As [`of`](Self::of), for a callback, with the offset of the `Pu` that it is found by.
    pub fn of_callback(shape: &Shape) -> Result<(Self, usize)> {
        let is_userdata = |ty: &Type| matches!(ty.kind(), Kind::Address(Address { role: Role::Userdata, .. }));
        let Some(userdata) = shape.arguments().iter().find(|slot| is_userdata(&slot.ty)) else {
            return Err(error!(
                Unsupported,
                "a callback needs a `Pu` parameter, since all of one shape share an address"
            ));
        };
        if shape.signature().fixed_params().is_some() {
            return Err(error!(Unsupported, "Rust cannot define a variadic function"));
        }
        Ok((Self::of(shape)?, userdata.offset))
    }

    /// Equal for two recipes exactly when their thunks are the same.
    pub fn key(&self, userdata: Option<usize>) -> String {
        let Self { abi, fixed, result_size, returns_struct, frame_size, frame_align, .. } = self;
        let mut key = format!("{abi} {fixed:?} {result_size} {returns_struct} {frame_size} {frame_align} {userdata:?}");
        for (mark, operands) in [(" (", &self.params), (" ) ", &self.result)] {
            key.push_str(mark);
            for operand in operands {
                _ = match operand {
                    Operand::Exact(ty, offset) => write!(key, "{ty}@{offset} "),
                    Operand::Bytes(ty, pieces) => write!(key, "{ty}{pieces:?} "),
                    Operand::Extended(ty, offset) => write!(key, "+{ty}@{offset} "),
                    Operand::Copy { offset, size, copy } => write!(key, "&{offset},{size},{copy} "),
                    Operand::ResultAddress => write!(key, "& "),
                };
            }
        }
        key
    }

    fn lower(&mut self, shape: &Shape, plan: &Plan) -> Result<()> {
        if plan.stack_align > 16 {
            return Err(error!(Unsupported, "Rust cannot align the stack to more than 16 bytes for an argument"));
        }
        let mut places =
            Places { convention: plan.convention, ints: Vec::new(), vectors: Vec::new(), stack: Vec::new() };
        for step in &plan.arguments {
            let slot = &shape.arguments()[usize::from(step.argument)];
            places.add(step, slot.offset, slot.ty.size())?;
        }
        for step in &plan.result {
            let piece = vec![(step.offset as usize, 0, step.size as usize)];
            match (step.how, step.location) {
                (How::Indirect { .. }, _) if plan.convention == Convention::Aapcs64 => self.returns_struct = true,
                (How::Indirect { .. }, location) => *places.at(location)? = Operand::ResultAddress,
                (_, Location::Register(Register::Int(_))) => self.result.push(word(step, 0)),
                (_, Location::Register(Register::Vector(_))) => {
                    self.result.push(Operand::Bytes(vector_type(step), piece))
                }
                _ => return Err(error!(Unsupported, "Rust has no type that is returned on the x87 stack")),
            }
        }
        self.params = places.into_params();
        // On AArch64 the plan has said it all. On x86-64 the `...` sets `al`, or doubles a float.
        self.fixed = self.fixed.filter(|_| plan.convention != Convention::Aapcs64).map(|_| 1);
        Ok(())
    }
}

/// The scalar that `ty` is, if Rust has the same.
fn exact(ty: &Type, offset: usize) -> Option<Operand> {
    let is_listed = ty.target() != Target::Unlisted;
    let name = match (ty.kind(), ty.as_int().map(|int| (ty.size(), int.signed))) {
        _ if ty.align() != ty.natural_align() => return None,
        (_, Some((1, signed))) => {
            if signed {
                "i8"
            } else {
                "u8"
            }
        }
        (_, Some((2, signed))) => {
            if signed {
                "i16"
            } else {
                "u16"
            }
        }
        // Some other processors extend these by their sign.
        (_, Some((4, signed))) => {
            if signed || is_listed {
                "i32"
            } else {
                "u32"
            }
        }
        (_, Some((8, _))) => "i64",
        (Kind::Float(float), _) if float.format == FloatFormat::Binary32 => "f32",
        (Kind::Float(float), _) if float.format == FloatFormat::Binary64 => "f64",
        _ if ty.is_pointer() => {
            if is_listed {
                "i64"
            } else {
                "Address"
            }
        }
        _ => return None,
    };
    Some(Operand::Exact(name, offset))
}

fn unused(ty: &'static str) -> Operand {
    Operand::Bytes(ty, Vec::new())
}

fn vector_type(step: &Move) -> &'static str {
    if step.size > 8 { "Vector" } else { "f64" }
}

/// The word that `step` fills from the value at `base` in the frame.
fn word(step: &Move, base: usize) -> Operand {
    let offset = base + step.offset as usize;
    match step.how {
        How::SignExtended => Operand::Extended(["i8", "i16", "i32"][step.size.ilog2() as usize], offset),
        How::ZeroExtended => Operand::Extended(["u8", "u16", "u32"][step.size.ilog2() as usize], offset),
        _ => Operand::Bytes("u64", vec![(offset, 0, step.size as usize)]),
    }
}

/// What travels in each argument register and each word of the stack.
struct Places {
    convention: Convention,
    ints: Vec<Operand>,
    vectors: Vec<Operand>,
    stack: Vec<Operand>,
}

impl Places {
    fn at(&mut self, location: Location) -> Result<&mut Operand> {
        let shadow = if self.convention == Convention::Win64 { WIN64_SHADOW } else { 0 };
        let (operands, index, ty) = match location {
            Location::Register(Register::Int(number)) => {
                let registers = int_argument_registers(self.convention);
                (&mut self.ints, registers.iter().position(|register| *register == number), "u64")
            }
            Location::Register(Register::Vector(number)) => (&mut self.vectors, Some(number.into()), "f64"),
            Location::Stack(offset) => {
                (&mut self.stack, (offset as usize).checked_sub(shadow).map(|at| at / WORD), "u64")
            }
            Location::Register(Register::X87(_)) => (&mut self.ints, None, ""),
        };
        let index = index.ok_or_else(|| error!(Unsupported, "no Rust parameter travels in {location:?}"))?;
        operands.resize(operands.len().max(index + 1), unused(ty));
        Ok(&mut operands[index])
    }

    fn add(&mut self, step: &Move, base: usize, whole_size: usize) -> Result<()> {
        let (offset, size) = (base + step.offset as usize, step.size as usize);
        *self.at(step.location)? = match (step.how, step.location) {
            (How::Indirect { copy }, _) => Operand::Copy { offset: base, size: whole_size, copy: copy as usize },
            (How::Bytes, Location::Stack(start)) => return self.add_to_stack(start as usize, offset, size),
            (_, Location::Register(Register::Vector(_))) => Operand::Bytes(vector_type(step), vec![(offset, 0, size)]),
            _ => word(step, base),
        };
        Ok(())
    }

    /// A value may span words, and on Apple's stack several may share one.
    fn add_to_stack(&mut self, start: usize, offset: usize, size: usize) -> Result<()> {
        let mut done = 0;
        while done < size {
            let within = (start + done) % WORD;
            let part = (WORD - within).min(size - done);
            match self.at(Location::Stack((start + done) as u32))? {
                Operand::Bytes(_, pieces) => pieces.push((offset + done, within, part)),
                _ => return Err(error!(Unsupported, "two arguments overlap on the stack")),
            }
            done += part;
        }
        Ok(())
    }

    /// Words go to the stack only once the integer registers are full, so those are padded.
    fn into_params(mut self) -> Vec<Operand> {
        let least = if self.stack.is_empty() { 1 } else { int_argument_registers(self.convention).len() };
        self.ints.resize(self.ints.len().max(least), unused("u64"));
        if self.convention == Convention::Win64 {
            // Each position has one register of each kind, and an argument uses up both.
            self.ints.resize(self.ints.len().max(self.vectors.len()), unused("u64"));
            for (position, vector) in self.ints.iter_mut().zip(self.vectors.drain(..)) {
                if !matches!(&vector, Operand::Bytes(_, pieces) if pieces.is_empty()) {
                    *position = vector;
                }
            }
        }
        [self.ints, self.vectors, self.stack].concat()
    }
}
