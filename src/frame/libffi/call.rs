//! Calls through `ffi_call`.

use std::ffi::c_void;
use std::mem::transmute;
use std::sync::Arc;

use libffi::raw::{self, ffi_cif};

use super::description::{Description, Form, Transfer, size_of_carrier};
use super::scratch::{Scratch, UNPROBED, probe_stack};
use crate::abi::Shape;
use crate::frame::Caller;

/// # Safety
///
/// As for libffi's own `ffi_call`.
#[inline(always)]
unsafe fn ffi_call(cif: &ffi_cif, function: *const c_void, result: *mut u8, carriers: *mut *mut u8) {
    // These types may unwind, so that an exception which passes through libffi is defined behaviour.
    type Carriers = *mut *mut u8;
    // SAFETY: each type is otherwise that of its function, which does not change a prepared cif.
    unsafe {
        // `ffi_call` first looks for large structs to copy, which System V's stack makes needless.
        // The entry for Go's closures does not, and sets one more register, which C ignores.
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        transmute::<*const (), unsafe extern "C-unwind" fn(&ffi_cif, *const c_void, *mut u8, Carriers, usize)>(
            raw::ffi_call_go as *const (),
        )(cif, function, result, carriers, 0);
        #[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
        transmute::<*const (), unsafe extern "C-unwind" fn(&ffi_cif, *const c_void, *mut u8, Carriers)>(
            raw::ffi_call as *const (),
        )(cif, function, result, carriers);
    }
}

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

    /// It, or a quicker caller that does the same.
    pub fn quickest(self) -> Arc<dyn Caller> {
        let in_place = self.staged.is_empty() && self.staged_result.is_none() && self.stack_taken() < UNPROBED;
        match self.sources.len() {
            ..=4 if in_place => Arc::new(InPlace::<4>::new(self)),
            ..=16 if in_place => Arc::new(InPlace::<16>::new(self)),
            _ => Arc::new(self),
        }
    }

    /// libffi may copy a large argument twice.
    fn stack_taken(&self) -> usize {
        2 * self.description.cif.bytes as usize
    }
}

/// A call of at most `N` carriers, all of which libffi reads straight from the frame.
struct InPlace<const N: usize> {
    description: Description,
    offsets: [usize; N],
}

impl<const N: usize> InPlace<N> {
    fn new(Call { description, sources, .. }: Call) -> Self {
        Self { description, offsets: std::array::from_fn(|index| sources.get(index).map_or(0, |source| source.offset)) }
    }
}

// SAFETY: as for `Call`.
unsafe impl<const N: usize> Caller for InPlace<N> {
    unsafe fn call(&self, function: *const c_void, frame: *mut u8) {
        let mut pointers = self.offsets.map(|offset| frame.wrapping_add(offset));
        // SAFETY: the carriers and the result lie within the frame.
        unsafe { ffi_call(&self.description.cif, function, frame, pointers.as_mut_ptr()) }
    }
}

// SAFETY: the carriers put each byte where the plan says. libffi writes only to the result's slot
// and to scratch memory, and does not touch `errno`.
unsafe impl Caller for Call {
    unsafe fn call(&self, function: *const c_void, frame: *mut u8) {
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
            probe_stack(self.stack_taken());
            let result = self.staged_result.map_or(frame, |offset| scratch.add(offset));
            ffi_call(cif, function, result, pointers);
            if self.staged_result.is_some() {
                self.description.parts.result.iter().for_each(|part| part.load(result, frame));
            }
        });
    }
}
