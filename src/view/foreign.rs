//! Views of C's memory, and following the pointers in it.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;

use super::access::Access;
use super::layout::{Frame, size_with_length};
use super::place::{Place, describe};
use super::{Layout, Path, View, ViewMut};
use crate::error::{Result, error};
use crate::types::{Kind, Length, Storage, Text, Type};
use crate::value::{Value, is_character, open_array, read_text};

/// The types that the pointers of one layout lead to. A view borrows its type, and behind a pointer
/// there may be only a tag. Entries are never changed or removed.
#[derive(Default)]
pub(super) struct Pointees(RwLock<HashMap<(usize, bool), Arc<Type>>>);

impl Pointees {
    /// The complete type of `pointee`, or an open array of it. `pointee` lies in the layout or in an
    /// entry, so its address names it for as long as they live.
    fn get(&self, pointee: &Type, as_array: bool) -> Result<&Type> {
        let key = (std::ptr::from_ref(pointee).addr(), as_array);
        let address = |entry: &Type| NonNull::from(entry);
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key).map(|entry| address(entry));
        let entry = match known {
            Some(entry) => entry,
            None => {
                let ty = Layout::new(pointee)?.ty().clone();
                let ty = if as_array { ty.array(Length::Variable)? } else { ty };
                address(self.0.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(Arc::new(ty)))
            }
        };
        // SAFETY: what an `Arc` holds does not move, and it is only dropped with `self`.
        Ok(unsafe { entry.as_ref() })
    }
}

/// Memory of C's, before it is borrowed.
struct Foreign<'a> {
    frame: Frame<'a>,
    bytes: NonNull<[u8]>,
}

impl<'a> Foreign<'a> {
    fn new(frame: Frame<'a>, address: *const c_void) -> Option<Self> {
        let start = NonNull::new(address.cast_mut())?.cast();
        Some(Self { frame, bytes: NonNull::slice_from_raw_parts(start, frame.place().range().len()) })
    }

    unsafe fn view(self) -> View<'a> {
        // SAFETY: the caller vouches for the memory.
        View { frame: self.frame, bytes: unsafe { self.bytes.as_ref() } }
    }

    unsafe fn view_mut(mut self) -> ViewMut<'a> {
        // SAFETY: the caller vouches for the memory.
        ViewMut { frame: self.frame, bytes: unsafe { self.bytes.as_mut() } }
    }
}

impl Layout {
    /// A view of C's memory, or `None` for NULL. An open array has no elements.
    ///
    /// # Safety
    ///
    /// For as long as the view or anything read from it is in use, [`size`](Self::size) bytes at
    /// `address` must be initialised and stay allocated, and nothing may write to them.
    pub unsafe fn view_ptr(&self, address: *const c_void) -> Option<View<'_>> {
        // SAFETY: the caller vouches for the memory.
        Foreign::new(self.frame(0), address).map(|memory| unsafe { memory.view() })
    }

    /// The same, for writing too.
    ///
    /// # Safety
    ///
    /// As for [`view_ptr`](Self::view_ptr). The bytes must be writable too, and nothing else may read them.
    pub unsafe fn view_ptr_mut(&self, address: *mut c_void) -> Option<ViewMut<'_>> {
        // SAFETY: the caller vouches for the memory.
        Foreign::new(self.frame(0), address).map(|memory| unsafe { memory.view_mut() })
    }

    /// A view of C's memory with `length` elements in its open array, or `None` for NULL.
    ///
    /// # Safety
    ///
    /// As for [`view_ptr`](Self::view_ptr), for [`size_with_length`](Self::size_with_length) bytes.
    pub unsafe fn view_ptr_with_length(&self, address: *const c_void, length: usize) -> Result<Option<View<'_>>> {
        self.size_with_length(length)?;
        // SAFETY: the caller vouches for the memory.
        Ok(Foreign::new(self.frame(length), address).map(|memory| unsafe { memory.view() }))
    }

    /// The same, for writing too.
    ///
    /// # Safety
    ///
    /// As for [`view_ptr_mut`](Self::view_ptr_mut), for [`size_with_length`](Self::size_with_length) bytes.
    pub unsafe fn view_ptr_mut_with_length(&self, address: *mut c_void, length: usize) -> Result<Option<ViewMut<'_>>> {
        self.size_with_length(length)?;
        // SAFETY: the caller vouches for the memory.
        Ok(Foreign::new(self.frame(length), address).map(|memory| unsafe { memory.view_mut() }))
    }
}

impl<'a> View<'a> {
    /// A view of what the `*T` or `r` member at `path` points to, or `None` for NULL.
    ///
    /// # Safety
    ///
    /// The pointer must be NULL, or fit for [`Layout::view_ptr`] with the type that it points to.
    pub unsafe fn follow(self, path: impl Path) -> Result<Option<View<'a>>> {
        // SAFETY: the caller vouches for the memory.
        Ok(self.pointee(&path, None)?.map(|memory| unsafe { memory.view() }))
    }

    /// The same, for writing too.
    ///
    /// # Safety
    ///
    /// The pointer must be NULL, or fit for [`Layout::view_ptr_mut`] with the type that it points to.
    pub unsafe fn follow_mut(self, path: impl Path) -> Result<Option<ViewMut<'a>>> {
        // SAFETY: the caller vouches for the memory.
        Ok(self.pointee(&path, None)?.map(|memory| unsafe { memory.view_mut() }))
    }

    /// A view of the `length` elements that the pointer at `path` points to, or `None` for NULL.
    /// If it points to an open type, `length` is that of its open array.
    ///
    /// # Safety
    ///
    /// As for [`follow`](Self::follow), for all the elements.
    pub unsafe fn follow_array(self, path: impl Path, length: usize) -> Result<Option<View<'a>>> {
        // SAFETY: the caller vouches for the memory.
        Ok(self.pointee(&path, Some(length))?.map(|memory| unsafe { memory.view() }))
    }

    /// The same, for writing too.
    ///
    /// # Safety
    ///
    /// As for [`follow_mut`](Self::follow_mut), for all the elements.
    pub unsafe fn follow_array_mut(self, path: impl Path, length: usize) -> Result<Option<ViewMut<'a>>> {
        // SAFETY: the caller vouches for the memory.
        Ok(self.pointee(&path, Some(length))?.map(|memory| unsafe { memory.view_mut() }))
    }

    /// The string that the `S` or `char *` member at `path` points to, or [`Value::Null`]. Nothing is freed.
    ///
    /// # Safety
    ///
    /// The pointer must be NULL, or lead to a whole string of its type that does not change for as
    /// long as the value is in use.
    pub unsafe fn follow_text(self, path: impl Path) -> Result<Value<'a>> {
        let place = self.frame.place().resolve(&path)?;
        let text = match place.ty.kind() {
            Kind::Text(text) if place.ty.is_pointer() && text.storage != Storage::Buffer => text,
            Kind::Pointer(to) if is_character(to) => &Text::LENT,
            _ => return Err(path.locate(error!(Value, "{} does not point to a string", describe(place.ty)))),
        };
        // SAFETY: the caller vouches for the string.
        unsafe { read_text(text, self.address(place)?.cast()) }.map_err(|error| path.locate(error))
    }

    fn address(self, place: Place<'_>) -> Result<*const c_void> {
        if !place.ty.is_pointer() {
            return Err(error!(Value, "{} is no pointer", describe(place.ty)));
        }
        // SAFETY: the place was resolved within this view.
        Ok(unsafe { Access::new(place)?.load(self.bytes.as_ptr()) })
    }

    fn pointee(self, path: &impl Path, length: Option<usize>) -> Result<Option<Foreign<'a>>> {
        let place = self.frame.place().resolve(path)?;
        let address = self.address(place).map_err(|error| path.locate(error))?;
        let pointee = self.pointee_place(place.ty, length).map_err(|error| path.locate(error))?;
        Ok(Foreign::new(self.frame.of(pointee), address))
    }

    fn pointee_place(self, pointer: &'a Type, length: Option<usize>) -> Result<Place<'a>> {
        let (Kind::Pointer(pointee) | Kind::Reference { to: pointee, .. }) = pointer.kind() else {
            let is_text = matches!(pointer.kind(), Kind::Text(_));
            let hint = if is_text { "use `follow_text`" } else { "give its address to `view_ptr` of a layout" };
            return Err(error!(Value, "{} has no type to view", describe(pointer)).with_hint(hint));
        };
        let pointees = self.frame.layout.pointees();
        let mut ty = pointees.get(pointee, false)?;
        if let Some(length) = length {
            if open_array(ty).is_none() {
                ty = pointees.get(pointee, true)?;
            }
            size_with_length(ty, length)?;
        }
        Ok(Place::whole(ty, length.unwrap_or(0)))
    }
}
