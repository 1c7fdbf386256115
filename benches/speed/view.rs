//! Handles, paths and columns, beside Rust that is written for the one layout.

use std::collections::HashMap;
use std::hint::black_box;

use sigcall::view::FieldType;
use sigcall::{Layout, Value};

use crate::common;
use crate::harness::{Table, each, time};
use crate::peer::python;

const RECORD: &str = "id:I5u stamp:I5un x:Nd I5u{kind:3,level:11} I4n{flags:3,offset:13} pos:[(x:Nf y:Nf);2] mass:Nd";
const SIZE: usize = 48;

/// Few enough to stay in the first cache, so that only the access is timed.
const HOT_RECORDS: usize = 512;

fn bytes_at<const N: usize>(record: &[u8], offset: usize) -> [u8; N] {
    record[offset..offset + N].try_into().unwrap()
}

fn noise(records: usize) -> Vec<u8> {
    let mut bytes = vec![0; records * SIZE];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

fn level(record: &[u8]) -> u32 {
    u32::from_le_bytes(bytes_at(record, 16)) >> 3 & 0x7ff
}

pub fn run() {
    let layout: Layout = RECORD.parse().unwrap();
    assert_eq!(layout.size(), SIZE);
    handles(&layout);
    paths(&layout);
    columns(&layout);
}

fn handles(layout: &Layout) {
    let table = |title| Table::new(title, &["handle", "Rust"], &[("handle", "Rust")]);
    let mut tables = [table("One access, view included"), table("Each record of an array")];
    let stored = |record: &mut [u8], offset: usize, bytes: &[u8]| {
        record[offset..offset + bytes.len()].copy_from_slice(bytes);
        true
    };
    handle_rows(
        (&mut tables, layout, "plain", "id"),
        |record| u32::from_ne_bytes(bytes_at(record, 0)),
        |record, n| stored(record, 0, &n.to_ne_bytes()),
    );
    handle_rows(
        (&mut tables, layout, "swapped", "stamp"),
        |record| u32::from_be_bytes(bytes_at(record, 4)),
        |record, n| stored(record, 4, &n.to_be_bytes()),
    );
    handle_rows((&mut tables, layout, "bitfield", "level"), level, |record, n| {
        let others = u32::from_le_bytes(bytes_at(record, 16)) & !(0x7ff << 3);
        n <= 0x7ff && stored(record, 16, &(others | n << 3).to_le_bytes())
    });
    let word = |record: &[u8]| u16::from_be_bytes(bytes_at(record, 18));
    handle_rows(
        (&mut tables, layout, "big-endian bitfield", "offset"),
        |record| (word(record) & 0x1fff).into(),
        |record, n| n <= 0x1fff && stored(record, 18, &(word(record) & !0x1fff | n as u16).to_be_bytes()),
    );
    tables.into_iter().for_each(Table::print);
}

/// Both sides check the slice's length and the value's range. `write` tells whether the value fitted.
fn handle_rows(
    ([single, array], layout, name, path): (&mut [Table; 2], &Layout, &str, &str),
    read: impl Fn(&[u8]) -> u32,
    write: impl Fn(&mut [u8], u32) -> bool,
) {
    let field = black_box(layout.field::<u32>(path).unwrap());
    let (mut ours, mut theirs) = (noise(HOT_RECORDS), noise(HOT_RECORDS));
    assert_eq!(layout.view(&ours).unwrap().read(&field), read(&theirs));

    let by_handle = each(|| layout.view(black_box(&ours[..])).unwrap().read(&field));
    single.row(&format!("read, {name}"), [by_handle, each(|| read(black_box(&theirs[..])))]);
    let by_handle = each(|| layout.view_mut(black_box(&mut ours[..])).unwrap().write(&field, black_box(5)).is_ok());
    single.row(&format!("write, {name}"), [by_handle, each(|| write(black_box(&mut theirs[..]), black_box(5)))]);

    let per_record = |times: [f64; 2]| times.map(|time| time / HOT_RECORDS as f64);
    let by_handle = each(|| {
        let records = layout.view_array(black_box(&ours)).unwrap().elements().unwrap();
        records.fold(0, |sum: u32, record| sum.wrapping_add(record.read(&field)))
    });
    let in_rust =
        each(|| black_box(&theirs).chunks_exact(SIZE).fold(0, |sum: u32, record| sum.wrapping_add(read(record))));
    array.measured(&format!("read, {name}"), &per_record(time([by_handle, in_rust])));

    let numbers = black_box(Vec::from_iter(0..HOT_RECORDS as u32));
    let by_handle = each(|| {
        let records = layout.view_array_mut(black_box(&mut ours)).unwrap().elements().unwrap();
        records.zip(&numbers).all(|(mut record, n)| record.write(&field, *n).is_ok())
    });
    let in_rust =
        each(|| black_box(&mut theirs).chunks_exact_mut(SIZE).zip(&numbers).all(|(record, n)| write(record, *n)));
    array.measured(&format!("write, {name}"), &per_record(time([by_handle, in_rust])));
    assert_eq!(ours, theirs);
}

/// The peer is written for this layout: a hash table from each whole path to a function that reads it.
fn paths(layout: &Layout) {
    type Getter = fn(&[u8]) -> Value<'static>;
    let getters: [(&str, Getter); 4] = [
        ("id", |record| u32::from_ne_bytes(bytes_at(record, 0)).into()),
        ("mass", |record| f64::from_ne_bytes(bytes_at(record, 40)).into()),
        ("level", |record| level(record).into()),
        ("pos[1].y", |record| f32::from_ne_bytes(bytes_at(record, 32)).into()),
    ];
    let mut table =
        Table::new("By path, as a Value", &["get", "set", "get from a HashMap"], &[("get", "get from a HashMap")]);
    let (bytes, mut target, by_path) = (noise(1), layout.buffer().unwrap(), HashMap::from(getters));
    let source = layout.view(&bytes).unwrap();
    for (path, getter) in getters {
        let value = source.get(path).unwrap();
        assert_eq!(value, getter(&bytes));
        let get = each(|| source.get(black_box(path)).is_ok());
        let set = each(|| target.view_mut().set_from(black_box(path), &value).is_ok());
        table.row(&format!("`{path}`"), [get, set, each(|| by_path[black_box(path)](&bytes).is_void())]);
    }
    table.print();
}

fn columns(layout: &Layout) {
    let mut table = Table::new(
        "A column",
        &["column", "Rust", "NumPy", "NumPy, small pages"],
        &[("column", "Rust"), ("column", "NumPy")],
    );
    for records in [20_000, 2_000_000] {
        let mut bytes = noise(records);
        // By default NumPy puts large arrays in huge pages, which a `Vec` does not get.
        let (default, small_pages) = (numpy(records, "1"), numpy(records, "0"));
        let [plain, swapped, scatter] = [0, 1, 2].map(|case| [default[case], small_pages[case]]);
        let mut row = |name: &str, [ours, theirs]: [f64; 2], numpy: [f64; 2]| {
            table.measured(&format!("{name}, {records} records"), &[ours, theirs, numpy[0], numpy[1]]);
        };
        row("gather `f64`", gather(layout, &bytes, "x", |record| f64::from_ne_bytes(bytes_at(record, 8))), plain);
        row(
            "gather swapped",
            gather(layout, &bytes, "stamp", |record| u32::from_be_bytes(bytes_at(record, 4))),
            swapped,
        );
        row("gather bitfield", gather(layout, &bytes, "level", level), [f64::NAN; 2]);

        let (values, shared) = (vec![1.5; records], std::cell::RefCell::new(&mut bytes[..]));
        let by_column = each(|| {
            layout.view_array_mut(&mut shared.borrow_mut()).unwrap().column("x").unwrap().scatter(&values).unwrap();
        });
        let in_rust = each(|| {
            for (record, x) in shared.borrow_mut().chunks_exact_mut(SIZE).zip(black_box(&values)) {
                record[8..16].copy_from_slice(&f64::to_ne_bytes(*x));
            }
        });
        row("scatter `f64`", time([by_column, in_rust]), scatter);
    }
    table.print();
}

fn gather<T: FieldType + Default>(layout: &Layout, bytes: &[u8], path: &str, read: impl Fn(&[u8]) -> T) -> [f64; 2] {
    let values = std::cell::RefCell::new(vec![T::default(); bytes.len() / SIZE]);
    let by_column =
        each(|| layout.view_array(bytes).unwrap().column(path).unwrap().gather(&mut values.borrow_mut()).unwrap());
    let in_rust = each(|| {
        for (value, record) in values.borrow_mut().iter_mut().zip(black_box(bytes).chunks_exact(SIZE)) {
            *value = read(record);
        }
    });
    time([by_column, in_rust])
}

/// The best nanoseconds of NumPy's structured copies: plain, swapped, and back in.
fn numpy(records: usize, huge_pages: &str) -> [f64; 3] {
    const SCRIPT: &str = "
import sys, timeit, numpy
count: int = int(sys.argv[1])
layout = numpy.dtype({'names': ['stamp', 'x'], 'formats': ['>u4', 'f8'], 'offsets': [4, 8], 'itemsize': 48})
records, reals, words = numpy.ones(count, layout), numpy.ones(count, 'f8'), numpy.ones(count, 'u4')
for to, source in [(reals, records['x']), (words, records['stamp']), (records['x'], reals)]:
    print(1e9 * min(timeit.repeat(lambda: numpy.copyto(to, source), number=1, repeat=5 + 2_000_000 // count)))
";
    let output =
        common::run(python().env("NUMPY_MADVISE_HUGEPAGE", huge_pages).args(["-c", SCRIPT, &records.to_string()]));
    output.lines().map(|line| line.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap()
}
