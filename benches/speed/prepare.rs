//! Parsing and preparing shapes that were never seen, and the memory that prepared things take.

use std::hint::black_box;
use std::time::Instant;

use libffi::middle::{Cif, Type as Ffi};
use sigcall::{Callback, Function, Signature};

use crate::harness::Table;

const SHAPES: usize = 100_000;
/// An element as each library spells it.
type Element = (&'static str, fn() -> Ffi);

const ELEMENTS: [Element; 10] = [
    ("I3", Ffi::i8),
    ("I3u", Ffi::u8),
    ("Is", Ffi::i16),
    ("Isu", Ffi::u16),
    ("Ii", Ffi::i32),
    ("Iiu", Ffi::u32),
    ("Il", Ffi::i64),
    ("Nf", Ffi::f32),
    ("Nd", Ffi::f64),
    ("Ip", Ffi::pointer),
];

/// The elements of shape `number`: its five decimal digits, and then some that tell the batches apart.
fn elements(number: usize, count: usize) -> impl ExactSizeIterator<Item = Element> {
    (0..count).map(move |place| ELEMENTS[if place < 5 { number / 10usize.pow(place as u32) } else { place } % 10])
}

/// The process's resident bytes, its code included, after `make` and before it.
fn resident_growth<T>(make: impl FnOnce() -> T) -> f64 {
    let resident = || {
        unsafe { libc::malloc_trim(0) };
        let pages: f64 =
            std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse().unwrap();
        pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as f64
    };
    let before = resident();
    let _kept = black_box(make());
    resident() - before
}

/// Each can be timed only once, so this is a mean, not a best.
fn mean_nanoseconds(mut work: impl FnMut(usize)) -> f64 {
    let start = Instant::now();
    (0..SHAPES).for_each(&mut work);
    start.elapsed().as_nanos() as f64 / SHAPES as f64
}

pub fn run() {
    let columns = ["Cif::new", "parse and prepare"];
    let mut table = Table::new("100,000 new shapes, all kept", &columns, &[(columns[1], columns[0])]);
    let mut sizes = Vec::new();
    for count in [5, 8] {
        let text = |number| Vec::from_iter(elements(number, count).map(|(text, _)| text)).join(" ") + "->Ii";
        let texts: Vec<String> = (0..SHAPES).map(text).collect();
        let libffi = mean_nanoseconds(|number| {
            drop(black_box(Cif::new(elements(number, count).map(|(_, ffi)| ffi()), Ffi::i32())))
        });
        let mut ours = 0.0;
        let bytes = resident_growth(|| {
            let mut kept = Vec::with_capacity(SHAPES);
            ours =
                mean_nanoseconds(|number| kept.push(Function::from_address(libc::abs as _, &texts[number]).unwrap()));
            // Code that has never run is not resident in this process, but it takes memory all the same.
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            for (start, end) in maps
                .lines()
                .filter(|line| line.contains("r-xs"))
                .filter_map(|line| line.split(' ').next()?.split_once('-'))
            {
                let [start, end] = [start, end].map(|hex| usize::from_str_radix(hex, 16).unwrap());
                (start..end).step_by(4096).for_each(|page| _ = unsafe { (page as *const u8).read_volatile() });
            }
            kept
        });
        table.measured(&format!("{count} arguments"), &[libffi, ours]);
        sizes.push((format!("one of 100,000 shapes of {count} arguments"), bytes / SHAPES as f64));
    }
    table.print();

    let signature: Signature = "Ii->Ii".parse().unwrap();
    let bytes = resident_growth(|| {
        let adders = (0..1_000_000).map(|n: i32| Callback::typed(&signature, move |x: i32| x + n).unwrap());
        let called = adders.inspect(|add| {
            _ = unsafe { std::mem::transmute::<*const libc::c_void, extern "C" fn(i32) -> i32>(add.address()) }(1)
        });
        called.collect::<Vec<_>>()
    });
    sizes.push(("one of 1,000,000 callbacks, with its handle".to_owned(), bytes / 1e6));
    println!("| Resident memory | bytes |\n|---|--:|");
    sizes.iter().for_each(|(what, bytes)| println!("| {what} | {bytes:.0} |"));
    println!();
}
