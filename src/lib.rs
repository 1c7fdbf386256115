//! Call any C function, make any callback and read any C struct from one signature string.
//!
//! ```
//! let libm = unsafe { sigcall::Library::open("m") }?;
//! let pow = libm.function("pow", "Nd Nd->Nd")?;
//! assert_eq!(unsafe { pow.call(&[2.0.into(), 10.0.into()]) }?.as_f64(), Some(1024.0));
//! # Ok::<(), sigcall::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Call C | [`Library`], [`Function`], [`Value`] |
//! | Be called by C | [`Callback`], [`Function::bind`] |
//! | Read and write structs | [`Layout`] |
//! | Use headers and `.sig` files | [`Scope`], [`Module`] |
//! | Give a runtime an FFI | [`ToC`], [`FromC`], [`builtins`] |
//!
//! The manual is in the package's `docs` folder.

mod error;
mod target;
pub mod types;

mod syntax;

mod cdecl;
mod sigfile;

pub mod reflect;

pub mod abi;

mod plain;
mod sys;

pub mod value;

mod va_list;
pub mod view;

mod activity;
pub mod frame;

pub mod typed;

mod function;
mod module;

pub mod callback;

mod bind;

pub mod builtins;

#[cfg(feature = "capi")]
mod capi;

pub use activity::{context, with_context};
pub use callback::{Callback, CallbackQueue, LocalCallback, Userdata};
pub use cdecl::{Preprocessor, Prototype};
pub use error::{Error, ErrorKind, Excerpt, Result};
pub use frame::Builder;
pub use function::{Function, Global, Library, Typed};
pub use module::Module;
pub use plain::Plain;
pub use syntax::{IntoSignature, IntoType};
pub use sys::errno::{errno, set_errno};
pub use sys::loader::OpenFlags;
pub use target::{Convention, Target};
pub use types::{Scope, Signature, Type};
pub use va_list::VaList;
pub use value::{FromC, ToC, Value};
pub use view::{Buffer, Field, Layout, View, ViewMut};

#[cfg(doctest)]
mod compile_fail;

/// The examples in the manual run as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../docs/calls.md")]
    mod calls {}
    #[doc = include_str!("../docs/callbacks.md")]
    mod callbacks {}
    #[doc = include_str!("../docs/bind.md")]
    mod bind {}
    #[doc = include_str!("../docs/safety.md")]
    mod safety {}
    #[doc = include_str!("../docs/values.md")]
    mod values {}
    #[doc = include_str!("../docs/builders.md")]
    mod builders {}
    #[doc = include_str!("../docs/builtins.md")]
    mod builtins {}
    #[doc = include_str!("../docs/sig-files.md")]
    mod sig_files {}
    #[doc = include_str!("../docs/signatures.md")]
    mod signatures {}
    #[doc = include_str!("../docs/c-declarations.md")]
    mod c_declarations {}
    #[doc = include_str!("../docs/reflection.md")]
    mod reflection {}
    #[doc = include_str!("../docs/memory.md")]
    mod memory {}
    #[doc = include_str!("../docs/variadics.md")]
    mod variadics {}
    #[doc = include_str!("../docs/embedding.md")]
    mod embedding {}
    #[doc = include_str!("../docs/cookbook.md")]
    mod cookbook {}
    #[doc = include_str!("../docs/migrating.md")]
    mod migrating {}
}
