//! [`Library`]: a shared library, or the process itself.

use std::ffi::{OsStr, c_void};
use std::fmt;
use std::sync::Arc;

use super::{Function, Origin};
use crate::error::Result;
use crate::frame::Builder;
use crate::syntax::IntoSignature;
use crate::sys::loader::{Handle, OpenFlags};
use crate::types::Scope;

/// An open shared library. It is cheap to clone, and each [`Function`] from it keeps it loaded.
#[derive(Clone)]
pub struct Library {
    opened: Arc<Opened>,
    builder: Builder,
}

struct Opened {
    handle: Handle,
    name: String,
}

impl Library {
    /// Opens a library by a short name (`m`, `z`), a soname (`libm.so.6`) or a path.
    ///
    /// # Safety
    ///
    /// The library's initialisers run, and can do anything.
    pub unsafe fn open(name: impl AsRef<OsStr>) -> Result<Self> {
        // SAFETY: passed on to the caller.
        unsafe { Self::open_with(name, OpenFlags::default()) }
    }

    /// As [`open`](Self::open), with flags for the loader.
    ///
    /// # Safety
    ///
    /// The library's initialisers run, and can do anything. With `unload`, nothing of the library
    /// may be used after it and its functions are dropped.
    pub unsafe fn open_with(name: impl AsRef<OsStr>, flags: OpenFlags) -> Result<Self> {
        let name = name.as_ref();
        // SAFETY: passed on to the caller.
        Ok(Self::new(unsafe { Handle::open(name, flags) }?, name.display().to_string()))
    }

    /// The program itself, with the libraries that it was linked to or has opened globally.
    pub fn process() -> Result<Self> {
        Ok(Self::new(Handle::process()?, "the process".to_owned()))
    }

    fn new(handle: Handle, name: String) -> Self {
        Self { opened: Arc::new(Opened { handle, name }), builder: Builder::default() }
    }

    /// The same library, preparing its functions with `builder`.
    #[must_use]
    pub fn with_builder(&self, builder: Builder) -> Self {
        Self { opened: self.opened.clone(), builder }
    }

    /// Opens another library with this one's builder.
    ///
    /// # Safety
    ///
    /// As for [`open`](Self::open).
    pub(crate) unsafe fn open_beside(&self, name: &str) -> Result<Self> {
        // SAFETY: passed on to the caller.
        Ok(unsafe { Self::open(name) }?.with_builder(self.builder.clone()))
    }

    /// The name that it was opened by.
    pub fn name(&self) -> &str {
        &self.opened.name
    }

    /// The file that the loader found it in, where the system tells: on Linux.
    pub fn path(&self) -> Option<std::path::PathBuf> {
        self.opened.handle.path()
    }

    /// The address of a function or global variable. `name@VERSION` asks for one version of it.
    pub fn address(&self, symbol: &str) -> Result<*const c_void> {
        Ok(self.opened.handle.symbol(symbol)?)
    }

    /// Prepares the function `symbol` for calls.
    pub fn function(&self, symbol: &str, signature: impl IntoSignature) -> Result<Function> {
        let signature = signature.into_signature()?;
        self.function_at(self.address(symbol)?, signature)
    }

    /// Prepares the function that `scope` declares as `name`, whose symbol an asm label may have renamed.
    pub fn declared(&self, scope: &Scope, name: &str) -> Result<Function> {
        let declared = scope.function(name)?;
        self.function(declared.link_name.as_deref().unwrap_or(name), &declared.ty)
    }

    /// Prepares the function at `address`, which this library handed out. It keeps the library
    /// loaded, and finds the functions of `Scm{free=...}` there.
    pub fn function_at(&self, address: *const c_void, signature: impl IntoSignature) -> Result<Function> {
        Function::prepare(
            address,
            signature.into_signature()?,
            &self.builder,
            Origin { library: Some(self.clone()), made: None },
        )
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Library({})", self.name())
    }
}
