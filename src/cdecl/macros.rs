//! Macros, and their expansion.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::fault::{Parsed, fault};
use super::source::{Source, too_many_tokens};
use super::token::{Scanner, Tok, Token};
use crate::types::limits;

/// What any expansion may cost, even after others have used up [`SHARED_EFFORT`].
const OWN_EFFORT: usize = 64;
/// What the expansions of one text may cost together, in tokens.
const SHARED_EFFORT: usize = 2 * limits::C_TOKENS;

pub(super) struct Macro {
    pub name: Token,
    /// The text of its parameters and body, which is scanned again if it is ever used.
    definition: Range<usize>,
    pub takes_arguments: bool,
    /// Whether the compiler itself defines it.
    pub built_in: bool,
    /// Whether its value is known and may stand for it wherever it is used.
    pub evaluated: bool,
    /// Whether it is being expanded.
    active: bool,
}

#[derive(Default)]
pub(super) struct Macros<'t> {
    /// Every definition that there has been.
    pub all: Vec<Macro>,
    current: HashMap<&'t str, usize>,
    pushed: HashMap<&'t str, Vec<Option<usize>>>,
    spent: usize,
    allowed: usize,
}

/// What is still to be read, the next step last.
type Input = Vec<Step>;

enum Step {
    Token(Token),
    /// The expansion of the macro with this index ends here.
    Leave(usize),
}

/// A parameter, and the tokens given for it.
struct Argument {
    tokens: Vec<Token>,
    expanded: Option<Vec<Token>>,
    is_variadic: bool,
}

impl<'t> Macros<'t> {
    pub fn is_empty(&self) -> bool {
        self.current.is_empty()
    }

    /// The index of the macro that `name` now stands for.
    pub fn get(&self, name: &str) -> Option<usize> {
        self.current.get(name).copied()
    }

    /// The body of a macro with no parameters, as it is written.
    pub fn body(&self, text: &'t str, name: &str) -> Option<&'t str> {
        Some(text[self.all[self.get(name)?].definition.clone()].trim())
    }

    pub fn define(&mut self, text: &'t str, name: Token, definition: &[Token], built_in: bool) {
        let takes_arguments = definition.first().is_some_and(|first| first.is(b'(') && !first.spaced);
        let definition = name.end as usize..definition.last().unwrap_or(&name).end as usize;
        self.current.insert(&text[name.span()], self.all.len());
        self.all.push(Macro { name, definition, takes_arguments, built_in, evaluated: false, active: false });
    }

    pub fn undefine(&mut self, name: &str) {
        self.current.remove(name);
    }

    /// Makes current the definitions that are among the lines of `cc -dM`, and no others.
    pub fn settle(&mut self, text: &'t str, last_definitions: &str) {
        let lines: HashSet<&str> =
            last_definitions.lines().filter_map(|line| line.trim_end().strip_prefix("#define ")).collect();
        let stands =
            |(_, known): &(usize, &Macro)| lines.contains(&text[known.name.start as usize..known.definition.end]);
        self.current = self
            .all
            .iter()
            .enumerate()
            .filter(stands)
            .map(|(index, known)| (&text[known.name.span()], index))
            .collect();
    }

    /// `#pragma push_macro`.
    pub fn push(&mut self, name: &'t str) {
        let current = self.get(name);
        self.pushed.entry(name).or_default().push(current);
    }

    /// `#pragma pop_macro`.
    pub fn pop(&mut self, name: &'t str) {
        match self.pushed.get_mut(name).and_then(Vec::pop) {
            Some(Some(index)) => _ = self.current.insert(name, index),
            Some(None) => self.undefine(name),
            None => {}
        }
    }

    /// Appends `tokens` to `output`, with their macros expanded.
    pub fn expand(&mut self, source: &mut Source<'t>, tokens: &[Token], output: &mut Vec<Token>) -> Parsed<()> {
        self.expand_nested(source, tokens, output, 0)
    }

    fn expand_nested(
        &mut self,
        source: &mut Source<'t>,
        tokens: &[Token],
        output: &mut Vec<Token>,
        depth: usize,
    ) -> Parsed<()> {
        let mut input: Input = tokens.iter().rev().map(|&token| Step::Token(token)).collect();
        let outcome = self.rescan(source, &mut input, output, depth);
        while self.next(source, &mut input).is_some() {}
        outcome
    }

    fn rescan(
        &mut self,
        source: &mut Source<'t>,
        input: &mut Input,
        output: &mut Vec<Token>,
        depth: usize,
    ) -> Parsed<()> {
        let mut unread = input.len();
        while let Some((token, index)) = self.next(source, input) {
            if depth == 0 && input.len() < unread {
                unread = input.len();
                self.allowed =
                    self.spent + SHARED_EFFORT.saturating_sub(self.spent).clamp(OWN_EFFORT, limits::MACRO_TOKENS);
            }
            match index {
                // An argument is expanded in full, since `#` or `##` may yet see its tokens.
                Some(index) if depth == 0 && self.all[index].evaluated => {
                    output.push(Token { kind: Tok::Evaluated, ..token });
                }
                Some(index) if !self.all[index].takes_arguments || self.opens_call(input) => {
                    let replacement = self.replace(source, index, token, input, depth)?;
                    self.all[index].active = true;
                    input.push(Step::Leave(index));
                    input.extend(replacement.into_iter().rev().map(Step::Token));
                }
                _ if output.len() >= limits::C_TOKENS => return Err(too_many_tokens(token)),
                _ => output.push(token),
            }
        }
        Ok(())
    }

    /// The next token, and the macro that it may expand to.
    fn next(&mut self, source: &Source<'t>, input: &mut Input) -> Option<(Token, Option<usize>)> {
        self.leave_finished(input);
        let Step::Token(mut token) = input.pop()? else { return None };
        let index = if token.is_word() && !token.painted { self.get(source.spelling(token)) } else { None };
        token.painted |= index.is_some_and(|index| self.all[index].active);
        Some((token, index.filter(|_| !token.painted)))
    }

    fn leave_finished(&mut self, input: &mut Input) {
        while let Some(Step::Leave(index)) = input.pop_if(|step| matches!(step, Step::Leave(_))) {
            self.all[index].active = false;
        }
    }

    fn opens_call(&mut self, input: &mut Input) -> bool {
        self.leave_finished(input);
        input.pop_if(|step| matches!(step, Step::Token(token) if token.is(b'('))).is_some()
    }

    fn spend(&mut self, effort: usize, name: Token) -> Parsed<()> {
        self.spent += effort;
        if self.spent > self.allowed {
            return Err(fault!(name, Limit, "a macro's expansion takes more than {} tokens", limits::MACRO_TOKENS));
        }
        Ok(())
    }

    /// The body of the macro `name`, with the arguments that follow in `input` put into it.
    fn replace(
        &mut self,
        source: &mut Source<'t>,
        index: usize,
        name: Token,
        input: &mut Input,
        depth: usize,
    ) -> Parsed<Vec<Token>> {
        if depth >= limits::NESTING {
            return Err(fault!(name, Limit, "macros nest more than {} levels deep", limits::NESTING));
        }
        let Macro { ref definition, takes_arguments, .. } = self.all[index];
        let (text, definition) = (source.text, definition.clone());
        self.spend(1 + definition.len() / 4, name)?;
        let tokens: Vec<Token> = Scanner::new(&text[..definition.end], definition.start).rest_of_line().collect();
        let mut arguments = HashMap::default();
        let mut body = &tokens[..];
        if takes_arguments {
            let close = tokens.iter().position(|token| token.is(b')'));
            let close = close.ok_or_else(|| fault!(tokens[0], Signature, "these parameters are never closed"))?;
            arguments = self.read_arguments(source, &tokens[1..close], name, input)?;
            body = &tokens[close + 1..];
        }

        let mut replacement: Vec<Token> = Vec::with_capacity(body.len());
        // Whether the left side of a `##` is an empty argument.
        let mut nothing_before = true;
        let mut at = 0;
        while at < body.len() {
            let pasted = body[at].kind == Tok::Paste && at + 1 < body.len();
            at += usize::from(pasted);
            let first = body[at];
            let quoted = first.is(b'#') && takes_arguments && at + 1 < body.len();
            at += usize::from(quoted) + 1;
            let pasted_next = body.get(at).is_some_and(|next| next.kind == Tok::Paste);
            let start = replacement.len();
            let mut pastes = pasted && !nothing_before;
            match arguments.get_mut(&text[body[at - 1].span()]) {
                Some(argument) if quoted => replacement.push(self.stringify(source, &argument.tokens, name)?),
                // In GNU C, `, ## args` loses its comma when there are no arguments.
                Some(argument) if pastes && argument.is_variadic && replacement[start - 1].is(b',') => {
                    replacement.truncate(start - usize::from(argument.tokens.is_empty()));
                    replacement.extend(&argument.tokens);
                    pastes = false;
                }
                Some(argument) if pasted || pasted_next => replacement.extend(&argument.tokens),
                Some(argument) => {
                    if argument.expanded.is_none() {
                        self.expand_nested(source, &argument.tokens, argument.expanded.insert(Vec::new()), depth + 1)?;
                    }
                    replacement.extend(argument.expanded.iter().flatten());
                }
                None => replacement.push(first),
            }
            self.spend(replacement.len().saturating_sub(start), name)?;
            nothing_before = replacement.len() <= start && !pastes;
            if let Some(added) = replacement.get_mut(start) {
                added.spaced = first.spaced;
                if pastes {
                    let right = replacement.remove(start);
                    replacement[start - 1] = self.paste(source, replacement[start - 1], right, name)?;
                }
            }
        }
        if let Some(first) = replacement.first_mut() {
            first.spaced = name.spaced;
        }
        Ok(replacement)
    }

    fn read_arguments(
        &mut self,
        source: &Source<'t>,
        parameters: &[Token],
        name: Token,
        input: &mut Input,
    ) -> Parsed<HashMap<&'t str, Argument>> {
        let variadic = parameters.last().is_some_and(|last| last.kind == Tok::Ellipsis);
        let names = parameters.split(|token| token.is(b',')).filter_map(<[Token]>::first);
        let names: Vec<&str> =
            names.map(|first| if first.is_word() { &source.text[first.span()] } else { "__VA_ARGS__" }).collect();
        let (mut given, mut current, mut depth) = (Vec::new(), Vec::new(), 0usize);
        loop {
            self.spend(1, name)?;
            let Some((token, _)) = self.next(source, input) else {
                return Err(fault!(name, Signature, "this macro's arguments are never closed"));
            };
            match token.kind {
                Tok::Punct(b')') if depth == 0 => break,
                Tok::Punct(b',') if depth == 0 && !(variadic && given.len() + 1 == names.len()) => {
                    given.push(std::mem::take(&mut current));
                    continue;
                }
                Tok::Punct(b'(') => depth += 1,
                Tok::Punct(b')') => depth -= 1,
                _ => {}
            }
            current.push(token);
        }
        if !(names.is_empty() && current.is_empty()) {
            given.push(current);
        }
        if variadic && given.len() + 1 == names.len() {
            given.push(Vec::new());
        }
        if given.len() != names.len() {
            return Err(fault!(name, Signature, "this macro takes {} arguments, not {}", names.len(), given.len()));
        }
        let last = names.len();
        let argument = |(tokens, number)| Argument { tokens, expanded: None, is_variadic: variadic && number == last };
        Ok(names.into_iter().zip(given.into_iter().zip(1..).map(argument)).collect())
    }

    fn stringify(&mut self, source: &mut Source<'t>, tokens: &[Token], name: Token) -> Parsed<Token> {
        let mut quoted = String::from('"');
        for (index, &token) in tokens.iter().enumerate() {
            self.spend(token.span().len(), name)?;
            if token.spaced && index > 0 {
                quoted.push(' ');
            }
            match token.kind {
                Tok::String | Tok::Char => quoted += &source.spelling(token).replace('\\', "\\\\").replace('"', "\\\""),
                _ => quoted += source.spelling(token),
            }
        }
        quoted.push('"');
        source.make_token(&quoted).ok_or_else(|| fault!(name, Signature, "`#` does not give a string here"))
    }

    fn paste(&mut self, source: &mut Source<'t>, left: Token, right: Token, name: Token) -> Parsed<Token> {
        self.spend((left.span().len() + right.span().len()) / 4, name)?;
        let joined = [source.spelling(left), source.spelling(right)].concat();
        let token = source.make_token(&joined);
        let token = token.ok_or_else(|| fault!(name, Signature, "`##` gives `{joined:.100}`, which is no token"))?;
        Ok(Token { spaced: left.spaced, ..token })
    }
}
