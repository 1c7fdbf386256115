//! Puts JSON in a place, whose type says how to read each number and string.

use std::borrow::Cow;

use sigcall::types::{FloatFormat, Kind, Storage};
use sigcall::value::{Place, WideFloat};
use sigcall::{ErrorKind, Result, Scope, ToC, Value};

use super::parse::{Form, Node};
use crate::failure::wrong_value;

/// A name is one of the scope's constants, or of the place's enum.
fn put_name(name: &str, scope: &Scope, place: Place<'_, '_>) -> Result<()> {
    match scope.get(name) {
        Some(_) => place.copy(&Value::from(scope.constant(name)?)),
        None if name.contains(['|', '+', '-']) => place.copy(&Value::from(&scope.evaluate(name)?)),
        None if matches!(place.ty().kind(), Kind::Enum(_)) => place.text(name.as_bytes()),
        None => Err(match scope.constant(name) {
            Err(why) if why.kind() == ErrorKind::Unsupported => why,
            _ => wrong_value(format!("`{name}` is no JSON value and no known constant"))
                .with_hint("a string in JSON has double quotes"),
        }),
    }
}

impl ToC for Node<'_> {
    fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
        put(*self, place)
    }
}

fn put<'v>(node: Node<'v>, place: Place<'_, 'v>) -> Result<()> {
    match node.form() {
        Form::Word => put_word(node, place),
        Form::String | Form::EscapedString => node.string().and_then(|text| put_string(&text, place)),
        Form::List => place.list(node.children(), put),
        Form::Object => put_object(node, place),
    }
    .map_err(|error| node.blame(error))
}

fn put_object<'v>(node: Node<'v>, place: Place<'_, 'v>) -> Result<()> {
    let mut children = node.children();
    let mut members = std::iter::from_fn(|| {
        let key = children.next()?;
        // A malformed name is then refused as no member's.
        Some((key.string().unwrap_or(Cow::Borrowed(key.source())), children.next()?))
    });
    if matches!(place.ty().kind(), Kind::Record(_) | Kind::BitGroup { .. } | Kind::Tag(_)) {
        return place.members(members, put);
    }
    match (members.next(), members.next()) {
        (Some((name, digits)), None) if name == "raw" => place.raw(&parse_hex(&digits.string()?)?),
        (first, _) => place.members(first, put),
    }
}

fn put_string(text: &str, place: Place<'_, '_>) -> Result<()> {
    if let Some(format) = float_format(&place) {
        return match WideFloat::parse(text, format) {
            Ok(x) if !x.is_finite() => place.wide_float(x),
            Err(error) if text.contains("nan:") => Err(error),
            _ => place.text(text.as_bytes()),
        };
    }
    if text.starts_with("0x") && (takes_address(&place) || place.ty().as_int().is_some()) {
        return put_number(text, place);
    }
    place.text(text.as_bytes())
}

#[inline]
fn put_word<'v>(node: Node<'v>, place: Place<'_, 'v>) -> Result<()> {
    match node.source() {
        // Python writes these.
        "NaN" => put_number("nan", place),
        "Infinity" => put_number("inf", place),
        "-Infinity" => put_number("-inf", place),
        word if word.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '+' | '.')) => {
            // `-EINVAL` and `1|O_CREAT` start as numbers do.
            let is_expression = || word.contains('|') || node.scope.get(&word[1..]).is_some();
            if node.scope.items().next().is_some() && is_expression() {
                put_name(word, node.scope, place)
            } else {
                put_number(word, place)
            }
        }
        "null" => place.null(),
        "true" => place.bool(true),
        "false" => place.bool(false),
        word @ ("nan" | "inf") => put_number(word, place),
        word => put_name(word, node.scope, place),
    }
}

/// Puts a number here, rounded once to the place's type.
pub fn put_number(text: &str, place: Place<'_, '_>) -> Result<()> {
    let format = float_format(&place);
    // Some programs write every number with a point.
    let text = text.strip_suffix(".0").filter(|_| place.ty().as_int().is_some()).unwrap_or(text);
    let Some((negative, magnitude)) = parse_integer(text, format.is_some())? else {
        // The standard library is quicker, and rounds once too.
        let quick = match format {
            Some(FloatFormat::Binary64) | None => text.parse().ok(),
            Some(FloatFormat::Binary32) => text.parse::<f32>().ok().map(f64::from),
            Some(_) => None,
        };
        return match quick.filter(|x| x.is_finite()) {
            Some(x) => place.float(x),
            None => place.wide_float(WideFloat::parse(text, format.unwrap_or(FloatFormat::Binary64))?),
        };
    };
    match (negative, 0i128.checked_sub_unsigned(magnitude)) {
        (false, _) if takes_address(&place) => {
            let address =
                magnitude.try_into().map_err(|_| wrong_value(format!("{text} does not fit in an address")))?;
            // With `r`, the null pointer would stand for the reference itself.
            if address == 0 && matches!(place.ty().kind(), Kind::Address(_) | Kind::Pointer(_)) {
                return place.int(0);
            }
            place.pointer(std::ptr::with_exposed_provenance(address))
        }
        (false, _) => match magnitude.try_into() {
            Ok(n) => place.int(n),
            Err(_) => place.uint128(magnitude),
        },
        (true, Some(0)) if format.is_some() => place.float(-0.0),
        (true, Some(n)) => place.int128(n),
        (true, None) => Err(too_wide(text)),
    }
}

/// The sign and magnitude of a decimal, `0x`, `0o` or `0b` integer, or nothing if `text` is none.
/// `or_float` says that one of over 128 bits may be read as a float.
#[inline]
pub fn parse_integer(text: &str, or_float: bool) -> Result<Option<(bool, u128)>> {
    let (negative, unsigned) = (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text));
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o', ..] => (8, &unsigned[2..]),
        [b'0', b'b', ..] => (2, &unsigned[2..]),
        [b'0', b'0'..=b'9', ..] => {
            return Err(wrong_value(format!("`{text}` starts with a 0, so it could be decimal or octal"))
                .with_hint("drop the 0, or write `0o` for octal"));
        }
        _ => (10, unsigned),
    };
    if digits.is_empty() || !digits.bytes().all(|digit| char::from(digit).is_digit(radix)) {
        return Ok(None);
    }
    match u64::from_str_radix(digits, radix).map(u128::from).or_else(|_| u128::from_str_radix(digits, radix)) {
        Ok(magnitude) => Ok(Some((negative, magnitude))),
        Err(_) if or_float => Ok(None),
        Err(_) => Err(too_wide(text)),
    }
}

/// A size, count or offset, in decimal or hex.
pub fn parse_size(text: &str) -> Result<u64> {
    let size = parse_integer(text, false)?.filter(|(negative, _)| !negative).and_then(|(_, n)| n.try_into().ok());
    size.ok_or_else(|| wrong_value(format!("`{text}` is not a whole number from 0 to {}", u64::MAX)))
}

fn too_wide(text: &str) -> sigcall::Error {
    wrong_value(format!("{text} does not fit in 128 bits"))
}

/// The bytes that pairs of hex digits spell. Spaces between them mean nothing.
pub fn parse_hex(text: &str) -> Result<Vec<u8>> {
    hex::decode(text.replace(char::is_whitespace, "")).map_err(|error| wrong_value(format!("this is not hex: {error}")))
}

#[inline]
fn float_format(place: &Place<'_, '_>) -> Option<FloatFormat> {
    if let Kind::Float(float) | Kind::Complex(float) = place.ty().kind() { Some(float.format) } else { None }
}

#[inline]
fn takes_address(place: &Place<'_, '_>) -> bool {
    match place.ty().kind() {
        Kind::Address(_) | Kind::Pointer(_) => true,
        Kind::Text(text) if text.storage == Storage::Buffer => true,
        _ => place.is_plain_memory() && place.ty().is_pointer(),
    }
}
