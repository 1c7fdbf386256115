//! The Rhai example, with its scripts.

use std::process::Command;

use crate::common::cargo::{BUILDERS, cargo};
use crate::common::run;

fn rhai(script: &str) -> Command {
    let mut command = cargo("run");
    command.args(["-q", "--locked", "--example", "rhai_ffi", "--no-default-features", "--features"]);
    command.arg(format!("{BUILDERS},rhai-example")).args(["--", script]);
    command
}

#[test]
fn a_script_drives_sqlite() {
    let expected = r#"["Neptune", "16"]
["Mars", "2"]
["Earth", "1"]
["factorial(5)", "120"]
the callback refused Mars
no such table: comet
argument 2 (`ms`): 1099511627776 does not fit
the default file system is unix
closed with status 0
"#;
    let output = run(&mut rhai("examples/rhai_ffi/sqlite.rhai"));
    assert_eq!(output.lines().count(), expected.lines().count(), "{output}");
    assert!(output.lines().zip(expected.lines()).all(|(line, start)| line.starts_with(start)), "{output}");
}

#[test]
fn a_script_uses_structs_outputs_and_variadics() {
    let expected = r#"#{"quot": 3, "rem": 2}
[42, " apples"]
Mars has 2 moons
951782400
day 60 of 2000 is 29/2
[10, 20, 30, 40]
"#;
    assert_eq!(run(&mut rhai("examples/rhai_ffi/libc.rhai")), expected);
}

#[test]
fn an_error_that_a_callback_throws_ends_the_script_with_its_line() {
    let script = tempfile::NamedTempFile::new().unwrap();
    let text = r#"let compare = callback("Ip Ip->Ii", |a, b|
        { throw "no order" });
        open("c").function("qsort", "Ip Iu Iu If->").invoke(alloc("int [2]"), 2, 4, compare);
        print("not reached");"#;
    std::fs::write(&script, text).unwrap();
    let output = rhai(script.path().to_str().unwrap()).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), &*output.stdout), (Some(1), &b""[..]));
    assert!(error.contains("no order") && error.contains("(line 2,"), "{error}");
}
