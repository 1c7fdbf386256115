//! Whether something that is declared again is still the same.

use super::fault::Parsed;
use super::parser::Parser;
use super::token::Token;
use crate::types::{Kind, Length, Member, Met, Record, Signature, Type};

/// Compares by structure, where `==` takes named types by identity and tells `int32_t` from `int`.
#[derive(Default)]
struct Comparison {
    met: Met,
    steps: usize,
}

impl Parser<'_, '_> {
    pub fn same_type(&mut self, old: &Type, new: &Type, token: Token) -> Parsed<bool> {
        self.progress.spend(1, token)?;
        let mut comparison = Comparison::default();
        let same = comparison.types(old, new);
        self.progress.spend(comparison.steps, token)?;
        Ok(same)
    }
}

impl Comparison {
    fn types(&mut self, a: &Type, b: &Type) -> bool {
        a.qualifiers() == b.qualifiers() && self.unqualified(a, b)
    }

    fn unqualified(&mut self, a: &Type, b: &Type) -> bool {
        self.steps += 1;
        if a.is(b) {
            return true;
        }
        let same_layout = (a.size(), a.align()) == (b.size(), b.align());
        match (a.kind(), b.kind()) {
            (Kind::Int(x), Kind::Int(y)) => same_layout && (x.signed, x.order) == (y.signed, y.order),
            (Kind::Enum(x), Kind::Enum(y)) => {
                self.steps += x.values.len();
                same_layout && x == y
            }
            (Kind::Tag(x), Kind::Tag(y)) => (x.kind(), x.name()) == (y.kind(), y.name()),
            (Kind::Tag(tag), Kind::Record(record)) | (Kind::Record(record), Kind::Tag(tag)) => {
                record.name() == Some(tag.name())
            }
            (Kind::Pointer(x), Kind::Pointer(y)) | (Kind::Reference { to: x, .. }, Kind::Reference { to: y, .. }) => {
                same_layout && self.types(x, y)
            }
            (Kind::Array(x), Kind::Array(y)) | (Kind::Vector(x), Kind::Vector(y)) => {
                same_layout && x.length == y.length && self.types(&x.element, &y.element)
            }
            (Kind::Record(x), Kind::Record(y)) => {
                same_layout && (self.met.before(a.kind(), b.kind()) || self.records(x, y))
            }
            (Kind::Function(x), Kind::Function(y)) => self.met.before(a.kind(), b.kind()) || self.signatures(x, y),
            (x, y) => same_layout && x == y,
        }
    }

    fn records(&mut self, a: &Record, b: &Record) -> bool {
        let outline = |record: &Record| (record.kind(), record.members().len(), record.is_transparent_union());
        let mut same_member = |(a, b): (&Member, &Member)| {
            (a.name(), a.offset(), a.bits()) == (b.name(), b.offset(), b.bits()) && self.types(a.ty(), b.ty())
        };
        std::ptr::eq(a, b)
            || (outline(a) == outline(b)
                && a.tag() == b.tag()
                && a.members().iter().zip(b.members()).all(&mut same_member))
    }

    fn signatures(&mut self, a: &Signature, b: &Signature) -> bool {
        let outline = |signature: &Signature| (signature.params().len(), signature.variadic(), signature.convention());
        outline(a) == outline(b)
            && self.unqualified(a.result(), b.result())
            && a.params().iter().zip(b.params()).all(|(a, b)| self.unqualified(a.ty(), b.ty()))
    }
}

/// Whether `vague` is `exact` with less said: `int f()` beside `int f(int)`, or `a[]` beside `a[4]`.
pub(super) fn says_less(vague: &Type, exact: &Type) -> bool {
    match (vague.kind(), exact.kind()) {
        (Kind::Function(vague), Kind::Function(exact)) => {
            vague.params().is_empty() && !exact.params().is_empty() && vague.result().size() == exact.result().size()
        }
        (Kind::Array(vague), Kind::Array(exact)) => {
            vague.length == Length::Flexible && vague.element.size() == exact.element.size()
        }
        _ => false,
    }
}
