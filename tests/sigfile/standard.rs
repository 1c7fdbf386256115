//! `sigs/libc.sig` and `sigs/libm.sig`, against the system's headers and libraries.

use sigcall::types::{Constant, Item, Kind, Storage};
use sigcall::{Library, Module, Preprocessor, Scope, Signature, Type, Value};

const HEADERS: &str = "arpa/inet.h complex.h ctype.h dirent.h errno.h fcntl.h fnmatch.h locale.h math.h netdb.h poll.h \
    pwd.h signal.h stdio.h stdlib.h string.h strings.h sys/ioctl.h sys/mman.h sys/random.h sys/resource.h sys/socket.h \
    sys/stat.h sys/time.h sys/utsname.h sys/wait.h time.h unistd.h wchar.h";

fn standard() -> Module {
    let mut scope = Scope::new();
    for file in ["libc.sig", "libm.sig"] {
        scope.load_sig_file(format!("{}/sigs/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    }
    unsafe { Module::new(scope, Library::process().unwrap()) }
}

/// What a pointer leads to, if it says.
fn pointee(ty: &Type) -> Option<Type> {
    match ty.kind() {
        Kind::Reference { to, .. } if to.decays() => pointee(to),
        Kind::Pointer(to) | Kind::Reference { to, .. } => Some(to.clone()),
        Kind::Array(array) => Some(array.element.clone()),
        Kind::Text(text) if text.storage != Storage::Buffer => Some(Type::int(text.unit.int(ty.target()), ty.target())),
        _ => None,
    }
}

/// Checks that `ours` is `theirs` to the machine. Named structs are compared once, on their own.
fn agree(name: &str, ours: &Type, theirs: &Type) {
    let context = format!("{name}: {ours} against {theirs}");
    let is_pointer = |ty: &Type| ty.is_pointer() || ty.decays();
    let tag = |ty: &Type| match ty.kind() {
        Kind::Tag(tag) => Some(tag.name().clone()),
        Kind::Record(record) => record.name().cloned(),
        _ => None,
    };
    match (ours.kind(), theirs.kind()) {
        _ if is_pointer(ours) => {
            assert!(is_pointer(theirs), "{context}");
            if let (Some(ours), Some(theirs)) = (pointee(ours), pointee(theirs))
                && !matches!(theirs.kind(), Kind::Void)
            {
                agree(name, &ours, &theirs);
            }
        }
        (Kind::Int(int), _) => {
            assert_eq!(
                Some((ours.size(), int.signed)),
                theirs.as_int().map(|int| (theirs.size(), int.signed)),
                "{context}"
            );
        }
        (Kind::Function(ours), Kind::Function(theirs)) => agree_calls(name, ours, theirs),
        (Kind::Tag(_) | Kind::Record(_), _) => assert_eq!(tag(ours), tag(theirs), "{context}"),
        (ours, theirs) => assert_eq!(ours, theirs, "{context}"),
    }
}

fn agree_calls(name: &str, ours: &Signature, theirs: &Signature) {
    assert_eq!((ours.params().len(), ours.variadic()), (theirs.params().len(), theirs.variadic()), "{name}");
    agree(name, ours.result(), theirs.result());
    for (ours, theirs) in
        ours.params().iter().map(|param| param.ty()).zip(theirs.params().iter().map(|param| param.ty()))
    {
        agree(name, ours, theirs);
        let is_lent = |ty: &Type| matches!(ty.kind(), Kind::Text(text) if text.storage == Storage::Lent);
        let is_read_only = is_lent(theirs) || pointee(theirs).is_some_and(|to| to.qualifiers().is_const);
        match ours.kind() {
            Kind::Reference { output_only: true, .. } => assert!(!is_read_only, "{name}: C never writes {ours}"),
            Kind::Text(text) if text.storage == Storage::Buffer => {
                assert!(!is_read_only, "{name}: C never writes {ours}")
            }
            _ if is_lent(ours) || ours.decays() => assert!(is_read_only, "{name}: what C writes to {ours} is lost"),
            _ => {}
        }
    }
}

fn agree_records(name: &str, ours: &Type, theirs: &Type) {
    let Ok(ours) = ours.clone().complete() else { return };
    let theirs = theirs.clone().complete().unwrap();
    assert_eq!((ours.size(), ours.align()), (theirs.size(), theirs.align()), "{name}");
    let (Kind::Record(ours), Kind::Record(theirs)) = (ours.kind(), theirs.kind()) else {
        panic!("{name} is no struct")
    };
    for member in ours.members() {
        let name = member.name().unwrap();
        let (found, offset) = theirs.find(name).unwrap_or_else(|| panic!("no member is called {name}"));
        assert_eq!((member.offset(), member.ty().size()), (offset, found.ty().size()), "{name}");
        agree(name, member.ty(), found.ty());
    }
}

#[test]
fn every_entry_agrees_with_the_headers() {
    let (module, mut system) = (standard(), Scope::new());
    system.include_with(&Preprocessor::new().define("_GNU_SOURCE"), HEADERS.split_whitespace()).unwrap();
    for (name, tag) in module.scope().tags() {
        agree_records(name, tag, system.tag(name).unwrap());
    }
    for (name, item) in module.scope().items() {
        match item {
            Item::Type(ty) => agree_records(name, ty, &system.named_type(name).unwrap()),
            Item::Constant(value) => assert_eq!(value, system.constant(name).unwrap(), "{name}"),
            Item::Global(global) => {
                agree(name, &global.ty, &system.global(name).unwrap().ty);
                module.global(name).unwrap();
            }
            Item::Function(function) => {
                agree_calls(name, &function.ty, &system.function(name).unwrap().ty);
                module.function(name).unwrap();
            }
            other => panic!("{name} is {other:?}"),
        }
    }
}

#[test]
fn outputs_and_ownership_work() {
    let module = standard();
    let call = |name, arguments: &[Value]| {
        let mut outputs: Vec<Value> = Vec::new();
        let result = unsafe { module.function(name).unwrap().invoke(arguments, &mut outputs) };
        (result.unwrap_or_else(|error| panic!("{name}: {error}")), outputs)
    };
    assert_eq!(call("strtol", &["12px".into(), 10.into()]), (12.into(), vec!["px".into()]));
    assert_eq!(call("frexp", &[12.0.into()]), (0.75.into(), vec![4.into()]));
    assert_eq!(call("asprintf", &["%d-%s".into(), 7.into(), "up".into()]), (4.into(), vec!["7-up".into()]));
    assert_eq!(call("realpath", &["/.".into()]).0, "/".into());
    assert_eq!(call("gmtime_r", &[86_400.into()]).0.member("tm_mday"), Some(&2.into()));
    let mode = call("stat", &["/".into()]).1[0].member("st_mode").unwrap().as_i128().unwrap();
    assert_eq!(module.scope().evaluate(&format!("({mode} & S_IFMT) == S_IFDIR")).unwrap(), Constant::Int(1));

    let file = call("tmpfile", &[]).0;
    assert_eq!(call("fwrite", &[b"one\ntwo"[..].into(), 1.into(), 7.into(), file.clone()]).0, 7.into());
    call("rewind", std::slice::from_ref(&file));
    assert_eq!(call("getline", std::slice::from_ref(&file)).1[0], "one\n".into());
    assert_eq!(call("fclose", &[file]).0, 0.into());
}
