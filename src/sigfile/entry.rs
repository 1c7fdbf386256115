//! Cuts a file into entries. Their types and values stay text until their turn comes.

use std::path::Path;

use super::line::{Line, leading_word};
use super::scan;
use crate::error::{Result, error};
use crate::syntax::Cursor;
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
    line: Line<'a>,
    folder: Option<&'a Path>,
    library: Option<Name>,
}

pub(super) fn entries<'a>(text: &'a str, target: Target, folder: Option<&'a Path>) -> Result<Entries<'a>> {
    let mut reader = Reader { line: Line { input: Cursor::new(text), target }, folder, library: None };
    let mut entries = Entries::default();
    while reader.line.next_entry() {
        if reader.line.condition()? {
            reader.entry(&mut entries, true)?;
        } else {
            reader.entry(&mut Entries::default(), false)?;
        }
        reader.line.end()?;
    }
    Ok(entries)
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
    fn entry(&mut self, entries: &mut Entries<'a>, applies: bool) -> Result<()> {
        if leading_word(self.line.input).is_none() {
            entries.shapes.push(self.line.signature_text());
            return Ok(());
        }
        match self.line.word("a keyword")? {
            keyword @ ("function" | "global") => {
                let name = self.line.word("a name")?;
                let link_name =
                    if self.line.keyword("as") { Some(self.line.text("a symbol's name", " \t\r\n#=")?) } else { None };
                self.line.equals("function pow = Nd Nd->Nd")?;
                let (is_function, library) = (keyword == "function", self.library.clone());
                entries.symbols.push(SymbolEntry {
                    is_function,
                    name,
                    link_name,
                    library,
                    text: self.line.signature_text(),
                });
            }
            "const" => {
                let name = self.line.c_name()?;
                self.line.equals("const EOF = -1")?;
                entries.definitions.push(Definition {
                    form: Form::Constant,
                    name,
                    text: scan::c_line(&mut self.line.input),
                });
            }
            keyword @ ("type" | "struct" | "union") => {
                let (name, tag) = (self.line.word("a name")?, tag_kind(keyword));
                entries.tags.extend(tag.map(|kind| (kind, name)));
                if tag.is_none() || !self.line.input.at_line_end() {
                    self.line.equals("struct point = (x:Nd y:Nd)").map_err(|error| {
                        if tag.is_some() && self.line.input.peek() == Some(b'{') {
                            error.with_hint("write `c` before a C declaration")
                        } else {
                            error
                        }
                    })?;
                    let form = tag.map_or(Form::Typedef, Form::Tag);
                    entries.definitions.push(Definition { form, name, text: self.line.signature_text() });
                }
            }
            "c" => entries.c.push(CEntry { library: self.library.clone(), text: self.c_text()? }),
            "library" => {
                let library = self.library()?;
                if applies {
                    self.library = library;
                }
            }
            "target" => self.require_target(applies)?,
            "unsupported" => entries.refusals.push(self.refusal()?),
            unknown => {
                let error = self.line.input.blame(unknown, error!(Signature, "`{unknown}` does not start an entry"));
                return Err(error.with_hint(format!(
                    "an entry is a signature or starts with one of: {}; write `c` before a C declaration",
                    KEYWORDS.join(", ")
                )));
            }
        }
        Ok(())
    }

    fn c_text(&mut self) -> Result<&'a str> {
        self.line.input.skip_blanks();
        let first = self.line.input.next_char();
        let is_block = self.line.input.eat("{");
        match scan::c_text(&mut self.line.input, if is_block { "}" } else { ";" }) {
            Some(text) => Ok(&text[..text.len() - usize::from(is_block)]),
            None if is_block => Err(self.line.input.blame(first, error!(Signature, "this `{{` is never closed"))),
            None => Err(self.line.input.blame(first, error!(Signature, "this C declaration has no `;` at its end"))),
        }
    }

    fn library(&mut self) -> Result<Option<Name>> {
        if self.line.input.at_line_end() {
            return Ok(None);
        }
        let name = self.line.text("a library's name", " \t\r\n#")?;
        Ok(Some(match self.folder.filter(|_| name.contains('/')) {
            Some(folder) => folder.join(&*name).to_string_lossy().into(),
            None => name,
        }))
    }

    fn require_target(&mut self, applies: bool) -> Result<()> {
        match self.line.targets()? {
            (false, text) if applies => Err(self
                .line
                .input
                .blame(text, error!(Unsupported, "this file is for {text}, not {}", self.line.target))),
            _ => Ok(()),
        }
    }

    fn refusal(&mut self) -> Result<Refusal<'a>> {
        let first = self.line.c_name()?;
        let tag = tag_kind(first).filter(|_| self.line.input.peek() != Some(b'='));
        let name = if tag.is_some() { self.line.word("a name")? } else { first };
        self.line.equals("unsupported f = \"the reason\"")?;
        Ok(Refusal { tag, name, reason: self.line.text("a reason", "\r\n#")? })
    }
}
