//! Loading, the three ways to call, and bind.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[path = "../common/mod.rs"]
mod common;

mod bind;
mod checked;
mod frames;
mod loader;
mod typed;

/// libc, once for each builder that takes any shape.
fn each_libc() -> Vec<sigcall::Library> {
    each_builder(&unsafe { sigcall::Library::open("c") }.unwrap())
}

fn each_builder(library: &sigcall::Library) -> Vec<sigcall::Library> {
    common::general_builders().into_iter().map(|builder| library.with_builder(builder)).collect()
}
