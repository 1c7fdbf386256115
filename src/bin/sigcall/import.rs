//! `sigcall import`: a header as a `.sig` file.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use sigcall::types::Item;
use sigcall::{Preprocessor, Scope, Target};

use crate::failure::Outcome;

/// Print the declarations of a C header as a .sig file
#[derive(Args)]
#[command(after_help = "Example:\n  sigcall import --library z zlib.h > zlib.sig")]
pub struct Import {
    /// The library that has its functions and globals
    #[arg(long, value_name = "LIB")]
    library: Option<String>,
    /// A path, or a name such as stdio.h
    #[arg(required = true, value_name = "HEADER")]
    headers: Vec<PathBuf>,
}
