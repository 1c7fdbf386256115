//! The portable builder.
//!
//! libffi never sees a C type where we have a [`Plan`]: each register and each piece of the stack
//! becomes an argument of its own, a *carrier*, so none of libffi's classification is relied on.
//! Only on a processor that has no classifier are the types themselves described.

mod call;
mod carriers;
mod closure;
mod description;
mod plain;
mod scratch;

use std::sync::Arc;

use super::{CallIn, CallOut, Caller, Entrance, Router};
use crate::abi::{Plan, Shape};
use crate::error::{Result, error};
use crate::target::Target;
use description::{Description, Direction};

/// Calls through `ffi_call`, and callbacks through libffi's closures.
pub(crate) struct Libffi;

// SAFETY: the cif is made from the shape that is asked for.
unsafe impl CallOut for Libffi {
    fn name(&self) -> &'static str {
        "libffi"
    }

    fn prepare(&self, shape: &Shape) -> Result<Arc<dyn Caller>> {
        Ok(call::Call::new(describe(shape, Direction::Out)?, shape).quickest())
    }
}

// SAFETY: the cif is made from the shape that is asked for.
unsafe impl CallIn for Libffi {
    fn name(&self) -> &'static str {
        "libffi"
    }

    fn prepare(&self, shape: &Shape, _: Router) -> Result<Arc<dyn Entrance>> {
        Ok(Arc::new(closure::Closures::new(describe(shape, Direction::In)?, shape)))
    }
}

fn describe(shape: &Shape, direction: Direction) -> Result<Description> {
    match shape.signature().target() {
        Target::Unlisted => plain::describe(shape),
        target if target == Target::HOST => carriers::describe(shape, &Plan::new(shape)?, direction),
        target => Err(error!(Unsupported, "the signature is for {target}, and this is {}", Target::HOST)),
    }
}
