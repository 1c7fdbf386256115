//! How arguments and results travel: a signature's [`Shape`], and the [`Plan`] of each convention.

mod plan;
mod shape;

pub use plan::{How, Location, Move, Plan, Register};
pub use shape::{Shape, Slot};
