//! `sigcall call`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::command::{Ran, run, sigcall};
use crate::common::SharedObject;

fn call(arguments: &[&str]) -> Ran {
    run(&[&["call"], arguments].concat())
}

#[test]
fn words_that_look_like_options_need_no_dashes() {
    assert_eq!(call(&["c", "abs", "Ii->Ii", "-5"]).text(), "5\n");
    assert_eq!(call(&["c", "abs", "Ii->Ii", "-0x10"]).text(), "16\n");
    assert!(call(&["c", "getpid", "->Ii"]).text().trim().parse::<u32>().is_ok());
    assert_eq!(call(&["m", "fabs", "Nd->Nd", "-inf"]).text(), "\"inf\"\n");
    call(&["c", "abs", "Ii->Ii", "1", "--errno"]).failed(2, "goes before LIB");
}

#[test]
fn a_string_is_taken_as_typed() {
    for text in ["", "null", "\"quoted\"", "--help", "--", "hex:00", "a->b", "0x10", "é\n"] {
        assert_eq!(call(&["c", "strlen", "S->Iu", text]).text(), format!("{}\n", text.len()), "{text}");
    }
    let output = sigcall().args(["call", "c", "strdup", "S->Scm"]).arg(OsStr::from_bytes(b"a\xff")).output().unwrap();
    assert_eq!(output.stdout, b"[97,255]\n");
    assert_eq!(call(&["--json", "c", "getcwd", "S Iu->Ib", "null", "1"]).text(), "false\n");
}

#[test]
fn numbers_are_exact() {
    let c = SharedObject::compile(
        "__int128 less(__int128 n) { return n - 1; } long double more(long double x) { return x + 1; }",
    );
    let path = c.path().to_str().unwrap();
    assert_eq!(call(&[path, "less", "I7->I7", &(i128::MIN + 1).to_string()]).text(), format!("{}\n", i128::MIN));
    assert_eq!(call(&[path, "more", "Nld->Nld", "9223372036854775808"]).text(), "9223372036854775809.0\n");
    assert_eq!(call(&["m", "fabsl", "Nld->Nld", "-0.1"]).text(), "0.1\n");
    assert_eq!(call(&["m", "copysign", "Nd Nd->Nd", "1", "-0"]).text(), "-1.0\n");
    assert_eq!(call(&["m", "conj", "Ndz->Ndz", "[1, 2]"]).text(), "[1.0,-2.0]\n");
}

#[test]
fn outputs_and_buffers_follow_the_result_in_order() {
    let c = SharedObject::compile("void all(int *a, char *b, int *c) { *a += 1; b[0] = 'X'; *c = 9; }");
    let path = c.path().to_str().unwrap();
    assert_eq!(call(&[path, "all", "Iir Sb Iio->", "4", "abc"]).text(), "5\n\"Xbc\"\n9\n");
    assert_eq!(call(&[path, "all", "*Ii *Ic *Ii->", "ref:4", "out:8", "out"]).text(), "5\n\"X\"\n9\n");
    assert_eq!(call(&[path, "all", "[Ii;1]r Sb [Ii;?]o->", "[4]", "hex:00ff", "2"]).text(), "[5]\n[88,255]\n[9,0]\n");
    assert_eq!(
        call(&[path, "all", "(n:Ii)r Ip Iio->", "{\"n\": 0x10}", "size:2"]).text(),
        "{\"n\":17}\n\"X\\u0000\"\n9\n"
    );
}

#[test]
fn bytes_come_from_hex_a_file_or_a_size() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"a\0b").unwrap();
    let from_file = format!("file:{}", file.path().display());
    assert_eq!(call(&["c", "memcmp", "[I3u] [I3u;3] Iu->Ii", &from_file, "hex:610062", "3"]).text(), "0\n");
    assert_eq!(call(&["c", "memcmp", "[I3u] [I3u] Iu->Ii", "size:2", "[0,0]", "2"]).text(), "0\n");
    call(&["c", "strlen", "Sb->Iu", "hex:6"]).failed(2, "not hex");
    call(&["c", "strlen", "Sb->Iu", "file:/no/such/file"]).failed(1, "cannot read /no/such/file");
}

#[test]
fn what_c_prints_comes_first() {
    assert_eq!(call(&["c", "printf", "S ...->Ii", "%s %g %d\n", "S:4:2", "Nf:0.5", "Ic:7"]).text(), "4:2 0.5 7\n10\n");
    assert_eq!(call(&["c", "sscanf", "S S ...->Ii", "12 ab", "%d %s", "Iio:", "S{8}o:"]).text(), "2\n12\n\"ab\"\n");
    call(&["c", "printf", "S ...->Ii", "%d", "7"]).failed(2, "names its type");
}

#[test]
fn errno_is_shown_by_name() {
    let line = |path| call(&["--errno", "c", "chdir", "S->Ii", path]).text();
    assert_eq!(line("/no/such"), "-1\n{\"errno\":2,\"name\":\"ENOENT\",\"message\":\"No such file or directory\"}\n");
    assert_eq!(line("/"), "0\n{\"errno\":0,\"name\":null,\"message\":null}\n");
}

#[test]
fn a_declared_char_pointer_prints_as_its_string() {
    assert_eq!(call(&["--header", "string.h", "c", "strchr", "a->b", "62"]).text(), "\">b\"\n");
    assert_eq!(
        call(&["c", "strtol", "long strtol(const char *, char **, int)", "12ab", "out", "10"]).text(),
        "12\n\"ab\"\n"
    );
    assert_eq!(call(&["--header", "string.h", "--sig", "S Ii->Ib", "c", "strchr", "a", "62"]).text(), "false\n");
    call(&["--header", "string.h", "c", "strlenn", "abc"]).failed(2, "strlenn");
}

#[test]
fn bad_input_is_refused_before_c_runs() {
    for (arguments, words) in [
        (&["Ii Q->"][..], "`Q`"),
        (&["Ii->"], "takes 1 argument, not 0"),
        (&["Ii->", "1", "2"], "not 2"),
        (&["Ii Ic->", "1", "300"], "argument 2: 300 does not fit"),
        (&["Ii->", "1.5"], "expected an integer"),
        (&["Ii->", "0644"], "octal"),
        (&["Ii->", "seven"], "`seven`"),
        (&["Nf->", "1e39"], "too large"),
        (&["(x:Ii y:Ii)->", "{\"x\": 1"], "expected `,` or `}`"),
        (&["(x:Ii y:[Ii;1])->", "{\"x\": 1, \"y\": [\"z\"]}"], "y[0]"),
    ] {
        assert_eq!(call(&[&["c", "abort"], arguments].concat()).failed(2, words), b"");
    }
    call(&["no-such-library", "f", "->"]).failed(1, "no-such-library");
    call(&["c", "no_such_symbol", "->"]).failed(1, "no_such_symbol");
}

#[cfg(all(feature = "libffi", target_arch = "x86_64"))]
#[test]
fn a_named_builder_that_declines_gives_status_3() {
    assert_eq!(call(&["--builder", "libffi", "c", "abs", "Ii->Ii", "-1"]).text(), "1\n");
    call(&["--builder", "libffi", "c", "abort", "<Nf;4>->", "[1,2,3,4]"]).failed(3, "libffi");
}

#[test]
fn a_crash_names_the_call_and_the_signal() {
    call(&["c", "strlen", "Ip->Iu", "1"]).failed(1, "the call of `strlen` as `Ip->Iu` crashed with SIGSEGV");
    call(&["c", "abs", "Ii->S", "1"]).failed(1, "the signature may be wrong");
    call(&["c", "abort", "->"]).failed(1, "SIGABRT");
    let c = SharedObject::compile(
        "int deep(int n) { volatile char room[999]; room[0] = n; return deep(n + 1) + room[0]; }",
    );
    call(&[c.path().to_str().unwrap(), "deep", "Ii->Ii", "0"]).failed(1, "`deep`");
}
