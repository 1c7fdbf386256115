//! One callback in memory, and the guards around every run of its closure.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::Callback;
use super::prepared::Prepared;
use crate::activity::{self, Failure, Inside, Retire};
use crate::error::{Error, Result};
use crate::frame::{Entry, Receiver};
use crate::sys::{self, errno};
use crate::value::{Value, write_result};

/// What few callbacks have.
#[derive(Clone, Default)]
pub struct Rare {
    pub fallback: Option<Value<'static>>,
    pub handler: Option<Arc<dyn Fn(Error) + Send + Sync>>,
    /// The body's own receiver, where [`receive_unusual`] stands in front of it.
    receive: Option<unsafe extern "C" fn(*const Receiver, *mut u8)>,
}

/// A million of these may be alive, so each field is one word.
#[repr(C)]
pub struct Header {
    receiver: Receiver,
    pub prepared: Arc<Prepared>,
    entry: Cell<Option<Entry>>,
    rare: Option<Arc<Rare>>,
}

#[repr(C)]
pub struct Record<Body> {
    pub header: Header,
    pub body: Body,
}

// SAFETY: `entry` is set before the record is shared. `open`'s caller vouches for the body.
unsafe impl<Body> Send for Record<Body> {}
// SAFETY: as for `Send`.
unsafe impl<Body> Sync for Record<Body> {}

/// A [`Record`] of any body.
pub trait AnyRecord: Retire {
    fn header(&self) -> &Header;
}

impl<Body> AnyRecord for Record<Body> {
    fn header(&self) -> &Header {
        &self.header
    }
}

impl<Body> Retire for Record<Body> {
    fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    fn way_out(&self) -> Arc<dyn Any + Send + Sync> {
        Arc::new(self.header.prepared.entrance.clone())
    }
}

/// How C gets into a record of one type.
pub struct Doors {
    pub receive: unsafe extern "C" fn(*const Receiver, *mut u8),
    pub way: Way,
}

/// Which of an [`Entrance`](crate::frame::Entrance)'s ways to open an entry.
#[derive(Clone, Copy)]
pub enum Way {
    Frame,
    /// For a body that may leave its result unset, and zeroes only the first word of it.
    RawFrame,
    WithValues,
    Direct(*const c_void),
}

/// Makes a callback of `body`.
///
/// # Safety
///
/// The doors expect a `Record<Body>`. Any thread may run and drop `body`, at any later time.
#[inline]
pub unsafe fn open<'b, Body: 'b>(
    prepared: Arc<Prepared>,
    rare: Option<Arc<Rare>>,
    doors: Doors,
    body: Body,
) -> Result<Callback> {
    let (mut receive, mut rare) = (doors.receive, rare);
    if prepared.context.is_some() || (prepared.result_size > 8 && matches!(doors.way, Way::RawFrame)) {
        Arc::make_mut(rare.get_or_insert_default()).receive = Some(std::mem::replace(&mut receive, receive_unusual));
    }
    let header = Header { receiver: Receiver { receive }, prepared, entry: Cell::new(None), rare };
    let record = Arc::new(Record { header, body });
    let (receiver, entrance) = (Arc::as_ptr(&record).cast(), &record.header.prepared.entrance);
    // SAFETY: the header closes the entry before the record or the entrance goes. The caller vouches
    // for the doors, and that the body does not depend on `'b`.
    unsafe {
        let entry = match doors.way {
            Way::Frame | Way::RawFrame => entrance.open(receiver),
            Way::WithValues => entrance.open_with_values(receiver),
            Way::Direct(direct) => entrance.open_direct(receiver, direct),
        };
        record.header.entry.set(Some(entry?));
        Ok(Callback::of(std::mem::transmute::<Arc<dyn AnyRecord + 'b>, Arc<dyn AnyRecord>>(record)))
    }
}

impl Drop for Header {
    fn drop(&mut self) {
        if let Some(entry) = self.entry.get() {
            // SAFETY: this entrance opened it, and `retire` found no thread running it.
            unsafe { self.prepared.entrance.close(entry) };
        }
    }
}

impl Header {
    pub fn address(&self) -> *const c_void {
        // SAFETY: the entry is open while the header lives.
        self.entry.get().map_or(std::ptr::null(), |entry| unsafe { self.prepared.entrance.address(entry) })
    }
}

/// Ends the running callback in failure: stores its fallback result, and passes the failure on.
///
/// # Safety
///
/// That callback was entered with the exposed address of its record, and `frame` has room for its result.
#[cold]
#[inline(never)]
pub unsafe fn fail(failure: Failure, frame: *mut u8) {
    let (inside, id) = Inside::recover();
    // SAFETY: a record lives while it runs. The fallback was checked, and a failure leaves zeros.
    errno::preserving(|| unsafe {
        let header = &*std::ptr::with_exposed_provenance::<Header>(id);
        let Rare { fallback, handler, .. } = header.rare.as_deref().cloned().unwrap_or_default();
        header.prepared.clear_result(frame);
        _ = fallback.map(|value| write_result(header.prepared.shape.result(), frame, &value));
        deliver(failure, handler.as_deref());
    });
    inside.leave();
}

/// Gives the failure of the running callback to the enclosing call, or else to `handler`.
pub fn deliver(failure: Failure, handler: Option<&(dyn Fn(Error) + Send + Sync)>) {
    match (activity::report(failure).map(Failure::into_error), handler) {
        (None, _) => {}
        (Some(error), Some(handler)) => handler(error),
        (Some(error), None) => sys::fatal(&format_args!(
            "a callback failed, with no call on its thread to return the error and no `on_error` handler: {error}"
        )),
    }
}

/// Runs `body`, and turns a panic into a failure.
#[inline(always)]
pub fn catching<T>(body: impl FnOnce() -> Result<T>) -> Result<T, Failure> {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(outcome) => outcome.map_err(Failure::Error),
        Err(payload) => Err(Failure::Panic(payload)),
    }
}

/// The work of a receiver: runs `body` on the record and the frame, with every guard.
///
/// # Safety
///
/// `this` is a `Record<Body>`, and `frame` is a frame of its shape.
#[inline(always)]
pub unsafe fn receive<Body>(this: *const Receiver, frame: *mut u8, body: impl Fn(&Record<Body>) -> Result<()>) {
    // SAFETY: passed on to the caller.
    unsafe {
        let Some(inside) = Inside::try_enter(this.expose_provenance()) else { return receive_with_room(this, frame) };
        let record = &*this.cast::<Record<Body>>();
        match catching(|| body(record)) {
            Ok(()) => inside.leave(),
            Err(failure) => fail(failure, frame),
        }
    }
}

/// Stands in front of the receiver of a signature that has a `Pj` or a large result, so that the
/// others need look for neither.
unsafe extern "C" fn receive_unusual(this: *const Receiver, frame: *mut u8) {
    // SAFETY: `open` stored the receiver, and the offset is that of a pointer in this record's frames.
    unsafe {
        let header = &*this.cast::<Header>();
        let receive = header.rare.as_ref().and_then(|rare| rare.receive).unwrap_unchecked();
        header.prepared.clear_result(frame);
        match header.prepared.context.map(|offset| frame.add(offset as usize).cast::<*const c_void>().read()) {
            Some(context) => activity::with_context(context, || receive(this, frame)),
            None => receive(this, frame),
        }
    }
}

#[cold]
#[inline(never)]
unsafe extern "C" fn receive_with_room(this: *const Receiver, frame: *mut u8) {
    Inside::make_room();
    // SAFETY: the same call as before, which now finds room.
    unsafe { ((*this).receive)(this, frame) }
}

/// The doors of a body that works on the frame.
pub fn frame_doors<Body: Fn(&Prepared, *mut u8) -> Result<()>>(_: &Body, way: Way) -> Doors {
    unsafe extern "C" fn door<Body: Fn(&Prepared, *mut u8) -> Result<()>>(this: *const Receiver, frame: *mut u8) {
        // SAFETY: a builder passes the record that this was given to, and a frame of its shape.
        unsafe { receive::<Body>(this, frame, |record| (record.body)(&record.header.prepared, frame)) }
    }
    Doors { receive: door::<Body>, way }
}
