//! Floating-point formats: conversion between them, and text that loses no bit.
//!
//! Hardware conversions quieten a signalling NaN, so NaNs are moved as bits here.

use std::fmt;
use std::str::FromStr;

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use crate::error::{Error, Result, error};
use crate::target::FloatFormat;

/// Evaluates `$body` with `$name` as the software float of `$format`.
macro_rules! in_format {
    ($format:expr, $name:ident => $body:expr) => {
        in_format!($format, $name, $body; Binary16 Half, Binary32 Single, Binary64 Double, X87 X87DoubleExtended, Binary128 Quad)
    };
    ($format:expr, $name:ident, $body:expr; $($variant:ident $soft:ty),*) => {
        match $format {$(
            FloatFormat::$variant => {
                type $name = $soft;
                $body
            }
        )*}
    };
}

/// The x87's explicit integer bit.
const X87_ONE: u128 = 1 << 63;

/// The leading bit of a NaN's fraction, when that is aligned to the left of a `u128`.
const QUIET: u128 = 1 << 127;

/// The bits that a format uses, and how many of them are the fraction.
const fn widths(format: FloatFormat) -> (u32, u32) {
    match format {
        FloatFormat::Binary16 => (16, 10),
        FloatFormat::Binary32 => (32, 23),
        FloatFormat::Binary64 => (64, 52),
        FloatFormat::X87 => (80, 63),
        FloatFormat::Binary128 => (128, 112),
    }
}

/// A floating-point number in any format, bit for bit: the value of a `long double` or `_Float128`.
///
/// It prints digits that [`parse`](Self::parse) reads back as the same bits. The other
/// forms are `inf`, `nan`, `nan:0x.c8` for a NaN with those leading bits in its fraction, each with an
/// optional sign, and `x87:0x...` for 80 bits that are not a number the x87 would make.
#[derive(Clone, Copy)]
pub struct WideFloat {
    /// Not a `u128`, whose alignment would not leave room in a value.
    halves: [u64; 2],
    format: FloatFormat,
}

impl WideFloat {
    /// The number that `bits` encode in `format`. Bits above the format's own are ignored.
    #[inline]
    pub const fn from_bits(format: FloatFormat, bits: u128) -> Self {
        let bits = bits & (u128::MAX >> (128 - widths(format).0));
        Self { halves: [bits as u64, (bits >> 64) as u64], format }
    }

    /// Its encoding.
    #[inline]
    pub const fn to_bits(self) -> u128 {
        (self.halves[1] as u128) << 64 | self.halves[0] as u128
    }

    /// Its format.
    #[inline]
    pub const fn format(self) -> FloatFormat {
        self.format
    }

    /// Whether it is a number other than an infinity.
    pub fn is_finite(self) -> bool {
        !self.is_malformed() && in_format!(self.format, F => F::from_bits(self.to_bits()).is_finite())
    }

    /// The nearest `f64`, or an infinity if it is too large.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.rounded(FloatFormat::Binary64).value.to_bits() as u64)
    }

    /// The nearest number in `format`. A finite number that is too large for it is an error.
    pub fn convert(self, format: FloatFormat) -> Result<Self> {
        in_range(self.rounded(format), self)
    }

    /// Reads decimal or hexadecimal (`0x1.8p3`) text, rounding once to `format`.
    pub fn parse(text: &str, format: FloatFormat) -> Result<Self> {
        let malformed = || error!(Value, "`{text}` is not a number");
        let (negative, unsigned) = (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text));
        let hex = |digits: &str| u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
        if unsigned == "nan" {
            return Ok(Self::nan(format, negative, QUIET));
        }
        if let Some(digits) = unsigned.strip_prefix("nan:0x.") {
            let fraction = hex(digits).filter(|bits| *bits != 0 && digits.len() <= 32).ok_or_else(malformed)?;
            let fraction = fraction << (128 - 4 * digits.len());
            if fraction << widths(format).1 != 0 {
                return Err(error!(Value, "the payload of `{text}` does not fit in {}", describe(format)));
            }
            return Ok(Self::nan(format, negative, fraction));
        }
        if let Some(digits) = text.strip_prefix("x87:0x") {
            let bits = hex(digits).filter(|bits| bits >> 80 == 0).ok_or_else(malformed)?;
            return Self::from_bits(FloatFormat::X87, bits).convert(format);
        }
        let in_number = |c: char| c.is_ascii_digit() || c == '.';
        if unsigned != "inf" && !(unsigned.starts_with(in_number) && unsigned.ends_with(in_number)) {
            return Err(malformed());
        }
        let text = text.strip_prefix('+').unwrap_or(text);
        let parsed = in_format!(format, F => {
            F::from_str_r(text, Round::NearestTiesToEven).map_err(|_| malformed())?.map(F::to_bits)
        });
        in_range(parsed.map(|bits| Self::from_bits(format, bits)), text)
    }

    /// The integer of that sign and magnitude, if `format` holds it exactly.
    pub(super) fn from_integer(negative: bool, magnitude: u128, format: FloatFormat) -> Option<Self> {
        let StatusAnd { status, value } =
            in_format!(format, F => F::from_u128(magnitude).map(|x| if negative { -x } else { x }.to_bits()));
        (status == Status::OK).then(|| Self::from_bits(format, value))
    }

    fn is_negative(self) -> bool {
        self.to_bits() >> (widths(self.format).0 - 1) != 0
    }

    /// Whether it is an x87 encoding whose integer bit contradicts its exponent.
    fn is_malformed(self) -> bool {
        self.format == FloatFormat::X87 && (self.halves[1] & 0x7fff == 0) != (self.to_bits() & X87_ONE == 0)
    }

    fn nan(format: FloatFormat, negative: bool, fraction: u128) -> Self {
        let (width, fraction_width) = widths(format);
        let kept = Some(fraction >> (128 - fraction_width)).filter(|kept| *kept != 0);
        let exponent = (u128::MAX >> (129 - width)) >> fraction_width << fraction_width;
        let sign = u128::from(negative) << (width - 1);
        Self::from_bits(format, sign | exponent | kept.unwrap_or(1 << (fraction_width - 1)))
    }

    /// If it is a NaN, its fraction aligned to the left.
    fn nan_fraction(self) -> Option<u128> {
        let fraction = self.to_bits() << (128 - widths(self.format).1);
        (Self::nan(self.format, self.is_negative(), fraction).halves == self.halves).then_some(fraction)
    }

    fn rounded(self, format: FloatFormat) -> StatusAnd<Self> {
        if format == self.format {
            return Status::OK.and(self);
        }
        if let Some(fraction) = self.nan_fraction() {
            return Status::OK.and(Self::nan(format, self.is_negative(), fraction));
        }
        if self.is_malformed() && self.to_bits() & X87_ONE == 0 {
            return Status::OK.and(Self::nan(format, self.is_negative(), QUIET));
        }
        // Binary128 holds every number of the other formats, so only the second step rounds.
        let exact: Quad = in_format!(self.format, F => F::from_bits(self.to_bits()).convert(&mut false).value);
        let bits = in_format!(format, F => FloatConvert::<F>::convert(exact, &mut false).map(F::to_bits));
        bits.map(|bits| Self::from_bits(format, bits))
    }
}

fn in_range(rounded: StatusAnd<WideFloat>, source: impl fmt::Display) -> Result<WideFloat> {
    if rounded.status.contains(Status::OVERFLOW) {
        return Err(error!(Value, "{source} is too large for {}", describe(rounded.value.format)));
    }
    Ok(rounded.value)
}

pub(super) fn describe(format: FloatFormat) -> String {
    let width = widths(format).0;
    format!("{} {width}-bit float", if width == 80 { "an" } else { "a" })
}

/// `f64::from`, but a NaN keeps its bits.
#[inline]
pub(crate) fn widen(x: f32) -> f64 {
    if x.is_nan() { WideFloat::from_bits(FloatFormat::Binary32, x.to_bits().into()).to_f64() } else { x.into() }
}

/// The same number as a binary64.
impl From<f64> for WideFloat {
    #[inline]
    fn from(x: f64) -> Self {
        Self::from_bits(FloatFormat::Binary64, x.to_bits().into())
    }
}

/// Reads it as a binary128. [`WideFloat::parse`] rounds to any other format in one step.
impl FromStr for WideFloat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, FloatFormat::Binary128)
    }
}

/// Compares by value across formats. A NaN equals a NaN with the same sign and payload.
impl PartialEq for WideFloat {
    fn eq(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(|x| x.rounded(FloatFormat::Binary128).value.to_bits());
        a == b || (a | b) << 1 == 0
    }
}

impl fmt::Display for WideFloat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negative() { "-" } else { "" };
        match self.nan_fraction() {
            Some(QUIET) => write!(f, "{sign}nan"),
            Some(fraction) => write!(f, "{sign}nan:0x.{}", format!("{fraction:032x}").trim_end_matches('0')),
            None if self.is_malformed() => write!(f, "x87:{:#022x}", self.to_bits()),
            None if !self.is_finite() => write!(f, "{sign}inf"),
            None => f.write_str(&in_format!(self.format, F => decimal(F::from_bits(self.to_bits())))),
        }
    }
}

impl fmt::Debug for WideFloat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Digits that read back as `x`, always with a point or an exponent.
fn decimal<F: Float>(x: F) -> String {
    let sign = if x.is_negative() { "-" } else { "" };
    let whole = x.abs().to_u128(128);
    if whole.status == Status::OK {
        return format!("{sign}{}.0", whole.value);
    }
    // This gives as many digits as any number of the format can need, as `1.25E+3`.
    let full = format!("{:width$}", x.abs(), width = 0);
    let (digits, exponent) = full.split_once('E').expect("a width of 0 asks for an exponent");
    let (digits, exponent) = (digits.replace('.', ""), exponent.parse().expect("an exponent is a number"));
    // Any number that was typed with this many digits prints as typed.
    let kept = (F::PRECISION - 1) * 30103 / 100_000;
    let short = digits.get(..=kept).and_then(|digits| digits.parse::<u128>().ok()).map(|digits| {
        let rounded = ((digits + 5) / 10).to_string();
        with_point(&rounded, exponent + (rounded.len() - kept) as i32)
    });
    let short = short.filter(|text| text.parse().is_ok_and(|read: F| read == x.abs()));
    format!("{sign}{}", short.unwrap_or_else(|| with_point(&digits, exponent)))
}

/// The number whose first digit stands for that power of ten.
fn with_point(digits: &str, exponent: i32) -> String {
    let digits = digits.trim_end_matches('0');
    let point = (exponent + 1).unsigned_abs() as usize;
    match exponent {
        -5..0 => format!("0.{}{digits}", "0".repeat(point)),
        0.. if point < digits.len() => format!("{}.{}", &digits[..point], &digits[point..]),
        _ if digits.len() == 1 => format!("{digits}e{exponent:+}"),
        _ => format!("{}.{}e{exponent:+}", &digits[..1], &digits[1..]),
    }
}
