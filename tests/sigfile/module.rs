use sigcall::{ErrorKind, Library, Module, Scope};

use crate::common::SharedObject;

const SOURCE: &str = "int calls = 40; int count64(void) { return ++calls; }";

#[test]
fn functions_are_found_on_first_use_beside_the_file() {
    let object = SharedObject::compile(SOURCE);
    let path = object.path().with_file_name("test.sig");
    let text = "library ./libtest.so\nfunction count as count64 = ->Ii\nfunction absent = ->\nglobal calls = Ii\n\
        library no-such-library\nfunction far = ->";
    std::fs::write(&path, text).unwrap();
    let module = unsafe { Module::load(&path) }.unwrap();
    let count = module.function("count").unwrap();
    assert_eq!(unsafe { count.call(&[]) }.unwrap().as_i64(), Some(41));
    assert!(std::ptr::eq(count, module.function("count").unwrap()));
    assert_eq!(unsafe { *module.global("calls").unwrap().address().cast::<i32>() }, 41);
    let failures = ["absent", "far", "undeclared", "calls"].map(|name| module.function(name).unwrap_err().kind());
    assert_eq!(failures, [ErrorKind::Load, ErrorKind::Load, ErrorKind::NotFound, ErrorKind::NotFound]);
}

#[test]
fn c_declarations_join_a_library() {
    let object = SharedObject::compile(SOURCE);
    let mut scope = Scope::new();
    scope.declare("int count(void) __asm__(\"count64\");").unwrap();
    let module = unsafe { Module::new(scope, Library::open(object.path()).unwrap()) };
    assert_eq!(unsafe { module.function("count").unwrap().call(&[]) }.unwrap().as_i64(), Some(41));
}
