//! What a [`Value`] owns, kept so that it does not slow the values that own nothing.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, transmute};
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;

use super::{CodePointer, Value};
use crate::types::Record;

/// The payload of every variant of `Value` that may own something.
///
/// All of them are then dropped by one call, so the drop glue of a `Value` is small enough to be
/// inlined, and a scalar's is one test. It knows no lifetime, so that a borrow ends at a value's last
/// use as it would in a `Vec`: each wrapper shortens the lifetime again, and nothing that is borrowed
/// is read as it drops.
#[derive(Clone)]
pub(super) struct Owned(ManuallyDrop<Content>);

#[derive(Clone)]
enum Content {
    Borrowed(&'static [u8]),
    Bytes(Box<[u8]>),
    Items(Box<[Value<'static>]>),
    Members(Thin, Arc<Record>),
    Code(Arc<dyn CodePointer>),
}

impl Drop for Owned {
    #[inline(always)]
    fn drop(&mut self) {
        /// It cannot unwind, or an array of values would need code to go on dropping after a panic.
        #[inline(never)]
        extern "C" fn release(owned: &mut Owned) {
            // SAFETY: this is its last use.
            unsafe { ManuallyDrop::drop(&mut owned.0) }
        }
        release(self);
    }
}

impl Owned {
    #[inline(always)]
    fn new(content: Content) -> Self {
        Self(ManuallyDrop::new(content))
    }

    fn into_content(self) -> Content {
        // SAFETY: the rest of it is never dropped.
        unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).0) }
    }

    /// `items`, with the `record` that has their names.
    ///
    /// # Safety
    ///
    /// Its owner hands them out for no longer than they may live.
    #[inline(always)]
    pub unsafe fn of_items(items: Vec<Value>, record: Option<Arc<Record>>) -> Self {
        // SAFETY: passed on to the caller.
        let items = boxed(unsafe { transmute::<Vec<Value>, Vec<Value<'static>>>(items) });
        Self::new(match record {
            Some(record) => Content::Members(items.into(), record),
            None => Content::Items(items),
        })
    }

    #[inline(always)]
    pub fn items(&self) -> &[Value<'static>] {
        match &*self.0 {
            Content::Items(items) => items,
            Content::Members(items, _) => items,
            _ => &[],
        }
    }

    #[inline(always)]
    pub fn record(&self) -> Option<&Arc<Record>> {
        if let Content::Members(_, record) = &*self.0 { Some(record) } else { None }
    }

    pub fn into_items(self) -> Vec<Value<'static>> {
        match self.into_content() {
            Content::Items(items) => items.into(),
            // SAFETY: it is not used again.
            Content::Members(items, _) => unsafe { ManuallyDrop::new(items).take() }.into(),
            _ => Vec::new(),
        }
    }
}

/// As `into`, which the compiler does not inline.
#[inline(always)]
fn boxed<T>(items: Vec<T>) -> Box<[T]> {
    // SAFETY: the slice is the vector's whole allocation.
    if items.len() == items.capacity() { unsafe { Box::from_raw(items.leak()) } } else { items.into() }
}

/// A `Box<[Value]>` of 12 bytes, which leaves room for a record and a tag.
#[repr(C, packed(4))]
struct Thin(NonNull<Value<'static>>, u32);

// SAFETY: it owns its values, as a `Box` would.
unsafe impl Send for Thin {}
// SAFETY: as for `Send`.
unsafe impl Sync for Thin {}

impl Thin {
    /// # Safety
    ///
    /// It is not used again.
    unsafe fn take(&mut self) -> Box<[Value<'static>]> {
        // SAFETY: these are the parts of a box.
        unsafe { Box::from_raw(NonNull::slice_from_raw_parts(self.0, self.1 as usize).as_ptr()) }
    }
}

impl From<Box<[Value<'static>]>> for Thin {
    #[inline(always)]
    fn from(items: Box<[Value<'static>]>) -> Self {
        let count = items.len().try_into().expect("no struct has 2^32 members");
        Self(NonNull::from(Box::leak(items)).cast(), count)
    }
}

impl Deref for Thin {
    type Target = [Value<'static>];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        // SAFETY: these are the parts of a box.
        unsafe { NonNull::slice_from_raw_parts(self.0, self.1 as usize).as_ref() }
    }
}

impl Clone for Thin {
    fn clone(&self) -> Self {
        Box::<[_]>::from(&**self).into()
    }
}

impl Drop for Thin {
    fn drop(&mut self) {
        // SAFETY: this is its last use.
        drop(unsafe { self.take() });
    }
}

/// The bytes of a [`Value`], borrowed or owned. It dereferences to a slice.
#[derive(Clone)]
pub struct ByteString<'a>(Owned, PhantomData<&'a [u8]>);

impl ByteString<'_> {
    /// The bytes, which are copied only if they were borrowed.
    pub fn into_vec(self) -> Vec<u8> {
        match self.0.into_content() {
            Content::Bytes(bytes) => bytes.into(),
            Content::Borrowed(bytes) => bytes.to_vec(),
            _ => Vec::new(),
        }
    }

    #[inline(always)]
    pub(super) fn is_borrowed(&self) -> bool {
        matches!(*self.0.0, Content::Borrowed(_))
    }
}

impl<'a> From<&'a [u8]> for ByteString<'a> {
    #[inline(always)]
    fn from(bytes: &'a [u8]) -> Self {
        // SAFETY: they are handed out for no longer than `'a`.
        Self(Owned::new(Content::Borrowed(unsafe { transmute::<&'a [u8], &'static [u8]>(bytes) })), PhantomData)
    }
}

impl From<Vec<u8>> for ByteString<'_> {
    #[inline(always)]
    fn from(bytes: Vec<u8>) -> Self {
        Self(Owned::new(Content::Bytes(boxed(bytes))), PhantomData)
    }
}

impl<'a> From<Cow<'a, [u8]>> for ByteString<'a> {
    fn from(bytes: Cow<'a, [u8]>) -> Self {
        match bytes {
            Cow::Borrowed(bytes) => bytes.into(),
            Cow::Owned(bytes) => bytes.into(),
        }
    }
}

impl Deref for ByteString<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match &*self.0.0 {
            Content::Borrowed(bytes) => bytes,
            Content::Bytes(bytes) => bytes,
            // SAFETY: it is made only of those two.
            _ => unsafe { std::hint::unreachable_unchecked() },
        }
    }
}

impl AsRef<[u8]> for ByteString<'_> {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for ByteString<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b\"{}\"", self.escape_ascii())
    }
}

/// The function, callback or bound function that a [`Value::Function`] keeps alive.
#[derive(Clone)]
pub struct SharedCode(Owned);

impl From<Arc<dyn CodePointer>> for SharedCode {
    fn from(code: Arc<dyn CodePointer>) -> Self {
        Self(Owned::new(Content::Code(code)))
    }
}

impl Deref for SharedCode {
    type Target = dyn CodePointer;

    #[inline]
    fn deref(&self) -> &Self::Target {
        let Content::Code(code) = &*self.0.0 else { unreachable!("it is made only of code") };
        &**code
    }
}
