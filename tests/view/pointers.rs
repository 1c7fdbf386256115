//! C's memory, and the pointers in it.

use std::ffi::c_char;
use std::ptr::{null, null_mut};

use sigcall::types::TagKind;
use sigcall::{ErrorKind, Layout, Scope, Value};

use crate::{layout, refused};

#[repr(C)]
struct Node {
    value: i64,
    name: *const c_char,
    next: *mut Node,
}

/// The scope is gone by the time that the layout is used.
fn node_layout() -> Layout {
    let mut scope = Scope::new();
    scope.declare("struct node { long long value; const char *name; const struct node *next; };").unwrap();
    Layout::in_scope("$node", &scope).unwrap()
}

#[test]
fn a_linked_list_is_walked_with_one_handle() {
    let mut last = Node { value: 3, name: null(), next: null_mut() };
    let mut middle = Node { value: 2, name: c"".as_ptr(), next: &raw mut last };
    let first = Node { value: 1, name: c"one".as_ptr(), next: &raw mut middle };
    let node = node_layout();
    let (value, mut found) = (node.field::<i64>("value").unwrap(), Vec::new());
    // SAFETY: the nodes and their names outlive the views, and each is written only while no other view of it is used.
    unsafe {
        let mut next = node.view_ptr((&raw const first).cast());
        next.unwrap().follow_mut("next").unwrap().unwrap().write(&value, 20).unwrap();
        while let Some(view) = next {
            found.push((view.read(&value), view.follow_text("name").unwrap()));
            next = view.follow("next").unwrap();
        }
        assert!(node.view_ptr(null()).is_none() && node.view_ptr_mut(null_mut()).is_none());
    }
    assert_eq!(found, [(1, "one".into()), (20, "".into()), (3, Value::Null)]);
}

#[test]
fn a_pointer_member_is_an_address_until_it_is_followed() {
    let (mut numbers, counted, wide, tail) = ([5, 6, 7], b"\x02hi!", [0x68u16, 0xe9, 0], [2u8, 8, 9, 10]);
    let holder = layout("many:*Ii one:Iir counted:Spu3 wide:Sw4 chars:*Ic tail:*(n:I3u rest:[I3u])");
    let mut buffer = holder.buffer().unwrap();
    let many = numbers.as_mut_ptr();
    buffer.set("", (many, many, counted.as_ptr(), wide.as_ptr(), c"abc".as_ptr(), tail.as_ptr())).unwrap();
    let view = buffer.view();
    assert_eq!(view.get("one").unwrap(), many.into());
    // SAFETY: each pointer leads to what its type says, and no two views of the numbers are in use at once.
    unsafe {
        view.follow_array_mut("many", 3).unwrap().unwrap().set(2, 70).unwrap();
        assert_eq!(view.follow_array("many", 3).unwrap().unwrap().slice::<i32>("").unwrap(), [5, 6, 70]);
        assert_eq!(view.follow("one").unwrap().unwrap().value().unwrap(), 5.into());
        let texts = ["counted", "wide", "chars"].map(|path| view.follow_text(path).unwrap());
        assert_eq!(texts, ["hi", "hé", "abc"].map(Value::from));
        assert_eq!(view.follow_array("tail", 2).unwrap().unwrap().slice::<u8>("rest").unwrap(), [8, 9]);
        let open = layout("[Ii;?]");
        open.view_ptr_mut_with_length(many.cast(), 2).unwrap().unwrap().set(1, 60).unwrap();
        assert_eq!(open.view_ptr_with_length(many.cast(), 2).unwrap().unwrap().value().unwrap(), Value::from([5, 60]));
    }
}

#[test]
fn only_a_pointer_with_a_type_is_followed() {
    let mut scope = Scope::new();
    scope.declare_tag(TagKind::Struct, "opaque".into());
    let holder = Layout::in_scope("n:I6 any:Ip s:S b:Sb f:*(Ii->Ii) db:*$opaque p:*Ii", &scope).unwrap();
    let buffer = holder.buffer().unwrap();
    let view = buffer.view();
    // SAFETY: every pointer is NULL.
    unsafe {
        refused(view.follow("n"), ErrorKind::Value, "n: `I6` is no pointer");
        refused(view.follow("any"), ErrorKind::Value, "view_ptr");
        refused(view.follow("s"), ErrorKind::Value, "follow_text");
        refused(view.follow("f"), ErrorKind::Signature, "f: a function");
        refused(view.follow("db"), ErrorKind::Signature, "`opaque` has no definition");
        refused(view.follow_array("p", usize::MAX), ErrorKind::Limit, "p: ");
        refused(view.follow_text("b"), ErrorKind::Value, "b: ");
        refused(view.follow_text("p"), ErrorKind::Value, "does not point to a string");
    }
}
