//! Callbacks whose handlers are C functions.

use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::call::Calls;
use super::signature::sigcall_signature;
use super::status::{c_string, handler_failure, sigcall_status};
use super::{as_fn, free, given, new_handle, sigcall_fn};
use crate::callback::Callback;
use crate::error::Result;
use crate::frame::storage::{FrameSize, SmallFrame};
use crate::value::{Value, demote};

/// A function pointer that leads to a handler.
pub struct sigcall_callback(Callback);

/// A handler in the shape of a libffi closure's. `arguments` has an aligned pointer to the value of
/// each parameter. `result` is zeroed, and has room for at least 8 bytes; a narrow result need not
/// be widened. It returns 0, or fails with `sigcall_fail` or any other status.
pub type sigcall_handler = Option<
    unsafe extern "C" fn(
        signature: *const sigcall_signature,
        result: *mut c_void,
        arguments: *mut *mut c_void,
        userdata: *mut c_void,
    ) -> c_int,
>;

/// A handler that reads its arguments from a frame, and stores the result at its start.
pub type sigcall_frame_handler = Option<
    unsafe extern "C" fn(signature: *const sigcall_signature, frame: *mut c_void, userdata: *mut c_void) -> c_int,
>;

/// What else a callback can be given. Any member may be NULL.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct sigcall_callback_options {
    /// The result that the caller gets when the handler fails, in place of zero. It is copied.
    pub fallback: *const c_void,
    /// Takes a failure that no `sigcall_call` or `sigcall_call_frame` on that thread can return.
    /// Without it, such a failure is printed and aborts the process.
    pub on_error: Option<unsafe extern "C" fn(message: *const c_char, userdata: *mut c_void)>,
    /// Called once, on any thread, when the callback has been freed and its handler has stopped
    /// running. It is not called if the callback could not be made.
    pub release: Option<unsafe extern "C" fn(userdata: *mut c_void)>,
}

/// C's side of one callback.
struct Host {
    signature: sigcall_signature,
    userdata: *mut c_void,
    release: Option<unsafe extern "C" fn(*mut c_void)>,
    is_made: AtomicBool,
}

// SAFETY: the userdata is only handed back to C, which decides what threads call its callback.
unsafe impl Send for Host {}
// SAFETY: as for `Send`.
unsafe impl Sync for Host {}

impl Drop for Host {
    fn drop(&mut self) {
        if let Some(release) = self.release.filter(|_| *self.is_made.get_mut()) {
            // SAFETY: C vouches for its function, and nothing uses the userdata any more.
            unsafe { release(self.userdata) };
        }
    }
}

/// # Safety
///
/// The members of `options` are as they are documented.
unsafe fn make(
    signature: &sigcall_signature,
    userdata: *mut c_void,
    options: Option<&sigcall_callback_options>,
    run: impl Fn(&Host, *mut u8) -> c_int + Send + Sync + 'static,
) -> Result<sigcall_callback> {
    let sigcall_callback_options { fallback, on_error, release } = options.copied().unwrap_or_default();
    let host = Arc::new(Host { signature: signature.clone(), userdata, release, is_made: false.into() });
    let (mut options, result_size) =
        (Callback::options().builder(signature.0.builder.clone()), signature.signature().result().size());
    if !fallback.is_null() && result_size > 0 {
        // SAFETY: it points to a result.
        options =
            options.fallback(Value::Raw(unsafe { std::slice::from_raw_parts(fallback.cast(), result_size) }.into()));
    }
    if let Some(on_error) = on_error {
        let host = host.clone();
        // SAFETY: C vouches for its function.
        options =
            options.on_error(move |error| unsafe { on_error(c_string(&error.to_string()).as_ptr(), host.userdata) });
    }
    let own = host.clone();
    let callback =
        options.raw(signature.unconverted(|_| false)?, move |frame| match run(&own, frame.as_mut_ptr()) {
            0 => Ok(()),
            status => Err(handler_failure(status)),
        })?;
    host.is_made.store(true, Relaxed);
    Ok(sigcall_callback(callback))
}

/// Makes a handler's array of pointers from a frame.
struct ArgumentArray {
    /// The array, and then the copies.
    room: FrameSize,
    /// The index and the place in the room of each argument whose slot will not do as it is: it has
    /// been promoted, or is less aligned than its type.
    copies: Box<[(usize, usize)]>,
}

impl ArgumentArray {
    fn new(calls: &Calls) -> Self {
        let (mut size, mut align, mut copies) = (size_of::<*mut u8>() * calls.offsets.len(), 8, Vec::new());
        for (index, (ty, slot)) in calls.declared.iter().zip(calls.shape.arguments()).enumerate() {
            let wanted = ty.align().max(ty.natural_align());
            if wanted > 8 || ty.size() != slot.ty.size() {
                let place = size.next_multiple_of(wanted);
                copies.push((index, place));
                (size, align) = (place + ty.size(), align.max(wanted));
            }
        }
        Self { room: FrameSize::new(size, align), copies: copies.into() }
    }

    /// # Safety
    ///
    /// `calls` is what this was made for, and `frame` is a full frame of its shape.
    #[inline(always)]
    unsafe fn with(&self, calls: &Calls, frame: *mut u8, work: impl FnOnce(*mut *mut c_void) -> c_int) -> c_int {
        let mut small = SmallFrame::new();
        let room = self.room.place(&mut small);
        let array = room.start.cast::<*mut u8>();
        // SAFETY: the room holds the array and each copy, and the frame holds each slot.
        unsafe {
            for (index, &offset) in calls.offsets.iter().enumerate() {
                array.add(index).write(frame.add(offset));
            }
            for &(index, place) in &self.copies {
                let (ty, slot) = (&calls.declared[index], &calls.shape.arguments()[index]);
                let (from, to) = (frame.add(slot.offset), room.start.add(place));
                let demoted =
                    (ty.size() < slot.ty.size()).then(|| demote(ty, std::slice::from_raw_parts(from, slot.ty.size())));
                to.copy_from_nonoverlapping(
                    demoted.as_ref().map_or(from.cast_const(), |bytes| bytes.as_ptr()),
                    ty.size(),
                );
                array.add(index).write(to);
            }
        }
        work(array.cast())
    }
}

/// Makes a function pointer of `signature` that calls `handler` with `userdata`, on whatever thread
/// calls it. `options` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_callback_new(
    signature: Option<&sigcall_signature>,
    handler: sigcall_handler,
    userdata: *mut c_void,
    options: Option<&sigcall_callback_options>,
    out: Option<&mut MaybeUninit<*mut sigcall_callback>>,
) -> sigcall_status {
    new_handle(out, || {
        let (signature, handler) = (given(signature, "signature")?, given(handler, "handler")?);
        let array = ArgumentArray::new(&signature.0);
        // SAFETY: C vouches for its options and its handler, and a callback is given a full frame.
        unsafe {
            make(signature, userdata, options, move |Host { signature, userdata, .. }, frame| {
                array.with(&signature.0, frame, |arguments| handler(signature, frame.cast(), arguments, *userdata))
            })
        }
    })
}

/// As `sigcall_callback_new`, for a handler that takes the frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_callback_new_frame(
    signature: Option<&sigcall_signature>,
    handler: sigcall_frame_handler,
    userdata: *mut c_void,
    options: Option<&sigcall_callback_options>,
    out: Option<&mut MaybeUninit<*mut sigcall_callback>>,
) -> sigcall_status {
    new_handle(out, || {
        let (signature, handler) = (given(signature, "signature")?, given(handler, "handler")?);
        // SAFETY: C vouches for its options and its handler.
        unsafe {
            make(signature, userdata, options, move |host, frame| handler(&host.signature, frame.cast(), host.userdata))
        }
    })
}

/// The function pointer, which is valid until the callback is freed. NULL gives NULL.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_callback_function(callback: Option<&sigcall_callback>) -> sigcall_fn {
    as_fn(callback?.0.address())
}

/// Frees the callback. Its own handler may do so: it then stays until this thread's outermost
/// `sigcall_call` or `sigcall_call_frame` returns.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_callback_free(callback: Option<Box<sigcall_callback>>) {
    free(callback);
}
