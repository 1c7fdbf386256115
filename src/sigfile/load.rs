//! Gives a file's entries their meaning in a scope.

use std::path::Path;

use foldhash::HashMap;

use super::entry::{self, CEntry, Definition, Entries, Form, SymbolEntry};
use super::order::Order;
use super::{check_size, constant, scan};
use crate::error::{Error, ErrorKind, Result, error};
use crate::syntax::{Cursor, Parser, keyword};
use crate::types::{self, Item, Kind, Name, Scope, Signature, Symbol, TagKind, Type};

pub(super) fn load(scope: &mut Scope, text: &str, folder: Option<&Path>) -> Result<Vec<Signature>> {
    check_size(text.len())?;
    let entries = entry::entries(text, scope.target(), folder)?;
    let file = Cursor::new(text);
    check_repeats(&entries, file)?;
    scope.all_or_nothing(|scope| {
        let order = Order::new(&entries.definitions);
        let (tags, own, put_off) = Default::default();
        Loader { scope, file, entries: &entries, order, tags, own, put_off }.run()
    })
}

/// With no order among entries, neither of two with one name could win.
fn check_repeats(entries: &Entries<'_>, file: Cursor<'_>) -> Result<()> {
    let definitions = entries.definitions.iter().map(|entry| (entry.name, matches!(entry.form, Form::Tag(_))));
    let refusals = entries.refusals.iter().map(|entry| (entry.name, entry.tag.is_some()));
    let symbols = entries.symbols.iter().map(|entry| (entry.name, false));
    let mut seen = HashMap::default();
    for (name, is_tag) in definitions.chain(refusals).chain(symbols) {
        if let Some(other) = seen.insert((name, is_tag), name) {
            let (first, second) = if other.as_ptr() < name.as_ptr() { (other, name) } else { (name, other) };
            return Err(
                file.blame(second, error!(Signature, "`{name}` is already defined on line {}", file.line_of(first)))
            );
        }
    }
    Ok(())
}

struct Loader<'a, 'e> {
    scope: &'e mut Scope,
    file: Cursor<'a>,
    entries: &'e Entries<'a>,
    order: Order<'a, 'e>,
    /// The tags that the file declares outside C.
    tags: HashMap<&'a str, Type>,
    /// The typedefs and constants that it has defined outside C, which win over C's.
    own: HashMap<&'a str, Item>,
    /// The constants that may need C declarations still to come.
    put_off: Vec<usize>,
}

impl<'a> Loader<'a, '_> {
    fn run(mut self) -> Result<Vec<Signature>> {
        self.declare_tags()?;
        for entry in &self.entries.c {
            self.define_ready(true)?;
            self.declare_c(entry)?;
        }
        for index in std::mem::take(&mut self.put_off) {
            self.define(index)?;
        }
        self.define_ready(false)?;
        while let Some((index, is_cycle)) = self.order.stuck(self.scope) {
            // Only the parser knows for certain whether a tag's size is needed, and it names what is unknown.
            let entry = &self.entries.definitions[index];
            match (is_cycle, entry.form) {
                (false, _) => self.define(index)?,
                (true, Form::Tag(_)) => self.define(index).map_err(|_| self.cycle(entry))?,
                (true, _) => return Err(self.cycle(entry)),
            }
            self.define_ready(false)?;
        }
        for entry in &self.entries.symbols {
            self.define_symbol(entry)?;
        }
        self.entries.shapes.iter().map(|text| self.parser(text)?.signature()).collect()
    }

    fn cycle(&self, entry: &Definition<'a>) -> Error {
        let error = self.file.blame(entry.name, error!(Signature, "`{}` is defined in terms of itself", entry.name));
        match entry.form {
            Form::Constant => error,
            _ => error.with_hint("only a `struct` or `union` entry can refer to itself, and only through a pointer"),
        }
    }

    fn parser(&self, text: &'a str) -> Result<Parser<'_>> {
        Parser::at(self.file.narrowed(text), self.scope.target(), Some(self.scope))
            .map_err(|error| self.file.blame(text, error))
    }

    /// Tags come first, so that anything can point to them.
    fn declare_tags(&mut self) -> Result<()> {
        let entries = self.entries;
        let defined = entries.definitions.iter().filter_map(|entry| match entry.form {
            Form::Tag(kind) => Some((kind, entry.name, true)),
            _ => None,
        });
        let refused = entries.refusals.iter().filter_map(|entry| Some((entry.tag?, entry.name, true)));
        for (kind, name, defines) in
            defined.chain(refused).chain(entries.tags.iter().map(|&(kind, name)| (kind, name, false)))
        {
            let is_kind = |ty: &Type| matches!(ty.kind(), Kind::Tag(tag) if tag.kind() == kind);
            if let Some(declared) = self.tags.get(name) {
                if !is_kind(declared) {
                    return Err(self
                        .file
                        .blame(name, error!(Signature, "`{name}` is not a {} elsewhere", keyword(kind))));
                }
                continue;
            }
            let is_open = |ty: &Type| matches!(ty.definition(), types::Definition::Missing);
            let earlier = self.scope.tag(name).filter(|ty| is_kind(ty) && (!defines || is_open(ty))).cloned();
            self.tags.insert(name, earlier.unwrap_or_else(|| self.scope.declare_tag(kind, name.into())));
        }
        for entry in &entries.refusals {
            match entry.tag {
                Some(_) => self.scope.define_tag(&self.tags[entry.name], Err(entry.reason.clone()))?,
                None => {
                    self.scope.define(entry.name, Item::Refused(entry.reason.clone()));
                    self.own.insert(entry.name, Item::Refused(entry.reason.clone()));
                }
            }
        }
        Ok(())
    }

    fn define_ready(&mut self, more_c: bool) -> Result<()> {
        while let Some(index) = self.order.next_ready(self.scope) {
            let Definition { form, text, .. } = self.entries.definitions[index];
            if more_c && form == Form::Constant && constant::evaluate(text, self.scope).is_err() {
                self.put_off.push(index);
            } else {
                self.define(index)?;
            }
        }
        Ok(())
    }

    fn define(&mut self, index: usize) -> Result<()> {
        let Definition { form, name, text } = self.entries.definitions[index];
        let item = match form {
            Form::Tag(kind) => {
                let record = self.tagged(kind, name, text)?;
                self.scope.define_tag(&self.tags[name], Ok(record)).map_err(|error| self.file.blame(name, error))?;
                None
            }
            Form::Typedef => Some(Item::Type(self.parser(text)?.layout_or_tag()?)),
            Form::Constant => {
                let value = constant::evaluate(text, self.scope).map_err(|error| self.moved(error, text))?;
                Some(Item::Constant(value))
            }
        };
        if let Some(item) = item {
            self.scope.define(name, item);
            self.own.extend(self.scope.get(name).map(|item| (name, item.clone())));
        }
        self.order.made(index);
        Ok(())
    }

    fn tagged(&self, kind: TagKind, name: &'a str, text: &'a str) -> Result<Type> {
        let ty = self.parser(text)?.layout()?;
        match ty.kind() {
            Kind::Record(record) if record.name().is_none() && kind == record.kind().into() => {
                record.builder(ty.target()).tag(name.into()).build()
            }
            _ => {
                let example = if kind == TagKind::Union { "(i:Ii | f:Nf)" } else { "(x:Nd y:Nd)" };
                let error = error!(Signature, "a `{}` entry lists its members, as in `{example}`", keyword(kind));
                Err(self.file.blame(text, error.with_hint("`type` gives a name to any other type")))
            }
        }
    }

    fn declare_c(&mut self, entry: &CEntry<'a>) -> Result<()> {
        let before: HashMap<&str, Option<Item>> =
            scan::c_identifiers(entry.text).map(|name| (name, self.scope.get(name).cloned())).collect();
        self.scope.declare(entry.text).map_err(|error| self.moved(error, entry.text))?;
        for name in scan::c_identifiers(entry.text) {
            self.order.wake(name);
            let library = entry.library.clone();
            let item = match (self.scope.get(name), &before[name]) {
                _ if self.own.contains_key(name) => self.own[name].clone(),
                _ if library.is_none() => continue,
                (Some(Item::Function(new)), Some(Item::Function(old)))
                    if std::ptr::eq(new.ty.result(), old.ty.result()) =>
                {
                    continue;
                }
                (Some(Item::Global(new)), Some(Item::Global(old))) if new == old => continue,
                (Some(Item::Function(new)), _) => Item::Function(Symbol { library, ..new.clone() }),
                (Some(Item::Global(new)), _) => Item::Global(Symbol { library, ..new.clone() }),
                _ => continue,
            };
            self.scope.define(name, item);
        }
        Ok(())
    }

    /// What it does not say of where the symbol is stays as it was declared before.
    fn define_symbol(&mut self, entry: &SymbolEntry<'a>) -> Result<()> {
        let (link_name, library): (Option<&Name>, Option<&Name>) = match self.scope.get(entry.name) {
            Some(Item::Function(old)) => (old.link_name.as_ref(), old.library.as_ref()),
            Some(Item::Global(old)) => (old.link_name.as_ref(), old.library.as_ref()),
            _ => (None, None),
        };
        let link_name = entry.link_name.as_ref().or(link_name).filter(|name| &***name != entry.name).cloned();
        let library = entry.library.as_ref().or(library).cloned();
        // Finding an error's line takes time, and not every error here is reported.
        let parser = Parser::new(entry.text, self.scope.target(), Some(self.scope))
            .map_err(|error| self.moved(error, entry.text))?;
        let item = if entry.is_function {
            parser.signature().map(|ty| Item::Function(Symbol { ty, link_name, library }))
        } else {
            let complete = |ty: Type| ty.clone().complete().unwrap_or(ty);
            parser.layout_or_tag().map(|ty| Item::Global(Symbol { ty: complete(ty), link_name, library }))
        };
        // As in a header, one that this target cannot have does not stop the rest.
        let item = match item {
            Err(error) if error.kind() == ErrorKind::Unsupported => Item::Refused(error.message().into()),
            item => item.map_err(|error| self.moved(error, entry.text))?,
        };
        self.scope.define(entry.name, item);
        Ok(())
    }

    /// Points an error in `part` at its place in the file.
    fn moved(&self, error: Error, part: &'a str) -> Error {
        let span = error.span().and_then(|span| part.get(span)).unwrap_or(part);
        let moved = self.file.blame(span, Error::new(error.kind(), error.message()));
        error.hint().into_iter().fold(moved, Error::with_hint)
    }
}
