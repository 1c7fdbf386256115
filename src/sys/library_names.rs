//! The files that a library's short name can stand for.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::Read;
use std::path::PathBuf;

/// No linker script that stands in for a library is longer.
const SCRIPT_BYTES: u64 = 16 << 10;

/// Whether `name` is a path or a whole file name, and not a short name such as `m` or `glib-2.0`.
pub fn is_file_name(name: &str) -> bool {
    name.contains(std::path::is_separator) || name.ends_with(DLL_SUFFIX) || name.contains(".so.")
}

/// The file that a linker would take for `-lNAME`.
pub fn unversioned(short: &str) -> String {
    format!("{DLL_PREFIX}{short}{DLL_SUFFIX}")
}

/// Whether the loader's `reason` says that it found no `file`, as opposed to one that is at fault.
/// glibc starts with the bare name in that case, and with some other path or name in the rest.
pub fn is_absent(file: &str, reason: &str) -> bool {
    !cfg!(target_env = "gnu") || reason.strip_prefix(file).is_some_and(|rest| rest.starts_with(':'))
}

/// What else to try where only a development package has the unversioned file: each installed
/// soname, newest first. `libz` is read as `z` too.
pub fn alternatives(short: &str) -> Vec<String> {
    let mut files = sonames(&unversioned(short));
    if let Some(bare) = short.strip_prefix("lib").map(unversioned) {
        files.push(bare.clone());
        files.extend(sonames(&bare));
    }
    files
}

fn sonames(file: &str) -> Vec<String> {
    let prefix = format!("{file}.");
    let version =
        |name: &str| name.strip_prefix(&prefix)?.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>();
    let newest_first = |names: Vec<String>| {
        let mut found: Vec<(Vec<u32>, _)> =
            names.into_iter().filter_map(|name| Some((version(&name)?, name))).collect();
        found.sort_by_key(|(version, _)| (std::cmp::Reverse(version[0]), version.len()));
        found.into_iter().map(|(_, name)| name)
    };
    let listed = |folders: Vec<PathBuf>| {
        let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    };
    let users = std::env::split_paths(&std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default()).collect();
    let cache = std::fs::read("/etc/ld.so.cache").unwrap_or_default();
    let cached = memchr::memmem::find_iter(&cache, &prefix)
        .filter_map(|at| Some(std::ffi::CStr::from_bytes_until_nul(&cache[at..]).ok()?.to_str().ok()?.to_owned()));
    let system = cached.chain(listed(["/lib", "/usr/lib", "/usr/local/lib"].map(PathBuf::from).into())).collect();
    newest_first(listed(users)).chain(newest_first(system)).collect()
}

/// If the loader's `reason` is about a linker script, the first shared library that the script names.
pub fn behind_linker_script(reason: &str) -> Option<String> {
    let (path, _) = reason.split_once(": ").filter(|(path, _)| path.contains('/'))?;
    let mut script = String::new();
    std::fs::File::open(path).ok()?.take(SCRIPT_BYTES).read_to_string(&mut script).ok()?;
    let code: String = script.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, code)| code)).collect();
    let mut words = code.split(|c: char| c.is_whitespace() || "(),\"".contains(c));
    words.find(|word| matches!(*word, "GROUP" | "INPUT"))?;
    let library = words.find(|word| word.ends_with(".so") || word.contains(".so."))?;
    let beside = std::path::Path::new(path).with_file_name(library);
    Some(if beside.is_file() { beside.to_str()? } else { library }.to_owned())
}
