//! Every header of glibc, Linux, zlib and SQLite that gcc compiles alone, against gcc.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use sigcall::types::Item;
use sigcall::{ErrorKind, Preprocessor, Scope};

use crate::common::judge::Judge;
use crate::common::run;

/// gcc tells these from the types that they are stored and passed as, and the IR does not.
const FLOAT_NAMES: &str = "#define _Float32 float\n#define _Float64 double\n#define _Float32x double\n\
                           #define _Float64x long double\n";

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
            // Some macros use `size_t`, `NULL` or `offsetof`, which we have built in, and their headers do not declare.
            Ok(()) => {
                judge.disagreements(&mut gcc, &format!("{FLOAT_NAMES}#include <{header}>\n#include <stddef.h>"), &scope)
            }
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
