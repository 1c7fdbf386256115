//! Raw frames, filled from and compared with the compiler's constants.

use std::slice;

use sigcall::abi::Shape;

use super::oracle::{Oracle, Verdict};

/// Stands where a frame's bytes are to be ignored.
const NOISE: u8 = 0xa5;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; 64]);

/// Memory that is aligned for any generated type.
pub struct Memory(Vec<Line>);

impl Memory {
    pub fn noise(size: usize) -> Self {
        Self(vec![Line([NOISE; 64]); size / 64 + 2])
    }

    pub fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: they are its own.
        unsafe { slice::from_raw_parts_mut(self.start(), self.0.len() * 64) }
    }

    pub fn put(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes()[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// The `size` bytes of an element whose slot is at `slot`.
///
/// # Safety
///
/// The slot holds the element.
pub unsafe fn element_at<'a>(slot: *mut u8, is_pointer: bool, size: usize) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(if is_pointer { slot.cast::<*mut u8>().read() } else { slot }, size) }
}

/// Fills a frame with the case's arguments, has `call` use it, and checks what comes back.
pub fn call_on_frame(oracle: &Oracle, shape: &Shape, call: impl FnOnce(*mut u8) -> Verdict) -> Verdict {
    let (mut frame, mut pointees) = (Memory::noise(shape.frame_size()), Vec::new());
    for ((element, constant), slot) in oracle.case.parameters.iter().zip(&oracle.arguments).zip(shape.arguments()) {
        let mut pointee = Memory::noise(constant.bytes.len());
        pointee.put(0, constant.bytes);
        let address = pointee.start().expose_provenance().to_ne_bytes();
        frame.put(slot.offset, if element.is_pointer() { &address } else { constant.bytes });
        pointees.push(pointee);
    }
    let after_result = shape.result().size().next_multiple_of(8).max(8);
    let before = frame.bytes()[after_result..].to_vec();
    call(frame.start())?;
    if frame.bytes()[after_result..] != before {
        return Err("the call changed bytes beyond the result's slot".into());
    }
    for (index, (written, pointee)) in oracle.written.iter().zip(&mut pointees).enumerate() {
        written.iter().try_for_each(|constant| constant.compare(pointee.bytes(), format_args!("output {index}")))?;
    }
    let Some((element, constant)) = oracle.case.result.as_ref().zip(oracle.result.as_ref()) else { return Ok(()) };
    // SAFETY: the call left its result there.
    constant.compare(unsafe { element_at(frame.start(), element.is_pointer(), constant.bytes.len()) }, "the result")
}
