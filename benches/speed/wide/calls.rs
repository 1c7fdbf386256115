//! The rows of real libraries, of conversions, and of threads.

use std::ffi::{CStr, CString, c_char, c_void};
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sigcall::typed::ByValue;
use sigcall::{Function, Library, Preprocessor, Scope, Value};

use super::runtime::Foreign;
use super::{DynamicCall, Sheet, capi, consume};
use crate::calls::unchecked;
use crate::harness::{Case, each, time};
use crate::peer::{at, ffi_call, structs};

type Pointer = *const c_void;

/// The function as Rust would call it if it knew its type.
macro_rules! direct {
    ($function:expr, $($ty:tt)+) => {
        unsafe { std::mem::transmute::<Pointer, unsafe extern "C" $($ty)+>(black_box($function.address())) }
    };
}

/// Adds the typed, unchecked and C API rows, beside a bare `ffi_call`, and gives the direct call.
macro_rules! native {
    ($sheet:ident, $input:expr, $function:ident($($ty:ty: $value:expr),*) -> $result:ty) => {{
        let (direct, foreign) = (direct!($function, fn($($ty),*) -> $result), Foreign::new($function.signature()));
        let (typed, address) = ($function.typed::<($($ty,)*), $result>().unwrap(), $function.address());
        let in_c = capi::Prepared::new($function.signature());
        let [plain, libffi, typed, unchecked, in_c] = time([
            each(|| unsafe { direct($($value),*) }),
            each(|| unsafe { ffi_call::<$result>(&foreign.cif, address, &mut [$(at::<$ty>(&$value)),*]) }),
            each(|| unsafe { typed.call(($($value,)*)) }.unwrap()),
            each(|| unsafe { unchecked!($function, ($($ty: $value),*) -> $result) }),
            each(|| unsafe { in_c.call::<$result>(address, &mut [$(at::<$ty>(&$value)),*]) }),
        ]);
        $sheet.add($input, "C API", [plain, libffi, in_c]);
        $sheet.add($input, "typed", [plain, libffi, typed]);
        $sheet.add($input, "unchecked", [plain, libffi, unchecked]);
        each(move || unsafe { direct($($value),*) })
    }};
}

structs! {
    Vector(f32, f32, f32) "Nf Nf Nf";
    Colour(u8, u8, u8, u8) "I3u I3u I3u I3u";
    Body(i32, Vector, f64) "Ii (Nf Nf Nf) Nd";
    Quotient(i64, i64) "Il Il";
}

const LUA_HEADERS: &str = "
long strtol(const char *, char **, int); int strncmp(const char *, const char *, size_t); int toupper(int);
typedef struct { long quot, rem; } ldiv_t; ldiv_t ldiv(long, long);
double ldexp(double, int); float fmaf(float, float, float);
unsigned long adler32(unsigned long, const unsigned char *, unsigned); 
int sqlite3_open(const char *, void **); int sqlite3_prepare_v2(void *, const char *, int, void **, void *);
int sqlite3_step(void *); long long sqlite3_column_int64(void *, int); int sqlite3_bind_double(void *, int, double);
";

const LUA_LIBRARIES: &str = r#"
local libc, z, sqlite, out = ffi.C, ffi.load "z", ffi.load "sqlite3", ffi.new "void *[1]"
sqlite.sqlite3_open(":memory:", out)
local database = out[0]
local function statement(sql) sqlite.sqlite3_prepare_v2(database, sql, -1, out, nil) return out[0] end
local row, query = statement "select 42", statement "select ?"
sqlite.sqlite3_step(row)
"#;

pub fn from_headers(sheet: &mut Sheet) {
    let mut scope = Scope::new();
    let headers = ["ctype.h", "math.h", "stdlib.h", "string.h", "zlib.h", "sqlite3.h"];
    scope.include_with(&Preprocessor::new(), headers).unwrap();
    let [c, m, z, sqlite] = ["c", "m", "z", "sqlite3"].map(|name| unsafe { Library::open(name) }.unwrap());
    let declared = |library: &Library, name: &str| library.function(name, &scope.function(name).unwrap().ty).unwrap();
    sheet.lua.declare(LUA_HEADERS);
    sheet.lua.prepare(LUA_LIBRARIES);

    let open = sqlite.function("sqlite3_open", "S Ipo->Ii").unwrap();
    let prepare = sqlite.function("sqlite3_prepare_v2", "Ip S Ii Ipo Pz->Ii").unwrap();
    let output = |function: &Function, values: &[Value]| -> Pointer {
        unsafe { function.call_with_outputs::<1>(values) }.unwrap().1[0].as_ptr().unwrap()
    };
    let database = output(&open, &[":memory:".into()]);
    let [row, query] =
        ["select 42", "select ?"].map(|sql| output(&prepare, &[database.into(), sql.into(), (-1).into()]));
    unsafe { declared(&sqlite, "sqlite3_step").call(&[row.into()]) }.unwrap();

    macro_rules! rows {
        ($library:ident.$name:ident $arguments:tt -> $result:ty, [$($value:expr),*], $lua:literal) => {
            let (input, function) = (concat!("`", stringify!($name), "`"), declared(&$library, stringify!($name)));
            let direct = native!(sheet, input, function $arguments -> $result);
            sheet.dynamic(input, &function, &[$($value.into()),*], direct);
            sheet.lua.each(input, $lua);
        };
    }
    const NULL: Pointer = std::ptr::null();
    const DATA: &[u8; 16] = b"sixteen bytes...";
    let (number, apple, apply) = (c"4096".as_ptr(), c"apple pie".as_ptr(), c"apply".as_ptr());
    rows!(c.toupper(i32: 97) -> i32, [97], "libc.toupper(97)");
    rows!(c.strtol(*const c_char: number, Pointer: NULL, i32: 10) -> i64, ["4096", NULL, 10], "libc.strtol('4096', nil, 10)");
    rows!(c.strncmp(*const c_char: apple, *const c_char: apply, usize: 4) -> i32, ["apple pie", "apply", 4], "libc.strncmp('apple pie', 'apply', 4)");
    rows!(c.ldiv(i64: 17, i64: 5) -> ByValue<Quotient>, [17, 5], "kept = libc.ldiv(17, 5)");
    rows!(m.ldexp(f64: 1.5, i32: 3) -> f64, [1.5, 3], "libc.ldexp(1.5, 3)");
    rows!(m.fmaf(f32: 1.5, f32: 2.5, f32: 0.5) -> f32, [1.5, 2.5, 0.5], "libc.fmaf(1.5, 2.5, 0.5)");
    rows!(z.adler32(u64: 1, *const u8: DATA.as_ptr(), u32: 16) -> u64, [1, DATA, 16], "z.adler32(1, 'sixteen bytes...', 16)");
    rows!(sqlite.sqlite3_column_int64(Pointer: row, i32: 0) -> i64, [row, 0], "sqlite.sqlite3_column_int64(row, 0)");
    rows!(sqlite.sqlite3_bind_double(Pointer: query, i32: 1, f64: 0.5) -> i32, [query, 1, 0.5], "sqlite.sqlite3_bind_double(query, 1, 0.5)");
}

const LUA_CALLEES: &str = "
typedef struct { float x, y, z; } Vector; typedef struct { unsigned char r, g, b, a; } Colour;
typedef struct { int id; Vector at; double mass; } Body;
void fill_long_text(void); int letter(const char *, int); const char *label(int); int bump(long *, int);
int bounds(double, double *, double *); int locate(int, Vector *); float paint(Vector, Colour); double weigh(Body);
Vector lift(Vector, float); long tally(const char *, ...);
";

pub fn with_conversions(sheet: &mut Sheet, callees: &Library) {
    sheet.lua.declare(LUA_CALLEES);
    strings(sheet, callees);
    outputs(sheet, callees);
    aggregates(sheet, callees);
    variadics(sheet, callees);
}

fn strings(sheet: &mut Sheet, callees: &Library) {
    unsafe { callees.function("fill_long_text", "->").unwrap().call(&[]) }.unwrap();
    sheet.lua.prepare("own.fill_long_text() local texts = { [0] = ('x'):rep(8), ('x'):rep(1e6) }");
    let (letter, label) =
        (callees.function("letter", "S Ii->Ii").unwrap(), callees.function("label", "Ii->S").unwrap());
    let (take, give) = (direct!(letter, fn(*const c_char, i32) -> i32), direct!(label, fn(i32) -> *const c_char));
    for (is_long, size, length) in [(0, "8 bytes", 8), (1, "1 MB", 1_000_000)] {
        let (input, text) = (format!("a string of {size}"), "x".repeat(length));
        let by_hand = each(|| unsafe { take(CString::new(black_box(&*text)).unwrap().as_ptr(), 3) });
        sheet.dynamic(&input, &letter, &[(&text).into(), 3.into()], by_hand);
        sheet.lua.each(&input, &format!("own.letter(texts[{is_long}], 3)"));

        let input = format!("a string result of {size}");
        let by_hand = each(|| consume(&unsafe { CStr::from_ptr(give(is_long)) }.to_bytes().to_vec()));
        sheet.dynamic(&input, &label, &[is_long.into()], by_hand);
        sheet.lua.each(&input, &format!("kept = ffi.string(own.label({is_long}))"));
    }
}

fn outputs(sheet: &mut Sheet, callees: &Library) {
    sheet.lua.prepare("local counter, low, high = ffi.new 'long[1]', ffi.new 'double[1]', ffi.new 'double[1]'");
    let (mut counter, mut ends, mut vector) = (0, [0.0; 2], Vector(0.0, 0.0, 0.0));
    let (counter, low, high, vector) = (&raw mut counter, &raw mut ends[0], &raw mut ends[1], &raw mut vector);

    let (input, bump) = ("`Ilr Ii->Ii`", callees.function("bump", "Ilr Ii->Ii").unwrap());
    let direct = native!(sheet, input, bump(*mut i64: counter, i32: 2) -> i32);
    sheet.dynamic(input, &bump, &[40.into(), 2.into()], direct);
    sheet.lua.each(input, "counter[0] = 40 own.bump(counter, 2) kept = tonumber(counter[0])");

    let (input, bounds) = ("`Nd Ndo Ndo->Ii`", callees.function("bounds", "Nd Ndo Ndo->Ii").unwrap());
    let direct = native!(sheet, input, bounds(f64: 0.5, *mut f64: low, *mut f64: high) -> i32);
    sheet.dynamic(input, &bounds, &[0.5.into()], direct);
    sheet.lua.each(input, "own.bounds(0.5, low, high) kept = low[0] + high[0]");

    let (input, locate) = ("a struct as an output", callees.function("locate", "Ii (x:Nf y:Nf z:Nf)o->Ii").unwrap());
    let direct = direct!(locate, fn(i32, *mut Vector) -> i32);
    sheet.dynamic(input, &locate, &[1.into()], each(|| unsafe { direct(1, vector) }));
    sheet.lua.each(input, "kept = ffi.new 'Vector' own.locate(1, kept)");
}

fn aggregates(sheet: &mut Sheet, callees: &Library) {
    const VECTOR: &str = "(x:Nf y:Nf z:Nf)";
    const AT: Vector = Vector(1.0, 2.0, 3.0);
    let function = |name, signature: String| callees.function(name, &signature).unwrap();
    let listed = || Value::from((1.0, 2.0, 3.0));

    let (input, paint) = ("two small structs", function("paint", format!("{VECTOR} (I3u I3u I3u I3u)->Nf")));
    let direct = native!(sheet, input, paint(ByValue<Vector>: ByValue(AT), ByValue<Colour>: ByValue(Colour(10, 20, 30, 255))) -> f32);
    sheet.dynamic(input, &paint, &[listed(), (10, 20, 30, 255).into()], direct);
    sheet.lua.prepare("local at, colour = { 1, 2, 3 }, { 10, 20, 30, 255 }");
    sheet.lua.each(input, "own.paint(at, colour)");

    let (input, weigh) = ("a nested struct", function("weigh", format!("(id:Ii at:{VECTOR} mass:Nd)->Nd")));
    let named = Value::record([("x", 1.0), ("y", 2.0), ("z", 3.0)]);
    let body = Value::record([("id", 7.into()), ("at", named), ("mass", 0.5.into())]);
    let direct = native!(sheet, input, weigh(ByValue<Body>: ByValue(Body(7, AT, 0.5))) -> f64);
    sheet.dynamic(input, &weigh, &[body], direct);
    sheet.lua.prepare("local body = { id = 7, at = { x = 1, y = 2, z = 3 }, mass = 0.5 }");
    sheet.lua.each(input, "own.weigh(body)");

    let (input, lift) = ("a struct in and out", function("lift", format!("{VECTOR} Nf->{VECTOR}")));
    let direct = native!(sheet, input, lift(ByValue<Vector>: ByValue(AT), f32: 0.5) -> ByValue<Vector>);
    sheet.dynamic(input, &lift, &[listed(), 0.5.into()], direct);
    sheet.lua.each(input, "kept = own.lift(at, 0.5)");
}

fn variadics(sheet: &mut Sheet, callees: &Library) {
    let tally = callees.function("tally", "S ...->Il").unwrap();
    let direct = direct!(tally, fn(*const c_char, ...) -> i64);
    let input = "open variadic, 1 extra";
    sheet.dynamic(input, &tally, &["l".into(), 1.into()], each(|| unsafe { direct(c"l".as_ptr(), 1i64) }));
    sheet.lua.each(input, "own.tally('l', 1LL)");

    let input = "open variadic, 5 extras";
    let values = ["ldsld".into(), 1.into(), 2.5.into(), "three".into(), 4.into(), 5.5.into()];
    let by_hand = each(|| unsafe { direct(c"ldsld".as_ptr(), 1i64, 2.5, c"three".as_ptr(), 4i64, 5.5) });
    sheet.dynamic(input, &tally, &values, by_hand);
    sheet.lua.each(input, "own.tally('ldsld', 1LL, 2.5, 'three', 4LL, 5.5)");
}

/// The time of a case while another thread runs the same one.
fn contended<'a>(case: impl Fn() -> Case<'a> + Sync) -> f64 {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut rival = case();
            while !done.load(Relaxed) {
                rival.sample(1000);
            }
        });
        let median = case().median();
        done.store(true, Relaxed);
        median
    })
}

pub fn from_two_threads(sheet: &mut Sheet, callees: &Library) {
    let mut rows = |input, function: &Function, values: &[Value], direct: f64| {
        let call = DynamicCall::new(function, values);
        sheet.add(input, "checked", [direct, contended(|| call.libffi()), contended(|| call.checked())]);
    };
    let mix = callees.function("mix", "Il Nd Ii->Il").unwrap();
    let direct = direct!(mix, fn(i64, f64, i32) -> i64);
    let direct = contended(|| each(|| unsafe { direct(1, 2.5, 3) }));
    rows("two threads, scalars", &mix, &[1.into(), 2.5.into(), 3.into()], direct);

    let tally = callees.function("tally", "S ...->Il").unwrap();
    let direct = direct!(tally, fn(*const c_char, ...) -> i64);
    let direct = contended(|| each(|| unsafe { direct(c"ld".as_ptr(), 1i64, 2.5) }));
    rows("two threads, open variadic", &tally, &["ld".into(), 1.into(), 2.5.into()], direct);
}
