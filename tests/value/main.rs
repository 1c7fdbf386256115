//! Conversions between values and C's bytes.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[path = "../common/mod.rs"]
mod common;

mod aggregates;
mod allocations;
mod dynamic;
mod numbers;
mod ownership;
mod pointers;
mod runtime;
mod strings;

use sigcall::{Library, Result, Type, Value, value};

/// The library that `source` compiles to.
fn library(source: &str) -> Library {
    unsafe { Library::open(common::SharedObject::compile(source).path()) }.unwrap()
}

/// The result of a call, followed by its outputs.
fn call(library: &Library, name: &str, signature: &str, arguments: &[Value]) -> Result<Vec<Value<'static>>> {
    let mut values = Vec::new();
    let result = unsafe { library.function(name, signature).unwrap().invoke(arguments, &mut values) }?;
    values.insert(0, result);
    Ok(values)
}

fn call_libc(name: &str, signature: &str, arguments: &[Value]) -> Result<Vec<Value<'static>>> {
    call(&unsafe { Library::open("c") }.unwrap(), name, signature, arguments)
}

/// The bytes of `given` as the layout `ty`.
fn encode<'v>(ty: &str, given: impl Into<Value<'v>>) -> Result<Vec<u8>> {
    let (ty, given): (Type, Value) = (ty.parse().unwrap(), given.into());
    let length = value::open_length(&ty, &given);
    let mut bytes = vec![0xaa; value::extent(&ty, length)?];
    let written = value::write(&ty, &mut bytes, length, &given);
    assert!(written.is_ok() || bytes.iter().all(|byte| *byte == 0xaa), "a failed write changed {bytes:x?}");
    written.map(|()| bytes)
}

fn decode(ty: &str, bytes: &[u8]) -> Result<Value<'static>> {
    value::read(&ty.parse().unwrap(), bytes, 0).map(Value::into_owned)
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "`{message}` does not say `{words}`");
}
