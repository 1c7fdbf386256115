//! [`Typed`]: calls with Rust types.

use std::ffi::c_void;
use std::marker::PhantomData;

use super::Function;
use crate::activity;
use crate::error::Result;
use crate::frame::storage::SmallFrame;
use crate::typed::{CallArguments, Inbound, Slots};
use crate::value::hot::by_words;

/// A function whose signature has been checked against the Rust tuple `A` and result `R`.
/// [`typed`](crate::typed) lists the types.
pub struct Typed<A, R> {
    /// The function, if Rust can call it as it would any C function. Otherwise null.
    direct: *const c_void,
    /// Whether its frame is small, and holds just the Rust values as they are.
    is_plain: bool,
    function: Function,
    slots: Slots,
    types: PhantomData<fn(A) -> R>,
}

// SAFETY: the pointer is the address of `function`, which is `Send` and `Sync`.
unsafe impl<A, R> Send for Typed<A, R> {}
// SAFETY: as for `Send`.
unsafe impl<A, R> Sync for Typed<A, R> {}

impl Function {
    /// Checks once that the Rust tuple `A` and the result `R` stand for this signature.
    pub fn typed<A: CallArguments, R: Inbound>(&self) -> Result<Typed<A, R>> {
        Slots::check::<A, R>(self.signature(), false)?;
        let slots = Slots::new(&self.shape());
        let builder_allows = self.0.builder.is_default() || self.0.prepared.from_values.is_some();
        let is_direct = builder_allows && slots.is_exact && Slots::registers::<A, R>().is_some();
        let direct = if is_direct { self.address() } else { std::ptr::null() };
        let is_plain = slots.is_exact && self.0.prepared.frame.is_small();
        Ok(Typed { direct, is_plain, function: self.clone(), slots, types: PhantomData })
    }
}

impl<A: CallArguments, R: Inbound> Typed<A, R> {
    /// Calls it. It fails only if a callback does, or if the result is a reference and C gave none.
    ///
    /// # Safety
    ///
    /// As for [`Function::call`]. A result that borrows must not outlive what it points to.
    #[inline(always)]
    pub unsafe fn call<'r>(&self, arguments: A::At<'_>) -> Result<R::At<'r>> {
        // SAFETY: the types were checked against the signature, and the caller vouches for that.
        unsafe {
            let raw = if const { Slots::registers::<A, R>().is_none() } && self.is_plain {
                let (inner, mut small) = (&*self.function.0, SmallFrame::new());
                A::write_in_turn(arguments, small.start().add(size_of::<R::Raw>().max(1).next_multiple_of(8)));
                activity::call(|| inner.prepared.call_frame(inner.address, small.start()));
                small.start().cast::<R::Raw>().read_unaligned()
            } else if const { Slots::registers::<A, R>().is_none() } || self.direct.is_null() {
                by_words(self.call_through_frame(arguments)?)
            } else {
                activity::call(|| A::call_directly::<R::Raw>(arguments, self.direct))
            };
            activity::settle_and_raise()?;
            R::from_raw(raw)
        }
    }

    #[cold]
    #[inline(never)]
    unsafe fn call_through_frame(&self, arguments: A::At<'_>) -> Result<R::Raw> {
        let (inner, mut small) = (&*self.function.0, SmallFrame::new());
        let frame = inner.prepared.frame.place(&mut small);
        // SAFETY: the slots and the frame are those of this function, and the types fit them.
        unsafe {
            self.slots.write_hidden(frame.start)?;
            A::write(arguments, frame.start, &self.slots.offsets);
            self.slots.arguments_to_c(frame.start);
            activity::call(|| inner.prepared.call_frame(inner.address, frame.start));
            self.slots.reorder_result(frame.start);
            Ok(frame.start.cast::<R::Raw>().read_unaligned())
        }
    }

    /// The function as a Rust closure.
    ///
    /// # Safety
    ///
    /// Every call of the closure must be as sound as [`call`](Self::call) requires.
    pub unsafe fn into_closure(self) -> impl Fn(A::At<'_>) -> Result<R::At<'static>> + Send + Sync {
        // SAFETY: passed on to the caller.
        move |arguments| unsafe { self.call(arguments) }
    }

    /// The function that it calls.
    pub fn function(&self) -> &Function {
        &self.function
    }
}

impl<A, R> std::fmt::Debug for Typed<A, R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Typed").field(&self.function).finish()
    }
}
