//! Calls into C: [`Library`], [`Function`] and [`Typed`].
#![allow(unsafe_code)]

mod convert;
mod global;
mod library;
mod prepared;
mod preset;
mod typed;
mod variadic;

use std::any::Any;
use std::ffi::c_void;
use std::fmt;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::sync::Arc;

pub use global::Global;
pub use library::Library;
pub(crate) use prepared::Prepared;
pub(crate) use preset::Presets;
pub use typed::Typed;
pub(crate) use variadic::{extra_types, listed};

use self::convert::{Hosted, Noted, Values, Way};
use self::variadic::Variants;
use crate::abi::Shape;
use crate::activity;
use crate::error::{Error, Result, error};
use crate::frame::Builder;
use crate::frame::scalar::{Tagged, out_of_line, tag};
use crate::frame::shortcuts::{self, ValuesEntry};
use crate::syntax::IntoSignature;
use crate::types::{Signature, Variadic};
use crate::value::{CodePointer, Frees, FromC, ToC, Value};

/// A C function, prepared for calls. It is cheap to clone, and keeps its library loaded.
#[derive(Clone)]
pub struct Function(Arc<Inner>);

struct Inner {
    address: *const c_void,
    /// How many values `scalar_entry` takes. No slice is this long if it cannot be used.
    scalar_count: usize,
    scalar_entry: ValuesEntry,
    /// Likewise for [`Prepared::interpret`].
    interpreted_count: usize,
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

unsafe extern "C-unwind" fn reject(_: *mut u8, _: *const c_void, _: &shortcuts::Values) -> Tagged {
    Tagged::REJECTED
}

/// Moves a result out of memory a word at a time. Otherwise the compiler keeps the results of both
/// the quick and the slow way there, and a wide load of what narrow stores just wrote stalls the
/// processor for longer than the whole call takes.
#[inline(always)]
fn by_words(result: Result<Value<'static>>) -> Result<Value<'static>> {
    const WORDS: usize = size_of::<Result<Value>>() / size_of::<usize>();
    let result = ManuallyDrop::new(result);
    let words = (&raw const result).cast::<MaybeUninit<usize>>();
    // SAFETY: this moves every byte, initialised or not, and the original is not dropped.
    unsafe { std::mem::transmute(std::array::from_fn::<_, WORDS, _>(|nth| words.add(nth).read_volatile())) }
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
        let prepared = Prepared::new(signature, builder, frees)?;
        let count_if =
            |usable: bool| if usable && prepared.is_all_scalars() { prepared.value_count as usize } else { usize::MAX };
        Ok(Self(Arc::new(Inner {
            address,
            scalar_count: count_if(prepared.from_values.is_some()),
            scalar_entry: prepared.from_values.unwrap_or(reject),
            interpreted_count: count_if(prepared.from_values.is_none()),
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

    pub(crate) fn frees(&self) -> &Frees {
        self.0.prepared.frees()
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
        unsafe { Self::call_scalars_or(Some(self), arguments, || self.call_converting(arguments)) }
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
            let tagged = match function {
                Some(Self(inner)) if arguments.len() == inner.scalar_count => activity::call(|| {
                    (inner.scalar_entry)(std::ptr::null_mut(), inner.address, shortcuts::Values::of(arguments))
                }),
                Some(Self(inner)) if arguments.len() == inner.interpreted_count => {
                    out_of_line();
                    activity::call(|| inner.prepared.interpret(inner.address, arguments))
                }
                _ => Tagged::REJECTED,
            };
            if tagged.tag == tag::REJECTED {
                out_of_line();
                return by_words(converting());
            }
            activity::settle_and_raise()?;
            Ok(tagged.into_value())
        }
    }

    /// As [`invoke`](Self::invoke), and sets `ran` if C was entered. After a failure, `outputs` may have grown.
    #[inline(always)]
    pub(crate) unsafe fn call_noting(
        &self,
        arguments: &[Value],
        outputs: &mut Vec<Value<'static>>,
        ran: &mut bool,
    ) -> Result<Value<'static>> {
        // SAFETY: passed on to the caller.
        unsafe { self.dispatch(arguments, Noted { outputs, ran }) }
    }

    pub(crate) fn has_outputs(&self) -> bool {
        self.0.prepared.output_count > 0
    }

    #[inline(never)]
    unsafe fn call_converting(&self, arguments: &[Value]) -> Result<Value<'static>> {
        self.expect_outputs(0)?;
        // SAFETY: passed on to the caller.
        unsafe { self.dispatch(arguments, Values(drop)) }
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
        let result = unsafe { self.call_filling(arguments, &mut outputs) }?;
        Ok((result, outputs))
    }

    #[inline(never)]
    unsafe fn call_filling(&self, arguments: &[Value], outputs: &mut [Value<'static>]) -> Result<Value<'static>> {
        self.expect_outputs(outputs.len())?;
        let mut places = outputs.iter_mut();
        // SAFETY: passed on to the caller.
        unsafe { self.dispatch(arguments, Values(|output| _ = places.next().map(|place| *place = output))) }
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
    pub unsafe fn invoke_released<'r, A: ToC, R: FromC<'r>, Guard>(
        &self,
        arguments: &[A],
        outputs: &mut Vec<R>,
        release: impl FnOnce() -> Guard,
    ) -> Result<R> {
        let before = outputs.len();
        // SAFETY: passed on to the caller.
        let result = unsafe { self.dispatch(arguments, Hosted { outputs, release: Some(release) }) };
        result.inspect_err(|_| outputs.truncate(before))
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
    unsafe fn dispatch<'r, A: ToC, R: FromC<'r>>(&self, arguments: &[A], way: impl Way<A, R>) -> Result<R> {
        let Inner { address, prepared, variants, builder, origin, .. } = &*self.0;
        let (fixed, mut prepared, mut spare) = (prepared.value_count as usize, prepared, None);
        if arguments.len() != fixed {
            if arguments.len() < fixed || self.signature().variadic() != Variadic::Open {
                return Err(self.wrong_count(arguments.len()));
            }
            prepared = match variants.known(&arguments[fixed..]) {
                Some(known) => known,
                None => variants.find(prepared, builder, &extra_types(arguments, fixed)?, &mut spare)?,
            };
        }
        // SAFETY: the values have been counted, and the caller vouches for the call.
        unsafe {
            match origin.made.as_ref().and_then(|made| made.presets.as_ref()) {
                Some(presets) => presets.call(arguments, way),
                None => prepared.convert_and_call(*address, arguments, way),
            }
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
        Self::Function(Arc::new(function))
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Function({} at {:p})", self.signature(), self.address())
    }
}
