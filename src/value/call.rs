//! The values of one call into C.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use super::arena::{Arena, Room};
use super::managed::{self, Frees, Note};
use super::place::{Mode, Site, State};
use super::reader::Reader;
use super::word::Range;
use super::{FromC, ToC, float, memory, scalar, survey};
use crate::error::Result;
use crate::target::Target;
use crate::types::{ByteOrder, Int, Kind, Length, Rank, Scalar, Storage, Type};

/// How a parameter gets into its slot, which is worked out once so that a call need not.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Passing {
    /// Its one value fills the slot.
    Whole,
    /// It refers to one word: it is an `r` of that number, or with `None` an `o` of any scalar.
    Word(Option<Scalar>),
    /// It is an `o` of a fixed size, in a call that frees no string.
    Blank,
    Other,
}

impl Passing {
    pub fn of(ty: &Type, slot_ty: &Type, frees: Option<&Frees>) -> Self {
        let is_fixed = |to: &Type| to.size() > 0 && survey::open_array(to).is_none();
        match ty.kind() {
            Kind::Reference { to, output_only } if to.word().is_some() && to.align() <= align_of::<u64>() => {
                match to.word().filter(|scalar| *scalar != Scalar::Address) {
                    _ if *output_only => Self::Word(None),
                    Some(number) => Self::Word(Some(number)),
                    // NULL stands for the reference itself.
                    None => Self::Whole,
                }
            }
            Kind::Reference { to, output_only: false } if is_fixed(to) => Self::Whole,
            Kind::Reference { to, output_only: true } if is_fixed(to) && frees.is_none() => Self::Blank,
            Kind::Reference { .. } | Kind::BitGroup { .. } | Kind::Address(_) => Self::Other,
            _ if ty.size() == slot_ty.size() && !ty.decays() => Self::Whole,
            _ => Self::Other,
        }
    }
}

/// What one call's arguments point to. Dropping it frees all that is ours.
pub(crate) struct Temporaries<'t> {
    arena: Arena,
    frees: Option<&'t Frees>,
    room: PhantomData<&'t mut Room>,
}

impl Temporaries<'static> {
    /// Temporaries on the heap, which can be moved and kept: for arguments that are [reusable](is_reusable).
    pub fn lasting() -> Self {
        Self { arena: Arena::new(), frees: None, room: PhantomData }
    }
}

impl<'t> Temporaries<'t> {
    #[inline(always)]
    pub fn new(room: &'t mut Room, frees: Option<&'t Frees>) -> Self {
        // SAFETY: the room is borrowed for as long as this lives.
        let mut arena = unsafe { Arena::starting_in(room) };
        arena.has_managed = frees.is_some();
        Self { arena, frees, room: PhantomData }
    }

    /// Writes a parameter of type `ty` from its `value_count()` values. With no value, `Pz` and `Pj` get NULL.
    /// The slot may then point into the values, which must last until C has returned.
    ///
    /// # Safety
    ///
    /// `slot` is this parameter's in a frame, and `slot_ty` is the type that the shape gives it.
    pub unsafe fn write_argument<V: ToC>(
        &mut self,
        ty: &Type,
        slot_ty: &Type,
        slot: *mut u8,
        values: &[V],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.write_passing(Passing::Other, ty, slot_ty.size(), slot, values) }
    }

    /// As [`write_argument`](Self::write_argument), for a slot of `size` bytes.
    ///
    /// # Safety
    ///
    /// Likewise, and `passing` is that of the parameter, or `Other`.
    #[inline(always)]
    pub unsafe fn write_passing<V: ToC>(
        &mut self,
        passing: Passing,
        ty: &Type,
        size: usize,
        slot: *mut u8,
        values: &[V],
    ) -> Result<()> {
        // SAFETY: the caller's promise. A whole parameter has one value, and so has an `r`.
        unsafe {
            // A `match` would jump through a table, which costs more than these tests.
            let (mut site, word, range);
            if let Passing::Whole = passing {
                site = Site::new(ty, zeroed(slot, size), &mut self.arena, Mode::Call);
                (word, range) = (slot, Range::of(None));
            } else if let Passing::Word(number) = passing {
                word = self.point_to_zeros(slot, size_of::<u64>(), align_of::<u64>())?;
                let Some(number) = number else { return Ok(()) };
                site = Site::new(ty, slice::from_raw_parts_mut(slot, size), &mut self.arena, Mode::Call);
                range = Range::of(Some(number));
            } else if let (Passing::Blank, Kind::Reference { to, .. }) = (passing, ty.kind()) {
                return self.point_to_zeros(slot, to.size(), to.align()).map(drop);
            } else {
                return self.write_other(ty, zeroed(slot, size), values);
            }
            values.get_unchecked(0).to_c(site.place_behind(word, range))
        }
    }

    /// # Safety
    ///
    /// `slot` is that of a pointer.
    #[inline(always)]
    unsafe fn point_to_zeros(&mut self, slot: *mut u8, size: usize, align: usize) -> Result<*mut u8> {
        let start = self.arena.allocate(size, align, true)?.as_ptr();
        // SAFETY: passed on to the caller.
        unsafe { slot.cast::<usize>().write(start.expose_provenance()) };
        Ok(start)
    }

    /// What writes the scalars that are passed as they are. `ty` is any type.
    #[inline(always)]
    pub fn scalars<'p, 'v>(&'p mut self, ty: &'p Type) -> Scalars<'p, 'v> {
        Scalars(Site::new(ty, &mut [], &mut self.arena, Mode::Call))
    }

    #[inline(never)]
    fn write_other<V: ToC>(&mut self, ty: &Type, slot: &mut [u8], values: &[V]) -> Result<()> {
        let size = if ty.decays() { slot.len() } else { ty.size() };
        let mut site = Site::new(ty, &mut slot[..size], &mut self.arena, Mode::Call);
        match (ty.kind(), values) {
            (Kind::Reference { to, output_only: true }, _) => {
                let length = values.first().map_or(Ok(0), length_from)?;
                debug_assert!(
                    length == 0 || matches!(to.kind(), Kind::Array(array) if array.length == Length::Variable)
                );
                return site.behind(length, true, |_| Ok(()));
            }
            (Kind::Reference { to, .. }, [value]) => {
                let is_struct = matches!(to.kind(), Kind::Record(_) | Kind::Tag(_));
                let length =
                    if is_struct { survey::completed(to, |to| Ok(memory::open_length(to, value)))? } else { 0 };
                return site.with_length(length).fill(value);
            }
            (Kind::BitGroup { .. }, _) => site.list(values.iter(), V::to_c)?,
            (_, [value]) if ty.decays() => return site.decayed().fill(value),
            (_, [value]) => site.fill(value)?,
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
        if let Some(frees) = self.frees {
            // SAFETY: the caller's promise.
            unsafe { managed::claim_all(&mut self.arena, frees, result, frame) };
        }
    }

    /// Room for a frame that is too large for the stack.
    #[cold]
    pub fn frame(&mut self, layout: std::alloc::Layout) -> Result<*mut u8> {
        self.arena.allocate(layout.size(), layout.align(), false).map(std::ptr::NonNull::as_ptr)
    }

    /// A copy of `memory` that lasts as long as this.
    pub fn copy_of(&mut self, memory: super::Memory) -> Result<*const u8> {
        let copy = self.arena.allocate(memory.bytes().len(), memory.ty().align().max(16), false)?.as_ptr();
        // SAFETY: it was just allocated, with that length.
        unsafe { copy.copy_from_nonoverlapping(memory.as_ptr(), memory.bytes().len()) };
        Ok(copy)
    }

    /// Makes in `out` a copy of what C left in an `r` or `o` parameter of type `ty`.
    ///
    /// # Safety
    ///
    /// `slot` was written for that parameter, `referent` is the word of what it refers to, and C left
    /// only valid pointers.
    #[inline(always)]
    pub unsafe fn read_output<'a, V: FromC<'a>>(
        &self,
        ty: &Type,
        referent: Option<Scalar>,
        slot: *const u8,
        out: &mut MaybeUninit<V>,
    ) -> Result<()> {
        // SAFETY: the slot holds a pointer to what `ty` refers to, or NULL.
        unsafe {
            let start = slot.cast::<*const u8>().read();
            match referent {
                Some(scalar) if !start.is_null() => scalar.read(start, out),
                _ => self.read_other_output(ty, start, out),
            }
        }
    }

    /// # Safety
    ///
    /// `start` is NULL or points to what `ty` refers to, which holds only valid pointers.
    #[inline(never)]
    unsafe fn read_other_output<'a, V: FromC<'a>>(
        &self,
        ty: &Type,
        start: *const u8,
        out: &mut MaybeUninit<V>,
    ) -> Result<()> {
        let Kind::Reference { to, .. } = ty.kind() else { unreachable!("an output is a reference") };
        let length = self.arena.notes().find_map(|note| match note {
            Note::Length(noted, length) if *noted == start => Some(*length),
            _ => None,
        });
        // SAFETY: the caller's promise. Nothing is borrowed.
        unsafe {
            match length {
                None if !start.is_null() && to.size() > 0 => read_result(to, start, out),
                _ => Reader::following(false).read_at(to, start, length.unwrap_or(0)).map(|value| _ = out.write(value)),
            }
        }
    }
}

/// One site for each scalar of a call in turn.
pub(crate) struct Scalars<'p, 'v>(Site<'p, 'v>);

impl<'p, 'v> Scalars<'p, 'v> {
    /// # Safety
    ///
    /// `slot` is a word of a frame, and `scalar` is the word of `ty`.
    #[inline(always)]
    pub unsafe fn write<V: ToC>(&mut self, ty: &'p Type, scalar: Scalar, slot: *mut u8, value: &'v V) -> Result<()> {
        let range = Range::of(Some(scalar));
        // SAFETY: the caller's promise.
        unsafe {
            self.0.aim(ty, zeroed(slot, size_of::<u64>()).get_unchecked_mut(..range.size()), State::new(Mode::Call));
            value.to_c(self.0.place_taking(range))
        }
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
        let last = size.wrapping_sub(1) & !7;
        match size {
            1..=16 => {
                slot.write_bytes(0, 8);
                slot.add(last).write_bytes(0, 8);
            }
            17..=32 => {
                slot.write_bytes(0, 16);
                slot.add(last - 8).write_bytes(0, 16);
            }
            _ => slot.write_bytes(0, size.next_multiple_of(8)),
        }
        slice::from_raw_parts_mut(slot, size)
    }
}

/// Makes in `out` a copy of the result of type `ty`. Read it before the call's temporaries drop.
///
/// # Safety
///
/// `frame` holds a `ty`, whose strings and references are null or valid.
#[inline(always)]
pub(crate) unsafe fn read_result<'a, V: FromC<'a>>(
    ty: &Type,
    frame: *const u8,
    out: &mut MaybeUninit<V>,
) -> Result<()> {
    // SAFETY: the caller's promise. Nothing is borrowed, so the slice's lifetime reaches no value.
    unsafe { Reader::following(false).read_wide_into(ty, slice::from_raw_parts(frame, ty.size()), 0, out) }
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
    let written = Site::new(&size_t, &mut bytes, &mut Arena::new(), Mode::Memory).fill(value);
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
