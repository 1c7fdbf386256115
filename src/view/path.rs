//! Paths to the parts of a value, read a step at a time with no allocation.

use crate::error::{Error, Result, error};

/// One step down into a value.
#[derive(Clone, Copy)]
pub enum Step<'p> {
    Name(&'p str),
    Index(usize),
    /// `[]`: every element.
    Each,
}

pub trait Steps {
    fn steps(&self) -> impl Iterator<Item = Result<Step<'_>>>;

    fn text(&self) -> String;

    /// Puts this path in front of the error's own.
    #[cold]
    fn locate(&self, error: Error) -> Error {
        let text = self.text();
        if text.is_empty() { error } else { error.in_member(&text) }
    }
}

/// The way to a part of a value.
///
/// | Path | Reaches |
/// |---|---|
/// | `"pos[2].x"` | Members by name, and elements or members by index |
/// | `""` | The whole value |
/// | `2` | An element of an array or vector, or a member by position |
/// | `[1, 2]` | One index after another, as for an array of two dimensions |
pub trait Path: Steps {}

impl<P: Steps + ?Sized> Path for P {}

impl Steps for str {
    #[inline]
    fn steps(&self) -> impl Iterator<Item = Result<Step<'_>>> {
        let (mut rest, mut is_first) = (self.trim_ascii(), true);
        std::iter::from_fn(move || {
            (!rest.is_empty()).then(|| {
                let (step, after) = split_step(rest, std::mem::take(&mut is_first))?;
                rest = after;
                Ok(step)
            })
        })
    }

    fn text(&self) -> String {
        self.into()
    }
}

#[inline(always)]
fn split_step(text: &str, is_first: bool) -> Result<(Step<'_>, &str)> {
    let split_at = |text: &str, ends: fn(u8) -> bool| text.bytes().position(ends).unwrap_or(text.len());
    if let Some(inside) = text.strip_prefix('[') {
        let (index, rest) = inside.split_at(split_at(inside, |byte| byte == b']'));
        let rest = rest.strip_prefix(']').ok_or_else(|| malformed("a `[` has no `]`"))?;
        let step = match index.trim_ascii() {
            "" => Step::Each,
            digits => Step::Index(digits.parse().map_err(|_| malformed("an index is a decimal number from 0"))?),
        };
        return Ok((step, rest.trim_ascii_start()));
    }
    let text = text.strip_prefix('.').or(is_first.then_some(text)).ok_or_else(|| malformed("a `.` is missing"))?;
    let (name, rest) = text.split_at(split_at(text, |byte| matches!(byte, b'.' | b'[')));
    match name.trim_ascii() {
        "" => Err(malformed("a name is missing")),
        name => Ok((Step::Name(name), rest)),
    }
}

#[cold]
fn malformed(fault: &str) -> Error {
    error!(Signature, "{fault} in this path").with_hint("a path looks like `pos[2].x`")
}

impl Steps for String {
    #[inline]
    fn steps(&self) -> impl Iterator<Item = Result<Step<'_>>> {
        self.as_str().steps()
    }

    fn text(&self) -> String {
        self.clone()
    }
}

impl Steps for usize {
    #[inline]
    fn steps(&self) -> impl Iterator<Item = Result<Step<'_>>> {
        std::iter::once(Ok(Step::Index(*self)))
    }

    fn text(&self) -> String {
        format!("[{self}]")
    }
}

impl Steps for [usize] {
    #[inline]
    fn steps(&self) -> impl Iterator<Item = Result<Step<'_>>> {
        self.iter().map(|index| Ok(Step::Index(*index)))
    }

    fn text(&self) -> String {
        self.iter().map(Steps::text).collect()
    }
}

impl<const N: usize> Steps for [usize; N] {
    #[inline]
    fn steps(&self) -> impl Iterator<Item = Result<Step<'_>>> {
        self.as_slice().steps()
    }

    fn text(&self) -> String {
        self.as_slice().text()
    }
}

impl<P: Steps + ?Sized> Steps for &P {
    #[inline]
    fn steps(&self) -> impl Iterator<Item = Result<Step<'_>>> {
        P::steps(self)
    }

    fn text(&self) -> String {
        P::text(self)
    }
}
