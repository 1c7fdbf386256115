//! The values that hold other values.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Value;
use super::owned::Owned;
use crate::types::{Member, Record};

/// The items of a [`Value::List`]. It dereferences to a slice.
#[derive(Clone)]
pub struct List<'a>(Owned, PhantomData<&'a ()>);

impl<'a> From<Vec<Value<'a>>> for List<'a> {
    #[inline]
    fn from(items: Vec<Value<'a>>) -> Self {
        // SAFETY: they are handed out for no longer than `'a`.
        Self(unsafe { Owned::of_items(items, None) }, PhantomData)
    }
}

impl<'a> Deref for List<'a> {
    type Target = [Value<'a>];

    #[inline]
    fn deref(&self) -> &[Value<'a>] {
        self.0.items()
    }
}

impl<'a> IntoIterator for List<'a> {
    type Item = Value<'a>;
    type IntoIter = std::vec::IntoIter<Value<'a>>;

    fn into_iter(self) -> Self::IntoIter {
        let items: Vec<Value<'a>> = self.0.into_items();
        items.into_iter()
    }
}

impl fmt::Debug for List<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

/// The names of a struct's or union's members in order, with those of transparent members in place.
#[derive(Clone)]
pub struct Names<'r> {
    record: &'r Arc<Record>,
    rest: &'r [Member],
    /// What follows each transparent member that has been entered.
    outer: SmallVec<[&'r [Member]; 1]>,
}

impl<'r> Names<'r> {
    /// The names of `record`, unless one of its members has none. Such a record reads as a list.
    #[inline]
    pub fn of(record: &'r Arc<Record>) -> Option<Self> {
        record.all_named().then(|| Self::unchecked(record))
    }

    #[inline]
    fn unchecked(record: &'r Arc<Record>) -> Self {
        Self { record, rest: record.members(), outer: SmallVec::new() }
    }
}

/// Names are short, and a loop beats a call of `memcmp`.
#[inline(always)]
pub(super) fn is_called(member: &Member, given: &[u8]) -> bool {
    member.name().is_some_and(|name| name.len() == given.len() && name.bytes().zip(given).all(|(a, b)| a == *b))
}

impl<'r> Iterator for Names<'r> {
    type Item = &'r str;

    #[inline]
    fn next(&mut self) -> Option<&'r str> {
        loop {
            let Some(member) = self.rest.split_off_first() else {
                self.rest = self.outer.pop()?;
                continue;
            };
            match member.name() {
                Some(name) => return Some(name),
                None => self.outer.push(std::mem::replace(&mut self.rest, member.transparent()?.members())),
            }
        }
    }
}

/// The members of a [`Value::Record`], by name.
#[derive(Clone)]
// Without a record as the source of the names, each value follows its name among the items.
pub struct Members<'a>(Owned, PhantomData<&'a ()>);

impl<'a> Members<'a> {
    #[inline(always)]
    fn new(record: Option<Arc<Record>>, items: Vec<Value<'a>>) -> Self {
        // SAFETY: they are handed out for no longer than `'a`.
        Self(unsafe { Owned::of_items(items, record) }, PhantomData)
    }

    /// One value for each of `names`.
    #[inline(always)]
    pub(super) fn with_names(names: &Names<'_>, values: Vec<Value<'a>>) -> Self {
        Self::new(Some(names.record.clone()), values)
    }

    /// How many members there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.items().len() >> usize::from(self.0.record().is_none())
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values, in order.
    #[inline]
    pub fn values(&self) -> impl ExactSizeIterator<Item = &Value<'a>> {
        let items: &[Value<'a>] = self.0.items();
        let names = usize::from(self.0.record().is_none());
        items.iter().skip(names).step_by(names + 1)
    }

    #[inline]
    pub(super) fn value_at(&self, index: usize) -> Option<&Value<'a>> {
        let items: &[Value<'a>] = self.0.items();
        if self.0.record().is_some() { items.get(index) } else { Some(&items.as_chunks::<2>().0.get(index)?[1]) }
    }

    /// The names and values, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value<'a>)> {
        let mut names = self.0.record().map(Names::unchecked);
        let mut items: &[Value<'a>] = self.0.items();
        std::iter::from_fn(move || {
            let name = match &mut names {
                Some(names) => names.next()?,
                None => name_of(items.split_off_first()?),
            };
            Some((name, items.split_off_first()?))
        })
    }

    /// The member called `name`.
    pub fn get(&self, name: &str) -> Option<&Value<'a>> {
        if let Some(record) = self.0.record().filter(|record| record.members().len() == self.len()) {
            // No transparent member holds several names, so positions agree.
            return self.value_at(record.position(name)?);
        }
        self.iter().find_map(|(found, value)| (found == name).then_some(value))
    }

    /// The items and how many there are for each member, if they have the names of `record`'s own members in order.
    #[inline(always)]
    pub(super) fn in_order_of(&self, record: &Record) -> Option<(&[Value<'a>], usize)> {
        let (items, members): (&[Value<'a>], _) = (self.0.items(), record.members());
        let Some(source) = self.0.record() else {
            let mut pairs = members.iter().zip(items.as_chunks().0);
            return pairs.all(|(member, [name, _])| is_called(member, name_of(name).as_bytes())).then_some((items, 2));
        };
        let agree = |(a, b): (&Member, &Member)| a.name().is_some() && a.name() == b.name();
        (source.members().len() == items.len() && source.members().iter().zip(members).all(agree)).then_some((items, 1))
    }

    pub(super) fn into_owned(self) -> Members<'static> {
        let (record, items): (_, Vec<Value<'a>>) = (self.0.record().cloned(), self.0.into_items());
        Members::new(record, items.into_iter().map(Value::into_owned).collect())
    }
}

/// One of the names among the items of [`Members`].
#[inline(always)]
fn name_of<'v>(item: &'v Value) -> &'v str {
    // SAFETY: `from_iter` made it from a `str`.
    if let Value::Text(name) = item { unsafe { str::from_utf8_unchecked(name) } } else { "" }
}

impl<'a, N: Into<Cow<'a, str>>, V: Into<Value<'a>>> FromIterator<(N, V)> for Members<'a> {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(members: I) -> Self {
        Self::new(None, members.into_iter().flat_map(|(name, value)| [name.into().into(), value.into()]).collect())
    }
}

/// The order of the members does not matter.
impl<'b> PartialEq<Members<'b>> for Members<'_> {
    fn eq(&self, other: &Members<'b>) -> bool {
        fn sorted<'m>(members: &'m Members<'m>) -> Vec<(&'m str, &'m Value<'m>)> {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(name, _)| *name);
            members
        }
        sorted(self) == sorted(other)
    }
}

impl fmt::Debug for Members<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
