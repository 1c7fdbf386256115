//! `cargo bench` runs every area, and `cargo bench -- AREA...` only those.
//!
//! `--chart` makes the area `wide` draw docs/speed.svg. `--publish` runs every area, and rewrites
//! that chart and the figures in docs/speed.md.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod ahead;
mod callbacks;
mod calls;
mod capi;
mod cdecl;
#[path = "../../tests/common/mod.rs"]
mod common;
mod harness;
mod peer;
mod plans;
mod prepare;
mod publish;
mod scaling;
#[cfg(feature = "cli")]
mod startup;
#[cfg(feature = "cli")]
mod streams;
mod syntax;
mod view;
mod wide;

struct Area {
    name: &'static str,
    /// Its heading in docs/speed.md.
    title: &'static str,
    run: fn(),
}

const fn area(name: &'static str, title: &'static str, run: fn()) -> Area {
    Area { name, title, run }
}

const AREAS: &[Area] = &[
    area("wide", "Calls and callbacks of every kind", wide::run),
    area("cliff", "A string, output or struct among scalars", wide::cliff),
    area("calls", "Calls", calls::run),
    area("callbacks", "Callbacks and bound functions", callbacks::run),
    area("capi", "The C API", capi::run),
    area("ahead", "Static thunks and builtins", ahead::run),
    area("prepare", "Preparation", prepare::run),
    area("plans", "Plans", plans::run),
    area("syntax", "Signatures", syntax::run),
    area("cdecl", "C declarations", cdecl::run),
    area("view", "Views", view::run),
    area("scaling", "Ten times the input", scaling::run),
    #[cfg(feature = "cli")]
    area("startup", "Start-up of the command", startup::run),
    #[cfg(feature = "cli")]
    area("streams", "Decoding and encoding records", streams::run),
];

fn has_flag(flag: &str) -> bool {
    std::env::args().any(|word| word == flag)
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for name in &wanted {
        let names = Vec::from_iter(AREAS.iter().map(|area| area.name));
        assert!(names.contains(&name.as_str()), "no area is called `{name}`; there are {}", names.join(", "));
    }
    if has_flag("--publish") {
        assert!(cfg!(feature = "cli") && wanted.is_empty(), "--publish runs every area, with the default features");
        return publish::run(AREAS);
    }
    for area in AREAS.iter().filter(|area| wanted.is_empty() || wanted.iter().any(|name| name == area.name)) {
        (area.run)();
    }
}
