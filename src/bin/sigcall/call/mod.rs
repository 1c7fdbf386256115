//! `sigcall call`: one call of a C function.
#![allow(unsafe_code)]

mod argument;

use std::ffi::OsString;
use std::io::Write;

use clap::Args;
use sigcall::types::{Item, Kind};
use sigcall::{Builder, ErrorKind, Library, Result, Scope, Signature, Target};

use self::argument::Arguments;
use crate::calling::{self, crash};
use crate::declarations::{Declarations, Named, parse_function};
use crate::failure::{Failure, Outcome, wrong_value};
use crate::json;

/// Call a C function, and print its result and outputs as JSON
#[derive(Args)]
#[command(
    override_usage = "sigcall call [OPTIONS] <LIB> <SYMBOL> <SIG> [ARG]...
       sigcall call [OPTIONS] --header <H> <LIB> <SYMBOL> [ARG]...",
    after_help = "\
An ARG for a string is taken as typed. Any other is JSON, and integers may be hex.
  hex:00ff  file:PATH  size:64  text:abc   the bytes of a buffer, pointer or byte array
  out  out:N  ref:JSON                     what a pointer points to, printed afterwards
  Nd:2  S:42                               an extra argument of an open `...`

Examples:
  sigcall call m pow 'Nd Nd->Nd' 2 10
  sigcall call c div 'Ii Ii->(quot:Ii rem:Ii)' 17 -5
  sigcall call c snprintf 'S{64}o Iu S ...->Ii' 64 '%s: %g' S:pi Nd:3.14
  sigcall call --errno c chdir 'S->Ii' /nowhere"
)]
pub struct Call {
    /// Use this framebuilder and no other
    #[arg(long, value_name = "NAME", value_parser = ["jit", "libffi", "static"])]
    builder: Option<String>,
    /// Print errno last, by number and name
    #[arg(long)]
    errno: bool,
    /// Read strings as JSON too, so that `null` is NULL
    #[arg(long)]
    json: bool,
    /// Use this signature, whatever a header declares
    #[arg(long, value_name = "SIG", allow_hyphen_values = true)]
    sig: Option<String>,
    #[command(flatten)]
    declarations: Declarations,
    /// A short name such as `m`, a soname or a path
    #[arg(value_name = "LIB")]
    library: OsString,
    /// The function's name
    symbol: String,
    /// The signature, unless the function is declared, and then its arguments
    #[arg(value_name = "SIG ARG", allow_hyphen_values = true)]
    words: Vec<OsString>,
}

impl Call {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let scope = self.declarations.scope(Target::HOST)?;
        let Described { signature, is_c, link_name, words } = self.describe(&scope)?;
        calling::check_count(&self.symbol, &signature, words.len()).map_err(|error| {
            match words
                .iter()
                .filter_map(|word| word.to_str())
                .find(|word| word.starts_with("--") || word.contains("->"))
            {
                Some(option) if option.starts_with("--") => error.with_hint(format!("`{option}` goes before LIB")),
                Some(_) if is_c => error.with_hint("to override a declaration, give the signature with --sig"),
                _ => error,
            }
        })?;
        let (mut arguments, signature) = Arguments::read(&scope, &signature, is_c, words, self.json)?;

        let builder = self.builder.as_deref().map(Builder::named).transpose()?.unwrap_or_default();
        builder.check(&signature).map_err(|error| match error.kind() {
            ErrorKind::Unsupported if self.builder.is_some() => Failure::Declined(error),
            _ => error.into(),
        })?;
        let library = {
            let _guard = crash::Guard::new(&format!("loading `{}`", self.library.display()), "its initialisers ran");
            // SAFETY: the user asks for this library's code to be run.
            unsafe { Library::open(&self.library) }?.with_builder(builder)
        };
        let function = library.function(&link_name, &signature)?;
        let returned = calling::call(&self.symbol, &function, &arguments.lend(&scope))?;

        let mut text = Vec::new();
        if !matches!(signature.result().kind(), Kind::Void) {
            json::write_value(&mut text, &returned.result, Some(signature.result()));
            text.push(b'\n');
        }
        let mut outputs = returned.outputs.iter();
        for (index, param) in signature.params().iter().enumerate() {
            match (arguments.shown_buffer(index), param.is_output()) {
                (Some(bytes), _) => json::write_text(&mut text, bytes),
                (None, true) => {
                    outputs.next().into_iter().for_each(|value| json::write_value(&mut text, value, Some(param.ty())))
                }
                (None, false) => continue,
            }
            text.push(b'\n');
        }
        if self.errno {
            calling::write_errno(&mut text, returned.errno);
            text.push(b'\n');
        }
        Ok(out.write_all(&text)?)
    }

    fn describe<'a>(&'a self, scope: &'a Scope) -> Result<Described<'a>> {
        let name = self.symbol.split('@').next().unwrap_or_default();
        let declared = matches!(scope.get(name), Some(Item::Function(_) | Item::Refused(_)));
        let (text, words) = match (&self.sig, self.words.split_first()) {
            (Some(text), _) => (text.into(), &self.words[..]),
            (None, Some((first, words))) if !declared => (first.to_string_lossy(), words),
            (None, None) if scope.items().next().is_none() => {
                return Err(wrong_value("no signature is given").with_hint("it follows SYMBOL, as in `'Nd Nd->Nd'`"));
            }
            (None, _) => {
                let symbol = scope.function(name)?;
                let link_name =
                    symbol.link_name.as_deref().filter(|_| name == self.symbol).unwrap_or(&self.symbol).to_owned();
                return Ok(Described { signature: symbol.ty.clone(), is_c: true, link_name, words: &self.words });
            }
        };
        let Named { signature, link_name, .. } = parse_function(scope, &text).map_err(|error| match self.sig {
            None if !text.contains(['>', '(']) && scope.items().next().is_some() => {
                scope.function(name).err().unwrap_or(error)
            }
            _ => error,
        })?;
        let link_name = link_name.as_deref().filter(|_| name == self.symbol).unwrap_or(&self.symbol).to_owned();
        Ok(Described { signature, is_c: !text.contains("->"), link_name, words })
    }
}

/// What to call, and the words that are left for its arguments.
struct Described<'a> {
    signature: Signature,
    /// Whether it was declared in C, which cannot tell a string from a `char *`.
    is_c: bool,
    link_name: String,
    words: &'a [OsString],
}
