//! The parser's state, and the steps that every part of the grammar takes.
//!
//! In a header, a type that cannot be represented does not end its declaration. It becomes a tag
//! whose definition is the reason, so that it refuses exactly what uses it by value.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::fault::{Cause, Fault, Parsed, fault};
use super::operand::Operand;
use super::pragma::Pragmas;
use super::source::{Mode, Source, malformed};
use super::token::{Tok, Token};
use crate::target::Target;
use crate::types::{Definition, Draft, Int, Kind, Name, Rank, TagKind, Type, limits};

/// What outlives the parser of one run of tokens.
pub(super) struct Progress {
    /// The values of the macros that have become [`Tok::Evaluated`].
    pub evaluated: HashMap<Name, Operand>,
    /// How many more members, parameters and bytes may be copied or compared.
    effort: usize,
}

impl Default for Progress {
    fn default() -> Self {
        Self { evaluated: HashMap::default(), effort: limits::C_TOKENS }
    }
}

impl Progress {
    /// Pays for work whose size is not that of the text at `token`.
    pub fn spend(&mut self, effort: usize, token: Token) -> Parsed<()> {
        let left = self.effort.checked_sub(effort);
        self.effort = left.unwrap_or(0);
        left.map(drop).ok_or_else(|| {
            fault!(token, Limit, "these declarations copy or compare more than {} parts of others", limits::C_TOKENS)
        })
    }
}

/// Where the tags go that the text mentions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tags {
    /// Into the scope.
    Shared,
    /// Into an inner scope, where a definition hides the outer tag and does not complete it.
    Inner,
    /// Nowhere, since the text defines none.
    Detached,
}

pub(super) struct Parser<'a, 's> {
    pub source: &'a Source<'a>,
    pub pragmas: &'a Pragmas<'a>,
    pub tokens: &'a [Token],
    pub at: usize,
    pub scope: &'a mut Draft<'s>,
    pub progress: &'a mut Progress,
    pub target: Target,
    pub tags: Tags,
    /// Whether a fault refuses a name, in place of ending the text.
    pub lenient: bool,
    /// The parameters so far of the prototypes that are open. They hide constants.
    pub parameters: Vec<&'a str>,
    /// Whether a function may wait for the definition of a type that it passes by value.
    pub may_postpone: bool,
    /// Whether the current declaration has such a function, and must be read again at the end.
    pub postponed: bool,
    /// The names that are refused only until then.
    pub waiting: HashSet<&'a str>,
    depth: usize,
}

impl<'a, 's> Parser<'a, 's> {
    /// A parser of `tokens`, the last of which is [`Tok::End`].
    pub fn new(
        (source, pragmas, tokens): (&'a Source<'a>, &'a Pragmas<'a>, &'a [Token]),
        scope: &'a mut Draft<'s>,
        progress: &'a mut Progress,
        tags: Tags,
    ) -> Self {
        Self {
            source,
            pragmas,
            tokens,
            at: 0,
            target: scope.target(),
            scope,
            progress,
            tags,
            lenient: source.mode == Mode::Header && tags == Tags::Shared,
            parameters: Vec::new(),
            may_postpone: false,
            postponed: false,
            waiting: HashSet::default(),
            depth: 0,
        }
    }

    #[inline]
    pub fn peek(&self) -> Token {
        self.tokens[self.at]
    }

    pub fn peek_at(&self, ahead: usize) -> Token {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    #[inline]
    pub fn advance(&mut self) -> Token {
        let token = self.peek();
        self.at += usize::from(token.kind != Tok::End);
        token
    }

    #[inline]
    pub fn eat(&mut self, punct: u8) -> bool {
        let found = self.peek().is(punct);
        self.at += usize::from(found);
        found
    }

    pub fn eat_kind(&mut self, kind: Tok) -> Option<Token> {
        (self.peek().kind == kind).then(|| self.advance())
    }

    pub fn expect(&mut self, punct: u8) -> Parsed<()> {
        if self.eat(punct) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(punct)))) }
    }

    pub fn expect_name(&mut self) -> Parsed<Token> {
        self.eat_kind(Tok::Name).ok_or_else(|| self.expected("a name"))
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.peek().kind == Tok::End { Ok(()) } else { Err(self.expected("the end of the text")) }
    }

    #[cold]
    pub fn expected(&self, wanted: &str) -> Fault {
        let token = self.peek();
        match token.kind {
            Tok::Malformed(flaw) => malformed(token, flaw),
            Tok::End => fault!(token, Signature, "expected {wanted}, but the text ends"),
            _ => fault!(token, Signature, "expected {wanted}, found `{:.60}`", self.text(token)),
        }
    }

    #[inline]
    pub fn text(&self, token: Token) -> &'a str {
        self.source.spelling(token)
    }

    pub fn name(&self, token: Token) -> Name {
        self.text(token).into()
    }

    /// Parses something that lies within the current construct.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth > limits::NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn too_deep(&self) -> Fault {
        fault!(self.peek(), Limit, "C text nests more than {} levels deep", limits::NESTING)
    }

    /// Moves to the next of `stops` that is outside brackets, or to a bracket that closes an outer one.
    pub fn skip_to(&mut self, stops: &[u8]) {
        let mut depth = 0usize;
        loop {
            match self.peek().kind {
                Tok::End => return,
                Tok::Punct(punct) if depth == 0 && stops.contains(&punct) => return,
                Tok::Punct(b')' | b']' | b'}') if depth == 0 => return,
                Tok::Punct(b')' | b']' | b'}') => depth -= 1,
                Tok::Punct(b'(' | b'[' | b'{') => depth += 1,
                _ => {}
            }
            self.at += 1;
        }
    }

    /// Moves past a pair of brackets and all within them.
    pub fn skip_group(&mut self, open: u8, close: u8) -> Parsed<()> {
        self.expect(open)?;
        self.skip_to(&[]);
        self.expect(close)
    }

    /// Parses something that ends at one of `stops`. In a header a fault in it is handed on, with
    /// the parser at that stop; otherwise it is raised.
    pub fn contained<T>(&mut self, stops: &[u8], parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Parsed<T>> {
        let start = self.at;
        match parse(self) {
            Err(fault) if self.lenient => {
                self.at = start;
                self.skip_to(stops);
                Ok(Err(fault))
            }
            parsed => parsed.map(Ok),
        }
    }

    /// In a header, turns a fault into a type that refuses whatever uses it by value.
    pub fn tolerate(&mut self, ty: Parsed<Type>) -> Parsed<Type> {
        match ty {
            Err(fault) if self.lenient => Ok(self.refused_type("", self.source.reason(&fault))),
            ty => ty,
        }
    }

    pub fn refused_type(&mut self, name: &str, reason: Arc<str>) -> Type {
        self.scope.hidden_tag(TagKind::Struct, name.into(), Definition::Refused(reason))
    }

    /// The definition of `ty`, which is used by value at `token`.
    #[inline]
    pub fn complete(&self, ty: Type, token: Token) -> Parsed<Type> {
        let Kind::Tag(tag) = ty.kind() else { return Ok(ty) };
        match self.scope.definition(&ty) {
            Definition::Known(known) => self.qualify(known, ty.qualifiers(), token),
            Definition::Refused(reason) => Err(Fault::refused(tag.name(), &reason, token)),
            Definition::Missing => {
                let (keyword, name) = (keyword(tag.kind()), tag.name());
                let fault =
                    fault!(token, Signature, "`{keyword} {name}` has no definition here, so its size is not known");
                Err(fault.caused_by(Cause::Incomplete).with_hint("use it through a pointer, or define it first"))
            }
        }
    }

    pub fn int_type(&self, rank: Rank, signed: bool) -> Type {
        Type::int(Int::with_sign(rank, signed, self.target), self.target)
    }

    /// Whether the target's own compiler is gcc, where it matters that clang differs.
    pub fn follows_gcc(&self) -> bool {
        !matches!(self.target, Target::Aarch64Apple | Target::X86_64Windows)
    }
}

pub(super) fn keyword(kind: TagKind) -> &'static str {
    match kind {
        TagKind::Struct => "struct",
        TagKind::Union => "union",
        TagKind::Enum => "enum",
    }
}
