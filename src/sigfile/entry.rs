//! Cuts a file into entries. Their types and values stay text until their turn comes.

use std::path::Path;

use nom::bytes::complete::is_not;
use nom::character::complete::space0;

use super::{constant, scan};
use crate::error::{Result, error};
use crate::syntax::{Cursor, identifier};
use crate::target::Target;
use crate::types::{Name, TagKind};

const KEYWORDS: [&str; 11] =
    ["function", "global", "const", "type", "struct", "union", "c", "library", "target", "on", "unsupported"];

/// A function or global.
pub(super) struct SymbolEntry<'a> {
    pub is_function: bool,
    pub name: &'a str,
    pub link_name: Option<Name>,
    pub library: Option<Name>,
    pub text: &'a str,
}

/// A type or constant, which other entries can depend on.
pub(super) struct Definition<'a> {
    pub form: Form,
    pub name: &'a str,
    pub text: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Constant,
    Typedef,
    Tag(TagKind),
}

pub(super) struct CEntry<'a> {
    pub library: Option<Name>,
    pub text: &'a str,
}

pub(super) struct Refusal<'a> {
    pub tag: Option<TagKind>,
    pub name: &'a str,
    pub reason: Name,
}

/// The entries of one file that apply to one target.
#[derive(Default)]
pub(super) struct Entries<'a> {
    pub tags: Vec<(TagKind, &'a str)>,
    pub definitions: Vec<Definition<'a>>,
    pub refusals: Vec<Refusal<'a>>,
    pub c: Vec<CEntry<'a>>,
    pub symbols: Vec<SymbolEntry<'a>>,
    pub shapes: Vec<&'a str>,
}

struct Reader<'a> {
    input: Cursor<'a>,
    target: Target,
    folder: Option<&'a Path>,
    library: Option<Name>,
}

pub(super) fn entries<'a>(text: &'a str, target: Target, folder: Option<&'a Path>) -> Result<Entries<'a>> {
    let mut reader = Reader { input: Cursor::new(text), target, folder, library: None };
    let mut entries = Entries::default();
    loop {
        reader.input.skip_blanks();
        if reader.input.rest.is_empty() {
            return Ok(entries);
        }
        reader.conditional_entry(&mut entries)?;
        reader.input.take(space0);
        if !reader.input.at_line_end() {
            return Err(reader.input.expected("the end of the line").with_hint("a line holds one entry"));
        }
    }
}

/// The word that starts an entry. No signature starts with a small letter, unless it is a name.
fn leading_word<'a>(mut input: Cursor<'a>) -> Option<&'a str> {
    let word = input.take(identifier).filter(|word| word.starts_with(|c: char| c.is_ascii_lowercase()))?;
    input.skip_blanks();
    Some(word).filter(|_| input.peek() != Some(b':'))
}

fn tag_kind(keyword: &str) -> Option<TagKind> {
    match keyword {
        "struct" => Some(TagKind::Struct),
        "union" => Some(TagKind::Union),
        "enum" => Some(TagKind::Enum),
        _ => None,
    }
}

impl<'a> Reader<'a> {
    fn conditional_entry(&mut self, entries: &mut Entries<'a>) -> Result<()> {
        if leading_word(self.input) != Some("on") {
            return self.entry(entries);
        }
        self.word("`on`")?;
        if self.targets()?.0 {
            return self.entry(entries);
        }
        let library = self.library.clone();
        self.entry(&mut Entries::default())?;
        self.library = library;
        Ok(())
    }

    fn entry(&mut self, entries: &mut Entries<'a>) -> Result<()> {
        if leading_word(self.input).is_none() {
            entries.shapes.push(self.signature_text());
            return Ok(());
        }
        match self.word("a keyword")? {
            keyword @ ("function" | "global") => {
                let name = self.word("a name")?;
                let link_name =
                    if self.input.eat("as") { Some(self.text("a symbol's name", " \t\r\n#=")?) } else { None };
                self.equals()?;
                let (is_function, library) = (keyword == "function", self.library.clone());
                entries.symbols.push(SymbolEntry {
                    is_function,
                    name,
                    link_name,
                    library,
                    text: self.signature_text(),
                });
            }
            "const" => {
                let name = self.word("a name")?;
                self.equals()?;
                entries.definitions.push(Definition {
                    form: Form::Constant,
                    name,
                    text: scan::c_line(&mut self.input),
                });
            }
            keyword @ ("type" | "struct" | "union") => {
                let (name, tag) = (self.word("a name")?, tag_kind(keyword));
                entries.tags.extend(tag.map(|kind| (kind, name)));
                if tag.is_none() || !self.input.at_line_end() {
                    self.equals()?;
                    let form = tag.map_or(Form::Typedef, Form::Tag);
                    entries.definitions.push(Definition { form, name, text: self.signature_text() });
                }
            }
            "c" => entries.c.push(CEntry { library: self.library.clone(), text: self.c_text()? }),
            "library" => self.library = self.library()?,
            "target" => self.require_target()?,
            "unsupported" => entries.refusals.push(self.refusal()?),
            unknown => {
                let error = self.input.blame(unknown, error!(Signature, "`{unknown}` does not start an entry"));
                return Err(error.with_hint(format!(
                    "an entry is a signature or starts with one of: {}; write `c` before a C declaration",
                    KEYWORDS.join(", ")
                )));
            }
        }
        Ok(())
    }

    /// An identifier and the spaces after it.
    fn word(&mut self, what: &str) -> Result<&'a str> {
        let word = self.input.take(identifier).ok_or_else(|| self.input.expected(what))?;
        self.input.take(space0);
        Ok(word)
    }

    fn equals(&mut self) -> Result<()> {
        if !self.input.eat("=") {
            let hint = "an entry looks like `function pow = Nd Nd->Nd`; write `c` before a C declaration";
            return Err(self.input.expected("`=`").with_hint(hint));
        }
        self.input.skip_blanks();
        Ok(())
    }

    /// A C string literal, or what comes before any of `stops`.
    fn text(&mut self, what: &str, stops: &'static str) -> Result<Name> {
        self.input.take(space0);
        let text = if self.input.peek() == Some(b'"') {
            let literal = self.input.take(scan::literal('"')).ok_or_else(|| {
                self.input.blame(self.input.next_char(), error!(Signature, "this `\"` is never closed"))
            })?;
            constant::unquoted(literal).map_err(|error| self.input.blame(literal, error))?
        } else {
            self.input.take(is_not(stops)).ok_or_else(|| self.input.expected(what))?.into()
        };
        self.input.take(space0);
        Ok(text)
    }

    fn signature_text(&mut self) -> &'a str {
        scan::signature_text(&mut self.input, |ahead| leading_word(ahead).is_some())
    }

    fn c_text(&mut self) -> Result<&'a str> {
        self.input.skip_blanks();
        let first = self.input.next_char();
        let is_block = self.input.eat("{");
        match scan::c_text(&mut self.input, if is_block { "}" } else { ";" }) {
            Some(text) => Ok(&text[..text.len() - usize::from(is_block)]),
            None if is_block => Err(self.input.blame(first, error!(Signature, "this `{{` is never closed"))),
            None => Err(self.input.blame(first, error!(Signature, "this C declaration has no `;` at its end"))),
        }
    }

    fn library(&mut self) -> Result<Option<Name>> {
        if self.input.at_line_end() {
            return Ok(None);
        }
        let name = self.text("a library's name", " \t\r\n#")?;
        Ok(Some(match self.folder.filter(|_| name.contains('/')) {
            Some(folder) => folder.join(&*name).to_string_lossy().into(),
            None => name,
        }))
    }

    /// Targets with commas between them: whether ours is one, and their text.
    fn targets(&mut self) -> Result<(bool, &'a str)> {
        let is = |target: Target, word: &str| {
            let name = target.model().name;
            name == word || name.split('-').any(|part| part == word)
        };
        let (start, mut includes_ours) = (self.input.rest, false);
        loop {
            let word = self.input.take(is_not(", \t\r\n#")).ok_or_else(|| self.input.expected("a target"))?;
            if !Target::ALL.into_iter().chain([Target::Unlisted]).any(|target| is(target, word)) {
                let names = Target::ALL.map(|target| target.model().name).join(", ");
                let error = self.input.blame(word, error!(Signature, "unknown target `{word}`"));
                return Err(error.with_hint(format!("the targets are {names}, or either half of one")));
            }
            includes_ours |= is(self.target, word);
            let text = self.input.since(start);
            self.input.take(space0);
            if !self.input.eat(",") {
                return Ok((includes_ours, text));
            }
            self.input.take(space0);
        }
    }

    fn require_target(&mut self) -> Result<()> {
        match self.targets()? {
            (true, _) => Ok(()),
            (false, text) => {
                Err(self.input.blame(text, error!(Unsupported, "this file is for {text}, not {}", self.target)))
            }
        }
    }

    fn refusal(&mut self) -> Result<Refusal<'a>> {
        let first = self.word("a name")?;
        let tag = tag_kind(first).filter(|_| self.input.peek() != Some(b'='));
        let name = if tag.is_some() { self.word("a name")? } else { first };
        self.equals()?;
        Ok(Refusal { tag, name, reason: self.text("a reason", "\r\n#")? })
    }
}
