//! What happens at build time: `SIGCALL_SIGS`, the static builder alone, and another crate's table.

use std::path::{Path, PathBuf};
use std::process::Command;

use sigcall::{Convention, Target};

use crate::common::cargo::ROOT;
use crate::common::model::{CType, Features, Generator};
use crate::common::{SharedObject, run};
use crate::engine::case::Case;
use crate::engine::recipe::Recipe;

const SHAPES: u64 = 300;

/// A folder that outlives the test, so that the next run builds only what has changed.
fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn cargo(subcommand: &str, package: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg(subcommand).args(["--quiet", "--offline"]).current_dir(package).env("CARGO_TARGET_DIR", folder("target"));
    cargo
}

/// Leaves a file that is already right alone, since Cargo goes by its date.
fn write(path: &Path, text: &str) {
    if std::fs::read_to_string(path).ok().as_deref() != Some(text) {
        std::fs::write(path, text).unwrap();
    }
}

#[test]
fn the_static_builder_alone_is_a_product() {
    let (shapes, classic) = (folder("shapes").join("random.sig"), folder("shapes").join("classic.nci"));
    let mut lines = String::new();
    for &convention in Target::HOST.conventions() {
        let cases = (0..SHAPES).map(|seed| Case::draw(seed, &Recipe::for_gcc(convention)));
        lines.extend(cases.filter(|case| !case.declared).map(|case| case.signature() + "\n"));
    }
    write(&shapes, &lines);
    write(&classic, "d dfss\n");
    let static_alone = |subcommand| {
        let mut cargo = cargo(subcommand, ROOT.as_ref());
        cargo.args(["--no-default-features", "--features", "cli,static"]);
        cargo.env("SIGCALL_SIGS", std::env::join_paths([&shapes, &classic]).unwrap());
        cargo
    };
    let call = |words: &[&str]| static_alone("run").args(["--", "call"]).args(words).output().unwrap();
    assert_eq!(call(&["m", "pow", "Nd Nd->Nd", "2", "10"]).stdout, b"1024.0\n");
    assert_eq!(call(&["m", "fabs", "Nd Nf Is Is->Nd", "-2", "1", "1", "1"]).stdout, b"2.0\n");
    let refusal = String::from_utf8(call(&["m", "fabs", "Is Is Nf Is->Nf", "1", "1", "1", "1"]).stderr).unwrap();
    assert!(refusal.contains("add the line `Is Is Nf Is->Nf`"), "{refusal}");

    let mut generator = static_alone("test");
    generator.args(["--test", "generator", "--", "--nocapture"]).env("GENERATOR_SEED", "0");
    generator.args(Target::HOST.conventions().iter().map(Convention::to_string));
    let counts = run(generator.env("GENERATOR_COUNT", SHAPES.to_string()));
    println!("{counts}");
    let calls: Vec<u64> =
        counts.lines().filter_map(|line| line.strip_suffix("static: raw call")?.trim().parse().ok()).collect();
    assert!(!calls.is_empty() && calls.iter().all(|count| *count > SHAPES / 2), "{counts}");
}

/// A random signature with a `Pu`, and C that calls it and stands in for it. `caller_N` counts the wrong values.
fn callback_case(generator: &mut Generator, index: usize, convention: Convention) -> (String, String) {
    let count = generator.rng.usize(..10);
    let mut draw = || if generator.rng.bool() { generator.scalar() } else { generator.aggregate() };
    let types: Vec<CType> = (0..=count).map(|_| draw()).collect();
    let (mut fill, mut check) = (Vec::new(), Vec::new());
    for (nth, ty) in types.iter().enumerate() {
        let (leaves, name) = (ty.leaves(&ty.sample(&mut generator.rng)), format!("v{nth}"));
        fill.push(format!(
            "{}; {}",
            ty.declare(&name),
            String::from_iter(leaves.iter().map(|leaf| leaf.assign(&name) + ";"))
        ));
        check.push(String::from_iter(leaves.iter().map(|leaf| format!("wrong += !({});", leaf.equals(&name)))));
    }
    let position = generator.rng.usize(..=count);
    let list = |each: &dyn Fn(usize) -> String, userdata: &str| {
        let mut words: Vec<_> = (0..count).map(each).collect();
        words.insert(position, userdata.into());
        words.join(", ")
    };
    let signature =
        format!("%{convention} {}->{}", list(&|nth| types[nth].signature(), "Pu"), types[count].signature());
    let abi = if convention == Convention::Win64 { "__attribute__((ms_abi))" } else { "" };
    let source = format!(
        "{}\n{abi} {} callee_{index}({}) {{ {} {} return v{count}; }}
        int caller_{index}(__typeof__(callee_{index}) *f, void *data) {{ {} wrong = 0; {} = f({}); {} return wrong; }}\n",
        String::from_iter(types.iter().map(CType::definitions)),
        types[count].c_name(),
        list(&|nth| types[nth].declare(&format!("v{nth}")), "void *data"),
        check[..count].concat(),
        fill[count],
        fill[..count].concat(),
        types[count].declare(&format!("v{count}")),
        list(&|nth| format!("v{nth}"), "data"),
        check[count],
    );
    (signature + "\n", source)
}

#[test]
fn another_crate_makes_its_own_table_and_callbacks() {
    let mut generator = Generator::new(1, Features { flexible: false, ..Features::gcc(Target::HOST) });
    let conventions = Target::HOST.conventions().iter().cycle().take(SHAPES as usize).enumerate();
    let (signatures, source): (String, String) =
        conventions.map(|(index, convention)| callback_case(&mut generator, index, *convention)).unzip();
    let shapes = folder("shapes").join("callbacks.sig");
    write(&shapes, &signatures);

    let (sources, package) =
        (Path::new(ROOT).join("tests/extended/downstream"), folder("downstream/src/bin").join("../.."));
    let read = |name| std::fs::read_to_string(sources.join(name)).unwrap();
    for name in ["build.rs", "runtime.builtins", "runtime.sig", "src/main.rs", "src/bin/forward.rs"] {
        write(&package.join(name), &read(name));
    }
    let dependency =
        |features| format!("sigcall = {{ path = {ROOT:?}, default-features = false, features = {features} }}");
    let manifest = format!(
        "[workspace]\n[package]\nname = \"runtime\"\nedition = \"2024\"\n[dependencies]\n{}\n[build-dependencies]\n{}\n\
         [lints.rust]\nwarnings = \"deny\"\n",
        dependency("[\"static\"]"),
        dependency("[]"),
    );
    write(&package.join("Cargo.toml"), &manifest);
    std::fs::copy(Path::new(ROOT).join("Cargo.lock"), package.join("Cargo.lock")).unwrap();
    let program = |name| {
        let mut cargo = cargo("run", &package);
        // This build needs no C toolchain.
        cargo.env("CC", "false").args(["--bin", name, "--"]);
        cargo.env("SIGCALL_SIGS", std::env::join_paths([&sources.join("runtime.sig"), &shapes]).unwrap());
        cargo
    };
    assert_eq!(run(&mut program("runtime")), "static\n");

    let object = SharedObject::compile_with(
        &mut crate::common::cc(),
        &format!("#include <string.h>\nstatic int wrong;\n{source}"),
    );
    let right: u64 = run(program("forward").args([object.path(), &shapes])).trim().parse().unwrap();
    println!("{right} static callbacks were right");
    assert!(right > SHAPES / 2);

    write(
        &package.join("runtime.builtins"),
        &read("runtime.builtins").replace("captures GREETING", "captures GREETINGS"),
    );
    let failure = String::from_utf8(program("runtime").output().unwrap().stderr).unwrap();
    assert!(failure.contains("runtime.builtins:6:38: no entry or constant is called `GREETINGS`"), "{failure}");
}
