//! The addresses that callbacks hand to C.
//!
//! A table is a chunk of identical trampolines beside a chunk of private data, so making a callback
//! writes no code and needs no system call, and `fork` gives the child its own. A trampoline moves
//! the last integer argument register aside, loads its receiver there, and jumps.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::machine::{self, TRAMPOLINE_SIZE};
use super::memory::{CHUNK, code_beside_data};
use crate::error::Result;
use crate::frame::{Entry, Receiver};
use crate::sys::fork::Global;

/// What a trampoline reads, one chunk after its own address.
#[repr(C)]
struct Slot {
    destination: *const c_void,
    /// In a free slot, the next free one.
    receiver: *const c_void,
}

const _: () = assert!(size_of::<Slot>() == TRAMPOLINE_SIZE);

struct Slots {
    freed: *mut Slot,
    /// The part of the newest table that was never used.
    fresh: std::ops::Range<*mut Slot>,
}

// SAFETY: the slots are global memory.
unsafe impl Send for Slots {}

static SLOTS: Global<Slots> =
    Global::new(Slots { freed: std::ptr::null_mut(), fresh: std::ptr::null_mut()..std::ptr::null_mut() });

impl Slots {
    fn take(&mut self) -> Result<NonNull<Slot>> {
        if let Some(slot) = NonNull::new(self.freed) {
            // SAFETY: a freed slot is mapped for good, and links to the next.
            self.freed = unsafe { slot.as_ref() }.receiver.cast_mut().cast();
            return Ok(slot);
        }
        if self.fresh.is_empty() {
            let code = machine::trampoline(CHUNK).repeat(CHUNK / TRAMPOLINE_SIZE);
            let data = code_beside_data(code[..].try_into().expect("trampolines fill a chunk"))?.wrapping_add(CHUNK);
            self.fresh = data.cast()..data.wrapping_add(CHUNK).cast();
        }
        let slot = self.fresh.start;
        self.fresh.start = slot.wrapping_add(1);
        Ok(NonNull::new(slot).expect("a table is not at address 0"))
    }
}

/// Makes sure that [`open`] has a table to take from.
pub fn reserve() -> Result<()> {
    // SAFETY: the entry was just opened, and nobody has its address.
    open(std::ptr::null(), std::ptr::null()).map(|entry| unsafe { close(entry) })
}

/// A trampoline that jumps to `destination` with `receiver`.
#[inline]
pub fn open(destination: *const c_void, receiver: *const Receiver) -> Result<Entry> {
    let slot = SLOTS.with(Slots::take)?;
    // SAFETY: the slot is ours alone until it is closed.
    unsafe { slot.write(Slot { destination, receiver: receiver.cast() }) };
    Ok(Entry(slot.cast()))
}

#[inline]
pub fn address(entry: Entry) -> *const c_void {
    entry.0.as_ptr().wrapping_byte_sub(CHUNK)
}

/// # Safety
///
/// `entry` came from [`open`], and is closed only once.
#[inline]
pub unsafe fn close(entry: Entry) {
    let slot = entry.0.cast::<Slot>();
    SLOTS.with(|slots| {
        // SAFETY: the slot is the caller's to give back.
        unsafe { slot.write(Slot { destination: called_after_drop as *const c_void, receiver: slots.freed.cast() }) };
        slots.freed = slot.as_ptr();
    });
}

extern "C" fn called_after_drop() -> ! {
    crate::sys::fatal(&"C called a callback after it was dropped; keep its handle, or leave it with C by `leak`")
}
