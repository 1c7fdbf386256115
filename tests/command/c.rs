//! C in the command: headers, declarations, prototypes, constants, `reflect` and `symbols`.

use serde_json::{Value, json};

use crate::command::{run, run_with};
use crate::common::SharedObject;

fn reflect(arguments: &[&str]) -> Value {
    serde_json::from_str(&run(&[&["reflect"], arguments].concat()).text()).unwrap()
}

#[test]
fn a_header_gives_the_signature_and_the_symbol() {
    assert_eq!(run(&["call", "--header", "stdlib.h", "c", "div", "17", "5"]).text(), "{\"quot\":3,\"rem\":2}\n");
    let renamed = "int shout(int) asm(\"toupper\");";
    assert_eq!(run(&["call", "--cdef", renamed, "c", "shout", "97"]).text(), "65\n");
    assert_eq!(run(&["call", "c", "shout", renamed, "97"]).text(), "65\n");
    assert_eq!(run(&["call", "--header", "stdlib.h", "--sig", "Il->Il", "c", "labs", "-3"]).text(), "3\n");
    run(&["call", "--header", "stdlib.h", "c", "strlen", "x"]).failed(2, "no function is called `strlen`");
    run(&["call", "c", "fclose", "int fclose(FILE *)", "null"]).failed(2, "no type is called `FILE`");
}

#[test]
fn constants_and_expressions_are_arguments() {
    let constants = "enum { READ = 1, WRITE = 2, ALL = 7 };\n#define HALF 0.5L\n#define TWICE(x) (2 * (x))";
    let call = |words: &[&str]| run(&[&["call", "--cdef", constants], words].concat());
    for (word, value) in
        [("WRITE", 2), ("READ|WRITE", 3), ("ALL & ~READ", 6), ("8|READ", 9), ("-ALL", 7), ("sizeof(short)", 2)]
    {
        assert_eq!(call(&["c", "abs", "Ii->Ii", word]).text(), format!("{value}\n"), "{word}");
    }
    assert_eq!(call(&["m", "fabs", "Nd->Nd", "HALF"]).text(), "0.5\n");
    assert_eq!(call(&["c", "strlen", "S->Iu", "READ|WRITE"]).text(), "10\n");
    call(&["c", "abs", "Ii->Ii", "READ|EXECUTE"]).failed(2, "no constant is called `EXECUTE`");
    call(&["c", "abs", "Ii->Ii", "TWICE"]).failed(1, "macro with parameters");
    assert_eq!(run_with(&["encode", "--cdef", constants, "a:I3u b:I3u"], "[READ|WRITE, ALL]").succeeded(), [3, 7]);
}

#[test]
fn a_type_may_be_c_or_a_layout() {
    let declarations = "typedef struct { char a; short b; } Pair; struct Ii { char c; };";
    for (ty, size) in [
        ("Pair", 4),
        ("Pair[3]", 12),
        ("struct Ii", 1),
        ("unsigned long long", 8),
        ("uint16_t", 2),
        ("Ii", 4),
        ("int:Is Pair:$Pair", 6),
    ] {
        let layout: Value =
            serde_json::from_str(&run(&["layout", "--json", "--cdef", declarations, ty]).text()).unwrap();
        assert_eq!(layout["size"], size, "{ty}");
    }
    run(&["layout", "struct nowhere"]).failed(2, "has no definition");
    run(&["layout", "--cdef", "int a b;", "int"]).failed(2, "expected `;`");
}

#[test]
fn options_reach_the_preprocessor() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("row.h"), "typedef char row[WIDTH];\nshiny bad(void);\n").unwrap();
    let options = ["-I", folder.path().to_str().unwrap(), "-DWIDTH=3", "--header", "row.h"];
    assert_eq!(reflect(&[&options[..], &["--cdef", "typedef row grid[WIDTH];", "grid"]].concat())["size"], 9);
    run(&[&["reflect"], &options[..], &["bad"]].concat()).failed(1, "row.h:2:");
    run(&["layout", "--header", "row.h", "row"]).failed(1, "row.h");
    run(&["layout", "--target", "x86_64-windows", "--header", "time.h", "struct tm"]).failed(1, "does not compile for");
}

#[test]
fn reflect_has_each_attribute_or_leaves_it_out() {
    let int = json!({"what": "int", "size": 4, "alignment": 4});
    assert_eq!(reflect(&["const void"]), json!({"what": "void", "size": "none", "alignment": 1, "const": true}));
    assert_eq!(
        reflect(&["int[?]"]),
        json!({"what": "array", "size": "none", "alignment": 4, "vla": true, "element_type": int})
    );
    assert_eq!(reflect(&["struct opaque"]), json!({"what": "struct", "name": "opaque", "size": "none"}));
    assert_eq!(reflect(&["Iir"]), json!({"what": "ref", "size": 8, "alignment": 8, "element_type": int}));
    assert_eq!(
        reflect(&["int __stdcall sc(int x, ...) asm(\"other\")"]),
        json!({
            "what": "func", "name": "sc", "sym_name": "other", "vararg": true, "nargs": 1, "convention": "stdcall",
            "return_type": int, "arguments": [{"what": "field", "name": "x", "offset": 0, "type": int}],
        })
    );
    assert_eq!(
        reflect(&["--cdef", "enum e { A = -3 };", "e"])["values"],
        json!([{"what": "constant", "name": "A", "value": -3, "type": int}])
    );
    let members = &reflect(&["struct { int x : 3, y : 4, z : 5; union { int u; }; }"])["members"];
    assert_eq!((members[2]["offset"].as_f64(), members[2]["size"].as_f64()), (Some(7.0 / 8.0), Some(5.0 / 8.0)));
    assert_eq!(
        (&members[3]["what"], &members[3]["transparent"], &members[3]["offset"]),
        (&json!("union"), &json!(true), &json!(4))
    );
    assert_eq!(reflect(&["--target", "x86_64-linux", "%win64 ->"])["abi"], "win64");
    run(&["reflect", "nothing"]).failed(2, "`nothing`");
    run(&["reflect", "Ii->Iq"]).failed(2, "`q`");
}

#[test]
fn reflect_names_a_struct_within_itself_and_repeats_others() {
    let tree = reflect(&["--cdef", "struct p { int x; }; struct s { struct p a, b; struct s *next; };", "struct s"]);
    assert_eq!(tree["members"][1]["type"]["members"][0]["name"], "x");
    assert_eq!(
        tree["members"][2]["type"]["element_type"],
        json!({"what": "struct", "name": "s", "size": 16, "alignment": 8})
    );
}

#[test]
fn reflect_stays_small_on_types_that_double() {
    for (count, star) in [(60, ""), (1000, "*")] {
        let link = |n| format!("union u{} {{ union u{n} {star}a, {star}b; }};", n + 1);
        let chain = format!("union u0 {{ int a; }};{}", (0..count).map(link).collect::<String>());
        let printed = run(&["reflect", "--cdef", &chain, &format!("u{count}")]).text();
        assert!((1000..100_000).contains(&printed.len()), "{}", printed.len());
    }
}

#[test]
fn symbols_lists_exports_and_runs_nothing_from_a_path() {
    let library = SharedObject::compile(
        "#include <stdlib.h>
         int total = 1; int add(int a, int b) { return a + b; } static int inner(void) { return 0; }
         __attribute__((visibility(\"hidden\"))) int hidden(void) { return inner(); }
         __attribute__((constructor)) static void start(void) { abort(); }",
    );
    let path = library.path().to_str().unwrap();
    assert_eq!(run(&["symbols", path]).text(), "add\ntotal\n");
    assert_eq!(run(&["symbols", "--long", path]).text(), "add\tfunction\ntotal\tdata\n");
    assert_eq!(
        run(&["symbols", "--cdef", "int add(int a, int b);", path]).text(),
        "add\tint add(int a, int b)\ntotal\n"
    );
    assert!(run(&["symbols", "m"]).text().lines().any(|name| name == "pow"));
    run(&["symbols", file!()]).failed(1, "is not a shared library");
}
