//! Structs and unions by value.

use sigcall::Value;

use crate::{C, values};

/// Whether a struct can be respelled as the System V registers that it travels in.
const SYSV: bool = cfg!(all(target_arch = "x86_64", unix));

#[test]
fn a_mixed_struct_in_the_last_integer_register() {
    let c = C::new(
        "struct tag { short id; double w; };
         double last_reg(long a, long b, long c, long d, long e, double k, struct tag t)
         { return a + b + c + d + e + k * 100 + t.id * 10 + t.w; }",
    );
    c.gives("last_reg", "Il Il Il Il Il Nd (Is Nd)->Nd", &values![1, 1, 1, 1, 1, 7.0, [3, 0.5]], 735.5);
    if SYSV {
        c.gives("last_reg", "Il Il Il Il Il Is Nd Nd->Nd", &values![1, 1, 1, 1, 1, 3, 7.0, 0.5], 735.5);
    }
}

#[test]
fn a_struct_with_one_class_in_each_half() {
    let c = C::new(
        "struct box { int n, m; float x, y; };
         double halves(struct box b, int k) { return (b.n + b.m + b.x + b.y) * k; }",
    );
    c.gives("halves", "(Ii Ii Nf Nf) Ii->Nd", &values![[1, 2, 0.5, 0.25], 4], 15.0);
    if SYSV {
        c.gives("halves", "(Ii Ii) Ii Nfz->Nd", &values![[1, 2], 4, (Value::Complex(0.5, 0.25))], 15.0);
    }
}

#[test]
fn an_array_inside_a_struct() {
    let c = C::new(
        "struct quad { double q[4]; };
         struct quad ramp(double s) { return (struct quad){{ s, 2*s, 3*s, 4*s }}; }
         struct duo { float f[2]; int n[2]; };
         float pick(struct duo d) { return d.f[1] + d.n[1]; }",
    );
    c.gives("ramp", "Nd->(q:[Nd;4])", &values![1.5], Value::record([("q", Value::list([1.5, 3.0, 4.5, 6.0]))]));
    c.gives("pick", "([Nf;2] [Ii;2])->Nf", &values![[[1.0, 2.5], [3, 40]]], 42.5);
}

#[test]
fn a_union_of_a_float_and_an_integer() {
    let c = C::new("union num { double d; short s; }; double as_real(union num u, double k) { return u.d * k; }");
    c.gives("as_real", "(d:Nd | s:Is) Nd->Nd", &values![(Value::record([("d", 2.5)])), 4.0], 10.0);
    c.gives("as_real", "I6u Nd->Nd", &values![(2.5f64.to_bits()), 4.0], 10.0);
}

#[test]
fn a_bitfield_beside_a_float() {
    let c = C::new(
        "struct lamp { unsigned on : 1, hue : 9; float watts; };
         float draw(struct lamp l) { return l.on ? l.watts + l.hue : 0; }",
    );
    c.gives("draw", "(Ii{on:1,hue:9} watts:Nf)->Nf", &values![[1, 300, 0.5]], 300.5);
    c.gives("draw", "I6u->Nf", &values![(u64::from(0.5f32.to_bits()) << 32 | 300 << 1 | 1)], 300.5);
}

#[test]
fn an_over_aligned_struct_on_the_stack() {
    let c = C::new(
        "struct __attribute__((aligned(16))) wide { long a, b; };
         long after_odd(long r1, long r2, long r3, long r4, long r5, long r6, long odd, struct wide w)
         { return odd * 100 + w.a * 10 + w.b; }",
    );
    c.gives("after_odd", "Il Il Il Il Il Il Il (Il Il)@16->Il", &values![0, 0, 0, 0, 0, 0, 1, [2, 3]], 123);
    if SYSV {
        c.gives("after_odd", "Il Il Il Il Il Il Il Il Il Il->Il", &values![0, 0, 0, 0, 0, 0, 1, 9, 2, 3], 123);
    }
}

#[test]
fn an_empty_struct_takes_no_register() {
    let c = C::new("struct none {}; int next(struct none n, int x) { return x * 2; }");
    c.gives("next", "() Ii->Ii", &[Value::list::<i32>([]), 21.into()], 42);
    c.gives("next", "Ii->Ii", &values![21], 42);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn an_empty_struct_takes_a_win64_slot() {
    let c = C::new("struct none {}; __attribute__((ms_abi)) int next(struct none n, int x) { return x * 2; }");
    c.gives("next", "%win64 () Ii->Ii", &[Value::list::<i32>([]), 21.into()], 42);
    c.gives("next", "%win64 Ii Ii->Ii", &values![0, 21], 42);
}

#[test]
fn a_callee_writes_to_its_own_copy() {
    let conventions = [
        ("", ""),
        #[cfg(target_arch = "x86_64")]
        ("__attribute__((ms_abi))", "%win64"),
    ];
    for (attribute, convention) in conventions {
        let c = C::new(&format!(
            "struct trio {{ long long a, b, c; }};
             {attribute} long long scribble(struct trio t) {{ volatile struct trio *p = &t; p->a += 50; return p->a; }}"
        ));
        for scribble in c.functions("scribble", &format!("{convention} (Ill Ill Ill)->Ill")) {
            let mut frame = [0i64, 1, 2, 3];
            // SAFETY: that is its frame.
            unsafe { scribble.call_raw(frame.as_mut_ptr().cast()) }.unwrap();
            assert_eq!(frame, [51, 1, 2, 3], "{scribble:?}");
        }
    }
}

#[test]
fn the_largest_struct_passes_both_ways() {
    let c = C::new(
        "struct big { unsigned char b[262144]; };
         struct big flipped(struct big x) { for (int i = 0; i < sizeof x; i++) x.b[i] ^= 255; return x; }",
    );
    let bytes: Vec<u8> = (0..262_144).map(|n| (n % 251) as u8).collect();
    let wrapped = |bytes: Vec<u8>| Value::record([("b", Value::Bytes(bytes.into()))]);
    let flipped = wrapped(bytes.iter().map(|byte| !byte).collect());
    c.gives("flipped", "(b:[I3u;262144])->(b:[I3u;262144])", &[wrapped(bytes)], flipped);
}
