//! `sigcall import`: a header as a `.sig` file.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use sigcall::types::{Item, Name, Symbol};
use sigcall::{Scope, Target};

use crate::declarations::Preprocessing;
use crate::failure::Outcome;

/// Print the declarations of a C header as a .sig file
#[derive(Args)]
#[command(after_help = "Example:\n  sigcall import --library z zlib.h > zlib.sig")]
pub struct Import {
    /// The library that has the functions and globals
    #[arg(long, value_name = "LIB")]
    library: Option<String>,
    /// The target, for which CC must name a compiler [default: this machine]
    #[arg(long, value_name = "T")]
    target: Option<Target>,
    #[command(flatten)]
    preprocessing: Preprocessing,
    /// A path, or a name such as stdio.h
    #[arg(required = true, value_name = "HEADER")]
    headers: Vec<PathBuf>,
}

impl Import {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let mut scope = Scope::for_target(self.target.unwrap_or_default());
        scope.include_with(&self.preprocessing.preprocessor(), &self.headers)?;
        let library = self.library.map(Name::from);
        let placed = scope.items().filter_map(|(name, item)| {
            let library = Some(library.clone()?);
            let item = match item {
                Item::Function(function) => Item::Function(Symbol { library, ..function.clone() }),
                Item::Global(global) => Item::Global(Symbol { library, ..global.clone() }),
                _ => return None,
            };
            Some((name.clone(), item))
        });
        placed.collect::<Vec<_>>().into_iter().for_each(|(name, item)| scope.define(name, item));
        Ok(out.write_all(scope.to_sig()?.as_bytes())?)
    }
}
