//! Converting values, and the command's `decode` and `encode`.

use std::ffi::{CString, c_char, c_int};
use std::fs::File;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use sigcall::{Library, Value};

use crate::common::SharedObject;
use crate::harness::{Table, each};

const CALLEES: &str = "
    struct pair { int n; double x; };
    int first(const char *s) { return *s; }
    int store(int *out) { return *out = 7; }
    int take(struct pair p) { return p.n; }
    struct pair make(int n) { return (struct pair){ n, 0.5 }; }";

#[repr(C)]
struct Pair(c_int, f64);

/// Checked calls beside Rust code that does the same conversions for that one signature.
pub fn conversions() {
    let object = SharedObject::compile(CALLEES);
    let mut table = Table::new("Conversions", &["by hand", "sigcall"], &[("sigcall", "by hand")]);
    // SAFETY: each function is called as the C above declares it.
    unsafe {
        let library = Library::open(object.path()).unwrap();
        macro_rules! both {
            ($name:literal, $signature:literal, $ty:ty) => {
                (
                    std::mem::transmute::<*const std::ffi::c_void, $ty>(library.address($name).unwrap()),
                    library.function($name, $signature).unwrap(),
                )
            };
        }
        let (direct, ours) = both!("first", "S->Ii", extern "C" fn(*const c_char) -> c_int);
        for (name, length) in [("a lent string of 8 bytes", 8), ("a lent string of 1 MB", 1_000_000)] {
            let text = "x".repeat(length);
            let by_hand = each(|| direct(CString::new(black_box(&*text)).unwrap().as_ptr()));
            table.row(name, [by_hand, each(|| ours.call(&[black_box(&*text).into()]).unwrap().as_i64())]);
        }
        let (direct, ours) = both!("store", "Iio->Ii", extern "C" fn(*mut c_int) -> c_int);
        table.row(
            "an output",
            [each(|| direct(&mut 0)), each(|| ours.call_with_outputs::<1>(&[]).unwrap().1[0].as_i64())],
        );
        let (direct, ours) = both!("take", "(n:Ii x:Nd)->Ii", extern "C" fn(Pair) -> c_int);
        let by_position = [Value::from((1, 0.5))];
        let by_name = [Value::record([("n", Value::from(1)), ("x", 0.5.into())])];
        for (name, values) in [("a struct by position", by_position), ("a struct by name", by_name)] {
            table.row(name, [each(|| direct(Pair(1, 0.5))), each(|| ours.call(black_box(&values)).unwrap().as_i64())]);
        }
        let (direct, ours) = both!("make", "Ii->(n:Ii x:Nd)", extern "C" fn(c_int) -> Pair);
        table.row(
            "a struct as the result",
            [each(|| direct(1).0), each(|| ours.call(&[1.into()]).unwrap()[0].as_i64())],
        );
    }
    table.print();
}

const PYTHON_DECODE: &str = "
import json, struct, sys
format: str = sys.argv[1]
names: list[str] = sys.argv[2].split()
for record in struct.iter_unpack(format, sys.stdin.buffer.read()):
    sys.stdout.write(json.dumps(dict(zip(names, record))) + '\\n')";

const PYTHON_ENCODE: &str = "
import json, struct, sys
record: struct.Struct = struct.Struct(sys.argv[1])
for line in sys.stdin:
    sys.stdout.buffer.write(record.pack(*json.loads(line).values()))";

/// The command beside Python, once each from file to file. `SIGCALL_BENCH_MB` changes the size from 100 MB.
pub fn streams() {
    let megabytes: usize = std::env::var("SIGCALL_BENCH_MB").map_or(100, |size| size.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let [bytes, json, spare] = ["bytes", "json", "spare"].map(|name| folder.path().join(name));
    let mut table = Table::new(&format!("{megabytes} MB of records"), &["sigcall", "Python"], &[("Python", "sigcall")]);
    let mut rng = fastrand::Rng::with_seed(1);
    let point = |rng: &mut fastrand::Rng| [rng.u64(..1 << 32), (rng.f64() * 1e3).to_bits(), rng.f64().to_bits()];
    let header = |rng: &mut fastrand::Rng| [(); 3].map(|()| rng.u64(..));
    for (ty, format, make) in [
        ("id:I6u x:Nd y:Nd", "=Qdd", point as fn(&mut _) -> _),
        ("at:I6un from:I5un to:I5un port:I4un size:I4un ttl:I3u tos:I3u sum:I4n", ">QIIHHBBh", header),
    ] {
        let records = std::iter::repeat_with(|| make(&mut rng)).take(megabytes * 1_000_000 / 24);
        std::fs::write(&bytes, records.flatten().flat_map(u64::to_ne_bytes).collect::<Vec<_>>()).unwrap();
        let names = ty.split(' ').map(|member| member.split(':').next().unwrap()).collect::<Vec<_>>().join(" ");
        for (verb, script, input, output) in
            [("decode", PYTHON_DECODE, &bytes, &json), ("encode", PYTHON_ENCODE, &json, &spare)]
        {
            let python = time(Command::new("python3").args(["-c", script, format, &names]), input, &spare);
            let ours = time(Command::new(env!("CARGO_BIN_EXE_sigcall")).args([verb, ty]), input, output);
            table.measured(&format!("{verb} `{ty}`"), &[ours, python]);
        }
        assert!(std::fs::read(&spare).unwrap() == std::fs::read(&bytes).unwrap(), "encode gives the bytes back");
    }
    table.print();
}

fn time(command: &mut Command, input: &Path, output: &Path) -> f64 {
    command.stdin(File::open(input).unwrap()).stdout(File::create(output).unwrap());
    let start = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?} failed");
    start.elapsed().as_nanos() as f64
}
