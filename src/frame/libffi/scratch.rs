//! Working memory for one call.

use std::hint::black_box;
use std::mem::MaybeUninit;

use crate::sys::errno;

const SMALL: usize = 512;
/// Enough for a pointer and a word for each of the most arguments that a function can have.
const LARGE: usize = 20 << 10;
const PAGE: usize = 4096;
/// Less stack than this cannot reach past a guard page.
pub const UNPROBED: usize = PAGE / 2;

#[repr(align(16))]
struct Room<const N: usize>(MaybeUninit<[u8; N]>);

/// The size and alignment of some working memory.
#[derive(Clone, Copy)]
pub struct Scratch {
    pub size: usize,
    pub align: usize,
}

impl Scratch {
    /// Adds room for `size` bytes, and gives their offset.
    pub fn reserve(&mut self, size: usize, align: usize) -> usize {
        let offset = self.size.next_multiple_of(align);
        *self = Self { size: offset + size, align: self.align.max(align) };
        offset
    }

    /// Lends uninitialized memory to `work`. Only large aggregates make it allocate.
    #[inline]
    pub fn lend(self, work: impl FnOnce(*mut u8)) {
        if self.size <= SMALL && self.align <= align_of::<Room<SMALL>>() {
            work(Room::<SMALL>(MaybeUninit::uninit()).0.as_mut_ptr().cast());
        } else {
            self.lend_large(work);
        }
    }

    #[cold]
    #[inline(never)]
    fn lend_large(self, work: impl FnOnce(*mut u8)) {
        let aligned = |start: *mut u8| start.wrapping_add(start.addr().wrapping_neg() % self.align);
        let mut room = MaybeUninit::<[u8; LARGE]>::uninit();
        if self.size + self.align <= LARGE {
            return work(aligned(room.as_mut_ptr().cast()));
        }
        let mut heap = errno::preserving(|| Vec::<u8>::with_capacity(self.size + self.align));
        work(aligned(heap.as_mut_ptr()));
        errno::preserving(|| drop(heap));
    }
}

/// Touches the next `bytes` of stack page by page. libffi takes its stack without probes, and
/// could step over the guard page.
#[inline]
pub fn probe_stack(bytes: usize) {
    #[inline(never)]
    fn touch(pages: usize) {
        let mut page = MaybeUninit::<[u8; PAGE]>::uninit();
        black_box(&mut page);
        if pages > 0 {
            touch(pages - 1);
        }
        black_box(&mut page);
    }
    if bytes >= UNPROBED {
        touch(bytes / PAGE + 1);
    }
}
