//! Real headers, and other targets, against their compilers.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_void};
use std::process::{Command, Stdio};

use sigcall::types::Item;
use sigcall::{ErrorKind, Library, Module, Preprocessor, Scope, Target, Value};

use crate::common::judge::{FLOAT_NAMES, Judge};
use crate::common::run;

/// Some macros use these names, which we have built in and their headers forget to declare.
const BUILT_IN: &str = "typedef __SIZE_TYPE__ size_t;\n#ifndef NULL\n#define NULL ((void *)0)\n#endif\n\
                        #ifndef offsetof\n#define offsetof(type, member) __builtin_offsetof(type, member)\n#endif";

/// The headers of Debian's packages, as `#include` names them.
fn installed_headers() -> BTreeSet<String> {
    let machine = run(Command::new("gcc").arg("-dumpmachine"));
    let files = run(Command::new("dpkg").args(["-L", "libc6-dev", "linux-libc-dev", "zlib1g-dev", "libsqlite3-dev"]));
    let names = files.lines().filter(|file| file.ends_with(".h")).filter_map(|file| file.strip_prefix("/usr/include/"));
    names.map(|name| name.strip_prefix(&format!("{}/", machine.trim())).unwrap_or(name).to_owned()).collect()
}

fn compiles_alone(header: &str) -> bool {
    let mut gcc = Command::new("gcc");
    gcc.args(["-D_GNU_SOURCE", "-fsyntax-only", "-w", "-include", header, "-x", "c", "/dev/null"]);
    gcc.stderr(Stdio::null()).status().unwrap().success()
}

#[test]
fn every_system_header_is_as_gcc_sees_it() {
    let preprocessor = Preprocessor::new().compiler("gcc").define("_GNU_SOURCE");
    let folder = tempfile::tempdir().unwrap();
    let functions = folder.path().join("functions");
    let (mut judge, mut headers, mut wrong) = (Judge::default(), 0, Vec::new());
    let (mut taken, mut constants, mut refused) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for header in installed_headers() {
        let mut scope = Scope::new();
        let mut gcc = Command::new("gcc");
        gcc.args(["-D_GNU_SOURCE", "-aux-info"]).arg(&functions);
        let faults = match scope.include_with(&preprocessor, [format!("<{header}>")]) {
            Ok(()) => judge.disagreements(&mut gcc, &format!("{FLOAT_NAMES}#include <{header}>\n{BUILT_IN}"), &scope),
            Err(error) => vec![error.to_string()],
        };
        if !faults.is_empty() {
            if compiles_alone(&header) {
                wrong.extend(faults.into_iter().map(|fault| format!("{header}: {fault}")));
            }
            continue;
        }
        headers += 1;
        for (name, item) in scope.items() {
            match item {
                Item::Refused(reason) => refused.insert(format!("{name}: {reason}")),
                Item::Constant(_) => constants.insert(name.to_string()),
                _ => taken.insert(name.to_string()),
            };
        }
        for (name, tag) in scope.tags() {
            match tag.clone().complete() {
                Err(error) if error.kind() == ErrorKind::Unsupported => refused.insert(error.to_string()),
                _ => taken.insert(format!("tag {name}")),
            };
        }
        // gcc lists the functions that it saw, so none can have been dropped without a trace.
        for prototype in
            std::fs::read_to_string(&functions).unwrap().lines().filter(|line| line.contains("C */ extern"))
        {
            let declarator = prototype.split_once("*/").unwrap().1;
            let mut words = declarator.split(|c: char| !c.is_alphanumeric() && c != '_');
            if !words.any(|word| matches!(scope.get(word), Some(Item::Function(_) | Item::Refused(_)))) {
                wrong.push(format!("{header}: lost {prototype}"));
            }
        }
    }
    let share = 100.0 * taken.len() as f64 / (taken.len() + refused.len()) as f64;
    println!("{headers} headers, {} facts checked, {} wrong", judge.facts(), wrong.len());
    println!(
        "{} constants; of the other declarations {} taken ({share:.2}%), and refused: {refused:#?}",
        constants.len(),
        taken.len()
    );
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(headers > 1000 && share >= 99.5);
}

#[test]
fn other_targets_read_c_as_their_compilers_do() {
    let compilers = [
        (Target::X86_64Linux, "clang --target=x86_64-linux-gnu -mavx512fp16"),
        (Target::Aarch64Linux, "aarch64-linux-gnu-gcc"),
        (Target::Aarch64Apple, "clang --target=arm64-apple-macos -ffreestanding"),
        (Target::X86_64Windows, "clang --target=x86_64-pc-windows-msvc -ffreestanding -mavx512fp16"),
    ];
    let mut wrong = Vec::new();
    for (target, compiler) in compilers {
        let own = match target {
            Target::Aarch64Linux => Some("gcc.h"),
            Target::X86_64Windows => Some("microsoft.h"),
            _ => None,
        };
        for name in ["types.h", "constants.h"].into_iter().chain(own) {
            let header = format!("{}/tests/cdecl/c/{name}", env!("CARGO_MANIFEST_DIR"));
            let mut scope = Scope::for_target(target);
            scope.include_with(&Preprocessor::new().compiler(compiler), [&header]).unwrap();
            let mut words = compiler.split(' ');
            let mut command = Command::new(words.next().unwrap());
            let mut faults =
                Judge::default().disagreements(command.args(words), &format!("#include {header:?}"), &scope);
            let names = scope.items().map(|(name, _)| name).chain(scope.tags().map(|(name, _)| name));
            faults.extend(names.filter_map(|name| Some(scope.reflect(name).err()?.to_string())));
            wrong.extend(faults.into_iter().map(|fault| format!("{target}: {fault}")));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn sqlite_needs_nothing_but_its_header() -> sigcall::Result<()> {
    let mut scope = Scope::new();
    scope.include("sqlite3.h")?;
    // SAFETY: SQLite's initialisers are harmless.
    let sqlite = unsafe { Module::new(scope, Library::open("sqlite3")?) };
    let constant = |name| Value::from(sqlite.scope().constant(name).unwrap());
    let call = |name: &str, arguments: &[Value]| {
        // SAFETY: the signature is the header's, and each call below follows SQLite's rules.
        unsafe { sqlite.function(name).unwrap().call(arguments) }.unwrap()
    };
    let (ok, null) = (constant("SQLITE_OK"), || Value::Null);
    let (mut db, mut statement) = (std::ptr::null_mut::<c_void>(), std::ptr::null_mut::<c_void>());

    assert_eq!(call("sqlite3_open", &[":memory:".into(), (&raw mut db).into()]), ok);
    assert_eq!(call("sqlite3_exec", &[db.into(), "create table t (name, score)".into(), null(), null(), null()]), ok);
    let insert = "insert into t values (?, ?)";
    assert_eq!(
        call("sqlite3_prepare_v2", &[db.into(), insert.into(), (-1).into(), (&raw mut statement).into(), null()]),
        ok
    );
    // This text is overwritten before the row is stored, so only `SQLITE_TRANSIENT` can save it.
    let mut text = *b"na\xc3\xafve\0";
    let bind = [statement.into(), 1.into(), text.as_ptr().into(), (-1).into(), constant("SQLITE_TRANSIENT")];
    assert_eq!(call("sqlite3_bind_text", &bind), ok);
    std::hint::black_box(&mut text).fill(b'x');
    assert_eq!(call("sqlite3_bind_double", &[statement.into(), 2.into(), 0.25.into()]), ok);
    assert_eq!(call("sqlite3_step", &[statement.into()]), constant("SQLITE_DONE"));
    assert_eq!(call("sqlite3_finalize", &[statement.into()]), ok);

    let query = "select name, score from t";
    assert_eq!(
        call("sqlite3_prepare_v2", &[db.into(), query.into(), (-1).into(), (&raw mut statement).into(), null()]),
        ok
    );
    assert_eq!(call("sqlite3_step", &[statement.into()]), constant("SQLITE_ROW"));
    let name = call("sqlite3_column_text", &[statement.into(), 0.into()]).as_ptr().unwrap();
    // SAFETY: the text ends in NUL, and lasts until the next step.
    assert_eq!(unsafe { CStr::from_ptr(name.cast()) }, c"naïve");
    assert_eq!(call("sqlite3_column_double", &[statement.into(), 1.into()]).as_f64(), Some(0.25));
    assert_eq!(call("sqlite3_column_name", &[statement.into(), 1.into()]), "score".into());
    assert_eq!(call("sqlite3_finalize", &[statement.into()]), ok);
    assert_eq!(call("sqlite3_close", &[db.into()]), ok);
    assert_eq!(call("sqlite3_libversion", &[]), constant("SQLITE_VERSION"));
    Ok(())
}
