//! Layouts for every target, against that platform's own compiler. Nothing here runs the target's code.

#[path = "../layout/oracle.rs"]
mod oracle;

use std::process::Command;

use oracle::{Globals, check_random_layouts, with_c_extensions};
use sigcall::types::Kind;
use sigcall::{Scope, Target};

use crate::common::model::Features;

fn command(program: &str, options: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(options);
    command
}

fn clang(triple: &str) -> Command {
    command("clang", &["-target", triple])
}

/// `SIGCALL_LAYOUT_ROUNDS` makes it longer. Each round has 3,000 records and those inside them.
fn sweep(compiler: impl Fn() -> Command, features: Features) {
    let rounds = std::env::var("SIGCALL_LAYOUT_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let extended = with_c_extensions(features.clone());
    let ms_struct = Features { ms_struct: true, ..extended.clone() };
    for (seed, features) in (100..100 + 3 * rounds).zip([features, extended, ms_struct].iter().cycle()) {
        check_random_layouts(&mut compiler(), features.clone(), seed, 1000);
    }
}

#[test]
fn x86_64_linux_follows_gcc() {
    sweep(|| command("x86_64-linux-gnu-gcc", &[]), Features::gcc(Target::X86_64Linux));
}

#[test]
fn aarch64_linux_follows_gcc() {
    sweep(|| command("aarch64-linux-gnu-gcc", &[]), Features::gcc(Target::Aarch64Linux));
}

#[test]
fn apple_follows_clang() {
    sweep(|| clang("arm64-apple-macos"), Features::clang(Target::Aarch64Apple));
}

#[test]
fn windows_follows_microsoft() {
    sweep(|| clang("x86_64-pc-windows-msvc"), Features::clang(Target::X86_64Windows));
}

/// Linux follows gcc even where clang on Linux does something else, and Apple follows clang.
#[test]
fn where_gcc_and_clang_disagree_each_platform_follows_its_own() {
    let cases = [
        // gcc keeps an aligned bitfield within one unit of its type, and clang lets it straddle two.
        ("a:I3 Ii{b:20}@2 c:I3", "struct s { char a; int b : 20 __attribute__((aligned(2))); char c; };", 7, 5),
        // `#pragma pack` lowers a bitfield's `aligned` in gcc, and cancels it in clang.
        (
            "(a:I3 Ii{b:4}@8 c:I3)!2",
            "#pragma pack(2)\nstruct s { char a; int b : 4 __attribute__((aligned(8))); char c; };",
            3,
            2,
        ),
    ];
    for (text, definition, under_gcc, under_clang) in cases {
        let source = format!("{definition}\nPROBE long long c = __builtin_offsetof(struct s, c);");
        let theirs = |mut compiler: Command| Globals::compile(&mut compiler, &source).number("c");
        let ours = |target| match Scope::for_target(target).parse_type(text).unwrap().kind() {
            Kind::Record(record) => record.find("c").unwrap().1,
            other => panic!("{other:?} is no record"),
        };
        assert_eq!([ours(Target::X86_64Linux), theirs(command("x86_64-linux-gnu-gcc", &[]))], [under_gcc; 2], "{text}");
        assert_eq!([ours(Target::Aarch64Apple), theirs(clang("arm64-apple-macos"))], [under_clang; 2], "{text}");
        assert_eq!(theirs(clang("x86_64-linux-gnu")), under_clang, "{text}");
    }
}
