//! Tuples of [`Native`] types as argument lists, and closures that take them.

use std::any::type_name;
use std::ffi::c_void;

use super::private::{Bank, Position, Sealed};
use super::{Inbound, Native, Outbound};
use crate::error::Result;
use crate::types::Type;

/// What is known of a [`Native`] type at run time.
#[derive(Clone, Copy)]
pub struct Described {
    pub name: fn() -> &'static str,
    pub bank: Bank,
    pub fits: fn(&Type, Position) -> bool,
}

impl Described {
    pub const fn of<T: Native>() -> Self {
        Self { name: type_name::<T>, bank: T::BANK, fits: T::fits }
    }
}

pub trait Tuple {
    type At<'a>;
    /// The same tuple as C sees it.
    type Raw: Copy;
    const ITEMS: &'static [Described];
}

/// A tuple of up to 16 [`Outbound`] types: the arguments of a typed call.
pub trait CallArguments: Tuple + Sealed {
    /// # Safety
    ///
    /// `function` is a C function of exactly these types, in the default convention.
    #[doc(hidden)]
    unsafe fn call_directly<R>(arguments: Self::At<'_>, function: *const c_void) -> R;

    /// # Safety
    ///
    /// There is an offset for each argument, and room for it there.
    #[doc(hidden)]
    unsafe fn write(arguments: Self::At<'_>, frame: *mut u8, offsets: &[u32]);

    /// # Safety
    ///
    /// From `start` on, there are whole words for each argument in turn.
    #[doc(hidden)]
    unsafe fn write_in_turn(arguments: Self::At<'_>, start: *mut u8);
}

/// A tuple of up to 16 [`Inbound`] types: the arguments of a typed closure.
pub trait CallbackArguments: Tuple + Sealed {
    /// # Safety
    ///
    /// There is an offset for each argument, and a value of its type there.
    #[doc(hidden)]
    unsafe fn read(frame: *const u8, offsets: &[u32]) -> Self::Raw;

    /// # Safety
    ///
    /// Each argument has a bank, and fits in the low bytes of the next word of it.
    #[doc(hidden)]
    unsafe fn take(ints: &[u64], floats: &[u64]) -> Self::Raw;

    /// # Safety
    ///
    /// As for [`Inbound::from_raw`].
    #[doc(hidden)]
    unsafe fn from_raw<'a>(raw: Self::Raw) -> Result<Self::At<'a>>;
}

/// An `FnMut` closure whose arguments are `A`. It cannot keep what they borrow.
pub trait TypedFnMut<A: CallbackArguments, R> {
    #[doc(hidden)]
    fn run_mut(&mut self, arguments: A::At<'_>) -> R;
}

/// An `Fn` closure whose arguments are `A`. It cannot keep what they borrow.
pub trait TypedFn<A: CallbackArguments, R> {
    #[doc(hidden)]
    fn run(&self, arguments: A::At<'_>) -> R;
}

macro_rules! tuple {
    ($($T:ident $index:tt)*) => {
        impl<$($T: Native),*> Tuple for ($($T,)*) {
            type At<'a> = ($($T::At<'a>,)*);
            type Raw = ($($T::Raw,)*);
            const ITEMS: &'static [Described] = &[$(Described::of::<$T>()),*];
        }

        #[allow(unused, clippy::unused_unit)]
        impl<$($T: Outbound),*> CallArguments for ($($T,)*) {
            #[inline(always)]
            unsafe fn call_directly<R>(arguments: Self::At<'_>, function: *const c_void) -> R {
                // SAFETY: the caller vouches for the function's type.
                unsafe {
                    let function = std::mem::transmute::<*const c_void, unsafe extern "C-unwind" fn($($T::Raw),*) -> R>(function);
                    function($($T::into_raw(arguments.$index)),*)
                }
            }

            #[inline(always)]
            unsafe fn write(arguments: Self::At<'_>, frame: *mut u8, offsets: &[u32]) {
                // SAFETY: the caller vouches for the offsets.
                unsafe {$(
                    let slot = frame.add(*offsets.get_unchecked($index) as usize);
                    slot.cast::<$T::Raw>().write_unaligned($T::into_raw(arguments.$index));
                )*}
            }

            #[inline(always)]
            unsafe fn write_in_turn(arguments: Self::At<'_>, mut start: *mut u8) {
                // SAFETY: the caller vouches for the room.
                unsafe {$(
                    start.cast::<$T::Raw>().write_unaligned($T::into_raw(arguments.$index));
                    start = start.add(size_of::<$T::Raw>().next_multiple_of(8));
                )*}
            }
        }

        #[allow(unused, clippy::unused_unit)]
        impl<$($T: Inbound),*> CallbackArguments for ($($T,)*) {
            #[inline(always)]
            unsafe fn read(frame: *const u8, offsets: &[u32]) -> Self::Raw {
                // SAFETY: the caller vouches for the offsets.
                unsafe { ($(frame.add(*offsets.get_unchecked($index) as usize).cast::<$T::Raw>().read_unaligned(),)*) }
            }

            #[inline(always)]
            unsafe fn take(ints: &[u64], floats: &[u64]) -> Self::Raw {
                let (mut ints, mut floats) = (ints.iter(), floats.iter());
                // SAFETY: the caller vouches that there are enough words, and that each holds its value.
                unsafe {($({
                    let word = if $T::BANK == Bank::Int { ints.next() } else { floats.next() };
                    std::ptr::from_ref(word.unwrap_unchecked()).cast::<$T::Raw>().read_unaligned()
                },)*)}
            }

            #[inline(always)]
            unsafe fn from_raw<'a>(raw: Self::Raw) -> Result<Self::At<'a>> {
                // SAFETY: the caller's promise is the same.
                unsafe { Ok(($($T::from_raw(raw.$index).map_err(|error| super::slots::in_argument(error, $index))?,)*)) }
            }
        }

        // The first bound lets the compiler infer the types, and the second makes their borrows short.
        #[allow(unused)]
        impl<Closure, R, $($T: Inbound),*> TypedFn<($($T,)*), R> for Closure
        where
            Closure: Fn($($T),*) -> R + for<'a> Fn($($T::At<'a>),*) -> R,
        {
            #[inline(always)]
            fn run<'a>(&self, arguments: ($($T::At<'a>,)*)) -> R {
                #[inline(always)]
                fn run<R, $($T),*>(closure: impl Fn($($T),*) -> R, arguments: ($($T,)*)) -> R {
                    closure($(arguments.$index),*)
                }
                run(self, arguments)
            }
        }

        #[allow(unused)]
        impl<Closure, R, $($T: Inbound),*> TypedFnMut<($($T,)*), R> for Closure
        where
            Closure: FnMut($($T),*) -> R + for<'a> FnMut($($T::At<'a>),*) -> R,
        {
            #[inline(always)]
            fn run_mut<'a>(&mut self, arguments: ($($T::At<'a>,)*)) -> R {
                #[inline(always)]
                fn run<R, $($T),*>(mut closure: impl FnMut($($T),*) -> R, arguments: ($($T,)*)) -> R {
                    closure($(arguments.$index),*)
                }
                run(self, arguments)
            }
        }
    };
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($done:tt)*] $T:ident $index:tt $($rest:tt)*) => {
        tuple!($($done)* $T $index);
        tuples!(@sealed $($done)* $T $index);
        tuples!([$($done)* $T $index] $($rest)*);
    };
    (@sealed $($T:ident $index:tt)*) => {
        impl<$($T),*> Sealed for ($($T,)*) {}
    };
}

tuple!();
tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);
