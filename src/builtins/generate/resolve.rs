//! Gives every name in the declarations its meaning, whatever their order.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;

use super::declarations::{Declarations, Declared, Source};
use super::native;
use crate::error::{Error, Result, error};
use crate::syntax::{Cursor, Parser};
use crate::target::Target;
use crate::types::{Constant, Item, Name, Scope, Signature, Symbol, limits};

pub enum Fast {
    None,
    /// The function's declared name, and its declaration.
    C(Name, Symbol<Signature>),
    /// The source of the closure that calls it.
    Rust(String, Signature),
}

pub struct Entry<'a> {
    pub fast: Fast,
    /// The path of its Rust function.
    pub fallback: Option<&'a str>,
    pub captures: &'a [&'a str],
}

/// By name, which is the order that a table is searched in.
pub struct Resolved<'a> {
    pub entries: BTreeMap<Name, Entry<'a>>,
    pub constants: BTreeMap<Name, Constant>,
}

struct Resolver<'a> {
    file: Cursor<'a>,
    target: Target,
    fallbacks: HashMap<&'a str, &'a str>,
    /// Each file has a scope of its own, so that their order means nothing.
    scopes: Vec<(&'a Source<'a>, Scope)>,
}

pub fn resolve<'a>(
    declarations: &'a Declarations<'a>,
    target: Target,
    folder: &Path,
    on_read: &mut dyn FnMut(&Path),
) -> Result<Resolved<'a>> {
    let file = declarations.file;
    let mut resolver = Resolver { file, target, fallbacks: HashMap::default(), scopes: Vec::new() };
    for &(name, path) in &declarations.fallbacks {
        if resolver.fallbacks.insert(name, path).is_some() {
            return Err(resolver.repeated(name));
        }
    }
    for source in &declarations.sources {
        let scope = load(source, target, folder, on_read).map_err(|error| file.blame(source.text, error))?;
        resolver.scopes.push((source, scope));
    }
    let (mut declared, mut entries) = (HashMap::default(), BTreeMap::new());
    for builtin in &declarations.builtins {
        if declared.insert(builtin.name, builtin).is_some() {
            return Err(resolver.repeated(builtin.name));
        }
        entries.insert(builtin.name.into(), resolver.entry(builtin)?);
    }
    let mut table = Resolved { entries, constants: BTreeMap::new() };
    resolver.import(&mut table, &declared)?;
    let mut depths = HashMap::default();
    for builtin in &declarations.builtins {
        resolver.check_captures(builtin.name, &table, &mut depths, 0)?;
    }
    Ok(table)
}

fn load(source: &Source<'_>, target: Target, folder: &Path, on_read: &mut dyn FnMut(&Path)) -> Result<Scope> {
    let mut scope = Scope::for_target(target);
    let (text, path) = match &*source.file {
        "libc" => (include_str!("../../../sigs/libc.sig").into(), "libc.sig".into()),
        "libm" => (include_str!("../../../sigs/libm.sig").into(), "libm.sig".into()),
        file => {
            let path = folder.join(file);
            on_read(&path);
            (crate::sigfile::read(&path)?, path)
        }
    };
    // The text is loaded, and not the file, so that no folder of the build gets into the program.
    scope.load_sig(&text).map_err(|error| error.in_file(path.display(), None))?;
    Ok(scope)
}

impl<'a> Resolver<'a> {
    fn repeated(&self, name: &str) -> Error {
        self.file.blame(name, error!(Signature, "`{name}` is declared twice"))
    }

    fn fallback(&self, name: Option<&'a str>) -> Result<Option<&'a str>> {
        let unknown = |name| {
            let error = self.file.blame(name, error!(NotFound, "no fallback is called `{name}`"));
            error.with_hint(format!("declare it, as in `fallback {name} = crate::{name}`"))
        };
        name.map(|name| self.fallbacks.get(name).copied().ok_or_else(|| unknown(name))).transpose()
    }

    fn entry(&self, declared: &'a Declared<'a>) -> Result<Entry<'a>> {
        let wrong =
            |message: &str| Err(self.file.blame(declared.name, error!(Signature, "`{}` {message}", declared.name)));
        let fast = match (declared.c, declared.rust, declared.signature) {
            (Some(function), _, None) => self.c_function(function)?,
            (None, Some(path), Some(text)) => {
                let signature = Parser::at(self.file.narrowed(text), self.target, None)?.signature()?;
                let glue = native::glue(path, &signature).map_err(|error| self.file.blame(text.trim_ascii(), error))?;
                Fast::Rust(glue, signature)
            }
            (None, Some(_), None) => return wrong("needs `= SIGNATURE` for its Rust function"),
            (_, _, Some(_)) => return wrong("has a signature, but no Rust function for it"),
            (None, None, None) if declared.fallback.is_none() => return wrong("needs `c`, `rust` or `fallback`"),
            (None, None, None) => Fast::None,
        };
        Ok(Entry { fast, fallback: self.fallback(declared.fallback)?, captures: &declared.captures })
    }

    fn c_function(&self, name: &'a str) -> Result<Fast> {
        let mut declaring = self.scopes.iter().filter(|(_, scope)| scope.get(name).is_some());
        let found = match (declaring.next(), declaring.next()) {
            (Some((_, scope)), None) => scope.function(name).cloned(),
            (Some((one, _)), Some((other, _))) => {
                Err(error!(Signature, "`{name}` is in both {} and {}", one.file, other.file))
            }
            (None, _) => {
                Err(error!(NotFound, "no C function is called `{name}`").with_hint("`use` the .sig file that has it"))
            }
        };
        Ok(Fast::C(name.into(), found.map_err(|error| self.file.blame(name, error))?))
    }

    /// Adds the files' constants and imported functions, but for the names that a `builtin` line has.
    fn import(&self, table: &mut Resolved<'a>, declared: &HashMap<&str, &Declared<'_>>) -> Result<()> {
        for (source, scope) in &self.scopes {
            let fallback = self.fallback(source.fallback)?;
            for (name, item) in scope.items().filter(|(name, _)| !declared.contains_key(&***name)) {
                let clashes = match item {
                    Item::Function(function) if source.imports => {
                        let entry = Entry { fast: Fast::C(name.clone(), function.clone()), fallback, captures: &[] };
                        table.entries.insert(name.clone(), entry).is_some() || table.constants.contains_key(name)
                    }
                    Item::Constant(constant) => {
                        // Printing tells any two constants apart, and finds a NaN equal to itself.
                        let differs = |old: Constant| format!("{old:?}") != format!("{constant:?}");
                        table.constants.insert(name.clone(), constant.clone()).is_some_and(differs)
                            || table.entries.contains_key(name)
                    }
                    _ => false,
                };
                if clashes {
                    return Err(self
                        .file
                        .blame(source.text, error!(Signature, "`{name}` is in this file and in another")));
                }
            }
        }
        Ok(())
    }

    /// Gives how deep the captures of `name` go. In `depths`, none marks a name that is being checked.
    fn check_captures(
        &self,
        name: &'a str,
        table: &Resolved<'a>,
        depths: &mut HashMap<&'a str, Option<usize>>,
        above: usize,
    ) -> Result<usize> {
        let too_deep =
            || self.file.blame(name, error!(Limit, "captures nest more than {} levels deep", limits::NESTING));
        let entry = match (table.entries.get(name), depths.get(name)) {
            (_, Some(Some(depth))) => return Ok(*depth),
            (_, Some(None)) => {
                return Err(self.file.blame(name, error!(Signature, "`{name}` captures itself through this line")));
            }
            (Some(_), None) if above > limits::NESTING => return Err(too_deep()),
            (Some(entry), None) => entry,
            (None, None) if table.constants.contains_key(name) => return Ok(0),
            (None, None) => {
                return Err(self.file.blame(name, error!(NotFound, "no entry or constant is called `{name}`")));
            }
        };
        depths.insert(name, None);
        let mut depth = 0;
        for captured in entry.captures {
            depth = depth.max(1 + self.check_captures(captured, table, depths, above + 1)?);
        }
        depths.insert(name, Some(depth));
        if depth > limits::NESTING { Err(too_deep()) } else { Ok(depth) }
    }
}
