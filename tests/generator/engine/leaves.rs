//! Which bits of a value belong to which leaf, so that padding is never compared and a wrong byte has a name.

use sigcall::types::{FloatFormat, Kind, Member, Record, Type};

use super::case::{Element, Passing};
use crate::common::model::Datum;

/// Some bits of one byte of a value.
#[derive(Clone, Copy)]
struct Bits {
    offset: usize,
    mask: u8,
    leaf: usize,
}

#[derive(Default)]
pub struct Leaves {
    bits: Vec<Bits>,
    count: usize,
}

impl Leaves {
    /// The leaves of `datum`, for an element that was parsed as `ty` and takes `size` bytes in C.
    pub fn new(element: &Element, datum: &Datum, ty: &Type, size: usize) -> Self {
        let mut leaves = Self::default();
        match (&element.passing, ty.kind()) {
            (Passing::Text(_) | Passing::Promoted(_), _) => leaves.add(0..size),
            (_, Kind::Reference { to, .. }) => return Self::new(element, datum, to, size),
            _ => {
                assert_eq!(ty.size(), size, "the size of {} is not the compiler's", element.ty.definitions());
                leaves.walk(ty, datum, 0);
            }
        }
        leaves
    }

    /// The index of the first leaf that differs, and the offset of its wrong byte.
    pub fn difference(&self, expected: &[u8], found: &[u8]) -> Option<(usize, usize)> {
        let wrong = self.bits.iter().find(|bits| (expected[bits.offset] ^ found[bits.offset]) & bits.mask != 0)?;
        Some((wrong.leaf, wrong.offset))
    }

    fn add(&mut self, offsets: impl Iterator<Item = usize>) {
        self.bits.extend(offsets.map(|offset| Bits { offset, mask: 0xff, leaf: self.count }));
        self.count += 1;
    }

    fn walk(&mut self, ty: &Type, datum: &Datum, at: usize) {
        match (ty.kind(), datum) {
            (Kind::Record(record) | Kind::BitGroup { fields: record, .. }, _) => self.record(record, datum, at),
            (Kind::Array(array) | Kind::Vector(array), Datum::List(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.walk(&array.element, item, at + index * array.element.size());
                }
            }
            (Kind::Float(float) | Kind::Complex(float), _) if float.format == FloatFormat::X87 => {
                self.add((0..ty.size()).filter(|offset| offset % 16 < 10).map(|offset| at + offset));
            }
            _ => self.add(at..at + ty.size()),
        }
    }

    fn record(&mut self, record: &Record, datum: &Datum, at: usize) {
        match datum {
            Datum::Union(index, datum) => self.member(&record.members()[*index], datum, at),
            Datum::Struct(data) => record.members().iter().zip(data).for_each(|(it, datum)| self.member(it, datum, at)),
            _ => panic!("{datum:?} is not a value of {record:?}"),
        }
    }

    fn member(&mut self, member: &Member, datum: &Datum, at: usize) {
        let Some(bits) = member.bits() else { return self.walk(member.ty(), datum, at + member.offset()) };
        let from_top = member.ty().as_int().is_some_and(|int| int.order.is_big(member.ty().target()));
        for bit in usize::from(bits.skip)..usize::from(bits.skip) + usize::from(bits.width) {
            let mask = if from_top { 0x80 >> (bit % 8) } else { 1 << (bit % 8) };
            self.bits.push(Bits { offset: at + member.offset() + bit / 8, mask, leaf: self.count });
        }
        self.count += 1;
    }
}
