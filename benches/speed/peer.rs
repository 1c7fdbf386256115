//! The peers: Python, and libffi as its own users drive it, with a prepared cif and an array of
//! pointers to the arguments.

use std::ffi::{c_char, c_void};
use std::process::Command;

use libffi::middle::{Cif, Type};

/// A Rust type that libffi has a description of.
pub trait Described: Copy {
    fn ffi() -> Type;
}

macro_rules! described {
    ($($ty:ty => $ffi:ident),+) => {$(
        impl Described for $ty {
            fn ffi() -> Type {
                Type::$ffi()
            }
        }
    )+};
}

described!(() => void, i8 => i8, u8 => u8, i16 => i16, u16 => u16, i32 => i32, u32 => u32, i64 => i64, u64 => u64);
described!(f32 => f32, f64 => f64, *const c_char => pointer, *const c_void => pointer);

/// `ffi_call`, with a result slot of at least the size that it writes.
#[inline(always)]
pub unsafe fn ffi_call<R: Copy>(cif: &Cif, function: *const c_void, arguments: &mut [*mut c_void]) -> R {
    let mut result = std::mem::MaybeUninit::<[u128; 4]>::uninit();
    unsafe {
        let function = std::mem::transmute::<*const c_void, Option<unsafe extern "C" fn()>>(function);
        libffi::raw::ffi_call(cif.as_raw_ptr(), function, result.as_mut_ptr().cast(), arguments.as_mut_ptr());
        result.as_ptr().cast::<R>().read()
    }
}

/// The address of a temporary, for an array of arguments.
#[inline(always)]
pub fn at<T>(argument: &T) -> *mut c_void {
    std::ptr::from_ref(argument).cast_mut().cast()
}

/// Defines `#[repr(C)]` structs, each with the text of its type.
macro_rules! structs {
    ($($name:ident($($ty:ty),+) $layout:literal;)+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(C)]
        pub struct $name($(pub $ty),+);

        unsafe impl sigcall::typed::CType for $name {
            fn c_type() -> sigcall::Result<sigcall::Type> {
                $layout.parse()
            }
        }
    )+};
}

pub(crate) use structs;

/// The Python that `PYTHON` names, or else the system's, which its package of NumPy is for.
pub fn python() -> Command {
    Command::new(std::env::var_os("PYTHON").unwrap_or("/usr/bin/python3".into()))
}
