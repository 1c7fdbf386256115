//! gcc's rules: those of System V and AAPCS64, and its own imitation of Microsoft's.

use super::{BYTE, Cursor, Field};

/// gcc keeps a position as whole blocks of at least this many bits, and a rest.
const BLOCK: u128 = 128;

pub(super) struct Rules {
    unnamed_bitfields_align: bool,
    block: u128,
    /// Under `ms_struct`, whether the last member was a bitfield.
    after_bitfield: bool,
}

impl Rules {
    pub fn new(unnamed_bitfields_align: bool, record_align: u128) -> Self {
        Self { unnamed_bitfields_align, block: BLOCK.max(record_align), after_bitfield: false }
    }

    pub fn place(&self, cursor: &mut Cursor, field: Field) -> u128 {
        let Some(width) = field.width else { return cursor.append(field.type_size, field.plain_align()) };
        let start = cursor.start();
        let (own_align, type_align) = match (width, field.pack) {
            // No packing touches a width of 0.
            (0, _) => (field.requested.max(field.type_align), BYTE),
            (_, None) if field.packed => (own_align(&field, start), BYTE),
            _ => (own_align(&field, start), field.capped(field.type_align)),
        };
        if !field.member.is_padding || self.unnamed_bitfields_align {
            cursor.raise(own_align.max(type_align));
        }
        let mut at = start.next_multiple_of(own_align);
        let units_touched = (at % field.type_align + width).div_ceil(field.type_align);
        let keeps_to_units = width > 0 && !field.packed && field.pack.is_none() && !is_whole_integer(&field, start);
        if keeps_to_units && units_touched > field.type_size / field.type_align {
            at = self.round_rest(if own_align < self.block { start } else { at }, at, field.type_align);
        }
        cursor.fill(at, width)
    }

    pub fn place_ms_struct(&mut self, cursor: &mut Cursor, field: Field) -> u128 {
        let type_align = field.capped(if field.packed { BYTE } else { field.type_align });
        // gcc judges alignment by where the last bitfield ends, and not its unit.
        let start = cursor.start() - cursor.unit.map_or(0, |unit| unit.free);
        let own_align = if field.width.is_some() { own_align(&field, start) } else { field.plain_align() };
        let counts = match field.width {
            Some(0) => cursor.unit.is_some(),
            _ => !field.packed,
        };
        if counts {
            cursor.raise(field.capped(field.type_align));
        }
        if counts || field.width.is_none() {
            cursor.raise(own_align);
        }
        if cursor.is_union {
            return cursor.fill(0, field.size());
        }
        if let Some(at) = cursor.share_unit(&field) {
            return at;
        }
        let last_unit = cursor.unit.take().map(|unit| unit.size);
        let after_bitfield = std::mem::replace(&mut self.after_bitfield, field.width.is_some());
        let mut at = if start.is_multiple_of(own_align) { cursor.end } else { cursor.end.next_multiple_of(own_align) };
        let starts_run = match (field.width, last_unit) {
            (None, _) => true,
            (Some(_), Some(size)) => size != field.type_size,
            (Some(width), None) => width > 0,
        };
        if starts_run {
            at = self.round_rest(if after_bitfield || own_align >= self.block { at } else { start }, at, type_align);
        }
        match field.width {
            Some(1..) => cursor.open_unit(at, &field),
            _ => cursor.fill(at, field.size()),
        }
    }

    /// Rounds `at` up within the block that holds `block_at`. It differs from plain rounding only for
    /// an alignment larger than a block.
    fn round_rest(&self, block_at: u128, at: u128, align: u128) -> u128 {
        let block_start = block_at - block_at % self.block;
        block_start + (at - block_start).next_multiple_of(align)
    }
}

/// gcc makes an ordinary integer of a bitfield that has the width of one and is aligned as one.
fn is_whole_integer(field: &Field, start: u128) -> bool {
    let width = field.size();
    width >= BYTE && width.is_power_of_two() && start.is_multiple_of(width) && (!field.packed || width == BYTE)
}

/// A bitfield's alignment, apart from that of its type.
fn own_align(field: &Field, start: u128) -> u128 {
    field.capped(field.requested.max(if is_whole_integer(field, start) { field.size() } else { 1 }))
}
