//! Keeps the table in docs/builders.md true.

use sigcall::{Builder, Callback, ErrorKind, Signature, Target};

/// What a builder says to a signature, in the table's words.
fn answer(builder: &Builder, signature: &Signature, is_callback: bool) -> &'static str {
    let outcome = match is_callback {
        true => Callback::options().builder(builder.clone()).raw(signature, |_| Ok(())).map(drop),
        false => builder.check(signature).map(drop),
    };
    match outcome {
        Ok(()) if builder.to_string() == "static" => "if listed",
        Ok(()) => "yes",
        Err(error) if error.hint().is_some_and(|hint| hint.starts_with("add the line")) => "if listed",
        Err(error) if error.kind() == ErrorKind::Unsupported => "no",
        Err(error) => panic!("{signature}: {error}"),
    }
}

#[test]
fn the_table_says_what_each_builder_does() {
    let page = include_str!("../../docs/builders.md").replace("\\|", "¦");
    let mut rows = page.lines().skip_while(|line| !line.starts_with("| Case")).take_while(|line| line.starts_with('|'));
    let columns: Vec<_> = rows.next().unwrap().split('|').map(str::trim).collect();
    let here = if Target::HOST == Target::X86_64Linux { "x86-64" } else { "AArch64" };
    let mut checked = 0;
    for row in rows.skip(1) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let (case, text) = (cells[1], cells[2].trim_matches('`').replace('¦', "|"));
        if case.contains(" on ") && !case.ends_with(here) {
            continue;
        }
        for builder in Builder::available() {
            let column = columns.iter().position(|name| *name == builder.to_string()).unwrap();
            let found = answer(&builder, &text.parse().unwrap(), case.starts_with("Callback"));
            assert_eq!(found, cells[column], "{case}, with {builder}");
        }
        checked += 1;
    }
    assert!(checked >= 12, "only {checked} rows were found");
}
