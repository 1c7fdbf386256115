//! What differs between the ways to make a call that converts its values.

use std::mem::MaybeUninit;

use crate::error::Result;
use crate::value::Value;
use crate::value::hot::append;
use crate::value::word::Tagged;

/// One way to make a call: it decides how scalars go in and come out, and what happens around C.
pub trait Way<A, R> {
    /// The arguments, if they are [`Value`]s that generated code may read.
    #[inline(always)]
    fn as_values(_arguments: &[A]) -> Option<&[Value<'_>]> {
        None
    }

    /// A scalar result. Only a way that has [`as_values`](Self::as_values) is asked.
    ///
    /// # Safety
    ///
    /// As for [`Tagged::into_value`].
    unsafe fn from_tagged(_tagged: Tagged) -> R {
        unreachable!("only `Value`s are tagged")
    }

    /// Runs the C function.
    #[inline(always)]
    fn around(&mut self, c_function: impl FnOnce()) {
        c_function();
    }

    /// Takes the output of parameter `param`, which `make` writes.
    ///
    /// # Safety
    ///
    /// `make` initialises its argument unless it fails, and then leaves it as it was.
    unsafe fn output(&mut self, param: usize, make: impl FnOnce(&mut MaybeUninit<R>) -> Result<()>) -> Result<()>;

    /// The call has failed after it gave `count` outputs.
    fn take_back(&mut self, _count: usize) {}
}

/// The way of [`Value`]s, whose outputs replace those that are `Void` here.
pub struct Values<'o>(pub &'o mut [Value<'static>]);

impl<'a> Way<Value<'a>, Value<'static>> for Values<'_> {
    #[inline(always)]
    fn as_values<'s>(arguments: &'s [Value<'a>]) -> Option<&'s [Value<'s>]> {
        Some(arguments)
    }

    #[inline(always)]
    unsafe fn from_tagged(tagged: Tagged) -> Value<'static> {
        // SAFETY: the caller's promise is the same.
        unsafe { tagged.into_value() }
    }

    #[inline(always)]
    unsafe fn output(
        &mut self,
        _: usize,
        make: impl FnOnce(&mut MaybeUninit<Value<'static>>) -> Result<()>,
    ) -> Result<()> {
        let [place, rest @ ..] = std::mem::take(&mut self.0) else { unreachable!("the outputs were counted") };
        self.0 = rest;
        // SAFETY: it stays a value, and the one that is replaced has nothing to drop.
        make(unsafe { &mut *std::ptr::from_mut(place).cast() })
    }
}

/// The way of a runtime's own values. `release` gives a guard that lives while C runs.
pub struct Hosted<'o, R, F> {
    pub outputs: &'o mut Vec<R>,
    pub release: Option<F>,
}

impl<A, R, F: FnOnce() -> G, G> Way<A, R> for Hosted<'_, R, F> {
    #[inline(always)]
    fn around(&mut self, c_function: impl FnOnce()) {
        let _guard = self.release.take().map(|release| release());
        c_function();
    }

    #[inline(always)]
    unsafe fn output(&mut self, _: usize, make: impl FnOnce(&mut MaybeUninit<R>) -> Result<()>) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { append(self.outputs, make) }
    }

    fn take_back(&mut self, count: usize) {
        self.outputs.truncate(self.outputs.len() - count);
    }
}
