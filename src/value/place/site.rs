//! [`Site`]: the bytes behind a [`Place`](super::Place), and the rules for putting a value there.
//!
//! They start as zeros. Each method writes only the bits that its value decides, which is how several
//! members of a union can be checked against each other. `Place` documents the public ones.

use super::super::arena::{Answer, Arena};
use super::super::managed::Note;
use super::super::word::Range;
use super::super::{Extra, ToC, float, memory, scalar, survey, too_deep};
use super::state::{DECAYED, Mode, State, WRITABLE};
use crate::error::{Error, Result, error};
use crate::types::{Bits, Kind, Rank, RecordKind, Storage, Text, Type};

pub struct Site<'p, 'v> {
    pub(super) ty: &'p Type,
    pub(super) bytes: &'p mut [u8],
    /// The words that its `Place` stores as they are.
    pub(super) range: &'static Range,
    /// Within a union, the bits of `bytes` that a member has decided already.
    pub(super) known: Option<&'p mut [u8]>,
    pub(super) arena: &'p mut Arena,
    /// The length of the open array that the type is or ends in.
    pub(super) length: usize,
    pub(super) state: State,
    pub(super) lent: std::marker::PhantomData<fn(&'v ()) -> &'v ()>,
}

impl<'p, 'v> Site<'p, 'v> {
    /// `bytes` are zeros, as many as `ty` takes.
    #[inline(always)]
    pub fn new(ty: &'p Type, bytes: &'p mut [u8], arena: &'p mut Arena, mode: Mode) -> Self {
        let state = State::new(mode);
        Self { ty, bytes, range: Range::of(None), known: None, arena, length: 0, state, lent: std::marker::PhantomData }
    }

    #[inline(always)]
    pub fn with_length(self, length: usize) -> Self {
        Self { length, ..self }
    }

    /// Makes it a bitfield. Its bytes then need not be zeros.
    #[inline(always)]
    pub fn with_bits(mut self, bits: Option<Bits>) -> Self {
        self.state = self.state.with_bits(bits);
        self
    }

    #[inline(always)]
    pub fn decayed(mut self) -> Self {
        self.state = self.state.with(DECAYED, true);
        self
    }

    #[inline]
    pub fn ty(&self) -> &'p Type {
        self.referent().unwrap_or(self.ty)
    }

    /// Turns it to another value of the same call or struct, which costs less than a new site.
    #[inline(always)]
    pub fn aim(&mut self, ty: &'p Type, bytes: &'p mut [u8], state: State) {
        (self.ty, self.bytes, self.state) = (ty, bytes, state);
    }

    /// Converts `value` into it.
    #[inline(always)]
    pub fn fill<V: ToC + ?Sized>(mut self, value: &'v V) -> Result<()> {
        value.to_c(self.place())
    }

    pub fn void(&mut self) -> Result<()> {
        if let Kind::Void = self.ty.kind() { Ok(()) } else { self.refuse("no value", None) }
    }

    pub fn raw(&mut self, bytes: &[u8]) -> Result<()> {
        if self.state.is(Mode::Measuring) {
            let length = memory::length_in(self.ty, bytes.len());
            return self.answer_length(length);
        }
        if let Some(to) = self.referent() {
            let length = survey::completed(to, |to| Ok(memory::length_in(to, bytes.len())))?;
            return self.behind(length, false, |site| site.raw(bytes));
        }
        match (self.state.bits(), bytes.len() == self.bytes.len()) {
            _ if self.state.is(Mode::Typing) => Ok(()),
            (None, true) => self.put(0, bytes),
            (None, false) => Err(error!(Value, "expected {} raw bytes, not {}", self.bytes.len(), bytes.len())),
            (Some(_), _) => self.refuse("raw bytes", None),
        }
    }

    #[inline(always)]
    pub(super) fn has(&self, flag: u64) -> bool {
        self.state.has(flag)
    }

    #[inline(always)]
    pub(super) fn is_big(&self, order: crate::types::ByteOrder) -> bool {
        order.is_big(self.ty.target())
    }

    /// The type that a value is converted to, if that goes in a temporary and this site points to it.
    #[inline(always)]
    pub(super) fn referent(&self) -> Option<&'p Type> {
        match self.ty.kind() {
            Kind::Reference { to, .. } if self.state.is(Mode::Call) => Some(to),
            _ => self.has(DECAYED).then_some(self.ty),
        }
    }

    /// Points this site at a new temporary, which `write` fills. `owned` says whether the managed
    /// strings that C leaves there are ours to free.
    #[inline]
    pub fn behind(
        &mut self,
        length: usize,
        owned: bool,
        write: impl FnOnce(&mut Site<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let is_reference = !self.has(DECAYED);
        let state = self.deeper()?.with(DECAYED, false).with(WRITABLE, is_reference || self.has(WRITABLE));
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
            write(&mut Site { ty, bytes, known: None, arena: self.arena, length, state, ..*self })
        })
    }

    /// # Safety
    ///
    /// The site has as many bytes as `number`.
    #[inline(always)]
    pub(super) unsafe fn store_exactly<T: Copy>(&mut self, number: T) -> Result<()> {
        debug_assert!(self.bytes.len() == size_of::<T>() && self.known.is_none());
        // SAFETY: passed on to the caller.
        unsafe { self.bytes.as_mut_ptr().cast::<T>().write_unaligned(number) };
        Ok(())
    }

    /// Remembers how long an argument's open array is, so that it can be read as an output.
    #[inline(always)]
    pub(super) fn note_length(&mut self, start: *const u8, length: usize) {
        if length > 0 && self.state.depth() == 0 && !self.has(DECAYED) {
            self.arena.note(Note::Length(start, length));
        }
    }

    /// Where the type itself does not take a value: tries what it refers to, or refuses.
    #[inline]
    pub(super) fn otherwise(
        &mut self,
        found: &'static str,
        extra: Option<Extra>,
        write: impl FnOnce(&mut Site<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        let length = self.length;
        if self.referent().is_some() { self.behind(length, true, write) } else { self.refuse(found, extra) }
    }

    #[inline(always)]
    pub(super) fn deeper(&self) -> Result<State> {
        self.state.deeper().ok_or_else(too_deep)
    }

    /// Writes `data` at `offset`.
    #[inline]
    pub(super) fn put(&mut self, offset: usize, data: &[u8]) -> Result<()> {
        if self.known.is_some() {
            return data.iter().enumerate().try_for_each(|(index, byte)| self.put_bits(offset + index, *byte, 0xff));
        }
        self.bytes[offset..][..data.len()].copy_from_slice(data);
        Ok(())
    }

    /// Writes the low `size` bytes of `n` at `offset`.
    #[inline(always)]
    pub(super) fn put_int(&mut self, offset: usize, size: usize, big: bool, n: u128) -> Result<()> {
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
    pub(super) fn put_bits(&mut self, offset: usize, byte: u8, own: u8) -> Result<()> {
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

    pub(super) fn answer_length(&mut self, length: usize) -> Result<()> {
        self.arena.answer = Answer::Length(length);
        Ok(())
    }

    /// The value does not fit, unless this site only asks what type it has.
    #[inline]
    pub(super) fn refuse(&mut self, found: &'static str, extra: Option<Extra>) -> Result<()> {
        if self.state.is(Mode::Typing) {
            self.arena.answer = extra.map_or(Answer::None, Answer::Extra);
            return Ok(());
        }
        Err(mismatch(self.ty, self.state, found))
    }
}

#[cold]
fn mismatch(ty: &Type, state: State, found: &str) -> Error {
    let converts = matches!(ty.kind(), Kind::Reference { .. } | Kind::Text(_)) && ty.is_pointer();
    let is_unmanaged = matches!(ty.kind(), Kind::Text(Text { storage: Storage::Unmanaged, .. }));
    let only_addresses = |hint| error!(Value, "expected an address, not {found}").with_hint(hint);
    if converts && state.is(Mode::Memory) {
        return only_addresses("in memory and in a union, a pointer member takes only an address");
    }
    if converts && state.is(Mode::Kept) && !is_unmanaged {
        return only_addresses("C keeps what a callback gives it; only `Scu` makes a copy that lasts");
    }
    let error = error!(Value, "expected {}, not {found}", expected(ty));
    match ty.kind() {
        Kind::Address(_) | Kind::Pointer(_) if state.is(Mode::Call) && matches!(found, "a string" | "bytes") => {
            error.with_hint("`S` takes a string, `[I3u]` takes bytes, and `Sb` lends a buffer")
        }
        _ => error,
    }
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
