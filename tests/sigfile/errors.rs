use sigcall::types::limits;
use sigcall::{ErrorKind, Scope, Target};

use crate::loaded;

#[test]
fn errors_name_the_line_and_the_cause() {
    for (text, line, cause) in [
        ("\n\nfunction f = Ii Ix->", 3, "not a modifier"),
        ("function f Ii->", 1, "expected `=`"),
        ("function f =", 1, "expected `->`"),
        ("fn f = ->", 1, "does not start an entry"),
        ("double pow(double, double);", 1, "write `c` before"),
        ("\nIi Ii", 2, "expected `->`"),
        ("function f = ->\n\nconst f = 1", 3, "already defined on line 1"),
        ("struct a = ($b)\nstruct b = ($c)", 2, "no type is called `c`"),
        ("struct ok = ($a)\nstruct a = ($b)\nstruct b = ([$a;1])", 2, "in terms of itself"),
        ("type a = (next:*$a)", 1, "only a `struct` or `union` entry"),
        ("const A = B\nconst B = A", 1, "in terms of itself"),
        ("struct a\nstruct b = ($a)", 2, "no definition"),
        ("struct a = (Ii | Nf)", 1, "lists its members"),
        ("struct a = (Ii)\nunion a", 2, "not a union"),
        ("struct a = (x:Ii\nfunction f = ->", 1, "never closed"),
        ("\nconst A = 1 +", 2, "expected"),
        ("\nc {\n int a;\n int b c;\n}", 4, "expected"),
        ("c {\n int a;", 1, "never closed"),
        ("c int f(void)", 1, "no `;`"),
        ("c int a; int b;", 1, "one entry"),
        ("struct a = (Ii)\nc struct a { char c; };", 2, "another definition"),
        ("library \"m", 1, "never closed"),
        ("target aarch64", 1, "is for aarch64, not x86_64-linux"),
        ("on linx const A = 1", 1, "unknown target"),
    ] {
        let error = Scope::for_target(Target::X86_64Linux).load_sig(text).expect_err(text);
        assert!(error.to_string().contains(cause), "{text}: {error}");
        assert_eq!(error.excerpt().map(|excerpt| excerpt.line), Some(line), "{text}: {error}");
    }
}

#[test]
fn a_failed_load_changes_nothing() {
    let mut scope = loaded("struct a\nstruct b\nconst N = 1");
    let before = scope.to_sig().unwrap();
    scope
        .load_sig("struct a = (Ii)\nc struct b { int n; };\nstruct c = (Nd)\nconst N = 2\nfunction f = ?")
        .unwrap_err();
    assert_eq!(scope.to_sig().unwrap(), before);
}

#[test]
fn files_are_named_and_limited() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bad.sig");
    let load = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        Scope::new().load_sig_file(&path).unwrap_err()
    };
    assert!(load(b"\nIi ?").to_string().contains("bad.sig:2:4: "));
    assert!(load(b"\n# caf\xe9").to_string().contains("bad.sig:2: the text is not UTF-8"));
    assert_eq!(load(&vec![b' '; limits::SIG_FILE + 1]).kind(), ErrorKind::Limit);
    assert_eq!(Scope::new().load_sig_file(folder.path().join("none.sig")).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_damaged_file_loads_or_is_refused_with_a_line() {
    let mut rng = fastrand::Rng::with_seed(6);
    let text = "library m\nstruct a = (n:*$a t:$t)\ntype t = [Ii;2]\nconst N = 'x' + 1\non linux c { int f(t); }\n\
        function g as \"h\" = $a.r,\n Ii->\nunsupported union u = \"why\"\nNd->Nd";
    let noise: Vec<char> = "(){}[]\"'\\/*$#=,; \nacé".chars().collect();
    for _ in 0..3000 {
        let mut damaged: Vec<char> = text.chars().collect();
        let at = rng.usize(..damaged.len() - 3);
        damaged.splice(at..at + rng.usize(..4), rng.choice(&noise).copied());
        let damaged = String::from_iter(damaged);
        assert!(Scope::new().load_sig(&damaged).err().is_none_or(|error| error.excerpt().is_some()), "{damaged}");
    }
}
