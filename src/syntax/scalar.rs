//! The categories `I`, `N`, `S` and `P`, with their modifiers.

use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::one_of;
use nom::combinator::value;

use super::Parser;
use super::cursor::identifier;
use super::element::{Body, Field, Group};
use super::modifier::{Choice, Common};
use crate::error::Result;
use crate::types::{ByteOrder, Int, Name, Precision, Rank, Role, Storage, Text, Type, Unit};

#[derive(Clone, Copy)]
enum IntSize {
    Rank(Rank),
    Address(Role),
}

/// The rank that a digit from `3` to `7` stands for.
fn exact_rank(digit: u8) -> Rank {
    [Rank::Bits8, Rank::Bits16, Rank::Bits32, Rank::Bits64, Rank::Bits128][usize::from(digit - b'3')]
}

fn byte_order(letter: u8) -> ByteOrder {
    if letter == b'n' { ByteOrder::Big } else { ByteOrder::Little }
}

fn chosen<T>(choice: Choice<'_, T>, default: T) -> T {
    choice.map_or(default, |(value, _)| value)
}

fn spelling<'a, T>(choice: &Choice<'a, T>) -> Option<&'a str> {
    choice.as_ref().map(|(_, text)| *text)
}

impl<'a> Parser<'a> {
    /// What follows `I`.
    #[inline]
    pub(super) fn integer(&mut self, common: &mut Common<'a>) -> Result<Body<'a>> {
        let (mut size, mut signed, mut order, mut fields) = (None, None, None, None);
        while let Some((first, start)) = self.modifier(common)? {
            let rank = match first {
                b'c' => Rank::Char,
                b's' => Rank::Short,
                b'i' => Rank::Int,
                b'l' if self.input.eat("l") => Rank::LongLong,
                b'l' => Rank::Long,
                b'b' => Rank::Bool,
                b'w' => Rank::WChar,
                b'3'..=b'7' => exact_rank(first),
                b'[' => exact_rank(self.bracketed_width(start, b'3')?),
                _ => {
                    match first {
                        b'p' => self.choose(&mut size, IntSize::Address(Role::Data), start)?,
                        b'f' => self.choose(&mut size, IntSize::Address(Role::Code), start)?,
                        b'u' | b'+' => self.choose(&mut signed, first == b'+', start)?,
                        b'n' | b'v' => self.choose(&mut order, byte_order(first), start)?,
                        b'{' => {
                            let widths = self.bitfields()?;
                            self.choose(&mut fields, widths, start)?;
                        }
                        _ => {
                            let own = "c s i l ll, 3 to 7, b, w, p, f, u, +, n, v, {widths}, ";
                            return Err(self.unknown_modifier(start, "`I`", own));
                        }
                    }
                    continue;
                }
            };
            self.choose(&mut size, IntSize::Rank(rank), start)?;
        }
        let order = chosen(order, ByteOrder::Native);
        let rank = match size {
            None => Rank::Size,
            Some((IntSize::Address(role), text)) => {
                self.exclude(Some(text), spelling(&signed).or(spelling(&fields)))?;
                return Ok(Body::Type(Type::address(role, order, self.target)));
            }
            Some((IntSize::Rank(rank), text)) => {
                self.exclude((rank == Rank::Bool).then_some(text), spelling(&signed))?;
                rank
            }
        };
        let int = match (signed, &fields) {
            (None, None) => Int::plain(rank, self.target),
            _ => Int::with_sign(rank, chosen(signed, false), self.target),
        };
        Ok(match fields {
            Some((fields, _)) => Body::Group(Box::new(Group { base: int.ordered(order), fields })),
            None => Body::Type(Type::int(int.ordered(order), self.target)),
        })
    }

    /// The `32]` of `I[32]`, as the digit that means the same.
    fn bracketed_width(&mut self, start: &'a str, least: u8) -> Result<u8> {
        let bits = self.input.number("a width")?;
        self.input.require("]")?;
        (least..=b'7').find(|digit| 1 << (digit - b'0') == bits).ok_or_else(|| {
            self.fault(self.input.since(start), format!("no such type has {bits} bits"))
                .with_hint(format!("a width is a power of two from {} to 128", 1 << (least - b'0')))
        })
    }

    /// The `a:3,5}` of `I{a:3,5}`.
    fn bitfields(&mut self) -> Result<Vec<Field<'a>>> {
        let mut fields = Vec::new();
        loop {
            self.input.skip_separators();
            if !fields.is_empty() && self.input.eat("}") {
                return Ok(fields);
            }
            let start = self.input.rest;
            let name = self.input.label();
            let wanted = if fields.is_empty() || name.is_some() { "a bitfield's width" } else { "a width or `}`" };
            let width = self.input.number(wanted)?;
            fields.push(Field { name, width, text: self.input.since(start) });
        }
    }

    /// What follows `N`.
    #[inline]
    pub(super) fn float(&mut self, common: &mut Common<'a>) -> Result<Type> {
        let (mut precision, mut order, mut complex) = (None, None, None);
        while let Some((first, start)) = self.modifier(common)? {
            match if first == b'[' { self.bracketed_width(start, b'4')? } else { first } {
                b'4' => self.choose(&mut precision, Precision::Half, start)?,
                b'f' | b'5' => self.choose(&mut precision, Precision::Single, start)?,
                b'd' | b'6' => self.choose(&mut precision, Precision::Double, start)?,
                b'l' if self.input.eat("d") => self.choose(&mut precision, Precision::LongDouble, start)?,
                b'7' => self.choose(&mut precision, Precision::Quad, start)?,
                b'n' | b'v' => self.choose(&mut order, byte_order(first), start)?,
                b'z' => self.choose(&mut complex, (), start)?,
                _ => return Err(self.unknown_modifier(start, "`N`", "f d ld, 4 to 7, z, n, v, ")),
            }
        }
        let make = if complex.is_some() { Type::complex } else { Type::float };
        make(chosen(precision, Precision::Double), chosen(order, ByteOrder::Native), self.target)
    }

    /// What follows `P`.
    pub(super) fn handle(&mut self, common: &mut Common<'a>) -> Result<Type> {
        let mut role = None;
        while let Some((first, start)) = self.modifier(common)? {
            let meaning = match first {
                b'i' => Role::Invocant,
                b'z' => Role::Null,
                b'j' => Role::Context,
                b'u' => Role::Userdata,
                _ => return Err(self.unknown_modifier(start, "`P`", "i, z, j, u, ")),
            };
            self.choose(&mut role, meaning, start)?;
        }
        if let Some((Role::Null | Role::Context, text)) = role {
            self.exclude(Some(text), spelling(&common.reference))?;
        }
        Ok(Type::address(chosen(role, Role::Handle), ByteOrder::Native, self.target))
    }

    /// What follows `S`.
    pub(super) fn string(&mut self, common: &mut Common<'a>) -> Result<Type> {
        let mut given = StringModifiers::default();
        while let Some((first, start)) = self.modifier(common)? {
            match first {
                b'c' | b'p' | b'b' => self.choose(&mut given.form, first, start)?,
                b'm' | b'u' => self.choose(&mut given.managed, first == b'm', start)?,
                b'3'..=b'6' => self.choose(&mut given.count, exact_rank(first), start)?,
                b'n' | b'v' => self.choose(&mut given.order, byte_order(first), start)?,
                b's' => self.choose(&mut given.spaces, (), start)?,
                b'w' => {
                    let unit = self.input.take(alt((value(Unit::Utf16, one_of("4")), value(Unit::Utf32, one_of("5")))));
                    self.choose(&mut given.unit, unit.unwrap_or(Unit::WChar), start)?;
                }
                b'{' => self.string_braces(&mut given, start)?,
                _ => {
                    let own = "cm, cu, pm3 to pu6, b, w, w4, w5, n, v, {N}, s, {free=name}, ";
                    return Err(self.unknown_modifier(start, "`S`", own));
                }
            }
        }
        if let (Some((b'b', _)), Some((_, text))) = (given.form, common.reference) {
            let message = format!("`Sb` cannot come back through `{text}`, since its length is not known");
            return Err(self.fault(text, message).with_hint("use `Ip`; plain `Sb` already lets C change the bytes"));
        }
        Type::text(self.checked_string(given)?, self.target)
    }

    /// The `16}` of `S{16}`, or the `free=name}` of `Scm{free=name}`.
    fn string_braces(&mut self, given: &mut StringModifiers<'a>, start: &'a str) -> Result<()> {
        self.input.skip_blanks();
        if self.input.take(tag("free")).is_none() {
            let capacity = self.input.number("a size or `free=name`")?;
            self.input.require("}")?;
            return self.choose(&mut given.capacity, capacity, start);
        }
        self.input.require("=")?;
        self.input.skip_blanks();
        let name = self.input.take(identifier).ok_or_else(|| self.input.expected("a function's name"))?;
        self.input.require("}")?;
        self.choose(&mut given.free, name.into(), start)
    }

    fn checked_string(&self, given: StringModifiers<'a>) -> Result<Text> {
        let form = |letter| given.form.filter(|(form, _)| *form == letter).map(|(_, text)| text);
        let (terminated, counted, buffer) = (form(b'c'), form(b'p'), form(b'b'));
        let (owner, capacity, free) = (spelling(&given.managed), spelling(&given.capacity), spelling(&given.free));
        self.exclude(buffer, owner.or(capacity).or(spelling(&given.unit)))?;
        self.exclude(capacity, terminated.or(free))?;
        self.need(owner, given.form.is_some(), "`c` or `p`", "`Scm`")?;
        self.need(terminated, owner.is_some(), "`m` (we free it) or `u` (C owns it)", "`Scm`")?;
        self.need(counted, owner.or(capacity).is_some(), "`m` (we free it), `u` (C owns it) or `{N}`", "`Spm3`")?;
        self.need(counted, given.count.is_some(), "the size of its count, 3 to 6", "`Spm3`")?;
        self.need(spelling(&given.count).or(spelling(&given.order)), counted.is_some(), "`p`", "`Spm4n`")?;
        self.need(spelling(&given.spaces), capacity.is_some(), "`{N}`", "`S{8}s`")?;
        self.need(free, matches!(given.managed, Some((true, _))), "`m`", "`Scm{free=sqlite3_free}`")?;
        let storage = match (given.capacity, given.managed) {
            (Some((capacity, _)), _) => Storage::Inline { capacity, spaces: given.spaces.is_some() },
            (None, Some((true, _))) => Storage::Managed { free: given.free.map(|(name, _)| name) },
            (None, Some((false, _))) => Storage::Unmanaged,
            (None, None) if buffer.is_some() => Storage::Buffer,
            (None, None) => Storage::Lent,
        };
        let order = chosen(given.order, ByteOrder::Native);
        let count = given.count.map(|(rank, _)| Int::with_sign(rank, false, self.target).ordered(order));
        Ok(Text { storage, unit: chosen(given.unit, Unit::Byte), count })
    }

    /// Fails if both modifiers were given.
    #[inline]
    fn exclude(&self, one: Option<&str>, other: Option<&str>) -> Result<()> {
        one.zip(other).map_or(Ok(()), |(one, other)| Err(self.conflict(one, other)))
    }

    /// Fails if `modifier` was given without what it needs.
    #[inline]
    fn need(&self, modifier: Option<&str>, met: bool, needed: &str, example: &str) -> Result<()> {
        match modifier {
            Some(text) if !met => {
                Err(self.fault(text, format!("`{text}` needs {needed}")).with_hint(format!("as in {example}")))
            }
            _ => Ok(()),
        }
    }
}

#[derive(Default)]
struct StringModifiers<'a> {
    /// `c`, `p` or `b`.
    form: Choice<'a, u8>,
    managed: Choice<'a, bool>,
    count: Choice<'a, Rank>,
    order: Choice<'a, ByteOrder>,
    unit: Choice<'a, Unit>,
    capacity: Choice<'a, usize>,
    spaces: Choice<'a, ()>,
    free: Choice<'a, Name>,
}
