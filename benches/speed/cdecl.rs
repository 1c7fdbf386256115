//! Declaring preprocessed `sqlite3.h`, beside LuaJIT's `ffi.cdef`.

use std::process::Command;

use sigcall::{Scope, Signature};

use crate::common::{cc, run as output_of};
use crate::harness::{Table, each, time};

/// Prints the time of `ffi.cdef` on a file, in nanoseconds. LuaJIT cannot forget a declaration,
/// so each run is a process of its own, which first warms up on a copy with other names.
const LUA: &str = r#"
local ffi = require "ffi"
local text = io.open(arg[1]):read "*a"
ffi.cdef(io.open(arg[2]):read "*a")
ffi.cdef "int clock_gettime(int, long *);"
local now = ffi.new "long[2]"
local function nanoseconds() ffi.C.clock_gettime(1, now) return tonumber(now[0]) * 1e9 + tonumber(now[1]) end
nanoseconds()
local start = nanoseconds()
ffi.cdef(text)
print(nanoseconds() - start)
"#;

const LUAJIT_RUNS: usize = 30;

/// `text` with names of its own.
fn renamed(text: &str, copy: usize) -> String {
    ["sqlite", "Fts5", "fts5"].iter().fold(text.to_owned(), |text, stem| text.replace(stem, &format!("{stem}{copy}")))
}

fn luajit(text: &str, warm_up: &str) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let files = [("time.lua", LUA), ("text.h", text), ("warm.h", warm_up)].map(|(name, contents)| {
        let path = folder.path().join(name);
        std::fs::write(&path, contents).unwrap();
        path
    });
    let once = |_| output_of(Command::new("luajit").args(&files)).trim().parse::<f64>().unwrap();
    (0..LUAJIT_RUNS).map(once).fold(f64::INFINITY, f64::min)
}

pub fn run() {
    let header = output_of(cc().args(["-E", "-P", "-include", "sqlite3.h", "-x", "c", "/dev/null"]));
    let mut table = Table::new("C declarations", &["sigcall", "LuaJIT"], &[("sigcall", "LuaJIT")]);
    for copies in [1, 10] {
        let text: String = (0..copies).map(|copy| renamed(&header, copy)).collect();
        // Ours includes dropping the scope.
        let [ours] = time([each(|| Scope::new().declare_preprocessed(&text).unwrap())]);
        let name = format!("preprocessed sqlite3.h x{copies}, {} KB", text.len() / 1000);
        table.measured(&name, &[ours, luajit(&text, &renamed(&header, copies))]);
    }
    table.print();

    let (scope, mut table) = (Scope::new(), Table::new("Reading", &["sigcall"], &[]));
    table.row("`S *Ic Ii->Il` as a signature", [each(|| "S *Ic Ii->Il".parse::<Signature>().unwrap())]);
    table.row(
        "the same as a C prototype",
        [each(|| scope.parse_c_prototype("long f(const char *, char *, int)").unwrap())],
    );
    table.row("sqlite3.h, with its macros and the preprocessor", [each(|| Scope::new().include("sqlite3.h").unwrap())]);
    table.print();
}
