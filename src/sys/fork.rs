//! The one lock around this crate's global state.
//!
//! `fork` takes it too, so a child never inherits state that another thread was half way through
//! changing. It is not re-entrant: nothing that runs under it may drop a value that takes it again.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

static LOCK: Mutex<()> = Mutex::new(());
static GENERATION: AtomicUsize = AtomicUsize::new(0);

fn lock() -> MutexGuard<'static, ()> {
    // Waiting may set `errno`, and dropping a handle just after a call must not.
    LOCK.try_lock().unwrap_or_else(|_| super::errno::preserving(|| LOCK.lock().unwrap_or_else(PoisonError::into_inner)))
}

/// Runs `work` under the lock.
#[inline]
pub fn exclusive<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(unix)]
    handlers::install();
    let _guard = lock();
    work()
}

/// How many times this process and its ancestors were the child of a `fork`.
#[allow(dead_code, reason = "only the JIT needs it, and not every build or target has one")]
pub fn generation() -> usize {
    GENERATION.load(Ordering::Relaxed)
}

/// Global state behind the lock.
pub struct Global<T>(UnsafeCell<T>);

// SAFETY: the value is reached only under the lock, by one thread at a time.
unsafe impl<T: Send> Sync for Global<T> {}

impl<T> Global<T> {
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    #[inline]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the lock is held and is not re-entrant, so this is the only reference.
        exclusive(|| work(unsafe { &mut *self.0.get() }))
    }
}

#[cfg(unix)]
mod handlers {
    use std::cell::Cell;
    use std::mem::ManuallyDrop;
    use std::sync::MutexGuard;
    use std::sync::atomic::{AtomicBool, Ordering};

    thread_local! {
        static HELD: Cell<Option<ManuallyDrop<MutexGuard<'static, ()>>>> = const { Cell::new(None) };
    }

    /// Threads that race here may each install the handlers, which is harmless. A `Once` would not
    /// be: a child could inherit it while it runs.
    #[inline]
    pub fn install() {
        static INSTALLED: AtomicBool = AtomicBool::new(false);
        if !INSTALLED.load(Ordering::Acquire) {
            // SAFETY: the handlers are plain functions that do not unwind.
            unsafe { libc::pthread_atfork(Some(before), Some(after), Some(in_child)) };
            INSTALLED.store(true, Ordering::Release);
        }
    }

    extern "C" fn before() {
        HELD.set(Some(HELD.take().unwrap_or_else(|| ManuallyDrop::new(super::lock()))));
    }

    extern "C" fn after() {
        drop(HELD.take().map(ManuallyDrop::into_inner));
    }

    extern "C" fn in_child() {
        super::GENERATION.fetch_add(1, Ordering::Relaxed);
        after();
    }
}
