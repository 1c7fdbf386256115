//! Status codes, and the message that goes with the last one.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::activity;
use crate::error::{Error, ErrorKind, Result, error};
use crate::sys::errno;

/// What a function reports. After any but `SIGCALL_OK`, `sigcall_error_message` tells the cause.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum sigcall_status {
    SIGCALL_OK = 0,
    /// A signature, declaration or type is malformed.
    SIGCALL_ERROR_SIGNATURE = 1,
    /// Input is past one of the limits.
    SIGCALL_ERROR_LIMIT = 2,
    /// A parameter is NULL, or a value is of the wrong kind or out of range.
    SIGCALL_ERROR_VALUE = 3,
    /// A buffer is too short, or an index is past the end.
    SIGCALL_ERROR_BOUNDS = 4,
    /// No member, type, constant or function has that name.
    SIGCALL_ERROR_NOT_FOUND = 5,
    /// A library or symbol could not be loaded.
    SIGCALL_ERROR_LOAD = 6,
    /// No framebuilder takes the signature, or a declaration cannot be represented.
    SIGCALL_ERROR_UNSUPPORTED = 7,
    /// A callback's handler failed.
    SIGCALL_ERROR_CALLBACK = 8,
    /// A file could not be read, or the preprocessor could not be run.
    SIGCALL_ERROR_IO = 9,
    /// A bug in sigcall.
    SIGCALL_ERROR_INTERNAL = 10,
}

use sigcall_status::*;

impl From<ErrorKind> for sigcall_status {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Signature => SIGCALL_ERROR_SIGNATURE,
            ErrorKind::Limit => SIGCALL_ERROR_LIMIT,
            ErrorKind::Value => SIGCALL_ERROR_VALUE,
            ErrorKind::Bounds => SIGCALL_ERROR_BOUNDS,
            ErrorKind::NotFound => SIGCALL_ERROR_NOT_FOUND,
            ErrorKind::Load => SIGCALL_ERROR_LOAD,
            ErrorKind::Unsupported => SIGCALL_ERROR_UNSUPPORTED,
            ErrorKind::Callback => SIGCALL_ERROR_CALLBACK,
            ErrorKind::Io => SIGCALL_ERROR_IO,
        }
    }
}

struct LastFailure {
    status: sigcall_status,
    message: CString,
    /// The callback that was running, until its handler's failure has used the message.
    within: Option<usize>,
}

thread_local! {
    static LAST: RefCell<Option<LastFailure>> = const { RefCell::new(None) };
}

/// Text for C. A NUL, which a message can quote from a file, would cut it short.
pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

#[cold]
fn record(status: sigcall_status, message: &str) -> sigcall_status {
    let failure = LastFailure { status, message: c_string(message), within: activity::innermost() };
    // A thread that is exiting has nowhere to keep it, and still gets the status.
    _ = LAST.try_with(|last| last.replace(Some(failure)));
    status
}

/// Runs the body of a C function: no panic gets out, and `errno` stays as it is.
pub(super) fn guard(work: impl FnOnce() -> Result<()>) -> sigcall_status {
    errno::preserving(|| match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => SIGCALL_OK,
        Ok(Err(error)) => record(error.kind().into(), &error.to_string()),
        Err(_) => record(SIGCALL_ERROR_INTERNAL, "sigcall has a bug, which it has described on standard error"),
    })
}

/// The failure of the running handler, which has returned `status`.
#[cold]
pub(super) fn handler_failure(status: c_int) -> Error {
    errno::preserving(|| {
        let own_message = LAST.try_with(|last| {
            let mut last = last.borrow_mut();
            let last = last.as_mut().filter(|last| last.status as c_int == status)?;
            (last.within.take() == activity::innermost()).then(|| last.message.to_string_lossy().into_owned())
        });
        match own_message {
            Ok(Some(message)) => Error::new(ErrorKind::Callback, message),
            _ => error!(Callback, "a callback's handler returned {status}"),
        }
    })
}

/// The cause of this thread's last failure, in UTF-8, or "" if there was none. It lasts until the next.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_error_message() -> *const c_char {
    let message = errno::preserving(|| LAST.try_with(|last| last.borrow().as_ref().map(|last| last.message.as_ptr())));
    message.ok().flatten().unwrap_or(c"".as_ptr())
}

/// Makes a copy of `message` this thread's last failure, and returns `SIGCALL_ERROR_CALLBACK`.
/// A handler fails with `return sigcall_fail("why");`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_fail(message: *const c_char) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    let message = unsafe { super::bytes_at(message, "message") };
    guard(|| Err(Error::new(ErrorKind::Callback, String::from_utf8_lossy(message?))))
}
