//! Evaluates the shell's expressions.

use std::ffi::CString;
use std::rc::Rc;

use sigcall::types::{FloatFormat, Item, Kind, Record};
use sigcall::value::{self, WideFloat};
use sigcall::{Error, ErrorKind, Layout, Result, Type, Value};

use super::session::Session;
use super::syntax::{Expression, Form, Statement};
use super::thing::{Region, Thing, WHOLE};
use crate::failure::wrong_value;
use crate::json;

/// Names that mean something by themselves.
pub const RESERVED: &[&str] = &["null", "true", "false", "nan", "inf", "_"];

pub struct Evaluator<'s> {
    pub session: &'s mut Session,
    pub text: &'s str,
    /// The outputs that no variable took. They are printed, so that none is lost.
    pub loose_outputs: Vec<Thing>,
}

/// What an expression stands for before it is read.
enum Found {
    Thing(Thing),
    Whole(Region),
    /// A record, and the path to a bitfield in it.
    Bitfield(Region, String),
}

impl Found {
    fn load(self) -> Result<Thing> {
        match self {
            Self::Thing(thing) => Ok(thing),
            Self::Whole(region) => region.load(),
            Self::Bitfield(region, path) => Ok(Thing::untyped(region.view().get(path)?.into_owned())),
        }
    }
}

impl<'s> Evaluator<'s> {
    pub fn new(session: &'s mut Session, text: &'s str) -> Self {
        Self { session, text, loose_outputs: Vec::new() }
    }

    pub fn run(mut self, statement: &Statement<'_>, out: &mut Vec<u8>) -> Result<()> {
        let outcome = self.evaluate(&statement.value).and_then(|thing| match &statement.target {
            Some(_) if matches!(thing, Thing::Value(Value::Void, _)) => {
                Err(self.blame(&statement.value, wrong_value("the function returns nothing")))
            }
            Some(target) => self.assign(target, thing),
            None => thing.print(out),
        });
        self.loose_outputs.iter().try_for_each(|output| output.print(out))?;
        outcome
    }

    pub fn blame(&self, expression: &Expression<'_>, error: Error) -> Error {
        error.at(self.text, expression.span.clone())
    }

    pub fn assign(&mut self, target: &Expression<'_>, thing: Thing) -> Result<()> {
        let is_global = |name| {
            !self.session.variables.contains_key(name) && matches!(self.session.item(name), Some(Item::Global(_)))
        };
        match target.form {
            Form::Name(name) if !is_global(name) => self.set_variable(name, thing),
            _ => self.find(target).and_then(|found| match found {
                Found::Whole(region) => store(&region, &thing),
                Found::Bitfield(region, path) => region.view_mut().set_from(path, &thing),
                Found::Thing(_) => Err(wrong_value("this is a value and not memory, so it cannot be changed")
                    .with_hint("copy it to memory first: `m = new TYPE`, then `*m = value`")),
            }),
        }
        .map_err(|error| self.blame(target, error))
    }

    pub fn set_variable(&mut self, name: &str, thing: Thing) -> Result<()> {
        if RESERVED.contains(&name) {
            return Err(wrong_value(format!("`{name}` cannot be a variable")));
        }
        self.session.variables.insert(name.into(), thing);
        Ok(())
    }

    pub fn evaluate(&mut self, expression: &Expression<'_>) -> Result<Thing> {
        self.find(expression).and_then(Found::load).map_err(|error| self.blame(expression, error))
    }

    /// A value that C gave, or a literal. The session keeps a string, so that pointers into it stay valid.
    pub fn keep(&mut self, value: Value<'static>, ty: Option<&Type>) -> Thing {
        if let Value::Text(text) = &value
            && let Ok(text) = CString::new(&**text)
        {
            let text = Rc::new(text);
            self.session.strings.push(text.clone());
            return Thing::Text(text);
        }
        match ty.map(Type::kind) {
            Some(Kind::Reference { to, .. }) => Thing::Value(value, to.clone().complete().ok()),
            _ => Thing::Value(value, ty.cloned()),
        }
    }

    /// Zeroed memory that lasts as long as the session.
    pub fn allocate(&mut self, ty: &Type) -> Result<Region> {
        let layout = Layout::new(ty)?;
        if layout.is_open() && ty.decays() {
            return Err(wrong_value("the array needs a length").with_hint("write it as in `new [I3u;64]`"));
        }
        let mut buffer = layout.buffer()?;
        let address = buffer.as_mut_ptr();
        self.session.buffers.push(buffer);
        Ok(Region { layout, address })
    }

    fn find(&mut self, expression: &Expression<'_>) -> Result<Found> {
        Ok(Found::Thing(match &expression.form {
            Form::Name(name) => return self.name(name),
            Form::Target(pointer) => return Ok(Found::Whole(self.evaluate(pointer)?.target()?)),
            Form::Member(whole, name) => return self.evaluate(whole).and_then(|whole| self.member(&whole, name)),
            Form::Index(whole, index) => {
                let (whole, index) = (self.evaluate(whole)?, self.evaluate(index)?.size()?);
                return self.element(&whole, index);
            }
            Form::Number(text) => number(text)?,
            Form::Text(text) => self.keep(text.clone().into(), None),
            Form::List(items) => Thing::List(items.iter().map(|item| self.evaluate(item)).collect::<Result<_>>()?),
            Form::Object(members) => Thing::Object(
                members
                    .iter()
                    .map(|(name, member)| Ok((name.clone(), self.evaluate(member)?)))
                    .collect::<Result<_>>()?,
            ),
            Form::New(ty) => Thing::Region(self.allocate(&self.session.parse_type(ty)?)?),
            Form::SizeOf(ty) => Thing::untyped(self.session.parse_type(ty)?.size()),
            Form::Cast(inner, ty) => cast(self.evaluate(inner)?, self.session.parse_type(ty)?)?,
            Form::Or(left, right) => Thing::untyped(self.evaluate(left)?.integer()? | self.evaluate(right)?.integer()?),
            Form::Address(place) => match self.find(place)? {
                Found::Whole(region) | Found::Thing(Thing::Region(region)) => {
                    Thing::Value(region.address.into(), Some(region.layout.ty().clone().pointer()?))
                }
                _ => {
                    return Err(
                        wrong_value("this has no address").with_hint("`out NAME` and `ref NAME` pass a variable to C")
                    );
                }
            },
            Form::Call(callee, arguments) => self.call(callee, arguments)?,
            Form::Out(..) | Form::Ref(_) => return Err(wrong_value("`out` and `ref` stand only before an argument")),
        }))
    }

    fn name(&mut self, name: &str) -> Result<Found> {
        Ok(Found::Thing(match (name, self.session.variables.get(name), self.session.item(name)) {
            ("null", ..) => Thing::untyped(Value::Null),
            ("true" | "false", ..) => Thing::untyped(name == "true"),
            ("nan" | "inf", ..) => number(name)?,
            ("_", ..) => return Err(wrong_value("`_` stands only for an argument that is left open")),
            (_, Some(variable), _) => variable.clone(),
            (_, _, Some(Item::Constant(constant))) => self.keep(Value::from(constant).into_owned(), None),
            (_, _, Some(Item::Function(symbol))) => Thing::Function(self.session.function(name, symbol)?),
            (_, _, Some(Item::Global(symbol))) => {
                let (library, link_name) = self.session.locate(name, symbol)?;
                return Ok(Found::Whole(Region::new(&symbol.ty, library.address(link_name)?.cast_mut())?));
            }
            (_, _, Some(Item::Refused(reason))) => {
                return Err(Error::new(ErrorKind::Unsupported, format!("`{name}` cannot be used: {reason}")));
            }
            (_, _, Some(_)) => return Err(wrong_value(format!("`{name}` is a type")).with_hint("`new TYPE` makes one")),
            _ => {
                return Err(Error::new(ErrorKind::NotFound, format!("nothing is called `{name}`"))
                    .with_hint(format!("declare it with `header`, `cdef`, `sigs` or `function {name} = SIG`")));
            }
        }))
    }

    fn member(&mut self, whole: &Thing, name: &str) -> Result<Found> {
        let member = |ty: Option<&Type>| record(ty?)?.find(name).map(|(member, _)| member.clone());
        let found = match whole {
            Thing::Value(value @ Value::Record(_), ty) => value
                .member(name)
                .map(|part| self.keep(part.clone(), member(ty.as_ref()).as_ref().map(|member| member.ty()))),
            Thing::Object(members) => members.iter().find(|(known, _)| known == name).map(|(_, part)| part.clone()),
            _ => {
                let region = whole.target()?;
                let is_bitfield = member(Some(region.layout.ty())).is_some_and(|member| member.bits().is_some());
                return if is_bitfield { Ok(Found::Bitfield(region, name.into())) } else { part(&region, name) };
            }
        };
        found.map(Found::Thing).ok_or_else(|| wrong_value(format!("there is no member `{name}`")))
    }

    fn element(&mut self, whole: &Thing, index: usize) -> Result<Found> {
        let member = |ty: &'_ Type| record(ty)?.members().get(index).cloned();
        let found = match whole {
            Thing::List(items) => items.get(index).cloned(),
            Thing::Value(value @ (Value::List(_) | Value::Record(_)), ty) => {
                let ty = ty.as_ref().and_then(|ty| match ty.kind() {
                    Kind::Array(array) => Some(array.element.clone()),
                    _ => member(ty).filter(|_| value.as_list().is_some()).map(|member| member.ty().clone()),
                });
                value.item(index).map(|item| self.keep(item.clone(), ty.as_ref()))
            }
            Thing::Value(Value::Bytes(bytes), _) => bytes.get(index).copied().map(Thing::untyped),
            Thing::Region(region) => {
                return match region.layout.ty().kind() {
                    Kind::Array(array) if region.layout.is_open() => step(&array.element, region.address, index),
                    _ if member(region.layout.ty()).is_some_and(|member| member.bits().is_some()) => {
                        Ok(Found::Bitfield(region.clone(), format!("[{index}]")))
                    }
                    _ => part(region, index),
                };
            }
            _ => return whole.target().and_then(|first| step(first.layout.ty(), first.address, index)),
        };
        found.map(Found::Thing).ok_or_else(|| wrong_value(format!("there is no item {index}")))
    }
}

pub fn record(ty: &Type) -> Option<&Record> {
    if let Kind::Record(record) = ty.kind() { Some(record) } else { None }
}

fn part(region: &Region, path: impl sigcall::view::Path) -> Result<Found> {
    let part = region.view().at(path)?;
    Region::new(part.ty(), part.as_ptr().cast_mut()).map(Found::Whole)
}

/// The element at `index` of an array whose length only C knows.
fn step(element: &Type, first: *mut std::ffi::c_void, index: usize) -> Result<Found> {
    let offset = index.checked_mul(element.size()).ok_or_else(|| wrong_value("the index is past any memory"))?;
    Region::new(element, first.wrapping_byte_add(offset)).map(Found::Whole)
}

/// Converts aside first, since `thing` may be the very memory that it goes to.
fn store(region: &Region, thing: &Thing) -> Result<()> {
    let mut draft = region.layout.buffer()?;
    draft.view_mut().set_from(WHOLE, thing)?;
    region.view_mut().into_bytes().copy_from_slice(draft.bytes());
    Ok(())
}

fn number(text: &str) -> Result<Thing> {
    Ok(match json::parse_integer(text, true)? {
        Some((false, magnitude)) => Thing::untyped(magnitude),
        Some((true, magnitude @ 1..)) if magnitude <= i128::MIN.unsigned_abs() => {
            Thing::untyped(magnitude.wrapping_neg().cast_signed())
        }
        _ => WideFloat::parse(text, FloatFormat::Binary128).map(|_| Thing::Decimal(text.into()))?,
    })
}

fn cast(thing: Thing, ty: Type) -> Result<Thing> {
    let mut buffer = Layout::new(&ty)?.buffer()?;
    match thing.address() {
        Some(address) if ty.is_pointer() => return Ok(Thing::Value(address.into(), Some(ty))),
        None if ty.is_pointer() => value::write(&"Ip".parse()?, buffer.bytes_mut(), 0, &thing)?,
        Some(address) if ty.as_int().is_some() && !matches!(thing, Thing::Region(_) | Thing::Text(_)) => {
            value::write(&ty, buffer.bytes_mut(), 0, &address.addr())?;
        }
        _ => value::write(&ty, buffer.bytes_mut(), 0, &thing)?,
    }
    Ok(Thing::Value(buffer.view().value()?.into_owned(), Some(ty)))
}
