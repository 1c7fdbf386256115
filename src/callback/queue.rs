//! [`CallbackQueue`]: calls from other threads, run on the owner's thread.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel, sync_channel};
use std::time::{Duration, Instant};

use super::record::catching;
use crate::activity::Failure;
use crate::error::{Result, error};
use crate::sys::errno;

/// `None` only wakes the owner.
type Job = Option<Box<dyn FnOnce() + Send>>;

/// How long a thread polls before it sleeps: about what waking it would take.
const POLL: Duration = Duration::from_micros(50);

/// How many waits go with no poll after a vain one, since the other thread may need this one's core.
const REST: u32 = 256;

/// Waits for a message. It polls first, since most calls take far less time than waking a thread does.
fn receive<T>(channel: &Receiver<T>) -> Option<T> {
    thread_local!(static RESTING: Cell<u32> = const { Cell::new(0) });
    if RESTING.get() == 0 {
        let start = Instant::now();
        while start.elapsed() < POLL {
            match channel.try_recv() {
                Err(TryRecvError::Empty) => std::hint::spin_loop(),
                outcome => return outcome.ok(),
            }
        }
    }
    RESTING.set(RESTING.get().checked_sub(1).unwrap_or(REST));
    channel.recv().ok()
}

/// The sending end of a queue.
#[derive(Clone)]
pub struct Mailbox {
    jobs: Sender<Job>,
    wake: Option<Arc<dyn Fn() + Send + Sync>>,
}

/// Lets single-thread callbacks be called from other threads. Such a caller waits while the call
/// runs on the thread that owns the queue, which must therefore [serve](Self::run_pending) it.
///
/// Calls that wait when the queue is dropped, and later ones, fail.
pub struct CallbackQueue {
    pub(super) mailbox: Mailbox,
    jobs: Receiver<Job>,
    owner_only: PhantomData<*const ()>,
}

impl Default for CallbackQueue {
    fn default() -> Self {
        let (sender, jobs) = channel();
        Self { mailbox: Mailbox { jobs: sender, wake: None }, jobs, owner_only: PhantomData }
    }
}

impl CallbackQueue {
    /// A queue that this thread owns.
    pub fn new() -> Self {
        Self::default()
    }

    /// A queue that calls `wake`, on the calling thread, whenever a call arrives: for an event loop.
    pub fn with_waker(wake: impl Fn() + Send + Sync + 'static) -> Self {
        let mut queue = Self::new();
        queue.mailbox.wake = Some(Arc::new(wake));
        queue
    }

    /// Runs calls until none is waiting, and says how many there were.
    pub fn run_pending(&self) -> usize {
        self.jobs.try_iter().flatten().map(|job| job()).count()
    }

    /// Waits up to `timeout` for a call, and then does as [`run_pending`](Self::run_pending).
    pub fn wait(&self, timeout: Duration) -> usize {
        self.jobs.recv_timeout(timeout).into_iter().flatten().map(|job| job()).count() + self.run_pending()
    }

    /// Runs `work` on a new thread, and serves the queue until it ends. Use it for a C function that
    /// waits for its own threads, which would otherwise wait for this one forever.
    pub fn run_while<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let (sender, (done, outcome)) = (self.mailbox.jobs.clone(), sync_channel(1));
        std::thread::scope(|scope| {
            scope.spawn(move || {
                _ = done.send(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)));
                _ = sender.send(None);
            });
            loop {
                if let Ok(outcome) = outcome.try_recv() {
                    return outcome.unwrap_or_else(|payload| std::panic::resume_unwind(payload));
                }
                receive(&self.jobs).into_iter().flatten().for_each(|job| job());
            }
        })
    }
}

struct AssertSend<T>(T);

// SAFETY: `Mailbox::run`'s caller vouches for what it wraps.
unsafe impl<T> Send for AssertSend<T> {}

impl<T> AssertSend<T> {
    fn into_inner(self) -> T {
        self.0
    }
}

impl Mailbox {
    /// Runs `work` on the owner's thread, and waits. Its error or panic comes back to this thread,
    /// and `errno` travels both ways.
    ///
    /// # Safety
    ///
    /// `work` may run on that thread, and its result may be sent to this one.
    pub unsafe fn run<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (reply, outcome) = sync_channel(1);
        let work = AssertSend(work);
        let before = errno::errno();
        let job: Box<dyn FnOnce() + Send + '_> = Box::new(move || {
            errno::preserving(|| {
                errno::set_errno(before);
                _ = reply.send((AssertSend(catching(work.into_inner())), errno::errno()));
            })
        });
        // SAFETY: this function waits until the job has run or been dropped, even if the waker panics.
        let job = unsafe { std::mem::transmute::<Box<dyn FnOnce() + Send + '_>, Box<dyn FnOnce() + Send>>(job) };
        _ = self.jobs.send(Some(job));
        let woken = catching(|| Ok(self.wake.as_ref().map(|wake| wake())));
        let (outcome, after) =
            receive(&outcome).ok_or_else(|| error!(Callback, "the callback's queue has been dropped"))?;
        errno::set_errno(after);
        woken.and(outcome.into_inner()).or_else(Failure::raise)
    }
}
