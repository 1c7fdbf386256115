//! Writes every area's tables and the hardware into docs/speed.md, and the chart beside it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Area;
use crate::common::cargo::ROOT;
use crate::common::{self, cc};

const START: &str = "<!-- measured: start -->";
const END: &str = "<!-- measured: end -->";

pub fn in_docs(name: &str) -> PathBuf {
    Path::new(ROOT).join("docs").join(name)
}

unsafe extern "C" {
    fn ffi_get_version() -> *const std::ffi::c_char;
}

fn version(command: &mut Command) -> String {
    common::run(command).lines().next().and_then(|line| line.split(" -- ").next()).unwrap_or_default().to_owned()
}

/// It asks every peer for its version, so that a missing one ends the run before anything is timed.
fn machine() -> String {
    let cpus = common::run(Command::new("lscpu").env("LC_ALL", "C"));
    let cpu = |key: &str| cpus.lines().find_map(|line| line.trim().strip_prefix(key)).map(str::trim);
    let facts =
        [("Model name:", ""), ("CPU family:", "family "), ("Model:", "model "), ("Hypervisor vendor:", "under ")];
    let processor = Vec::from_iter(facts.iter().filter_map(|(key, word)| Some(format!("{word}{}", cpu(key)?))));
    let python = "import numpy, platform; print(f'Python {platform.python_version()}, NumPy {numpy.__version__}')";
    let libffi = unsafe { std::ffi::CStr::from_ptr(ffi_get_version()) }.to_string_lossy();
    format!(
        "| Processor | {} |\n|---|---|\n| System | {}, {} cores |\n| Compilers | {}; {} |\n| Peers | the bundled libffi, which calls itself {libffi}; {}; {} |\n",
        processor.join(", "),
        version(Command::new("uname").arg("-sm")),
        std::thread::available_parallelism().unwrap(),
        version(Command::new("rustc").arg("--version")),
        version(cc().arg("--version")),
        version(Command::new("luajit").arg("-v")),
        version(crate::peer::python().args(["-c", python])),
    )
}

/// Each area runs in a process of its own, so that none inherits another's heap.
pub fn run(areas: &[Area]) {
    let path = in_docs("speed.md");
    let mut measured = format!("\n\n## Hardware\n\n{}\n", machine());
    for Area { name, title, .. } in areas {
        eprintln!("timing {name}");
        let tables = common::run(Command::new(std::env::current_exe().unwrap()).args([name, "--chart"]));
        measured += &format!("## {title}\n\n`cargo bench -- {name}`\n\n{tables}");
    }
    let page = std::fs::read_to_string(&path).unwrap();
    let parts = page.split_once(START).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
    let (before, after) = parts.unwrap_or_else(|| panic!("docs/speed.md needs `{START}`, and then `{END}`"));
    std::fs::write(&path, format!("{before}{START}{measured}{END}{after}")).unwrap();
}
