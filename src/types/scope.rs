//! Named types, constants, functions and globals.

use std::sync::Arc;

use foldhash::HashMap;

use super::tag::{Definition, Definitions, Hold};
use super::{Kind, Name, Signature, Tag, TagKind, Type};
use crate::error::{Result, error};
use crate::target::Target;

/// The value of an enum constant or a `#define`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant {
    /// An integer.
    Int(i128),
    /// A floating-point number.
    Float(f64),
    /// A `long double` or `_Float128` that no `f64` holds exactly, as the bits of an IEEE binary128.
    WideFloat(u128),
    /// A string, without its NUL.
    Text(Arc<[u8]>),
    /// An integer cast to a pointer.
    Address(u64),
}

/// A function or global, and where to find it.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol<T> {
    /// Its signature or type.
    pub ty: T,
    /// The symbol's name in the library, if that is not the declared name.
    pub link_name: Option<Name>,
    /// The library that a `.sig` file puts it in.
    pub library: Option<Name>,
}

/// What a name stands for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Item {
    /// A typedef.
    Type(Type),
    /// A constant.
    Constant(Constant),
    /// A function.
    Function(Symbol<Signature>),
    /// A global variable.
    Global(Symbol<Type>),
    /// A declaration that cannot be represented: the reason, with its file and line.
    Refused(Arc<str>),
}

/// Names for types, constants, functions and globals, for one target.
///
/// As in C, the tags of structs, unions and enums are apart from the other names.
/// Types taken from a scope stay whole after it is dropped.
#[derive(Default)]
pub struct Scope {
    pub(super) target: Target,
    pub(super) items: Names<Item>,
    pub(super) tags: Names<Type>,
    pub(super) definitions: Arc<Definitions>,
    /// The C type of each constant that is not an `int`, for expressions that use it.
    pub(super) constant_types: HashMap<Name, Type>,
    /// Why a name that C knows is no item, as with a function-like macro.
    pub(super) passed_over: HashMap<Name, Arc<str>>,
}

/// A map that keeps the order in which names first appeared.
#[derive(Clone)]
pub(super) struct Names<T> {
    positions: HashMap<Name, usize>,
    entries: Vec<(Name, T)>,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self { positions: HashMap::default(), entries: Vec::new() }
    }
}

impl<T> Names<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.positions.get(name).map(|&position| &self.entries[position].1)
    }

    pub fn insert(&mut self, name: Name, value: T) {
        let position = *self.positions.entry(name.clone()).or_insert(self.entries.len());
        match self.entries.get_mut(position) {
            Some(entry) => entry.1 = value,
            None => self.entries.push((name, value)),
        }
    }

    pub fn append(&mut self, later: Self) {
        if self.entries.is_empty() {
            *self = later;
        } else {
            later.entries.into_iter().for_each(|(name, value)| self.insert(name, value));
        }
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &T)> {
        self.entries.iter().map(|(name, value)| (name, value))
    }
}

impl Scope {
    /// An empty scope for the host.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty scope for `target`.
    pub fn for_target(target: Target) -> Self {
        Self { target, ..Self::default() }
    }

    /// The target that its types are laid out for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Gives `name` a meaning, in place of any that it had. Types already made keep the old one.
    ///
    /// A struct or union with no name takes this one, as under C's `typedef`.
    pub fn define(&mut self, name: impl Into<Name>, mut item: Item) {
        let name = name.into();
        if let Item::Type(ty) = &mut item
            && let Kind::Record(record) = ty.kind()
            && record.name().is_none()
            && ty.align_before_typedef().is_none()
            && let Ok(named) = record.builder(ty.target()).alias(name.clone()).build()
        {
            *ty = named.qualified(ty.qualifiers());
        }
        self.insert(name, item);
    }

    pub(super) fn insert(&mut self, name: Name, item: Item) {
        self.constant_types.remove(&name);
        self.items.insert(name, item);
    }

    /// Keeps what `change` does only if it succeeds. It must keep no type that it made otherwise.
    pub(crate) fn all_or_nothing<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let names = (self.items.clone(), self.tags.clone(), self.constant_types.clone(), self.passed_over.clone());
        let definitions: Vec<_> = (0..self.definitions.len()).map(|index| self.definitions.get(index)).collect();
        change(self).inspect_err(|_| {
            (self.items, self.tags, self.constant_types, self.passed_over) = names;
            self.definitions.truncate(definitions.len());
            definitions.into_iter().enumerate().for_each(|(index, definition)| self.definitions.set(index, definition));
        })
    }

    /// What `name` stands for.
    pub fn get(&self, name: &str) -> Option<&Item> {
        self.items.get(name)
    }

    /// Every name but the tags, in the order of declaration.
    pub fn items(&self) -> impl Iterator<Item = (&Name, &Item)> {
        self.items.iter()
    }

    /// The [`Tag`] called `name`.
    pub fn tag(&self, name: &str) -> Option<&Type> {
        self.tags.get(name)
    }

    /// Every tag, in the order of declaration.
    pub fn tags(&self) -> impl Iterator<Item = (&Name, &Type)> {
        self.tags.iter()
    }

    /// Makes a new [`Tag`] with no definition yet, in place of any of that name.
    pub fn declare_tag(&mut self, kind: TagKind, name: Name) -> Type {
        let ty = self.new_tag(kind, name.clone());
        self.tags.insert(name, ty.clone());
        ty
    }

    pub(super) fn new_tag(&self, kind: TagKind, name: Name) -> Type {
        let tag = Tag { name, kind, index: self.definitions.add() };
        Type::assemble(Kind::Tag(Arc::new(tag)), 0, 1, self.target, Hold(Some(self.definitions.clone())))
    }

    /// Defines a tag of this scope, or records the reason why it cannot be. A definition is final.
    pub fn define_tag(&mut self, tag: &Type, definition: Result<Type, Arc<str>>) -> Result<()> {
        let ours = tag.belongs_to(&self.definitions);
        let tag = match tag.kind() {
            Kind::Tag(tag) if ours => tag,
            _ => return Err(error!(Signature, "that is not a tag of this scope")),
        };
        if matches!(self.definitions.get(tag.index), Definition::Known(_)) {
            return Err(error!(Signature, "`{}` is already defined", tag.name));
        }
        let definition = match definition {
            Ok(ty) => Definition::Known(ty.stored()?),
            Err(reason) => Definition::Refused(reason),
        };
        self.definitions.set(tag.index, definition);
        Ok(())
    }

    /// The type that `$name` stands for: a typedef, or else a tag. It may be a [`Tag`].
    pub fn named_type(&self, name: &str) -> Result<Type> {
        match (self.get(name), self.tag(name)) {
            (Some(Item::Type(ty)), _) | (_, Some(ty)) => Ok(ty.clone()),
            _ => Err(self.missing(name, "type")),
        }
    }

    /// The function called `name`.
    pub fn function(&self, name: &str) -> Result<&Symbol<Signature>> {
        match self.get(name) {
            Some(Item::Function(function)) => Ok(function),
            _ => Err(self.missing(name, "function")),
        }
    }

    /// The global variable called `name`.
    pub fn global(&self, name: &str) -> Result<&Symbol<Type>> {
        match self.get(name) {
            Some(Item::Global(global)) => Ok(global),
            _ => Err(self.missing(name, "global")),
        }
    }

    /// The constant called `name`.
    pub fn constant(&self, name: &str) -> Result<&Constant> {
        match self.get(name) {
            Some(Item::Constant(constant)) => Ok(constant),
            _ => Err(self.missing(name, "constant")),
        }
    }

    /// Why `name` does not give what is `wanted`.
    pub(crate) fn missing(&self, name: &str, wanted: &str) -> crate::error::Error {
        match (self.get(name), self.passed_over.get(name)) {
            (Some(Item::Refused(reason)), _) | (None, Some(reason)) => {
                error!(Unsupported, "`{name}` cannot be used: {reason}")
            }
            (Some(_), _) => error!(NotFound, "`{name}` is not a {wanted}"),
            (None, None) => error!(NotFound, "no {wanted} is called `{name}`"),
        }
    }
}
