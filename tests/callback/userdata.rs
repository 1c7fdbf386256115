use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::Arc;

use sigcall::{Callback, ErrorKind, Library, LocalCallback, Result, Userdata, Value};

use crate::common::assert_error;
use crate::{c, each_shared};

fn with_data(callback: *const c_void, data: *const c_void) -> Result<Value<'static>> {
    c("with_data", "If Pu->Ii", &[callback.into(), data.into()])
}

#[test]
fn one_function_pointer_serves_many_values() {
    for options in each_shared() {
        let typed = options.typed("Pu Ii->Ii", |factor: Userdata<i32>, n: i32| *factor * n).unwrap();
        let values = options
            .values("Pu Ii->Ii", |all| Ok((i64::from(*all.userdata::<i32>()?) * all[1].as_i64().unwrap()).into()))
            .unwrap();
        let factors: Vec<_> = (0..100).map(|factor: i32| typed.userdata(factor)).collect();
        for factor in &factors {
            values.share(factor).unwrap();
            assert_eq!(
                [&typed, &values].map(|f| with_data(f.address(), factor.as_ptr()).unwrap()),
                [2 * **factor; 2].map(Value::from)
            );
        }
    }
}

#[test]
fn qsort_r_carries_a_single_thread_value() {
    let qsort_r =
        unsafe { Library::open("c") }.unwrap().function("qsort_r", "[Ii]r Iu Iu *(Ip Ip Pu->Ii) Pu->").unwrap();
    type Log = RefCell<Vec<i32>>;
    let descending = LocalCallback::typed("Iir Iir Pu->Ii", |a: &i32, b: &i32, log: Userdata<Log>| {
        (log.borrow_mut().push(a + b), b - a).1
    })
    .unwrap();
    let log = descending.userdata(Log::default());
    let arguments = [Value::list([1, 2]), 2.into(), 4.into(), (&descending).into(), (&log).into()];
    assert_eq!(unsafe { qsort_r.call_with_outputs(&arguments) }.unwrap().1, [Value::list([2, 1])]);
    assert_eq!(*log.borrow(), [3]);
}

#[test]
fn userdata_that_is_stale_foreign_or_of_another_type_is_an_error() {
    let callback = Callback::typed("Pu Ii->Ii", |factor: Userdata<i32>, n: i32| *factor * n).unwrap();
    let stale = callback.userdata(1).as_ptr();
    let (_in_its_slot, text) = (callback.userdata(2), callback.userdata("text"));
    assert_error(with_data(callback.address(), stale), ErrorKind::Callback, &["argument 1", "stale"]);
    assert_error(with_data(callback.address(), text.as_ptr()), ErrorKind::Callback, &["not a `i32`"]);
    for foreign in [0, 1, 2, usize::MAX, &raw const text as usize] {
        assert_error(with_data(callback.address(), foreign as _), ErrorKind::Callback, &["did not come from"]);
    }
}

#[test]
fn a_single_thread_value_stays_on_its_thread() {
    let data = LocalCallback::typed("Pu->", |_: *const c_void| ()).unwrap().userdata(Rc::new(1));
    let token = data.as_ptr() as usize;
    let elsewhere =
        move || assert_error(Userdata::<Rc<i32>>::from_ptr(token as _), ErrorKind::Callback, &["another thread"]);
    std::thread::spawn(elsewhere).join().unwrap();
}

#[test]
fn c_can_own_a_value_and_give_it_back_once() {
    let counted = Arc::new(());
    let pointer = Callback::typed("Pu->", |_: *const c_void| ()).unwrap().userdata(counted.clone()).leak();
    let [first, second] = [(); 2].map(|()| Userdata::<Arc<()>>::from_ptr(pointer).unwrap());
    first.reclaim();
    assert_eq!(Arc::strong_count(&second), 2);
    second.reclaim();
    assert_eq!(Arc::strong_count(&counted), 1);
}
