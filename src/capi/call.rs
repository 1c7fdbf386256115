//! Calls, from an array of pointers or from a frame.

use std::ffi::{CString, c_uint, c_void};
use std::mem::{MaybeUninit, transmute};
use std::sync::{Arc, OnceLock};

use super::signature::{as_c_sees, sigcall_signature};
use super::status::{guard, sigcall_status};
use super::{answer, given, is_null, sigcall_fn};
use crate::abi::Shape;
use crate::activity;
use crate::error::{Result, error};
use crate::frame::Builder;
use crate::frame::shortcuts::{Compiled, FrameEntry, Returns};
use crate::frame::storage::SmallFrame;
use crate::function::Prepared;
use crate::types::{Signature, Type};
use crate::value::promote;

/// For `sigcall_invoke` alone. Generated code ignores the last parameter.
pub type sigcall_pointers_entry = unsafe extern "C-unwind" fn(
    result: *mut c_void,
    function: sigcall_fn,
    arguments: *const *mut c_void,
    context: *const c_void,
);

/// For `sigcall_invoke_frame` alone.
pub type sigcall_frame_entry =
    unsafe extern "C-unwind" fn(frame: *mut c_void, function: sigcall_fn, context: *const c_void) -> sigcall_registers;

/// For `sigcall_invoke_frame` alone: the registers that a function may have left its result in.
#[repr(C)]
pub struct sigcall_registers {
    pub word: u64,
    pub real: f64,
}

/// The entry points of one signature, for `sigcall_invoke` and `sigcall_invoke_frame`. It may be
/// copied, and is valid until the signature is freed. Its members are not for other use.
#[repr(C)]
pub struct sigcall_invoker {
    pub from_pointers: sigcall_pointers_entry,
    pub from_frame: sigcall_frame_entry,
    pub context: *const c_void,
    /// Where `from_frame` leaves the result: 0 in the frame, 1 in `word` and 2 in `real`.
    pub returns: c_uint,
}

/// All that the calls of one signature need.
#[repr(C)]
pub(super) struct Calls {
    /// First, so that one context serves both entries.
    pub prepared: Prepared,
    from_pointers: sigcall_pointers_entry,
    /// Keeps `from_pointers` executable.
    _code: Option<Compiled>,
    pub offsets: Box<[usize]>,
    /// Each parameter before any promotion.
    pub declared: Box<[Type]>,
    pub shape: Shape,
    pub builder: Builder,
    /// Its spelling and its builder's name, made when C first asks.
    pub texts: OnceLock<[CString; 2]>,
}

impl Calls {
    pub fn new(signature: Signature, builder: &Builder) -> Result<Self> {
        let shape = Shape::new(&signature)?;
        let declared: Box<[Type]> = signature.params().iter().map(|param| as_c_sees(param.ty())).collect();
        let prepared = Prepared::new(signature, builder, None)?;
        let promotes = declared.iter().zip(shape.arguments()).any(|(ty, slot)| ty.size() != slot.ty.size());
        let code = (!promotes).then(|| builder.compile(|builder| builder.compile_from_pointers(&shape))).flatten();
        let from_pointers = code.as_ref().map_or(through_frame as sigcall_pointers_entry, |code| {
            // SAFETY: the code takes the first three parameters, and one more in a register does it no harm.
            unsafe { transmute(std::ptr::with_exposed_provenance::<c_void>(code.address)) }
        });
        let offsets = shape.arguments().iter().map(|slot| slot.offset).collect();
        Ok(Self {
            prepared,
            from_pointers,
            _code: code,
            offsets,
            declared,
            shape,
            builder: builder.clone(),
            texts: OnceLock::new(),
        })
    }

    fn context(&self) -> *const c_void {
        std::ptr::from_ref(self).cast()
    }
}

fn address_of(function: sigcall_fn) -> *const c_void {
    function.map_or(std::ptr::null(), |function| function as *const c_void)
}

/// The [`sigcall_pointers_entry`] of any signature. It also takes NULL for the result.
unsafe extern "C-unwind" fn through_frame(
    result: *mut c_void,
    function: sigcall_fn,
    arguments: *const *mut c_void,
    calls: *const c_void,
) {
    let mut small = SmallFrame::new();
    // SAFETY: the context is this signature's. C passes a pointer to each argument and room for the
    // result, of which exactly the declared bytes are touched, and vouches for the call.
    unsafe {
        let calls = &*calls.cast::<Calls>();
        let frame = calls.prepared.frame.place(&mut small);
        for (index, (ty, slot)) in calls.declared.iter().zip(calls.shape.arguments()).enumerate() {
            let (from, to) = (arguments.add(index).read().cast::<u8>(), frame.start.add(slot.offset));
            if ty.size() == slot.ty.size() {
                copy(from, to, ty.size());
            } else {
                to.cast::<u64>().write(0);
                copy(from, to, ty.size());
                promote(ty, std::slice::from_raw_parts_mut(to, slot.ty.size()));
            }
        }
        calls.prepared.call_frame(address_of(function), frame.start);
        if !result.is_null() {
            copy(frame.start, result.cast(), calls.shape.result().size());
        }
    }
}

/// Copies exactly `size` bytes, and the usual sizes with no call of `memcpy`.
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: the caller vouches for that many bytes at both places.
    unsafe {
        match size {
            8 => to.cast::<MaybeUninit<u64>>().write_unaligned(from.cast::<MaybeUninit<u64>>().read_unaligned()),
            4 => to.cast::<MaybeUninit<u32>>().write_unaligned(from.cast::<MaybeUninit<u32>>().read_unaligned()),
            _ => to.copy_from_nonoverlapping(from, size),
        }
    }
}

/// Runs the C function of a call, and reports any callback that failed during it.
#[inline(always)]
fn reporting(c_function: impl FnOnce()) -> sigcall_status {
    #[cold]
    #[inline(never)]
    fn settle() -> sigcall_status {
        guard(activity::settle_and_raise)
    }
    activity::call(c_function);
    if activity::needs_settling() { settle() } else { sigcall_status::SIGCALL_OK }
}

#[cold]
#[inline(never)]
fn refuse(name: &str) -> sigcall_status {
    guard(|| Err(is_null(name)))
}

/// Calls `function` as `ffi_call` does. `arguments` has a pointer to the value of each parameter.
/// Exactly the bytes of each argument are read, and exactly those of the result are written.
/// `result` may be NULL, to discard it. `errno` is as the function leaves it.
///
/// If a callback's handler fails meanwhile, the function still runs to its end and its result is
/// stored, and the status is `SIGCALL_ERROR_CALLBACK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_call(
    signature: Option<&sigcall_signature>,
    function: sigcall_fn,
    result: *mut c_void,
    arguments: *const *mut c_void,
) -> sigcall_status {
    let Some(sigcall_signature(calls)) = signature else { return refuse("signature") };
    if function.is_none() {
        return refuse("function");
    }
    if arguments.is_null() && !calls.offsets.is_empty() {
        return refuse("arguments");
    }
    let discards = result.is_null() && calls.shape.result().size() > 0;
    let entry = if discards { through_frame } else { calls.from_pointers };
    // SAFETY: C vouches for the call.
    reporting(|| unsafe { entry(result, function, arguments, calls.context()) })
}

/// Calls `function` with the arguments in `frame`, and stores the result at its start.
/// `sigcall_signature_describe` tells the layout. Otherwise it is as `sigcall_call`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_call_frame(
    signature: Option<&sigcall_signature>,
    function: sigcall_fn,
    frame: *mut c_void,
) -> sigcall_status {
    let Some(sigcall_signature(calls)) = signature else { return refuse("signature") };
    if function.is_none() || frame.is_null() {
        return refuse(if frame.is_null() { "frame" } else { "function" });
    }
    let align = calls.shape.frame_align();
    if frame.addr() & (align - 1) != 0 {
        return misaligned(align);
    }
    // SAFETY: C vouches for the frame and the call.
    reporting(|| unsafe { calls.prepared.call_frame(address_of(function), frame.cast()) })
}

#[cold]
#[inline(never)]
fn misaligned(align: usize) -> sigcall_status {
    guard(|| Err(error!(Value, "`frame` is not aligned to {align} bytes")))
}

/// Gives the entry points that `sigcall_invoke` and `sigcall_invoke_frame` need.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_signature_invoker(
    signature: Option<&sigcall_signature>,
    out: Option<&mut MaybeUninit<sigcall_invoker>>,
) -> sigcall_status {
    answer(out, || {
        let calls = &given(signature, "signature")?.0;
        Ok(sigcall_invoker {
            from_pointers: calls.from_pointers,
            // SAFETY: both take three pointers, and give a word and a `double`.
            from_frame: unsafe { transmute::<FrameEntry, sigcall_frame_entry>(calls.prepared.from_frame) },
            context: Arc::as_ptr(calls).cast(),
            returns: match calls.prepared.returns {
                Returns::InFrame => 0,
                Returns::Word => 1,
                Returns::Float => 2,
            },
        })
    })
}
