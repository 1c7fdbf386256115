//! Reads the lines of a `.builtins` file.

use nom::bytes::complete::tag;
use nom::character::complete::space0;
use nom::combinator::recognize;
use nom::multi::separated_list1;

use crate::error::{Result, error};
use crate::sigfile::Line;
use crate::syntax::{Cursor, identifier};
use crate::target::Target;
use crate::types::Name;

/// `use FILE` or `import FILE`.
pub struct Source<'a> {
    pub file: Name,
    pub text: &'a str,
    /// Whether each of its functions becomes an entry.
    pub imports: bool,
    pub fallback: Option<&'a str>,
}

/// A `builtin` line.
#[derive(Default)]
pub struct Declared<'a> {
    pub name: &'a str,
    pub c: Option<&'a str>,
    pub rust: Option<&'a str>,
    pub fallback: Option<&'a str>,
    pub captures: Vec<&'a str>,
    pub signature: Option<&'a str>,
}

pub struct Declarations<'a> {
    pub file: Cursor<'a>,
    pub sources: Vec<Source<'a>>,
    /// Each name, and the path of its Rust function.
    pub fallbacks: Vec<(&'a str, &'a str)>,
    pub builtins: Vec<Declared<'a>>,
}

pub fn read(text: &str, target: Target) -> Result<Declarations<'_>> {
    let file = Cursor::new(text);
    let empty = || Declarations { file, sources: Vec::new(), fallbacks: Vec::new(), builtins: Vec::new() };
    let (mut line, mut all) = (Line { input: file, target }, empty());
    while line.next_entry() {
        if line.condition()? {
            declaration(&mut line, &mut all)?
        } else {
            declaration(&mut line, &mut empty())?
        }
        line.end()?;
    }
    Ok(all)
}

fn declaration<'a>(line: &mut Line<'a>, all: &mut Declarations<'a>) -> Result<()> {
    match line.word("a keyword")? {
        keyword @ ("use" | "import") => {
            let start = line.input.rest;
            let file = line.text("a .sig file", " \t\r\n#")?;
            let (text, imports) = (line.input.since(start).trim_ascii_end(), keyword == "import");
            let fallback = (imports && line.keyword("fallback")).then(|| line.word("a fallback's name")).transpose()?;
            all.sources.push(Source { file, text, imports, fallback });
        }
        "fallback" => {
            let name = line.word("a name")?;
            line.equals("fallback numbers = crate::numbers")?;
            all.fallbacks.push((name, rust_path(line)?));
        }
        "builtin" => all.builtins.push(builtin(line)?),
        unknown => {
            let error = line.input.blame(unknown, error!(Signature, "`{unknown}` does not start a declaration"));
            return Err(error.with_hint("one starts with use, import, fallback, builtin or on"));
        }
    }
    Ok(())
}

fn builtin<'a>(line: &mut Line<'a>) -> Result<Declared<'a>> {
    let mut declared = Declared { name: line.word("a name")?, ..Declared::default() };
    while !line.input.at_line_end() {
        if line.input.eat("=") {
            declared.signature = Some(line.signature_text());
            break;
        }
        let clause = line.word("`c`, `rust`, `fallback`, `captures` or `=`")?;
        let has_fast_path = declared.c.or(declared.rust).is_some();
        match clause {
            "c" if !has_fast_path => declared.c = Some(line.word("a C function's name")?),
            "rust" if !has_fast_path => declared.rust = Some(rust_path(line)?),
            "fallback" if declared.fallback.is_none() => declared.fallback = Some(line.word("a fallback's name")?),
            "captures" if declared.captures.is_empty() => {
                while declared.captures.is_empty() || line.comma() {
                    declared.captures.push(line.word("a name to capture")?);
                }
            }
            _ => {
                let error = line.input.blame(clause, error!(Signature, "`{clause}` cannot stand here"));
                return Err(
                    error.with_hint("an entry has at most one each of `c` or `rust`, `fallback` and `captures`")
                );
            }
        }
    }
    Ok(declared)
}

fn rust_path<'a>(line: &mut Line<'a>) -> Result<&'a str> {
    let path = line.input.take(recognize(separated_list1(tag("::"), identifier)));
    let path = path.ok_or_else(|| line.input.expected("the path of a Rust function"))?;
    line.input.take(space0);
    Ok(path)
}
