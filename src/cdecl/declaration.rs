//! Declarations at the top level, and the names that they put into the scope.

use super::builtin;
use super::compare::says_less;
use super::declarator::{Declared, Place};
use super::fault::{Fault, Parsed, fault};
use super::operand::Operand;
use super::parser::Parser;
use super::specifier::Specifiers;
use super::token::{Keyword, Tok, Token};
use crate::types::{Constant, Definition, Item, Kind, Name, Rank, Signature, Symbol, Type};

impl Parser<'_, '_> {
    pub fn declarations(&mut self) -> Parsed<()> {
        let (mut postponed, mut linkage_blocks) = (Vec::new(), 0usize);
        self.may_postpone = true;
        while self.peek().kind != Tok::End {
            if self.peek().kind == Tok::Keyword(Keyword::Extern) && self.text(self.peek_at(1)) == "\"C\"" {
                self.at += 2;
                linkage_blocks += usize::from(self.eat(b'{'));
            } else if linkage_blocks > 0 && self.eat(b'}') {
                linkage_blocks -= 1;
            } else {
                let start = self.at;
                self.declaration_or_refusal()?;
                if std::mem::take(&mut self.postponed) {
                    postponed.push(start);
                }
            }
        }
        self.may_postpone = false;
        postponed.into_iter().try_for_each(|start| {
            self.at = start;
            self.declaration_or_refusal()
        })
    }

    fn declaration_or_refusal(&mut self) -> Parsed<()> {
        let mut unread = self.at;
        match self.declaration(&mut unread) {
            Err(fault) if self.lenient => {
                self.at = unread;
                self.refuse_unread(&fault);
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// `unread` moves past each name that is declared, since nothing later can change that or its type.
    fn declaration(&mut self, unread: &mut usize) -> Parsed<()> {
        while self.eat_kind(Tok::Keyword(Keyword::Extension)).is_some() {}
        if self.eat(b';') || self.static_assertion()? {
            return Ok(());
        }
        if self.eat_kind(Tok::Keyword(Keyword::Asm)).is_some() {
            return self.skip_group(b'(', b')');
        }
        let specifiers = self.specifiers()?;
        if self.eat_end_of_declaration() {
            return Ok(());
        }
        loop {
            let declared = self.declarator(&specifiers, Place::Declaration)?;
            let Some(token) = declared.name else { return Err(self.expected("a name")) };
            if declared.width.is_some() {
                return Err(fault!(token, Signature, "only a member of a struct or union can be a bitfield"));
            }
            // What follows a name, if it cannot be read, may well change its type.
            if self.peek().kind != Tok::End && !b";,={".iter().any(|&end| self.peek().is(end)) {
                let fault = self.expected("`;`");
                self.refuse(token, &fault);
                return Err(fault);
            }
            match self.declare(&specifiers, declared) {
                Err(fault) if self.lenient || self.postponed => self.refuse(token, &fault),
                outcome => outcome?,
            }
            *unread = self.at;
            if self.peek().is(b'{') {
                return self.skip_group(b'{', b'}');
            }
            if self.eat(b'=') {
                self.skip_to(b",;");
                *unread = self.at;
            }
            if self.eat_end_of_declaration() {
                return Ok(());
            }
            if !self.eat(b',') {
                return Err(self.expected("`;`"));
            }
        }
    }

    /// The last `;` may be left out, as LuaJIT allows.
    fn eat_end_of_declaration(&mut self) -> bool {
        self.eat(b';') || self.peek().kind == Tok::End
    }

    /// Checks a `_Static_assert`, if one comes next.
    pub fn static_assertion(&mut self) -> Parsed<bool> {
        let Some(token) = self.eat_kind(Tok::Keyword(Keyword::StaticAssert)) else { return Ok(false) };
        self.expect(b'(')?;
        let holds = self.contained(b",", |parser| parser.expression()?.integer(token))?;
        let message = if self.eat(b',') { self.string()? } else { Vec::new() };
        self.expect(b')')?;
        if matches!(holds, Ok(0)) && !self.lenient {
            return Err(fault!(token, Signature, "a static assertion fails: {:?}", String::from_utf8_lossy(&message)));
        }
        Ok(true)
    }

    pub fn refuse(&mut self, name: Token, fault: &Fault) {
        let text = self.text(name);
        let is_first_refusal =
            self.waiting.contains(text) || !matches!(self.scope.added().get(text), Some(Item::Refused(_)));
        if self.postponed && is_first_refusal {
            self.waiting.insert(text);
        } else {
            self.waiting.remove(text);
        }
        self.scope.define(text.into(), Item::Refused(self.source.reason(fault)));
    }

    fn declare(&mut self, specifiers: &Specifiers, declared: Declared) -> Parsed<()> {
        let Declared { token, ty, attributes, label, .. } = declared;
        let name = self.name(token);
        attributes.check()?;
        if let Kind::Tag(tag) = ty.kind()
            && self.scope.tag(tag.name()).is_none()
            && let Definition::Refused(reason) = self.scope.definition(&ty)
        {
            return Err(Fault::refused(tag.name(), &reason, token));
        }
        if specifiers.is_typedef {
            let ty = self.with_type_attributes(ty, &attributes)?;
            return self.declare_typedef(name, token, ty);
        }
        match ty.kind() {
            // `extern void _end;` names an address that the linker gives.
            Kind::Void if !self.lenient && specifiers.first.kind != Tok::Keyword(Keyword::Extern) => {
                Err(fault!(token, Signature, "a variable cannot be `void`"))
            }
            _ if self.peek().is(b'=') && self.declare_initialized(&name, token, &ty)? => Ok(()),
            _ => self.declare_symbol(name, token, ty, label),
        }
    }

    fn declare_typedef(&mut self, name: Name, token: Token, mut ty: Type) -> Parsed<()> {
        if let Some(Item::Type(old)) = self.scope.get(&name).cloned()
            && self.same_type(&old, &ty, token)?
        {
            ty = old;
        } else {
            self.check_undeclared(&name, token)?;
            // A header's own `size_t` or `wchar_t` stays the type that signature strings have a spelling for.
            if let (Kind::Int(_), Some(built_in)) = (ty.kind(), builtin::named(&name, self.target))
                && built_in.as_int().is_some_and(|int| int.rank != Rank::Bool)
                && self.same_type(&built_in, &ty, token)?
            {
                ty = built_in;
            }
        }
        self.scope.define(name, Item::Type(ty));
        Ok(())
    }

    /// One text may not contradict itself, though it may replace what another has declared.
    fn check_undeclared(&self, name: &str, token: Token) -> Parsed<()> {
        match self.scope.added().get(name) {
            None => Ok(()),
            Some(Item::Refused(_)) if !self.may_postpone && self.waiting.contains(name) => Ok(()),
            Some(Item::Refused(reason)) => Err(Fault::refused("", reason, token)),
            Some(_) => Err(fault!(token, Signature, "`{name}` is already declared as something else")),
        }
    }

    fn declare_symbol(&mut self, name: Name, token: Token, mut ty: Type, label: Option<Name>) -> Parsed<()> {
        let (old, old_label, library) = match self.scope.get(&name).cloned() {
            Some(Item::Function(old)) => (Some(Type::function(old.ty)), old.link_name, old.library),
            Some(Item::Global(old)) => (Some(old.ty), old.link_name, old.library),
            _ => (None, None, None),
        };
        match (old, self.scope.added().get(&name).is_some()) {
            (_, false) => {}
            (Some(old), _) if says_less(&ty, &old) => ty = old,
            (Some(old), _) if says_less(&old, &ty) => {}
            (Some(old), _) if self.same_type(&old, &ty, token)? => ty = old,
            _ if self.may_postpone && self.waiting.contains(&*name) => self.postponed = true,
            _ => self.check_undeclared(&name, token)?,
        }
        let renamed = || self.pragmas.link_names.get(&*name).map(|&symbol| symbol.into());
        let link_name = label.or(old_label).or_else(renamed).filter(|symbol| *symbol != name);
        let item = match ty.kind() {
            Kind::Function(signature) => Item::Function(Symbol { ty: signature.clone(), link_name, library }),
            _ => Item::Global(Symbol { ty, link_name, library }),
        };
        self.scope.define(name, item);
        Ok(())
    }

    /// Declares `const T name = value` as a constant, if it is one, and leaves the initializer unread.
    fn declare_initialized(&mut self, name: &Name, token: Token, ty: &Type) -> Parsed<bool> {
        let element = if let Kind::Array(array) = ty.kind() { &array.element } else { ty };
        if !element.qualifiers().is_const || element.qualifiers().is_volatile || self.peek_at(1).is(b'{') {
            return Ok(false);
        }
        let start = self.at;
        self.at += 1;
        let value = self.expression().and_then(|value| {
            let ty = self.decayed(ty.clone(), token)?;
            self.cast(value, ty, token)
        });
        let whole = matches!(self.peek().kind, Tok::Punct(b',' | b';') | Tok::End);
        self.at = start;
        match value {
            Ok(value) if whole && value.constant(token).is_ok() => {
                self.declare_constant(name.clone(), token, &value).map(|()| true)
            }
            Err(fault) if !self.lenient => Err(fault),
            _ => Ok(false),
        }
    }

    pub fn declare_constant(&mut self, name: Name, token: Token, value: &Operand) -> Parsed<()> {
        let constant = value.constant(token)?;
        match self.scope.added().get(&name) {
            Some(Item::Constant(old)) if *old == constant => {}
            Some(Item::Global(_)) => {}
            _ => self.check_undeclared(&name, token)?,
        }
        self.define_constant(name, constant, &value.ty);
        Ok(())
    }

    pub fn define_constant(&mut self, name: Name, constant: Constant, ty: &Type) {
        let is_plain = matches!(constant, Constant::Text(_)) || ty.is(&self.int_type(Rank::Int, true));
        self.scope.define(name.clone(), Item::Constant(constant));
        if !is_plain {
            self.scope.set_constant_type(name, ty.clone());
        }
    }

    /// A function's declaration on its own, whose name may be left out.
    pub fn prototype(&mut self) -> Parsed<(Option<Name>, Option<Name>, Signature)> {
        let specifiers = self.specifiers()?;
        let Declared { name, token, ty, label, .. } = self.declarator(&specifiers, Place::Prototype)?;
        self.eat(b';');
        self.expect_end()?;
        let function = if let Kind::Pointer(function) = ty.kind() { function } else { &ty };
        match function.kind() {
            Kind::Function(signature) => Ok((name.map(|name| self.name(name)), label, signature.clone())),
            _ => Err(fault!(token, Signature, "this is not the prototype of a function")
                .with_hint("one looks like `double pow(double, double)`")),
        }
    }
}
