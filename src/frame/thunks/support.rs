//! What the generated thunks are made of. Offsets and sizes come from a shape's own frame.
#![allow(dead_code, reason = "which of these are used depends on the shapes that are listed")]

use std::mem::MaybeUninit;

use once_cell::race::OnceBox;

use super::recipe::Piece;
use crate::frame::Router;
use crate::frame::shortcuts::FrameEntry;
pub use crate::frame::shortcuts::Returned;
pub(crate) use crate::types::Scalar;
use crate::value::Value;

#[cfg(target_arch = "aarch64")]
pub type Vector = std::arch::aarch64::float64x2_t;
#[cfg(target_arch = "x86_64")]
pub type Vector = std::arch::x86_64::__m128;

pub type Address = *const std::ffi::c_void;

/// A `ValuesEntry`, with a pointer that may be read past.
pub type FromValues = unsafe extern "C-unwind" fn(frame: *mut u8, function: Address, values: Address) -> Returned;

/// The thunks of one recipe.
#[derive(Clone, Copy)]
pub struct Call {
    pub thunk: FrameEntry,
    /// The arguments and result of each listed signature that has only scalars, and its own thunk.
    pub scalars: &'static [(&'static [Scalar], Option<Scalar>, FromValues)],
}

/// The address of a thunk that C calls.
#[derive(Clone, Copy)]
pub struct Code(pub Address);

// SAFETY: it points to code, which never changes.
unsafe impl Send for Code {}
// SAFETY: as for `Send`.
unsafe impl Sync for Code {}

/// Set before any thunk's address is handed out. This crate has one router.
pub static ROUTER: OnceBox<Router> = OnceBox::new();

/// Room for copies of arguments that travel by address.
#[repr(align(16))]
pub struct Scratch<const N: usize>(MaybeUninit<[u8; N]>);

impl<const N: usize> Scratch<N> {
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    pub fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

/// With constant scalars, this compiles to a check of each value and a direct call.
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn from_values<const N: usize>(
    function: Address,
    values: Address,
    arguments: [Scalar; N],
    result: Option<Scalar>,
    thunk: FrameEntry,
) -> Returned {
    #[repr(C)]
    struct Frame<const N: usize>(u64, [u64; N]);
    let mut frame = Frame(0, [0; N]);
    // SAFETY: there is a value for each scalar, and the thunk's frame is a word for each, after the result.
    unsafe {
        for (index, (scalar, slot)) in arguments.iter().zip(&mut frame.1).enumerate() {
            let Some(word) = scalar.accept(&*values.cast::<Value>().add(index)) else {
                crate::activity::reject();
                return Returned { word: 0, float: 0.0 };
            };
            *slot = word;
        }
        let frame = (&raw mut frame).cast();
        thunk(frame, function, std::ptr::null());
        let word = result.map_or(0, |scalar| scalar.tagged(frame).payload);
        Returned { word, float: f64::from_bits(word) }
    }
}

#[inline]
pub unsafe fn route(code: Code, userdata: Address, frame: *mut u8) {
    if let Some(router) = ROUTER.get() {
        // SAFETY: the thunk at `code` has filled a frame of its shape.
        unsafe { router(code.0, userdata, frame) }
    }
}

#[inline]
pub unsafe fn get<T>(frame: *mut u8, offset: usize) -> T {
    // SAFETY: the frame has a `T` there.
    unsafe { frame.add(offset).cast::<T>().read_unaligned() }
}

#[inline]
pub unsafe fn put<T>(frame: *mut u8, offset: usize, value: T) {
    // SAFETY: the frame has room for a `T` there.
    unsafe { frame.add(offset).cast::<T>().write_unaligned(value) }
}

/// Gives `to`.
#[inline]
pub unsafe fn copied(from: *mut u8, to: *mut u8, size: usize) -> *mut u8 {
    // SAFETY: both have `size` bytes, and only one of them is in the frame.
    unsafe { to.copy_from_nonoverlapping(from, size) };
    to
}

#[inline]
pub unsafe fn gather<T>(frame: *mut u8, pieces: &[Piece]) -> MaybeUninit<T> {
    let mut value = MaybeUninit::<T>::zeroed();
    for &(offset, within, size) in pieces {
        // SAFETY: a piece lies within the frame and within its operand.
        unsafe { copied(frame.add(offset), value.as_mut_ptr().cast::<u8>().add(within), size) };
    }
    value
}

#[inline]
pub unsafe fn scatter<T>(frame: *mut u8, pieces: &[Piece], mut value: MaybeUninit<T>) {
    for &(offset, within, size) in pieces {
        // SAFETY: as in `gather`.
        unsafe { copied(value.as_mut_ptr().cast::<u8>().add(within), frame.add(offset), size) };
    }
}
