//! Keeps the compiler from costing a call more than the call itself takes.
#![allow(unsafe_code)]

use std::mem::{ManuallyDrop, MaybeUninit};

use crate::error::Result;

/// Moves a value that a callee has just written, a word at a time. The compiler would use wider loads,
/// and a wide load of what narrow stores just wrote stalls the processor for longer than a call takes.
#[inline(always)]
pub fn by_words<T>(value: T) -> T {
    const WORD: usize = size_of::<usize>();
    if align_of::<T>() < WORD || size_of::<T>() > 16 * WORD {
        return value;
    }
    let (value, mut moved) = (ManuallyDrop::new(value), MaybeUninit::<T>::uninit());
    let (from, to) = ((&raw const value).cast::<MaybeUninit<usize>>(), moved.as_mut_ptr().cast::<MaybeUninit<usize>>());
    // SAFETY: this moves every byte, initialised or not, and the original is not dropped.
    unsafe {
        for nth in 0..size_of::<T>() / WORD {
            to.add(nth).write(from.add(nth).read_volatile());
        }
        moved.assume_init()
    }
}

/// The value that `make` writes. Values are made where they will stay, for the same reason.
///
/// # Safety
///
/// `make` initialises its argument unless it fails.
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn made<T>(make: impl FnOnce(&mut MaybeUninit<T>) -> Result<()>) -> Result<T> {
    let mut value = MaybeUninit::uninit();
    make(&mut value)?;
    // SAFETY: passed on to the caller.
    Ok(by_words(unsafe { value.assume_init() }))
}

/// Appends the value that `make` writes.
///
/// # Safety
///
/// As for [`made`].
#[inline(always)]
pub unsafe fn append<T>(values: &mut Vec<T>, make: impl FnOnce(&mut MaybeUninit<T>) -> Result<()>) -> Result<()> {
    values.reserve(1);
    make(&mut values.spare_capacity_mut()[0])?;
    // SAFETY: passed on to the caller.
    unsafe { values.set_len(values.len() + 1) };
    Ok(())
}

/// Marks a branch as the one to jump to, so that the common case runs straight through.
#[cold]
#[inline(always)]
pub fn out_of_line() {}
