//! Random signatures, with the C compiler as the judge.
//!
//! For a long run, set `GENERATOR_COUNT` and `GENERATOR_SEED`, and name a convention as the test to run.
#![allow(unsafe_code)]

#[path = "../common/mod.rs"]
mod common;
mod engine;
#[cfg(feature = "static")]
mod thunks;
mod typed;

use std::process::Command;

use engine::recipe::Recipe;
use sigcall::Convention;

fn compiler() -> Command {
    let mut compiler = common::cc();
    compiler.args(["-O0", "-pipe"]);
    compiler
}

fn run(convention: Convention) {
    let is_clang = common::run(common::cc().arg("--version")).contains("clang");
    let recipe = if is_clang { Recipe::for_clang(convention) } else { Recipe::for_gcc(convention) };
    engine::trial::run(&recipe, engine::seeds(400), compiler);
}

#[test]
#[cfg(all(target_arch = "x86_64", unix))]
fn sysv64() {
    run(Convention::Sysv64);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn win64() {
    run(Convention::Win64);
}

#[test]
#[cfg(target_arch = "aarch64")]
fn aapcs64() {
    run(Convention::Aapcs64);
}
