//! Declarations that are kept apart from their scope until all of them are known to be good.

use std::sync::Arc;

use foldhash::HashMap;

use super::tag::{Definition, Hold};
use super::{Item, Kind, Name, Scope, Tag, TagKind, Type};
use crate::error::Result;
use crate::target::Target;

/// The index of a tag that no scope knows, and so can never be defined.
const DETACHED: usize = usize::MAX;

/// New names on top of a scope, which they hide and do not change.
pub(crate) struct Draft<'s> {
    base: &'s Scope,
    added: Scope,
    definitions: HashMap<usize, Definition>,
}

impl Scope {
    /// Adds all that `write` declares, or nothing if it fails. It must keep no type of the draft.
    pub(crate) fn amend(&mut self, write: impl FnOnce(&mut Draft<'_>) -> Result<()>) -> Result<()> {
        let tags_before = self.definitions.len();
        let mut draft = Draft::over(self);
        if let Err(error) = write(&mut draft) {
            self.definitions.truncate(tags_before);
            return Err(error);
        }
        let mut added = draft.publish();
        for item in added.items.values_mut() {
            if let Item::Global(global) = item
                && let Ok(complete) = global.ty.clone().complete()
            {
                global.ty = complete;
            }
        }
        if !self.constant_types.is_empty() {
            added.items.iter().for_each(|(name, _)| _ = self.constant_types.remove(name));
        }
        self.items.append(added.items);
        self.tags.append(added.tags);
        self.constant_types.extend(added.constant_types);
        self.passed_over.extend(added.passed_over);
        Ok(())
    }
}

impl<'s> Draft<'s> {
    pub fn over(base: &'s Scope) -> Self {
        Self { base, added: Scope::for_target(base.target), definitions: HashMap::default() }
    }

    /// Makes the definitions of tags visible to the types that refer to them, and gives the new names.
    pub fn publish(self) -> Scope {
        for (index, definition) in self.definitions {
            self.base.definitions.set(index, definition);
        }
        self.added
    }

    pub fn base(&self) -> &'s Scope {
        self.base
    }

    /// What this draft alone declares.
    pub fn added(&self) -> &Scope {
        &self.added
    }

    pub fn target(&self) -> Target {
        self.base.target
    }

    pub fn get(&self, name: &str) -> Option<&Item> {
        self.added.get(name).or_else(|| self.base.get(name))
    }

    pub fn define(&mut self, name: Name, item: Item) {
        self.added.insert(name, item);
    }

    /// The C type of the constant `name`, if one was recorded.
    pub fn constant_type(&self, name: &str) -> Option<&Type> {
        let owner = if self.added.get(name).is_some() { &self.added } else { self.base };
        owner.constant_types.get(name)
    }

    pub fn set_constant_type(&mut self, name: Name, ty: Type) {
        self.added.constant_types.insert(name, ty);
    }

    /// Records why `name` is no item.
    pub fn pass_over(&mut self, name: Name, reason: Arc<str>) {
        self.added.passed_over.insert(name, reason);
    }

    pub fn tag(&self, name: &str) -> Option<&Type> {
        self.added.tag(name).or_else(|| self.base.tag(name))
    }

    pub fn declare_tag(&mut self, kind: TagKind, name: Name) -> Type {
        let tag = self.base.new_tag(kind, name.clone());
        self.added.tags.insert(name, tag.clone());
        tag
    }

    /// A tag that has `definition`, and that no name leads to.
    pub fn hidden_tag(&mut self, kind: TagKind, name: Name, definition: Definition) -> Type {
        let tag = self.base.new_tag(kind, name);
        self.define_tag(&tag, definition);
        tag
    }

    /// A tag that stays opaque, and takes no room in the scope.
    pub fn detached_tag(&self, kind: TagKind, name: Name) -> Type {
        Type::assemble(Kind::Tag(Arc::new(Tag { name, kind, index: DETACHED })), 0, 1, self.target(), Hold::default())
    }

    /// Defines a tag of this draft or of its scope.
    pub fn define_tag(&mut self, tag: &Type, definition: Definition) {
        if let Some(index) = self.index_of(tag) {
            self.definitions.insert(index, definition);
        }
    }

    /// What a tag stands for, without the qualifiers of this use of it.
    pub fn definition(&self, tag: &Type) -> Definition {
        match self.index_of(tag).and_then(|index| self.definitions.get(&index)) {
            Some(definition) => definition.clone(),
            None => tag.definition(),
        }
    }

    fn index_of(&self, tag: &Type) -> Option<usize> {
        match tag.kind() {
            Kind::Tag(inner) if tag.belongs_to(&self.base.definitions) => Some(inner.index),
            _ => None,
        }
    }
}
