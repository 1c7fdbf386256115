//! Real headers, written as `.sig` files and loaded again.

#[path = "../sigfile/reload.rs"]
mod reload;

use std::process::Command;

use sigcall::{Module, Preprocessor, Scope, Value};

use crate::common::run;

#[test]
fn real_headers_come_back_the_same() {
    let headers = "sqlite3.h zlib.h stdio.h complex.h elf.h link.h netdb.h regex.h stdatomic.h termios.h ucontext.h \
        wchar.h sys/socket.h sys/stat.h linux/bpf.h linux/if_ether.h linux/input.h linux/perf_event.h linux/videodev2.h";
    for header in headers.split_whitespace() {
        for preprocessor in [Preprocessor::new(), Preprocessor::new().define("_GNU_SOURCE")] {
            let mut scope = Scope::new();
            scope.include_with(&preprocessor, [header]).unwrap();
            println!("{header}: {} bytes", reload::check(&scope).len());
        }
    }
}

#[test]
fn an_imported_file_is_called_after_one_override() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = run(Command::new(env!("CARGO_BIN_EXE_sigcall")).args(["import", "--library", "sqlite3", "sqlite3.h"]));
    let imported = "function sqlite3_open = filename:S ppDb:**$sqlite3->Ii";
    assert!(text.contains(imported), "{text}");
    std::fs::write(&file, text.replace(imported, "function sqlite3_open = S *$sqlite3.o->Ii")).unwrap();
    // SAFETY: these are SQLite's own declarations, and the database is closed once.
    unsafe {
        let sqlite = Module::load(file.path()).unwrap();
        let (status, [db]) = sqlite.function("sqlite3_open").unwrap().call_with_outputs(&[":memory:".into()]).unwrap();
        assert_eq!(status, Value::from(sqlite.scope().constant("SQLITE_OK").unwrap()));
        assert_eq!(sqlite.function("sqlite3_close").unwrap().call(&[db]).unwrap(), status);
    }
}
