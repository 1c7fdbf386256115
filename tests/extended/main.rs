//! The second tier: tests that need more than Rust and a C compiler. `.ci/run` installs the rest.
#![allow(unsafe_code)]

#[path = "../common/mod.rs"]
mod common;
mod libraries;

mod capi;
mod cookbook;
mod embedding;
#[path = "../generator/engine/mod.rs"]
mod engine;
mod generator;
mod headers;
mod imports;
mod layout;
#[cfg(all(feature = "cli", target_arch = "x86_64"))]
mod manual;
mod other_builds;
mod package;
mod plans;
mod z_stream;
