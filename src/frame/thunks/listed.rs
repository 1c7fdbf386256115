//! Gathers the shapes in `sigs/` and in the files that `SIGCALL_SIGS` names, for the build script.

use std::path::{Path, PathBuf};

use super::source::Thunks;
use crate::error::{ErrorKind, Result, error};
use crate::sigfile;
use crate::target::Target;
use crate::types::{Item, Kind, Scope, Signature, Type};

/// The Rust source of the thunks.
pub fn source(target: Target) -> Result<String> {
    println!("cargo::rerun-if-changed=sigs\ncargo::rerun-if-env-changed=SIGCALL_SIGS");
    let folder = std::fs::read_dir("sigs").map_err(|cause| error!(Io, "cannot read sigs: {cause}"))?;
    let mut own: Vec<PathBuf> = folder.flatten().map(|entry| entry.path()).collect();
    own.retain(|path| has_extension(path, "sig") || has_extension(path, "nci"));
    own.sort();
    let (mut scope, mut thunks) = (Scope::for_target(target), Thunks::default());
    for path in own {
        match signatures(&path, &mut scope) {
            // It is for another target.
            Err(error) if error.kind() == ErrorKind::Unsupported => {}
            // Preparing one that can have no thunk says why.
            listed => listed?.iter().for_each(|signature| _ = thunks.add(signature)),
        }
    }
    let named = std::env::var_os("SIGCALL_SIGS").unwrap_or_default();
    for path in std::env::split_paths(&named).filter(|path| !path.as_os_str().is_empty()) {
        println!("cargo::rerun-if-changed={}", path.display());
        let listed = signatures(&path, &mut scope).map_err(|error| match path.is_relative() && !path.exists() {
            true => {
                error.with_hint("a relative path in SIGCALL_SIGS starts at sigcall's own folder; use an absolute one")
            }
            false => error,
        });
        listed?.iter().for_each(|signature| _ = thunks.add(signature));
    }
    Ok(thunks.source())
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// A file's shapes, and the functions and function pointers that the scope has with it.
fn signatures(path: &Path, scope: &mut Scope) -> Result<Vec<Signature>> {
    if has_extension(path, "nci") {
        let listed = Signature::list_from_nci(&sigfile::read(path)?, scope.target());
        return listed.map_err(|error| error.in_file(path.display(), None));
    }
    let mut listed = scope.load_sig_file(path)?;
    for (_, item) in scope.items() {
        match item {
            Item::Function(function) => listed.push(function.ty.clone()),
            Item::Type(ty) => listed.extend(pointed_function(ty)),
            Item::Global(global) => listed.extend(pointed_function(&global.ty)),
            _ => {}
        }
    }
    let parts = listed
        .iter()
        .flat_map(|signature| signature.params().iter().map(|param| param.ty()).chain([signature.result()]));
    let pointed: Vec<_> = parts.filter_map(pointed_function).collect();
    Ok([listed, pointed].concat())
}

fn pointed_function(ty: &Type) -> Option<Signature> {
    match ty.kind() {
        Kind::Pointer(to) | Kind::Reference { to, .. } => pointed_function(to),
        Kind::Function(signature) => Some(signature.clone()),
        _ => None,
    }
}
