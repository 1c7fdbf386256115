//! Errors that know their token. Finding a token's line costs more, and waits until it is needed.

use std::sync::Arc;

use super::token::Token;
use crate::error::{Error, ErrorKind, Result};

pub(super) type Parsed<T> = Result<T, Fault>;

/// An error at a token. It is boxed so that every result of the parser stays small.
#[derive(Debug)]
pub(super) struct Fault(Box<Details>);

impl std::ops::Deref for Fault {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

#[derive(Debug)]
pub(super) struct Details {
    pub error: Error,
    pub token: Token,
    pub cause: Cause,
}

#[derive(Debug)]
pub(super) enum Cause {
    Here,
    /// A tag is used by value before its definition, which may yet come.
    Incomplete,
    /// An earlier part of the same declaration was refused, for this reason.
    Refused(Arc<str>),
}

/// What joins the name of something refused to the reason.
pub(super) const UNUSABLE: &str = "` cannot be used: ";

impl Fault {
    #[cold]
    pub fn new(error: Error, token: Token) -> Self {
        Self(Box::new(Details { error, token, cause: Cause::Here }))
    }

    pub fn caused_by(mut self, cause: Cause) -> Self {
        self.0.cause = cause;
        self
    }

    pub fn into_error(self) -> Error {
        self.0.error
    }

    /// `name`, which is used at `token`, was refused. A part of a declaration has the empty name.
    pub fn refused(name: &str, reason: &Arc<str>, token: Token) -> Self {
        if name.is_empty() {
            let error = Error::new(ErrorKind::Unsupported, &**reason);
            return Self::new(error, token).caused_by(Cause::Refused(reason.clone()));
        }
        // Only the first cause is kept, or a chain of refusals would give ever longer reasons.
        let first_cause = reason.rsplit(UNUSABLE).next().unwrap_or(reason);
        Self::new(Error::new(ErrorKind::Unsupported, format!("`{name}{UNUSABLE}{first_cause}")), token)
    }

    pub fn with_hint(mut self, hint: &str) -> Self {
        self.0.error = self.0.error.with_hint(hint);
        self
    }
}

/// Places the errors of the IR's builders.
pub(super) trait At<T> {
    fn at(self, token: Token) -> Parsed<T>;
}

impl<T> At<T> for Result<T> {
    fn at(self, token: Token) -> Parsed<T> {
        self.map_err(|error| Fault::new(error, token))
    }
}

/// Makes a [`Fault`] from a token, a kind's name and a format string.
macro_rules! fault {
    ($token:expr, $kind:ident, $($format:tt)+) => {
        $crate::cdecl::fault::Fault::new($crate::error::error!($kind, $($format)+), $token)
    };
}
pub(super) use fault;
