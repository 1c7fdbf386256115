//! What differs between the ways to make a call that converts its values.

use crate::value::Value;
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

    /// The C function has run, whatever fails from here on.
    #[inline(always)]
    fn ran(&mut self) {}

    /// Takes the output of parameter `param`.
    fn output(&mut self, param: usize, value: R);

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
    fn output(&mut self, _: usize, value: Value<'static>) {
        if let [place, rest @ ..] = std::mem::take(&mut self.0) {
            self.0 = rest;
            std::mem::forget(std::mem::replace(place, value));
        }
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
    fn output(&mut self, _: usize, value: R) {
        self.outputs.reserve(1);
        crate::value::push_within(self.outputs, value);
    }

    fn take_back(&mut self, count: usize) {
        self.outputs.truncate(self.outputs.len() - count);
    }
}

/// The way of [`Value`]s whose outputs are appended, which also notes whether the C function ran.
pub struct Noted<'a> {
    pub outputs: &'a mut Vec<Value<'static>>,
    pub ran: &'a mut bool,
}

impl<'a> Way<Value<'a>, Value<'static>> for Noted<'_> {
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
    fn ran(&mut self) {
        *self.ran = true;
    }

    fn output(&mut self, _: usize, value: Value<'static>) {
        self.outputs.push(value);
    }

    fn take_back(&mut self, count: usize) {
        self.outputs.truncate(self.outputs.len() - count);
    }
}
