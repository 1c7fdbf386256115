//! Which Rust type stands for which element.

use std::ffi::{CStr, CString, c_char};

use super::private::{Bank, Position, Sealed};
use super::{Inbound, Native, Outbound};
use crate::error::{Error, Result, error};
use crate::plain::{Class, Plain, order_as};
use crate::target::Target;
use crate::types::{Array, ByteOrder, Int, Kind, Length, Precision, Rank, Role, Storage, Text, Type};
use crate::value::same_layout;

/// A Rust type with the layout of a C type, for use behind a reference or in [`ByValue`].
///
/// # Safety
///
/// The type is `#[repr(C)]`, [`c_type`](Self::c_type) describes it, and whatever C stores in its
/// members is a valid value of them.
pub unsafe trait CType: Copy + 'static {
    /// The C type, such as `"x:Nd y:Nd".parse()`. The names of members do not matter.
    fn c_type() -> Result<Type>;
}

// SAFETY: any bytes are a valid number or raw pointer.
unsafe impl<T: Plain> CType for T {
    fn c_type() -> Result<Type> {
        let (order, target) = (ByteOrder::Native, Target::HOST);
        let rank = Rank::of_size(size_of::<T>()).expect("a plain type has the size of an integer");
        match T::CLASS {
            Class::Signed | Class::Unsigned => {
                Ok(Type::int(Int::with_sign(rank, T::CLASS == Class::Signed, target), target))
            }
            Class::Float => {
                Type::float(if rank == Rank::Bits32 { Precision::Single } else { Precision::Double }, order, target)
            }
            Class::Address => Ok(Type::address(Role::Data, order, target)),
        }
    }
}

// SAFETY: Rust's arrays are laid out as C's.
unsafe impl<T: CType, const N: usize> CType for [T; N] {
    fn c_type() -> Result<Type> {
        T::c_type()?.array(Length::Fixed(N))
    }
}

fn is<T: CType>(ty: &Type) -> bool {
    let Ok((ours, theirs)) = T::c_type().and_then(|ours| Ok((ours, ty.clone().complete()?))) else { return false };
    ours.size() == size_of::<T>() && theirs.align() <= align_of::<T>() && same_layout(&ours, &theirs)
}

/// A struct or union that is passed or returned by value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct ByValue<T>(pub T);

/// Implements the traits for a type that borrows nothing.
macro_rules! by_copy {
    ([$($generics:tt)*] $ty:ty as $raw:ty, $bank:expr, $fits:expr, $into:expr, $from:expr) => {
        impl<$($generics)*> Sealed for $ty {}

        impl<$($generics)*> Native for $ty {
            type At<'a> = Self;
            type Raw = $raw;
            const BANK: Bank = $bank;

            fn fits(ty: &Type, position: Position) -> bool {
                $fits(ty, position)
            }
        }

        impl<$($generics)*> Outbound for $ty {
            #[inline(always)]
            fn into_raw(value: Self) -> $raw {
                $into(value)
            }
        }

        impl<$($generics)*> Inbound for $ty {
            #[inline(always)]
            unsafe fn from_raw<'a>(raw: $raw) -> Result<Self::At<'a>> {
                Ok($from(raw))
            }
        }
    };
    (in $bank:expr; $([$($generics:tt)*] $ty:ty),+) => {$(
        by_copy!([$($generics)*] $ty as Self, $bank, plain_fits::<Self>, std::convert::identity, std::convert::identity);
    )+};
}

/// A string that we are to free would leak as a bare address.
fn is_ours_to_free(ty: &Type, position: Position) -> bool {
    position == Position::CallResult && matches!(ty.kind(), Kind::Text(Text { storage: Storage::Managed { .. }, .. }))
}

fn plain_fits<T: Plain>(ty: &Type, position: Position) -> bool {
    (order_as::<T>(ty).is_some() && !is_ours_to_free(ty, position)) || (T::CLASS == Class::Address && ty.decays())
}

by_copy!(in Bank::Int; [] i8, [] i16, [] i32, [] i64, [] isize, [] u8, [] u16, [] u32, [] u64, [] usize, [T: 'static] *const T, [T: 'static] *mut T);
by_copy!(in Bank::Float; [] f32, [] f64);
by_copy!(in Bank::Planned; [] i128, [] u128);
by_copy!([] bool as u8, Bank::Int, |ty: &Type, _| ty.as_int().is_some_and(|int| int.rank == Rank::Bool), u8::from, |raw| raw != 0);
by_copy!(
    []() as (),
    Bank::Nothing,
    |ty: &Type, _| matches!(ty.kind(), Kind::Void),
    std::convert::identity,
    std::convert::identity
);
by_copy!([T: CType] ByValue<T> as T, Bank::Planned, |ty: &Type, _| !ty.decays() && is::<T>(ty), |value: Self| value.0, ByValue);

/// Implements the traits for a type that C sees as a pointer, and for `Option` of it.
macro_rules! by_address {
    ([$($generics:tt)*] $ty:ty, $at:ty as $raw:ty, $fits:expr, $into:expr $(, $from:expr)?) => {
        by_address!(@native [$($generics)*] $ty, $at as $raw, $fits, $into);
        by_address!(@native [$($generics)*] Option<$ty>, Option<$at> as $raw, $fits,
            |value: Option<_>| value.map_or(std::ptr::null_mut(), <$ty>::into_raw));
        by_address!(@inbound [$($generics)*] $ty, $raw $(, $from)?);
    };
    (@native [$($generics:tt)*] $ty:ty, $at:ty as $raw:ty, $fits:expr, $into:expr) => {
        impl<$($generics)*> Sealed for $ty {}

        impl<$($generics)*> Native for $ty {
            type At<'a> = $at;
            type Raw = *mut $raw;
            const BANK: Bank = Bank::Int;

            fn fits(ty: &Type, position: Position) -> bool {
                $fits(ty, position)
            }
        }

        impl<$($generics)*> Outbound for $ty {
            #[inline(always)]
            fn into_raw(value: Self::At<'_>) -> *mut $raw {
                $into(value)
            }
        }
    };
    (@inbound [$($generics:tt)*] $ty:ty, $raw:ty) => {};
    (@inbound [$($generics:tt)*] $ty:ty, $raw:ty, $from:expr) => {
        impl<$($generics)*> Inbound for $ty {
            #[inline(always)]
            unsafe fn from_raw<'a>(raw: *mut $raw) -> Result<Self::At<'a>> {
                if raw.is_null() || !raw.is_aligned() {
                    return Err(no_reference(raw.addr()));
                }
                // SAFETY: it is aligned and not null, and the caller vouches for what is there.
                Ok(unsafe { $from(raw) })
            }
        }

        impl<$($generics)*> Inbound for Option<$ty> {
            #[inline(always)]
            unsafe fn from_raw<'a>(raw: *mut $raw) -> Result<Self::At<'a>> {
                // SAFETY: the caller's promise is the same.
                (!raw.is_null()).then(|| unsafe { <$ty>::from_raw(raw) }).transpose()
            }
        }
    };
}

#[cold]
fn no_reference(address: usize) -> Error {
    match address {
        0 => error!(Value, "C gave NULL for a Rust reference").with_hint("take an `Option` of it"),
        _ => error!(Value, "C gave the misaligned address {address:#x} for a Rust reference")
            .with_hint("take a raw pointer"),
    }
}

fn is_untyped(ty: &Type) -> bool {
    match ty.kind() {
        Kind::Address(address) => address.role != Role::Code && address.order == ByteOrder::Native,
        Kind::Pointer(to) => matches!(to.kind(), Kind::Void),
        _ => false,
    }
}

/// What an argument of type `ty` points to.
fn pointee(ty: &Type) -> Option<&Type> {
    match ty.kind() {
        Kind::Pointer(to) | Kind::Reference { to, .. } => Some(to),
        _ => ty.decays().then_some(ty),
    }
}

fn is_written(ty: &Type) -> bool {
    matches!(ty.kind(), Kind::Reference { output_only: true, .. } | Kind::Text(Text { storage: Storage::Buffer, .. }))
}

fn mutable_fits<T: CType>(ty: &Type, position: Position) -> bool {
    // What a callback finds in a `Pu` may be a `Userdata`, which is no address.
    let is_userdata = matches!(ty.kind(), Kind::Address(address) if address.role == Role::Userdata);
    (is_untyped(ty) && !(is_userdata && position == Position::CallbackArgument)) || pointee(ty).is_some_and(is::<T>)
}

fn mutable_slice_fits<T: CType>(ty: &Type, _: Position) -> bool {
    match (ty.kind(), pointee(ty).map(Type::kind)) {
        (Kind::Pointer(to), _) if is::<T>(to) => true,
        (_, Some(Kind::Array(Array { element, length: Length::Flexible | Length::Variable }))) => is::<T>(element),
        (Kind::Text(Text { storage: Storage::Buffer, .. }), _) => size_of::<T>() == 1,
        _ => is_untyped(ty),
    }
}

fn c_str_fits(ty: &Type, position: Position) -> bool {
    match ty.kind() {
        Kind::Text(text) if *text == Text { storage: text.storage.clone(), ..Text::LENT } => match text.storage {
            Storage::Lent => true,
            Storage::Unmanaged => matches!(position, Position::CallResult | Position::CallbackArgument),
            Storage::Managed { .. } => position == Position::CallbackArgument,
            _ => false,
        },
        Kind::Pointer(to) => to.as_int().is_some() && to.size() == 1,
        _ => false,
    }
}

fn c_string_fits(ty: &Type, _: Position) -> bool {
    matches!(ty.kind(), Kind::Text(text) if *text == Text { storage: Storage::Unmanaged, ..Text::LENT })
}

fn malloc_copy(text: CString) -> *mut c_char {
    let bytes = text.as_bytes_with_nul();
    // SAFETY: `malloc` has no preconditions.
    let copy = unsafe { libc::malloc(bytes.len()) }.cast::<u8>();
    if copy.is_null() {
        std::alloc::handle_alloc_error(std::alloc::Layout::for_value(bytes));
    }
    // SAFETY: the block is new, and as long as the bytes.
    unsafe { copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    copy.cast()
}

by_address!([] &CStr, &'a CStr as c_char, c_str_fits, |text: &CStr| text.as_ptr().cast_mut(), CStr::from_ptr);
by_address!([] CString, CString as c_char, c_string_fits, malloc_copy);
by_address!([T: CType] &mut T, &'a mut T as T, mutable_fits::<T>, std::ptr::from_mut, |raw: *mut T| &mut *raw);
by_address!([T: CType] &mut [T], &'a mut [T] as T, mutable_slice_fits::<T>, <[T]>::as_mut_ptr);
by_address!([T: CType] &T, &'a T as T, |ty, at| !is_written(ty) && mutable_fits::<T>(ty, at),
    |value: &T| std::ptr::from_ref(value).cast_mut(), |raw: *mut T| &*raw);
by_address!([T: CType] &[T], &'a [T] as T, |ty, at| !is_written(ty) && mutable_slice_fits::<T>(ty, at),
    |items: &[T]| items.as_ptr().cast_mut());
