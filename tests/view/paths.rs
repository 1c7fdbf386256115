//! Paths, whole values, strings, slices, open arrays and buffers.

use sigcall::{Buffer, ErrorKind, Layout, Type, Value, View};

use crate::{layout, refused};

#[test]
fn a_part_is_reached_by_name_index_or_path() {
    let body = layout("id:Ii pos:[(x:Nd y:Nd);3] grid:[[Is;3];2] (tag:I3u | all:Ii) v:<Nf;4>");
    let mut buffer = body.buffer().unwrap();
    buffer.set("pos[2].x", 1.5).unwrap();
    buffer.set([2, 1, 2], -7).unwrap();
    buffer.set("tag", 9).unwrap();
    buffer.set(0, 4).unwrap();
    buffer.set("v[3]", 0.5).unwrap();
    assert_eq!(buffer.bytes()[40..48], 1.5f64.to_ne_bytes());
    assert_eq!(buffer.get(" pos [ 2 ] . x ").unwrap(), buffer.get("[1][2][0]").unwrap());
    assert_eq!(buffer.get("grid").unwrap(), Value::from([[0, 0, 0], [0, 0, -7]]));
    assert_eq!((buffer.get("id").unwrap(), buffer.get("[3].tag").unwrap()), (4.into(), 9.into()));
    assert_eq!(buffer.view().at("pos").unwrap().get(2).unwrap(), Value::record([("x", 1.5), ("y", 0.0)]));
    assert_eq!(buffer.view().slice::<f32>("v").unwrap(), [0.0, 0.0, 0.0, 0.5]);
    assert_eq!((body.offset_of("grid[1][2]").unwrap(), buffer.view().len()), (66, 5));
}

#[test]
fn a_bad_path_is_an_error_that_names_it() {
    let buffer = layout("id:Ii pos:[(x:Nd y:Nd);3] next:*Ii Ii{on:1}").buffer().unwrap();
    let cases = [
        ("pos[3].x", ErrorKind::Bounds, "pos[3].x: index 3 is past the end of 3 elements"),
        ("[4]", ErrorKind::Bounds, "4 members"),
        ("pos[0].z", ErrorKind::NotFound, "no member is called `z` (hint: there are x, y)"),
        ("pos.x", ErrorKind::NotFound, "give an index first"),
        ("id.x", ErrorKind::NotFound, "`Ii` has no member `x`"),
        ("on[0]", ErrorKind::NotFound, "has no elements"),
        ("next[0]", ErrorKind::NotFound, "`follow`"),
        ("pos[].x", ErrorKind::Signature, "column"),
        ("pos[-1]", ErrorKind::Signature, "decimal"),
        ("pos[99999999999999999999]", ErrorKind::Signature, "decimal"),
        ("pos[1", ErrorKind::Signature, "no `]`"),
        ("pos[1]x", ErrorKind::Signature, "`.` is missing"),
        ("pos[1].", ErrorKind::Signature, "name is missing"),
        ("é", ErrorKind::NotFound, "`é`"),
    ];
    for (path, kind, words) in cases {
        refused(buffer.get(path), kind, words);
    }
    refused(buffer.view().at("on"), ErrorKind::Value, "on: a bitfield");
    refused(buffer.view().elements(), ErrorKind::Value, "a struct is no array");
}

#[test]
fn short_input_is_an_error() {
    let point = layout("x:Ii y:Ii");
    refused(point.view(&[0; 7]), ErrorKind::Bounds, "takes 8 bytes, but there are only 7");
    refused(point.view_mut(&mut []), ErrorKind::Bounds, "only 0");
    refused(point.view_array(&[0; 19]), ErrorKind::Bounds, "the record at byte 16 has only 3 of its 8 bytes");
    refused(layout("()").view_array(&[]), ErrorKind::Value, "no bytes");
    refused(layout("Ii [Ii]").view_array(&[]), ErrorKind::Value, "no length");
    refused(Layout::new(Type::void(Default::default())), ErrorKind::Signature, "void");
    assert_eq!(point.view(&[0; 19]).unwrap().bytes().len(), 8);
    assert_eq!(point.view_array(&[]).unwrap().len(), 0);
}

#[test]
fn strings_are_counted_padded_or_wide() {
    let record = layout("c:S{4} padded:Ss{4} counted:Spm3{3} wide:Sw4{3} key:[I3u;4]");
    let mut buffer = record.buffer().unwrap();
    buffer.set("", ("full", "a", "hi", "é", b"\x09\0\0\x05")).unwrap();
    assert_eq!(buffer.bytes(), [&b"fulla   \x02hi\0"[..], &0xe9u16.to_ne_bytes(), b"\0\0\0\0\x09\0\0\x05"].concat());
    let expected = [("c", "full"), ("padded", "a"), ("counted", "hi"), ("wide", "é"), ("key", "\x09\0\0\x05")];
    assert_eq!(buffer.view().value().unwrap(), Value::record(expected));
    assert_eq!(buffer.get("c").unwrap().as_bytes().unwrap().as_ptr(), buffer.bytes().as_ptr(), "it is borrowed");

    let before = buffer.bytes().to_vec();
    assert_eq!(buffer.set("c", "fuller").unwrap_err().path(), Some("c"));
    assert_eq!(buffer.set("", ("a", "b", "long", "d", b"1234")).unwrap_err().path(), Some("counted"));
    assert_eq!(buffer.bytes(), before);
    buffer.bytes_mut()[8] = 4;
    refused(buffer.get("counted"), ErrorKind::Bounds, "counted: the string's count is 4");
}

#[test]
fn arrays_are_borrowed_as_slices() {
    let record = layout("grid:[[Ii;2];2] big:[Iin;2] little:[Iiv;2] none:[Nd;0] flags:[Ib;2]");
    let mut buffer = record.buffer().unwrap();
    buffer.view_mut().slice::<i32>("grid[1]").unwrap().copy_from_slice(&[3, 4]);
    assert_eq!(buffer.view().slice::<i32>("grid").unwrap(), [0, 0, 3, 4]);
    assert_eq!(buffer.view().slice::<f64>("none").unwrap(), []);
    let foreign = if cfg!(target_endian = "little") { "big" } else { "little" };
    refused(buffer.view().slice::<i32>(foreign), ErrorKind::Value, "byte order");
    refused(buffer.view().slice::<u8>("grid"), ErrorKind::Value, "grid: `Ii` is not a `u8`");
    refused(buffer.view().slice::<u32>("flags"), ErrorKind::Value, "flags: ");
    refused(layout("[Ii;2]").view(&buffer.bytes()[1..]).unwrap().slice::<i32>(""), ErrorKind::Value, "not aligned");
}

#[test]
fn an_open_array_takes_its_length_from_the_view() {
    let message = layout("n:Ii kind:Ic body:[Is]");
    let body = |view: View<'_>| view.slice::<i16>("body").unwrap().to_vec();
    assert_eq!(body(message.buffer().unwrap().view()), []);
    assert_eq!([0, 1, 2].map(|length| message.size_with_length(length).unwrap()), [8, 8, 10]);
    assert_eq!(message.offset_of("body[100]").unwrap(), 206);

    let mut buffer = message.buffer_with_length(3).unwrap();
    buffer.set("", (3, 1, [7, 8, 9])).unwrap();
    assert_eq!(body(buffer.view()), [7, 8, 9]);
    assert_eq!(body(message.view(&buffer.bytes()[..11]).unwrap()), [7, 8]);
    assert_eq!(buffer.view().with_length(0).unwrap().get("body").unwrap(), Value::list::<i32>([]));
    assert_eq!(body(buffer.view().with_length(1).unwrap().to_buffer().unwrap().view()), [7]);
    refused(buffer.get("body[3]"), ErrorKind::Bounds, "past the end of 3");
    refused(buffer.view().with_length(4), ErrorKind::Bounds, "with 4 elements: ");
    refused(buffer.view_mut().with_length(usize::MAX), ErrorKind::Limit, "elements take more");
    refused(layout("[Ii;3]").buffer_with_length(3), ErrorKind::Value, "takes no length");
    assert_eq!(layout("[[I3;2];?]").view(&[1, 2, 3, 4, 5]).unwrap().value().unwrap(), Value::from([[1, 2], [3, 4]]));
}

#[test]
fn only_the_array_at_the_very_end_has_elements() {
    let nested = layout("first:(n:I3 rest:[I3]) last:(n:I3 rest:[I3])");
    let view = nested.view(&[1, 2, 3, 4]).unwrap();
    assert_eq!((view.at("first.rest").unwrap().len(), view.at("last.rest").unwrap().len()), (0, 2));
    assert_eq!(view.at("last").unwrap().bytes(), [2, 3, 4]);
    refused(view.at("first").unwrap().with_length(1), ErrorKind::Bounds, "only 1");
}

#[test]
fn a_buffer_is_aligned_and_zeroed_or_refused() {
    fn is_shareable<T: Send + Sync>(_: &T) {}
    let buffer: Buffer = layout("(a:I3)@4096").buffer().unwrap();
    is_shareable(&(&buffer, buffer.view(), layout("Ip").field::<*mut u8>("").unwrap()));
    assert_eq!((buffer.as_ptr().addr() % 4096, buffer.bytes()), (0, &[0; 4096][..]));
    assert_eq!(layout("()").buffer().unwrap().bytes(), []);
    refused(layout(&format!("[I3;{}]", isize::MAX)).buffer(), ErrorKind::Limit, "no memory");
}

#[test]
fn a_view_is_copied_into_a_part_of_its_type() {
    let (point, line) = (layout("x:I3 y:I3"), layout("from:(x:I3 y:I3) to:(x:I3 y:I3)"));
    let mut buffer = line.buffer().unwrap();
    buffer.set("to", point.view(&[3, 4]).unwrap()).unwrap();
    assert_eq!(buffer.bytes(), [0, 0, 3, 4]);
    assert_eq!(buffer.set("to", layout("Is").view(&[1, 1]).unwrap()).unwrap_err().path(), Some("to"));
}
