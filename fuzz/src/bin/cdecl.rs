//! Any text is C or an error, and what it declares survives a `.sig` file.
#![no_main]

use sigcall::Scope;
use sigcall_fuzz::{accepted, check_written, target_of, with_prelude};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = &*String::from_utf8_lossy(input);
    for declare in [Scope::declare, Scope::declare_preprocessed] {
        let mut scope = Scope::for_target(target_of(input));
        if accepted(declare(&mut scope, text), text).is_some() {
            check_written(&scope);
        }
    }
    with_prelude(input, |scope| {
        accepted(scope.parse_c_type(text), text).map(|ty| ty.to_string());
        accepted(scope.parse_c_prototype(text), text);
        accepted(scope.evaluate(text), text);
    });
});
