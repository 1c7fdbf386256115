//! Calls into zlib and SQLite, and callbacks out of them, from signature strings alone.

use std::collections::HashSet;
use std::ffi::{CStr, c_char, c_void};
use std::sync::Mutex;

use sigcall::{Callback, ErrorKind, Layout, Library, Userdata, Value};

use crate::common::{assert_error, general_builders};

fn each_open(name: &str) -> impl Iterator<Item = (Library, sigcall::Builder)> {
    let library = unsafe { Library::open(name) }.unwrap();
    general_builders().into_iter().map(move |builder| (library.with_builder(builder.clone()), builder))
}

#[test]
fn zlib_compresses_into_our_buffers() {
    let text = "a rose is a rose is a rose ".repeat(40);
    for (zlib, _) in each_open("z") {
        let crc32 = zlib.function("crc32", "Ilu [I3u] Iiu->Ilu").unwrap();
        // The check value of CRC-32/ISO-HDLC.
        assert_eq!(
            unsafe { crc32.call(&[0.into(), b"123456789"[..].into(), 9.into()]) }.unwrap(),
            0xcbf4_3926u32.into()
        );
        let run = |name, from: &[u8]| {
            let mut to = vec![0; 2000];
            let arguments = [to.as_mut_slice().into(), 2000.into(), from.into(), from.len().into()];
            let (status, [length]) =
                unsafe { zlib.function(name, "Sb Ilur [I3u] Ilu->Ii").unwrap().call_with_outputs(&arguments) }.unwrap();
            assert_eq!(status, 0.into());
            drop(arguments);
            to[..length.as_usize().unwrap()].to_vec()
        };
        let packed = run("compress", text.as_bytes());
        assert!(packed.len() < 100);
        assert_eq!(run("uncompress", &packed), text.as_bytes());
    }
}

#[test]
fn zlib_allocates_through_our_hooks() {
    type Blocks = Mutex<(usize, HashSet<usize>)>;
    let stream: Layout =
        "Ip Iiu Ilu Ip Iiu Ilu S Ip zalloc:*(Pu Iiu Iiu->Ip) zfree:*(Pu Ip->) opaque:Ip Ii Ilu Ilu".parse().unwrap();
    for (zlib, builder) in each_open("z") {
        let options = Callback::options().builder(builder);
        let allocate = options.typed("Pu Iiu Iiu->Ip", |blocks: Userdata<Blocks>, count: u32, size: u32| {
            let (block, mut blocks) = (unsafe { libc::calloc(count as usize, size as usize) }, blocks.lock().unwrap());
            blocks.0 += 1;
            blocks.1.insert(block as usize);
            block
        });
        let free = options.typed("Pu Ip->", |blocks: Userdata<Blocks>, block: *mut c_void| {
            assert!(blocks.lock().unwrap().1.remove(&(block as usize)));
            unsafe { libc::free(block) };
        });
        let (allocate, free) = (allocate.unwrap(), free.unwrap());
        let blocks = allocate.userdata(Blocks::default());
        free.share(&blocks).unwrap();
        let mut buffer = stream.buffer().unwrap();
        assert_error(buffer.view_mut().set("zalloc", &free), ErrorKind::Value, &["zalloc"]);
        for (name, value) in
            [("zalloc", Value::from(&allocate)), ("zfree", (&free).into()), ("opaque", (&blocks).into())]
        {
            buffer.view_mut().set(name, value).unwrap();
        }
        let call = |name, signature, arguments: &[Value]| {
            unsafe { zlib.function(name, signature).unwrap().call(arguments) }.unwrap()
        };
        let version = call("zlibVersion", "->S", &[]);
        assert_eq!(
            call("deflateInit_", "Ip Ii S Ii->Ii", &[(&mut buffer).into(), 6.into(), version, stream.size().into()]),
            0.into()
        );
        assert_eq!(call("deflateEnd", "Ip->Ii", &[(&mut buffer).into()]), 0.into());
        let (made, left) = &*blocks.lock().unwrap();
        assert!(*made > 0 && left.is_empty());
    }
}

#[test]
fn sqlite_calls_back_for_rows_and_for_a_function_of_ours() {
    for (sqlite, builder) in each_open("sqlite3") {
        let function = |name, signature| sqlite.function(name, signature).unwrap();
        let (_, [db]) =
            unsafe { function("sqlite3_open", "S Ipo->Ii").call_with_outputs(&[":memory:".into()]) }.unwrap();
        let options = Callback::options().builder(builder);

        let (read, answer) = (function("sqlite3_value_int64", "Ip->Ill"), function("sqlite3_result_int64", "Ip Ill->"));
        let triple = options.values("Ip Ii Ipr->", move |all| unsafe {
            answer.call(&[all[0].clone(), (read.call(&all[2..])?.as_i64().unwrap() * 3).into()])
        });
        let (triple, create) =
            (triple.unwrap(), function("sqlite3_create_function", "Ip S Ii Ii Pz *(Ip Ii Ip->) Pz Pz->Ii"));
        assert_eq!(
            unsafe { create.call(&[db.clone(), "triple".into(), 1.into(), 1.into(), (&triple).into()]) }.unwrap(),
            0.into()
        );

        type Rows = Mutex<Vec<String>>;
        let row = options.fallback(1).typed(
            "Pu Ii Ip Ip->Ii",
            |rows: Userdata<Rows>, _: i32, cells: &*const c_char, _: *const c_void| {
                rows.lock().unwrap().push(unsafe { CStr::from_ptr(*cells) }.to_str()?.to_owned());
                Ok::<_, std::str::Utf8Error>(0)
            },
        );
        let (row, exec) =
            (row.unwrap(), function("sqlite3_exec", "Ip S *(Pu Ii Ip Ip->Ii) Pu Scm{free=sqlite3_free}o->Ii"));
        let rows = row.userdata(Rows::default());
        let run =
            |sql: &str| unsafe { exec.call_with_outputs(&[db.clone(), sql.into(), (&row).into(), (&rows).into()]) };
        assert_eq!(run("select triple(14) union all select 'two'").unwrap(), (0.into(), [Value::Null]));
        assert_eq!(*rows.lock().unwrap(), ["42", "two"]);
        assert_eq!(run("select * from nowhere").unwrap(), (1.into(), ["no such table: nowhere".into()]));
        assert_error(run("select x'ff'"), ErrorKind::Callback, &["utf-8"]);

        assert_eq!(unsafe { function("sqlite3_close", "Ip->Ii").call(std::slice::from_ref(&db)) }.unwrap(), 0.into());
    }
}
