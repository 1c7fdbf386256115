//! Which callbacks each thread is running, so that none is freed under its own feet.
//!
//! A callback records itself on its thread's stack with plain stores, and whoever drops one reads
//! all the stacks. That needs no fence. A thread that has learnt that a callback began, by a channel
//! say, sees its record. A drop that merely races with the start of a call breaks the promise that
//! was made to C, since the call could as well have come a moment later.

use std::any::Any;
use std::cell::{RefCell, UnsafeCell};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::thread;
use crate::sys::errno;
use crate::sys::fork::{self, Global};

/// Set in an entry whose callback was entered straight from a call of ours.
const IN_CALL: usize = 1;

/// The running callbacks of one thread, outermost first. An entry stays until it is overwritten.
pub(super) struct Stack {
    depth: AtomicUsize,
    /// Only its own thread replaces this, and under the lock.
    entries: UnsafeCell<Vec<AtomicUsize>>,
}

// SAFETY: other threads read `entries` only under the lock.
unsafe impl Sync for Stack {}

/// The stack of a thread that has run no callback. It is always full.
pub(super) static NO_STACK: Stack = Stack { depth: AtomicUsize::new(0), entries: UnsafeCell::new(Vec::new()) };

impl Stack {
    #[inline(always)]
    fn own() -> &'static Self {
        // SAFETY: a thread's stack is freed only as it exits, after this pointer is reset.
        unsafe { &*thread().stack.get() }
    }

    /// Call it on its own thread, or under the lock.
    #[inline(always)]
    fn entries(&self) -> &[AtomicUsize] {
        // SAFETY: so nothing replaces them meanwhile.
        unsafe { &*self.entries.get() }
    }

    fn is_running(&self, id: usize) -> bool {
        self.entries()[..self.depth.load(Acquire)].iter().any(|entry| entry.load(Acquire) & !IN_CALL == id)
    }

    /// Whether the thread may still be on its way back to C from that callback.
    fn is_leaving(&self, id: usize) -> bool {
        self.entries().get(self.depth.load(Acquire)).is_some_and(|entry| entry.load(Acquire) & !IN_CALL == id)
    }
}

/// A callback that is running on this thread.
pub struct Inside {
    stack: &'static Stack,
    depth: usize,
    was_in_call: bool,
}

impl Inside {
    /// Records the callback at the even address `id`, if there is room without allocating.
    #[inline(always)]
    pub fn try_enter(id: usize) -> Option<Self> {
        let stack = Stack::own();
        let depth = stack.depth.load(Relaxed);
        let entry = stack.entries().get(depth)?;
        let was_in_call = thread().in_call.replace(false);
        // The depth goes first, since a signal handler may run a callback between the two.
        stack.depth.store(depth + 1, Relaxed);
        entry.store(id | usize::from(was_in_call), Release);
        Some(Self { stack, depth, was_in_call })
    }

    #[inline(always)]
    pub fn leave(self) {
        self.stack.depth.store(self.depth, Release);
        thread().in_call.set(self.was_in_call);
    }

    /// Records code that C has entered and that is no callback of ours.
    pub fn anonymous() -> Self {
        loop {
            match Self::try_enter(0) {
                Some(inside) => return inside,
                None => Self::make_room(),
            }
        }
    }

    /// The innermost running callback again, for paths that would otherwise have to keep it in registers.
    pub fn recover() -> (Self, usize) {
        let (stack, depth) = (Stack::own(), depth() - 1);
        let entry = stack.entries()[depth].load(Relaxed);
        (Self { stack, depth, was_in_call: entry & IN_CALL != 0 }, entry & !IN_CALL)
    }

    /// Makes the next [`try_enter`](Self::try_enter) succeed.
    #[cold]
    pub fn make_room() {
        errno::preserving(|| {
            register_thread();
            let stack = Stack::own();
            let more = 2 * stack.entries().len().max(8);
            // SAFETY: this is the stack's own thread, under the lock, and holds no reference to the entries.
            fork::exclusive(|| unsafe { (*stack.entries.get()).resize_with(more, AtomicUsize::default) });
        });
    }
}

/// Starts a call from native code, such as an `extern "C" fn`, that another call has led to. That
/// code counts as a callback, so that each of the two calls gets its own failures.
#[cold]
#[inline(never)]
pub(super) extern "C" fn enter_native() {
    Inside::anonymous();
    thread().in_call.set(true);
}

#[cold]
#[inline(never)]
pub(super) extern "C" fn leave_native() {
    Inside { stack: Stack::own(), depth: depth() - 1, was_in_call: true }.leave();
}

pub(super) fn depth() -> usize {
    Stack::own().depth.load(Relaxed)
}

/// How many callbacks enclose the innermost call of this thread, if it is in one.
pub(super) fn enclosing_call() -> Option<usize> {
    Stack::own().entries()[..depth()].iter().rposition(|entry| entry.load(Relaxed) & IN_CALL != 0)
}

/// The innermost callback that this thread is running.
pub fn innermost() -> Option<usize> {
    Stack::own().entries()[..depth()].iter().map(|entry| entry.load(Relaxed) & !IN_CALL).rfind(|id| *id != 0)
}

/// What must outlast the runs of a callback: the callback itself, or code that leads to it.
pub trait Retire: Send + Sync {
    /// The callback, as [`Inside::try_enter`] knows it.
    fn id(&self) -> usize;

    /// What a thread needs on its way back to C from this callback.
    fn way_out(&self) -> Arc<dyn Any + Send + Sync>;
}

/// What only one thread may drop.
struct Homebound(#[expect(dead_code, reason = "it is held to be dropped")] Box<dyn Any>);

// SAFETY: it is dropped by the thread that it belongs to, or never.
unsafe impl Send for Homebound {}

struct Registered {
    id: u64,
    stack: Box<Stack>,
    way_out: Option<Arc<dyn Any + Send + Sync>>,
    sent_home: Vec<Homebound>,
}

struct Registry {
    threads: Vec<Registered>,
    /// Callbacks that were dropped while another thread ran them.
    limbo: Vec<Arc<dyn Retire>>,
}

static REGISTRY: Global<Registry> = Global::new(Registry { threads: Vec::new(), limbo: Vec::new() });

/// Whatever a change of the registry lets go, to be dropped once the lock is released.
type Garbage = Vec<Box<dyn Any>>;

impl Registry {
    /// Whether no thread needs `callback` any more.
    fn can_free(&mut self, callback: &Arc<dyn Retire>, garbage: &mut Garbage) -> bool {
        let id = callback.id();
        for other in &mut self.threads {
            if other.stack.is_running(id) {
                return false;
            }
            if other.id != thread().id.get() && other.stack.is_leaving(id) {
                garbage.push(Box::new(other.way_out.replace(callback.way_out())));
            }
        }
        true
    }

    fn sweep(&mut self, garbage: &mut Garbage) {
        for callback in std::mem::take(&mut self.limbo) {
            if self.can_free(&callback, garbage) { garbage.push(Box::new(callback)) } else { self.limbo.push(callback) }
        }
        let own = self.threads.iter_mut().find(|own| own.id == thread().id.get());
        if let Some(own) = own.filter(|own| !own.sent_home.is_empty()) {
            garbage.push(Box::new(std::mem::take(&mut own.sent_home)));
        }
    }
}

/// Drops one handle of a callback. Every handle is dropped here, so the last one knows that it is.
pub fn retire(callback: Arc<dyn Retire>) {
    let mut garbage = Garbage::new();
    let mut last = None;
    let running_here = REGISTRY.with(|registry| {
        if Arc::strong_count(&callback) > 1 {
            return None;
        }
        if Stack::own().is_running(callback.id()) {
            return Some(callback);
        }
        registry.sweep(&mut garbage);
        if registry.can_free(&callback, &mut garbage) {
            last = Some(callback)
        } else {
            registry.limbo.push(callback)
        }
        None
    });
    if let Some(callback) = running_here {
        keep(callback.id(), Box::new(RetireLater(Some(callback))));
    }
}

struct RetireLater(Option<Arc<dyn Retire>>);

impl Drop for RetireLater {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(retire);
    }
}

/// What is kept for a running callback, with that callback's id.
struct Kept(RefCell<Vec<(usize, Box<dyn Any>)>>);

thread_local! {
    static KEPT: Kept = const { Kept(RefCell::new(Vec::new())) };
}

/// Keeps `owner` until this thread's outermost call returns, since C may call the callback again.
/// Outside any call there is no such moment, so it is kept until the next one like it.
fn keep(id: usize, owner: Box<dyn Any>) {
    let mut owner = std::mem::ManuallyDrop::new(Some(owner));
    let outside_calls = enclosing_call().is_none();
    let _earlier = KEPT.try_with(|kept| {
        let mut kept = kept.0.borrow_mut();
        let earlier: Vec<_> = match outside_calls {
            true => kept.extract_if(.., |(id, _)| !Stack::own().is_running(*id)).collect(),
            false => Vec::new(),
        };
        kept.extend(owner.take().map(|owner| (id, owner)));
        earlier
    });
    thread().attention.set(super::TO_SETTLE);
}

pub(super) fn release_kept() {
    drop(KEPT.try_with(|kept| kept.0.take()));
}

/// Takes the exiting thread out of the registry.
impl Drop for Kept {
    fn drop(&mut self) {
        // `exit` runs this too, and may have been called from a callback.
        if depth() > 0 {
            return std::mem::forget(self.0.take());
        }
        drop(self.0.take());
        unregister_thread();
    }
}

fn unregister_thread() {
    if depth() > 0 || std::ptr::eq(Stack::own(), &NO_STACK) {
        return;
    }
    let mut garbage = Garbage::new();
    thread().stack.set(&raw const NO_STACK);
    REGISTRY.with(|registry| {
        let own = registry.threads.extract_if(.., |own| own.id == thread().id.get());
        garbage.push(Box::new(own.collect::<Vec<_>>()));
        registry.sweep(&mut garbage);
    });
}

/// A callback that is the destructor of a pthread key runs after Rust's own destructors, so only
/// another key can take its thread out of the registry again. Call it under the lock.
#[cfg(unix)]
fn unregister_at_the_very_end() {
    static KEY: std::sync::OnceLock<Option<libc::pthread_key_t>> = std::sync::OnceLock::new();
    extern "C" fn destructor(_: *mut std::ffi::c_void) {
        unregister_thread();
    }
    // SAFETY: the key is set only if it was made, and its value is never read.
    unsafe {
        let mut new = 0;
        if let Some(key) =
            KEY.get_or_init(|| (libc::pthread_key_create(&mut new, Some(destructor)) == 0).then_some(new))
        {
            libc::pthread_setspecific(*key, std::ptr::dangling());
        }
    }
}

/// A number for this thread that no other ever has. It is 0 until [`register_thread`].
#[inline(always)]
pub fn thread_id() -> u64 {
    thread().id.get()
}

/// Gives this thread a stack and a number, if it has none, and returns the number.
pub fn register_thread() -> u64 {
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
    if thread_id() == 0 {
        thread().id.set(LAST_ID.fetch_add(1, Relaxed) + 1);
    }
    if std::ptr::eq(Stack::own(), &NO_STACK) {
        _ = KEPT.try_with(|_| ());
        let stack = Box::new(Stack { depth: AtomicUsize::new(0), entries: UnsafeCell::default() });
        REGISTRY.with(|registry| {
            registry.threads.push(Registered { id: thread_id(), stack, way_out: None, sent_home: Vec::new() });
            thread().stack.set(&raw const *registry.threads[registry.threads.len() - 1].stack);
            #[cfg(unix)]
            unregister_at_the_very_end();
        });
    }
    thread_id()
}

/// Leaves `value` for the thread `owner` to drop. If that has ended, nobody may.
pub fn send_home(owner: u64, value: Box<dyn Any>) {
    REGISTRY.with(|registry| match registry.threads.iter_mut().find(|home| home.id == owner) {
        Some(home) => home.sent_home.push(Homebound(value)),
        None => std::mem::forget(value),
    });
}
