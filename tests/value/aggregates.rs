//! Structs, unions, arrays and groups of bitfields.

use sigcall::types::{Item, TagKind};
use sigcall::{ErrorKind, Scope, Target, Value, value};

use crate::common::model::{Features, Generator};
use crate::{assert_fails, call, call_libc, decode, encode, library};

#[test]
fn a_struct_is_given_whole_by_name_or_position() {
    let ty = "a:I3 b:I4n (c:I3 | d:I3u)";
    let bytes = [1, 0, 0, 2, 3, 0];
    assert_eq!(encode(ty, Value::record([("c", 3), ("b", 2), ("a", 1)])).unwrap(), bytes);
    assert_eq!(encode(ty, (1, 2, Value::record([("d", 3)]))).unwrap(), bytes);
    assert_eq!(format!("{:?}", decode(ty, &bytes).unwrap()), r#"{"a": 1, "b": 2, "c": 3, "d": 3}"#);
    assert_eq!(decode(ty, &bytes).unwrap()["d"], Value::Int(3));
    assert_fails(encode(ty, Value::record([("a", 1), ("c", 3)])), "`b` is missing");
    assert_fails(encode(ty, Value::record([("a", 1), ("b", 3)])), "`c` is missing");
    assert_fails(encode(ty, Value::record([("a", 1), ("a", 1), ("b", 2), ("c", 3)])), "a: this member is given twice");
    assert_fails(encode(ty, Value::record([("e", 1)])), "no member `e`");
    assert_fails(encode(ty, (1, 2)), "expected 3 members, not 2");
}

#[test]
fn an_error_has_its_path() {
    let error = encode("n:Ii pos:[(x:I3 y:I3);3]", (0, [(0, 0), (0, 0), (300, 0)])).unwrap_err();
    assert_eq!((error.kind(), error.path()), (ErrorKind::Value, Some("pos[2].x")));
}

#[test]
fn members_of_a_union_must_agree() {
    let ty = "(i:I5uv | f:Nfv | low:I3u | s:S{4})";
    let members = |pairs: &[(&'static str, Value<'static>)]| Value::record(pairs.to_vec());
    assert_eq!(encode(ty, members(&[("low", 7.into())])).unwrap(), [7, 0, 0, 0]);
    assert_eq!(
        encode(ty, members(&[("f", 1.0.into()), ("i", 0x3f80_0000.into()), ("s", "".into())])).unwrap(),
        [0, 0, 0x80, 0x3f]
    );
    assert_fails(encode(ty, members(&[("f", 1.0.into()), ("i", 1.into())])), "i: its bytes disagree");
    assert_fails(encode(ty, members(&[("s", "a".into()), ("i", 0x6161.into())])), "disagree");
    assert_fails(encode(ty, members(&[])), "no member of the union");
    assert_eq!(encode("(I3 | I4n)", members(&[("1", 5.into())])).unwrap(), [0, 5]);
}

#[test]
fn any_bytes_read_as_a_value_that_writes_the_same_value() {
    let mut generator = Generator::new(3, Features { c_only: false, ms_struct: false, ..Features::gcc(Target::HOST) });
    let unusual =
        ["(a:Sp3{3} | b:S{4}s | c:Sw4{2} | d:Sw5{1} | e:Ib | f:[Ic;4] | g:Ii)", "(Sp4nw4{2}s | Nld | S | [I7;1])"];
    for ty in (0..300)
        .map(|_| generator.aggregate().signature())
        .collect::<Vec<_>>()
        .iter()
        .map(String::as_str)
        .chain(unusual.repeat(100))
    {
        let Ok(parsed) = ty.parse::<sigcall::Type>() else { panic!("{ty}") };
        let rng = &mut generator.rng;
        let bytes: Vec<u8> = (0..parsed.size()).map(|_| [0, 1, b' ', 0xff, rng.u8(..)][rng.usize(..5)]).collect();
        let first = decode(ty, &bytes).unwrap();
        let written = encode(ty, first.clone()).unwrap_or_else(|error| panic!("{ty}: {first:?}: {error}"));
        assert_eq!(decode(ty, &written).unwrap(), first, "{ty}");
        assert!(written.iter().zip(&bytes).all(|(written, given)| written & !given == 0), "{ty}");
    }
}

/// A call takes a quicker way for common values than a write to memory does.
#[test]
fn a_call_and_a_write_agree_on_bytes_and_on_refusals() {
    let mut rng = fastrand::Rng::with_seed(5);
    let libc = unsafe { sigcall::Library::open("c") }.unwrap();
    let elements = [
        "I3", "I3u", "I4", "I4un", "I5", "I5u", "I6", "I6u", "I7", "Ib", "Ii{3}", "Nf", "Nd", "Ndn", "N4", "Ip", "Ipn",
        "*Ii",
    ];
    let edges = (0..64)
        .step_by(8)
        .flat_map(|bit| [1i64 << bit, 1 << (bit + 7)])
        .flat_map(|n| [n, n.wrapping_sub(1), n.wrapping_neg(), !n]);
    let others = [0.1.into(), 1e39.into(), f64::NAN.into(), Value::Null, Value::Pointer(8), true.into()];
    let values: Vec<Value> = edges.map(Value::from).chain(others).collect();
    for element in elements {
        let ty = format!("(a:I3 b:[({element});1])");
        let size = ty.parse::<sigcall::Type>().unwrap().size();
        let copy = libc.function("memcpy", format!("[I3u;{size}]o {ty}r Iu->")).unwrap();
        for value in &values {
            let members = [("a", Value::Int(1)), ("b", [(value.clone(),)].into())];
            let whole = if rng.bool() { Value::record(members) } else { Value::list(members.map(|member| member.1)) };
            let called = unsafe { copy.call_with_outputs(&[whole.clone(), size.into()]) }.map(|(_, [bytes, _])| bytes);
            assert_eq!(called.ok(), encode(&ty, whole).ok().map(Value::from), "{value:?} as {element}");
        }
    }
}

#[test]
fn arrays_pass_as_pointers_and_come_back_with_r_or_o() {
    let c = library(
        "int sum(const int *a, int n) { int s = 0; while (n--) s += *a++; return s; }
         void count(short *a, int n) { while (n--) a[n] += n; }
         struct msg { int n; char kind; short body[]; };
         int last(struct msg *m) { return m->body[m->n - 1]++; }",
    );
    assert_eq!(call(&c, "sum", "[Ii] Ii->Ii", &[[1, 2, 3].into(), 3.into()]).unwrap(), [Value::Int(6)]);
    assert_eq!(call(&c, "sum", "[Ii;3] Ii->Ii", &[Value::Null, 0.into()]).unwrap(), [Value::Int(0)]);
    assert_fails(call(&c, "sum", "[Ii;3] Ii->Ii", &[[1, 2].into(), 3.into()]), "expected 3 elements, not 2");
    assert_eq!(call(&c, "count", "[Is]r Ii->", &[[5, 5].into(), 2.into()]).unwrap()[1], [5, 6].into());
    assert_eq!(call(&c, "count", "[Is;?]o Ii->", &[3.into(), 3.into()]).unwrap()[1], [0, 1, 2].into());
    assert_eq!(call(&c, "count", "[Is;?]o Ii->", &[0.into(), 0.into()]).unwrap()[1], Value::list([0; 0]));
    assert_fails(call(&c, "count", "[Is;?]o Ii->", &[(-1).into(), 0.into()]), "length");
    assert_eq!(
        call(&c, "count", "[Is;?]o Ii->", &[(1u64 << 61).into(), 0.into()]).unwrap_err().kind(),
        ErrorKind::Limit
    );
    let message = Value::record([("body", vec![7; 5000].into()), ("n", 5000.into()), ("kind", Value::Int(0))]);
    let values = call(&c, "last", "(n:Ii kind:Ic body:[Is])r->Ii", &[message]).unwrap();
    assert_eq!((&values[0], &values[1]["body"][4999]), (&7.into(), &8.into()));
}

#[test]
fn a_group_takes_a_value_for_each_bitfield() {
    assert_eq!(call_libc("abs", "Ii{4,8}->Ii{2,10}", &[7.into(), 3.into()]).unwrap(), [Value::from([3, 13])]);
    assert_fails(call_libc("abs", "Ii{4,8}->Ii", &[16.into(), 3.into()]), "4 unsigned bits");
    assert_eq!(encode("I4un{ver:3,len:13}", (5, 0x123)).unwrap(), [0xa1, 0x23]);
}

#[test]
fn pointers_in_a_call_convert_except_in_a_union() {
    let c = library(
        "#include <string.h>
         struct named { const char *name; int *count; };
         struct named step(struct named n) { n.name++; *n.count += strlen(n.name); return n; }
         void *same(void *p) { return p; }",
    );
    let values = call(&c, "step", "(name:S count:Iir)->(name:S count:Iir)", &[("abc", 1).into()]).unwrap();
    assert_eq!(values, [Value::record([("name", Value::from("bc")), ("count", 3.into())])]);
    assert_eq!(call(&c, "same", "Ip->(s:S | n:Iu)", &[Value::Pointer(8)]).unwrap()[0]["s"], Value::Pointer(8));
    assert_fails(call(&c, "same", "(s:S | n:Iu)->Ip", &[Value::record([("s", "abc")])]), "only an address");
}

#[test]
fn a_chain_of_references_stops_at_the_limit() {
    let c = library("struct node { int n; struct node *next; }; struct node *same(struct node *n) { return n; }");
    let mut scope = Scope::new();
    let tag = scope.declare_tag(TagKind::Struct, "node".into());
    scope.define_tag(&tag, Ok(scope.parse_type("n:Ii next:$node.r").unwrap())).unwrap();
    let same = c.function("same", scope.parse_signature("$node.r->$node.r").unwrap()).unwrap();
    let chain = |length| (0..length).fold(Value::Null, |next, n| Value::record([("n", Value::Int(n)), ("next", next)]));
    let (result, [output]) = unsafe { same.call_with_outputs(&[chain(190)]) }.unwrap();
    assert!(result == chain(190) && output == result);
    assert_eq!(unsafe { same.call_with_outputs::<1>(&[chain(400)]) }.unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn few_bytes_cannot_stand_for_endless_values() {
    let mut scope = Scope::new();
    scope.define("t0", Item::Type("Ii".parse().unwrap()));
    for level in 1..60 {
        let ty = scope.parse_type(&format!("(a:$t{0} | b:$t{0})", level - 1)).unwrap();
        scope.define(format!("t{level}"), Item::Type(ty));
    }
    for text in ["$t59", "[();1000000000000]"] {
        let error = value::read::<Value>(&scope.parse_type(text).unwrap(), &[0; 4], 0).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
    }
}
