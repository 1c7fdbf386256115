//! Headers, through the system's preprocessor.

use sigcall::{Preprocessor, Scope};

use crate::common::cc;
use crate::common::judge::Judge;

#[test]
fn the_c_library_is_as_the_compiler_sees_it() {
    let headers = [
        "stdio.h",
        "stdlib.h",
        "stdint.h",
        "string.h",
        "time.h",
        "signal.h",
        "fcntl.h",
        "float.h",
        "limits.h",
        "wchar.h",
        "pthread.h",
        "sys/stat.h",
        "sys/ioctl.h",
        "sys/mman.h",
        "netinet/ip.h",
        "netinet/tcp.h",
    ];
    let mut scope = Scope::new();
    scope.include_with(&Preprocessor::new(), headers).unwrap();
    let text: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    let mut judge = Judge::default();
    assert_eq!(judge.disagreements(&mut cc(), &text, &scope), [""; 0]);
    assert!(judge.facts() > 2000, "{}", judge.facts());
    assert!(!scope.items().any(|(_, item)| matches!(item, sigcall::types::Item::Refused(_))));
}
