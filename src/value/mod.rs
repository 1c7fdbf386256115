//! Values, and the one place where they convert to and from C's bytes.

mod aggregate;
mod borrowed;
mod dynamic;
mod float;
mod from;

pub use aggregate::{List, Members, Names};
pub use borrowed::{BytesMut, CodePointer, Memory};
pub use dynamic::Value;
pub use float::WideFloat;
