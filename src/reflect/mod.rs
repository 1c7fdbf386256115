//! Asks a type what it is, in C's terms, whether it came from C or from a signature string.
//!
//! Every type, member, argument and enum constant is a [`Reflection`] of one of thirteen kinds.
//! It reads the IR, and builds no tree of its own.
//!
//! ```
//! use sigcall::reflect::What;
//!
//! let point: sigcall::Type = "id:I5u x:Nd y:Nd".parse()?;
//! let y = point.reflect().member("y").unwrap();
//! assert_eq!((y.what(), y.offset()), (What::Field, Some(16)));
//! assert_eq!(y.value_type().unwrap().what(), What::Float);
//! # Ok::<(), sigcall::Error>(())
//! ```

mod attributes;
mod host_data;
mod parts;

use std::fmt;

pub use host_data::HostData;
pub use parts::Key;

use crate::cdecl::Prototype;
use crate::error::Result;
use crate::types::{
    Bits, Constant, Item, Kind, Length, Member, Name, RecordBuilder, RecordKind, Scope, Signature, Storage, TagKind,
    Text, Type,
};

/// The kind of a [`Reflection`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum What {
    /// `void`.
    Void,
    /// An integer or `_Bool`.
    Int,
    /// A floating-point number.
    Float,
    /// An enum.
    Enum,
    /// One of an enum's values, or another constant of a scope.
    Constant,
    /// A pointer, a string behind one, or an untyped address.
    Ptr,
    /// `T&`, or an element with `r` or `o`.
    Ref,
    /// An array, a string in place, a SIMD vector or a complex number.
    Array,
    /// A struct.
    Struct,
    /// A union.
    Union,
    /// A function.
    Func,
    /// A member or an argument.
    Field,
    /// A member that is declared with a width.
    Bitfield,
}

impl What {
    /// Its name in lower case, such as `ptr`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Void => "void",
            Self::Int => "int",
            Self::Float => "float",
            Self::Enum => "enum",
            Self::Constant => "constant",
            Self::Ptr => "ptr",
            Self::Ref => "ref",
            Self::Array => "array",
            Self::Struct => "struct",
            Self::Union => "union",
            Self::Func => "func",
            Self::Field => "field",
            Self::Bitfield => "bitfield",
        }
    }
}

impl fmt::Display for What {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A type, or a member, argument or constant. It is cheap to clone, and outlives its scope.
///
/// An attribute that its kind does not have is `None` or `false`, and a list is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Reflection {
    /// A tag only if it has no definition.
    ty: Type,
    /// A name that the type itself does not know.
    name: Option<Name>,
    role: Role,
}

#[derive(Clone, Debug, PartialEq)]
enum Role {
    Type,
    Function { sym_name: Option<Name> },
    Member { offset: usize, bits: Option<Bits> },
    Transparent { offset: usize },
    Argument { index: usize },
    Constant(Constant),
}

impl Type {
    /// What it is, in C's terms.
    pub fn reflect(&self) -> Reflection {
        Reflection::of(self.clone())
    }
}

impl Signature {
    /// It as a [`What::Func`] with no name.
    pub fn reflect(&self) -> Reflection {
        Reflection::of(Type::function(self.clone()))
    }
}

impl Prototype {
    /// It as a [`What::Func`], with its names.
    pub fn reflect(&self) -> Reflection {
        let role = Role::Function { sym_name: self.link_name.clone() };
        Reflection { ty: Type::function(self.signature.clone()), name: self.name.clone(), role }
    }
}

impl Scope {
    /// The function, constant, typedef or tag called `name`, or the type of that global variable.
    pub fn reflect(&self, name: &str) -> Result<Reflection> {
        let named = |ty, role| Reflection { ty, name: Some(name.into()), role };
        match (self.get(name), self.tag(name)) {
            (Some(Item::Function(function)), _) => {
                let role = Role::Function { sym_name: function.link_name.clone() };
                Ok(named(Type::function(function.ty.clone()), role))
            }
            (Some(Item::Constant(constant)), _) => {
                Ok(named(self.type_of_constant(name)?, Role::Constant(constant.clone())))
            }
            (Some(Item::Global(global)), _) => Ok(global.ty.clone().complete_or_opaque()?.reflect()),
            (Some(Item::Type(ty)), _) | (None, Some(ty)) => Ok(ty.clone().complete_or_opaque()?.reflect()),
            _ => Err(self.missing(name, "type, function, global or constant")),
        }
    }
}

impl Reflection {
    fn of(ty: Type) -> Self {
        let ty = match ty.kind() {
            Kind::Tag(_) => ty.clone().complete().unwrap_or(ty),
            Kind::Text(text @ Text { storage: Storage::Inline { capacity, .. }, count: Some(_), .. }) => {
                counted(text, Length::Fixed(*capacity), &ty).unwrap_or(ty)
            }
            _ => ty,
        };
        Self { ty, name: None, role: Role::Type }
    }

    /// Its kind.
    pub fn what(&self) -> What {
        match (&self.role, self.ty.kind()) {
            (Role::Member { bits: Some(_), .. }, _) => What::Bitfield,
            (Role::Member { .. } | Role::Argument { .. }, _) => What::Field,
            (Role::Constant(_), _) => What::Constant,
            (_, Kind::Void) => What::Void,
            (_, Kind::Int(_)) => What::Int,
            (_, Kind::Float(_)) => What::Float,
            (_, Kind::Enum(_)) => What::Enum,
            (_, Kind::Reference { .. }) => What::Ref,
            (_, Kind::Text(_)) if self.ty.decays() => What::Array,
            (_, Kind::Address(_) | Kind::Pointer(_) | Kind::Text(_)) => What::Ptr,
            (_, Kind::Array(_) | Kind::Vector(_) | Kind::Complex(_)) => What::Array,
            (_, Kind::Record(record)) if record.kind() == RecordKind::Union => What::Union,
            (_, Kind::Record(_) | Kind::BitGroup { .. }) => What::Struct,
            (_, Kind::Function(_)) => What::Func,
            (_, Kind::Tag(tag)) => match tag.kind() {
                TagKind::Struct => What::Struct,
                TagKind::Union => What::Union,
                TagKind::Enum => What::Enum,
            },
        }
    }

    /// The IR's type: the one that is reflected, or that of the member, argument or constant.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// The type, if that is what is reflected.
    fn itself(&self) -> Option<&Type> {
        matches!(self.role, Role::Type | Role::Function { .. } | Role::Transparent { .. }).then_some(&self.ty)
    }

    fn kind(&self) -> Option<&Kind> {
        self.itself().map(Type::kind)
    }
}

/// The struct that C sees in a counted string.
fn counted(text: &Text, length: Length, like: &Type) -> Option<Type> {
    let target = like.target();
    let count = Member::new(Some("count".into()), Type::int(text.count?, target)).ok()?;
    let units = Member::new(Some("units".into()), Type::int(text.unit.int(target), target).array(length).ok()?).ok()?;
    RecordBuilder::structure(target).members([count, units]).build().ok()
}
