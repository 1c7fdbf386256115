//! [`Place`]: where one value goes, and the rules for putting it there.
//!
//! A place's bytes start as zeros. Each method writes only the bits that its value decides, which is
//! how several members of a union can be checked against each other.
#![allow(unsafe_code)]

mod aggregates;
mod numbers;
mod pointers;
mod strings;

pub(crate) use aggregates::in_member;

use super::arena::{Answer, Arena};
use super::managed::Note;
use super::{DEPTH_LIMIT, Extra, ToC, float, memory, scalar, survey, too_deep};
use crate::error::{Error, Result, error};
use crate::types::{Bits, Kind, Rank, RecordKind, Storage, Text, Type};

/// What a value is being converted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Plain memory, or a union: every pointer is an address.
    Memory,
    /// An argument, for which temporaries can be made.
    Call,
    /// A callback's result or output, which outlives anything that we could lend.
    Kept,
    /// Only to learn the value's own type, as an extra argument.
    Typing,
    /// Only to learn the length of the open array that the type ends in.
    Measuring,
}

/// Where one value goes: an argument, a result, a member or an element.
///
/// [`ToC::to_c`] calls the one method that fits its value, and that checks the value against the
/// place's type. Whatever a method borrows for `'v` may be passed to C with no copy.
pub struct Place<'p, 'v> {
    ty: &'p Type,
    bytes: &'p mut [u8],
    /// Within a union, the bits of `bytes` that a member has decided already.
    known: Option<&'p mut [u8]>,
    arena: &'p mut Arena,
    /// The length of the open array that the type is or ends in.
    length: usize,
    state: State,
    lent: std::marker::PhantomData<fn(&'v ()) -> &'v ()>,
}

#[derive(Clone, Copy)]
#[repr(align(8))]
struct State {
    mode: Mode,
    bits: Option<Bits>,
    /// Flags, which would not all fit in a word as `bool`s.
    flags: u8,
    depth: u16,
}

/// The bytes are a pointer to the type: it is an array argument.
const DECAYED: u8 = 1;
/// It lies behind an `r`, so C may replace the strings in it.
const WRITABLE: u8 = 2;
/// The value may be gone before C is called, so it cannot lend anything.
const FLEETING: u8 = 4;

impl<'p, 'v> Place<'p, 'v> {
    /// `bytes` are zeros, as many as `ty` takes.
    #[inline(always)]
    pub(super) fn new(ty: &'p Type, bytes: &'p mut [u8], arena: &'p mut Arena, mode: Mode) -> Self {
        let state = State { mode, bits: None, flags: 0, depth: 0 };
        Self { ty, bytes, known: None, arena, length: 0, state, lent: std::marker::PhantomData }
    }

    #[inline(always)]
    pub(super) fn with_length(self, length: usize) -> Self {
        Self { length, ..self }
    }

    /// Makes it a bitfield. Its bytes then need not be zeros.
    #[inline(always)]
    pub(super) fn with_bits(mut self, bits: Option<Bits>) -> Self {
        self.state.bits = bits;
        self
    }

    #[inline(always)]
    pub(super) fn decayed(mut self) -> Self {
        self.state.flags |= DECAYED;
        self
    }

    /// The type that the value must fit. For `r` in a call it is the type referred to, and for an
    /// extra argument of an open `...` it is at first `void`.
    #[inline]
    pub fn ty(&self) -> &'p Type {
        self.referent().unwrap_or(self.ty)
    }

    /// Whether it lies in a union or in plain memory, where a string or `r` member takes only an address.
    #[inline]
    pub fn is_plain_memory(&self) -> bool {
        self.state.mode == Mode::Memory
    }

    /// Puts a value here that does not live for `'v`. Its strings are copied, its functions are kept
    /// alive for a call, and it can lend no buffer.
    pub fn copy<V: ToC + ?Sized>(self, value: &V) -> Result<()> {
        let Self { ty, bytes, known, arena, length, mut state, .. } = self;
        state.flags |= FLEETING;
        value.to_c(Place { ty, bytes, known, arena, length, state, lent: std::marker::PhantomData })
    }

    /// Puts a value here that the borrow checker cannot see to live for `'v`, such as a runtime's
    /// object behind a lock guard or a collected handle. Unlike [`copy`](Self::copy), it lends its buffers.
    ///
    /// # Safety
    ///
    /// The bytes that `value` lends stay valid and in place for `'v`, as if they were borrowed.
    #[inline]
    pub unsafe fn assume_alive<V: ToC + ?Sized>(self, value: &V) -> Result<()> {
        let Self { ty, bytes, known, arena, length, state, .. } = self;
        value.to_c(Place { ty, bytes, known, arena, length, state, lent: std::marker::PhantomData })
    }

    /// No value, which fits only `void`.
    pub fn void(self) -> Result<()> {
        if let Kind::Void = self.ty.kind() { Ok(()) } else { self.refuse("no value", None) }
    }

    /// The very bytes that C is to see, whatever the type.
    pub fn raw(mut self, bytes: &[u8]) -> Result<()> {
        if self.state.mode == Mode::Measuring {
            let length = memory::length_in(self.ty, bytes.len());
            return self.answer_length(length);
        }
        if let Some(to) = self.referent() {
            let length = survey::completed(to, |to| Ok(memory::length_in(to, bytes.len())))?;
            return self.behind(length, false, |place| place.raw(bytes));
        }
        match (self.state.bits, bytes.len() == self.bytes.len()) {
            _ if self.state.mode == Mode::Typing => Ok(()),
            (None, true) => self.put(0, bytes),
            (None, false) => Err(error!(Value, "expected {} raw bytes, not {}", self.bytes.len(), bytes.len())),
            (Some(_), _) => self.refuse("raw bytes", None),
        }
    }

    #[inline(always)]
    fn has(&self, flag: u8) -> bool {
        self.state.flags & flag != 0
    }

    #[inline(always)]
    fn is_big(&self, order: crate::types::ByteOrder) -> bool {
        order.is_big(self.ty.target())
    }

    /// The type that a value is converted to, if that goes in a temporary and this place points to it.
    #[inline(always)]
    fn referent(&self) -> Option<&'p Type> {
        match self.ty.kind() {
            Kind::Reference { to, .. } if self.state.mode == Mode::Call => Some(to),
            _ => self.has(DECAYED).then_some(self.ty),
        }
    }

    /// Points this place at a new temporary, which `write` fills. `owned` says whether the managed
    /// strings that C leaves there are ours to free.
    #[inline]
    pub(super) fn behind(
        mut self,
        length: usize,
        owned: bool,
        write: impl FnOnce(Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let mut state = self.deeper()?;
        let is_reference = !self.has(DECAYED);
        state.flags = state.flags & !DECAYED | if is_reference { WRITABLE } else { 0 };
        survey::completed(self.ty(), |ty| {
            let size = if length == 0 { ty.size() } else { memory::extent(ty, length)? };
            let start = self.arena.allocate(size, ty.align(), true)?.as_ptr();
            self.put_address(start)?;
            self.note_length(start, length);
            if self.arena.has_managed && is_reference && owned && !self.has(WRITABLE) {
                self.arena.note(Note::Writable(start, ty.clone(), length));
            }
            // SAFETY: these bytes were just allocated and zeroed, and last as long as the arena.
            let bytes = unsafe { std::slice::from_raw_parts_mut(start, size) };
            write(Place { ty, bytes, known: None, arena: self.arena, length, state, lent: self.lent })
        })
    }

    /// Remembers how long an argument's open array is, so that it can be read as an output.
    #[inline(always)]
    fn note_length(&mut self, start: *const u8, length: usize) {
        if length > 0 && self.state.depth == 0 && !self.has(DECAYED) {
            self.arena.note(Note::Length(start, length));
        }
    }

    /// Where the type itself does not take a value: tries what it refers to, or refuses.
    #[inline]
    fn otherwise(
        self,
        found: &'static str,
        extra: Option<Extra>,
        write: impl FnOnce(Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let length = self.length;
        if self.referent().is_some() { self.behind(length, true, write) } else { self.refuse(found, extra) }
    }

    #[inline(always)]
    fn deeper(&self) -> Result<State> {
        if usize::from(self.state.depth) >= DEPTH_LIMIT {
            return Err(too_deep());
        }
        Ok(State { depth: self.state.depth + 1, ..self.state })
    }

    /// Writes `data` at `offset`.
    #[inline]
    fn put(&mut self, offset: usize, data: &[u8]) -> Result<()> {
        if self.known.is_some() {
            return data.iter().enumerate().try_for_each(|(index, byte)| self.put_bits(offset + index, *byte, 0xff));
        }
        self.bytes[offset..][..data.len()].copy_from_slice(data);
        Ok(())
    }

    /// Writes the low `size` bytes of `n` at `offset`.
    #[inline(always)]
    fn put_int(&mut self, offset: usize, size: usize, big: bool, n: u128) -> Result<()> {
        if self.known.is_some() {
            return self.put_int_in_union(offset, size, big, n);
        }
        scalar::store(&mut self.bytes[offset..offset + size], big, n);
        Ok(())
    }

    #[inline(never)]
    fn put_int_in_union(&mut self, offset: usize, size: usize, big: bool, n: u128) -> Result<()> {
        let data = &mut [0; 16][..size];
        scalar::store(data, big, n);
        self.put(offset, data)
    }

    /// Writes the bits `own` of the byte at `offset`.
    fn put_bits(&mut self, offset: usize, byte: u8, own: u8) -> Result<()> {
        let old = self.bytes[offset];
        if let Some(known) = &mut self.known {
            if (old ^ byte) & own & known[offset] != 0 {
                return Err(error!(Value, "its bytes disagree with those of another member of the union")
                    .with_hint("give only one member"));
            }
            known[offset] |= own;
        }
        self.bytes[offset] = old & !own | byte;
        Ok(())
    }

    fn answer_length(self, length: usize) -> Result<()> {
        self.arena.answer = Answer::Length(length);
        Ok(())
    }

    /// The value does not fit, unless this place only asks what type it has.
    #[inline]
    fn refuse(self, found: &'static str, extra: Option<Extra>) -> Result<()> {
        if self.state.mode == Mode::Typing {
            self.arena.answer = extra.map_or(Answer::None, Answer::Extra);
            return Ok(());
        }
        Err(mismatch(self.ty, self.state.mode, found))
    }
}

#[cold]
fn mismatch(ty: &Type, mode: Mode, found: &str) -> Error {
    let converts = matches!(ty.kind(), Kind::Reference { .. } | Kind::Text(_)) && ty.is_pointer();
    let is_unmanaged = matches!(ty.kind(), Kind::Text(Text { storage: Storage::Unmanaged, .. }));
    let hint = match mode {
        Mode::Memory if converts => "in memory and in a union, a pointer member takes only an address",
        Mode::Kept if converts && !is_unmanaged => {
            "C keeps what a callback gives it; only `Scu` makes a copy that lasts"
        }
        _ => {
            let error = error!(Value, "expected {}, not {found}", expected(ty));
            return match ty.kind() {
                Kind::Address(_) | Kind::Pointer(_) if mode == Mode::Call && matches!(found, "a string" | "bytes") => {
                    error.with_hint("`S` takes a string, `[I3u]` takes bytes, and `Sb` lends a buffer")
                }
                _ => error,
            };
        }
    };
    error!(Value, "expected an address, not {found}").with_hint(hint)
}

fn expected(ty: &Type) -> String {
    let words = match ty.kind() {
        Kind::Void => "no value",
        Kind::Int(int) if int.rank == Rank::Bool => "a boolean",
        Kind::Int(_) | Kind::Enum(_) => "an integer",
        Kind::Float(number) => return float::describe(number.format),
        Kind::Complex(_) => "a complex number",
        Kind::Text(Text { storage: Storage::Buffer, .. }) => "a mutable buffer",
        Kind::Text(_) => "a string",
        Kind::Pointer(to) if matches!(to.kind(), Kind::Function(_)) => "a function",
        Kind::Address(_) | Kind::Pointer(_) | Kind::Reference { .. } => "an address",
        Kind::Array(_) => "an array",
        Kind::Vector(_) => "a list of lanes",
        Kind::BitGroup { .. } => "a list of bitfields",
        Kind::Record(record) if record.kind() == RecordKind::Union => "a union",
        Kind::Record(_) => "a struct",
        Kind::Function(_) | Kind::Tag(_) => "a type that has values",
    };
    words.into()
}
