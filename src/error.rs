//! The one error type.

use std::fmt;
use std::ops::Range;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A signature, declaration or type is malformed.
    Signature,
    /// Input is past one of the [limits](crate::types::limits).
    Limit,
    /// A value is of the wrong kind or out of range, or there are too few or too many.
    Value,
    /// A buffer is too short, or an index is past the end.
    Bounds,
    /// No member, type, constant or function has that name.
    NotFound,
    /// A library or symbol could not be loaded.
    Load,
    /// No framebuilder takes the signature, or a declaration cannot be represented.
    Unsupported,
    /// A callback failed, or was entered when it could not run.
    Callback,
    /// A file could not be read, or a program could not be run.
    Io,
}

/// The line of source text that an error points at.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excerpt {
    /// The file that the text came from, if any.
    pub file: Option<String>,
    /// The line's number, from 1.
    pub line: usize,
    /// The column of the fault in characters, from 1.
    pub column: usize,
    /// The line, or the part of a long line that surrounds the fault.
    pub text: String,
    /// The bytes of `text` that are at fault.
    pub fault: Range<usize>,
}

/// An error, with its cause, its position and often a hint.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    place: Option<String>,
    path: String,
    located: Option<(Range<usize>, Excerpt)>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
    later: Vec<Error>,
    later_count: usize,
    has_c_run: bool,
}

/// How much of a long line an excerpt keeps on each side of the fault's start.
const EXCERPT_REACH: usize = 120;

/// How many further failures of one call are kept whole. The rest are counted.
const LATER_KEPT: usize = 64;

impl Error {
    /// An error of `kind` that says `message`.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            hint: None,
            place: None,
            path: String::new(),
            located: None,
            source: None,
            later: Vec::new(),
            later_count: 0,
            has_c_run: false,
        }))
    }

    /// Marks the failure of a call whose C function has run, so that nobody tries it again.
    #[cold]
    pub(crate) fn after_c_ran(mut self) -> Self {
        self.0.has_c_run = true;
        self
    }

    pub(crate) fn has_c_run(&self) -> bool {
        self.0.has_c_run
    }

    /// Wraps the host's own error, or a message, so that a callback can return it.
    /// [`std::error::Error::source`] gives it back.
    #[cold]
    pub fn host(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        match source.into().downcast::<Self>() {
            Ok(ours) => *ours,
            Err(source) => {
                let mut error = Self::new(ErrorKind::Callback, source.to_string());
                error.0.source = Some(source);
                error
            }
        }
    }

    /// Adds advice on how to put it right.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Points at the bytes `span` of `text`, unless the error already points somewhere.
    #[must_use]
    pub fn at(mut self, text: &str, span: Range<usize>) -> Self {
        if self.0.located.is_some() {
            return self;
        }
        let start = text.floor_char_boundary(span.start);
        let end = text.ceil_char_boundary(span.end).max(start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |at| start + at);
        let from = text.ceil_char_boundary(line_start.max(start.saturating_sub(EXCERPT_REACH)));
        let to = text.floor_char_boundary(line_end.min(start + EXCERPT_REACH));
        let excerpt = Excerpt {
            file: None,
            line: text[..start].matches('\n').count() + 1,
            column: text[line_start..start].chars().count() + 1,
            text: text[from..to].to_owned(),
            fault: start - from..end.min(to) - from,
        };
        self.0.located = Some((start..end, excerpt));
        self
    }

    /// Names the file of the text given to [`at`](Self::at), and the line if it is not the text's own.
    #[must_use]
    pub fn in_file(mut self, file: impl fmt::Display, line: Option<usize>) -> Self {
        match &mut self.0.located {
            Some((_, excerpt)) if excerpt.file.is_none() => {
                excerpt.file = Some(file.to_string());
                excerpt.line = line.unwrap_or(excerpt.line);
                self
            }
            Some(_) => self,
            None => match line {
                Some(line) => self.within(format_args!("{file}:{line}")),
                None => self.within(file),
            },
        }
    }

    /// Says where it happened, such as `argument 2`, in front of any place already given.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.place = Some(match self.0.place.take() {
            Some(inner) => format!("{place}: {inner}"),
            None => place.to_string(),
        });
        self
    }

    /// Puts the member `name` in front of the path.
    #[must_use]
    pub(crate) fn in_member(self, name: &str) -> Self {
        self.under(name.to_owned())
    }

    /// Puts the element `index` in front of the path.
    #[must_use]
    pub(crate) fn in_element(self, index: usize) -> Self {
        self.under(format!("[{index}]"))
    }

    fn under(mut self, step: String) -> Self {
        let dot = if self.0.path.is_empty() || self.0.path.starts_with('[') { "" } else { "." };
        self.0.path = format!("{step}{dot}{}", self.0.path);
        self
    }

    /// Records that `later` happened too, after this error.
    pub(crate) fn followed_by(&mut self, later: Error) {
        self.0.later_count += 1;
        if self.0.later.len() < LATER_KEPT {
            self.0.later.push(later);
        }
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause alone, with no position and no hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Advice on how to put it right.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Where it happened, such as `argument 2`.
    pub fn place(&self) -> Option<&str> {
        self.0.place.as_deref()
    }

    /// The path to the member at fault, such as `pos[2].x`.
    pub fn path(&self) -> Option<&str> {
        Some(self.0.path.as_str()).filter(|path| !path.is_empty())
    }

    /// The bytes of the parsed text that are at fault.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.located.as_ref().map(|(span, _)| span.clone())
    }

    /// The line that [`span`](Self::span) lies in.
    pub fn excerpt(&self) -> Option<&Excerpt> {
        self.0.located.as_ref().map(|(_, excerpt)| excerpt)
    }

    /// The first 64 failures of callbacks that followed this one within the same call.
    pub fn later(&self) -> &[Error] {
        &self.0.later
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for position in [self.place(), self.path()].into_iter().flatten() {
            write!(f, "{position}: ")?;
        }
        match self.excerpt() {
            Some(Excerpt { file: Some(file), line, column, .. }) => write!(f, "{file}:{line}:{column}: ")?,
            Some(Excerpt { line: 1, column, .. }) => write!(f, "column {column}: ")?,
            Some(Excerpt { line, column, .. }) => write!(f, "line {line}, column {column}: ")?,
            None => {}
        }
        f.write_str(self.message())?;
        if self.0.later_count > 0 {
            write!(f, " (and {} more in the same call)", self.0.later_count)?;
        }
        match self.hint() {
            Some(hint) => write!(f, " (hint: {hint})"),
            None => Ok(()),
        }
    }
}

// `main` and `unwrap` print errors with `Debug`, and people read that.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

/// Makes an [`Error`] from a kind's name and a format string.
macro_rules! error {
    ($kind:ident, $($format:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($format)+))
    };
}
pub(crate) use error;
