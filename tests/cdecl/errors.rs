//! Faults in declarations that a user typed.

use sigcall::Scope;

use crate::declared;

#[test]
fn each_fault_is_named_and_pointed_at() {
    for (text, at, cause) in [
        ("int f(int a, foo b);", "foo", "no type is called `foo`"),
        ("struct tm; tm x;", "tm", "write `struct tm`"),
        ("int a int b;", "int", "expected `;`"),
        ("struct a { int x; } struct b { int y; };", "struct", "a `;` may be missing"),
        ("unsigned float x;", "unsigned float", "do not make a type"),
        ("long long long x;", "long long long", "do not make a type"),
        ("_Complex int z;", "_Complex int", "complex integers"),
        ("struct s { struct s inner; };", "inner", "`struct s` has no definition"),
        ("void f(struct never by_value);", "by_value", "`struct never` has no definition"),
        ("struct s { int a : 33; };", "a", "33 bits"),
        ("struct s { int a, a; };", "s", "two members are called `a`"),
        ("struct s { int; };", ";", "the member's name"),
        ("struct s { int a; }; struct s { long long a; };", "s", "another definition"),
        ("struct s; union s *p;", "s", "declared as `struct s`"),
        ("typedef int t; typedef double t;", "t", "already declared"),
        ("int f(int); int f(double);", "f", "already declared"),
        ("enum { A, A };", "A", "already declared"),
        ("enum { A = 0x7fffffffffffffff, B };", "B", "past the end"),
        ("enum e : uint8_t { A = 256 };", "A", "does not fit"),
        ("int a[2 - 3];", "2 - 3", "negative"),
        ("int a[1 / 0];", "1 / 0", "divides by zero"),
        ("int a[1 << 32];", "1 << 32", "shift"),
        ("int a[1.5];", "1.5", "expected an integer"),
        ("int a[N];", "N", "no constant is called `N`"),
        ("int a[09];", "09", "not a number"),
        ("int a[99999999999999999999];", "99999999999999999999", "not a number"),
        ("int f(void)[3];", "f", "cannot return an array"),
        ("void f(void, int);", "void", "`void` has no values"),
        ("int x __attribute__((aligned(8), shiny));", "shiny", "attribute `shiny`"),
        ("int __vectorcall f(int);", "__vectorcall", "not supported"),
        ("struct s { int *__ptr32 p; };", "__ptr32", "not supported"),
        ("struct s { int a __attribute__((aligned(3))); };", "aligned", "power of two"),
        ("_Static_assert(sizeof(char) == 2, \"why\");", "_Static_assert", "\"why\""),
        ("int a; /* never", "/*", "never ends"),
        ("#include <stdio.h>\n", "#include", "needs the C preprocessor"),
        ("#ifdef X\nint a;\n#endif", "#ifdef", "needs the C preprocessor"),
        ("#pragma pack(3)\n", "#pragma", "`#pragma pack(3)`"),
        ("#define F(a) a\nint x[F(1, 2)];", "F", "takes 1 arguments, not 2"),
    ] {
        let error = Scope::new().declare(text).expect_err(text);
        assert!(error.to_string().contains(cause), "{text}: {error}");
        assert_eq!(&text[error.span().unwrap()], at, "{text}: {error}");
    }
}

#[test]
fn a_fault_declares_nothing() {
    let mut scope = declared("struct opaque; typedef int kept; int f(int);");
    let before = format!("{:?}", scope.items().collect::<Vec<_>>());
    scope
        .declare("struct opaque { int a; }; struct fresh; typedef char kept; void f(void); enum { A }; oops")
        .unwrap_err();
    assert_eq!(format!("{:?}", scope.items().collect::<Vec<_>>()), before);
    assert!(scope.tag("fresh").is_none() && scope.reflect("opaque").unwrap().is_opaque());
    scope.declare("struct opaque { char a; };").unwrap();
    assert_eq!(scope.reflect("opaque").unwrap().size(), Some(1));
}

#[test]
fn a_fragment_is_one_thing_of_the_right_kind() {
    let scope = Scope::new();
    for text in ["", "int x", "int;", "typedef int", "int ["] {
        assert!(scope.parse_c_type(text).is_err(), "{text}");
    }
    for text in
        ["", "int x", "int f(void), g(void)", "int f(int) __attribute__((shiny))", "int f(struct s)", "int (unknown)"]
    {
        assert!(scope.parse_c_prototype(text).is_err(), "{text}");
    }
    assert!(scope.parse_c_prototype("int f(struct s)").unwrap_err().message().contains("`struct s` has no definition"));
    for text in ["", "1 2", "1 +", "--1", "*(int *)8"] {
        assert!(scope.evaluate(text).is_err(), "{text}");
    }
}

#[test]
fn damaged_text_never_panics() {
    let mut rng = fastrand::Rng::with_seed(7);
    let text = [include_str!("c/types.h"), include_str!("c/gcc.h"), include_str!("c/constants.h")].concat();
    let lines: Vec<&str> = text.lines().collect();
    let pieces: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let mut refused = 0;
    for _ in 0..3000 {
        let window = lines[rng.usize(..lines.len() - 6)..][..6].join("\n");
        let mut parts: Vec<&str> = window.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..parts.len());
            parts[at] = if rng.bool() { "" } else { pieces[rng.usize(..pieces.len())] };
        }
        let damaged = parts.concat();
        refused += usize::from(Scope::new().declare(&damaged).is_err());
        _ = Scope::new().declare_preprocessed(&damaged);
    }
    assert!((1000..3000).contains(&refused), "{refused}");
}
