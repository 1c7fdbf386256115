//! Takes the macros that are constants, or other names for declarations, into the scope.

use super::fault::{Parsed, fault};
use super::operand::{Operand, Value};
use super::parser::{Parser, Progress, Tags};
use super::source::Unit;
use super::token::{Basic, Tok, Token};
use crate::types::{Constant, Draft, Item, Name, Symbol, Type};

/// What a macro gives the scope.
enum Meaning {
    Constant(Constant, Type),
    Alias(Item),
}

pub(super) fn take_macros(unit: &mut Unit<'_>, scope: &mut Draft<'_>, progress: &mut Progress) {
    let text = unit.source.text;
    let Some(&end) = unit.tokens.last() else { return };
    // Nothing is defined before all are evaluated, since a macro may hide the name that it uses.
    let mut meanings = Vec::new();
    let mut tokens = Vec::new();
    for index in 0..unit.macros.all.len() {
        let definition = &unit.macros.all[index];
        let (token, name) = (definition.name, &text[definition.name.span()]);
        if definition.built_in || unit.macros.get(name) != Some(index) {
            continue;
        }
        let name = Name::from(name);
        tokens.clear();
        let meaning = if definition.takes_arguments {
            Err(fault!(token, Unsupported, "it is a macro with parameters, which no library exports"))
        } else {
            unit.macros.expand(&mut unit.source, &[token], &mut tokens).and_then(|()| {
                tokens.push(end);
                let mut parser = Parser::new((&unit.source, &unit.pragmas, &tokens), scope, progress, Tags::Detached);
                let (meaning, reusable) = parser.macro_meaning(token)?;
                if let Some(value) = reusable {
                    progress.evaluated.insert(name.clone(), value);
                    unit.macros.all[index].evaluated = true;
                }
                Ok(meaning)
            })
        };
        match meaning {
            Ok(meaning) => meanings.push((name, meaning)),
            Err(mut fault) => {
                if !unit.macros.all[index].takes_arguments {
                    fault =
                        fault!(token, Unsupported, "it is a macro whose value is not known: {}", fault.error.message());
                }
                let reason = unit.source.reason(&fault);
                let hides_constant =
                    !unit.macros.all[index].takes_arguments && matches!(scope.get(&name), Some(Item::Constant(_)));
                if hides_constant {
                    meanings.push((name, Meaning::Alias(Item::Refused(reason))))
                } else {
                    scope.pass_over(name, reason)
                }
            }
        }
    }
    let mut parser = Parser::new((&unit.source, &unit.pragmas, &unit.tokens), scope, progress, Tags::Detached);
    for (name, meaning) in meanings {
        match meaning {
            Meaning::Constant(constant, ty) => parser.define_constant(name, constant, &ty),
            Meaning::Alias(item) => parser.scope.define(name, item),
        }
    }
}

impl Parser<'_, '_> {
    /// What the expansion of the macro `name` means, and its value if that may stand for it in others.
    fn macro_meaning(&mut self, name: Token) -> Parsed<(Meaning, Option<Operand>)> {
        if let [only, _] = *self.tokens
            && only.kind == Tok::Name
            && let Some(alias) = self.alias(self.text(only), self.text(name))
        {
            return Ok((Meaning::Alias(alias), None));
        }
        if self.is_plain_type_name() {
            let ty = self.type_name()?;
            return self.expect_end().map(|()| (Meaning::Alias(Item::Type(ty)), None));
        }
        if self.peek().kind == Tok::End {
            return Err(fault!(name, Unsupported, "it is empty"));
        }
        let value = self.expression()?;
        self.expect_end()?;
        let meaning = Meaning::Constant(value.constant(name)?, value.ty.clone());
        self.at = 0;
        let is_one_operand =
            self.tokens.len() == 2 || (self.skip_group(b'(', b')').is_ok() && self.expect_end().is_ok());
        let reusable =
            is_one_operand && !matches!(value.value, Value::Text(_)) && !self.tokens.iter().any(|token| token.painted);
        Ok((meaning, reusable.then_some(value)))
    }

    /// Whether the expansion is such as `unsigned long`, for which a typedef can stand. A lone
    /// `signed` or `_Complex` is meant to have more words after it.
    fn is_plain_type_name(&self) -> bool {
        let words = &self.tokens[..self.tokens.len() - 1];
        let is_partial = matches!(words, [Token { kind: Tok::Basic(Basic::Signed | Basic::Complex), .. }]);
        self.at_type() && !is_partial && words.iter().all(|word| matches!(word.kind, Tok::Basic(_) | Tok::Name))
    }

    /// What `name` is after `#define name original`.
    fn alias(&self, original: &str, name: &str) -> Option<Item> {
        fn renamed<T: Clone>(symbol: &Symbol<T>, original: &str, name: &str) -> Symbol<T> {
            let link_name = symbol.link_name.clone().or_else(|| Some(original.into())).filter(|link| **link != *name);
            Symbol { link_name, ..symbol.clone() }
        }
        match self.scope.get(original)? {
            Item::Constant(_) => None,
            Item::Function(function) => Some(Item::Function(renamed(function, original, name))),
            Item::Global(global) => Some(Item::Global(renamed(global, original, name))),
            item @ (Item::Type(_) | Item::Refused(_)) => Some(item.clone()),
        }
    }
}
