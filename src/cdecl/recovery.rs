//! Gets past a header's declaration that cannot be parsed, and refuses what it seems to declare.

use super::fault::Fault;
use super::parser::Parser;
use super::token::{Keyword, Tok, Token};
use crate::types::{Definition, TagKind};

impl Parser<'_, '_> {
    /// Moves from the start of a declaration past its end.
    pub fn refuse_unread(&mut self, fault: &Fault) {
        let (mut named, mut after_parameters) = (false, false);
        // The brackets around a name, as in `(*f)`, are entered. All others are skipped whole.
        let mut entered = 0usize;
        loop {
            let token = self.advance();
            let next = self.peek();
            match token.kind {
                Tok::End => return,
                Tok::Punct(b';') if entered == 0 => return,
                Tok::Punct(b',') if entered == 0 => named = false,
                Tok::Punct(b'(') if !named && (next.is(b'*') || next.is(b'^')) => entered += 1,
                Tok::Punct(b')' | b']' | b'}') => entered = entered.saturating_sub(1),
                Tok::Punct(b'(' | b'[' | b'{') => {
                    self.skip_to(&[]);
                    self.advance();
                    if token.is(b'{') && after_parameters && entered == 0 {
                        return;
                    }
                }
                Tok::Tag(kind) => self.refuse_unread_tag(kind, fault),
                Tok::Keyword(Keyword::Attribute | Keyword::Declspec) => _ = self.skip_group(b'(', b')'),
                Tok::Name if !named && self.seems_declared(token, next) => {
                    named = true;
                    self.refuse(token, fault);
                }
                _ => {}
            }
            after_parameters = token.is(b'(');
        }
    }

    /// Whether `name` is no type, and has nothing after it that only a type would have.
    fn seems_declared(&self, name: Token, next: Token) -> bool {
        let goes_on = next.kind == Tok::Name || next.is(b'*') || self.starts_type(next);
        !self.starts_type(name) && (!goes_on || next.kind == Tok::Keyword(Keyword::Attribute))
    }

    /// Refuses a tag that is defined here, even if its body was read: the rest might change its layout.
    fn refuse_unread_tag(&mut self, kind: TagKind, fault: &Fault) {
        while matches!(self.peek().kind, Tok::Keyword(Keyword::Attribute | Keyword::Declspec)) {
            self.advance();
            _ = self.skip_group(b'(', b')');
        }
        let Some(name) = self.eat_kind(Tok::Name).filter(|_| self.peek().is(b'{')) else { return };
        // A definition from an earlier text is final, so that tag can only be hidden.
        let open = self.scope.tag(self.text(name)).filter(|&tag| tag.clone().complete().is_err()).cloned();
        let tag = open.unwrap_or_else(|| self.scope.declare_tag(kind, self.name(name)));
        self.scope.define_tag(&tag, Definition::Refused(self.source.reason(fault)));
    }
}
