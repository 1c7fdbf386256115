//! Help and completion, from what has been declared.

use std::collections::BTreeSet;

use sigcall::types::{Item, Kind, Signature};
use sigcall::value::Names;
use sigcall::{Error, ErrorKind, Result, Type};

use super::evaluate::{RESERVED, record};
use super::session::{COMMANDS, Session};
use super::syntax::{code, is_in_name, nesting};
use super::thing::Thing;
use crate::json;

pub const SUMMARY: &str = r#"Commands:
  load LIB                    open a library; libc and libm are open already
  header H [-I DIR] [-D M]    read a C header
  cdef TEXT                   read C declarations
  sigs FILE                   read a .sig file
  function NAME = SIG         declare one thing as a .sig file does; also type, struct, union, const, global
  errno                       show errno as the last call left it
  vars                        list the variables
  help [NAME]                 show a declaration, or the names that start with NAME
  quit

Expressions, which print as JSON unless they are assigned:
  pow(2, 10)                  call a function
  x = open("f", O_RDWR | O_APPEND)
  frexp(8, out e)             put an output in a variable; `out buf[64]` gives a length
  rand_r(ref seed)            pass a variable by pointer, and take back what C leaves
  square = pow(_, 2)          bind all arguments but those marked `_`
  t = new struct tm           allocate zeroed memory
  t.tm_year = 100             read or write a member, through pointers too; also a[i], *p and &t.tm_year
  p as *$tm                   give a value a type
  string(p), string(p, 4)     the string at an address
  sizeof TYPE
"#;

/// The names that one `help` lists at most.
const MOST_LISTED: usize = 200;

pub fn about(session: &Session, name: Option<&str>) -> Result<String> {
    let Some(name) = name.map(|name| name.trim_start_matches('$')) else { return Ok(SUMMARY.into()) };
    let mut text = session.variables.get(name).map(|thing| variable(name, thing)).unwrap_or_default();
    match session.item(name) {
        Some(Item::Function(function)) => {
            text += &format!("function {name} = {}\n{};\n", function.ty, function.ty.to_c(name))
        }
        Some(Item::Global(global)) => text += &format!("global {name} = {}\n{};\n", global.ty, global.ty.to_c(name)),
        Some(Item::Type(ty)) => text += &describe_type("type", name, ty),
        Some(Item::Constant(constant)) => {
            let mut value = Vec::new();
            json::write_value(&mut value, &constant.into(), None);
            text += &format!("const {name} = {}\n", String::from_utf8_lossy(&value));
        }
        Some(Item::Refused(reason)) => text += &format!("{name} cannot be used: {reason}\n"),
        _ => {}
    }
    if let Some(tag) = session.scopes().into_iter().find_map(|scope| scope.tag(name)) {
        let keyword =
            if let Kind::Tag(tag) = tag.kind() { format!("{:?}", tag.kind()).to_lowercase() } else { "type".into() };
        text += &describe_type(&keyword, name, tag);
    }
    if !text.is_empty() {
        return Ok(text);
    }
    let names = names(session, name);
    match names.len() {
        _ if COMMANDS.contains(&name) || KEYWORDS.contains(&name) => Ok(SUMMARY.into()),
        0 => Err(Error::new(ErrorKind::NotFound, format!("no name starts with `{name}`"))),
        1..=MOST_LISTED => Ok(names.join("\n") + "\n"),
        count => Ok(format!("{}\n... and {} more\n", names[..MOST_LISTED].join("\n"), count - MOST_LISTED)),
    }
}

fn describe_type(keyword: &str, name: &str, ty: &Type) -> String {
    let Ok(ty) = ty.clone().complete() else { return format!("{keyword} {name} is opaque\n") };
    let Some(record) = record(&ty) else { return format!("{keyword} {name} = {ty}\n") };
    let members = record.members().iter().map(|member| {
        let width = member.bits().map(|bits| format!(" : {}", bits.width)).unwrap_or_default();
        format!("{:6}  {}{width}\n", member.offset(), member.ty().to_c(member.name().map_or("", |name| name)))
    });
    format!("{keyword} {name}: {} bytes\n{}", ty.size(), members.collect::<String>())
}

/// A line that tells what a variable is, and reads no memory.
pub fn variable(name: &str, thing: &Thing) -> String {
    let mut value = Vec::new();
    match thing {
        Thing::Region(region) => return format!("{name}: memory of type {}\n", region.layout.ty()),
        Thing::Function(function) => return format!("{name}: function {}\n", function.signature()),
        Thing::List(items) => return format!("{name}: list of {}\n", items.len()),
        Thing::Object(members) => return format!("{name}: {} named members\n", members.len()),
        Thing::Decimal(text) => value.extend(text.bytes()),
        Thing::Text(text) => json::write_text(&mut value, text.to_bytes()),
        Thing::Value(inner, ty) => json::write_value(&mut value, inner, ty.as_ref()),
    }
    let ty = thing.ty().map(|ty| format!(": {ty}")).unwrap_or_default();
    format!("{name}{ty} = {}\n", String::from_utf8_lossy(&value))
}

const KEYWORDS: &[&str] = &["new", "sizeof", "as", "out", "ref", "string"];

/// The variables and declarations that start with `prefix`. C's reserved names need their `_` typed.
fn names<'s>(session: &'s Session, prefix: &str) -> Vec<&'s str> {
    let declared = session
        .scopes()
        .into_iter()
        .flat_map(|scope| scope.items().map(|(name, _)| &**name).chain(scope.tags().map(|(name, _)| &**name)));
    let all = declared.chain(session.variables.keys().map(String::as_str));
    let matching = all.filter(|name| name.starts_with(prefix) && (!prefix.is_empty() || !name.starts_with('_')));
    matching.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Where the last word of `line` starts, and what it could be.
pub fn completions(session: &Session, line: &str) -> (usize, Vec<String>) {
    let before = line.trim_end_matches(is_in_name);
    let prefix = &line[before.len()..];
    if let Some(path) = before.strip_suffix('.') {
        let ty = type_of_path(session, &path[path.trim_end_matches(|c| is_in_name(c) || ".[]".contains(c)).len()..]);
        let names =
            ty.as_ref().and_then(|ty| if let Kind::Record(record) = ty.kind() { Names::of(record) } else { None });
        return (
            before.len(),
            names.into_iter().flatten().filter(|name| name.starts_with(prefix)).map(String::from).collect(),
        );
    }
    let commands = if before.trim().is_empty() { COMMANDS } else { &[] };
    let words = commands.iter().chain(KEYWORDS).chain(RESERVED).copied().filter(|word| word.starts_with(prefix));
    let all: BTreeSet<&str> = words.chain(names(session, prefix)).collect();
    (before.len(), all.into_iter().map(String::from).collect())
}

/// The struct that `a.b[0].c` is or points to, found from types alone.
fn type_of_path(session: &Session, path: &str) -> Option<Type> {
    let innermost = |mut ty: Type| loop {
        ty = match ty.kind() {
            Kind::Pointer(to) | Kind::Reference { to, .. } => to.clone(),
            Kind::Array(array) => array.element.clone(),
            _ => return ty.complete().ok(),
        }
    };
    let mut steps = path.split('.').filter_map(|step| step.split('[').next());
    let name = steps.next()?;
    let first = match (session.variables.get(name), session.item(name)) {
        (Some(variable), _) => variable.ty()?,
        (_, Some(Item::Global(global))) => &global.ty,
        _ => return None,
    };
    steps.try_fold(innermost(first.clone())?, |ty, name| innermost(record(&ty)?.find(name)?.0.ty().clone()))
}

/// The name and signature of the function whose call is open at the end of `line`.
pub fn open_call<'a>(session: &'a Session, line: &'a str) -> Option<(&'a str, &'a Signature)> {
    let mut depth = 0;
    let (open, _) = code(line).collect::<Vec<_>>().into_iter().rfind(|(_, c)| {
        depth += nesting(*c);
        depth > 0 && *c == '('
    })?;
    let name = &line[line[..open].trim_end_matches(is_in_name).len()..open];
    match (session.variables.get(name), session.item(name)) {
        (Some(Thing::Function(function)), _) => Some((name, function.signature())),
        (None, Some(Item::Function(function))) => Some((name, &function.ty)),
        _ => None,
    }
}
