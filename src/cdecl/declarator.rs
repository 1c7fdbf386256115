//! Declarators: the pointers, arrays and parameter lists around a name.

use smallvec::SmallVec;

use super::attribute::{Attribute, Attributes};
use super::fault::{At, Cause, Parsed, fault};
use super::parser::Parser;
use super::specifier::Specifiers;
use super::token::{Keyword, Tok, Token};
use crate::types::{
    ByteOrder, Definition, Kind, Length, Name, Param, Qualifiers, Rank, RecordKind, Role, Signature, TagKind, Text,
    Type, Unit, limits,
};

/// A pointer to an untagged struct this deep goes through a tag, so that a list of structs that
/// each point to the one before can be of any length.
const DEEP: usize = limits::NESTING / 4;

/// One step from a type to the next.
enum Step {
    Pointer(Qualifiers),
    Reference,
    Array(Parsed<Length>),
    Function { params: Parsed<Vec<Param>>, variadic: bool },
    Attributes(Box<Attributes>),
}

/// The steps from the base type to the name's type, the last step first.
type Steps = SmallVec<[(Step, Token); 3]>;

/// Where a declarator stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// At the top level or in a struct.
    Declaration,
    Parameter,
    TypeName,
    /// A function's declaration on its own, whose name may be left out.
    Prototype,
}

/// A name and its type.
pub(super) struct Declared {
    pub name: Option<Token>,
    /// The name, or where it would stand.
    pub token: Token,
    pub ty: Type,
    /// The attributes that are still to be applied: those whose meaning depends on what is declared.
    pub attributes: Attributes,
    /// The symbol that an asm label names.
    pub label: Option<Name>,
    /// A bitfield's width.
    pub width: Option<Parsed<usize>>,
}

impl Parser<'_, '_> {
    pub fn type_name(&mut self) -> Parsed<Type> {
        let specifiers = self.specifiers()?;
        if specifiers.is_typedef {
            return Err(fault!(specifiers.first, Signature, "expected a type name, found a typedef"));
        }
        let declared = self.declarator(&specifiers, Place::TypeName)?;
        self.with_type_attributes(declared.ty, &declared.attributes)
    }

    /// A declarator, with all that follows it but an initializer.
    pub fn declarator(&mut self, specifiers: &Specifiers, place: Place) -> Parsed<Declared> {
        let mut attributes = specifiers.attributes.clone();
        self.attributes(&mut attributes)?;
        let (mut steps, token) = (Steps::new(), self.peek());
        let name = self.steps(place, &mut steps)?;
        let token = name.unwrap_or(if place == Place::Declaration { token } else { specifiers.first });
        let mut declared = Declared { name, token, ty: specifiers.ty.clone(), attributes, label: None, width: None };
        self.declarator_tail(place, &mut declared)?;
        if steps.is_empty() && declared.attributes.is_empty() {
            Ok(declared)
        } else {
            self.derive(declared, &mut steps, place)
        }
    }

    fn declarator_tail(&mut self, place: Place, declared: &mut Declared) -> Parsed<()> {
        self.attributes(&mut declared.attributes)?;
        if matches!(place, Place::Parameter | Place::TypeName) {
            return Ok(());
        }
        if let Some(token) = self.eat_kind(Tok::Keyword(Keyword::Asm)) {
            let label = String::from_utf8(self.parenthesized(Self::string)?);
            let label = label.map_err(|_| fault!(token, Signature, "the name of a symbol must be UTF-8"))?;
            // Apple's symbols start with an underscore, which its loader adds to the name that it is given.
            let bare = label.strip_prefix('_').filter(|_| self.target == crate::target::Target::Aarch64Apple);
            declared.label = Some(bare.unwrap_or(&label).into());
        } else if place == Place::Declaration && self.eat(b':') {
            declared.width = Some(self.contained(b",;", Self::count)?);
        }
        self.attributes(&mut declared.attributes)
    }

    /// Appends a declarator's steps, and gives its name.
    fn steps(&mut self, place: Place, steps: &mut Steps) -> Parsed<Option<Token>> {
        let mut prefix = Steps::new();
        self.prefix_steps(&mut prefix)?;
        let name = match self.peek().kind {
            Tok::Name if place != Place::TypeName => Some(self.advance()),
            Tok::Punct(b'(') if self.at_inner_declarator(place)? => {
                self.nested(|parser| parser.parenthesized(|parser| parser.steps(place, steps)))?
            }
            _ => None,
        };
        loop {
            let token = self.peek();
            let step = match token.kind {
                Tok::Punct(b'[') if !self.at_attribute() => self.array_step(),
                Tok::Punct(b'(') => self.nested(Self::function_step),
                _ => break,
            };
            steps.push((step?, token));
            self.check_steps(steps.len())?;
        }
        while let Some(step) = prefix.pop() {
            steps.push(step);
        }
        Ok(name)
    }

    fn check_steps(&self, count: usize) -> Parsed<()> {
        if count > 2 * limits::NESTING {
            return Err(fault!(self.peek(), Limit, "types nest more than {} levels deep", limits::NESTING));
        }
        Ok(())
    }

    /// Appends the pointers and attributes before a name, in the order written.
    fn prefix_steps(&mut self, steps: &mut Steps) -> Parsed<()> {
        loop {
            let token = self.peek();
            let step = if self.eat(b'*') {
                Step::Pointer(Qualifiers::default())
            } else if self.eat(b'&') {
                Step::Reference
            } else if self.at_attribute() {
                let mut attributes = Attributes::default();
                self.attributes(&mut attributes)?;
                Step::Attributes(Box::new(attributes))
            } else {
                let pointer = steps.iter_mut().rev().find_map(|(step, _)| match step {
                    Step::Pointer(qualifiers) => Some(qualifiers),
                    _ => None,
                });
                if pointer.is_some_and(|qualifiers| self.qualifier(qualifiers)) {
                    continue;
                }
                return Ok(());
            };
            steps.push((step, token));
            self.check_steps(steps.len())?;
        }
    }

    /// Whether the `(` that comes next opens a declarator, and not a list of parameters.
    fn at_inner_declarator(&mut self, place: Place) -> Parsed<bool> {
        if place == Place::Declaration {
            return Ok(true);
        }
        let start = self.at;
        self.at += 1;
        while matches!(self.peek().kind, Tok::Keyword(Keyword::Attribute | Keyword::Declspec)) {
            self.at += 1;
            self.skip_group(b'(', b')')?;
        }
        let inner = match self.peek().kind {
            Tok::Punct(b'*' | b'&' | b'(') | Tok::Convention(_) | Tok::Keyword(Keyword::OtherConvention) => true,
            Tok::Punct(b'[') => !self.at_attribute(),
            Tok::Name if place == Place::Prototype => self.peek_at(1).is(b')') && self.peek_at(2).is(b'('),
            Tok::Name => place == Place::Parameter && !self.at_type() && self.peek_at(1).kind != Tok::Name,
            _ => false,
        };
        self.at = start;
        Ok(inner)
    }

    fn array_step(&mut self) -> Parsed<Step> {
        self.expect(b'[')?;
        while self.qualifier(&mut Qualifiers::default()) || self.eat_kind(Tok::Keyword(Keyword::Static)).is_some() {}
        let length = if self.peek().is(b']') {
            Ok(Length::Flexible)
        } else if self.peek_at(1).is(b']') && (self.eat(b'?') || self.eat(b'*')) {
            Ok(Length::Variable)
        } else if self.mentions_parameter()? {
            self.skip_to(&[]);
            Ok(Length::Variable)
        } else {
            self.contained(b"", Self::count)?.map(Length::Fixed)
        };
        self.expect(b']')?;
        Ok(Step::Array(length))
    }

    /// Whether the length that comes next uses a parameter, and so is no constant.
    fn mentions_parameter(&mut self) -> Parsed<bool> {
        if self.parameters.is_empty() {
            return Ok(false);
        }
        let start = self.at;
        self.skip_to(&[]);
        let length = &self.tokens[start..std::mem::replace(&mut self.at, start)];
        self.progress.spend(length.len().saturating_mul(self.parameters.len()) / 64, self.peek())?;
        Ok(length.iter().any(|&token| token.kind == Tok::Name && self.parameters.contains(&self.text(token))))
    }

    fn function_step(&mut self) -> Parsed<Step> {
        self.expect(b'(')?;
        let outer = self.parameters.len();
        let step = self.parameter_list();
        self.parameters.truncate(outer);
        step
    }

    fn parameter_list(&mut self) -> Parsed<Step> {
        let (mut params, mut variadic) = (Ok(Vec::new()), false);
        let mut first = true;
        while !(first && self.eat(b')')) {
            if self.eat_kind(Tok::Ellipsis).is_some() {
                variadic = true;
                self.expect(b')')?;
                break;
            }
            let specifiers = self.specifiers()?;
            let declared = self.declarator(&specifiers, Place::Parameter)?;
            if first && declared.name.is_none() && matches!(declared.ty.kind(), Kind::Void) && self.eat(b')') {
                break;
            }
            self.add_parameter(declared, &mut params)?;
            if self.eat(b')') {
                break;
            }
            if !self.eat(b',') {
                return Err(self.expected("`,` or `)`"));
            }
            first = false;
        }
        Ok(Step::Function { params, variadic })
    }

    fn add_parameter(&mut self, declared: Declared, params: &mut Parsed<Vec<Param>>) -> Parsed<()> {
        let Declared { name, token, ty, attributes, .. } = declared;
        let Ok(list) = params else { return Ok(()) };
        if list.len() == limits::ARGUMENTS {
            return Err(fault!(token, Limit, "a function has at most {} arguments", limits::ARGUMENTS));
        }
        self.parameters.extend(name.map(|name| self.text(name)));
        let param = attributes.check().and_then(|()| self.decayed(ty, token));
        let param = param.and_then(|ty| self.complete(ty, token));
        match param.and_then(|ty| Param::new(name.map(|name| self.name(name)), ty).at(token)) {
            Ok(param) => list.push(param),
            Err(fault) => *params = Err(fault),
        }
        Ok(())
    }

    /// The pointer that an array or function becomes as a parameter or in an expression.
    pub fn decayed(&mut self, ty: Type, token: Token) -> Parsed<Type> {
        match ty.kind() {
            Kind::Array(array) => self.pointer_to(array.element.clone(), token),
            Kind::Function(_) => self.pointer_to(ty, token),
            _ => Ok(ty),
        }
    }

    pub fn pointer_to(&mut self, ty: Type, token: Token) -> Parsed<Type> {
        let only_const = ty.qualifiers() == Qualifiers { is_const: true, ..Qualifiers::default() };
        match ty.kind() {
            Kind::Int(int) if only_const && int.rank == Rank::Char => Type::text(Text::LENT, self.target),
            Kind::Int(int) if only_const && int.rank == Rank::WChar && int.order == ByteOrder::Native => {
                Type::text(Text { unit: Unit::WChar, ..Text::LENT }, self.target)
            }
            Kind::Tag(tag) if tag.name().is_empty() => Type::void(self.target).pointer(),
            Kind::Record(record) if ty.depth() >= DEEP && record.name().is_some() => {
                let kind = if record.kind() == RecordKind::Union { TagKind::Union } else { TagKind::Struct };
                let name = record.name().cloned().unwrap_or_default();
                self.scope.hidden_tag(kind, name, Definition::Known(ty.clone())).qualified(ty.qualifiers()).pointer()
            }
            _ => ty.pointer(),
        }
        .at(token)
    }

    /// Takes the steps from the base type, which `declared` has, to the name's own.
    fn derive(&mut self, mut declared: Declared, steps: &mut Steps, place: Place) -> Parsed<Declared> {
        let mut ty = declared.ty;
        if !declared.attributes.is_empty() {
            let mode = declared.attributes.known.iter().find(|(attribute, _)| *attribute == Attribute::Mode);
            let resized = match mode {
                Some(&(_, token)) if !steps.is_empty() => {
                    Err(fault!(token, Unsupported, "`mode` is supported only on a number"))
                }
                _ => self.resized(ty, &declared.attributes),
            };
            if let (Err(fault), true) = (&resized, self.lenient) {
                declared.attributes.refusal = Some((self.source.reason(fault), fault.token));
            }
            ty = self.tolerate(resized)?;
        }
        let mut pending = Vec::new();
        while let Some((step, token)) = steps.pop() {
            let is_last = steps.is_empty();
            let derived = match step {
                Step::Pointer(qualifiers) => self.pointer_to(ty, token).map(|ty| ty.qualified(qualifiers)),
                Step::Reference => ty.by_reference().at(token),
                Step::Array(_) if is_last && place == Place::Parameter => self.pointer_to(ty, token),
                Step::Array(length) => length.and_then(|length| self.complete(ty, token)?.array(length).at(token)),
                Step::Attributes(mut attributes) => {
                    pending.append(&mut attributes.take_call_attributes());
                    self.with_inner_attributes(ty, &attributes, &mut pending)
                }
                Step::Function { params, variadic } => {
                    let function = self.function_type(ty, params, variadic, declared.token);
                    match function.and_then(|function| self.with_call_attributes(function, &mut pending)) {
                        Err(fault) if self.lenient || matches!(fault.cause, Cause::Incomplete) => {
                            // A pointer to a function that we cannot call is still a pointer.
                            let code = Type::address(Role::Code, ByteOrder::Native, self.target);
                            if let Some(&(Step::Pointer(qualifiers), _)) = steps.last() {
                                steps.pop();
                                Ok(code.qualified(qualifiers))
                            } else if is_last && place == Place::Parameter {
                                Ok(code)
                            } else if self.may_postpone && matches!(fault.cause, Cause::Incomplete) {
                                self.postponed = true;
                                Ok(self.refused_type("", self.source.reason(&fault)))
                            } else {
                                Err(fault)
                            }
                        }
                        function => function,
                    }
                }
            };
            ty = self.tolerate(derived)?;
        }
        if !(declared.attributes.is_empty() && pending.is_empty()) {
            pending.append(&mut declared.attributes.take_call_attributes());
            let called = self.with_call_attributes(ty, &mut pending);
            ty = self.tolerate(called)?;
        }
        Ok(Declared { ty, ..declared })
    }

    /// Applies attributes that stand within a declarator to the type so far.
    fn with_inner_attributes(
        &mut self,
        ty: Type,
        attributes: &Attributes,
        pending: &mut Vec<(Attribute, Token)>,
    ) -> Parsed<Type> {
        if let Some(&(_, token)) = attributes.known.iter().find(|(attribute, _)| *attribute == Attribute::Packed) {
            return Err(fault!(token, Unsupported, "compilers disagree on `packed` within a declarator"));
        }
        let ty = self.resized(ty, attributes)?;
        let ty = self.with_type_attributes(ty, attributes)?;
        self.with_call_attributes(ty, pending)
    }

    fn function_type(&self, result: Type, params: Parsed<Vec<Param>>, variadic: bool, token: Token) -> Parsed<Type> {
        if result.decays() {
            return Err(fault!(token, Signature, "a function cannot return an array"));
        }
        let builder = Signature::builder(self.target).result(self.complete(result, token)?).params(params?);
        let builder = if variadic { builder.ellipsis() } else { builder };
        builder.build().map(Type::function).at(token)
    }
}
