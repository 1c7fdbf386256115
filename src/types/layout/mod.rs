//! Where a C compiler puts the members of a struct or union.
//!
//! Compilers agree on plain members, and part ways on bitfields, packing and `aligned`, so each
//! family has its own rules. Positions and alignments are in bits here, and wide enough that no
//! sum of members overflows.

mod clang;
mod gcc;
mod microsoft;

use super::record::Attributes;
use super::ty::checked_size;
use super::{Member, RecordKind};
use crate::error::{Result, error};
use crate::target::{Compiler, Target};

const BYTE: u128 = 8;

/// A record's size and alignment, in bytes.
pub(super) struct Outline {
    pub size: usize,
    pub align: usize,
    /// The alignment that its members alone give it.
    pub natural_align: usize,
    /// The alignment that Microsoft's rules let no packing take from it.
    pub firm_align: usize,
}

/// What every family needs to know of a member.
#[derive(Clone, Copy)]
struct Field<'a> {
    member: &'a Member,
    type_size: u128,
    type_align: u128,
    /// A bitfield's width.
    width: Option<u128>,
    /// What `aligned` on the member asks for, or one bit.
    requested: u128,
    packed: bool,
    /// What `#pragma pack` allows.
    pack: Option<u128>,
}

impl<'a> Field<'a> {
    fn new(member: &'a Member, record: &Attributes) -> Self {
        Self {
            member,
            type_size: in_bits(member.ty.size()),
            type_align: in_bits(member.ty.align()),
            width: member.bits.map(|bits| bits.width.into()),
            requested: member.requested_align().map_or(1, in_bits),
            packed: record.packed || member.packed,
            pack: record.pack.map(in_bits),
        }
    }

    /// The bits that it fills.
    fn size(&self) -> u128 {
        self.width.unwrap_or(self.type_size)
    }

    fn capped(&self, align: u128) -> u128 {
        align.min(self.pack.unwrap_or(align))
    }

    /// Its alignment under gcc and clang, if it is no bitfield.
    fn plain_align(&self) -> u128 {
        self.capped(self.requested.max(if self.packed { BYTE } else { self.type_align }))
    }
}

/// The part of a record that is laid out so far.
struct Cursor {
    is_union: bool,
    end: u128,
    /// The furthest that `end` has been. Only clang's `ms_struct` ever moves it back.
    size: u128,
    align: u128,
    firm_align: u128,
    /// Under Microsoft's rules, the whole integer that the last bitfield lies in. It ends at `end`.
    unit: Option<Unit>,
}

#[derive(Clone, Copy)]
struct Unit {
    size: u128,
    free: u128,
}

impl Cursor {
    /// The first position that the next member could have.
    fn start(&self) -> u128 {
        if self.is_union { 0 } else { self.end }
    }

    /// Fills `size` bits from `at`, and gives `at`.
    fn fill(&mut self, at: u128, size: u128) -> u128 {
        self.end = self.end.max(at + size);
        self.size = self.size.max(self.end);
        at
    }

    /// Puts `size` bits at the next multiple of `align`, which the record takes on too.
    fn append(&mut self, size: u128, align: u128) -> u128 {
        self.raise(align);
        self.fill(self.start().next_multiple_of(align), size)
    }

    fn raise(&mut self, align: u128) {
        self.align = self.align.max(align);
    }

    /// Puts a bitfield into the open unit, if that is of its type's size and has the room.
    fn share_unit(&mut self, field: &Field) -> Option<u128> {
        let (unit, width) = (self.unit.as_mut()?, field.width.filter(|width| *width > 0)?);
        if self.is_union || unit.size != field.type_size || width > unit.free {
            return None;
        }
        unit.free -= width;
        Some(self.end - unit.free - width)
    }

    /// Starts a unit at `at` with a bitfield in it.
    fn open_unit(&mut self, at: u128, field: &Field) -> u128 {
        self.unit = Some(Unit { size: field.type_size, free: field.type_size - field.size() });
        self.fill(at, field.type_size)
    }
}

/// Sets each member's offset.
pub(super) fn place_members(record: &Attributes, members: &mut [Member], target: Target) -> Result<Outline> {
    let is_union = record.kind == RecordKind::Union;
    let mut cursor = Cursor { is_union, end: 0, size: 0, align: BYTE, firm_align: BYTE, unit: None };
    let (model, requested) = (target.model(), record.align.unwrap_or(1));
    let mut gcc = gcc::Rules::new(model.unnamed_bitfields_align, in_bits(requested));
    for member in members.iter_mut() {
        let field = Field::new(member, record);
        let at = match (model.compiler, record.microsoft) {
            (Compiler::Microsoft, true) => microsoft::place(&mut cursor, field),
            (Compiler::Clang, true) => clang::place_ms_struct(&mut cursor, field),
            (Compiler::Clang, false) => clang::place(&mut cursor, field),
            // gcc for AArch64 ignores the attribute.
            (Compiler::Gcc, true) if target != Target::Aarch64Linux => gcc.place_ms_struct(&mut cursor, field),
            _ => gcc.place(&mut cursor, field),
        };
        member.offset = checked_size(at / BYTE)?;
        if let Some(bits) = &mut member.bits {
            bits.skip = (at % BYTE) as u8;
        }
    }
    if !is_union {
        check_shared_bytes(members, target)?;
    }
    let (natural_align, firm_align) =
        ((cursor.align / BYTE) as usize, requested.max((cursor.firm_align / BYTE) as usize));
    let align = natural_align.max(requested);
    let size = match checked_size(cursor.size.next_multiple_of(in_bits(align)) / BYTE)? {
        0 if model.compiler == Compiler::Microsoft && record.microsoft => microsoft::empty_size(align, firm_align),
        size => size,
    };
    Ok(Outline { size, align, natural_align, firm_align })
}

/// The two byte orders fill a byte from opposite ends, so their bitfields would overlap in it.
fn check_shared_bytes(members: &[Member], target: Target) -> Result<()> {
    let mut last_is_big = false;
    for member in members {
        let (Some(bits), Some(int)) = (member.bits.filter(|bits| bits.width > 0), member.ty.as_int()) else { continue };
        let is_big = int.order.is_big(target);
        if bits.skip > 0 && is_big != last_is_big {
            return Err(error!(Signature, "bitfields of two byte orders share the byte at offset {}", member.offset)
                .with_hint("give them one order, or close the unit between them with a width of 0"));
        }
        last_is_big = is_big;
    }
    Ok(())
}

fn in_bits(bytes: usize) -> u128 {
    bytes as u128 * BYTE
}
