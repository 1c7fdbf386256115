use sigcall::Target;

use crate::{canonical, scope};

/// In each text, the fault stands between `«` and `»`.
fn check(is_call: bool, cases: &[(&str, &str)]) {
    let scope = scope(Target::X86_64Linux);
    for (marked, expected) in cases {
        let span = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
        let error = canonical(&scope, &marked.replace(['«', '»'], ""), is_call).expect_err(marked);
        assert_eq!(error.span(), Some(span), "{marked}: {error}");
        assert!(error.to_string().contains(expected), "{marked}: {error}");
    }
}

#[test]
fn modifiers() {
    check(
        true,
        &[
            ("Is«l»->", "conflicts with `s`"),
            ("Iu«+»->", "conflicts with `u`"),
            ("In«v»->", "conflicts with `n`"),
            ("Ill«l»->", "conflicts with `ll`"),
            ("Ir«r»->", "repeated"),
            ("Ir«o»->", "conflicts"),
            ("Iu«p»->", "conflicts with `u`"),
            ("Ip«{3}»->", "conflicts"),
            ("Ib«u»->", "conflicts"),
            ("I«x»->", "not a modifier of `I`"),
            ("I«[24]»->", "24 bits"),
            ("N«l»->", "not a modifier of `N`"),
            ("Pi«z»->", "conflicts"),
            ("Pz«r»->", "conflicts"),
            ("S«c»->", "needs `m`"),
            ("S«m»->", "needs `c` or `p`"),
            ("S«p»m->", "size of its count"),
            ("S«s»->", "needs `{N}`"),
            ("S«n»->", "needs `p`"),
            ("Scu«{free=f}»->", "needs `m`"),
            ("Sb«{4}»->", "conflicts"),
            ("Sb«o»->", "`Ip`"),
            ("Ii«@3»->", "power of two"),
            ("*Ii«o»->", "write `.o`"),
            ("*(->)«r»->", "write `.r`"),
            ("«$nodeo»->", "`$node.o`"),
            ("Ii «r»->", "no space"),
        ],
    );
}

#[test]
fn calls() {
    check(
        true,
        &[
            ("Ii Ii«»", "expected `->`"),
            ("Ii->Ii «I»i", "one element"),
            ("->Ii«o»", "nothing on a result"),
            ("->«Sb»", "`Ip`"),
            ("->«Pz»", "only as an argument"),
            ("->«[Ii;2]»", "cannot return an array"),
            ("Ii->«v»oid", "write nothing"),
            ("«d»ouble->", "looks like C"),
            ("S ... «...»->", "repeated"),
            ("«%fastcall» Ii->", "not a calling convention"),
            ("«%aapcs64» Ii->", "has no"),
            ("Ii «%win64»->", "before its arguments"),
            ("x:Ii «x»:Ii->", "two arguments"),
            ("«(»Ii->Ii)->", "`*(arguments->result)`"),
            ("«$sqlite3.o»->", "no definition"),
            ("[Ii]«o»->", "length"),
            ("«Ii{30,5}»->", "do not fit"),
            ("Ii«\u{a0}»Ii->", "U+00A0"),
            ("Ii->Ii«)»", "closes nothing"),
        ],
    );
}

#[test]
fn layouts() {
    check(
        false,
        &[
            ("«»", "expected an element"),
            ("x:Nd«y»:Nd", "before a name"),
            ("x:NdIi«:»Nd", "before a name"),
            ("x:Ii y:Ii «x»:Ii", "two members"),
            ("«x:Ii (x:Ii)»", "two members"),
            ("Ii «Pz»", "only as an argument"),
            ("Ii«o»", "only on an argument"),
            ("Ii«->»Ii", "layout"),
            ("Ii «...»", "only in a call"),
            ("Ii «|» Nf", "parentheses"),
            ("(Ii «Ii» | Nf)", "its own parentheses"),
            ("(Ii |«|» Nf)", "no member"),
            ("Ii «(»Ii", "never closed"),
            ("«[Ii]» Ii", "last member"),
            ("[Ii«,»4]", "`[T;N]`"),
            ("[Ii;«010»]", "octal"),
            ("[«x»:Ii;2]", "name"),
            ("«<Nf;3>»", "power of two"),
            ("«(Ii)!3»", "packing"),
            ("I3{«9»}", "does not fit"),
            ("I3{«a:0»}", "width 0"),
            ("I3{«}»", "width"),
            ("«x»:I3{4,4}", "name each one"),
            ("«I3n{4} I3v{4}»", "two byte orders"),
            ("«$missing»", "no type is called"),
        ],
    );
}
