//! Strings in calls and in place.

use sigcall::Value;

use crate::{assert_fails, call, call_libc, decode, encode, library};

#[test]
fn lent_strings_of_any_length_arrive_whole() {
    let c = library("#include <string.h>\n char *same(char *s) { return s; }");
    for length in (0..70).chain(1000..1040).chain([4095, 4096, 20_000, 1 << 20]) {
        let text: Vec<u8> = (0..length).map(|index| (index % 255 + 1) as u8).collect();
        assert_eq!(call(&c, "same", "S->S", &[Value::Text(text[..].into())]).unwrap(), [Value::from(&text)]);
    }
    assert_eq!(call(&c, "same", "S->S", &[Value::Null]).unwrap(), [Value::Null]);
    let text = c"not copied";
    assert_eq!(call(&c, "same", "S->Ip", &[text.into()]).unwrap(), [Value::from(text.as_ptr())]);
    assert_ne!(call(&c, "same", "*Ic->Ip", &[text.into()]).unwrap(), [Value::from(text.as_ptr())]);
}

#[test]
fn a_nul_is_found_wherever_it_is() {
    for length in (1..26).chain([64, 65]) {
        for at in 0..length {
            let mut text = vec![0x80 | at as u8; length];
            text[at] = 0;
            assert_fails(call_libc("strlen", "S->Iu", &[Value::Text(text.into())]), &format!("NUL at index {at},"));
        }
    }
    assert_fails(call_libc("strlen", "*Ic->Iu", &["a\0b".into()]), "NUL at index 1");
    assert_eq!(
        call_libc("memcmp", "*Ic *Ic Iu->Ii", &[b"a\0b".into(), b"a\0b".into(), 3.into()]).unwrap(),
        [Value::Int(0)]
    );
}

#[test]
fn results_may_point_into_temporaries() {
    let long = format!("12{}", "x".repeat(100_000));
    for kind in ["S", "Scm"] {
        let values = call_libc("strtol", &format!("{kind} So Ii->Il"), &[long.as_str().into(), 10.into()]).unwrap();
        assert_eq!(values, [12.into(), Value::from(&long[2..])]);
    }
}

#[test]
fn wide_and_counted_strings_are_what_c_expects() {
    let c = library(
        r#"#include <string.h>
        #include <wchar.h>
        int is_wide(const wchar_t *s) { return !wcscmp(s, L"é😀"); }
        int is_utf16(const void *s) { return !memcmp(s, u"é😀", 8); }
        int is_counted(const void *s) { return !memcmp(s, "\0\3a\0b", 5); }
        const void *utf16(void) { return u"é😀"; }
        const void *lone(void) { static unsigned short s[] = { 65, 0xd800, 0 }; return s; }
        const void *counted(void) { static struct { unsigned char n; wchar_t s[2]; } c = { 2, { 'h', 'i' } }; return &c; }"#,
    );
    let yes = [Value::Int(1)];
    assert_eq!(call(&c, "is_wide", "Sw->Ii", &["é😀".into()]).unwrap(), yes);
    assert_eq!(call(&c, "is_wide", "*Iw->Ii", &["é😀".into()]).unwrap(), yes);
    assert_eq!(call(&c, "is_utf16", "Sw4->Ii", &["é😀".into()]).unwrap(), yes);
    assert_eq!(call(&c, "is_counted", "Spm4n->Ii", &["a\0b".into()]).unwrap(), yes);
    assert_eq!(call(&c, "utf16", "->Sw4", &[]).unwrap(), [Value::from("é😀")]);
    assert_eq!(call(&c, "lone", "->Sw4", &[]).unwrap(), [Value::from([65, 0xd800])]);
    assert_eq!(call(&c, "counted", "->Spu3w", &[]).unwrap(), [Value::from("hi")]);
    assert_fails(call(&c, "is_counted", "Spm3->Ii", &["x".repeat(256).into()]), "count of 8 bits");
    assert_fails(call(&c, "is_wide", "Sw->Ii", &[b"\xff".into()]), "UTF-8");
}

#[test]
fn text_in_place_is_padded_and_may_be_full() {
    for (ty, text, bytes) in [
        ("S{4}", "ab", &b"ab\0\0"[..]),
        ("S{4}", "abcd", b"abcd"),
        ("S{4}s", "a b", b"a b "),
        ("Sp3{3}", "a\0", b"\x02a\0\0"),
        ("Sp4n{2}", "ab", b"\0\x02ab"),
    ] {
        assert_eq!(encode(ty, text).unwrap(), bytes, "{ty}");
        assert_eq!(decode(ty, bytes).unwrap(), Value::from(text), "{ty}");
    }
    assert_eq!(decode("S{4}", b"a\0cd").unwrap(), Value::from("a"));
    assert_fails(encode("S{4}", "abcde"), "5 bytes does not fit in 4");
    assert_fails(encode("Sw4{1}", "😀"), "2 units");
    assert_fails(decode("name:Sp3{3}", b"\x04abc"), "name: the string's count is 4");
    assert_fails(encode("S", "abc"), "takes only an address");
}

#[test]
fn byte_arrays_keep_their_nuls() {
    let c = library(
        "struct key { char b[4]; }; int key_sum(struct key *k) { return k->b[0] + k->b[1] + k->b[2] + k->b[3]; }",
    );
    let values = call(&c, "key_sum", "(b:[Ic;4])r->Ii", &[(b"\x09\0\0\x05",).into()]).unwrap();
    assert_eq!(values, [14.into(), Value::record([("b", b"\x09\0\0\x05")])]);
    assert_fails(encode("[I3u;4]", b"abc"), "expected 4 bytes, not 3");
}

#[test]
fn a_buffer_is_changed_in_place() {
    for kind in ["Sb", "Ip", "*Ic", "*I3u", "[I3u]", "S{4}"] {
        let mut bytes = *b"hello";
        let address = Value::from(bytes.as_ptr());
        assert_eq!(
            call_libc("memset", &format!("{kind} Ii Iu->Ip"), &[(&mut bytes).into(), 65.into(), 2.into()]).unwrap(),
            [address]
        );
        assert_eq!(&bytes, b"AAllo", "{kind}");
    }
    assert_fails(call_libc("strlen", "Sb->Iu", &["text".into()]), "expected a mutable buffer");
    assert_fails(call_libc("strlen", "S{8}->Iu", &[(&mut [0; 4]).into()]), "at least 8 bytes");
}

#[test]
fn a_string_of_any_length_arrives_whole_or_is_refused_for_its_nul() {
    let strdup = sigcall::Library::process().unwrap().function("strdup", "S->Scm").unwrap();
    let strchr = sigcall::Library::process().unwrap().function("strchr", "S Ii->S").unwrap();
    for length in 1..300 {
        let mut text = Vec::from_iter((0..length).map(|index| (index % 255 + 1) as u8));
        let both = |text: &[u8]| unsafe {
            let text = Value::Text(text.into());
            [strdup.call(std::slice::from_ref(&text)), strchr.call(&[text, 1.into()])]
        };
        both(&text).into_iter().for_each(|copy| assert_eq!(copy.unwrap().as_bytes(), Some(&text[..])));
        for at in [0, 7, 8, length / 2, length.max(9) - 9, length - 1].into_iter().filter(|at| *at < length) {
            let byte = std::mem::take(&mut text[at]);
            both(&text).into_iter().for_each(|outcome| assert_fails(outcome, &format!("NUL at index {at}")));
            text[at] = byte;
        }
    }
}
