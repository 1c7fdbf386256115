//! Questions about a type that conversions ask.

use std::sync::Arc;

use foldhash::HashSet;

use crate::error::Result;
use crate::types::{Array, Kind, Length, Rank, Record, RecordKind, Type};

/// The array with no length that `ty` is or ends in, and its offset.
#[inline]
pub(crate) fn open_array(mut ty: &Type) -> Option<(&Array, usize)> {
    let mut offset = 0;
    loop {
        match ty.kind() {
            Kind::Array(array) if !matches!(array.length, Length::Fixed(_)) => return Some((array, offset)),
            Kind::Record(record) if record.kind() == RecordKind::Struct => {
                let last = record.members().last()?;
                (ty, offset) = (last.ty(), offset + last.offset());
            }
            _ => return None,
        }
    }
}

/// How many elements `array` has, where an open one has `open`.
#[inline]
pub(super) fn count(array: &Array, open: usize) -> usize {
    if let Length::Fixed(count) = array.length { count } else { open }
}

/// Whether an array of `ty` is bytes, not a list: `char` or `unsigned char`.
#[inline]
pub(super) fn is_byte(ty: &Type) -> bool {
    matches!(ty.kind(), Kind::Int(int) if int.rank == Rank::Char || (int.rank == Rank::Bits8 && !int.signed))
}

/// Whether `ty` is any of C's three character types.
#[inline]
pub(crate) fn is_character(ty: &Type) -> bool {
    matches!(ty.kind(), Kind::Int(int) if matches!(int.rank, Rank::Char | Rank::Bits8))
}

/// Runs `work` on the definition of `ty`.
#[inline]
pub(super) fn completed<R>(ty: &Type, work: impl FnOnce(&Type) -> Result<R>) -> Result<R> {
    let definition = if let Kind::Tag(_) = ty.kind() { Some(ty.clone().complete()?) } else { None };
    work(definition.as_ref().unwrap_or(ty))
}

/// Visits the types that a call converts as parts of `roots`: not those in a union or behind `*T`.
/// Each struct is entered once, however often it occurs.
pub(super) fn for_each_part<'t>(
    roots: impl IntoIterator<Item = &'t Type>,
    mut visit: impl FnMut(&Type) -> Result<()>,
) -> Result<()> {
    let (mut entered, mut pending) = (HashSet::<*const Record>::default(), Vec::new());
    let mut step = |mut ty: &Type, pending: &mut Vec<Type>| loop {
        visit(ty)?;
        match ty.kind() {
            Kind::Reference { to: part, .. } | Kind::Array(Array { element: part, .. }) => {
                ty = part;
                continue;
            }
            Kind::Tag(_) => pending.extend(ty.clone().complete()),
            Kind::Record(record) if record.kind() == RecordKind::Struct && entered.insert(Arc::as_ptr(record)) => {
                let is_number = |ty: &Type| matches!(ty.kind(), Kind::Int(_) | Kind::Float(_));
                let parts = record.members().iter().map(|member| member.ty());
                pending.extend(parts.filter(|ty| !is_number(ty)).cloned());
            }
            _ => {}
        }
        return Result::<()>::Ok(());
    };
    roots.into_iter().try_for_each(|root| step(root, &mut pending))?;
    while let Some(ty) = pending.pop() {
        step(&ty, &mut pending)?;
    }
    Ok(())
}
