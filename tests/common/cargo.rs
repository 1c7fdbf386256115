//! Runs Cargo on this package, for what has to be built in another way than the tests are.

use std::path::{Path, PathBuf};
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The features of a library user who wants every framebuilder.
pub const BUILDERS: &str = "jit,libffi,static";

/// One folder for all such builds, so that they share their dependencies.
pub fn target_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo")
}

pub fn cargo(subcommand: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.arg(subcommand).current_dir(ROOT).env("CARGO_TARGET_DIR", target_dir());
    command
}
