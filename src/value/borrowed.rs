//! What a value lends to C by address: buffers, typed memory and code.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::error::{Result, error};
use crate::types::{Signature, Type};

/// Something that C can call: a function, a callback or a bound function.
pub trait CodePointer: Send + Sync {
    /// The address that C calls.
    fn address(&self) -> *const c_void;

    /// The signature that C calls it with.
    fn signature(&self) -> &Signature;

    /// A handle that keeps the address valid.
    fn share(&self) -> Arc<dyn CodePointer>;
}

/// A `&mut [u8]` that is lent to C.
///
/// Only C writes through it. Whoever makes that (unsafe) call must not hold the result of
/// [`bytes`](Self::bytes) across it, or use a copy on another thread meanwhile.
#[derive(Clone, Copy)]
pub struct BytesMut<'a> {
    bytes: NonNull<[u8]>,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: safe code can only read through it, as through a `&[u8]`.
unsafe impl Send for BytesMut<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for BytesMut<'_> {}

impl BytesMut<'_> {
    /// The address of the first byte.
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.bytes.as_ptr().cast()
    }

    /// The bytes as they are now.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: they are borrowed for `'a`, and only an unsafe call can change them.
        unsafe { self.bytes.as_ref() }
    }
}

impl<'a> From<&'a mut [u8]> for BytesMut<'a> {
    #[inline]
    fn from(bytes: &'a mut [u8]) -> Self {
        Self { bytes: bytes.into(), borrow: PhantomData }
    }
}

impl fmt::Debug for BytesMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "buffer of {} bytes", self.bytes.len())
    }
}

/// Bytes that have a type. After a check of that type they pass as a pointer, by `r` or by value.
///
/// The rules of [`BytesMut`] apply to mutable memory. C must not write to shared memory.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    start: NonNull<u8>,
    /// With [`MUTABLE`] in the bit that no length uses, since a value has room for three words.
    length: usize,
    ty: &'a Type,
}

const MUTABLE: usize = 1 << (usize::BITS - 1);

// SAFETY: safe code can only read through it, as through a `&[u8]`.
unsafe impl Send for Memory<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory<'_> {}

impl<'a> Memory<'a> {
    /// Memory that C only reads. Bytes past the type's size are the elements of its open array.
    #[inline]
    pub fn shared(ty: &'a Type, bytes: &'a [u8]) -> Result<Self> {
        Self::new(ty, bytes.into(), 0)
    }

    /// Memory that C may change.
    #[inline]
    pub fn mutable(ty: &'a Type, bytes: &'a mut [u8]) -> Result<Self> {
        Self::new(ty, bytes.into(), MUTABLE)
    }

    #[inline]
    fn new(ty: &'a Type, bytes: NonNull<[u8]>, flag: usize) -> Result<Self> {
        if bytes.len() < ty.size() {
            return Err(error!(Bounds, "the type takes {} bytes, but there are only {}", ty.size(), bytes.len()));
        }
        Ok(Self { start: bytes.cast(), length: bytes.len() | flag, ty })
    }

    /// Its type.
    #[inline]
    pub fn ty(&self) -> &'a Type {
        self.ty
    }

    /// Whether C may change it.
    #[inline]
    pub fn is_mutable(&self) -> bool {
        self.length & MUTABLE != 0
    }

    /// The address of the first byte.
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// The bytes as they are now.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: these are the parts of a slice borrowed for `'a`, which only an unsafe call can change.
        unsafe { std::slice::from_raw_parts(self.as_ptr(), self.length & !MUTABLE) }
    }
}

impl fmt::Debug for Memory<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes of {}", self.bytes().len(), self.ty)
    }
}
