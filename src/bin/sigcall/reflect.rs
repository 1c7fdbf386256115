//! `sigcall reflect`: the reflection tree as JSON.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use clap::Args;
use sigcall::reflect::{Reflection, What};
use sigcall::types::{ByteOrder, Kind, Record, limits};
use sigcall::{Error, ErrorKind, Result, Scope};

use crate::declarations::{Targeted, is_c};
use crate::failure::Outcome;
use crate::json::{write_int, write_text, write_value};

/// Past this many bytes, the tree is printed with each named struct spelled out only once.
const REPEATS_UP_TO: usize = 1 << 20;

/// Past this many bytes, it is not printed.
const LONGEST: usize = 256 << 20;

/// Print what a type, function or constant is, as JSON
#[derive(Args)]
#[command(after_help = "Examples:
  sigcall reflect 'id:I5u name:S{16}'
  sigcall reflect 'struct { int x : 3; double y; }'
  sigcall reflect --header time.h 'struct tm'
  sigcall reflect --header stdio.h printf")]
pub struct Reflect {
    #[command(flatten)]
    declarations: Targeted,
    /// A layout, a signature, a C type name or prototype, or a declared name
    #[arg(value_name = "TYPE_OR_NAME", allow_hyphen_values = true)]
    subject: String,
}

impl Reflect {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let reflection = find(&self.declarations.scope()?, self.subject.trim())?;
        let json = Tree::print(&reflection, true).or_else(|TooLong| Tree::print(&reflection, false));
        let too_long = |TooLong| Error::new(ErrorKind::Limit, format!("the tree is longer than {LONGEST} bytes"));
        out.write_all(&json.map_err(too_long)?)?;
        Ok(writeln!(out)?)
    }
}

fn find(scope: &Scope, text: &str) -> Result<Reflection> {
    let is_name = text.chars().all(|c| c.is_alphanumeric() || c == '_');
    match is_name.then(|| scope.reflect(text)) {
        Some(Err(error)) if error.kind() == ErrorKind::NotFound => parse(scope, text)
            .map_err(|unread| if is_c(scope, text) || scope.items().next().is_some() { error } else { unread }),
        Some(found) => found,
        None => parse(scope, text),
    }
}

fn parse(scope: &Scope, text: &str) -> Result<Reflection> {
    if is_c(scope, text) {
        let (ty, prototype) = (scope.parse_c_type(text), || scope.parse_c_prototype(text));
        return further(ty.map(|ty| ty.reflect()), || Ok(prototype()?.reflect()));
    }
    further(scope.parse_type(text).map(|ty| ty.reflect()), || Ok(scope.parse_signature(text)?.reflect()))
}

/// The reading of the text that succeeds, or else the one that gets further.
fn further(first: Result<Reflection>, second: impl FnOnce() -> Result<Reflection>) -> Result<Reflection> {
    let reach = |error: &Error| error.span().map_or(usize::MAX, |span| span.start);
    first.or_else(|first| second().map_err(|second| if reach(&second) > reach(&first) { second } else { first }))
}

struct TooLong;

struct Tree {
    json: Vec<u8>,
    /// The named structs that are only named if they are met now.
    spelled: HashSet<*const Record>,
    /// Whether a struct is spelled out again wherever that is no recursion.
    repeats: bool,
    depth: usize,
}

impl Tree {
    fn print(root: &Reflection, repeats: bool) -> Result<Vec<u8>, TooLong> {
        let mut tree = Self { json: Vec::new(), spelled: HashSet::new(), repeats, depth: 0 };
        tree.node(root).map(|()| tree.json)
    }

    fn node(&mut self, node: &Reflection) -> Result<(), TooLong> {
        if self.json.len() > if self.repeats { REPEATS_UP_TO } else { LONGEST } {
            return Err(TooLong);
        }
        let named = match node.ty().kind() {
            Kind::Record(record) if matches!(node.what(), What::Struct | What::Union) => {
                record.name().map(|name| (Arc::as_ptr(record), name))
            }
            _ => None,
        };
        let stops = named.is_some_and(|(record, _)| self.depth > 2 * limits::NESTING || !self.spelled.insert(record));
        self.json.extend(br#"{"what":"#);
        write_text(&mut self.json, node.what().name().as_bytes());
        self.text("name", named.filter(|_| stops).map(|(_, name)| &**name).or(node.name()));
        self.attributes(node);
        if !stops {
            self.depth += 1;
            self.children(node)?;
            self.depth -= 1;
            if let Some((record, _)) = named.filter(|_| self.repeats) {
                self.spelled.remove(&record);
            }
        }
        self.json.push(b'}');
        Ok(())
    }

    fn attributes(&mut self, node: &Reflection) {
        let what = node.what();
        self.text("sym_name", node.sym_name());
        match (node.bit_size(), node.size()) {
            (None, None) if !matches!(what, What::Func | What::Field | What::Constant) => {
                self.text("size", Some("none"))
            }
            (None, size) => self.number("size", size),
            (Some(bits), _) => self.bytes("size", bits as u128),
        }
        match node.bit_offset() {
            Some(bits) => self.bytes("offset", bits),
            None => self.number("offset", node.offset()),
        }
        self.number("alignment", node.alignment());
        let flags = [
            ("const", node.is_const()),
            ("volatile", node.is_volatile()),
            ("atomic", node.is_atomic()),
            ("bool", node.is_bool()),
            ("unsigned", node.is_unsigned()),
            ("long", node.is_long()),
            ("vla", node.is_vla()),
            ("transparent", node.is_transparent()),
            ("vector", node.is_vector()),
            ("complex", node.is_complex()),
            ("vararg", node.is_vararg()),
            ("sse_reg_params", node.has_sse_reg_params()),
        ];
        for (name, _) in flags.into_iter().filter(|(_, set)| *set) {
            self.key(name).extend(b"true");
        }
        self.text("byte_order", node.byte_order().map(|order| if order == ByteOrder::Big { "big" } else { "little" }));
        self.number("nargs", node.nargs());
        self.text("convention", node.convention().map(|keyword| keyword.name()));
        let is_foreign = node.signature().is_some_and(|signature| !signature.has_default_convention());
        self.text("abi", node.abi().filter(|_| is_foreign).map(|abi| abi.name()));
        if let Some(constant) = node.constant() {
            write_value(self.key("value"), &constant.into(), None);
        }
    }

    fn children(&mut self, node: &Reflection) -> Result<(), TooLong> {
        let single =
            [("element_type", node.element_type()), ("type", node.value_type()), ("return_type", node.return_type())];
        for (name, child) in single {
            if let Some(child) = child {
                self.key(name);
                self.node(&child)?;
            }
        }
        match node.what() {
            _ if node.is_opaque() => Ok(()),
            What::Struct | What::Union => self.list("members", node.members()),
            What::Func => self.list("arguments", node.arguments()),
            What::Enum => self.list("values", node.values()),
            _ => Ok(()),
        }
    }

    fn list(&mut self, name: &str, children: impl Iterator<Item = Reflection>) -> Result<(), TooLong> {
        self.key(name).push(b'[');
        for (index, child) in children.enumerate() {
            self.json.extend((index > 0).then_some(b','));
            self.node(&child)?;
        }
        self.json.push(b']');
        Ok(())
    }

    fn key(&mut self, name: &str) -> &mut Vec<u8> {
        self.json.extend([",\"", name, "\":"].iter().flat_map(|part| part.bytes()));
        &mut self.json
    }

    fn text(&mut self, name: &str, text: Option<&str>) {
        text.into_iter().for_each(|text| write_text(self.key(name), text.as_bytes()));
    }

    fn number(&mut self, name: &str, number: Option<usize>) {
        number.into_iter().for_each(|number| write_int(self.key(name), number));
    }

    /// `bits` as an exact number of bytes.
    fn bytes(&mut self, name: &str, bits: u128) {
        const EIGHTHS: [&str; 8] = ["", ".125", ".25", ".375", ".5", ".625", ".75", ".875"];
        write_int(self.key(name), bits / 8);
        self.json.extend(EIGHTHS[(bits % 8) as usize].bytes());
    }
}
