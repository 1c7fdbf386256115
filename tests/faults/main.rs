//! Faults that other FFI libraries have had, each on every builder. The values are those that plain C gives.
#![allow(unsafe_code)]

#[path = "../common/mod.rs"]
mod common;

mod aggregates;
mod libffi;
mod scalars;
mod va_list;
mod variadics;

use common::SharedObject;
use sigcall::{Builder, ErrorKind, Function, Library, Value};

/// Some C, compiled and loaded.
struct C(Library);

impl C {
    fn new(source: &str) -> Self {
        let source = format!("#include <stdarg.h>\n#include <stdio.h>\n#include <string.h>\n{source}");
        // SAFETY: it has no constructors.
        Self(unsafe { Library::open(SharedObject::compile(&source).path()) }.unwrap())
    }

    /// The function on each builder. Only the static one, which knows a list of shapes, may decline.
    #[track_caller]
    fn functions(&self, name: &str, signature: &str) -> Vec<Function> {
        let prepare = |builder: Builder| match self.0.with_builder(builder.clone()).function(name, signature) {
            Err(error) if error.kind() == ErrorKind::Unsupported && builder.to_string() == "static" => None,
            prepared => Some(prepared.unwrap_or_else(|error| panic!("{signature} on {builder}: {error}"))),
        };
        Builder::available().filter_map(prepare).collect()
    }

    /// Asserts that the call gives `expected` on each builder.
    #[track_caller]
    fn gives<'a>(&self, name: &str, signature: &str, values: &[Value], expected: impl Into<Value<'a>>) {
        let expected = expected.into();
        for function in self.functions(name, signature) {
            // SAFETY: each test's signature is that of its C, or one that C passes in the same way.
            assert_eq!(unsafe { function.call(values) }.unwrap(), expected, "{function:?}");
        }
    }
}

/// The builders that make a callback of any signature.
fn callback_builders() -> impl Iterator<Item = Builder> {
    Builder::available().filter(|builder| builder.to_string() != "static")
}

/// Values, where `[...]` is a list.
macro_rules! values {
    (@one [$($items:tt),*]) => { sigcall::Value::list([$($crate::values!(@one $items)),*]) };
    (@one $value:expr) => {{ #[allow(unused_parens)] let value = $value; sigcall::Value::from(value) }};
    ($($items:tt),*) => { [$($crate::values!(@one $items)),*] };
}
use values;
