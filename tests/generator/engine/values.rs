//! A model's data as [`Value`]s.

use sigcall::Value;
use sigcall::value::WideFloat;

use super::case::{Element, Passing};
use crate::common::model::{CType, Datum, Member, Real, Record};

/// The members of `record` that `datum` gives a value to.
pub fn held<'a>(record: &'a Record, datum: &'a Datum) -> Vec<(&'a Member, &'a Datum)> {
    match datum {
        Datum::Union(index, datum) => vec![(record.elements().nth(*index).unwrap(), datum)],
        Datum::Struct(data) => record.elements().zip(data).collect(),
        _ => panic!("{datum:?} is not a value of {record:?}"),
    }
}

impl Element {
    /// Its value as a result, or as what comes back through it.
    pub fn value(&self, datum: &Datum) -> Value<'static> {
        match (&self.passing, &self.ty, datum) {
            (Passing::Text(_), _, Datum::List(bytes)) => {
                let byte =
                    |datum: &Datum| if let Datum::Unsigned(byte @ 1..) = datum { Some(*byte as u8) } else { None };
                Value::Text(Vec::from_iter(bytes.iter().map_while(byte)).into())
            }
            (Passing::Group(_), CType::Record(fields), _) => {
                Value::list(held(fields, datum).into_iter().map(|(field, datum)| value(&field.ty, datum)))
            }
            _ => value(&self.ty, datum),
        }
    }

    /// The values that it takes as an argument.
    pub fn arguments(&self) -> Vec<Value<'static>> {
        match (&self.passing, self.value(&self.datum)) {
            _ if self.is_output_only() => Vec::new(),
            (Passing::Group(_), Value::List(fields)) => fields.into_iter().collect(),
            (_, value) => vec![value],
        }
    }
}

fn real(real: &Real) -> Value<'static> {
    real.as_f64().map_or_else(|| Value::WideFloat(WideFloat::from_bits(real.format, real.bits())), Value::Float)
}

fn value(ty: &CType, datum: &Datum) -> Value<'static> {
    let ty = ty.bare();
    match (ty, datum) {
        (CType::Record(record), _) => {
            let mut members = Vec::new();
            named(record, datum, &mut members);
            Value::record(members)
        }
        (CType::Array(element, _), Datum::List(items)) => Value::list(items.iter().map(|item| value(element, item))),
        (_, Datum::List(lanes)) => Value::list(lanes.iter().map(|lane| value(ty, lane))),
        (_, Datum::Bool(truth)) => (*truth).into(),
        (_, Datum::Signed(number)) => (*number).into(),
        (_, Datum::Unsigned(number)) => (*number).into(),
        (_, Datum::Pointer(address)) => Value::Pointer(*address as usize),
        (_, Datum::Float(number)) => real(number),
        (_, Datum::Complex(re, im)) => match re.as_f64().zip(im.as_f64()) {
            Some((re, im)) => Value::Complex(re, im),
            None => Value::list([real(re), real(im)]),
        },
        _ => panic!("{datum:?} is not a value of {ty:?}"),
    }
}

fn named(record: &Record, datum: &Datum, members: &mut Vec<(String, Value<'static>)>) {
    for (member, datum) in held(record, datum) {
        match (&member.name, &member.ty) {
            (Some(name), ty) => members.push((name.clone(), value(ty, datum))),
            (None, CType::Record(inner)) => named(inner, datum, members),
            (None, ty) => panic!("{ty:?} needs a name"),
        }
    }
}

/// Whether `found` has every leaf of `datum`. A union is read with all its members, and only one is compared.
pub fn matches(element: &Element, datum: &Datum, found: &Value) -> bool {
    match element.passing {
        Passing::Text(_) | Passing::Group(_) => element.value(datum) == *found,
        _ => has_leaves(&element.ty, datum, found),
    }
}

fn has_leaves(ty: &CType, datum: &Datum, found: &Value) -> bool {
    let ty = ty.bare();
    match (ty, datum) {
        (CType::Record(record), _) => held(record, datum).into_iter().all(|(member, datum)| {
            let part = match (found, &member.name) {
                (Value::Record(_), Some(name)) => found.member(name),
                (Value::Record(_), None) => Some(found),
                _ => record.elements().position(|it| std::ptr::eq(it, member)).and_then(|index| found.item(index)),
            };
            part.is_some_and(|part| has_leaves(&member.ty, datum, part))
        }),
        (_, Datum::List(items)) => {
            let element = if let CType::Array(element, _) = ty { element } else { ty };
            let found: Vec<_> = match found {
                Value::Bytes(bytes) if matches!(items.first(), Some(Datum::Signed(_))) => {
                    bytes.iter().map(|byte| byte.cast_signed().into()).collect()
                }
                Value::Bytes(bytes) => bytes.iter().map(|byte| Value::from(*byte)).collect(),
                _ => found.as_list().unwrap_or_default().to_vec(),
            };
            found.len() == items.len() && items.iter().zip(&found).all(|(item, it)| has_leaves(element, item, it))
        }
        _ => value(ty, datum) == *found,
    }
}
