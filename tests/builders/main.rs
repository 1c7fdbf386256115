//! The static framebuilder, a user's own, and the manual's table of what each can do.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[path = "../common/mod.rs"]
mod common;

mod own;
mod table;
#[cfg(feature = "static")]
mod thunks;
