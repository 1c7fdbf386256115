//! Rhai's own values, to and from C.

use std::borrow::Cow;
use std::ffi::c_void;
use std::rc::Rc;

use rhai::{Array, Blob, Dynamic, ImmutableString, Map};
use sigcall::value::{Names, Place};
use sigcall::{Buffer, Error, ErrorKind, FromC, Function, Layout, LocalCallback, Result, ToC, Value, ViewMut};

/// An address other than NULL, which is `()`.
#[derive(Clone, Copy, PartialEq)]
pub struct Pointer(pub *mut c_void);

/// C data that the script allocated, or that it found at an address. Copies share the memory.
#[derive(Clone)]
pub struct Object {
    layout: Layout,
    pub address: Pointer,
    _owned: Option<Rc<Buffer>>,
}

impl Object {
    pub fn zeroed(layout: Layout) -> Result<Self> {
        let mut buffer = layout.buffer()?;
        Ok(Self { layout, address: Pointer(buffer.as_mut_ptr()), _owned: Some(Rc::new(buffer)) })
    }

    pub fn at(address: Pointer, layout: Layout) -> Self {
        Self { layout, address, _owned: None }
    }

    /// C may change the memory in any call, so a view lasts for one access.
    pub fn view(&self) -> ViewMut<'_> {
        // SAFETY: the memory is ours, or the script vouches for it.
        unsafe { self.layout.view_ptr_mut(self.address.0) }.expect("a `Pointer` is never NULL")
    }
}

/// A script's value. The wrapper is only there for Rust's orphan rule.
pub struct Script(pub Dynamic);

impl ToC for Script {
    fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
        put(&self.0, place)
    }
}

fn put(value: &Dynamic, place: Place) -> Result<()> {
    if let Ok(n) = value.as_int() {
        place.int(n)
    } else if let Ok(x) = value.as_float() {
        place.float(x)
    } else if let Ok(b) = value.as_bool() {
        place.bool(b)
    } else if value.is_unit() {
        place.null()
    } else if let Some(n) = value.read_lock::<i128>() {
        place.int128(*n)
    } else if let Some(text) = value.read_lock::<ImmutableString>() {
        place.text(text.as_bytes())
    } else if let Some(bytes) = value.read_lock::<Blob>() {
        place.bytes(&bytes)
    } else if let Some(items) = value.read_lock::<Array>() {
        place.list(items.iter(), put)
    } else if let Some(members) = value.read_lock::<Map>() {
        place.members(members.iter(), put)
    } else if let Some(pointer) = value.read_lock::<Pointer>() {
        place.pointer(pointer.0)
    } else if let Some(object) = value.read_lock::<Object>() {
        // SAFETY: the value holds the object, whose memory never moves.
        unsafe { place.assume_alive(&Value::from(object.view())) }
    } else if let Some(function) = value.read_lock::<Function>() {
        place.function(&*function)
    } else if let Some(callback) = value.read_lock::<LocalCallback>() {
        place.copy(&Value::from(&*callback))
    } else {
        Err(Error::new(ErrorKind::Value, format!("C has no form for a value of type `{}`", value.type_name())))
    }
}

fn script(value: impl Clone + 'static) -> Result<Script> {
    Ok(Script(Dynamic::from(value)))
}

impl FromC<'_> for Script {
    fn null() -> Result<Self> {
        script(())
    }

    fn bool(b: bool) -> Result<Self> {
        script(b)
    }

    fn int(n: i64) -> Result<Self> {
        script(n)
    }

    fn int128(n: i128) -> Result<Self> {
        script(n)
    }

    fn float(x: f64) -> Result<Self> {
        script(x)
    }

    fn pointer(address: *mut c_void) -> Result<Self> {
        script(Pointer(address))
    }

    /// Rhai's strings are UTF-8, so any other text is a blob.
    fn text(text: Cow<'_, [u8]>) -> Result<Self> {
        String::from_utf8(text.into_owned()).map_or_else(|error| script(error.into_bytes()), script)
    }

    fn bytes(bytes: &[u8]) -> Result<Self> {
        script(bytes.to_vec())
    }

    fn list(items: Vec<Self>) -> Result<Self> {
        script(items.into_iter().map(|item| item.0).collect::<Array>())
    }

    fn record(names: Names<'_>, values: Vec<Self>) -> Result<Self> {
        script(names.zip(values).map(|(name, value)| (name.into(), value.0)).collect::<Map>())
    }
}
