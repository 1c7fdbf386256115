//! `==` for types. Named structs and tags are equal only to themselves, as in C, and other types
//! compare by structure.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Kind, Member, Record, Signature, Type};

/// Up to this many pairs, comparing one twice is cheaper than remembering it.
const UNREMEMBERED: usize = 16;

/// The pairs of records or signatures that one comparison has met. Types share their parts, so
/// without it a few lines of text could take years to compare.
#[derive(Default)]
pub(crate) struct Met {
    pairs: Option<HashSet<(usize, usize)>>,
    count: usize,
}

impl Met {
    /// Whether `a` and `b` are known to be alike: a pair that differs ends the whole comparison.
    #[inline]
    pub fn before<T>(&mut self, a: &T, b: &T) -> bool {
        let pair = (std::ptr::from_ref(a).addr(), std::ptr::from_ref(b).addr());
        self.count += 1;
        pair.0 == pair.1 || (self.count > UNREMEMBERED && !self.pairs.get_or_insert_default().insert(pair))
    }

    fn types(&mut self, a: &Type, b: &Type) -> bool {
        let outline = |ty: &Type| (ty.target(), ty.qualifiers(), ty.align());
        a.is(b) || (outline(a) == outline(b) && self.kinds(a.kind(), b.kind()))
    }

    fn kinds(&mut self, a: &Kind, b: &Kind) -> bool {
        match (a, b) {
            (Kind::Void, Kind::Void) => true,
            (Kind::Int(a), Kind::Int(b)) => a == b,
            (Kind::Enum(a), Kind::Enum(b)) => a == b,
            (Kind::Float(a), Kind::Float(b)) | (Kind::Complex(a), Kind::Complex(b)) => a == b,
            (Kind::Address(a), Kind::Address(b)) => a == b,
            (Kind::Text(a), Kind::Text(b)) => a == b,
            (Kind::Pointer(a), Kind::Pointer(b)) => self.types(a, b),
            (Kind::Reference { to: a, output_only: x }, Kind::Reference { to: b, output_only: y }) => {
                x == y
                    && match (a.kind(), b.kind()) {
                        (Kind::Tag(_), Kind::Tag(_)) => self.types(a, b),
                        // One was written before the struct was defined, and so holds its tag.
                        (Kind::Tag(_), _) => a.clone().complete().is_ok_and(|a| self.types(&a, b)),
                        (_, Kind::Tag(_)) => b.clone().complete().is_ok_and(|b| self.types(a, &b)),
                        _ => self.types(a, b),
                    }
            }
            (Kind::Array(a), Kind::Array(b)) | (Kind::Vector(a), Kind::Vector(b)) => {
                a.length == b.length && self.types(&a.element, &b.element)
            }
            (Kind::Record(a), Kind::Record(b)) => self.records(a, b),
            (Kind::BitGroup { base: x, fields: a }, Kind::BitGroup { base: y, fields: b }) => {
                x == y && self.records(a, b)
            }
            (Kind::Function(a), Kind::Function(b)) => self.signatures(a, b),
            (Kind::Tag(a), Kind::Tag(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    fn records(&mut self, a: &Record, b: &Record) -> bool {
        let outline = |it: &Member| (it.offset, it.bits, it.align, it.packed, it.is_padding);
        self.before(a, b)
            || (a.name().is_none()
                && a.attributes == b.attributes
                && a.declared().count() == b.declared().count()
                && (a.declared().zip(b.declared()))
                    .all(|(a, b)| a.name == b.name && outline(a) == outline(b) && self.types(&a.ty, &b.ty)))
    }

    fn signatures(&mut self, a: &Signature, b: &Signature) -> bool {
        let outline = |it: &Signature| (it.variadic(), it.convention(), it.params().len());
        // A signature's result lies in the parts that its clones share.
        self.before(a.result(), b.result())
            || (outline(a) == outline(b)
                && self.types(a.result(), b.result())
                && a.params().iter().zip(b.params()).all(|(a, b)| a.name() == b.name() && self.types(a.ty(), b.ty())))
    }
}

macro_rules! equality {
    ($($ty:ty => $compare:ident),+) => {$(
        impl PartialEq for $ty {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                Met::default().$compare(self, other)
            }
        }

        impl Eq for $ty {}
    )+};
}

equality!(Type => types, Kind => kinds, Record => records, Signature => signatures);
