//! Putting lists and named members in a place.

use smallvec::SmallVec;

use super::super::aggregate::is_called;
use super::super::arena::no_memory;
use super::super::word::Range;
use super::super::{memory, survey};
use super::{Mode, Place, Site, State};
use crate::error::{Error, Result, error};
use crate::types::{Int, Kind, Member, Rank, Record, RecordKind, Text, Type};

/// Which bits of a union have been decided.
type Known = SmallVec<[u8; 64]>;

/// A whole struct in which each member has bytes of its own, and one site for each of them in turn.
struct Plain<'p, 'v> {
    members: &'p [Member],
    start: *mut u8,
    state: State,
    site: Site<'p, 'v>,
}

impl<'v> Plain<'_, 'v> {
    #[inline(always)]
    fn place(&mut self, index: usize) -> Place<'_, 'v> {
        let (ty, offset) = (self.members[index].ty(), self.members[index].offset());
        // SAFETY: the member lies within the struct's bytes, which only the site refers to, and its
        // range is that of its type.
        unsafe {
            self.site.aim(ty, std::slice::from_raw_parts_mut(self.start.add(offset), ty.size()), self.state);
            self.site.place_taking(Range::of(self.members[index].word()))
        }
    }
}

impl<'p, 'v> Site<'p, 'v> {
    #[inline(never)]
    pub fn list<T>(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        mut write: impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let Some(mut plain) = self.plain().filter(|plain| plain.members.len() == items.len()) else {
            return self.other_list(&mut { items }, &mut write);
        };
        for (item, index) in items.zip(0..plain.members.len()) {
            write(item, plain.place(index)).map_err(|error| in_member(error, &plain.members[index], index))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn plain(&mut self) -> Option<Plain<'_, 'v>> {
        let Kind::Record(record) = self.ty.kind() else { return None };
        if !(record.is_plain() && self.known.is_none() && self.length == 0 && !self.state.is(Mode::Measuring)) {
            return None;
        }
        let (start, state) = (self.bytes.as_mut_ptr(), self.state.deeper()?);
        Some(Plain {
            members: record.members(),
            start,
            state,
            site: Site::new(self.ty, &mut [], self.arena, Mode::Call),
        })
    }

    #[inline(never)]
    fn other_list<T>(
        &mut self,
        items: &mut impl ExactSizeIterator<Item = T>,
        write: &mut impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let given = items.len();
        if let Some(to) = self.referent() {
            let length =
                if let Kind::Array(_) = to.kind() { survey::open_array(to).map_or(0, |_| given) } else { self.length };
            return self.behind(length, true, |site| site.other_list(items, write));
        }
        match self.ty.kind() {
            Kind::Array(_) if self.state.is(Mode::Measuring) => self.answer_length(given),
            Kind::Record(record) if self.state.is(Mode::Measuring) => {
                let last = record.members().last().zip(items.nth(record.members().len().wrapping_sub(1)));
                last.map_or(Ok(()), |(member, item)| write(item, Site { ty: member.ty(), ..self.reborrow() }.place()))
            }
            Kind::Record(record) | Kind::BitGroup { fields: record, .. } => {
                let mut known = Known::new();
                let site = self.reborrow();
                let mut site = if record.kind() == RecordKind::Union { site.in_union(&mut known)? } else { site };
                site.members_in_order(record, items, write)
            }
            Kind::Array(array) | Kind::Vector(array) => {
                let count = survey::count(array, self.length);
                self.elements(&array.element, count, items, write)
            }
            Kind::Complex(number) => {
                let part = Type::float(number.precision, number.order, self.ty.target())?;
                self.elements(&part, 2, items, write)
            }
            Kind::Text(text) if self.takes_units(text) => self.units(text, items, write),
            _ => self.refuse("a list", None),
        }
    }

    fn members_in_order<T>(
        &mut self,
        record: &Record,
        items: &mut impl ExactSizeIterator<Item = T>,
        write: &mut impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let members = record.members();
        if items.len() != members.len() {
            self.check_short_list(record, items.len())?;
        }
        self.state = self.deeper()?;
        for (index, (member, item)) in members.iter().zip(items).enumerate() {
            write(item, self.member(record, index).place()).map_err(|error| in_member(error, member, index))?;
        }
        Ok(())
    }

    #[cold]
    fn check_short_list(&self, record: &Record, given: usize) -> Result<()> {
        let count = record.members().len();
        if given + 1 == count && may_be_left_out(&record.members()[given], self.length) {
            return Ok(());
        }
        let error = error!(Value, "expected {count} {}, not {given}", if count == 1 { "member" } else { "members" });
        Err(match record.kind() {
            RecordKind::Union => error.with_hint("give one member of a union by its name, or by its index as a name"),
            RecordKind::Struct => error,
        })
    }

    fn elements<T>(
        &mut self,
        ty: &Type,
        count: usize,
        items: &mut impl ExactSizeIterator<Item = T>,
        write: &mut impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        if items.len() != count {
            return Err(error!(
                Value,
                "expected {count} {}, not {}",
                if count == 1 { "element" } else { "elements" },
                items.len()
            ));
        }
        let (state, size) = (self.deeper()?, ty.size());
        for (index, item) in (0..count).zip(items) {
            write(item, self.part(ty, index * size, size, state).place()).map_err(|error| error.in_element(index))?;
        }
        Ok(())
    }

    fn units<T>(
        &mut self,
        text: &Text,
        items: &mut impl ExactSizeIterator<Item = T>,
        write: &mut impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let (target, count) = (self.ty.target(), items.len());
        let size = text.unit.size(target);
        let unit = Type::int(Int::with_sign(Rank::of_size(size).unwrap_or(Rank::Bits8), false, target), target);
        let mut units = memory::zeros(count.checked_mul(size).ok_or_else(|| no_memory(usize::MAX))?)?;
        Site::new(&unit, &mut units, self.arena, Mode::Memory).elements(&unit, count, items, write)?;
        self.put_units(text, &units)
    }

    #[inline(never)]
    pub fn members<N: AsRef<str>, T>(
        &mut self,
        given: impl Iterator<Item = (N, T)>,
        mut write: impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let Some(mut plain) = self.plain() else { return self.other_members(given, 0, &mut write) };
        // They mostly come in order, and then need no search.
        let (mut given, mut index) = (given.fuse(), 0);
        let stray = loop {
            match (given.next(), plain.members.get(index)) {
                (None, None) => return Ok(()),
                (Some((name, item)), Some(member)) if is_called(member, name.as_ref().as_bytes()) => {
                    write(item, plain.place(index)).map_err(|error| error.in_member(name.as_ref()))?;
                }
                (stray, _) => break stray,
            }
            index += 1;
        };
        self.other_members(stray.into_iter().chain(given), index, &mut write)
    }

    /// Writes the rest, once the first `written` members have come in order.
    // It is in parts to keep each frame small, since a chain of `r` members recurses through it.
    #[inline(never)]
    fn other_members<N: AsRef<str>, T>(
        &mut self,
        mut given: impl Iterator<Item = (N, T)>,
        written: usize,
        write: &mut impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let (Kind::Record(record) | Kind::BitGroup { fields: record, .. }) = self.ty.kind() else {
            return self.otherwise("named members", None, |site| site.other_members(given, 0, write));
        };
        match self.state.is(Mode::Measuring) {
            true => self.measure_named(record, &mut given, write),
            false => self.named_in_any_order(record, written, given, write),
        }
    }

    fn measure_named<N: AsRef<str>, T>(
        &mut self,
        record: &'p Record,
        given: &mut impl Iterator<Item = (N, T)>,
        write: &mut impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let is_open = |name: &str| record.find(name).filter(|(member, _)| survey::open_array(member.ty()).is_some());
        let open = given.filter_map(|(name, item)| Some((is_open(name.as_ref())?, item))).max_by_key(|found| found.0.1);
        open.map_or(Ok(()), |((member, _), item)| write(item, Site { ty: member.ty(), ..self.reborrow() }.place()))
    }

    fn named_in_any_order<N: AsRef<str>, T>(
        &mut self,
        record: &Record,
        written: usize,
        given: impl Iterator<Item = (N, T)>,
        write: &mut impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        self.state = self.deeper()?;
        let (mut known, mut seen) = (Known::new(), SmallVec::<[*const Member; 16]>::new());
        seen.extend(record.members()[..written].iter().map(std::ptr::from_ref));
        for (name, item) in given {
            let name = name.as_ref();
            let (member, mut site) = self.reborrow().find(record, name, &mut known)?;
            seen.push(member);
            write(item, site.place()).map_err(|error| error.in_member(name))?;
        }
        check_given(record, &mut seen, self.length)
    }

    #[inline(always)]
    fn reborrow(&mut self) -> Site<'_, 'v> {
        Site { bytes: self.bytes, known: self.known.as_deref_mut(), arena: self.arena, ..*self }
    }

    #[inline(always)]
    fn part<'q>(&'q mut self, ty: &'q Type, offset: usize, size: usize, state: State) -> Site<'q, 'v> {
        let known = self.known.as_deref_mut().map(|known| &mut known[offset..offset + size]);
        Site { ty, bytes: &mut self.bytes[offset..offset + size], known, arena: self.arena, length: 0, state, ..*self }
    }

    #[inline(always)]
    fn member<'q>(&'q mut self, record: &'q Record, index: usize) -> Site<'q, 'v> {
        self.reborrow().into_member(record, index)
    }
}

impl<'p, 'v> Site<'p, 'v> {
    #[inline(always)]
    fn into_member(self, record: &'p Record, index: usize) -> Self {
        let member = &record.members()[index];
        let (range, length) = memory::span_of(record, index, self.bytes.len(), self.length);
        let known = self.known.map(|known| &mut known[range.clone()]);
        let state = self.state.with_bits(member.bits());
        Site { ty: member.ty(), bytes: &mut self.bytes[range], known, length, state, ..self }
    }

    /// Starts to track which bits are decided, unless an outer union does.
    fn in_union(mut self, known: &'p mut Known) -> Result<Self> {
        if self.known.is_none() {
            if known.is_empty() {
                *known = memory::zeros(self.bytes.len())?;
            }
            self.known = Some(known);
        }
        self.state = self.state.in_mode(Mode::Memory);
        Ok(self)
    }

    /// The member called `name`, which may lie in transparent ones.
    fn find(mut self, mut record: &'p Record, name: &str, known: &'p mut Known) -> Result<(&'p Member, Self)> {
        let Some(mut index) = record.position(name) else {
            let index = name.parse::<usize>().ok().filter(|index| *index < record.members().len());
            let index = index.ok_or_else(|| no_such_member(record, name))?;
            let site = if record.kind() == RecordKind::Union { self.in_union(known)? } else { self };
            return Ok((&record.members()[index], site.into_member(record, index)));
        };
        if passes_union(record, name) {
            self = self.in_union(known)?;
        }
        loop {
            let member = &record.members()[index];
            self = self.into_member(record, index);
            match member.transparent().and_then(|inner| Some((inner, inner.position(name)?))) {
                Some(inner) => (record, index) = inner,
                None => return Ok((member, self)),
            }
        }
    }
}

fn passes_union(record: &Record, name: &str) -> bool {
    let inner = || record.members()[record.position(name)?].transparent();
    record.kind() == RecordKind::Union || inner().is_some_and(|inner| passes_union(inner, name))
}

/// Whether a member has nothing to give: it is an empty flexible array, or an empty struct with no name.
fn may_be_left_out(member: &Member, length: usize) -> bool {
    match member.ty().kind() {
        Kind::Array(_) => length == 0 && survey::open_array(member.ty()).is_some(),
        _ => member.transparent().is_some_and(|inner| inner.members().is_empty()),
    }
}

/// Checks that the members in `seen` make a whole value, and that none is there twice.
#[inline(never)]
fn check_given(record: &Record, seen: &mut [*const Member], length: usize) -> Result<()> {
    seen.sort_unstable();
    let (any, missing) = survey_given(record, seen, length)?;
    match missing {
        Some(_) if !any && record.kind() == RecordKind::Union => Err(error!(Value, "no member of the union is given")),
        Some((Some(name), _)) => Err(error!(Value, "the member `{name}` is missing")),
        Some((None, index)) => Err(error!(Value, "member {index}, which has no name, is missing")
            .with_hint("give the members as a list, in order")),
        None => Ok(()),
    }
}

/// The name and index of a member that should have been given.
type Missing<'r> = Option<(Option<&'r str>, usize)>;

/// Whether any member of `record` is in `seen`, and the first that is missing.
fn survey_given<'r>(record: &'r Record, seen: &[*const Member], length: usize) -> Result<(bool, Missing<'r>)> {
    let (mut any, mut missing, mut missing_from_given) = (false, None, None);
    for (index, member) in record.members().iter().enumerate() {
        let (address, name) = (std::ptr::from_ref(member), member.name().map(|name| &**name));
        let times = seen.partition_point(|seen| *seen <= address) - seen.partition_point(|seen| *seen < address);
        let (given, lacks) = match (times, member.transparent()) {
            (0, Some(inner)) => survey_given(inner, seen, length)?,
            (0, None) => (false, Some((name, index)).filter(|_| !may_be_left_out(member, length))),
            (1, _) => (true, None),
            _ => return Err(in_member(error!(Value, "this member is given twice"), member, index)),
        };
        any |= given;
        missing = missing.or(lacks);
        missing_from_given = missing_from_given.or(lacks.filter(|_| given));
    }
    Ok((any, if any && record.kind() == RecordKind::Union { missing_from_given } else { missing }))
}

#[cold]
fn no_such_member(record: &Record, name: &str) -> Error {
    const SHOWN: usize = 12;
    let names: Vec<&str> =
        record.members().iter().filter_map(|member| Some(&**member.name()?)).take(SHOWN + 1).collect();
    let error = error!(Value, "there is no member `{name}`");
    match names.len() {
        0 => error,
        1..=SHOWN => error.with_hint(format!("the members are {}", names.join(", "))),
        _ => error.with_hint(format!("the members are {}, ...", names[..SHOWN].join(", "))),
    }
}

/// Adds a member to an error's path.
#[cold]
pub(crate) fn in_member(error: Error, member: &Member, index: usize) -> Error {
    match member.name() {
        Some(name) => error.in_member(name),
        None if member.transparent().is_some() && error.path().is_some_and(|path| !path.starts_with('[')) => error,
        None => error.in_element(index),
    }
}
