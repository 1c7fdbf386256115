//! What the fuzz targets share. Their input is plain text, so that seeds and findings can be read.

use sigcall::{Error, Scope, Target};

/// Types for `$name` to find: recursive, opaque, and those that only C can spell.
const PRELUDE: &str = "
    struct node { int value; struct node *next; };
    struct opaque;
    typedef unsigned long size;
    typedef int loose __attribute__((aligned(1)));
    typedef enum { RED, GREEN = -1 } colour;
    typedef union { float f; unsigned bits : 9; } either;";

/// The length of the input picks its target.
pub fn target_of(input: &[u8]) -> Target {
    Target::ALL[input.len() % Target::ALL.len()]
}

/// Runs `work` with the prelude, laid out for the target of `input`.
pub fn with_prelude(input: &[u8], work: impl FnOnce(&Scope)) {
    thread_local! {
        static SCOPES: [Scope; 4] = Target::ALL.map(|target| {
            let mut scope = Scope::for_target(target);
            scope.declare(PRELUDE).unwrap();
            scope
        });
    }
    SCOPES.with(|scopes| work(&scopes[input.len() % scopes.len()]));
}

/// The value, or else a check that the error can be shown and points within `text`.
pub fn accepted<T>(result: Result<T, Error>, text: &str) -> Option<T> {
    let check = |error: &Error| {
        assert!(!error.message().is_empty() && !error.to_string().is_empty());
        assert!(error.span().is_none_or(|span| text.get(span).is_some()), "{error}");
        assert!(error.excerpt().is_none_or(|excerpt| excerpt.text.get(excerpt.fault.clone()).is_some()), "{error}");
    };
    result.inspect_err(check).ok()
}

/// A scope that can be written as a `.sig` file loads from it again, with the same names and sizes.
pub fn check_written(scope: &Scope) {
    let Ok(written) = scope.to_sig() else { return };
    let mut again = Scope::for_target(scope.target());
    again.load_sig(&written).unwrap_or_else(|error| panic!("{error}, in:\n{written}"));
    let names = scope.items().map(|(name, _)| name).chain(scope.tags().map(|(name, _)| name));
    // A `.sig` file has no constants with `$` or letters beyond ASCII in their names.
    for name in names.filter(|name| name.is_ascii() && !name.contains('$')) {
        let outline = |scope: &Scope| {
            let ty = scope.named_type(name).and_then(|ty| ty.complete()).ok();
            let arity = scope.function(name).ok().map(|function| function.ty.params().len());
            (ty.map(|ty| (ty.size(), ty.align())), arity, format!("{:?}", scope.constant(name).ok()))
        };
        assert_eq!(outline(scope), outline(&again), "`{name}` changed in:\n{written}");
    }
}
