//! The shapes that ship. The second tier builds thunks for random ones.

use sigcall::callback::Userdata;
use sigcall::types::Item;
use sigcall::{Builder, Callback, ErrorKind, Library, Scope, Signature, Value};

use crate::common::SharedObject;

fn open(name: impl AsRef<std::ffi::OsStr>) -> Library {
    unsafe { Library::open(name) }.unwrap().with_builder(Builder::static_thunks())
}

#[test]
fn listed_shapes_are_called() {
    let (libc, libm) = (open("c"), open("m"));
    let call = |library: &Library, name, signature, arguments: &[Value]| {
        let mut outputs: Vec<Value> = Vec::new();
        let result: Value =
            unsafe { library.function(name, signature).unwrap().invoke(arguments, &mut outputs) }.unwrap();
        outputs.pop().unwrap_or(result)
    };
    assert_eq!(call(&libm, "pow", "Nd Nd->Nd", &[2.0.into(), 10.0.into()]), 1024.0.into());
    assert_eq!(call(&libm, "conj", "Ndz->Ndz", &[Value::Complex(1.0, 2.0)]), Value::Complex(1.0, -2.0));
    assert_eq!(call(&libc, "ldiv", "Il Il->(Il Il)", &[17.into(), (-5).into()]), Value::list([-3, 2]));
    let printed = [32.into(), "%s %g".into(), "pi".into(), 3.25.into()];
    assert_eq!(call(&libc, "snprintf", "S{32}o Iu S ...->Ii", &printed), "pi 3.25".into());
}

#[test]
fn everything_in_the_standard_files_has_a_thunk_or_a_reason() {
    let mut scope = Scope::new();
    let mut signatures = scope.load_sig(include_str!("../../sigs/shapes.sig")).unwrap();
    scope.load_sig(include_str!("../../sigs/libc.sig")).unwrap();
    scope.load_sig(include_str!("../../sigs/libm.sig")).unwrap();
    signatures.extend(scope.items().filter_map(|(_, item)| match item {
        Item::Function(function) => Some(function.ty.clone()),
        _ => None,
    }));
    for signature in signatures {
        if let Err(error) = Builder::static_thunks().check(&signature) {
            assert!(error.message().contains("x87"), "{signature}: {error}");
        }
    }
}

#[test]
fn an_unlisted_shape_is_told_which_line_to_add() {
    let mut scope = Scope::new();
    scope.load_sig("struct db\nstruct pair = (Nf Ic)").unwrap();
    for (text, hint) in [
        (
            "Nf Is x:*$db S Iio ... Nf->Nf",
            "add the line `Nf Is Ip S Ip ... Nd->Nf` to a .sig file that SIGCALL_SIGS names",
        ),
        ("$pair Nf Is->", "add the line `$pair Nf Is->` and the types that it names to"),
    ] {
        let signature: Signature = scope.parse_signature(text).unwrap();
        let error = Builder::static_thunks().check(&signature).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.hint().unwrap().starts_with(hint), "{error}");
    }
}

#[test]
fn callbacks_of_one_shape_are_told_apart_by_their_userdata() {
    let object = SharedObject::compile("double apply(double (*f)(double, void *), void *data) { return f(3, data); }");
    let apply = open(object.path()).function("apply", "*(Nd Pu->Nd) Pu->Nd").unwrap();
    let [double, negate] = [2.0, -1.0].map(|factor| {
        let options = Callback::options().builder(Builder::static_thunks());
        options.values("Nd Pu->Nd", move |values| Ok((values[0].as_f64().unwrap() * factor).into())).unwrap()
    });
    assert_eq!(double.address(), negate.address());
    let call =
        |callback: &Callback, userdata: &Userdata<()>| unsafe { apply.call(&[callback.into(), userdata.into()]) };
    assert_eq!(call(&double, &double.userdata(())).unwrap(), 6.0.into());
    assert_eq!(call(&negate, &negate.userdata(())).unwrap(), (-3.0).into());
    assert_eq!(unsafe { apply.call(&[(&double).into(), Value::Null]) }.unwrap_err().kind(), ErrorKind::Callback);
}
