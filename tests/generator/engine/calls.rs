//! The ways to call C.

use sigcall::{Function, Value};

use super::batch::Subject;
use super::case::Element;
use super::frame::call_on_frame;
use super::oracle::Verdict;
use super::values::matches;

pub fn raw(subject: &Subject, function: &Function) -> Verdict {
    subject.forget();
    // SAFETY: the C and the signature come from one case.
    let call = |frame| unsafe { function.call_raw(frame) }.map_err(|error| error.to_string());
    call_on_frame(&subject.oracle, &function.shape(), call)?;
    subject.callee_was_right()
}

/// Calls `function` with the values of the parameters that are `given`.
pub fn checked(subject: &Subject, function: &Function, given: impl Fn(usize) -> bool) -> Verdict {
    let case = subject.case();
    let parameters = case.parameters.iter().enumerate().filter(|(index, _)| given(*index));
    let values: Vec<_> = parameters.flat_map(|(_, element)| element.arguments()).collect();
    let written: Vec<_> = case.parameters.iter().filter_map(|element| Some((element, element.written()?))).collect();
    let mut outputs: Vec<Value> = Vec::new();
    subject.forget();
    // SAFETY: the C and the signature come from one case.
    let result =
        unsafe { if written.is_empty() { function.call(&values) } else { function.invoke(&values, &mut outputs) } };
    let result = result.map_err(|error| error.to_string())?;
    subject.callee_was_right()?;
    if written.len() != outputs.len() || !written.iter().zip(&outputs).all(|((it, datum), got)| matches(it, datum, got))
    {
        return Err(format!("the outputs are wrong: {outputs:?}"));
    }
    is_result(case.result.as_ref(), &result)
}

pub fn is_result(element: Option<&Element>, found: &Value) -> Verdict {
    match element {
        None if found.is_void() => Ok(()),
        Some(element) if matches(element, &element.datum, found) => Ok(()),
        _ => Err(format!("the result is {found:?}, not {:?}", element.map(|it| it.value(&it.datum)))),
    }
}
