//! The time and the peak memory of a job, and of one that is ten times as large.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

use sigcall::{Function, Library, Scope, Signature, Value};

use crate::harness::{Case, Table, each, time};

/// The system's allocator, which counts bytes while it is asked to.
struct Meter;

#[global_allocator]
static METER: Meter = Meter;
static COUNTING: AtomicBool = AtomicBool::new(false);
static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

#[inline(always)]
fn count(bytes: isize) {
    if COUNTING.load(Relaxed) {
        PEAK.fetch_max(LIVE.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

// Out of line, as the default allocator is, so that it does not change what else is inlined.
unsafe impl GlobalAlloc for Meter {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { System.realloc(start, layout, size) }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(start, layout) }
    }
}

fn peak_bytes(case: &mut Case) -> f64 {
    LIVE.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    case.sample(1);
    COUNTING.store(false, Relaxed);
    PEAK.load(Relaxed) as f64
}

/// A file of about `count` entries, in which each type is used before it is defined.
fn sig_file(count: usize) -> String {
    let entries =
        |n| format!("function f{n} = $s{n}.r Ii S->*$s{n}\nstruct s{n} = (x:Nd next:*$s{})\n", (n + 1) % (count / 2));
    (0..count / 2).map(entries).collect()
}

fn c_text(count: usize) -> String {
    let entries =
        |n| format!("struct s{n} {{ double x; struct s{n} *next; }};\nint f{n}(struct s{n} *, const char *);\n");
    (0..count / 2).map(entries).collect()
}

/// A name, the smaller size, and what makes the case of a size.
type Job<'j, 'a> = (&'j str, usize, &'j dyn Fn(usize) -> Case<'a>);

fn call<'a>(function: &'a Function, values: Vec<Value<'a>>) -> Case<'a> {
    each(move || unsafe { function.invoke::<_, Value>(&values, &mut Vec::new()) }.unwrap())
}

pub fn run() {
    let libc = Library::process().unwrap();
    let function = |name, signature| libc.function(name, signature).unwrap();
    let (text_back, wide_back) = (function("strchr", "S Ii->S"), function("wcschr", "Sw Ii->Sw"));
    let array_back = function("memcpy", "[Nd;?]o [Nd] Iu->");
    let jobs: [Job; 6] = [
        ("parse a signature, members", 1_000, &|count| {
            let text = format!("({})r->", String::from_iter((0..count).map(|n| format!(" m{n}:[Ii;2]"))));
            each(move || text.parse::<Signature>().unwrap())
        }),
        ("declare C text, declarations", 1_000, &|count| {
            let text = c_text(count);
            each(move || Scope::new().declare(&text).unwrap())
        }),
        ("load a .sig file, entries", 1_000, &|count| {
            let text = sig_file(count);
            each(move || Scope::new().load_sig(&text).unwrap())
        }),
        ("a string to C and back, bytes", 100_000, &|count| {
            call(&text_back, vec!["x".repeat(count).into(), b'x'.into()])
        }),
        ("a wide string to C and back, units", 10_000, &|count| {
            call(&wide_back, vec!["é".repeat(count).into(), 0xe9.into()])
        }),
        ("an array to C and back, elements", 10_000, &|count| {
            call(&array_back, vec![count.into(), vec![0.5; count].into(), (8 * count).into()])
        }),
    ];
    let table = |title| Table::new(title, &["n", "10 n"], &[("10 n", "n")]);
    let (mut times, mut memory) = (table("Time"), table("Peak heap").in_bytes());
    for (name, count, job) in jobs {
        let (name, mut cases) = (format!("{name}: n = {count}"), [job(count), job(10 * count)]);
        memory.measured(&name, &cases.each_mut().map(peak_bytes));
        times.measured(&name, &time(cases));
    }
    times.print();
    memory.print();
}
