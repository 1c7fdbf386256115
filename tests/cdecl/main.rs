//! C declarations, headers and reflection.

#[path = "../common/mod.rs"]
mod common;

mod declarations;
mod errors;
mod headers;
mod host_data;
mod limits;
mod reflection;
mod refusals;

use sigcall::Scope;

fn declared(text: &str) -> Scope {
    let mut scope = Scope::new();
    scope.declare(text).unwrap_or_else(|error| panic!("{error}"));
    scope
}

fn preprocessed(text: &str) -> Scope {
    let mut scope = Scope::new();
    scope.declare_preprocessed(text).unwrap();
    scope
}
