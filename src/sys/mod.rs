//! The operating system: the loader, `errno`, `fork` and executable memory.
#![allow(unsafe_code)]

pub mod errno;
pub mod fork;
