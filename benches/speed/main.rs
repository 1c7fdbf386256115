//! `cargo bench` runs every area, and `cargo bench -- AREA...` only those.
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
mod syntax;
mod values;
mod view;

const AREAS: &[(&str, fn())] = &[
    ("calls", calls::run),
    ("callbacks", callbacks::run),
    ("prepare", prepare::run),
    ("plans", plans::run),
    // One line for each area.
    ("cdecl", cdecl::run),
    ("conversions", values::conversions),
    ("streams", values::streams),
    ("ahead", ahead::run),
    ("syntax", syntax::run),
    ("capi", capi::run),
    ("view", view::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for name in &wanted {
        assert!(AREAS.iter().any(|(area, _)| area == name), "no area is called `{name}`");
    }
    for (area, run) in AREAS {
        if wanted.is_empty() || wanted.iter().any(|name| name == area) {
            run();
        }
    }
}
