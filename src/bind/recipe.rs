//! What one bound function is: the original, its values, and the signature that is left.

use std::sync::Arc;

use crate::abi::{Shape, Slot};
use crate::error::{Error, Result, error};
use crate::frame::Builder;
use crate::frame::shortcuts::Binding;
use crate::function::{Function, Presets, extra_types, listed};
use crate::target::Target;
use crate::types::{Address, Kind, Param, Role, Signature, Storage, Text, Type, Variadic};
use crate::value::{Temporaries, Value, is_reusable};

/// How one parameter of the original gets its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    /// From the next parameter of the bound function.
    Passed,
    /// From the frame of constants.
    Constant,
    /// From its preset values, converted for each call.
    Fresh,
    Context,
}

pub struct Recipe {
    /// What the constants point to. They point into the presets too, so those are dropped later.
    _memory: Temporaries<'static>,
    copies: Copies,
    pub constants: Box<[u8]>,
    pub presets: Arc<Presets>,
    pub fills: Box<[Fill]>,
    pub inner: Shape,
    pub outer: Shape,
    pub void: Type,
    /// Whether a call makes copies, and has a way to give back an address within one.
    pub may_point_into_copies: bool,
}

/// Copies of bound views, which later binds share.
type Copies = Vec<Arc<Temporaries<'static>>>;

type Values = Option<Box<[Value<'static>]>>;

fn role_of(param: &Param) -> Option<Role> {
    if let Kind::Address(Address { role, .. }) = param.ty().kind() { Some(*role) } else { None }
}

impl Recipe {
    pub fn new(function: &Function, given: &[Option<Value>]) -> Result<Self> {
        let function = with_extras_listed(function, given)?;
        if given.len() != function.signature().value_count() {
            return Err(function.wrong_count(given.len()));
        }
        let earlier = super::recipe_of(&function);
        let original = earlier.map_or(&function, |earlier| &earlier.presets.function).clone();
        let (inner, params) = (original.shape(), original.signature().params());
        let mut constants: Box<[u8]> = vec![0; inner.frame_size()].into();
        let (mut memory, mut copies) =
            (Temporaries::lasting(), earlier.map(|earlier| earlier.copies.clone()).unwrap_or_default());
        let (mut presets, mut fills, mut position) = (Vec::<Values>::new(), Vec::new(), 0);
        for (index, (param, slot)) in params.iter().zip(inner.arguments()).enumerate() {
            let first = position;
            let place = |error: Error| error.within(format_args!("argument {}", first + 1));
            let at = constants[slot.offset..].as_mut_ptr();
            let values = match (earlier.and_then(|earlier| earlier.presets.values[index].as_ref()), role_of(param)) {
                (Some(values), _) => Some(values.clone()),
                (_, Some(Role::Null | Role::Context)) => Some(Box::default()),
                _ => {
                    position += param.value_count();
                    owned(param, slot, &given[first..position], &mut copies).map_err(place)?
                }
            };
            fills.push(match &values {
                None => Fill::Passed,
                Some(_) if role_of(param) == Some(Role::Context) => Fill::Context,
                Some(values) if is_reusable(param.ty()) || is_only_an_address(param, values) => {
                    // SAFETY: that is this parameter's slot. The values are boxed, and kept with the constants.
                    unsafe { memory.write_argument(param.ty(), &slot.ty, at, values) }.map_err(place)?;
                    Fill::Constant
                }
                Some(_) => Fill::Fresh,
            });
            presets.push(values);
        }
        let (outer, void) = (Shape::new(&remainder(original.signature(), &fills)?)?, Type::void(Target::HOST));
        let presets = Arc::new(Presets { function: original.clone(), values: presets.into() });
        let may_point_into_copies = fills.contains(&Fill::Fresh) && gives_addresses(outer.signature());
        let fills = fills.into();
        Ok(Self { _memory: memory, copies, constants, presets, fills, inner, outer, void, may_point_into_copies })
    }

    pub fn builder(&self) -> &Builder {
        self.presets.function.builder()
    }

    /// Whether a stub can do it: nothing is converted for each call, not even by a promotion.
    pub fn is_constant(&self) -> bool {
        let passed = self.inner.arguments().iter().zip(&self.fills).filter(|(_, fill)| **fill == Fill::Passed);
        self.fills.iter().all(|fill| matches!(fill, Fill::Passed | Fill::Constant))
            && passed.zip(self.outer.arguments()).all(|((inner, _), outer)| inner.ty.size() == outer.ty.size())
    }

    pub fn binding(&self) -> Option<Binding<'_>> {
        let slots = self.inner.arguments().iter().zip(&self.fills);
        let constants = slots.map(|(slot, fill)| (*fill == Fill::Constant).then(|| &self.constants[slot.offset..]));
        let (outer, inner, function) = (&self.outer, &self.inner, self.presets.function.address());
        self.is_constant().then(|| Binding { outer, inner, constants: constants.collect(), function })
    }

    pub fn has_function(&self) -> bool {
        self.presets.values.iter().flatten().flatten().any(|value| matches!(value, Value::Function(_)))
    }
}

/// Whether its result may hold an address, or an argument may lead to a place for one.
fn gives_addresses(signature: &Signature) -> bool {
    let is_number = |ty: &Type| ty.as_int().is_some() || matches!(ty.kind(), Kind::Void | Kind::Float(_));
    let is_input = |ty: &Type| is_number(ty) || matches!(ty.kind(), Kind::Text(_));
    !(is_number(signature.result()) && signature.params().iter().all(|param| is_input(param.ty())))
}

/// NULL, or an address for a `char *`, has nothing to copy.
fn is_only_an_address(param: &Param, values: &[Value]) -> bool {
    matches!((param.ty().kind(), values), (Kind::Pointer(_), [Value::Pointer(_)]) | (_, [Value::Null]))
}

/// Checked copies of the values of one parameter, or `None` for a placeholder.
fn owned(param: &Param, slot: &Slot, given: &[Option<Value>], copies: &mut Copies) -> Result<Values> {
    if given.iter().all(Option::is_none) {
        return Ok(None);
    }
    let given: Vec<&Value> = (given.iter().map(Option::as_ref).collect::<Option<_>>())
        .ok_or_else(|| error!(Value, "the bitfields of a group travel together, so bind all of them or none"))?;
    let mut trial = vec![0u8; slot.ty.size().next_multiple_of(8)];
    // SAFETY: that is room for the slot. Nothing is called, so the temporaries free all that they made.
    unsafe { Temporaries::lasting().write_argument(param.ty(), &slot.ty, trial.as_mut_ptr(), &given) }?;
    let by_address = param.ty().is_pointer() || param.ty().decays();
    let copy = |value: &Value| match (value, param.ty().kind()) {
        (_, Kind::Reference { output_only: true, .. }) => {
            Err(error!(Value, "the length of an `o` array cannot be bound").with_hint("give the array a fixed length"))
        }
        (Value::Memory(memory), _) if by_address && memory.is_mutable() => Err(lent()),
        (
            Value::Memory(memory),
            Kind::Address(_) | Kind::Pointer(_) | Kind::Text(Text { storage: Storage::Lent, .. }),
        ) => {
            let mut owner = Temporaries::lasting();
            let address = owner.copy_of(*memory)?;
            copies.push(Arc::new(owner));
            Ok(address.into())
        }
        (Value::Memory(_), _) => Ok(value.clone().into_owned()),
        _ if lends(value) => Err(lent()),
        _ => Ok(value.clone().into_owned()),
    };
    given.into_iter().map(copy).collect::<Result<_>>().map(Some)
}

/// Whether any part of `value` is the caller's own memory, which C is to see at its own address.
fn lends(value: &Value) -> bool {
    match value {
        Value::Buffer(_) | Value::Memory(_) => true,
        Value::Slice(items) => items.iter().any(lends),
        Value::List(items) => items.iter().any(lends),
        Value::Record(members) => members.iter().any(|(_, member)| lends(member)),
        _ => false,
    }
}

fn lent() -> Error {
    error!(Value, "a buffer or mutable view is lent for one call, and cannot be bound")
        .with_hint("leave it a placeholder, bind a shared view to have it copied, or bind an address to an `Ip`")
}

/// An open variadic function, with the types of the extra values in `given` listed.
fn with_extras_listed(function: &Function, given: &[Option<Value>]) -> Result<Function> {
    let (signature, fixed) = (function.signature(), function.signature().value_count());
    if signature.variadic() != Variadic::Open || given.len() <= fixed {
        return Ok(function.clone());
    }
    let untyped = |index: usize| {
        error!(Value, "argument {}: a placeholder after an open `...` has no type", index + 1)
            .with_hint("list the types after `...` in the signature")
    };
    let values = given.iter().enumerate().map(|(index, value)| match value {
        Some(value) => Ok(value),
        None if index < fixed => Ok(&Value::Void),
        None => Err(untyped(index)),
    });
    let extras = extra_types(&values.collect::<Result<Vec<_>>>()?, fixed)?;
    Function::prepare(function.address(), listed(signature, &extras)?, function.builder(), function.origin().clone())
}

/// The signature of the parameters that are passed.
fn remainder(signature: &Signature, fills: &[Fill]) -> Result<Signature> {
    let passed = signature.params().iter().zip(fills).filter(|(_, fill)| **fill == Fill::Passed);
    signature.without_params().params(passed.map(|(param, _)| param.clone())).build()
}
