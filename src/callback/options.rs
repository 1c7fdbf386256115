//! [`CallbackOptions`]: every way to make a callback.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use super::arguments::run_with_values;
use super::confined::{Roll, confine};
use super::prepared::Prepared;
use super::queue::Mailbox;
use super::record::{self, Rare, Way, frame_doors};
use super::typed::typed_doors;
use super::{Arguments, Callback, CallbackQueue, Frame, LocalCallback};
use crate::error::{Error, Result, error};
use crate::frame::Builder;
use crate::frame::storage::{FrameSize, SmallFrame};
use crate::syntax::IntoSignature;
use crate::typed::{CallbackArguments, Native, Reply, Slots, TypedFn, TypedFnMut};
use crate::value::{Temporaries, Value};

/// The kinds of closure that [`CallbackOptions`] can take.
pub mod mode {
    /// `Fn + Send + Sync`: any thread may call it, at any time.
    #[derive(Clone, Copy, Debug)]
    pub struct Shared;

    /// `FnMut`: only the thread that made it may run it, and not from within itself.
    #[derive(Clone, Copy, Debug)]
    pub struct Local;

    /// `Fn`: only the thread that made it may run it, from within itself too.
    #[derive(Clone, Copy, Debug)]
    pub struct Reentrant;
}

/// Makes callbacks with other than the defaults. Start with [`Callback::options`],
/// [`LocalCallback::options`] or [`CallbackScope::options`](super::CallbackScope::options).
#[derive(Clone)]
#[must_use]
pub struct CallbackOptions<'scope, Mode> {
    builder: Builder,
    rare: Option<Arc<Rare>>,
    scope: Option<Roll<'scope>>,
    mailbox: Option<Mailbox>,
    mode: PhantomData<Mode>,
}

// SAFETY: only `scope` is tied to a thread, and these options never have one.
unsafe impl Send for CallbackOptions<'static, mode::Shared> {}
// SAFETY: as for `Send`.
unsafe impl Sync for CallbackOptions<'static, mode::Shared> {}

type Raw<R> = <<R as Reply>::Native as Native>::Raw;

impl<'scope, Mode> CallbackOptions<'scope, Mode> {
    /// Without a `scope`, `'scope` must be `'static`.
    #[inline]
    pub(super) fn new(scope: Option<Roll<'scope>>) -> Self {
        Self { builder: Builder::default(), rare: None, scope, mailbox: None, mode: PhantomData }
    }

    /// Chooses the framebuilder.
    pub fn builder(self, builder: Builder) -> Self {
        Self { builder, ..self }
    }

    /// Sets the result that C gets when the closure fails, in place of zero.
    pub fn fallback<'v>(mut self, result: impl Into<Value<'v>>) -> Self {
        Arc::make_mut(self.rare.get_or_insert_default()).fallback = Some(result.into().into_owned());
        self
    }

    /// Sets what is done with an error or panic when no call of ours on that thread can return it.
    /// The default prints it and aborts.
    pub fn on_error(mut self, handler: impl Fn(Error) + Send + Sync + 'static) -> Self {
        Arc::make_mut(self.rare.get_or_insert_default()).handler = Some(Arc::new(handler));
        self
    }

    #[inline]
    fn prepare(&self, signature: impl IntoSignature) -> Result<Arc<Prepared>> {
        let prepared = Prepared::of(&signature.into_signature()?, &self.builder)?;
        if let Some(fallback) = self.rare.as_ref().and_then(|rare| rare.fallback.as_ref()) {
            check_fallback(&prepared, fallback).map_err(|error| error.within("the fallback result"))?;
        }
        Ok(prepared)
    }

    #[inline]
    fn prepare_typed<A: CallbackArguments, R: Reply>(&self, signature: impl IntoSignature) -> Result<Arc<Prepared>> {
        let prepared = self.prepare(signature)?;
        Slots::check::<A, R::Native>(prepared.shape.signature(), true)?;
        Ok(prepared)
    }
}

fn check_fallback(prepared: &Prepared, fallback: &Value) -> Result<()> {
    let (ty, mut small) = (prepared.shape.result(), SmallFrame::new());
    let frame = FrameSize::of(&prepared.shape).place(&mut small);
    // SAFETY: the frame starts with a slot for the result. The temporaries free any string again.
    unsafe { Temporaries::lasting().write_argument(ty, ty, frame.start, &[fallback]) }
}

// The bodies below are run only through `Doors`, with what C passed for that signature.

#[inline(always)]
fn typed_body<A: CallbackArguments, R: Reply>(
    closure: impl for<'a> Fn(A::At<'a>) -> Result<R>,
) -> impl Fn(&Prepared, A::Raw) -> Result<Raw<R>> {
    // SAFETY: C lends what the arguments point to until the callback returns.
    move |_, raw| closure(unsafe { A::from_raw(raw) }?)?.into_reply()
}

#[inline(always)]
fn values_body(
    closure: impl for<'a> Fn(&mut Arguments<'a>) -> Result<Value<'a>>,
) -> impl Fn(&Prepared, *mut u8) -> Result<()> {
    // SAFETY: the frame is one that C filled.
    move |prepared, frame| unsafe { run_with_values(prepared, frame, &closure) }
}

#[inline(always)]
fn raw_body(closure: impl Fn(&mut Frame) -> Result<()>) -> impl Fn(&Prepared, *mut u8) -> Result<()> {
    // SAFETY: the frame is one that C filled.
    move |prepared, frame| unsafe {
        frame.cast::<u64>().write(0);
        closure(&mut Frame::new(prepared, frame))
    }
}

impl CallbackOptions<'static, mode::Shared> {
    /// As [`Callback::typed`].
    pub fn typed<A: CallbackArguments, R: Reply>(
        &self,
        signature: impl IntoSignature,
        closure: impl TypedFn<A, R> + Send + Sync + 'static,
    ) -> Result<Callback> {
        let (prepared, body) =
            (self.prepare_typed::<A, R>(signature)?, typed_body::<A, R>(move |all| Ok(closure.run(all))));
        let doors = typed_doors::<A, R::Native, _>(&prepared, &body);
        // SAFETY: the doors are this body's, and the closure is `Send`, `Sync` and `'static`.
        unsafe { record::open(prepared, self.rare.clone(), doors, body) }
    }

    /// As [`Callback::new`].
    pub fn values(
        &self,
        signature: impl IntoSignature,
        closure: impl for<'a> Fn(&mut Arguments<'a>) -> Result<Value<'a>> + Send + Sync + 'static,
    ) -> Result<Callback> {
        on_frames(self.prepare(signature)?, self.rare.clone(), Way::WithValues, values_body(closure))
    }

    /// As [`Callback::raw`].
    pub fn raw(
        &self,
        signature: impl IntoSignature,
        closure: impl Fn(&mut Frame) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Callback> {
        on_frames(self.prepare(signature)?, self.rare.clone(), Way::RawFrame, raw_body(closure))
    }
}

pub(super) fn on_frames(
    prepared: Arc<Prepared>,
    rare: Option<Arc<Rare>>,
    way: Way,
    body: impl Fn(&Prepared, *mut u8) -> Result<()> + Send + Sync + 'static,
) -> Result<Callback> {
    // SAFETY: the doors are this body's, and it is `Send`, `Sync` and `'static`.
    unsafe { record::open(prepared, rare, frame_doors(&body, way), body) }
}

impl<'scope, Mode> CallbackOptions<'scope, Mode> {
    fn confined_typed<A: CallbackArguments + 'scope, R: Reply + 'scope>(
        &self,
        signature: impl IntoSignature,
        closure: impl for<'a> Fn(A::At<'a>) -> Result<R> + 'scope,
    ) -> Result<LocalCallback<'scope>> {
        let prepared = self.prepare_typed::<A, R>(signature)?;
        let body = confine(typed_body::<A, R>(closure), self.scope, self.mailbox.clone());
        let doors = typed_doors::<A, R::Native, _>(&prepared, &body);
        // SAFETY: the doors are this body's, and it is confined.
        unsafe { record::open(prepared, self.rare.clone(), doors, body) }.map(LocalCallback::of)
    }

    fn confined_on_frames(
        &self,
        signature: impl IntoSignature,
        way: Way,
        body: impl Fn(&Prepared, *mut u8) -> Result<()> + 'scope,
    ) -> Result<LocalCallback<'scope>> {
        let (prepared, body) = (self.prepare(signature)?, confine(body, self.scope, self.mailbox.clone()));
        // SAFETY: the doors are this body's, and it is confined.
        unsafe { record::open(prepared, self.rare.clone(), frame_doors(&body, way), body) }.map(LocalCallback::of)
    }
}

#[cold]
fn reentered<E>(_: E) -> Error {
    error!(Callback, "an `FnMut` callback was called while it was running")
        .with_hint("`CallbackOptions::reentrant` takes an `Fn`, which may be")
}

impl<'scope> CallbackOptions<'scope, mode::Local> {
    /// Runs calls from other threads on this one, through `queue`. Without it they are errors.
    pub fn queued(self, queue: &CallbackQueue) -> Self {
        Self { mailbox: Some(queue.mailbox.clone()), ..self }
    }

    /// Takes `Fn` closures, which may be entered again while they run.
    pub fn reentrant(self) -> CallbackOptions<'scope, mode::Reentrant> {
        let Self { builder, rare, scope, mailbox, .. } = self;
        CallbackOptions { builder, rare, scope, mailbox, mode: PhantomData }
    }

    /// As [`Callback::typed`].
    pub fn typed<A: CallbackArguments + 'scope, R: Reply + 'scope>(
        &self,
        signature: impl IntoSignature,
        closure: impl TypedFnMut<A, R> + 'scope,
    ) -> Result<LocalCallback<'scope>> {
        let closure = RefCell::new(closure);
        self.confined_typed::<A, R>(signature, move |all| Ok(closure.try_borrow_mut().map_err(reentered)?.run_mut(all)))
    }

    /// As [`Callback::new`].
    pub fn values(
        &self,
        signature: impl IntoSignature,
        closure: impl for<'a> FnMut(&mut Arguments<'a>) -> Result<Value<'a>> + 'scope,
    ) -> Result<LocalCallback<'scope>> {
        let closure = RefCell::new(closure);
        self.confined_on_frames(
            signature,
            Way::WithValues,
            values_body(move |all| closure.try_borrow_mut().map_err(reentered)?(all)),
        )
    }

    /// As [`Callback::raw`].
    pub fn raw(
        &self,
        signature: impl IntoSignature,
        closure: impl FnMut(&mut Frame) -> Result<()> + 'scope,
    ) -> Result<LocalCallback<'scope>> {
        let closure = RefCell::new(closure);
        self.confined_on_frames(
            signature,
            Way::RawFrame,
            raw_body(move |frame| closure.try_borrow_mut().map_err(reentered)?(frame)),
        )
    }
}

impl<'scope> CallbackOptions<'scope, mode::Reentrant> {
    /// As [`Callback::typed`].
    pub fn typed<A: CallbackArguments + 'scope, R: Reply + 'scope>(
        &self,
        signature: impl IntoSignature,
        closure: impl TypedFn<A, R> + 'scope,
    ) -> Result<LocalCallback<'scope>> {
        self.confined_typed::<A, R>(signature, move |all| Ok(closure.run(all)))
    }

    /// As [`Callback::new`].
    pub fn values(
        &self,
        signature: impl IntoSignature,
        closure: impl for<'a> Fn(&mut Arguments<'a>) -> Result<Value<'a>> + 'scope,
    ) -> Result<LocalCallback<'scope>> {
        self.confined_on_frames(signature, Way::WithValues, values_body(closure))
    }

    /// As [`Callback::raw`].
    pub fn raw(
        &self,
        signature: impl IntoSignature,
        closure: impl Fn(&mut Frame) -> Result<()> + 'scope,
    ) -> Result<LocalCallback<'scope>> {
        self.confined_on_frames(signature, Way::RawFrame, raw_body(closure))
    }
}
