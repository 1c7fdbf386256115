//! A variadic case's extra arguments as a `va_list`.

use std::cell::RefCell;
use std::ffi::c_void;

use sigcall::{Callback, Signature, VaList, Value};

use super::batch::Subject;
use super::calls::is_result;
use super::oracle::Verdict;

/// We build the list, and C reads it.
pub fn built(subject: &Subject) -> Verdict {
    let (case, fixed) = (subject.case(), subject.case().fixed.unwrap());
    let params = subject.oracle.signature.params()[fixed..].to_vec();
    let types = Signature::builder(case.target).convention(case.convention).params(params).build().unwrap();
    let values: Vec<_> = case.parameters[fixed..].iter().flat_map(|element| element.arguments()).collect();
    let mut list = VaList::with_types(types, &values).map_err(|error| error.to_string())?;
    // SAFETY: the list holds the extra arguments.
    unsafe { subject.read_in_c(Value::from(&mut list).as_ptr().unwrap()) }
}

/// C starts the list, and we read it.
pub fn read(subject: &Subject) -> Verdict {
    let (case, fixed) = (subject.case(), subject.case().fixed.unwrap());
    let read_all = |address: *const c_void| {
        // SAFETY: C passes a list of the extra arguments.
        let mut list = unsafe { VaList::from_address_in(case.convention, address) }.unwrap();
        for (element, param) in case.parameters.iter().zip(subject.oracle.signature.params()).skip(fixed) {
            // SAFETY: as above.
            let found = unsafe { list.read(param.ty()) }.map_err(|error| error.to_string())?;
            is_result(Some(element), &found).map_err(|problem| format!("for {}, {problem}", param.ty()))?;
        }
        Ok(())
    };
    let verdict = RefCell::new(Err("the list was not passed on".to_owned()));
    let returned = Callback::scope(|scope| {
        let reader = scope.typed(format!("%{} Ip->", case.convention), |list| drop(verdict.replace(read_all(list))));
        // SAFETY: it takes the list's address.
        unsafe { subject.start_in_c(reader.unwrap().address()) }
    });
    verdict.into_inner().and(returned)
}
