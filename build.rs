//! Writes the static framebuilder's thunks and the standard table of builtins, with the crate's own parser.
#![allow(dead_code, unused_imports, unfulfilled_lint_expectations, reason = "it uses only part of each module")]

#[path = "src/error.rs"]
mod error;
#[path = "src/target.rs"]
mod target;
#[path = "src/types/mod.rs"]
mod types;

#[path = "src/syntax/mod.rs"]
mod syntax;

#[path = "src/cdecl/mod.rs"]
mod cdecl;
#[path = "src/sigfile/mod.rs"]
mod sigfile;

#[cfg(feature = "static")]
#[path = "src/abi/mod.rs"]
mod abi;
#[cfg(feature = "static")]
#[path = "src/frame/thunks"]
mod thunks {
    pub mod listed;
    mod recipe;
    mod source;
}

#[path = "src/builtins/generate/mod.rs"]
mod generate;

fn main() -> error::Result<()> {
    #[cfg(feature = "static")]
    generate::write_output("thunks.rs", &thunks::listed::source(generate::target())?)?;
    generate::generate("sigs/standard.builtins")
}
