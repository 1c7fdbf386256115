//! Each way to call, beside a direct call through a pointer and `ffi_call`.
//!
//! Every case puts its arguments in place, calls, and takes the result out, once for each turn.

use std::ffi::{CStr, c_char, c_void};
use std::hint::black_box;

use libffi::middle::{Cif, Type as Ffi};
use sigcall::typed::ByValue;
use sigcall::{Builder, Function, Library, Value};

use crate::common::{SharedObject, cc};
use crate::harness::{Table, each};
use crate::peer::{Described, at, ffi_call, structs};

const SOURCE: &str = "
int none(void) { return 1; }
long one(long a) { return a + 1; }
int two(int a, int b) { return a + b; }
double doubles(double a, double b) { return a * b; }
float floats(float a, float b, float c) { return a * b + c; }
double mixed(int a, double b, void *c, float d) { return a + b + d + !c; }
unsigned narrow(unsigned char a, short b, unsigned c, signed char d) { return a + b + c + d; }
long six(long a, long b, long c, long d, long e, long f) { return a + b + c + d + e + f; }
double twelve(int a, double b, long c, double d, int e, double f, long g, double h, long i, int j, long k, long l)
{ return a + b + c + d + e + f + g + h + i + j + k + l; }
int first(const char *text, int n) { return text[n]; }
typedef struct { double x, y; } Point;
typedef struct { long id; double weight; } Tagged;
typedef struct { long m[6]; } Wide;
double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
Point scale(Point p, double k) { return (Point){ p.x * k, p.y * k }; }
long weigh(Tagged t, int k) { return t.id + k; }
long ends(Wide w) { return w.m[0] + w.m[5]; }
Wide fill(long n) { return (Wide){{ n, n, n, n, n, n }}; }
";

pub fn library(source: &str) -> Library {
    unsafe { Library::open(SharedObject::compile_with(cc().arg("-O2"), source).path()) }.unwrap()
}

/// A result as the caller of a checked call would take it out.
pub trait Number {
    fn of(value: &Value) -> Self;
}

macro_rules! numbers {
    ($method:ident: $($ty:ty)+) => {$(
        impl Number for $ty {
            #[inline(always)]
            fn of(value: &Value) -> Self {
                value.$method().unwrap() as Self
            }
        }
    )+};
}

numbers!(as_i64: i32 u32 i64);
numbers!(as_f64: f32 f64);

/// Fills a frame as a VM would, calls, and reads the result.
macro_rules! unchecked {
    ($function:expr, ($($ty:ty: $value:expr),*) -> $result:ty) => {{
        let mut frame = std::mem::MaybeUninit::<[u64; 16]>::uninit();
        let start = frame.as_mut_ptr().cast::<u64>();
        let mut _slot = start.add(size_of::<$result>().div_ceil(8));
        $(_slot.cast::<$ty>().write($value); _slot = _slot.add(size_of::<$ty>().div_ceil(8));)*
        $function.call_raw(start.cast()).unwrap();
        start.cast::<$result>().read()
    }};
}

pub(crate) use unchecked;

macro_rules! row {
    ($table:ident, $function:expr, ($($ty:ty: $value:expr),*) -> $result:ty, |$with:ident| $($rest:expr),*) => {{
        let $with: Function = $function;
        let direct: extern "C" fn($($ty),*) -> $result = unsafe { std::mem::transmute(black_box($with.address())) };
        let (cif, address) = (Cif::new([$(<$ty>::ffi()),*], <$result>::ffi()), $with.address());
        assert_eq!(unsafe { unchecked!($with, ($($ty: $value),*) -> $result) }, direct($($value),*));
        $table.row(&$with.signature().to_string(), [
            each(|| direct($($value),*)),
            each(|| unsafe { ffi_call::<$result>(&cif, address, &mut [$(at::<$ty>(&$value)),*]) }),
            each(|| unsafe { unchecked!($with, ($($ty: $value),*) -> $result) }),
            $($rest),*
        ]);
    }};
}

macro_rules! scalar_row {
    ($table:ident, $library:ident.$name:ident $signature:literal ($($ty:ty: $value:expr),*) -> $result:ty) => {{
        let function = $library.function(stringify!($name), $signature).unwrap();
        let portable = $library.with_builder(Builder::libffi()).function(stringify!($name), $signature).unwrap();
        let typed = function.typed::<($($ty,)*), $result>().unwrap();
        row!($table, function, ($($ty: $value),*) -> $result, |function|
            each(|| unsafe { typed.call(($($value,)*)) }.unwrap()),
            each(|| <$result>::of(&unsafe { function.call(&[$(Value::from($value as $ty)),*]) }.unwrap())),
            each(|| <$result>::of(&unsafe { portable.call(&[$(Value::from($value as $ty)),*]) }.unwrap()))
        );
    }};
}

fn table(title: &str) -> Table {
    let columns = ["direct", "ffi_call", "unchecked", "typed", "checked", "checked by libffi"];
    let ratios = [
        ("unchecked", "direct"),
        ("typed", "direct"),
        ("checked", "direct"),
        ("ffi_call", "checked"),
        ("checked by libffi", "ffi_call"),
    ];
    Table::new(title, &columns, &ratios)
}

fn scalars(library: &Library) {
    const POINTER: *const c_void = std::ptr::without_provenance(64);
    let mut table = table("Calls with scalars");
    scalar_row!(table, library.none "->Ii" () -> i32);
    scalar_row!(table, library.one "Il->Il" (i64: 1) -> i64);
    scalar_row!(table, library.two "Ii Ii->Ii" (i32: 1, i32: 2) -> i32);
    scalar_row!(table, library.doubles "Nd Nd->Nd" (f64: 1.5, f64: 2.5) -> f64);
    scalar_row!(table, library.floats "Nf Nf Nf->Nf" (f32: 1.5, f32: 2.5, f32: 3.5) -> f32);
    scalar_row!(table, library.mixed "Ii Nd Ip Nf->Nd" (i32: 1, f64: 2.5, *const c_void: POINTER, f32: 3.5) -> f64);
    scalar_row!(table, library.narrow "I3u Is Iiu I3->Iiu" (u8: 1, i16: 2, u32: 3, i8: 4) -> u32);
    scalar_row!(table, library.six "Il Il Il Il Il Il->Il" (i64: 1, i64: 2, i64: 3, i64: 4, i64: 5, i64: 6) -> i64);
    scalar_row!(table, library.twelve "Ii Nd Il Nd Ii Nd Il Nd Il Ii Il Il->Nd"
        (i32: 1, f64: 2.5, i64: 3, f64: 4.5, i32: 5, f64: 6.5, i64: 7, f64: 8.5, i64: 9, i32: 10, i64: 11, i64: 12) -> f64);
    table.print();
}

fn strings(library: &Library) {
    const TEXT: &CStr = c"8 bytes.";
    let (mut table, first) = (table("Calls with a string"), library.function("first", "S Ii->Ii").unwrap());
    let portable = library.with_builder(Builder::libffi()).function("first", "S Ii->Ii").unwrap();
    let typed = first.typed::<(&CStr, i32), i32>().unwrap();
    row!(table, first, (*const c_char: TEXT.as_ptr(), i32: 1) -> i32, |first|
        each(|| unsafe { typed.call((TEXT, 1)) }.unwrap()),
        each(|| i32::of(&unsafe { first.call(&[TEXT.into(), 1.into()]) }.unwrap())),
        each(|| i32::of(&unsafe { portable.call(&[TEXT.into(), 1.into()]) }.unwrap()))
    );
    table.print();
}

macro_rules! described_structs {
    ($($name:ident => $members:expr;)+) => {$(
        impl Described for $name {
            fn ffi() -> Ffi {
                Ffi::structure($members)
            }
        }
    )+};
}

structs! {
    Point(f64, f64) "Nd Nd";
    Tagged(i64, f64) "Il Nd";
    Wide([i64; 6]) "([Il;6])";
}

described_structs! {
    Point => [Ffi::f64(), Ffi::f64()];
    Tagged => [Ffi::i64(), Ffi::f64()];
    Wide => vec![Ffi::i64(); 6];
}

fn structs(library: &Library) {
    let columns = ["direct", "ffi_call", "unchecked", "typed"];
    let mut table = Table::new(
        "Calls with structs by value",
        &columns,
        &[("unchecked", "direct"), ("typed", "direct"), ("ffi_call", "unchecked")],
    );
    macro_rules! struct_row {
        ($name:ident $signature:literal $arguments:tt -> $result:ty, $typed:ty => $typed_result:ty, $values:expr) => {
            let function = library.function(stringify!($name), $signature).unwrap();
            let typed = function.typed::<$typed, $typed_result>().unwrap();
            row!(table, function, $arguments -> $result, |function| each(|| unsafe { typed.call($values) }.unwrap()));
        };
    }
    const P: Point = Point(1.5, 2.5);
    const T: Tagged = Tagged(1, 2.5);
    const W: Wide = Wide([1, 2, 3, 4, 5, 6]);
    struct_row!(dot "(Nd Nd) (Nd Nd)->Nd" (Point: P, Point: P) -> f64, (ByValue<Point>, ByValue<Point>) => f64, (ByValue(P), ByValue(P)));
    struct_row!(scale "(Nd Nd) Nd->(Nd Nd)" (Point: P, f64: 2.0) -> Point, (ByValue<Point>, f64) => ByValue<Point>, (ByValue(P), 2.0));
    struct_row!(weigh "(Il Nd) Ii->Il" (Tagged: T, i32: 2) -> i64, (ByValue<Tagged>, i32) => i64, (ByValue(T), 2));
    struct_row!(ends "([Il;6])->Il" (Wide: W) -> i64, (ByValue<Wide>,) => i64, (ByValue(W),));
    struct_row!(fill "Il->([Il;6])" (i64: 1) -> Wide, (i64,) => ByValue<Wide>, (1,));
    table.print();
}

pub fn run() {
    let library = library(SOURCE);
    scalars(&library);
    strings(&library);
    structs(&library);
}
