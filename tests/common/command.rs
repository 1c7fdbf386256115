//! Runs the `sigcall` command, and the ```console blocks of the manual.
#![allow(dead_code)]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The words that start the command: Cargo's runner, if the tests run under an emulator, and its path.
fn words() -> Vec<String> {
    let is_runner = |name: &str| name.starts_with("CARGO_TARGET_") && name.ends_with("_RUNNER");
    let architecture = std::env::consts::ARCH.to_uppercase();
    let runner = std::env::vars().find(|(name, _)| is_runner(name) && name.contains(&architecture));
    let runner = runner.map(|(_, runner)| runner).unwrap_or_default();
    runner.split_whitespace().chain([env!("CARGO_BIN_EXE_sigcall")]).map(String::from).collect()
}

/// The command, with no arguments yet.
pub fn sigcall() -> Command {
    let words = words();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// How a run of the command ended.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub bytes: Vec<u8>,
    pub errors: String,
}

/// Runs the command with `input` on its standard input.
pub fn run_with(arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let mut command = sigcall();
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        // The command may stop reading early.
        scope.spawn(move || _ = stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    Ran { status: output.status.code(), bytes: output.stdout, errors: String::from_utf8_lossy(&output.stderr).into() }
}

pub fn run(arguments: &[&str]) -> Ran {
    run_with(arguments, "")
}

impl Ran {
    /// Its output, given that it succeeded.
    #[track_caller]
    pub fn succeeded(self) -> Vec<u8> {
        assert_eq!((self.status, &*self.errors), (Some(0), ""));
        self.bytes
    }

    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.succeeded()).unwrap()
    }

    /// Checks its status and that its message says `words`, and gives what it had printed.
    #[track_caller]
    pub fn failed(self, status: i32, words: &str) -> Vec<u8> {
        assert!(
            self.status == Some(status) && self.errors.contains(words),
            "expected {status} and `{words}`: {self:?}"
        );
        self.bytes
    }
}

/// Whether a block needs more than a C compiler and the C library.
pub fn needs_more(block: &str) -> bool {
    ["sqlite", "zlib", " z ", "load z", "clang"].iter().any(|word| block.contains(word))
}

/// Runs each ```console block that `wanted` accepts, and compares what it prints, errors included.
///
/// `$ ` starts a command, which goes on after a `\` or on lines that start with `> `. The blocks of
/// a page share a fresh folder, in which `sigs` and `examples` are the project's.
pub fn check_manual(wanted: impl Fn(&str) -> bool) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pages: Vec<PathBuf> = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    pages.extend(Some(root.join("README.md")).filter(|readme| readme.exists()));
    let (mut commands, mut faults) = (0, String::new());
    for page in pages.iter().filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let folder = tempfile::tempdir().unwrap();
        for shared in ["sigs", "examples"] {
            std::os::unix::fs::symlink(root.join(shared), folder.path().join(shared)).unwrap();
        }
        let text = std::fs::read_to_string(page).unwrap();
        let blocks = text.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        for (command, expected) in blocks.filter(|block| wanted(block)).flat_map(examples) {
            let command = command.replace("cargo run --release --", "sigcall");
            let script = format!("exec 2>&1; sigcall() {{ \"${{words[@]}}\" \"$@\"; }}; words=(\"$@\")\n{command}");
            let output =
                Command::new("bash").args(["-c", &script, "bash"]).args(words()).current_dir(&folder).output().unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            if !printed.lines().map(str::trim_end).eq(expected.lines().map(str::trim_end)) {
                faults += &format!("\n{}: $ {command}--- expected\n{expected}--- printed\n{printed}", page.display());
            }
            commands += 1;
        }
    }
    assert!(commands > 0 && faults.is_empty(), "of {commands} commands, these differ:{faults}");
}

/// The commands of a block, each with its output.
fn examples(block: &str) -> Vec<(String, String)> {
    let mut examples: Vec<(String, String)> = Vec::new();
    for line in block.split_inclusive('\n') {
        if let Some(command) = line.strip_prefix("$ ") {
            examples.push((command.into(), String::new()));
            continue;
        }
        let (command, output) = examples.last_mut().expect("a console block starts with `$ `");
        match line.strip_prefix("> ").filter(|_| output.is_empty()) {
            Some(more) => *command += more,
            None if command.ends_with("\\\n") => *command += line,
            None => *output += line,
        }
    }
    examples
}
