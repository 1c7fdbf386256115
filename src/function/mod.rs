//! Calls into C: [`Library`], [`Function`] and [`Typed`].
#![allow(unsafe_code)]

mod convert;
mod global;
mod library;
mod prepared;
mod preset;
mod typed;
mod variadic;
mod way;

use std::any::Any;
use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

pub use global::Global;
pub use library::Library;
pub(crate) use prepared::Prepared;
pub(crate) use preset::Presets;
pub use typed::Typed;
pub(crate) use variadic::{extra_types, listed};

use self::variadic::Variants;
use self::way::{Hosted, Values, Way};
use crate::abi::Shape;
use crate::activity;
use crate::error::{Error, Result, error};
use crate::frame::Builder;
use crate::frame::shortcuts::{self, Returned, ValuesEntry};
use crate::syntax::IntoSignature;
use crate::sys::errno;
use crate::types::{Signature, Variadic};
use crate::value::hot::{by_words, out_of_line};
use crate::value::word::Range;
use crate::value::{CodePointer, Extra, Frees, FromC, ToC, Value};

/// A C function, prepared for calls. It is cheap to clone, and keeps its library loaded.
#[derive(Clone)]
pub struct Function(Arc<Inner>);

struct Inner {
    address: *const c_void,
    /// How many values `scalar_entry` takes. No slice is this long if it cannot be used.
    scalar_count: usize,
    scalar_entry: ValuesEntry,
    result: &'static Range,
    /// Likewise for [`Prepared::interpret`].
    interpreted_count: usize,
    /// Likewise for `prepared` to convert, with no extra or preset values.
    converted_count: usize,
    prepared: Prepared,
    variants: Variants,
    builder: Builder,
    origin: Origin,
}

// SAFETY: the address is only ever called, by an unsafe call.
unsafe impl Send for Inner {}
// SAFETY: as for `Send`.
unsafe impl Sync for Inner {}

/// Where a function's code comes from.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub library: Option<Library>,
    pub made: Option<Arc<Made>>,
}

impl Origin {
    fn presets(&self) -> Option<&Presets> {
        self.made.as_ref()?.presets.as_deref()
    }
}

/// Code that this crate made: a callback, or a bound function.
pub(crate) struct Made {
    /// What keeps the code alive.
    pub owner: Box<dyn Any + Send + Sync>,
    /// The callback that the code ends up in.
    pub callback: Option<usize>,
    /// If set, checked calls do this instead, so that a result can be read before the copies of
    /// the preset values are freed.
    pub presets: Option<Arc<Presets>>,
}

unsafe extern "C-unwind" fn no_entry(_: *mut u8, _: *const c_void, _: &shortcuts::Values) -> Returned {
    unreachable!("no slice has that many values")
}

impl Function {
    /// Prepares the function at `address`, such as one that `dlsym` or a struct's field gave.
    pub fn from_address(address: *const c_void, signature: impl IntoSignature) -> Result<Self> {
        Self::from_address_with(address, signature, &Builder::default())
    }

    /// As [`from_address`](Self::from_address), with a chosen builder.
    pub fn from_address_with(address: *const c_void, signature: impl IntoSignature, builder: &Builder) -> Result<Self> {
        Self::prepare(address, signature.into_signature()?, builder, Origin::default())
    }

    pub(crate) fn prepare(
        address: *const c_void,
        signature: Signature,
        builder: &Builder,
        origin: Origin,
    ) -> Result<Self> {
        if address.is_null() {
            return Err(error!(Value, "the function's address is NULL"));
        }
        let frees = Frees::resolve(&signature, |name| match &origin.library {
            Some(library) => library.address(name),
            None => (Library::process()?.address(name))
                .map_err(|error| error.with_hint("`Library::function_at` looks for it in that library")),
        })?;
        let mut prepared = Prepared::new(signature, builder, frees)?;
        // Generated code has then rejected the values of any call that is converted.
        prepared.is_quick &= !prepared.is_all_scalars;
        let count_if =
            |usable: bool| if usable && prepared.is_all_scalars { prepared.value_count as usize } else { usize::MAX };
        Ok(Self(Arc::new(Inner {
            address,
            scalar_count: count_if(prepared.from_values.is_some()),
            scalar_entry: prepared.from_values.unwrap_or(no_entry),
            result: Range::of(prepared.result),
            interpreted_count: count_if(prepared.from_values.is_none()),
            converted_count: if origin.presets().is_none() { prepared.value_count as usize } else { usize::MAX },
            prepared,
            variants: Variants::default(),
            builder: builder.clone(),
            origin,
        })))
    }

    /// The address that C calls.
    #[inline]
    pub fn address(&self) -> *const c_void {
        self.0.address
    }

    /// Its signature.
    #[inline]
    pub fn signature(&self) -> &Signature {
        &self.0.prepared.signature
    }

    /// The layout of the frames that [`call_raw`](Self::call_raw) takes.
    pub fn shape(&self) -> Shape {
        Shape::new(self.signature()).expect("the function was prepared from this shape")
    }

    /// The name of the builder that took its signature.
    pub fn builder_name(&self) -> &'static str {
        self.0.prepared.builder_name
    }

    pub(crate) fn builder(&self) -> &Builder {
        &self.0.builder
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.0.origin
    }

    pub(crate) fn frees(&self) -> Option<&Frees> {
        self.0.prepared.frees.as_deref()
    }

    /// Checks `arguments` against the signature, and calls it.
    ///
    /// A signature with `r` or `o` arguments is refused, so that no output is lost:
    /// use [`call_with_outputs`](Self::call_with_outputs).
    ///
    /// # Safety
    ///
    /// The signature is that of the C function, and the same call would be sound in C.
    /// In particular, C does not use a lent string, buffer or callback after its owner is gone.
    #[inline(always)]
    pub unsafe fn call(&self, arguments: &[Value]) -> Result<Value<'static>> {
        // SAFETY: passed on to the caller.
        unsafe {
            Self::call_scalars_or(
                Some(self),
                arguments,
                #[inline(always)]
                || self.call_filling(arguments, &mut []),
            )
        }
    }

    /// Makes the call if it needs no conversion. Otherwise it calls nothing but `converting`.
    #[inline(always)]
    pub(crate) unsafe fn call_scalars_or(
        function: Option<&Self>,
        arguments: &[Value],
        converting: impl FnOnce() -> Result<Value<'static>>,
    ) -> Result<Value<'static>> {
        // SAFETY: there are as many values as each way reads, and the caller vouches for the call.
        unsafe {
            'scalars: {
                let tagged = match function {
                    Some(Self(inner)) if arguments.len() == inner.scalar_count => {
                        let values = shortcuts::Values::of(arguments);
                        activity::call(|| (inner.scalar_entry)(std::ptr::null_mut(), inner.address, values))
                            .tagged(inner.result)
                    }
                    Some(Self(inner)) if arguments.len() == inner.interpreted_count => {
                        out_of_line();
                        activity::call(|| inner.prepared.interpret(inner.address, arguments))
                    }
                    _ => break 'scalars,
                };
                if activity::needs_settling() {
                    out_of_line();
                    if activity::was_rejected() {
                        break 'scalars;
                    }
                    activity::settle_and_raise()?;
                }
                return Ok(tagged.into_value());
            }
            out_of_line();
            by_words(converting())
        }
    }

    pub(crate) fn has_outputs(&self) -> bool {
        self.0.prepared.output_count > 0
    }

    /// As [`call`](Self::call), and gives what C left in each of the `N` arguments with `r` or `o`.
    ///
    /// # Safety
    ///
    /// As for [`call`](Self::call).
    #[inline]
    pub unsafe fn call_with_outputs<const N: usize>(
        &self,
        arguments: &[Value],
    ) -> Result<(Value<'static>, [Value<'static>; N])> {
        let mut outputs = [const { Value::Void }; N];
        // SAFETY: passed on to the caller.
        let result = by_words(unsafe { self.call_filling(arguments, &mut outputs) })?;
        Ok((result, by_words(outputs)))
    }

    #[inline(always)]
    pub(crate) unsafe fn call_filling(
        &self,
        arguments: &[Value],
        outputs: &mut [Value<'static>],
    ) -> Result<Value<'static>> {
        self.expect_outputs(outputs.len())?;
        // SAFETY: passed on to the caller.
        unsafe { self.dispatch(arguments, Values(outputs)) }
    }

    /// Calls it with a runtime's own values, or with [`Value`]s, and appends what C left in each
    /// `r` or `o` argument to `outputs`.
    ///
    /// # Safety
    ///
    /// As for [`call`](Self::call).
    #[inline]
    pub unsafe fn invoke<'r, A: ToC, R: FromC<'r>>(&self, arguments: &[A], outputs: &mut Vec<R>) -> Result<R> {
        // SAFETY: passed on to the caller.
        unsafe { self.invoke_released(arguments, outputs, || ()) }
    }

    /// As [`invoke`](Self::invoke), for a runtime that lets go of its lock while C runs.
    ///
    /// `release` runs once the arguments are converted, just before C. What it returns is dropped
    /// just after C, before anything is converted back. Neither changes what `errno` says.
    ///
    /// # Safety
    ///
    /// As for [`call`](Self::call). What the arguments lend to C must stay as it is while released.
    #[inline]
    pub unsafe fn invoke_released<'r, A: ToC, R: FromC<'r>, Guard>(
        &self,
        arguments: &[A],
        outputs: &mut Vec<R>,
        release: impl FnOnce() -> Guard,
    ) -> Result<R> {
        // SAFETY: passed on to the caller.
        unsafe { self.dispatch(arguments, Hosted { outputs, release: Some(release) }) }
    }

    /// Calls it on a frame that the caller has filled, as [`shape`](Self::shape) lays it out, and
    /// stores the result at its start. Nothing is checked, converted or freed.
    /// It fails only if a callback does.
    ///
    /// # Safety
    ///
    /// As for [`call`](Self::call), and `frame` has the shape's size and alignment.
    #[inline(always)]
    pub unsafe fn call_raw(&self, frame: *mut u8) -> Result<()> {
        // SAFETY: passed on to the caller.
        activity::call(|| unsafe { self.call_unmarked(frame) });
        activity::settle_and_raise()
    }

    /// As `call_raw`, but the failures of callbacks go to whatever call encloses this one.
    #[inline(always)]
    pub(crate) unsafe fn call_unmarked(&self, frame: *mut u8) {
        // SAFETY: passed on to the caller.
        unsafe { self.0.prepared.call_frame(self.0.address, frame) }
    }

    /// The function as a Rust closure.
    ///
    /// # Safety
    ///
    /// Every call of the closure must be as sound as [`call`](Self::call) requires.
    pub unsafe fn into_closure(self) -> impl Fn(&[Value]) -> Result<Value<'static>> + Clone + Send + Sync {
        // SAFETY: passed on to the caller.
        move |arguments| unsafe { self.call(arguments) }
    }

    #[inline(always)]
    unsafe fn dispatch<'r, A: ToC, R: FromC<'r>, W: Way<A, R>>(&self, arguments: &[A], way: W) -> Result<R> {
        // SAFETY: the values are counted, and the caller vouches for the call.
        unsafe {
            match arguments.len() == self.0.converted_count {
                true => self.0.prepared.convert_and_call(self.0.address, arguments, way),
                false => self.dispatch_other(arguments, way),
            }
        }
    }

    #[inline(never)]
    unsafe fn dispatch_other<'r, A: ToC, R: FromC<'r>, W: Way<A, R>>(&self, arguments: &[A], way: W) -> Result<R> {
        let Inner { address, prepared, variants, builder, origin, .. } = &*self.0;
        let fixed = prepared.value_count as usize;
        // SAFETY: the values are counted, and the caller vouches for the call.
        unsafe {
            if let Some(presets) = origin.presets().filter(|_| arguments.len() == fixed) {
                return presets.call(arguments, way);
            }
            if arguments.len() < fixed || self.signature().variadic() != Variadic::Open {
                return Err(self.wrong_count(arguments.len()));
            }
            let known = match W::as_values(arguments) {
                Some(values) => variants.known(&values[fixed..], Extra::of_value),
                None => variants.known(&arguments[fixed..], Extra::of),
            };
            if let Some(known) = known {
                return known.convert_and_call(*address, arguments, way);
            }
            let mut spare = None;
            let found = variants.find(prepared, builder, &extra_types(arguments, fixed)?, &mut spare)?;
            let result = found.convert_and_call(*address, arguments, way);
            errno::preserving(|| drop(spare));
            result
        }
    }

    #[cold]
    pub(crate) fn wrong_count(&self, given: usize) -> Error {
        let (signature, wanted) = (self.signature(), self.0.prepared.value_count);
        let at_least = if signature.variadic() == Variadic::Open { "at least " } else { "" };
        let plural = if wanted == 1 { "" } else { "s" };
        let error = error!(Value, "`{signature}` takes {at_least}{wanted} value{plural}, not {given}");
        match signature.params().iter().any(|param| param.value_count() == 0) {
            true => error.with_hint("`o`, `Pz` and `Pj` take no value"),
            false => error,
        }
    }

    #[inline(always)]
    fn expect_outputs(&self, room: usize) -> Result<()> {
        #[cold]
        fn wrong(outputs: u32, room: usize) -> Error {
            let plural = if outputs == 1 { "" } else { "s" };
            error!(Value, "the signature has {outputs} `r` or `o` argument{plural}, but this call takes {room} outputs")
                .with_hint("`call_with_outputs` gives one for each")
        }
        let outputs = self.0.prepared.output_count;
        if outputs as usize == room { Ok(()) } else { Err(wrong(outputs, room)) }
    }
}

impl CodePointer for Function {
    fn address(&self) -> *const c_void {
        self.address()
    }

    fn signature(&self) -> &Signature {
        self.signature()
    }

    fn share(&self) -> Arc<dyn CodePointer> {
        Arc::new(self.clone())
    }
}

impl<'a> From<&'a Function> for Value<'a> {
    fn from(function: &'a Function) -> Self {
        Self::FunctionRef(function)
    }
}

impl From<Function> for Value<'_> {
    fn from(function: Function) -> Self {
        (Arc::new(function) as Arc<dyn CodePointer>).into()
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Function({} at {:p})", self.signature(), self.address())
    }
}
