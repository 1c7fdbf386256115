//! The C API, as cargo-c installs it and as C programs use it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use sigcall::{Function, Library, Scope, Target};

use crate::common::cargo::{BUILDERS, ROOT, cargo};
use crate::common::{cc, run};
use crate::engine::batch::Batch;
use crate::engine::case::Case;
use crate::engine::recipe::Recipe;
use crate::engine::trial::Trial;
use crate::engine::{calls, seeds};

static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("prefix");
    _ = std::fs::remove_dir_all(&prefix);
    let features = ["--no-default-features", "--features", BUILDERS];
    run(cargo("cinstall").args(["--debug", "--locked", "--libdir", "lib"]).args(features).arg("--prefix").arg(&prefix));
    prefix
});

fn pkg_config(questions: &[&str]) -> Vec<OsString> {
    let mut command = Command::new("pkg-config");
    let answer = run(command.env("PKG_CONFIG_PATH", PREFIX.join("lib/pkgconfig")).args(questions).arg("sigcall"));
    answer.split_whitespace().map(OsString::from).collect()
}

fn shared() -> Vec<OsString> {
    [pkg_config(&["--libs"]), vec![format!("-Wl,-rpath,{}", PREFIX.join("lib").display()).into()]].concat()
}

fn source(name: &str) -> PathBuf {
    Path::new(ROOT).join("tests/extended/capi").join(name)
}

fn build(compiler: &mut Command, name: &str, libraries: &[OsString]) -> PathBuf {
    compiler.args(["-g", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror"]).args(pkg_config(&["--cflags"]));
    let output = PREFIX.join(name);
    run(compiler.args(libraries).arg("-o").arg(&output));
    output
}

fn build_the_tests(name: &str, libraries: &[OsString]) -> PathBuf {
    let sources = ["main.c", "calls.c", "callbacks.c", "types.c", "null.c"].map(source);
    build(cc().args(["-O1", "-pthread", "-D_GNU_SOURCE"]).args(sources), name, libraries)
}

/// Memory that is still reachable at the exit, such as the pool of trampolines, is no leak.
fn valgrind(program: &Path) -> String {
    run(Command::new("valgrind").args(["-q", "--error-exitcode=1", "--leak-check=full"]).arg(program))
}

const PASSED: &str = concat!("sigcall ", env!("CARGO_PKG_VERSION"), " passed\n");

#[test]
fn the_committed_header_is_the_generated_one() {
    let (generated, committed) = (PREFIX.join("include/sigcall.h"), Path::new(ROOT).join("include/sigcall.h"));
    let same = std::fs::read(&generated).unwrap() == std::fs::read(&committed).unwrap();
    assert!(same, "the header is out of date: cp {} {}", generated.display(), committed.display());
}

#[test]
fn the_header_declares_only_names_of_ours() {
    let mut scope = Scope::new();
    scope.include("string.h").unwrap();
    scope.include("stdint.h").unwrap();
    scope.include("stddef.h").unwrap();
    scope.include("stdbool.h").unwrap();
    let standard = scope.items().count();
    scope.include(PREFIX.join("include/sigcall.h")).unwrap();
    for (name, _) in scope.items().skip(standard) {
        assert!(name.to_lowercase().starts_with("sigcall_"), "exclude `{name}` in cbindgen.toml");
    }
}

#[test]
fn the_header_is_strict_c_and_cpp() {
    for (compiler, language, standard) in
        [("gcc", "c", "-std=c99"), ("clang", "c", "-std=c99"), ("g++", "c++", "-std=c++11")]
    {
        let strict = [standard, "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-fsyntax-only"];
        let header = ["-include", "sigcall.h"];
        run(Command::new(compiler).args(strict).args(pkg_config(&["--cflags"])).args(header).args(header).args([
            "-x",
            language,
            "/dev/null",
        ]));
    }
}

#[test]
fn the_shared_library_works_and_is_clean_under_valgrind() {
    let program = build_the_tests("shared", &shared());
    assert_eq!(run(&mut Command::new(&program)), PASSED);
    assert_eq!(valgrind(&program), PASSED);
}

#[test]
fn the_static_library_works_and_is_clean_under_valgrind() {
    let archive = Path::new(&pkg_config(&["--variable=libdir"])[0]).join("libsigcall.a");
    let libraries = [vec![archive.into(), "-Wl,--as-needed".into()], pkg_config(&["--static", "--libs"])].concat();
    let program = build_the_tests("static", &libraries);
    assert!(!run(Command::new("ldd").arg(&program)).contains("libsigcall"));
    assert_eq!(run(&mut Command::new(&program)), PASSED);
    assert_eq!(valgrind(&program), PASSED);
}

/// Each C block of a page that has a `main` is a program, and the text block after it is its output.
#[test]
fn the_programs_in_the_manual_print_what_it_says() {
    for (page, text) in
        [("c-api", include_str!("../../../docs/c-api.md")), ("migrating", include_str!("../../../docs/migrating.md"))]
    {
        let blocks: Vec<&str> = text.split("```").skip(1).step_by(2).collect();
        let programs = blocks.windows(2).filter_map(|pair| Some((pair[0].strip_prefix("c\n")?, pair[1])));
        let programs: Vec<_> = programs.filter(|(program, _)| program.contains("int main(")).collect();
        assert!(!programs.is_empty(), "{page} has no program");
        for (index, (program, output)) in programs.into_iter().enumerate() {
            let (name, file) = (format!("{page}-{index}"), PREFIX.join(format!("{page}-{index}.c")));
            std::fs::write(&file, program).unwrap();
            let printed = run(&mut Command::new(build(cc().arg(file), &name, &shared())));
            assert_eq!(Some(&*printed), output.strip_prefix("text\n"), "{program}");
        }
    }
}

#[test]
fn random_signatures_pass_through_arrays_of_pointers() {
    let helper = build(cc().args(["-shared", "-fPIC"]).arg(source("detour.c")), "detour.so", &shared());
    // SAFETY: it has no initialisers.
    let detour = unsafe { Library::open(helper) }.unwrap().function("detour", "S S Ip->Ip").unwrap();
    // A callback cannot end in an open `...`.
    let is_listed = |case: &Case| case.fixed != Some(case.parameters.len());
    let mut trial = Trial::default();
    for &convention in Target::HOST.conventions() {
        let recipe = Recipe::for_gcc(convention);
        let cases: Vec<_> = seeds(400).map(|seed| Case::draw(seed, &recipe)).filter(is_listed).collect();
        let batch = Batch::compile(&cases, Command::new("gcc").arg("-O0"));
        for subject in batch.subjects().filter(|subject| subject.own_call().is_ok()) {
            trial.attempt(&subject, "C API", "detour", || {
                let (declarations, text) = (subject.case().declarations(), subject.case().signature());
                // SAFETY: that is the signature of `detour`, and the text is that of the callee.
                let address = unsafe { detour.call(&[declarations.into(), text.into(), subject.callee.into()]) };
                let function = Function::from_address(address.unwrap().as_ptr().unwrap(), &subject.oracle.signature);
                calls::raw(&subject, &function.unwrap())
            });
        }
    }
    assert!(trial.count("C API: detour") > 0);
    trial.conclude();
}
