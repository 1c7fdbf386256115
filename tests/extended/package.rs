//! What users install and build: the package, its features and its rustdoc.

use std::process::Command;
use std::sync::Mutex;

use crate::common::cargo::{ROOT, cargo, target_dir};
use crate::common::run;

/// Installs the command from `source`, and makes a call with it far from any source.
fn install_and_call(source: &[&str], folder: tempfile::TempDir) {
    // Both installs take the command from the same place in the target folder.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let root = tempfile::tempdir().unwrap();
    run(cargo("install").args(["--debug", "--locked", "--root"]).arg(root.path()).args(source).current_dir(&root));
    drop(folder);
    let sigcall =
        |arguments: &[&str]| run(Command::new(root.path().join("bin/sigcall")).args(arguments).current_dir(&root));
    for builder in ["jit", "static", "libffi"] {
        assert_eq!(sigcall(&["call", "--builder", builder, "c", "abs", "Ii->Ii", "-42"]), "42\n");
    }
    assert_eq!(sigcall(&["call", "--header", "stdlib.h", "c", "atoi", "42"]), "42\n");
}

#[test]
fn it_installs_from_git() {
    // A repository of the tracked files as they are now, so that uncommitted work is tested too.
    let folder = tempfile::tempdir().unwrap();
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.arg("--git-dir").arg(folder.path().join(".git")).args(["--work-tree", ROOT]).current_dir(ROOT);
        run(git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments))
    };
    run(Command::new("git").args(["init", "-q"]).arg(folder.path()));
    git(&["add", "--all"]);
    git(&["commit", "-q", "--no-gpg-sign", "-m", "Test"]);
    let url = format!("file://{}", folder.path().display());
    install_and_call(&["--git", &url, "sigcall"], folder);
}

#[test]
fn it_installs_from_its_package() {
    run(cargo("package").args(["--locked", "--allow-dirty", "--no-verify"]));
    let name = concat!("sigcall-", env!("CARGO_PKG_VERSION"));
    let folder = tempfile::tempdir().unwrap();
    run(Command::new("tar").arg("-xzmf").arg(target_dir().join(format!("package/{name}.crate"))).current_dir(&folder));
    let unpacked = folder.path().join(name);
    for file in ["LICENSE-MIT", "LICENSE-APACHE", "cbindgen.toml", "include/sigcall.h"] {
        assert!(unpacked.join(file).exists(), "the package lacks {file}");
    }
    install_and_call(&["--path", unpacked.to_str().unwrap()], folder);
}

fn assert_no_warnings(command: &mut Command) {
    let output = command.args(["--locked", "--quiet"]).output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{command:?}:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn every_combination_of_features_builds_with_no_warning() {
    const FEATURES: [&str; 5] = ["jit", "libffi", "static", "capi", "cli"];
    for chosen in 0..1 << FEATURES.len() {
        let features: Vec<_> =
            (0..).zip(FEATURES).filter(|(bit, _)| chosen >> bit & 1 == 1).map(|(_, name)| name).collect();
        let mut check = cargo("check");
        // Each is built once, so an incremental cache would only cost time and room.
        check.env("CARGO_INCREMENTAL", "0").args(["--no-default-features", "--features", &features.join(",")]);
        assert_no_warnings(&mut check);
    }
}

#[test]
fn rustdoc_has_no_warning() {
    assert_no_warnings(cargo("doc").args(["--no-deps", "--features", "capi"]));
    assert!(target_dir().join("doc/sigcall/struct.Library.html").exists());
}

#[test]
fn library_users_do_not_build_the_command_or_the_example() {
    let features = ["--no-default-features", "--features", "jit,libffi,static,capi"];
    let tree = run(cargo("tree").args(["--locked", "--edges", "no-dev", "--prefix", "none"]).args(features));
    for name in ["clap", "rustyline", "serde_json", "rhai"] {
        assert!(!tree.lines().any(|line| line.starts_with(name)), "{name} is in:\n{tree}");
    }
}
