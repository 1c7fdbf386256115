//! `.sig` files: reading, writing, and the ones that ship.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[path = "../common/mod.rs"]
mod common;

mod errors;
mod format;
mod module;
mod reload;
mod standard;
mod writing;

use sigcall::{Scope, Target};

fn loaded(text: &str) -> Scope {
    let mut scope = Scope::for_target(Target::X86_64Linux);
    scope.load_sig(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    scope
}
