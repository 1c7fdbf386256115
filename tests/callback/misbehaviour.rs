//! Safe code, and C, that does what nobody expects.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use sigcall::value::Place;
use sigcall::{Callback, CallbackQueue, ErrorKind, LocalCallback, Result, ToC, Value, errno, set_errno};

use crate::common::{assert_error, load};
use crate::{HELPERS, each_shared, once};

struct PanicsOnDrop;

impl Drop for PanicsOnDrop {
    fn drop(&mut self) {
        std::panic::resume_unwind(Box::new("in a drop"));
    }
}

#[test]
fn a_closure_that_panics_when_dropped_does_not_take_back_a_string() {
    let library =
        load("char *taken; void take(char *s, void (*f)(void)) { taken = s; f(); } char *give(void) { return taken; }");
    let (own, bomb) = (Arc::new(Mutex::new(None::<Callback>)), PanicsOnDrop);
    let handle = own.clone();
    let drops_itself = Callback::typed("->", move || drop((&bomb, handle.lock().unwrap().take()))).unwrap();
    let arguments = ["a string that C now owns".into(), drops_itself.address().into()];
    *own.lock().unwrap() = Some(drops_itself);
    let (take, give) = (library.function("take", "Scu If->").unwrap(), library.function("give", "->Scm").unwrap());
    assert!(catch_unwind(AssertUnwindSafe(|| unsafe { take.call(&arguments) })).is_err());
    assert_eq!(unsafe { give.call(&[]) }.unwrap(), arguments[0]);
}

#[test]
fn a_call_from_native_code_keeps_its_failures_apart() {
    extern "C" fn native() {
        let (fine, fails) =
            (Callback::typed("Ii->Ii", |n: i32| n), Callback::typed("Ii->Ii", |_: i32| Err::<i32, _>("inner")));
        assert_eq!(once(fine.unwrap(), 5).unwrap(), 5);
        assert_eq!(once(fails.unwrap(), 5).unwrap_err().message(), "inner");
    }
    let in_turn = load("void in_turn(void (*a)(void), void (*b)(void)) { a(); b(); }").function("in_turn", "If If->");
    for options in each_shared() {
        let outer = options.typed("->", || Err::<(), _>("outer")).unwrap();
        for order in [[outer.address(), native as *const c_void], [native as *const c_void, outer.address()]] {
            let outcome = unsafe { in_turn.as_ref().unwrap().call(&order.map(Value::from)) };
            assert_eq!(outcome.unwrap_err().message(), "outer");
        }
    }
}

#[test]
fn a_callback_made_while_converting_lasts_for_the_call() {
    struct Script(Option<i32>);

    impl ToC for Script {
        fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
            place.copy(&match self.0 {
                Some(n) => Value::from(n),
                None => Callback::typed("Ii->Ii", |n: i32| n + 1)?.into(),
            })
        }
    }
    let function = HELPERS.function("once", "*(Ii->Ii) Ii->Ii").unwrap();
    let result: Value = unsafe { function.invoke(&[Script(None), Script(Some(41))], &mut Vec::new()) }.unwrap();
    assert_eq!(result, 42.into());
}

#[test]
fn an_input_stays_as_it_was_when_it_is_the_output_too() {
    let in_place = load("int in_place(int (*f)(char *, char *)) { char b[] = \"abc\"; return f(b, b); }");
    let callback = Callback::new("S S{4}o->Ii", |arguments| {
        arguments.set_output(0, "xyz")?;
        Ok(i32::from(arguments[0] == "abc".into()).into())
    });
    let result = unsafe { in_place.function("in_place", "If->Ii").unwrap().call(&[callback.unwrap().into()]) };
    assert_eq!(result.unwrap(), 1.into());
}

#[test]
fn userdata_is_never_taken_for_a_reference() {
    assert_error(Callback::typed("Pu->Ii", |n: &i32| *n), ErrorKind::Signature, &["&i32", "Pu"]);
    assert_error(Callback::typed("Pu->", |_: Option<&mut u8>| ()), ErrorKind::Signature, &["Pu"]);
}

#[test]
fn errno_travels_through_a_queue() {
    let queue = CallbackQueue::new();
    let adds = LocalCallback::options().queued(&queue).typed("->", || set_errno(errno() + 1)).unwrap();
    let adds = adds.function().unwrap();
    let seen = queue.run_while(|| {
        set_errno(1000);
        unsafe { adds.call(&[]) }.unwrap();
        errno()
    });
    assert_eq!(seen, 1001);
}

#[test]
fn dropping_a_handle_keeps_errno_while_threads_contend() {
    let signature: sigcall::Signature = "->".parse().unwrap();
    let churn = || {
        for _ in 0..5000 {
            let callback = Callback::typed(&signature, || ()).unwrap();
            set_errno(1000);
            drop(callback);
            assert_eq!(errno(), 1000);
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(churn))));
}
