//! [`Global`]: a library's variable, with a type.

use std::ffi::c_void;

use super::Library;
use crate::error::Result;
use crate::syntax::IntoType;
use crate::view::{Layout, View, ViewMut};

/// A global variable of a library, which it keeps loaded. Make one with [`Library::global`].
#[derive(Clone, Debug)]
pub struct Global {
    address: usize,
    layout: Layout,
    _library: Library,
}

impl Library {
    /// The global variable `symbol`, which is of type `ty`.
    pub fn global(&self, symbol: &str, ty: impl IntoType) -> Result<Global> {
        let layout = Layout::new(ty)?;
        Ok(Global { address: self.address(symbol)?.expose_provenance(), layout, _library: self.clone() })
    }
}

impl Global {
    /// Its address.
    pub fn address(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// Its layout.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// A view of it. Take a new one after each call that may change the variable.
    ///
    /// # Safety
    ///
    /// The variable is of this type, and nothing writes to it while the view is in use.
    pub unsafe fn view(&self) -> View<'_> {
        // SAFETY: the library is loaded, and the caller vouches for the rest.
        unsafe { self.layout.view_ptr(self.address()) }.expect("a symbol's address is not NULL")
    }

    /// The same, for writing too.
    ///
    /// # Safety
    ///
    /// The variable is of this type and not `const`, and nothing else touches it while the view is in use.
    pub unsafe fn view_mut(&self) -> ViewMut<'_> {
        // SAFETY: as for `view`.
        unsafe { self.layout.view_ptr_mut(self.address()) }.expect("a symbol's address is not NULL")
    }
}
