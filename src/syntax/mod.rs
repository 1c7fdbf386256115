//! The signature language: reading it into the IR, and printing the IR back.

mod aggregate;
mod cursor;
mod element;
mod modifier;
mod naming;
mod parrot;
mod parser;
mod print;
mod print_c;
mod scalar;
mod words;

use std::str::FromStr;

pub(crate) use cursor::{Cursor, Token, identifier, is_word};
pub(crate) use naming::{Naming, Typedefs};
pub(crate) use parser::Parser;
pub(crate) use print::{Place, Speller, is_identifier};
pub(crate) use print_c::{CWriter, keyword};

use crate::error::{Error, Result};
use crate::target::Target;
use crate::types::{Scope, Signature, Type};

/// Reads `arguments->result` for the host.
impl FromStr for Signature {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::new(text, Target::HOST, None)?.signature()
    }
}

/// Reads a layout for the host.
impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::new(text, Target::HOST, None)?.layout()
    }
}

impl Scope {
    /// Reads `arguments->result` for this scope's target. `$name` is one of its types.
    pub fn parse_signature(&self, text: &str) -> Result<Signature> {
        Parser::new(text, self.target(), Some(self))?.signature()
    }

    /// Reads a layout for this scope's target: the members of a struct, or one unnamed element.
    /// `$name` is one of its types.
    pub fn parse_type(&self, text: &str) -> Result<Type> {
        Parser::new(text, self.target(), Some(self))?.layout()
    }
}

/// A [`Signature`], or the text of one.
pub trait IntoSignature {
    /// Parses it for the host, if it is text.
    fn into_signature(self) -> Result<Signature>;
}

/// A [`Type`], or the text of a layout.
pub trait IntoType {
    /// Parses it for the host, if it is text.
    fn into_type(self) -> Result<Type>;
}

macro_rules! conversions {
    ($into:ident, $method:ident, $parsed:ty) => {
        conversions!($into, $method, $parsed, from &str, String, &String);

        impl $into for $parsed {
            fn $method(self) -> Result<$parsed> {
                Ok(self)
            }
        }

        impl $into for &$parsed {
            fn $method(self) -> Result<$parsed> {
                Ok(self.clone())
            }
        }
    };
    ($into:ident, $method:ident, $parsed:ty, from $($text:ty),+) => {
        $(impl $into for $text {
            fn $method(self) -> Result<$parsed> {
                self.parse()
            }
        })+
    };
}

conversions!(IntoSignature, into_signature, Signature);
conversions!(IntoType, into_type, Type);
