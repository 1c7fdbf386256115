//! Compiles C for the tests. `CC` names the compiler, and a missing one fails the test.
#![allow(dead_code)]

pub mod cargo;
pub mod judge;
pub mod model;

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// The platform's C compiler.
pub fn cc() -> Command {
    Command::new(std::env::var_os("CC").unwrap_or("cc".into()))
}

/// Runs `command`, which must succeed, and gives its standard output.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A shared library compiled from C text. Its file is removed on drop.
pub struct SharedObject {
    path: PathBuf,
    _folder: TempDir,
}

impl SharedObject {
    pub fn compile(source: &str) -> Self {
        Self::compile_with(cc().arg("-O1"), source)
    }

    pub fn compile_with(compiler: &mut Command, source: &str) -> Self {
        Self::try_compile_with(compiler, source).unwrap_or_else(|messages| panic!("{compiler:?} failed:\n{messages}"))
    }

    /// On failure, gives the compiler's messages.
    pub fn try_compile_with(compiler: &mut Command, source: &str) -> Result<Self, String> {
        let folder = TempDir::new().unwrap();
        let (input, path) = (folder.path().join("test.c"), folder.path().join("libtest.so"));
        std::fs::write(&input, source).unwrap();
        compiler.args(["-shared", "-fPIC", "-pthread", "-w", "-o"]).args([&path, &input]);
        let output = compiler.output().unwrap_or_else(|error| panic!("cannot run {compiler:?}: {error}"));
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        output.status.success().then_some(Self { path, _folder: folder }).ok_or(messages)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Compiles `source` and opens it. The library stays loaded after its file is removed.
#[allow(unsafe_code)]
pub fn load(source: &str) -> sigcall::Library {
    // SAFETY: the tests' C has no initialisers.
    unsafe { sigcall::Library::open(SharedObject::compile(source).path()) }.unwrap()
}

/// The builders that take any shape.
pub fn general_builders() -> Vec<sigcall::Builder> {
    sigcall::Builder::available().filter(|builder| builder.to_string() != "static").collect()
}

/// Asserts that `result` is an error of `kind` whose text has each of `words`.
#[track_caller]
pub fn assert_error<T>(result: sigcall::Result<T>, kind: sigcall::ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("expected a {kind:?} error") };
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "{word:?} is not in: {error}");
    }
}
