//! Calls and layouts: the sequences that elements stand in.
//!
//! The first character always tells what comes next, so nothing nested is ever read twice.

use super::aggregate::{Members, repeated};
use super::cursor::Cursor;
use super::element::{Body, Element};
use super::modifier::{Common, SEPARATE_NAME};
use crate::error::{Error, ErrorKind, Result, error};
use crate::target::{Convention, Target};
use crate::types::{Param, RecordBuilder, Scope, Signature, Type, limits};

/// Reads one signature or layout.
pub(crate) struct Parser<'a> {
    pub(super) input: Cursor<'a>,
    pub(super) target: Target,
    pub(super) scope: Option<&'a Scope>,
    /// How many aggregates are open.
    pub(super) depth: usize,
}

/// One thing in a list of arguments or members.
pub(super) enum Entry<'a> {
    Element(Element<'a>),
    Bar(&'a str),
    Ellipsis(&'a str),
    Convention(Convention, &'a str),
}

/// A call's arguments, as far as they have been read.
pub(super) struct Call<'a> {
    params: Vec<Param>,
    names: Vec<&'a str>,
    fixed: Option<usize>,
    convention: Option<Convention>,
}

impl Call<'_> {
    #[inline]
    pub fn new() -> Self {
        Self { params: Vec::with_capacity(8), names: Vec::new(), fixed: None, convention: None }
    }
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn new(text: &'a str, target: Target, scope: Option<&'a Scope>) -> Result<Self> {
        Self::at(Cursor::new(text), target, scope)
    }

    /// Reads what is left of `input`.
    #[inline]
    pub fn at(input: Cursor<'a>, target: Target, scope: Option<&'a Scope>) -> Result<Self> {
        let mut input = input.within_limit()?;
        input.skip_separators();
        input.eat("+");
        Ok(Self { input, target, scope, depth: 0 })
    }

    /// The whole text as `arguments->result`.
    pub fn signature(mut self) -> Result<Signature> {
        let mut call = Call::new();
        loop {
            self.input.skip_separators();
            if call.params.len() < limits::ARGUMENTS
                && let Some(ty) = self.short_word(false)
            {
                call.params.push(Param::new(None, ty)?);
            } else if let Some(entry) = self.entry()? {
                self.add_argument(entry, &mut call)?;
            } else {
                break;
            }
        }
        if !self.input.rest.starts_with("->") {
            let error = self.input.expected("`->`");
            return Err(error.with_hint("a call is `arguments->result`, and either side may be empty"));
        }
        let signature = self.finish_call(call)?;
        self.end()?;
        Ok(signature)
    }

    /// The whole text as a layout.
    pub fn layout(self) -> Result<Type> {
        let input = self.input;
        self.layout_or_tag()?.complete().map_err(|error| input.blame(input.rest.trim_ascii(), error))
    }

    /// The same, but a lone `$name` need not be defined.
    pub fn layout_or_tag(mut self) -> Result<Type> {
        let start = self.input.rest;
        let Some(first) = self.entry()? else {
            self.end()?;
            return Err(self.input.expected("an element").with_hint("an empty struct is `()`"));
        };
        self.input.skip_separators();
        let mut next = match first {
            Entry::Element(lone) if self.input.rest.is_empty() && lone.name.is_none() && lone.bitfields().is_none() => {
                return self.stored(lone);
            }
            first => Some(first),
        };
        let mut members = Members::default();
        while let Some(entry) = next {
            self.add_member(entry, false, &mut members)?;
            next = self.entry()?;
        }
        self.end()?;
        self.finish_record(RecordBuilder::structure(self.target), members, start)
    }

    /// The first element, as the type of an argument.
    pub(super) fn argument(mut self) -> Result<Type> {
        let element = self.element(None, false)?;
        self.passed(element)
    }

    #[inline]
    fn end(&self) -> Result<()> {
        match self.input.peek() {
            None => Ok(()),
            Some(b')') => Err(self.fault(self.input.next_char(), "this `)` closes nothing".into())),
            Some(_) => Err(self
                .fault(&self.input.rest[..2], "this is a call, where a layout is wanted".into())
                .with_hint("a layout has no `->`; a function pointer is `*(arguments->result)`")),
        }
    }

    /// The next entry of a list. There is none at `->`, at `)` and at the end.
    #[inline]
    pub(super) fn entry(&mut self) -> Result<Option<Entry<'a>>> {
        self.input.skip_separators();
        let start = self.input.rest;
        Ok(Some(match self.input.peek() {
            None | Some(b')') => return Ok(None),
            Some(b'-') if start.starts_with("->") => return Ok(None),
            Some(b'|') if self.input.eat("|") => Entry::Bar(&start[..1]),
            Some(b'.') if self.input.eat("...") => Entry::Ellipsis(&start[..3]),
            Some(b'%') => Entry::Convention(self.convention()?, self.input.since(start)),
            Some(_) => {
                // Looking for a colon only at the start of a word keeps `IiIiIi...` linear.
                let name = if self.input.follows_word() { None } else { self.input.label() };
                Entry::Element(self.element(name, false)?)
            }
        }))
    }

    fn convention(&mut self) -> Result<Convention> {
        let start = self.input.rest;
        self.input.advance(1);
        let Some(convention) = Convention::ALL.into_iter().find(|convention| self.input.eat(convention.name())) else {
            let text = &start[..1 + self.next_word().len()];
            let error = self.fault(text, format!("`{text}` is not a calling convention"));
            return Err(error.with_hint("the conventions are %sysv64, %win64 and %aapcs64"));
        };
        self.locate(self.input.since(start), Signature::builder(self.target).convention(convention).build())?;
        Ok(convention)
    }

    #[inline]
    pub(super) fn element(&mut self, name: Option<&'a str>, is_pointee: bool) -> Result<Element<'a>> {
        let start = self.input.rest;
        let mut common = Common { is_pointee, ..Common::default() };
        let Some(first @ (b'I' | b'N' | b'F' | b'S' | b'P' | b'(' | b'[' | b'<' | b'*' | b'$')) = self.input.peek()
        else {
            return Err(self.not_an_element());
        };
        self.input.advance(1);
        let body = match first {
            b'I' => self.integer(&mut common),
            b'N' | b'F' => self.float(&mut common).map(Body::Type),
            b'S' => self.string(&mut common).map(Body::Type),
            b'P' => self.handle(&mut common).map(Body::Type),
            _ => self.aggregate(first, start, &mut common).map(Body::Type),
        };
        let text = self.input.since(start);
        Ok(Element { name, body: self.locate(text, body)?, common, text })
    }

    #[cold]
    fn not_an_element(&self) -> Error {
        let word = self.next_word();
        let hint = match (self.input.peek(), word) {
            (Some(b':'), _) => SEPARATE_NAME,
            (_, "void" | "v" | "V") => "for `void`, write nothing, as in `Ii->`",
            (
                _,
                "int" | "long" | "short" | "char" | "unsigned" | "float" | "double" | "const" | "size_t" | "struct",
            ) => "this looks like C; here `int` is `Ii`, `double` is `Nd`, `const char *` is `S` and `void *` is `Ip`",
            (Some(b'r' | b'o' | b'&' | b'@' | b'!' | b'{' | b'.'), _) if word.len() <= 1 => {
                "a modifier follows its element with no space between"
            }
            _ => "an element starts with I, N, S, P, `(`, `[`, `<`, `*` or `$`",
        };
        self.input.expected("an element").with_hint(hint)
    }

    #[inline]
    pub(super) fn add_argument(&self, entry: Entry<'a>, call: &mut Call<'a>) -> Result<()> {
        match entry {
            Entry::Element(element) if call.params.len() == limits::ARGUMENTS => {
                let error = error!(Limit, "a function has at most {} arguments", limits::ARGUMENTS);
                return Err(self.input.blame(element.text, error));
            }
            Entry::Element(element) => {
                if let Some(name) = element.name {
                    call.names.push(name);
                }
                call.params.push(self.param(element)?);
            }
            Entry::Bar(text) => return Err(self.misplaced_bar(text)),
            Entry::Ellipsis(text) if call.fixed.is_some() => return Err(self.conflict(text, text)),
            Entry::Ellipsis(_) => call.fixed = Some(call.params.len()),
            Entry::Convention(convention, text) => {
                if !call.params.is_empty() || call.fixed.is_some() || call.convention.replace(convention).is_some() {
                    return Err(self.fault(text, "a call has one convention, before its arguments".into()));
                }
            }
        }
        Ok(())
    }

    /// Reads `->` and the result, up to `)` or the end.
    #[inline]
    pub(super) fn finish_call(&mut self, call: Call<'a>) -> Result<Signature> {
        if call.names.len() > 1
            && let Some(name) = repeated(&call.names)
        {
            return Err(self.fault(name, format!("two arguments are called `{name}`")));
        }
        self.input.advance(2);
        self.input.skip_separators();
        let start = self.input.rest;
        let mut result = self.short_word(true);
        let mut text = self.input.since(start);
        if result.is_none() && !matches!(self.input.peek(), None | Some(b')')) {
            let name = self.input.label();
            let element = self.element(name, false)?;
            text = element.text;
            result = Some(self.result(element)?);
        }
        self.input.skip_separators();
        if !matches!(self.input.peek(), None | Some(b')')) {
            let error = self.input.expected("the end of the call");
            return Err(error.with_hint("the result is one element; a struct is `(...)`"));
        }
        let result = result.unwrap_or_else(|| Type::void(self.target));
        self.locate(text, Signature::assemble(call.params, call.fixed, call.convention, result))
    }

    /// Points an error of the IR's at `span`.
    #[inline]
    pub(super) fn locate<T>(&self, span: &str, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| self.input.blame(span, error))
    }

    #[cold]
    pub(super) fn fault(&self, span: &str, message: String) -> Error {
        self.input.blame(span, Error::new(ErrorKind::Signature, message))
    }
}
