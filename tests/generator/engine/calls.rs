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

/// Calls `function` with the values of the parameters that are `given`, as `Value`s and as any runtime's.
pub fn checked(subject: &Subject, function: &Function, given: impl Fn(usize) -> bool) -> Verdict {
    let case = subject.case();
    let parameters = case.parameters.iter().enumerate().filter(|(index, _)| given(*index));
    let values: Vec<_> = parameters.flat_map(|(_, element)| element.arguments()).collect();
    let written: Vec<_> = case.parameters.iter().filter_map(|element| Some((element, element.written()?))).collect();
    // SAFETY: the C and the signature come from one case.
    let invoke = |outputs: &mut Vec<_>| unsafe { function.invoke(&values, outputs) };
    // SAFETY: as above.
    let call = |outputs: &mut Vec<_>| unsafe {
        match written.len() {
            0 => function.call(&values),
            1 => with_outputs::<1>(function, &values, outputs),
            2 => with_outputs::<2>(function, &values, outputs),
            _ => invoke(outputs),
        }
    };
    [&call as &dyn Fn(&mut Vec<Value<'static>>) -> _, &invoke].into_iter().try_for_each(|way| {
        let mut outputs = Vec::new();
        subject.forget();
        let result = way(&mut outputs).map_err(|error| error.to_string())?;
        subject.callee_was_right()?;
        let are_right = written.iter().zip(&outputs).all(|((element, datum), found)| matches(element, datum, found));
        if written.len() != outputs.len() || !are_right {
            return Err(format!("the outputs are wrong: {outputs:?}"));
        }
        is_result(case.result.as_ref(), &result)
    })
}

unsafe fn with_outputs<const N: usize>(
    function: &Function,
    values: &[Value],
    outputs: &mut Vec<Value<'static>>,
) -> sigcall::Result<Value<'static>> {
    // SAFETY: passed on to the caller.
    let (result, given) = unsafe { function.call_with_outputs::<N>(values) }?;
    outputs.extend(given);
    Ok(result)
}

pub fn is_result(element: Option<&Element>, found: &Value) -> Verdict {
    match element {
        None if found.is_void() => Ok(()),
        Some(element) if matches(element, &element.datum, found) => Ok(()),
        _ => Err(format!("the result is {found:?}, not {:?}", element.map(|it| it.value(&it.datum)))),
    }
}
