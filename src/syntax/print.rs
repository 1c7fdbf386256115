//! The canonical spelling of a type or signature.

use std::fmt::{self, Write};

use nom::Parser;
use nom::combinator::all_consuming;

use super::cursor::identifier;
use super::naming::{Naming, PRINTED_TEXT, Repeats, own_alignment};
use crate::types::{
    ByteOrder, Float, Int, Kind, Length, Member, Name, Precision, Qualifiers, Rank, Record, RecordKind, Role,
    Signature, Storage, Text, Type, Unit,
};

/// The canonical spelling, which parses back to an equal type. A named struct is `$name`. A type
/// that the language cannot spell prints as C.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_c_only = match self.kind() {
            Kind::Enum(_) => true,
            Kind::Tag(_) => self.clone().complete().is_err(),
            _ => false,
        };
        let spelled = Speller::new(Naming::default()).spell(|speller| speller.element(self, Place::Alone));
        f.pad(&spelled.filter(|_| !is_c_only).unwrap_or_else(|| self.to_c("")))
    }
}

/// The canonical spelling, which parses back to an equal signature. One that the language cannot
/// spell prints as C.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            &Speller::new(Naming::default()).spell(|speller| speller.signature(self)).unwrap_or_else(|| self.to_c("")),
        )
    }
}

// Derived output would expand shared parts without bound.
impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Type({self})")
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signature({self})")
    }
}

/// Where an element stands, which decides what `@N` means.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    /// Alone, as an argument or result, or in an array.
    Alone,
    /// After `*`.
    Pointee,
    /// In a struct or union, with the alignment that the member asks for.
    Member(Option<usize>),
}

/// Each method fails where the language has no spelling.
pub(crate) struct Speller<'a> {
    out: String,
    naming: Naming<'a>,
    repeats: Repeats,
}

fn require(condition: bool) -> fmt::Result {
    if condition { Ok(()) } else { Err(fmt::Error) }
}

pub(crate) fn is_identifier(name: &str) -> bool {
    all_consuming(identifier).parse_complete(name).is_ok()
}

impl<'a> Speller<'a> {
    pub fn new(naming: Naming<'a>) -> Self {
        Self { out: String::new(), naming, repeats: Repeats::default() }
    }

    pub fn spell(mut self, write: impl FnOnce(&mut Self) -> fmt::Result) -> Option<String> {
        write(&mut self).ok().map(|()| self.out)
    }

    pub fn signature(&mut self, signature: &Signature) -> fmt::Result {
        require(self.repeats.admit(signature, &self.out))?;
        let start = self.out.len();
        // C's `&` can refer to a struct that has no definition, but the `r` of a call cannot.
        let is_opaque = |ty: &Type| matches!(ty.kind(), Kind::Tag(_)) && ty.clone().complete().is_err();
        let mut elements = signature.params().iter().map(|param| param.ty()).chain([signature.result()]);
        require(start > 0 || !elements.any(|ty| matches!(ty.kind(), Kind::Reference { to, .. } if is_opaque(to))))?;
        if let Some(convention) = signature.convention().filter(|_| !signature.has_default_convention()) {
            write!(self.out, "%{convention}")?;
        }
        for index in 0..=signature.params().len() {
            if signature.fixed_params() == Some(index) {
                self.separate(start, " ");
                self.out.push_str("...");
            }
            if let Some(param) = signature.params().get(index) {
                self.separate(start, " ");
                self.label(param.name())?;
                self.element(param.ty(), Place::Alone)?;
            }
        }
        self.out.push_str("->");
        match signature.result().kind() {
            Kind::Void => Ok(()),
            _ => self.element(signature.result(), Place::Alone),
        }
    }

    fn separate(&mut self, start: usize, separator: &str) {
        if self.out.len() > start {
            self.out.push_str(separator);
        }
    }

    fn label(&mut self, name: Option<&Name>) -> fmt::Result {
        let Some(name) = name else { return Ok(()) };
        require(is_identifier(name))?;
        write!(self.out, "{name}:")
    }

    pub fn element(&mut self, whole: &Type, place: Place) -> fmt::Result {
        require(self.out.len() <= PRINTED_TEXT)?;
        let (ty, letter) = match whole.kind() {
            Kind::Reference { to, output_only } if self.naming.typedef(whole).is_none() => {
                require(place != Place::Pointee && own_alignment(whole).is_none())?;
                require(whole.qualifiers() == Qualifiers::default())?;
                (to, if *output_only { "o" } else { "r" })
            }
            _ => (whole, ""),
        };
        let start = self.out.len();
        let align = match self.naming.typedef(ty) {
            Some(name) => self.name(name).map(|()| None)?,
            None => self.unmodified(ty).map(|()| own_alignment(ty))?,
        };
        require(align.is_none() || align > ty.align_before_typedef())?;
        let align = match place {
            Place::Member(requested) => require(align.is_none()).map(|()| requested)?,
            _ => align,
        };
        let first = self.out.as_bytes()[start];
        // After `)` it would belong to the struct, and after a pointee to the pointer.
        require(align.is_none() || !(first == b'(' || place == Place::Pointee))?;
        if matches!(first, b'*' | b'$') && place != Place::Pointee && (align.is_some() || !letter.is_empty()) {
            self.out.push('.');
        }
        self.out.push_str(letter);
        align.map_or(Ok(()), |align| write!(self.out, "@{align}"))
    }

    fn name(&mut self, name: &str) -> fmt::Result {
        require(is_identifier(name))?;
        write!(self.out, "${name}")
    }

    /// `$name`, unless in the scope at hand that is something else.
    fn own_name(&mut self, name: &str, ty: &Type) -> fmt::Result {
        require(!self.naming.is_hidden(name, ty))?;
        self.name(name)
    }

    fn unmodified(&mut self, ty: &Type) -> fmt::Result {
        require(ty.qualifiers() == Qualifiers::default())?;
        match ty.kind() {
            Kind::Int(int) => self.int(*int, if int.signed { "" } else { "u" }),
            Kind::Float(float) => self.float(*float, ""),
            Kind::Complex(float) => self.float(*float, "z"),
            Kind::Address(address) => {
                require(address.order == ByteOrder::Native || matches!(address.role, Role::Data | Role::Code))?;
                write!(self.out, "{}{}", role_letters(address.role), order_letter(address.order))
            }
            Kind::Text(text) => self.text(text),
            Kind::Pointer(to) => {
                self.out.push('*');
                self.element(to, Place::Pointee)
            }
            Kind::Function(signature) if self.out.ends_with('*') => {
                self.out.push('(');
                self.signature(signature)?;
                self.out.write_char(')')
            }
            Kind::Array(array) | Kind::Vector(array) => {
                let (open, close) = if matches!(ty.kind(), Kind::Array(_)) { ('[', ']') } else { ('<', '>') };
                self.out.push(open);
                self.element(&array.element, Place::Alone)?;
                match array.length {
                    Length::Fixed(length) => write!(self.out, ";{length}{close}"),
                    Length::Variable => write!(self.out, ";?{close}"),
                    Length::Flexible => self.out.write_char(close),
                }
            }
            Kind::BitGroup { fields, .. } => self.bitfields(&fields.declared().collect::<Vec<_>>()),
            Kind::Record(record) => match record.name().filter(|_| !self.naming.spells_out(ty)) {
                Some(name) => self.own_name(name, ty),
                None => self.record(record, ty),
            },
            Kind::Enum(enumeration) if !self.naming.spells_out(ty) => {
                self.own_name(enumeration.name.as_ref().ok_or(fmt::Error)?, ty)
            }
            Kind::Tag(tag) => self.own_name(tag.name(), ty),
            _ => Err(fmt::Error),
        }
    }

    fn int(&mut self, int: Int, sign: &str) -> fmt::Result {
        let sign = if matches!(int.rank, Rank::Bool | Rank::Char | Rank::WChar) { "" } else { sign };
        write!(self.out, "I{}{sign}{}", rank_letters(int.rank), order_letter(int.order))
    }

    fn float(&mut self, float: Float, complex: &str) -> fmt::Result {
        let size = match float.precision {
            Precision::Half => "4",
            Precision::Single => "f",
            Precision::Double => "d",
            Precision::LongDouble => "ld",
            Precision::Quad => "7",
        };
        write!(self.out, "N{size}{complex}{}", order_letter(float.order))
    }

    fn text(&mut self, text: &Text) -> fmt::Result {
        self.out.push_str(match (&text.storage, text.count.is_some()) {
            (Storage::Lent | Storage::Inline { .. }, false) => "S",
            (Storage::Lent, true) => return Err(fmt::Error),
            (Storage::Inline { .. }, true) => "Sp",
            (Storage::Managed { .. }, false) => "Scm",
            (Storage::Managed { .. }, true) => "Spm",
            (Storage::Unmanaged, false) => "Scu",
            (Storage::Unmanaged, true) => "Spu",
            (Storage::Buffer, _) => "Sb",
        });
        if let Some(count) = text.count {
            require(matches!(count.rank, Rank::Bits8 | Rank::Bits16 | Rank::Bits32 | Rank::Bits64))?;
            write!(self.out, "{}{}", rank_letters(count.rank), order_letter(count.order))?;
        }
        self.out.push_str(match text.unit {
            Unit::Byte => "",
            Unit::WChar => "w",
            Unit::Utf16 => "w4",
            Unit::Utf32 => "w5",
        });
        match &text.storage {
            Storage::Inline { capacity, spaces } => {
                write!(self.out, "{{{capacity}}}{}", if *spaces { "s" } else { "" })
            }
            Storage::Managed { free: Some(free) } => {
                require(is_identifier(free))?;
                write!(self.out, "{{free={free}}}")
            }
            _ => Ok(()),
        }
    }

    fn record(&mut self, record: &Record, ty: &Type) -> fmt::Result {
        require(record.is_microsoft() == ty.target().model().microsoft_records && !record.is_transparent_union())?;
        require(!(record.is_packed() && record.pack().is_some()))?;
        let is_union = record.kind() == RecordKind::Union;
        let declared: Vec<&Member> = record.declared().collect();
        require(
            !declared.iter().any(|member| member.is_packed() || matches!(member.ty().kind(), Kind::BitGroup { .. })),
        )?;
        let shares_group = |a: &&Member, b: &&Member| {
            !is_union && a.bits().is_some() && b.bits().is_some() && a.ty() == b.ty() && b.requested_align().is_none()
        };
        self.out.push('(');
        let start = self.out.len();
        for run in declared.chunk_by(shares_group) {
            self.separate(start, if is_union { " | " } else { " " });
            let first = run[0];
            if first.bits().is_some() {
                self.bitfields(run)?;
                first.requested_align().map_or(Ok(()), |align| write!(self.out, "@{align}"))?;
            } else {
                self.label(first.name())?;
                self.element(first.ty(), Place::Member(first.requested_align()))?;
            }
        }
        self.out.push_str(match declared.len() {
            0 if is_union => "|)",
            1 if is_union => " |)",
            _ => ")",
        });
        if record.is_packed() {
            self.out.push('!');
        }
        record.pack().map_or(Ok(()), |pack| write!(self.out, "!{pack}"))?;
        record.requested_align().map_or(Ok(()), |align| write!(self.out, "@{align}"))
    }

    /// Bitfields of one base type.
    fn bitfields(&mut self, fields: &[&Member]) -> fmt::Result {
        let base = fields.first().ok_or(fmt::Error)?.ty();
        let Kind::Int(int) = base.kind() else { return Err(fmt::Error) };
        require(!matches!(int.rank, Rank::Char | Rank::WChar))?;
        require(base.qualifiers() == Qualifiers::default() && own_alignment(base).is_none())?;
        self.int(*int, if int.signed { "+" } else { "" })?;
        self.out.push('{');
        let start = self.out.len();
        for field in fields {
            self.separate(start, ",");
            let width = field.bits().map_or(0, |bits| bits.width);
            require(field.name().is_none_or(|name| &**name != "_"))?;
            self.label(field.name())?;
            write!(self.out, "{}{width}", if field.is_padding() && width > 0 { "_:" } else { "" })?;
        }
        self.out.write_char('}')
    }
}

fn rank_letters(rank: Rank) -> &'static str {
    match rank {
        Rank::Bool => "b",
        Rank::Char => "c",
        Rank::WChar => "w",
        Rank::Short => "s",
        Rank::Int => "i",
        Rank::Long => "l",
        Rank::LongLong => "ll",
        Rank::Size => "",
        Rank::Bits8 => "3",
        Rank::Bits16 => "4",
        Rank::Bits32 => "5",
        Rank::Bits64 => "6",
        Rank::Bits128 => "7",
    }
}

fn role_letters(role: Role) -> &'static str {
    match role {
        Role::Data => "Ip",
        Role::Code => "If",
        Role::Handle => "P",
        Role::Invocant => "Pi",
        Role::Null => "Pz",
        Role::Context => "Pj",
        Role::Userdata => "Pu",
    }
}

fn order_letter(order: ByteOrder) -> &'static str {
    match order {
        ByteOrder::Native => "",
        ByteOrder::Big => "n",
        ByteOrder::Little => "v",
    }
}
