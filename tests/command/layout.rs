//! `sigcall layout`. The manual's examples show its table.

use serde_json::{Value, json};

use crate::command::run;

fn as_json(target: &str, ty: &str) -> Value {
    serde_json::from_str(&run(&["layout", "--json", "--target", target, ty]).text()).unwrap()
}

fn field(name: Option<&str>, bit_offset: u128, bit_size: u128) -> Value {
    json!({"name": name, "bit_offset": bit_offset, "bit_size": bit_size})
}

/// The words of each row, without the heading and the summary.
fn rows(arguments: &[&str]) -> Vec<String> {
    let text = run(&[&["layout", "--target", "x86_64-linux"], arguments].concat()).text();
    let rows = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    rows[1..rows.len() - 1].into()
}

#[test]
fn json_lists_the_top_level_members() {
    let fields = [
        field(None, 0, 8),
        field(Some("on"), 11, 1),
        field(Some("i"), 32, 32),
        field(Some("c"), 32, 8),
        field(Some("inner"), 64, 32),
        field(Some("rest"), 96, 0),
    ];
    let found = as_json("x86_64-linux", "Ic Ii{_:3,on:1} (i:Ii | c:Ic) inner:(a:Is b:Is) rest:[Ii]");
    assert_eq!(found, json!({"size": 12, "align": 4, "fields": fields}));
    assert_eq!(as_json("aarch64-apple", "Nld"), json!({"size": 8, "align": 8, "fields": []}));
}

#[test]
fn offsets_past_64_bits_are_exact() {
    let found = as_json("x86_64-linux", &format!("[I3;{}] last:I3", 1u64 << 62));
    assert_eq!(found["fields"][1], field(Some("last"), 1 << 65, 8));
}

#[test]
fn a_hole_is_split_at_byte_boundaries() {
    let expected = ["0 0:3 a Iiu .....###", "0:3 0:5 (hole) #####...", "1 1 (hole)", "2 0:2 (hole) ......##"];
    assert_eq!(rows(&["Ii{a:3,_:15,b:6}"])[..4], expected);
    assert_eq!(rows(&["(a:Ii | b:S{5})"]), ["0 4 a Ii", "0 5 b S{5}", "5 3 (padding)"]);
}

#[test]
fn a_named_struct_is_opened_once() {
    let nested = (1..40).map(|level| format!("struct t{level} {{ struct t{} a, b; }};", level - 1));
    let declarations = format!("struct t0 {{ char c; }}; {}", String::from_iter(nested));
    let rows = rows(&["--cdef", &declarations, "struct t39"]);
    assert_eq!((rows.len(), &*rows[39], &*rows[40]), (2 * 39 + 1, "0 1 c Ic", "1 1 b $t0"));
}

#[test]
fn a_type_with_no_layout_is_refused() {
    run(&["layout", "Ii->Ii"]).failed(2, "->");
    run(&["layout", "I3n{a:3} I3{b:5}"]).failed(2, "two byte orders");
    run(&["layout", "--cdef", "struct s;", "struct s"]).failed(2, "no definition");
}
