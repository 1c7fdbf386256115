//! The glue between values and a Rust function, which the compiler checks against the signature.

use crate::error::{Result, error};
use crate::target::FloatFormat;
use crate::types::{ByteOrder, Kind, Rank, Role, Signature, Text, Type, Variadic};

/// A closure that calls `path` if the values are exactly what it takes.
pub fn glue(path: &str, signature: &Signature) -> Result<String> {
    if signature.variadic() != Variadic::No || !signature.has_default_convention() {
        let error = error!(Unsupported, "a Rust function has no `...` and no calling convention");
        return Err(error.with_hint("a fallback takes any number of values"));
    }
    let (mut values, mut arguments) = (Vec::new(), vec!["__builtin".to_owned()]);
    for param in signature.params() {
        arguments.push(match param.ty().kind() {
            Kind::Address(address) if address.role == Role::Null => "::std::ptr::null_mut()".into(),
            Kind::Address(address) if address.role == Role::Context => {
                "match __table::context() { Ok(context) => context, Err(error) => return Some(Err(error)) }".into()
            }
            _ => {
                values.push(format!("__{}", values.len()));
                format!("<{} as __table::Exact>::exact(__{})?", rust_type(param.ty(), "&[u8]")?, values.len() - 1)
            }
        });
    }
    let result = match signature.result().kind() {
        Kind::Void => "()".into(),
        _ => rust_type(signature.result(), "::std::vec::Vec<u8>")?,
    };
    let (values, arguments) = (values.join(", "), arguments.join(", "));
    Ok(format!(
        "|__builtin, __values| {{ let [{values}] = __values else {{ return None }}; \
         let __result: ::std::result::Result<{result}, _> = unsafe {{ {path}({arguments}) }}; \
         Some(__result.map(__table::Returned::value)) }}"
    ))
}

fn rust_type(ty: &Type, string: &str) -> Result<String> {
    Ok(match ty.kind() {
        Kind::Int(int) if int.rank == Rank::Bool => "bool".into(),
        Kind::Int(int) if int.order == ByteOrder::Native => {
            let width = if int.rank == Rank::Size { "size".into() } else { (ty.size() * 8).to_string() };
            format!("{}{width}", if int.signed { 'i' } else { 'u' })
        }
        Kind::Float(float) if float.order == ByteOrder::Native && float.format == FloatFormat::Binary32 => "f32".into(),
        Kind::Float(float) if float.order == ByteOrder::Native && float.format == FloatFormat::Binary64 => "f64".into(),
        Kind::Address(address) if address.order == ByteOrder::Native => "*mut _".into(),
        Kind::Pointer(_) => "*mut _".into(),
        Kind::Text(text) if *text == Text::LENT => string.into(),
        _ => {
            let error = error!(Unsupported, "a Rust function cannot take or give `{ty}`");
            return Err(error.with_hint("it has integers, Nf, Nd, S, addresses and P; a fallback takes any value"));
        }
    })
}
