//! The interactive prompt: editing, history, completion and hints.

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::{Hint, Hinter};
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper};
use sigcall::{Error, ErrorKind};

use super::session::{Session, split_command};
use super::{help, syntax};
use crate::failure::{Failure, Outcome};

const HISTORY_LENGTH: usize = 2000;

pub fn run(session: Session, out: &mut impl Write) -> Outcome {
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_LENGTH);
    let mut editor =
        config.and_then(|config| Editor::<_, FileHistory>::with_config(config.build())).map_err(no_terminal)?;
    editor.set_helper(Some(Assistant(session)));
    // The prompt works without a history that lasts, as on the first run or with a read-only home.
    let history = history_path();
    if let Some(path) = &history {
        _ = path.parent().map(std::fs::create_dir_all);
        _ = editor.load_history(path);
    }
    writeln!(out, "sigcall {}. `help` lists the commands, and Tab completes names.", env!("CARGO_PKG_VERSION"))?;
    out.flush()?;
    loop {
        let line = match editor.readline("sigcall> ") {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(no_terminal(error)),
        };
        // Saved first, since the line may crash.
        if editor.add_history_entry(&line).is_ok() {
            _ = history.as_ref().map(|path| editor.append_history(path));
        }
        let Assistant(session) = editor.helper_mut().expect("the helper was set above");
        // Several lines may have been pasted at once.
        match super::run_lines(session, line.as_bytes(), None, out) {
            _ if session.has_quit => return Ok(()),
            Err(Failure::ClosedPipe) => return Ok(()),
            Err(failure) => _ = failure.report(),
            Ok(()) => {}
        }
    }
}

fn no_terminal(error: ReadlineError) -> Failure {
    Error::new(ErrorKind::Io, format!("cannot read the terminal: {error}")).into()
}

fn history_path() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("sigcall/history"))
}

struct Assistant(Session);

impl Helper for Assistant {}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        if let Some(("load" | "header" | "sigs", _)) = split_command(&line[..cursor])
            && line[..cursor].contains(' ')
        {
            let (start, paths) = FilenameCompleter::new().complete_path(line, cursor)?;
            return Ok((start, paths.into_iter().map(|path| path.replacement).collect()));
        }
        Ok(help::completions(&self.0, &line[..cursor]))
    }
}

/// A prototype shown after the cursor, which is no text to accept.
struct Prototype(String);

impl Hint for Prototype {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for Assistant {
    type Hint = Prototype;

    fn hint(&self, line: &str, cursor: usize, _: &Context<'_>) -> Option<Prototype> {
        let (name, signature) = help::open_call(&self.0, line).filter(|_| cursor == line.len())?;
        Some(Prototype(format!("   # {}", signature.to_c(name))))
    }
}

impl Highlighter for Assistant {
    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        let dim = clap::builder::styling::Style::new().dimmed();
        format!("{dim}{hint}{dim:#}").into()
    }
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        // An empty line ends a statement anyway, so that a stray bracket gets its error.
        let goes_on = syntax::open_brackets(context.input()) > 0 && !context.input().ends_with('\n');
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}
