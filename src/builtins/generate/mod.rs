//! Turns a `.builtins` file into the Rust source of a table, at build time.
//!
//! [`declarations`] reads the file, [`resolve`] checks its names, and [`source`] and [`types`]
//! write Rust that makes the same IR again with no parser.

mod declarations;
mod native;
mod resolve;
mod source;
mod types;

use std::path::Path;

use crate::error::{Result, error};
use crate::sigfile;
use crate::target::Target;

/// For a build script: turns `NAME.builtins` into `NAME.rs` in `OUT_DIR`, for Cargo's target.
///
/// That file is an expression of type [`Table`](crate::builtins::Table). An unknown name or a
/// cycle is an error with its file and line.
pub fn generate(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let watch = |path: &Path| println!("cargo::rerun-if-changed={}", path.display());
    let source = table_source(path, target(), watch)?;
    write_output(path.with_extension("rs").file_name().unwrap_or_default(), &source)
}

/// The source that [`generate`] writes, for any build system. It calls `on_read` for each file that it reads.
pub fn table_source(path: impl AsRef<Path>, target: Target, mut on_read: impl FnMut(&Path)) -> Result<String> {
    let path = path.as_ref();
    on_read(path);
    let text = sigfile::read(path)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    declarations::read(&text, target)
        .and_then(|declarations| Ok(source::write(&resolve::resolve(&declarations, target, folder, &mut on_read)?)))
        .map_err(|error| error.in_file(path.display(), None))
}

/// The target that Cargo builds for, which is not the host of a build script.
pub(crate) fn target() -> Target {
    std::env::var("TARGET").map_or(Target::HOST, |triple| triple.parse().unwrap_or(Target::Unlisted))
}

pub(crate) fn write_output(name: impl AsRef<Path>, source: &str) -> Result<()> {
    let folder =
        std::env::var_os("OUT_DIR").ok_or_else(|| error!(Io, "OUT_DIR is not set, so this is no build script"))?;
    let path = Path::new(&folder).join(name);
    std::fs::write(&path, source).map_err(|cause| error!(Io, "cannot write {}: {cause}", path.display()))
}
