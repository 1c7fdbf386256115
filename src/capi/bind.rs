//! Partial application.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use super::signature::sigcall_signature;
use super::status::sigcall_status;
use super::{as_fn, free, given, is_null, new_handle, sigcall_fn};
use crate::error::Result;
use crate::frame::Builder;
use crate::function::Function;
use crate::types::{Kind, Signature, Storage, Text, Type};
use crate::value::hot::made;
use crate::value::{Value, read_result};

/// A function with some of its arguments fixed.
pub struct sigcall_bound {
    function: Function,
    /// The parameters that are left, as they were spelled.
    signature: Signature,
    builder: Builder,
}

/// Whether `ty` is a pointer to a string whose length can be told.
fn is_string(ty: &Type) -> bool {
    matches!(ty.kind(), Kind::Text(Text { storage, .. }) if *storage != Storage::Buffer) && !ty.decays()
}

/// Makes a function pointer that calls `function` with some arguments fixed. `arguments` is as for
/// `sigcall_call`, but NULL leaves a parameter to the new function, which is never variadic.
///
/// The values are copied, and so is the string of an `S`. What any other pointer points to must
/// outlive the bound function, and so must `function`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_bind(
    signature: Option<&sigcall_signature>,
    function: sigcall_fn,
    arguments: *const *mut c_void,
    out: Option<&mut MaybeUninit<*mut sigcall_bound>>,
) -> sigcall_status {
    new_handle(out, || {
        let (handle, function) = (given(signature, "signature")?, given(function, "function")?);
        let (params, builder) = (handle.signature().params(), handle.0.builder.clone());
        let arguments = match params.len() {
            0 => &[],
            _ if arguments.is_null() => return Err(is_null("arguments")),
            // SAFETY: C passes an entry for each parameter.
            count => unsafe { std::slice::from_raw_parts(arguments, count) },
        };
        let plain = handle.unconverted(|index| !arguments[index].is_null() && is_string(params[index].ty()))?;
        // SAFETY: each entry that is not NULL points to a value of its parameter.
        let copy = |ty: &Type, start: *const u8| unsafe {
            match is_string(ty) {
                true => made(|out| read_result(ty, start, out)),
                false => Ok(Value::Raw(std::slice::from_raw_parts(start, ty.size()).to_vec().into())),
            }
        };
        let values = (plain.params().iter().zip(arguments))
            .map(|(param, start)| (!start.is_null()).then(|| copy(param.ty(), start.cast())).transpose())
            .collect::<Result<Vec<_>>>()?;
        let left = params.iter().zip(arguments).filter(|(_, start)| start.is_null()).map(|(param, _)| param.clone());
        Ok(sigcall_bound {
            function: Function::from_address_with(function as *const c_void, plain, &builder)?.bind(&values)?,
            signature: handle.signature().without_params().params(left).build()?,
            builder,
        })
    })
}

/// The function pointer, which is valid until the bound function is freed. NULL gives NULL.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_bound_function(bound: Option<&sigcall_bound>) -> sigcall_fn {
    as_fn(bound?.function.address())
}

/// Prepares the signature of the parameters that are left.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_bound_signature(
    bound: Option<&sigcall_bound>,
    out: Option<&mut MaybeUninit<*mut sigcall_signature>>,
) -> sigcall_status {
    new_handle(out, || {
        given(bound, "bound").and_then(|bound| sigcall_signature::new(bound.signature.clone(), &bound.builder))
    })
}

/// Frees the bound function, which must not be running.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_bound_free(bound: Option<Box<sigcall_bound>>) {
    free(bound);
}
