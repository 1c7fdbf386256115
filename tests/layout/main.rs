//! Layouts, judged by the C compiler.

#[path = "../common/mod.rs"]
mod common;

mod known;
mod model;
mod oracle;
mod random;
