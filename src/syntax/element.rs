//! An element as it was written, and what it means in each place where it can stand.
//!
//! In `*(...)` nothing tells members from arguments until `->` or `)`, so elements are read first
//! and placed afterwards.

use super::Parser;
use super::modifier::Common;
use crate::error::Result;
use crate::types::{Int, Kind, Length, Member, Name, Param, Role, Type};

pub(super) struct Element<'a> {
    pub name: Option<&'a str>,
    pub body: Body<'a>,
    pub common: Common<'a>,
    /// Its text, without the name.
    pub text: &'a str,
}

pub(super) enum Body<'a> {
    Type(Type),
    Group(Box<Group<'a>>),
}

/// `I{3,5}`.
pub(super) struct Group<'a> {
    pub base: Int,
    pub fields: Vec<Field<'a>>,
}

pub(super) struct Field<'a> {
    pub name: Option<&'a str>,
    pub width: usize,
    pub text: &'a str,
}

impl<'a> Element<'a> {
    /// Its bitfields, if as a member it stands for them.
    pub fn bitfields(&self) -> Option<&Group<'a>> {
        match &self.body {
            Body::Group(group) if self.common.reference.is_none() => Some(group),
            _ => None,
        }
    }
}

impl<'a> Parser<'a> {
    /// The element's type with `@N`, `r` and `o` applied, in that order.
    #[inline]
    fn modified(&self, element: Element<'a>) -> Result<Type> {
        let mut ty = match element.body {
            Body::Type(ty) => ty,
            Body::Group(group) => {
                let fields = self.bitfield_members(&group, None)?;
                self.locate(element.text, Type::bit_group(group.base, fields, self.target))?
            }
        };
        if let Some((align, text)) = element.common.align
            && align > self.locate(element.text, ty.clone().complete())?.align()
        {
            ty = self.locate(text, ty.aligned(align))?;
        }
        match element.common.reference {
            Some((output_only, text)) => self.referred(ty, output_only, text),
            None => Ok(ty),
        }
    }

    fn referred(&self, ty: Type, output_only: bool, text: &str) -> Result<Type> {
        if output_only && matches!(ty.kind(), Kind::Array(array) if array.length == Length::Flexible) {
            let error = self.fault(text, "`o` needs to know the array's length".into());
            return Err(error.with_hint("`[T;N]o` has a fixed length, and `[T;?]o` takes it as its value"));
        }
        self.locate(text, if output_only { ty.output() } else { ty.by_reference() })
    }

    /// What `r` and `o` refer to in a call is its definition. Only a function pointer within a
    /// struct can name one that is still to come.
    #[inline]
    pub(super) fn passed(&self, mut element: Element<'a>) -> Result<Type> {
        if let Body::Type(ty) = &mut element.body
            && matches!(ty.kind(), Kind::Tag(_))
        {
            match ty.clone().complete() {
                Ok(definition) => *ty = definition,
                Err(error) if self.depth == 0 => return Err(self.input.blame(element.text, error)),
                Err(_) => {}
            }
        }
        self.modified(element)
    }

    #[inline]
    pub(super) fn param(&self, element: Element<'a>) -> Result<Param> {
        let (name, text) = (element.name, element.text);
        self.locate(text, Param::new(name.map(Name::from), self.passed(element)?))
    }

    pub(super) fn result(&self, element: Element<'a>) -> Result<Type> {
        if let Some((true, text)) = element.common.reference {
            let error = self.fault(text, "`o` means nothing on a result".into());
            return Err(error.with_hint("`r` follows a returned pointer"));
        }
        self.refuse_roles(&element)?;
        self.passed(element)
    }

    /// The element as a thing in memory: alone, in an array or behind a pointer.
    pub(super) fn stored(&self, element: Element<'a>) -> Result<Type> {
        if let Some((true, text)) = element.common.reference {
            let error = self.fault(text, "`o` means something only on an argument".into());
            return Err(error.with_hint("in a layout, `r` is a pointer to the element"));
        }
        self.refuse_roles(&element)?;
        self.modified(element)
    }

    fn refuse_roles(&self, element: &Element<'a>) -> Result<()> {
        match &element.body {
            Body::Type(ty) if matches!(ty.kind(), Kind::Address(address) if !matches!(address.role, Role::Data | Role::Code | Role::Handle)) =>
            {
                let error = self.fault(element.text, format!("`{}` means something only as an argument", element.text));
                Err(error.with_hint("use `P` for a handle, or `Ip` for an address"))
            }
            _ => Ok(()),
        }
    }

    /// Adds the one member that the element is, or one for each of its bitfields.
    pub(super) fn add_members(&self, mut element: Element<'a>, members: &mut Vec<Member>) -> Result<()> {
        let (first, align) = (members.len(), element.common.align.take());
        let (name, text) = (element.name, element.text);
        match element.bitfields() {
            Some(group) => members.extend(self.bitfield_members(group, name)?),
            None => members.push(self.locate(text, Member::new(name.map(Name::from), self.stored(element)?))?),
        }
        if let Some((align, text)) = align {
            members[first] = self.locate(text, members[first].clone().aligned(align))?;
        }
        Ok(())
    }

    /// `name` stands before the whole group, and can name its only bitfield.
    fn bitfield_members(&self, group: &Group<'a>, name: Option<&'a str>) -> Result<Vec<Member>> {
        if let Some(name) = name
            && !matches!(group.fields[..], [Field { name: None, .. }])
        {
            let error = self.fault(name, "each bitfield is a member of its own, so their group has no name".into());
            return Err(error.with_hint("name each one, as in `Ii{on:1,hue:9}`, or put the group in parentheses"));
        }
        let base = Type::int(group.base, self.target);
        let member = |field: &Field<'a>| match (name.or(field.name), field.width) {
            (Some("_"), width) | (None, width @ 0) => Member::padding(base.clone(), width),
            (name, width) => Member::bitfield(name.map(Name::from), base.clone(), width),
        };
        group.fields.iter().map(|field| self.locate(field.text, member(field))).collect()
    }
}
