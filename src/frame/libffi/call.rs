//! Calls through `ffi_call`.

use std::ffi::c_void;

use libffi::raw::{self, ffi_cif};

use super::description::{Description, Form, Transfer, size_of_carrier};
use super::scratch::{Scratch, probe_stack};
use crate::abi::Shape;
use crate::frame::Caller;

/// `ffi_call`, declared so that an exception which passes through it is defined behaviour.
type FfiCall = unsafe extern "C-unwind" fn(*mut ffi_cif, *const c_void, *mut c_void, *mut *mut u8);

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
        Self { description, scratch, sources: sources.into(), staged: staged.into(), staged_result }
    }
}

// SAFETY: the carriers put each byte where the plan says. libffi writes only to the result's slot
// and to scratch memory, and does not touch `errno`.
unsafe impl Caller for Call {
    unsafe fn call(&self, function: *const c_void, frame: *mut u8) {
        let cif = &self.description.cif;
        // SAFETY: the offsets were laid out within the frame and the scratch memory. libffi does not
        // change a prepared cif, and the two function types differ only in whether they may unwind.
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
            let ffi_call = std::mem::transmute::<*const (), FfiCall>(raw::ffi_call as *const ());
            ffi_call(std::ptr::from_ref(cif).cast_mut(), function, result.cast(), pointers);
            if self.staged_result.is_some() {
                self.description.parts.result.iter().for_each(|part| part.load(result, frame));
            }
        });
    }
}
