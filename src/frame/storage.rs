//! Room for one frame.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::mem::MaybeUninit;

use crate::abi::Shape;

/// Room for most frames, on the stack.
#[repr(align(16))]
pub struct SmallFrame(MaybeUninit<[u8; 512]>);

impl SmallFrame {
    #[inline(always)]
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    #[inline(always)]
    pub fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

/// How much room the frames of one shape need.
#[derive(Clone, Copy)]
pub struct FrameSize {
    size: u32,
    /// 0 if a [`SmallFrame`] will do.
    large_align: u32,
}

impl FrameSize {
    pub fn of(shape: &Shape) -> Self {
        Self::new(shape.frame_size(), shape.frame_align())
    }

    pub fn new(size: usize, align: usize) -> Self {
        let is_small = size <= size_of::<SmallFrame>() && align <= align_of::<SmallFrame>();
        Self { size: size.max(1) as u32, large_align: if is_small { 0 } else { align as u32 } }
    }

    #[inline(always)]
    pub fn is_small(self) -> bool {
        self.large_align == 0
    }

    /// A frame that is not initialised: in `small`, or else on the heap.
    #[inline(always)]
    pub fn place(self, small: &mut SmallFrame) -> Placed {
        let start = if self.is_small() { small.start() } else { self.allocate() };
        Placed { start, size: self }
    }

    pub fn layout(self) -> Layout {
        Layout::from_size_align(self.size as usize, self.large_align as usize).expect("a frame is within the limits")
    }

    #[cold]
    fn allocate(self) -> *mut u8 {
        // SAFETY: a frame is never empty.
        let start = crate::sys::errno::preserving(|| unsafe { alloc(self.layout()) });
        if start.is_null() { handle_alloc_error(self.layout()) } else { start }
    }

    /// # Safety
    ///
    /// `start` came from `allocate`, and is not used again.
    #[cold]
    unsafe fn free(self, start: *mut u8) {
        // SAFETY: passed on to the caller.
        crate::sys::errno::preserving(|| unsafe { dealloc(start, self.layout()) });
    }
}

/// A frame, valid while this and its [`SmallFrame`] live.
pub struct Placed {
    pub start: *mut u8,
    size: FrameSize,
}

impl Drop for Placed {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.size.is_small() {
            // SAFETY: `place` allocated it.
            unsafe { self.size.free(self.start) };
        }
    }
}
