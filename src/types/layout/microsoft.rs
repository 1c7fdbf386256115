//! Microsoft's rules. Each bitfield lies in a whole integer of its type's size, which only bitfields
//! of that size share, and packing never lowers an alignment that was asked for.

use super::{BYTE, Cursor, Field, in_bits};
use crate::types::{Kind, Type};

/// `#pragma pack` with more than this is ignored.
const LARGEST_PACK: u128 = 64;

/// The size of a struct with no data, in C.
const EMPTY_SIZE: usize = 4;

pub(super) fn place(cursor: &mut Cursor, field: Field) -> u128 {
    let ty = &field.member.ty;
    let field = Field { pack: field.pack.filter(|pack| *pack <= LARGEST_PACK), ..field };
    let asked = field.requested.max(if has_aligned_attribute(ty) { field.type_align } else { BYTE });
    let firm = asked.max(in_bits(firm_align_of_members(ty)));
    let natural = in_bits(ty.align_before_typedef().unwrap_or(ty.align()));
    let align = firm.max(if field.packed { BYTE } else { field.capped(natural) });
    let Some(width) = field.width else {
        cursor.unit = None;
        cursor.firm_align = cursor.firm_align.max(firm);
        return cursor.append(field.type_size, align);
    };
    if let Some(at) = cursor.share_unit(&field) {
        return at;
    }
    // A width of 0 does nothing unless it closes a unit, and a union takes no alignment from bitfields.
    let closes_unit = cursor.unit.take().is_some();
    let at = match (width, cursor.is_union) {
        (0, _) if !closes_unit => cursor.start(),
        (_, true) => cursor.fill(0, field.type_size),
        (_, false) => cursor.append(0, align),
    };
    if width == 0 { at } else { cursor.open_unit(at, &field) }
}

pub(super) fn empty_size(align: usize, firm_align: usize) -> usize {
    if firm_align >= EMPTY_SIZE { align } else { EMPTY_SIZE }
}

fn has_aligned_attribute(ty: &Type) -> bool {
    ty.align_before_typedef().is_some()
        || match ty.kind() {
            Kind::Array(array) => has_aligned_attribute(&array.element),
            Kind::Record(record) => record.requested_align().is_some(),
            _ => false,
        }
}

fn firm_align_of_members(ty: &Type) -> usize {
    match ty.kind() {
        Kind::Array(array) => firm_align_of_members(&array.element),
        Kind::Record(record) => record.firm_align,
        _ => 1,
    }
}
