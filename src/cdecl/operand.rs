//! The values of constant expressions, and C's arithmetic on them.

use std::cmp::Ordering;
use std::sync::Arc;

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::fault::{Parsed, fault};
use super::parser::Parser;
use super::token::{Tok, Token};
use crate::target::{FloatFormat, Target};
use crate::types::{Constant, Int, Kind, Rank, Type};

/// An expression's type, and as much as is known of its value.
#[derive(Clone)]
pub(super) struct Operand {
    pub ty: Type,
    pub value: Value,
}

#[derive(Clone)]
pub(super) enum Value {
    /// An integer or an address. An `unsigned __int128` keeps its bits.
    Int(i128),
    /// Already rounded to its type. Every format fits in this one.
    Float(Quad),
    Text(Arc<[u8]>),
    /// The object at this address, as in `((T *)0)->member`.
    Object(u64),
    /// Why there is no value. That is no fault until one is needed, which `sizeof` and `0 &&` never do.
    Unknown(&'static str),
}

pub(super) const NOT_CONSTANT: Value = Value::Unknown("this is not a constant");

/// `value` as `int` holds it.
pub(super) fn wrap(value: i128, int: Int, target: Target) -> i128 {
    let unused = 128 - 8 * int.rank.size(target);
    match int.rank {
        Rank::Bool => (value != 0).into(),
        _ if int.signed => value << unused >> unused,
        _ => ((value as u128) << unused >> unused) as i128,
    }
}

pub(super) fn fits(value: i128, int: Int, target: Target) -> bool {
    wrap(value, int, target) == value && (int.signed || value >= 0)
}

/// Evaluates `$body` with `$F` as the software float of `$format`, and widens the result.
macro_rules! in_format {
    ($format:expr, $F:ident => $body:expr) => {
        in_format!($format, $F => $body; Binary16 Half, Binary32 Single, Binary64 Double, X87 X87DoubleExtended, Binary128 Quad)
    };
    ($format:expr, $F:ident => $body:expr; $($variant:ident $float:ty),*) => {
        match $format {
            $(FloatFormat::$variant => {
                type $F = $float;
                converted::<$F, Quad>($body)
            })*
        }
    };
}

fn converted<From: FloatConvert<To>, To: Float>(value: From) -> To {
    value.convert(&mut false).value
}

pub(super) fn parse_float(number: &str, format: FloatFormat) -> Option<Quad> {
    Some(in_format!(format, F => F::from_str_r(number, Round::NearestTiesToEven).ok()?.value))
}

fn float_arithmetic<F: Float>(operator: Tok, left: F, right: F) -> F {
    let result = match operator {
        Tok::Punct(b'+') => left + right,
        Tok::Punct(b'-') => left - right,
        Tok::Punct(b'*') => left * right,
        _ => left / right,
    };
    result.value
}

impl Operand {
    pub fn int(value: i128, ty: Type) -> Self {
        Self { ty, value: Value::Int(value) }
    }

    fn is_unsigned(&self) -> bool {
        !self.ty.as_int().is_some_and(|int| int.signed)
    }

    /// Its value, which must be an integer.
    pub fn integer(&self, token: Token) -> Parsed<i128> {
        match self.constant(token)? {
            Constant::Int(value) => Ok(value),
            _ => Err(fault!(token, Signature, "expected an integer")),
        }
    }

    pub fn constant(&self, token: Token) -> Parsed<Constant> {
        Ok(match &self.value {
            Value::Int(address) if self.ty.is_pointer() => Constant::Address(*address as u64),
            Value::Int(..0) if self.is_unsigned() => {
                return Err(fault!(token, Unsupported, "a constant is less than 2^127"));
            }
            Value::Int(value) => Constant::Int(*value),
            Value::Float(value) => {
                let mut inexact = false;
                let double: Double = value.convert(&mut inexact).value;
                match inexact {
                    true => Constant::WideFloat(value.to_bits()),
                    false => Constant::Float(f64::from_bits(double.to_bits() as u64)),
                }
            }
            Value::Text(bytes) => Constant::Text(bytes.clone()),
            Value::Object(_) => return Err(fault!(token, Signature, "this reads memory, and so is not a constant")),
            Value::Unknown(why) => return Err(fault!(token, Signature, "{why}")),
        })
    }

    pub fn truth(&self) -> Option<bool> {
        match self.value {
            Value::Int(value) => Some(value != 0),
            Value::Float(value) => Some(!value.is_zero()),
            Value::Text(_) => Some(true),
            Value::Object(_) | Value::Unknown(_) => None,
        }
    }

    /// The reason why it has no value, for a result that depends on it.
    pub fn unknown(&self) -> Value {
        if let Value::Unknown(_) = self.value { self.value.clone() } else { NOT_CONSTANT }
    }
}

impl Value {
    pub fn of(constant: &Constant) -> Self {
        match constant {
            Constant::Int(value) => Self::Int(*value),
            Constant::Float(value) => Self::Float(converted(Double::from_bits(value.to_bits().into()))),
            Constant::WideFloat(bits) => Self::Float(Quad::from_bits(*bits)),
            Constant::Text(bytes) => Self::Text(bytes.clone()),
            Constant::Address(address) => Self::Int((*address).into()),
        }
    }
}

impl Parser<'_, '_> {
    pub fn boolean(&self, truth: bool) -> Operand {
        Operand::int(truth.into(), self.int_type(Rank::Int, true))
    }

    /// An array or function as a pointer to it, and anything else as it is.
    pub fn loaded(&mut self, operand: Operand, token: Token) -> Parsed<Operand> {
        let value = match (&operand.value, operand.ty.kind()) {
            (Value::Object(address), Kind::Array(_)) => Value::Int((*address).into()),
            (Value::Object(_), _) => NOT_CONSTANT,
            _ => operand.value,
        };
        let ty = self.decayed(operand.ty, token)?;
        Ok(Operand { ty: self.complete(ty, token)?, value })
    }

    pub fn cast(&mut self, operand: Operand, ty: Type, token: Token) -> Parsed<Operand> {
        let (operand, ty) = (self.loaded(operand, token)?, self.complete(ty, token)?);
        let target = self.target;
        let value = match (&operand.value, ty.kind(), ty.as_int()) {
            (Value::Int(value), _, Some(int)) => Value::Int(wrap(*value, int, target)),
            (Value::Int(value), ..) if ty.is_pointer() => {
                Value::Int(wrap(*value, Int::with_sign(Rank::Size, false, target), target))
            }
            (Value::Text(_), ..) if ty.is_pointer() => operand.value,
            (Value::Int(value), Kind::Float(float), _) => Value::Float(in_format!(float.format, F => {
                if operand.is_unsigned() { F::from_u128(*value as u128).value } else { F::from_i128(*value).value }
            })),
            (Value::Float(value), Kind::Float(float), _) => {
                Value::Float(in_format!(float.format, F => converted::<Quad, F>(*value)))
            }
            (Value::Float(value), _, Some(int)) if int.rank == Rank::Bool => Value::Int((!value.is_zero()).into()),
            (Value::Float(value), _, Some(int)) => {
                let whole = value.to_i128(128);
                if whole.status.contains(rustc_apfloat::Status::INVALID_OP) || !fits(whole.value, int, target) {
                    Value::Unknown("this number does not fit in the integer that it is cast to")
                } else {
                    Value::Int(whole.value)
                }
            }
            _ => operand.unknown(),
        };
        Ok(Operand { ty, value })
    }

    /// The type that both operands have after the usual arithmetic conversions.
    pub fn common_type(&self, left: &Type, right: &Type, token: Token) -> Parsed<Type> {
        let target = self.target;
        let promoted = |ty: &Type| {
            ty.as_int().map(|int| {
                if ty.size() < 4 { Int::plain(Rank::Int, target) } else { Int::with_sign(int.rank, int.signed, target) }
            })
        };
        let width = |format: FloatFormat| format as u8;
        match (left.kind(), promoted(left), right.kind(), promoted(right)) {
            (_, Some(a), _, Some(b)) => {
                let wider = std::cmp::max_by_key(b, a, |int| (int.rank.size(target), !int.signed));
                // Where `long` is no wider than `int`, it still ranks higher.
                let by_rank = |int: &Int| (int.rank.size(target), int.rank == Rank::LongLong, int.rank == Rank::Long);
                Ok(self.int_type(std::cmp::max_by_key(b, a, by_rank).rank, wider.signed))
            }
            (Kind::Float(a), _, Kind::Float(b), _) => {
                Ok(if width(a.format) < width(b.format) { right } else { left }.clone())
            }
            (Kind::Float(_), _, _, Some(_)) => Ok(left.clone()),
            (_, Some(_), Kind::Float(_), _) => Ok(right.clone()),
            _ => Err(fault!(token, Signature, "`{}` is taken only on numbers in a constant", self.text(token))),
        }
    }

    /// `+`, `-`, `~` or `!`.
    pub fn unary_operation(&mut self, operator: Token, operand: Operand) -> Parsed<Operand> {
        let operand = self.loaded(operand, operator)?;
        if operator.is(b'!') {
            let value = operand.truth().map_or(operand.unknown(), |truth| Value::Int((!truth).into()));
            return Ok(Operand { value, ..self.boolean(false) });
        }
        let ty = self.common_type(&operand.ty, &operand.ty, operator)?;
        let value = match (operator.kind, operand.value, ty.as_int()) {
            (Tok::Punct(b'-'), Value::Int(value), Some(int)) => {
                Value::Int(wrap(value.wrapping_neg(), int, self.target))
            }
            (Tok::Punct(b'~'), Value::Int(value), Some(int)) => Value::Int(wrap(!value, int, self.target)),
            (Tok::Punct(b'-'), Value::Float(value), _) => Value::Float(-value),
            (Tok::Punct(b'~'), _, None) => return Err(fault!(operator, Signature, "`~` takes an integer")),
            (_, value, _) => value,
        };
        Ok(Operand { ty, value })
    }

    pub fn binary_operation(&mut self, operator: Token, left: Operand, right: Operand) -> Parsed<Operand> {
        let (left, right) = (self.loaded(left, operator)?, self.loaded(right, operator)?);
        match operator.kind {
            Tok::And | Tok::Or => {
                let value = match (left.truth(), right.truth()) {
                    (Some(first), _) if first == (operator.kind == Tok::Or) => Value::Int(first.into()),
                    (Some(_), Some(second)) => Value::Int(second.into()),
                    (Some(_), None) => right.unknown(),
                    (None, _) => left.unknown(),
                };
                Ok(Operand { value, ..self.boolean(false) })
            }
            Tok::ShiftLeft | Tok::ShiftRight => self.shift(operator, &left, &right),
            Tok::Punct(b'+' | b'-') if left.ty.is_pointer() => self.pointer_arithmetic(operator, left, &right),
            _ => {
                let ty = self.common_type(&left.ty, &right.ty, operator)?;
                let (left, right) = (self.cast(left, ty.clone(), operator)?, self.cast(right, ty, operator)?);
                self.arithmetic(operator, left, &right)
            }
        }
    }

    fn shift(&self, operator: Token, left: &Operand, right: &Operand) -> Parsed<Operand> {
        let ty = self.common_type(&left.ty, &left.ty, operator)?;
        let (Some(int), Some(_)) = (ty.as_int(), right.ty.as_int()) else {
            return Err(fault!(operator, Signature, "a shift takes integers"));
        };
        let value = match (&left.value, &right.value) {
            (Value::Int(value), Value::Int(count)) if (0..8 * ty.size() as i128).contains(count) => {
                Value::Int(match operator.kind {
                    Tok::ShiftLeft => wrap(value << count, int, self.target),
                    _ if int.signed => value >> count,
                    _ => (*value as u128 >> count) as i128,
                })
            }
            (Value::Int(_), Value::Int(_)) => Value::Unknown("this shift is by more bits than its type has"),
            (Value::Int(_), _) => right.unknown(),
            _ => left.unknown(),
        };
        Ok(Operand { ty, value })
    }

    pub fn pointer_arithmetic(&mut self, operator: Token, pointer: Operand, right: &Operand) -> Parsed<Operand> {
        let stride = self.complete(self.pointee(&pointer.ty, operator)?, operator)?.size().max(1) as i128;
        let difference = right.ty.is_pointer() && operator.is(b'-');
        let value = match (&pointer.value, &right.value) {
            (Value::Int(a), Value::Int(b)) if difference => Value::Int(i128::from(a.wrapping_sub(*b) as i64) / stride),
            (Value::Int(address), Value::Int(count)) if !right.ty.is_pointer() => {
                let step = count.wrapping_mul(if operator.is(b'-') { -stride } else { stride });
                Value::Int(wrap(
                    address.wrapping_add(step),
                    Int::with_sign(Rank::Size, false, self.target),
                    self.target,
                ))
            }
            _ => NOT_CONSTANT,
        };
        Ok(Operand { ty: if difference { self.int_type(Rank::Size, true) } else { pointer.ty }, value })
    }

    /// An operator on two numbers of one type.
    fn arithmetic(&self, operator: Token, left: Operand, right: &Operand) -> Parsed<Operand> {
        let order = match (&left.value, &right.value) {
            (Value::Int(a), Value::Int(b)) if left.is_unsigned() => Ok(Some((*a as u128).cmp(&(*b as u128)))),
            (Value::Int(a), Value::Int(b)) => Ok(Some(a.cmp(b))),
            (Value::Float(a), Value::Float(b)) => Ok(a.partial_cmp(b)),
            (Value::Unknown(_), _) => Err(left.unknown()),
            _ => Err(right.unknown()),
        };
        let holds: Option<fn(Ordering) -> bool> = match operator.kind {
            Tok::Punct(b'<') => Some(Ordering::is_lt),
            Tok::Punct(b'>') => Some(Ordering::is_gt),
            Tok::LessEqual => Some(Ordering::is_le),
            Tok::GreaterEqual => Some(Ordering::is_ge),
            Tok::Equal => Some(Ordering::is_eq),
            Tok::NotEqual => Some(Ordering::is_ne),
            _ => None,
        };
        if let Some(holds) = holds {
            let truth =
                |order: Option<Ordering>| Value::Int(order.map_or(operator.kind == Tok::NotEqual, holds).into());
            return Ok(Operand { value: order.map_or_else(|unknown| unknown, truth), ..self.boolean(false) });
        }

        if left.ty.as_int().is_none() && matches!(operator.kind, Tok::Punct(b'%' | b'&' | b'|' | b'^')) {
            return Err(fault!(operator, Signature, "`{}` takes integers", self.text(operator)));
        }
        let value = match (&left.value, &right.value, left.ty.kind()) {
            (Value::Int(a), Value::Int(b), Kind::Int(int)) => {
                match integer_arithmetic(operator.kind, *a, *b, int.signed) {
                    Some(value) => Value::Int(wrap(value, *int, self.target)),
                    None => Value::Unknown("this divides by zero"),
                }
            }
            (.., Kind::Float(float)) if float.format == FloatFormat::Binary16 => {
                Value::Unknown("compilers disagree on the precision of arithmetic on `_Float16`")
            }
            (Value::Float(a), Value::Float(b), Kind::Float(float)) => Value::Float(in_format!(float.format, F => {
                float_arithmetic::<F>(operator.kind, converted(*a), converted(*b))
            })),
            _ => order.err().unwrap_or(NOT_CONSTANT),
        };
        Ok(Operand { value, ..left })
    }
}

fn integer_arithmetic(operator: Tok, a: i128, b: i128, signed: bool) -> Option<i128> {
    Some(match operator {
        Tok::Punct(b'+') => a.wrapping_add(b),
        Tok::Punct(b'-') => a.wrapping_sub(b),
        Tok::Punct(b'*') => a.wrapping_mul(b),
        Tok::Punct(b'&') => a & b,
        Tok::Punct(b'|') => a | b,
        Tok::Punct(b'^') => a ^ b,
        _ if b == 0 => return None,
        Tok::Punct(b'/') if signed => a.wrapping_div(b),
        Tok::Punct(b'/') => (a as u128 / b as u128) as i128,
        _ if signed => a.wrapping_rem(b),
        _ => (a as u128 % b as u128) as i128,
    })
}
