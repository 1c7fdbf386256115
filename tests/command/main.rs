//! The `sigcall` command, run as a user would.
#![cfg(feature = "cli")]
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[path = "../common/command.rs"]
mod command;
#[path = "../common/mod.rs"]
mod common;

mod c;
mod call;
mod general;
mod layout;
mod shell;
mod streams;
