//! One call from a new process: the command, beside LuaJIT and Python's ctypes.

use std::process::Command;

use crate::common;
use crate::harness::{Table, each};
use crate::peer::python;

const LUA: &str = "local ffi = require 'ffi' ffi.cdef 'double pow(double, double);' print(ffi.C.pow(2, 10))";

const PYTHON: &str = "
import ctypes
power = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_double)(('pow', ctypes.CDLL('libm.so.6')))
print(power(2, 10))";

pub fn run() {
    let ratios = [("LuaJIT", "sigcall"), ("ctypes", "sigcall")];
    let mut table = Table::new("Start, call `pow` and print", &["sigcall", "LuaJIT", "ctypes"], &ratios);
    for (name, signature) in [("from a signature", "Nd Nd->Nd"), ("from a prototype", "double pow(double, double)")] {
        let mut commands = [Command::new(env!("CARGO_BIN_EXE_sigcall")), Command::new("luajit"), python()];
        commands[0].args(["call", "m", "pow", signature, "2", "10"]);
        commands[1].args(["-e", LUA]);
        commands[2].args(["-S", "-c", PYTHON]);
        table.row(
            name,
            commands.map(|mut command| each(move || assert!(common::run(&mut command).starts_with("1024")))),
        );
    }
    table.print();
}
