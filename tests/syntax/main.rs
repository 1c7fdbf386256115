//! The signature language.

#[path = "../common/mod.rs"]
mod common;

mod as_c;
mod builder;
mod errors;
mod limits;
mod parrot;
mod round_trip;
mod spellings;

use sigcall::types::{Item, Member, RecordBuilder, TagKind};
use sigcall::{Scope, Target};

/// A scope with `$node`, which points to itself, the opaque `$sqlite3` and the typedef `$size`.
fn scope(target: Target) -> Scope {
    let mut scope = Scope::for_target(target);
    scope.declare_tag(TagKind::Struct, "sqlite3".into());
    scope.define("size", Item::Type(scope.parse_type("Iu").unwrap()));
    let tag = scope.declare_tag(TagKind::Struct, "node".into());
    let members = [("value", "Ii"), ("next", "*$node")]
        .map(|(name, text)| Member::new(Some(name.into()), scope.parse_type(text).unwrap()).unwrap());
    let node = RecordBuilder::structure(target).tag("node".into()).members(members).build().unwrap();
    scope.define_tag(&tag, Ok(node)).unwrap();
    scope
}

/// The canonical spelling of a call, or else of a layout.
fn canonical(scope: &Scope, text: &str, is_call: bool) -> sigcall::Result<String> {
    Ok(if is_call { scope.parse_signature(text)?.to_string() } else { scope.parse_type(text)?.to_string() })
}
