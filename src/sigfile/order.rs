//! Finds an order in which to define types and constants, whatever order they were written in.
//!
//! Each definition waits on the first name that it lacks, and is woken when that name changes. So
//! each mention is looked at a fixed number of times, and a long chain takes no stack.

use foldhash::{HashMap, HashSet};

use super::entry::{Definition, Form};
use super::scan::{self, Mention};
use crate::types::{self, Kind, Name, Scope};

pub(super) struct Order<'a, 'e> {
    definitions: &'e [Definition<'a>],
    /// For each definition, the mentions that have not been found ready, the next one last.
    needs: Vec<Vec<Mention<'a>>>,
    /// The definitions still to come, by name and by whether that is a tag.
    unmade: HashMap<(&'a str, bool), usize>,
    waiting: HashMap<Name, Vec<usize>>,
    to_check: Vec<usize>,
    /// Every definition before this one is made.
    first_unmade: usize,
}

fn key<'a>(definition: &Definition<'a>) -> (&'a str, bool) {
    (definition.name, matches!(definition.form, Form::Tag(_)))
}

impl<'a, 'e> Order<'a, 'e> {
    pub fn new(definitions: &'e [Definition<'a>]) -> Self {
        let needs = |definition: &Definition<'a>| {
            let mut mentions = match definition.form {
                Form::Constant => {
                    scan::c_identifiers(definition.text).map(|name| Mention { name, by_value: true }).collect()
                }
                _ => scan::mentions(definition.text),
            };
            mentions.reverse();
            mentions
        };
        Self {
            definitions,
            needs: definitions.iter().map(needs).collect(),
            unmade: definitions.iter().enumerate().map(|(index, definition)| (key(definition), index)).collect(),
            waiting: HashMap::default(),
            to_check: (0..definitions.len()).rev().collect(),
            first_unmade: 0,
        }
    }

    /// A definition that lacks nothing.
    pub fn next_ready(&mut self, scope: &Scope) -> Option<usize> {
        while let Some(index) = self.to_check.pop() {
            match self.lacking(index, scope) {
                _ if self.is_made(index) => {}
                Some((name, _)) => self.waiting.entry(name).or_default().push(index),
                None => return Some(index),
            }
        }
        None
    }

    fn is_made(&self, index: usize) -> bool {
        !self.unmade.contains_key(&key(&self.definitions[index]))
    }

    pub fn made(&mut self, index: usize) {
        self.unmade.remove(&key(&self.definitions[index]));
        self.wake(self.definitions[index].name);
    }

    /// Has those that wait on `name` looked at again.
    pub fn wake(&mut self, name: &str) {
        self.to_check.extend(self.waiting.remove(name).into_iter().flatten().rev());
    }

    /// When nothing is ready: the definition that holds the others up, and whether it needs itself.
    pub fn stuck(&mut self, scope: &Scope) -> Option<(usize, bool)> {
        self.first_unmade = (self.first_unmade..self.definitions.len()).find(|index| !self.is_made(*index))?;
        let (mut index, mut met) = (self.first_unmade, HashSet::default());
        while met.insert(index) {
            match self.lacking(index, scope) {
                Some((_, Some(awaited))) => index = awaited,
                _ => return Some((index, false)),
            }
        }
        Some((index, true))
    }

    /// The first name that a definition must wait on, and the definition that will supply it.
    fn lacking(&mut self, index: usize, scope: &Scope) -> Option<(Name, Option<usize>)> {
        while let Some(mention) = self.needs[index].last() {
            if let Some(lacking) = self.lacks(index, mention, scope) {
                return Some(lacking);
            }
            self.needs[index].pop();
        }
        None
    }

    fn lacks(&self, index: usize, mention: &Mention<'a>, scope: &Scope) -> Option<(Name, Option<usize>)> {
        let named = scope.named_type(mention.name).ok();
        let is_constant = self.definitions[index].form == Form::Constant;
        // In `type tm = $tm` the second name is the tag.
        if let Some(&other) = self.unmade.get(&(mention.name, false))
            && (is_constant || self.definitions[other].form == Form::Typedef)
            && (other != index || named.is_none())
        {
            return Some((mention.name.into(), Some(other)));
        }
        let Some(named) = named else {
            // The other words of a constant may be C's own.
            return (!is_constant).then(|| (mention.name.into(), None));
        };
        let Kind::Tag(tag) = named.kind() else { return None };
        let awaited = self.unmade.get(&(&**tag.name(), true)).copied();
        let is_missing = mention.by_value && matches!(named.definition(), types::Definition::Missing);
        (is_missing && (!is_constant || awaited.is_some())).then(|| (tag.name().clone(), awaited))
    }
}
