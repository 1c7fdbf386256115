//! The host's current context, which `Pj` passes.

use std::cell::Cell;
use std::ffi::c_void;

thread_local! {
    static CONTEXT: Cell<Option<*mut c_void>> = const { Cell::new(None) };
}

/// Runs `work` with `context` as this thread's context: the pointer that each `Pj` argument gets.
pub fn with_context<T, R>(context: *const T, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<*mut c_void>);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            CONTEXT.set(self.0);
        }
    }

    let _restore = Restore(CONTEXT.replace(Some(context.cast_mut().cast())));
    work()
}

/// This thread's context. Within a callback that has a `Pj` parameter, it is what C passed there.
#[inline]
pub fn context() -> Option<*mut c_void> {
    CONTEXT.get()
}
