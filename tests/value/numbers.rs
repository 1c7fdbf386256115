//! Integers and floats: ranges, rounding, and every bit kept.

use sigcall::types::FloatFormat::{self, Binary16, Binary32, Binary64, Binary128, X87};
use sigcall::value::WideFloat;
use sigcall::{Library, Value};

use crate::{assert_fails, call, decode, encode, library};

#[test]
fn every_width_takes_its_range_and_no_more() {
    for (code, width) in [(3, 8), (4, 16), (5, 32), (6, 64), (7, 128)] {
        let (min, max, umax) = (i128::MIN >> (128 - width), i128::MAX >> (128 - width), u128::MAX >> (128 - width));
        let (signed, unsigned) = (format!("I{code}v"), format!("I{code}un"));
        for n in [min, -1, 0, max] {
            assert_eq!(encode(&signed, n).unwrap(), n.to_le_bytes()[..width / 8]);
            assert_eq!(decode(&signed, &n.to_le_bytes()).unwrap(), Value::from(n));
        }
        assert_eq!(encode(&unsigned, umax - 1).unwrap(), (umax - 1).to_be_bytes()[16 - width / 8..]);
        assert_eq!(decode(&unsigned, &[0xff; 16]).unwrap(), Value::from(umax));
        assert_fails(encode(&signed, max as u128 + 1), "does not fit");
        assert_fails(encode(&unsigned, -1), "does not fit");
        if width < 128 {
            assert_fails(encode(&signed, min - 1), "does not fit");
            assert_fails(encode(&unsigned, umax + 1), "does not fit");
        }
    }
}

#[test]
fn a_value_of_another_kind_is_refused() {
    assert_fails(encode("Ii", 2.0), "expected an integer, not a floating-point number");
    assert_fails(encode("Ii", "2"), "expected an integer, not a string");
    assert_fails(encode("Ii", Value::Null), "not null");
    assert_fails(encode("Nd", true), "not a boolean");
    assert_fails(encode("Ib", 2), "0 to 1");
    assert_fails(encode("*Ii", 8), "expected an address");
}

#[test]
fn a_bool_that_is_neither_keeps_its_byte() {
    assert!(matches!(decode("Ib", &[1]).unwrap(), Value::Bool(true)));
    assert_eq!(encode("Ib", decode("Ib", &[2]).unwrap()).unwrap(), [2]);
}

#[test]
fn an_integer_becomes_a_float_only_exactly() {
    assert_eq!(encode("Nfv", 1 << 24).unwrap(), 16777216f32.to_le_bytes());
    assert_fails(encode("Nf", (1 << 24) + 1), "no exact form");
    assert_fails(encode("Nd", i64::MAX), "no exact form");
    assert_fails(encode("N4", 65536), "no exact form");
    assert_eq!(encode("Ndn", i128::MIN).unwrap(), (i128::MIN as f64).to_be_bytes());
}

#[test]
fn a_finite_number_never_becomes_an_infinity() {
    assert_fails(encode("Nf", 1e39), "too large for a 32-bit float");
    assert_fails(encode("N4", 65520.0), "too large");
    assert_fails(encode("Nd", "1e400".parse::<WideFloat>().unwrap()), "too large");
    assert_eq!(encode("N4n", 65519.0).unwrap(), [0x7b, 0xff]);
    assert_eq!(encode("Nfv", f64::NEG_INFINITY).unwrap(), f32::NEG_INFINITY.to_le_bytes());
}

#[test]
fn binary16_rounds_once_as_c_does() {
    let c = library("unsigned half(double d) { union { _Float16 h; unsigned short u; } x = { d }; return x.u; }");
    let mut rng = fastrand::Rng::with_seed(1);
    let near_ties =
        (0..2000).map(|_| (f64::from(rng.u16(2048..4096)) + (rng.f64() - 0.5) * 1e-7) * 2f64.powi(rng.i32(-36..4)));
    for x in near_ties.chain([2049.0000001]) {
        assert_eq!(
            decode("I4u", &encode("N4", x).unwrap()).unwrap(),
            call(&c, "half", "Nd->Iiu", &[x.into()]).unwrap()[0]
        );
    }
}

#[test]
fn every_binary16_and_any_nan_survives_a_round_trip() {
    for bits in 0..=u16::MAX {
        assert_eq!(encode("N4", decode("N4", &bits.to_ne_bytes()).unwrap()).unwrap(), bits.to_ne_bytes());
    }
    for bits in [0x7f80_0001u32, 0xffc0_0000, 0x7fbf_ffff] {
        assert_eq!(encode("Nf", decode("Nf", &bits.to_ne_bytes()).unwrap()).unwrap(), bits.to_ne_bytes());
        assert_eq!(encode("Nf", f32::from_bits(bits)).unwrap(), bits.to_ne_bytes());
    }
    let low_payload = f64::from_bits(0x7ff0_0000_0000_0001);
    assert!(decode("Nf", &encode("Nf", low_payload).unwrap()).unwrap().as_f64().unwrap().is_nan());
}

#[test]
fn any_bits_print_and_parse_back() {
    let mut rng = fastrand::Rng::with_seed(2);
    for (format, width, exponent) in
        [(Binary16, 16, 5), (Binary32, 32, 8), (Binary64, 64, 11), (X87, 80, 15), (Binary128, 128, 15)]
    {
        let (shift, all) = (width - 1 - exponent, (1u128 << exponent) - 1);
        for round in 0..300 {
            let power = if round < 4 { [0, 1, all - 1, all][round] } else { all / 2 - 15 + rng.u128(0..30) };
            let fraction = rng.u128(..) << rng.u32(0..128) >> (128 - shift);
            let x = WideFloat::from_bits(format, u128::from(rng.bool()) << (width - 1) | power << shift | fraction);
            assert_eq!(WideFloat::parse(&x.to_string(), format).unwrap().to_bits(), x.to_bits(), "{x} in {format:?}");
        }
    }
}

#[test]
fn long_double_text_reads_as_strtold_reads_it() {
    let libc = unsafe { Library::open("c") }.unwrap();
    for text in
        ["0.1", "-1e-4940", "1.18973149535723176e4932", "9223372036854775809", "0x1.8p3", "3.14159265358979323846264"]
    {
        let by_c = call(&libc, "strtold", "S Pz->Nld", &[text.into()]).unwrap()[0].as_wide_float().unwrap();
        assert_eq!(WideFloat::parse(text, by_c.format()).unwrap().to_bits(), by_c.to_bits(), "{text}");
    }
}

#[test]
fn a_short_number_prints_as_it_was_typed() {
    for text in [
        "0.1",
        "-0.0",
        "12.375",
        "0.00001",
        "1e-7",
        "9.99e+300",
        "1e+39",
        "123456789.123456",
        "1024.0",
        "-inf",
        "nan:0x.c",
    ] {
        for format in [Binary64, X87, Binary128] {
            assert_eq!(WideFloat::parse(text, format).unwrap().to_string(), text, "{format:?}");
        }
    }
}

#[test]
fn malformed_text_is_no_number() {
    for text in
        ["", "-", ".", "info", "1e", "1x", "--1", "+-1", "nan:0x.", "nan:0x.0", "0x", "0x1", "x87:0x", "1.2.3", "é"]
    {
        assert!(WideFloat::parse(text, FloatFormat::Binary64).is_err(), "{text}");
    }
    assert_fails(WideFloat::parse("nan:0x.8001", Binary16), "payload");
}

#[test]
fn extra_arguments_are_promoted() {
    let c = library(
        "#include <stdarg.h>
         double tail_sum(int n, ...) { va_list ap; va_start(ap, n);
           double d = va_arg(ap, double); int c = va_arg(ap, int); int u = va_arg(ap, int); return n + d + c + u; }",
    );
    let values = [1.into(), 0.25.into(), (-4).into(), 65000.into()];
    assert_eq!(call(&c, "tail_sum", "Ii ... Nf I3 I4u->Nd", &values).unwrap(), [Value::from(64997.25)]);
    assert_fails(call(&c, "tail_sum", "Ii ... Nf I3 I4->Nd", &values), "argument 4");
}

#[test]
fn complex_numbers_keep_both_parts() {
    assert_eq!(encode("Nfzn", Value::Complex(1.0, -2.0)).unwrap(), [0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0]);
    let libm = unsafe { Library::open("m") }.unwrap();
    assert_eq!(call(&libm, "csqrt", "Ndz->Ndz", &[(-4.0).into()]).unwrap(), [Value::Complex(0.0, 2.0)]);
    let big = (1u64 << 63) + 1;
    let conjugate = call(&libm, "conjl", "Nldz->Nldz", &[(big, 2).into()]).unwrap().remove(0);
    assert_eq!(format!("{conjugate:?}"), "[9223372036854775809.0, -2.0]");
}
