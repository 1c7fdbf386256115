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
pub use route::Route;
pub use shape::{Shape, Slot};
