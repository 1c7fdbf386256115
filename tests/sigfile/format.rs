use sigcall::types::Constant;
use sigcall::{Scope, Target};

use crate::loaded;

const ENTRIES: [&str; 12] = [
    "function area = $shape.r->Nd",
    "struct shape = (corners:[$corner;2] # opposite ones\n next:*$shape.@8 visit:$visitor)",
    "type corner = $point",
    "struct point = x:Nd,\n y:Nd",
    "type visitor = *($shape.r->)",
    "union number = (i:Ii | f:Nd)",
    "struct handle",
    "global current = *$handle",
    "const TWICE = 2 * COUNT + LAST",
    "const COUNT = sizeof(struct shape) / 8 # words",
    "c {\n enum { LAST = 1 }; /* } */ struct boxed { const corner at; char text['}' - 117]; }; // }\n}",
    "type boxes = [$boxed;2]",
];

fn check_entries(scope: &Scope) {
    assert_eq!(scope.function("area").unwrap().ty.to_string(), "$shape.r->Nd");
    let sizes = ["$shape", "$number", "$boxes"].map(|text| scope.parse_type(text).unwrap().size());
    assert_eq!(sizes, [48, 8, 48]);
    assert_eq!(scope.global("current").unwrap().ty.to_string(), "*$handle");
    assert_eq!(scope.constant("TWICE").unwrap(), &Constant::Int(13));
}

#[test]
fn the_order_of_entries_means_nothing() {
    let (mut rng, mut entries) = (fastrand::Rng::with_seed(4), ENTRIES);
    for _ in 0..200 {
        check_entries(&loaded(&entries.join("\n")));
        rng.shuffle(&mut entries);
    }
}

#[test]
fn line_ends_and_spacing_mean_nothing() {
    let text = ENTRIES.join("\n");
    check_entries(&loaded(&format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))));
    check_entries(&loaded(&text.replace('\n', "\r")));
    check_entries(&loaded(&text.replace('\n', " \t\n\n  ").replace(" = ", "\t=  ")));
    check_entries(&loaded(&text.replace(" = ", "=")));
}

#[test]
fn bare_signatures_are_shapes() {
    let text = "Nd->Nd\ntype:Ii c : Ii->, # names, not keywords\nIi,\n  Ii->$pair\n->\ntype pair = Ii Ii";
    let shapes: Vec<_> = Scope::new().load_sig(text).unwrap().iter().map(ToString::to_string).collect();
    assert_eq!(shapes, ["Nd->Nd", "type:Ii c:Ii->", "Ii Ii->$pair", "->"]);
}

#[test]
fn constants_are_written_as_in_c() {
    for (text, value) in [
        ("0644", Constant::Int(420)),
        ("-0x10", Constant::Int(-16)),
        ("-9223372036854775808", Constant::Int(i64::MIN.into())),
        ("'#' # a comment", Constant::Int(35)),
        ("1.5e3", Constant::Float(1500.0)),
        ("-inf", Constant::Float(f64::NEG_INFINITY)),
        ("\"a#\\n\"", Constant::Text(b"a#\n"[..].into())),
        ("(void *)-1", Constant::Address(u64::MAX)),
    ] {
        assert_eq!(loaded(&format!("const X = {text}")).constant("X").unwrap(), &value);
    }
}

#[test]
fn libraries_and_link_names() {
    let scope = loaded(
        "function a = ->\nlibrary m\nfunction b as exp@GLIBC_2.2.5 = Nd->Nd\nc int c(int a), g;\nlibrary\nglobal d = Ii",
    );
    let place = |name| scope.function(name).map(|f| (f.library.as_deref(), f.link_name.as_deref())).unwrap();
    assert_eq!(["a", "b", "c"].map(place), [(None, None), (Some("m"), Some("exp@GLIBC_2.2.5")), (Some("m"), None)]);
    assert_eq!(["g", "d"].map(|name| scope.global(name).unwrap().library.as_deref()), [Some("m"), None]);
}

#[test]
fn an_entry_overrides_c_and_earlier_files_but_keeps_their_place() {
    let (imported, own) = ("library z\nc char *name(void) __asm__(\"name64\");\nlibrary\n", "function name = ->Scm\n");
    let mut in_turn = loaded(imported);
    in_turn.load_sig(own).unwrap();
    for scope in [in_turn, loaded(&format!("{imported}{own}")), loaded(&format!("{own}{imported}"))] {
        let name = scope.function("name").unwrap();
        assert_eq!(name.ty.to_string(), "->Scm");
        assert_eq!((name.library.as_deref(), name.link_name.as_deref()), (Some("z"), Some("name64")));
    }
}

#[test]
fn an_entry_can_be_for_some_targets() {
    for (target, value) in [(Target::X86_64Linux, 1), (Target::Aarch64Linux, 2), (Target::Aarch64Apple, 2)] {
        let mut scope = Scope::for_target(target);
        scope.load_sig("target linux, apple\non x86_64-linux,windows const X = 1\non aarch64 const X = 2").unwrap();
        assert_eq!(scope.constant("X").unwrap(), &Constant::Int(value));
    }
}

#[test]
fn what_needs_an_unsupported_type_does_not_stop_the_rest() {
    let scope =
        loaded("function f = $s->\nfunction g = *$s->\nunsupported struct s = \"too odd\"\nstruct a = ($a.r@16)");
    assert!(scope.function("f").unwrap_err().message().ends_with("too odd"));
    assert_eq!(scope.function("g").unwrap().ty.to_string(), "*$s->");
    assert_eq!(scope.parse_type("$a").unwrap().size(), 16);
}

#[test]
fn an_aligned_pointer_does_not_need_its_pointee() {
    let node = loaded("struct node = (tag:Ic next:*$node@16)").parse_type("$node").unwrap();
    assert_eq!((node.size(), node.align()), (32, 16));
}

#[test]
fn long_chains_in_the_worst_order_take_no_stack() {
    let entry = |n| format!("type t{n} = $t{0}\nconst C{n} = C{0} + 1\nfunction f{n} = $t{n}->\n", n + 1);
    let scope = loaded(&((0..10_000).map(entry).collect::<String>() + "type t10000 = Nf\nconst C10000 = 0"));
    assert_eq!(scope.function("f0").unwrap().ty.to_string(), "Nf->");
    assert_eq!(scope.constant("C0").unwrap(), &Constant::Int(10_000));
}

#[test]
fn unsupported_overrides_c_like_any_other_entry() {
    let scope = loaded("c enum { RED, GREEN };\nunsupported GREEN = \"it is unknown\"");
    assert_eq!(scope.constant("RED").unwrap(), &Constant::Int(0));
    assert!(scope.constant("GREEN").unwrap_err().message().contains("it is unknown"));
}
