//! What each thread is in the middle of: calls into C, and callbacks out of it.
//!
//! Calls and callbacks take a nanosecond or two, so both mark themselves with plain stores to this
//! thread's own memory. Everything else is done when a callback fails or is dropped.
#![allow(unsafe_code)]

mod context;
mod failure;
mod running;

use std::cell::Cell;

pub use context::{context, with_context};
pub use failure::{Failure, report};
pub use running::{Inside, Retire, innermost, register_thread, retire, send_home, thread_id};

use crate::error::Result;

struct Thread {
    /// Whether the innermost of this thread's calls and callbacks is a call.
    in_call: Cell<bool>,
    /// Whether a call that returns has anything to [`settle`].
    attention: Cell<bool>,
    stack: Cell<*const running::Stack>,
    id: Cell<u64>,
}

thread_local! {
    static THREAD: Thread = const {
        Thread {
            in_call: Cell::new(false),
            attention: Cell::new(false),
            stack: Cell::new(&raw const running::NO_STACK),
            id: Cell::new(0),
        }
    };
}

#[inline(always)]
fn thread() -> &'static Thread {
    // SAFETY: it has no destructor, so it lasts as long as this thread, and it is not `Sync`.
    unsafe { &*THREAD.with(std::ptr::from_ref) }
}

/// Unwinding through a call would skip its clean-up and land in frames that do not expect it.
struct EndOnUnwind;

impl Drop for EndOnUnwind {
    #[inline]
    fn drop(&mut self) {
        crate::sys::fatal(&"a C++ exception or another unwind came out of a C call, which cannot be survived");
    }
}

/// Runs the C function of a call. [`settle`] must follow.
#[inline(always)]
pub fn call<R>(c_function: impl FnOnce() -> R) -> R {
    let is_nested = thread().in_call.replace(true);
    if is_nested {
        running::enter_native();
    }
    let guard = EndOnUnwind;
    let result = c_function();
    std::mem::forget(guard);
    if is_nested {
        running::leave_native()
    } else {
        thread().in_call.set(false)
    }
    result
}

/// Ends a call: gives the failure of any callback during it. No other call may come in between.
#[inline(always)]
pub fn settle() -> Option<Failure> {
    if needs_settling() { settle_slowly() } else { None }
}

/// Ends a call that has nothing to clean up, by returning that error or resuming that panic.
#[inline(always)]
pub fn settle_and_raise() -> Result<()> {
    #[cold]
    #[inline(never)]
    fn slowly() -> Result<()> {
        settle_slowly().map_or(Ok(()), Failure::raise)
    }
    if needs_settling() { slowly() } else { Ok(()) }
}

#[inline(always)]
pub fn needs_settling() -> bool {
    thread().attention.get()
}

#[cold]
#[inline(never)]
fn settle_slowly() -> Option<Failure> {
    // If a call is still under way, the one that has ended came from native code within it.
    let depth = running::depth() + usize::from(thread().in_call.get());
    crate::sys::errno::preserving(|| {
        let failure = failure::take(depth);
        if depth == 0 {
            thread().attention.set(false);
            running::release_kept();
        }
        failure
    })
}
