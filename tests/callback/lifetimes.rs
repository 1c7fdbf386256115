use std::cell::{Cell, OnceCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use sigcall::{Callback, ErrorKind, Value};

use crate::common::assert_error;
use crate::{bare, c, each_local, each_shared, once};

/// A callback that squares, and drops its own handle when given 1. The `Arc` counts its closure.
fn self_dropping(
    options: &sigcall::callback::CallbackOptions<'static, sigcall::callback::mode::Shared>,
) -> (*const std::ffi::c_void, Arc<Mutex<Option<Callback>>>) {
    let own = Arc::new(Mutex::new(None));
    let handle = own.clone();
    let square = move |x: i32| {
        drop(handle.lock().unwrap().take_if(|_| x == 1));
        assert_eq!(Arc::strong_count(&handle), 2);
        x * x
    };
    let address = own.lock().unwrap().insert(options.typed("Ii->Ii", square).unwrap()).address();
    (address, own)
}

#[test]
fn a_callback_that_drops_itself_lasts_until_the_call_returns() {
    for options in each_shared() {
        let (address, own) = self_dropping(&options);
        assert_eq!(c("thrice", "If->Ii", &[address.into()]).unwrap(), 14.into());
        assert_eq!(Arc::strong_count(&own), 1);
    }
}

#[test]
fn outside_any_call_only_the_latest_of_those_is_kept() {
    for options in each_shared() {
        let [(first, first_own), (second, second_own)] = [(); 2].map(|()| self_dropping(&options));
        assert_eq!([bare(first, 1), bare(first, 3), bare(second, 1), bare(second, 2)], [1, 9, 1, 4]);
        assert_eq!([&first_own, &second_own].map(Arc::strong_count), [1, 2]);
    }
}

#[test]
fn a_leaked_callback_stays_with_c() {
    for options in each_shared() {
        c("keep", "If->", &[options.typed("Ii->Ii", |x: i32| x + 1).unwrap().leak().into()]).unwrap();
        assert_eq!(c("fire", "Ii->Ii", &[41.into()]).unwrap(), 42.into());
    }
}

#[test]
fn there_is_no_ceiling_and_slots_are_used_again() {
    for options in each_shared() {
        let odd = |_| options.typed("Ii->Ii", |x: i32| x & 1).unwrap();
        let mut addresses = HashSet::new();
        let sum: i32 = (0..5000)
            .map(odd)
            .zip(0..)
            .map(|(odd, x)| (addresses.insert(odd.address()), bare(odd.address(), x)).1)
            .sum();
        assert_eq!(sum, 2500);
        assert!(addresses.len() < 2500, "{} addresses", addresses.len());
        let alive: Vec<_> = (0..10_000).map(|n: i32| options.typed("Ii->Ii", move |x: i32| x + n).unwrap()).collect();
        assert!(alive.iter().map(|callback| bare(callback.address(), 1)).eq(1..=10_000));
    }
}

#[test]
fn a_scoped_closure_borrows_and_cannot_outlive_its_scope() {
    let mut seen = Vec::new();
    let escaped: Value = Callback::scope(|scope| {
        let callback = scope.typed("Ii->Ii", |x: i32| (seen.push(x), x).1).unwrap();
        assert_eq!(c("thrice", "If->Ii", &[(&callback).into()]).unwrap(), 6.into());
        Value::from(&callback).into_owned()
    });
    assert_eq!(seen, [1, 2, 3]);
    assert_error(once(escaped, 4), ErrorKind::Callback, &["scope"]);
}

#[test]
fn a_scope_drops_even_the_closures_that_were_forgotten() {
    let counted = Rc::new(());
    Callback::scope(|scope| {
        let held = counted.clone();
        let function = scope.typed("->Iu", move || Rc::strong_count(&held)).unwrap().function().unwrap();
        assert_eq!(unsafe { function.call(&[]) }.unwrap(), 2.into());
        std::thread::spawn(move || drop(function)).join().unwrap();
    });
    assert_eq!(Rc::strong_count(&counted), 1);
}

#[test]
fn an_fn_may_be_entered_again_and_an_fn_mut_may_not() {
    for options in each_local() {
        let own = Rc::new(OnceCell::new());
        let again = {
            let own = own.clone();
            move |n: i32| if n == 0 { Ok(0) } else { once(*own.get().unwrap(), n - 1).map(|sum| sum as i32 + n) }
        };
        let sum = options.clone().reentrant().typed("Ii->Ii", again).unwrap();
        own.set(sum.address()).unwrap();
        assert_eq!(once(&sum, 100).unwrap(), 5050);

        let own = Rc::new(Cell::new(std::ptr::null()));
        let again = {
            let own = own.clone();
            move |n: i32| once(own.get(), n).map(|n| n as i32)
        };
        let exclusive = options.typed("Ii->Ii", again).unwrap();
        own.set(exclusive.address());
        assert_error(once(&exclusive, 1), ErrorKind::Callback, &["FnMut"]);
    }
}
