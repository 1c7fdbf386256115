//! `sigcall decode` and `sigcall encode`.

use sigcall::{Target, Type, Value, value};

use crate::command::{run, run_with};
use crate::common::model::{Features, Generator};

fn decode(ty: &str, bytes: &[u8]) -> String {
    run_with(&["decode", ty, "-"], bytes).text()
}

fn encode(ty: &str, text: &str) -> Vec<u8> {
    run_with(&["encode", ty], text).succeeded()
}

#[test]
fn each_kind_has_its_json_form() {
    for (ty, bytes, text) in [
        ("a:I3 b:I3u", &b"\xff\xff"[..], r#"{"a":-1,"b":255}"#),
        ("a:I3 I3", b"\x01\x02", "[1,2]"),
        ("I7u", &[0xff; 16], "340282366920938463463374607431768211455"),
        ("[Ib;3]", b"\0\x01\x02", r#"[false,true,{"raw":"02"}]"#),
        ("Nfn", b"\x3d\xcc\xcc\xcd", "0.10000000149011612"),
        ("[N4n;5]", b"\x7c\0\xfc\0\x7e\0\xfe\0\x7c\x01", r#"["inf","-inf","nan","-nan","nan:0x.004"]"#),
        ("Nfzn", b"\x3f\x80\0\0\x80\0\0\0", "[1.0,-0.0]"),
        ("Ipn S", b"\0\0\0\0\0\0\x12\x34\0\0\0\0\0\0\0\0", r#"["0x1234",null]"#),
        ("[S{3};3]", b"\"\n\0\xc3\xa9\0\xff\0\0", r#"["\"\n","é",[255]]"#),
        ("(i:I4uv | b:[I3u;2])", b"\x01\x02", r#"{"i":513,"b":[1,2]}"#),
        ("I4n{version:4,ihl:4,_:8} I4n+{a:3,b:13}", b"\x45\0\xff\xfe", r#"{"version":4,"ihl":5,"a":-1,"b":-2}"#),
    ] {
        assert_eq!(decode(ty, bytes), format!("{text}\n"));
        assert_eq!(encode(ty, text), bytes, "{ty}");
    }
}

#[test]
fn decode_then_encode_gives_every_member_back() {
    let mut generator = Generator::new(4, Features { c_only: false, ms_struct: false, ..Features::gcc(Target::HOST) });
    let mut members: Vec<String> = (0..60).map(|_| generator.aggregate().signature()).collect();
    members.push("(a:Sp3{3} | b:S{4}s | c:Sw4{2} | d:Sw5{1} | e:Ib | f:[Ic;4] | g:S{9} | h:Iir)".into());
    members.push("(Sw5{2} S{5} *Ii ((I7{a:3,b:120}) | Ib))".into());
    for group in members.chunks(8) {
        let text = group.iter().enumerate().map(|(index, member)| format!("m{index}:{member} ")).collect::<String>();
        let (ty, rng): (Type, _) = (text.parse().unwrap(), &mut generator.rng);
        let bytes: Vec<u8> =
            (0..ty.size() * 4).map(|_| [0, 0x3f, 0x40, 0xff, rng.u8(0x3e..0x42), rng.u8(..)][rng.usize(..6)]).collect();
        let again = encode(&text, &decode(&text, &bytes));
        assert_eq!(again.len(), bytes.len());
        for (given, written) in bytes.chunks(ty.size()).zip(again.chunks(ty.size())) {
            let mut members_only = vec![0; ty.size()];
            value::write(&ty, &mut members_only, 0, &value::read::<Value>(&ty, given, 0).unwrap()).unwrap();
            assert_eq!(written, members_only, "{text}");
        }
    }
}

#[test]
fn records_may_straddle_reads_or_outgrow_them() {
    let bytes: Vec<u8> = (0..300_000u32).map(|index| (index % 251) as u8).collect();
    for ty in ["[I3u;3]", "a:I5 b:[I4n;74998]"] {
        assert_eq!(encode(ty, &decode(ty, &bytes)), bytes);
    }
    assert_eq!(encode("S{2}", &"\"é\" ".repeat(50_000)), "é".repeat(50_000).as_bytes());
}

#[test]
fn offset_count_and_length_select_records() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [0, 1, 2, 3, 4, 5, 6]).unwrap();
    for path in [file.path().to_str().unwrap(), "-"] {
        let decode = |options: &[&str]| run_with(&[&["decode"], options, &[path]].concat(), [0, 1, 2, 3, 4, 5, 6]);
        assert_eq!(decode(&["--offset", "0x2", "--count", "2", "I3 I3"]).text(), "[2,3]\n[4,5]\n");
        assert_eq!(decode(&["--offset", "7", "I3"]).text(), "");
        assert_eq!(decode(&["--count", "0", "I3"]).text(), "");
        assert_eq!(decode(&["--offset", "4", "--length", "2", "n:I3 rest:[I3]"]).text(), "{\"n\":4,\"rest\":[5,6]}\n");
        decode(&["--offset", "8", "I3"]).failed(1, "past the end");
    }
    assert_eq!(encode("n:I3 rest:[I3]", r#"{"rest":[5,6],"n":4} [7,[]] {"n":8}"#), [4, 5, 6, 7, 8]);
}

#[test]
fn a_bad_record_is_named_and_not_half_written() {
    let truncated = run_with(&["decode", "I4n"], [0, 1, 2]);
    assert_eq!(truncated.failed(1, "record 2 at byte offset 2: the last record is truncated"), b"1\n");
    let miscounted = run_with(&["decode", "n:I3 s:[Sp3{1};1]"], b"\x01\x01a\x02\x09b");
    assert_eq!(
        miscounted.failed(1, "record 2 at byte offset 3: s[0]: the string's count is 9"),
        b"{\"n\":1,\"s\":[\"a\"]}\n"
    );
    let late = format!("{}[1,\n300]", "[1,2]\n".repeat(20_000));
    assert_eq!(run_with(&["encode", "I3 I3"], late).failed(2, "<stdin>:20002:1").len(), 40_000);
    for (text, words) in [
        (r#"{"a":1,"a":2}"#, "twice"),
        (r#"{"a":1}"#, "`b` is missing"),
        ("[[1,2],[3,4]]", "jq"),
        ("[1,2,]", "expected a value"),
        ("[1,2", "the end of the text"),
        ("[1,\"2]", "ends the string"),
        (&"[".repeat(100_000), "nests"),
    ] {
        assert_eq!(run_with(&["encode", "a:I3 b:I3"], text).failed(2, words), b"");
    }
    run(&["decode", "()", "/dev/zero"]).failed(2, "no bytes");
    run(&["decode", "Ii", "/no/such/file"]).failed(1, "/no/such/file");
    run_with(&["decode", "[Ii;1000000000000]"], "abc").failed(1, "truncated");
}

#[test]
fn json_may_be_saved_in_any_usual_way() {
    assert_eq!(
        encode("a:I3 b:I3", "\u{feff}{\r\n\t\"b\" : 2 ,\r\n\t\"\\u0061\": 1\r\n}\r\n\r\n[3,4][5,6]"),
        [1, 2, 3, 4, 5, 6]
    );
    assert_eq!(encode("I3", " \n"), b"");
    assert_eq!(encode("I3 [N4n;3]", "[7.0, [NaN, Infinity, -Infinity]]"), [7, 0, 0x7e, 0, 0x7c, 0, 0xfc, 0]);
    run_with(&["encode", "I3"], b"\xff\xfe1\0").failed(2, "not UTF-8");
}
