//! Writes a scope as a `.sig` file: in the signature language where it can, and else in C.

use foldhash::{HashMap, HashSet};

use super::constant::{quoted, spell};
use super::line::c_name;
use crate::error::{Error, Result, error};
use crate::syntax::{CWriter, Naming, Place, Speller, Typedefs, is_identifier, keyword};
use crate::types::{Constant, Definition, Enum, Item, Kind, Name, Record, Scope, Symbol, TagKind, Type};

/// A longer definition gets a line for each member.
const WIDTH: usize = 100;

pub(super) fn write(scope: &Scope) -> Result<String> {
    let typedefs = Typedefs::new(scope);
    let (lines, visited, defined, tags, enums, enumerators, library) = Default::default();
    let mut writer = Writer { scope, typedefs: &typedefs, lines, visited, defined, tags, enums, enumerators, library };
    writer.line(format_args!("target {}", scope.target()));
    writer.types()?;
    writer.constants()?;
    writer.symbols()?;
    let text = writer.lines.concat();
    super::check_size(text.len()).map(|()| text)
}

struct Writer<'a> {
    scope: &'a Scope,
    typedefs: &'a Typedefs<'a>,
    lines: Vec<String>,
    /// The types whose parts have been defined. Each is kept, so that its address stays its own.
    visited: HashMap<*const Kind, Type>,
    /// The definitions that are written or under way, by name and by whether that is a tag.
    defined: HashMap<(Name, bool), Type>,
    /// The line that first declares each tag.
    tags: HashMap<Name, usize>,
    enums: HashSet<*const Enum>,
    enumerators: HashMap<Name, i128>,
    library: Option<&'a Name>,
}

fn unwritable(name: &str, reason: &str) -> Error {
    error!(Unsupported, "`{name}` cannot be written to a .sig file: {reason}")
}

impl<'a> Writer<'a> {
    fn line(&mut self, line: impl std::fmt::Display) {
        self.lines.push(format!("{line}\n"));
    }

    fn paragraph(&mut self) {
        if self.lines.last().is_some_and(|line| line != "\n") {
            self.line("");
        }
    }

    fn types(&mut self) -> Result<()> {
        self.paragraph();
        for (name, tag) in self.scope.tags() {
            match tag.definition() {
                Definition::Known(ty) => self.define_named(name, true, &ty)?,
                _ => self.visit(tag)?,
            }
        }
        for (name, item) in self.scope.items() {
            match item {
                Item::Type(ty) => self.define_named(name, false, ty)?,
                Item::Function(function) => self.visit(&Type::function(function.ty.clone()))?,
                Item::Global(global) => self.visit(&global.ty)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Defines the names that printing `ty` will use. C needs each before its use.
    fn visit(&mut self, ty: &Type) -> Result<()> {
        if self.visited.insert(ty.kind(), ty.clone()).is_some() {
            return Ok(());
        }
        match (self.typedefs.name(ty), ty.kind()) {
            (Some(name), _) => self.define_named(name, false, ty),
            _ => self.visit_spelled_out(ty),
        }
    }

    /// The same, for a type that is not printed as the name of a typedef.
    fn visit_spelled_out(&mut self, ty: &Type) -> Result<()> {
        let defined_tag = match ty.kind() {
            Kind::Tag(tag) => matches!(ty.definition(), Definition::Known(_)).then_some(tag.name()),
            _ => own_name(ty).and_then(|(name, is_tag)| is_tag.then_some(name)),
        };
        if let Some(name) = defined_tag.filter(|name| self.scope.tag(name).is_some_and(is_refused)) {
            return Err(unwritable(name, "two types have that name"));
        }
        match own_name(ty) {
            Some((name, is_tag)) => {
                let declared = match self.scope.get(name) {
                    _ if is_tag => self.scope.tag(name).and_then(|tag| tag.clone().complete().ok()),
                    Some(Item::Type(declared)) => Some(declared.clone()),
                    _ => None,
                };
                let definition = declared.unwrap_or_else(|| ty.clone());
                self.define_named(name, is_tag, &definition)?;
                let first = &self.defined[&(name.clone(), is_tag)];
                if is_same_definition(first, ty) { Ok(()) } else { Err(unwritable(name, "two types have that name")) }
            }
            None => self.visit_parts(ty),
        }
    }

    fn visit_parts(&mut self, ty: &Type) -> Result<()> {
        match ty.kind() {
            Kind::Pointer(part) | Kind::Reference { to: part, .. } => self.visit(part),
            Kind::Array(array) => self.visit(&array.element),
            Kind::Record(record) => record.declared().try_for_each(|member| self.visit(member.ty())),
            Kind::Function(signature) => signature
                .params()
                .iter()
                .map(|param| param.ty())
                .chain([signature.result()])
                .try_for_each(|ty| self.visit(ty)),
            Kind::Tag(tag) => self.declare_tag(tag.kind(), tag.name(), ty),
            _ => Ok(()),
        }
    }

    fn declare_tag(&mut self, kind: TagKind, name: &Name, tag: &Type) -> Result<()> {
        if self.tags.contains_key(name) {
            return Ok(());
        }
        let keyword = keyword(kind);
        match (tag.definition(), kind) {
            (Definition::Known(ty), TagKind::Enum) => return self.define_named(name, true, &ty),
            (Definition::Refused(reason), _) => {
                self.line(format_args!("unsupported {keyword} {} = {}", checked(name)?, quoted(reason.as_bytes())));
            }
            (_, TagKind::Enum) => self.line(format_args!("c enum {};", checked(name)?)),
            _ => self.line(format_args!("{keyword} {}", checked(name)?)),
        }
        self.tags.insert(name.clone(), self.lines.len() - 1);
        Ok(())
    }

    fn define_named(&mut self, name: &Name, is_tag: bool, ty: &Type) -> Result<()> {
        let key = (name.clone(), is_tag);
        if self.defined.contains_key(&key) {
            return Ok(());
        }
        if !is_tag && self.scope.get(name).is_some_and(|item| !matches!(item, Item::Type(_))) {
            return Err(unwritable(name, "it names both a type that is in use and something else"));
        }
        self.defined.insert(key, ty.clone());
        let is_own = own_name(ty).is_some_and(|own| own == (name, is_tag));
        let is_first = self.typedefs.name(ty).is_none_or(|first| first == name);
        match (is_own, is_first) {
            (true, _) => self.visit_parts(ty)?,
            (false, true) => self.visit_spelled_out(ty)?,
            (false, false) => self.visit(ty)?,
        }
        let naming = Naming::of(self.typedefs).defining((is_own || is_first).then_some(ty), is_own);
        let head = match ty.kind() {
            Kind::Record(record) if is_tag => keyword(record.kind().into()),
            _ => "type",
        };
        let declaration = is_tag.then(|| self.tags.insert(name.clone(), self.lines.len())).flatten();
        match Speller::new(naming).spell(|speller| speller.element(ty, Place::Alone)) {
            Some(text) => {
                // Only a definition in C needs its tag declared before it is pointed to.
                declaration.into_iter().for_each(|line| self.lines[line].clear());
                let text = broken(&text, "()", |_, next| next != b'|');
                self.line(format_args!("{head} {} = {text}", checked(name)?));
                Ok(())
            }
            None => self.c_definition(checked(name)?, is_tag, ty, naming),
        }
    }

    fn c_definition(&mut self, name: &str, is_tag: bool, ty: &Type, naming: Naming<'a>) -> Result<()> {
        let own_pack = match ty.kind() {
            Kind::Record(record) if naming.spells_out(ty) => record.pack(),
            _ => None,
        };
        let mut attempt = |pack| {
            self.in_c(name, naming, |writer| {
                writer.pack = pack;
                if is_tag { writer.declare(ty, "") } else { writer.typedef(ty, name) }
            })
        };
        let (text, pack) = match attempt(own_pack) {
            Ok(text) => (text, own_pack),
            Err(_) => (attempt(None)?, None),
        };
        let text =
            broken(&text, "{}", |last, _| matches!(last, b';' | b'{') || (last == b',' && ty.as_int().is_some()));
        match pack {
            Some(pack) => self.line(format_args!("c {{\n#pragma pack(push, {pack})\n{text};\n#pragma pack(pop)\n}}")),
            None => self.line(format_args!("c {text};")),
        }
        if let Kind::Enum(enumeration) = ty.kind() {
            self.enumerators.extend(enumeration.values.iter().cloned());
        }
        Ok(())
    }

    fn in_c(&mut self, name: &str, naming: Naming<'a>, write: impl FnOnce(&mut CWriter<'a>)) -> Result<String> {
        let mut writer = CWriter::new(naming);
        writer.enums = std::mem::take(&mut self.enums);
        write(&mut writer);
        self.enums = writer.enums;
        if writer.is_exact {
            Ok(writer.out)
        } else {
            Err(unwritable(name, "neither a signature nor C can say all of it"))
        }
    }

    fn constants(&mut self) -> Result<()> {
        self.paragraph();
        for (name, item) in self.scope.items() {
            match item {
                Item::Constant(_) | Item::Refused(_) if !matches!(c_name(name), Ok(("", _))) => _ = checked(name)?,
                Item::Constant(Constant::Int(value)) if self.enumerators.get(name) == Some(value) => {}
                Item::Constant(constant) => self.line(format_args!("const {name} = {}", spell(constant))),
                Item::Refused(reason) => self.line(format_args!("unsupported {name} = {}", quoted(reason.as_bytes()))),
                _ => {}
            }
        }
        Ok(())
    }

    fn symbols(&mut self) -> Result<()> {
        self.paragraph();
        for (name, item) in self.scope.items() {
            let speller = Speller::new(Naming::of(self.typedefs));
            match item {
                Item::Function(function) => {
                    let text = speller.spell(|speller| speller.signature(&function.ty));
                    self.symbol("function", name, function, text, &Type::function(function.ty.clone()))?;
                }
                Item::Global(global) => {
                    let text = speller.spell(|speller| speller.element(&global.ty, Place::Alone));
                    self.symbol("global", name, global, text, &global.ty)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn symbol<T>(
        &mut self,
        head: &str,
        name: &str,
        symbol: &'a Symbol<T>,
        text: Option<String>,
        ty: &Type,
    ) -> Result<()> {
        if symbol.library.as_ref() != self.library {
            self.library = symbol.library.as_ref();
            self.paragraph();
            self.line(self.library.map_or("library".into(), |library| format!("library {}", word(library))));
        }
        let link = symbol.link_name.as_deref();
        match text {
            Some(text) => {
                let link = link.map(|link| format!(" as {}", word(link))).unwrap_or_default();
                self.line(format_args!("{head} {}{link} = {text}", checked(name)?));
            }
            None => {
                let declaration = self.in_c(checked(name)?, Naming::of(self.typedefs), |writer| {
                    writer.symbol(ty, name, link.map(|link| quoted(link.as_bytes())))
                })?;
                self.line(format_args!("c {declaration};"));
            }
        }
        Ok(())
    }
}

/// The name that a struct, union or enum carries, and whether it is a tag.
fn own_name(ty: &Type) -> Option<(&Name, bool)> {
    match ty.kind() {
        Kind::Record(record) => record.name().map(|name| (name, record.tag().is_some())),
        Kind::Enum(enumeration) => enumeration.name.as_ref().map(|name| (name, true)),
        _ => None,
    }
}

fn is_refused(tag: &Type) -> bool {
    matches!(tag.definition(), Definition::Refused(_))
}

/// Built-in types such as `va_list` are made anew for each use, so identity is not enough.
fn is_same_definition(a: &Type, b: &Type) -> bool {
    let outline = |record: &Record| -> Vec<_> {
        record
            .members()
            .iter()
            .map(|member| (member.name().cloned(), member.offset(), member.bits(), member.ty().to_string()))
            .collect()
    };
    match (a.kind(), b.kind()) {
        (Kind::Record(x), Kind::Record(y)) => x == y || (a.size() == b.size() && outline(x) == outline(y)),
        (x, y) => x == y,
    }
}

fn checked(name: &str) -> Result<&str> {
    if is_identifier(name) { Ok(name) } else { Err(unwritable(name, "the name is not a C identifier")) }
}

/// A library's or symbol's name, in quotes if it needs them.
fn word(text: &str) -> String {
    let is_bare = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"#=".contains(&byte));
    if is_bare { text.into() } else { quoted(text.as_bytes()) }
}

/// Breaks a long definition at the spaces directly within `brackets` that `breaks` picks by their neighbours.
fn broken(text: &str, brackets: &str, breaks: impl Fn(u8, u8) -> bool) -> String {
    if text.len() <= WIDTH || !(brackets == "{}" || text.starts_with('(')) {
        return text.into();
    }
    let (bytes, mut out, mut depth) = (text.as_bytes(), String::new(), 0usize);
    for (at, c) in text.char_indices() {
        match c {
            _ if brackets.starts_with(c) => {
                depth += 1;
                out.push(c);
                out.push_str(if depth == 1 && c == '(' { "\n    " } else { "" });
            }
            _ if brackets.ends_with(c) => {
                depth -= 1;
                if depth == 0 {
                    out.truncate(out.trim_end().len());
                    out.push('\n');
                }
                out.push(c);
            }
            ' ' if depth == 1 && breaks(bytes[at - 1], bytes[at + 1]) => out.push_str("\n    "),
            _ => out.push(c),
        }
    }
    out
}
