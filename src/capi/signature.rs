//! Signatures, prepared for calls.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

use super::call::Calls;
use super::scope::{parse_in, sigcall_scope};
use super::status::{c_string, sigcall_status};
use super::{answer, free, given, new_handle, text_at};
use crate::error::{Result, error};
use crate::frame::Builder;
use crate::types::{ByteOrder, Kind, Param, Role, Scope, Signature, Type};

/// A signature that is prepared for calls and callbacks, as an `ffi_cif` is.
#[derive(Clone)]
pub struct sigcall_signature(pub(super) Arc<Calls>);

/// What `sigcall_signature_describe` tells. Its pointers last as long as the signature.
#[repr(C)]
pub struct sigcall_signature_info {
    /// Its canonical spelling.
    pub text: *const c_char,
    /// The framebuilder that makes its calls: "jit", "static" or "libffi".
    pub builder: *const c_char,
    /// How many parameters C sees, which includes `o`, `Pz` and `Pj`.
    pub count: usize,
    /// The `sizeof` of the result, or 0 for `void`.
    pub result_size: usize,
    /// The bytes in a frame, which has the result at offset 0.
    pub frame_size: usize,
    /// The alignment of a frame: 8, unless the result needs more.
    pub frame_align: usize,
    /// The offset of each parameter in a frame.
    pub offsets: *const usize,
}

impl sigcall_signature {
    pub(super) fn new(signature: Signature, builder: &Builder) -> Result<Self> {
        Ok(Self(Arc::new(Calls::new(signature, builder)?)))
    }

    pub(super) fn signature(&self) -> &Signature {
        self.0.shape.signature()
    }

    /// The same call with none of the conversions that its spelling asks for, since C does those
    /// itself. Only the parameters whose index `keeps` takes stay as they are.
    pub(super) fn unconverted(&self, keeps: impl Fn(usize) -> bool) -> Result<Signature> {
        let signature = self.signature();
        let param = |(index, param): (usize, &Param)| match keeps(index) {
            true => Ok(param.clone()),
            false => Param::new(param.name().cloned(), as_c_sees(param.ty())),
        };
        let mut params = signature.params().iter().enumerate().map(param).collect::<Result<Vec<_>>>()?;
        let mut builder = signature.without_params().result(as_c_sees(signature.result()));
        if let Some(fixed) = signature.fixed_params() {
            builder = builder.params(params.drain(..fixed)).ellipsis();
        }
        builder.params(params).build()
    }
}

/// The type of what an entry of an argument array points to.
pub(super) fn as_c_sees(ty: &Type) -> Type {
    match ty.kind() {
        Kind::BitGroup { base, .. } => Type::int(*base, ty.target()),
        _ if ty.is_pointer() || ty.decays() => Type::address(Role::Data, ByteOrder::Native, ty.target()),
        _ => ty.clone(),
    }
}

/// Prepares a signature such as "Nd Nd->Nd". `scope` gives `$name` its meaning, and may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_signature_parse(
    scope: Option<&sigcall_scope>,
    text: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_signature>>,
) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    let parsed = || unsafe { parse_in(scope, text, Scope::parse_signature) };
    new_handle(out, || sigcall_signature::new(parsed()?, &Builder::default()))
}

/// Prepares a C prototype such as "double pow(double, double)". `scope` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_signature_parse_c(
    scope: Option<&sigcall_scope>,
    text: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_signature>>,
) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    let parsed = || unsafe { parse_in(scope, text, Scope::parse_c_prototype) };
    new_handle(out, || sigcall_signature::new(parsed()?.signature, &Builder::default()))
}

/// Prepares the signature of the function that `scope` declares as `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_signature_declared(
    scope: Option<&sigcall_scope>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_signature>>,
) -> sigcall_status {
    new_handle(out, || {
        // SAFETY: C passes NULL or a string.
        let function = given(scope, "scope")?.0.function(unsafe { text_at(name, "name") }?)?;
        sigcall_signature::new(function.ty.clone(), &Builder::default())
    })
}

/// Prepares a variadic signature with more extra arguments, such as "Ii Nd". `scope` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_signature_with_extras(
    signature: Option<&sigcall_signature>,
    scope: Option<&sigcall_scope>,
    text: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_signature>>,
) -> sigcall_status {
    new_handle(out, || {
        let handle = given(signature, "signature")?;
        let open = handle.signature();
        let fixed =
            open.fixed_params().ok_or_else(|| error!(Signature, "`{open}` has no `...` for extra arguments"))?;
        // SAFETY: C passes NULL or a string.
        let extras = unsafe { parse_in(scope, text, |scope, text| scope.parse_signature(&format!("{text}\n->"))) }?;
        let (fixed, listed) = open.params().split_at(fixed);
        let builder = open.without_params().params(fixed.iter().cloned()).ellipsis();
        sigcall_signature::new(
            builder.params(listed.iter().chain(extras.params()).cloned()).build()?,
            &handle.0.builder,
        )
    })
}

/// Prepares the same signature with one framebuilder alone: "jit", "static" or "libffi".
/// Callbacks and bound functions that are made from it use that builder too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_signature_with_builder(
    signature: Option<&sigcall_signature>,
    builder: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_signature>>,
) -> sigcall_status {
    new_handle(out, || {
        // SAFETY: C passes NULL or a string.
        let builder = Builder::named(unsafe { text_at(builder, "builder") }?)?;
        sigcall_signature::new(given(signature, "signature")?.signature().clone(), &builder)
    })
}

/// Tells a signature's spelling, its builder and the layout of its frames.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_signature_describe(
    signature: Option<&sigcall_signature>,
    out: Option<&mut MaybeUninit<sigcall_signature_info>>,
) -> sigcall_status {
    answer(out, || {
        let calls = &given(signature, "signature")?.0;
        let [text, builder] = calls
            .texts
            .get_or_init(|| [&calls.shape.signature().to_string(), calls.prepared.builder_name].map(c_string));
        Ok(sigcall_signature_info {
            text: text.as_ptr(),
            builder: builder.as_ptr(),
            count: calls.offsets.len(),
            result_size: calls.shape.result().size(),
            frame_size: calls.shape.frame_size(),
            frame_align: calls.shape.frame_align(),
            offsets: calls.offsets.as_ptr(),
        })
    })
}

/// Frees the handle, which no call may still be using. Callbacks and bound functions do not need it.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_signature_free(signature: Option<Box<sigcall_signature>>) {
    free(signature);
}
