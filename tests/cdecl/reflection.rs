//! What reflection says of each kind of type.

use sigcall::reflect::{Reflection, What};
use sigcall::types::{ByteOrder, Constant, ConventionKeyword};
use sigcall::{Scope, Signature, Type};

use crate::declared;

fn c(text: &str) -> Reflection {
    Scope::new().parse_c_type(text).unwrap().reflect()
}

fn layout(text: &str) -> Reflection {
    text.parse::<Type>().unwrap().reflect()
}

fn element(text: &str) -> Reflection {
    c(text).element_type().unwrap()
}

fn member(text: &str, name: &str) -> Reflection {
    c(text).member(name).unwrap()
}

fn named(name: &str) -> Reflection {
    let text = "int strcmp(const char*, const char*); int printf(const char*, ...); void* LoadLibraryA(const char*);
                int sc(const char*, const char*) __asm__(\"strcmp\");
                enum E{X,Y}; enum Bool{False,True}; enum EV{EV_A = 1, EV_B = 10, EV_C = 100}; extern short global";
    declared(text).reflect(name).unwrap()
}

fn names(parts: impl Iterator<Item = Reflection>) -> String {
    parts.map(|part| part.name().unwrap_or("-").to_owned()).collect::<Vec<_>>().join(" ")
}

#[test]
fn there_are_thirteen_kinds() {
    let kinds = [
        ("void", vec![c("void"), c("const void")]),
        (
            "int",
            vec![c("long"), c("volatile unsigned __int64"), named("strcmp").return_type().unwrap(), named("global")],
        ),
        ("float", vec![c("double"), c("const float")]),
        ("enum", vec![named("E")]),
        ("constant", vec![named("Bool").value("False").unwrap(), named("True")]),
        ("ptr", vec![c("char*"), c("int(*)(void)"), element("void*(*)(void)").return_type().unwrap()]),
        ("ref", vec![c("char&")]),
        ("array", vec![c("char[16]"), c("int[?]")]),
        ("struct", vec![c("struct{int x; int y;}")]),
        ("union", vec![c("union{int x; int y;}")]),
        ("func", vec![named("strcmp"), element("int(*)(void)")]),
        ("field", vec![member("struct{int x;}", "x"), named("strcmp").argument(1).unwrap()]),
        ("bitfield", vec![member("struct{int x:2;}", "x")]),
    ];
    for (what, examples) in kinds {
        examples.iter().for_each(|example| assert_eq!(example.what().name(), what, "{example:?}"));
    }
}

#[test]
fn names_and_symbols() {
    assert_eq!(c("struct{int x; int y;}").member(1).unwrap().name(), Some("y"));
    assert_eq!(
        (c("struct{int x; int y;}").name(), c("union u{int x;}").name(), named("E").name()),
        (None, Some("u"), Some("E"))
    );
    assert_eq!((named("sc").name(), named("sc").sym_name()), (Some("sc"), Some("strcmp")));
    assert_eq!(named("strcmp").sym_name(), None);
    assert_eq!(declared("typedef struct { int x; } alias;").reflect("alias").unwrap().name(), None);
}

#[test]
fn sizes_offsets_and_alignments() {
    let sized = ["__int32", "__int32[2]", "struct{__int32 count; __int32 data[?];}", "struct{}"];
    assert_eq!(sized.map(|text| c(text).size()), [4, 8, 4, 0].map(Some));
    assert_eq!(["__int32[]", "__int32[?]", "void", "struct opaque"].map(|text| c(text).size()), [None; 4]);
    assert_eq!(member("struct{int f:5;}", "f").bit_size(), Some(5));
    assert_eq!(member("struct{__int32 x; __int32 y; __int32 z;}", "z").offset(), Some(8));
    assert_eq!(member("struct{int x : 3; int y : 4; int z : 5;}", "z").bit_offset(), Some(7));
    assert_eq!(element("int(*)(int x, int y)").argument("y").unwrap().offset(), Some(1));
    assert_eq!(c("struct{__int32 a; __int32 b;}").alignment(), Some(4));
    assert_eq!(c("__declspec(align(16)) int").alignment(), Some(16));
    assert_eq!(["char*", "char&", "char[32]"].map(|text| element(text).size()), [Some(1); 3]);
    assert_eq!(
        ["char[32]", "struct{}[3]", "int[]", "complex"].map(|text| c(text).length()),
        [Some(32), Some(3), None, Some(2)]
    );
}

#[test]
fn flags() {
    type Flag = fn(&Reflection) -> bool;
    let flags: [(Flag, &[&str], &[&str]); 10] = [
        (Reflection::is_const, &["const int", "char* const", "const void", "const int[2][2]"], &["int", "const char*"]),
        (Reflection::is_volatile, &["volatile int", "volatile struct{}"], &["int", "volatile int*"]),
        (Reflection::is_atomic, &["_Atomic int"], &["int"]),
        (Reflection::is_bool, &["bool", "_Bool int"], &["int"]),
        (Reflection::is_unsigned, &["uint32_t"], &["int32_t"]),
        (Reflection::is_long, &["long int", "unsigned long"], &["short int"]),
        (
            Reflection::is_vla,
            &["int[?]", "struct{int num; int data[?];}"],
            &["int[2]", "int[]", "struct{int num; int data[];}"],
        ),
        (Reflection::is_vector, &["float __attribute__((vector_size(16)))"], &["float[4]"]),
        (Reflection::is_complex, &["complex float"], &["float[2]"]),
        (Reflection::is_opaque, &["union u"], &["union u{}"]),
    ];
    for (flag, set, unset) in flags {
        set.iter().for_each(|text| assert!(flag(&c(text)), "{text}"));
        unset.iter().for_each(|text| assert!(!flag(&c(text)), "{text}"));
    }
    assert!(element("const char*").is_const());
}

#[test]
fn the_types_of_parts() {
    assert!(member("struct{float x; unsigned y;}", "y").value_type().unwrap().is_unsigned());
    assert_eq!(element("int(*)(uint64_t)").argument(0).unwrap().value_type().unwrap().size(), Some(8));
    assert_eq!(named("E").value_type().unwrap().size(), Some(4));
    assert_eq!(named("E").value(0).unwrap().value_type().unwrap().what(), What::Int);
    assert_eq!((c("int").value_type(), c("int").element_type(), c("int").return_type()), (None, None, None));
}

#[test]
fn functions() {
    assert_eq!((named("strcmp").nargs(), named("strcmp").is_vararg()), (Some(2), false));
    assert_eq!((named("printf").nargs(), named("printf").is_vararg()), (Some(1), true));
    assert_eq!(named("LoadLibraryA").convention(), Some(ConventionKeyword::Cdecl));
    for keyword in ["stdcall", "fastcall", "thiscall", "cdecl"] {
        assert_eq!(element(&format!("int(__{keyword} *)(int)")).convention().unwrap().name(), keyword);
    }
    assert!(
        element("int(__attribute__((sseregparm)) *)(float)").has_sse_reg_params() && !named("sc").has_sse_reg_params()
    );
    assert!(named("strcmp").arguments().map(|argument| argument.value_type().unwrap().what()).eq([What::Ptr; 2]));
    assert_eq!(names(element("int(*)(int x, int y)").arguments()), "x y");
    assert_eq!((named("strcmp").argument(2), named("strcmp").argument("x")), (None, None));
}

#[test]
fn members_and_transparent_members() {
    assert_eq!(names(c("struct{int x; int y;}").members()), "x y");
    let first = c("struct { int a; union { int b; int c; }; struct { int d; int e; }; int f; }");
    assert!(first.members().map(|member| member.is_transparent()).eq([false, true, true, false]));
    let second = c("struct { int a; union { int b; int c; }; int d : 2; struct { int e; int f; }; }");
    assert!(second.members().map(|member| member.what()).eq([What::Field, What::Union, What::Bitfield, What::Struct]));
    let inner = second.member(3).unwrap();
    assert_eq!((inner.offset(), inner.member("f").unwrap().offset()), (Some(12), Some(4)));
    assert_eq!((second.member("f"), second.member(4)), (None, None));
    assert_eq!(second.find("f").unwrap().offset(), Some(16));
}

#[test]
fn the_values_of_an_enum() {
    let values = named("EV");
    assert_eq!(names(values.values()), "EV_A EV_B EV_C");
    assert_eq!(values.value("EV_B").unwrap().constant(), Some(&Constant::Int(10)));
    assert_eq!(values.value(2).unwrap().constant(), Some(&Constant::Int(100)));
    assert_eq!((values.value(3), values.value("X")), (None, None));
}

#[test]
fn signature_strings_reflect_as_their_c_does() {
    fn describe(part: &Reflection) -> String {
        let children = [part.element_type(), part.value_type(), part.return_type()].into_iter().flatten();
        let children: Vec<String> =
            children.chain(part.members()).chain(part.arguments()).map(|child| describe(&child)).collect();
        let flags = [
            part.is_const(),
            part.is_unsigned(),
            part.is_long(),
            part.is_vla(),
            part.is_transparent(),
            part.is_vector(),
        ];
        format!(
            "{:?}{flags:?}{children:?}",
            (part.what(), part.name(), part.size(), part.alignment(), part.bit_offset(), part.bit_size())
        )
    }
    for (ours, theirs) in [
        ("S", "const char *"),
        ("Scm", "char *"),
        ("S{16}", "char[16]"),
        ("Sw4{3}", "uint16_t[3]"),
        ("Sp4{3}", "struct { uint16_t count; char units[3]; }"),
        ("Ilr", "long &"),
        ("Ip", "void *"),
        ("P", "void *"),
        ("If", "void (*)(void)"),
        ("Nfz", "_Complex float"),
        ("<Nf;4>", "float __attribute__((vector_size(16)))"),
        (
            "n:Ii (a:Ii | b:Nd) Ii{on:1,hue:9} rest:[Is;?]",
            "struct { int n; union { int a; double b; }; unsigned on:1, hue:9; short rest[?]; }",
        ),
        ("*(out:Iio [Nd;3] S{8} Sb ...->S)", "const char *(*)(int &out, double *, char *, void *, ...)"),
    ] {
        assert_eq!(describe(&layout(ours)), describe(&c(theirs)), "{ours}");
    }
    assert_eq!(layout("I5n").byte_order(), Some(ByteOrder::Big));
    let listed = "S ... Ii Nd->Ii".parse::<Signature>().unwrap().reflect();
    assert_eq!((listed.nargs(), listed.arguments().len(), listed.is_vararg()), (Some(1), 3, true));
}
