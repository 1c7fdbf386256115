//! Callbacks through libffi's closures.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};

use libffi::raw::{self, ffi_cif, ffi_closure};

use super::description::Description;
use super::scratch::Scratch;
use crate::abi::Shape;
use crate::error::{Result, error};
use crate::frame::{Entrance, Entry, Receiver};
use crate::sys::fork;

/// The closures of one shape. It starts with the cif, from which [`enter`] finds it.
#[repr(C)]
pub struct Closures {
    description: Description,
    frame: Scratch,
}

/// What an [`Entry`] points to.
#[repr(C)]
struct Closure {
    raw: ffi_closure,
    code: *mut c_void,
}

impl Closures {
    pub fn new(description: Description, shape: &Shape) -> Self {
        Self { description, frame: Scratch { size: shape.frame_size(), align: shape.frame_align() } }
    }
}

// SAFETY: `enter` fills a frame as the plan says, and reads nothing of the closure's.
unsafe impl Entrance for Closures {
    unsafe fn open(&self, receiver: *const Receiver) -> Result<Entry> {
        let cif = std::ptr::from_ref(self).cast::<ffi_cif>().cast_mut();
        // SAFETY: the closure is ours alone until it is returned, and `self` outlives it. The lock
        // keeps `fork` from copying libffi's allocator while it is in use.
        fork::exclusive(|| unsafe {
            let mut code = null_mut();
            let entry = NonNull::new(raw::ffi_closure_alloc(size_of::<Closure>(), &mut code))
                .ok_or_else(|| error!(Unsupported, "libffi cannot get executable memory for a closure"))?;
            let closure = entry.cast::<Closure>().as_ptr();
            (*closure).code = code;
            let status = raw::ffi_prep_closure_loc(closure.cast(), cif, Some(enter), receiver.cast_mut().cast(), code);
            if status != raw::ffi_status_FFI_OK {
                raw::ffi_closure_free(entry.as_ptr());
                return Err(error!(Unsupported, "libffi refused a closure with status {status}"));
            }
            Ok(Entry(entry))
        })
    }

    unsafe fn address(&self, entry: Entry) -> *const c_void {
        // SAFETY: an open entry points to a closure.
        unsafe { (*entry.0.cast::<Closure>().as_ptr()).code }
    }

    unsafe fn close(&self, entry: Entry) {
        // SAFETY: libffi allocated it, and it is closed only once.
        fork::exclusive(|| unsafe { raw::ffi_closure_free(entry.0.as_ptr()) });
    }
}

unsafe extern "C" fn enter(cif: *mut ffi_cif, result: *mut c_void, carriers: *mut *mut c_void, receiver: *mut c_void) {
    // SAFETY: `open` gave libffi a pointer to the whole of `Closures` as the cif, and a receiver
    // that is valid while it is called. libffi gives a pointer to each carrier.
    unsafe {
        let closures = &*cif.cast::<Closures>();
        let (parts, receiver) = (&closures.description.parts, receiver.cast::<Receiver>());
        closures.frame.lend(|frame| {
            for transfer in &parts.arguments {
                transfer.load(carriers.add(transfer.carrier).read().cast(), frame);
            }
            ((*receiver).receive)(receiver, frame);
            // For a result in memory, libffi passes C's own address.
            parts.result.iter().for_each(|part| part.store(frame, result.cast()));
        });
    }
}
