use std::fmt::Write;

use sigcall::types::{Int, Kind, Qualifiers, Rank};
use sigcall::{Signature, Target, Type};

use crate::common::SharedObject;
use crate::common::model::{Features, Generator};
use crate::scope;

const PRELUDE: &str = "#include <stddef.h>\n#include <stdint.h>\nstruct node; struct sqlite3;\n";

#[test]
fn prototypes_are_the_types_that_c_means() {
    let scope = scope(Target::HOST);
    let mut source = String::from(PRELUDE);
    for (index, (text, c)) in [
        ("->", "void f(void)"),
        ("S{64}o Iu S ... Ii Nd->Ii", "int f(char[64], size_t, const char *, ...)"),
        ("S db:*$sqlite3.o->Scm", "char *f(const char *, struct sqlite3 **db)"),
        ("Ii *(Ii->)->*(Ii->)", "void (*f(int, void (*)(int)))(int)"),
        (
            "[[Nd;3];2]r $node.o If Sb Pz->[Ii;2]r",
            "int (*f(double[2][3], struct node *, void (*)(void), void *, void *))[2]",
        ),
        ("Sw Nldz I7u Ib->Ifr", "void (**f(const wchar_t *, long double _Complex, unsigned __int128, _Bool))(void)"),
    ]
    .into_iter()
    .enumerate()
    {
        let signature = scope.parse_signature(text).unwrap();
        assert_eq!(signature.to_c("f"), c);
        writeln!(source, "{};", signature.to_c(&format!("f{index}"))).unwrap();
    }
    SharedObject::compile(&source);
}

#[test]
fn the_compiler_lays_printed_structs_out_the_same() {
    let mut source = String::from(PRELUDE);
    let mut generator = Generator::new(3, Features::gcc(Target::HOST));
    for index in 0..300 {
        let ty: Type = generator.record().signature().parse().unwrap();
        let Kind::Record(record) = ty.kind() else { panic!("{ty} is no struct") };
        let mut facts = vec![format!("sizeof(t{index}) == {}", ty.size())];
        facts.push(format!("__alignof__(t{index}) == {}", ty.align()));
        for member in record.members().iter().filter(|member| member.bits().is_none()) {
            facts.extend(member.name().map(|name| format!("offsetof(t{index}, {name}) == {}", member.offset())));
        }
        writeln!(source, "typedef {};", ty.to_c(&format!("t{index}"))).unwrap();
        writeln!(source, "_Static_assert({}, \"{ty}\");", facts.join(" && ")).unwrap();
    }
    SharedObject::compile(&source);
}

#[test]
fn what_the_language_cannot_spell_prints_as_c() {
    let host = Target::HOST;
    let constant = Qualifiers { is_const: true, ..Qualifiers::default() };
    let bytes = Type::void(host).qualified(constant).pointer().unwrap();
    assert_eq!(bytes.to_string(), "const void *");
    assert_eq!(bytes.clone().qualified(constant).pointer().unwrap().to_string(), "const void *const *");
    assert_eq!(Signature::builder(host).param(bytes).build().unwrap().to_string(), "void (const void *)");
    let base = Int::with_sign(Rank::Int, false, host);
    assert_eq!(Type::enumeration(Some("hue".into()), base, vec![], host).to_string(), "enum hue");
    assert_eq!(scope(host).tag("sqlite3").unwrap().to_string(), "struct sqlite3");
}
