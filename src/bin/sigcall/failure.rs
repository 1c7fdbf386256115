//! How a failure is shown, and the exit status that it gives.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use sigcall::{Error, ErrorKind};

/// What a subcommand gives back.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why the command stops early.
pub enum Failure {
    /// Status 2: a wrong command, signature or value.
    Wrong(Error),
    /// Status 3: the builder that was named cannot do the signature.
    Declined(Error),
    /// Status 1.
    Other(Error),
    /// Nobody reads the output any more, which is no fault.
    ClosedPipe,
}

/// An error in the value that the user gave.
pub fn wrong_value(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Value, message)
}

/// An error from reading the file called `name`.
pub fn unreadable(name: impl Display, error: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read {name}: {error}"))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use ErrorKind::{Bounds, Limit, NotFound, Signature, Value};
        match error.kind() {
            Signature | Limit | Value | Bounds | NotFound => Self::Wrong(error),
            _ => Self::Other(error),
        }
    }
}

/// A bare I/O error comes from the output. Errors of input go through [`unreadable`].
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Other(Error::new(ErrorKind::Io, format!("cannot write the output: {error}"))),
        }
    }
}

impl Failure {
    /// The same failure, with its error changed.
    pub fn map(self, change: impl FnOnce(Error) -> Error) -> Self {
        match self {
            Self::Wrong(error) => Self::Wrong(change(error)),
            Self::Declined(error) => Self::Declined(change(error)),
            Self::Other(error) => Self::Other(change(error)),
            Self::ClosedPipe => Self::ClosedPipe,
        }
    }

    /// Shows it on standard error.
    pub fn report(self) -> ExitCode {
        let (error, status) = match self {
            Self::Wrong(error) => (error, 2),
            Self::Declined(error) => (error, 3),
            Self::Other(error) => (error, 1),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        };
        // The stream drops the colours unless it is a terminal. If it is closed, the status still tells.
        _ = writeln!(anstream::stderr(), "{}", render(&error));
        ExitCode::from(status)
    }
}

fn render(error: &Error) -> String {
    let title: Vec<&str> = [error.place(), error.path(), Some(error.message())].into_iter().flatten().collect();
    let mut report = Group::with_title(Level::ERROR.primary_title(title.join(": ")));
    if let Some(excerpt) = error.excerpt() {
        let snippet = Snippet::source(&excerpt.text)
            .line_start(excerpt.line)
            .line_numbering(excerpt.file.is_some() || excerpt.line > 1)
            .path(excerpt.file.as_deref())
            .annotation(AnnotationKind::Primary.span(excerpt.fault.clone()));
        report = report.element(snippet);
    }
    report = report.elements(error.hint().map(|hint| Level::HELP.with_name("hint").message(hint)));
    Renderer::styled().render(&[report])
}
