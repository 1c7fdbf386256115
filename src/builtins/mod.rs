//! The table of native functions that a runtime exposes, made at build time from declarations.
//!
//! A build script calls [`generate()`] on a `.builtins` file and gets a [`Table`], which is constant
//! data. [`Builtins`] resolves its entries as they are asked for. [`STANDARD`] has libc and libm.
//!
//! ```
//! use sigcall::builtins::Builtins;
//!
//! let builtins = Builtins::standard()?;
//! let floor = builtins.get("floor")?;
//! assert_eq!(unsafe { floor.call(&["1.5".into()]) }?.as_f64(), Some(1.0));
//! # Ok::<(), sigcall::Error>(())
//! ```
#![allow(unsafe_code)]

mod builtin;
mod generate;
mod numbers;
#[doc(hidden)]
pub mod table;

use std::fmt;

pub use builtin::{Binding, Builtin, Fallback, Verdict};
use foldhash::HashMap;
pub use generate::{generate, table_source};
pub use numbers::numbers;
use once_cell::race::OnceBox;
pub use table::Table;

use self::table::{Entry, Fast};
use crate as sigcall;
use crate::error::{Result, error};
use crate::function::{Function, Library};
use crate::types::{Kind, Name, Signature, Type};
use crate::value::Value;

/// The functions and constants of `sigs/libc.sig` (on Linux) and `sigs/libm.sig`. All of libm
/// shares the fallback [`numbers()`].
pub static STANDARD: Table = include!(concat!(env!("OUT_DIR"), "/standard.rs"));

/// A table at run time: its entries, and the names that have been defined over them since.
pub struct Builtins {
    table: &'static Table,
    default_library: Library,
    types: OnceBox<Vec<Type>>,
    /// One for each entry and then for each constant.
    originals: Box<[OnceBox<Binding>]>,
    defined: HashMap<Name, Binding>,
}

impl Builtins {
    /// The [`STANDARD`] table.
    pub fn standard() -> Result<Self> {
        // SAFETY: it names only the C library and the math library.
        Ok(unsafe { Self::new(&STANDARD, Library::process()?) })
    }

    /// Registers `table`. C functions that name no library are looked for in `library`, and all are
    /// prepared with its builder. Nothing is opened or prepared until it is asked for.
    ///
    /// # Safety
    ///
    /// The libraries that the table names may be opened at any later time, and their initialisers
    /// can do anything.
    pub unsafe fn new(table: &'static Table, library: Library) -> Self {
        let originals = (0..table.entries.len() + table.constants.len()).map(|_| OnceBox::new()).collect();
        Self { table, default_library: library, types: OnceBox::new(), originals, defined: HashMap::default() }
    }

    /// The entry called `name`. Keep it, or a clone, to call it without looking it up.
    pub fn get(&self, name: &str) -> Result<&Builtin> {
        match self.binding(name)? {
            Binding::Builtin(builtin) => Ok(builtin),
            Binding::Value(_) => Err(error!(NotFound, "`{name}` is a value, not a builtin")),
        }
    }

    /// The value called `name`.
    pub fn value(&self, name: &str) -> Result<&Value<'static>> {
        match self.binding(name)? {
            Binding::Value(value) => Ok(value),
            Binding::Builtin(_) => Err(error!(NotFound, "`{name}` is a builtin, not a value")),
        }
    }

    /// What `name` stands for now.
    pub fn binding(&self, name: &str) -> Result<&Binding> {
        self.defined.get(name).map_or_else(|| self.original(name), Ok)
    }

    /// Every name, sorted.
    pub fn names(&self) -> Vec<&str> {
        let entries = self.table.entries.iter().map(|entry| entry.name);
        let constants = self.table.constants.iter().map(|(name, _)| *name);
        let mut names: Vec<&str> = entries.chain(constants).collect();
        names.extend(self.defined.keys().map(|name| &**name));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Gives `name` a meaning, in place of any that it had. Entries that captured the old one keep it.
    pub fn define(&mut self, name: &str, binding: Binding) {
        self.defined.insert(name.into(), binding);
    }

    /// Defines a new entry, which captures what each of `captures` stands for now.
    pub fn register(
        &mut self,
        name: &str,
        fast: Option<Function>,
        fallback: Option<Fallback>,
        captures: &[&str],
    ) -> Result<Builtin> {
        if fast.is_none() && fallback.is_none() {
            return Err(error!(Value, "`{name}` needs a fast path, a fallback or both"));
        }
        let builtin = Builtin::new(name.into(), fast, None, fallback, capture(captures, |name| self.binding(name))?);
        self.define(name, Binding::Builtin(builtin.clone()));
        Ok(builtin)
    }

    /// What the table itself calls `name`.
    fn original(&self, name: &str) -> Result<&Binding> {
        let Table { entries, constants, .. } = self.table;
        if let Ok(index) = entries.binary_search_by_key(&name, |entry| entry.name) {
            let resolve = || self.resolve(&entries[index]).map_err(|error| error.within(name));
            return self.originals[index].get_or_try_init(|| resolve().map(Binding::Builtin).map(Box::new));
        }
        let index = constants.binary_search_by_key(&name, |(name, _)| name);
        let index = index.map_err(|_| error!(NotFound, "no builtin or value is called `{name}`"))?;
        Ok(self.originals[entries.len() + index].get_or_init(|| Box::new(Binding::Value(constants[index].1.value()))))
    }

    fn resolve(&self, entry: &Entry) -> Result<Builtin> {
        let (function, native) = match entry.fast {
            Fast::None => (None, None),
            Fast::Rust { glue, signature } => (None, Some((glue, self.signature(signature)?))),
            Fast::C { library, symbol, signature } => {
                // SAFETY: the caller of `new` allowed it.
                let named = library.map(|name| unsafe { self.default_library.open_beside(name) }).transpose()?;
                (
                    Some(named.as_ref().unwrap_or(&self.default_library).function(symbol, self.signature(signature)?)?),
                    None,
                )
            }
        };
        let captures = capture(entry.captures, |name| self.original(name))?;
        Ok(Builtin::new(entry.name.into(), function, native, entry.fallback, captures))
    }

    fn signature(&self, step: usize) -> Result<Signature> {
        match self.types.get_or_try_init(|| self.table.types().map(Box::new))?[step].kind() {
            Kind::Function(signature) => Ok(signature.clone()),
            _ => Err(error!(Signature, "the table is damaged")),
        }
    }
}

fn capture<'a>(names: &[&str], find: impl Fn(&str) -> Result<&'a Binding>) -> Result<Vec<(Name, Binding)>> {
    names.iter().map(|&name| Ok((name.into(), find(name)?.clone()))).collect()
}

impl fmt::Debug for Builtins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Builtins({} entries)", self.table.entries.len())
    }
}
