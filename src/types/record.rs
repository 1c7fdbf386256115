//! Structs and unions, and their members.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use once_cell::race::OnceBox;

use super::tag::Hold;
use super::ty::checked_align;
use super::{Kind, Length, Name, Rank, Scalar, Type, layout};
use crate::error::{Result, error};
use crate::target::Target;

/// Up to this many members, a search by name is quicker than an index.
const SEARCHED_IN_ORDER: usize = 8;

/// Struct or union.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RecordKind {
    /// Members follow each other.
    Struct,
    /// Members overlap.
    Union,
}

/// Where a bitfield lies, from its member's [`offset`](Member::offset).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Bits {
    /// The bits of the first byte that come before it, 0 to 7. They are that byte's low bits in a
    /// little-endian bitfield, and its high bits in a big-endian one.
    pub skip: u8,
    /// Its width.
    pub width: u8,
}

/// A member of a struct or union. Its offset is set when the record is built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub(super) name: Option<Name>,
    pub(super) ty: Type,
    pub(super) offset: usize,
    pub(super) bits: Option<Bits>,
    pub(super) align: Option<u32>,
    pub(super) packed: bool,
    pub(super) is_padding: bool,
    /// That of its type, kept here to save a conversion a load.
    word: Option<Scalar>,
}

impl Member {
    /// An ordinary member.
    pub fn new(name: Option<Name>, ty: Type) -> Result<Self> {
        let ty = ty.stored()?;
        Ok(Self { word: ty.word(), name, ty, offset: 0, bits: None, align: None, packed: false, is_padding: false })
    }

    /// A bitfield that holds a value, named or not.
    pub fn bitfield(name: Option<Name>, base: Type, width: usize) -> Result<Self> {
        if width == 0 {
            return Err(error!(Signature, "a bitfield of width 0 only closes the unit, and cannot have a name"));
        }
        Ok(Self { name, is_padding: false, ..Self::padding(base, width)? })
    }

    /// C's unnamed bitfield. It holds no value, and a width of 0 closes the unit.
    pub fn padding(base: Type, width: usize) -> Result<Self> {
        let member = Self::new(None, base)?;
        let room = match member.ty.kind() {
            Kind::Int(int) if int.rank == Rank::Bool => 1,
            Kind::Int(_) | Kind::Enum(_) => member.ty.size() * 8,
            _ => return Err(error!(Signature, "a bitfield's type is an integer")),
        };
        if width > room {
            return Err(error!(Signature, "a bitfield of {width} bits does not fit its type of {room}"));
        }
        Ok(Self { bits: Some(Bits { skip: 0, width: width as u8 }), is_padding: true, ..member })
    }

    /// Aligns it to at least `align` bytes, as `aligned` on a member does.
    pub fn aligned(self, align: usize) -> Result<Self> {
        Ok(Self { align: self.align.max(Some(checked_align(align)?)), ..self })
    }

    /// Packs it, as `packed` on a member does.
    #[must_use]
    pub fn packed(self) -> Self {
        Self { packed: true, ..self }
    }

    /// Its name.
    #[inline]
    pub fn name(&self) -> Option<&Name> {
        self.name.as_ref()
    }

    /// Its type. For a bitfield, the base type.
    #[inline]
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    #[inline(always)]
    pub(crate) fn word(&self) -> Option<Scalar> {
        self.word
    }

    /// The offset of its first byte.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Its bits, if it is a bitfield.
    #[inline]
    pub fn bits(&self) -> Option<Bits> {
        self.bits
    }

    /// The bytes that it touches, from its offset.
    #[inline]
    pub fn extent(&self) -> usize {
        self.bits.map_or(self.ty.size(), |bits| (usize::from(bits.skip) + usize::from(bits.width)).div_ceil(8))
    }

    /// The alignment asked for with [`aligned`](Self::aligned).
    pub fn requested_align(&self) -> Option<usize> {
        self.align.map(|align| align as usize)
    }

    /// Whether it was packed with [`packed`](Self::packed).
    pub fn is_packed(&self) -> bool {
        self.packed
    }

    /// Whether it is C's unnamed bitfield.
    pub fn is_padding(&self) -> bool {
        self.is_padding
    }

    /// Its record, if it is an unnamed member of an unnamed struct or union type.
    /// That record's names count as its parent's.
    #[inline]
    pub fn transparent(&self) -> Option<&Record> {
        match self.ty.kind() {
            Kind::Record(record) if self.name.is_none() && record.name().is_none() => Some(record),
            _ => None,
        }
    }
}

/// What is written on a record, as opposed to in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Attributes {
    pub kind: RecordKind,
    pub tag: Option<Name>,
    pub alias: Option<Name>,
    pub packed: bool,
    pub pack: Option<usize>,
    pub align: Option<usize>,
    pub microsoft: bool,
    pub transparent_union: bool,
}

/// A struct or union, laid out.
pub struct Record {
    pub(super) attributes: Attributes,
    members: Box<[Member]>,
    /// Each unnamed bitfield, with the index of the member that follows it.
    padding: Box<[(usize, Member)]>,
    /// The alignment that Microsoft's rules let no packing take from it.
    pub(super) firm_align: usize,
    is_plain: bool,
    all_named: bool,
    /// For each name, the member that has it or holds it transparently.
    index: OnceBox<HashMap<Name, usize>>,
}

impl Record {
    /// Struct or union.
    #[inline]
    pub fn kind(&self) -> RecordKind {
        self.attributes.kind
    }

    /// Whether it is a struct with no bitfield, so that each member has bytes of its own.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// Whether each member has a name, or is transparent and has members that do.
    #[inline]
    pub(crate) fn all_named(&self) -> bool {
        self.all_named
    }

    /// The name after `struct` or `union`, or after `$`.
    pub fn tag(&self) -> Option<&Name> {
        self.attributes.tag.as_ref()
    }

    /// Its tag, or else the typedef name that it was defined under.
    #[inline]
    pub fn name(&self) -> Option<&Name> {
        self.attributes.tag.as_ref().or(self.attributes.alias.as_ref())
    }

    /// The members that hold values, in order.
    #[inline]
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The members as they were declared, unnamed bitfields included.
    pub fn declared(&self) -> impl Iterator<Item = &Member> {
        let (mut next, mut padding) = (0, self.padding.iter().peekable());
        std::iter::from_fn(move || match padding.next_if(|(before, _)| *before == next) {
            Some((_, member)) => Some(member),
            None => self.members.get(next).inspect(|_| next += 1),
        })
    }

    /// The index of the member that has `name`, or that holds it transparently.
    pub fn position(&self, name: &str) -> Option<usize> {
        if self.members.len() <= SEARCHED_IN_ORDER {
            // Names are short, so a loop in place beats a call to compare them.
            return self.members.iter().position(|member| match &member.name {
                Some(own) => own.len() == name.len() && own.bytes().zip(name.bytes()).all(|(a, b)| a == b),
                None => member.transparent().is_some_and(|inner| inner.position(name).is_some()),
            });
        }
        let index = self.index.get_or_init(|| {
            let mut index = HashMap::default();
            for (position, member) in self.members.iter().enumerate() {
                for_each_name(member, &mut |name| _ = index.insert(name.clone(), position));
            }
            Box::new(index)
        });
        index.get(name).copied()
    }

    /// The member called `name`, looked for in transparent members too, and its offset in this record.
    pub fn find(&self, name: &str) -> Option<(&Member, usize)> {
        let member = &self.members[self.position(name)?];
        match member.transparent() {
            Some(inner) => inner.find(name).map(|(found, offset)| (found, member.offset + offset)),
            None => Some((member, member.offset)),
        }
    }

    /// A builder that has all of this record but its names.
    pub(crate) fn builder(&self, target: Target) -> RecordBuilder {
        let attributes = Attributes { tag: None, alias: None, ..self.attributes };
        RecordBuilder { attributes, members: self.declared().cloned().collect(), target }
    }

    /// Whether it has the `packed` attribute.
    pub fn is_packed(&self) -> bool {
        self.attributes.packed
    }

    /// The `#pragma pack` that it was defined under.
    pub fn pack(&self) -> Option<usize> {
        self.attributes.pack
    }

    /// The alignment asked for with `aligned`.
    pub fn requested_align(&self) -> Option<usize> {
        self.attributes.align
    }

    /// Whether Microsoft's rules lay it out.
    pub fn is_microsoft(&self) -> bool {
        self.attributes.microsoft
    }

    /// Whether it is a `transparent_union`, which as an argument is passed as its first member.
    pub fn is_transparent_union(&self) -> bool {
        self.attributes.transparent_union
    }
}

impl std::fmt::Debug for Record {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.name() {
            Some(name) => write!(f, "${name}"),
            None => f.debug_list().entries(self.declared()).finish(),
        }
    }
}

fn for_each_name<'a>(member: &'a Member, visit: &mut impl FnMut(&'a Name)) {
    match (&member.name, member.transparent()) {
        (Some(name), _) => visit(name),
        (None, Some(inner)) => inner.members.iter().for_each(|member| for_each_name(member, visit)),
        (None, None) => {}
    }
}

/// Builds a struct or union.
#[must_use]
pub struct RecordBuilder {
    attributes: Attributes,
    members: Vec<Member>,
    target: Target,
}

impl RecordBuilder {
    /// Starts a struct or union with no members.
    pub fn new(kind: RecordKind, target: Target) -> Self {
        let attributes = Attributes {
            kind,
            tag: None,
            alias: None,
            packed: false,
            pack: None,
            align: None,
            microsoft: target.model().microsoft_records,
            transparent_union: false,
        };
        Self { attributes, members: Vec::new(), target }
    }

    /// Starts a struct.
    pub fn structure(target: Target) -> Self {
        Self::new(RecordKind::Struct, target)
    }

    /// Adds members.
    pub fn members(mut self, members: impl IntoIterator<Item = Member>) -> Self {
        self.members.extend(members);
        self
    }

    /// Adds one ordinary member.
    pub fn member(self, name: &str, ty: Type) -> Result<Self> {
        Ok(self.members([Member::new(Some(name.into()), ty)?]))
    }

    /// Gives it a tag.
    pub fn tag(mut self, name: Name) -> Self {
        self.attributes.tag = Some(name);
        self
    }

    /// Gives it the name of the typedef that defines it.
    pub fn alias(mut self, name: Name) -> Self {
        self.attributes.alias = Some(name);
        self
    }

    /// `!`: the `packed` attribute.
    pub fn packed(mut self) -> Self {
        self.attributes.packed = true;
        self
    }

    /// `!N`: `#pragma pack(N)`.
    pub fn pack(mut self, max_align: usize) -> Self {
        self.attributes.pack = Some(max_align);
        self
    }

    /// `@N`: the `aligned` attribute.
    pub fn aligned(mut self, align: usize) -> Self {
        self.attributes.align = Some(align);
        self
    }

    /// The `ms_struct` attribute, or with `false`, `gcc_struct`.
    pub fn microsoft(mut self, microsoft: bool) -> Self {
        self.attributes.microsoft = microsoft;
        self
    }

    /// The `transparent_union` attribute.
    pub fn transparent_union(mut self) -> Self {
        self.attributes.transparent_union = true;
        self
    }

    /// Checks the members and lays them out.
    pub fn build(mut self) -> Result<Type> {
        self.check()?;
        let outline = layout::place_members(&self.attributes, &mut self.members, self.target)?;
        let (mut hold, mut depth) = (Hold::default(), 0);
        let (mut members, mut padding) = (Vec::with_capacity(self.members.len()), Vec::new());
        for mut member in self.members {
            hold.adopt(&mut member.ty.hold);
            depth = depth.max(member.ty.depth());
            if member.is_padding { padding.push((members.len(), member)) } else { members.push(member) }
        }
        let has_names = |inner: &Record| !inner.members.is_empty() && inner.all_named;
        let record = Record {
            is_plain: self.attributes.kind == RecordKind::Struct && members.iter().all(|it| it.bits.is_none()),
            all_named: members.iter().all(|it| it.name.is_some() || it.transparent().is_some_and(has_names)),
            attributes: self.attributes,
            members: members.into(),
            padding: padding.into(),
            firm_align: outline.firm_align,
            index: OnceBox::new(),
        };
        Type::assemble(Kind::Record(Arc::new(record)), outline.size, outline.align, self.target, hold)
            .edited(|node| node.natural_align = outline.natural_align as u32)
            .above(depth)
    }

    fn check(&self) -> Result<()> {
        self.attributes.align.map(checked_align).transpose()?;
        if let Some(pack) = self.attributes.pack.filter(|pack| !matches!(pack, 1 | 2 | 4 | 8 | 16)) {
            return Err(error!(Signature, "packing is 1, 2, 4, 8 or 16, not {pack}"));
        }
        let (mut names, mut repeated) = (HashSet::default(), None);
        for (index, member) in self.members.iter().enumerate() {
            if member.ty.target() != self.target {
                return Err(error!(Signature, "a member is laid out for {}, not {}", member.ty.target(), self.target));
            }
            let open = matches!(member.ty.kind(), Kind::Array(array) if !matches!(array.length, Length::Fixed(_)));
            if open && (self.attributes.kind == RecordKind::Union || index + 1 < self.members.len()) {
                return Err(error!(Signature, "an array with no length must be the last member of a struct"));
            }
            for_each_name(member, &mut |name| repeated = repeated.or(names.replace(&**name)));
        }
        repeated.map_or(Ok(()), |name| Err(error!(Signature, "two members are called `{name}`")))
    }
}
