//! Prints values as JSON.

use std::io::Write;

use sigcall::types::Kind;
use sigcall::value::WideFloat;
use sigcall::{Type, Value};

/// Appends `value`. Its type, where it is known, tells whether an array of `char` is signed.
pub fn write_value(out: &mut Vec<u8>, value: &Value<'_>, ty: Option<&Type>) {
    if let Some(Kind::Reference { to, .. }) = ty.map(Type::kind) {
        return write_value(out, value, to.clone().complete().ok().as_ref());
    }
    let part = |index: usize| match ty?.kind() {
        Kind::Array(array) => Some(&array.element),
        Kind::Record(record) => Some(record.members().get(index)?.ty()),
        _ => None,
    };
    match value {
        Value::Void | Value::Null => out.extend(b"null"),
        Value::Bool(b) => out.extend(if *b { "true" } else { "false" }.bytes()),
        Value::Int(n) => write_int(out, *n),
        Value::UInt(n) => write_int(out, *n),
        Value::Int128(n) => write_int(out, *n),
        Value::UInt128(n) => write_int(out, *n),
        Value::Float(x) => write_float(out, *x),
        Value::WideFloat(x) => write_wide_float(out, *x),
        Value::Complex(re, im) => write_each(out, b"[]", [*re, *im], write_float),
        Value::Bytes(bytes) if part(0).and_then(Type::as_int).is_some_and(|int| int.signed) => {
            write_each(out, b"[]", bytes.iter().map(|byte| byte.cast_signed()), write_int);
        }
        Value::Bytes(bytes) => write_each(out, b"[]", bytes.iter().copied(), write_int),
        Value::Raw(bytes) => out.extend(format!(r#"{{"raw":"{}"}}"#, hex::encode(bytes)).bytes()),
        Value::Record(members) => write_each(out, b"{}", members.iter(), |out, (name, value)| {
            write_text(out, name.as_bytes());
            out.push(b':');
            let member = ty.and_then(|ty| if let Kind::Record(record) = ty.kind() { record.find(name) } else { None });
            write_value(out, value, member.map(|(member, _)| member.ty()));
        }),
        _ => match (value.as_list(), value.as_bytes()) {
            (Some(items), _) => {
                write_each(out, b"[]", items.iter().enumerate(), |out, (index, item)| {
                    write_value(out, item, part(index))
                });
            }
            (_, Some(text)) => write_text(out, text),
            _ => write_address(out, value.as_ptr().map_or(0, |address| address.addr() as u64)),
        },
    }
}

fn write_each<T>(
    out: &mut Vec<u8>,
    [open, close]: &[u8; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Vec<u8>, T),
) {
    out.push(*open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(out, item);
    }
    out.push(*close);
}

/// Appends an integer.
#[inline]
pub fn write_int(out: &mut Vec<u8>, n: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(n).as_bytes());
}

/// Appends the fewest digits that read back as `x`, or a string if it is not finite.
#[inline]
pub fn write_float(out: &mut Vec<u8>, x: f64) {
    if x.is_finite() {
        out.extend_from_slice(zmij::Buffer::new().format_finite(x).as_bytes());
    } else {
        write_wide_float(out, x.into());
    }
}

fn write_wide_float(out: &mut Vec<u8>, x: WideFloat) {
    let quote = if x.is_finite() { "" } else { "\"" };
    write!(out, "{quote}{x}{quote}").expect("a vector takes any bytes");
}

/// Appends an address, or `null`.
pub fn write_address(out: &mut Vec<u8>, address: u64) {
    if address == 0 {
        return out.extend(b"null");
    }
    let mut digits = [0; 16];
    hex::encode_to_slice(address.to_be_bytes(), &mut digits).expect("eight bytes have sixteen digits");
    out.extend_from_slice(b"\"0x");
    out.extend_from_slice(&digits[address.leading_zeros() as usize / 4..]);
    out.push(b'"');
}

/// Appends a string, or the list of its bytes if it is not UTF-8.
#[inline]
pub fn write_text(out: &mut Vec<u8>, text: &[u8]) {
    match str::from_utf8(text) {
        Ok(text) => serde_json::to_writer(out, text).expect("a vector takes any bytes"),
        Err(_) => write_each(out, b"[]", text.iter().copied(), write_int),
    }
}
