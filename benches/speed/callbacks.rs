//! Callbacks and bound functions called from a C loop, beside a plain C function and a libffi closure.

use std::ffi::c_void;
use std::hint::black_box;

use libffi::low::ffi_cif;
use libffi::middle::{Cif, Closure};
use sigcall::{Callback, Library, LocalCallback, Signature, Value};

use crate::calls::{Number, library};
use crate::harness::{Case, Table, batch, each};
use crate::peer::Described;

const SOURCE: &str = "
#define CASE(name, result, params, body, arguments) \\
  result name params { return body; } \\
  void name##_loop(result (*f) params, long n) { for (long i = 0; i < n; i++) f arguments; }
CASE(one, long, (long a), a, (i))
CASE(two, int, (int a, int b), a + b, (i, 2))
CASE(doubles, double, (double a, double b), a + b, (1.5, 2.5))
CASE(mixed, double, (int a, double b, long c, float d), a + b + c + d, (i, 2.5, 3, 4.5))
CASE(six, long, (long a, long b, long c, long d, long e, long g), a + b + c + d + e + g, (i, 2, 3, 4, 5, 6))
";

/// A case in which C's `name_loop` calls `function`.
pub fn from_c<'a>(library: &Library, name: &str, function: *const c_void) -> Case<'a> {
    let run: extern "C" fn(*const c_void, u64) =
        unsafe { std::mem::transmute(library.address(&format!("{name}_loop")).unwrap()) };
    batch(move |count| run(function, count))
}

pub fn code_of(closure: &Closure) -> *const c_void {
    *closure.code_ptr() as *const c_void
}

/// The closure that libffi calls for `$result f($ty...)`, which adds its arguments.
macro_rules! libffi_sum {
    (($($ty:ty: $index:literal),+) -> $result:ty as $slot:ty) => {{
        unsafe extern "C" fn sum(_: &ffi_cif, result: &mut $slot, arguments: *const *const c_void, _: &()) {
            *result = (0 as $result $(+ unsafe { *(*arguments.add($index)).cast::<$ty>() } as $result)+) as $slot;
        }
        (Cif::new([$(<$ty>::ffi()),+], <$result>::ffi()), sum)
    }};
}

fn closures(library: &Library) {
    let columns = ["C", "libffi", "typed", "local", "raw", "values"];
    let ratios = [("libffi", "typed"), ("libffi", "local"), ("libffi", "raw"), ("libffi", "values")];
    let mut table = Table::new("Callbacks from a C loop", &columns, &ratios);
    macro_rules! row {
        ($name:ident $signature:literal ($($argument:ident: $ty:ty = $index:literal),+) -> $result:ty as $slot:ty) => {
            let (cif, sum) = libffi_sum!(($($ty: $index),+) -> $result as $slot);
            let libffi = Closure::new(cif, sum, &());
            let typed = Callback::typed($signature, |$($argument: $ty),+| 0 as $result $(+ $argument as $result)+).unwrap();
            let local = LocalCallback::typed($signature, |$($argument: $ty),+| 0 as $result $(+ $argument as $result)+).unwrap();
            let raw = Callback::raw($signature, |frame| {
                frame.set_result(0 as $result $(+ frame.get::<$ty>($index) as $result)+);
                Ok(())
            });
            let values = Callback::new($signature, |all| Ok(Value::from(0 as $result $(+ <$ty>::of(&all[$index]) as $result)+)));
            let (raw, values, plain) = (raw.unwrap(), values.unwrap(), library.address(stringify!($name)).unwrap());
            let functions = [plain, code_of(&libffi), typed.address(), local.address(), raw.address(), values.address()];
            table.row($signature, functions.map(|function| from_c(library, stringify!($name), function)));
        };
    }
    row!(one "Il->Il" (a: i64 = 0) -> i64 as i64);
    row!(two "Ii Ii->Ii" (a: i32 = 0, b: i32 = 1) -> i32 as i64);
    row!(doubles "Nd Nd->Nd" (a: f64 = 0, b: f64 = 1) -> f64 as f64);
    row!(mixed "Ii Nd Il Nf->Nd" (a: i32 = 0, b: f64 = 1, c: i64 = 2, d: f32 = 3) -> f64 as f64);
    row!(six "Il Il Il Il Il Il->Il" (a: i64 = 0, b: i64 = 1, c: i64 = 2, d: i64 = 3, e: i64 = 4, f: i64 = 5) -> i64 as i64);
    table.print();
}

fn creation() {
    let mut table = Table::new("Create and drop a callback", &["libffi", "sigcall"], &[("sigcall", "libffi")]);
    let (cif, sum) = libffi_sum!((i32: 0, i32: 1) -> i32 as i64);
    let signature: Signature = "Ii Ii->Ii".parse().unwrap();
    let libffi = || {
        each(|| unsafe {
            let (closure, code) = libffi::low::closure_alloc();
            libffi::low::prep_closure(closure, cif.as_raw_ptr(), sum, &(), code).unwrap();
            libffi::low::closure_free(black_box(closure));
        })
    };
    table.row("typed", [libffi(), each(|| Callback::typed(&signature, |a: i32, b: i32| a + b).unwrap())]);
    table.row("values", [libffi(), each(|| Callback::new(&signature, |all| Ok(all[0].clone())).unwrap())]);
    table.print();
}

fn bound(library: &Library) {
    let mut table = Table::new("Bound functions from a C loop", &["direct", "bound"], &[("bound", "direct")]);
    let mut row = |label: &str, (original, signature): (&str, &str), steps: &[&[Option<Value>]], as_if: &str| {
        let function = library.function(original, signature).unwrap();
        let bound = steps.iter().fold(function.clone(), |function, values| function.bind(values).unwrap());
        table.row(label, [from_c(library, original, function.address()), from_c(library, as_if, bound.address())]);
    };
    let (six, n) = (("six", "Il Il Il Il Il Il->Il"), || Some(Value::from(7)));
    row("5 of 6 integers", six, &[&[n(), n(), None, n(), n(), n()]], "one");
    let steps: Vec<Vec<_>> = (1..6).rev().map(|left| [vec![n()], vec![None; left]].concat()).collect();
    row("the same, in five steps", six, &Vec::from_iter(steps.iter().map(Vec::as_slice)), "one");
    row("1 of 2 integers", ("two", "Ii Ii->Ii"), &[&[n(), None]], "one");
    row("1 of 2 doubles", ("doubles", "Nd Nd->Nd"), &[&[n(), None]], "doubles");
    table.print();
}

pub fn run() {
    let library = library(SOURCE);
    closures(&library);
    creation();
    bound(&library);
}
