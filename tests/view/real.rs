//! Real data: the C library's own structs, an ELF header and an IPv4 header.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

use std::os::unix::fs::MetadataExt;

use sigcall::{Function, Layout, Library, Scope, Value};

use crate::common::SharedObject;
use crate::layout;

fn libc(symbol: &str, signature: &str) -> Function {
    // SAFETY: the C library is loaded already.
    unsafe { Library::open("c") }.unwrap().function(symbol, signature).unwrap()
}

#[test]
fn stat_fills_a_buffer() {
    let start = if cfg!(target_arch = "x86_64") {
        "dev:I6u ino:I6u nlink:I6u mode:I5u uid:I5u gid:I5u Ii{_:32} rdev:I6u size:Il blksize:Il"
    } else {
        "dev:I6u ino:I6u mode:I5u nlink:I5u uid:I5u gid:I5u rdev:I6u Il{_:64} size:Il blksize:Ii"
    };
    let mut status = layout(&format!("{start} blocks:Il times:[(sec:Il nsec:Il);3] spare:[Il;3]")).buffer().unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "twelve bytes").unwrap();
    let arguments = [file.path().to_str().unwrap().into(), (&mut status).into()];
    // SAFETY: the buffer has the room for a `struct stat`.
    assert_eq!(unsafe { libc("stat", "S Ip->Ii").call(&arguments) }.unwrap(), 0.into());
    drop(arguments);
    let metadata = file.as_file().metadata().unwrap();
    let found = ["size", "ino", "mode", "times[1].nsec"].map(|path| status.get(path).unwrap());
    assert_eq!(found, [12.into(), metadata.ino().into(), metadata.mode().into(), Value::from(metadata.mtime_nsec())]);
}

#[test]
fn gmtime_r_fills_a_buffer_that_timegm_reads() {
    let tm = "(sec:Ii min:Ii hour:Ii mday:Ii mon:Ii year:Ii wday:Ii yday:Ii isdst:Ii gmtoff:Il zone:S)";
    let (mut time, mut date) = (layout("Il").buffer().unwrap(), layout(tm).buffer().unwrap());
    time.set("", 951_827_696).unwrap();
    // SAFETY: these are the functions' signatures, and the zone's name is a static string.
    unsafe {
        let result = libc("gmtime_r", &format!("*Il *{tm}->Ip")).call(&[(&time).into(), (&mut date).into()]).unwrap();
        assert_eq!(result.as_ptr(), Some(date.as_mut_ptr()));
        assert_eq!(
            ["year", "mon", "mday", "hour"].map(|path| date.get(path).unwrap().as_i64().unwrap()),
            [100, 1, 29, 12]
        );
        assert_eq!(date.view().follow_text("zone").unwrap(), "GMT".into());
        date.set("mday", 28).unwrap();
        let earlier = libc("timegm", &format!("*{tm}->Il")).call(&[(&mut date).into()]).unwrap();
        assert_eq!(earlier.as_i64(), Some(951_827_696 - 86_400));
    }
}

#[test]
fn a_struct_comes_from_div_and_goes_to_inet_ntoa_by_value() {
    let (mut quotient, address) = (layout("quot:Ii rem:Ii").buffer().unwrap(), layout("(s_addr:I5un)"));
    // SAFETY: these are the functions' signatures.
    unsafe {
        quotient.set("", libc("div", "Ii Ii->(quot:Ii rem:Ii)").call(&[17.into(), 5.into()]).unwrap()).unwrap();
        let text = libc("inet_ntoa", "(s_addr:I5un)->S").call(&[address.view(&[192, 0, 2, 1]).unwrap().into()]);
        assert_eq!(text.unwrap(), "192.0.2.1".into());
    }
    assert_eq!(quotient.bytes(), [3i32.to_ne_bytes(), 2i32.to_ne_bytes()].concat());
}

#[test]
fn the_list_from_getaddrinfo_is_walked() {
    let mut scope = Scope::new();
    let types = "struct sockaddr_in { unsigned short family; unsigned char port[2], addr[4], zero[8]; };
        struct addrinfo { int flags, family, socktype, protocol; unsigned addrlen; struct sockaddr_in *addr;
            char *name; struct addrinfo *next; };";
    scope.declare(types).unwrap();
    let addrinfo = Layout::in_scope("$addrinfo", &scope).unwrap();
    let socktype = addrinfo.field::<i32>("socktype").unwrap();
    // These flags keep it from asking any resolver.
    let mut hints = addrinfo.buffer().unwrap();
    hints.set("flags", libc::AI_NUMERICHOST | libc::AI_NUMERICSERV).unwrap();
    let mut socktypes = Vec::new();
    // SAFETY: these are the functions' signatures, and the list is freed after its last view.
    unsafe {
        let arguments = ["127.0.0.1".into(), "8080".into(), (&hints).into()];
        let (status, [list]) = libc("getaddrinfo", "S S Ip Ipo->Ii").call_with_outputs(&arguments).unwrap();
        assert_eq!(status, 0.into());
        let mut next = addrinfo.view_ptr(list.as_ptr().unwrap());
        while let Some(entry) = next {
            let address = entry.follow("addr").unwrap().unwrap();
            assert_eq!(address.slice::<u8>("port").unwrap(), 8080u16.to_be_bytes());
            assert_eq!(address.slice::<u8>("addr").unwrap(), [127, 0, 0, 1]);
            socktypes.push(entry.read(&socktype));
            next = entry.follow("next").unwrap();
        }
        libc("freeaddrinfo", "Ip->").call(&[list]).unwrap();
    }
    assert_eq!(socktypes[..2], [libc::SOCK_STREAM, libc::SOCK_DGRAM]);
}

#[test]
fn this_program_s_elf_headers_are_read() {
    use object::{Object, ObjectSegment};

    let header = layout(
        "magic:[I3u;4] class:I3u ident:[I3u;11] type:I4u machine:I4u version:I5u entry:I6u phoff:I6u shoff:I6u
         flags:I5u ehsize:I4u phentsize:I4u phnum:I4u shentsize:I4u shnum:I4u shstrndx:I4u",
    );
    let segment = layout("type:I5u flags:I5u offset:I6u vaddr:I6u paddr:I6u filesz:I6u memsz:I6u align:I6u");
    let file = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    let (ours, theirs) = (header.view(&file).unwrap(), object::File::parse(&*file).unwrap());
    let number = |path| ours.get(path).unwrap().as_usize().unwrap();
    assert_eq!(ours.slice::<u8>("magic").unwrap(), b"\x7fELF");
    assert_eq!(
        [number("ehsize"), number("phentsize"), number("entry")],
        [header.size(), segment.size(), theirs.entry() as usize]
    );

    let table = segment.view_array(&file[number("phoff")..][..number("phnum") * segment.size()]).unwrap();
    let (types, addresses) = (table.column::<u32>("type").unwrap(), table.column::<u64>("vaddr").unwrap());
    let loaded = types.iter().zip(addresses.iter()).filter(|(ty, _)| *ty == libc::PT_LOAD).map(|(_, address)| address);
    assert_eq!(Vec::from_iter(loaded), Vec::from_iter(theirs.segments().map(|segment| segment.address())));
}

#[test]
fn an_ipv4_header_is_read_and_changed() {
    let ipv4 = layout(
        "I3n{version:4,ihl:4} tos:I3u len:I4un id:I4un I4n{flags:3,offset:13} ttl:I3u protocol:I3u sum:I4un
         from:[I3u;4] to:[I3u;4]",
    );
    let mut packet = *b"\x45\x00\x05\xdc\x1c\x46\x20\xb9\x40\x11\x00\x00\xc0\x00\x02\x01\xc6\x33\x64\x07 payload";
    let mut header = ipv4.view_mut(&mut packet).unwrap();
    let numbers =
        ["version", "ihl", "len", "flags", "offset", "ttl"].map(|path| header.get(path).unwrap().as_i64().unwrap());
    assert_eq!(numbers, [4, 5, 1500, 1, 185, 64]);
    assert_eq!(header.as_view().slice::<u8>("to").unwrap(), [198, 51, 100, 7]);
    header.set("flags", 2).unwrap();
    assert_eq!(packet[6..8], [0x40, 0xb9]);
}

#[test]
fn a_library_s_globals_are_read_and_written() {
    let object = SharedObject::compile(
        "struct { int calls; const char *name; } state = { 1, \"first\" }; int bump(void) { return ++state.calls; }",
    );
    // SAFETY: the library has no constructors, the types are its own, and no view is in use during the call.
    unsafe {
        let library = Library::open(object.path()).unwrap();
        let state = library.global("state", "calls:Ii name:S").unwrap();
        state.view_mut().set("calls", 41).unwrap();
        assert_eq!(library.function("bump", "->Ii").unwrap().call(&[]).unwrap(), 42.into());
        assert_eq!(library.global("missing", "Ii").unwrap_err().kind(), sigcall::ErrorKind::Load);
        drop(library);
        assert_eq!(
            (state.view().get("calls").unwrap(), state.view().follow_text("name").unwrap()),
            (42.into(), "first".into())
        );
    }
}
