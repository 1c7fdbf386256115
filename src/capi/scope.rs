//! Scopes of C declarations.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use super::library::sigcall_library;
use super::status::{c_string, guard, sigcall_status};
use super::{answer, as_fn, free, given, new_handle, path_at, sigcall_fn, text_at};
use crate::cdecl::Preprocessor;
use crate::error::{Result, error};
use crate::types::{Constant, Scope};

/// Named types, functions, globals and constants. What is taken from a scope outlives it.
pub struct sigcall_scope(pub(super) Scope);

/// Runs `parse` on `text`, in `scope` or in an empty one for the host.
///
/// # Safety
///
/// `text` is NULL or a string.
pub(super) unsafe fn parse_in<T>(
    scope: Option<&sigcall_scope>,
    text: *const c_char,
    parse: impl FnOnce(&Scope, &str) -> Result<T>,
) -> Result<T> {
    // SAFETY: passed on to the caller.
    let text = unsafe { text_at(text, "text") }?;
    match scope {
        Some(scope) => parse(&scope.0, text),
        None => parse(&Scope::new(), text),
    }
}

/// An empty scope for `target`, such as "aarch64-linux". NULL means the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_scope_new(
    target: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_scope>>,
) -> sigcall_status {
    new_handle(out, || {
        // SAFETY: C passes NULL or a string.
        let target = (!target.is_null()).then(|| unsafe { text_at(target, "target") }?.parse()).transpose()?;
        Ok(sigcall_scope(Scope::for_target(target.unwrap_or_default())))
    })
}

/// Declares what is in C text. No compiler is needed. After a failure nothing is declared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_scope_declare(
    scope: Option<&mut sigcall_scope>,
    text: *const c_char,
) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    guard(|| given(scope, "scope")?.0.declare(unsafe { text_at(text, "text") }?))
}

/// Reads a header, by its path or a name such as "zlib.h", through the system's C preprocessor.
/// `options` is NULL, or a list that ends in NULL, of words such as "-Iinclude" and "-DNAME=1".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_scope_include(
    scope: Option<&mut sigcall_scope>,
    header: *const c_char,
    options: *const *const c_char,
) -> sigcall_status {
    guard(|| {
        let (mut preprocessor, mut next) = (Preprocessor::new(), options);
        // SAFETY: C passes NULL or a string, and NULL or a list of strings that ends in NULL.
        unsafe {
            while let Some(&option) = next.as_ref().filter(|option| !option.is_null()) {
                let option = text_at(option, "options")?;
                preprocessor = match option.split_at_checked(2).filter(|(_, rest)| !rest.is_empty()) {
                    Some(("-I", folder)) => preprocessor.include_dir(folder),
                    Some(("-D", definition)) => preprocessor.define(definition),
                    _ => return Err(error!(Value, "the option `{option}` is neither `-Ifolder` nor `-Dname`")),
                };
                next = next.add(1);
            }
            given(scope, "scope")?.0.include_with(&preprocessor, [path_at(header, "header")?])
        }
    })
}

/// Reads a `.sig` file. After a failure nothing is declared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_scope_load(scope: Option<&mut sigcall_scope>, path: *const c_char) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    guard(|| given(scope, "scope")?.0.load_sig_file(unsafe { path_at(path, "path") }?).map(drop))
}

/// The value of a C integer constant expression, such as "O_WRONLY | O_CREAT" or "sizeof(struct tm)".
/// `scope` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_scope_evaluate(
    scope: Option<&sigcall_scope>,
    text: *const c_char,
    out: Option<&mut MaybeUninit<i64>>,
) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    answer(out, || match unsafe { parse_in(scope, text, Scope::evaluate) }? {
        Constant::Int(n) => n.try_into().map_err(|_| error!(Value, "{n} does not fit an `int64_t`")),
        _ => {
            Err(error!(Value, "the expression is not an integer")
                .with_hint("`sigcall_type_constant` reads any constant"))
        }
    })
}

/// The address in `library` of the declared function `name`, whose symbol an asm label may have renamed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_scope_function(
    scope: Option<&sigcall_scope>,
    library: Option<&sigcall_library>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<sigcall_fn>>,
) -> sigcall_status {
    answer(out, || {
        // SAFETY: C passes NULL or a string.
        let name = unsafe { text_at(name, "name") }?;
        let symbol = given(scope, "scope")?.0.function(name)?.link_name.as_deref().unwrap_or(name);
        given(library, "library")?.0.address(symbol).map(as_fn)
    })
}

/// Calls `visit` with each name in the order of declaration, and then with each tag of a struct,
/// union or enum. The name lasts until `visit` returns, and `visit` must not change the scope.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_scope_each(
    scope: Option<&sigcall_scope>,
    visit: Option<unsafe extern "C" fn(name: *const c_char, is_tag: bool, userdata: *mut c_void)>,
    userdata: *mut c_void,
) -> sigcall_status {
    guard(|| {
        let (scope, visit) = (&given(scope, "scope")?.0, given(visit, "visit")?);
        let names = scope.items().map(|(name, _)| (name, false)).chain(scope.tags().map(|(name, _)| (name, true)));
        // SAFETY: C vouches for its function and its userdata.
        names.for_each(|(name, is_tag)| unsafe { visit(c_string(name).as_ptr(), is_tag, userdata) });
        Ok(())
    })
}

/// Frees the handle.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_scope_free(scope: Option<Box<sigcall_scope>>) {
    free(scope);
}
