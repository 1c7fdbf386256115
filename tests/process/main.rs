//! Tests that need a process to themselves: they abort it, fork it, restrict it or measure it.
//! Each runs in a child of this single thread.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[path = "../common/mod.rs"]
mod common;

mod allocations;
mod child;
mod endings;
mod growth;
mod limits;
mod policies;

use libtest_mimic::{Arguments, Trial};

/// Lists tests by their paths.
macro_rules! trials {
    ($($test:path),+ $(,)?) => {
        vec![$(libtest_mimic::Trial::test(concat!(module_path!(), "::", stringify!($test)), || crate::child::passes($test))),+]
    };
}
use trials;

fn main() {
    let trials: [Vec<Trial>; 5] = [allocations::all(), endings::all(), growth::all(), limits::all(), policies::all()];
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials.into_iter().flatten().collect()).exit();
}
