//! In a header, what cannot be represented is refused, and nothing else is.

use sigcall::types::Constant;
use sigcall::{ErrorKind, Scope};

use crate::preprocessed;

const HEADER: &str = r#"# 10 "odd.h"
typedef _Decimal64 money;
struct account { int id; money balance; enum { OPEN, CLOSED } state; struct owner { int age; } owner; };
struct bank { struct account first; };
struct branch { struct account *accounts; money *cash; money (*total)(void); int count; };
money earn(int), *find(int);
void pay(struct bank);
typedef struct { int a; } __attribute__((shiny)) odd, *odd_pointer;
int plain(int), strange(int) __attribute__((preserve_most)), other(int);
enum sizes { KNOWN = 1, UNKNOWN = __builtin_shiny(2, 3), FOLLOWS, AGAIN = 5 };
struct uses_enum { char bytes[UNKNOWN]; };
int broken(int a, int (^block)(void));
struct garbled { int a; @ int b; };
int old_style(a) { return a; }
#pragma pack(push, 3)
struct packing { char a; int b; };
#pragma pack(pop)
typedef int *narrow __attribute__((mode(SI)));
typedef _Complex int gaussian; typedef int __vectorcall vector_function(int);
# 1 "next.h"
struct last { char a; int b; };
int last(struct last, odd *, vector_function *);
#define SIZE sizeof(struct bank)
#define STATEMENT do { } while (0)
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))
#define UNCLOSED MAXIMUM(1,
#define FINE MAXIMUM(2, 3)
"#;

#[test]
fn the_reason_has_the_file_the_line_and_the_first_cause() {
    let scope = preprocessed(HEADER);
    for (name, place, cause) in [
        ("money", "odd.h:10:", "`_Decimal64`"),
        ("account", "odd.h:11:", "`_Decimal64`"),
        ("bank", "odd.h:12:", "`_Decimal64`"),
        ("earn", "odd.h:14:", "`money`"),
        ("pay", "odd.h:15:", "`bank`"),
        ("odd", "odd.h:16:", "`shiny`"),
        ("strange", "odd.h:17:", "`preserve_most`"),
        ("sizes", "odd.h:18:", "`__builtin_shiny`"),
        ("UNKNOWN", "odd.h:18:", "`__builtin_shiny`"),
        ("FOLLOWS", "odd.h:18:", "`__builtin_shiny`"),
        ("uses_enum", "odd.h:19:", "`UNKNOWN`"),
        ("broken", "odd.h:20:", "`^`"),
        ("garbled", "odd.h:21:", "`@`"),
        ("old_style", "odd.h:22:", "`a`"),
        ("packing", "odd.h:24:", "packing"),
        ("narrow", "odd.h:26:", "`mode`"),
        ("gaussian", "odd.h:27:", "complex integers"),
        ("vector_function", "odd.h:27:", "`__vectorcall`"),
        ("SIZE", "next.h:3:", "`bank`"),
        ("STATEMENT", "next.h:4:", "macro"),
        ("MAXIMUM", "next.h:5:", "macro with parameters"),
        ("UNCLOSED", "next.h:6:", "never closed"),
    ] {
        let error = scope.reflect(name).expect_err(name);
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{name}: {error}");
        assert!(error.message().contains(place) && error.message().contains(cause), "{name}: {error}");
    }
}

#[test]
fn the_rest_is_taken() {
    let scope = preprocessed(HEADER);
    let size = |name| scope.parse_c_type(name).unwrap().size();
    assert_eq!(["struct branch", "struct owner", "odd_pointer", "struct last", "money *"].map(size), [32, 4, 8, 8, 8]);
    for name in ["find", "plain", "other", "last"] {
        scope.function(name).unwrap();
    }
    let constant = |name| scope.constant(name).unwrap().clone();
    assert_eq!(["CLOSED", "KNOWN", "AGAIN", "FINE"].map(constant), [1, 1, 5, 3].map(Constant::Int));
}

#[test]
fn a_refused_type_cannot_be_used_by_any_way_in() {
    let mut scope = preprocessed(HEADER);
    let errors = [
        scope.parse_c_type("struct bank").unwrap_err(),
        scope.parse_c_type("money[2]").unwrap_err(),
        scope.parse_c_prototype("void f(struct account)").unwrap_err(),
        scope.parse_signature("$bank->").unwrap_err(),
        scope.declare("struct mine { money m; };").unwrap_err(),
    ];
    for error in errors {
        assert!(error.message().contains("odd.h:1"), "{error}");
    }
    scope.declare("typedef uint64_t money; money earn(int);").unwrap();
    assert_eq!(scope.function("earn").unwrap().ty.to_string(), "Ii->I6u");
}

#[test]
fn two_headers_that_disagree_refuse_the_struct() {
    let mut scope: Scope = preprocessed("struct s { int a; };");
    scope.declare_preprocessed("struct s { char a; }; struct holder { struct s s; };").unwrap();
    assert!(scope.reflect("holder").unwrap_err().message().contains("another definition"));
}

#[test]
fn a_declaration_that_cannot_be_read_leaves_what_it_only_mentions() {
    let scope = preprocessed(
        "typedef int size; int f(void); enum { N = 1 };
         size __shiny(N) g(size (^b)(void)) __asm__(\"x\"); int h[N] @ f; typedef size (^block)(int); int after(void);",
    );
    assert!(scope.function("f").is_ok() && scope.constant("N").is_ok() && scope.function("after").is_ok());
    assert_eq!(scope.parse_c_type("size").unwrap().size(), 4);
    for name in ["h", "block"] {
        assert_eq!(scope.reflect(name).unwrap_err().kind(), ErrorKind::Unsupported, "{name}");
    }
}

#[test]
fn a_refusal_outlasts_a_plainer_declaration() {
    let scope = preprocessed(
        "int a(int) __attribute__((shiny)); int a(int); int b(int); int b(int) __attribute__((shiny));
         void c(struct late); void c(struct late) __attribute__((shiny)); void d(struct late), d(struct late);
         struct late { int x; }; void c(struct late); void d(struct late);",
    );
    assert_eq!(["a", "b", "c", "d"].map(|name| scope.function(name).is_ok()), [false, false, false, true]);
}

#[test]
fn a_macro_hides_what_has_its_name() {
    let scope =
        preprocessed("enum { LIMIT = 4 }; int limit(void);\n#define LIMIT limit()\n#define bool unsigned int\n");
    assert!(scope.constant("LIMIT").unwrap_err().message().contains("a call is not a constant"));
    assert_eq!(scope.parse_c_type("bool").unwrap().size(), 4);
}

#[test]
fn a_struct_among_words_that_cannot_be_read_is_refused() {
    let scope = preprocessed(
        "_Packed struct a { char c; int i; }; struct b { char c; int i; } @packed; @ struct c { int i; };",
    );
    for name in ["a", "b", "c"] {
        assert_eq!(scope.reflect(name).unwrap_err().kind(), ErrorKind::Unsupported, "{name}");
    }
}

#[test]
fn a_name_is_refused_if_what_follows_it_cannot_be_read() {
    let mut scope = Scope::new();
    let text = "enum colour { RED } shade WIDE(8); typedef int word MODE(DI); int f(int) CONVENTION; int after;";
    scope.declare_preprocessed(text).unwrap();
    let errors = [scope.global("shade").err(), scope.named_type("word").err(), scope.function("f").err()];
    assert!(
        errors.iter().all(|error| error.as_ref().is_some_and(|it| it.message().contains("expected `;`"))),
        "{errors:?}"
    );
    assert!(scope.global("after").is_ok());
}

#[test]
fn names_before_an_unreadable_one_keep_their_types() {
    let mut scope = Scope::new();
    scope.declare_preprocessed("struct pair { int a, b; } first, second = { 1, 2 }, third WIDE; int after;").unwrap();
    assert_eq!(["first", "second", "after"].map(|name| scope.global(name).unwrap().ty.size()), [8, 8, 4]);
    assert_eq!(scope.parse_c_type("struct pair").unwrap().size(), 8);
    assert_eq!(scope.global("third").unwrap_err().kind(), ErrorKind::Unsupported);
}
