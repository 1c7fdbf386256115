//! Any text is a signature, a layout or an error, in our language and in Parrot's.
#![no_main]

use sigcall::Signature;
use sigcall::types::{Kind, RecordKind};
use sigcall_fuzz::{accepted, with_prelude};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = &*String::from_utf8_lossy(input);
    with_prelude(input, |scope| {
        accepted(scope.parse_signature(text), text);
        accepted(Signature::from_parrot(text, scope.target()), text);
        accepted(Signature::list_from_nci(text, scope.target()), text);
        let Some(ty) = accepted(scope.parse_type(text), text) else { return };
        let Kind::Record(record) = ty.kind() else { return };
        let mut end = 0;
        for member in record.members() {
            let start = member.offset() as u128 * 8 + member.bits().map_or(0, |bits| bits.skip.into());
            assert!(start >= end || record.kind() == RecordKind::Union, "members overlap");
            assert!(member.offset() + member.extent() <= ty.size(), "a member lies outside");
            end = start + member.bits().map_or(member.ty().size() as u128 * 8, |bits| bits.width.into());
        }
    });
});
