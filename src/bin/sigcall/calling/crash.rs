//! Says what was being done when C code crashed.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::rc::Rc;
use std::sync::atomic::{AtomicPtr, Ordering};

/// The hint for a crash in a call.
pub const WRONG_CALL: &str = "the signature may be wrong, or an argument may not be what the function needs";

const SIGNALS: &[(c_int, &str)] = &[
    (libc::SIGSEGV, "SIGSEGV (invalid memory access)"),
    (libc::SIGILL, "SIGILL (illegal instruction)"),
    (libc::SIGFPE, "SIGFPE (arithmetic error)"),
    (libc::SIGABRT, "SIGABRT (abort)"),
    #[cfg(unix)]
    (libc::SIGBUS, "SIGBUS (bus error)"),
    #[cfg(unix)]
    (libc::SIGTRAP, "SIGTRAP (trap)"),
];

/// The text before and after the signal's name, made in advance since a handler cannot allocate.
struct Report {
    place: String,
    before: String,
    after: String,
}

static CURRENT: AtomicPtr<Report> = AtomicPtr::new(std::ptr::null_mut());

/// While it lives, a crash is reported as one in the work that it names, and exits with status 1.
pub struct Guard {
    _report: Rc<Report>,
    outer: *mut Report,
}

impl Guard {
    /// For work within that of any guard that lives already.
    pub fn new(work: &str, hint: &str) -> Self {
        // SAFETY: guards are made on one thread, and each unpublishes its report before freeing it.
        let outer = unsafe { CURRENT.load(Ordering::SeqCst).as_ref() };
        Self::at(outer.map_or("", |outer| &outer.place), work, hint)
    }

    /// For work at a `place`, such as `script:3: `.
    pub fn at(place: &str, work: &str, hint: &str) -> Self {
        static INSTALL: std::sync::Once = std::sync::Once::new();
        INSTALL.call_once(|| SIGNALS.iter().for_each(|(signal, _)| install(*signal)));
        let (before, after) = (format!("error: {place}{work} crashed with "), format!("\n  = hint: {hint}\n"));
        let report = Rc::new(Report { place: place.into(), before, after });
        Self { outer: CURRENT.swap(Rc::as_ptr(&report).cast_mut(), Ordering::SeqCst), _report: report }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        CURRENT.store(self.outer, Ordering::SeqCst);
    }
}

#[cfg(unix)]
fn install(signal: c_int) {
    // SAFETY: zeros are a valid `sigaction`, and the handler does only what a handler may.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = report as extern "C" fn(c_int) as usize;
        // On the spare stack that Rust gives the main thread, so that a stack overflow is reported too.
        action.sa_flags = libc::SA_ONSTACK;
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

#[cfg(not(unix))]
fn install(signal: c_int) {
    // SAFETY: the handler does only what a handler may.
    unsafe { libc::signal(signal, report as extern "C" fn(c_int) as usize) };
}

extern "C" fn report(signal: c_int) {
    let name = SIGNALS.iter().find(|(known, _)| *known == signal).map_or("a signal", |(_, name)| name);
    // SAFETY: a guard unpublishes its report before freeing it. `write` and `_exit` are safe in a handler.
    unsafe {
        let parts = match CURRENT.load(Ordering::SeqCst).as_ref() {
            Some(report) => [&*report.before, name, &*report.after],
            None => ["error: crashed between calls with ", name, "\n  = hint: an earlier signature may be wrong\n"],
        };
        for part in parts {
            libc::write(2, part.as_ptr().cast(), part.len() as _);
        }
        libc::_exit(1);
    }
}
