//! What declarations mean. The compiler is the judge wherever it can be.

use sigcall::types::{Constant, Item, Kind};
use sigcall::{Convention, Scope, Signature, Target, Type};

use crate::common::judge::Judge;
use crate::common::model::{Features, Generator};
use crate::common::{cc, run};
use crate::{declared, preprocessed};

const TYPES: &str = include_str!("c/types.h");
const CONSTANTS: &str = include_str!("c/constants.h");

fn assert_agrees(text: &str, fewest_facts: usize) -> Scope {
    let (scope, mut judge) = (declared(text), Judge::default());
    assert_eq!(judge.disagreements(&mut cc(), text, &scope), [""; 0]);
    assert!(judge.facts() >= fewest_facts, "{}", judge.facts());
    scope
}

#[test]
fn every_form_of_type() {
    assert_agrees(TYPES, 250);
}

#[test]
fn what_only_gcc_takes() {
    let is_gcc = !run(cc().arg("--version")).contains("clang");
    let text = include_str!("c/gcc.h");
    if is_gcc { drop(assert_agrees(text, 40)) } else { drop(declared(text)) }
}

#[test]
fn every_form_of_constant() {
    let scope = assert_agrees(CONSTANTS, 60);
    let names = CONSTANTS.lines().filter_map(|line| line.strip_prefix("#define ")?.split(' ').next());
    for name in names.filter(|name| !name.contains('(')) {
        scope.constant(name).unwrap();
    }
}

#[test]
fn random_types() {
    let mut generator = Generator::new(5, Features::gcc(Target::HOST));
    let text: String = (0..300).map(|_| generator.record().definitions()).collect();
    let text = text.replace("__WCHAR_TYPE__", "wchar_t").replace("__SIZE_TYPE__", "size_t");
    assert_agrees(&format!("#include <stdint.h>\n#include <stddef.h>\n{text}"), 1000);
}

fn random_expression(rng: &mut fastrand::Rng, depth: usize) -> String {
    let mut pick = |words: &'static str| rng.choice(words.split(',').collect::<Vec<_>>()).unwrap();
    let leaf =
        [pick("0,1,2,7,31,255,0x7fffffff,0x80000000,2147483648,0xffffffffffffffff"), pick(",,,u,l,ul,ll")].concat();
    let float = pick("0.1,2.5f,1e10,0.3L,16777217.0,'\\377'");
    let unary =
        pick("-,~,!,+,sizeof,(char),(unsigned short),(int),(unsigned),(long),(_Bool),(float),(double),(__int128)");
    let binary = pick("+,-,*,/,%,<<,>>,&,|,^,<,>=,==,!=,&&,||");
    let form = if depth == 0 { 0 } else { rng.usize(..10) };
    let is_float = rng.usize(..6) == 0;
    let mut inner = || random_expression(rng, depth - 1);
    match form {
        0 => {
            if is_float {
                float.to_owned()
            } else {
                leaf
            }
        }
        1..=3 => format!("{unary}({})", inner()),
        4 => format!("({} ? {} : {})", inner(), inner(), inner()),
        5 | 6 => format!("({} {binary} {})", inner(), inner()),
        _ => format!("{} {binary} {}", inner(), inner()),
    }
}

#[test]
fn random_expressions() {
    let mut rng = fastrand::Rng::with_seed(11);
    let define =
        |n: usize| format!("#define E{n} ({})\n#define SIZE{n} sizeof E{n}\n", random_expression(&mut rng, 1 + n % 3));
    assert_agrees(&(0..2000).map(define).collect::<String>(), 3000);
}

#[test]
fn the_judge_sees_each_kind_of_mistake() {
    for (ours, theirs) in [
        ("struct s { char a; int b; };", "struct s { int b; char a; };"),
        ("struct s { int a : 3, b : 4; };", "struct s { int a : 4, b : 3; };"),
        ("enum { A = 1 };", "enum { A = 2 };"),
        ("#define A \"a\"", "#define A \"b\""),
        ("#define A 0.1", "#define A 0.1f"),
        ("int f(int);", "int f(unsigned);"),
        ("typedef int t;", "typedef int t __attribute__((aligned(8)));"),
    ] {
        assert_ne!(Judge::default().disagreements(&mut cc(), theirs, &declared(ours)), [""; 0], "{ours}");
    }
}

#[test]
fn text_as_it_is_saved_or_pasted_means_the_same() {
    for clean in [TYPES, CONSTANTS] {
        let describe = |text: &str| format!("{:?}", declared(text).items().collect::<Vec<_>>());
        let crlf = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        for variant in [crlf, clean.replace("\n#", "\n\n \t# "), clean.replace("typedef ", "typedef\u{a0}\t")] {
            assert_eq!(describe(&variant), describe(clean));
        }
    }
}

#[test]
fn c_gives_the_ir_that_signature_strings_give() {
    let scope = Scope::new();
    for (c, ours) in [
        ("double pow(double, double)", "Nd Nd->Nd"),
        ("size_t strlen(const char *s);", "s:S->Iu"),
        ("char *f(char *, const char[], void *, const wchar_t *)", "*Ic S Ip Sw->*Ic"),
        ("int printf(const char *, ...)", "S ...->Ii"),
        ("void f()", "->"),
        ("int (int &)", "Iir->Ii"),
        ("void (*)(int a[2], int f(void))", "a:*Ii f:*(->Ii)->"),
        ("uint8_t f(int64_t, bool, __int128, _Float16, _Complex double)", "I6 Ib I7 N4 Ndz->I3u"),
        ("unsigned __int16 f(__int8, complex, complex float, double complex)", "I3 Ndz Nfz Ndz->I4u"),
        ("void f(struct { int x : 3; char y[2]; })", "(Ii+{x:3} y:[Ic;2])->"),
    ] {
        assert_eq!(scope.parse_c_prototype(c).unwrap().signature, ours.parse::<Signature>().unwrap(), "{c}");
    }
    assert_eq!(scope.parse_c_type("int[?]").unwrap(), "[Ii;?]".parse::<Type>().unwrap());
}

#[test]
fn labels_rename_symbols_and_outlast_redeclarations() {
    let mut scope = declared(
        "int a(int) __asm__(\"\" \"other\"); int a(int); extern int b asm(\"b2\"); int same(void) asm(\"same\");
         #pragma redefine_extname c c2
         int c(void);
         #define d a
         #define e same",
    );
    scope.declare("long a(long);").unwrap();
    let link = |name| scope.function(name).unwrap().link_name.as_deref();
    assert_eq!(["a", "same", "c", "d", "e"].map(link), [Some("other"), None, Some("c2"), Some("other"), Some("same")]);
    assert_eq!(scope.global("b").unwrap().link_name.as_deref(), Some("b2"));
    let prototype = scope.parse_c_prototype("int sc(int) __asm__(\"strcmp\");").unwrap();
    assert_eq!((prototype.name.as_deref(), prototype.link_name.as_deref()), (Some("sc"), Some("strcmp")));
}

#[test]
fn a_convention_goes_to_the_function_that_gcc_gives_it_to() {
    let text = "#define MS __attribute__((ms_abi))
        MS int a(int); int MS b(int); int c(int) MS; int *MS d(int); typedef int plain(int); MS plain e;
        int (MS *f(int))(long); MS int (*g(int))(long); typedef int (*MS h)(int); typedef MS int (*i)(int);
        void j(int (MS *)(int), int (*k)(int) MS);";
    let mut scope = Scope::for_target(Target::X86_64Linux);
    scope.declare(text).unwrap();
    let is_win64 = |name| scope.function(name).unwrap().ty.convention() == Some(Convention::Win64);
    assert_eq!(
        ["a", "b", "c", "d", "e", "f", "g", "j"].map(is_win64),
        [true, true, true, true, true, false, true, false]
    );
    if Target::HOST == Target::X86_64Linux {
        assert_agrees(text, 10);
    }
}

#[test]
fn a_transparent_union_is_passed_as_its_first_member() {
    let scope = declared("typedef union { int *a; long *b; } u __attribute__((transparent_union)); void f(u);");
    assert_eq!(scope.function("f").unwrap().ty.to_string(), "*Ii->");
}

#[test]
fn va_list_is_each_targets_own() {
    let expected = [(24, "struct __va_list_tag *"), (32, "va_list"), (8, "char *"), (8, "char *")];
    for (target, (size, passed)) in Target::ALL.into_iter().zip(expected) {
        let scope = Scope::for_target(target);
        assert_eq!(scope.parse_c_type("va_list").unwrap().size(), size);
        assert_eq!(scope.parse_c_prototype("void f(va_list)").unwrap().signature.params()[0].ty().to_c(""), passed);
    }
}

#[test]
fn an_enum_may_name_its_type() {
    let scope = declared("enum a : uint8_t { A = 255 }; enum b : long long; struct s { enum a : 3; enum a x : 5; };");
    let size = |name| scope.parse_c_type(name).unwrap().size();
    assert_eq!(["enum a", "enum b", "struct s"].map(size), [1, 8, 1]);
    assert_eq!(scope.evaluate("sizeof A").unwrap(), Constant::Int(1));
}

#[test]
fn constants_keep_their_types_from_one_text_to_the_next() {
    let mut scope = declared("static const unsigned char A = 257, *P = 0; const char NAME[] = \"x\";\n#define B 1u");
    scope.declare("enum { C = sizeof A + sizeof NAME }; extern \"C\" { static const double D = 1; }").unwrap();
    assert_eq!(scope.evaluate("A + C").unwrap(), Constant::Int(4));
    assert_eq!(scope.evaluate("-B").unwrap(), Constant::Int(u32::MAX.into()));
    assert_eq!(scope.evaluate("D / 2").unwrap(), Constant::Float(0.5));
    scope.define("B", Item::Constant(Constant::Int(1)));
    assert_eq!(scope.evaluate("-B").unwrap(), Constant::Int(-1));
}

#[test]
fn types_outlive_their_scope_and_may_be_defined_later() {
    let mut scope = declared("struct node; extern struct node *head;");
    let head = scope.global("head").unwrap().ty.clone();
    scope.declare("struct node { struct node *next; int value; };").unwrap();
    drop(scope);
    let next = head.reflect().element_type().unwrap().member("next").unwrap().value_type().unwrap();
    assert_eq!(next.element_type().unwrap().size(), Some(16));
}

#[test]
fn a_type_name_declares_nothing() {
    let scope = declared("struct s;");
    assert_eq!(scope.parse_c_type("struct s { struct s *next; enum { X } x; }").unwrap().size(), 16);
    assert!(matches!(scope.parse_c_type("struct s").unwrap().kind(), Kind::Tag(_)));
    assert!(scope.parse_c_type("struct other *").is_ok() && scope.tag("other").is_none() && scope.get("X").is_none());
}

#[test]
fn the_types_that_stopped_other_parsers() {
    let scope = preprocessed(
        "__extension__ typedef struct { unsigned long long page : 52, perm : 12; } entry_t;
         extern _Float128 to_quad(const char *__restrict, char **__restrict) __attribute__((__nothrow__, __nonnull__(1)));
         typedef int word_t __attribute__((__mode__(__word__)));
         typedef struct { long m[1024 / (8 * (int)sizeof(long))]; } bits_t;
         typedef __builtin_va_list args_t;",
    );
    let size = |name| scope.parse_c_type(name).unwrap().size();
    assert_eq!(["entry_t", "_Float128", "word_t", "bits_t"].map(size), [8, 16, 8, 128]);
    assert_eq!(size("args_t"), size("va_list"));
    assert_eq!(scope.function("to_quad").unwrap().ty.to_string(), "S **Ic->N7");
}

#[test]
fn the_pack_stack_has_no_ceiling_and_repeated_lines_count() {
    let (pushes, pops) = ("#pragma pack(push, 1)\n".repeat(40), "#pragma pack(pop)\n".repeat(39));
    let scope = declared(&format!(
        "#pragma pack(push, 2)\n{pushes}{pops} struct p1 {{ char c; long long v; }};
         #pragma pack(pop)\n struct p2 {{ char c; long long v; }};
         #pragma pack(pop)\n struct p0 {{ char c; long long v; }};"
    ));
    assert_eq!(["p1", "p2", "p0"].map(|name| scope.reflect(name).unwrap().size()), [9, 10, 16].map(Some));
}
