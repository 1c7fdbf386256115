//! Opens shared libraries and finds their symbols.

use std::error::Error as _;
use std::ffi::{OsStr, c_void};
use std::path::Path;

use super::library_names::{self, is_file_name};
use crate::error::{Error, Result, error};

#[cfg(unix)]
use libloading::os::unix as os;
#[cfg(windows)]
use libloading::os::windows as os;

/// How a library is opened. The defaults are the safe choices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpenFlags {
    /// `RTLD_LAZY`: a symbol that the library needs and lacks ends the process when it is first
    /// used, instead of failing the open.
    pub lazy: bool,
    /// `RTLD_GLOBAL`: libraries that are opened later can use its symbols.
    pub global: bool,
    /// Unload it when the last handle is dropped. Without this it stays, as with `RTLD_NODELETE`,
    /// since a library that left a thread destructor or a handler behind would crash later.
    pub unload: bool,
}

/// An open library.
pub struct Handle {
    library: std::mem::ManuallyDrop<os::Library>,
    unload: bool,
}

impl Drop for Handle {
    fn drop(&mut self) {
        if self.unload {
            // SAFETY: the field is not used again.
            super::errno::preserving(|| unsafe { std::mem::ManuallyDrop::drop(&mut self.library) });
        }
    }
}

/// libloading keeps the loader's own words in the error's source.
fn reason(error: &libloading::Error) -> String {
    error.source().map_or_else(|| error.to_string(), ToString::to_string)
}

impl Handle {
    /// The program and the libraries that it has loaded globally.
    pub fn process() -> Result<Self> {
        #[cfg(unix)]
        let library = os::Library::this();
        #[cfg(windows)]
        let library = os::Library::this().map_err(|error| error!(Load, "{}", reason(&error)))?;
        Ok(Self { library: std::mem::ManuallyDrop::new(library), unload: true })
    }

    /// Opens a path, a soname or a short name.
    ///
    /// # Safety
    ///
    /// The library's initialisers run.
    pub unsafe fn open(name: &OsStr, flags: OpenFlags) -> Result<Self> {
        let failed = |reason| error!(Load, "cannot open the library `{}`: {reason}", name.display());
        if name.is_empty() || name.as_encoded_bytes().contains(&0) {
            return Err(failed("a name cannot be empty or hold a NUL".to_owned()));
        }
        let open = |file: &OsStr| {
            // SAFETY: the caller accepts the initialisers of whatever this name leads to.
            let exactly = |file: &OsStr| unsafe { Self::open_exactly(file, flags) };
            exactly(file).or_else(|reason| match library_names::behind_linker_script(&reason) {
                Some(real) => exactly(real.as_ref()),
                None => Err(reason),
            })
        };
        let Some(short) = name.to_str().filter(|name| !is_file_name(name)) else { return open(name).map_err(failed) };
        let file = library_names::unversioned(short);
        let mut why = match open(file.as_ref()) {
            Ok(handle) => return Ok(handle),
            Err(why) => why,
        };
        // A library that is there and fails must not give way to another version of itself.
        if library_names::is_absent(&file, &why) {
            for other in library_names::alternatives(short) {
                match open(other.as_ref()) {
                    Ok(handle) => return Ok(handle),
                    Err(reason) if library_names::is_absent(&other, &reason) => {}
                    Err(reason) => {
                        why = reason;
                        break;
                    }
                }
            }
        }
        let hint = if Path::new(name).is_file() {
            "for a file in this folder, start with `./`"
        } else {
            "give a short name such as `m`, a soname or a path"
        };
        Err(failed(why).with_hint(hint))
    }

    /// # Safety
    ///
    /// The library's initialisers run.
    unsafe fn open_exactly(file: &OsStr, flags: OpenFlags) -> Result<Self, String> {
        #[cfg(unix)]
        let opened = {
            let binding = if flags.lazy { os::RTLD_LAZY } else { os::RTLD_NOW };
            let visibility = if flags.global { os::RTLD_GLOBAL } else { os::RTLD_LOCAL };
            // SAFETY: passed on to the caller.
            unsafe { os::Library::open(Some(file), binding | visibility) }
        };
        #[cfg(windows)]
        // SAFETY: passed on to the caller.
        let opened = unsafe { os::Library::new(file) };
        let library = opened.map_err(|error| reason(&error))?;
        Ok(Self { library: std::mem::ManuallyDrop::new(library), unload: flags.unload })
    }

    /// The file that was loaded. The program itself has none.
    #[cfg(target_os = "linux")]
    pub fn path(&self) -> Option<std::path::PathBuf> {
        use std::os::unix::ffi::OsStrExt;
        /// The start of `struct link_map`.
        #[repr(C)]
        struct LinkMap {
            _base: usize,
            name: *const std::ffi::c_char,
        }
        let mut map: *const LinkMap = std::ptr::null();
        // SAFETY: the copy of the library is consumed without closing it. On success the loader gives
        // its own record of the library, whose name ends in NUL and lasts while the library is open.
        let name = unsafe {
            let handle = std::ptr::read(&*self.library).into_raw();
            (libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut map).cast()) == 0)
                .then(|| std::ffi::CStr::from_ptr((*map).name))
        };
        name.filter(|name| !name.is_empty()).map(|name| OsStr::from_bytes(name.to_bytes()).into())
    }

    #[cfg(not(target_os = "linux"))]
    pub fn path(&self) -> Option<std::path::PathBuf> {
        None
    }

    /// The address of `name` or `name@VERSION`, which is never null.
    pub fn symbol(&self, name: &str) -> Result<*mut c_void> {
        let failed =
            |reason: &str| -> Error { error!(Load, "cannot find the symbol `{}`: {reason}", name.escape_debug()) };
        if name.contains('\0') {
            return Err(failed("a name cannot hold a NUL"));
        }
        let found = match name.split_once('@').filter(|_| cfg!(unix)) {
            Some((name, version)) => self.versioned(name, version.trim_start_matches('@')),
            None => {
                // SAFETY: the symbol is taken as a bare address, which claims nothing about its type.
                unsafe { self.library.get::<*mut c_void>(name) }.map(|symbol| *symbol).map_err(|error| reason(&error))
            }
        };
        match found {
            Ok(address) if address.is_null() => Err(failed("its address is NULL")),
            Ok(address) => Ok(address),
            Err(reason) => Err(failed(&reason)),
        }
    }

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn versioned(&self, name: &str, version: &str) -> Result<*mut c_void, String> {
        let (name, version) = (format!("{name}\0"), format!("{version}\0"));
        // SAFETY: the copy of the library is consumed without closing it, both strings end in NUL,
        // and `dlerror` gives this thread's own message, which is copied at once.
        unsafe {
            let handle = std::ptr::read(&*self.library).into_raw();
            libc::dlerror();
            let address = libc::dlvsym(handle, name.as_ptr().cast(), version.as_ptr().cast());
            match libc::dlerror() {
                reason if reason.is_null() => Ok(address),
                reason => Err(std::ffi::CStr::from_ptr(reason).to_string_lossy().into_owned()),
            }
        }
    }

    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    fn versioned(&self, _name: &str, _version: &str) -> Result<*mut c_void, String> {
        Err("this system's loader has no symbol versions".to_owned())
    }
}
