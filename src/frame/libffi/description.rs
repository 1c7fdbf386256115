//! A call as libffi is told of it, and how its arguments map to a frame.

use std::ptr::null_mut;

use libffi::raw::{self, ffi_abi, ffi_cif, ffi_type};

use crate::abi::How;
use crate::error::{Result, error};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Out,
    In,
}

/// Some bytes of a frame, and the carrier that they travel in.
#[derive(Clone, Copy)]
pub struct Transfer {
    /// The index of one of libffi's arguments. 0 for the result.
    pub carrier: usize,
    /// The offset within the carrier.
    pub within: usize,
    /// The offset within the frame.
    pub frame: usize,
    pub size: usize,
    pub form: Form,
}

/// What a carrier holds of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Bytes,
    /// An integer, widened to a word.
    Widened {
        signed: bool,
    },
    /// The address of a copy.
    Address {
        align: usize,
    },
}

impl Form {
    pub fn of(how: How, align: usize) -> Self {
        match how {
            How::Bytes => Self::Bytes,
            How::SignExtended => Self::Widened { signed: true },
            How::ZeroExtended => Self::Widened { signed: false },
            How::Indirect { .. } => Self::Address { align },
        }
    }
}

impl Transfer {
    /// Moves its bytes from a frame into their carrier, or to the address that stands for it.
    ///
    /// # Safety
    ///
    /// `frame` is the frame, and `carrier` is writable for the size of the carrier.
    #[inline]
    pub unsafe fn store(&self, frame: *const u8, carrier: *mut u8) {
        // SAFETY: the transfer lies within both, and a widened one has a whole word in the carrier.
        unsafe {
            let from = frame.add(self.frame);
            let Form::Widened { signed } = self.form else { return copy(from, carrier.add(self.within), self.size) };
            let word = match (self.size, signed) {
                (1, true) => from.cast::<i8>().read() as isize,
                (1, false) => from.read() as isize,
                (2, true) => from.cast::<i16>().read() as isize,
                (2, false) => from.cast::<u16>().read() as isize,
                (_, true) => from.cast::<i32>().read() as isize,
                (_, false) => from.cast::<u32>().read() as isize,
            };
            carrier.cast::<isize>().write_unaligned(word);
        }
    }

    /// Moves its bytes from their carrier into a frame.
    ///
    /// # Safety
    ///
    /// `frame` is the frame, and `carrier` holds what C put there.
    #[inline]
    pub unsafe fn load(&self, carrier: *const u8, frame: *mut u8) {
        // SAFETY: the transfer lies within both, and C's address leads to a whole value.
        unsafe {
            let from = match self.form {
                Form::Address { .. } => carrier.add(self.within).cast::<*const u8>().read_unaligned(),
                _ => carrier.add(self.within),
            };
            copy(from, frame.add(self.frame), self.size);
        }
    }
}

/// `memcpy`, without a call for the sizes of scalars.
#[inline]
unsafe fn copy(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            8 => to.copy_from_nonoverlapping(from, 8),
            4 => to.copy_from_nonoverlapping(from, 4),
            _ => to.copy_from_nonoverlapping(from, size),
        }
    }
}

/// Owns the `ffi_type`s that libffi does not supply. Moving it does not move them.
#[derive(Default)]
pub struct Types {
    nodes: Vec<Vec<ffi_type>>,
    lists: Vec<Vec<*mut ffi_type>>,
}

impl Types {
    /// A type with the given code. libffi works out the size of a struct only if it is 0.
    pub fn add(&mut self, code: u16, size: usize, alignment: u16, mut elements: Vec<*mut ffi_type>) -> *mut ffi_type {
        elements.push(null_mut());
        let mut node = vec![ffi_type { size, alignment, type_: code, elements: elements.as_mut_ptr() }];
        let address = node.as_mut_ptr();
        self.lists.push(elements);
        self.nodes.push(node);
        address
    }

    pub fn structure(&mut self, elements: Vec<*mut ffi_type>) -> *mut ffi_type {
        self.add(raw::FFI_TYPE_STRUCT, 0, 0, elements)
    }
}

/// One of libffi's own scalar types.
macro_rules! builtin {
    ($name:ident) => {
        &raw mut libffi::raw::$name
    };
}
pub(super) use builtin;

/// What is gathered before libffi is asked to prepare it.
pub struct Draft {
    pub types: Types,
    pub carriers: Vec<*mut ffi_type>,
    /// In the order of their carriers.
    pub arguments: Vec<Transfer>,
    pub result_carrier: *mut ffi_type,
    pub result: Vec<Transfer>,
}

/// A prepared `ffi_cif`, with everything that it points to.
#[repr(C)]
pub struct Description {
    /// First, so that a closure can find the description from it.
    pub cif: ffi_cif,
    pub parts: Draft,
}

// SAFETY: the pointers lead to types that it owns or that are static, and nothing writes to them once prepared.
unsafe impl Send for Description {}
// SAFETY: as above.
unsafe impl Sync for Description {}

impl Draft {
    pub fn new() -> Self {
        let result_carrier = builtin!(ffi_type_void);
        Self {
            types: Types::default(),
            carriers: Vec::new(),
            arguments: Vec::new(),
            result_carrier,
            result: Vec::new(),
        }
    }

    /// `fixed` is the number of carriers before a `...` that libffi has to know of.
    pub fn prepare(mut self, abi: ffi_abi, fixed: Option<usize>) -> Result<Description> {
        let mut cif = ffi_cif::default();
        let (count, carriers) = (self.carriers.len() as u32, self.carriers.as_mut_ptr());
        // SAFETY: every type is well formed, and lives as long as the description.
        let status = unsafe {
            match fixed {
                Some(fixed) => raw::ffi_prep_cif_var(&mut cif, abi, fixed as u32, count, self.result_carrier, carriers),
                None => raw::ffi_prep_cif(&mut cif, abi, count, self.result_carrier, carriers),
            }
        };
        if status != raw::ffi_status_FFI_OK {
            return Err(error!(Unsupported, "libffi refused it with status {status}"));
        }
        Ok(Description { cif, parts: self })
    }
}

/// The size of a type that libffi has prepared.
pub fn size_of_carrier(carrier: *mut ffi_type) -> usize {
    // SAFETY: carriers are libffi's own statics, or are owned by the draft that holds the pointer.
    unsafe { (*carrier).size }
}
