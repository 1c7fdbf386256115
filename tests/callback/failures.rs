use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::channel;

use sigcall::{Callback, Error, ErrorKind, Result};

use crate::common::assert_error;
use crate::{HELPERS, bare, c, each_shared, once};

fn refuse(n: i32) -> Result<i32, String> {
    Err(format!("refused {n}"))
}

#[test]
fn c_gets_the_fallback_and_the_call_gets_the_error() {
    let last_seen = HELPERS.address("last_seen").unwrap().cast::<i32>();
    for options in each_shared() {
        let cases = [
            (options.typed("Ii->Ii", refuse), 0, "refused 1"),
            (options.clone().fallback(-5).typed("Ii->Ii", refuse), -5, "refused 1"),
            (options.clone().fallback(-6).values("Ii->Ii", |_| Ok("text".into())), -6, "the callback's result"),
            (options.raw("Ii->Ii", |frame| Err((frame.set_result(9), Error::host("late")).1)), 0, "late"),
        ];
        for (callback, seen, message) in cases {
            let error = c("observe", "If->", &[callback.unwrap().into()]).unwrap_err();
            assert!(error.to_string().contains(message), "{error}");
            assert_eq!(unsafe { last_seen.read() }, seen);
        }
    }
}

#[test]
fn every_way_to_call_returns_the_error_once() {
    let (failing, fine) = (Callback::typed("Ii->Ii", refuse).unwrap(), Callback::typed("Ii->Ii", |n: i32| n).unwrap());
    let function = HELPERS.function("once", "If Ii->Ii").unwrap();
    let typed = function.typed::<(*const std::ffi::c_void, i32), i32>().unwrap();
    type Way<'a> = &'a dyn Fn(&Callback) -> Result<()>;
    let ways: [Way; 4] = [
        &|f| unsafe { function.call(&[f.address().into(), 1.into()]) }.map(drop),
        &|f| unsafe { function.call(&[f.into(), 1.into()]) }.map(drop),
        &|f| unsafe { typed.call((f.address(), 1)) }.map(drop),
        &|f| unsafe { function.call_raw([0, f.address() as usize, 1].as_mut_ptr().cast()) },
    ];
    for way in ways {
        assert_error(way(&failing), ErrorKind::Callback, &["refused 1"]);
        way(&fine).unwrap();
    }
}

#[test]
fn later_errors_of_one_call_come_with_the_first() {
    let error = c("thrice", "If->Ii", &[Callback::typed("Ii->Ii", refuse).unwrap().into()]).unwrap_err();
    let later: Vec<_> = error.later().iter().map(Error::message).collect();
    assert_eq!((error.message(), later), ("refused 1", vec!["refused 2", "refused 3"]));
}

#[test]
fn the_hosts_own_error_comes_back() {
    let parse = Callback::typed("Ii->Ii", |_: i32| "x".parse::<i32>()).unwrap();
    let error = once(&parse, 0).unwrap_err();
    assert!(std::error::Error::source(&error).unwrap().is::<std::num::ParseIntError>());
}

#[test]
fn a_panic_resumes_in_the_call() {
    for options in each_shared() {
        let callback = options
            .typed("Ii->Ii", |n: i32| if n == 1 { std::panic::resume_unwind(Box::new(17u8)) } else { n })
            .unwrap();
        let payload = catch_unwind(AssertUnwindSafe(|| c("thrice", "If->Ii", &[(&callback).into()]))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&17u8));
        assert_eq!(once(&callback, 2).unwrap(), 2);
    }
}

#[test]
fn an_error_goes_to_the_innermost_call_and_to_no_other() {
    let failing = Callback::typed("Ii->Ii", refuse).unwrap();
    let fine = Callback::typed("Ii->Ii", |n: i32| n).unwrap();
    let outer = Callback::typed("Ii->Ii", move |n: i32| {
        assert_error(once(&failing, 10 * n), ErrorKind::Callback, &[&format!("refused {}", 10 * n)]);
        if n == 1 {
            // No call lies between, so this one is for the outer call.
            bare(failing.address(), 77);
        }
        once(&fine, n).unwrap() as i32
    });
    let error = c("thrice", "If->Ii", &[outer.unwrap().into()]).unwrap_err();
    assert_eq!((error.message(), error.later().len()), ("refused 77", 0));
}

#[test]
fn with_no_call_around_it_the_handler_gets_the_failure() {
    for options in each_shared() {
        let (sender, failures) = channel();
        let options = options.fallback(-1).on_error(move |error| sender.send(error.to_string()).unwrap());
        let callback = options
            .typed("Ii->Ii", |n: i32| if n == 0 { std::panic::resume_unwind(Box::new("boom")) } else { refuse(n) })
            .unwrap();
        assert_eq!([bare(callback.address(), 0), bare(callback.address(), 1)], [-1, -1]);
        assert_eq!(Vec::from_iter(failures.try_iter()), ["the callback panicked: boom", "refused 1"]);
        assert_eq!(once(Callback::typed("Ii->Ii", |n: i32| n).unwrap(), 3).unwrap(), 3);
    }
}
