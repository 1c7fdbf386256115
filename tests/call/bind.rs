use std::ffi::{CStr, c_char};
use std::sync::{Arc, Mutex};

use sigcall::{Callback, ErrorKind, Function, Layout, Value, with_context};

use crate::common::{assert_error, general_builders, load};
use crate::{each_builder, each_libc};

/// The function as C would call it.
fn from_c<F>(function: &Function) -> F {
    unsafe { std::mem::transmute_copy(&function.address()) }
}

#[test]
fn a_bound_function_is_a_c_function_pointer() {
    for libm in each_builder(&unsafe { sigcall::Library::open("m") }.unwrap()) {
        let pow = libm.function("pow", "Nd Nd->Nd").unwrap();
        let (square, power_of_two) =
            (pow.bind(&[None, Some(2.0.into())]).unwrap(), pow.bind(&[Some(2.into()), None]).unwrap());
        assert_eq!(square.signature().to_string(), "Nd->Nd");
        assert_eq!([&square, &power_of_two].map(|f| from_c::<extern "C" fn(f64) -> f64>(f)(5.0)), [25.0, 32.0]);
        assert_eq!(unsafe { square.into_closure() }(&[3.0.into()]).unwrap(), 9.0.into());
    }
}

#[test]
fn binding_again_goes_back_to_the_original() {
    let library = load("long digits(long a, long b, long c, long d) { return ((a * 10 + b) * 10 + c) * 10 + d; }");
    for library in each_builder(&library) {
        let mut function = library.function("digits", "Il Il Il Il->Il").unwrap();
        function = function.bind(&[None, Some(2.into()), None, None]).unwrap();
        // A chain this long would overflow the stack, when called or when dropped.
        for _ in 0..20_000 {
            function = function.bind(&[None, None, None]).unwrap();
        }
        function = function.bind(&[None, None, Some(4.into())]).unwrap().bind(&[Some(1.into()), None]).unwrap();
        assert_eq!(from_c::<extern "C" fn(i64) -> i64>(&function)(3), 1234);
    }
}

#[test]
fn it_owns_its_strings_structs_and_functions() {
    let library = load(
        "#include <string.h>
         struct point { long x, y; };
         long all(const char *text, struct point p, const struct point *q, long (*f)(long), long n)
         { return f(strlen(text) + p.y * 10 + q->y * 100 + n * 1000); }",
    );
    for library in each_builder(&library) {
        let times = Callback::typed("Il Il->Il", |a: i64, b: i64| a * b).unwrap();
        let (text, point, double) =
            ("four".to_owned(), Value::list([0, 3]), times.bind(&[Some(2.into()), None]).unwrap());
        let layout: Layout = "Il Il".parse().unwrap();
        let mut bytes = [0u64, 2];
        let view = layout.view(unsafe { bytes.align_to().1 }).unwrap();
        let all = library.function("all", "S (Il Il) *(Il Il) *(Il->Il) Il->Il").unwrap();
        let bound = all
            .bind(&[Some(text.as_str().into()), Some(point), Some(view.into()), Some((&double).into()), None])
            .unwrap();
        bytes.fill(9);
        let rebound = bound.bind(&[None]).unwrap();
        drop((times, text, double, all, bound, std::hint::black_box(bytes)));
        assert_eq!(from_c::<extern "C" fn(i64) -> i64>(&rebound)(1), 2468);
    }
}

#[test]
fn what_c_takes_or_changes_is_copied_for_each_call() {
    let library = load(
        "#include <stdlib.h>
         int consume(char *text, int *n, int *out) { *out = ++*n; int first = text[0]++; free(text); return first; }",
    );
    for library in each_builder(&library) {
        let bound =
            library.function("consume", "Scu Iir Iio->Ii").unwrap().bind(&[Some("a".into()), Some(5.into())]).unwrap();
        for _ in 0..3 {
            assert_eq!(unsafe { bound.call_with_outputs(&[]) }.unwrap(), (97.into(), [6.into()]));
            let mut out = 0;
            assert_eq!((from_c::<extern "C" fn(&mut i32) -> i32>(&bound)(&mut out), out), (97, 6));
        }
    }
}

#[test]
fn a_result_may_point_into_a_copy() {
    for libc in each_libc() {
        let find = libc.function("strchr", "Scm Ii->S").unwrap().bind(&[Some("needle".into()), None]).unwrap();
        assert_eq!(unsafe { find.call(&[b'n'.into()]) }.unwrap(), "needle".into());
        assert_eq!(unsafe { CStr::from_ptr(from_c::<extern "C" fn(i32) -> *const c_char>(&find)(110)) }, c"needle");
    }
}

#[test]
fn variadic_extras_are_bound_or_promoted() {
    for libc in each_libc() {
        let open = libc.function("snprintf", "S{32}o Iu S ...->Ii").unwrap();
        let bound = open.bind(&[Some(32.into()), None, Some(7.into()), Some(0.5.into())]).unwrap();
        assert_eq!(unsafe { bound.call_with_outputs(&["%d %g".into()]) }.unwrap().1, ["7 0.5".into()]);
        assert_error(open.bind(&[None, None, None]), ErrorKind::Value, &["argument 3", "no type"]);
        let listed = libc.function("snprintf", "S{32}o Iu S ... Nf I3->Ii").unwrap();
        let bound = listed.bind(&[Some(32.into()), Some("%g %d".into()), None, None]).unwrap();
        let mut text = [0; 32];
        from_c::<extern "C" fn(*mut u8, f32, i8) -> i32>(&bound)(text.as_mut_ptr(), 1.5, -2);
        assert_eq!(CStr::from_bytes_until_nul(&text).unwrap(), c"1.5 -2");
    }
}

#[test]
fn the_context_is_that_of_each_call() {
    for library in each_builder(&load("long add(long *context, void *null, long n) { return *context + n + !!null; }"))
    {
        let bound = library.function("add", "Pj Pz Il->Il").unwrap().bind(&[Some(1.into())]).unwrap();
        assert_eq!(
            [10i64, 20].map(|context| with_context(&context, || from_c::<extern "C" fn() -> i64>(&bound)())),
            [11, 21]
        );
    }
}

#[test]
fn many_are_bound_at_once() {
    for libc in each_libc() {
        let (labs, free) = (libc.function("labs", "Il->Il").unwrap(), libc.function("strlen", "Scm->Iu").unwrap());
        let values: Vec<[Option<Value>; 1]> =
            (0..3000).map(|n| [Some(if n % 3 == 0 { "x".repeat(n).into() } else { (-(n as i64)).into() })]).collect();
        let requests =
            values.iter().enumerate().map(|(n, values)| (if n % 3 == 0 { &free } else { &labs }, &values[..]));
        let results =
            Function::bind_all(requests).unwrap().into_iter().map(|bound| from_c::<extern "C" fn() -> usize>(&bound)());
        assert!(results.eq(0..3000));
    }
}

#[test]
fn a_bound_callback_may_drop_itself() {
    let library = load("long twice(long (*f)(void)) { return f() + f(); }");
    for builder in general_builders() {
        let own = Arc::new(Mutex::new(None::<Function>));
        let handle = own.clone();
        let length = move |text: &CStr| {
            drop(handle.lock().unwrap().take());
            text.count_bytes()
        };
        let bound =
            Callback::options().builder(builder).typed("S->Iu", length).unwrap().bind(&[Some("three".into())]).unwrap();
        let address = own.lock().unwrap().insert(bound).address();
        assert_eq!(unsafe { library.function("twice", "If->Il").unwrap().call(&[address.into()]) }.unwrap(), 10.into());
        assert_eq!(Arc::strong_count(&own), 1);
    }
}

#[test]
fn wrong_values_are_refused_when_binding() {
    let libc = &each_libc()[0];
    let memset = libc.function("memset", "Sb Ii Iu->Ip").unwrap();
    assert_error(memset.bind(&[None]), ErrorKind::Value, &["takes 3 values"]);
    assert_error(memset.bind(&[None, None, Some((-1).into())]), ErrorKind::Value, &["argument 3"]);
    assert_error(
        memset.bind(&[Some((&mut [0u8; 4][..]).into()), None, None]),
        ErrorKind::Value,
        &["argument 1", "lent"],
    );
    let group = libc.function("abs", "Ii{3,5}->Ii").unwrap();
    assert_error(group.bind(&[Some(1.into()), None]), ErrorKind::Value, &["all of them or none"]);
}

#[test]
fn an_output_may_point_into_a_fresh_copy() {
    for libc in each_libc() {
        let parse = libc.function("strtol", "Scm So Ii->Il").unwrap();
        let bound = parse.bind(&[Some("12 and more".into()), None]).unwrap();
        let mut end = std::ptr::null();
        assert_eq!(from_c::<extern "C" fn(*mut *const c_char, i32) -> i64>(&bound)(&mut end, 10), 12);
        let _in_the_freed_place = std::hint::black_box(vec![b'x'; 12]);
        assert_eq!(unsafe { CStr::from_ptr(end) }, c" and more");
    }
}
