use std::ffi::CStr;

use sigcall::{ErrorKind, Function, Library, OpenFlags, Value};

use crate::common::{SharedObject, assert_error, cc};

const BUMP: &str = "int bump(void) { static int n; return ++n; }";
const UNLOAD: OpenFlags = OpenFlags { unload: true, lazy: false, global: false };

fn call(function: &Function) -> Value<'static> {
    unsafe { function.call(&[]) }.unwrap()
}

#[test]
fn every_spelling_of_a_name_opens_the_library() {
    for name in ["m", "libm", "libm.so", "libm.so.6"] {
        let libm = unsafe { Library::open(name) }.unwrap_or_else(|error| panic!("{name}: {error}"));
        let cbrt = libm.function("cbrt", "Nd->Nd").unwrap();
        assert_eq!(unsafe { cbrt.call(&[8.0.into()]) }.unwrap().as_f64(), Some(2.0));
    }
}

#[test]
fn a_short_name_finds_a_library_that_has_only_a_soname() {
    // glibc 2.34 dropped `libpthread.so` and kept `libpthread.so.0`.
    assert!(unsafe { Library::open("pthread") }.unwrap().address("pthread_create").is_ok());
}

#[test]
fn a_linker_script_leads_to_its_library() {
    let object = SharedObject::compile(BUMP);
    let script = object.path().with_file_name("libscript.so");
    let padding = "/* not libwrong.so, and long enough to be taken for an ELF header */";
    for body in ["INPUT(libtest.so -lm)".to_owned(), format!("GROUP ( x.a\r\n {} )", object.path().display())] {
        std::fs::write(&script, format!("{padding}\n{body}\n")).unwrap();
        assert!(unsafe { Library::open(&script) }.unwrap().address("bump").is_ok(), "{body}");
    }
}

#[test]
fn failures_carry_the_loaders_reason() {
    assert_error(
        unsafe { Library::open("no-such-library") },
        ErrorKind::Load,
        &["libno-such-library.so", "No such file"],
    );
    assert_error(unsafe { Library::open("") }, ErrorKind::Load, &["empty"]);
    assert_error(unsafe { Library::open("m\0") }, ErrorKind::Load, &["NUL"]);
    let libm = unsafe { Library::open("m") }.unwrap();
    assert_error(libm.function("no_such", "->"), ErrorKind::Load, &["`no_such`", "undefined symbol"]);
    assert_error(libm.address("cos\0"), ErrorKind::Load, &["NUL"]);
    assert_error(Function::from_address(std::ptr::null(), "->"), ErrorKind::Value, &["NULL"]);
}

#[test]
fn a_symbol_whose_address_is_null_is_an_error() {
    let source = "static void *none(void) { return 0; } void nothing(void) __attribute__((ifunc(\"none\")));";
    assert_error(crate::common::load(source).function("nothing", "->"), ErrorKind::Load, &["NULL"]);
}

#[test]
fn an_undefined_symbol_fails_the_open_unless_it_is_lazy() {
    let source = "void missing_piece(void); void f(void) { missing_piece(); }";
    let object = SharedObject::compile_with(cc().arg("-Wl,-z,lazy"), source);
    assert_error(unsafe { Library::open(object.path()) }, ErrorKind::Load, &["missing_piece"]);
    assert!(unsafe { Library::open_with(object.path(), OpenFlags { lazy: true, ..UNLOAD }) }.is_ok());
}

#[test]
fn a_global_library_is_part_of_the_process() {
    let object = SharedObject::compile("int made_global = 7;");
    let process = Library::process().unwrap();
    let _local = unsafe { Library::open(object.path()) }.unwrap();
    assert!(process.address("made_global").is_err());
    let _global =
        unsafe { Library::open_with(object.path(), OpenFlags { global: true, ..OpenFlags::default() }) }.unwrap();
    assert_eq!(unsafe { *process.address("made_global").unwrap().cast::<i32>() }, 7);
}

#[test]
fn a_function_keeps_its_library_loaded_and_no_longer() {
    let object = SharedObject::compile(BUMP);
    let open = || unsafe { Library::open_with(object.path(), UNLOAD) }.unwrap().function("bump", "->Ii").unwrap();
    let bump = open();
    assert_eq!([call(&bump), call(&bump)], [1.into(), 2.into()]);
    let bound = bump.bind(&[]).unwrap();
    drop(bump);
    assert_eq!(call(&bound), 3.into());
    drop(bound);
    assert_eq!(call(&open()), 1.into());
}

#[test]
fn a_thread_destructor_runs_after_the_library_is_dropped() {
    let object = SharedObject::compile(
        "#include <pthread.h>
         static pthread_key_t key; int cleaned;
         static void bye(void *p) { cleaned++; }
         void touch(void) { pthread_key_create(&key, bye); pthread_setspecific(key, &key); }",
    );
    let path = object.path().to_owned();
    let touch = move || call(&unsafe { Library::open(path) }.unwrap().function("touch", "->").unwrap());
    std::thread::spawn(touch).join().unwrap();
    let cleaned = unsafe { Library::open(object.path()) }.unwrap().address("cleaned").unwrap();
    assert_eq!(unsafe { *cleaned.cast::<i32>() }, 1);
}

#[test]
fn a_version_picks_one_symbol_of_a_name() {
    let folder = tempfile::tempdir().unwrap();
    let map = folder.path().join("versions");
    std::fs::write(&map, "OLD {}; NEW {} OLD;").unwrap();
    let source = r#"int one(void) { return 1; } int two(void) { return 2; }
                    __asm__(".symver one, which@OLD"); __asm__(".symver two, which@@NEW");"#;
    let object = SharedObject::compile_with(cc().arg(format!("-Wl,--version-script={}", map.display())), source);
    let library = unsafe { Library::open(object.path()) }.unwrap();
    let which = |name| call(&library.function(name, "->Ii").unwrap());
    assert_eq!(["which", "which@OLD", "which@NEW", "which@@NEW"].map(which), [2, 1, 2, 2].map(Value::from));
    assert_error(library.address("which@NEWER"), ErrorKind::Load, &["NEWER"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn realpath_has_an_old_version_that_refuses_null() {
    let libc = unsafe { Library::open("c") }.unwrap();
    let root = |name| unsafe { libc.function(name, "S Pz->Scm").unwrap().call(&["/".into()]) }.unwrap();
    assert_eq!([root("realpath"), root("realpath@GLIBC_2.2.5")], ["/".into(), Value::Null]);
}

#[test]
fn a_function_can_come_from_dlsym() {
    let dlsym = unsafe { Library::open("c") }.unwrap().function("dlsym", "Pz S->If").unwrap();
    let address = unsafe { dlsym.call(&["strlen".into()]) }.unwrap().as_ptr().unwrap();
    let strlen = Function::from_address(address, "S->Iu").unwrap().typed::<(&CStr,), usize>().unwrap();
    assert_eq!(unsafe { strlen.call((c"four",)) }.unwrap(), 4);
}
