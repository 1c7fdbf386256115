//! Tokens, and a position in the text that errors can point at.

use nom::bytes::complete::{take_till, take_while};
use nom::character::complete::{char, digit1, satisfy};
use nom::combinator::recognize;
use nom::{IResult, Offset, Parser};

use crate::error::{Error, Result, error};
use crate::types::limits;

/// A token's outcome. The caller knows what it wanted, so a failure carries nothing.
pub(crate) type Token<'a, T = &'a str> = IResult<&'a str, T, ()>;

pub(crate) fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// A C identifier.
pub(crate) fn identifier(input: &str) -> Token<'_> {
    recognize((satisfy(|c| c.is_ascii_alphabetic() || c == '_'), take_while(is_word))).parse_complete(input)
}

fn comment(input: &str) -> Token<'_> {
    recognize((char('#'), take_till(|c| c == '\n' || c == '\r'))).parse_complete(input)
}

/// What is left of a text. Spans are slices of that text.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    pub rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, rest: text.strip_prefix('\u{feff}').unwrap_or(text) }
    }

    /// A cursor over `part` of the text alone, whose errors point into the whole.
    pub fn narrowed(&self, part: &'a str) -> Self {
        Self { text: self.text, rest: part }
    }

    /// The number of the line that `part` starts on.
    pub fn line_of(&self, part: &str) -> usize {
        self.text[..self.text.offset(part)].matches('\n').count() + 1
    }

    /// Fails if what is left is too long for one signature.
    #[inline]
    pub fn within_limit(self) -> Result<Self> {
        if self.rest.len() > limits::SIGNATURE_TEXT {
            return Err(error!(Limit, "a signature has at most {} bytes of text", limits::SIGNATURE_TEXT));
        }
        Ok(self)
    }

    /// Whether nothing but a comment is left of the line.
    pub fn at_line_end(&self) -> bool {
        matches!(self.peek(), None | Some(b'#' | b'\r' | b'\n'))
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.rest.as_bytes().first().copied()
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
    }

    /// Consumes `token` if it comes next.
    #[inline]
    pub fn take<T>(&mut self, mut token: impl Parser<&'a str, Output = T, Error = ()>) -> Option<T> {
        let (rest, output) = token.parse_complete(self.rest).ok()?;
        self.rest = rest;
        Some(output)
    }

    /// Consumes `literal` if it comes next.
    #[inline]
    pub fn eat(&mut self, literal: &str) -> bool {
        self.rest.strip_prefix(literal).map(|rest| self.rest = rest).is_some()
    }

    /// Skips spaces, line ends and comments.
    pub fn skip_blanks(&mut self) {
        self.skip(false);
    }

    /// Skips commas too.
    #[inline]
    pub fn skip_separators(&mut self) {
        self.skip(true);
    }

    #[inline]
    fn skip(&mut self, commas: bool) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t'..=b'\r') => self.advance(1),
                Some(b',') if commas => self.advance(1),
                Some(b'#') => drop(self.take(comment)),
                _ => return,
            }
        }
    }

    /// Whether the last character consumed could be part of a name.
    #[inline]
    pub fn follows_word(&self) -> bool {
        self.text.as_bytes()[..self.text.offset(self.rest)].last().is_some_and(|&byte| is_word(byte.into()))
    }

    /// Consumes `name:` if it comes next.
    #[inline]
    pub fn label(&mut self) -> Option<&'a str> {
        let length = self.rest.bytes().position(|byte| !is_word(byte.into()))?;
        if !self.rest[length..].trim_ascii_start().starts_with(':') {
            return None;
        }
        let name = self.take(identifier)?;
        self.skip_blanks();
        self.advance(1);
        self.skip_blanks();
        Some(name)
    }

    /// Consumes a decimal number, which `what` describes.
    pub fn number(&mut self, what: &str) -> Result<usize> {
        let digits = self.take(digit1).ok_or_else(|| self.expected(what))?;
        if digits.len() > 1 && digits.starts_with('0') {
            let error = error!(Signature, "a number cannot start with 0, which C would read as octal");
            return Err(self.blame(digits, error));
        }
        digits.parse().map_err(|_| self.blame(digits, error!(Limit, "this number is too large")))
    }

    /// Skips blanks and consumes `literal`.
    pub fn require(&mut self, literal: &str) -> Result<()> {
        self.skip_blanks();
        if self.eat(literal) { Ok(()) } else { Err(self.expected(&format!("`{literal}`"))) }
    }

    /// What has been consumed since `start` was left.
    #[inline]
    pub fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    /// The next character, or nothing at the end.
    pub fn next_char(&self) -> &'a str {
        &self.rest[..self.rest.ceil_char_boundary(1)]
    }

    /// Points `error` at `span`.
    #[cold]
    pub fn blame(&self, span: &str, error: Error) -> Error {
        let start = self.text.offset(span);
        error.at(self.text, start..start + span.len())
    }

    /// Says that `what` should have come next.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let error = match self.rest.chars().next() {
            None => error!(Signature, "expected {what}, but the text ends"),
            Some(found) if found.is_ascii_graphic() || found == ' ' => {
                error!(Signature, "expected {what}, found `{found}`")
            }
            Some(found) => error!(Signature, "expected {what}, found the character U+{:04X}", u32::from(found)),
        };
        self.blame(self.next_char(), error)
    }
}
