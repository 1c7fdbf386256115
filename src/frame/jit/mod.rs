//! The JIT framebuilder: a few machine instructions for each shape, written from its plan.

mod emit;
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod machine;
mod memory;
mod shared;
mod stubs;
mod trampolines;
mod unwind;

use std::ffi::c_void;
use std::mem::transmute;
use std::sync::Arc;

use self::emit::Assembler;
use self::memory::Code;
use self::shared::Shared;
use super::shortcuts::{Binding, Compiled, FrameEntry, Returns, Shortcuts, ValuesEntry};
use super::{CallIn, CallOut, Caller, Entrance, Entry, Receiver, Router};
use crate::abi::{Plan, Shape};
use crate::error::{Result, error};
use crate::types::Scalar;
use crate::types::limits;
use crate::value::Value;

/// Entry points start where the processor fetches best.
const ENTRY_ALIGN: usize = 16;

pub struct Jit;

fn plan(shape: &Shape) -> Result<Plan> {
    let plan = Plan::new(shape)?;
    if shape.frame_align().max(plan.stack_align as usize) > limits::STACK_BYTES {
        return Err(error!(Limit, "an argument or result is aligned to more than {} bytes", limits::STACK_BYTES));
    }
    Ok(plan)
}

// SAFETY: the stubs are written from the plan of the very shape that is asked for.
unsafe impl CallOut for Jit {
    fn name(&self) -> &'static str {
        "jit"
    }

    fn prepare(&self, shape: &Shape) -> Result<Arc<dyn Caller>> {
        let (plan, mut code) = (plan(shape)?, Assembler::new());
        let (from_frame, returns) = stubs::from_frame(&mut code, shape, &plan);
        let from_values = stubs::from_values(&mut code, shape, &plan);
        let stub = Shared::new(&code.finish())?;
        Ok(Arc::new(Stubs { stub, from_frame: from_frame as u32, from_values: from_values as u32, returns }))
    }

    fn compile_from_pointers(&self, shape: &Shape) -> Option<Compiled> {
        let mut code = Assembler::new();
        let entry = stubs::from_pointers(&mut code, shape, &plan(shape).ok()?)?;
        let stub = Shared::new(&code.finish()).ok()?;
        Some(Compiled { address: stub.code.address(entry).expose_provenance(), keep: stub })
    }

    fn compile_bindings(&self, bindings: &[Binding]) -> Option<Vec<Compiled>> {
        let (mut code, mut entries) = (Assembler::new(), Vec::with_capacity(bindings.len()));
        for Binding { outer, inner, constants, function } in bindings {
            code.align(ENTRY_ALIGN);
            entries.push(stubs::bound(
                &mut code,
                (outer, &plan(outer).ok()?),
                &plan(inner).ok()?,
                constants,
                *function,
            ));
        }
        let code = Arc::new(Code::publish(&code.finish()).ok()?);
        let compiled = |entry| Compiled { address: code.address(entry).expose_provenance(), keep: code.clone() };
        Some(entries.into_iter().map(compiled).collect())
    }
}

struct Stubs {
    stub: Arc<Shared>,
    from_frame: u32,
    from_values: u32,
    returns: Returns,
}

impl Stubs {
    fn entries(&self) -> Shortcuts {
        let at = |offset: u32| self.stub.code.address(offset as usize);
        // SAFETY: `stubs` wrote functions of these types at these offsets.
        unsafe {
            Shortcuts {
                from_frame: transmute::<*const c_void, FrameEntry>(at(self.from_frame)),
                from_values: transmute::<*const c_void, ValuesEntry>(at(self.from_values)),
                returns: self.returns,
            }
        }
    }
}

// SAFETY: the stub runs the plan forward.
unsafe impl Caller for Stubs {
    unsafe fn call(&self, function: *const c_void, frame: *mut u8) {
        // SAFETY: the caller vouches for the frame and the function.
        unsafe { self.returns.store((self.entries().from_frame)(frame, function, std::ptr::null()), frame) }
    }

    fn shortcuts(&self) -> Option<Shortcuts> {
        Some(self.entries())
    }
}

// SAFETY: the stub is written from the plan of the very shape that is asked for.
unsafe impl CallIn for Jit {
    fn name(&self) -> &'static str {
        "jit"
    }

    fn prepare(&self, shape: &Shape, _: Router) -> Result<Arc<dyn Entrance>> {
        let (plan, mut code) = (plan(shape)?, Assembler::new());
        stubs::callback(&mut code, shape, &plan, &[]);
        let with_values = Scalar::of_each(shape).filter(|_| shape.frame_align() <= size_of::<Value>()).map(|scalars| {
            code.align(ENTRY_ALIGN);
            stubs::callback(&mut code, shape, &plan, &scalars)
        });
        trampolines::reserve()?;
        Ok(Arc::new(CallbackStubs { stub: Shared::new(&code.finish())?, with_values }))
    }
}

struct CallbackStubs {
    stub: Arc<Shared>,
    with_values: Option<usize>,
}

// SAFETY: the stub runs the plan backward, and a trampoline is not touched after its jump.
unsafe impl Entrance for CallbackStubs {
    unsafe fn open(&self, receiver: *const Receiver) -> Result<Entry> {
        trampolines::open(self.stub.code.address(0), receiver)
    }

    fn writes_values(&self) -> bool {
        self.with_values.is_some()
    }

    unsafe fn open_with_values(&self, receiver: *const Receiver) -> Result<Entry> {
        trampolines::open(self.stub.code.address(self.with_values.unwrap_or(0)), receiver)
    }

    unsafe fn open_direct(&self, receiver: *const Receiver, direct: *const c_void) -> Result<Entry> {
        trampolines::open(direct, receiver)
    }

    unsafe fn address(&self, entry: Entry) -> *const c_void {
        trampolines::address(entry)
    }

    unsafe fn close(&self, entry: Entry) {
        // SAFETY: the caller's promise is the one that `close` needs.
        unsafe { trampolines::close(entry) }
    }
}
