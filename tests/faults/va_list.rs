//! `va_list`, built by us and started by C.

use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use sigcall::{Builder, Callback, ErrorKind, Function, Library, Scope, Signature, VaList, Value};

use crate::{C, callback_builders, values};

const DECLARED: &str = "int vsnprintf(char *, unsigned long, const char *, va_list)";

fn declared(prototype: &str) -> Signature {
    Scope::new().parse_c_prototype(prototype).unwrap().signature
}

fn vsnprintf(signature: &Signature, builder: &Builder) -> Function {
    Library::process().unwrap().with_builder(builder.clone()).function("vsnprintf", signature).unwrap()
}

fn format(vsnprintf: &Function, pattern: &str, list: &mut VaList) -> String {
    let mut buffer = [0u8; 256];
    // SAFETY: each test's pattern suits its list.
    let length = unsafe { vsnprintf.call(&[(&mut buffer[..]).into(), 256.into(), pattern.into(), list.into()]) };
    String::from_utf8(buffer[..length.unwrap().as_usize().unwrap()].to_vec()).unwrap()
}

#[test]
fn a_list_of_values_serves_any_number_of_calls() {
    let values = values![(-7), "seven", 2.5, (u64::MAX)];
    let mut list = VaList::new(&values).unwrap();
    for signature in ["Sb Iu S Ip->Ii".parse().unwrap(), declared(DECLARED)] {
        for builder in callback_builders() {
            let text = format(&vsnprintf(&signature, &builder), "%d %s %.2f %lu", &mut list);
            assert_eq!(text, "-7 seven 2.50 18446744073709551615");
        }
    }
    assert_eq!(
        format(&vsnprintf(&declared(DECLARED), &Builder::default()), "-", &mut VaList::new::<Value>(&[]).unwrap()),
        "-"
    );
}

#[test]
fn listed_types_are_promoted() {
    let values = values![(-3), 0.5, 1.25, 65000];
    let mut list = VaList::with_types("I3 Nf Nld I4u->", &values).unwrap();
    assert_eq!(
        format(&vsnprintf(&declared(DECLARED), &Builder::default()), "%d %g %Lg %d", &mut list),
        "-3 0.5 1.25 65000"
    );
}

#[test]
fn a_bad_list_is_refused() {
    let one = values![300];
    let error = VaList::with_types("Ii I3->", &values![1, 300]).unwrap_err();
    assert_eq!((error.kind(), error.place()), (ErrorKind::Value, Some("item 2 of the list")));
    assert_eq!(VaList::with_types("Ii Ii->", &one).unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(VaList::with_types("Iir->", &one).unwrap_err().kind(), ErrorKind::Signature);
    // SAFETY: neither is read.
    unsafe {
        assert_eq!(VaList::from_address(std::ptr::null()).unwrap_err().kind(), ErrorKind::Value);
        assert_eq!(VaList::from_value(&2.5.into()).unwrap_err().kind(), ErrorKind::Value);
    }
}

#[test]
fn a_log_handler_reads_its_list_and_forwards_the_rest() {
    let c = C::new(
        r#"static void emit(void (*handler)(const char *, va_list), const char *pattern, ...) {
             va_list list; va_start(list, pattern); handler(pattern, list); va_end(list); }
           void report(void (*handler)(const char *, va_list)) {
             emit(handler, "%s %g %d %d %d %d %d %d %d %Lg", 3, 0.5f, "disk", 1.5, 1, 2, 3, 4, 5, 6, 7, 2.25L); }"#,
    );
    for signature in ["S Ip->".parse().unwrap(), declared("void handler(const char *, va_list)")] {
        for builder in callback_builders() {
            let lines = Arc::new(Mutex::new(Vec::new()));
            let (log, vsnprintf) = (lines.clone(), vsnprintf(&declared(DECLARED), &builder));
            let handler = Callback::options().builder(builder).values(&signature, move |arguments| {
                // SAFETY: `report` passes a list that starts with these.
                let (mut list, level, load) = unsafe {
                    let mut list = VaList::from_value(&arguments[1])?;
                    let (level, load) = (list.read("Ii")?, list.read("Nf")?);
                    (list, level, load)
                };
                for _ in 0..2 {
                    let rest = format(&vsnprintf, "%s %g %d %d %d %d %d %d %d %Lg", &mut list);
                    log.lock().unwrap().push(format!("{level:?} {load:?} {rest}"));
                }
                Ok(Value::Void)
            });
            let address: *const c_void = handler.as_ref().unwrap().address();
            // SAFETY: it is C's signature.
            unsafe { c.0.function("report", "If->").unwrap().call(&[address.into()]) }.unwrap();
            assert_eq!(*lines.lock().unwrap(), ["3 0.5 disk 1.5 1 2 3 4 5 6 7 2.25"; 2]);
        }
    }
}
