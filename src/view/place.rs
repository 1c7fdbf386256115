//! Where a part lies within a value. Nothing here touches the value's bytes.

use std::ops::Range;

use super::path::{Path, Step};
use crate::error::{Error, Result, error};
use crate::types::{Array, Bits, Kind, Length, Member, Record, RecordKind, Type};
use crate::value::extent;

/// A part of a value. Every step from a place stays within its [`range`](Self::range).
#[derive(Clone, Copy)]
pub(super) struct Place<'t> {
    pub ty: &'t Type,
    pub offset: usize,
    /// Its member, if it is a bitfield.
    pub bitfield: Option<&'t Member>,
    /// The length of the open array that it ends in. Only the array at the very end of the whole value has any.
    pub open_length: usize,
}

/// The elements of an array.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub length: usize,
    pub stride: usize,
}

/// The members of a struct, a union or a group of bitfields.
#[inline]
pub(super) fn record_of(ty: &Type) -> Option<&Record> {
    match ty.kind() {
        Kind::Record(record) | Kind::BitGroup { fields: record, .. } => Some(record),
        _ => None,
    }
}

impl<'t> Place<'t> {
    #[inline]
    pub fn whole(ty: &'t Type, open_length: usize) -> Self {
        Self { ty, offset: 0, bitfield: None, open_length }
    }

    #[inline]
    pub fn bits(&self) -> Option<Bits> {
        self.bitfield?.bits()
    }

    /// The bytes that it touches.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        let extent = match self.bitfield {
            Some(member) => member.extent(),
            None => extent(self.ty, self.open_length).expect("the length was checked when the whole was made"),
        };
        self.offset..self.offset + extent
    }

    #[inline(always)]
    pub fn resolve(mut self, path: &impl Path) -> Result<Self> {
        for step in path.steps() {
            let step = step.map_err(|error| path.locate(error))?;
            self = self.try_step(step).ok_or_else(move || path.locate(no_such(self.ty, self.open_length, step)))?;
        }
        Ok(self)
    }

    /// The same, for a part that has whole bytes of its own.
    #[inline]
    pub fn resolve_bytes(self, path: &impl Path) -> Result<Self> {
        let place = self.resolve(path)?;
        if place.bitfield.is_some() {
            let error = error!(Value, "a bitfield has no bytes of its own").with_hint("use `get`, `set` or a field");
            return Err(path.locate(error));
        }
        Ok(place)
    }

    pub fn step(self, step: Step<'_>) -> Result<Self> {
        self.try_step(step).ok_or_else(|| no_such(self.ty, self.open_length, step))
    }

    #[inline(always)]
    fn try_step(self, step: Step<'_>) -> Option<Self> {
        match (step, record_of(self.ty)) {
            (Step::Name(name), Some(record)) => self.named(record, name),
            (Step::Index(index), Some(record)) => self.member(record, index),
            (Step::Index(index), None) => self.elements().and_then(|(first, axis)| {
                (index < axis.length).then(|| Self { offset: first.offset.wrapping_add(index * axis.stride), ..first })
            }),
            _ => None,
        }
    }

    #[inline(always)]
    fn named(mut self, mut record: &'t Record, name: &str) -> Option<Self> {
        loop {
            let index = record.position(name)?;
            self = self.member(record, index)?;
            if record.members()[index].name().is_some() {
                return Some(self);
            }
            record = record_of(self.ty)?;
        }
    }

    /// The member at `index` of `record`, which is this place's own.
    #[inline(always)]
    pub fn member(self, record: &'t Record, index: usize) -> Option<Self> {
        let member = record.members().get(index)?;
        let is_at_end = index + 1 == record.members().len() && record.kind() == RecordKind::Struct;
        Some(Self {
            ty: member.ty(),
            // A column may pass through arrays of no elements, where an offset is never used and has no bound.
            offset: self.offset.wrapping_add(member.offset()),
            bitfield: member.bits().map(|_| member),
            open_length: if is_at_end { self.open_length } else { 0 },
        })
    }

    /// Where the first element would be and how the rest follow, if it is an array or a vector.
    #[inline(always)]
    pub fn elements(self) -> Option<(Self, Axis)> {
        let (Kind::Array(array) | Kind::Vector(array)) = self.ty.kind() else { return None };
        let Array { element, length } = array;
        let length = if let Length::Fixed(length) = length { *length } else { self.open_length };
        Some((Self { offset: self.offset, ..Self::whole(element, 0) }, Axis { length, stride: element.size() }))
    }

    /// Goes down through every dimension, and gives the first of the innermost elements.
    pub fn innermost(mut self, mut each: impl FnMut(Axis)) -> Self {
        while let Some((first, axis)) = self.elements() {
            each(axis);
            self = first;
        }
        self
    }

    /// How many elements or members it has.
    #[inline]
    pub fn parts(self) -> usize {
        match self.elements() {
            Some((_, axis)) => axis.length,
            None => record_of(self.ty).map_or(0, |record| record.members().len()),
        }
    }
}

#[cold]
fn no_such(ty: &Type, open_length: usize, step: Step<'_>) -> Error {
    let place = Place::whole(ty, open_length);
    let (is_record, is_array) = (record_of(ty).is_some(), place.elements().is_some());
    match step {
        Step::Index(index) if is_record || is_array => {
            let parts = if is_record { "members" } else { "elements" };
            error!(Bounds, "index {index} is past the end of {} {parts}", place.parts())
        }
        Step::Each if is_array => error!(Signature, "`[]` means every element, which only a column can take"),
        Step::Name(name) if is_record => error!(NotFound, "no member is called `{name}`").with_hint(names(ty)),
        Step::Name(name) if is_array => {
            error!(NotFound, "an array has no member `{name}`").with_hint("give an index first, or take a column")
        }
        _ if ty.is_pointer() => error!(NotFound, "a path does not go through a pointer").with_hint("`follow` it first"),
        Step::Name(name) => error!(NotFound, "{} has no member `{name}`", describe(ty)),
        _ => error!(NotFound, "{} has no elements", describe(ty)),
    }
}

fn names(ty: &Type) -> String {
    const SHOWN: usize = 16;
    let members = record_of(ty).map_or(&[][..], Record::members);
    let mut names: Vec<&str> = members.iter().filter_map(|member| Some(&**member.name()?)).take(SHOWN + 1).collect();
    if let Some(extra) = names.get_mut(SHOWN) {
        *extra = "and more";
    }
    if names.is_empty() { "use an index".into() } else { format!("there are {}", names.join(", ")) }
}

/// A few words for `ty`, however large it is.
pub(super) fn describe(ty: &Type) -> String {
    match ty.kind() {
        Kind::Record(record) if record.kind() == RecordKind::Union => "a union".into(),
        Kind::Record(_) => "a struct".into(),
        Kind::Array(_) => "an array".into(),
        Kind::Pointer(_) | Kind::Reference { .. } => "a pointer".into(),
        _ => format!("`{ty}`"),
    }
}
