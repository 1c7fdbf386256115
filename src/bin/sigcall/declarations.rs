//! The one place where TYPE and SIG text, and the options that name things for it, become types.

use std::path::PathBuf;

use clap::Args;
use sigcall::types::{Item, Name};
use sigcall::{Preprocessor, Prototype, Result, Scope, Signature, Target, Type};

/// The options that bring names into scope. Flatten it into any subcommand that takes a TYPE or SIG.
#[derive(Args)]
pub struct Declarations {
    /// Read this C header, by name or by path
    #[arg(long = "header", value_name = "H")]
    headers: Vec<PathBuf>,
    /// Read these C declarations, after any header
    #[arg(long = "cdef", value_name = "TEXT")]
    cdefs: Vec<String>,
    /// Read this `.sig` file, after any header
    #[arg(long = "sigs", value_name = "FILE")]
    sig_files: Vec<PathBuf>,
    #[command(flatten)]
    preprocessing: Preprocessing,
}

/// The options that go to the C preprocessor, which `CC` names.
#[derive(Args)]
pub struct Preprocessing {
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro before any header is read
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
}

impl Preprocessing {
    pub fn preprocessor(&self) -> Preprocessor {
        let preprocessor = self.include_dirs.iter().fold(Preprocessor::new(), Preprocessor::include_dir);
        self.defines.iter().fold(preprocessor, Preprocessor::define)
    }
}

/// [`Declarations`], for a subcommand that can work for any target.
#[derive(Args)]
pub struct Targeted {
    /// The target: x86_64-linux, aarch64-linux, aarch64-apple or x86_64-windows [default: this machine]
    #[arg(long, value_name = "T")]
    target: Option<Target>,
    #[command(flatten)]
    declarations: Declarations,
}

impl Declarations {
    /// Everything that the options declare, laid out for `target`.
    pub fn scope(&self, target: Target) -> Result<Scope> {
        let mut scope = Scope::for_target(target);
        if !self.headers.is_empty() || !self.preprocessing.defines.is_empty() {
            scope.include_with(&self.preprocessing.preprocessor(), &self.headers)?;
        }
        for path in &self.sig_files {
            scope.load_sig_file(path)?;
        }
        for text in &self.cdefs {
            scope.declare(text).map_err(|error| error.within("--cdef"))?;
        }
        Ok(scope)
    }
}

impl Targeted {
    /// Everything that the options declare.
    pub fn scope(&self) -> Result<Scope> {
        self.declarations.scope(self.target.unwrap_or_default())
    }
}

/// Whether `text` is C. In the signature language an element never starts with a lower-case letter,
/// and a name has a colon after it.
pub fn is_c(scope: &Scope, text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
    let is_declared = matches!(scope.get(word), Some(Item::Type(_) | Item::Refused(_)));

    let is_c_word =
        word.starts_with(|c: char| c.is_lowercase() || c == '_') || (!word.is_empty() && text.ends_with('*'));
    (is_declared || is_c_word)
        && !rest.trim_start().starts_with(':')
        && (!rest.contains("->") || rest.contains("sizeof"))
}

/// Reads a TYPE: a layout or a C type name.
pub fn parse_type(scope: &Scope, text: &str) -> Result<Type> {
    if is_c(scope, text) { scope.parse_c_type(text) } else { scope.parse_type(text) }?.complete()
}

/// A SIG, and the names that it has if it is a C prototype.
pub struct Named {
    pub name: Option<Name>,
    pub link_name: Option<Name>,
    pub signature: Signature,
}

/// Reads a SIG: a signature or a C prototype.
pub fn parse_function(scope: &Scope, text: &str) -> Result<Named> {
    // `FILE *fopen(...)` is meant as C, whether or not `FILE` is declared.
    if is_c(scope, text)
        || (!text.contains("->") && text.contains('(') && text.trim_start().starts_with(char::is_alphabetic))
    {
        let Prototype { name, link_name, signature, .. } = scope.parse_c_prototype(text)?;
        return Ok(Named { name, link_name, signature });
    }
    Ok(Named { name: None, link_name: None, signature: scope.parse_signature(text)? })
}
