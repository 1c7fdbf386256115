//! The C API. cbindgen turns it into `include/sigcall.h`, so the rustdoc here is written for C's users.
//!
//! Handles are taken as `Option<&T>`, outputs as `Option<&mut MaybeUninit<T>>` and what is freed as
//! `Option<Box<T>>`. C sees plain pointers, and NULL cannot go unchecked.
#![allow(unsafe_code, non_camel_case_types)]
#![allow(clippy::missing_safety_doc, reason = "C's rule holds throughout: a pointer is NULL or valid")]

mod bind;
mod call;
mod callback;
mod field;
mod library;
mod reflect;
mod scope;
mod signature;
mod status;

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::path::Path;

use self::status::{guard, sigcall_status};
use crate::error::{Error, Result, error};

/// The address of any function. `SIGCALL_FN` casts to it.
pub type sigcall_fn = Option<unsafe extern "C" fn()>;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

fn as_fn(address: *const c_void) -> sigcall_fn {
    // SAFETY: any address, NULL too, is a valid `sigcall_fn` until it is called.
    unsafe { std::mem::transmute::<*const c_void, sigcall_fn>(address) }
}

#[cold]
fn is_null(name: &str) -> Error {
    error!(Value, "`{name}` is NULL")
}

/// The parameter called `name`, unless it is NULL.
fn given<T>(parameter: Option<T>, name: &str) -> Result<T> {
    parameter.ok_or_else(|| is_null(name))
}

/// # Safety
///
/// `start` is NULL, or a string that lasts for `'a`.
unsafe fn bytes_at<'a>(start: *const c_char, name: &str) -> Result<&'a [u8]> {
    // SAFETY: passed on to the caller.
    given((!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_bytes()), name)
}

/// # Safety
///
/// As for [`bytes_at`].
unsafe fn text_at<'a>(start: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: passed on to the caller.
    str::from_utf8(unsafe { bytes_at(start, name) }?).map_err(|cause| error!(Value, "`{name}` is not UTF-8: {cause}"))
}

/// # Safety
///
/// As for [`bytes_at`].
unsafe fn path_at<'a>(start: *const c_char, name: &str) -> Result<&'a Path> {
    #[cfg(unix)]
    // SAFETY: passed on to the caller.
    return unsafe { bytes_at(start, name) }
        .map(|bytes| Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes)));
    #[cfg(not(unix))]
    // SAFETY: passed on to the caller.
    return unsafe { text_at(start, name) }.map(Path::new);
}

/// Stores what `work` gives in `out`. A failure leaves `out` alone.
fn answer<T>(out: Option<&mut MaybeUninit<T>>, work: impl FnOnce() -> Result<T>) -> sigcall_status {
    guard(|| {
        given(out, "out")?.write(work()?);
        Ok(())
    })
}

/// Stores a new handle in `out`, or NULL if `work` fails, so that it can be freed either way.
fn new_handle<T>(mut out: Option<&mut MaybeUninit<*mut T>>, work: impl FnOnce() -> Result<T>) -> sigcall_status {
    if let Some(out) = &mut out {
        out.write(std::ptr::null_mut());
    }
    answer(out, || Ok(Box::into_raw(Box::new(work()?))))
}

fn free<T>(handle: Option<Box<T>>) {
    guard(|| {
        drop(handle);
        Ok(())
    });
}
