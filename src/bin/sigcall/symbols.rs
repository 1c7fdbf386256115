//! `sigcall symbols`: what a library exports.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use object::{BinaryFormat, ExportFlags, ExportTarget, Object, ObjectKind, elf};
use sigcall::types::Item;
use sigcall::{Error, ErrorKind, Library, Result, Scope};

use crate::declarations::Targeted;
use crate::failure::{Outcome, unreadable};

/// List what a library exports, one name a line
#[derive(Args)]
#[command(after_help = "\
A name with `@` is an older version of a symbol, and can be called by that whole name.
A path is only read, so its library may be for any target.

Examples:
  sigcall symbols m
  sigcall symbols --long ./libplugin.so
  sigcall symbols --header zlib.h z")]
pub struct Symbols {
    /// Say after a tab whether each is a function or data
    #[arg(long, short)]
    long: bool,
    #[command(flatten)]
    declarations: Targeted,
    /// A short name such as `m`, a soname or a path
    #[arg(value_name = "LIB")]
    library: OsString,
}

impl Symbols {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let scope = self.declarations.scope()?;
        let path = self.path()?;
        let bytes = std::fs::read(&path).map_err(|error| unreadable(path.display(), error))?;
        let no_library =
            |why| Error::new(ErrorKind::Load, format!("{} is not a shared library: {why}", path.display()));
        let declared = by_symbol(&scope);
        for (name, kind) in exports(&bytes).map_err(no_library)? {
            let declaration = declared.get(&*name).and_then(|&(name, item)| declaration(name, item));
            let columns = [Some(&*name), self.long.then_some(kind), declaration.as_deref()];
            writeln!(out, "{}", columns.into_iter().flatten().collect::<Vec<_>>().join("\t"))?;
        }
        Ok(())
    }

    /// Only the system's loader knows where a name leads, so a library with no path is loaded.
    fn path(&self) -> Result<PathBuf> {
        let path = PathBuf::from(&self.library);
        if path.components().count() > 1 {
            return Ok(path);
        }
        // SAFETY: the user names this library, as for a call.
        let library = unsafe { Library::open(&self.library) }?;
        library.path().ok_or_else(|| {
            Error::new(ErrorKind::Load, "this system does not tell which file the library is")
                .with_hint("give its path")
        })
    }
}

/// Each exported name as the loader takes it, and what it is.
fn exports(bytes: &[u8]) -> Result<BTreeMap<String, &'static str>, String> {
    let file = object::File::parse(bytes).map_err(|error| error.to_string())?;
    if file.kind() == ObjectKind::Relocatable {
        return Err("it is an object file that has not been linked".into());
    }
    let mut found = BTreeMap::new();
    for export in file.exports().map_err(|error| error.to_string())? {
        let export = export.map_err(|error| error.to_string())?;
        let Some(name) = export.name().into_name() else { continue };
        let name = name.strip_prefix(b"_").filter(|_| file.format() == BinaryFormat::MachO).unwrap_or(name);
        let mut name = String::from_utf8_lossy(name).into_owned();
        let kind = match (export.flags(), export.target()) {
            // The linker makes one of these for each version.
            (ExportFlags::Elf { .. }, ExportTarget::Absolute { value: 0 }) => continue,
            (ExportFlags::Elf { st_info, version, version_hidden, .. }, _) => {
                if let Some(version) = version.filter(|_| version_hidden) {
                    name = format!("{name}@{}", String::from_utf8_lossy(version));
                }
                match st_info.st_type() {
                    elf::STT_FUNC | elf::STT_GNU_IFUNC => "function",
                    elf::STT_OBJECT | elf::STT_TLS => "data",
                    _ => "unknown",
                }
            }
            _ => "unknown",
        };
        // A name is the file's to choose, and must not break a line or drive the terminal.
        found.insert(name.escape_debug().to_string(), kind);
    }
    Ok(found)
}

/// The declarations by their symbols' names. One that has the symbol's own name comes before any other.
fn by_symbol(scope: &Scope) -> HashMap<&str, (&str, &Item)> {
    let mut declared = HashMap::new();
    for (name, item) in scope.items() {
        let link_name = match item {
            Item::Function(function) => &function.link_name,
            Item::Global(global) => &global.link_name,
            Item::Refused(_) => &None,
            _ => continue,
        };
        match link_name {
            Some(symbol) => _ = declared.entry(&**symbol).or_insert((&**name, item)),
            None => _ = declared.insert(&**name, (&**name, item)),
        }
    }
    declared
}

fn declaration(name: &str, item: &Item) -> Option<String> {
    match item {
        Item::Function(function) => Some(function.ty.to_c(name)),
        Item::Global(global) => Some(global.ty.to_c(name)),
        Item::Refused(reason) => Some(format!("cannot be used: {reason}")),
        _ => None,
    }
}
