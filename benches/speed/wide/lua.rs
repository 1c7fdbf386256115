//! Collects jobs for LuaJIT's FFI in one script, and times them there as the harness would.

use std::collections::HashMap;
use std::fmt::Write;
use std::process::Command;

use crate::common::{self, SharedObject};

const PRELUDE: &str = r#"
local ffi = require "ffi"
ffi.cdef "int clock_gettime(int, long *);"
local now = ffi.new "long[2]"
local function nanoseconds() ffi.C.clock_gettime(1, now) return tonumber(now[0]) * 1e9 + tonumber(now[1]) end
local function time(work)
  local function sample(count) local start = nanoseconds() work(count) return nanoseconds() - start end
  local count, best = 1, math.huge
  sample(100)
  while sample(count) < 3e5 or sample(count) < 3e5 do count = count * 2 end
  for _ = 1, 60 do best = math.min(best, sample(count) / count) end
  print(best)
end
"#;

#[derive(Default)]
pub struct Lua {
    script: String,
    inputs: Vec<String>,
    objects: Vec<SharedObject>,
}

impl Lua {
    pub fn load(&mut self, name: &str, object: SharedObject) {
        self.prepare(&format!("local {name} = ffi.load(arg[{}])", self.objects.len() + 1));
        self.objects.push(object);
    }

    pub fn declare(&mut self, c: &str) {
        self.prepare(&format!("ffi.cdef [==[{c}]==]"));
    }

    pub fn prepare(&mut self, statements: &str) {
        writeln!(self.script, "{statements}").unwrap();
    }

    /// A job that is done once by `statements`. What they put in `kept` is really made.
    pub fn each(&mut self, input: &str, statements: &str) {
        self.batch(input, &format!("for _ = 1, count do {statements} end"));
    }

    /// A job that `statements` do `count` times.
    pub fn batch(&mut self, input: &str, statements: &str) {
        self.prepare(&format!("time(function(count) {statements} end)"));
        self.inputs.push(input.to_owned());
    }

    /// The nanoseconds of each job.
    pub fn run(self) -> HashMap<String, f64> {
        let script = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&script, format!("{PRELUDE}{}", self.script)).unwrap();
        let objects = self.objects.iter().map(SharedObject::path);
        let output = common::run(Command::new("luajit").arg(script.path()).args(objects));
        self.inputs.into_iter().zip(output.lines().map(|line| line.parse().unwrap())).collect()
    }
}
