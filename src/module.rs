//! [`Module`]: declarations joined to the libraries that have them.
#![allow(unsafe_code)]

use std::fmt;
use std::path::Path;

use foldhash::HashMap;
use once_cell::race::OnceBox;

use crate::error::Result;
use crate::function::{Function, Global, Library};
use crate::types::{Item, Name, Scope, Symbol};

/// The functions and globals of a `.sig` file or a header, by name.
///
/// A library is opened, and a function looked up and prepared, when it is first asked for.
///
/// ```
/// use sigcall::{Library, Module, Scope};
///
/// let mut scope = Scope::new();
/// scope.load_sig("library m\nfunction hypot = Nd Nd->Nd")?;
/// let libm = unsafe { Module::new(scope, Library::process()?) };
/// let length = unsafe { libm.function("hypot")?.call(&[3.0.into(), 4.0.into()]) }?;
/// assert_eq!(length.as_f64(), Some(5.0));
/// # Ok::<(), sigcall::Error>(())
/// ```
pub struct Module {
    scope: Scope,
    default_library: Library,
    libraries: HashMap<Name, OnceBox<Library>>,
    functions: HashMap<Name, OnceBox<Function>>,
}

impl Module {
    /// Loads a `.sig` file. What it puts in no library is looked for in the process.
    ///
    /// # Safety
    ///
    /// As for [`new`](Self::new).
    pub unsafe fn load(path: impl AsRef<Path>) -> Result<Self> {
        let mut scope = Scope::new();
        scope.load_sig_file(path)?;
        // SAFETY: passed on to the caller.
        Ok(unsafe { Self::new(scope, Library::process()?) })
    }

    /// Joins `scope` to `library`, which has whatever names no library of its own, as all from a
    /// header do. Every function is prepared with that library's builder.
    ///
    /// # Safety
    ///
    /// The libraries that the scope names may be opened at any later time, and their initialisers
    /// can do anything.
    pub unsafe fn new(scope: Scope, library: Library) -> Self {
        let (mut libraries, mut functions) = (HashMap::default(), HashMap::default());
        for (name, item) in scope.items() {
            let named = match item {
                Item::Function(function) => {
                    functions.insert(name.clone(), OnceBox::new());
                    &function.library
                }
                Item::Global(global) => &global.library,
                _ => continue,
            };
            libraries.extend(named.clone().map(|name| (name, OnceBox::new())));
        }
        Self { scope, default_library: library, libraries, functions }
    }

    /// Its declarations: types and constants, and the signatures of its functions.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// The function called `name`.
    pub fn function(&self, name: &str) -> Result<&Function> {
        if let Some(function) = self.functions.get(name).and_then(OnceBox::get) {
            return Ok(function);
        }
        let declared = self.scope.function(name)?;
        self.functions[name].get_or_try_init(|| {
            let (library, symbol) = self.place(name, declared)?;
            library.function(symbol, &declared.ty).map(Box::new)
        })
    }

    /// The global variable called `name`.
    pub fn global(&self, name: &str) -> Result<Global> {
        let declared = self.scope.global(name)?;
        let (library, symbol) = self.place(name, declared)?;
        library.global(symbol, &declared.ty)
    }

    fn place<'a, T>(&self, name: &'a str, declared: &'a Symbol<T>) -> Result<(&Library, &'a str)> {
        let library = match &declared.library {
            None => &self.default_library,
            Some(library) => self.libraries[library].get_or_try_init(|| {
                // SAFETY: the caller of `new` allowed it.
                unsafe { self.default_library.open_beside(library) }.map(Box::new)
            })?,
        };
        Ok((library, declared.link_name.as_deref().unwrap_or(name)))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Module({} functions)", self.functions.len())
    }
}
