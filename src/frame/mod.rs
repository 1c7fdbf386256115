//! Framebuilders: what moves a [frame](crate::abi::Shape) into a C call, and a C call into a frame.
//!
//! A builder implements [`CallOut`], [`CallIn`] or both. It sees only bytes; values are converted
//! before and after it runs.
#![allow(unsafe_code)]

#[cfg(feature = "libffi")]
mod libffi;
mod traits;

#[cfg(feature = "libffi")]
pub(crate) use libffi::Libffi;
pub use traits::{CallIn, CallOut, Caller, Entrance, Entry, Receiver, Router};
