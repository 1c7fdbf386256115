//! Calls through `ffi_call`.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use libffi::raw::{self, ffi_cif};

use super::description::{Description, Form, Transfer, size_of_carrier};
use super::scratch::{Scratch, probe_stack};
use crate::abi::Shape;
use crate::frame::Caller;

/// `ffi_call`, declared so that an exception which passes through it is defined behaviour.
type FfiCall = unsafe extern "C-unwind" fn(*mut ffi_cif, *const c_void, *mut c_void, *mut *mut u8);

/// How many carriers a call that needs no scratch memory may have.
const FEW: usize = 24;

/// Where libffi reads one carrier.
#[derive(Clone, Copy)]
struct Source {
    offset: usize,
    in_scratch: bool,
}

/// A transfer whose carrier is put together in scratch memory.
struct Staged {
    transfer: Transfer,
    carrier: usize,
    /// Where the value is copied to, if the carrier holds an address.
    copy: usize,
}

pub struct Call {
    description: Description,
    /// It starts with the array of pointers, which libffi overwrites.
    scratch: Scratch,
    sources: Box<[Source]>,
    staged: Box<[Staged]>,
    /// Where libffi stores the result, if the frame will not do.
    staged_result: Option<usize>,
    /// The offset of each carrier, if libffi can work on the frame alone and takes little stack.
    in_frame: Option<Box<[u32]>>,
}

impl Call {
    pub fn new(description: Description, shape: &Shape) -> Self {
        let parts = &description.parts;
        let mut scratch = Scratch { size: parts.carriers.len() * size_of::<usize>(), align: 16 };
        // A carrier that only pads is one word, and reads the first of the frame.
        let mut sources = vec![Source { offset: 0, in_scratch: false }; parts.carriers.len()];
        let mut staged = Vec::new();
        for transfers in parts.arguments.chunk_by(|a, b| a.carrier == b.carrier) {
            let size = size_of_carrier(parts.carriers[transfers[0].carrier]);
            sources[transfers[0].carrier] = match *transfers {
                [Transfer { form: Form::Bytes, within: 0, frame, .. }] if frame + size <= shape.frame_size() => {
                    Source { offset: frame, in_scratch: false }
                }
                _ => {
                    let carrier = scratch.reserve(size, 8);
                    for &transfer in transfers {
                        let copy = match transfer.form {
                            Form::Address { align } => {
                                scratch.reserve(transfer.size.next_multiple_of(16), align.max(16))
                            }
                            _ => 0,
                        };
                        staged.push(Staged { transfer, carrier, copy });
                    }
                    Source { offset: carrier, in_scratch: true }
                }
            };
        }
        // libffi stores whole registers, even for a narrow result.
        let stored = size_of_carrier(parts.result_carrier).next_multiple_of(8);
        let fits_frame = stored <= shape.result().size().next_multiple_of(8).max(8);
        let in_place =
            |part: &Transfer| matches!(part.form, Form::Address { .. }) || (fits_frame && part.within == part.frame);
        let staged_result = (!parts.result.iter().all(in_place)).then(|| scratch.reserve(stored, 16));
        let is_plain =
            staged.is_empty() && staged_result.is_none() && sources.len() <= FEW && description.cif.bytes <= 1024;
        let in_frame = is_plain.then(|| sources.iter().map(|source| source.offset as u32).collect());
        Self { in_frame, description, scratch, sources: sources.into(), staged: staged.into(), staged_result }
    }
}

// SAFETY: the carriers put each byte where the plan says. libffi writes only to the result's slot
// and to scratch memory, and does not touch `errno`.
unsafe impl Caller for Call {
    unsafe fn call(&self, function: *const c_void, frame: *mut u8) {
        let Some(offsets) = &self.in_frame else {
            // SAFETY: passed on to the caller.
            return unsafe { self.call_staged(function, frame) };
        };
        let mut pointers = [MaybeUninit::<*mut u8>::uninit(); FEW];
        // SAFETY: there are few offsets, and each lies within the frame, which the caller vouches for.
        unsafe {
            for (index, offset) in offsets.iter().enumerate() {
                pointers.get_unchecked_mut(index).write(frame.add(*offset as usize));
                // Vectorising so short a loop costs more than it saves.
                std::hint::black_box(());
            }
            self.ffi_call(function, frame, pointers.as_mut_ptr().cast());
        }
    }
}

impl Call {
    /// # Safety
    ///
    /// As for `ffi_call`.
    #[inline(always)]
    unsafe fn ffi_call(&self, function: *const c_void, result: *mut u8, pointers: *mut *mut u8) {
        // SAFETY: libffi does not change a prepared cif, and the two function types differ only in
        // whether they may unwind.
        unsafe {
            let ffi_call = std::mem::transmute::<*const (), FfiCall>(raw::ffi_call as *const ());
            ffi_call(std::ptr::from_ref(&self.description.cif).cast_mut(), function, result.cast(), pointers);
        }
    }

    /// # Safety
    ///
    /// As for [`Caller::call`].
    #[inline(never)]
    unsafe fn call_staged(&self, function: *const c_void, frame: *mut u8) {
        let cif = &self.description.cif;
        // SAFETY: the offsets were laid out within the frame and the scratch memory.
        self.scratch.lend(|scratch| unsafe {
            let pointers = scratch.cast::<*mut u8>();
            for (index, source) in self.sources.iter().enumerate() {
                pointers.add(index).write(if source.in_scratch { scratch } else { frame }.add(source.offset));
            }
            for Staged { transfer, carrier, copy } in &self.staged {
                if let Form::Address { .. } = transfer.form {
                    scratch.add(*copy).copy_from_nonoverlapping(frame.add(transfer.frame), transfer.size);
                    scratch.add(*carrier).cast::<*mut u8>().write(scratch.add(*copy));
                } else {
                    transfer.store(frame, scratch.add(*carrier));
                }
            }
            // It copies a large argument twice.
            probe_stack(2 * cif.bytes as usize);
            let result = self.staged_result.map_or(frame, |offset| scratch.add(offset));
            self.ffi_call(function, result, pointers);
            if self.staged_result.is_some() {
                self.description.parts.result.iter().for_each(|part| part.load(result, frame));
            }
        });
    }
}
