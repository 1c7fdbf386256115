//! Any text is a `.sig` file that can be written again, or an error that declares nothing.
#![no_main]

use sigcall::Scope;
use sigcall_fuzz::{accepted, check_written, target_of};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (text, mut scope) = (&*String::from_utf8_lossy(input), Scope::for_target(target_of(input)));
    match accepted(scope.load_sig(text), text) {
        Some(_) => check_written(&scope),
        None => assert_eq!(scope.items().count() + scope.tags().count(), 0),
    }
});
