//! What stands before the declarators: storage class, qualifiers and the base type.

use super::attribute::Attributes;
use super::builtin;
use super::fault::{At, Fault, Parsed, fault};
use super::parser::Parser;
use super::source::Mode;
use super::token::{Basic, Keyword, Tok, Token};
use crate::types::{ByteOrder, Int, Item, Kind, Precision, Qualifiers, Rank, Type};

pub(super) struct Specifiers {
    pub ty: Type,
    pub first: Token,
    pub is_typedef: bool,
    /// Whether the type is a struct or union with no tag, defined right here.
    pub is_anonymous: bool,
    /// Those that belong to each name that is declared.
    pub attributes: Attributes,
}

/// The specifiers so far.
#[derive(Default)]
pub(super) struct Gathered {
    /// How often each [`Basic`] keyword has been seen.
    counts: [u8; Basic::Int128 as usize + 1],
    has_basic: bool,
    named: Option<Type>,
    qualifiers: Qualifiers,
    pub is_typedef: bool,
    pub is_anonymous: bool,
    pub attributes: Attributes,
}

impl Gathered {
    fn add(&mut self, basic: Basic) {
        self.counts[basic as usize] = self.counts[basic as usize].saturating_add(1);
        self.has_basic = true;
    }

    fn has(&self, basic: Basic) -> bool {
        self.counts[basic as usize] > 0
    }

    fn keywords(&self) -> usize {
        self.counts.iter().map(|&count| usize::from(count)).sum()
    }

    fn has_type(&self) -> bool {
        self.has_basic || self.named.is_some()
    }
}

impl Parser<'_, '_> {
    /// The type that `name` stands for here.
    fn typedef(&self, name: &str) -> Option<Type> {
        match self.scope.get(name) {
            Some(Item::Type(ty)) => Some(ty.clone()),
            Some(_) => None,
            None => builtin::named(name, self.target),
        }
    }

    /// Whether a type name starts at the next token.
    pub fn at_type(&self) -> bool {
        self.starts_type(self.peek())
    }

    pub fn starts_type(&self, token: Token) -> bool {
        use Keyword::{Atomic, Attribute, Const, Declspec, Ignored, Typeof, Volatile};
        match token.kind {
            Tok::Basic(_) | Tok::Tag(_) => true,
            Tok::Keyword(Const | Volatile | Atomic | Typeof | Attribute | Declspec | Ignored) => true,
            Tok::Name => self.typedef(self.text(token)).is_some() || self.is_luajit_complex(token),
            _ => false,
        }
    }

    /// LuaJIT has `complex` as a keyword, as C has after `<complex.h>`.
    fn is_luajit_complex(&self, token: Token) -> bool {
        self.source.mode == Mode::Typed && self.text(token) == "complex" && self.scope.get("complex").is_none()
    }

    /// Reads a qualifier, if one comes next.
    pub fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> bool {
        match self.peek().kind {
            Tok::Keyword(Keyword::Const) => qualifiers.is_const = true,
            Tok::Keyword(Keyword::Volatile) => qualifiers.is_volatile = true,
            Tok::Keyword(Keyword::Atomic) => qualifiers.is_atomic = true,
            Tok::Keyword(Keyword::Ignored) => {}
            _ => return false,
        }
        self.at += 1;
        true
    }

    pub fn specifiers(&mut self) -> Parsed<Specifiers> {
        let first = self.peek();
        let mut so_far = Gathered::default();
        loop {
            let token = self.peek();
            let named = match token.kind {
                Tok::Tag(kind) => self.tagged_type(kind, &mut so_far),
                Tok::Keyword(Keyword::Typeof) => self.type_operator(),
                Tok::Keyword(Keyword::Atomic) if self.peek_at(1).is(b'(') => {
                    so_far.qualifiers.is_atomic = true;
                    self.type_operator()
                }
                _ if self.plain_specifier(&mut so_far)? => continue,
                _ => return self.finish_specifiers(so_far, first),
            };
            if so_far.named.replace(named?).is_some() {
                return Err(fault!(token, Signature, "this is a second type in one declaration")
                    .with_hint("a `;` may be missing before it"));
            }
        }
    }

    /// Reads a specifier that has no type within it, if one comes next.
    fn plain_specifier(&mut self, so_far: &mut Gathered) -> Parsed<bool> {
        let token = self.peek();
        match token.kind {
            Tok::Basic(basic) => so_far.add(basic),
            Tok::Keyword(Keyword::Typedef) => so_far.is_typedef = true,
            Tok::Keyword(Keyword::Static | Keyword::Extern | Keyword::Extension) => {}
            Tok::Name if so_far.has_type() => {
                let name = self.text(token);
                let float = builtin::float_named(name, self.target);
                if float.is_some() && so_far.has(Basic::Complex) && so_far.keywords() == 1 && so_far.named.is_none() {
                    so_far.named = self.typedef(name);
                } else if (so_far.has(Basic::Float) || so_far.has(Basic::Double)) && self.is_luajit_complex(token) {
                    so_far.add(Basic::Complex);
                } else {
                    return Ok(false);
                }
            }
            Tok::Name => match self.typedef(self.text(token)) {
                Some(ty) => so_far.named = Some(ty),
                None if self.is_luajit_complex(token) => so_far.add(Basic::Complex),
                None => so_far.named = Some(self.unknown_type(token)?),
            },
            _ if self.at_attribute() => return self.attributes(&mut so_far.attributes).map(|()| true),
            _ => return Ok(self.qualifier(&mut so_far.qualifiers)),
        }
        self.at += 1;
        Ok(true)
    }

    /// What stands for a name that is no usable type. A pointer to it is still a pointer.
    #[cold]
    fn unknown_type(&mut self, token: Token) -> Parsed<Type> {
        let name = self.text(token);
        let fault = match self.scope.get(name) {
            Some(Item::Refused(reason)) if self.lenient || self.peek_at(1).is(b'*') => {
                return Ok(self.refused_type(name, reason.clone()));
            }
            Some(Item::Refused(reason)) => Fault::refused(name, reason, token),
            Some(_) => fault!(token, Signature, "`{name}` is not a type"),
            None => {
                let fault = fault!(token, NotFound, "no type is called `{name}`");
                match self.scope.tag(name).map(Type::kind) {
                    Some(Kind::Tag(tag)) => {
                        fault.with_hint(&format!("write `{} {name}`", super::parser::keyword(tag.kind())))
                    }
                    _ => fault.with_hint("declare it first, or read the header that does"),
                }
            }
        };
        if self.lenient { Ok(self.refused_type(name, self.source.reason(&fault))) } else { Err(fault) }
    }

    /// `typeof(...)` or `_Atomic(...)`.
    fn type_operator(&mut self) -> Parsed<Type> {
        self.advance();
        self.expect(b'(')?;
        let ty = self.contained(b"", |parser| {
            if parser.at_type() { parser.nested(Self::type_name) } else { Ok(parser.expression()?.ty) }
        })?;
        self.expect(b')')?;
        self.tolerate(ty)
    }

    fn finish_specifiers(&mut self, mut so_far: Gathered, first: Token) -> Parsed<Specifiers> {
        if !so_far.has_type() {
            return Err(self.expected("a type"));
        }
        let ty = match so_far.named.take() {
            Some(ty) if !so_far.has_basic => Ok(ty),
            named => {
                let last = self.tokens[self.at - 1];
                let all = Token { end: last.end.max(first.end), ..first };
                self.basic_type(&so_far, named, all)
            }
        };
        let ty = ty.and_then(|ty| self.qualify(ty, so_far.qualifiers, first));
        let Gathered { is_typedef, is_anonymous, attributes, .. } = so_far;
        Ok(Specifiers { ty: self.tolerate(ty)?, first, is_typedef, is_anonymous, attributes })
    }

    /// The type that the keywords spell, alone or with `named`.
    fn basic_type(&self, so_far: &Gathered, named: Option<Type>, all: Token) -> Parsed<Type> {
        let has = |basic| so_far.has(basic);
        let present = |basics: &[Basic]| basics.iter().filter(|&&basic| has(basic)).count();
        let longs = usize::from(so_far.counts[Basic::Long as usize]);
        let invalid = || fault!(all, Signature, "these words do not make a type");

        if has(Basic::Float) || has(Basic::Double) || has(Basic::Complex) {
            let (precision, words) = match named.as_ref().map(Type::kind) {
                Some(Kind::Float(float)) if has(Basic::Complex) => (float.precision, 0),
                Some(_) => return Err(invalid()),
                None if has(Basic::Float) => (Precision::Single, 1),
                None if has(Basic::Double) && longs > 0 => (Precision::LongDouble, 2),
                None if has(Basic::Double) => (Precision::Double, 1),
                None if so_far.keywords() == 1 => (Precision::Double, 0),
                None => return Err(fault!(all, Unsupported, "complex integers are not supported")),
            };
            if so_far.keywords() != words + present(&[Basic::Complex]) {
                return Err(invalid());
            }
            let make = if has(Basic::Complex) { Type::complex } else { Type::float };
            return make(precision, ByteOrder::Native, self.target).at(all);
        }
        if named.is_some() {
            return Err(invalid().with_hint("a `;` may be missing"));
        }
        if has(Basic::Void) {
            return if so_far.keywords() == 1 { Ok(Type::void(self.target)) } else { Err(invalid()) };
        }
        const SIZES: [(Basic, Rank); 8] = [
            (Basic::Char, Rank::Char),
            (Basic::Short, Rank::Short),
            (Basic::Bool, Rank::Bool),
            (Basic::Int8, Rank::Bits8),
            (Basic::Int16, Rank::Bits16),
            (Basic::Int32, Rank::Bits32),
            (Basic::Int64, Rank::Bits64),
            (Basic::Int128, Rank::Bits128),
        ];
        let (rank, words) = match (SIZES.iter().find(|(basic, _)| has(*basic)), longs) {
            (Some(&(_, rank)), _) => (rank, 1),
            (None, 0) => (Rank::Int, 0),
            (None, 1) => (Rank::Long, 1),
            (None, _) => (Rank::LongLong, 2),
        };
        let signs = present(&[Basic::Signed, Basic::Unsigned]);
        let ints = usize::from(has(Basic::Int) && rank != Rank::Char);
        if signs > 1 || so_far.keywords() != words + signs + ints {
            return Err(invalid());
        }
        Ok(match signs {
            0 => Type::int(Int::plain(rank, self.target), self.target),
            _ => self.int_type(rank, has(Basic::Signed)),
        })
    }

    /// Adds `qualifiers` to `ty`. Those of an array are its elements'.
    pub fn qualify(&self, ty: Type, qualifiers: Qualifiers, token: Token) -> Parsed<Type> {
        match ty.kind() {
            _ if qualifiers == Qualifiers::default() => Ok(ty),
            Kind::Function(_) => Ok(ty),
            Kind::Array(_) if qualifiers.is_atomic => Err(fault!(token, Signature, "an array cannot be `_Atomic`")),
            Kind::Array(array) => {
                let element = self.qualify(array.element.clone(), qualifiers, token)?;
                element.array(array.length).and_then(|array| array.aligned_like(&ty)).at(token)
            }
            Kind::Record(_)
                if qualifiers.is_atomic && !self.follows_gcc() && ty.size() < 16 && !ty.size().is_power_of_two() =>
            {
                Err(fault!(token, Unsupported, "this target pads an `_Atomic` struct of {} bytes", ty.size()))
            }
            _ => Ok(ty.qualified(qualifiers)),
        }
    }
}
