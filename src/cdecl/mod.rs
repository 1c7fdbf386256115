//! C declarations and headers, parsed straight into the IR.
//!
//! [`source`] turns text into tokens and acts on directives. One recursive-descent [`parser`] then
//! builds types as it reads, with a file for each part of the grammar, and [`define`] evaluates
//! the macros last. All of it goes into a draft, which joins the scope only if it is accepted.

mod attribute;
mod builtin;
mod compare;
mod declaration;
mod declarator;
mod define;
mod enumeration;
mod expression;
mod fault;
mod literal;
mod macros;
mod operand;
mod parser;
mod pragma;
mod preprocessor;
mod primary;
mod record;
mod recovery;
mod source;
mod specifier;
mod token;

use std::path::Path;

pub(crate) use builtin::va_list;
use fault::Parsed;
use parser::{Parser, Progress, Tags};
pub use preprocessor::Preprocessor;
use source::{Mode, Unit};

use crate::error::Result;
use crate::types::{Constant, Draft, Name, Scope, Signature, Type};

/// A C function's prototype.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prototype {
    /// The function's name, unless it was left out, as in `int (int)`.
    pub name: Option<Name>,
    /// The symbol that an asm label names.
    pub link_name: Option<Name>,
    /// Its arguments and result.
    pub signature: Signature,
}

impl Scope {
    /// Declares the types, functions, globals and constants in C text. No compiler is needed.
    ///
    /// The first fault is an error that points at it, and then nothing is declared. A name that
    /// an earlier text declared is replaced, so this also overrides what a header says.
    ///
    /// ```
    /// let mut scope = sigcall::Scope::new();
    /// scope.declare("typedef struct { int quot, rem; } div_t; div_t div(int, int);")?;
    /// assert_eq!(scope.function("div")?.ty.result().size(), 8);
    /// # Ok::<(), sigcall::Error>(())
    /// ```
    pub fn declare(&mut self, text: &str) -> Result<()> {
        self.declare_unit(Unit::read(text, Mode::Typed)?)
    }

    /// Declares what is in the output of a C preprocessor for this scope's target. With `cc -E -dD`
    /// that includes the macros that are constants.
    ///
    /// A declaration that cannot be represented does not stop the rest. Using it, or anything that
    /// holds it by value, gives the reason with its file and line.
    pub fn declare_preprocessed(&mut self, text: &str) -> Result<()> {
        let unit = Unit::read(text, Mode::Header)?;
        if unit.macros.get("__SIZEOF_POINTER__").is_some() {
            preprocessor::check_target(&unit, self.target())?;
        }
        self.declare_unit(unit)
    }

    /// Reads a header through the system's preprocessor, and declares what is in it as
    /// [`declare_preprocessed`](Self::declare_preprocessed) does.
    ///
    /// `header` is a path, or a name such as `stdio.h`. `<stdio.h>` is never looked for in the
    /// current directory.
    pub fn include(&mut self, header: impl AsRef<Path>) -> Result<()> {
        self.include_with(&Preprocessor::new(), [header])
    }

    /// Reads `headers` in order, as one C file that includes them would. It fails unless the
    /// preprocessor is one for this scope's target.
    pub fn include_with(
        &mut self,
        preprocessor: &Preprocessor,
        headers: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<()> {
        let (text, last_definitions) = preprocessor.run(headers)?;
        let mut unit = Unit::read(&text, Mode::Header)?;
        unit.macros.settle(&text, &last_definitions);
        preprocessor::check_target(&unit, self.target())?;
        self.declare_unit(unit)
    }

    /// The type that a C type name such as `struct tm *[4]` stands for. A struct that has no
    /// definition gives its [`Tag`](crate::types::Tag). One that the text defines under a tag gets
    /// no name in this scope, but its memory is kept as long as the scope is.
    pub fn parse_c_type(&self, text: &str) -> Result<Type> {
        self.parse_fragment(text, |parser| parser.type_name())?.complete_or_opaque()
    }

    /// Reads one prototype, such as `double pow(double, double)`, and declares nothing.
    pub fn parse_c_prototype(&self, text: &str) -> Result<Prototype> {
        let (name, link_name, signature) = self.parse_fragment(text, |parser| parser.prototype())?;
        Ok(Prototype { name, link_name, signature })
    }

    /// The value of a C constant expression, such as `O_WRONLY | O_CREAT` or `sizeof(struct tm)`.
    pub fn evaluate(&self, expression: &str) -> Result<Constant> {
        self.parse_fragment(expression, |parser| {
            let first = parser.peek();
            let value = parser.expression()?;
            parser.expect_end()?;
            value.constant(first)
        })
    }

    /// The type that the constant `name` has in C.
    pub(crate) fn type_of_constant(&self, name: &str) -> Result<Type> {
        self.parse_fragment(name, |parser| Ok(parser.expression()?.ty))
    }

    fn declare_unit(&mut self, mut unit: Unit<'_>) -> Result<()> {
        self.amend(|draft| {
            let mut progress = Progress::default();
            let mut parser =
                Parser::new((&unit.source, &unit.pragmas, &unit.tokens), draft, &mut progress, Tags::Shared);
            parser.declarations().map_err(|fault| unit.source.error(fault))?;
            define::take_macros(&mut unit, draft, &mut progress);
            Ok(())
        })
    }

    /// Parses all of `text` as one construct, which adds no name to this scope.
    fn parse_fragment<T>(&self, text: &str, parse: impl FnOnce(&mut Parser<'_, '_>) -> Parsed<T>) -> Result<T> {
        let unit = Unit::read(text, Mode::Typed)?;
        let defines = unit.tokens.iter().any(|token| token.is(b'{'));
        let tags = if defines { Tags::Inner } else { Tags::Detached };
        let (mut draft, mut progress) = (Draft::over(self), Progress::default());
        let mut parser = Parser::new((&unit.source, &unit.pragmas, &unit.tokens), &mut draft, &mut progress, tags);
        let parsed = parse(&mut parser).and_then(|parsed| parser.expect_end().map(|()| parsed));
        let parsed = parsed.map_err(|fault| unit.source.error(fault))?;
        draft.publish();
        Ok(parsed)
    }
}
