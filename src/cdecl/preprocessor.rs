//! Runs the system's C preprocessor.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::source::{Unit, text_too_long};
use crate::error::{Error, Result, error};
use crate::target::Target;
use crate::types::limits;

/// How much of what a failing compiler says is kept, in bytes.
const COMPLAINT_KEPT: u64 = 2000;

/// Options that change layouts or calls, and leave no trace in the preprocessor's output.
const LAYOUT_OPTIONS: [&str; 6] =
    ["-fshort-enums", "-fpack-struct", "-funsigned-bitfields", "-fsso-struct", "-mms-bitfields", "-mabi=ms"];

/// How headers are preprocessed. No shell is involved, and no macro is defined but those given here.
///
/// ```
/// # use sigcall::{Preprocessor, Scope};
/// let mut scope = Scope::new();
/// scope.include_with(&Preprocessor::new().define("_GNU_SOURCE"), ["string.h"])?;
/// assert!(scope.function("memmem").is_ok());
/// # Ok::<(), sigcall::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Preprocessor {
    compiler: Option<OsString>,
    include_dirs: Vec<PathBuf>,
    defines: Vec<String>,
}

impl Preprocessor {
    /// The compiler that `CC` names, or else `cc`, with no options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses this compiler in place of `CC`. As there, options may follow its name after spaces.
    pub fn compiler(mut self, command: impl Into<OsString>) -> Self {
        self.compiler = Some(command.into());
        self
    }

    /// `-I`: looks for headers in `dir` too.
    pub fn include_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(dir.into());
        self
    }

    /// `-D`: defines `NAME` or `NAME=VALUE`.
    pub fn define(mut self, definition: impl Into<String>) -> Self {
        self.defines.push(definition.into());
        self
    }

    fn command(&self, dump: &str) -> Result<Command> {
        let compiler = self.compiler.clone().or_else(|| std::env::var_os("CC"));
        let words: Vec<&OsStr> = match compiler.as_deref().map(|compiler| (compiler, compiler.to_str())) {
            Some((compiler, Some(line))) if !Path::new(compiler).is_file() => {
                line.split_whitespace().map(OsStr::new).collect()
            }
            whole => whole.map(|(compiler, _)| compiler).into_iter().collect(),
        };
        if let Some(option) = words
            .iter()
            .find(|word| LAYOUT_OPTIONS.iter().any(|option| word.as_encoded_bytes().starts_with(option.as_bytes())))
        {
            return Err(error!(
                Unsupported,
                "the compiler's option `{}` changes layouts or calls, which here follow the target's own rules",
                option.display()
            ));
        }
        let mut command = Command::new(words.first().copied().unwrap_or("cc".as_ref()));
        command.args(words.iter().skip(1)).args(["-E", dump, "-w", "-x", "c"]);
        for dir in &self.include_dirs {
            // The leading `./` keeps a name that starts with `-`, `=` or `@` from meaning more.
            command.arg("-I").arg(Path::new(".").join(dir));
        }
        for definition in &self.defines {
            if !definition.starts_with(|c: char| c.is_alphabetic() || c == '_')
                || definition.contains(['\n', '\r', '\0'])
            {
                return Err(error!(Signature, "{definition:?} does not define a macro")
                    .with_hint("write NAME or NAME=VALUE, on one line"));
            }
            command.arg(format!("-D{definition}"));
        }
        command.arg("-");
        Ok(command)
    }

    /// The text of `headers` with its line markers and `#define`s, and the `#define`s that stand at
    /// its end. The text alone does not tell those, since `#pragma pop_macro` leaves no trace in it.
    pub(super) fn run(&self, headers: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(String, String)> {
        let input: String = headers.into_iter().map(|header| include_line(header.as_ref())).collect::<Result<_>>()?;
        // Not scoped: on a C program's main thread, that leaves a block which Valgrind reports as lost.
        let threads = ["-dD", "-dM"].map(|dump| {
            let (this, input) = (self.clone(), input.clone());
            std::thread::spawn(move || this.output(dump, &input))
        });
        let [text, last_definitions] =
            threads.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Ok((text?, last_definitions?))
    }

    fn output(&self, dump: &str, input: &str) -> Result<String> {
        let mut command = self.command(dump)?;
        let program = command.get_program().display().to_string();
        let failed = |cause: std::io::Error| {
            error!(Io, "cannot run the C preprocessor `{program}`: {cause}")
                .with_hint("install a C compiler, or name one in CC")
        };
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(failed)?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (mut output, mut complaint) = (Vec::new(), Vec::new());
        let read = std::thread::scope(|threads| {
            // If either of these fails the compiler has ended early, and its status tells.
            threads.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            threads.spawn(|| {
                let mut stderr = stderr?;
                stderr.by_ref().take(COMPLAINT_KEPT).read_to_end(&mut complaint).ok()?;
                std::io::copy(&mut stderr, &mut std::io::sink()).ok()
            });
            // Closing the pipe at the limit ends the compiler.
            stdout.map_or(Ok(0), |stdout| stdout.take(limits::C_TEXT as u64 + 1).read_to_end(&mut output))
        });
        let status = child.wait().map_err(failed)?;
        if read.map_err(failed)? > limits::C_TEXT {
            return Err(text_too_long());
        }
        if !status.success() {
            let complaint = String::from_utf8_lossy(&complaint);
            let cause = complaint.lines().find(|line| line.contains("error")).unwrap_or(complaint.trim());
            // A place in our own list of `#include`s means nothing to the user.
            let cause = cause
                .strip_prefix("<stdin>:")
                .and_then(|cause| cause.split_once(' '))
                .map_or(cause, |(_, cause)| cause);
            return Err(error!(Io, "`{program}` cannot preprocess the header ({status}): {cause}"));
        }
        Ok(String::from_utf8_lossy(&output).into_owned())
    }
}

fn include_line(header: &Path) -> Result<String> {
    let invalid = || -> Error { error!(Io, "C cannot include a header called {header:?}") };
    let name = header.to_str().ok_or_else(invalid)?;
    let (open, name, close) = match name.strip_prefix('<').and_then(|name| name.strip_suffix('>')) {
        Some(name) => ('<', name, '>'),
        None => ('"', name, '"'),
    };
    if name.is_empty() || name.contains([close, '\n', '\r', '\0']) {
        return Err(invalid());
    }
    Ok(format!("#include {open}{name}{close}\n"))
}

/// Fails unless the macros that the compiler itself defined show that it compiles for `target`.
pub(super) fn check_target(unit: &Unit<'_>, target: Target) -> Result<()> {
    let body = |name| unit.macros.body(unit.source.text, name);
    let required: &[&str] = match target {
        Target::X86_64Linux => &["__x86_64__", "__linux__"],
        Target::Aarch64Linux => &["__aarch64__", "__linux__"],
        Target::Aarch64Apple => &["__aarch64__", "__APPLE__"],
        Target::X86_64Windows => &["__x86_64__", "_WIN64"],
        Target::Unlisted => &[],
    };
    let model = target.model();
    let sizes = [
        ("__SIZEOF_POINTER__", Some(model.pointer_size)),
        ("__SIZEOF_LONG__", Some(model.long_size)),
        ("__SIZEOF_WCHAR_T__", Some(model.wchar_size)),
        ("__SIZEOF_LONG_DOUBLE__", model.long_double.map(|format| format.size())),
    ];
    let differs = |&(name, size): &(&'static str, Option<usize>)| {
        size.is_some_and(|size| body(name).and_then(|body| body.parse().ok()) != Some(size))
    };
    let witness = (required.iter().copied().find(|name| body(name).is_none()))
        .or(sizes.into_iter().find(differs).map(|(name, _)| name))
        .or(Some("__CHAR_UNSIGNED__").filter(|name| body(name).is_some() == model.char_signed));
    match witness {
        None => Ok(()),
        Some(name) => {
            Err(error!(Unsupported, "the C preprocessor does not compile for {target}, as its `{name}` shows")
                .with_hint("name a compiler for that target in CC, such as `clang --target=...` or a cross gcc"))
        }
    }
}
