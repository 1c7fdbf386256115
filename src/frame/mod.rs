//! Framebuilders: what moves a [frame](crate::abi::Shape) into a C call, and a C call into a frame.
//!
//! A builder implements [`CallOut`], [`CallIn`] or both. It sees only bytes; values are converted
//! before and after it runs. [`Builder`] chooses among them.
#![allow(unsafe_code)]

mod builder;
#[cfg(all(feature = "jit", target_os = "linux", target_pointer_width = "64"))]
#[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_endian = "little"))]
mod jit;
#[cfg(feature = "libffi")]
mod libffi;
pub(crate) mod shortcuts;
pub(crate) mod storage;
#[cfg(feature = "static")]
mod thunks;
mod traits;

pub use builder::Builder;
pub use traits::{CallIn, CallOut, Caller, Entrance, Entry, Receiver, Router};

use builder::Link;

/// The builders of this build, in the order in which they are tried.
static BUILT_IN: &[Link] = &[
    #[cfg(all(feature = "jit", target_os = "linux", target_pointer_width = "64"))]
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_endian = "little"))]
    Link::BuiltIn(&jit::Jit, &jit::Jit),
    #[cfg(feature = "static")]
    Link::BuiltIn(&thunks::Static, &thunks::Static),
    #[cfg(feature = "libffi")]
    Link::BuiltIn(&libffi::Libffi, &libffi::Libffi),
];
