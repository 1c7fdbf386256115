//! The host's data, attached to a type and found again.

use sigcall::reflect::HostData;
use sigcall::{Scope, Type};

use crate::declared;

#[test]
fn it_is_found_on_the_type_that_it_was_attached_to() {
    let scope = Scope::new();
    let (ty, twin) = (scope.parse_c_type("struct {}").unwrap(), scope.parse_c_type("struct {}").unwrap());
    let mut data = HostData::new();
    assert_eq!(data.attach(&ty, 1), None);
    assert_eq!((data.get(&ty), data.get(&twin)), (Some(&1), None));
    assert_eq!(data.attach(&ty, 2), Some(1));
    assert_eq!((data.detach(&ty), data.get(&ty)), (Some(2), None));
}

#[test]
fn it_is_found_through_typedefs_qualifiers_members_and_pointers() {
    let scope = declared(
        "struct point { int x; }; typedef const struct point fixed; typedef struct { int y; } plain; enum e { A };
         struct holder { volatile fixed a; fixed *b; plain c[2]; enum e d; const plain *const *e; };",
    );
    let mut data = HostData::new();
    for name in ["struct point", "plain", "enum e", "plain *", "char", "_Complex float"] {
        data.attach(&scope.parse_c_type(name).unwrap(), name);
    }
    let member = |name| scope.reflect("holder").unwrap().member(name).unwrap();
    assert_eq!(data.get(member("a").ty()), Some(&"struct point"));
    assert_eq!((data.get(member("b").ty()), data.get_pointee(member("b").ty())), (None, Some(&"struct point")));
    assert_eq!(data.get(member("c").value_type().unwrap().element_type().unwrap().ty()), Some(&"plain"));
    assert_eq!(data.get(member("d").ty()), Some(&"enum e"));
    assert_eq!(data.get_pointee(member("e").ty()), Some(&"plain *"));
    assert_eq!(data.get_pointee(&scope.parse_type("$point.r").unwrap()), Some(&"struct point"));
    assert_eq!(data.get_pointee(&"S".parse::<Type>().unwrap()), Some(&"char"));
    assert_eq!(["Nfz", "Ndz"].map(|text| data.get(&text.parse().unwrap())), [Some(&"_Complex float"), None]);
}

#[test]
fn an_opaque_tag_keeps_it_when_it_is_defined() {
    let mut scope = declared("struct db; struct db *open(void);");
    let mut data = HostData::new();
    data.attach(scope.tag("db").unwrap(), "class");
    assert_eq!(data.get_pointee(scope.function("open").unwrap().ty.result()), Some(&"class"));
    scope.declare("struct db { int fd; };").unwrap();
    assert_eq!(data.get(&scope.parse_c_type("const struct db").unwrap()), Some(&"class"));
    assert_eq!(data.get(declared("struct db { int fd; };").tag("db").unwrap()), None);
}
