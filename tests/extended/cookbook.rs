//! The cookbook's examples that need zlib or SQLite, which the first tier only compiles.

use std::process::Command;

use crate::common::cargo::{BUILDERS, cargo};
use crate::common::run;

#[test]
fn the_examples_that_need_more_libraries_run() {
    let page = include_str!("../../docs/cookbook.md");
    let blocks: Vec<_> = page.split("```").filter_map(|block| block.strip_prefix("rust,no_run")).collect();
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("cookbook.md");
    std::fs::write(&copy, blocks.iter().map(|block| format!("```rust{block}```\n")).collect::<String>()).unwrap();

    // Other tests build the library with other features, so only the file with a hash in its name stays put.
    let features = ["--no-default-features", "--features", BUILDERS];
    let artifacts = run(cargo("build").args(["--locked", "--lib", "--message-format=json"]).args(features));
    let metadata = artifacts.split('"').rfind(|word| word.contains("/libsigcall-") && word.ends_with(".rmeta"));
    let library = std::path::Path::new(metadata.unwrap()).with_extension("rlib");
    let mut rustdoc = Command::new("rustdoc");
    rustdoc.args(["--test", "--edition=2024", "-L"]).arg(library.parent().unwrap());
    let report = run(rustdoc.arg(format!("--extern=sigcall={}", library.display())).arg(copy));
    assert!(!blocks.is_empty() && report.contains(&format!("{} passed", blocks.len())), "{report}");
}
