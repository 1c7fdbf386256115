//! The modifiers that any element takes, and the rule that none is given twice.

use super::Parser;
use super::cursor::is_word;
use crate::error::{Error, Result, error};

/// One choice that modifiers make, with the text that made it.
pub(super) type Choice<'a, T> = Option<(T, &'a str)>;

pub(super) const SEPARATE_NAME: &str = "put a space or a comma before a name";

/// `r`, `o` and `@N`.
#[derive(Default)]
pub(super) struct Common<'a> {
    /// Whether the reference is output only.
    pub reference: Choice<'a, bool>,
    pub align: Choice<'a, usize>,
    /// The element is the `T` of `*T`, so dotted modifiers are not its own.
    pub is_pointee: bool,
    /// It ends in `)`. Otherwise a pointee's `@N` is not its own either.
    pub is_parenthesised: bool,
}

impl<'a> Parser<'a> {
    /// Reads modifiers into `common` up to the first that depends on the category. It consumes that
    /// one's first character, and gives it with the text from there on.
    #[inline]
    pub(super) fn modifier(&mut self, common: &mut Common<'a>) -> Result<Option<(u8, &'a str)>> {
        loop {
            let start = self.input.rest;
            match self.input.peek() {
                Some(b'.' | b'r' | b'o' | b'&' | b'@') => {
                    if !self.common_modifier(common)? {
                        return Ok(None);
                    }
                }
                Some(b'[') if !start.as_bytes().get(1).is_some_and(u8::is_ascii_digit) => return Ok(None),
                Some(first @ (b'a'..=b'z' | b'0'..=b'9' | b'_' | b'+' | b'!' | b'{' | b'[')) => {
                    self.input.advance(1);
                    return Ok(Some((first, start)));
                }
                _ => return Ok(None),
            }
        }
    }

    /// Gives `false` at a modifier that is not this element's.
    fn common_modifier(&mut self, common: &mut Common<'a>) -> Result<bool> {
        let start = self.input.rest;
        let is_outer = start.starts_with('.') || (start.starts_with('@') && !common.is_parenthesised);
        if start.starts_with("...") || (common.is_pointee && is_outer) {
            return Ok(false);
        }
        self.input.advance(1);
        match &start[..1] {
            "." if matches!(
                self.input.peek(),
                Some(b'a'..=b'z' | b'0'..=b'9' | b'&' | b'@' | b'+' | b'!' | b'{' | b'[')
            ) => {}
            "." => return Err(self.input.expected("a modifier after `.`").with_hint("`...` has three dots")),
            "@" => {
                let align = self.input.number("an alignment after `@`")?;
                self.choose(&mut common.align, align, start)?;
                if !align.is_power_of_two() {
                    return Err(
                        self.fault(self.input.since(start), format!("an alignment is a power of two, not {align}"))
                    );
                }
            }
            letter if common.is_pointee => {
                let error = self.fault(letter, format!("`{letter}` cannot stand inside `*T`"));
                return Err(error.with_hint(format!("write `.{letter}` to apply it to the pointer")));
            }
            letter => self.choose(&mut common.reference, letter == "o", start)?,
        }
        Ok(true)
    }

    /// Reads the modifiers of an element that has none of its own.
    pub(super) fn common_modifiers(&mut self, common: &mut Common<'a>, of: &str) -> Result<()> {
        match self.modifier(common)? {
            Some((_, start)) => Err(self.unknown_modifier(start, of, "")),
            None => Ok(()),
        }
    }

    /// Records the modifier that runs from `start` to here.
    #[inline]
    pub(super) fn choose<T>(&self, choice: &mut Choice<'a, T>, value: T, start: &'a str) -> Result<()> {
        let text = self.input.since(start);
        match choice.replace((value, text)) {
            Some((_, earlier)) => Err(self.conflict(earlier, text)),
            None => Ok(()),
        }
    }

    /// Points at whichever of two modifiers comes later.
    #[cold]
    pub(super) fn conflict(&self, one: &str, other: &str) -> Error {
        let (earlier, later) = if one.as_ptr() < other.as_ptr() { (one, other) } else { (other, one) };
        let message = if earlier == later {
            format!("`{later}` is repeated")
        } else {
            format!("`{later}` conflicts with `{earlier}`")
        };
        self.fault(later, message).with_hint(if self.runs_into_name() { SEPARATE_NAME } else { "keep one of them" })
    }

    #[cold]
    pub(super) fn unknown_modifier(&self, start: &str, of: &str, own: &str) -> Error {
        let letter = &start[..1];
        let error = self.input.blame(letter, error!(Signature, "`{letter}` is not a modifier of {of}"));
        if self.runs_into_name() {
            return error.with_hint(SEPARATE_NAME);
        }
        error.with_hint(format!("{of} takes {own}r, o and @N"))
    }

    fn runs_into_name(&self) -> bool {
        self.input.rest.trim_start_matches(is_word).starts_with(':')
    }
}
