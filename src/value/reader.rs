//! Turning C's bytes into values.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::sync::Arc;

use super::hot::{append, made};
use super::place::in_member;
use super::{DEPTH_LIMIT, FromC, Names, WideFloat, float, memory, scalar, survey, too_deep, wide};
use crate::error::{Result, error};
use crate::target::{FloatFormat, Target};
use crate::types::{Array, Bits, ByteOrder, Float, Int, Kind, Rank, Record, RecordKind, Storage, Text, Type};

/// How many parts that have no bytes of their own one value may have, besides [`SHARERS_PER_BYTE`].
/// Empty structs and unions of unions can make a few bytes stand for any number of them.
const SHARERS: usize = 1 << 20;
const SHARERS_PER_BYTE: usize = 256;

pub(super) struct Reader {
    /// Whether strings and `r` are followed. Only an unsafe constructor sets it.
    follows: bool,
    /// Whether values may borrow the bytes.
    borrows: bool,
    in_union: bool,
    depth: u16,
    /// How many more parts may be read, or 0 before the first aggregate.
    allowance: usize,
}

impl Reader {
    #[inline(always)]
    pub fn of_memory() -> Self {
        Self { follows: false, borrows: true, in_union: false, depth: 0, allowance: 0 }
    }

    /// # Safety
    ///
    /// In whatever it reads, each string and `r` outside a union is null or valid. With `borrows`,
    /// they stay so for the lifetime of the values.
    #[inline(always)]
    pub unsafe fn following(borrows: bool) -> Self {
        Self { follows: true, borrows, ..Self::of_memory() }
    }

    /// Reads the `ty` that fills `bytes`. `length` is that of its open array, if any.
    #[inline(always)]
    pub fn read<'a, V: FromC<'a>>(&mut self, ty: &Type, bytes: &'a [u8], length: usize) -> Result<V> {
        // SAFETY: it makes the value unless it fails.
        unsafe { made(|out| self.read_into(ty, bytes, length, out)) }
    }

    /// As [`read`](Self::read), and makes the value in `out`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read_into<'a, V: FromC<'a>>(
        &mut self,
        ty: &Type,
        bytes: &'a [u8],
        length: usize,
        out: &mut MaybeUninit<V>,
    ) -> Result<()> {
        match ty.word() {
            // SAFETY: it lies within the bytes.
            Some(scalar) if ty.size() <= bytes.len() => unsafe { scalar.read(bytes.as_ptr(), out) },
            _ => self.read_wide_into(ty, bytes, length, out),
        }
    }

    /// As [`read_into`](Self::read_into), for what is seldom a scalar.
    #[inline(always)]
    pub fn read_wide_into<'a, V: FromC<'a>>(
        &mut self,
        ty: &Type,
        bytes: &'a [u8],
        length: usize,
        out: &mut MaybeUninit<V>,
    ) -> Result<()> {
        match ty.kind() {
            Kind::Record(record) => self.record(record, bytes, length, out),
            Kind::Void => put(out, V::void()),
            _ => self.other_into(ty, bytes, length, out),
        }
    }

    #[inline(never)]
    fn other_into<'a, V: FromC<'a>>(
        &mut self,
        ty: &Type,
        bytes: &'a [u8],
        length: usize,
        out: &mut MaybeUninit<V>,
    ) -> Result<()> {
        let follows = self.follows && !self.in_union;
        let value = match ty.kind() {
            Kind::Text(text) if follows && *text == Text::LENT => return put(out, self.c_string(load_pointer(bytes))),
            Kind::Reference { to, .. } if follows && !is_unbounded(to) => self.read_at(to, load_pointer(bytes), 0),
            Kind::Array(array) if !survey::is_byte(&array.element) => {
                self.nested(bytes, |reader| reader.array(array, bytes, length))
            }
            _ => self.read_other(ty, bytes),
        };
        put(out, value)
    }

    /// Reads what cannot hold a struct. It is apart, since a chain of `r` members recurses through its caller.
    fn read_other<'a, V: FromC<'a>>(&mut self, ty: &Type, bytes: &'a [u8]) -> Result<V> {
        let (target, follows) = (ty.target(), self.follows && !self.in_union);
        match ty.kind() {
            Kind::Void => V::void(),
            Kind::Int(int) if int.rank != Rank::Bool => integer(*int, target, bytes),
            Kind::Int(_) if bytes[0] <= 1 => V::bool(bytes[0] == 1),
            Kind::Int(_) => V::raw(bytes),
            Kind::Float(number) => real(*number, target, bytes),
            Kind::Address(address) => pointer(load_address(bytes, address.order, target)),
            Kind::Record(_) => unreachable!("`read_wide_into` reads records"),
            Kind::Enum(enumeration) => integer(enumeration.base, target, bytes),
            Kind::Complex(number) => complex(*number, target, bytes),
            Kind::Text(text @ Text { storage: Storage::Inline { capacity, spaces }, .. }) => {
                self.inline_text(text, *capacity, *spaces, target, bytes)
            }
            Kind::Text(text) if follows && text.storage != Storage::Buffer => self.text_at(text, load_pointer(bytes)),
            Kind::Text(_) | Kind::Reference { .. } | Kind::Pointer(_) => {
                pointer(load_address(bytes, ByteOrder::Native, target))
            }
            Kind::Array(_) if self.borrows => V::borrowed_bytes(bytes),
            Kind::Array(_) => V::bytes(bytes),
            Kind::Vector(array) => self.nested(bytes, |reader| reader.array(array, bytes, 0)),
            Kind::BitGroup { fields, .. } => self.nested(bytes, |reader| {
                let mut values = Vec::with_capacity(fields.members().len());
                reader.members(fields, 0, bytes, 0, false, &mut values)?;
                V::list(values)
            }),
            Kind::Function(_) | Kind::Tag(_) => Err(error!(Value, "a function or an undefined type has no value")),
        }
    }

    /// Reads the `ty` at `start`, or null. Only a reader that follows pointers may call this.
    #[inline]
    pub fn read_at<'a, V: FromC<'a>>(&mut self, ty: &Type, start: *const u8, length: usize) -> Result<V> {
        assert!(self.follows);
        if start.is_null() {
            return V::null();
        }
        survey::completed(ty, |ty| {
            // SAFETY: whoever made this reader vouches for the pointer.
            let bytes = unsafe { std::slice::from_raw_parts(start, memory::extent(ty, length)?) };
            if self.depth > 0 {
                self.allowance = self.allowance.saturating_add(bytes.len().saturating_mul(SHARERS_PER_BYTE));
            }
            self.read(ty, bytes, length)
        })
    }

    #[inline]
    fn nested<R>(&mut self, bytes: &[u8], read: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        match usize::from(self.depth) {
            0 => self.allowance = bytes.len().saturating_mul(SHARERS_PER_BYTE).saturating_add(SHARERS),
            DEPTH_LIMIT.. => return Err(too_deep()),
            _ => {}
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    #[inline]
    fn spend(&mut self, parts: usize) -> Result<()> {
        let left = self.allowance.checked_sub(parts);
        self.allowance =
            left.ok_or_else(|| error!(Limit, "the value has over {SHARERS} parts with no bytes of their own"))?;
        Ok(())
    }

    fn array<'a, V: FromC<'a>>(&mut self, array: &Array, bytes: &'a [u8], length: usize) -> Result<V> {
        let (count, size) = (survey::count(array, length), array.element.size());
        self.spend(count)?;
        let mut items = Vec::new();
        items.try_reserve_exact(count).map_err(|_| error!(Limit, "there is no memory for {count} values"))?;
        for index in 0..count {
            self.push(&mut items, &array.element, &bytes[index * size..][..size], 0)
                .map_err(|error| error.in_element(index))?;
        }
        V::list(items)
    }

    #[inline(never)]
    fn record<'a, V: FromC<'a>>(
        &mut self,
        record: &Arc<Record>,
        bytes: &'a [u8],
        length: usize,
        out: &mut MaybeUninit<V>,
    ) -> Result<()> {
        let mut values = Vec::with_capacity(record.members().len());
        // They lead no deeper, and most structs have nothing else.
        if record.is_plain() {
            push_leading_scalars(record, bytes, &mut values)?;
        }
        if values.len() < record.members().len() {
            values = self.other_members(record, bytes, length, values)?;
        } else if self.depth > 0 {
            self.spend(values.len())?;
        }
        put_record(out, record, values)
    }

    /// Adds the members that `values` lacks. It takes them by value, so that its caller's stay in registers.
    #[inline(never)]
    fn other_members<'a, V: FromC<'a>>(
        &mut self,
        record: &Record,
        bytes: &'a [u8],
        length: usize,
        mut values: Vec<V>,
    ) -> Result<Vec<V>> {
        let (first, flat) = (values.len(), record.all_named());
        self.nested(bytes, |reader| reader.members(record, first, bytes, length, flat, &mut values))?;
        Ok(values)
    }

    /// Reads the `ty` that fills `bytes` onto the end of `values`.
    #[inline]
    fn push<'a, V: FromC<'a>>(&mut self, values: &mut Vec<V>, ty: &Type, bytes: &'a [u8], length: usize) -> Result<()> {
        // SAFETY: it makes the value unless it fails.
        unsafe { append(values, |out| self.read_into(ty, bytes, length, out)) }
    }

    /// Reads the members from index `first` on. With `flat`, the members of a transparent member count as its parent's.
    fn members<'a, V: FromC<'a>>(
        &mut self,
        record: &Record,
        first: usize,
        bytes: &'a [u8],
        length: usize,
        flat: bool,
        values: &mut Vec<V>,
    ) -> Result<()> {
        self.spend(record.members().len())?;
        let was_in_union = self.in_union;
        self.in_union |= record.kind() == RecordKind::Union;
        for (index, member) in record.members().iter().enumerate().skip(first) {
            let (range, length) = memory::span_of(record, index, bytes.len(), if self.in_union { 0 } else { length });
            let bytes = &bytes[range];
            match (member.bits(), member.transparent()) {
                (Some(bits), _) => bitfield(member.ty(), bits, bytes).map(|value| values.push(value)),
                (_, Some(inner)) if flat => {
                    self.nested(bytes, |reader| reader.members(inner, 0, bytes, length, true, values))
                }
                _ => self.push(values, member.ty(), bytes, length),
            }
            .map_err(|error| in_member(error, member, index))?;
        }
        self.in_union = was_in_union;
        Ok(())
    }

    fn inline_text<'a, V: FromC<'a>>(
        &self,
        text: &Text,
        capacity: usize,
        spaces: bool,
        target: Target,
        bytes: &'a [u8],
    ) -> Result<V> {
        let unit = text.unit.size(target);
        let room = &bytes[text.units_offset(target)..][..capacity * unit];
        let units = |bytes| wide::units(bytes, unit, ByteOrder::Native.is_big(target));
        let trimmed = |bytes| units(bytes).rposition(|unit| unit != u32::from(b' ')).map_or(0, |last| last + 1);
        let length = match text.count {
            Some(count) => load_count(count, target, bytes),
            None => {
                let length = wide::find_nul(room, unit).unwrap_or(capacity);
                if spaces { trimmed(&room[..length * unit]) } else { length }
            }
        };
        // The member that a union really holds may be another, whose bytes must be able to agree with this.
        if self.in_union && (length > capacity || (spaces && trimmed(&room[length * unit..]) > 0)) {
            return V::raw(bytes);
        }
        if length > capacity {
            return Err(error!(Bounds, "the string's count is {length}, but it has room for only {capacity}"));
        }
        self.text(&room[..length * unit], unit, target)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn c_string<'a, V: FromC<'a>>(&self, start: *const u8) -> Result<V> {
        if start.is_null() {
            return V::null();
        }
        // SAFETY: whoever made this reader vouches for the string.
        self.text(unsafe { CStr::from_ptr(start.cast()) }.to_bytes(), 1, Target::HOST)
    }

    fn text_at<'a, V: FromC<'a>>(&self, text: &Text, start: *const u8) -> Result<V> {
        if start.is_null() {
            return V::null();
        }
        let (target, offset) = (Target::HOST, text.units_offset(Target::HOST));
        let unit = text.unit.size(target);
        // SAFETY: whoever made this reader vouches for the string, and no slice reaches past its end.
        let bytes = |offset: usize, size: usize| unsafe { std::slice::from_raw_parts(start.add(offset), size) };
        let length = match text.count {
            Some(count) => load_count(count, target, bytes(0, count.rank.size(target))),
            None if unit == 1 => return self.c_string(start),
            None => (0..).take_while(|index| scalar::load(bytes(index * unit, unit), false) != 0).count(),
        };
        if length > isize::MAX as usize / unit {
            return Err(error!(Bounds, "the string's count is {length}, which no string can have"));
        }
        self.text(bytes(offset, length * unit), unit, target)
    }

    #[inline(always)]
    fn text<'a, V: FromC<'a>>(&self, bytes: &'a [u8], unit: usize, target: Target) -> Result<V> {
        if unit == 1 {
            return if self.borrows { V::borrowed_text(bytes) } else { V::text(bytes.into()) };
        }
        Self::wide_text(bytes, unit, target)
    }

    fn wide_text<'a, V: FromC<'a>>(bytes: &[u8], unit: usize, target: Target) -> Result<V> {
        let big = ByteOrder::Native.is_big(target);
        match wide::decode(bytes, unit, big) {
            Some(text) => V::text(text.into_bytes().into()),
            None => V::list(wide::units(bytes, unit, big).map(|unit| V::int(unit.into())).collect::<Result<_>>()?),
        }
    }
}

/// The string at `start`, or null.
///
/// # Safety
///
/// `start` is null, or a whole string of that type that does not change for `'a`.
pub(crate) unsafe fn read_text<'a, V: FromC<'a>>(text: &Text, start: *const u8) -> Result<V> {
    // SAFETY: the caller vouches for the one string that it reads.
    unsafe { Reader::following(true) }.text_at(text, start)
}

// Unoptimised, these would swell each frame of a deep value if they were inlined.

#[cfg_attr(not(debug_assertions), inline(always))]
fn put<V>(out: &mut MaybeUninit<V>, value: Result<V>) -> Result<()> {
    out.write(value?);
    Ok(())
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn put_record<'a, V: FromC<'a>>(out: &mut MaybeUninit<V>, record: &Arc<Record>, values: Vec<V>) -> Result<()> {
    match Names::of(record) {
        Some(names) => put(out, V::record(names, values)),
        None => put(out, V::list(values)),
    }
}

/// `values` is empty, and has room for all the members of this plain struct.
#[cfg_attr(not(debug_assertions), inline(always))]
fn push_leading_scalars<'a, V: FromC<'a>>(record: &Record, bytes: &[u8], values: &mut Vec<V>) -> Result<()> {
    for (index, member) in record.members().iter().enumerate() {
        let Some(scalar) = member.word() else { break };
        let start = bytes[member.offset()..][..member.ty().size()].as_ptr();
        // SAFETY: the scalar lies there, and is made unless that fails.
        unsafe {
            let made = scalar.read(start, &mut values.spare_capacity_mut()[0]);
            made.map_err(|error| in_member(error, member, index))?;
            values.set_len(index + 1);
        }
    }
    Ok(())
}

/// Whether `ty` is an array whose length nothing tells, so that a pointer to it reads as an address.
#[inline]
pub(super) fn is_unbounded(ty: &Type) -> bool {
    ty.decays() && survey::open_array(ty).is_some()
}

#[inline(always)]
fn load_address(bytes: &[u8], order: ByteOrder, target: Target) -> *const u8 {
    std::ptr::with_exposed_provenance(scalar::load(bytes, order.is_big(target)) as usize)
}

#[inline(always)]
fn load_pointer(bytes: &[u8]) -> *const u8 {
    load_address(bytes, ByteOrder::Native, Target::HOST)
}

fn load_count(count: Int, target: Target, bytes: &[u8]) -> usize {
    scalar::load(&bytes[..count.rank.size(target)], count.order.is_big(target)).try_into().unwrap_or(usize::MAX)
}

#[inline(always)]
pub(super) fn pointer<'a, V: FromC<'a>>(address: *const u8) -> Result<V> {
    if address.is_null() { V::null() } else { V::pointer(address.cast_mut().cast()) }
}

#[inline(always)]
fn integer<'a, V: FromC<'a>>(int: Int, target: Target, bytes: &[u8]) -> Result<V> {
    let (n, width) = (scalar::load(bytes, int.order.is_big(target)), 8 * bytes.len() as u32);
    match width {
        ..=64 if int.signed => V::int((n as i64) << (64 - width) >> (64 - width)),
        ..=64 if n as i64 >= 0 => V::int(n as i64),
        _ => wide_integer(n, width, int.signed),
    }
}

fn wide_integer<'a, V: FromC<'a>>(n: u128, width: u32, signed: bool) -> Result<V> {
    match if signed { Ok(scalar::sign_extend(n, width)) } else { i128::try_from(n) } {
        Ok(n) => n.try_into().map_or_else(|_| V::int128(n), V::int),
        Err(_) => V::uint128(n),
    }
}

pub(super) fn bitfield<'a, V: FromC<'a>>(base: &Type, bits: Bits, bytes: &[u8]) -> Result<V> {
    let int = base.as_int().expect("a bitfield's type is an integer");
    let n = scalar::load_bits(bytes, bits, int.order.is_big(base.target()));
    if int.rank == Rank::Bool { V::bool(n == 1) } else { wide_integer(n, bits.width.into(), int.signed) }
}

#[inline(always)]
fn real<'a, V: FromC<'a>>(number: Float, target: Target, bytes: &[u8]) -> Result<V> {
    match narrow_float(number, target, bytes) {
        Some(x) => V::float(x),
        None => V::wide_float(any_float(number, target, bytes)),
    }
}

fn complex<'a, V: FromC<'a>>(number: Float, target: Target, bytes: &[u8]) -> Result<V> {
    let (re, im) = bytes.split_at(number.format.size());
    match narrow_float(number, target, re).zip(narrow_float(number, target, im)) {
        Some((re, im)) => V::complex(re, im),
        None => V::list(vec![real(number, target, re)?, real(number, target, im)?]),
    }
}

/// The number, if its format is no wider than `double`.
#[inline(always)]
fn narrow_float(number: Float, target: Target, bytes: &[u8]) -> Option<f64> {
    let bits = || scalar::load(bytes, number.order.is_big(target));
    match number.format {
        FloatFormat::Binary64 => Some(f64::from_bits(bits() as u64)),
        FloatFormat::Binary32 => Some(float::widen(f32::from_bits(bits() as u32))),
        FloatFormat::Binary16 => Some(any_float(number, target, bytes).to_f64()),
        FloatFormat::X87 | FloatFormat::Binary128 => None,
    }
}

fn any_float(number: Float, target: Target, bytes: &[u8]) -> WideFloat {
    let big = number.order.is_big(target);
    WideFloat::from_bits(number.format, scalar::load(&bytes[scalar::float_bytes(number.format, big)], big))
}
