//! Splits JSON into a flat list of tokens, and leaves each number as text.
//!
//! Only the type that a number goes into can say how to round it, and a bare word may also be a hex
//! integer or the name of a constant, which a general JSON parser would refuse.

use std::borrow::Cow;
use std::ops::Range;

use sigcall::value::DEPTH_LIMIT;
use sigcall::{Error, ErrorKind, Scope};

use crate::failure::wrong_value;

/// What a token is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// A number, `true`, `false`, `null` or a name.
    Word,
    /// A string with no escape in it.
    String,
    EscapedString,
    List,
    /// Its keys and values alternate.
    Object,
}

#[derive(Clone)]
struct Token {
    form: Form,
    span: Range<usize>,
    /// The tokens that lie directly in it.
    children: usize,
    /// The index of the token that follows it and all that is in it.
    next: usize,
}

/// One parsed value. It can be reused for the next, to keep its memory.
#[derive(Clone, Default)]
pub struct Document {
    tokens: Vec<Token>,
}

/// Text that is not JSON.
pub struct Malformed {
    pub error: Error,
    /// The byte at fault. If it is the text's length, more text could put it right.
    pub at: usize,
}

impl Document {
    /// Parses `text`, which is one value and nothing else.
    pub fn parse(text: &str) -> sigcall::Result<Self> {
        let mut document = Self::default();
        let end = document.parse_at(text, 0).and_then(|end| match skip_blanks(text, end) {
            end if end == text.len() => Ok(()),
            end => Err(expected("the end of the value", text, end)),
        });
        end.map_err(|Malformed { error, at }| error.at(text, at..at + 1))?;
        Ok(document)
    }

    /// Parses the value at or after `start`, and gives the position of its end.
    pub fn parse_at(&mut self, text: &str, start: usize) -> Result<usize, Malformed> {
        self.tokens.clear();
        self.value(text, start, 0)
    }

    /// The whole value, given the text that was parsed and the scope of its constants.
    pub fn root<'j>(&'j self, text: &'j str, scope: &'j Scope) -> Node<'j> {
        Node { tokens: &self.tokens, index: 0, text, scope }
    }

    fn value(&mut self, text: &str, start: usize, depth: usize) -> Result<usize, Malformed> {
        let start = skip_blanks(text, start);
        match text.as_bytes().get(start) {
            Some(b'[') => self.container(text, start, depth, Form::List, b']'),
            Some(b'{') => self.container(text, start, depth, Form::Object, b'}'),
            _ => self.scalar(text, start, "a value"),
        }
    }

    fn container(&mut self, text: &str, start: usize, depth: usize, form: Form, close: u8) -> Result<usize, Malformed> {
        if depth >= DEPTH_LIMIT {
            let error = Error::new(ErrorKind::Limit, format!("the value nests more than {DEPTH_LIMIT} levels deep"));
            return Err(Malformed { error, at: start });
        }
        let (index, mut children, mut at) = (self.tokens.len(), 0, skip_blanks(text, start + 1));
        self.tokens.push(Token { form, span: 0..0, children, next: 0 });
        let is = |at: usize, byte: u8| text.as_bytes().get(at) == Some(&byte);
        while !is(at, close) {
            if children > 0 {
                if !is(at, b',') {
                    return Err(expected(&format!("`,` or `{}`", char::from(close)), text, at));
                }
                at += 1;
            }
            if form == Form::Object {
                at = skip_blanks(text, self.scalar(text, skip_blanks(text, at), "a member's name")?);
                if !is(at, b':') {
                    return Err(expected("`:`", text, at));
                }
                (at, children) = (at + 1, children + 1);
            }
            (at, children) = (skip_blanks(text, self.value(text, at, depth + 1)?), children + 1);
        }
        self.tokens[index] = Token { form, span: start..at + 1, children, next: self.tokens.len() };
        Ok(at + 1)
    }

    #[inline]
    fn scalar(&mut self, text: &str, start: usize, wanted: &str) -> Result<usize, Malformed> {
        let bytes = text.as_bytes();
        let (form, end) = if bytes.get(start) == Some(&b'"') {
            let (mut form, mut at) = (Form::String, start + 1);
            loop {
                match bytes.get(at) {
                    Some(b'"') => break (form, at + 1),
                    Some(b'\\') => (form, at) = (Form::EscapedString, bytes.len().min(at + 2)),
                    Some(b'\n') | None => return Err(expected("the `\"` that ends the string", text, at)),
                    Some(_) => at += 1,
                }
            }
        } else {
            (Form::Word, start + bytes[start..].iter().take_while(|byte| IN_WORD[usize::from(**byte)]).count())
        };
        if end == start {
            return Err(expected(wanted, text, start));
        }
        self.tokens.push(Token { form, span: start..end, children: 0, next: self.tokens.len() + 1 });
        Ok(end)
    }
}

const IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'+' | b'-' | b'|');
        byte += 1;
    }
    table
};

/// The position of the first byte at or after `start` that is not white space.
#[inline]
pub fn skip_blanks(text: &str, start: usize) -> usize {
    start + text.as_bytes()[start..].iter().take_while(|byte| byte.is_ascii_whitespace()).count()
}

#[cold]
fn expected(what: &str, text: &str, at: usize) -> Malformed {
    let found = match text[at..].chars().next() {
        None => "the end of the text".to_owned(),
        Some('\n') => "the end of the line".to_owned(),
        Some(c) if c.is_ascii_graphic() => format!("`{c}`"),
        Some(c) => format!("the character U+{:04X}", u32::from(c)),
    };
    Malformed { error: wrong_value(format!("expected {what}, not {found}")), at }
}

/// A value within a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'j> {
    tokens: &'j [Token],
    index: usize,
    text: &'j str,
    pub(super) scope: &'j Scope,
}

impl<'j> Node<'j> {
    #[inline]
    pub(super) fn form(&self) -> Form {
        self.tokens[self.index].form
    }

    /// Its text as it was written.
    #[inline]
    pub(super) fn source(&self) -> &'j str {
        &self.text[self.tokens[self.index].span.clone()]
    }

    /// The text of a string or a word.
    #[inline]
    pub fn string(&self) -> sigcall::Result<Cow<'j, str>> {
        let source = self.source();
        match self.form() {
            Form::String => Ok(source[1..source.len() - 1].into()),
            Form::EscapedString => serde_json::from_str::<String>(source).map(Into::into).map_err(|_| {
                wrong_value("this string has an escape that is not JSON's, or half of a surrogate pair")
                    .with_hint("text that is not Unicode is a list of its bytes or units")
            }),
            _ => Ok(source.into()),
        }
    }

    #[inline]
    pub(super) fn children(self) -> impl ExactSizeIterator<Item = Self> {
        let mut index = self.index + 1;
        (0..self.tokens[self.index].children).map(move |_| {
            let child = Self { index, ..self };
            index = self.tokens[index].next;
            child
        })
    }

    /// Points `error` at this value.
    #[cold]
    pub(super) fn blame(&self, error: Error) -> Error {
        error.at(self.text, self.tokens[self.index].span.clone())
    }
}
