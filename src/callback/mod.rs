//! Rust closures as C function pointers.
//!
//! A closure takes Rust types, [`Value`]s or the raw [`Frame`]. A [`Callback`] is thread-safe; a
//! [`LocalCallback`] stays on one thread, and within a [`CallbackScope`] it can borrow.
//!
//! An error or panic never unwinds into C. C gets the fallback result, and the call that encloses
//! the callback on that thread returns the error or resumes the panic.
#![allow(unsafe_code)]

mod arguments;
mod confined;
mod options;
mod prepared;
mod queue;
mod record;
mod thrown;
mod typed;
mod userdata;

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;

pub use arguments::{Arguments, Frame};
pub use confined::CallbackScope;
pub use options::{CallbackOptions, mode};
pub use queue::CallbackQueue;
pub use userdata::Userdata;

use self::prepared::Prepared;
use self::record::AnyRecord;
use crate::activity;
use crate::error::Result;
use crate::frame::{Builder, Receiver};
use crate::function::{Function, Made, Origin};
use crate::syntax::IntoSignature;
use crate::typed::{CallbackArguments, Reply, TypedFn, TypedFnMut};
use crate::types::Signature;
use crate::value::{CodePointer, Value};

/// A C function pointer that runs a thread-safe closure. C may call it while this, or a clone, lives.
pub struct Callback(ManuallyDrop<Arc<dyn AnyRecord>>);

impl Callback {
    /// A callback whose closure takes and gives [`Value`]s.
    pub fn new(
        signature: impl IntoSignature,
        closure: impl for<'a> Fn(&mut Arguments<'a>) -> Result<Value<'a>> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::options().values(signature, closure)
    }

    /// A callback whose closure takes [Rust types](crate::typed), and gives one or a `Result` of one.
    pub fn typed<A: CallbackArguments, R: Reply>(
        signature: impl IntoSignature,
        closure: impl TypedFn<A, R> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::options().typed(signature, closure)
    }

    /// A callback whose closure reads and writes the [`Frame`] itself.
    pub fn raw(
        signature: impl IntoSignature,
        closure: impl Fn(&mut Frame) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::options().raw(signature, closure)
    }

    /// Chooses a builder, a fallback result or an error handler first.
    #[inline]
    pub fn options() -> CallbackOptions<'static, mode::Shared> {
        CallbackOptions::new(None)
    }

    /// Runs `work` with a scope whose callbacks may borrow. Their closures are dropped when it ends.
    pub fn scope<'env, R>(work: impl for<'scope> FnOnce(&'scope CallbackScope<'scope, 'env>) -> R) -> R {
        CallbackScope::run(work)
    }

    /// A callback of any signature, whose closure is given the start of the frame.
    pub(crate) fn forwarding(
        signature: &Signature,
        builder: &Builder,
        closure: impl Fn(*mut u8) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        options::on_frames(Prepared::unchecked(signature, builder)?, None, record::Way::Frame, move |_, frame| {
            closure(frame)
        })
    }

    fn of(record: Arc<dyn AnyRecord>) -> Self {
        Self(ManuallyDrop::new(record))
    }

    fn prepared(&self) -> &Prepared {
        &self.0.header().prepared
    }

    /// The function pointer to hand to C.
    pub fn address(&self) -> *const c_void {
        self.0.header().address()
    }

    /// Its signature.
    pub fn signature(&self) -> &Signature {
        self.prepared().shape.signature()
    }

    /// The name of the builder that took its signature.
    pub fn builder_name(&self) -> &'static str {
        self.prepared().builder_name
    }

    /// Leaves it with C for good, and gives the function pointer.
    pub fn leak(self) -> *const c_void {
        ManuallyDrop::new(self).address()
    }

    /// Registers `value` as userdata that C may pass to this callback's `Pu`.
    /// One callback can have any number.
    pub fn userdata<T: Send + Sync + 'static>(&self, value: T) -> Userdata<T> {
        self.own(Userdata::new(value, userdata::ANY_THREAD))
    }

    fn own<T: 'static>(&self, userdata: Userdata<T>) -> Userdata<T> {
        self.share(&userdata).expect("new userdata has no other callback");
        userdata
    }

    /// Registers another callback's userdata with this one too, for C APIs that pass one to several.
    pub fn share<T: 'static>(&self, userdata: &Userdata<T>) -> Result<()> {
        if self.is_routed() { userdata.lead_to(self) } else { Ok(()) }
    }

    pub(crate) fn is_routed(&self) -> bool {
        self.prepared().entrance.is_routed()
    }

    /// The callback as a function that Rust can call or bind. It keeps the callback alive.
    pub fn function(&self) -> Result<Function> {
        let made = Made { owner: Box::new(self.clone()), callback: Some(self.id()), presets: None };
        let origin = Origin { library: None, made: Some(Arc::new(made)) };
        Function::prepare(self.address(), self.signature().clone(), &self.prepared().builder.able_to_call(), origin)
    }

    pub(crate) fn id(&self) -> usize {
        self.0.id()
    }

    /// # Safety
    ///
    /// `frame` is a frame of its shape that C has filled.
    unsafe fn receive(&self, frame: *mut u8) {
        let receiver = Arc::as_ptr(&self.0).cast::<Receiver>();
        // SAFETY: a record starts with its receiver, and the caller vouches for the frame.
        unsafe { ((*receiver).receive)(receiver, frame) }
    }
}

impl Clone for Callback {
    fn clone(&self) -> Self {
        Self::of(Arc::clone(&self.0))
    }
}

/// A callback that is running stays until it is safe to free.
impl Drop for Callback {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let record = unsafe { ManuallyDrop::take(&mut self.0) };
        activity::retire(record);
    }
}

impl CodePointer for Callback {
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

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Callback({} at {:p})", self.signature(), self.address())
    }
}

impl<'a> From<&'a Callback> for Value<'a> {
    fn from(callback: &'a Callback) -> Self {
        Self::FunctionRef(callback)
    }
}

impl From<Callback> for Value<'_> {
    fn from(callback: Callback) -> Self {
        (Arc::new(callback) as Arc<dyn CodePointer>).into()
    }
}

/// A C function pointer that runs a closure on the thread that made it, within `'scope`.
///
/// A call from another thread is an error, unless the callback is [queued](CallbackOptions::queued).
#[derive(Clone, Debug)]
pub struct LocalCallback<'scope>(Callback, PhantomData<(&'scope (), *const ())>);

impl LocalCallback<'static> {
    /// As [`Callback::new`], for an `FnMut` that need not be thread-safe.
    pub fn new(
        signature: impl IntoSignature,
        closure: impl for<'a> FnMut(&mut Arguments<'a>) -> Result<Value<'a>> + 'static,
    ) -> Result<Self> {
        Self::options().values(signature, closure)
    }

    /// As [`Callback::typed`], for an `FnMut` that need not be thread-safe.
    pub fn typed<A: CallbackArguments + 'static, R: Reply + 'static>(
        signature: impl IntoSignature,
        closure: impl TypedFnMut<A, R> + 'static,
    ) -> Result<Self> {
        Self::options().typed(signature, closure)
    }

    /// Chooses a builder, a fallback result, an error handler, a queue or re-entry first.
    pub fn options() -> CallbackOptions<'static, mode::Local> {
        CallbackOptions::new(None)
    }

    /// Leaves it with C for good, and gives the function pointer.
    pub fn leak(self) -> *const c_void {
        self.0.leak()
    }
}

impl LocalCallback<'_> {
    fn of(callback: Callback) -> Self {
        Self(callback, PhantomData)
    }

    /// The function pointer to hand to C.
    pub fn address(&self) -> *const c_void {
        self.0.address()
    }

    /// Its signature.
    pub fn signature(&self) -> &Signature {
        self.0.signature()
    }

    /// As [`Callback::userdata`], for a value that only this thread may use.
    pub fn userdata<T: 'static>(&self, value: T) -> Userdata<T> {
        self.0.own(Userdata::new(value, activity::register_thread()))
    }

    /// As [`Callback::share`].
    pub fn share<T: 'static>(&self, userdata: &Userdata<T>) -> Result<()> {
        self.0.share(userdata)
    }

    /// As [`Callback::function`]. Calling it from another thread or after `'scope` is an error.
    pub fn function(&self) -> Result<Function> {
        self.0.function()
    }
}

impl<'a> From<&'a LocalCallback<'_>> for Value<'a> {
    fn from(callback: &'a LocalCallback<'_>) -> Self {
        Self::FunctionRef(&callback.0)
    }
}

impl<'scope> CallbackScope<'scope, '_> {
    /// As [`LocalCallback::new`], for a closure that borrows.
    pub fn values(
        &'scope self,
        signature: impl IntoSignature,
        closure: impl for<'a> FnMut(&mut Arguments<'a>) -> Result<Value<'a>> + 'scope,
    ) -> Result<LocalCallback<'scope>> {
        self.options().values(signature, closure)
    }

    /// As [`LocalCallback::typed`], for a closure that borrows.
    pub fn typed<A: CallbackArguments + 'scope, R: Reply + 'scope>(
        &'scope self,
        signature: impl IntoSignature,
        closure: impl TypedFnMut<A, R> + 'scope,
    ) -> Result<LocalCallback<'scope>> {
        self.options().typed(signature, closure)
    }

    /// As [`LocalCallback::options`], for closures that borrow.
    pub fn options(&'scope self) -> CallbackOptions<'scope, mode::Local> {
        CallbackOptions::new(Some(self.roll()))
    }
}
