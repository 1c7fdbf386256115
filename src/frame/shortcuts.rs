//! Quicker ways in, which the JIT offers beside the traits that every builder implements.

use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;

use crate::abi::Shape;
use crate::value::Value;
use crate::value::word::{Range, Tagged};

/// The registers that a C function may have left a result in.
#[repr(C)]
pub struct Returned {
    pub word: u64,
    pub float: f64,
}

impl Returned {
    /// The result of a [`ValuesEntry`], which has that `range`.
    #[inline(always)]
    pub fn tagged(self, range: &Range) -> Tagged {
        range.tagged(std::hint::select_unpredictable(range.is_double(), self.float.to_bits(), self.word))
    }
}

/// Where a [`FrameEntry`] leaves the result. One that jumps to the function cannot store it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returns {
    InFrame,
    Word,
    Float,
}

impl Returns {
    /// Finishes a call by storing the result, if the entry has not.
    ///
    /// # Safety
    ///
    /// `frame` is the frame of that call.
    #[inline(always)]
    pub unsafe fn store(self, returned: Returned, frame: *mut u8) {
        let word = std::hint::select_unpredictable(self == Self::Float, returned.float.to_bits(), returned.word);
        if self != Self::InFrame {
            // SAFETY: a frame starts with at least one aligned word for the result.
            unsafe { frame.cast::<u64>().write(word) };
        }
    }
}

/// Calls `function` with the arguments in `frame`. Generated code ignores `context`.
pub type FrameEntry =
    unsafe extern "C-unwind" fn(frame: *mut u8, function: *const c_void, context: *const c_void) -> Returned;

/// Calls `function` with each scalar argument taken straight from
/// `values`, `Pz` as NULL, and the rest from `frame`. A scalar result is returned for
/// [`Returned::tagged`], and any other is stored in the frame. If a value is not exactly what its
/// scalar takes, it calls [`reject`](crate::activity::reject) instead.
///
/// `values` is a reference so that the compiler knows that they do not change, and need not look
/// whether they have to be dropped. Only generated code may read past it.
pub type ValuesEntry =
    unsafe extern "C-unwind" fn(frame: *mut u8, function: *const c_void, values: &Values) -> Returned;

/// The start of a slice of values.
#[repr(transparent)]
pub struct Values([u64; 0]);

impl Values {
    #[inline(always)]
    pub fn of<'a>(values: &'a [Value]) -> &'a Self {
        // SAFETY: it has no size, and a slice of values is aligned enough for it.
        unsafe { &*values.as_ptr().cast() }
    }
}

/// The entry points of a caller, valid while it lives.
#[derive(Clone, Copy)]
pub struct Shortcuts {
    pub from_frame: FrameEntry,
    pub from_values: ValuesEntry,
    pub returns: Returns,
}

/// A request for a function of the `outer` shape that calls `function`, of the `inner` shape.
pub struct Binding<'a> {
    pub outer: &'a Shape,
    pub inner: &'a Shape,
    /// For each inner argument, its slot if it is bound. The slots must outlive the code.
    pub constants: Vec<Option<&'a [u8]>>,
    pub function: *const c_void,
}

/// Code, and what keeps it executable.
pub struct Compiled {
    pub address: usize,
    pub keep: Arc<dyn Any + Send + Sync>,
}
