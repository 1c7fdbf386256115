//! The values of numbers, character constants and strings.

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_while, take_while_m_n, take_while1};
use nom::character::complete::{anychar, char, digit1, line_ending, one_of};
use nom::combinator::{all_consuming, map_opt, opt, peek, recognize, success, value};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::error::{Result, error};
use crate::types::Precision;

type Read<'a, T> = IResult<&'a str, T, ()>;

/// An integer constant, and all that its type depends on.
pub(super) struct Integer {
    pub value: u64,
    pub decimal: bool,
    pub unsigned: bool,
    pub longs: usize,
}

pub(super) fn integer(spelling: &str) -> Option<Integer> {
    let radix: Read<'_, u32> =
        alt((value(16, tag_no_case("0x")), value(2, tag_no_case("0b")), value(8, peek(char('0'))), success(10)))
            .parse(spelling);
    let (rest, radix) = radix.ok()?;
    let (suffix, digits) = take_while1::<_, _, ()>(|c: char| c.is_digit(radix))(rest).ok()?;
    let sign = || opt(one_of("uU")).map(|u| u.is_some());
    let longs = alt((value(2, alt((tag("ll"), tag("LL"), tag("i64")))), value(1, one_of("lL")), success(0)));
    let suffix: Read<'_, _> = all_consuming((sign(), longs, sign())).parse(suffix);
    let (_, (before, longs, after)) = suffix.ok()?;
    let value = u64::from_str_radix(digits, radix).ok()?;
    (!(before && after)).then_some(Integer { value, decimal: radix == 10, unsigned: before || after, longs })
}

/// A floating constant without its suffix, and the type that the suffix names.
pub(super) fn float(spelling: &str) -> Option<(&str, Precision)> {
    let exponent = |marks| (one_of(marks), opt(one_of("+-")), digit1);
    let digits = |radix| take_while(move |c: char| c.is_digit(radix));
    let number: Read<'_, &str> = alt((
        recognize((tag_no_case("0x"), digits(16), opt((char('.'), digits(16))), exponent("pP"))),
        recognize((digits(10), char('.'), digits(10), opt(exponent("eE")))),
        recognize((digit1, exponent("eE"))),
    ))
    .parse(spelling);
    let (suffix, number) = number.ok()?;
    Some((number, float_suffix(suffix)?))
}

pub(super) fn float_suffix(suffix: &str) -> Option<Precision> {
    Some(match suffix.to_ascii_lowercase().as_str() {
        "f16" => Precision::Half,
        "f" | "f32" => Precision::Single,
        "" | "f64" | "f32x" => Precision::Double,
        "l" | "f64x" | "w" => Precision::LongDouble,
        "q" | "f128" => Precision::Quad,
        _ => return None,
    })
}

/// One character between quotes.
#[derive(Clone, Copy)]
pub(super) enum Element {
    /// A character, to be encoded.
    Char(char),
    /// A unit that an escape gives by number.
    Unit(u32),
}

fn escape(input: &str) -> Read<'_, Element> {
    let number = |radix, min, max| {
        map_opt(take_while_m_n(min, max, move |c: char| c.is_digit(radix)), move |digits| {
            u32::from_str_radix(digits, radix).ok()
        })
    };
    let named = |c| {
        Some(match c {
            'a' => '\x07',
            'b' => '\x08',
            'e' | 'E' => '\x1b',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            'x' | 'u' | 'U' => return None,
            other => other,
        })
    };
    let universal = alt((preceded(char('u'), number(16, 4, 4)), preceded(char('U'), number(16, 8, 8))));
    alt((
        number(8, 1, 3).map(Element::Unit),
        preceded(char('x'), number(16, 1, usize::MAX)).map(Element::Unit),
        map_opt(universal, char::from_u32).map(Element::Char),
        map_opt(anychar, named).map(Element::Char),
    ))
    .parse(input)
}

/// The prefix of a character constant or string, and what is between its quotes.
pub(super) fn quoted(spelling: &str) -> Result<(&str, Vec<Element>)> {
    let malformed = || error!(Signature, "malformed escape or quote in {spelling:.100}");
    let (prefix, inner) = spelling.split_once(['"', '\'']).ok_or_else(malformed)?;
    let mut rest = inner.strip_suffix(['"', '\'']).ok_or_else(malformed)?;
    let mut elements = Vec::new();
    while !rest.is_empty() {
        let escaped = preceded(char('\\'), alt((value(None, line_ending), escape.map(Some))));
        let plain = map_opt(anychar, |c| (c != '\\').then_some(Some(Element::Char(c))));
        let (after, element) = alt((escaped, plain)).parse(rest).map_err(|_| malformed())?;
        elements.extend(element);
        rest = after;
    }
    Ok((prefix, elements))
}

/// The bytes of a string or character constant of `char`.
pub(super) fn string(spelling: &str) -> Result<Vec<u8>> {
    let ("" | "u8", elements) = quoted(spelling)? else {
        return Err(error!(Unsupported, "a wide string is not taken as a constant"));
    };
    // Bytes that were not UTF-8 have been replaced on their way here, and their values are lost.
    if spelling.contains(char::REPLACEMENT_CHARACTER) {
        return Err(error!(Unsupported, "this string is not UTF-8"));
    }
    let mut bytes = Vec::with_capacity(elements.len());
    for element in elements {
        match element {
            Element::Char(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            Element::Unit(unit) => {
                bytes.push(u8::try_from(unit).map_err(|_| error!(Signature, "the escape {unit:#x} is no byte"))?);
            }
        }
    }
    Ok(bytes)
}
