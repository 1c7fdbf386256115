//! The traits that a framebuilder implements.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

use super::shortcuts::{Binding, Compiled, Shortcuts};
use crate::abi::Shape;
use crate::error::Result;

/// Makes calls into C.
///
/// # Safety
///
/// The caller that [`prepare`](Self::prepare) gives must be one for that shape.
pub unsafe trait CallOut: Send + Sync {
    /// A short name for messages.
    fn name(&self) -> &'static str;

    /// Prepares calls of one shape, or declines with an
    /// [`Unsupported`](crate::ErrorKind::Unsupported) error that says why.
    fn prepare(&self, shape: &Shape) -> Result<Arc<dyn Caller>>;

    /// Code for a `void (void *result, void *function, void **arguments)` that calls the function as
    /// `ffi_call` does, but touches no byte past an argument or the result.
    #[doc(hidden)]
    fn compile_from_pointers(&self, _: &Shape) -> Option<Compiled> {
        None
    }

    /// Code for every one of the bindings, or for none.
    #[doc(hidden)]
    fn compile_bindings(&self, _: &[Binding]) -> Option<Vec<Compiled>> {
        None
    }
}

/// Calls functions of one shape.
///
/// # Safety
///
/// [`call`](Self::call) must do what a C compiler's call of that shape does, touch no memory of the
/// caller's outside the frame, and leave the arguments in the frame and `errno` as they are.
pub unsafe trait Caller: Send + Sync {
    /// Calls `function` with the arguments in `frame`, and stores the result at its start.
    ///
    /// # Safety
    ///
    /// `frame` has the shape's size and alignment, and calling `function` with its arguments is sound.
    unsafe fn call(&self, function: *const c_void, frame: *mut u8);

    /// Quicker ways to do the same.
    #[doc(hidden)]
    fn shortcuts(&self) -> Option<Shortcuts> {
        None
    }
}

/// Makes C function pointers that lead into Rust.
///
/// # Safety
///
/// The entrance that [`prepare`](Self::prepare) gives must be one for that shape.
pub unsafe trait CallIn: Send + Sync {
    /// A short name for messages.
    fn name(&self) -> &'static str;

    /// Prepares entries of one shape, or declines with an
    /// [`Unsupported`](crate::ErrorKind::Unsupported) error that says why.
    ///
    /// Only a builder that has one address for all entries of a shape needs `router`.
    fn prepare(&self, shape: &Shape, router: Router) -> Result<Arc<dyn Entrance>>;
}

/// Finds the callback at `address` that `userdata` was registered with, and runs it on `frame`.
/// If there is none, it reports that and leaves the frame alone, so the result is zeroed beforehand.
pub type Router = unsafe fn(address: *const c_void, userdata: *const c_void, frame: *mut u8);

/// The Rust side of one callback.
#[repr(C)]
pub struct Receiver {
    /// Reads the arguments from `frame`, which has the shape's size and alignment, and stores the
    /// result at its start. `this` is the pointer that [`Entrance::open`] was given. It never unwinds.
    pub receive: unsafe extern "C" fn(this: *const Receiver, frame: *mut u8),
}

/// A builder's own word for one function pointer that it has handed out.
#[derive(Clone, Copy, Debug)]
pub struct Entry(pub NonNull<c_void>);

/// Makes function pointers of one shape.
///
/// # Safety
///
/// Each address must behave as a C function of that shape which fills a frame, passes it to the
/// receiver and returns the result. Once the receiver returns, it may use the entrance but not the
/// entry, which another thread may have closed.
pub unsafe trait Entrance: Send + Sync {
    /// Makes a function pointer that leads to `receiver`.
    ///
    /// # Safety
    ///
    /// `receiver` is valid whenever the pointer is called, and the entrance outlives the entry.
    unsafe fn open(&self, receiver: *const Receiver) -> Result<Entry>;

    /// As `open`, but it may instead jump to `direct`, with the arguments still in their registers
    /// and `receiver` in the last integer one.
    ///
    /// # Safety
    ///
    /// As for `open`, and `direct` does what the receiver does.
    #[doc(hidden)]
    unsafe fn open_direct(&self, receiver: *const Receiver, _direct: *const c_void) -> Result<Entry> {
        // SAFETY: the caller's promise includes the one that `open` needs.
        unsafe { self.open(receiver) }
    }

    /// Whether [`open_with_values`](Self::open_with_values) differs from `open`.
    #[doc(hidden)]
    fn writes_values(&self) -> bool {
        false
    }

    /// As `open`, but the frame may be preceded by a `Value` for each argument, all of them scalars.
    ///
    /// # Safety
    ///
    /// As for `open`.
    #[doc(hidden)]
    unsafe fn open_with_values(&self, receiver: *const Receiver) -> Result<Entry> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.open(receiver) }
    }

    /// Whether its entries share one address, and find their callback through the [`Router`].
    fn is_routed(&self) -> bool {
        false
    }

    /// The function pointer of an entry.
    ///
    /// # Safety
    ///
    /// `entry` came from this entrance and is still open.
    unsafe fn address(&self, entry: Entry) -> *const c_void;

    /// Frees an entry.
    ///
    /// # Safety
    ///
    /// `entry` came from this entrance, is closed only once, and is not called afterwards.
    unsafe fn close(&self, entry: Entry);
}
