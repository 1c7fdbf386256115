//! clang's rules, as on Apple's platforms, and its own imitation of Microsoft's.

use super::{BYTE, Cursor, Field};
use crate::types::{Kind, Type};

pub(super) fn place(cursor: &mut Cursor, field: Field) -> u128 {
    let Some(width) = field.width else { return cursor.append(field.type_size, field.plain_align()) };
    let align = match (width, field.pack) {
        (0, _) => field.requested.max(field.type_align),
        (_, None) if field.packed => field.requested,
        _ => field.capped(field.requested.max(field.type_align)),
    };
    if !field.member.is_padding {
        cursor.raise(align);
    }
    let start = cursor.start();
    let at = if width == 0 || (field.pack.is_none() && start % align + width > field.type_size) {
        start.next_multiple_of(align)
    } else if field.capped(field.requested) == field.requested {
        start.next_multiple_of(field.requested)
    } else {
        start
    };
    cursor.fill(at, width)
}

pub(super) fn place_ms_struct(cursor: &mut Cursor, field: Field) -> u128 {
    let Some(width) = field.width else {
        cursor.unit = None;
        let type_align = field.type_align.max(builtin_size(&field.member.ty) as u128 * BYTE);
        return cursor.append(field.type_size, Field { type_align, ..field }.plain_align());
    };
    if cursor.is_union {
        return cursor.fill(0, if width == 0 { BYTE } else { field.type_size });
    }
    if width == 0 {
        let unit = cursor.unit.take();
        let align = field.requested.max(if unit.is_some() { field.type_size } else { 1 });
        // After a unit of its own size, it cuts that unit short.
        cursor.end -= unit.filter(|unit| unit.size == field.type_size).map_or(0, |unit| unit.free);
        return cursor.append(0, align);
    }
    let align = field.capped(field.requested.max(field.type_size));
    cursor.raise(align);
    cursor.share_unit(&field).unwrap_or_else(|| cursor.open_unit(cursor.end.next_multiple_of(align), &field))
}

/// The size of `ty` or of its elements, if they are integers or floats, which `ms_struct` aligns to their size.
fn builtin_size(ty: &Type) -> usize {
    match ty.kind() {
        Kind::Array(array) => builtin_size(&array.element),
        Kind::Int(_) | Kind::Float(_) => ty.size(),
        _ => 1,
    }
}
