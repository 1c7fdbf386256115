//! How arguments and results travel: a signature's [`Shape`], and the [`Plan`] of each convention.

mod aapcs64;
mod plan;
mod planner;
mod route;
mod shape;
mod survey;
mod sysv64;
mod win64;

pub use plan::{How, Location, Move, Plan, Register};
pub(crate) use planner::{Planner, Position, Used};
pub use route::Route;
pub use shape::{Shape, Slot};

use crate::target::Convention;

/// The general registers that hold arguments, in order.
pub(crate) const fn int_argument_registers(convention: Convention) -> &'static [u8] {
    match convention {
        Convention::Sysv64 => &sysv64::INT_ARGUMENTS,
        Convention::Win64 => &win64::INT_ARGUMENTS,
        Convention::Aapcs64 => &[0, 1, 2, 3, 4, 5, 6, 7],
    }
}
