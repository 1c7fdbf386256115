//! Keeps our own work from showing in `errno`.

/// The `errno` of this thread. On Windows, the value of `GetLastError`.
///
/// After a call it is what the callee left there.
pub fn errno() -> i32 {
    ::errno::errno().0
}

/// Sets [`errno`], as some C functions ask their callers to do first.
pub fn set_errno(value: i32) {
    ::errno::set_errno(::errno::Errno(value));
}

/// Runs `work`, and puts `errno` back as it was.
#[inline]
pub fn preserving<T>(work: impl FnOnce() -> T) -> T {
    let saved = errno();
    let outcome = work();
    set_errno(saved);
    outcome
}
