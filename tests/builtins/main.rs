//! Tables of builtins. The second tier builds one in a crate of its own.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod calls;
mod declarations;
