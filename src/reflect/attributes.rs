//! What a reflection says about itself.

use super::{Reflection, Role, What};
use crate::target::Convention;
use crate::types::{ByteOrder, Constant, ConventionKeyword, Kind, Length, Qualifiers, Rank, Signature, Type};

impl Reflection {
    /// The tag of a struct, union or enum, or the name of a function, member, argument or constant.
    /// A typedef leaves no trace.
    pub fn name(&self) -> Option<&str> {
        let name = match self.kind() {
            Some(Kind::Record(record)) => record.tag(),
            Some(Kind::Enum(enumeration)) => enumeration.name.as_ref(),
            Some(Kind::Tag(tag)) => Some(tag.name()),
            _ => self.name.as_ref(),
        };
        name.map(|name| &**name)
    }

    /// A function's name in its library, if that is not its declared name.
    pub fn sym_name(&self) -> Option<&str> {
        if let Role::Function { sym_name } = &self.role { sym_name.as_deref() } else { None }
    }

    /// A type's size in bytes. `void`, a function, an opaque tag and an array with no length have none.
    pub fn size(&self) -> Option<usize> {
        match self.kind()? {
            Kind::Void | Kind::Function(_) | Kind::Tag(_) => None,
            Kind::Array(array) if !matches!(array.length, Length::Fixed(_)) => None,
            _ => Some(self.ty.size()),
        }
    }

    /// A type's alignment in bytes. A function and an opaque tag have none.
    pub fn alignment(&self) -> Option<usize> {
        (!matches!(self.kind()?, Kind::Function(_) | Kind::Tag(_))).then(|| self.ty.align())
    }

    /// The byte where a member starts in its struct or union, or an argument's index.
    pub fn offset(&self) -> Option<usize> {
        match self.role {
            Role::Member { offset, .. } | Role::Transparent { offset } | Role::Argument { index: offset } => {
                Some(offset)
            }
            _ => None,
        }
    }

    /// The bit where a member starts in its struct or union.
    pub fn bit_offset(&self) -> Option<u128> {
        match self.role {
            Role::Member { offset, bits: Some(bits) } => Some(8 * offset as u128 + u128::from(bits.skip)),
            Role::Member { offset, .. } | Role::Transparent { offset } => Some(8 * offset as u128),
            _ => None,
        }
    }

    /// A bitfield's width.
    pub fn bit_size(&self) -> Option<usize> {
        if let Role::Member { bits, .. } = self.role { bits.map(|bits| bits.width.into()) } else { None }
    }

    /// How many elements an array has, if that is fixed.
    pub fn length(&self) -> Option<usize> {
        match self.kind()? {
            Kind::Array(array) | Kind::Vector(array) => match array.length {
                Length::Fixed(length) => Some(length),
                _ => None,
            },
            _ if self.what() == What::Array => Some(self.ty.size() / self.element_type()?.size()?),
            _ => None,
        }
    }

    /// As in C, an array has the qualifiers of its elements.
    fn qualifiers(&self) -> Qualifiers {
        let mut ty = self.itself();
        while let Some(Kind::Array(array)) = ty.map(Type::kind) {
            ty = Some(&array.element);
        }
        ty.map(Type::qualifiers).unwrap_or_default()
    }

    /// Whether the type is `const`. For a pointer that is the pointer itself, and not what it points to.
    pub fn is_const(&self) -> bool {
        self.qualifiers().is_const
    }

    /// Whether the type is `volatile`.
    pub fn is_volatile(&self) -> bool {
        self.qualifiers().is_volatile
    }

    /// Whether the type is `_Atomic`.
    pub fn is_atomic(&self) -> bool {
        self.qualifiers().is_atomic
    }

    /// Whether it is `_Bool`.
    pub fn is_bool(&self) -> bool {
        matches!(self.kind(), Some(Kind::Int(int)) if int.rank == Rank::Bool)
    }

    /// Whether it is an unsigned integer.
    pub fn is_unsigned(&self) -> bool {
        matches!(self.kind(), Some(Kind::Int(int)) if !int.signed)
    }

    /// Whether it is an integer that is declared with `long`. That does not tell its size.
    pub fn is_long(&self) -> bool {
        matches!(self.kind(), Some(Kind::Int(int)) if matches!(int.rank, Rank::Long | Rank::LongLong))
    }

    /// The byte order of a number or untyped address, if it is declared with one.
    pub fn byte_order(&self) -> Option<ByteOrder> {
        let order = match self.kind()? {
            Kind::Float(float) | Kind::Complex(float) => float.order,
            Kind::Address(address) => address.order,
            _ => self.ty.as_int()?.order,
        };
        (order != ByteOrder::Native).then_some(order)
    }

    /// Whether it is a `T[?]`, or a struct that ends in one.
    pub fn is_vla(&self) -> bool {
        let mut last = self.itself();
        while let Some(Kind::Record(record)) = last.map(Type::kind) {
            last = record.members().last().map(|member| member.ty());
        }
        matches!(last.map(Type::kind), Some(Kind::Array(array)) if array.length == Length::Variable)
    }

    /// Whether it is a struct or union that is a member with no name, whose own members count as its parent's.
    pub fn is_transparent(&self) -> bool {
        matches!(self.role, Role::Transparent { .. })
    }

    /// Whether it is a struct, union or enum that has no definition.
    pub fn is_opaque(&self) -> bool {
        matches!(self.kind(), Some(Kind::Tag(_)))
    }

    /// Whether it is a SIMD vector.
    pub fn is_vector(&self) -> bool {
        matches!(self.kind(), Some(Kind::Vector(_)))
    }

    /// Whether it is a complex number, which is an array of two floats.
    pub fn is_complex(&self) -> bool {
        matches!(self.kind(), Some(Kind::Complex(_)))
    }

    /// A constant's value.
    pub fn constant(&self) -> Option<&Constant> {
        if let Role::Constant(constant) = &self.role { Some(constant) } else { None }
    }

    /// A function's signature.
    pub fn signature(&self) -> Option<&Signature> {
        if let Kind::Function(signature) = self.kind()? { Some(signature) } else { None }
    }

    /// How many arguments a function has before any `...`.
    pub fn nargs(&self) -> Option<usize> {
        self.signature().map(|signature| signature.fixed_params().unwrap_or(signature.params().len()))
    }

    /// Whether it is a function with `...`.
    pub fn is_vararg(&self) -> bool {
        self.signature().is_some_and(|signature| signature.fixed_params().is_some())
    }

    /// Whether it is a function with the `sseregparm` attribute.
    pub fn has_sse_reg_params(&self) -> bool {
        self.signature().is_some_and(Signature::has_sse_reg_params)
    }

    /// The keyword that a function is declared with, such as `__stdcall`. It changes no 64-bit call.
    pub fn convention(&self) -> Option<ConventionKeyword> {
        self.signature().map(Signature::convention_keyword)
    }

    /// The convention that a function is really called by.
    pub fn abi(&self) -> Option<Convention> {
        self.signature()?.convention()
    }
}
