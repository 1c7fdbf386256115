//! The C API, from loops in C that are linked to the shared library.

use std::ffi::c_void;
use std::path::{Path, PathBuf};

use libffi::middle::{Cif, Closure, Type};
use sigcall::{Library, Value};

use crate::common::cargo::{BUILDERS, ROOT, cargo, target_dir};
use crate::common::{self, SharedObject, cc};
use crate::harness::{Case, Table, batch};

/// `struct setup` of capi.c.
#[repr(C)]
#[derive(Clone, Copy)]
struct Setup {
    signature: *const c_void,
    function: *const c_void,
    cif: *const c_void,
    ffi_call: *const c_void,
}

struct Loops(Library);

/// Builds the shared library, and gives its folder.
pub fn build_library() -> PathBuf {
    let library = ["-q", "--release", "--lib", "--crate-type", "cdylib", "--no-default-features", "--features"];
    common::run(cargo("rustc").args(library).arg(format!("{BUILDERS},capi")));
    target_dir().join("release")
}

impl Loops {
    fn build() -> Self {
        let (folder, mut compiler) = (build_library(), cc());
        // gcc would vectorise `points` through memory, and that stall would hide the cost of its call.
        compiler.arg("-fno-tree-vectorize");
        compiler.args(["-O2", "-falign-functions=64", "-falign-loops=32", "-I"]).arg(Path::new(ROOT).join("include"));
        compiler.arg("-L").arg(&folder).arg(format!("-Wl,-rpath,{}", folder.display()));
        let loops =
            SharedObject::compile_with(compiler.args(["-Wl,--no-as-needed", "-lsigcall"]), include_str!("capi.c"));
        // SAFETY: it has no initialisers.
        Self(unsafe { Library::open(loops.path()) }.unwrap())
    }

    fn make(&self, name: &str, signature: &str, arguments: &[Value]) -> *const c_void {
        // SAFETY: each use gives the signature that capi.c has.
        unsafe { self.0.function(name, signature).unwrap().call(arguments) }.unwrap().as_ptr().unwrap()
    }

    fn setup(&self, name: &str, text: &str, cif: &Cif) -> Setup {
        Setup {
            signature: self.make("prepare", "S->Ip", &[text.into()]),
            function: self.0.address(name).unwrap(),
            cif: cif.as_raw_ptr().cast(),
            ffi_call: libffi::raw::ffi_call as *const c_void,
        }
    }

    fn run(&self, name: &str, setup: Setup) -> impl Fn(u64) -> i64 + use<> {
        // SAFETY: every loop has this type.
        let run: extern "C" fn(&Setup, u64) -> i64 = unsafe { std::mem::transmute(self.0.address(name).unwrap()) };
        move |count| run(&setup, count)
    }
}

/// The cases of one row, which must agree with the first.
fn agreeing<const N: usize>(loops: [impl Fn(u64) -> i64 + 'static; N]) -> [Case<'static>; N] {
    assert!(loops.iter().all(|run| run(100) == loops[0](100)));
    loops.map(|run| batch(move |count| _ = run(count)))
}

pub fn run() {
    const WAYS: [&str; 6] = ["direct", "invoke_frame", "invoke", "call_frame", "call", "ffi_call"];
    let loops = Loops::build();
    let point = || Type::structure([Type::f64(), Type::f64()]);
    let shapes = [
        ("ints", "Ii Ii->Ii", vec![Type::i32(); 2], Type::i32()),
        ("doubles", "Nd Nd->Nd", vec![Type::f64(); 2], Type::f64()),
        ("mixed", "Ip Ii Nd Il->Il", vec![Type::pointer(), Type::i32(), Type::f64(), Type::i64()], Type::i64()),
        ("eight", "Il Il Il Il Il Il Il Il->Il", vec![Type::i64(); 8], Type::i64()),
        ("points", "(Nd Nd) (Nd Nd)->(Nd Nd)", vec![point(), point()], point()),
    ];
    let ours = WAYS[1..5].iter();
    let ratios: Vec<_> = ours.clone().map(|&way| (way, "direct")).chain(ours.map(|&way| ("ffi_call", way))).collect();
    let mut calls = Table::new("A call from C", &WAYS, &ratios);
    for (name, text, params, result) in shapes {
        let cif = Cif::new(params, result);
        let setup = loops.setup(name, text, &cif);
        calls.row(&format!("`{text}`"), agreeing(WAYS.map(|way| loops.run(&format!("{name}_{way}"), setup))));
    }
    calls.print();

    let cif = Cif::new([Type::i32(), Type::i32()], Type::i32());
    let setup = loops.setup("ints", "Ii Ii->Ii", &cif);
    let adder = |on_frames: bool| loops.make("adder", "Ip Ib->Ip", &[setup.signature.into(), on_frames.into()]);
    // SAFETY: it is a libffi closure's handler.
    let handler: libffi::low::Callback<(), i64> =
        unsafe { std::mem::transmute(loops.0.address("add_for_libffi").unwrap()) };
    let closure = Closure::new(cif.clone(), handler, &());
    let functions = [setup.function, adder(true), adder(false), *closure.code_ptr() as *const c_void];
    let mut callbacks = Table::new(
        "A callback with a handler in C",
        &["direct", "frame", "pointers", "libffi"],
        &[("frame", "direct"), ("pointers", "direct"), ("libffi", "frame"), ("libffi", "pointers")],
    );
    callbacks
        .row("`Ii Ii->Ii`", agreeing(functions.map(|function| loops.run("ints_direct", Setup { function, ..setup }))));
    callbacks.print();
}
