//! Call any C function, make any callback and read any C struct from one signature string.

mod error;
mod target;
pub mod types;

pub mod abi;

pub mod frame;

pub use error::{Error, ErrorKind, Excerpt, Result};
pub use target::{Convention, Target};
pub use types::{Scope, Signature, Type};
