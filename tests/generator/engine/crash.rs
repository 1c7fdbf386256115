//! Says which case was running if the process crashes.

use std::cell::Cell;
use std::ffi::c_int;

use super::case::Case;

thread_local! {
    static RUNNING: Cell<Option<(*const Case, *const str)>> = const { Cell::new(None) };
}

pub fn explained<T>(case: &Case, way: &str, work: impl FnOnce() -> T) -> T {
    static INSTALLED: std::sync::Once = std::sync::Once::new();
    INSTALLED.call_once(|| {
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGABRT] {
            // SAFETY: the handler ends the process.
            unsafe { libc::signal(signal, crashed as *const () as usize) };
        }
    });
    RUNNING.set(Some((case, way)));
    let outcome = work();
    RUNNING.set(None);
    outcome
}

extern "C" fn crashed(signal: c_int) {
    // SAFETY: `explained` still borrows both. Allocating here could hang, but the test has failed anyway.
    unsafe {
        if let Some((case, way)) = RUNNING.take() {
            let text = super::report(&*case, &format!("{}: crashed with signal {signal}", &*way));
            libc::write(2, text.as_ptr().cast(), text.len());
        }
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
