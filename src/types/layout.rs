//! Where a C compiler puts the members of a struct or union. Positions here are in bits.

use super::record::Attributes;
use super::ty::checked_size;
use super::{Member, RecordKind};
use crate::error::Result;
use crate::target::Target;

/// A record's size and alignment, in bytes.
pub(super) struct Outline {
    pub size: usize,
    pub align: usize,
    pub natural_align: usize,
}

/// Sets each member's offset.
pub(super) fn place_members(record: &Attributes, members: &mut [Member], target: Target) -> Result<Outline> {
    let (mut end, mut natural_align) = (0u128, 1);
    for member in members {
        let packed = record.packed || member.packed;
        let capped = |align: usize| align.min(record.pack.unwrap_or(align));
        let requested = member.requested_align().map(capped);
        let align = capped(if packed { 1 } else { member.ty.align() }).max(requested.unwrap_or(1));
        let mut at = if record.kind == RecordKind::Union { 0 } else { end };
        let width = member.bits.map_or(member.ty.size() as u128 * 8, |bits| bits.width.into());
        let unit = member.ty.align() as u128 * 8;
        if member.bits.is_none() {
            at = at.next_multiple_of(align as u128 * 8);
        } else {
            at = at.next_multiple_of(requested.map_or(1, |align| align as u128 * 8));
            let straddles = at % unit + width > member.ty.size() as u128 * 8;
            if width == 0 || (straddles && !packed && record.pack.is_none()) {
                at = at.next_multiple_of(unit);
            }
        }
        if !member.is_padding || target.model().unnamed_bitfields_align {
            natural_align = natural_align.max(align);
        }
        member.offset = checked_size(at / 8)?;
        if let Some(bits) = &mut member.bits {
            bits.skip = (at % 8) as u8;
        }
        end = end.max(at + width);
    }
    let align = natural_align.max(record.align.unwrap_or(1));
    Ok(Outline { size: checked_size(end.div_ceil(8).next_multiple_of(align as u128))?, align, natural_align })
}
