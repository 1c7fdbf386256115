use std::ffi::{CStr, CString, c_char, c_void};

use sigcall::typed::{ByValue, CType};
use sigcall::{ErrorKind, Result, Type};

use crate::common::{assert_error, load};
use crate::{each_builder, each_libc};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Division {
    quot: i32,
    rem: i32,
}

unsafe impl CType for Division {
    fn c_type() -> Result<Type> {
        "Ii Ii".parse()
    }
}

#[test]
fn references_stand_for_strings_outputs_and_buffers() {
    for libc in each_libc() {
        let strtol =
            libc.function("strtol", "S So Ii->Il").unwrap().typed::<(&CStr, &mut *const c_char, i32), i64>().unwrap();
        let mut end = std::ptr::null();
        for _ in 0..2 {
            assert_eq!(unsafe { (strtol.call((c"12x", &mut end, 10)).unwrap(), CStr::from_ptr(end)) }, (12, c"x"));
        }
        let strchr = libc.function("strchr", "S Ii->S").unwrap().typed::<(&CStr, i32), Option<&CStr>>().unwrap();
        assert_eq!([b'b', b'z'].map(|c| unsafe { strchr.call((c"abc", c.into())) }.unwrap()), [Some(c"bc"), None]);
        let never_null = strchr.function().typed::<(&CStr, i32), &CStr>().unwrap();
        assert_error(unsafe { never_null.call((c"abc", 1)) }, ErrorKind::Value, &["NULL"]);
        let memset =
            libc.function("memset", "Sb Ii Iu->Ip").unwrap().typed::<(&mut [u8], i32, usize), *mut c_void>().unwrap();
        let mut bytes = [0; 3];
        unsafe { memset.call((&mut bytes, 7, 2)) }.unwrap();
        assert_eq!(bytes, [7, 7, 0]);
        let free = libc.function("free", "Scu->").unwrap().typed::<(CString,), ()>().unwrap();
        unsafe { free.call((c"C's now".into(),)) }.unwrap();
    }
}

#[test]
fn a_struct_comes_back_by_value() {
    for libc in each_libc() {
        let div =
            libc.function("div", "Ii Ii->(quot:Ii rem:Ii)").unwrap().typed::<(i32, i32), ByValue<Division>>().unwrap();
        assert_eq!(unsafe { div.into_closure() }((17, 5)).unwrap().0, Division { quot: 3, rem: 2 });
    }
}

#[test]
fn byte_order_and_promotions_apply() {
    let library = load(
        "#include <stdarg.h>
         unsigned next(unsigned n) { return n + 1; }
         double tail_sum(int n, ...) { va_list ap; va_start(ap, n);
           double d = va_arg(ap, double); int c = va_arg(ap, int); va_end(ap); return n + d + c; }",
    );
    for library in each_builder(&library) {
        let next = library.function("next", "I5un->I5un").unwrap().typed::<(u32,), u32>().unwrap();
        assert_eq!(unsafe { next.call((0x10,)) }.unwrap(), 0x0100_0010);
        let tail_sum =
            library.function("tail_sum", "Ii ... Nf I3->Nd").unwrap().typed::<(i32, f32, i8), f64>().unwrap();
        assert_eq!(unsafe { tail_sum.call((1, 0.25, -4)) }.unwrap(), -2.75);
    }
}

#[test]
fn types_that_do_not_match_are_refused_once() {
    let libc = &each_libc()[0];
    let (abs, refused) = (libc.function("abs", "Ii->Ii").unwrap(), ErrorKind::Signature);
    assert_error(abs.typed::<(u32,), i32>(), refused, &["argument 1", "u32", "`Ii`"]);
    assert_error(abs.typed::<(f32,), i32>(), refused, &["argument 1"]);
    assert_error(abs.typed::<(i32,), i64>(), refused, &["the result"]);
    assert_error(abs.typed::<(i32,), ()>(), refused, &["the result"]);
    assert_error(abs.typed::<(), i32>(), refused, &["takes 1"]);
    let with = |signature| libc.function("abs", signature).unwrap();
    assert_error(with("S->Scm").typed::<(&CStr,), *mut c_char>(), refused, &["the result"]);
    assert_error(with("Scu->").typed::<(&CStr,), ()>(), refused, &["argument 1"]);
    assert_error(with("Iio->").typed::<(&i32,), ()>(), refused, &["argument 1"]);
    assert_error(with("Ilo->").typed::<(&mut i32,), ()>(), refused, &["argument 1"]);
    assert_error(with("[Ii;3]o->").typed::<(&mut [i32; 2],), ()>(), refused, &["argument 1"]);
    assert_error(with("(Ii Nf)->").typed::<(ByValue<Division>,), ()>(), refused, &["argument 1"]);
}

#[test]
fn a_bitfield_group_has_its_byte_order() {
    for libc in each_libc() {
        let to_host = libc.function("abs", "I5un{high:8,low:24}->Ii").unwrap();
        let by_values = unsafe { to_host.call(&[1.into(), 2.into()]) }.unwrap();
        assert_eq!(by_values, 0x0200_0001.into());
        assert_eq!(unsafe { to_host.typed::<(u32,), i32>().unwrap().call((0x0100_0002,)) }.unwrap(), 0x0200_0001);
    }
}
