//! Values as JSON, in and out.

mod convert;
mod parse;
mod print;

pub use convert::{parse_hex, parse_integer, parse_size, put_number};
pub use parse::{Document, Malformed, Node, skip_blanks};
pub use print::{write_address, write_float, write_int, write_text, write_value};
