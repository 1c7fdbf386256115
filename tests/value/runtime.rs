//! A runtime's own values, with no `Value` in between.

use std::borrow::Cow;
use std::ffi::c_void;

use sigcall::value::{Names, Place};
use sigcall::{FromC, Library, Result, ToC};

use crate::assert_fails;

#[derive(Clone, Debug, PartialEq)]
enum Lisp {
    Nil,
    Integer(i64),
    Real(f64),
    Handle(usize),
    Text(Vec<u8>),
    List(Vec<Lisp>),
    Table(Vec<(String, Lisp)>),
}

impl ToC for Lisp {
    fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
        match self {
            Self::Nil => place.null(),
            Self::Integer(n) => place.int(*n),
            Self::Real(x) => place.float(*x),
            Self::Handle(address) => place.pointer(*address as _),
            Self::Text(text) => place.text(text),
            // As in a runtime whose containers hand out copies.
            Self::List(items) => place.list(items.iter().cloned(), |item, place| place.copy(&item)),
            Self::Table(members) => place.members(members.iter().map(|(name, value)| (name, value)), Self::to_c),
        }
    }
}

impl FromC<'_> for Lisp {
    fn null() -> Result<Self> {
        Ok(Self::Nil)
    }

    fn int(n: i64) -> Result<Self> {
        Ok(Self::Integer(n))
    }

    fn float(x: f64) -> Result<Self> {
        Ok(Self::Real(x))
    }

    fn pointer(address: *mut c_void) -> Result<Self> {
        Ok(Self::Handle(address as usize))
    }

    fn text(text: Cow<'_, [u8]>) -> Result<Self> {
        Ok(Self::Text(text.into_owned()))
    }

    fn list(items: Vec<Self>) -> Result<Self> {
        Ok(Self::List(items))
    }

    fn record(names: Names<'_>, values: Vec<Self>) -> Result<Self> {
        Ok(Self::Table(names.map(String::from).zip(values).collect()))
    }
}

fn call(name: &str, signature: &str, arguments: &[Lisp]) -> Result<(Lisp, Vec<Lisp>)> {
    let (function, mut outputs) = (unsafe { Library::open("c") }?.function(name, signature)?, Vec::new());
    Ok((unsafe { function.invoke(arguments, &mut outputs) }?, outputs))
}

fn text(text: &str) -> Lisp {
    Lisp::Text(text.into())
}

#[test]
fn structs_go_both_ways() {
    let table = Lisp::Table(vec![("quot".into(), Lisp::Integer(3)), ("rem".into(), Lisp::Integer(2))]);
    assert_eq!(call("div", "Ii Ii->(quot:Ii rem:Ii)", &[Lisp::Integer(17), Lisp::Integer(5)]).unwrap().0, table);
    let arguments = [table.clone(), Lisp::Integer(8)];
    assert_eq!(call("memcpy", "(quot:Ii rem:Ii)o (quot:Ii rem:Ii)r Iu->", &arguments).unwrap().1[0], table);
    let words = Lisp::List(vec![text("a"), text("b")]);
    assert_eq!(call("memcpy", "[S;2]o [S] Iu->", &[words.clone(), Lisp::Integer(16)]).unwrap().1, [words]);
}

#[test]
fn extra_arguments_are_typed_by_their_values() {
    let mut arguments = vec![Lisp::Integer(64), text("%d %ld %g %s %p")];
    arguments.extend([Lisp::Integer(-1), Lisp::Integer(1 << 40), Lisp::Real(0.5), text("s"), Lisp::Handle(16)]);
    assert_eq!(call("snprintf", "S{64}o Iu S ...->Ii", &arguments).unwrap().1, [text("-1 1099511627776 0.5 s 0x10")]);
    arguments.push(Lisp::List(Vec::new()));
    assert_fails(call("snprintf", "S{64}o Iu S ...->Ii", &arguments), "does not show which type");
}

#[test]
fn what_the_runtime_cannot_hold_is_an_error() {
    assert_fails(
        call("strtoul", "S Pz Ii->Ilu", &[text("-1"), Lisp::Integer(10)]),
        "18446744073709551615 has no exact form",
    );
}

#[test]
fn a_long_double_that_the_runtime_cannot_hold_is_an_error() {
    assert_fails(call("strtold", "S Pz->Nld", &[text("0.1")]), "no exact form");
    assert_eq!(call("strtold", "S Pz->Nld", &[text("0.5")]).unwrap().0, Lisp::Real(0.5));
}

#[test]
fn a_nul_is_found_at_any_index_of_a_string() {
    for (length, index) in
        [(1, 0), (7, 3), (9, 8), (64, 63), (65, 64), (20_000, 8_191), (20_000, 8_192), (20_000, 19_999)]
    {
        let mut bytes = vec![b'x'; length];
        assert_eq!(call("strlen", "S->Iu", &[Lisp::Text(bytes.clone())]).unwrap().0, Lisp::Integer(length as i64));
        bytes[index] = 0;
        assert_fails(call("strlen", "S->Iu", &[Lisp::Text(bytes)]), &format!("NUL at index {index},"));
    }
}

#[test]
fn named_members_may_leave_their_order_at_any_point() {
    let copy = |names: &[&str]| {
        let members = names.iter().map(|name| (name.to_string(), Lisp::Integer(name.as_bytes()[0].into())));
        call("memcpy", "S{4}o (a:Ic b:Ic c:Ic)r Iu->", &[Lisp::Table(members.collect()), Lisp::Integer(3)])
    };
    for names in [["a", "b", "c"], ["a", "c", "b"], ["c", "a", "b"]] {
        assert_eq!(copy(&names).unwrap().1[0], text("abc"));
    }
    assert_fails(copy(&["a", "b"]), "`c`");
    assert_fails(copy(&["a", "b", "c", "a"]), "a: this member is given twice");
}

#[test]
fn lists_of_extra_types_are_not_confused() {
    let snprintf = Library::process().unwrap().function("snprintf", "S{256}o Iu S ...->Ii").unwrap();
    // Twice, so that the second round finds what the first prepared.
    for (count, real) in (0..2).flat_map(|_| (0..35).flat_map(|count| [0, 1, 16, 17].map(|real| (count, real)))) {
        let extra = |nth| if nth == real { ("%g,", Lisp::Real(nth as f64)) } else { ("%ld,", Lisp::Integer(nth)) };
        let (format, extras): (String, Vec<_>) = (0..count).map(extra).unzip();
        let (arguments, mut outputs) = ([vec![Lisp::Integer(256), text(&format)], extras].concat(), Vec::new());
        unsafe { snprintf.invoke::<_, Lisp>(&arguments, &mut outputs) }.unwrap();
        assert_eq!(outputs, [text(&String::from_iter((0..count).map(|nth| format!("{nth},"))))]);
    }
}
