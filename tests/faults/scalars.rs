//! Narrow integers, `long double` and `_Float16`.

use sigcall::types::FloatFormat;
use sigcall::value::WideFloat;
use sigcall::{Callback, Value};

use crate::{C, callback_builders, values};

#[test]
fn narrow_arguments_are_extended() {
    // It returns the low half of its register untouched, which is what a callee built by clang trusts.
    let c = C::new("int whole(int n) { return n; }");
    c.gives("whole", "I3->Ii", &values![(-3)], -3);
    c.gives("whole", "I4u->Ii", &values![65000], 65000);
    for (signature, word, expected) in
        [("I3->Ii", 0x5555_55fd, -3), ("I4u->Ii", 0x5555_fde8, 65000), ("Ib->Ii", 0x5501, 1)]
    {
        for whole in c.functions("whole", signature) {
            let mut frame = [0i64, word];
            // SAFETY: that is its frame. The rest of a slot is ignored.
            unsafe { whole.call_raw(frame.as_mut_ptr().cast()) }.unwrap();
            assert_eq!(frame[0] as i32, expected, "{whole:?}");
        }
    }
}

#[test]
fn a_narrow_result_ignores_the_rest_of_its_register() {
    let c = C::new("long noisy(void) { return 0x123456789abcfffe; }");
    c.gives("noisy", "->Is", &[], -2);
    c.gives("noisy", "->I3u", &[], 254);
}

#[test]
fn a_narrow_result_overwrites_nothing_beside_it() {
    let c = C::new("short minus_two(void) { return -2; }");
    for minus_two in c.functions("minus_two", "->Is") {
        let mut slot = [0i16, 7, 7, 7];
        // SAFETY: it is C's signature.
        slot[0] = unsafe { minus_two.typed::<(), i16>().unwrap().call(()) }.unwrap();
        assert_eq!(slot, [-2, 7, 7, 7]);
        let mut frame = [0i64, 7];
        // SAFETY: its frame is the first word.
        unsafe { minus_two.call_raw(frame.as_mut_ptr().cast()) }.unwrap();
        assert_eq!((frame[0] as i16, frame[1]), (-2, 7));
    }
}

#[test]
fn nothing_is_read_past_the_last_argument() {
    let c = C::new(
        "#include <sys/mman.h>
         #include <unistd.h>
         char *edge(void) { long page = getpagesize();
           char *p = mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
           mprotect(p + page, page, PROT_NONE); return p + page; }
         int twice(unsigned char c) { return 2 * c; }
         struct halves { _Float16 a, b, c, d; };
         int fourth(struct halves h) { return 2 * h.d; }",
    );
    // SAFETY: it is C's signature.
    let edge = unsafe { c.0.function("edge", "->Ip").unwrap().call(&[]) }.unwrap().as_ptr().unwrap();
    let two_hundred_as_half = 0x5a40;
    for (name, signature, word) in
        [("twice", "I3u->Ii", 200), ("fourth", "(N4 N4 N4 N4)->Ii", two_hundred_as_half << 48)]
    {
        for function in c.functions(name, signature) {
            // SAFETY: the frame is the last two words of the page that can be used.
            unsafe {
                let frame = edge.cast::<[u64; 2]>().sub(1);
                frame.write([0, word]);
                function.call_raw(frame.cast()).unwrap();
                assert_eq!(frame.cast::<i32>().read(), 400, "{function:?}");
            }
        }
    }
}

#[test]
fn long_double_keeps_its_precision() {
    let c = C::new(
        "long double excess(long double (*f)(void)) { return f() - 0x1p63L; }
         long double big(void) { return 0x1p63L + 1; }
         struct ld { long double v; };
         struct ld boxed(void) { return (struct ld){ 2.5L }; }",
    );
    let big = Value::from(WideFloat::parse("9223372036854775809", FloatFormat::Binary128).unwrap());
    c.gives("big", "->Nld", &[], big.clone());
    for builder in callback_builders() {
        let big = big.clone();
        let callback = Callback::options().builder(builder).values("->Nld", move |_| Ok(big.clone())).unwrap();
        c.gives("excess", "*(->Nld)->Nld", &[(&callback).into()], 1.0);
    }
    // More often than the x87 has registers, in case one is left behind each time.
    for _ in 0..20 {
        c.gives("boxed", "->(v:Nld)", &[], Value::record([("v", 2.5)]));
    }
}

#[test]
fn a_half_float_travels_in_a_vector_register() {
    let c = C::new("float widen(_Float16 h, int k) { return (float)h * k; } _Float16 same(_Float16 h) { return h; }");
    c.gives("widen", "N4 Ii->Nf", &values![1.5, 4], 6.0);
    c.gives("widen", "Ii Nf->Nf", &values![4, (f32::from_bits(0x3e00))], 6.0);
    c.gives("same", "N4->N4", &values![(-0.375)], -0.375);
}

#[test]
fn a_double_is_rounded_to_a_half_only_once() {
    let c = C::new(
        "unsigned bits(_Float16 h) { unsigned short u; memcpy(&u, &h, 2); return u; }
         unsigned half_bits(double d) { return bits(d); }",
    );
    c.gives("half_bits", "Nd->Iiu", &values![2049.0000001], 0x6801);
    c.gives("bits", "N4->Iiu", &values![2049.0000001], 0x6801);
    c.gives("bits", "N4->Iiu", &values![2049.0], 0x6800);
}
