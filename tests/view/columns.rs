//! Strided columns.

use sigcall::{Buffer, ErrorKind};

use crate::{layout, refused};

/// Two bodies of three points each, with `x` counting from 0 and `y` from 100.
fn bodies() -> Buffer {
    let mut buffer = layout("[(id:I5un pos:[(x:Is y:Nf);3] Ii+{spin:5,charge:3});2]").buffer().unwrap();
    for index in 0..6 {
        buffer.set([index / 3, 1, index % 3], (index, index as f64 + 100.0)).unwrap();
    }
    buffer
}

#[test]
fn a_column_crosses_any_arrays_on_its_path() {
    let buffer = bodies();
    let xs = |path| buffer.view().column::<i16>(path).unwrap();
    assert_eq!((xs("[].pos[].x").to_vec(), xs("pos.x").shape()), (vec![0, 1, 2, 3, 4, 5], vec![2, 3]));
    assert_eq!(xs("pos[1].x").to_vec(), [1, 4]);
    assert_eq!(xs("[1].pos.x").iter().rev().collect::<Vec<_>>(), [5, 4, 3]);
    assert_eq!(xs("[1].pos[1].x").to_vec(), [4]);
    assert_eq!((xs("pos.x").get(4), xs("pos.x").get(6)), (Some(4), None));
    let mut ys = [0.0; 2];
    buffer.view().column::<f32>("[][1][2][1]").unwrap().gather(&mut ys).unwrap();
    assert_eq!(ys, [102.0, 105.0]);
}

#[test]
fn many_dimensions_count_in_row_major_order() {
    let (cube, bytes) = (layout("[[(I3u v:[[I3u;2];3]);2];2]"), Vec::from_iter(0..28));
    let column = cube.view(&bytes).unwrap().column::<u8>("v").unwrap();
    let expected = Vec::from_iter((0..28).filter(|byte| byte % 7 != 0));
    assert_eq!((column.shape(), column.to_vec()), (vec![2, 2, 3, 2], expected.clone()));
    assert_eq!(column.iter().collect::<Vec<_>>(), expected);
}

#[test]
fn scatter_writes_only_its_column() {
    let (mut buffer, mut expected) = (bodies(), bodies());
    buffer.view_mut().column::<u32>("id").unwrap().scatter(&[1, 2]).unwrap();
    buffer.view_mut().column::<i8>("charge").unwrap().fill(-4).unwrap();
    buffer.view_mut().column::<f32>("pos.y").unwrap().set(4, 0.5).unwrap();
    for (path, value) in [("[0].id", 1), ("[1].id", 2), ("[0].charge", -4), ("[1].charge", -4)] {
        expected.set(path, value).unwrap();
    }
    expected.set("[1].pos[1].y", 0.5).unwrap();
    assert_eq!(buffer.bytes(), expected.bytes());
    assert_eq!(buffer.bytes()[..4], [0, 0, 0, 1]);
    assert_eq!(buffer.view().column::<u32>("id").unwrap().to_vec(), [1, 2]);
    assert_eq!(buffer.view().column::<i64>("charge").unwrap().to_vec(), [-4, -4]);
}

#[test]
fn a_failed_scatter_changes_nothing() {
    let mut buffer = bodies();
    let mut spins = buffer.view_mut().column::<i32>("spin").unwrap();
    refused(spins.scatter(&[1, 16]), ErrorKind::Value, "[1]: 16 does not fit");
    refused(spins.scatter(&[1]), ErrorKind::Bounds, "the column has 2 values, but the slice has 1");
    refused(spins.fill(-17), ErrorKind::Value, "-17");
    refused(spins.set(2, 1), ErrorKind::Bounds, "index 2");
    refused(spins.as_column().gather(&mut [0; 3]), ErrorKind::Bounds, "has 3");
    assert_eq!(buffer.bytes(), bodies().bytes());
    refused(buffer.view().column::<i32>("pos"), ErrorKind::Value, "pos: a struct is not");
    refused(buffer.view().column::<i16>("pos[3].x"), ErrorKind::Bounds, "pos[3].x: ");
}

#[test]
fn records_in_a_slice_and_in_an_open_array_have_columns() {
    let (sample, mut bytes) = (layout("(tag:I3u level:I4un)!"), [1, 0, 10, 2, 0, 20]);
    sample.view_array_mut(&mut bytes).unwrap().column::<u8>("tag").unwrap().fill(7).unwrap();
    assert_eq!(sample.view_array(&bytes).unwrap().column::<u16>("level").unwrap().to_vec(), [10, 20]);
    let open = layout("n:I3u rest:[(I3u b:I3u)]");
    assert_eq!(open.view(&bytes).unwrap().column::<u8>("rest.b").unwrap().to_vec(), [10, 0]);
}

#[test]
fn an_empty_column_costs_nothing_however_large_its_other_axes() {
    let huge = 1u64 << 62;
    let hollow = format!("([I3;{huge}] a:[([I3;{huge}] a:[([I3;{huge}] a:[([I3;{huge}] a:I3);0]);0]);0])");
    for text in [format!("[[[I3;0];{huge}];{huge}]"), format!("[{hollow};0]")] {
        let buffer = layout(&text).buffer().unwrap();
        let path = if text.contains("a:") { "a.a.a.a" } else { "" };
        assert_eq!(buffer.view().column::<i8>(path).unwrap().to_vec(), []);
    }
}
