//! The other direction: C calls a closure that stands in for the case's function.

use std::cell::RefCell;

use sigcall::callback::{Arguments, Frame};
use sigcall::{Builder, Callback, Error, LocalCallback, Result, Userdata, Value};

use super::batch::Subject;
use super::case::Passing;
use super::frame::element_at;
use super::oracle::{Oracle, Verdict};
use super::values::matches;

/// How a closure gets its arguments.
#[derive(Clone, Copy)]
pub enum Closure {
    Raw,
    Values,
}

/// Makes the callback, and has C call it unless the builder declines.
pub fn called_from_c(
    subject: &Subject,
    builder: &Builder,
    closure: Closure,
    userdata: Option<&Userdata<()>>,
) -> Result<Verdict> {
    let oracle = &subject.oracle;
    let verdict = RefCell::new(Err("the closure did not run".to_owned()));
    Callback::scope(|scope| {
        let options = scope.options().builder(builder.clone());
        let callback: LocalCallback = match closure {
            Closure::Raw => options.raw(&oracle.signature, |frame| {
                *verdict.borrow_mut() = on_frame(oracle, frame);
                Ok(())
            }),
            Closure::Values => options.values(&oracle.signature, |arguments| {
                *verdict.borrow_mut() = has_values(oracle, arguments);
                reply(oracle, arguments)
            }),
        }?;
        userdata.iter().try_for_each(|userdata| callback.share(userdata))?;
        // SAFETY: the C and the signature come from one case.
        let returned = unsafe { subject.call_from_c(callback.address(), false) };
        Ok::<_, Error>(verdict.replace(Ok(())).and(returned))
    })
}

fn on_frame(oracle: &Oracle, frame: &mut Frame) -> Verdict {
    let (start, shape, mut verdict) = (frame.as_mut_ptr(), frame.shape(), Ok(()));
    if !start.addr().is_multiple_of(shape.frame_align()) {
        verdict = Err("the frame is misaligned".into());
    }
    for (index, (element, slot)) in oracle.case.parameters.iter().zip(shape.arguments()).enumerate() {
        let constant = &oracle.arguments[index];
        // SAFETY: C has filled the slot.
        let bytes = unsafe { element_at(start.add(slot.offset), element.is_pointer(), constant.bytes.len()) };
        verdict = verdict.and(constant.compare(bytes, format_args!("argument {index}")));
        oracle.written[index].iter().for_each(|written| bytes.copy_from_slice(written.bytes));
    }
    if let Some((element, constant)) = oracle.case.result.as_ref().zip(oracle.result.as_ref()) {
        let address = constant.bytes.as_ptr().expose_provenance().to_ne_bytes();
        let bytes = if element.is_pointer() { &address } else { constant.bytes };
        // SAFETY: the result's slot has room for it.
        unsafe { element_at(start, false, bytes.len()) }.copy_from_slice(bytes);
    }
    verdict
}

fn has_values(oracle: &Oracle, mut values: &[Value]) -> Verdict {
    for (index, element) in oracle.case.parameters.iter().enumerate() {
        let found = values.split_off(..oracle.signature.params()[index].value_count()).ok_or("a value is missing")?;
        let is_right = match (&element.passing, found) {
            (Passing::Group(_), _) => element.arguments() == found,
            (_, found) => found.iter().all(|found| matches(element, &element.datum, found)),
        };
        if !is_right {
            return Err(format!("argument {index} is {found:?}, not {:?}", element.arguments()));
        }
    }
    if values.is_empty() { Ok(()) } else { Err(format!("there are further values: {values:?}")) }
}

fn reply(oracle: &Oracle, arguments: &mut Arguments) -> Result<Value<'static>> {
    let written = oracle.case.parameters.iter().filter_map(|element| Some(element.value(element.written()?)));
    for (nth, value) in written.enumerate() {
        arguments.set_output(nth, value)?;
    }
    Ok(oracle.case.result.as_ref().map_or(Value::Void, |element| element.value(&element.datum)))
}
