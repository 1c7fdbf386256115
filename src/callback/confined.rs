//! Keeps a closure on the thread that made it, and within the scope that it borrows from.

use std::any::Any;
use std::cell::{RefCell, UnsafeCell};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::rc::{Rc, Weak};

use super::prepared::Prepared;
use super::queue::Mailbox;
use crate::activity;
use crate::error::{Error, Result, error};

/// A closure that the end of its scope can take away.
struct Revocable<Body>(UnsafeCell<Option<Body>>);

trait Revoke {
    /// # Safety
    ///
    /// The closure is not running.
    unsafe fn revoke(&self);
}

impl<Body> Revoke for Revocable<Body> {
    unsafe fn revoke(&self) {
        // SAFETY: only this thread reaches the closure, and it is not running.
        drop(unsafe { (*self.0.get()).take() });
    }
}

/// Makes callbacks that borrow what outlives `'scope`. [`Callback::scope`](super::Callback::scope) gives one.
pub struct CallbackScope<'scope, 'env: 'scope> {
    closures: ManuallyDrop<RefCell<Vec<Weak<dyn Revoke + 'scope>>>>,
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

/// Where the closures of a scope are listed, without the scope's second lifetime.
#[derive(Clone, Copy)]
pub struct Roll<'scope>(&'scope RefCell<Vec<Weak<dyn Revoke + 'scope>>>);

impl<'scope, 'env> CallbackScope<'scope, 'env> {
    pub(super) fn run<R>(work: impl for<'s> FnOnce(&'s CallbackScope<'s, 'env>) -> R) -> R {
        struct End<'scope>(Roll<'scope>);

        impl Drop for End<'_> {
            fn drop(&mut self) {
                // A closure's drop may panic, or make another callback. Neither may leave one behind.
                while let Some(closure) = self.0.pop() {
                    let rest = End(self.0);
                    // SAFETY: each run of a closure is on this thread and within `work`, which has ended.
                    closure.upgrade().inspect(|closure| unsafe { closure.revoke() });
                    std::mem::forget(rest);
                }
                self.0.0.take();
            }
        }

        let scope = CallbackScope { closures: ManuallyDrop::default(), lifetimes: PhantomData };
        let _end = End(scope.roll());
        work(&scope)
    }

    pub(super) fn roll(&'scope self) -> Roll<'scope> {
        Roll(&self.closures)
    }
}

impl<'scope> Roll<'scope> {
    fn pop(self) -> Option<Weak<dyn Revoke + 'scope>> {
        self.0.borrow_mut().pop()
    }

    fn add(self, closure: Weak<dyn Revoke + 'scope>) {
        let mut closures = self.0.borrow_mut();
        if closures.len() == closures.capacity() {
            closures.retain(|closure| closure.strong_count() > 0);
            let alive = closures.len();
            closures.reserve(alive);
        }
        closures.push(closure);
    }
}

struct Confined<Body> {
    owner: u64,
    closure: ManuallyDrop<Rc<Revocable<Body>>>,
    mailbox: Option<Mailbox>,
}

impl<Body> Confined<Body> {
    /// Call it on the owner's thread.
    #[inline(always)]
    fn closure(&self) -> Result<&Body> {
        // SAFETY: only this thread changes it, and not while it runs.
        unsafe { &*self.closure.0.get() }.as_ref().ok_or_else(scope_ended)
    }

    #[cold]
    #[inline(never)]
    fn run_from_elsewhere<In, Out>(&self, prepared: &Prepared, input: In) -> Result<Out>
    where
        Body: Fn(&Prepared, In) -> Result<Out>,
    {
        let mailbox = self.mailbox.as_ref().ok_or_else(|| {
            error!(Callback, "a single-thread callback was called from another thread")
                .with_hint("use a thread-safe `Callback`, or a `CallbackQueue`")
        })?;
        let context = prepared.context.and(activity::context());
        let run = || self.closure()?(prepared, input);
        // SAFETY: the queue is the owner's, and the input and output are only C's bytes.
        unsafe {
            mailbox.run(|| match context {
                Some(context) => activity::with_context(context, run),
                None => run(),
            })
        }
    }
}

#[cold]
fn scope_ended() -> Error {
    error!(Callback, "a callback was called after the scope that it borrows from had ended")
}

impl<Body> Drop for Confined<Body> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again, and another thread only moves it.
        let closure = unsafe { ManuallyDrop::take(&mut self.closure) };
        if self.owner != activity::thread_id() {
            // SAFETY: whatever the closure borrows, its scope takes it away in time.
            let closure = unsafe { std::mem::transmute::<Rc<dyn Revoke + '_>, Rc<dyn Revoke>>(closure) };
            activity::send_home(self.owner, Box::new(closure) as Box<dyn Any>);
        }
    }
}

/// Wraps `body` so that any thread may call and drop it, at any time.
/// Without a `scope`, `'scope` must be `'static`.
#[inline]
pub fn confine<'scope, In, Out, Body: Fn(&Prepared, In) -> Result<Out> + 'scope>(
    body: Body,
    scope: Option<Roll<'scope>>,
    mailbox: Option<Mailbox>,
) -> impl Fn(&Prepared, In) -> Result<Out> + use<In, Out, Body> {
    let closure = Rc::new(Revocable(UnsafeCell::new(Some(body))));
    scope.inspect(|roll| roll.add(Rc::downgrade(&closure) as _));
    let confined = Confined { owner: activity::register_thread(), closure: ManuallyDrop::new(closure), mailbox };
    move |prepared, input| match confined.owner == activity::thread_id() {
        true => confined.closure()?(prepared, input),
        false => confined.run_from_elsewhere(prepared, input),
    }
}
