//! Parsing signatures and loading `.sig` files.

use std::hint::black_box;

use sigcall::{Scope, Signature};

use crate::harness::{Table, each};

/// A file of about `count` entries, in which each type is used before it is defined.
fn file(count: usize) -> String {
    let entries =
        |n| format!("function f{n} = $s{n}.r Ii S->*$s{n}\nstruct s{n} = (x:Nd next:*$s{})\n", (n + 1) % (count / 2));
    (0..count / 2).map(entries).collect()
}

pub fn run() {
    let mut table = Table::new("Parse a signature and drop it", &["sigcall"], &[]);
    for text in ["Nd Nd->Nd", "Ii Nd Il Nf Ip Iu I3u Is->Ii", "S{64}o Iu S ... Ii Nd->Ii", "Ii Ii->(quot:Ii rem:Ii)"] {
        table.row(text, [each(|| black_box(text).parse::<Signature>().unwrap())]);
    }
    table.print();

    let mut table =
        Table::new("Load a .sig file", &["1,000 entries", "10,000 entries"], &[("10,000 entries", "1,000 entries")]);
    let files = [1_000, 10_000].map(file);
    table.row("functions and structs", files.each_ref().map(|text| each(|| Scope::new().load_sig(text).unwrap())));
    table.print();
}
