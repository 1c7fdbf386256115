//! The memory that lives for one call, and the notes of what to do when it ends.
#![allow(unsafe_code)]

use std::alloc::{Layout, alloc, alloc_zeroed, dealloc};
use std::mem::MaybeUninit;
use std::ptr::{NonNull, null_mut};

use super::Extra;
use super::managed::{self, Note};
use crate::error::{Error, Result, error};

/// The size of each block that small temporaries share once the caller's room is used up.
const SHARED_BLOCK: usize = 16 << 10;

const WORD: usize = 8;

/// The caller's stack, where temporaries go first.
#[repr(align(16))]
pub(crate) struct Room(MaybeUninit<[u8; 1024]>);

impl Room {
    #[inline(always)]
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }
}

/// The start of a block from the heap.
struct Block {
    earlier: *mut Block,
    layout: Layout,
}

/// Lives in the arena, so that a note costs no allocation of its own.
struct Link {
    earlier: *mut Link,
    note: Note,
}

pub(super) struct Arena {
    next: *mut u8,
    left: usize,
    blocks: *mut Block,
    notes: *mut Link,
    /// Whether C has been given what was written.
    pub called: bool,
    /// Whether the signature has a string that we free.
    pub has_managed: bool,
    /// What a place that only asks about a value has found out.
    pub answer: Answer,
}

#[derive(Clone, Copy)]
pub(super) enum Answer {
    None,
    Length(usize),
    Extra(Extra),
}

// SAFETY: it owns all that it points to but the room, and changes nothing through `&self`.
unsafe impl Send for Arena {}
// SAFETY: as for `Send`.
unsafe impl Sync for Arena {}

impl Arena {
    #[inline(always)]
    pub const fn new() -> Self {
        let (blocks, notes) = (null_mut(), null_mut());
        Self { next: null_mut(), left: 0, blocks, notes, called: false, has_managed: false, answer: Answer::None }
    }

    /// # Safety
    ///
    /// `room` outlives the arena, and nothing else uses it meanwhile.
    #[inline(always)]
    pub unsafe fn starting_in(room: &mut Room) -> Self {
        let mut arena = Self::new();
        (arena.next, arena.left) = (room.0.as_mut_ptr().cast(), size_of::<Room>());
        arena
    }

    /// As [`allocate`](Self::allocate), if there is room without the heap. It is not initialised.
    #[inline(always)]
    pub fn take(&mut self, size: usize, align: usize) -> Option<NonNull<u8>> {
        // Whole words, so that the common small zeroing is one store, and `next` stays aligned to one.
        let padding = if align <= WORD { 0 } else { self.next.addr().wrapping_neg() & (align - 1) };
        let taken = (size | (WORD - 1)).checked_add(1 + padding)?;
        self.left = self.left.checked_sub(taken)?;
        // SAFETY: that many bytes were left at `next`, which is therefore not null.
        unsafe {
            let start = self.next.add(padding);
            self.next = self.next.add(taken);
            Some(NonNull::new_unchecked(start))
        }
    }

    /// Memory with an address of its own, which lasts as long as the arena.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize, align: usize, zeroed: bool) -> Result<NonNull<u8>> {
        let Some(start) = self.take(size, align) else { return self.allocate_on_heap(size, align, zeroed) };
        if zeroed {
            // SAFETY: it was just taken, in whole words.
            unsafe { super::call::zeroed(start.as_ptr(), size) };
        }
        Ok(start)
    }

    #[inline(never)]
    fn allocate_on_heap(&mut self, size: usize, align: usize, zeroed: bool) -> Result<NonNull<u8>> {
        if size.saturating_add(align) <= SHARED_BLOCK / 4 {
            (self.next, self.left) = (self.add_block(SHARED_BLOCK, WORD, false)?.as_ptr(), SHARED_BLOCK);
            return self.allocate(size, align, zeroed);
        }
        self.add_block(size, align, zeroed)
    }

    fn add_block(&mut self, size: usize, align: usize, zeroed: bool) -> Result<NonNull<u8>> {
        let whole = Layout::from_size_align(size, align).and_then(|data| Layout::new::<Block>().extend(data));
        let (layout, offset) = whole.map_err(|_| no_memory(size))?;
        // SAFETY: the layout is not empty, since it starts with a `Block`, and the data lie at `offset`.
        unsafe {
            let start = if zeroed { alloc_zeroed(layout) } else { alloc(layout) };
            let start = NonNull::new(start).ok_or_else(|| no_memory(size))?;
            start.cast().write(Block { earlier: self.blocks, layout });
            self.blocks = start.as_ptr().cast();
            Ok(start.add(offset))
        }
    }

    #[inline]
    pub fn note(&mut self, note: Note) {
        let layout = Layout::new::<Link>();
        let Ok(link) = self.allocate(layout.size(), layout.align(), false) else {
            std::alloc::handle_alloc_error(layout)
        };
        // SAFETY: it was just allocated for a `Link`.
        unsafe { link.cast().write(Link { earlier: self.notes, note }) };
        self.notes = link.as_ptr().cast();
    }

    /// The notes, latest first.
    #[inline]
    pub fn notes(&self) -> impl Iterator<Item = &Note> + Clone {
        // SAFETY: each link is null or was written by `note`, and lives until the arena drops.
        let follow = |link: *mut Link| unsafe { link.as_ref() };
        std::iter::successors(follow(self.notes), move |link| follow(link.earlier)).map(|link| &link.note)
    }

    #[inline(never)]
    fn release(&mut self) {
        // SAFETY: this runs once. The strings go first, then the notes, then the blocks that hold the notes.
        unsafe {
            managed::free_strings(self);
            while let Some(link) = NonNull::new(self.notes) {
                self.notes = link.read().earlier;
            }
            while let Some(block) = NonNull::new(self.blocks) {
                let Block { earlier, layout } = block.read();
                dealloc(block.as_ptr().cast(), layout);
                self.blocks = earlier;
            }
        }
    }
}

impl Drop for Arena {
    #[inline(always)]
    fn drop(&mut self) {
        if self.notes.addr() | self.blocks.addr() != 0 {
            self.release();
        }
    }
}

#[cold]
pub(super) fn no_memory(size: usize) -> Error {
    error!(Limit, "there is no memory for {size} bytes")
}
