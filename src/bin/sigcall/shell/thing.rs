//! What the shell's expressions evaluate to, and its variables hold.
#![allow(unsafe_code)]

use std::ffi::{CString, c_void};
use std::rc::Rc;

use sigcall::types::{FloatFormat, Kind, Storage, Text, Unit};
use sigcall::value::{Memory, Place, WideFloat};
use sigcall::{Function, Layout, Result, ToC, Type, Value, View, ViewMut};

use crate::calling;
use crate::failure::wrong_value;
use crate::json;

/// The path to the whole of a view.
pub const WHOLE: [usize; 0] = [];

#[derive(Clone)]
pub enum Thing {
    /// With its type, if C gave it or it was cast.
    Value(Value<'static>, Option<Type>),
    /// A number with a fraction, which is rounded only once its type is known.
    Decimal(Rc<str>),
    /// A string that the session keeps, so that C may hold on to it.
    Text(Rc<CString>),
    List(Rc<[Thing]>),
    Object(Rc<[(String, Thing)]>),
    Region(Region),
    Function(Function),
}

/// Memory of a known type: ours from `new`, or C's.
///
/// The user vouches for every address, as for every signature. A wrong one is reported as a crash.
#[derive(Clone)]
pub struct Region {
    pub layout: Layout,
    pub address: *mut c_void,
}

impl Region {
    pub fn new(ty: &Type, address: *mut c_void) -> Result<Self> {
        if address.is_null() {
            return Err(wrong_value("the pointer is NULL"));
        }
        Ok(Self { layout: Layout::new(ty)?, address })
    }

    pub fn view(&self) -> View<'_> {
        // SAFETY: the user vouches for the memory, and no view is held across a write or a call.
        unsafe { self.layout.view_ptr(self.address) }.expect("a region is not at NULL")
    }

    pub fn view_mut(&self) -> ViewMut<'_> {
        // SAFETY: as for `view`.
        unsafe { self.layout.view_ptr_mut(self.address) }.expect("a region is not at NULL")
    }

    /// An aggregate stands for its memory, and anything else for its present value.
    pub fn load(self) -> Result<Thing> {
        let ty = self.layout.ty();
        if ty.decays() || matches!(ty.kind(), Kind::Record(_) | Kind::Vector(_)) {
            return Ok(Thing::Region(self));
        }
        Ok(Thing::Value(self.view().value()?.into_owned(), Some(ty.clone())))
    }
}

impl Thing {
    pub fn untyped(value: impl Into<Value<'static>>) -> Self {
        Self::Value(value.into(), None)
    }

    pub fn ty(&self) -> Option<&Type> {
        match self {
            Self::Value(_, ty) => ty.as_ref(),
            Self::Region(region) => Some(region.layout.ty()),
            _ => None,
        }
    }

    pub fn integer(&self) -> Result<i128> {
        let integer = if let Self::Value(value, _) = self { value.as_i128() } else { None };
        integer.ok_or_else(|| wrong_value("this is not an integer"))
    }

    pub fn size(&self) -> Result<usize> {
        let integer = self.integer()?;
        integer.try_into().map_err(|_| wrong_value(format!("{integer} cannot be an index or a length")))
    }

    /// The address that it is, or that it lies at.
    pub fn address(&self) -> Option<*mut c_void> {
        match self {
            Self::Value(value, _) => value.as_ptr(),
            Self::Text(text) => Some(text.as_ptr().cast_mut().cast()),
            Self::Region(region) => Some(region.address),
            Self::Function(function) => Some(function.address().cast_mut()),
            _ => None,
        }
    }

    /// The type of the memory that it is or points to.
    pub fn target_type(&self) -> Result<Type> {
        match (self, self.ty().map(Type::kind)) {
            (Self::Region(region), _) => Ok(region.layout.ty().clone()),
            (_, Some(Kind::Pointer(to) | Kind::Reference { to, .. })) if !matches!(to.kind(), Kind::Void) => {
                to.clone().complete()
            }
            _ => Err(wrong_value("this is no typed pointer").with_hint("give an address a type with `as *TYPE`")),
        }
    }

    /// The memory that it is or points to.
    pub fn target(&self) -> Result<Region> {
        Region::new(&self.target_type()?, self.address().unwrap_or_default())
    }

    /// The string that it holds or points to, which is `length` bytes long or else ends at a NUL.
    pub fn string(&self, length: Option<usize>) -> Result<Value<'static>> {
        let address = self.address().ok_or_else(|| wrong_value("this is not a pointer"))?;
        let text = |bytes: &[u8]| Value::Text(bytes.to_vec().into());
        match (self, length) {
            _ if address.is_null() => Ok(Value::Null),
            (Self::Region(region), Some(length)) if length > region.layout.size() && !region.layout.is_open() => {
                Err(wrong_value(format!("there are only {} bytes", region.layout.size())))
            }
            (_, Some(length)) => Ok(text(Region::new(&format!("[I3u;{length}]").parse()?, address)?.view().bytes())),
            (Self::Region(region), None) if !region.layout.is_open() => {
                Ok(text(region.view().bytes().split(|byte| *byte == 0).next().unwrap_or_default()))
            }
            _ => {
                let is_string = |ty: &&Type| matches!(ty.kind(), Kind::Text(text) if text.storage != Storage::Buffer);
                let layout = self.ty().filter(is_string).map_or_else(|| Layout::new("S"), Layout::new)?;
                let pointer = address.expose_provenance().to_ne_bytes();
                // SAFETY: the user vouches for the string.
                unsafe { layout.view(&pointer)?.follow_text(WHOLE) }.map(Value::into_owned)
            }
        }
    }

    /// As a plain value, for a parameter of type `ty`. Memory stands for itself.
    pub fn to_value(&self, ty: Option<&Type>) -> Result<Value<'_>> {
        Ok(match self {
            Self::Value(value, _) => value.clone(),
            Self::Decimal(text) => match ty.map(Type::kind) {
                Some(Kind::Float(float)) => WideFloat::parse(text, float.format)?.into(),
                _ => WideFloat::parse(text, FloatFormat::Binary64)?.to_f64().into(),
            },
            Self::Text(text) => text.as_c_str().into(),
            Self::List(items) => items.iter().map(|item| item.to_value(None)).collect::<Result<Vec<_>>>()?.into(),
            Self::Object(members) => {
                let members = members.iter().map(|(name, member)| Ok((name.as_str(), member.to_value(None)?)));
                Value::Record(members.collect::<Result<_>>()?)
            }
            Self::Region(region) if ty.is_some() => region.view_mut().into(),
            Self::Region(region) => region.view().value()?,
            Self::Function(function) => function.into(),
        })
    }

    /// Appends it as a line of JSON. A string pointer shows its string.
    pub fn print(&self, out: &mut Vec<u8>) -> Result<()> {
        let is_string = |ty: &Type| {
            calling::is_char_pointer(ty) || matches!(ty.kind(), Kind::Text(text) if text.storage != Storage::Buffer)
        };
        let value = match self {
            Self::Value(Value::Void, _) => return Ok(()),
            Self::Value(Value::Pointer(_), Some(ty)) if is_string(ty) => self.string(None)?,
            _ => self.to_value(None)?,
        };
        json::write_value(out, &value, self.ty());
        out.push(b'\n');
        Ok(())
    }
}

impl ToC for Thing {
    fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
        let takes_plain_string = match place.ty().kind() {
            Kind::Text(Text { unit: Unit::Byte, count: None, .. }) | Kind::Pointer(_) | Kind::Address(_) => {
                place.ty().is_pointer()
            }
            _ => false,
        };
        match self {
            Self::Value(value, _) => value.to_c(place),
            Self::Decimal(text) => json::put_number(text, place),
            Self::Text(text) if takes_plain_string && place.is_plain_memory() => place.pointer(text.as_ptr().cast()),
            Self::Text(text) => place.c_str(text),
            Self::List(items) => place.list(items.iter(), Self::to_c),
            Self::Object(members) => place.members(members.iter().map(|(name, member)| (name, member)), Self::to_c),
            Self::Region(region) => place.memory(Memory::mutable(region.layout.ty(), region.view_mut().into_bytes())?),
            Self::Function(function) => place.function(function),
        }
    }
}
