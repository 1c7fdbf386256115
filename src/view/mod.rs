//! Reading and writing C data in memory, by its [`Layout`].
//!
//! A [`View`] or [`ViewMut`] lies over bytes that somebody else owns, and a [`Buffer`] owns its own.
//! Parts are reached by a [`Path`], by a [`Field`] that was resolved once, or as a [`Column`].

mod access;
mod buffer;
mod column;
mod field;
mod foreign;
mod layout;
mod mutable;
mod path;
mod place;
mod shared;
mod transpose;
mod whole;

pub use buffer::Buffer;
pub use column::{Column, ColumnMut};
pub use field::{Field, FieldType};
pub use layout::Layout;
pub use mutable::ViewMut;
pub use path::Path;
pub use shared::View;
