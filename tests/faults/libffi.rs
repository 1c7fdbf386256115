//! What libffi gets wrong when it is told of C's types as they are.

use sigcall::{Builder, Callback, ErrorKind, Value};

use crate::{C, callback_builders, values};

#[test]
fn a_large_struct_can_be_passed_again() {
    let c = C::new("struct trio { long a, b, c; }; long sum(struct trio t, long k) { return t.a + t.b + t.c + k; }");
    for sum in c.functions("sum", "(Il Il Il) Il->Il") {
        for n in 0..3 {
            // SAFETY: it is C's signature.
            assert_eq!(unsafe { sum.call(&values![[n, 10, 100], 1000]) }.unwrap(), Value::from(1110 + n));
        }
    }
}

#[test]
fn a_struct_of_one_long_double_comes_back_from_a_callback() {
    let c = C::new(
        "struct ld { long double v; };
         double twenty(struct ld (*f)(void)) { double sum = 0; for (int i = 0; i < 20; i++) sum += f().v; return sum; }",
    );
    for builder in callback_builders() {
        let boxed = Callback::options().builder(builder).values("->(Nld)", |_| Ok(Value::list([2.5]))).unwrap();
        c.gives("twenty", "If->Nd", &[(&boxed).into()], 50.0);
    }
}

#[test]
fn an_argument_aligned_to_32_is_right_at_any_depth_or_declined() {
    #[inline(never)]
    fn deeper(levels: usize, work: &dyn Fn()) {
        let ballast = std::hint::black_box([0u8; 8]);
        if levels == 0 {
            work()
        } else {
            deeper(levels - 1, work)
        }
        std::hint::black_box(ballast);
    }
    let c = C::new(
        "struct __attribute__((aligned(32))) wide { long a, b, c; };
         long pick(long double odd, struct wide w) { void *volatile at = &w; return (long)at % 32 * 1000 + w.c; }",
    );
    for builder in callback_builders() {
        match c.0.with_builder(builder.clone()).function("pick", "Nld (Il Il Il)@32->Il") {
            Ok(pick) => (0..8).for_each(|levels| {
                // SAFETY: it is C's signature.
                deeper(levels, &|| assert_eq!(unsafe { pick.call(&values![0.0, [1, 2, 3]]) }.unwrap(), Value::from(3)));
            }),
            Err(error) => {
                assert!(cfg!(target_arch = "x86_64") && builder.to_string() == "libffi", "{error}");
                assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("more than 16 bytes"));
            }
        }
    }
}

#[test]
fn a_callback_reads_on_after_an_eightbyte_of_padding() {
    let c = C::new(
        "struct __attribute__((aligned(16))) lone { long n; };
         long feed(long (*f)(struct lone, long)) { return f((struct lone){ 4 }, 2); }",
    );
    for builder in callback_builders() {
        let digits = Callback::options().builder(builder).values("(Il)@16 Il->Il", |arguments| {
            Ok((arguments[0][0].as_i64().unwrap() * 10 + arguments[1].as_i64().unwrap()).into())
        });
        c.gives("feed", "If->Il", &[digits.unwrap().into()], 42);
    }
}

#[test]
fn a_callback_widens_its_narrow_result() {
    let c = C::new("int whole(int (*f)(void)) { return f(); }");
    for builder in callback_builders() {
        for (signature, number) in [("->I3", -3), ("->I4u", 65000), ("->Is", -2)] {
            let narrow = Callback::options().builder(builder.clone()).values(signature, move |_| Ok(number.into()));
            c.gives("whole", "If->Ii", &[narrow.unwrap().into()], number);
        }
    }
}

#[test]
fn packed_structs_and_128_bit_integers_pass() {
    let c = C::new(
        "struct __attribute__((packed)) tight { char c; long n; };
         struct tight next(struct tight t, int k) { t.c += k; t.n += k; return t; }
         __int128 after(int a, __int128 b, int c, int d, __int128 e, long f, __int128 g) { return a + b + c + d + e + f + g; }",
    );
    c.gives("next", "(Ic Il)! Ii->(Ic Il)!", &values![[1, (1i64 << 40)], 2], Value::list([3, (1i64 << 40) + 2]));
    let values = values![1, (1i128 << 100), 2, 4, (1i128 << 90), 8, (-1i128 << 80)];
    c.gives("after", "Ii I7 Ii Ii I7 Il I7->I7", &values, (1i128 << 100) + (1 << 90) - (1 << 80) + 15);
}

#[test]
fn a_whole_vector_register_is_filled_or_declined() {
    let c = C::new(
        "typedef int four __attribute__((vector_size(16)));
         four doubled(four v) { return v + v; }
         _Float128 negated(_Float128 x) { return -x; }
         int last(double a, double b, double c, double d, double e, double f, double g, double h, four v) { return v[3]; }",
    );
    let cases = [
        ("doubled", "<Ii;4>-><Ii;4>", Value::list([1, 2, 3, 4]), Value::list([2, 4, 6, 8])),
        ("negated", "N7->N7", 1.5.into(), (-1.5).into()),
    ];
    for (name, signature, argument, expected) in cases {
        for builder in callback_builders().chain([Builder::default()]) {
            match c.0.with_builder(builder.clone()).function(name, signature) {
                Ok(function) => {
                    // SAFETY: it is C's signature.
                    assert_eq!(unsafe { function.call(std::slice::from_ref(&argument)) }.unwrap(), expected)
                }
                Err(error) => {
                    assert!(cfg!(target_arch = "x86_64") && !builder.to_string().contains("jit"), "{error}");
                    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("vector register"));
                }
            }
        }
    }
    // On the stack it is only bytes.
    let values = values![0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, [1, 2, 3, 4]];
    c.gives("last", "Nd Nd Nd Nd Nd Nd Nd Nd <Ii;4>->Ii", &values, 4);
}

#[test]
fn a_panic_in_a_callback_reaches_the_caller() {
    let c = C::new("int apply(int (*f)(int)) { return f(20) + 2; }");
    for builder in callback_builders() {
        let failing =
            Callback::options().builder(builder).values("Ii->Ii", |_| std::panic::resume_unwind(Box::new(7))).unwrap();
        for apply in c.functions("apply", "If->Ii") {
            // SAFETY: it is C's signature.
            let call = std::panic::AssertUnwindSafe(|| unsafe { apply.call(&[(&failing).into()]) });
            assert_eq!(std::panic::catch_unwind(call).unwrap_err().downcast_ref(), Some(&7));
        }
    }
}

#[test]
fn a_callback_that_drops_itself_can_be_called_again() {
    let c = C::new("int thrice(int (*f)(int)) { int a = f(1), b = f(2); return a + b + f(3); }");
    for builder in callback_builders() {
        for thrice in c.functions("thrice", "If->Ii") {
            let handle = std::sync::Arc::new(std::sync::Mutex::new(None));
            let own = handle.clone();
            let square = Callback::options().builder(builder.clone()).typed("Ii->Ii", move |x: i32| {
                drop(own.lock().unwrap().take());
                x * x
            });
            let address = handle.lock().unwrap().insert(square.unwrap()).address();
            // SAFETY: it is C's signature, and a running callback outlives the call.
            assert_eq!(unsafe { thrice.call(&[address.into()]) }.unwrap(), Value::from(14));
        }
    }
}
