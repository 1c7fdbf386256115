//! [`Userdata`]: a Rust value that C carries as a `void *`.
//!
//! C gets no address, but a slot's index and generation. Slots are never unmapped, so any word that
//! comes back can be checked without reading anything else.

use std::any::{Any, type_name};
use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use once_cell::race::OnceBox;

use super::Callback;
use super::record::deliver;
use crate::activity::{self, Failure, Inside};
use crate::error::{Error, Result, error};
use crate::sys::fork::Global;
use crate::value::Value;

/// A token is a generation above an index, and a slot's state a generation above a count.
const HALF: u32 = usize::BITS / 2;
const LOW: usize = (1 << HALF) - 1;

/// No address of a 64-bit process has these upper bits, so no real pointer passes for a token.
const FIRST_GENERATION: usize = 0x5c << (HALF - 8);

/// The owner of a value that any thread may use.
pub(super) const ANY_THREAD: u64 = 0;

struct Content {
    value: Box<dyn Any>,
    /// The callbacks that only this userdata can lead to.
    routes: Mutex<Vec<Callback>>,
    held_by_c: AtomicBool,
}

#[derive(Default)]
struct Slot {
    state: AtomicUsize,
    owner: AtomicU64,
    /// Changed only while the count is 0.
    content: UnsafeCell<Option<Box<Content>>>,
}

// SAFETY: the count guards the content, and `owner` keeps it on its thread if it must stay there.
unsafe impl Sync for Slot {}
// SAFETY: as for `Sync`.
unsafe impl Send for Slot {}

/// Bucket `n` holds the slots from index 2^n up to the next power. Index 0 is not used.
static BUCKETS: [OnceBox<Vec<Slot>>; HALF as usize] = [const { OnceBox::new() }; _];

struct Indexes {
    freed: Vec<usize>,
    last: usize,
}

static INDEXES: Global<Indexes> = Global::new(Indexes { freed: Vec::new(), last: 0 });

#[inline]
fn slot_at(index: usize) -> Option<&'static Slot> {
    let bucket = index.checked_ilog2()?;
    BUCKETS[bucket as usize].get()?.get(index - (1 << bucket))
}

/// One count of a slot.
struct Held {
    slot: &'static Slot,
    token: usize,
}

impl Held {
    fn new(value: Box<dyn Any>, owner: u64) -> Self {
        let index = INDEXES.with(|indexes| {
            indexes.freed.pop().unwrap_or_else(|| {
                indexes.last += 1;
                indexes.last
            })
        });
        let bucket = index.ilog2();
        let slots = BUCKETS[bucket as usize]
            .get_or_init(|| Box::new((0..1 << bucket).map(|_: usize| Slot::default()).collect()));
        let slot = &slots[index - (1 << bucket)];
        let generation = (slot.state.load(Relaxed) >> HALF).max(FIRST_GENERATION) + 1;
        let content = Content { value, routes: Mutex::default(), held_by_c: AtomicBool::new(false) };
        // SAFETY: the count is 0 and the index is ours, so nobody else looks at the content.
        unsafe { *slot.content.get() = Some(Box::new(content)) };
        slot.owner.store(owner, Relaxed);
        slot.state.store(generation << HALF | 1, Release);
        Self { slot, token: generation << HALF | index }
    }

    #[inline]
    fn find(token: usize) -> Result<Self> {
        let Some(slot) = slot_at(token & LOW) else { return Err(unknown(token)) };
        let mut state = slot.state.load(Acquire);
        loop {
            if state >> HALF != token >> HALF || state & LOW == 0 {
                return Err(unknown(token));
            }
            let owner = slot.owner.load(Relaxed);
            if owner != ANY_THREAD && owner != activity::thread_id() {
                return Err(error!(Callback, "this userdata belongs to another thread"));
            }
            check_count(state);
            match slot.state.compare_exchange_weak(state, state + 1, AcqRel, Acquire) {
                Ok(_) => return Ok(Self { slot, token }),
                Err(changed) => state = changed,
            }
        }
    }

    #[inline]
    fn content(&self) -> &Content {
        // SAFETY: while the count is above 0, the content is there and does not change.
        unsafe { (*self.slot.content.get()).as_deref().unwrap_unchecked() }
    }

    #[cold]
    fn free(&mut self) {
        // SAFETY: the count has reached 0, and cannot rise again in this generation.
        let _content = unsafe { (*self.slot.content.get()).take() };
        // A slot that has used up its generations is not used again.
        if self.token >> HALF < LOW {
            INDEXES.with(|indexes| indexes.freed.push(self.token & LOW));
        }
    }
}

#[inline]
fn check_count(state: usize) {
    if state & LOW > LOW / 2 {
        crate::sys::fatal(&"too many handles of one userdata were leaked");
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        check_count(self.slot.state.fetch_add(1, Relaxed));
        Self { ..*self }
    }
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        if self.slot.state.fetch_sub(1, AcqRel) & LOW == 1 {
            self.free();
        }
    }
}

#[cold]
fn unknown(token: usize) -> Error {
    match slot_at(token & LOW).map(|slot| slot.state.load(Relaxed) >> HALF) {
        Some(latest) if (FIRST_GENERATION + 1..=latest).contains(&(token >> HALF)) => {
            error!(Callback, "the userdata {token:#x} is stale: its value was dropped")
                .with_hint("keep the `Userdata` while C has it, or leave it with C by `leak`")
        }
        _ => error!(Callback, "the userdata {token:#x} did not come from `Callback::userdata`"),
    }
}

/// A shared Rust value that C can carry as a `void *`, and that dereferences to the value.
///
/// [`Callback::userdata`] makes one. Once its last handle is dropped, C's copy of the pointer is
/// stale, and using that is an error.
pub struct Userdata<T> {
    held: Held,
    value: *const T,
    owns: PhantomData<T>,
}

// SAFETY: it shares and drops a `T` as an `Arc` does.
unsafe impl<T: Send + Sync> Send for Userdata<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send + Sync> Sync for Userdata<T> {}

impl<T: 'static> Userdata<T> {
    /// `owner` is this thread, unless `T` is `Send` and `Sync`.
    pub(super) fn new(value: T, owner: u64) -> Self {
        Self::typed(Held::new(Box::new(value), owner)).expect("the value was just stored")
    }

    /// The value that `pointer` stands for. Any pointer may be given: one that is stale, is not a
    /// userdata, or is that of another type gives an error.
    #[inline]
    pub fn from_ptr(pointer: *const c_void) -> Result<Self> {
        Self::typed(Held::find(pointer.addr())?)
    }

    #[inline]
    fn typed(held: Held) -> Result<Self> {
        match held.content().value.downcast_ref::<T>() {
            Some(value) => Ok(Self { value, held, owns: PhantomData }),
            None => Err(error!(Callback, "this userdata is not a `{}`", type_name::<T>())),
        }
    }

    /// The pointer to hand to C. It is no address: C must only pass it on.
    #[inline]
    pub fn as_ptr(&self) -> *mut c_void {
        std::ptr::without_provenance_mut(self.held.token)
    }

    /// Leaves the value with C, until [`reclaim`](Self::reclaim), and gives the pointer.
    pub fn leak(self) -> *mut c_void {
        let pointer = self.as_ptr();
        if !self.held.content().held_by_c.swap(true, AcqRel) {
            std::mem::forget(self);
        }
        pointer
    }

    /// Undoes [`leak`](Self::leak), as the destructor that many C APIs call should.
    pub fn reclaim(self) {
        if self.held.content().held_by_c.swap(false, AcqRel) {
            drop(Held { ..self.held });
        }
    }

    /// Lets the [`route`] find `callback` through this userdata.
    pub(super) fn lead_to(&self, callback: &Callback) -> Result<()> {
        let mut routes = self.held.content().routes.lock().unwrap_or_else(PoisonError::into_inner);
        match routes.iter().find(|known| known.address() == callback.address()) {
            None => routes.push(callback.clone()),
            Some(known) if known.id() == callback.id() => {}
            Some(_) => {
                let builder = callback.builder_name();
                return Err(error!(
                    Unsupported,
                    "with the {builder} builder, two callbacks of one shape cannot share userdata"
                ));
            }
        }
        Ok(())
    }
}

impl<T> Deref for Userdata<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the value lives while `held` does.
        unsafe { &*self.value }
    }
}

impl<T> Clone for Userdata<T> {
    fn clone(&self) -> Self {
        Self { held: self.held.clone(), value: self.value, owns: PhantomData }
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Userdata<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Userdata").field(&**self).finish()
    }
}

impl<'a, T> From<&'a Userdata<T>> for Value<'a> {
    fn from(userdata: &'a Userdata<T>) -> Self {
        Self::Pointer(userdata.held.token)
    }
}

/// The [`Router`](crate::frame::Router).
pub(super) unsafe fn route(address: *const c_void, userdata: *const c_void, frame: *mut u8) {
    let found = Held::find(userdata.addr()).and_then(|held| {
        let routes = held.content().routes.lock().unwrap_or_else(PoisonError::into_inner);
        let callback = routes.iter().find(|callback| callback.address() == address).cloned();
        callback.ok_or_else(|| {
            error!(Callback, "this userdata belongs to another callback").with_hint("see `Callback::share`")
        })
    });
    match found {
        // SAFETY: a callback at this address has the shape of the frame.
        Ok(callback) => unsafe { callback.receive(frame) },
        Err(error) => {
            let inside = Inside::anonymous();
            deliver(Failure::Error(error), None);
            inside.leave();
        }
    }
}
