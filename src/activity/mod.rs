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
    /// What a call that returns must attend to: [`TO_SETTLE`], and [`REJECTED`].
    attention: Cell<u8>,
    stack: Cell<*const running::Stack>,
    id: Cell<u64>,
}

/// There is something to [`settle`].
const TO_SETTLE: u8 = 1;
/// [`reject`] ran in place of the C function.
const REJECTED: u8 = 2;

thread_local! {
    static THREAD: Thread = const {
        Thread {
            in_call: Cell::new(false),
            attention: Cell::new(0),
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
pub fn settle() -> Option<Box<Failure>> {
    if needs_settling() { settle_slowly() } else { None }
}

/// Ends a call that has nothing to clean up, by returning that error or resuming that panic.
#[inline(always)]
pub fn settle_and_raise() -> Result<()> {
    #[cold]
    #[inline(never)]
    fn slowly() -> Result<()> {
        settle_slowly().map_or(Ok(()), |failure| failure.raise())
    }
    if needs_settling() { slowly() } else { Ok(()) }
}

#[inline(always)]
pub fn needs_settling() -> bool {
    thread().attention.get() != 0
}

/// What runs in place of a C function whose values need converting. It says so here, since a stub
/// that jumps to the function has no other way to, and a call that goes well then tests only one flag.
pub extern "C" fn reject() {
    thread().attention.update(|flags| flags | REJECTED);
}

/// Whether [`reject`] has just run. Ask once, before [`settle`].
#[inline(always)]
pub fn was_rejected() -> bool {
    let flags = thread().attention.get();
    if flags & REJECTED != 0 {
        thread().attention.set(flags & !REJECTED);
    }
    flags & REJECTED != 0
}

#[cold]
#[inline(never)]
fn settle_slowly() -> Option<Box<Failure>> {
    // If a call is still under way, the one that has ended came from native code within it.
    let depth = running::depth() + usize::from(thread().in_call.get());
    crate::sys::errno::preserving(|| {
        let failure = failure::take(depth).map(Box::new);
        if depth == 0 {
            thread().attention.set(0);
            running::release_kept();
        }
        failure
    })
}
