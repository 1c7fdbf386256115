//! The command's `decode` and `encode`.

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::harness::Table;
use crate::peer::python;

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
pub fn run() {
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
            let python = time(python().args(["-c", script, format, &names]), input, &spare);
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
    assert!(command.status().is_ok_and(|status| status.success()), "{command:?} failed");
    start.elapsed().as_nanos() as f64
}
