//! The fallback that all of libm shares.

use super::{Builtin, Verdict};
use crate::error::{Result, error};
use crate::types::{Kind, Type};
use crate::value::{Value, WideFloat};

/// A [`Fallback`](super::Fallback) that reads a string as a number where the signature wants one,
/// so that `"1.5"` is 1.5, and retries.
pub fn numbers<'a>(builtin: &Builtin, arguments: &[Value<'a>]) -> Result<Verdict<'a>> {
    let Some(signature) = builtin.signature() else { return Ok(Verdict::Reject) };
    let types = signature.params().iter().flat_map(|param| std::iter::repeat_n(param.ty(), param.value_count()));
    let mut converted = arguments.to_vec();
    for (index, (value, ty)) in converted.iter_mut().zip(types).enumerate() {
        let is_wanted = matches!(ty.kind(), Kind::Float(_) | Kind::Complex(_)) || ty.as_int().is_some();
        if is_wanted && let Value::Text(_) | Value::CStr(_) = value {
            *value = value.as_str().and_then(|text| number(text.trim(), ty)).ok_or_else(|| {
                let wanted = if ty.as_int().is_some() { "an integer" } else { "a number" };
                error!(Value, "this string is not {wanted}").within(format_args!(
                    "{}: argument {}",
                    builtin.name(),
                    index + 1
                ))
            })?;
        }
    }
    Ok(Verdict::Retry(converted))
}

/// The text is rounded once, straight to the type's own format.
fn number(text: &str, ty: &Type) -> Option<Value<'static>> {
    match ty.kind() {
        Kind::Float(float) => WideFloat::parse(text, float.format).ok().map(Value::from),
        Kind::Complex(float) => {
            Some(Value::list([WideFloat::parse(text, float.format).ok()?.into(), Value::from(0.0)]))
        }
        _ => text.parse::<i128>().ok().map(Value::from),
    }
}
