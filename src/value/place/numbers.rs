//! Putting numbers in a place.

use super::super::{Extra, WideFloat, float, scalar};
use super::{Mode, Site};
use crate::error::{Error, Result, error};
use crate::target::FloatFormat;
use crate::types::{Float, Int, Kind, Rank};

/// Any integer of C's.
#[derive(Clone, Copy)]
struct Integer {
    negative: bool,
    magnitude: u128,
}

impl Integer {
    fn fits(self, width: u32, signed: bool) -> bool {
        let max = u128::MAX >> (128 - width) >> u32::from(signed);
        if self.negative { signed && self.magnitude - 1 <= max } else { self.magnitude <= max }
    }

    fn bits(self) -> u128 {
        if self.negative { self.magnitude.wrapping_neg() } else { self.magnitude }
    }

    fn extra(self) -> Extra {
        let choices = [(64, true, Extra::Int), (64, false, Extra::UInt), (128, true, Extra::Int128)];
        choices
            .into_iter()
            .find(|(width, signed, _)| self.fits(*width, *signed))
            .map_or(Extra::UInt128, |found| found.2)
    }
}

impl std::fmt::Display for Integer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", if self.negative { "-" } else { "" }, self.magnitude)
    }
}

impl<'v> Site<'_, 'v> {
    pub fn bool(&mut self, b: bool) -> Result<()> {
        match self.ty.kind() {
            Kind::Int(_) | Kind::Enum(_) => self.int(b.into()),
            _ => self.otherwise("a boolean", Some(Extra::Int), |site| site.bool(b)),
        }
    }

    #[inline(never)]
    pub fn int(&mut self, n: i64) -> Result<()> {
        if self.state.is(Mode::Typing) {
            return self.refuse("an integer", Some(Extra::Int));
        }
        self.int128(n.into())
    }

    #[inline(never)]
    pub fn int128(&mut self, n: i128) -> Result<()> {
        self.integer(Integer { negative: n < 0, magnitude: n.unsigned_abs() })
    }

    pub fn uint128(&mut self, n: u128) -> Result<()> {
        self.integer(Integer { negative: false, magnitude: n })
    }

    fn integer(&mut self, n: Integer) -> Result<()> {
        match (self.ty.kind(), self.ty.as_int()) {
            (Kind::Int(_) | Kind::Enum(_), Some(int)) => self.put_integer(int, n),
            (Kind::Float(number), _) if n.magnitude >> f32::MANTISSA_DIGITS == 0 && number.format.size() >= 4 => {
                self.other_float((n.bits() as i32).into())
            }
            (Kind::Float(number) | Kind::Complex(number), _) => {
                let inexact = || {
                    error!(Value, "{n} has no exact form as {}", float::describe(number.format))
                        .with_hint("give it as a floating-point number to have it rounded")
                };
                self.wide_float(WideFloat::from_integer(n.negative, n.magnitude, number.format).ok_or_else(inexact)?)
            }
            (Kind::Address(address), _) => {
                // C's own constants include `(void *)-1`.
                let (size, big) = (self.bytes.len(), self.is_big(address.order));
                if !n.fits(8 * size as u32, n.negative) {
                    return Err(error!(Value, "{n} does not fit in an address"));
                }
                self.put_int(0, size, big, n.bits())
            }
            (Kind::Pointer(_), _) if n.magnitude == 0 => self.null(),
            _ => self.otherwise("an integer", Some(n.extra()), |site| site.integer(n)),
        }
    }

    fn put_integer(&mut self, int: Int, n: Integer) -> Result<()> {
        let (size, big) = (self.bytes.len(), self.is_big(int.order));
        let width = self
            .state
            .bits()
            .map_or(if int.rank == Rank::Bool { 1 } else { 8 * size as u32 }, |bits| bits.width.into());
        if !n.fits(width, int.signed) {
            return Err(out_of_range(n, width, int.signed));
        }
        let Some(bits) = self.state.bits() else { return self.put_int(0, size, big, n.bits()) };
        (0..size).try_for_each(|index| {
            let (byte, own) = scalar::byte_of_bits(n.bits(), bits, big, index);
            self.put_bits(index, byte, own)
        })
    }

    #[inline(never)]
    pub fn float(&mut self, x: f64) -> Result<()> {
        if self.state.is(Mode::Typing) {
            return self.refuse("a floating-point number", Some(Extra::Double));
        }
        self.other_float(x)
    }

    /// `float` and `double` in either byte order need no software arithmetic.
    #[inline(never)]
    fn other_float(&mut self, x: f64) -> Result<()> {
        match (self.ty.kind(), self.bytes.len()) {
            (Kind::Float(number), 8) => self.put_int(0, 8, self.is_big(number.order), x.to_bits().into()),
            (Kind::Float(number), 4) if (x as f32).is_finite() => {
                self.put_int(0, 4, self.is_big(number.order), (x as f32).to_bits().into())
            }
            (Kind::Reference { .. }, _) if self.state.is(Mode::Call) => self.behind(0, true, |site| site.float(x)),
            _ => self.wide_float(x.into()),
        }
    }

    pub fn wide_float(&mut self, x: WideFloat) -> Result<()> {
        match self.ty.kind() {
            Kind::Float(number) => self.put_float(0, *number, x),
            Kind::Complex(number) => self.put_complex(*number, x, 0.0.into()),
            _ => {
                let extra = match x.format() {
                    FloatFormat::X87 => Extra::LongDouble,
                    FloatFormat::Binary128 => Extra::Quad,
                    _ => Extra::Double,
                };
                self.otherwise("a floating-point number", Some(extra), |site| site.wide_float(x))
            }
        }
    }

    pub fn complex(&mut self, re: f64, im: f64) -> Result<()> {
        match self.ty.kind() {
            Kind::Complex(number) => self.put_complex(*number, re.into(), im.into()),
            _ => self.otherwise("a complex number", Some(Extra::Complex), |site| site.complex(re, im)),
        }
    }

    fn put_complex(&mut self, number: Float, re: WideFloat, im: WideFloat) -> Result<()> {
        self.put_float(0, number, re)?;
        self.put_float(number.format.size(), number, im)
    }

    fn put_float(&mut self, offset: usize, number: Float, x: WideFloat) -> Result<()> {
        let big = self.is_big(number.order);
        let used = scalar::float_bytes(number.format, big);
        self.put_int(offset + used.start, used.len(), big, x.convert(number.format)?.to_bits())
    }
}

#[cold]
fn out_of_range(n: Integer, width: u32, signed: bool) -> Error {
    let max = u128::MAX >> (128 - width) >> u32::from(signed);
    let min = Integer { negative: signed, magnitude: if signed { max + 1 } else { 0 } };
    let (sign, unit) = (if signed { "signed" } else { "unsigned" }, if width == 1 { "bit" } else { "bits" });
    error!(Value, "{n} does not fit in {width} {sign} {unit}, whose range is {min} to {max}")
}
