//! Typed memory and functions as arguments.

use sigcall::value::Memory;
use sigcall::{Layout, Library, Type, Value};

use crate::{assert_fails, call, call_libc, library};

#[test]
fn typed_memory_passes_by_pointer_reference_or_value() {
    let c = library(
        "struct point { int x, y; };
         int bump(struct point *p) { return ++p->x; }
         int sum(struct point p) { return p.x + p.y; }",
    );
    let mut point = Layout::new("x:Ii y:Ii").unwrap().buffer().unwrap();
    for (round, kind) in ["Ip", "*(Ii Ii)", "(a:I5 b:Ii)r", "[(Ii Ii)]", "*Ic", "Sb"].into_iter().enumerate() {
        assert_eq!(call(&c, "bump", &format!("{kind}->Ii"), &[(&mut point).into()]).unwrap()[0], (round + 1).into());
    }
    assert_eq!(call(&c, "bump", "(Ii Ii)r->Ii", &[(&point).into()]).unwrap(), [7.into(), Value::from([7, 0])]);
    assert_eq!(call(&c, "sum", "(Ii Ii)->Ii", &[(&point).into()]).unwrap(), [Value::Int(6)]);
    for other in ["*(Ii Nf)", "*(Ii Iiu)", "(Ii Iin)r", "(Il)", "[(Ii Ii);2]", "If", "S"] {
        assert!(call(&c, "bump", &format!("{other}->Ii"), &[(&mut point).into()]).is_err(), "{other}");
    }
}

#[test]
fn misaligned_memory_is_not_handed_to_c() {
    let (ty, mut words): (Type, _) = ("Ii".parse().unwrap(), Layout::new("[Il;2]").unwrap().buffer().unwrap());
    let odd = Value::from(Memory::mutable(&ty, &mut words.bytes_mut()[1..5]).unwrap());
    assert_fails(call_libc("free", "*Ii->", std::slice::from_ref(&odd)), "aligned to 4");
    assert_eq!(call_libc("abs", "Ii->Ii", &[odd]).unwrap(), [Value::Int(0)]);
}

#[test]
fn a_function_is_checked_as_c_sees_it() {
    let c = library("long apply(long (*f)(const char *)) { return f(\"four\"); }");
    let strlen = unsafe { Library::open("c") }.unwrap().function("strlen", "S->Iu").unwrap();
    for kind in ["If", "Ip", "*(Ip->Iu)", "*(text:[Ic]->I6u)"] {
        assert_eq!(call(&c, "apply", &format!("{kind}->Il"), &[(&strlen).into()]).unwrap(), [Value::Int(4)], "{kind}");
    }
    for kind in ["*(Ip->Ii)", "*(Iu->Iu)", "*(S S->Iu)", "*(S ...->Iu)", "*(S->)"] {
        assert_fails(call(&c, "apply", &format!("{kind}->Il"), &[(&strlen).into()]), "not `S->Iu`");
    }
    assert_fails(call(&c, "apply", "*Ii->Il", &[strlen.into()]), "not a function");
}

#[test]
fn null_for_a_reference_is_the_null_pointer() {
    let c = library("int is_null(void *p) { return !p; } int *nothing(void) { return 0; }");
    assert_eq!(call(&c, "is_null", "Iir->Ii", &[Value::Null]).unwrap(), [1.into(), Value::Null]);
    assert_eq!(call(&c, "is_null", "Ipr->Ii", &[Value::Pointer(8)]).unwrap(), [0.into(), Value::Pointer(8)]);
    assert_eq!(call(&c, "nothing", "->Iir", &[]).unwrap(), [Value::Null]);
}
