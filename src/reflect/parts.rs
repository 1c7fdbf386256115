//! The reflections that a reflection leads to.

use super::{Reflection, Role, counted};
use crate::types::{self, Constant, Kind, Length, Member, Name, Qualifiers, Record, Signature, Storage, Type};

/// Picks a member, an argument or an enum's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key<'a> {
    /// By position, from 0.
    Index(usize),
    /// The first of that name.
    Name(&'a str),
}

impl From<usize> for Key<'_> {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl<'a> From<&'a str> for Key<'a> {
    fn from(name: &'a str) -> Self {
        Self::Name(name)
    }
}

impl Reflection {
    /// What a pointer or reference points to, or an array's element.
    pub fn element_type(&self) -> Option<Self> {
        let target = self.ty.target();
        let element = match self.kind()? {
            Kind::Pointer(to) | Kind::Reference { to, .. } => to.clone(),
            Kind::Array(array) | Kind::Vector(array) => array.element.clone(),
            Kind::Complex(float) => Type::float(float.precision, float.order, target).ok()?,
            Kind::Address(address) if address.role == types::Role::Code => {
                Type::function(Signature::builder(target).build().ok()?)
            }
            Kind::Address(_) => Type::void(target),
            Kind::Text(text) if text.storage == Storage::Buffer => Type::void(target),
            Kind::Text(text) => {
                let unit = || Type::int(text.unit.int(target), target);
                let qualifiers = Qualifiers { is_const: text.storage == Storage::Lent, ..Qualifiers::default() };
                counted(text, Length::Flexible, &self.ty).unwrap_or_else(unit).qualified(qualifiers)
            }
            _ => return None,
        };
        Some(Self::of(element))
    }

    /// The type of a member, argument or constant, or the integer that stores an enum.
    pub fn value_type(&self) -> Option<Self> {
        match self.kind() {
            Some(Kind::Enum(enumeration)) => Some(Self::of(Type::int(enumeration.base, self.ty.target()))),
            Some(_) => None,
            None => Some(self.ty.reflect()),
        }
    }

    /// A function's result.
    pub fn return_type(&self) -> Option<Self> {
        Some(self.signature()?.result().reflect())
    }

    fn record(&self) -> Option<&Record> {
        match self.kind()? {
            Kind::Record(record) | Kind::BitGroup { fields: record, .. } => Some(record),
            _ => None,
        }
    }

    fn of_member(member: &Member, offset: usize) -> Self {
        let role = match member.transparent() {
            Some(_) => Role::Transparent { offset },
            None => Role::Member { offset, bits: member.bits() },
        };
        Self { ty: member.ty().clone(), name: member.name().cloned(), role }
    }

    /// The members of a struct or union, in order: fields, bitfields, and
    /// [transparent](Self::is_transparent) structs and unions. Padding is left out.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator {
        self.record().map_or(&[][..], Record::members).iter().map(|member| Self::of_member(member, member.offset()))
    }

    /// One of [`members`](Self::members).
    pub fn member<'k>(&self, key: impl Into<Key<'k>>) -> Option<Self> {
        let record = self.record()?;
        let member = match key.into() {
            Key::Index(index) => record.members().get(index),
            Key::Name(name) => record.members().get(record.position(name)?).filter(|member| member.name().is_some()),
        }?;
        Some(Self::of_member(member, member.offset()))
    }

    /// The member that C would find by `name`, within transparent members too. Its offset is from
    /// the start of this struct or union.
    pub fn find(&self, name: &str) -> Option<Self> {
        self.record()?.find(name).map(|(member, offset)| Self::of_member(member, offset))
    }

    /// A function's arguments, in order. An array is the pointer that C passes.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator {
        let params = self.signature().map_or(&[][..], Signature::params);
        params.iter().enumerate().map(|(index, param)| Self::of_argument(index, param))
    }

    /// One of [`arguments`](Self::arguments).
    pub fn argument<'k>(&self, key: impl Into<Key<'k>>) -> Option<Self> {
        let params = self.signature()?.params();
        let index = position(key.into(), params.iter().map(types::Param::name))?;
        Some(Self::of_argument(index, params.get(index)?))
    }

    fn of_argument(index: usize, param: &types::Param) -> Self {
        let decayed = param.ty().decays().then(|| {
            let array = param.ty().reflect();
            array.element_type().unwrap_or(array).ty.pointer().ok()
        });
        let ty = decayed.flatten().unwrap_or_else(|| param.ty().clone());
        Self { ty, name: param.name().cloned(), role: Role::Argument { index } }
    }

    fn enumerators(&self) -> &[(Name, i128)] {
        if let Some(Kind::Enum(enumeration)) = self.kind() { &enumeration.values } else { &[] }
    }

    fn of_enumerator(&self, (name, value): &(Name, i128)) -> Self {
        let target = self.ty.target();
        // As in C, it is an `int` unless it is too large for one.
        let ty = match self.ty.as_int() {
            Some(base) if i32::try_from(*value).is_err() => Type::int(base, target),
            _ => Type::int(types::Int::plain(types::Rank::Int, target), target),
        };
        Self { ty, name: Some(name.clone()), role: Role::Constant(Constant::Int(*value)) }
    }

    /// An enum's constants, in order.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator {
        self.enumerators().iter().map(|enumerator| self.of_enumerator(enumerator))
    }

    /// One of [`values`](Self::values).
    pub fn value<'k>(&self, key: impl Into<Key<'k>>) -> Option<Self> {
        let all = self.enumerators();
        Some(self.of_enumerator(all.get(position(key.into(), all.iter().map(|(name, _)| Some(name)))?)?))
    }
}

fn position<'a>(key: Key<'_>, mut names: impl Iterator<Item = Option<&'a Name>>) -> Option<usize> {
    match key {
        Key::Index(index) => Some(index),
        Key::Name(wanted) => names.position(|name| name.is_some_and(|name| &**name == wanted)),
    }
}
