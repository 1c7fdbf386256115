//! [`ViewMut`]: typed writing of borrowed bytes.
#![allow(unsafe_code)]

use std::fmt;

use super::column::Strides;
use super::layout::Frame;
use super::shared::{element_frame, shortened, slice_range};
use super::{ColumnMut, Field, FieldType, Path, View, whole};
use crate::error::Result;
use crate::plain::Plain;
use crate::value::{Memory, ToC, Value};

/// A [`View`] that can be written. Make one with [`Layout::view_mut`](super::Layout::view_mut).
///
/// A write touches only the bits of its own part, and one that fails changes nothing.
/// As a [`Value`], it passes to C as a pointer that C may write through.
///
/// The methods that give a part take `self`, so that the part lives as long as the bytes.
/// Put [`reborrow`](Self::reborrow) before them to keep the whole.
pub struct ViewMut<'a> {
    pub(super) frame: Frame<'a>,
    pub(super) bytes: &'a mut [u8],
}

impl<'a> ViewMut<'a> {
    /// The same bytes, with all the ways of reading them.
    #[inline]
    pub fn as_view(&self) -> View<'_> {
        View { frame: self.frame, bytes: self.bytes }
    }

    /// The same view, for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> ViewMut<'_> {
        ViewMut { frame: self.frame, bytes: self.bytes }
    }

    /// Its bytes, padding included.
    #[inline]
    pub fn into_bytes(self) -> &'a mut [u8] {
        self.bytes
    }

    /// The address of its first byte.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut std::ffi::c_void {
        self.bytes.as_mut_ptr().cast()
    }

    /// As [`View::read`].
    #[inline(always)]
    #[track_caller]
    pub fn read<T: FieldType>(&self, field: &Field<T>) -> T {
        self.as_view().read(field)
    }

    /// Writes a scalar through its handle. It fails only if `value` does not fit a bitfield or a `_Bool`.
    ///
    /// # Panics
    ///
    /// If `field` was made from another layout.
    #[inline(always)]
    #[track_caller]
    pub fn write<T: FieldType>(&mut self, field: &Field<T>, value: T) -> Result<()> {
        let access = field.access_in(self.frame.identity);
        // SAFETY: the access stays within the type's size, and a view has at least that many bytes.
        unsafe { access.write(self.bytes.as_mut_ptr(), value) }.map_err(|error| field.locate(error))
    }

    /// As [`View::get`].
    #[inline]
    pub fn get(&self, path: impl Path) -> Result<Value<'_>> {
        self.as_view().get(path)
    }

    /// Writes a part, or with the path `""`, the whole. A pointer takes an address, and the padding
    /// within an aggregate becomes zeros.
    #[inline]
    pub fn set<'v>(&mut self, path: impl Path, value: impl Into<Value<'v>>) -> Result<()> {
        self.set_from(path, &value.into())
    }

    /// The same, from a value of the host's own.
    #[inline]
    pub fn set_from<V: ToC + ?Sized>(&mut self, path: impl Path, value: &V) -> Result<()> {
        let place = self.frame.place().resolve(&path)?;
        whole::store(place, self.bytes, value).map_err(|error| path.locate(error))
    }

    /// As [`View::at`].
    #[inline]
    pub fn at(self, path: impl Path) -> Result<Self> {
        let place = self.frame.place().resolve_bytes(&path)?;
        Ok(Self { frame: self.frame.of(place), bytes: &mut self.bytes[place.range()] })
    }

    /// As [`View::with_length`].
    pub fn with_length(self, length: usize) -> Result<Self> {
        let (frame, size) = shortened(self.frame, length, self.bytes.len())?;
        Ok(Self { frame, bytes: &mut self.bytes[..size] })
    }

    /// As [`View::elements`].
    #[inline]
    pub fn elements(self) -> Result<impl DoubleEndedIterator<Item = ViewMut<'a>> + ExactSizeIterator> {
        let (frame, length, stride) = element_frame(self.frame)?;
        let base = self.bytes.as_mut_ptr();
        // SAFETY: an array's bytes hold all of its elements, which do not overlap, and each is given out once.
        let element = move |index: usize| unsafe { std::slice::from_raw_parts_mut(base.add(index * stride), stride) };
        Ok((0..length).map(move |index| Self { frame, bytes: element(index) }))
    }

    /// As [`View::slice`].
    pub fn slice<T: Plain>(self, path: impl Path) -> Result<&'a mut [T]> {
        let range = slice_range::<T>(self.frame.place(), &path, self.bytes)?;
        let bytes = &mut self.bytes[range];
        if bytes.is_empty() {
            return Ok(&mut []);
        }
        // SAFETY: the bytes are aligned for `T`, any bytes are a valid `Plain`, and a `Plain` has no padding.
        Ok(unsafe { std::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len() / size_of::<T>()) })
    }

    /// As [`View::column`].
    pub fn column<T: FieldType>(self, path: impl Path) -> Result<ColumnMut<'a, T>> {
        Ok(ColumnMut { strides: Strides::new(self.frame.place(), &path)?, bytes: self.bytes })
    }
}

impl<'a> From<ViewMut<'a>> for Value<'a> {
    #[inline]
    fn from(view: ViewMut<'a>) -> Self {
        Memory::mutable(view.frame.ty, view.bytes).expect("a view holds its type").into()
    }
}

impl<'a> From<&'a mut ViewMut<'_>> for Value<'a> {
    #[inline]
    fn from(view: &'a mut ViewMut<'_>) -> Self {
        view.reborrow().into()
    }
}

impl fmt::Debug for ViewMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_view().fmt(f)
    }
}
