//! The shell's state, and its commands.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::CString;
use std::io::Write;
use std::path::PathBuf;
use std::rc::Rc;

use clap::Parser;
use sigcall::builtins::Builtins;
use sigcall::types::{Item, Symbol};
use sigcall::{Buffer, Error, ErrorKind, Function, Library, Result, Scope, Signature, Type};

use super::evaluate::Evaluator;
use super::thing::Thing;
use super::{help, syntax};
use crate::calling::{self, crash};
use crate::declarations::{Preprocessing, parse_type};
use crate::failure::{Outcome, wrong_value};

/// The words that start a line which is no expression.
pub const COMMANDS: &[&str] = &[
    "load", "header", "sigs", "cdef", "function", "type", "struct", "union", "const", "global", "errno", "vars",
    "help", "quit", "exit",
];

pub struct Session {
    /// What the user declared. It hides the standard builtins, and never clashes with them.
    declared: Scope,
    builtins: Builtins,
    /// The latest last.
    libraries: Vec<Library>,
    pub variables: BTreeMap<String, Thing>,
    /// As the last call left it.
    pub errno: i32,
    pub has_quit: bool,
    /// C may keep the address of any of these, so they last as long as the session.
    pub buffers: Vec<Buffer>,
    pub strings: Vec<Rc<CString>>,
    pub functions: Vec<Function>,
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct HeaderLine {
    #[arg(required = true)]
    headers: Vec<PathBuf>,
    #[command(flatten)]
    preprocessing: Preprocessing,
}

impl Session {
    pub fn new(declared: Scope) -> Result<Self> {
        let (libraries, variables, buffers, strings, functions) = Default::default();
        let builtins = Builtins::standard()?;
        Ok(Self { declared, builtins, libraries, variables, errno: 0, has_quit: false, buffers, strings, functions })
    }

    /// Runs one statement. `place` starts the report of a crash.
    pub fn run(&mut self, text: &str, place: &str, out: &mut impl Write) -> Outcome {
        let _guard = crash::Guard::at(place, "this statement", "a pointer or its type may be wrong");
        let mut printed = Vec::new();
        let outcome = match split_command(text) {
            Some((command, rest)) => self.command(command, rest, text, &mut printed),
            None if syntax::code(text).all(|(_, c)| c.is_whitespace()) && !text.trim_start().starts_with('"') => Ok(()),
            None => syntax::parse(text).and_then(|statement| Evaluator::new(self, text).run(&statement, &mut printed)),
        };
        out.write_all(&printed)?;
        out.flush()?;
        Ok(outcome?)
    }

    fn command(&mut self, command: &str, rest: &str, whole: &str, out: &mut Vec<u8>) -> Result<()> {
        let words = || shell_words::split(rest).map_err(|_| wrong_value("a quote is not closed"));
        let some_words = |what: &str| {
            words().and_then(|words| match words.is_empty() {
                true => Err(wrong_value(format!("`{command}` takes {what}"))),
                false => Ok(words),
            })
        };
        match command {
            "load" => {
                for name in some_words("the name or path of a library")? {
                    // SAFETY: the user asks for this library's code to be run.
                    self.libraries.push(unsafe { Library::open(name) }?);
                }
            }
            "header" => {
                let line = HeaderLine::try_parse_from(words()?)
                    .map_err(|_| wrong_value("`header` takes headers, and `-I DIR` or `-D NAME[=VALUE]`"))?;
                self.declared.include_with(&line.preprocessing.preprocessor(), &line.headers)?;
            }
            "sigs" => {
                for path in some_words("the path of a `.sig` file")? {
                    self.declared.load_sig_file(path)?;
                }
            }
            "cdef" => self.declared.declare(rest)?,
            "help" => out.extend(help::about(self, words()?.first().map(String::as_str))?.bytes()),
            "errno" | "vars" | "quit" | "exit" if !words()?.is_empty() => {
                return Err(wrong_value(format!("`{command}` takes nothing")));
            }
            "errno" => {
                calling::write_errno(out, self.errno);
                out.push(b'\n');
            }
            "vars" => self.variables.iter().for_each(|(name, thing)| out.extend(help::variable(name, thing).bytes())),
            "quit" | "exit" => self.has_quit = true,
            _ => self.declare_entry(whole)?,
        }
        Ok(())
    }

    /// Reads an entry of a `.sig` file. A standard type that it names is brought into the user's scope.
    fn declare_entry(&mut self, text: &str) -> Result<()> {
        for name in text.split('$').skip(1).filter_map(|rest| rest.split(|c| !syntax::is_in_name(c)).next()) {
            if let (Err(_), None, Ok(ty)) =
                (self.declared.named_type(name), self.declared.get(name), standard().named_type(name))
            {
                self.declared.define(name, Item::Type(ty));
            }
        }
        self.declared.load_sig(text).map(drop)
    }

    /// The user's scope, then that of the standard builtins.
    pub fn scopes(&self) -> [&Scope; 2] {
        [&self.declared, standard()]
    }

    pub fn item(&self, name: &str) -> Option<&Item> {
        self.scopes().into_iter().find_map(|scope| scope.get(name))
    }

    pub fn parse_type(&self, text: &str) -> Result<Type> {
        parse_type(&self.declared, text).or_else(|error| parse_type(standard(), text).map_err(|_| error))
    }

    /// Prepares the declared function `name`.
    pub fn function(&self, name: &str, symbol: &Symbol<Signature>) -> Result<Function> {
        if self.declared.get(name).is_none()
            && let Some(function) = self.builtins.get(name)?.function()
        {
            return Ok(function.clone());
        }
        let (library, link_name) = self.locate(name, symbol)?;
        library.function(link_name, &symbol.ty)
    }

    /// The library that has the declared `symbol`, and its name there.
    pub fn locate<'s, T>(&self, name: &'s str, symbol: &'s Symbol<T>) -> Result<(Library, &'s str)> {
        let name = symbol.link_name.as_deref().unwrap_or(name);
        if let Some(library) = &symbol.library {
            // SAFETY: the user loaded the `.sig` file that names it.
            return Ok((unsafe { Library::open(&**library) }?, name));
        }
        // SAFETY: the C and maths libraries do nothing surprising as they load.
        let always = ["c", "m"].into_iter().filter_map(|name| unsafe { Library::open(name) }.ok());
        let found = self.libraries.iter().rev().cloned().chain(always).find(|library| library.address(name).is_ok());
        let missing =
            || Error::new(ErrorKind::Load, format!("no loaded library has `{name}`")).with_hint("`load LIB` opens one");
        Ok((found.ok_or_else(missing)?, name))
    }
}

/// The declarations of the standard builtins. Their table keeps no names of types, which `new` and `help` need.
fn standard() -> &'static Scope {
    static STANDARD: std::sync::LazyLock<Scope> = std::sync::LazyLock::new(|| {
        let mut scope = Scope::new();
        let libc = cfg!(target_os = "linux").then_some(include_str!("../../../../sigs/libc.sig"));
        for text in libc.into_iter().chain([include_str!("../../../../sigs/libm.sig")]) {
            scope.load_sig(text).expect("the standard builtins were built from this text");
        }
        scope
    });
    &STANDARD
}

/// The command that `text` starts with and the rest, unless it uses that word as a name.
pub fn split_command(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (COMMANDS.contains(&word) && !rest.trim_start().starts_with(['=', '('])).then_some((word, rest))
}
