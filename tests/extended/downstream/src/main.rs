//! A runtime with a table of its own.

use sigcall::builtins::{Binding, Builtin, Builtins, Table, Verdict};
use sigcall::{Library, Result, Scope, Value};

static TABLE: Table = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

struct Vm {
    calls: usize,
}

unsafe fn length(_: &Builtin, vm: *mut Vm, list: *mut Vec<i32>) -> Result<usize> {
    unsafe {
        (*vm).calls += 1;
        Ok((*list).len())
    }
}

fn text_length<'a>(_: &Builtin, values: &[Value<'a>]) -> Result<Verdict<'a>> {
    Ok(values.first().and_then(Value::as_str).map_or(Verdict::Reject, |text| Verdict::Done(text.len().into())))
}

unsafe fn total<'a>(this: &Builtin, values: &[Value<'a>]) -> Result<Verdict<'a>> {
    let mut sum = this.captured_value("BONUS")?.as_usize().unwrap();
    for value in values.chunks(1) {
        sum += unsafe { this.captured_builtin("length")?.call(value) }?.as_usize().unwrap();
    }
    Ok(Verdict::Done(sum.into()))
}

fn greet(this: &Builtin, name: &[u8], loud: bool, scale: f32, null: *mut ()) -> Result<Vec<u8>> {
    let greeting = this.captured_value("GREETING")?.as_str().unwrap();
    Ok(format!("{greeting} {} {loud} {scale} {}", name.escape_ascii(), null.is_null()).into())
}

fn main() -> Result<()> {
    let mut builtins = unsafe { Builtins::new(&TABLE, Library::process()?) };
    builtins.define("length", Binding::Value(Value::Null));
    builtins.define("BONUS", Binding::Value(0.into()));
    let call = |name, values: &[Value]| unsafe { builtins.get(name)?.call(values) };
    let (mut vm, mut list) = (Vm { calls: 0 }, vec![1, 2, 3]);
    let sum = sigcall::with_context(&raw mut vm, || call("total", &[(&raw mut list).into(), "four".into()]))?;
    assert_eq!((sum, vm.calls), (107.into(), 1));
    assert!(call("total", &[(&raw mut list).into()]).unwrap_err().message().contains("needs a context"));
    assert_eq!(call("greet", &["you".into(), true.into(), 0.5.into()])?, "\"hello\"\\ you true 0.5 true".into());
    assert_eq!(call("greet", &[1.into()]).unwrap_err().to_string(), "greet: `S Ib Nf Pz->S` does not take this value");
    assert_eq!(call("ceiling", &["1.5".into()])?, 2.0.into());
    assert_eq!(call("magnitude", &[(-1).into()])?, 1.into());
    assert_eq!(call("copy", &["text".into()])?, "text".into());

    // The types that the table makes are those that the file gives.
    let mut scope = Scope::new();
    scope.load_sig(include_str!("../runtime.sig"))?;
    for name in ["magnitude", "first", "copy", "bytes"] {
        let [made, parsed] = [builtins.get(name)?.signature().unwrap(), &scope.function(name)?.ty].map(|signature| {
            let mut alone = Scope::new();
            alone.define(
                name,
                sigcall::types::Item::Type(sigcall::Type::function(signature.clone()).pointer().unwrap()),
            );
            alone.to_sig().unwrap()
        });
        assert_eq!(made, parsed);
    }
    println!("{}", builtins.get("ceil")?.function().unwrap().builder_name());
    Ok(())
}
