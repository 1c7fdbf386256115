//! Turns C text into tokens, and acts on the directives between them.

use std::cell::OnceCell;
use std::sync::Arc;

use super::fault::{Cause, Fault, Parsed, fault};
use super::literal;
use super::macros::Macros;
use super::pragma::Pragmas;
use super::token::{Flaw, Scanner, Tok, Token};
use crate::error::{Error, Result, error};
use crate::types::limits;

/// Where text came from, which decides what a declaration that cannot be represented does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// A user typed it. Any fault is an error, and its macros are still to be expanded.
    Typed,
    /// A preprocessor wrote it. A fault refuses only the names that depend on it.
    Header,
}

/// From `offset` on, the text is that of `file` from `line` on.
struct LineMarker {
    offset: u32,
    line: usize,
    file: Arc<str>,
}

/// The text that tokens point into.
pub(super) struct Source<'t> {
    pub text: &'t str,
    pub mode: Mode,
    /// The spellings that `#` and `##` made. Their offsets follow those of `text`.
    made: String,
    markers: Vec<LineMarker>,
    newlines: OnceCell<Vec<u32>>,
}

/// All that is read from one text before it is parsed.
pub(super) struct Unit<'t> {
    pub source: Source<'t>,
    /// The last is [`Tok::End`].
    pub tokens: Vec<Token>,
    pub macros: Macros<'t>,
    pub pragmas: Pragmas<'t>,
    directive_tokens: usize,
}

/// The headers whose types are built in, so that including them has nothing to do.
const BUILT_IN_HEADERS: [&str; 4] = ["<stdint.h>", "<stddef.h>", "<stdbool.h>", "<stdarg.h>"];

impl<'t> Unit<'t> {
    pub fn read(text: &'t str, mode: Mode) -> Result<Self> {
        if text.len() > limits::C_TEXT {
            return Err(text_too_long());
        }
        let source = Source { text, mode, made: String::new(), markers: Vec::new(), newlines: OnceCell::new() };
        let tokens = Vec::with_capacity((text.len() / 4 + 2).min(limits::C_TOKENS));
        let mut unit =
            Self { source, tokens, macros: Macros::default(), pragmas: Pragmas::default(), directive_tokens: 0 };
        match unit.scan() {
            Ok(()) => Ok(unit),
            Err(fault) => Err(unit.source.error(fault)),
        }
    }

    fn scan(&mut self) -> Parsed<()> {
        let mut scanner = Scanner::new(self.source.text, 0);
        let (mut line_start, mut expanded) = (true, 0);
        loop {
            let mut token = scanner.next();
            match token.kind {
                Tok::Newline => line_start = true,
                Tok::Punct(b'#') if line_start => {
                    self.expand_from(expanded)?;
                    expanded = self.tokens.len();
                    self.directive(token, &mut scanner)?;
                }
                Tok::End => {
                    self.expand_from(expanded)?;
                    let end = self.source.text.trim_end().len() as u32;
                    self.tokens.push(Token { start: end, end, ..token });
                    return Ok(());
                }
                _ if self.room() == 0 => return Err(too_many_tokens(token)),
                _ => {
                    self.check(token)?;
                    token.spaced |= std::mem::take(&mut line_start);
                    self.tokens.push(token);
                }
            }
        }
    }

    /// How many more tokens the text may have.
    fn room(&self) -> usize {
        limits::C_TOKENS.saturating_sub(self.tokens.len() + self.directive_tokens)
    }

    fn check(&self, token: Token) -> Parsed<()> {
        match token.kind {
            Tok::Malformed(flaw) if self.source.mode == Mode::Typed || flaw == Flaw::OpenComment => {
                Err(malformed(token, flaw))
            }
            _ => Ok(()),
        }
    }

    /// Expands the macros in the tokens from `first` on, unless a preprocessor has.
    fn expand_from(&mut self, first: usize) -> Parsed<()> {
        if self.source.mode == Mode::Typed && !self.macros.is_empty() {
            let unexpanded = self.tokens.split_off(first);
            self.macros.expand(&mut self.source, &unexpanded, &mut self.tokens)?;
        }
        Ok(())
    }

    fn directive(&mut self, hash: Token, scanner: &mut Scanner<'t>) -> Parsed<()> {
        let text = self.source.text;
        let line: Vec<Token> = scanner.rest_of_line().take(self.room()).collect();
        self.directive_tokens += 1 + line.len();
        if self.room() == 0 {
            return Err(too_many_tokens(hash));
        }
        let [first, rest @ ..] = &line[..] else { return Ok(()) };
        self.check(line[line.len() - 1])?;
        let whole = Token { end: first.end, ..hash };
        let operand = rest.first().map_or("", |start| &text[start.start as usize..line[rest.len()].end as usize]);
        match (&text[first.span()], rest) {
            _ if first.kind == Tok::Number => self.source.mark_line(&line, scanner.at),
            ("line", _) => self.source.mark_line(rest, scanner.at),
            ("define", [name, definition @ ..]) if name.is_word() => {
                let built_in = self.source.markers.last().is_some_and(|marker| &*marker.file == "<built-in>");
                self.macros.define(text, *name, definition, built_in);
            }
            ("undef", [name, ..]) => self.macros.undefine(&text[name.span()]),
            ("define" | "undef", _) => return Err(fault!(whole, Signature, "expected the name of a macro")),
            ("pragma", _) => {
                let words: Vec<&str> = rest.iter().map(|token| &text[token.span()]).collect();
                let understood = self.pragmas.apply(&words, self.tokens.len(), &mut self.macros);
                if !understood && self.source.mode == Mode::Typed {
                    return Err(fault!(whole, Unsupported, "the effect of `#pragma {operand:.100}` is not known"));
                }
            }
            ("ident" | "sccs", _) => {}
            ("include", _) if BUILT_IN_HEADERS.contains(&operand) => {}
            (name, _) => {
                return Err(fault!(whole, Unsupported, "`#{name}` needs the C preprocessor")
                    .with_hint("put the text in a file, and read that as a header"));
            }
        }
        Ok(())
    }
}

pub(super) fn text_too_long() -> Error {
    error!(Limit, "C text is at most {} bytes long", limits::C_TEXT)
}

pub(super) fn too_many_tokens(token: Token) -> Fault {
    fault!(token, Limit, "C text has at most {} tokens", limits::C_TOKENS)
}

pub(super) fn malformed(token: Token, flaw: Flaw) -> Fault {
    match flaw {
        Flaw::OpenComment => fault!(Token { end: token.start + 2, ..token }, Signature, "this comment never ends"),
        Flaw::OpenQuote => fault!(token, Signature, "this quote is never closed"),
        Flaw::LongWord => fault!(token, Limit, "a name or number is at most {} bytes long", limits::C_WORD),
    }
}

impl Source<'_> {
    #[inline]
    pub fn spelling(&self, token: Token) -> &str {
        let (span, len) = (token.span(), self.text.len());
        if span.end <= len { &self.text[span] } else { &self.made[span.start - len..span.end - len] }
    }

    /// A token that is spelled nowhere in the text, if `spelling` is exactly one.
    pub fn make_token(&mut self, spelling: &str) -> Option<Token> {
        let token = Scanner::new(spelling, 0).next();
        let start = self.text.len() + self.made.len();
        (token.span() == (0..spelling.len()) && self.made.len() < limits::C_TEXT).then(|| {
            self.made.push_str(spelling);
            Token { start: start as u32, end: (start + spelling.len()) as u32, ..token }
        })
    }

    fn mark_line(&mut self, operands: &[Token], offset: usize) {
        let Some(Ok(line)) = operands.first().map(|&number| self.spelling(number).parse::<u32>()) else { return };
        let named = operands.get(1).and_then(|&file| literal::string(self.spelling(file)).ok());
        let file = named.map(|bytes| String::from_utf8_lossy(&bytes).into());
        let file = file.or_else(|| Some(self.markers.last()?.file.clone())).unwrap_or_else(|| "<text>".into());
        self.markers.push(LineMarker { offset: offset as u32, line: line as usize, file });
    }

    /// The file, if a line marker names it, and the line of `token`.
    fn position(&self, token: Token) -> (Option<&str>, usize) {
        let newlines = (self.newlines)
            .get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32).collect());
        let lines_before = |offset: u32| newlines.partition_point(|&newline| newline < offset);
        match self.markers[..self.markers.partition_point(|marker| marker.offset <= token.start)].last() {
            Some(marker) => (Some(&marker.file), marker.line + lines_before(token.start) - lines_before(marker.offset)),
            None => (None, lines_before(token.start) + 1),
        }
    }

    /// Why something is refused, with its file and line.
    pub fn reason(&self, fault: &Fault) -> Arc<str> {
        let message = fault.error.message();
        match (&fault.cause, self.position(fault.token)) {
            (Cause::Refused(reason), _) => reason.clone(),
            (_, (Some(file), line)) => format!("{file:.200}:{line}: {message:.400}").into(),
            (_, (None, line)) => format!("line {line}: {message:.400}").into(),
        }
    }

    pub fn error(&self, fault: Fault) -> Error {
        let token = fault.token;
        let error = fault.into_error().at(self.text, token.span());
        match self.position(token) {
            (Some(file), line) => error.in_file(file, Some(line)),
            (None, _) => error,
        }
    }
}
