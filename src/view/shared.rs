//! [`View`]: typed reading of borrowed bytes.
#![allow(unsafe_code)]

use std::fmt;
use std::ops::Range;

use super::access::{Access, Mode, mismatch};
use super::column::{Strides, count};
use super::layout::{Frame, size_with_length, too_short};
use super::place::{Place, describe};
use super::{Buffer, Column, Field, FieldType, Layout, Path, whole};
use crate::error::{Result, error};
use crate::plain::Plain;
use crate::types::Type;
use crate::value::{FromC, Memory, Value};

/// Bytes that are read as a type, with no copy and no need for alignment. Make one with [`Layout::view`].
///
/// It turns into a [`Value`], which passes to C as a pointer that C only reads through, or by value.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) frame: Frame<'a>,
    pub(super) bytes: &'a [u8],
}

impl<'a> View<'a> {
    /// Its type.
    #[inline]
    pub fn ty(self) -> &'a Type {
        self.frame.ty
    }

    /// Its bytes, padding included.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The address of its first byte.
    #[inline]
    pub fn as_ptr(self) -> *const std::ffi::c_void {
        self.bytes.as_ptr().cast()
    }

    /// How many elements or members it has. A scalar has none.
    #[inline]
    pub fn len(self) -> usize {
        self.frame.place().parts()
    }

    /// Whether it has no elements and no members.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Reads a scalar through its handle.
    ///
    /// # Panics
    ///
    /// If `field` was made from another layout.
    #[inline(always)]
    #[track_caller]
    pub fn read<T: FieldType>(self, field: &Field<T>) -> T {
        // SAFETY: the access stays within the type's size, and a view has at least that many bytes.
        unsafe { field.access_in(self.frame.identity).load(self.bytes.as_ptr()) }
    }

    /// The value of a part. Strings and byte arrays borrow where they can, and a pointer is its address.
    #[inline]
    pub fn get(self, path: impl Path) -> Result<Value<'a>> {
        self.get_as(path)
    }

    /// The same, as a value of the host's own.
    #[inline]
    pub fn get_as<V: FromC<'a>>(self, path: impl Path) -> Result<V> {
        let place = self.frame.place().resolve(&path)?;
        whole::load(place, self.bytes).map_err(|error| path.locate(error))
    }

    /// The whole value.
    #[inline]
    pub fn value(self) -> Result<Value<'a>> {
        whole::load(self.frame.place(), self.bytes)
    }

    /// A view of a part that is no bitfield.
    #[inline]
    pub fn at(self, path: impl Path) -> Result<Self> {
        let place = self.frame.place().resolve_bytes(&path)?;
        Ok(Self { frame: self.frame.of(place), bytes: &self.bytes[place.range()] })
    }

    /// The same view with `length` elements in its open array, which may be no more than it has.
    pub fn with_length(self, length: usize) -> Result<Self> {
        let (frame, size) = shortened(self.frame, length, self.bytes.len())?;
        Ok(Self { frame, bytes: &self.bytes[..size] })
    }

    /// A view of each element of an array or vector.
    #[inline]
    pub fn elements(self) -> Result<impl DoubleEndedIterator<Item = View<'a>> + ExactSizeIterator + Clone> {
        let (frame, length, stride) = element_frame(self.frame)?;
        // SAFETY: an array's bytes hold all of its elements.
        let element = move |index: usize| unsafe { self.bytes.get_unchecked(index * stride..(index + 1) * stride) };
        Ok((0..length).map(move |index| Self { frame, bytes: element(index) }))
    }

    /// An array of any dimension as a flat Rust slice. It must be aligned for `T` and in the host's byte order.
    pub fn slice<T: Plain>(self, path: impl Path) -> Result<&'a [T]> {
        let bytes = &self.bytes[slice_range::<T>(self.frame.place(), &path, self.bytes)?];
        if bytes.is_empty() {
            return Ok(&[]);
        }
        // SAFETY: the bytes are aligned for `T`, and any bytes are a valid `Plain`.
        Ok(unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len() / size_of::<T>()) })
    }

    /// The scalar at `path` in every element of every array that the path crosses.
    ///
    /// `[]` stands for every element, and may be left out before a name and at the end. So in
    /// `[(pos:[(x:Nd y:Nd);3]);100]`, `pos[1].x` has 100 values and `pos.x` has 300.
    pub fn column<T: FieldType>(self, path: impl Path) -> Result<Column<'a, T>> {
        Ok(Column { strides: Strides::new(self.frame.place(), &path)?, bytes: self.bytes })
    }

    /// An owned, aligned copy.
    pub fn to_buffer(self) -> Result<Buffer> {
        let mut buffer = Buffer::zeroed(Layout::new(self.ty())?, self.bytes.len(), self.frame.open_length)?;
        buffer.bytes_mut().copy_from_slice(self.bytes);
        Ok(buffer)
    }
}

/// The frame and the size of a view of `available` bytes, once its open array has `length` elements.
pub(super) fn shortened(frame: Frame<'_>, length: usize, available: usize) -> Result<(Frame<'_>, usize)> {
    match size_with_length(frame.ty, length)? {
        size if size <= available => Ok((Frame { open_length: length, ..frame }, size)),
        size => Err(too_short(size, available).within(format_args!("with {length} elements"))),
    }
}

/// The frame of each element of an array, their number and their size.
#[inline]
pub(super) fn element_frame(array: Frame<'_>) -> Result<(Frame<'_>, usize, usize)> {
    let (first, axis) = array.place().elements().ok_or_else(|| error!(Value, "{} is no array", describe(array.ty)))?;
    Ok((array.of(first), axis.length, axis.stride))
}

/// Where the array at `path` lies in `bytes`, if it can be a slice of `T` there.
pub(super) fn slice_range<T: Plain>(whole: Place<'_>, path: &impl Path, bytes: &[u8]) -> Result<Range<usize>> {
    let mut axes = Vec::new();
    let first = whole.resolve_bytes(path)?.innermost(|axis| axes.push(axis));
    let unfit = |reason: &str| Err(path.locate(error!(Value, "{reason}").with_hint("a column can reach it")));
    let range = first.offset..first.offset + count(&axes) * size_of::<T>().min(first.ty.size());
    match Access::<T>::new(first) {
        Ok(_) if first.ty.size() != size_of::<T>() => Err(path.locate(mismatch::<T>(first))),
        Err(error) => Err(path.locate(error)),
        Ok(access) if access.mode() == Mode::Swapped && size_of::<T>() > 1 => {
            unfit("the array is not in the host's byte order")
        }
        Ok(_) if !range.is_empty() && !bytes[range.clone()].as_ptr().cast::<T>().is_aligned() => {
            unfit("the array is not aligned for a slice")
        }
        Ok(_) => Ok(range),
    }
}

impl<'a> From<View<'a>> for Value<'a> {
    #[inline]
    fn from(view: View<'a>) -> Self {
        Memory::shared(view.ty(), view.bytes).expect("a view holds its type").into()
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value() {
            Ok(value) => value.fmt(f),
            Err(error) => write!(f, "{} bytes with no value ({error})", self.bytes.len()),
        }
    }
}
