//! C declarations and headers.

#[path = "../common/mod.rs"]
mod common;

mod headers;
