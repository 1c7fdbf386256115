//! Parsing signatures.

use std::hint::black_box;

use sigcall::Signature;

use crate::harness::{Table, each};

pub fn run() {
    let mut table = Table::new("Parse a signature and drop it", &["sigcall"], &[]);
    for text in ["Nd Nd->Nd", "Ii Nd Il Nf Ip Iu I3u Is->Ii", "S{64}o Iu S ... Ii Nd->Ii", "Ii Ii->(quot:Ii rem:Ii)"] {
        table.row(text, [each(|| black_box(text).parse::<Signature>().unwrap())]);
    }
    table.print();
}
