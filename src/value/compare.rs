//! Whether two types are the same to C, whatever their names and spellings.

use crate::types::{ByteOrder, Int, Kind, Met, Rank, Record, Signature, Storage, Text, Type};

/// Whether memory of one type is memory of the other. Any pointer matches any other, and an enum
/// matches its integer. Two structs that both have tags must have the same one.
#[inline]
pub(crate) fn same_layout(a: &Type, b: &Type) -> bool {
    a.is(b) || (a.target() == b.target() && Comparison::new(true).types(a, b))
}

/// Whether C could call a function of one signature through a pointer to the other.
pub(crate) fn same_signature(a: &Signature, b: &Signature) -> bool {
    let mut comparison = Comparison::new(false);
    let mut same = |a: &Type, b: &Type| match (a.decays() || a.is_pointer(), b.decays() || b.is_pointer()) {
        (false, false) => comparison.types(a, b),
        (a, b) => a == b,
    };
    let outline = |signature: &Signature| (signature.target(), signature.convention(), signature.fixed_params());
    outline(a) == outline(b)
        && (a.fixed_params().is_some() || a.params().len() == b.params().len())
        && a.params().iter().zip(b.params()).all(|(a, b)| same(a.ty(), b.ty()))
        && same(a.result(), b.result())
}

struct Comparison {
    /// Whether byte order counts. In a call C does not see it.
    ordered: bool,
    met: Met,
}

impl Comparison {
    fn new(ordered: bool) -> Self {
        Self { ordered, met: Met::default() }
    }

    fn types(&mut self, a: &Type, b: &Type) -> bool {
        if a.is(b) {
            return true;
        }
        if a.size() != b.size() {
            return false;
        }
        let target = a.target();
        let orders = |x: ByteOrder, y: ByteOrder| !self.ordered || x.is_big(target) == y.is_big(target);
        if a.is_pointer() && b.is_pointer() {
            let order =
                |ty: &Type| if let Kind::Address(address) = ty.kind() { address.order } else { ByteOrder::Native };
            return orders(order(a), order(b));
        }
        if let (Some(x), Some(y)) = (a.as_int(), b.as_int()) {
            // C gives an enum with no negative constant an unsigned type, yet everybody writes `int`.
            let any_sign = |ty: &Type, int: Int| int.rank == Rank::Char || matches!(ty.kind(), Kind::Enum(_));
            return (x.signed == y.signed || any_sign(a, x) || any_sign(b, y))
                && (x.rank == Rank::Bool) == (y.rank == Rank::Bool)
                && (a.size() == 1 || orders(x.order, y.order));
        }
        match (a.kind(), b.kind()) {
            (Kind::Void, Kind::Void) => true,
            (Kind::Float(x), Kind::Float(y)) | (Kind::Complex(x), Kind::Complex(y)) => {
                x.format == y.format && orders(x.order, y.order)
            }
            (Kind::Text(x), Kind::Text(y)) => x == y,
            (Kind::Text(text), Kind::Array(array)) | (Kind::Array(array), Kind::Text(text)) => {
                matches!(text, Text { storage: Storage::Inline { .. }, count: None, .. })
                    && array.element.as_int().is_some()
                    && array.element.size() == text.unit.size(target)
            }
            (Kind::Array(x), Kind::Array(y)) | (Kind::Vector(x), Kind::Vector(y)) => self.types(&x.element, &y.element),
            (Kind::Record(x), Kind::Record(y)) => self.records(x, y),
            _ => false,
        }
    }

    fn records(&mut self, a: &Record, b: &Record) -> bool {
        if self.met.before(a, b) {
            return true;
        }
        (a.kind(), a.members().len()) == (b.kind(), b.members().len())
            && a.tag().zip(b.tag()).is_none_or(|(x, y)| x == y)
            && (a.members().iter().zip(b.members()))
                .all(|(x, y)| (x.offset(), x.bits()) == (y.offset(), y.bits()) && self.types(x.ty(), y.ty()))
    }
}
