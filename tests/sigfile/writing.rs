use sigcall::{ErrorKind, Scope, Target};

use crate::common::model::{Features, Generator};
use crate::{loaded, reload};

#[test]
fn the_systems_headers_come_back_the_same() {
    for header in ["stdio.h", "stdlib.h", "signal.h", "pthread.h", "math.h", "netinet/ip.h", "sys/epoll.h"] {
        let mut scope = Scope::new();
        scope.include(header).unwrap();
        assert!(scope.items().count() > 100, "{header}");
        reload::check(&scope);
    }
}

#[test]
fn the_files_that_ship_come_back_the_same() {
    for target in [Target::X86_64Linux, Target::Aarch64Linux] {
        let mut scope = Scope::for_target(target);
        scope.load_sig(include_str!("../../sigs/libc.sig")).unwrap();
        scope.load_sig(include_str!("../../sigs/libm.sig")).unwrap();
        reload::check(&scope);
    }
}

#[test]
fn random_types_come_back_the_same() {
    let target = Target::X86_64Linux;
    let mut generator = Generator::new(5, Features { c_only: true, ms_struct: true, ..Features::gcc(target) });
    for _ in 0..400 {
        let mut scope = Scope::for_target(target);
        scope
            .declare(
                &generator
                    .record()
                    .definitions()
                    .replace("__SIZE_TYPE__", "size_t")
                    .replace("__WCHAR_TYPE__", "wchar_t"),
            )
            .unwrap();
        reload::check(&scope);
    }
}

#[test]
fn awkward_c_comes_back_the_same() {
    for c in [
        "typedef struct list *list; struct list { list next; const int n; }; struct list *first(list);",
        "struct b; typedef struct b *link; struct a { link to; }; struct b { const link self; struct a a; };",
        "typedef enum { A, B = -2 } e; enum big { C = 0xffffffffffffffff }; enum __attribute__((packed)) small { D };
         struct s { e x; enum { E, F } y, z; enum small w : 1; }; enum big f(enum small *, e);",
        "typedef void handler(int); typedef handler *on; on set(handler *, on); extern const on table[3];",
        "typedef long loose __attribute__((aligned(2))); struct s { char c; const loose l; }; typedef void nothing;",
        "int __attribute__((ms_abi)) f(const void *, int (__attribute__((ms_abi)) *)(void)) __asm__(\"g@V#1\");",
        "int vf(const char *, va_list); int vg(volatile int *, va_list); max_align_t most;",
        "typedef const struct { char bit : 1; } *p, c; c one; struct stat { int n; }; int stat(struct stat *);",
        "typedef union { int *i; long *l; } __attribute__((transparent_union)) t; int take(t); typedef t u;",
        "const double HUGE = 1e308 * 10; const char S[] = \"\\0011\\\"\\\\#\\xff\"; const long double L = -0.1L;",
        "#pragma pack(2)\nstruct p { const char c; struct { char d; long e; } in; };",
    ] {
        let mut scope = Scope::for_target(Target::X86_64Linux);
        scope.declare(c).unwrap();
        reload::check(&scope);
    }
}

#[test]
fn what_was_refused_keeps_its_reason() {
    let scope = loaded("unsupported struct s = \"a \\\"reason\\\"\"\nunsupported f = \"another\"\nfunction g = *$s->");
    let again = loaded(&reload::check(&scope));
    assert_eq!(again.parse_type("$s").unwrap_err().message(), "`s` cannot be used: a \"reason\"");
    assert_eq!(again.function("f").unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn signatures_are_written_where_they_can_be() {
    let mut scope = loaded("library \"my lib.so\"\nfunction copy as strdup = S->Scm");
    scope.declare("struct p { int x, y; }; enum { N = 2 }; int sum(const struct p *); struct p zero(void);").unwrap();
    let expected = "target x86_64-linux\n\nstruct p = (x:Ii y:Ii)\n\nconst N = 2\n\n\
        library \"my lib.so\"\nfunction copy as strdup = S->Scm\n\n\
        library\nc int sum(const struct p *);\nfunction zero = ->$p\n";
    assert_eq!(reload::check(&scope), expected);
}

#[test]
fn shared_parts_are_written_once() {
    let chain: String = (1..60).map(|n| format!("type f{n} = *($f{0} $f{0}->)\n", n - 1)).collect();
    assert!(loaded(&(chain + "type f0 = Ii")).to_sig().unwrap().len() < 4096);
}

#[test]
fn a_type_in_use_whose_name_has_gone_to_a_function_is_refused() {
    let mut scope = loaded("type point = (x:Ii)\nfunction f = $point->");
    scope.load_sig("function point = ->Ii").unwrap();
    assert!(scope.to_sig().unwrap_err().message().contains("`point` cannot be written"));
}

#[test]
fn a_header_s_void_symbol_loads_again() {
    let mut scope = loaded("");
    scope.declare_preprocessed("extern const void _end;").unwrap();
    assert_eq!(loaded(&scope.to_sig().unwrap()).global("_end").unwrap(), scope.global("_end").unwrap());
}

#[test]
fn two_structs_of_one_name_are_refused() {
    let mut scope = loaded("struct s = (a:Ii)\nfunction f = $s->");
    scope.load_sig("struct s = (b:Nd)").unwrap();
    assert!(scope.to_sig().unwrap_err().message().contains("two types have that name"));

    let mut scope = Scope::new();
    scope.declare_preprocessed("typedef struct s { int a; } const first; struct s { long b; };").unwrap();
    assert!(scope.to_sig().unwrap_err().message().contains("two types have that name"));
}

#[test]
fn constants_keep_the_names_that_c_compilers_take() {
    let mut scope = loaded("");
    scope.declare_preprocessed("#define SS$_OK 1\n#define größe \"big\"\nenum { $e = 3 };\nshiny no$(void);").unwrap();
    let again = loaded(&(scope.to_sig().unwrap() + "const FIRST = then$ + 1\nconst then$ = 4"));
    for name in ["SS$_OK", "größe", "$e"] {
        assert_eq!(again.constant(name).unwrap(), scope.constant(name).unwrap());
    }
    assert_eq!(again.constant("FIRST").unwrap(), &sigcall::types::Constant::Int(5));
    assert!(again.function("no$").unwrap_err().message().contains("shiny"));
}

#[test]
fn a_reference_to_a_struct_with_no_definition_comes_back() {
    let mut scope = Scope::for_target(Target::X86_64Linux);
    let text =
        "struct opaque; void f(struct opaque &); struct opaque &g(void); void h(unknown &, void (*)(unknown &));";
    scope.declare_preprocessed(text).unwrap();
    let again = loaded(&scope.to_sig().unwrap());
    assert_eq!(["f", "g", "h"].map(|name| again.function(name).unwrap().ty.params().len()), [1, 0, 2]);
}
