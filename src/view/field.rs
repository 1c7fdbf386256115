//! Typed handles, which resolve a path once.

use std::fmt;

use super::access::Access;
use super::path::{Path, Steps};
use super::place::Place;
use crate::error::{Error, Result};
use crate::plain::Plain;
use crate::types::{Kind, Type};

pub trait Convert: Copy {
    type Raw: Plain;
    const IS_BOOL: bool;

    fn from_raw(raw: Self::Raw) -> Self;
    fn into_raw(self) -> Self::Raw;
}

/// What a [`Field`] or a [`Column`](super::Column) can hold: any [`Plain`] type, or `bool`.
///
/// It must be the member's type in size, sign and kind, whatever the member's byte order. For a
/// bitfield, any integer of its sign that is wide enough will do. `bool` takes a `_Bool` or an
/// unsigned bitfield of one bit.
pub trait FieldType: Convert {}

impl<T: Convert> FieldType for T {}

impl<T: Plain> Convert for T {
    type Raw = T;
    const IS_BOOL: bool = false;

    #[inline(always)]
    fn from_raw(raw: T) -> T {
        raw
    }

    #[inline(always)]
    fn into_raw(self) -> T {
        self
    }
}

impl Convert for bool {
    type Raw = u8;
    const IS_BOOL: bool = true;

    #[inline(always)]
    fn from_raw(raw: u8) -> bool {
        raw != 0
    }

    #[inline(always)]
    fn into_raw(self) -> u8 {
        self.into()
    }
}

/// Tells types apart for as long as they live. Types with one identity have one size and one set of members.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Identity(usize);

impl Identity {
    /// A record keeps its identity under qualifiers and typedefs, which make a new type around it.
    #[inline]
    pub fn of(ty: &Type) -> Self {
        Self(match ty.kind() {
            Kind::Record(record) => std::ptr::from_ref(&**record).addr(),
            kind => std::ptr::from_ref(kind).addr(),
        })
    }
}

/// A handle on one scalar of a [`Layout`](super::Layout), made by [`field`](super::Layout::field).
///
/// It works on every view of that layout's type, wherever the view came from, and panics on any other.
#[derive(Clone)]
pub struct Field<T> {
    access: Access<T>,
    owner: Identity,
    /// Keeps `owner` from being reused.
    _ty: Type,
    path: Box<str>,
}

impl<T: FieldType> Field<T> {
    pub(super) fn new(ty: &Type, path: impl Path) -> Result<Self> {
        // With no open length, every place lies within the type's size.
        let access = Access::new(Place::whole(ty, 0).resolve(&path)?).map_err(|error| path.locate(error))?;
        Ok(Self { access, owner: Identity::of(ty), _ty: ty.clone(), path: path.text().into() })
    }

    /// The offset of its first byte.
    pub fn offset(&self) -> usize {
        self.access.offset
    }

    /// Its access, which stays within the size of any type that has this identity.
    #[inline(always)]
    #[track_caller]
    pub(super) fn access_in(&self, identity: Identity) -> &Access<T> {
        if self.owner != identity {
            wrong_layout(&self.path);
        }
        &self.access
    }

    #[cold]
    pub(super) fn locate(&self, error: Error) -> Error {
        self.path.locate(error)
    }
}

#[cold]
#[track_caller]
fn wrong_layout(path: &str) -> ! {
    panic!("the handle for `{path}` belongs to another layout")
}

impl<T> fmt::Debug for Field<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "field `{}` at offset {}", self.path, self.access.offset)
    }
}
