//! The typed IR that signature strings, C declarations and the builder API all produce.
//!
//! A [`Type`] is immutable, cheap to clone and laid out once, for one [`Target`](crate::Target).
//! Its [`Kind`] is a scalar, a string, a pointer, an array, a [`Record`] or a [`Signature`].
//! A pointer to a tagged struct goes through a [`Tag`], so types can refer to themselves without
//! owning themselves.

mod draft;
mod equality;
mod layout;
pub mod limits;
mod record;
mod scalar;
mod scope;
mod signature;
mod tag;
mod text;
mod ty;
mod word;

pub use crate::target::FloatFormat;
pub(crate) use draft::Draft;
pub(crate) use equality::Met;
pub use record::{Bits, Member, Record, RecordBuilder, RecordKind};
pub use scalar::{Address, ByteOrder, Enum, Float, Int, Precision, Rank, Role};
pub use scope::{Constant, Item, Scope, Symbol};
pub use signature::{ConventionKeyword, Param, Signature, SignatureBuilder, Variadic};
pub(crate) use tag::Definition;
pub use tag::{Tag, TagKind};
pub use text::{Storage, Text, Unit};
pub use ty::{Array, Kind, Length, Qualifiers, Type};
pub(crate) use word::Scalar;

/// The name of a member, parameter, type or constant.
pub type Name = std::sync::Arc<str>;
