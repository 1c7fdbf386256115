//! Tags, and the definitions of structs and unions.

use super::attribute::{Attribute, Attributes};
use super::declarator::{Declared, Place};
use super::fault::{At, Fault, Parsed, fault};
use super::parser::{Parser, Tags, keyword};
use super::pragma::{Packing, Rules};
use super::specifier::{Gathered, Specifiers};
use super::token::{Keyword, Tok, Token};
use crate::target::Target;
use crate::types::{ByteOrder, Definition, Kind, Member, Name, Record, RecordBuilder, RecordKind, TagKind, Type};

/// What is written before the body of a struct, union or enum.
pub(super) struct Head {
    pub kind: TagKind,
    /// The tag, or else the keyword.
    pub token: Token,
    pub name: Option<Name>,
    pub attributes: Attributes,
}

impl Parser<'_, '_> {
    /// A type that starts with `struct`, `union` or `enum`.
    pub fn tagged_type(&mut self, kind: TagKind, so_far: &mut Gathered) -> Parsed<Type> {
        let mut head = self.head(kind)?;
        let base = if kind == TagKind::Enum { self.enum_base()? } else { None };
        if !self.peek().is(b'{') && base.is_none() {
            return self.mention(head);
        }
        if self.tags == Tags::Detached {
            return Err(fault!(head.token, Unsupported, "a type cannot be defined here"));
        }
        let tag = head.name.as_ref().map(|name| self.tag_for(kind, name, head.token, true)).transpose()?;
        let start = self.at;
        let definition = self.nested(|parser| match kind {
            TagKind::Enum => parser.enum_definition(&mut head, base),
            _ => parser.record_definition(&mut head, so_far),
        });
        let definition = match definition {
            Err(fault) if self.lenient => {
                self.at = start;
                self.skip_group(b'{', b'}')?;
                self.attributes(&mut head.attributes)?;
                Err(fault)
            }
            definition => Ok(definition?),
        };
        so_far.is_anonymous = tag.is_none() && kind != TagKind::Enum;
        match tag {
            Some(tag) => self.settle_tag(tag, definition, &head),
            None => self.tolerate(definition),
        }
    }

    fn head(&mut self, kind: TagKind) -> Parsed<Head> {
        let (keyword, mut attributes) = (self.advance(), Attributes::default());
        self.attributes(&mut attributes)?;
        let name = self.eat_kind(Tok::Name);
        Ok(Head { kind, token: name.unwrap_or(keyword), name: name.map(|name| self.name(name)), attributes })
    }

    /// A tag with no body.
    fn mention(&mut self, head: Head) -> Parsed<Type> {
        let Some(name) = &head.name else { return Err(self.expected("a tag or `{`")) };
        let tag = self.tag_for(head.kind, name, head.token, false)?;
        // Clang keeps the attributes of a forward declaration for the definition, and gcc drops them.
        if !head.attributes.is_empty() && !self.follows_gcc() {
            return Err(fault!(
                head.token,
                Unsupported,
                "an attribute that changes a layout belongs on the definition"
            ));
        }
        Ok(if head.kind == TagKind::Enum { self.complete(tag.clone(), head.token).unwrap_or(tag) } else { tag })
    }

    fn tag_for(&mut self, kind: TagKind, name: &Name, token: Token, defining: bool) -> Parsed<Type> {
        let hides = defining && self.tags == Tags::Inner;
        let Some(tag) = (if hides { self.scope.added().tag(name) } else { self.scope.tag(name) }) else {
            return Ok(match self.tags {
                Tags::Detached => self.scope.detached_tag(kind, name.clone()),
                _ => self.scope.declare_tag(kind, name.clone()),
            });
        };
        match tag.kind() {
            Kind::Tag(known) if known.kind() != kind => {
                Err(fault!(token, Signature, "`{name}` was declared as `{} {name}`", keyword(known.kind())))
            }
            _ => Ok(tag.clone()),
        }
    }

    /// Gives `tag` its definition. The same one may come again, as it does from a second header.
    fn settle_tag(&mut self, tag: Type, definition: Parsed<Type>, head: &Head) -> Parsed<Type> {
        let (mut tag, name) = (tag, head.name.clone().unwrap_or_default());
        let definition = match (self.scope.definition(&tag), definition) {
            (Definition::Known(old), definition) => {
                let same = definition.and_then(|new| self.same_type(&old, &new, head.token));
                let fault = match same {
                    Ok(true) => return Ok(if head.kind == TagKind::Enum { old } else { tag }),
                    Ok(false) => {
                        fault!(head.token, Signature, "`{} {name}` already has another definition", keyword(head.kind))
                    }
                    Err(fault) => fault,
                };
                tag = self.scope.declare_tag(head.kind, name);
                Err(fault)
            }
            (_, definition) => definition,
        };
        match definition {
            Ok(ty) => {
                self.scope.define_tag(&tag, Definition::Known(ty.clone()));
                return Ok(if head.kind == TagKind::Enum { ty } else { tag });
            }
            Err(fault) if self.lenient => self.scope.define_tag(&tag, Definition::Refused(self.source.reason(&fault))),
            Err(fault) => return Err(fault),
        }
        Ok(tag)
    }

    fn record_definition(&mut self, head: &mut Head, so_far: &mut Gathered) -> Parsed<Type> {
        let (open, mut members) = (self.at, Vec::new());
        // The first fault is kept until the end, since the later members may define tags and constants.
        let mut refusal = None;
        self.expect(b'{')?;
        while !self.eat(b'}') {
            if self.eat(b';') || self.static_assertion()? {
                continue;
            }
            let specifiers = self.specifiers()?;
            self.member_declarators(&specifiers, &mut members, &mut refusal)?;
        }
        // gcc looks at the pragmas when a struct ends, and clang when it starts.
        let rules = self.pragmas.at(if self.follows_gcc() { self.at - 1 } else { open });
        self.attributes(&mut head.attributes)?;
        refusal.map_or_else(|| self.build_record(head, so_far, members, rules), Err)
    }

    fn member_declarators(
        &mut self,
        specifiers: &Specifiers,
        members: &mut Vec<Member>,
        refusal: &mut Option<Fault>,
    ) -> Parsed<()> {
        loop {
            let declared = self.declarator(specifiers, Place::Declaration)?;
            match self.member(specifiers, declared) {
                Ok(member) => members.extend(member),
                Err(fault) if self.lenient => _ = refusal.get_or_insert(fault),
                Err(fault) => return Err(fault),
            }
            if !self.eat(b',') {
                return if self.peek().is(b'}') { Ok(()) } else { self.expect(b';') };
            }
        }
    }

    fn member(&mut self, specifiers: &Specifiers, declared: Declared) -> Parsed<Option<Member>> {
        let Declared { name, token, ty, attributes, width, .. } = declared;
        attributes.check()?;
        if specifiers.is_typedef {
            return Err(fault!(specifiers.first, Signature, "a typedef cannot be a member"));
        }
        let name = name.map(|name| self.name(name));
        let mut member = match (name, width) {
            (None, None) if specifiers.is_anonymous => {
                let member = Member::new(None, self.complete(ty, token)?).at(token)?;
                // gcc drops the attributes before an anonymous member, though not its `_Alignas`.
                let dropped = |(attribute, _): &(Attribute, Token)| !matches!(attribute, Attribute::AlignedAtLeast(_));
                if let Some(&(_, token)) = attributes.known.iter().find(|known| dropped(known)) {
                    return Err(fault!(
                        token,
                        Unsupported,
                        "compilers disagree on an attribute before an anonymous member"
                    ));
                }
                Ok(member)
            }
            (None, None) => return self.nameless_member(ty, specifiers.first),
            (name, None) => Member::new(name, self.complete(ty, token)?),
            (None, Some(width)) => Member::padding(self.complete(ty, token)?, width?),
            (name, Some(width)) => Member::bitfield(name, self.complete(ty, token)?, width?),
        }
        .at(token)?;
        for &(attribute, token) in &attributes.known {
            match attribute {
                Attribute::Packed => member = member.packed(),
                Attribute::Aligned(align) | Attribute::AlignedAtLeast(align) => {
                    member = member.aligned(align).at(token)?
                }
                _ => {}
            }
        }
        Ok(Some(member))
    }

    /// A type with no declarator. It declares nothing, except that Microsoft's compiler takes any
    /// struct or union for an anonymous member.
    fn nameless_member(&mut self, ty: Type, token: Token) -> Parsed<Option<Member>> {
        match ty.kind() {
            Kind::Tag(_) | Kind::Record(_) if self.target == Target::X86_64Windows => {
                let ty = self.complete(ty, token)?;
                let Kind::Record(record) = ty.kind() else { return Ok(None) };
                let unnamed = self.copy_of(record, token)?.build().and_then(|copy| copy.aligned_like(&ty));
                unnamed.and_then(|ty| Member::new(None, ty)).map(Some).at(token)
            }
            Kind::Tag(_) | Kind::Record(_) | Kind::Enum(_) => Ok(None),
            _ if self.lenient => Ok(None),
            _ => Err(self.expected("the member's name")),
        }
    }

    fn build_record(
        &mut self,
        head: &mut Head,
        so_far: &mut Gathered,
        mut members: Vec<Member>,
        rules: Rules,
    ) -> Parsed<Type> {
        let Head { token, attributes, .. } = head;
        attributes.check()?;
        let kind = if head.kind == TagKind::Union { RecordKind::Union } else { RecordKind::Struct };
        let mut builder = RecordBuilder::new(kind, self.target);
        match (&head.name, so_far.is_typedef) {
            (Some(name), _) => builder = builder.tag(name.clone()),
            (None, true) => builder = self.typedef_name().into_iter().fold(builder, RecordBuilder::alias),
            (None, false) => {}
        }
        match rules.pack {
            Packing::Natural => {}
            Packing::AtMost(align) => builder = builder.pack(align),
            Packing::Unknown => {
                return Err(fault!(*token, Unsupported, "a pragma has set a packing that is not known"));
            }
        }
        if rules.ms_struct && !self.follows_gcc() {
            builder = builder.microsoft(true);
        }
        // `__declspec(align(N)) struct s {...}` aligns the type, and not only what is declared with it.
        let is_declspec = |(attribute, token): &mut (Attribute, Token)| {
            matches!(attribute, Attribute::AlignedAtLeast(_)) && self.text(*token) == "align"
        };
        attributes.known.extend(so_far.attributes.known.extract_if(.., is_declspec));
        if let Some((align, _)) = attributes.type_alignment(1)? {
            builder = builder.aligned(align);
        }
        let mut order = rules.order;
        for &(attribute, token) in &attributes.known {
            match attribute {
                Attribute::Packed => builder = builder.packed(),
                Attribute::Microsoft(microsoft) if self.has_ms_struct() => builder = builder.microsoft(microsoft),
                Attribute::StorageOrder(named) => order = named,
                Attribute::Mode | Attribute::VectorSize(_) => {
                    return Err(fault!(token, Signature, "this attribute does not apply to a struct or union"));
                }
                _ => {}
            }
        }
        if order.is_swapped(self.target) {
            members =
                members.iter().map(|member| self.reordered_member(member, order, *token)).collect::<Parsed<_>>()?;
        }
        let ty = builder.members(members).build().at(*token)?;
        if attributes.has(Attribute::TransparentUnion) { self.made_transparent(ty, *token) } else { Ok(ty) }
    }

    /// gcc for AArch64 ignores `ms_struct` and `gcc_struct`.
    fn has_ms_struct(&self) -> bool {
        self.target != Target::Aarch64Linux
    }

    /// The first name that the typedef being read gives to the very type that has just been defined.
    fn typedef_name(&mut self) -> Option<Name> {
        let start = self.at;
        let name = loop {
            while self.qualifier(&mut Default::default()) {}
            let ends =
                matches!(self.peek_at(1).kind, Tok::Punct(b',' | b';') | Tok::Keyword(Keyword::Attribute) | Tok::End);
            if self.peek().kind == Tok::Name && ends {
                break Some(self.name(self.peek()));
            }
            self.skip_to(b",;{");
            if !self.eat(b',') {
                break None;
            }
        };
        self.at = start;
        name
    }

    fn reordered_member(&mut self, member: &Member, order: ByteOrder, token: Token) -> Parsed<Member> {
        let (name, ty) = (member.name().cloned(), self.reordered(member.ty(), order, token)?);
        let copy = match member.bits() {
            Some(bits) if member.is_padding() => Member::padding(ty, bits.width.into()),
            Some(bits) => Member::bitfield(name, ty, bits.width.into()),
            None => Member::new(name, ty),
        };
        let copy = copy.map(|copy| if member.is_packed() { copy.packed() } else { copy });
        copy.and_then(|copy| member.requested_align().into_iter().try_fold(copy, Member::aligned)).at(token)
    }

    /// `ty` as `scalar_storage_order` stores it. Pointers, vectors and records keep their own order.
    fn reordered(&mut self, ty: &Type, order: ByteOrder, token: Token) -> Parsed<Type> {
        let target = self.target;
        self.progress.spend(1, token)?;
        let reordered = match ty.kind() {
            Kind::Int(int) => Ok(Type::int(int.ordered(order), target)),
            Kind::Enum(old) => {
                self.progress.spend(old.values.len(), token)?;
                Ok(Type::enumeration(old.name.clone(), old.base.ordered(order), old.values.to_vec(), target))
            }
            Kind::Float(float) | Kind::Complex(float) if float.format == crate::target::FloatFormat::X87 => {
                return Err(fault!(token, Unsupported, "an x87 `long double` has no other byte order"));
            }
            Kind::Float(float) => Type::float(float.precision, order, target),
            Kind::Complex(float) => Type::complex(float.precision, order, target),
            Kind::Array(array) => self.reordered(&array.element, order, token)?.array(array.length),
            _ => return Ok(ty.clone()),
        };
        reordered.and_then(|reordered| reordered.qualified(ty.qualifiers()).aligned_like(ty)).at(token)
    }

    /// A builder of the same members and attributes as `record` has, with no name.
    fn copy_of(&mut self, record: &Record, token: Token) -> Parsed<RecordBuilder> {
        self.progress.spend(record.declared().count(), token)?;
        let builder = RecordBuilder::new(record.kind(), self.target).microsoft(record.is_microsoft());
        let builder = if record.is_packed() { builder.packed() } else { builder };
        let builder = record.pack().into_iter().fold(builder, RecordBuilder::pack);
        let builder = record.requested_align().into_iter().fold(builder, RecordBuilder::aligned);
        Ok(builder.members(record.declared().cloned()))
    }

    /// The union `ty`, to be passed as its first member is.
    pub fn made_transparent(&mut self, ty: Type, token: Token) -> Parsed<Type> {
        let fills = |first: &Member| {
            let is_word = first.ty().is_pointer() || first.ty().as_int().is_some();
            is_word && first.bits().is_none() && first.ty().size() == ty.size()
        };
        match ty.kind() {
            Kind::Record(union) if union.kind() == RecordKind::Union && union.members().first().is_some_and(fills) => {
                let name = if union.tag().is_some() { RecordBuilder::tag } else { RecordBuilder::alias };
                let builder = union.name().cloned().into_iter().fold(self.copy_of(union, token)?, name);
                let copy = builder.transparent_union().build().and_then(|copy| copy.aligned_like(&ty));
                Ok(copy.at(token)?.qualified(ty.qualifiers()))
            }
            _ => Err(fault!(
                token,
                Unsupported,
                "a transparent union must start with an integer or pointer that fills it"
            )),
        }
    }
}
