//! Carries a callback's error or panic past C, to the call that encloses it.

use std::any::Any;
use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::{running, thread};
use crate::error::{Error, Result, error};

/// How a callback failed.
pub enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

impl Failure {
    pub fn into_error(self) -> Error {
        match self {
            Self::Error(error) => error,
            Self::Panic(payload) => {
                let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
                error!(Callback, "the callback panicked: {}", text.unwrap_or("with no message"))
            }
        }
    }

    /// Returns the error or resumes the panic.
    pub fn raise<T>(self) -> Result<T> {
        match self {
            Self::Error(error) => Err(error.after_c_ran()),
            Self::Panic(payload) => std::panic::resume_unwind(payload),
        }
    }
}

/// The failures within one call.
#[derive(Default)]
struct Pending {
    /// How many callbacks enclose the call.
    depth: usize,
    error: Option<Error>,
    panic: Option<Box<dyn Any + Send>>,
}

thread_local! {
    // Each entry is taken by its call, so this needs no destructor and works while a thread exits.
    static PENDING: RefCell<ManuallyDrop<Vec<Pending>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// Leaves the failure of the running callback for the call that encloses it, or gives it back if
/// no call does.
#[cold]
pub fn report(failure: Failure) -> Option<Failure> {
    let Some(depth) = running::enclosing_call() else { return Some(failure) };
    let mut pending = take_pending(depth).unwrap_or(Pending { depth, ..Pending::default() });
    match (failure, &mut pending.error) {
        (Failure::Panic(payload), _) if pending.panic.is_none() => pending.panic = Some(payload),
        (later, Some(first)) => first.followed_by(later.into_error()),
        (first, none) => *none = Some(first.into_error()),
    }
    PENDING.with_borrow_mut(|all| all.push(pending));
    thread().attention.set(super::TO_SETTLE);
    None
}

fn take_pending(depth: usize) -> Option<Pending> {
    PENDING.with_borrow_mut(|all| {
        let pending = all.pop_if(|pending| pending.depth == depth);
        all.shrink_to_fit();
        pending
    })
}

/// The failure of the call at `depth`, which has just returned.
pub(super) fn take(depth: usize) -> Option<Failure> {
    match take_pending(depth)? {
        Pending { panic: Some(payload), error, .. } => {
            // A panic can carry nothing else.
            error.inspect(|error| crate::sys::warn(&format_args!("a callback also failed: {error}")));
            Some(Failure::Panic(payload))
        }
        Pending { error, .. } => error.map(Failure::Error),
    }
}
