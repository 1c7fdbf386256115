//! Rust types that stand for C arguments and results, in typed calls and typed callbacks.
//!
//! They are checked against a signature once, and then need no conversion.
//!
//! | Rust | Elements |
//! |---|---|
//! | `i8` to `u128`, `isize`, `usize` | An integer, enum or bitfield group of that size and sign |
//! | `f32`, `f64`, `bool`, `()` | `Nf`, `Nd`, `Ib`, no result |
//! | `*const T`, `*mut T` | Any pointer, string, array or `r` or `o` element, as an address |
//! | `&CStr`, `Option<&CStr>` | A string that nobody frees |
//! | `CString`, `Option<CString>` | An `Scu` that goes to C: it gets a `malloc` copy |
//! | `&T`, `&mut T`, and `Option` of them | `T` with `r` or `o`, `*T`, an array, or `Ip`, for a [`CType`] |
//! | `&[T]`, `&mut [T]` | An array with no fixed length, `*T`, `Sb` or `Ip`, going to C |
//! | [`ByValue<T>`] | A struct or union |
//! | [`Userdata<T>`](crate::Userdata) | `Pu` |
//!
//! `Pz` and `Pj` take no Rust argument. An `o` does: the place to write to.
#![allow(unsafe_code)]

mod natives;
mod slots;
mod tuples;

pub use natives::{ByValue, CType};
pub(crate) use slots::{Slots, current_context, promote_in_place};
pub use tuples::{CallArguments, CallbackArguments, TypedFn, TypedFnMut};

use crate::error::{Error, Result};
use crate::types::Type;

pub(crate) mod private {
    /// The register that a value travels in by itself.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Bank {
        Int,
        Float,
        /// `void`.
        Nothing,
        /// Only a plan can tell where it travels.
        Planned,
    }

    /// Where a value stands in a call.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Position {
        CallArgument,
        CallResult,
        CallbackArgument,
        CallbackResult,
    }

    pub trait Sealed {}
}

use private::{Bank, Position, Sealed};

/// A Rust type that C can take or give as it is.
pub trait Native: Sealed {
    /// The same type, borrowing for `'a`.
    type At<'a>;

    /// What C sees.
    #[doc(hidden)]
    type Raw: Copy;

    #[doc(hidden)]
    const BANK: Bank;

    #[doc(hidden)]
    fn fits(ty: &Type, position: Position) -> bool;
}

/// A [`Native`] type that can go to C: an argument of a call, or the result of a callback.
pub trait Outbound: Native {
    #[doc(hidden)]
    fn into_raw(value: Self::At<'_>) -> Self::Raw;
}

/// A [`Native`] type that can come from C: the result of a call, or an argument of a callback.
pub trait Inbound: Native {
    /// # Safety
    ///
    /// `raw` came from C, and what it points to is valid for `'a`.
    #[doc(hidden)]
    unsafe fn from_raw<'a>(raw: Self::Raw) -> Result<Self::At<'a>>;
}

/// What a typed closure returns: an [`Outbound`] value, or a `Result` of one.
pub trait Reply {
    #[doc(hidden)]
    type Native: Outbound;

    #[doc(hidden)]
    fn into_reply(self) -> Result<<Self::Native as Native>::Raw>;
}

impl<T: Outbound<At<'static> = T>> Reply for T {
    type Native = T;

    #[inline(always)]
    fn into_reply(self) -> Result<T::Raw> {
        Ok(T::into_raw(self))
    }
}

impl<T: Outbound<At<'static> = T>, E: Into<Box<dyn std::error::Error + Send + Sync>>> Reply for Result<T, E> {
    type Native = T;

    #[inline(always)]
    fn into_reply(self) -> Result<T::Raw> {
        Ok(T::into_raw(self.map_err(Error::host)?))
    }
}
