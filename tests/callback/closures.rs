use std::ffi::{CStr, CString, c_void};

use sigcall::typed::ByValue;
use sigcall::{Callback, ErrorKind, Function, Library, Value, context, errno, set_errno};

use crate::common::{assert_error, load};
use crate::{each_shared, once};

#[test]
fn qsort_takes_each_kind_of_closure() {
    let qsort = unsafe { Library::open("c") }.unwrap().function("qsort", "[Ii]r Iu Iu *(Ip Ip->Ii)->").unwrap();
    for options in each_shared() {
        let comparers = [
            options.typed("Iir Iir->Ii", |a: &i32, b: &i32| a.cmp(b) as i32),
            options.values("Iir Iir->Ii", |pair| Ok((pair[0].as_i64().cmp(&pair[1].as_i64()) as i32).into())),
            options.raw("Ip Ip->Ii", |frame| {
                let order = unsafe { *frame.get::<*const i32>(0) - *frame.get::<*const i32>(1) };
                frame.set_result(order);
                Ok(())
            }),
        ];
        for comparer in comparers {
            let arguments = [Value::list([3, -1, 2]), 3.into(), 4.into(), comparer.unwrap().into()];
            assert_eq!(unsafe { qsort.call_with_outputs(&arguments) }.unwrap().1, [Value::list([-1, 2, 3])]);
        }
    }
}

#[test]
fn typed_closures_get_every_register_and_the_stack() {
    let library = load(
        "double five(double (*f)(signed char, float, long, double, unsigned short, _Bool, int)) { return f(-1, 2.5, 3, 4.5, 60000, 1, -7); }
         long many(long (*f)(long, long, long, long, long, long, long, long, long)) { return f(1, 2, 3, 4, 5, 6, 7, 8, 9); }
         struct pair { int v[2]; };
         int swap(struct pair (*f)(struct pair, unsigned)) { struct pair p = f((struct pair){{ 1, 2 }}, 0x03000000); return p.v[0] * 10 + p.v[1]; }",
    );
    let call = |name, result, callback: sigcall::Result<Callback>| unsafe {
        library.function(name, format!("If->{result}")).unwrap().call(&[callback.unwrap().into()]).unwrap()
    };
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Pair([i32; 2]);
    unsafe impl sigcall::typed::CType for Pair {
        fn c_type() -> sigcall::Result<sigcall::Type> {
            "([Ii;2])".parse()
        }
    }
    for options in each_shared() {
        let five = |a: i8, b: f32, c: i64, d: f64, e: u16, f: bool, g: i32| {
            f64::from((a, b, c, d, e, f, g) == (-1, 2.5, 3, 4.5, 60000, true, -7))
        };
        assert_eq!(call("five", "Nd", options.typed("I3 Nf Il Nd Isu Ib Ii->Nd", five)), 1.0.into());
        let many = |a: i64, b: i64, c: i64, d: i64, e: i64, f: i64, g: i64, h: i64, i: i64| {
            [a, b, c, d, e, f, g, h, i].iter().fold(0, |n, digit| n * 10 + digit)
        };
        assert_eq!(call("many", "Il", options.typed("Il ".repeat(9) + "->Il", many)), 123_456_789.into());
        let swap = |ByValue(Pair([a, b])): ByValue<Pair>, n: u32| ByValue(Pair([b + n as i32, a]));
        assert_eq!(call("swap", "Ii", options.typed("([Ii;2]) I5un->([Ii;2])", swap)), 51.into());
    }
}

#[test]
fn strings_come_in_borrowed_and_go_out_as_copies() {
    let library = load(
        "#include <stdlib.h>
         #include <string.h>
         int shout(char *(*f)(const char *, int *, long *)) {
           int count = 5; long length; char *loud = f(\"hi\", &count, &length);
           int right = !strcmp(loud, \"HI\") && count == 6 && length == 2; free(loud); return right; }",
    );
    for options in each_shared() {
        let typed = options.typed("S Iir Ilo->Scu", |text: &CStr, count: &mut i32, length: &mut i64| {
            (*count, *length) = (*count + 1, text.count_bytes() as i64);
            CString::new(text.to_bytes().to_ascii_uppercase())
        });
        let values = options.values("S Iir Ilo->Scu", |arguments| {
            let (text, count) = (arguments[0].as_str().unwrap().to_uppercase(), arguments[1].as_i64().unwrap());
            arguments.set_output(0, count + 1)?;
            arguments.set_output(1, text.len())?;
            Ok(text.into())
        });
        for callback in [typed, values] {
            assert_eq!(
                unsafe { library.function("shout", "If->Ii").unwrap().call(&[callback.unwrap().into()]) }.unwrap(),
                1.into()
            );
        }
    }
}

#[test]
fn the_context_and_the_invocant_reach_the_closure() {
    for options in each_shared() {
        let method =
            options.typed("Pj Pi Pz->Iu", |this: *const c_void| context().unwrap().addr() + this.addr()).unwrap();
        let as_c_sees_it = Function::from_address(method.address(), "Iu Iu Iu->Iu").unwrap();
        assert_eq!(unsafe { as_c_sees_it.call(&[40.into(), 2.into(), 0.into()]) }.unwrap(), 42.into());
        assert_eq!(context(), None);
    }
}

#[test]
fn a_closure_sees_and_sets_errno() {
    for options in each_shared() {
        let callback = options.typed("Ii->Ii", |next: i32| (errno(), set_errno(next)).0).unwrap().function().unwrap();
        let call = move || {
            set_errno(3);
            (unsafe { callback.call(&[4.into()]) }.unwrap(), errno())
        };
        assert_eq!(std::thread::spawn(call).join().unwrap(), (3.into(), 4));
    }
}

#[test]
fn what_cannot_be_right_is_refused_at_once() {
    let nothing = |_: &mut sigcall::callback::Frame| Ok(());
    assert_error(Callback::raw("->S", nothing), ErrorKind::Signature, &["dangle", "Scu"]);
    assert_error(Callback::raw("S ...->", nothing), ErrorKind::Signature, &["open"]);
    assert_error(Callback::typed("Il->Ii", |n: i32| n), ErrorKind::Signature, &["argument 1", "i32"]);
    assert_error(Callback::options().fallback(300).raw("->I3", nothing), ErrorKind::Value, &["fallback", "300"]);
    assert_error(once(Callback::typed("Nd->Ii", |_: f64| 0).unwrap(), 1), ErrorKind::Value, &["argument 1", "Nd->Ii"]);
}
