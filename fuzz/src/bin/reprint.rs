//! What parses prints as text that parses to the same, and as C.
#![no_main]

use sigcall::Scope;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (text, scope) = (&*String::from_utf8_lossy(input), Scope::for_target(sigcall_fuzz::target_of(input)));
    if let Ok(ty) = scope.parse_type(text) {
        assert_eq!(scope.parse_type(&ty.to_string()).as_ref().ok(), Some(&ty), "printed as {ty}");
        assert!(ty.to_c("the_name").contains("the_name"));
    }
    if let Ok(signature) = scope.parse_signature(text) {
        assert_eq!(
            scope.parse_signature(&signature.to_string()).as_ref().ok(),
            Some(&signature),
            "printed as {signature}"
        );
        assert!(signature.to_c("the_name").contains("the_name"));
    }
});
