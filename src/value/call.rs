//! The values of one call into C.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::slice;

use super::arena::{Arena, Room};
use super::managed::{self, Frees, Note};
use super::place::{Mode, Place};
use super::reader::Reader;
use super::{FromC, ToC, float, memory, quick, scalar, survey};
use crate::error::{Result, error};
use crate::target::Target;
use crate::types::{ByteOrder, Int, Kind, Length, Rank, Storage, Text, Type, Unit};

/// What one call's arguments point to. Dropping it frees all that is ours.
pub(crate) struct Temporaries<'t> {
    arena: Arena,
    frees: &'t Frees,
    room: PhantomData<&'t mut Room>,
}

impl Temporaries<'static> {
    /// Temporaries on the heap, which can be moved and kept: for arguments that are [reusable](is_reusable).
    pub fn lasting() -> Self {
        Self { arena: Arena::new(), frees: Frees::NONE, room: PhantomData }
    }
}

impl<'t> Temporaries<'t> {
    #[inline(always)]
    pub fn new(room: &'t mut Room, frees: &'t Frees) -> Self {
        // SAFETY: the room is borrowed for as long as this lives.
        let mut arena = unsafe { Arena::starting_in(room) };
        arena.has_managed = frees.any();
        Self { arena, frees, room: PhantomData }
    }

    /// Writes a parameter of type `ty` from its `value_count()` values. With no value, `Pz` and `Pj` get NULL.
    /// The slot may then point into the values, which must last until C has returned.
    ///
    /// # Safety
    ///
    /// `slot` is this parameter's in a frame, and `slot_ty` is the type that the shape gives it.
    #[inline(always)]
    pub unsafe fn write_argument<V: ToC>(
        &mut self,
        ty: &Type,
        slot_ty: &Type,
        slot: *mut u8,
        values: &[V],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.write_quickly(ty, slot_ty.size(), slot, values) {
                true => Ok(()),
                false => self.write_fully(ty, zeroed(slot, slot_ty.size()), values),
            }
        }
    }

    /// As [`write_argument`](Self::write_argument), for a number or address that is passed as it is.
    ///
    /// # Safety
    ///
    /// `slot` is a word of a frame, and `ty` is no larger.
    #[inline(always)]
    pub unsafe fn write_word<V: ToC>(&mut self, ty: &Type, slot: *mut u8, value: &V) -> Result<()> {
        // SAFETY: the caller's promise.
        let bytes = unsafe { zeroed(slot, size_of::<u64>()).get_unchecked_mut(..ty.size()) };
        value.to_c(Place::new(ty, bytes, &mut self.arena, Mode::Call))
    }

    /// A temporary that holds `word`.
    #[inline(always)]
    pub fn hold(&mut self, word: u64) -> Result<*mut u64> {
        let start = self.arena.allocate(size_of::<u64>(), align_of::<u64>(), false)?.cast();
        // SAFETY: it was just allocated for a word.
        unsafe { start.write(word) };
        Ok(start.as_ptr())
    }

    /// # Safety
    ///
    /// `slot` is that of a `ty`, and has `size` bytes.
    #[inline(always)]
    unsafe fn write_quickly<V: ToC>(&mut self, ty: &Type, size: usize, slot: *mut u8, values: &[V]) -> bool {
        let (value, arena) = (values.first().and_then(V::as_value), &mut self.arena);
        // SAFETY: the slot has room for a `ty`, and so has the allocation for a `to`.
        unsafe {
            match (ty.kind(), value) {
                (Kind::Text(Text { storage: Storage::Lent, unit: Unit::Byte, count: None }), Some(value)) => {
                    quick::lend(slot, value, arena)
                }
                (Kind::Record(_), Some(value)) => quick::write(ty, zeroed(slot, size).as_mut_ptr(), value, Some(arena)),
                // With no size it is a tag or an open array. A null value stands for the reference itself.
                (Kind::Reference { to, output_only }, _) if to.size() > 0 && !arena.has_managed => {
                    let value = value.filter(|value| !value.is_null());
                    if !(*output_only || (value.is_some() && to.size() <= size_of::<Room>())) {
                        return false;
                    }
                    let Ok(start) = arena.allocate(to.size(), to.align(), true) else { return false };
                    slot.cast::<usize>().write_unaligned(start.as_ptr().expose_provenance());
                    value.is_none_or(|value| quick::write(to, start.as_ptr(), value, Some(arena)))
                }
                _ => false,
            }
        }
    }

    #[inline]
    fn write_fully<V: ToC>(&mut self, ty: &Type, slot: &mut [u8], values: &[V]) -> Result<()> {
        let is_plain = match ty.kind() {
            Kind::Reference { .. } | Kind::BitGroup { .. } => false,
            _ => ty.size() == slot.len() && !ty.decays(),
        };
        match values {
            [value] if is_plain => value.to_c(Place::new(ty, slot, &mut self.arena, Mode::Call)),
            _ => self.write_other(ty, slot, values),
        }
    }

    fn write_other<V: ToC>(&mut self, ty: &Type, slot: &mut [u8], values: &[V]) -> Result<()> {
        let size = if ty.decays() { slot.len() } else { ty.size() };
        let place = Place::new(ty, &mut slot[..size], &mut self.arena, Mode::Call);
        match (ty.kind(), values) {
            (Kind::Reference { to, output_only: true }, _) => {
                let length = values.first().map_or(Ok(0), length_from)?;
                debug_assert!(
                    length == 0 || matches!(to.kind(), Kind::Array(array) if array.length == Length::Variable)
                );
                return place.behind(length, true, |_| Ok(()));
            }
            (Kind::Reference { to, .. }, [value]) => {
                let is_struct = matches!(to.kind(), Kind::Record(_) | Kind::Tag(_));
                let length =
                    if is_struct { survey::completed(to, |to| Ok(memory::open_length(to, value)))? } else { 0 };
                return value.to_c(place.with_length(length));
            }
            (Kind::BitGroup { .. }, _) => place.list(values.iter(), V::to_c)?,
            (_, [value]) if ty.decays() => return value.to_c(place.decayed()),
            (_, [value]) => value.to_c(place)?,
            _ => {}
        }
        if size < slot.len() {
            promote(ty, slot);
        }
        Ok(())
    }

    /// Says that C has returned: `Scu` strings are now its own, and the managed strings that it left are ours.
    ///
    /// # Safety
    ///
    /// `frame` holds a `result`, and C left only valid pointers there and in the arguments.
    #[inline(always)]
    pub unsafe fn called(&mut self, result: &Type, frame: *const u8) {
        self.arena.called = true;
        if self.arena.has_managed {
            // SAFETY: the caller's promise.
            unsafe { managed::claim_all(&mut self.arena, self.frees, result, frame) };
        }
    }

    /// A copy of `memory` that lasts as long as this.
    pub fn copy_of(&mut self, memory: super::Memory) -> Result<*const u8> {
        let copy = self.arena.allocate(memory.bytes().len(), memory.ty().align().max(16), false)?.as_ptr();
        // SAFETY: it was just allocated, with that length.
        unsafe { copy.copy_from_nonoverlapping(memory.as_ptr(), memory.bytes().len()) };
        Ok(copy)
    }

    /// A copy of what C left in an `r` or `o` parameter of type `ty`.
    ///
    /// # Safety
    ///
    /// `slot` was written by [`write_argument`](Self::write_argument) with this type, and C left only valid pointers.
    #[inline(always)]
    pub unsafe fn read_output<'a, V: FromC<'a>>(&self, ty: &Type, slot: *const u8) -> Result<V> {
        let Kind::Reference { to, .. } = ty.kind() else { return Err(error!(Value, "this parameter is no output")) };
        // SAFETY: the slot holds a pointer to a `to`, or NULL. Nothing is borrowed.
        let (start, mut reader) = unsafe { (slot.cast::<*const u8>().read_unaligned(), Reader::following(false)) };
        let length = self.arena.notes().find_map(|note| match note {
            Note::Length(noted, length) if *noted == start => Some(*length),
            _ => None,
        });
        reader.read_at(to, start, length.unwrap_or(0))
    }
}

/// Zeroes a slot of a frame.
///
/// # Safety
///
/// `slot` has `size` bytes, padded to a multiple of 8, which nothing else uses for `'s`.
#[inline(always)]
pub(super) unsafe fn zeroed<'s>(slot: *mut u8, size: usize) -> &'s mut [u8] {
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            1..=8 => slot.write_bytes(0, 8),
            9..=16 => slot.write_bytes(0, 16),
            _ => slot.write_bytes(0, size),
        }
        slice::from_raw_parts_mut(slot, size)
    }
}

/// A copy of the result of type `ty`. Read it before the call's temporaries drop.
///
/// # Safety
///
/// `frame` holds a `ty`, whose strings and references are null or valid.
#[inline(always)]
pub(crate) unsafe fn read_result<'a, V: FromC<'a>>(ty: &Type, frame: *const u8) -> Result<V> {
    // SAFETY: the caller's promise. Nothing is borrowed, so the slice's lifetime reaches no value.
    unsafe { Reader::following(false).read_whole(ty, slice::from_raw_parts(frame, ty.size())) }
}

/// Whether an argument's bytes and temporaries can be written once and used for every call:
/// C neither takes them over nor writes to them.
pub(crate) fn is_reusable(ty: &Type) -> bool {
    let mut reusable = !ty.decays();
    _ = survey::for_each_part([ty], |part| {
        reusable &= match part.kind() {
            Kind::Reference { .. } => false,
            Kind::Text(text) => !matches!(text.storage, Storage::Managed { .. } | Storage::Unmanaged),
            // A string for a `char *` is a copy that C may change.
            Kind::Pointer(to) => to.qualifiers().is_const || !survey::is_character(to),
            _ => true,
        };
        Ok(())
    });
    reusable
}

/// The value of a `[T;?]o`.
fn length_from<V: ToC>(value: &V) -> Result<usize> {
    let size_t = Type::int(Int::with_sign(Rank::Size, false, Target::HOST), Target::HOST);
    let mut bytes = [0; size_of::<usize>()];
    let written = value.to_c(Place::new(&size_t, &mut bytes, &mut Arena::new(), Mode::Memory));
    written.map_err(|error| error.with_hint("`[T;?]o` takes its length as its value"))?;
    Ok(usize::from_ne_bytes(bytes))
}

const BIG: bool = ByteOrder::Native.is_big(Target::HOST);

/// Widens the `ty` at the start of `slot` to fill it, as C does after `...`.
pub(crate) fn promote(ty: &Type, slot: &mut [u8]) {
    let bits = scalar::load(&slot[..ty.size()], BIG);
    let promoted = match ty.as_int() {
        Some(int) if int.signed => scalar::sign_extend(bits, 8 * ty.size() as u32) as u128,
        Some(_) => bits,
        None => float::widen(f32::from_bits(bits as u32)).to_bits().into(),
    };
    scalar::store(slot, BIG, promoted);
}

/// The `ty` that was promoted to fill `slot`, at the start of the result.
pub(crate) fn demote(ty: &Type, slot: &[u8]) -> [u8; 4] {
    let promoted = scalar::load(slot, BIG);
    let bits = if ty.as_int().is_some() { promoted } else { (f64::from_bits(promoted as u64) as f32).to_bits().into() };
    let mut bytes = [0; 4];
    scalar::store(&mut bytes[..ty.size()], BIG, bits);
    bytes
}
