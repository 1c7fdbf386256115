//! Checks Rust types against a signature, and bridges the little that they leave out: hidden
//! arguments, byte order and promotions.

use std::ffi::c_void;

use super::Native;
use super::private::{Bank, Position};
use super::tuples::{Described, Tuple};
use crate::abi::Shape;
use crate::activity;
use crate::error::{Error, Result, error};
use crate::types::{Address, Kind, Role, Signature, Type, Variadic};
use crate::value::{demote, promote};

/// What is done to a slot between Rust's value and C's.
enum Adjust {
    Swap { size: u8 },
    Promote { from: Type, size: usize },
}

/// Where the Rust arguments of one shape lie in its frame.
pub struct Slots {
    /// One for each parameter but `Pz` and `Pj`.
    pub offsets: Box<[u32]>,
    hidden: Box<[(u32, Role)]>,
    adjustments: Box<[(u32, Adjust)]>,
    /// The bytes of the result to reverse, or 0.
    swapped_result: u8,
    /// Whether a C function of the Rust types would have this signature.
    pub is_exact: bool,
}

fn hidden(ty: &Type) -> Option<Role> {
    match ty.kind() {
        Kind::Address(Address { role: role @ (Role::Null | Role::Context), .. }) => Some(*role),
        _ => None,
    }
}

fn swapped_size(ty: &Type) -> u8 {
    let order = match (ty.kind(), ty.as_int()) {
        (_, Some(int)) => int.order,
        (Kind::Float(float), _) => float.order,
        (Kind::Address(address), _) => address.order,
        _ => return 0,
    };
    if order.is_swapped(ty.target()) { ty.size() as u8 } else { 0 }
}

#[cold]
pub(super) fn in_argument(error: Error, index: usize) -> Error {
    error.within(format_args!("argument {}", index + 1))
}

/// What `Pj` passes.
#[inline]
pub fn current_context() -> Result<*mut c_void> {
    activity::context().ok_or_else(|| {
        error!(Value, "`Pj` passes the current context, and there is none")
            .with_hint("call within `sigcall::with_context`")
    })
}

impl Slots {
    pub fn new(shape: &Shape) -> Self {
        let signature = shape.signature();
        let (mut offsets, mut unseen, mut adjustments) = (Vec::new(), Vec::new(), Vec::new());
        for (param, slot) in signature.params().iter().zip(shape.arguments()) {
            let (ty, offset) = (param.ty(), slot.offset as u32);
            match hidden(ty) {
                Some(role) => unseen.push((offset, role)),
                None => offsets.push(offset),
            }
            let swap = Some(swapped_size(ty)).filter(|size| *size > 1).map(|size| Adjust::Swap { size });
            let promote = (!ty.decays() && slot.ty.size() != ty.size())
                .then(|| Adjust::Promote { from: ty.clone(), size: slot.ty.size() });
            adjustments.extend([swap, promote].into_iter().flatten().map(|adjust| (offset, adjust)));
        }
        let swapped_result = swapped_size(shape.result());
        let plain_call = signature.variadic() == Variadic::No && signature.has_default_convention();
        let is_exact = plain_call && unseen.is_empty() && adjustments.is_empty() && swapped_result == 0;
        Self {
            offsets: offsets.into(),
            hidden: unseen.into(),
            adjustments: adjustments.into(),
            swapped_result,
            is_exact,
        }
    }

    /// Checks that `A` and `R` stand for the arguments and the result of `signature`.
    pub fn check<A: Tuple, R: Native>(signature: &Signature, for_callback: bool) -> Result<()> {
        check(signature, A::ITEMS, Described::of::<R>(), for_callback)
    }

    /// How many integer and float registers `A` takes, if it and `R` travel in nothing else.
    pub const fn registers<A: Tuple, R: Native>() -> Option<(usize, usize)> {
        let (mut items, mut ints, mut floats) = (A::ITEMS, 0, 0);
        while let [item, rest @ ..] = items {
            match item.bank {
                Bank::Int => ints += 1,
                Bank::Float => floats += 1,
                Bank::Nothing | Bank::Planned => return None,
            }
            items = rest;
        }
        if matches!(R::BANK, Bank::Planned) { None } else { Some((ints, floats)) }
    }

    /// Fills the slots of `Pz` and `Pj`.
    ///
    /// # Safety
    ///
    /// `frame` is a frame of this shape.
    #[inline(always)]
    pub unsafe fn write_hidden(&self, frame: *mut u8) -> Result<()> {
        for &(offset, role) in &self.hidden {
            let pointer = if role == Role::Context { current_context()? } else { std::ptr::null_mut() };
            // SAFETY: the offset is that of a pointer's slot.
            unsafe { frame.add(offset as usize).cast::<*mut c_void>().write(pointer) };
        }
        Ok(())
    }

    /// Turns the Rust arguments in `frame` into C's.
    ///
    /// # Safety
    ///
    /// `frame` is a frame of this shape.
    #[inline]
    pub unsafe fn arguments_to_c(&self, frame: *mut u8) {
        for (offset, adjust) in &self.adjustments {
            // SAFETY: each adjustment stays within its own slot.
            unsafe {
                let slot = frame.add(*offset as usize);
                match adjust {
                    Adjust::Swap { size } => reverse(slot, *size),
                    Adjust::Promote { from, size } => promote_in_place(from, slot, *size),
                }
            }
        }
    }

    /// Turns C's arguments in `frame` into Rust's.
    ///
    /// # Safety
    ///
    /// `frame` is a frame of this shape.
    #[inline]
    pub unsafe fn arguments_from_c(&self, frame: *mut u8) {
        for (offset, adjust) in self.adjustments.iter().rev() {
            // SAFETY: each adjustment stays within its own slot.
            unsafe {
                let slot = frame.add(*offset as usize);
                match adjust {
                    Adjust::Swap { size } => reverse(slot, *size),
                    Adjust::Promote { from, size } => {
                        slot.cast::<[u8; 4]>().write(demote(from, std::slice::from_raw_parts(slot, *size)))
                    }
                }
            }
        }
    }

    /// Turns the result in `frame` from C's byte order into Rust's, or back.
    ///
    /// # Safety
    ///
    /// `frame` is a frame of this shape.
    #[inline]
    pub unsafe fn reorder_result(&self, frame: *mut u8) {
        if self.swapped_result > 1 {
            // SAFETY: the result is that long.
            unsafe { reverse(frame, self.swapped_result) };
        }
    }
}

/// # Safety
///
/// `size` bytes at `slot` are the caller's to change.
unsafe fn reverse(slot: *mut u8, size: u8) {
    // SAFETY: passed on to the caller.
    unsafe { std::slice::from_raw_parts_mut(slot, size.into()) }.reverse();
}

/// Widens the `from` at `slot` to the `size` that C gives it after `...`.
///
/// # Safety
///
/// The slot holds a `from`, and has room for that size.
pub unsafe fn promote_in_place(from: &Type, slot: *mut u8, size: usize) {
    // SAFETY: passed on to the caller. The rest of the slot is initialised before it is borrowed.
    unsafe {
        slot.add(from.size()).write_bytes(0, size - from.size());
        promote(from, std::slice::from_raw_parts_mut(slot, size));
    }
}

impl Described {
    fn name(&self) -> &'static str {
        (self.name)()
    }

    fn check(&self, ty: &Type, position: Position) -> Result<()> {
        match (self.fits)(ty, position) {
            true => Ok(()),
            false => {
                let element = if matches!(ty.kind(), Kind::Void) { "`void`".to_owned() } else { format!("`{ty}`") };
                Err(error!(Signature, "the Rust type `{}` does not stand for {element}", self.name())
                    .with_hint("`sigcall::typed` lists the types that do; `Value`s can stand for any element"))
            }
        }
    }
}

fn check(signature: &Signature, arguments: &[Described], result: Described, for_callback: bool) -> Result<()> {
    let (as_argument, as_result) = match for_callback {
        true => (Position::CallbackArgument, Position::CallbackResult),
        false => (Position::CallArgument, Position::CallResult),
    };
    let visible = || signature.params().iter().map(|param| param.ty()).filter(|ty| hidden(ty).is_none());
    if visible().count() != arguments.len() {
        return Err(error!(
            Signature,
            "the signature takes {} Rust arguments, not {}",
            visible().count(),
            arguments.len()
        ));
    }
    for (index, (ty, argument)) in visible().zip(arguments).enumerate() {
        argument.check(ty, as_argument).map_err(|error| in_argument(error, index))?;
    }
    result.check(signature.result(), as_result).map_err(|error| error.within("the result"))
}
