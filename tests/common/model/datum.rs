//! Random values of a type, and the C that stores and compares them.

use fastrand::Rng;
use sigcall::types::FloatFormat;

use super::{CType, Class, Scalar};

/// A value of a [`CType`].
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Bool(bool),
    Signed(i128),
    Unsigned(u128),
    Float(Real),
    Complex(Real, Real),
    Pointer(u64),
    /// The elements of an array, or the lanes of a vector.
    List(Vec<Datum>),
    /// One for each member but unnamed bitfields. A transparent member is one.
    Struct(Vec<Datum>),
    /// The index of the member that holds the value, not counting unnamed bitfields, and that value.
    Union(usize, Box<Datum>),
}

/// A normal number that uses every bit of its format: ±1.fraction × 2^exponent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Real {
    pub format: FloatFormat,
    negative: bool,
    fraction: u128,
    exponent: i32,
}

/// The widths of the exponent and of the fraction after the leading 1.
fn widths(format: FloatFormat) -> (u32, u32) {
    match format {
        FloatFormat::Binary16 => (5, 10),
        FloatFormat::Binary32 => (8, 23),
        FloatFormat::Binary64 => (11, 52),
        FloatFormat::X87 => (15, 63),
        FloatFormat::Binary128 => (15, 112),
    }
}

impl Real {
    fn sample(format: FloatFormat, rng: &mut Rng) -> Self {
        Self { format, negative: rng.bool(), fraction: rng.u128(..1 << widths(format).1), exponent: rng.i32(-12..12) }
    }

    /// Its encoding in its format.
    pub fn bits(&self) -> u128 {
        let (exponent_width, mut fraction_width) = widths(self.format);
        let mut fraction = self.fraction;
        if self.format == FloatFormat::X87 {
            fraction |= 1 << fraction_width;
            fraction_width += 1;
        }
        let biased = (self.exponent + (1 << (exponent_width - 1)) - 1) as u128;
        (u128::from(self.negative) << exponent_width | biased) << fraction_width | fraction
    }

    /// Its exact value, unless its format is wider than `double`.
    pub fn as_f64(&self) -> Option<f64> {
        let spare = 52u32.checked_sub(widths(self.format).1)?;
        let wide = Self { format: FloatFormat::Binary64, fraction: self.fraction << spare, ..*self };
        Some(f64::from_bits(wide.bits() as u64))
    }

    /// An exact C literal.
    pub fn literal(&self) -> String {
        let width = widths(self.format).1;
        let suffix = match self.format {
            FloatFormat::X87 => "L",
            FloatFormat::Binary128 => "Q",
            _ => "",
        };
        let sign = if self.negative { "-" } else { "" };
        format!("{sign}{:#x}p{}{suffix}", self.fraction | 1 << width, self.exponent - width as i32)
    }
}

/// One scalar inside a value.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// What follows a variable's name in C to reach it, such as `.m1[2].m3`. Empty for a lone scalar.
    pub path: String,
    pub scalar: Scalar,
    /// Its width, if it is a bitfield.
    pub width: Option<usize>,
    pub datum: Datum,
}

impl Leaf {
    /// Each real part of the leaf in `variable`, as a C lvalue, with its value as a C expression.
    pub fn parts(&self, variable: &str) -> Vec<(String, String)> {
        let (place, c_name) = (format!("({variable}){}", self.path), self.scalar.c_name);
        let integer = |bits: u128| match self.scalar.size {
            16 => format!("({c_name})((unsigned __int128){:#x}ULL << 64 | {:#x}ULL)", bits >> 64, bits as u64),
            _ => format!("({c_name}){:#x}ULL", bits as u64),
        };
        let value = match &self.datum {
            Datum::Bool(value) => integer((*value).into()),
            Datum::Signed(value) => integer(*value as u128),
            Datum::Unsigned(value) => integer(*value),
            Datum::Pointer(address) => integer((*address).into()),
            Datum::Float(real) => format!("({c_name}){}", real.literal()),
            Datum::Complex(re, im) => {
                return vec![(format!("__real__ {place}"), re.literal()), (format!("__imag__ {place}"), im.literal())];
            }
            aggregate => panic!("{aggregate:?} is no leaf"),
        };
        vec![(place, value)]
    }

    /// C statements that store the leaf in `variable`.
    pub fn assign(&self, variable: &str) -> String {
        self.parts(variable).iter().map(|(place, value)| format!("{place} = {value};")).collect()
    }

    /// A C expression for whether `variable` holds the leaf.
    pub fn equals(&self, variable: &str) -> String {
        let tests: Vec<_> = self.parts(variable).iter().map(|(place, value)| format!("{place} == {value}")).collect();
        format!("({})", tests.join(" && "))
    }
}

impl Scalar {
    fn sample(&self, width: Option<usize>, rng: &mut Rng) -> Datum {
        let unused = |size: usize| 128 - width.unwrap_or(size * 8);
        let bits = match rng.u8(..12) {
            0 => u128::MAX,
            1 => 1 << 127,
            _ => rng.u128(..),
        };
        match self.class {
            Class::Bool => Datum::Bool(rng.bool()),
            Class::Signed => Datum::Signed(bits as i128 >> unused(self.size)),
            Class::Unsigned => Datum::Unsigned(bits >> unused(self.size)),
            Class::Float(format) => Datum::Float(Real::sample(format, rng)),
            Class::Complex(format) => Datum::Complex(Real::sample(format, rng), Real::sample(format, rng)),
            Class::Pointer => Datum::Pointer(rng.u64(1..)),
        }
    }
}

impl CType {
    /// A random value. A union holds one member, most often its largest.
    pub fn sample(&self, rng: &mut Rng) -> Datum {
        self.sample_of_width(None, rng)
    }

    fn sample_of_width(&self, width: Option<usize>, rng: &mut Rng) -> Datum {
        match self {
            Self::Scalar(scalar) => scalar.sample(width, rng),
            Self::Realigned { ty, .. } => ty.sample_of_width(width, rng),
            Self::Array(element, length) => {
                Datum::List((0..length.unwrap_or(0)).map(|_| element.sample(rng)).collect())
            }
            Self::Vector { lane, lanes, .. } => Datum::List((0..*lanes).map(|_| lane.sample(None, rng)).collect()),
            Self::Record(record) if record.is_union => {
                let members: Vec<_> = record.elements().collect();
                let largest = (0..members.len()).max_by_key(|&index| members[index].weight()).unwrap();
                let index = if rng.bool() { largest } else { rng.usize(..members.len()) };
                Datum::Union(index, Box::new(members[index].ty.sample_of_width(members[index].width, rng)))
            }
            Self::Record(record) => {
                Datum::Struct(record.elements().map(|member| member.ty.sample_of_width(member.width, rng)).collect())
            }
        }
    }

    /// Every scalar of `datum`, which is a value of this type, in order.
    pub fn leaves(&self, datum: &Datum) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.collect(datum, String::new(), None, &mut leaves);
        leaves
    }

    fn collect(&self, datum: &Datum, path: String, width: Option<usize>, leaves: &mut Vec<Leaf>) {
        let mut of_member = |member: &super::Member, datum| {
            let path = member.name.as_ref().map_or(path.clone(), |name| format!("{path}.{name}"));
            member.ty.collect(datum, path, member.width, leaves);
        };
        match (self.bare(), datum) {
            (Self::Record(record), Datum::Union(index, datum)) => {
                of_member(record.elements().nth(*index).unwrap(), datum);
            }
            (Self::Record(record), Datum::Struct(data)) => {
                record.elements().zip(data).for_each(|(member, datum)| of_member(member, datum));
            }
            (Self::Array(element, _), Datum::List(data)) => {
                for (index, datum) in data.iter().enumerate() {
                    element.collect(datum, format!("{path}[{index}]"), None, leaves);
                }
            }
            (Self::Vector { lane, lanes, .. }, _) => {
                Self::Array(Box::new(Self::Scalar(*lane)), Some(*lanes)).collect(datum, path, None, leaves);
            }
            (Self::Scalar(scalar), _) => leaves.push(Leaf { path, scalar: *scalar, width, datum: datum.clone() }),
            _ => panic!("{datum:?} is not a value of {self:?}"),
        }
    }
}
