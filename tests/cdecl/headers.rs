//! Headers, through the system's preprocessor.

use sigcall::types::{Constant, Item};
use sigcall::{ErrorKind, Preprocessor, Scope, Target};

use crate::common::cc;
use crate::common::judge::{FLOAT_NAMES, Judge};

#[test]
fn the_c_library_is_as_the_compiler_sees_it() {
    let headers = [
        "stdio.h",
        "stdlib.h",
        "stdint.h",
        "string.h",
        "time.h",
        "signal.h",
        "fcntl.h",
        "float.h",
        "limits.h",
        "wchar.h",
        "pthread.h",
        "sys/stat.h",
        "sys/ioctl.h",
        "sys/mman.h",
        "netinet/ip.h",
        "netinet/tcp.h",
    ];
    let mut scope = Scope::new();
    scope.include_with(&Preprocessor::new(), headers).unwrap();
    let text: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    let mut judge = Judge::default();
    assert_eq!(judge.disagreements(&mut cc(), &format!("{FLOAT_NAMES}{text}"), &scope), [""; 0]);
    assert!(judge.facts() > 2000, "{}", judge.facts());
    assert!(!scope.items().any(|(_, item)| matches!(item, Item::Refused(_))));
}

#[test]
fn headers_can_be_read_one_after_another() {
    let mut scope = Scope::new();
    scope.include("stdio.h").unwrap();
    let file = scope.parse_c_type("FILE").unwrap();
    for header in ["wchar.h", "stdlib.h", "<stdio.h>", "signal.h", "sys/wait.h", "pthread.h"] {
        scope.include(header).unwrap();
    }
    assert_eq!(scope.parse_c_type("FILE").unwrap(), file);
    assert!(!scope.items().any(|(_, item)| matches!(item, Item::Refused(_))));
    assert!(scope.tags().all(|(name, _)| scope.reflect(name).is_ok()));
    assert_eq!(scope.function("strtoul").unwrap().ty.result().size(), size_of::<std::ffi::c_ulong>());
}

#[test]
fn no_feature_macro_is_defined_but_the_users() {
    let mut scope = Scope::new();
    scope.include("fcntl.h").unwrap();
    assert!(scope.constant("O_RDONLY").is_ok() && scope.get("O_PATH").is_none() && scope.get("__GNUC__").is_none());
}

#[test]
fn a_signature_can_be_overridden() {
    let mut scope = Scope::new();
    scope.include("stdlib.h").unwrap();
    assert_eq!(scope.function("getenv").unwrap().ty.result().to_string(), "*Ic");
    scope.declare("const char *getenv(const char *);").unwrap();
    assert_eq!(scope.function("getenv").unwrap().ty.to_string(), "S->S");
}

#[test]
fn paths_and_definitions_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let odd = folder.path().join("a b;$(c) 'é'");
    std::fs::create_dir(&odd).unwrap();
    std::fs::write(odd.join("-inner >.h"), "\u{feff}#define INNER SIZE\r\nshiny refused;\r\n").unwrap();
    std::fs::write(odd.join("@outer.h"), b"/* caf\xe9 */\n#define LATIN \"caf\xe9\"\n#define COPY GREETING\n").unwrap();
    let options = Preprocessor::new().include_dir(&odd).define("SIZE=2 + 1").define("GREETING=\"`x` $y\"");
    let mut scope = Scope::new();
    scope.include_with(&options, ["-inner >.h".into(), odd.join("@outer.h")]).unwrap();
    assert_eq!(scope.constant("INNER").unwrap(), &Constant::Int(3));
    assert_eq!(scope.constant("COPY").unwrap(), &Constant::Text(b"`x` $y"[..].into()));
    assert!(scope.constant("LATIN").unwrap_err().message().contains("not UTF-8"));
    assert!(scope.global("refused").unwrap_err().message().contains("'é'/-inner >.h:2:"));

    assert!(scope.include("stdio.h\"\n#include \"stdlib.h").unwrap_err().message().contains("cannot include"));
    for definition in ["", "@file", "A=1\n#include <stdio.h>"] {
        let error = scope.include_with(&Preprocessor::new().define(definition), ["stddef.h"]).unwrap_err();
        assert!(error.message().contains("does not define a macro"), "{error}");
    }
}

#[test]
fn a_macro_that_is_pushed_and_popped_is_never_wrong() {
    let folder = tempfile::tempdir().unwrap();
    let header = folder.path().join("pop.h");
    let text =
        "#define A 1\n#pragma push_macro(\"A\")\n#undef A\n#define A 2\n#pragma pop_macro(\"A\")\n#define B (A + 1)\n";
    std::fs::write(&header, text).unwrap();
    let mut scope = Scope::new();
    scope.include(&header).unwrap();
    assert_eq!(["A", "B"].map(|name| scope.constant(name).unwrap().clone()), [1, 2].map(Constant::Int));
}

#[test]
fn a_failing_preprocessor_says_why() {
    let mut scope = Scope::new();
    let missing = scope.include("no/such/header.h").unwrap_err();
    assert!(missing.kind() == ErrorKind::Io && missing.message().contains("no/such/header.h"), "{missing}");
    let absent = scope.include_with(&Preprocessor::new().compiler("no-such-compiler -O2"), ["stdio.h"]).unwrap_err();
    // Under qemu, a program that does not exist starts and exits with 127.
    let is_qemus = cfg!(target_arch = "aarch64") && absent.message().contains("`no-such-compiler` cannot preprocess");
    assert!(is_qemus || absent.message().contains("cannot run the C preprocessor `no-such-compiler`"), "{absent}");
    let packing = scope.include_with(&Preprocessor::new().compiler("cc -fshort-enums"), ["stdio.h"]).unwrap_err();
    assert!(packing.message().contains("`-fshort-enums` changes layouts"), "{packing}");
    assert_eq!(scope.items().count(), 0);
}

#[test]
fn another_target_never_gets_the_hosts_headers() {
    let text = crate::common::run(cc().args(["-E", "-dD", "-include", "stddef.h", "-x", "c", "/dev/null"]));
    for target in Target::ALL.into_iter().filter(|target| *target != Target::HOST) {
        let mut scope = Scope::for_target(target);
        for error in [scope.include("stddef.h").unwrap_err(), scope.declare_preprocessed(&text).unwrap_err()] {
            assert!(error.message().contains(&format!("does not compile for {target}")), "{error}");
        }
    }
}
