//! Work that is done at build time: static thunks beside `ffi_call`, and builtins beside a checked call.

use std::hint::black_box;

use libffi::middle::{Cif, Type as Ffi};
use sigcall::builtins::Builtins;
use sigcall::{Builder, Value};

use crate::calls::library;
use crate::harness::{Table, each};
use crate::peer::{Described, at, ffi_call};

const SOURCE: &str = "
int none(void) { return 1; }
long one(long a) { return a + 1; }
int two(int a, int b) { return a + b; }
double doubles(double a, double b) { return a * b; }
float floats(float a, float b, float c) { return a * b + c; }
double mixed(int a, double b, int c, double d) { return a + b + c + d; }
long six(long a, long b, long c, long d, long e, long f) { return a + b + c + d + e + f; }
long eight(long a, long b, long c, long d, long e, long f, long g, long h) { return a + b + c + d + e + f + g + h; }
";

fn thunks() {
    let library = library(SOURCE).with_builder(Builder::static_thunks());
    let mut table =
        Table::new("Checked calls through static thunks", &["ffi_call", "static"], &[("ffi_call", "static")]);
    macro_rules! row {
        ($name:literal $signature:literal ($($ty:ty),*) -> $result:ty) => {
            let function = library.function($name, $signature).unwrap();
            let types: Vec<Ffi> = vec![$(<$ty>::ffi()),*];
            let (cif, address) = (Cif::new(types, <$result>::ffi()), function.address());
            let peer = each(|| unsafe { ffi_call::<$result>(&cif, address, &mut [$(at(&(3 as $ty))),*]) });
            let ours = each(|| {
                let result = unsafe { function.call(&[$(Value::from(3 as $ty)),*]) }.unwrap();
                <$result as crate::calls::Number>::of(&result)
            });
            table.row($signature, [peer, ours]);
        };
    }
    row!("none" "->Ii" () -> i32);
    row!("one" "Il->Il" (i64) -> i64);
    row!("two" "Ii Ii->Ii" (i32, i32) -> i32);
    row!("doubles" "Nd Nd->Nd" (f64, f64) -> f64);
    row!("floats" "Nf Nf Nf->Nf" (f32, f32, f32) -> f32);
    row!("mixed" "Ii Nd Ii Nd->Nd" (i32, f64, i32, f64) -> f64);
    row!("six" "Il Il Il Il Il Il->Il" (i64, i64, i64, i64, i64, i64) -> i64);
    row!("eight" "Il Il Il Il Il Il Il Il->Il" (i64, i64, i64, i64, i64, i64, i64, i64) -> i64);
    table.print();
}

fn builtins() {
    let builtins = Builtins::standard().unwrap();
    let mut table = Table::new("Builtins", &["checked call", "builtin"], &[("builtin", "checked call")]);
    let rows: [(&str, &[Value]); 5] = [
        ("abs", &[(-3).into()]),
        ("fabs", &[1.5.into()]),
        ("fmax", &[1.5.into(), 2.5.into()]),
        ("strlen", &["text".into()]),
        ("fabs", &[2.into()]),
    ];
    for (name, values) in rows {
        let builtin = builtins.get(name).unwrap();
        let function = builtin.function().unwrap();
        let checked = each(|| unsafe { function.call(black_box(values)) }.unwrap().is_void());
        table.row(
            &format!("{name}{values:?}"),
            [checked, each(|| unsafe { builtin.call(black_box(values)) }.unwrap().is_void())],
        );
    }
    table.print();

    let mut table = Table::new("The standard table", &["register", "and resolve one"], &[]);
    let resolve = each(|| Builtins::standard().unwrap().get("pow").unwrap().clone());
    table.row("from nothing", [each(|| Builtins::standard().unwrap()), resolve]);
    table.print();
}

pub fn run() {
    if cfg!(feature = "static") {
        thunks();
    }
    builtins();
}
