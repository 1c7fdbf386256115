//! The leaves of constant expressions: literals, names and the compilers' built-in functions.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;

use super::fault::{At, Fault, Parsed, fault};
use super::literal::{self, Element};
use super::operand::{NOT_CONSTANT, Operand, Value, fits, parse_float, wrap};
use super::parser::Parser;
use super::token::{Keyword, Tok, Token};
use crate::types::{ByteOrder, Constant, Int, Item, Kind, Length, Precision, Rank, Role, Type};

impl Parser<'_, '_> {
    pub fn primary(&mut self) -> Parsed<Operand> {
        let token = self.peek();
        if token.kind == Tok::String {
            let text = Constant::Text(self.string()?.into());
            return Ok(Operand { ty: self.natural_type(&text, token)?, value: Value::of(&text) });
        }
        if !matches!(token.kind, Tok::Number | Tok::Char | Tok::Name | Tok::Evaluated | Tok::Keyword(Keyword::Offsetof))
        {
            return Err(self.expected("a constant"));
        }
        self.advance();
        match token.kind {
            Tok::Number => self.number(token),
            Tok::Char => self.character(token),
            Tok::Name => self.named_value(token),
            Tok::Evaluated => Ok(self.progress.evaluated[self.text(token)].clone()),
            _ => self.nested(|parser| parser.parenthesized(Self::offset_of)),
        }
    }

    /// One string, or several side by side.
    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        if self.peek().kind != Tok::String {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        while let Some(token) = self.eat_kind(Tok::String) {
            self.progress.spend(token.span().len() / 16, token)?;
            bytes.append(&mut literal::string(self.text(token)).at(token)?);
        }
        Ok(bytes)
    }

    fn number(&self, token: Token) -> Parsed<Operand> {
        let (spelling, target) = (self.text(token), self.target);
        let malformed = || fault!(token, Signature, "`{spelling}` is not a number that fits any type");
        let Some(literal::Integer { value, decimal, unsigned, longs }) = literal::integer(spelling) else {
            let (number, precision) = literal::float(spelling).ok_or_else(malformed)?;
            let ty = Type::float(precision, ByteOrder::Native, target).at(token)?;
            let value = if let Kind::Float(float) = ty.kind() { parse_float(number, float.format) } else { None };
            return Ok(Operand { value: Value::Float(value.ok_or_else(malformed)?), ty });
        };
        let signs: &[bool] = if unsigned {
            &[false]
        } else if decimal {
            &[true]
        } else {
            &[true, false]
        };
        let mut candidates = [Rank::Int, Rank::Long, Rank::LongLong][longs..]
            .iter()
            .flat_map(|&rank| signs.iter().map(move |&signed| Int::with_sign(rank, signed, target)));
        // A decimal number past `long long` is an `__int128` to gcc, and unsigned to clang.
        let past = if self.follows_gcc() { (Rank::Bits128, true) } else { (Rank::LongLong, false) };
        let int =
            candidates.find(|&int| fits(value.into(), int, target)).unwrap_or(Int::with_sign(past.0, past.1, target));
        Ok(Operand::int(value.into(), Type::int(int, target)))
    }

    fn character(&self, token: Token) -> Parsed<Operand> {
        let target = self.target;
        let unknown = || fault!(token, Unsupported, "this character constant has no one value");
        let (prefix, elements) = literal::quoted(self.text(token)).at(token)?;
        let int = match prefix {
            "L" => Int::plain(Rank::WChar, target),
            "u" => Int::with_sign(Rank::Bits16, false, target),
            "U" => Int::with_sign(Rank::Bits32, false, target),
            "u8" => Int::with_sign(Rank::Bits8, false, target),
            _ => {
                let value = match literal::string(self.text(token)).at(token)?[..] {
                    [byte] => wrap(byte.into(), Int::plain(Rank::Char, target), target),
                    ref bytes @ [_, _, ..] if bytes.len() <= 4 => {
                        bytes.iter().fold(0i32, |value, &byte| value << 8 | i32::from(byte)).into()
                    }
                    _ => return Err(unknown()),
                };
                return Ok(Operand::int(value, self.int_type(Rank::Int, true)));
            }
        };
        let unit = match elements[..] {
            [Element::Char(c)] if c != char::REPLACEMENT_CHARACTER => u32::from(c),
            [Element::Unit(unit)] => unit,
            _ => return Err(unknown()),
        };
        if !fits(unit.into(), Int::with_sign(int.rank, false, target), target) {
            return Err(unknown());
        }
        Ok(Operand::int(wrap(unit.into(), int, target), Type::int(int, target)))
    }

    /// The type of a constant for which none was recorded.
    fn natural_type(&self, constant: &Constant, token: Token) -> Parsed<Type> {
        let target = self.target;
        match constant {
            Constant::Int(value) => {
                let ints = [(Rank::Int, true), (Rank::LongLong, true), (Rank::LongLong, false)];
                let holds = |&(rank, signed): &(Rank, bool)| fits(*value, Int::with_sign(rank, signed, target), target);
                let (rank, signed) = ints.into_iter().find(holds).unwrap_or((Rank::Bits128, true));
                Ok(self.int_type(rank, signed))
            }
            Constant::Float(_) => Type::float(Precision::Double, ByteOrder::Native, target),
            Constant::WideFloat(_) => Type::float(Precision::Quad, ByteOrder::Native, target),
            Constant::Text(bytes) => {
                Type::int(Int::plain(Rank::Char, target), target).array(Length::Fixed(bytes.len() + 1))
            }
            Constant::Address(_) => Ok(Type::address(Role::Data, ByteOrder::Native, target)),
        }
        .at(token)
    }

    fn named_value(&mut self, token: Token) -> Parsed<Operand> {
        let name = self.text(token);
        let constant = match (self.scope.get(name), name) {
            (Some(Item::Constant(constant)), _) => constant,
            (Some(Item::Function(function)), _) => {
                return Ok(Operand { ty: Type::function(function.ty.clone()), value: NOT_CONSTANT });
            }
            (Some(Item::Global(global)), _) => return Ok(Operand { ty: global.ty.clone(), value: NOT_CONSTANT }),
            (Some(Item::Refused(reason)), _) => return Err(Fault::refused(name, reason, token)),
            (Some(Item::Type(_)), _) => return Err(fault!(token, Signature, "`{name}` is a type, not a constant")),
            (None, "true") => &Constant::Int(1),
            (None, "false") => &Constant::Int(0),
            (None, "NULL") => &Constant::Address(0),
            (None, _) => return self.nested(|parser| parser.built_in_call(token)),
        };
        let ty = match self.scope.constant_type(name) {
            Some(ty) => ty.clone(),
            None => self.natural_type(constant, token)?,
        };
        Ok(Operand { ty, value: Value::of(constant) })
    }

    fn built_in_call(&mut self, token: Token) -> Parsed<Operand> {
        let name = self.text(token);
        let unknown = |parser: &Self| Fault::new(parser.scope.base().missing(name, "constant"), token);
        if name == "offsetof" {
            return self.parenthesized(Self::offset_of);
        }
        let function = name.strip_prefix("__builtin_").ok_or_else(|| unknown(self))?;
        if let Some(rank) =
            function.strip_prefix("bswap").and_then(|bits| Rank::of_size(bits.parse::<usize>().ok()? / 8))
        {
            let operand = self.parenthesized(Self::expression)?;
            let mut swapped = self.cast(operand, self.int_type(rank, false), token)?;
            if let Value::Int(value) = &mut swapped.value {
                *value = ((*value as u128).swap_bytes() >> (128 - 8 * swapped.ty.size())) as i128;
            }
            return Ok(swapped);
        }
        if function == "constant_p" {
            let operand = self.parenthesized(Self::expression)?;
            return Ok(self.boolean(operand.truth().is_some()));
        }
        let special = [("huge_val", Quad::INFINITY), ("inf", Quad::INFINITY), ("nan", Quad::NAN)];
        let special = special
            .into_iter()
            .find_map(|(stem, value)| Some((literal::float_suffix(function.strip_prefix(stem)?)?, value)));
        let (precision, value) = special.ok_or_else(|| unknown(self))?;
        self.expect(b'(')?;
        if value.is_nan() && !self.string()?.is_empty() {
            return Err(fault!(token, Unsupported, "a NaN with a payload is not taken as a constant"));
        }
        self.expect(b')')?;
        Ok(Operand {
            ty: Type::float(precision, ByteOrder::Native, self.target).at(token)?,
            value: Value::Float(value),
        })
    }
}
