//! Arrays of structs and structs of arrays.

use sigcall::types::{Item, Length, Member, RecordBuilder};
use sigcall::{ErrorKind, Layout, Scope, Target, Value};

use crate::common::model::{Features, Generator};
use crate::{layout, refused};

#[test]
fn arrays_move_inside_structs_and_back() {
    let mut rows = layout("[(id:I5un pos:(x:Nd y:Nd) Ii{kind:3} name:S{3});2]").buffer().unwrap();
    rows.set("", [(1, (0.5, 1.5), 6, "a"), (2, (2.5, 3.5), 7, "bcd")]).unwrap();
    let columns = rows.view().to_struct_of_arrays().unwrap();
    assert_eq!(columns.layout().ty(), layout("id:[I5un;2] pos:(x:[Nd;2] y:[Nd;2]) kind:[Iiu;2] name:[S{3};2]").ty());
    assert_eq!(columns.view().slice::<f64>("pos.y").unwrap(), [1.5, 3.5]);
    assert_eq!(columns.view().slice::<u32>("kind").unwrap(), [6, 7]);
    assert_eq!(columns.view().to_array_of_structs().unwrap().view().value().unwrap(), rows.view().value().unwrap());
}

#[test]
fn columns_are_matched_by_name_wherever_the_arrays_stand() {
    let (rows, bytes) = (layout("[(p:[(x:I3 y:I3);3]);2]"), Vec::from_iter(0..12));
    let mut mixed = layout("p:[(y:[Isn;3] x:[I3;3]);2]").buffer().unwrap();
    mixed.view_mut().copy_columns_from(rows.view(&bytes).unwrap()).unwrap();
    assert_eq!(mixed.get("p[1]").unwrap(), Value::record([("y", [7, 9, 11]), ("x", [6, 8, 10])]));
}

#[test]
fn random_records_survive_the_round_trip() {
    let mut generator = Generator::new(11, Features { flexible: false, ..Features::gcc(Target::HOST) });
    for _ in 0..300 {
        let array = layout(&generator.record().signature()).array(3).unwrap();
        let (mut rows, mut back) = (array.buffer().unwrap(), array.buffer().unwrap());
        generator.rng.fill(rows.bytes_mut());
        let columns = rows.view().to_struct_of_arrays().unwrap();
        back.view_mut().copy_columns_from(columns.view()).unwrap();
        assert_eq!(back.view().value().unwrap(), rows.view().value().unwrap(), "{array}");
    }
}

#[test]
fn a_failed_copy_changes_nothing() {
    let mut source = layout("a:[I3;2] b:[Is;2]").buffer().unwrap();
    source.set("", ([1, 2], [3, 300])).unwrap();
    let cases = [
        ("[(a:I3 b:I3);2]", ErrorKind::Value, "byte 4: b: "),
        ("[(a:I3 b:Is);3]", ErrorKind::Bounds, "a: a column of shape [2] cannot fill one of [3]"),
        ("[(a:I3 c:Is);2]", ErrorKind::NotFound, "c: the source has no such member"),
        ("[(a:I3);2]", ErrorKind::Value, "2 members"),
        ("[(a:I3 b:(x:Is));2]", ErrorKind::Value, "b: `Is` cannot fill a struct"),
    ];
    for (text, kind, words) in cases {
        let mut target = layout(text).buffer().unwrap();
        refused(target.view_mut().copy_columns_from(source.view()), kind, words);
        assert!(target.bytes().iter().all(|byte| *byte == 0), "{text}");
    }
    let rows_of = |text| layout(text).buffer().unwrap().view().to_array_of_structs();
    refused(rows_of("a:[I3;2] b:[I3;3]"), ErrorKind::Value, "b: it has 3 elements");
    refused(rows_of("a:[I3;2] b:I3"), ErrorKind::Value, "b: `I3` is not an array");
}

#[test]
fn types_that_nest_into_countless_empty_columns_are_refused() {
    let (mut scope, mut ty) = (Scope::new(), layout("[Ii;0]").ty().clone());
    for level in 0..80 {
        let members = [(); 2].map(|()| Member::new(None, ty.clone()).unwrap());
        ty = RecordBuilder::structure(Target::HOST).tag(format!("t{level}").into()).members(members).build().unwrap();
    }
    scope.define("wide", Item::Type(ty.array(Length::Fixed(1)).unwrap()));
    let buffer = Layout::in_scope("$wide", &scope).unwrap().buffer().unwrap();
    refused(buffer.view().to_struct_of_arrays(), ErrorKind::Limit, "columns with no data");
    refused(buffer.view().at(0).unwrap().to_array_of_structs(), ErrorKind::Limit, "columns with no data");
    buffer.view().to_buffer().unwrap().view_mut().copy_columns_from(buffer.view()).unwrap();
}
