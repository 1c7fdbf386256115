//! The static framebuilder: plain Rust thunks, which the build script writes for the listed shapes.
//!
//! [`recipe`] turns a shape into a Rust function type, and `source`, which only the build script
//! compiles, writes a thunk for it.

mod recipe;
mod support;

#[allow(unused, non_camel_case_types, improper_ctypes_definitions, clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated {
    use std::mem::{MaybeUninit, transmute};

    use super::support::*;

    include!(concat!(env!("OUT_DIR"), "/thunks.rs"));
}

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

use self::recipe::Recipe;
use self::support::{Code, FromValues, ROUTER};
use super::shortcuts::{FrameEntry, Returns, Shortcuts, ValuesEntry};
use super::{CallIn, CallOut, Caller, Entrance, Entry, Receiver, Router};
use crate::abi::Shape;
use crate::error::{Error, Result, error};
use crate::types::{Address, ByteOrder, Kind, Param, Role, Scalar, Signature, Type};

pub struct Static;

// SAFETY: a thunk is used only for a shape whose recipe is the one that it was written from.
unsafe impl CallOut for Static {
    fn name(&self) -> &'static str {
        "static"
    }

    fn prepare(&self, shape: &Shape) -> Result<Arc<dyn Caller>> {
        let call = find(generated::CALLS, &Recipe::of(shape)?.key(None), shape)?;
        let slots = shape.signature().params().iter().zip(shape.arguments());
        let arguments: Option<Vec<_>> = slots.map(|(param, slot)| Scalar::of_argument(param.ty(), slot)).collect();
        let result = shape.result().word();
        let is_scalar = result.is_some() || matches!(shape.result().kind(), Kind::Void);
        let listed = call
            .scalars
            .iter()
            .find(|listed| is_scalar && (Some(listed.0), listed.1) == (arguments.as_deref(), result));
        Ok(Arc::new(Thunks { from_frame: call.thunk, from_values: listed.map(|listed| listed.2) }))
    }
}

// SAFETY: as for `CallOut`.
unsafe impl CallIn for Static {
    fn name(&self) -> &'static str {
        "static"
    }

    fn prepare(&self, shape: &Shape, router: Router) -> Result<Arc<dyn Entrance>> {
        let (recipe, userdata) = Recipe::of_callback(shape)?;
        ROUTER.get_or_init(|| Box::new(router));
        Ok(Arc::new(find(generated::CALLBACKS, &recipe.key(Some(userdata)), shape)?))
    }
}

fn find<T: Copy>(table: &[(&str, T)], key: &str, shape: &Shape) -> Result<T> {
    table.binary_search_by_key(&key, |(key, _)| key).map(|index| table[index].1).map_err(|_| unlisted(shape))
}

fn unlisted(shape: &Shape) -> Error {
    let line = listable(shape).unwrap_or_else(|_| shape.signature().clone()).to_string();
    let (entry, names) = match line.contains("->") {
        true => (line.clone(), if line.contains('$') { " and the types that it names" } else { "" }),
        false => (format!("c {};", shape.signature().to_c("shape")), " and the types that it names"),
    };
    error!(Unsupported, "no thunk was built for `{line}`")
        .with_hint(format!("add the line `{entry}`{names} to a .sig file that SIGCALL_SIGS names, and build again"))
}

/// A signature of the same shape that names no type behind a pointer.
fn listable(shape: &Shape) -> Result<Signature> {
    let (signature, target) = (shape.signature(), shape.signature().target());
    let plain = |ty: &Type| match ty.kind() {
        Kind::Address(Address { role: Role::Userdata, .. }) | Kind::Text(_) => ty.clone(),
        _ if ty.is_pointer() => Type::address(Role::Data, ByteOrder::Native, target),
        _ => ty.as_int().map_or_else(|| ty.clone(), |int| Type::int(int, target)),
    };
    let params = shape.arguments().iter().map(|slot| Param::new(None, plain(&slot.ty))).collect::<Result<_>>()?;
    Signature::assemble(params, signature.fixed_params(), signature.convention(), plain(shape.result()))
}

struct Thunks {
    from_frame: FrameEntry,
    from_values: Option<FromValues>,
}

// SAFETY: a thunk calls through a Rust type of the shape's convention, and stores only the result.
unsafe impl Caller for Thunks {
    unsafe fn call(&self, function: *const c_void, frame: *mut u8) {
        // SAFETY: passed on to the caller.
        unsafe { (self.from_frame)(frame, function, std::ptr::null()) };
    }

    fn shortcuts(&self) -> Option<Shortcuts> {
        // SAFETY: a reference and a pointer are passed alike.
        let from_values = unsafe { std::mem::transmute::<FromValues, ValuesEntry>(self.from_values?) };
        Some(Shortcuts { from_frame: self.from_frame, from_values, returns: Returns::InFrame })
    }
}

// SAFETY: the thunk fills a frame of its shape and hands it to the router, and an entry holds nothing.
unsafe impl Entrance for Code {
    unsafe fn open(&self, _: *const Receiver) -> Result<Entry> {
        Ok(Entry(NonNull::dangling()))
    }

    fn is_routed(&self) -> bool {
        true
    }

    unsafe fn address(&self, _: Entry) -> *const c_void {
        self.0
    }

    unsafe fn close(&self, _: Entry) {}
}
