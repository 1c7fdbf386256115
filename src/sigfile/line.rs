//! The words of one entry, which `.sig` and `.builtins` files spell alike.

use nom::Parser;
use nom::bytes::complete::{is_not, take_while1};
use nom::character::complete::space0;
use nom::combinator::verify;

use super::{constant, scan};
use crate::error::{Result, error};
use crate::syntax::{Cursor, Token, identifier, is_word};
use crate::target::Target;
use crate::types::Name;

/// Each method also consumes the spaces after what it reads.
pub(crate) struct Line<'a> {
    pub input: Cursor<'a>,
    pub target: Target,
}

/// The word that starts an entry. No signature starts with a small letter, unless it is a name.
pub(super) fn leading_word(mut input: Cursor<'_>) -> Option<&str> {
    let word = input.take(identifier).filter(|word| word.starts_with(|c: char| c.is_ascii_lowercase()))?;
    input.skip_blanks();
    Some(word).filter(|_| input.peek() != Some(b':'))
}

/// An identifier as C compilers take it: with `$` and letters beyond ASCII too.
pub(super) fn c_name(input: &str) -> Token<'_> {
    let letters = take_while1(|c| is_word(c) || c == '$' || !c.is_ascii());
    verify(letters, |name: &str| !name.starts_with(|c: char| c.is_ascii_digit())).parse_complete(input)
}

impl<'a> Line<'a> {
    /// Goes to the start of the next entry, if there is one.
    pub fn next_entry(&mut self) -> bool {
        self.input.skip_blanks();
        !self.input.rest.is_empty()
    }

    pub fn end(&mut self) -> Result<()> {
        self.input.take(space0);
        if self.input.at_line_end() {
            return Ok(());
        }
        Err(self.input.expected("the end of the line").with_hint("a line holds one entry"))
    }

    /// Reads any `on TARGETS`, and gives whether the entry applies to our target.
    pub fn condition(&mut self) -> Result<bool> {
        if self.keyword("on") { Ok(self.targets()?.0) } else { Ok(true) }
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        let word = self.input.take(identifier).ok_or_else(|| self.input.expected(what))?;
        self.input.take(space0);
        Ok(word)
    }

    /// The name of a constant or a refused item.
    pub fn c_name(&mut self) -> Result<&'a str> {
        let name = self.input.take(c_name).ok_or_else(|| self.input.expected("a name"))?;
        self.input.take(space0);
        Ok(name)
    }

    /// Consumes `keyword` if it comes next.
    pub fn keyword(&mut self, keyword: &str) -> bool {
        leading_word(self.input) == Some(keyword) && self.word(keyword).is_ok()
    }

    /// Consumes a comma if one comes next.
    pub fn comma(&mut self) -> bool {
        self.input.eat(",") && self.input.take(space0).is_some()
    }

    pub fn equals(&mut self, example: &str) -> Result<()> {
        if !self.input.eat("=") {
            return Err(self.input.expected("`=`").with_hint(format!("as in `{example}`")));
        }
        self.input.take(space0);
        Ok(())
    }

    /// A C string literal, or what comes before any of `stops`.
    pub fn text(&mut self, what: &str, stops: &'static str) -> Result<Name> {
        let text = if self.input.peek() == Some(b'"') {
            let unclosed =
                |input: Cursor<'_>| input.blame(input.next_char(), error!(Signature, "this `\"` is never closed"));
            let literal = self.input.take(scan::literal('"')).ok_or_else(|| unclosed(self.input))?;
            constant::unquoted(literal).map_err(|error| self.input.blame(literal, error))?
        } else {
            self.input.take(is_not(stops)).ok_or_else(|| self.input.expected(what))?.into()
        };
        self.input.take(space0);
        Ok(text)
    }

    /// A signature or layout, which may start on the next line.
    pub fn signature_text(&mut self) -> &'a str {
        let mut ahead = self.input;
        ahead.skip_blanks();
        if !ahead.rest.is_empty() && leading_word(ahead).is_none() {
            self.input = ahead;
        }
        scan::signature_text(&mut self.input, |ahead| leading_word(ahead).is_some())
    }

    /// Targets with commas between them: whether ours is one, and their text.
    pub fn targets(&mut self) -> Result<(bool, &'a str)> {
        let is = |target: Target, word: &str| {
            let name = target.model().name;
            name == word || name.split('-').any(|part| part == word)
        };
        let (start, mut includes_ours) = (self.input.rest, false);
        loop {
            let word = self.input.take(is_not(", \t\r\n#")).ok_or_else(|| self.input.expected("a target"))?;
            if !Target::ALL.into_iter().chain([Target::Unlisted]).any(|target| is(target, word)) {
                let names = Target::ALL.map(|target| target.model().name).join(", ");
                let error = self.input.blame(word, error!(Signature, "unknown target `{word}`"));
                return Err(error.with_hint(format!("the targets are {names}, or either half of one")));
            }
            includes_ours |= is(self.target, word);
            let text = self.input.since(start);
            self.input.take(space0);
            if !self.comma() {
                return Ok((includes_ours, text));
            }
        }
    }
}
