use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use sigcall::builtins::{Binding, Builtin, Builtins, Verdict};
use sigcall::types::Item;
use sigcall::{Error, ErrorKind, Function, Result, Scope, Value};

fn call(builtins: &Builtins, name: &str, arguments: &[Value]) -> Result<Value<'static>> {
    unsafe { builtins.get(name)?.call(arguments) }
}

#[test]
fn the_standard_table_is_what_the_files_say() {
    let (builtins, mut scope) = (Builtins::standard().unwrap(), Scope::new());
    scope.load_sig(include_str!("../../sigs/libc.sig")).unwrap();
    scope.load_sig(include_str!("../../sigs/libm.sig")).unwrap();
    let mut count = 0;
    for (name, item) in scope.items() {
        match item {
            Item::Constant(constant) => assert_eq!(builtins.value(name).unwrap(), &Value::from(constant)),
            Item::Function(function) => {
                let signature = builtins.get(name).unwrap().signature().unwrap();
                assert_eq!(signature.to_string(), function.ty.to_string());
            }
            _ => continue,
        }
        count += 1;
    }
    assert_eq!(builtins.names().len(), count);
    assert_eq!(call(&builtins, "div", &[7.into(), 2.into()]).unwrap().member("rem"), Some(&1.into()));
}

#[test]
fn libm_reads_strings_as_numbers() {
    let builtins = Builtins::standard().unwrap();
    assert_eq!(call(&builtins, "floor", &["1.5".into()]).unwrap(), 1.0.into());
    assert_eq!(call(&builtins, "ldexpf", &[" 1.5 ".into(), "3".into()]).unwrap(), 12.0.into());
    assert_eq!(call(&builtins, "cabs", &["-2".into()]).unwrap(), 2.0.into());
    // 2^63 + 1 is lost in a double.
    assert_eq!(call(&builtins, "fmodl", &["9223372036854775809".into(), 2.into()]).unwrap().as_f64(), Some(1.0));
    let error = call(&builtins, "pow", &[2.into(), "ten".into()]).unwrap_err();
    assert_eq!(error.to_string(), "pow: argument 2: this string is not a number");
    assert!(call(&builtins, "pow", &["2".into()]).unwrap_err().message().contains("takes 2 values"));
    assert_eq!(call(&builtins, "abs", &["2".into()]).unwrap_err().kind(), ErrorKind::Value);
}

#[test]
fn outputs_are_never_dropped() {
    let (builtins, mut outputs) = (Builtins::standard().unwrap(), Vec::new());
    assert!(call(&builtins, "frexp", &[12.0.into()]).is_err() && call(&builtins, "pipe", &[]).is_err());
    let fraction = unsafe { builtins.get("frexp").unwrap().invoke(&["12".into()], &mut outputs) };
    assert_eq!((fraction.unwrap(), outputs), (0.75.into(), vec![4.into()]));
}

unsafe fn circle<'a>(this: &Builtin, radius: &[Value<'a>]) -> Result<Verdict<'a>> {
    let square = unsafe { this.captured_builtin("pow")?.call(&[radius[0].clone(), 2.into()]) }?;
    Ok(Verdict::Done((square.as_f64().unwrap() * this.captured_value("M_PI")?.as_f64().unwrap()).into()))
}

#[test]
fn captures_outlive_redefinition_and_the_table() {
    let mut builtins = Builtins::standard().unwrap();
    builtins.define("M_PI", Binding::Value(3.0.into()));
    let area = builtins.register("area", None, Some(circle), &["pow", "M_PI"]).unwrap();
    builtins.define("M_PI", Binding::Value(4.0.into()));
    builtins.define("pow", builtins.binding("fmax").unwrap().clone());
    assert_eq!(call(&builtins, "pow", &[5.into(), 2.into()]).unwrap(), 5.0.into());
    drop(builtins);
    assert_eq!(unsafe { area.call(&[5.into()]) }.unwrap(), 75.0.into());
}

#[test]
fn a_fallback_retries_once_or_fails() {
    let mut builtins = Builtins::standard().unwrap();
    let abs = builtins.get("abs").unwrap().function().cloned();
    builtins.register("again", abs.clone(), Some(|_, values| Ok(Verdict::Retry(values.to_vec()))), &[]).unwrap();
    builtins.register("fail", abs, Some(|_, _| Err(Error::host("no strings"))), &[]).unwrap();
    assert!(call(&builtins, "again", &["x".into()]).unwrap_err().to_string().starts_with("again: argument 1"));
    assert_eq!(call(&builtins, "fail", &["x".into()]).unwrap_err().message(), "no strings");
    assert_eq!(call(&builtins, "fail", &[(-2).into()]).unwrap(), 2.into());
    assert_eq!(builtins.register("x", None, Some(circle), &["nothing"]).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
#[cfg(any(feature = "jit", feature = "libffi"))]
fn a_failure_after_c_has_run_is_not_retried() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn run(_: *const u8, callback: extern "C" fn()) {
        RUNS.fetch_add(1, SeqCst);
        callback();
    }
    let mut builtins = Builtins::standard().unwrap();
    let function = Function::from_address(run as *const c_void, "S *(->)->").unwrap();
    builtins.register("run", Some(function), Some(|_, values| Ok(Verdict::Retry(values.to_vec()))), &[]).unwrap();
    let failing = sigcall::Callback::new("->", |_| Err(Error::new(ErrorKind::Value, "late"))).unwrap();
    assert_eq!(call(&builtins, "run", &["".into(), (&failing).into()]).unwrap_err().message(), "late");
    assert_eq!(RUNS.load(SeqCst), 1);
}

#[test]
fn a_table_is_shared_between_threads() {
    let builtins = Builtins::standard().unwrap();
    std::thread::scope(|threads| {
        for n in 0..4 {
            let builtins = &builtins;
            threads.spawn(move || assert_eq!(call(builtins, "abs", &[(-n).into()]).unwrap(), n.into()));
        }
    });
}
