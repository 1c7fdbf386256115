use sigcall::builtins::table_source;
use sigcall::{Result, Target};

fn source(text: &str) -> Result<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("t.builtins", text),
        ("a.sig", "function f = ->\nconst N = 1"),
        ("b.sig", "\nconst N = 2"),
        ("bad.sig", "\n\n?"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    table_source(folder.path().join("t.builtins"), Target::X86_64Linux, |_| ())
}

#[test]
fn neither_order_nor_spacing_changes_the_table() {
    let mut lines = [
        "import a.sig fallback coerce",
        "use libm # for cos",
        "builtin f rust crate::f captures cosine, N = Pj Pi->Ii",
        "builtin cosine c cos fallback coerce",
        "fallback coerce = crate::coerce",
        "on windows builtin cosine c missing",
    ];
    let (mut rng, expected) = (fastrand::Rng::with_seed(7), source(&lines.join("\n")).unwrap());
    assert!(expected.contains("symbol: \"cos\"") && !expected.contains("symbol: \"f\""));
    for _ in 0..20 {
        rng.shuffle(&mut lines);
        assert_eq!(source(&format!("\u{feff}{}", lines.join(" \r\n\r\n\t").replace(' ', "  "))).unwrap(), expected);
    }
}

#[test]
fn faults_have_a_file_and_a_line() {
    for (text, place, cause) in [
        ("\nbuiltin x fallback nope", "t.builtins:2:20", "no fallback is called `nope`"),
        ("import libm fallback nope", "t.builtins:1:22", "no fallback is called `nope`"),
        ("use libm\nbuiltin x c cosine", "t.builtins:2:13", "no C function is called `cosine`"),
        ("use libm\nbuiltin x c cos captures sin", "t.builtins:2:26", "no entry or constant is called `sin`"),
        ("use libm\nbuiltin a c cos captures b\nbuiltin b c sin captures a", "t.builtins:3:26", "`a` captures itself"),
        ("use libm\nbuiltin a c cos\nbuiltin a c sin", "t.builtins:3:9", "declared twice"),
        ("use a.sig\nuse b.sig", "t.builtins:2:5", "`N` is in this file and in another"),
        ("builtin a", "t.builtins:1:9", "needs `c`, `rust` or `fallback`"),
        ("builtin a rust f", "t.builtins:1:9", "needs `= SIGNATURE`"),
        ("builtin a rust f = Ix->", "t.builtins:1:21", "not a modifier"),
        ("builtin a rust f = (Ii)->", "t.builtins:1:20", "cannot take or give `(Ii)`"),
        ("builtin a rust f(); g = ->", "t.builtins:1:17", "expected"),
        ("builtin a c f c g", "t.builtins:1:15", "cannot stand here"),
        ("\nuse none.sig", "t.builtins:2:5", "cannot read"),
        ("use bad.sig", "bad.sig:3:1", "expected an element"),
    ] {
        let error = source(text).expect_err(text).to_string();
        assert!(error.contains(place) && error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn captures_nest_to_a_limit() {
    let chain = |length| {
        let links: String =
            (0..length).map(|n| format!("builtin b{n} fallback f captures b{0}, b{0}\n", n + 1)).collect();
        source(&format!("{links}builtin b{length} fallback f\nfallback f = f")).map(drop).map_err(|error| error.kind())
    };
    assert_eq!([128, 129, 20_000].map(chain), [Ok(()), Err(sigcall::ErrorKind::Limit), Err(sigcall::ErrorKind::Limit)]);
}
