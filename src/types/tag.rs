//! References to structs and unions by name, and the ownership that lets them be recursive.
//!
//! A [`Tag`] is an index into a scope's [`Definitions`], which own the defined types. Those types
//! contain tags again, so a type that lies inside another refers to the definitions weakly, and
//! only the outermost handle owns them. Cloning an inner type makes it an outermost handle. So
//! any type that a user holds stays whole after its scope is dropped, and nothing leaks.

use std::sync::{Arc, PoisonError, RwLock, Weak};

use super::{Name, RecordKind, Type};

/// The keyword of a C tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TagKind {
    /// `struct`.
    Struct,
    /// `union`.
    Union,
    /// `enum`.
    Enum,
}

impl From<RecordKind> for TagKind {
    fn from(kind: RecordKind) -> Self {
        if kind == RecordKind::Union { Self::Union } else { Self::Struct }
    }
}

/// A type that is known by name, and may be defined later or never. See [`Type::complete`].
#[derive(Debug)]
pub struct Tag {
    pub(super) name: Name,
    pub(super) kind: TagKind,
    pub(super) index: usize,
}

impl Tag {
    /// Its name.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Its keyword.
    pub fn kind(&self) -> TagKind {
        self.kind
    }
}

/// What a tag stands for.
#[derive(Clone)]
pub(crate) enum Definition {
    Missing,
    Known(Type),
    /// The reason why its declaration could not be represented.
    Refused(Arc<str>),
}

/// The definitions of one scope's tags.
#[derive(Default)]
pub(super) struct Definitions(RwLock<Vec<Definition>>);

impl Definitions {
    pub fn add(&self) -> usize {
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        all.push(Definition::Missing);
        all.len() - 1
    }

    pub fn len(&self) -> usize {
        self.0.read().unwrap_or_else(PoisonError::into_inner).len()
    }

    /// Forgets the tags from `len` on, none of which may still exist.
    pub fn truncate(&self, len: usize) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).truncate(len);
    }

    pub fn get(&self, index: usize) -> Definition {
        self.0.read().unwrap_or_else(PoisonError::into_inner)[index].clone()
    }

    pub fn set(self: &Arc<Self>, index: usize, mut definition: Definition) {
        if let Definition::Known(ty) = &mut definition {
            ty.hold.0.take_if(|held| Arc::ptr_eq(held, self));
        }
        self.0.write().unwrap_or_else(PoisonError::into_inner)[index] = definition;
    }
}

/// An outermost handle's ownership of the definitions that its tags refer to.
#[derive(Default)]
pub(super) struct Hold(pub Option<Arc<Definitions>>);

impl Hold {
    /// Takes over the hold of a type that is about to lie inside this handle's type.
    /// A part from a second scope keeps its own.
    pub fn adopt(&mut self, part: &mut Hold) {
        match &self.0 {
            None => self.0 = part.0.take(),
            Some(ours) => drop(part.0.take_if(|theirs| Arc::ptr_eq(ours, theirs))),
        }
    }

    pub fn weak(&self) -> Weak<Definitions> {
        self.0.as_ref().map_or_else(Weak::new, Arc::downgrade)
    }
}
