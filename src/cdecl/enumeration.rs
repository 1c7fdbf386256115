//! The definitions of enums.

use super::attribute::{Attribute, Attributes};
use super::fault::{Fault, Parsed, fault};
use super::operand::{Operand, fits, wrap};
use super::parser::Parser;
use super::record::Head;
use super::token::Token;
use crate::target::Target;
use crate::types::{Int, Item, Name, Rank, Type};

impl Parser<'_, '_> {
    /// The `: type` of an enum, if it has one.
    pub fn enum_base(&mut self) -> Parsed<Option<Int>> {
        if !(self.peek().is(b':') && self.starts_type(self.peek_at(1))) {
            return Ok(None);
        }
        self.advance();
        let specifiers = self.nested(Self::specifiers)?;
        let base = self.complete(specifiers.ty, specifiers.first)?.as_int();
        base.map(Some).ok_or_else(|| fault!(specifiers.first, Signature, "an enum is stored in an integer type"))
    }

    pub fn enum_definition(&mut self, head: &mut Head, fixed: Option<Int>) -> Parsed<Type> {
        let fixed = fixed.or((self.target == Target::X86_64Windows).then_some(Int::plain(Rank::Int, self.target)));
        let mut values = Vec::new();
        if self.eat(b'{') {
            self.enumerators(fixed, &mut values)?;
            self.attributes(&mut head.attributes)?;
        }
        head.attributes.check()?;
        let base = self.enum_storage(&values, fixed, head)?;
        let base_type = Type::int(base, self.target);
        let int = Int::plain(Rank::Int, self.target);
        for (name, _) in values.iter().filter(|(_, value)| fixed.is_none() && !fits(*value, int, self.target)) {
            self.scope.set_constant_type(name.clone(), base_type.clone());
        }
        let ty = Type::enumeration(head.name.clone(), base, values, self.target);
        match head.attributes.type_alignment(ty.align())? {
            Some((_, token)) => Err(fault!(token, Unsupported, "compilers disagree on an enum with an alignment")),
            None => Ok(ty),
        }
    }

    /// Declares the constants up to the closing brace. One whose value is not known refuses the
    /// enum, and those that count on from it.
    fn enumerators(&mut self, fixed: Option<Int>, values: &mut Vec<(Name, i128)>) -> Parsed<()> {
        let mut next = Ok(Operand::int(0, self.int_type(Rank::Int, true)));
        let mut refusal = None;
        while !self.eat(b'}') {
            let token = self.expect_name()?;
            let name = self.name(token);
            self.attributes(&mut Attributes::default())?;
            if self.eat(b'=') {
                next = self.contained(b",", Self::expression)?;
            }
            let outcome = next.and_then(|operand| self.enumerator(&name, token, &operand, fixed));
            next = match outcome {
                Ok((value, ty)) => {
                    values.push((name, value));
                    let next = value
                        .checked_add(1)
                        .filter(|&next| ty.as_int().is_some_and(|int| fits(next, int, self.target)));
                    let wraps = self.target == Target::X86_64Windows && ty.size() == 4;
                    let next = next.or(wraps.then(|| value + 1)).map(|next| Operand::int(next, ty));
                    next.ok_or_else(|| fault!(self.peek_at(1), Signature, "this constant is past the end of its type"))
                }
                Err(fault) if self.lenient => {
                    let reason = self.source.reason(&fault);
                    self.scope.define(name, Item::Refused(reason.clone()));
                    refusal.get_or_insert(fault);
                    Err(Fault::refused("", &reason, token))
                }
                Err(fault) => return Err(fault),
            };
            if !self.eat(b',') && !self.peek().is(b'}') {
                return Err(self.expected("`,` or `}`"));
            }
        }
        refusal.map_or(Ok(()), Err)
    }

    /// Declares one constant, and gives its value and the type that it has within its enum.
    fn enumerator(&mut self, name: &Name, token: Token, given: &Operand, fixed: Option<Int>) -> Parsed<(i128, Type)> {
        let target = self.target;
        let mut value = given.integer(token)?;
        let int = Int::plain(Rank::Int, target);
        let ty = match fixed {
            Some(base) if fits(value, base, target) => Type::int(base, target),
            Some(base) if base == int && target == Target::X86_64Windows && u32::try_from(value).is_ok() => {
                value = wrap(value, int, target);
                Type::int(int, target)
            }
            Some(_) => return Err(fault!(token, Signature, "{value} does not fit in this enum")),
            None if fits(value, int, target) => Type::int(int, target),
            None => given.ty.clone(),
        };
        self.declare_constant(name.clone(), token, &Operand::int(value, ty.clone()))?;
        Ok((value, ty))
    }

    /// The integer type that holds all of `values`.
    fn enum_storage(&self, values: &[(Name, i128)], fixed: Option<Int>, head: &Head) -> Parsed<Int> {
        let signed = fixed.map_or_else(|| values.iter().any(|(_, value)| *value < 0), |base| base.signed);
        let mode = head.attributes.known.iter().find(|(attribute, _)| *attribute == Attribute::Mode);
        let ranks: &[Rank] = match (mode, fixed) {
            (Some(&(_, mode)), _) if !self.follows_gcc() => {
                return Err(fault!(mode, Unsupported, "`mode` on an enum is not supported for this target"));
            }
            (Some(&(_, mode)), _) => &[self.mode_rank(self.text(mode)).ok_or_else(|| {
                fault!(mode, Unsupported, "the mode `{}` is not supported on an enum", self.text(mode))
            })?],
            (None, Some(base)) => return Ok(base),
            (None, None) if head.attributes.has(Attribute::Packed) => {
                &[Rank::Bits8, Rank::Short, Rank::Int, Rank::Long, Rank::LongLong]
            }
            (None, None) => &[Rank::Int, Rank::Long, Rank::LongLong],
        };
        (ranks.iter().map(|&rank| Int::with_sign(rank, signed, self.target)))
            .find(|&base| values.iter().all(|(_, value)| fits(*value, base, self.target)))
            .ok_or_else(|| fault!(head.token, Unsupported, "no integer type of this enum holds all of its constants"))
    }
}
