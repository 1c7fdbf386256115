//! The shell's calls: outputs into variables, and binding.

use sigcall::types::{Item, Kind, Length, Param, Storage, Text};
use sigcall::{Function, Result, Signature, Type, Value};

use super::evaluate::Evaluator;
use super::syntax::{Expression, Form};
use super::thing::{Thing, WHOLE};
use crate::calling::{self, Fitted};
use crate::failure::wrong_value;

/// Where what C leaves in an `r` or `o` parameter goes.
enum Destination<'e, 't> {
    Printed,
    Variable(&'t str),
    Place(&'e Expression<'t>),
    /// C wrote straight to the memory that it was given.
    Nowhere,
}

/// One call's arguments, as they are gathered.
#[derive(Default)]
struct Gathered<'e, 't> {
    /// With none for each `_`.
    values: Vec<Option<Thing>>,
    /// The type of the parameter that each value is for.
    types: Vec<Option<Type>>,
    destinations: Vec<Destination<'e, 't>>,
}

impl Evaluator<'_> {
    pub fn call(&mut self, callee: &Expression<'_>, arguments: &[Expression<'_>]) -> Result<Thing> {
        let name = &self.text[callee.span.clone()];
        let is_declared = matches!(callee.form, Form::Name(name) if !self.session.variables.contains_key(name));
        if is_declared && name == "string" && self.session.item(name).is_none() {
            return self.string(arguments);
        }
        let function = function_of(self.evaluate(callee)?).map_err(|error| self.blame(callee, error))?;
        let (signature, gathered) = self.gather(name, function.signature(), arguments)?;
        let fitted = match self.session.item(name) {
            _ if signature == *function.signature() => function.clone(),
            Some(Item::Function(symbol)) if is_declared => {
                self.session.locate(name, symbol)?.0.function_at(function.address(), &signature)?
            }
            _ => Function::from_address(function.address(), &signature)?,
        };
        let Some(values) = gathered.values.iter().map(Option::as_ref).collect::<Option<Vec<_>>>() else {
            return self.bind(&fitted, &gathered);
        };
        let returned = calling::call(name, &fitted, &values)?;
        self.session.errno = returned.errno;
        let types = signature.params().iter().filter(|param| param.is_output()).map(Param::ty);
        for ((value, ty), destination) in returned.outputs.into_iter().zip(types).zip(gathered.destinations) {
            let output = self.keep(value, Some(ty));
            match destination {
                Destination::Printed => self.loose_outputs.push(output),
                Destination::Variable(name) => self.set_variable(name, output)?,
                Destination::Place(place) => self.assign(place, output)?,
                Destination::Nowhere => {}
            }
        }
        Ok(self.keep(returned.result, Some(signature.result())))
    }

    /// `string(pointer)` or `string(pointer, length)`.
    fn string(&mut self, arguments: &[Expression<'_>]) -> Result<Thing> {
        let text = match arguments {
            [pointer] => self.evaluate(pointer)?.string(None)?,
            [pointer, length] => self.evaluate(pointer)?.string(Some(self.evaluate(length)?.size()?))?,
            _ => return Err(wrong_value("`string` takes a pointer, and perhaps a length")),
        };
        Ok(self.keep(text, None))
    }

    fn bind(&mut self, function: &Function, gathered: &Gathered<'_, '_>) -> Result<Thing> {
        if gathered.destinations.iter().any(|to| matches!(to, Destination::Variable(_) | Destination::Place(_))) {
            return Err(wrong_value("a call with `_` only binds, so it has no outputs yet"));
        }
        let values = (gathered.values.iter().zip(&gathered.types))
            .map(|(thing, ty)| match (thing, ty) {
                // A bound function copies its values, but this memory lasts and is to be shared.
                (Some(Thing::Region(region)), None) => Ok(Some(region.address.into())),
                (Some(Thing::Region(region)), Some(ty))
                    if ty.decays() || (ty.is_pointer() && !matches!(ty.kind(), Kind::Reference { .. })) =>
                {
                    Ok(Some(region.address.into()))
                }
                _ => thing.as_ref().map(|thing| thing.to_value(ty.as_ref())).transpose(),
            })
            .collect::<Result<Vec<Option<Value>>>>()?;
        let bound = function.bind(&values)?;
        self.session.functions.push(bound.clone());
        Ok(Thing::Function(bound))
    }

    /// Evaluates the arguments. The signature that it gives has `o` and `r` where they say `out` and `ref`.
    fn gather<'e, 't>(
        &mut self,
        name: &str,
        declared: &Signature,
        arguments: &'e [Expression<'t>],
    ) -> Result<(Signature, Gathered<'e, 't>)> {
        let (mut fitted, mut gathered, mut left) = (Fitted::new(declared), Gathered::default(), arguments);
        let mut counted = arguments.len();
        for param in declared.params() {
            let (mut ty, mut count) = (param.ty().clone(), param.value_count());
            let is_only_output = matches!(ty.kind(), Kind::Reference { output_only: true, .. });
            match left.first() {
                Some(argument @ Expression { form: Form::Out(name, length), .. }) if count > 0 || is_only_output => {
                    ty = self
                        .output(&ty, name, length.as_deref(), &mut gathered)
                        .map_err(|error| self.blame(argument, error))?;
                    (left, counted, count) = (&left[1..], counted + count - 1, 0);
                }
                Some(argument @ Expression { form: Form::Ref(inner), .. }) if count > 0 => {
                    if !param.is_output() {
                        ty = calling::pointee(&ty, None)
                            .and_then(Type::by_reference)
                            .map_err(|error| self.blame(argument, error))?;
                    }
                    self.push_value(inner, Some(&ty), &mut gathered)?;
                    let is_place = matches!(inner.form, Form::Member(..) | Form::Index(..) | Form::Target(_))
                        || matches!(inner.form, Form::Name(name) if self.session.variables.contains_key(name));
                    gathered.add_destination(if is_place { Destination::Place(inner) } else { Destination::Printed });
                    (left, count) = (&left[1..], 0);
                }
                _ if count == 0 && is_only_output => gathered.destinations.push(Destination::Printed),
                _ => {}
            }
            for argument in left.split_off(..count.min(left.len())).unwrap_or_default() {
                self.push_value(argument, Some(&ty), &mut gathered)?;
                if param.is_output() {
                    gathered.add_destination(Destination::Printed);
                }
            }
            fitted.push(ty)?;
        }
        calling::check_count(name, declared, counted)?;
        left.iter().try_for_each(|extra| self.push_value(extra, None, &mut gathered))?;
        Ok((fitted.finish(declared.result().clone())?, gathered))
    }

    /// Gives the type of a parameter that was declared as `ty`, for `out name[length]`.
    fn output<'t>(
        &mut self,
        ty: &Type,
        name: &'t str,
        length: Option<&Expression<'_>>,
        gathered: &mut Gathered<'_, 't>,
    ) -> Result<Type> {
        let length = length.map(|length| self.evaluate(length)?.size()).transpose()?;
        let to = if let Kind::Reference { to, .. } = ty.kind() { to } else { ty };
        let to = match (to.kind(), length) {
            (Kind::Array(array), Some(length)) if !matches!(array.length, Length::Fixed(_)) => {
                calling::pointee(&array.element.clone().pointer()?, Some(length))?
            }
            (Kind::Text(Text { storage: Storage::Buffer, .. }), Some(_)) => calling::pointee(&"Ip".parse()?, length)?,
            (Kind::Pointer(_) | Kind::Address(_), _)
                if to.is(ty) && (length.is_some() || !calling::is_char_pointer(ty)) =>
            {
                calling::pointee(ty, length)?
            }
            (_, Some(_)) => return Err(wrong_value(format!("an output of type `{ty}` takes no length"))),
            (Kind::Array(array), None) if matches!(array.length, Length::Fixed(_)) => to.clone(),
            (Kind::Array(_) | Kind::Text(Text { storage: Storage::Buffer, .. }), None) => {
                return Err(needs_length(name));
            }
            _ if calling::is_char_pointer(ty) => return Err(needs_length(name)),
            _ if to.decays() || !to.is(ty) => to.clone(),
            _ => return Err(wrong_value(format!("C cannot write to an argument of type `{ty}`"))),
        };
        gathered.destinations.push(if name == "_" { Destination::Printed } else { Destination::Variable(name) });
        to.output()
    }

    fn push_value(
        &mut self,
        argument: &Expression<'_>,
        ty: Option<&Type>,
        gathered: &mut Gathered<'_, '_>,
    ) -> Result<()> {
        let mut thing = match argument.form {
            Form::Name("_") => None,
            Form::Out(..) | Form::Ref(_) if ty.is_none() => {
                let error =
                    wrong_value("an extra argument has no declared type").with_hint("pass memory from `new TYPE`");
                return Err(self.blame(argument, error));
            }
            _ => Some(self.evaluate(argument)?),
        };
        // C may change a `char *` and point into it, so it gets a copy that lasts.
        if let (Some(Thing::Text(text)), Some(ty)) = (&thing, ty.filter(|ty| calling::is_char_pointer(ty))) {
            let copy = self.allocate(&calling::pointee(ty, Some(text.count_bytes() + 1))?)?;
            copy.view_mut().set(WHOLE, text.as_c_str())?;
            thing = Some(Thing::Region(copy));
        }
        gathered.values.push(thing);
        gathered.types.push(ty.cloned());
        Ok(())
    }
}

impl<'e, 't> Gathered<'e, 't> {
    /// Says where the output of the last value goes.
    fn add_destination(&mut self, destination: Destination<'e, 't>) {
        let is_memory = matches!(self.values.last(), Some(Some(Thing::Region(_))));
        self.destinations.push(if is_memory { Destination::Nowhere } else { destination });
    }
}

fn needs_length(name: &str) -> sigcall::Error {
    wrong_value("this output needs a length").with_hint(format!("write it as in `out {name}[64]`"))
}

fn function_of(thing: Thing) -> Result<Function> {
    match (&thing, thing.target_type().as_ref().map(Type::kind)) {
        (Thing::Function(function), _) => Ok(function.clone()),
        (_, Ok(Kind::Function(signature))) => Function::from_address(thing.address().unwrap_or_default(), signature),
        _ => Err(wrong_value("this is not a function").with_hint("give an address a signature with `as *(SIG)`")),
    }
}
