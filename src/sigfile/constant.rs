//! The values of constants, which are written as in C.

use std::fmt::Write;

use crate::error::{Result, error};
use crate::types::{Constant, Name, Scope};

/// A decimal integer of up to 128 bits, `inf`, `-inf`, `nan`, or any constant expression of C.
pub(super) fn evaluate(text: &str, scope: &Scope) -> Result<Constant> {
    let is_decimal = !text.trim_start_matches(['-', '+']).starts_with('0');
    match (text, text.parse()) {
        (_, Ok(integer)) if is_decimal => Ok(Constant::Int(integer)),
        ("inf", _) => Ok(Constant::Float(f64::INFINITY)),
        ("-inf", _) => Ok(Constant::Float(f64::NEG_INFINITY)),
        ("nan", _) => Ok(Constant::Float(f64::NAN)),
        _ => scope.evaluate(text),
    }
}

pub(super) fn spell(constant: &Constant) -> String {
    match constant {
        Constant::Int(integer) => integer.to_string(),
        Constant::Float(float) if float.is_nan() => "nan".into(),
        Constant::Float(float) => format!("{float:?}"),
        Constant::WideFloat(bits) => {
            let (sign, exponent) = (if bits >> 127 == 1 { "-" } else { "" }, (bits >> 112) as i32 & 0x7fff);
            let (whole, fraction) = (u8::from(exponent > 0), bits & ((1 << 112) - 1));
            format!("{sign}0x{whole}.{fraction:028x}p{}f128", exponent.max(1) - 16383)
        }
        Constant::Text(bytes) => quoted(bytes),
        Constant::Address(address) => format!("(void *){address:#x}"),
    }
}

/// A C string literal.
pub(super) fn quoted(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => literal.extend(['\\', byte.into()]),
            b' '..=b'~' => literal.push(byte.into()),
            // A hex escape would take in the digits that follow it.
            _ => _ = write!(literal, "\\{byte:03o}"),
        }
    }
    literal + "\""
}

/// The text of a C string literal.
pub(super) fn unquoted(literal: &str) -> Result<Name> {
    match Scope::new().evaluate(literal) {
        Ok(Constant::Text(bytes)) => Ok(String::from_utf8_lossy(&bytes).into()),
        _ => Err(error!(Signature, "this is not a C string").with_hint("write `\\\\` for a backslash")),
    }
}
