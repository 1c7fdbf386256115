//! Types, their layouts and their reflection.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use super::scope::{parse_in, sigcall_scope};
use super::signature::sigcall_signature;
use super::status::{c_string, sigcall_status};
use super::{answer, free, given, new_handle, text_at};
use crate::error::{Error, Result, error};
use crate::frame::Builder;
use crate::reflect::{Reflection, What};
use crate::types::{ByteOrder, Constant, Scope};
use crate::view::Layout;

/// A type with its layout, or a member, argument or constant.
pub struct sigcall_type {
    pub(super) reflection: Reflection,
    // Strings that C is lent, made when it first asks.
    names: OnceLock<[Option<CString>; 4]>,
    spelling: OnceLock<CString>,
    constant_text: OnceLock<Vec<u8>>,
}

impl From<Reflection> for sigcall_type {
    fn from(reflection: Reflection) -> Self {
        Self { reflection, names: OnceLock::new(), spelling: OnceLock::new(), constant_text: OnceLock::new() }
    }
}

/// What a `sigcall_type` is.
#[repr(C)]
pub enum sigcall_kind {
    SIGCALL_KIND_VOID = 0,
    /// An integer or `_Bool`.
    SIGCALL_KIND_INT = 1,
    SIGCALL_KIND_FLOAT = 2,
    SIGCALL_KIND_ENUM = 3,
    /// One of an enum's values, or another constant of a scope.
    SIGCALL_KIND_CONSTANT = 4,
    SIGCALL_KIND_PTR = 5,
    /// An element with `r` or `o`.
    SIGCALL_KIND_REF = 6,
    /// An array, a string in place, a SIMD vector or a complex number.
    SIGCALL_KIND_ARRAY = 7,
    SIGCALL_KIND_STRUCT = 8,
    SIGCALL_KIND_UNION = 9,
    SIGCALL_KIND_FUNC = 10,
    /// A member or an argument.
    SIGCALL_KIND_FIELD = 11,
    SIGCALL_KIND_BITFIELD = 12,
}

impl From<What> for sigcall_kind {
    fn from(what: What) -> Self {
        match what {
            What::Void => Self::SIGCALL_KIND_VOID,
            What::Int => Self::SIGCALL_KIND_INT,
            What::Float => Self::SIGCALL_KIND_FLOAT,
            What::Enum => Self::SIGCALL_KIND_ENUM,
            What::Constant => Self::SIGCALL_KIND_CONSTANT,
            What::Ptr => Self::SIGCALL_KIND_PTR,
            What::Ref => Self::SIGCALL_KIND_REF,
            What::Array => Self::SIGCALL_KIND_ARRAY,
            What::Struct => Self::SIGCALL_KIND_STRUCT,
            What::Union => Self::SIGCALL_KIND_UNION,
            What::Func => Self::SIGCALL_KIND_FUNC,
            What::Field => Self::SIGCALL_KIND_FIELD,
            What::Bitfield => Self::SIGCALL_KIND_BITFIELD,
        }
    }
}

/// What `sigcall_type_describe` tells. An attribute that the kind lacks is NULL, `SIGCALL_NONE` or
/// false. Its strings last as long as the handle.
#[repr(C)]
pub struct sigcall_type_info {
    pub kind: sigcall_kind,
    /// A tag, or the name of a function, member, argument or constant.
    pub name: *const c_char,
    /// A function's name in its library, if that is not its declared name.
    pub sym_name: *const c_char,
    /// The keyword that a function is declared with, such as "cdecl".
    pub convention: *const c_char,
    /// The convention that a function is really called by, such as "sysv64".
    pub abi: *const c_char,
    /// A type's `sizeof`.
    pub size: usize,
    /// A type's `_Alignof`.
    pub alignment: usize,
    /// The byte where a member starts, or an argument's index.
    pub offset: usize,
    /// How many bits of that byte lie before a bitfield.
    pub bit_skip: usize,
    /// A bitfield's width.
    pub bit_size: usize,
    /// How many elements an array has, if that is fixed.
    pub length: usize,
    /// How many arguments a function has before any `...`.
    pub nargs: usize,
    /// How many members, arguments or enum values `sigcall_type_part` can give. It may be 0.
    pub parts: usize,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_atomic: bool,
    pub is_bool: bool,
    pub is_unsigned: bool,
    /// It is declared with `long`.
    pub is_long: bool,
    /// It is declared with `n`.
    pub is_big_endian: bool,
    /// It is declared with `v`.
    pub is_little_endian: bool,
    /// It is, or ends in, a `T[?]`.
    pub is_vla: bool,
    /// It is a struct or union with no name, whose members count as its parent's.
    pub is_transparent: bool,
    /// It is a struct, union or enum with no definition.
    pub is_opaque: bool,
    pub is_vector: bool,
    pub is_complex: bool,
    pub is_vararg: bool,
    pub has_sse_reg_params: bool,
}

/// Which member of a `sigcall_constant` holds its value.
#[repr(C)]
pub enum sigcall_constant_kind {
    /// `integer`.
    SIGCALL_CONSTANT_INT = 0,
    /// `unsigned_integer`, for one above `INT64_MAX`.
    SIGCALL_CONSTANT_UINT = 1,
    /// `real`.
    SIGCALL_CONSTANT_FLOAT = 2,
    /// `text` and `length`.
    SIGCALL_CONSTANT_TEXT = 3,
    /// `unsigned_integer`, for an integer that is cast to a pointer.
    SIGCALL_CONSTANT_ADDRESS = 4,
}

/// The value of an enum's constant or a `#define`.
#[repr(C)]
pub struct sigcall_constant {
    pub kind: sigcall_constant_kind,
    pub integer: i64,
    pub unsigned_integer: u64,
    pub real: f64,
    /// It ends in a NUL, which `length` does not count, and lasts as long as the handle.
    pub text: *const c_char,
    pub length: usize,
}

fn reflection(handle: Option<&sigcall_type>) -> Result<&Reflection> {
    Ok(&given(handle, "type")?.reflection)
}

fn lacks(reflection: &Reflection, what: std::fmt::Arguments) -> Error {
    error!(NotFound, "this {} has no {what}", reflection.what())
}

fn part_count(whole: &Reflection) -> usize {
    whole.members().len() + whole.arguments().len() + whole.values().len()
}

/// Reads a layout such as "id:I5un x:Nd y:Nd". `scope` gives the target and `$name`, and may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_type_parse(
    scope: Option<&sigcall_scope>,
    text: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_type>>,
) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    new_handle(out, || Ok(unsafe { parse_in(scope, text, Scope::parse_type) }?.reflect().into()))
}

/// Reads a C type name such as "struct tm" or "int (*)[4]". `scope` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_type_parse_c(
    scope: Option<&sigcall_scope>,
    text: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_type>>,
) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    new_handle(out, || Ok(unsafe { parse_in(scope, text, Scope::parse_c_type) }?.reflect().into()))
}

/// The function, constant, typedef or tag that `scope` declares as `name`, or the type of that global.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_type_declared(
    scope: Option<&sigcall_scope>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_type>>,
) -> sigcall_status {
    // SAFETY: C passes NULL or a string.
    new_handle(out, || Ok(given(scope, "scope")?.0.reflect(unsafe { text_at(name, "name") }?)?.into()))
}

/// A signature as a `SIGCALL_KIND_FUNC`.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_type_of_signature(
    signature: Option<&sigcall_signature>,
    out: Option<&mut MaybeUninit<*mut sigcall_type>>,
) -> sigcall_status {
    new_handle(out, || Ok(given(signature, "signature")?.signature().reflect().into()))
}

/// Prepares the signature of a function or of a pointer to one, such as a parameter that takes a callback.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_type_signature(
    r#type: Option<&sigcall_type>,
    out: Option<&mut MaybeUninit<*mut sigcall_signature>>,
) -> sigcall_status {
    new_handle(out, || {
        let own = reflection(r#type)?.ty().reflect();
        let function = own.element_type().filter(|_| own.what() == What::Ptr).unwrap_or_else(|| own.clone());
        let signature = function.signature().ok_or_else(|| lacks(&own, format_args!("signature")))?;
        sigcall_signature::new(signature.clone(), &Builder::default())
    })
}

/// Tells its kind, its layout and its other attributes.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_type_describe(
    r#type: Option<&sigcall_type>,
    out: Option<&mut MaybeUninit<sigcall_type_info>>,
) -> sigcall_status {
    answer(out, || {
        let sigcall_type { reflection: it, names, .. } = given(r#type, "type")?;
        let names = names.get_or_init(|| {
            let (convention, abi) = (it.convention().map(|keyword| keyword.name()), it.abi().map(|abi| abi.name()));
            [it.name(), it.sym_name(), convention, abi].map(|name| name.map(c_string))
        });
        let [name, sym_name, convention, abi] =
            names.each_ref().map(|name| name.as_ref().map_or(std::ptr::null(), |name| name.as_ptr()));
        let or_none = |number: Option<usize>| number.unwrap_or(usize::MAX);
        Ok(sigcall_type_info {
            kind: it.what().into(),
            name,
            sym_name,
            convention,
            abi,
            size: or_none(it.size()),
            alignment: or_none(it.alignment()),
            offset: or_none(it.offset()),
            bit_skip: or_none(it.bit_size().and(it.bit_offset()).map(|bit| (bit % 8) as usize)),
            bit_size: or_none(it.bit_size()),
            length: or_none(it.length()),
            nargs: or_none(it.nargs()),
            parts: part_count(it),
            is_const: it.is_const(),
            is_volatile: it.is_volatile(),
            is_atomic: it.is_atomic(),
            is_bool: it.is_bool(),
            is_unsigned: it.is_unsigned(),
            is_long: it.is_long(),
            is_big_endian: it.byte_order() == Some(ByteOrder::Big),
            is_little_endian: it.byte_order() == Some(ByteOrder::Little),
            is_vla: it.is_vla(),
            is_transparent: it.is_transparent(),
            is_opaque: it.is_opaque(),
            is_vector: it.is_vector(),
            is_complex: it.is_complex(),
            is_vararg: it.is_vararg(),
            has_sse_reg_params: it.has_sse_reg_params(),
        })
    })
}

/// The canonical spelling of its type, which lasts as long as the handle.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_type_text(
    r#type: Option<&sigcall_type>,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> sigcall_status {
    answer(out, || {
        let sigcall_type { reflection, spelling, .. } = given(r#type, "type")?;
        Ok(spelling.get_or_init(|| c_string(&reflection.ty().to_string())).as_ptr())
    })
}

/// The bytes that a value takes when the flexible array that it ends in has `length` elements.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_type_size_with_length(
    r#type: Option<&sigcall_type>,
    length: usize,
    out: Option<&mut MaybeUninit<usize>>,
) -> sigcall_status {
    answer(out, || Layout::new(reflection(r#type)?.ty())?.size_with_length(length))
}

/// A member of a struct or union, an argument of a function or a value of an enum, by its index.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_type_part(
    r#type: Option<&sigcall_type>,
    index: usize,
    out: Option<&mut MaybeUninit<*mut sigcall_type>>,
) -> sigcall_status {
    new_handle(out, || {
        let whole = reflection(r#type)?;
        let part = whole.member(index).or_else(|| whole.argument(index)).or_else(|| whole.value(index));
        Ok(part.ok_or_else(|| error!(Bounds, "index {index} is past the end of {} parts", part_count(whole)))?.into())
    })
}

/// The same by name. As in C, it also looks in transparent members, and counts offsets from the whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_type_find(
    r#type: Option<&sigcall_type>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_type>>,
) -> sigcall_status {
    new_handle(out, || {
        // SAFETY: C passes NULL or a string.
        let (whole, name) = (reflection(r#type)?, unsafe { text_at(name, "name") }?);
        let part = whole.find(name).or_else(|| whole.argument(name)).or_else(|| whole.value(name));
        Ok(part.ok_or_else(|| lacks(whole, format_args!("part called `{name}`")))?.into())
    })
}

/// The one type that it leads to: what a pointer points to, an array's element, a function's
/// result, the integer that stores an enum, or the type of a member, argument or constant.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_type_inner(
    r#type: Option<&sigcall_type>,
    out: Option<&mut MaybeUninit<*mut sigcall_type>>,
) -> sigcall_status {
    new_handle(out, || {
        let outer = reflection(r#type)?;
        let inner = outer.element_type().or_else(|| outer.return_type()).or_else(|| outer.value_type());
        Ok(inner.ok_or_else(|| lacks(outer, format_args!("inner type")))?.into())
    })
}

/// The value of a `SIGCALL_KIND_CONSTANT`. One that no member can hold exactly is an error.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_type_constant(
    r#type: Option<&sigcall_type>,
    out: Option<&mut MaybeUninit<sigcall_constant>>,
) -> sigcall_status {
    use sigcall_constant_kind::*;
    answer(out, || {
        let sigcall_type { reflection, constant_text, .. } = given(r#type, "type")?;
        let of = |kind| sigcall_constant {
            kind,
            integer: 0,
            unsigned_integer: 0,
            real: 0.0,
            text: std::ptr::null(),
            length: 0,
        };
        let too_wide = || error!(Value, "the constant takes more than 64 bits");
        Ok(match reflection.constant().ok_or_else(|| lacks(reflection, format_args!("constant value")))? {
            &Constant::Int(n) => match (n.try_into(), n.try_into()) {
                (Ok(integer), _) => sigcall_constant { integer, ..of(SIGCALL_CONSTANT_INT) },
                (_, Ok(unsigned_integer)) => sigcall_constant { unsigned_integer, ..of(SIGCALL_CONSTANT_UINT) },
                _ => return Err(too_wide()),
            },
            &Constant::Float(real) => sigcall_constant { real, ..of(SIGCALL_CONSTANT_FLOAT) },
            &Constant::Address(unsigned_integer) => {
                sigcall_constant { unsigned_integer, ..of(SIGCALL_CONSTANT_ADDRESS) }
            }
            Constant::Text(text) => {
                let terminated = constant_text.get_or_init(|| [text, &[0][..]].concat());
                sigcall_constant { text: terminated.as_ptr().cast(), length: text.len(), ..of(SIGCALL_CONSTANT_TEXT) }
            }
            Constant::WideFloat(_) => return Err(too_wide()),
        })
    })
}

/// Frees the handle.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_type_free(r#type: Option<Box<sigcall_type>>) {
    free(r#type);
}
