//! Typed handles.

use sigcall::{ErrorKind, Layout, Scope, Target};

use crate::{layout, refused};

#[test]
fn bitfields_of_mixed_base_types_keep_their_values() {
    let mix = Layout::for_target("Illu{a:3} Isu{b:14} I3+{c:3}", Target::X86_64Linux).unwrap();
    let mut buffer = mix.buffer().unwrap();
    buffer.set("", (5, 0x2001, -1)).unwrap();
    assert_eq!(buffer.bytes(), [0x05, 0x00, 0x01, 0x20, 0x07, 0, 0, 0]);
    assert_eq!(buffer.read(&mix.field::<i8>("c").unwrap()), -1);
}

#[test]
fn big_endian_bitfields_fill_from_the_top() {
    let header = layout("I4n{ver:3,len:13}");
    let mut buffer = header.buffer().unwrap();
    buffer.write(&header.field::<u8>("ver").unwrap(), 5).unwrap();
    buffer.write(&header.field::<u16>("len").unwrap(), 0x123).unwrap();
    assert_eq!(buffer.bytes(), [0xa1, 0x23]);
}

#[test]
fn a_handle_must_have_the_member_s_type() {
    let record = layout("n:I5un x:Nf Ii+{s:9} Ii{one:1,two:2} flag:Ib name:S{4} inner:(Ii)");
    refused(record.field::<i32>("n"), ErrorKind::Value, "use `u32`");
    refused(record.field::<u64>("n"), ErrorKind::Value, "n: ");
    refused(record.field::<f64>("x"), ErrorKind::Value, "`Nf` is not a `f64`");
    refused(record.field::<u32>("x"), ErrorKind::Value, "x: ");
    refused(record.field::<i8>("s"), ErrorKind::Value, "a signed bitfield of 9 bits");
    refused(record.field::<u16>("s"), ErrorKind::Value, "use `i32`");
    refused(record.field::<f32>("s"), ErrorKind::Value, "s: ");
    refused(record.field::<bool>("two"), ErrorKind::Value, "two: ");
    refused(record.field::<u32>("name"), ErrorKind::Value, "name: ");
    refused(record.field::<i32>("inner"), ErrorKind::Value, "a struct is not");
    refused(layout("I3u").field::<bool>(""), ErrorKind::Value, "is not a `bool`");
    refused(layout("n:Ii rest:[I3u]").field::<u8>("rest[0]"), ErrorKind::Bounds, "rest[0]: ");
    assert_eq!(record.field::<bool>("one").unwrap().offset(), 9);
}

#[test]
fn a_value_that_does_not_fit_changes_nothing() {
    let record = layout("Ii+{s:3} Ii{u:3} flag:Ib I7+{wide:100} I6{full:64}");
    let mut buffer = record.buffer().unwrap();
    let (s, u) = (record.field::<i64>("s").unwrap(), record.field::<u128>("u").unwrap());
    let (flag, wide) = (record.field::<u8>("flag").unwrap(), record.field::<i128>("wide").unwrap());
    refused(buffer.write(&s, 4), ErrorKind::Value, "s: 4 does not fit: the range is -4 to 3");
    refused(buffer.write(&s, -5), ErrorKind::Value, "-5");
    refused(buffer.write(&s, i64::MIN), ErrorKind::Value, "s: ");
    refused(buffer.write(&u, 8), ErrorKind::Value, "0 to 7");
    refused(buffer.write(&u, 1 << 64), ErrorKind::Value, "u: ");
    refused(buffer.write(&flag, 2), ErrorKind::Value, "0 to 1");
    refused(buffer.write(&wide, 1 << 99), ErrorKind::Value, "wide: ");
    refused(buffer.write(&record.field::<u128>("full").unwrap(), 1 << 64), ErrorKind::Value, "full: ");
    refused(buffer.set("u", 8), ErrorKind::Value, "u: ");
    refused(buffer.set("", (1, 1, true, 1, -1)), ErrorKind::Value, "full: ");
    assert!(buffer.bytes().iter().all(|byte| *byte == 0));

    buffer.write(&s, -4).unwrap();
    buffer.write(&wide, -(1 << 99)).unwrap();
    assert_eq!((buffer.read(&s), buffer.read(&wide)), (-4, -(1 << 99)));
}

#[test]
#[should_panic(expected = "the handle for `far` belongs to another layout")]
fn a_handle_panics_on_another_layout() {
    let far = layout("[I3;4096] far:Ii").field::<i32>("far").unwrap();
    layout("far:Ii").buffer().unwrap().read(&far);
}

#[test]
#[should_panic(expected = "belongs to another layout")]
fn a_handle_for_the_whole_panics_on_a_part() {
    let outer = layout("inner:(a:Ii) b:Ii");
    let b = outer.field::<i32>("b").unwrap();
    _ = outer.buffer().unwrap().view_mut().at("inner").unwrap().write(&b, 1);
}

#[test]
fn a_handle_works_on_every_view_of_its_type() {
    let path = layout("n:Ii points:[(x:Is y:Isn);3]");
    let y = path.at("points[0]").unwrap().field::<i16>("y").unwrap();
    let mut buffer = path.clone().buffer().unwrap();
    for (mut point, value) in buffer.view_mut().at("points").unwrap().elements().unwrap().zip(1..) {
        point.write(&y, value).unwrap();
    }
    assert_eq!(buffer.bytes()[4..], [0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3]);
    assert_eq!(buffer.view().at("points[2]").unwrap().to_buffer().unwrap().read(&y), 3);
}

#[test]
fn another_target_s_layout_is_read_by_its_rules() {
    let record = Layout::in_scope("n:Il x:Nld", &Scope::for_target(Target::X86_64Windows)).unwrap();
    let bytes = [&7i64.to_le_bytes()[..], &2.5f64.to_le_bytes()].concat();
    let view = record.view(&bytes).unwrap();
    assert_eq!(
        (view.read(&record.field::<i32>("n").unwrap()), view.read(&record.field::<f64>("x").unwrap())),
        (7, 2.5)
    );
}

/// Each bitfield's bytes are the only ones that can be touched, first at a page's end and then at its start.
#[test]
#[cfg(unix)]
fn an_access_never_reaches_past_its_field() {
    // SAFETY: the mapping is this test's own, and only its middle page is used.
    let page = unsafe {
        let size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let start =
            libc::mmap(std::ptr::null_mut(), 3 * size, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANON, -1, 0);
        assert_eq!(libc::mprotect(start.add(size), size, libc::PROT_READ | libc::PROT_WRITE), 0);
        std::slice::from_raw_parts_mut(start.add(size).cast::<u8>(), size)
    };
    for (order, skip, width) in ["n", "v"].iter().flat_map(|order| (0..8 * 128).map(move |n| (order, n % 8, n / 8 + 1)))
    {
        let before = if skip > 0 { format!("before:{skip},") } else { String::new() };
        let record = layout(&format!("(I7{order}{{{before}bits:{width}}})!"));
        let (bits, most) = (record.field::<u128>("bits").unwrap(), u128::MAX >> (128 - width));
        for start in [page.len() - record.size(), 0] {
            page.fill(0);
            let mut view = record.view_mut(&mut page[start..]).unwrap();
            view.write(&bits, most).unwrap();
            assert_eq!((view.read(&bits), view.get("bits").unwrap()), (most, most.into()));
            assert_eq!(view.into_bytes().iter().map(|byte| byte.count_ones()).sum::<u32>(), width);
        }
    }
}
