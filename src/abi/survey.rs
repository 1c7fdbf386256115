//! Questions about a type that several conventions ask.

use std::hash::Hash;

use foldhash::HashMap;

use crate::error::{Error, error};
use crate::types::{Array, Kind, Length, Record, Type};

/// How many records are looked at before answers are kept. Most signatures stay below it.
const UNREMEMBERED: usize = 32;

/// Answers about records. Named types share their parts, so a walk that forgot them could take for ever.
pub(super) struct Memo<K, V> {
    members_seen: usize,
    known: Option<HashMap<(*const Record, K), V>>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { members_seen: 0, known: None }
    }
}

impl<K: Copy + Eq + Hash, V: Copy> Memo<K, V> {
    /// The answer for `record` and `key`, from `work` if it is not known yet.
    pub fn answer(&mut self, record: &Record, key: K, work: impl FnOnce(&mut Self) -> V) -> V {
        let key = (std::ptr::from_ref(record), key);
        if let Some(known) = self.known.as_ref().and_then(|known| known.get(&key)) {
            return *known;
        }
        self.members_seen += record.declared().count() + 1;
        let answer = work(self);
        if self.members_seen > UNREMEMBERED {
            self.known.get_or_insert_default().insert(key, answer);
        }
        answer
    }
}

/// Whether `ty` holds no value at all. It may still have a size, from unnamed bitfields.
pub(super) fn is_empty(ty: &Type, memo: &mut Memo<(), bool>) -> bool {
    match ty.kind() {
        Kind::Record(record) => {
            memo.answer(record, (), |memo| record.members().iter().all(|member| is_empty(member.ty(), memo)))
        }
        Kind::Array(Array { element, length: Length::Fixed(1..) | Length::Flexible | Length::Variable }) => {
            is_empty(element, memo)
        }
        _ => ty.size() == 0,
    }
}

/// The alignment of `ty` without what a typedef or `_Atomic` adds, which calls ignore.
pub(super) fn own_align(ty: &Type) -> usize {
    match ty.kind() {
        Kind::Record(record) => ty.natural_align().max(record.requested_align().unwrap_or(1)),
        _ => ty.natural_align(),
    }
}

/// Whether `ty` is a vector of one floating-point lane, which gcc has no register mode for on x86-64.
pub(super) fn is_lone_float_lane(ty: &Type) -> bool {
    matches!(ty.kind(), Kind::Vector(lanes) if has_float_lanes(ty) && lanes.length == Length::Fixed(1))
}

pub(super) fn has_float_lanes(ty: &Type) -> bool {
    matches!(ty.kind(), Kind::Vector(lanes) if matches!(lanes.element.kind(), Kind::Float(_)))
}

pub(super) fn wide_vector(ty: &Type) -> Error {
    error!(Signature, "how a vector of {} bytes is passed depends on whether the callee was built for AVX", ty.size())
        .with_hint("pass it through a pointer, with `r`")
}

/// Whether `ty`, or a record among its members, ends in an array with no length.
pub(super) fn has_flexible_array(ty: &Type) -> bool {
    fn search(ty: &Type, memo: &mut Memo<(), bool>) -> bool {
        match ty.kind() {
            Kind::Record(record) => {
                memo.answer(record, (), |memo| record.members().iter().any(|member| search(member.ty(), memo)))
            }
            Kind::Array(array) => !matches!(array.length, Length::Fixed(_)),
            _ => false,
        }
    }
    search(ty, &mut Memo::default())
}
