//! Checks that a scope, written and loaded again, holds the same things.

use std::collections::HashSet;

use sigcall::types::{Item, Kind, Record};
use sigcall::{Scope, Signature, Type};

/// Gives the text.
pub fn check(scope: &Scope) -> String {
    let text = scope.to_sig().unwrap();
    let mut again = Scope::for_target(scope.target());
    again.load_sig(&text).unwrap_or_else(|error| panic!("{error}\n{:?}", error.excerpt()));
    let mut comparison = Comparison::default();
    for (name, tag) in scope.tags() {
        comparison.types(name, tag, again.tag(name).unwrap_or_else(|| panic!("the tag {name} is lost")));
    }
    for (name, item) in scope.items() {
        match (item, again.get(name).unwrap_or_else(|| panic!("{name} is lost"))) {
            (Item::Type(a), Item::Type(b)) => comparison.types(name, a, b),
            (Item::Function(a), Item::Function(b)) => {
                assert_eq!((&a.link_name, &a.library), (&b.link_name, &b.library), "{name}");
                comparison.signatures(name, &a.ty, &b.ty);
            }
            (Item::Global(a), Item::Global(b)) => {
                assert_eq!((&a.link_name, &a.library), (&b.link_name, &b.library), "{name}");
                comparison.types(name, &a.ty, &b.ty);
            }
            (a, b) => assert_eq!(format!("{a:?}"), format!("{b:?}"), "{name}"),
        }
    }
    text
}

/// Named types of two scopes are never `==`, so this compares what they are made of.
#[derive(Default)]
struct Comparison(HashSet<(*const Record, *const Record)>, Vec<Type>);

impl Comparison {
    fn types(&mut self, name: &str, a: &Type, b: &Type) {
        let [a, b] = [a, b].map(|ty| ty.clone().complete().unwrap_or_else(|_| ty.clone()));
        let outline = |ty: &Type| (ty.size(), ty.align(), ty.qualifiers());
        assert_eq!(outline(&a), outline(&b), "{name}: {a} became {b}");
        match (a.kind(), b.kind()) {
            (Kind::Pointer(x), Kind::Pointer(y)) => self.types(name, x, y),
            (Kind::Reference { to: x, output_only: p }, Kind::Reference { to: y, output_only: q }) if p == q => {
                self.types(name, x, y);
            }
            (Kind::Array(x), Kind::Array(y)) if x.length == y.length => self.types(name, &x.element, &y.element),
            (Kind::Function(x), Kind::Function(y)) => self.signatures(name, x, y),
            (Kind::Tag(x), Kind::Tag(y)) => assert_eq!((x.kind(), x.name()), (y.kind(), y.name())),
            (Kind::Record(x), Kind::Record(y)) => {
                self.1.extend([a.clone(), b.clone()]);
                if self.0.insert((&raw const **x, &raw const **y)) {
                    self.records(name, x, y);
                }
            }
            // C lets an unnamed enum be spelled only once, so its second use is its integer.
            (Kind::Enum(x), Kind::Int(y)) if x.name.is_none() => assert_eq!(x.base, *y, "{name}"),
            (x, y) => assert_eq!(x, y, "{name}"),
        }
    }

    fn records(&mut self, name: &str, a: &Record, b: &Record) {
        let outline = |record: &Record| (record.kind(), record.tag().cloned(), record.declared().count());
        assert_eq!(outline(a), outline(b), "{name}");
        for (a, b) in a.declared().zip(b.declared()) {
            assert_eq!((a.name(), a.offset(), a.bits()), (b.name(), b.offset(), b.bits()), "{name}");
            assert_eq!(a.transparent().is_some(), b.transparent().is_some(), "{name}");
            self.types(name, a.ty(), b.ty());
        }
    }

    fn signatures(&mut self, name: &str, a: &Signature, b: &Signature) {
        let outline = |signature: &Signature| (signature.params().len(), signature.variadic(), signature.convention());
        assert_eq!(outline(a), outline(b), "{name}");
        self.types(name, a.result(), b.result());
        for (a, b) in a.params().iter().zip(b.params()) {
            assert_eq!(a.name(), b.name(), "{name}");
            self.types(name, a.ty(), b.ty());
        }
    }
}
