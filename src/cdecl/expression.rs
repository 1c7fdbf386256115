//! The grammar of constant expressions.

use super::fault::{Parsed, fault};
use super::operand::{NOT_CONSTANT, Operand, Value};
use super::parser::Parser;
use super::token::{Keyword, Tok, Token};
use crate::target::Target;
use crate::types::{Kind, Length, Member, Qualifiers, Rank, Type};

fn precedence(operator: Tok) -> Option<u8> {
    Some(match operator {
        Tok::Or => 1,
        Tok::And => 2,
        Tok::Punct(b'|') => 3,
        Tok::Punct(b'^') => 4,
        Tok::Punct(b'&') => 5,
        Tok::Equal | Tok::NotEqual => 6,
        Tok::Punct(b'<' | b'>') | Tok::LessEqual | Tok::GreaterEqual => 7,
        Tok::ShiftLeft | Tok::ShiftRight => 8,
        Tok::Punct(b'+' | b'-') => 9,
        Tok::Punct(b'*' | b'/' | b'%') => 10,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    /// A length, width or alignment.
    pub fn count(&mut self) -> Parsed<usize> {
        let first = self.peek();
        let operand = self.expression()?;
        let whole = Token { end: self.tokens[self.at - 1].end.max(first.end), ..first };
        match operand.integer(whole)? {
            value @ ..0 => Err(fault!(whole, Signature, "a size cannot be negative, and this is {value}")),
            value => usize::try_from(value).map_err(|_| fault!(whole, Limit, "{value} is too large for a size")),
        }
    }

    /// A conditional expression.
    pub fn expression(&mut self) -> Parsed<Operand> {
        self.nested(|parser| {
            let condition = parser.binary()?;
            if parser.peek().is(b'?') { parser.conditional(condition) } else { Ok(condition) }
        })
    }

    fn conditional(&mut self, condition: Operand) -> Parsed<Operand> {
        let token = self.advance();
        let yes = if self.peek().is(b':') { condition.clone() } else { self.expression()? };
        self.expect(b':')?;
        let no = self.expression()?;
        self.choose(&condition, yes, no, token)
    }

    fn choose(&mut self, condition: &Operand, yes: Operand, no: Operand, token: Token) -> Parsed<Operand> {
        let (yes, no) = (self.loaded(yes, token)?, self.loaded(no, token)?);
        let ty = match [&yes.ty, &no.ty].into_iter().find(|ty| ty.is_pointer()) {
            Some(pointer) => pointer.clone(),
            None => self.common_type(&yes.ty, &no.ty, token)?,
        };
        match condition.truth() {
            Some(truth) => self.cast(if truth { yes } else { no }, ty, token),
            None => Ok(Operand { ty, value: condition.unknown() }),
        }
    }

    /// The binary operators. Those that wait for their right side are on a stack of our own, so
    /// that only brackets use the thread's.
    fn binary(&mut self) -> Parsed<Operand> {
        let mut waiting: Vec<(Operand, Token)> = Vec::new();
        loop {
            let mut right = self.unary()?;
            let next = precedence(self.peek().kind);
            while let Some((left, operator)) = waiting.pop_if(|(_, operator)| precedence(operator.kind) >= next) {
                right = self.binary_operation(operator, left, right)?;
            }
            if next.is_none() {
                return Ok(right);
            }
            waiting.push((right, self.advance()));
        }
    }

    fn unary(&mut self) -> Parsed<Operand> {
        while self.eat_kind(Tok::Keyword(Keyword::Extension)).is_some() {}
        match self.peek().kind {
            Tok::Punct(b'+' | b'-' | b'~' | b'!' | b'*' | b'&') => self.nested(Self::prefixed),
            Tok::Keyword(Keyword::Sizeof | Keyword::Alignof) => self.nested(Self::measure),
            Tok::Punct(b'(') if self.starts_type(self.peek_at(1)) => self.nested(Self::cast_expression),
            Tok::Punct(b'(') => self.parenthesized(Self::expression).and_then(|operand| self.postfix(operand)),
            _ => self.primary().and_then(|operand| self.postfix(operand)),
        }
    }

    fn prefixed(&mut self) -> Parsed<Operand> {
        let operator = self.advance();
        let operand = self.unary()?;
        match operator.kind {
            Tok::Punct(b'*') => self.dereference(operand, operator),
            Tok::Punct(b'&') => {
                let value =
                    if let Value::Object(address) = operand.value { Value::Int(address.into()) } else { NOT_CONSTANT };
                Ok(Operand { ty: self.pointer_to(operand.ty, operator)?, value })
            }
            _ => self.unary_operation(operator, operand),
        }
    }

    fn cast_expression(&mut self) -> Parsed<Operand> {
        let token = self.peek_at(1);
        let ty = self.parenthesized(Self::type_name)?;
        let operand = self.unary()?;
        self.cast(operand, ty, token)
    }

    /// `sizeof` or `_Alignof`.
    fn measure(&mut self) -> Parsed<Operand> {
        let operator = self.advance();
        let is_size = operator.kind == Tok::Keyword(Keyword::Sizeof);
        let ty = if self.peek().is(b'(') && self.starts_type(self.peek_at(1)) {
            self.parenthesized(Self::type_name)?
        } else if is_size {
            self.unary()?.ty
        } else {
            return Err(fault!(operator, Unsupported, "only the alignment of a type is known, not that of an object"));
        };
        self.measurement(ty, is_size, operator)
    }

    fn measurement(&mut self, ty: Type, is_size: bool, operator: Token) -> Parsed<Operand> {
        let ty = self.complete(ty, operator)?;
        let bytes = match ty.kind() {
            _ if !is_size && !self.text(operator).starts_with("__") => self.standard_alignment(&ty, operator)?,
            _ if !is_size => ty.align(),
            Kind::Void | Kind::Function(_) => 1,
            Kind::Array(array) if !matches!(array.length, Length::Fixed(_)) => {
                return Err(fault!(operator, Signature, "an array with no length has no size"));
            }
            _ => ty.size(),
        };
        Ok(Operand::int(bytes as i128, self.int_type(Rank::Size, false)))
    }

    /// `_Alignof`. Unlike `__alignof__`, gcc caps it by the vector instructions that are enabled,
    /// unless an attribute has set the alignment.
    pub fn standard_alignment(&mut self, ty: &Type, token: Token) -> Parsed<usize> {
        let mut cause = Some(ty).filter(|_| ty.align() > 16 && self.target == Target::X86_64Linux);
        while let Some(part) = cause.filter(|part| part.align_before_typedef().is_none()) {
            cause = match part.kind() {
                Kind::Vector(_) => {
                    return Err(fault!(token, Unsupported, "this alignment depends on the compiler's options"));
                }
                Kind::Array(array) => Some(&array.element),
                Kind::Record(record) if record.requested_align().is_none() => {
                    self.progress.spend(record.members().len(), token)?;
                    record.members().iter().map(Member::ty).find(|member| member.align() == part.align())
                }
                _ => None,
            };
        }
        Ok(ty.align())
    }

    pub fn postfix(&mut self, mut operand: Operand) -> Parsed<Operand> {
        loop {
            let token = self.peek();
            operand = match token.kind {
                Tok::Punct(b'[') => self.subscript(operand),
                Tok::Punct(b'(') => self.call(operand),
                Tok::Punct(b'.') | Tok::Arrow => {
                    self.advance();
                    let object = if token.is(b'.') { operand } else { self.dereference(operand, token)? };
                    self.member_of(object)
                }
                _ => return Ok(operand),
            }?;
        }
    }

    fn subscript(&mut self, array: Operand) -> Parsed<Operand> {
        let token = self.advance();
        let index = self.expression()?;
        self.expect(b']')?;
        let pointer = self.loaded(array, token)?;
        let element = self.pointer_arithmetic(token, pointer, &index)?;
        self.dereference(element, token)
    }

    fn call(&mut self, function: Operand) -> Parsed<Operand> {
        let token = self.peek();
        self.skip_group(b'(', b')')?;
        let function = self.dereference(function, token)?;
        match function.ty.kind() {
            Kind::Function(signature) => {
                Ok(Operand { ty: signature.result().clone(), value: Value::Unknown("a call is not a constant") })
            }
            _ => Err(fault!(token, Signature, "only a function can be called")),
        }
    }

    pub fn pointee(&self, pointer: &Type, token: Token) -> Parsed<Type> {
        match pointer.kind() {
            Kind::Pointer(to) | Kind::Reference { to, .. } => Ok(to.clone()),
            Kind::Address(_) => Ok(Type::void(self.target)),
            Kind::Text(text) if pointer.is_pointer() => {
                let unit = Type::int(text.unit.int(self.target), self.target);
                Ok(unit.qualified(Qualifiers { is_const: true, ..Qualifiers::default() }))
            }
            _ => Err(fault!(token, Signature, "`{}` takes a pointer", self.text(token))),
        }
    }

    fn dereference(&mut self, pointer: Operand, token: Token) -> Parsed<Operand> {
        let pointer = self.loaded(pointer, token)?;
        let value = if let Value::Int(address) = pointer.value { Value::Object(address as u64) } else { NOT_CONSTANT };
        Ok(Operand { ty: self.pointee(&pointer.ty, token)?, value })
    }

    /// The member of `object` whose name comes next.
    pub fn member_of(&mut self, object: Operand) -> Parsed<Operand> {
        let token = self.expect_name()?;
        let (ty, name) = (self.complete(object.ty, token)?, self.text(token));
        let found = if let Kind::Record(record) = ty.kind() { record.find(name) } else { None };
        let (member, offset) = found.ok_or_else(|| fault!(token, NotFound, "no member is called `{name}`"))?;
        if member.bits().is_some() {
            return Err(fault!(token, Unsupported, "a bitfield has no size or address"));
        }
        let value = match object.value {
            Value::Object(address) => Value::Object(address.wrapping_add(offset as u64)),
            _ => NOT_CONSTANT,
        };
        let qualifiers = Qualifiers { is_atomic: false, ..ty.qualifiers() };
        Ok(Operand { ty: self.qualify(member.ty().clone(), qualifiers, token)?, value })
    }

    /// The operands of `offsetof`.
    pub fn offset_of(&mut self) -> Parsed<Operand> {
        let ty = self.type_name()?;
        self.expect(b',')?;
        let token = self.peek();
        let member = self.member_of(Operand { ty, value: Value::Object(0) })?;
        match self.postfix(member)?.value {
            Value::Object(offset) => Ok(Operand::int(offset.into(), self.int_type(Rank::Size, false))),
            _ => Err(fault!(token, Signature, "this offset is not a constant")),
        }
    }
}
