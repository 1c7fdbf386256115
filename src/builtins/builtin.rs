//! One resolved entry, and how a call goes through its fast path and its fallback.

use std::fmt;
use std::sync::Arc;

use super::table::Glue;
use crate::error::{Error, ErrorKind, Result, error};
use crate::function::Function;
use crate::types::{Name, Signature};
use crate::value::Value;
use crate::value::hot::by_words;

/// What runs when an entry's fast path rejects the arguments, or when it has none.
/// It is given the entry, and so its captures. An error fails the call.
pub type Fallback = for<'a> unsafe fn(&Builtin, &[Value<'a>]) -> Result<Verdict<'a>>;

/// What a [`Fallback`] decides.
#[derive(Debug)]
pub enum Verdict<'a> {
    /// Try the fast path once more, with these arguments.
    Retry(Vec<Value<'a>>),
    /// This is the call's result.
    Done(Value<'static>),
    /// Fail with the fast path's own reason.
    Reject,
}

/// What a name in a table stands for.
#[derive(Clone, Debug)]
pub enum Binding {
    /// An entry.
    Builtin(Builtin),
    /// A constant, or a value of the host's.
    Value(Value<'static>),
}

/// A resolved entry. It is cheap to clone, and no later definition changes it.
#[derive(Clone)]
pub struct Builtin {
    /// Outside `parts`, so that a call loads no more than one of the function does.
    function: Option<Function>,
    parts: Arc<Parts>,
}

struct Parts {
    name: Name,
    native: Option<(Glue, Signature)>,
    fallback: Option<Fallback>,
    captures: Vec<(Name, Binding)>,
}

impl Builtin {
    pub(super) fn new(
        name: Name,
        function: Option<Function>,
        native: Option<(Glue, Signature)>,
        fallback: Option<Fallback>,
        captures: Vec<(Name, Binding)>,
    ) -> Self {
        Self { function, parts: Arc::new(Parts { name, native, fallback, captures }) }
    }

    /// The name that it was registered under.
    pub fn name(&self) -> &str {
        &self.parts.name
    }

    /// The signature of its fast path.
    pub fn signature(&self) -> Option<&Signature> {
        self.function.as_ref().map(Function::signature).or(self.parts.native.as_ref().map(|(_, signature)| signature))
    }

    /// Its fast path, if that is a C function.
    pub fn function(&self) -> Option<&Function> {
        self.function.as_ref()
    }

    fn captured(&self, name: &str) -> Option<&Binding> {
        self.parts.captures.iter().find(|(captured, _)| &**captured == name).map(|(_, binding)| binding)
    }

    /// The entry that it captured as `name`.
    pub fn captured_builtin(&self, name: &str) -> Result<&Builtin> {
        match self.captured(name) {
            Some(Binding::Builtin(builtin)) => Ok(builtin),
            _ => Err(error!(NotFound, "`{}` captures no entry called `{name}`", self.name())),
        }
    }

    /// The value that it captured as `name`.
    pub fn captured_value(&self, name: &str) -> Result<&Value<'static>> {
        match self.captured(name) {
            Some(Binding::Value(value)) => Ok(value),
            _ => Err(error!(NotFound, "`{}` captures no value called `{name}`", self.name())),
        }
    }

    /// Calls the fast path, or the fallback if that rejects `arguments`.
    ///
    /// An entry with `r` or `o` arguments is refused, so that no output is lost: use [`invoke`](Self::invoke).
    ///
    /// # Safety
    ///
    /// As for [`Function::call`], and the entry's Rust functions are sound with these arguments.
    #[inline(always)]
    pub unsafe fn call(&self, arguments: &[Value]) -> Result<Value<'static>> {
        // SAFETY: passed on to the caller.
        unsafe {
            Function::call_scalars_or(
                self.function.as_ref(),
                arguments,
                #[inline(always)]
                || {
                    let Some(function) = &self.function else { return self.invoke(arguments, &mut Vec::new()) };
                    by_words(function.call_filling(arguments, &mut [])).or_else(|error| self.recover(error, arguments))
                },
            )
        }
    }

    #[cold]
    unsafe fn recover(&self, error: Error, arguments: &[Value]) -> Result<Value<'static>> {
        if self.function.as_ref().is_some_and(Function::has_outputs) {
            let error = error!(Value, "`{}` has `r` or `o` arguments", self.name());
            return Err(error.with_hint("`invoke` gives them back"));
        }
        // SAFETY: passed on to the caller.
        unsafe { self.fall_back(Some(error), arguments, &mut Vec::new(), self.parts.fallback) }
    }

    /// As [`call`](Self::call), and appends what C left in each `r` or `o` argument to `outputs`.
    ///
    /// # Safety
    ///
    /// As for [`call`](Self::call).
    pub unsafe fn invoke(&self, arguments: &[Value], outputs: &mut Vec<Value<'static>>) -> Result<Value<'static>> {
        // SAFETY: passed on to the caller.
        unsafe { self.attempt(arguments, outputs, self.parts.fallback) }
    }

    #[inline(always)]
    unsafe fn attempt(
        &self,
        arguments: &[Value],
        outputs: &mut Vec<Value<'static>>,
        fallback: Option<Fallback>,
    ) -> Result<Value<'static>> {
        // SAFETY: passed on to the caller.
        unsafe {
            let reason = match (&self.function, &self.parts.native) {
                (Some(function), _) => match function.invoke(arguments, outputs) {
                    Err(reason) => Some(reason),
                    result => return result,
                },
                (None, native) => match native.as_ref().and_then(|(glue, _)| glue(self, arguments)) {
                    Some(result) => return result,
                    None => None,
                },
            };
            self.fall_back(reason, arguments, outputs, fallback)
        }
    }

    /// `reason` is why the fast path rejected `arguments`. A Rust function gives none.
    #[inline(never)]
    unsafe fn fall_back(
        &self,
        reason: Option<Error>,
        arguments: &[Value],
        outputs: &mut Vec<Value<'static>>,
        fallback: Option<Fallback>,
    ) -> Result<Value<'static>> {
        // An error from after C was entered, such as a callback's, must not lead to a second call.
        let reason = match reason {
            Some(error) if error.has_c_run() => return Err(error),
            reason => reason,
        };
        // SAFETY: passed on to the caller.
        unsafe {
            match fallback.map_or(Ok(Verdict::Reject), |fallback| fallback(self, arguments))? {
                Verdict::Done(result) => Ok(result),
                Verdict::Reject => Err(self.rejection(reason, arguments)),
                Verdict::Retry(converted) => self.attempt(&converted, outputs, None),
            }
        }
    }

    #[cold]
    fn rejection(&self, reason: Option<Error>, arguments: &[Value]) -> Error {
        let unexplained = || {
            let wanted = self.signature().map_or("its fallback".into(), |signature| format!("`{signature}`"));
            let plural = if arguments.len() == 1 { "this value" } else { "these values" };
            Error::new(ErrorKind::Value, format!("{wanted} does not take {plural}"))
        };
        reason.unwrap_or_else(unexplained).within(self.name())
    }
}

impl fmt::Debug for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Builtin({})", self.name())
    }
}
