//! [`Buffer`]: owned memory for one value.
#![allow(unsafe_code)]

use std::alloc;
use std::ffi::c_void;
use std::fmt;
use std::ptr::NonNull;

use super::{Field, FieldType, Layout, Path, View, ViewMut};
use crate::error::{Result, error};
use crate::value::Value;

/// Owned, aligned memory for one value, which starts zeroed. Make one with [`Layout::buffer`].
///
/// Its address stays the same when it moves, so C may keep a pointer to it for as long as it lives.
/// `&mut buffer` turns into a [`Value`] that C may write to, which makes it the way to hold an output.
pub struct Buffer {
    layout: Layout,
    start: NonNull<u8>,
    size: usize,
    open_length: usize,
}

// SAFETY: it owns its bytes as a `Box<[u8]>` does.
unsafe impl Send for Buffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer {}

/// Even a value of no bytes gets an address of its own.
fn allocation(layout: &Layout, size: usize) -> Option<alloc::Layout> {
    alloc::Layout::from_size_align(size.max(1), layout.align().max(layout.ty().natural_align())).ok()
}

impl Buffer {
    /// `size` is what `layout` takes with `open_length` elements.
    pub(super) fn zeroed(layout: Layout, size: usize, open_length: usize) -> Result<Self> {
        // SAFETY: the allocation's size is not 0.
        let start = allocation(&layout, size).and_then(|wanted| NonNull::new(unsafe { alloc::alloc_zeroed(wanted) }));
        let start = start.ok_or_else(|| error!(Limit, "there is no memory for a buffer of {size} bytes"))?;
        Ok(Self { layout, start, size, open_length })
    }

    /// Its layout.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Its bytes, padding included.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: it owns that many initialised bytes.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.size) }
    }

    /// Its bytes, for writing.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.view_mut().bytes
    }

    /// The address of its first byte.
    #[inline]
    pub fn as_ptr(&self) -> *const c_void {
        self.start.as_ptr().cast()
    }

    /// The same, for C to write through.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut c_void {
        self.start.as_ptr().cast()
    }

    /// A view of it.
    #[inline]
    pub fn view(&self) -> View<'_> {
        View { frame: self.layout.frame(self.open_length), bytes: self.bytes() }
    }

    /// A view of it, for writing.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        // SAFETY: it owns that many initialised bytes, and is borrowed exclusively.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.size) };
        ViewMut { frame: self.layout.frame(self.open_length), bytes }
    }

    /// As [`View::read`].
    #[inline(always)]
    #[track_caller]
    pub fn read<T: FieldType>(&self, field: &Field<T>) -> T {
        self.view().read(field)
    }

    /// As [`ViewMut::write`].
    #[inline(always)]
    #[track_caller]
    pub fn write<T: FieldType>(&mut self, field: &Field<T>, value: T) -> Result<()> {
        self.view_mut().write(field, value)
    }

    /// As [`View::get`].
    #[inline]
    pub fn get(&self, path: impl Path) -> Result<Value<'_>> {
        self.view().get(path)
    }

    /// As [`ViewMut::set`].
    #[inline]
    pub fn set<'v>(&mut self, path: impl Path, value: impl Into<Value<'v>>) -> Result<()> {
        self.view_mut().set(path, value)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(allocated) = allocation(&self.layout, self.size) {
            // SAFETY: `zeroed` allocated it with the same size and alignment.
            unsafe { alloc::dealloc(self.start.as_ptr(), allocated) }
        }
    }
}

impl<'a> From<&'a Buffer> for Value<'a> {
    #[inline]
    fn from(buffer: &'a Buffer) -> Self {
        buffer.view().into()
    }
}

impl<'a> From<&'a mut Buffer> for Value<'a> {
    #[inline]
    fn from(buffer: &'a mut Buffer) -> Self {
        buffer.view_mut().into()
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
