//! Structs, unions, arrays, vectors, pointers and named types.

use foldhash::HashSet;
use nom::bytes::complete::take_while;

use super::Parser;
use super::cursor::identifier;
use super::element::{Body, Element};
use super::modifier::Common;
use super::parser::{Call, Entry};
use crate::error::{Error, Result, error};
use crate::types::{Kind, Length, Member, RecordBuilder, RecordKind, Type, limits};

/// The members of a struct or union, as far as they have been read.
#[derive(Default)]
pub(super) struct Members<'a> {
    members: Vec<Member>,
    /// Each name as written, so that an error can point at one.
    names: Vec<&'a str>,
    bars: usize,
    /// The last member, if it is an array with no length.
    open_array: Option<&'a str>,
}

impl<'a> Parser<'a> {
    /// An element that starts with `(`, `[`, `<`, `*` or `$`, from just after that character.
    pub(super) fn aggregate(&mut self, first: u8, start: &'a str, common: &mut Common<'a>) -> Result<Type> {
        if first == b'$' {
            return self.named(start, common);
        }
        // A `*` and its `(` may be one level, a function pointer. If they are two, the IR counts both.
        let levels = usize::from(!(first == b'(' && common.is_pointee));
        self.depth += levels;
        if self.depth > limits::NESTING {
            return Err(self.too_deep(start));
        }
        let ty = match first {
            b'(' => self.parenthesised(start, common),
            b'*' => self.pointer(start, common),
            b'[' => self.array(start, common),
            _ => self.vector(start, common),
        };
        self.depth -= levels;
        ty
    }

    fn too_deep(&self, start: &str) -> Error {
        self.input.blame(&start[..1], error!(Limit, "types nest more than {} levels deep", limits::NESTING))
    }

    fn named(&mut self, start: &'a str, common: &mut Common<'a>) -> Result<Type> {
        let name = self.input.take(identifier).ok_or_else(|| self.input.expected("a type's name after `$`"))?;
        let text = self.input.since(start);
        let Some(scope) = self.scope else {
            let error = self.input.blame(text, error!(NotFound, "no type is called `{name}`"));
            return Err(error.with_hint("named types come from a scope: a `.sig` file, a header or C declarations"));
        };
        let ty = scope.named_type(name).map_err(|error| {
            let is_type = |stem: &str| scope.named_type(stem).is_ok();
            let error = self.input.blame(text, error);
            match name.strip_suffix(['r', 'o']).filter(|stem| is_type(stem)) {
                Some(stem) => error.with_hint(format!("modifiers follow a dot: `${stem}.{}`", &name[stem.len()..])),
                None => error,
            }
        })?;
        self.common_modifiers(common, "a named type")?;
        // A pointer to a named struct goes through its tag, whichever name led to it.
        if let Kind::Record(record) = ty.kind()
            && let Some(tag) = record.tag().and_then(|tag| scope.tag(tag))
            && (common.is_pointee || common.reference.is_some())
            && tag.clone().complete().is_ok_and(|definition| definition == ty)
        {
            return Ok(tag.clone());
        }
        Ok(ty)
    }

    fn pointer(&mut self, start: &'a str, common: &mut Common<'a>) -> Result<Type> {
        let pointee = self.inner(true)?;
        let ty = self.locate(self.input.since(start), pointee.pointer())?;
        self.common_modifiers(common, "a pointer")?;
        Ok(ty)
    }

    /// The `T` of `*T`, `[T;N]` or `<T;N>`.
    fn inner(&mut self, is_pointee: bool) -> Result<Type> {
        self.input.skip_blanks();
        if let Some(name) = self.input.label() {
            let error = self.fault(name, "only a member or an argument can have a name".into());
            return Err(error.with_hint("put the name before the whole type, as in `x:[Ii;4]`"));
        }
        let element = self.element(None, is_pointee)?;
        self.stored(element)
    }

    fn array(&mut self, start: &'a str, common: &mut Common<'a>) -> Result<Type> {
        let element = self.inner(false)?;
        let length = self.array_length().map_err(|error| error.with_hint("an array is `[T;N]`, `[T;?]` or `[T]`"))?;
        let ty = self.locate(self.input.since(start), element.array(length))?;
        self.common_modifiers(common, "an array")?;
        Ok(ty)
    }

    fn array_length(&mut self) -> Result<Length> {
        self.input.skip_blanks();
        if self.input.eat("]") {
            return Ok(Length::Flexible);
        }
        self.input.require(";")?;
        self.input.skip_blanks();
        let length = if self.input.eat("?") { Length::Variable } else { Length::Fixed(self.input.number("a length")?) };
        self.input.require("]")?;
        Ok(length)
    }

    fn vector(&mut self, start: &'a str, common: &mut Common<'a>) -> Result<Type> {
        let lane = self.inner(false)?;
        self.input.require(";")?;
        self.input.skip_blanks();
        let lanes = self.input.number("the number of lanes")?;
        self.input.require(">")?;
        let ty = self.locate(self.input.since(start), lane.vector(lanes))?;
        self.common_modifiers(common, "a vector")?;
        Ok(ty)
    }

    /// A struct, a union or, after `*`, a function.
    fn parenthesised(&mut self, start: &'a str, common: &mut Common<'a>) -> Result<Type> {
        common.is_parenthesised = true;
        let mut entries = Vec::new();
        while let Some(entry) = self.entry()? {
            entries.push(entry);
        }
        // A long list may have nearly as much spare room as it has entries, and they live while it is laid out.
        entries.shrink_to(64);
        if self.input.rest.starts_with("->") {
            return self.function(entries, start, common);
        }
        self.record(entries, start, common)
    }

    fn function(&mut self, entries: Vec<Entry<'a>>, start: &'a str, common: &mut Common<'a>) -> Result<Type> {
        if !common.is_pointee {
            let error = self.fault(&start[..1], "a function is not a value".into());
            return Err(error.with_hint("a function pointer is `*(arguments->result)`"));
        }
        let mut call = Call::new();
        for entry in entries {
            self.add_argument(entry, &mut call)?;
        }
        let signature = self.finish_call(call)?;
        self.close(start)?;
        self.common_modifiers(common, "a function")?;
        if let Some((_, text)) = common.align {
            let error = self.fault(text, "a function has no alignment".into());
            return Err(error.with_hint(format!("write `.{text}` to apply it to the pointer")));
        }
        Ok(Type::function(signature))
    }

    fn close(&mut self, start: &str) -> Result<()> {
        match self.input.peek() {
            None => Err(self.fault(&start[..1], "this `(` is never closed".into()).with_hint("add `)`")),
            Some(_) => self.input.require(")"),
        }
    }

    fn record(&mut self, entries: Vec<Entry<'a>>, start: &'a str, common: &mut Common<'a>) -> Result<Type> {
        self.close(start)?;
        let is_union = entries.iter().any(|entry| matches!(entry, Entry::Bar(_)));
        let is_empty_union = matches!(entries[..], [Entry::Bar(_)]);
        let mut members = Members::default();
        members.members.reserve_exact(entries.len());
        for entry in entries.into_iter().filter(|_| !is_empty_union) {
            self.add_member(entry, is_union, &mut members)?;
        }
        let mut builder =
            RecordBuilder::new(if is_union { RecordKind::Union } else { RecordKind::Struct }, self.target);
        let mut packing = None;
        while let Some((first, start)) = self.modifier(common)? {
            if first != b'!' {
                return Err(self.unknown_modifier(start, "a struct or union", "!, !N, "));
            }
            let has_limit = self.input.peek().is_some_and(|next| next.is_ascii_digit());
            builder = if has_limit { builder.pack(self.input.number("a number")?) } else { builder.packed() };
            self.choose(&mut packing, (), start)?;
        }
        if let Some((align, _)) = common.align.take() {
            builder = builder.aligned(align);
        }
        self.finish_record(builder, members, self.input.since(start))
    }

    pub(super) fn add_member(&self, entry: Entry<'a>, is_union: bool, all: &mut Members<'a>) -> Result<()> {
        let element: Element<'a> = match entry {
            Entry::Element(element) => element,
            Entry::Bar(text) if !is_union => return Err(self.misplaced_bar(text)),
            Entry::Bar(text) if all.members.len() == all.bars => {
                return Err(self.fault(text, "there is no member before this `|`".into()));
            }
            Entry::Bar(_) => {
                all.bars += 1;
                return Ok(());
            }
            Entry::Ellipsis(text) | Entry::Convention(_, text) => {
                let error = self.fault(text, format!("`{text}` means something only in a call"));
                return Err(error.with_hint("a call is `arguments->result`"));
            }
        };
        if let Some(text) = all.open_array {
            return Err(self.fault(text, "an array with no length must be the last member of a struct".into()));
        }
        let text = element.text;
        all.names.extend(element.name);
        if let Body::Group(group) = &element.body {
            all.names.extend(group.fields.iter().filter_map(|field| field.name).filter(|name| *name != "_"));
        }
        self.add_members(element, &mut all.members)?;
        if is_union && all.members.len() > all.bars + 1 {
            let error = self.fault(text, "an arm of a union is one member".into());
            return Err(error.with_hint("an arm of several members needs its own parentheses"));
        }
        let is_open = |ty: &Type| matches!(ty.kind(), Kind::Array(array) if !matches!(array.length, Length::Fixed(_)));
        all.open_array = all.members.last().filter(|member| is_open(member.ty())).map(|_| text);
        Ok(())
    }

    pub(super) fn finish_record(&self, builder: RecordBuilder, all: Members<'a>, text: &str) -> Result<Type> {
        builder.members(all.members).build().map_err(|error| match repeated(&all.names) {
            Some(name) => self.fault(name, format!("two members are called `{name}`")),
            None => self.input.blame(text, error),
        })
    }

    pub(super) fn misplaced_bar(&self, text: &str) -> Error {
        self.fault(text, "`|` stands only between the members of a union".into())
            .with_hint("a union needs parentheses, as in `(i:Ii | f:Nf)`")
    }

    /// The word that comes next, for a message.
    pub(super) fn next_word(&self) -> &'a str {
        let mut ahead = self.input;
        ahead.take(take_while(super::cursor::is_word)).unwrap_or_default()
    }
}

/// The first name that has come before.
pub(super) fn repeated<'a>(names: &[&'a str]) -> Option<&'a str> {
    let mut seen = HashSet::default();
    names.iter().copied().find(|name| !seen.insert(*name))
}
