//! Classifying a shape, beside libffi's preparation of a cif.

use libffi::middle::{Cif, Type as Ffi};
use sigcall::abi::{Plan, Shape};
use sigcall::{Scope, Target};

use crate::harness::{Table, each};

/// The same arguments, for libffi.
type Described = fn() -> Vec<Ffi>;

pub fn run() {
    let columns = ["Cif::new", "sysv64", "win64", "aapcs64"];
    let mut table = Table::new("Classifying", &columns, &[("sysv64", "Cif::new")]);
    let scalars =
        || vec![Ffi::i32(), Ffi::f64(), Ffi::pointer(), Ffi::f32(), Ffi::i64(), Ffi::i8(), Ffi::f64(), Ffi::i32()];
    let structs =
        || vec![Ffi::structure([Ffi::i32(), Ffi::f64()]), Ffi::structure([Ffi::f32(), Ffi::f32(), Ffi::f32()])];
    let rows: [(&str, Described); 2] = [("Ii Nd Ip Nf I6 I3 Nd Ii->Ii", scalars), ("(Ii Nd) (Nf Nf Nf)->Ii", structs)];
    for (text, described) in rows {
        let plan = |target| {
            let shape = Shape::new(&Scope::for_target(target).parse_signature(text).unwrap()).unwrap();
            each(move || Plan::new(&shape))
        };
        let libffi = each(|| Cif::new(described(), Ffi::i32()));
        table.row(text, [libffi, plan(Target::X86_64Linux), plan(Target::X86_64Windows), plan(Target::Aarch64Linux)]);
    }
    table.print();
}
