//! Libraries and their symbols.

use std::ffi::{c_char, c_uint, c_void};
use std::mem::MaybeUninit;

use super::status::sigcall_status;
use super::{answer, as_fn, free, given, new_handle, path_at, sigcall_fn, text_at};
use crate::error::error;
use crate::function::Library;
use crate::sys::loader::OpenFlags;

/// An open shared library.
pub struct sigcall_library(pub(super) Library);

/// Flags for `sigcall_library_open`, to be joined with `|`.
#[repr(C)]
pub enum sigcall_open_flag {
    /// `RTLD_LAZY` in place of `RTLD_NOW`.
    SIGCALL_OPEN_LAZY = 1,
    /// `RTLD_GLOBAL`.
    SIGCALL_OPEN_GLOBAL = 2,
    /// Unload the library when its handle is freed. Without this it stays, and its addresses stay valid.
    SIGCALL_OPEN_UNLOAD = 4,
}

/// Opens a library by a short name ("m"), a soname ("libm.so.6") or a path. `flags` is usually 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_library_open(
    name: *const c_char,
    flags: c_uint,
    out: Option<&mut MaybeUninit<*mut sigcall_library>>,
) -> sigcall_status {
    use sigcall_open_flag::*;
    new_handle(out, || {
        let known = [SIGCALL_OPEN_LAZY, SIGCALL_OPEN_GLOBAL, SIGCALL_OPEN_UNLOAD].map(|flag| flag as c_uint);
        if flags & !known.iter().sum::<c_uint>() != 0 {
            return Err(error!(Value, "`flags` is {flags:#x}, which is not made of `SIGCALL_OPEN_` flags"));
        }
        let [lazy, global, unload] = known.map(|flag| flags & flag != 0);
        // SAFETY: C passes NULL or a string, and vouches for the library.
        unsafe { Library::open_with(path_at(name, "name")?, OpenFlags { lazy, global, unload }) }.map(sigcall_library)
    })
}

/// The program itself, with the libraries that it was linked to or has opened globally.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_library_process(out: Option<&mut MaybeUninit<*mut sigcall_library>>) -> sigcall_status {
    new_handle(out, || Library::process().map(sigcall_library))
}

/// The address of a function. "name@VERSION" asks for one version of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_library_function(
    library: Option<&sigcall_library>,
    symbol: *const c_char,
    out: Option<&mut MaybeUninit<sigcall_fn>>,
) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    answer(out, || given(library, "library")?.0.address(unsafe { text_at(symbol, "symbol") }?).map(as_fn))
}

/// The address of a global variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_library_global(
    library: Option<&sigcall_library>,
    symbol: *const c_char,
    out: Option<&mut MaybeUninit<*mut c_void>>,
) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    answer(out, || Ok(given(library, "library")?.0.address(unsafe { text_at(symbol, "symbol") }?)?.cast_mut()))
}

/// Frees the handle.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_library_free(library: Option<Box<sigcall_library>>) {
    free(library);
}
