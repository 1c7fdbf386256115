//! Just enough of the two languages to tell where an entry ends and which names it mentions.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while1};
use nom::character::complete::{anychar, char, none_of};
use nom::combinator::{recognize, rest};
use nom::multi::many0_count;
use nom::sequence::preceded;

use super::line::c_name;
use crate::syntax::{Cursor, Token, identifier, is_word};

/// A C string or character literal.
pub(super) fn literal<'a>(quote: char) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    let stops = if quote == '"' { "\"\\\r\n" } else { "'\\\r\n" };
    recognize((char(quote), many0_count(alt((none_of(stops), preceded(char('\\'), anychar)))), char(quote)))
}

/// A word, a comment, a literal or any one character.
fn c_token(input: &str) -> Token<'_> {
    // What is never closed takes the rest of the text or line, so that nothing is searched twice.
    let block_comment = (tag("/*"), alt((recognize((take_until("*/"), tag("*/"))), rest)));
    let rest_of_line = (alt((tag("//"), tag("\""), tag("'"))), take_till(|c| c == '\r' || c == '\n'));
    let special = (recognize(block_comment), literal('"'), literal('\''), recognize(rest_of_line));
    alt((c_name, take_while1(is_word), alt(special), recognize(anychar))).parse_complete(input)
}

/// The identifiers in C text.
pub(super) fn c_identifiers(text: &str) -> impl Iterator<Item = &str> {
    let mut input = Cursor::new(text);
    std::iter::from_fn(move || input.take(c_token)).filter(|token| c_name(token).is_ok())
}

/// Consumes C text up to and including the first `end` outside any braces. It gives none if there is none.
pub(super) fn c_text<'a>(input: &mut Cursor<'a>, end: &str) -> Option<&'a str> {
    let (start, mut depth) = (input.rest, 0usize);
    loop {
        match input.take(c_token)? {
            token if token == end && depth == 0 => return Some(input.since(start)),
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
}

/// Consumes a C expression that ends with its line, or at a `#`.
pub(super) fn c_line<'a>(input: &mut Cursor<'a>) -> &'a str {
    let start = input.rest;
    while !input.at_line_end() {
        input.take(c_token);
    }
    input.since(start).trim_ascii_end()
}

/// Consumes a signature or layout. It goes on to the next line within brackets and after a comma,
/// unless a keyword starts that line.
pub(super) fn signature_text<'a>(input: &mut Cursor<'a>, is_keyword: impl Fn(Cursor<'a>) -> bool) -> &'a str {
    let start = input.rest;
    let (mut depth, mut has_result) = (0usize, false);
    loop {
        let line = input.take(take_till(|c| matches!(c, '#' | '\r' | '\n'))).unwrap_or_default();
        for (at, byte) in line.bytes().enumerate() {
            match byte {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                b'-' => has_result |= depth == 0 && line[at..].starts_with("->"),
                _ => {}
            }
        }
        let mut ahead = *input;
        ahead.skip_blanks();
        let goes_on = depth > 0 || (!has_result && line.trim_ascii_end().ends_with(','));
        if !goes_on || ahead.rest.is_empty() || is_keyword(ahead) {
            return input.since(start);
        }
        *input = ahead;
    }
}

/// A `$name` in a layout.
pub(super) struct Mention<'a> {
    pub name: &'a str,
    /// Whether its size matters, as it does not behind a pointer or in a mere second name.
    pub by_value: bool,
}

pub(super) fn mentions(layout: &str) -> Vec<Mention<'_>> {
    let (mut input, mut found, mut previous) = (Cursor::new(layout), Vec::new(), None);
    loop {
        input.skip_blanks();
        let Some(next) = input.take(anychar) else { return found };
        if next == '$'
            && let Some(name) = input.take(identifier)
        {
            let modifiers = input.take(take_while1(|c| is_word(c) || matches!(c, '.' | '&' | '@'))).unwrap_or_default();
            input.skip_blanks();
            let by_value = match previous {
                Some('*') => false,
                None if input.rest.is_empty() && modifiers.is_empty() => false,
                _ => !modifiers.contains(['r', 'o', '&']) || modifiers.contains('@'),
            };
            found.push(Mention { name, by_value });
        }
        previous = Some(next);
    }
}
