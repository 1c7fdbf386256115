//! `.sig` files: libraries, types, constants, globals, functions and shapes, as text.
//!
//! [`entry`] cuts a file into entries, [`load`] gives them their meaning in the order that
//! [`order`] finds, and [`write`] turns a scope back into a file.

mod constant;
mod entry;
mod line;
mod load;
mod order;
mod scan;
mod write;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(crate) use line::Line;

use crate::error::{Result, error};
use crate::types::{Scope, Signature, limits};

impl Scope {
    /// Declares what is in the text of a `.sig` file, and gives its bare signatures.
    ///
    /// A name that the scope already has is replaced. If it fails, the scope is as it was.
    ///
    /// ```
    /// let mut scope = sigcall::Scope::new();
    /// scope.load_sig("function div = Ii Ii->$div_t\ntype div_t = (quot:Ii rem:Ii)")?;
    /// assert_eq!(scope.function("div")?.ty.result().size(), 8);
    /// # Ok::<(), sigcall::Error>(())
    /// ```
    pub fn load_sig(&mut self, text: &str) -> Result<Vec<Signature>> {
        load::load(self, text, None)
    }

    /// As [`load_sig`](Self::load_sig), from a file. A library's relative path starts at the file's folder.
    pub fn load_sig_file(&mut self, path: impl AsRef<Path>) -> Result<Vec<Signature>> {
        let path = path.as_ref();
        let absolute = std::path::absolute(path).ok();
        load::load(self, &read(path)?, absolute.as_deref().and_then(Path::parent))
            .map_err(|error| error.in_file(path.display(), None))
    }

    /// The text of a `.sig` file that declares what is in this scope.
    ///
    /// It fails if that would lose something, as when two different structs in use have one name.
    pub fn to_sig(&self) -> Result<String> {
        write::write(self)
    }
}

/// The text of a file that is no longer than a `.sig` file may be.
pub(crate) fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limits::SIG_FILE as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| error!(Io, "cannot read {}: {cause}", path.display()))?;
    let in_file = |error: crate::error::Error| error.in_file(path.display(), None);
    check_size(bytes.len()).map_err(in_file)?;
    String::from_utf8(bytes).map_err(|cause| {
        let line = cause.as_bytes()[..cause.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        error!(Io, "the text is not UTF-8").with_hint("save the file as UTF-8").in_file(path.display(), Some(line))
    })
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > limits::SIG_FILE {
        return Err(error!(Limit, "a .sig file has at most {} bytes", limits::SIG_FILE));
    }
    Ok(())
}
