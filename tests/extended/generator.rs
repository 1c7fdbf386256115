//! The generator, with clang as the judge. Optimized, its callees rely on more of the convention than gcc's do.

use std::process::Command;

use sigcall::Target;

use crate::engine::recipe::Recipe;
use crate::engine::{seeds, trial};

#[test]
fn calls_and_callbacks_agree_with_clang() {
    let compiler = || {
        let mut clang = Command::new("clang");
        clang.arg("-O1");
        clang
    };
    for &convention in Target::HOST.conventions() {
        trial::run(&Recipe::for_clang(convention), seeds(500), compiler);
    }
}
