//! The shell's expressions, read from one statement.

use std::ops::Range;

use sigcall::types::limits::NESTING;
use sigcall::{Error, ErrorKind, Result};

use crate::failure::wrong_value;

/// An expression, and where it stands in its statement.
pub struct Expression<'t> {
    pub form: Form<'t>,
    pub span: Range<usize>,
}

type Inner<'t> = Box<Expression<'t>>;

pub enum Form<'t> {
    Number(&'t str),
    Text(String),
    Name(&'t str),
    List(Vec<Expression<'t>>),
    Object(Vec<(String, Expression<'t>)>),
    /// `new TYPE`.
    New(&'t str),
    /// `sizeof TYPE`.
    SizeOf(&'t str),
    /// `value as TYPE`.
    Cast(Inner<'t>, &'t str),
    /// `*pointer`.
    Target(Inner<'t>),
    /// `&place`.
    Address(Inner<'t>),
    Member(Inner<'t>, &'t str),
    Index(Inner<'t>, Inner<'t>),
    /// `a | b`.
    Or(Inner<'t>, Inner<'t>),
    Call(Inner<'t>, Vec<Expression<'t>>),
    /// `out name` or `out name[length]`, as an argument.
    Out(&'t str, Option<Inner<'t>>),
    /// `ref value`, as an argument.
    Ref(Inner<'t>),
}

/// An expression, and what it is assigned to.
pub struct Statement<'t> {
    pub target: Option<Expression<'t>>,
    pub value: Expression<'t>,
}

pub fn parse(text: &str) -> Result<Statement<'_>> {
    let mut parser = Parser { text, at: 0 };
    let first = parser.expression(0)?;
    let statement = match parser.eat('=') {
        true => Statement { target: Some(first), value: parser.expression(0)? },
        false => Statement { target: None, value: first },
    };
    parser.eat(';');
    if parser.rest().is_empty() { Ok(statement) } else { Err(parser.expected("the end of the line")) }
}

pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The characters of `text` that are outside strings and comments, with their positions.
pub fn code(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut closer, mut escaped) = (None, false);
    text.char_indices().filter(move |(_, c)| {
        let was_code = closer.is_none();
        match (closer, c) {
            (None, '"') => closer = Some('"'),
            (None, '#') => closer = Some('\n'),
            (Some(_), '\n') => closer = None,
            (Some('"'), '"') if !escaped => closer = None,
            _ => {}
        }
        escaped = *c == '\\' && !escaped;
        was_code && closer.is_none()
    })
}

/// How `c` changes the depth of brackets.
pub fn nesting(c: char) -> isize {
    isize::from("([{".contains(c)) - isize::from(")]}".contains(c))
}

/// How many brackets `text` leaves open. A statement goes on while there are any.
pub fn open_brackets(text: &str) -> isize {
    code(text).map(|(_, c)| nesting(c)).sum()
}

struct Parser<'t> {
    text: &'t str,
    at: usize,
}

impl<'t> Parser<'t> {
    /// What is left, after any blanks and comments.
    fn rest(&mut self) -> &'t str {
        let mut rest = self.text[self.at..].trim_start();
        while rest.starts_with('#') {
            rest = rest.trim_start_matches(|c| c != '\n').trim_start();
        }
        self.at = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, c: char) -> bool {
        let (before, found) = (self.at, self.rest().starts_with(c));
        self.at = if found { self.at + 1 } else { before };
        found
    }

    fn require(&mut self, c: char) -> Result<()> {
        if self.eat(c) { Ok(()) } else { Err(self.expected(&format!("`{c}`"))) }
    }

    fn expected(&mut self, what: &str) -> Error {
        let found = self.rest().chars().next().map_or("the end of the line".into(), |c| format!("`{c}`"));
        let at = self.at.min(self.text.trim_end().len());
        wrong_value(format!("expected {what}, not {found}")).at(self.text, at..at + 1)
    }

    fn take(&mut self, length: usize) -> &'t str {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    fn name(&mut self, what: &str) -> Result<&'t str> {
        let rest = self.rest();
        match rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()) {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    /// Takes `word` if something follows that could not follow a variable of that name.
    fn keyword(&mut self, word: &str) -> bool {
        let before = self.at;
        let after = self.rest().strip_prefix(word).filter(|after| after.starts_with(char::is_whitespace));
        let found = after.and_then(|after| after.trim_start().chars().next()).is_some_and(|c| !"=,)]}|.#".contains(c));
        self.at = if found { self.at + word.len() } else { before };
        found
    }

    /// A type reaches to the comma or bracket that ends what it stands in.
    fn type_text(&mut self) -> Result<&'t str> {
        let (rest, mut depth, mut length) = (self.rest(), 0, 0);
        for (at, c) in code(rest) {
            depth += nesting(c) + isize::from(c == '<') - isize::from(c == '>' && !rest[..at].ends_with('-'));
            if depth < 0 || (depth == 0 && ",;=".contains(c)) {
                break;
            }
            length = at + c.len_utf8();
        }
        if length == 0 { Err(self.expected("a type")) } else { Ok(self.take(length).trim_end()) }
    }

    fn string(&mut self) -> Result<String> {
        let (rest, mut escaped) = (self.rest(), true);
        let end = rest.find(|c| {
            let ends = c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            ends
        });
        let (start, source) = (self.at, self.take(end.map_or(rest.len(), |end| end + 1)));
        let malformed = |_| wrong_value("this string is not closed, or has an escape that is not JSON's");
        serde_json::from_str(source).map_err(malformed).map_err(|error| error.at(self.text, start..self.at))
    }

    fn number(&mut self) -> &'t str {
        let rest = self.rest();
        let goes_on = |(at, c): &(usize, char)| {
            is_in_name(*c) || *c == '.' || ("+-".contains(*c) && (*at == 0 || rest[..*at].ends_with(['e', 'E', 'p'])))
        };
        self.take(rest.char_indices().take_while(goes_on).count())
    }

    fn separated<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(',') {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn made(&self, start: usize, form: Form<'t>, depth: usize) -> Result<Expression<'t>> {
        self.check_depth(depth)?;
        Ok(Expression { form, span: start..self.at })
    }

    fn check_depth(&self, depth: usize) -> Result<()> {
        if depth > NESTING {
            let error = Error::new(ErrorKind::Limit, format!("an expression nests at most {NESTING} levels deep"));
            return Err(error.at(self.text, self.at..self.at));
        }
        Ok(())
    }

    fn expression(&mut self, mut depth: usize) -> Result<Expression<'t>> {
        let mut left = self.prefixed(depth)?;
        loop {
            let start = left.span.start;
            let form = if self.eat('|') {
                Form::Or(left.into(), self.prefixed(depth + 1)?.into())
            } else if self.keyword("as") {
                Form::Cast(left.into(), self.type_text()?)
            } else {
                return Ok(left);
            };
            depth += 1;
            left = self.made(start, form, depth)?;
        }
    }

    fn prefixed(&mut self, depth: usize) -> Result<Expression<'t>> {
        self.check_depth(depth)?;
        let start = self.text.len() - self.rest().len();
        let form = if self.eat('*') {
            Form::Target(self.prefixed(depth + 1)?.into())
        } else if self.eat('&') {
            Form::Address(self.prefixed(depth + 1)?.into())
        } else if self.keyword("new") {
            Form::New(self.type_text()?)
        } else if self.keyword("sizeof") {
            Form::SizeOf(self.type_text()?)
        } else if self.keyword("ref") {
            Form::Ref(self.expression(depth + 1)?.into())
        } else if self.keyword("out") {
            let name = self.name("a variable's name")?;
            Form::Out(name, if self.eat('[') { Some(self.closed_by(']', depth)?.into()) } else { None })
        } else {
            return self.suffixed(start, depth);
        };
        self.made(start, form, depth)
    }

    fn closed_by(&mut self, close: char, depth: usize) -> Result<Expression<'t>> {
        let inner = self.expression(depth + 1)?;
        self.require(close).map(|()| inner)
    }

    fn suffixed(&mut self, start: usize, mut depth: usize) -> Result<Expression<'t>> {
        let mut form = self.primary(depth)?;
        loop {
            let left = self.made(start, form, depth)?;
            depth += 1;
            form = if self.eat('.') {
                Form::Member(left.into(), self.name("a member's name")?)
            } else if self.eat('[') {
                Form::Index(left.into(), self.closed_by(']', depth)?.into())
            } else if self.eat('(') {
                Form::Call(left.into(), self.separated(')', |parser| parser.expression(depth + 1))?)
            } else {
                return Ok(left);
            };
        }
    }

    fn primary(&mut self, depth: usize) -> Result<Form<'t>> {
        Ok(match self.rest().chars().next() {
            Some('"') => Form::Text(self.string()?),
            Some('0'..='9' | '-' | '+' | '.') => Form::Number(self.number()),
            _ if self.eat('(') => self.closed_by(')', depth)?.form,
            _ if self.eat('[') => Form::List(self.separated(']', |parser| parser.expression(depth + 1))?),
            _ if self.eat('{') => Form::Object(self.separated('}', |parser| {
                let name = if parser.rest().starts_with('"') {
                    parser.string()?
                } else {
                    parser.name("a member's name")?.into()
                };
                parser.require(':')?;
                Ok((name, parser.expression(depth + 1)?))
            })?),
            _ => Form::Name(self.name("a value")?),
        })
    }
}
