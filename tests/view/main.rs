//! Views, buffers, handles and columns.
#![allow(unsafe_code)]

#[path = "../common/mod.rs"]
mod common;

mod columns;
mod fields;
mod paths;
mod pointers;
mod random;
mod real;
mod transpose;

use sigcall::{ErrorKind, Layout, Result};

#[track_caller]
fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

/// Checks that `result` is an error of `kind` whose text has `words`.
#[track_caller]
fn refused<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let Err(error) = result else { panic!("no error, where `{words}` was expected") };
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
