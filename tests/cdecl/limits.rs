//! Large and hostile text, on a stack of 2 MiB.

use sigcall::types::{Constant, limits};
use sigcall::{ErrorKind, Scope};

use crate::{declared, preprocessed};

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

fn chain(first: &str, length: usize, link: impl Fn(usize, usize) -> String) -> String {
    std::iter::once(first.to_owned()).chain((1..=length).map(|n| link(n, n - 1))).collect::<Vec<_>>().join("\n")
}

/// Each way in which C nests, `depth` levels deep.
fn nests(depth: usize) -> Vec<String> {
    [
        ("int ", "(", "x", ")", ";"),
        ("int ", "*", "x", "", ";"),
        ("int x", "", "", "[1]", ";"),
        ("", "struct { ", "int a;", " } a;", ""),
        ("void f", "(int g", "(int)", ")", ";"),
        ("int x[", "(", "1", ")", "];"),
        ("int x[", "1 | 1 ^ 1 & 1 == 1 < 1 << 1 + 0 * (", "1", ")", "];"),
        ("int x[", "+ ", "1", "", "];"),
        ("int x[", "(int)", "1", "", "];"),
        ("int x[", "0 ? 0 : ", "1", "", "];"),
        ("int x[", "sizeof ", "1", "", "];"),
        ("", "typeof(", "int", ")", " x;"),
        ("#define F(a) a\nint x[", "F(", "1", ")", "];"),
    ]
    .map(|(start, open, middle, close, end)| [start, &open.repeat(depth), middle, &close.repeat(depth), end].concat())
    .into()
}

#[test]
fn nesting_is_taken_up_to_the_limit_and_refused_past_it() {
    on_small_stack(|| {
        nests(limits::NESTING - 1).iter().for_each(|text| drop(declared(text)));
        let indirect = [
            ["int x[", &"sizeof(char[".repeat(999), "1", &"])".repeat(999), "];"].concat(),
            ["int x[", &"sizeof(enum { A = ".repeat(999), "1", &"})".repeat(999), "];"].concat(),
            ["int x ", &"__attribute__((aligned(sizeof(int ".repeat(999), &"))))".repeat(999), ";"].concat(),
            ["_Alignas(int ".repeat(999), ")".repeat(999), "int x;".into()].concat(),
            ["enum a : ".repeat(999), "int x;".into()].concat(),
        ];
        for text in nests(5000).into_iter().chain(indirect) {
            assert_eq!(Scope::new().declare(&text).unwrap_err().kind(), ErrorKind::Limit, "{text:.40}");
            assert!(preprocessed(&format!("{text}\nint after(void);")).function("after").is_ok(), "{text:.40}");
        }
    });
}

#[test]
fn other_limits_are_refused() {
    let doubling = |body: &str| {
        chain("#define M0 1", 60, |n, before| format!("#define M{n} {}", body.replace('@', &format!("M{before}"))))
    };
    for text in [
        " ".repeat(limits::C_TEXT + 1),
        ";".repeat(limits::C_TOKENS + 1),
        format!("int {};", "x".repeat(limits::C_WORD + 1)),
        format!("void f({}int);", "int, ".repeat(limits::ARGUMENTS)),
        "char x[1ull << 62][4];".into(),
        doubling("@ + @") + "\nint x[M60];",
    ] {
        assert_eq!(Scope::new().declare(&text).unwrap_err().kind(), ErrorKind::Limit, "{text:.40}");
    }
    let scope = preprocessed(&(doubling("@ + @") + "\n#define AFTER (M3 + 1)"));
    assert!(scope.constant("M60").unwrap_err().message().contains("more than"));
    assert_eq!(scope.constant("AFTER").unwrap(), &Constant::Int(9));
}

#[test]
fn long_chains_are_taken_and_dropped() {
    on_small_stack(|| {
        const N: usize = 5000;
        let last_size = |text: String| declared(&text).reflect(&format!("t{N}")).unwrap().size();
        assert_eq!(last_size(chain("typedef int t0;", N, |n, m| format!("typedef const t{m} t{n};"))), Some(4));
        assert_eq!(
            last_size(chain("struct t0;", N, |n, m| format!("struct t{n} {{ struct t{m} *a, *b; }};"))),
            Some(16)
        );
        assert_eq!(
            last_size(chain("typedef int t0;", N, |n, m| format!("typedef struct {{ t{m} *a, *b; }} t{n};"))),
            Some(16)
        );
        let last_value = |text: String| preprocessed(&text).constant(&format!("t{N}")).unwrap().clone();
        assert_eq!(
            last_value(chain("#define t0 0", N, |n, m| format!("#define t{n} (t{m} + 1)"))),
            Constant::Int(N as i128)
        );
        assert_eq!(
            last_value(chain("enum { t0 };", N, |n, m| format!("enum {{ t{n} = t{m} + 1 }};"))),
            Constant::Int(N as i128)
        );
        assert_eq!(Scope::new().evaluate(&("1 + ".repeat(N) + "0")).unwrap(), Constant::Int(N as i128));
    });
}

#[test]
fn a_chain_of_refusals_keeps_its_reasons_short() {
    let scope =
        preprocessed(&chain("struct t0 { shiny a; };", 5000, |n, m| format!("struct t{n} {{ struct t{m} a; }};")));
    let error = scope.reflect("t5000").unwrap_err();
    assert!(error.message().len() < 200 && error.message().contains("line 1: no type is called `shiny`"), "{error}");
}

#[test]
fn types_that_double_are_declared_twice_without_being_expanded() {
    let unions = chain("typedef int u0;", 100, |n, m| format!("typedef union {{ u{m} a, b; }} u{n};"));
    let functions = chain("typedef int f0;", 100, |n, m| format!("typedef void (*f{n})(f{m}, f{m});"));
    let copy = functions.replace("f", "g").replace("typedeg", "typedef");
    let scope = declared(&format!("{unions}{unions}{functions}{copy} void h(f100); void h(g100);"));
    assert_eq!(scope.reflect("u100").unwrap().size(), Some(4));
}
