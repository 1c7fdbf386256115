//! What happens at build time: `SIGCALL_SIGS`, the static builder alone, and another crate's table.

use std::path::{Path, PathBuf};
use std::process::Command;

use sigcall::Target;

use crate::common::model::Features;
use crate::common::run;
use crate::engine::case::{Case, Recipe};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SHAPES: u64 = 400;

/// A folder that outlives the test, so that the next run builds only what has changed.
fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn cargo(subcommand: &str, package: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg(subcommand).args(["--quiet", "--offline"]).current_dir(package).env("CARGO_TARGET_DIR", folder("target"));
    cargo
}

/// Leaves a file that is already right alone, since Cargo goes by its date.
fn write(path: &Path, text: &str) {
    if std::fs::read_to_string(path).ok().as_deref() != Some(text) {
        std::fs::write(path, text).unwrap();
    }
}

#[test]
fn the_static_builder_alone_is_a_product() {
    let (shapes, classic) = (folder("shapes").join("random.sig"), folder("shapes").join("classic.nci"));
    let mut lines = String::new();
    for &convention in Target::HOST.conventions() {
        let recipe = Recipe { features: Features::gcc(Target::HOST), convention, modifiers: true };
        lines.extend((0..SHAPES).map(|seed| Case::draw(seed, &recipe).signature() + "\n"));
    }
    write(&shapes, &lines);
    write(&classic, "d dfss\n");
    let static_alone = |subcommand| {
        let mut cargo = cargo(subcommand, ROOT.as_ref());
        cargo.args(["--no-default-features", "--features", "cli,static"]);
        cargo.env("SIGCALL_SIGS", std::env::join_paths([&shapes, &classic]).unwrap());
        cargo
    };
    let call = |words: &[&str]| static_alone("run").args(["--", "call"]).args(words).output().unwrap();
    assert_eq!(call(&["m", "pow", "Nd Nd->Nd", "2", "10"]).stdout, b"1024.0\n");
    assert_eq!(call(&["m", "fabs", "Nd Nf Is Is->Nd", "-2", "1", "1", "1"]).stdout, b"2.0\n");
    let refusal = String::from_utf8(call(&["m", "fabs", "Is Is Nf Is->Nf", "1", "1", "1", "1"]).stderr).unwrap();
    assert!(refusal.contains("add the line `Is Is Nf Is->Nf`"), "{refusal}");

    let mut generator = static_alone("test");
    generator.args(["--test", "generator", "--", "--nocapture"]).env("GENERATOR_SEED", "0");
    let counts = run(generator.env("GENERATOR_COUNT", SHAPES.to_string()));
    println!("{counts}");
    let calls: Vec<u64> =
        counts.lines().filter_map(|line| line.strip_suffix("static: raw call")?.trim().parse().ok()).collect();
    assert!(!calls.is_empty() && calls.iter().all(|count| *count > SHAPES / 2), "{counts}");
}

#[test]
fn another_crate_makes_its_own_table() {
    let (sources, package) = (Path::new(ROOT).join("tests/extended/downstream"), folder("downstream/src").join(".."));
    let read = |name| std::fs::read_to_string(sources.join(name)).unwrap();
    for name in ["build.rs", "runtime.builtins", "runtime.sig", "src/main.rs"] {
        write(&package.join(name), &read(name));
    }
    let dependency =
        |features| format!("sigcall = {{ path = {ROOT:?}, default-features = false, features = {features} }}");
    let manifest = format!(
        "[workspace]\n[package]\nname = \"runtime\"\nedition = \"2024\"\n[dependencies]\n{}\n[build-dependencies]\n{}\n\
         [lints.rust]\nwarnings = \"deny\"\n",
        dependency("[\"static\"]"),
        dependency("[]"),
    );
    write(&package.join("Cargo.toml"), &manifest);
    std::fs::copy(Path::new(ROOT).join("Cargo.lock"), package.join("Cargo.lock")).unwrap();
    let mut cargo = cargo("run", &package);
    // This build needs no C toolchain.
    cargo.env("CC", "false").env("SIGCALL_SIGS", sources.join("runtime.sig"));
    assert_eq!(run(&mut cargo), "static\n");

    write(
        &package.join("runtime.builtins"),
        &read("runtime.builtins").replace("captures GREETING", "captures GREETINGS"),
    );
    let failure = String::from_utf8(cargo.output().unwrap().stderr).unwrap();
    assert!(failure.contains("runtime.builtins:6:38: no entry or constant is called `GREETINGS`"), "{failure}");
}
