//! What `call` and `shell` share: fitting a signature to how its arguments are given, and the call itself.
#![allow(unsafe_code)]

pub mod crash;
mod errno;

use sigcall::types::{Kind, Length, Param, Rank, Storage, Text};
use sigcall::{Function, Result, Signature, ToC, Type, Value};

pub use self::errno::write_errno;
use crate::failure::wrong_value;

/// What a call gave back.
pub struct Returned {
    pub result: Value<'static>,
    /// One for each `r` and `o` parameter.
    pub outputs: Vec<Value<'static>>,
    pub errno: i32,
}

/// Calls `function`, which a crash report calls `name`. The user vouches for the signature.
pub fn call(name: &str, function: &Function, arguments: &[impl ToC]) -> Result<Returned> {
    let _guard = crash::Guard::new(&format!("the call of `{name}` as `{}`", function.signature()), crash::WRONG_CALL);
    let mut outputs = Vec::new();
    sigcall::set_errno(0);
    // SAFETY: running the C code that the user names, as the user describes it, is this command's job.
    let result = unsafe { function.invoke(arguments, &mut outputs) };
    let errno = sigcall::errno();
    // SAFETY: NULL means every stream. What C printed must come before what we print.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    Ok(Returned { result: result?, outputs, errno })
}

/// Whether `ty` is a header's `char *`.
pub fn is_char_pointer(ty: &Type) -> bool {
    matches!(ty.kind(), Kind::Pointer(to) if is_char(to))
}

fn is_char(ty: &Type) -> bool {
    ty.as_int().is_some_and(|int| int.rank == Rank::Char)
}

/// `S` in place of `char *`, so that it reads as its string. Any other type is itself.
pub fn as_string(ty: &Type) -> Result<Type> {
    if is_char_pointer(ty) { Type::text(Text::LENT, ty.target()) } else { Ok(ty.clone()) }
}

/// What the pointer `ty` points to, or with a `length`, an array of them. An array of `char` is text.
pub fn pointee(ty: &Type, length: Option<usize>) -> Result<Type> {
    let unknown = || wrong_value(format!("the type `{ty}` does not say what it points to"));
    let to = match (ty.kind(), length) {
        (Kind::Pointer(to), _) if !matches!(to.kind(), Kind::Void) => to.clone().complete()?,
        (Kind::Address(_) | Kind::Pointer(_), Some(_)) => "I3u".parse()?,
        _ => return Err(unknown()),
    };
    match length {
        None => Ok(to),
        Some(capacity) if is_char(&to) => {
            Type::text(Text { storage: Storage::Inline { capacity, spaces: false }, ..Text::LENT }, ty.target())
        }
        Some(length) => to.array(Length::Fixed(length)),
    }
}

/// Collects the parameters of one call, where they may differ from those that were declared.
pub struct Fitted<'s> {
    declared: &'s Signature,
    params: Vec<Param>,
}

impl<'s> Fitted<'s> {
    pub fn new(declared: &'s Signature) -> Self {
        Self { declared, params: Vec::new() }
    }

    /// Adds the next parameter. Past the declared ones, it is an extra argument.
    pub fn push(&mut self, ty: Type) -> Result<()> {
        let name = self.declared.params().get(self.params.len()).and_then(Param::name);
        self.params.push(Param::new(name.cloned(), ty)?);
        Ok(())
    }

    pub fn finish(mut self, result: Type) -> Result<Signature> {
        let mut builder = Signature::builder(self.declared.target()).result(result);
        if let Some(fixed) = self.declared.fixed_params() {
            builder = builder.params(self.params.drain(..fixed)).ellipsis();
        }
        let builder = builder.params(self.params);
        self.declared
            .convention()
            .into_iter()
            .fold(builder, |builder, convention| builder.convention(convention))
            .build()
    }
}

/// Checks that `given` values suit `signature`.
pub fn check_count(name: &str, signature: &Signature, given: usize) -> Result<()> {
    let (wanted, is_open) = (signature.value_count(), signature.variadic() == sigcall::types::Variadic::Open);
    if given == wanted || (is_open && given > wanted) {
        return Ok(());
    }
    let (at_least, plural) = (if is_open { "at least " } else { "" }, if wanted == 1 { "" } else { "s" });
    let error = wrong_value(format!("`{name}` takes {at_least}{wanted} argument{plural}, not {given}"));
    Err(match signature.params().iter().any(|param| param.value_count() == 0) {
        true => error.with_hint(format!("in `{signature}`, `o`, `Pz` and `Pj` take no value")),
        false => error.with_hint(format!("its signature is `{signature}`")),
    })
}
