//! Plans for Apple arm64 and Windows against clang's own code for those systems.
//!
//! clang writes that code into an ELF object, which runs here since it needs no library. A small
//! C program calls it as each plan says.

use std::fs::{self, File};
use std::process::Command;

use sigcall::Target;
use sigcall::abi::{How, Location, Move, Plan, Register, Shape};
use tempfile::TempDir;

use crate::common::model::Features;
use crate::common::run;
use crate::engine::case::Case;
use crate::engine::oracle::{Oracle, Verdict, no_flaws};
use crate::engine::recipe::Recipe;
use crate::engine::{report, seeds, source};

#[test]
fn apple_plans_agree_with_clang() {
    // clang 14 lets a bitfield of width 0 spoil a homogeneous aggregate. Later ones do not, nor do we.
    let features = Features { padding: false, ..Features::clang(Target::Aarch64Apple) };
    compare(features, "arm64-apple-macos-elf", &["aarch64-linux-gnu-gcc", "-march=armv8.2-a+fp16"], "qemu-aarch64");
}

#[test]
fn windows_plans_agree_with_clang() {
    compare(Features::clang(Target::X86_64Windows), "x86_64-pc-windows-msvc-elf", &["gcc"], "env");
}

fn compare(features: Features, triple: &str, linker: &[&str], runner: &str) {
    let convention = features.target.conventions()[0];
    let recipe = Recipe { modifiers: false, ..Recipe::new(features, convention) };
    let (mut agreed, mut drawn) = (0, 0);
    for seeds in seeds(600).collect::<Vec<_>>().chunks(300) {
        drawn += seeds.len();
        let planned =
            seeds.iter().map(|seed| Case::draw(*seed, &recipe)).filter_map(|case| plan(&case).map(|plan| (case, plan)));
        let (cases, plans): (Vec<_>, Vec<_>) = planned.unzip();
        let lines = follow(&cases, &plans, triple, linker, runner);
        let mut lines = lines.iter().map(Vec::as_slice);
        for case in &cases {
            let mut next = || lines.next().unwrap_or_else(|| panic!("{}", report(case, "it crashed")));
            let oracle = Oracle::new(case, || (next(), &[]));
            let [theirs, ours] = [(); 2].map(|()| {
                let constants = oracle.arguments.iter().chain(&oracle.result).enumerate();
                let verdicts: Vec<_> =
                    constants.map(|(index, it)| it.compare(next(), format!("element {index}"))).collect();
                verdicts.into_iter().chain([no_flaws(next()[0].into())]).collect::<Verdict>()
            });
            if theirs.is_ok() {
                ours.unwrap_or_else(|problem| panic!("{}", report(case, &problem)));
                agreed += 1;
            }
        }
    }
    println!("{triple}: {agreed} of {drawn} compared");
    assert!(agreed * 100 >= drawn * 90, "only {agreed} of {drawn} cases could be compared");
}

/// The plan, unless it is one of the two that Apple's convention refuses.
fn plan(case: &Case) -> Option<Plan> {
    let signature = sigcall::Scope::for_target(case.target).parse_signature(&case.signature()).unwrap();
    let refused =
        |error: &sigcall::Error| assert!(error.message().starts_with("Apple's"), "{}", report(case, error.message()));
    Plan::new(&Shape::new(&signature).unwrap()).inspect_err(refused).ok()
}

/// Runs the cases, and gives each line that is printed as bytes.
fn follow(cases: &[Case], plans: &[Plan], triple: &str, linker: &[&str], runner: &str) -> Vec<Vec<u8>> {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("cases.c"), source::program(cases)).unwrap();
    let mut clang = Command::new("clang");
    clang.args([
        "-target",
        triple,
        "-S",
        "-o-",
        "-O1",
        "-w",
        "-fno-addrsig",
        "-fno-stack-protector",
        "-mno-stack-arg-probe",
    ]);
    let assembly = run(clang.arg(path("cases.c")));
    fs::write(path("cases.s"), assembly.lines().map(elf_syntax).collect::<Vec<_>>().join("\n")).unwrap();
    let follower = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/extended/plans/follow.c");
    run(Command::new(linker[0])
        .args(&linker[1..])
        .args(["-static", "-O1", follower, "-o"])
        .args([path("follow"), path("cases.s")]));

    let mut words = vec![source::RESULT_ROW as u32];
    for (case, plan) in cases.iter().zip(plans) {
        let moves = plan.arguments.len() + plan.result.len();
        words.extend([case.parameters.len(), case.elements().count(), plan.arguments.len(), moves].map(|n| n as u32));
        words.extend(plan.arguments.iter().chain(&plan.result).flat_map(encoded));
    }
    fs::write(path("plans"), words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let output = Command::new(runner).arg(path("follow")).stdin(File::open(path("plans")).unwrap()).output().unwrap();
    let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(|line| line.as_bytes().chunks(2).map(byte).collect())
        .collect()
}

/// Respells the two relocations that clang leaves in Mach-O's syntax, and calls of Windows's `memcpy`.
fn elf_syntax(line: &str) -> String {
    match line.split_once("@PAGEOFF") {
        Some((before, after)) => {
            let (instruction, symbol) = before.rsplit_once(' ').unwrap();
            format!("{instruction} :lo12:{symbol}{after}")
        }
        None => line.replace("@PAGE", "").replace("callq\tmemcpy", "callq\twindows_memcpy"),
    }
}

/// A `struct move`.
fn encoded(step: &Move) -> [u32; 7] {
    let (place, number) = match step.location {
        Location::Register(Register::Int(number)) => (0, number.into()),
        Location::Register(Register::Vector(number)) => (1, number.into()),
        Location::Stack(offset) => (2, offset),
        Location::Register(Register::X87(_)) => panic!("neither system uses the x87"),
    };
    let (how, copy) = match step.how {
        How::Bytes => (0, 0),
        How::SignExtended => (1, 0),
        How::ZeroExtended => (2, 0),
        How::Indirect { copy } => (3, copy),
    };
    [step.argument.into(), step.offset, step.size, place, number, how, copy]
}
