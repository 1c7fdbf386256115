//! A small dynamic runtime: its values, and its FFI as one would write it on libffi.
//!
//! It does what a checked call does: it checks each value against the signature, makes terminated
//! copies of strings, builds the values that come back, and prepares a cif for each variadic call.
//! Like a checked call, it allocates only for results and for long strings.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_void};
use std::mem::MaybeUninit;

use libffi::middle::{Cif, Type as Ffi};
use libffi::raw;
use sigcall::types::{Kind, Rank};
use sigcall::value::{Names, Place};
use sigcall::{FromC, Function, Result, Signature, ToC, Type, Value};
use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq)]
pub enum Dynamic<'a> {
    Nil,
    Int(i64),
    Real(f64),
    Address(usize),
    Text(Cow<'a, [u8]>),
    Bytes(Vec<u8>),
    List(Vec<Self>),
    Table(Vec<(String, Self)>),
}

impl Dynamic<'_> {
    /// The same value. Without `names`, a struct is a list, as it is in a result.
    pub fn of(value: &Value, names: bool) -> Self {
        let part = |value| Self::of(value, names);
        match value {
            Value::Void | Value::Null => Self::Nil,
            Value::Float(x) => Self::Real(*x),
            Value::Pointer(address) => Self::Address(*address),
            Value::Text(text) => Self::Text(text.to_vec().into()),
            Value::Bytes(bytes) if names => Self::Bytes(bytes.to_vec()),
            Value::Bytes(bytes) => Self::List(bytes.iter().map(|&byte| Self::Int(byte.into())).collect()),
            Value::List(items) => Self::List(items.iter().map(part).collect()),
            Value::Record(all) if names => Self::Table(all.iter().map(|(name, it)| (name.into(), part(it))).collect()),
            Value::Record(members) => Self::List(members.values().map(part).collect()),
            _ => Self::Int(value.as_i64().expect("the runtime has a form for each value here")),
        }
    }
}

impl ToC for Dynamic<'_> {
    #[inline]
    fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
        match self {
            Self::Nil => place.null(),
            Self::Int(n) => place.int(*n),
            Self::Real(x) => place.float(*x),
            Self::Address(address) => place.pointer(*address as _),
            Self::Text(text) => place.text(text),
            Self::Bytes(bytes) => place.borrowed_bytes(bytes),
            Self::List(items) => place.list(items.iter(), Self::to_c),
            Self::Table(members) => place.members(members.iter().map(|(name, value)| (name, value)), Self::to_c),
        }
    }
}

impl<'a> FromC<'a> for Dynamic<'a> {
    fn null() -> Result<Self> {
        Ok(Self::Nil)
    }

    fn int(n: i64) -> Result<Self> {
        Ok(Self::Int(n))
    }

    fn float(x: f64) -> Result<Self> {
        Ok(Self::Real(x))
    }

    fn pointer(address: *mut c_void) -> Result<Self> {
        Ok(Self::Address(address as usize))
    }

    fn text(text: Cow<'_, [u8]>) -> Result<Self> {
        Ok(Self::Text(text.into_owned().into()))
    }

    fn borrowed_text(text: &'a [u8]) -> Result<Self> {
        Ok(Self::Text(text.into()))
    }

    fn list(items: Vec<Self>) -> Result<Self> {
        Ok(Self::List(items))
    }

    fn record(_: Names<'_>, values: Vec<Self>) -> Result<Self> {
        Ok(Self::List(values))
    }
}

/// A C type, as the runtime keeps it.
enum Form {
    Void,
    Int {
        size: usize,
        low: i64,
        high: i64,
    },
    Single,
    Double,
    Address,
    Text,
    /// A struct or an array: the name, offset and form of each part.
    Parts(Vec<(String, usize, Form)>),
    Reference {
        to: Box<Form>,
        size: usize,
        output_only: bool,
    },
}

impl Form {
    fn of(ty: &Type) -> Self {
        let size = ty.size();
        match ty.kind() {
            Kind::Void => Self::Void,
            Kind::Int(int) if int.rank == Rank::Bool => Self::Int { size, low: 0, high: 1 },
            Kind::Int(int) if int.signed => {
                Self::Int { size, low: i64::MIN >> (64 - 8 * size), high: i64::MAX >> (64 - 8 * size) }
            }
            Kind::Int(_) => Self::Int { size, low: 0, high: (u64::MAX >> (64 - 8 * size)) as i64 & i64::MAX },
            Kind::Float(_) if size == 4 => Self::Single,
            Kind::Float(_) => Self::Double,
            Kind::Address(_) | Kind::Pointer(_) => Self::Address,
            Kind::Text(_) => Self::Text,
            Kind::Reference { to, output_only } => {
                Self::Reference { to: Box::new(Self::of(to)), size: to.size(), output_only: *output_only }
            }
            Kind::Record(record) => Self::Parts(Vec::from_iter(
                record
                    .members()
                    .iter()
                    .map(|it| (it.name().map_or("", |name| name).into(), it.offset(), Self::of(it.ty()))),
            )),
            Kind::Array(array) => Self::Parts(Vec::from_iter(
                (0..size).step_by(array.element.size()).map(|at| (String::new(), at, Self::of(&array.element))),
            )),
            _ => panic!("the runtime has no form for `{ty}`"),
        }
    }

    fn ffi(&self) -> Ffi {
        match self {
            Self::Void => Ffi::void(),
            Self::Int { size, low: 0, .. } => [Ffi::u8, Ffi::u16, Ffi::u32, Ffi::u64][size.ilog2() as usize](),
            Self::Int { size, .. } => [Ffi::i8, Ffi::i16, Ffi::i32, Ffi::i64][size.ilog2() as usize](),
            Self::Single => Ffi::f32(),
            Self::Double => Ffi::f64(),
            Self::Address | Self::Text | Self::Reference { .. } => Ffi::pointer(),
            Self::Parts(parts) => Ffi::structure(parts.iter().map(|(_, _, form)| form.ffi())),
        }
    }

    /// Gives `None` if the value does not fit.
    #[inline(always)]
    unsafe fn write(&self, value: &Dynamic, to: *mut u8, scratch: &mut Scratch) -> Option<()> {
        unsafe {
            match (self, value) {
                (&Self::Int { size, low, high }, &Dynamic::Int(n)) if (low..=high).contains(&n) => match size {
                    4 => to.cast::<i32>().write(n as _),
                    8 => to.cast::<i64>().write(n),
                    2 => to.cast::<i16>().write(n as _),
                    _ => to.write(n as _),
                },
                (Self::Double, &Dynamic::Real(x)) => to.cast::<f64>().write(x),
                (Self::Single, &Dynamic::Real(x)) => to.cast::<f32>().write(x as f32),
                (Self::Address, &Dynamic::Address(address)) => to.cast::<usize>().write(address),
                _ => return self.write_other(value, to, scratch),
            }
        }
        Some(())
    }

    unsafe fn write_other(&self, value: &Dynamic, to: *mut u8, scratch: &mut Scratch) -> Option<()> {
        unsafe {
            let pointer = match (self, value) {
                (Self::Address | Self::Text, Dynamic::Nil) => std::ptr::null(),
                (Self::Address, Dynamic::Bytes(bytes)) => bytes.as_ptr(),
                (Self::Text, Dynamic::Text(text)) => scratch.terminated(text)?,
                (Self::Reference { to, size, .. }, _) => {
                    let place = scratch.take(*size);
                    to.write(value, place, scratch).map(|()| place)?
                }
                (Self::Parts(parts), Dynamic::List(items)) if items.len() == parts.len() => {
                    let mut pairs = parts.iter().zip(items);
                    return pairs.try_for_each(|((_, at, form), item)| form.write(item, to.add(*at), scratch));
                }
                (Self::Parts(parts), Dynamic::Table(members)) if members.len() == parts.len() => {
                    return parts.iter().try_for_each(|(name, at, form)| {
                        form.write(&members.iter().find(|member| member.0 == *name)?.1, to.add(*at), scratch)
                    });
                }
                _ => return None,
            };
            to.cast::<*const u8>().write(pointer);
        }
        Some(())
    }

    #[inline(always)]
    unsafe fn read<'a>(&self, from: *const u8, borrows: bool) -> Dynamic<'a> {
        unsafe {
            match *self {
                Self::Void => Dynamic::Nil,
                Self::Int { size, low, high } => {
                    let n = match size {
                        4 => from.cast::<i32>().read().into(),
                        8 => from.cast::<i64>().read(),
                        2 => from.cast::<i16>().read().into(),
                        _ => from.cast::<i8>().read().into(),
                    };
                    Dynamic::Int(if low == 0 { n & high } else { n })
                }
                Self::Single => Dynamic::Real(from.cast::<f32>().read().into()),
                Self::Double => Dynamic::Real(from.cast::<f64>().read()),
                _ => self.read_other(from, borrows),
            }
        }
    }

    unsafe fn read_other<'a>(&self, from: *const u8, borrows: bool) -> Dynamic<'a> {
        unsafe {
            if let Self::Parts(parts) = self {
                return Dynamic::List(parts.iter().map(|(_, at, form)| form.read(from.add(*at), borrows)).collect());
            }
            let pointer = from.cast::<*const u8>().read();
            let text = || CStr::from_ptr(pointer.cast()).to_bytes();
            match self {
                _ if pointer.is_null() => Dynamic::Nil,
                Self::Text => Dynamic::Text(if borrows { text().into() } else { text().to_vec().into() }),
                Self::Reference { to, .. } => to.read(pointer, false),
                _ => Dynamic::Address(pointer as usize),
            }
        }
    }
}

/// The temporaries of one call.
struct Scratch<'s> {
    room: &'s mut [MaybeUninit<u64>],
    long_strings: Vec<CString>,
}

impl Scratch<'_> {
    #[inline(always)]
    fn take(&mut self, size: usize) -> *mut u8 {
        self.room.split_off_mut(..size.div_ceil(8)).expect("these calls are small").as_mut_ptr().cast()
    }

    fn terminated(&mut self, text: &[u8]) -> Option<*const u8> {
        if text.len() > 256 {
            self.long_strings.push(CString::new(text).ok()?);
            return Some(self.long_strings.last()?.as_ptr().cast());
        }
        let copy = self.take(text.len() + 1);
        unsafe {
            copy.copy_from_nonoverlapping(text.as_ptr(), text.len());
            copy.add(text.len()).write(0);
        }
        (!text.contains(&0)).then_some(copy)
    }
}

/// A signature, prepared for libffi.
pub struct Foreign {
    pub cif: Cif,
    params: Vec<(Form, usize)>,
    result: Form,
    is_variadic: bool,
    has_outputs: bool,
}

// SAFETY: nothing changes a cif once it is prepared.
unsafe impl Sync for Foreign {}

impl Foreign {
    pub fn new(signature: &Signature) -> Self {
        let params = Vec::from_iter(signature.params().iter().map(|it| (Form::of(it.ty()), it.ty().size())));
        let result = Form::of(signature.result());
        Self {
            cif: Cif::new(params.iter().map(|(form, _)| form.ffi()), result.ffi()),
            is_variadic: signature.variadic() == sigcall::types::Variadic::Open,
            has_outputs: params.iter().any(|(form, _)| matches!(form, Form::Reference { .. })),
            params,
            result,
        }
    }

    pub unsafe fn call<'a>(
        &self,
        function: &Function,
        arguments: &[Dynamic],
        outputs: &mut Vec<Dynamic<'a>>,
    ) -> Option<Dynamic<'a>> {
        const MOST: usize = 32;
        let (mut room, mut result) = ([MaybeUninit::uninit(); 256], MaybeUninit::<[u128; 16]>::uninit());
        let (mut pointers, mut values) = ([MaybeUninit::<*mut u8>::uninit(); MOST], arguments.iter());
        let scratch = &mut Scratch { room: &mut room, long_strings: Vec::new() };
        let (mut variadic, mut types) = (MaybeUninit::uninit(), [MaybeUninit::uninit(); MOST]);
        let mut cif = self.cif.as_raw_ptr();
        unsafe {
            for ((form, size), pointer) in self.params.iter().zip(&mut pointers) {
                let slot = *pointer.write(scratch.take(*size));
                if let Form::Reference { size, output_only: true, .. } = *form {
                    let place = scratch.take(size);
                    place.write_bytes(0, size);
                    slot.cast::<*mut u8>().write(place);
                } else {
                    form.write(values.next()?, slot, scratch)?;
                }
            }
            if self.is_variadic {
                let (fixed, all) = (self.params.len(), self.params.len() + values.len());
                (0..fixed).for_each(|index| _ = types[index].write(*(*cif).arg_types.add(index)));
                for (index, value) in (fixed..).zip(&mut values) {
                    let (form, ty) = match value {
                        Dynamic::Int(_) => {
                            (&Form::Int { size: 8, low: i64::MIN, high: i64::MAX }, &raw mut raw::ffi_type_sint64)
                        }
                        Dynamic::Real(_) => (&Form::Double, &raw mut raw::ffi_type_double),
                        Dynamic::Text(_) => (&Form::Text, &raw mut raw::ffi_type_pointer),
                        _ => (&Form::Address, &raw mut raw::ffi_type_pointer),
                    };
                    types[index].write(ty);
                    form.write(value, *pointers[index].write(scratch.take(8)), scratch)?;
                }
                let (abi, result, types) = ((*cif).abi, (*cif).rtype, types.as_mut_ptr().cast());
                cif = variadic.as_mut_ptr();
                assert_eq!(raw::ffi_prep_cif_var(cif, abi, fixed as _, all as _, result, types), 0);
            }
            values.next().is_none().then_some(())?;
            let code = std::mem::transmute::<*const c_void, Option<unsafe extern "C" fn()>>(function.address());
            raw::ffi_call(cif, code, result.as_mut_ptr().cast(), pointers.as_mut_ptr().cast());
            if self.has_outputs {
                for ((form, _), pointer) in self.params.iter().zip(&pointers) {
                    if let Form::Reference { .. } = form {
                        outputs.push(form.read(pointer.assume_init(), false));
                    }
                }
            }
            Some(self.result.read(result.as_ptr().cast(), false))
        }
    }

    /// The work of a libffi closure that runs one of the runtime's functions.
    #[inline(always)]
    pub unsafe fn receive(
        &self,
        arguments: *const *const c_void,
        result: *mut u8,
        function: impl for<'a> Fn(&[Dynamic<'a>]) -> Dynamic<'a>,
    ) {
        let mut values = SmallVec::<[Dynamic; 8]>::new();
        unsafe {
            for (index, (form, _)) in self.params.iter().enumerate() {
                values.push(form.read(arguments.add(index).read().cast(), true));
            }
            let scratch = &mut Scratch { room: &mut [], long_strings: Vec::new() };
            self.result.write(&function(&values), result, scratch).expect("the result fits");
        }
    }
}
