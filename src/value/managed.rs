//! Who frees which string.
//!
//! Right after a call, every managed string that C left anywhere is noted. They are freed together
//! at the end, so that no failure to read one can leak or free another twice.
#![allow(unsafe_code)]

use std::ffi::c_void;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::arena::Arena;
use super::survey::{self, for_each_part};
use crate::error::Result;
use crate::types::{Kind, Name, Param, RecordKind, Signature, Storage, Text, Type};

type Free = unsafe extern "C" fn(*mut c_void);

/// The functions that free a signature's managed strings.
#[derive(Clone, Default)]
pub(crate) struct Frees {
    named: Vec<(Name, Free)>,
}

impl Frees {
    /// Calls `look_up` once for each name in a `Scm{free=name}`. It gives an address other than NULL.
    /// A signature with no managed string has none.
    pub fn resolve(
        signature: &Signature,
        mut look_up: impl FnMut(&str) -> Result<*const c_void>,
    ) -> Result<Option<Box<Self>>> {
        let mut found = None::<Box<Self>>;
        for_each_part(signature.params().iter().map(Param::ty).chain([signature.result()]), |ty| {
            let Kind::Text(Text { storage: Storage::Managed { free }, .. }) = ty.kind() else { return Ok(()) };
            let frees = found.get_or_insert_default();
            if let Some(name) = free.as_ref().filter(|name| frees.get(name).is_none()) {
                // SAFETY: it is only called during an unsafe call, whose caller vouches for the signature.
                let free = unsafe { std::mem::transmute::<*const c_void, Option<Free>>(look_up(name)?) };
                frees.named.extend(free.map(|free| (name.clone(), free)));
            }
            Ok(())
        })?;
        Ok(found)
    }

    fn get(&self, name: &Name) -> Option<Free> {
        self.named.iter().find_map(|(known, free)| (known == name).then_some(*free))
    }
}

/// Something to remember until a call's temporaries drop.
pub(super) enum Note {
    /// A `malloc` copy that we free in any case.
    Ours(*mut u8),
    /// A `malloc` copy that is C's once it has been called. C may leave it for us to find again.
    Given(*mut u8),
    /// A managed string that C left for us.
    Left(*mut u8, Free),
    /// Memory where C may leave managed strings, with the length of its open array.
    Writable(*const u8, Type, usize),
    /// The length of the open array in an output.
    Length(*const u8, usize),
    /// A function whose value was gone before the call.
    Function(#[expect(dead_code, reason = "it is held to be dropped")] std::sync::Arc<dyn super::CodePointer>),
}

/// Notes the managed strings in the result and in all writable memory.
///
/// # Safety
///
/// C has returned, and every pointer that the types say to follow is null or valid.
pub(super) unsafe fn claim_all(arena: &mut Arena, frees: &Frees, result: &Type, frame: *const u8) {
    let mut search = Search { frees, found: SmallVec::new(), pending: Vec::new(), entered: None };
    // SAFETY: the caller's promise. What is pending was reached through such a pointer.
    unsafe {
        search.visit(result, frame, 0);
        for note in arena.notes() {
            if let Note::Writable(start, ty, length) = note {
                search.visit(ty, *start, *length);
            }
        }
        while let Some((ty, start)) = search.pending.pop() {
            search.visit(&ty, start, 0);
        }
    }
    search.found.into_iter().for_each(|(string, free)| arena.note(Note::Left(string, free)));
}

struct Search<'f> {
    frees: &'f Frees,
    found: SmallVec<[(*mut u8, Free); 4]>,
    /// Named structs behind pointers. They wait here since a chain of them may be long.
    pending: Vec<(Type, *const u8)>,
    /// The addresses and tags of those, since a chain may be a cycle.
    entered: Option<HashSet<(*const u8, usize)>>,
}

impl Search<'_> {
    /// Gives whether another value of this type could lead to a managed string.
    unsafe fn visit(&mut self, ty: &Type, start: *const u8, length: usize) -> bool {
        // SAFETY: `start` holds a `ty`, and this is only called where that is a pointer.
        let pointer = || unsafe { start.cast::<*mut u8>().read_unaligned() };
        // SAFETY: only called for the parts of this value, and for what it validly points to.
        let mut part = |ty: &Type, start: *const u8, length: usize| unsafe { self.visit(ty, start, length) };
        match ty.kind() {
            Kind::Text(Text { storage: Storage::Managed { free }, .. }) => {
                let free = free.as_ref().and_then(|name| self.frees.get(name)).unwrap_or(libc::free);
                self.found.extend((!pointer().is_null()).then(|| (pointer(), free)));
                true
            }
            Kind::Reference { to, .. } => {
                if !pointer().is_null() {
                    part(to, pointer(), 0);
                }
                true
            }
            Kind::Tag(tag) => {
                if self.entered.get_or_insert_default().insert((start, std::sync::Arc::as_ptr(tag).addr())) {
                    self.pending.extend(ty.clone().complete().map(|ty| (ty, start)));
                }
                true
            }
            Kind::Array(array) if array.element.size() > 0 => {
                let count = survey::count(array, length);
                let at = |index: usize| start.wrapping_add(index * array.element.size());
                count > 0 && (0..count).all(|index| part(&array.element, at(index), 0))
            }
            Kind::Record(record) if record.kind() == RecordKind::Struct && (ty.size() > 0 || length > 0) => {
                let last = record.members().len().wrapping_sub(1);
                record.members().iter().enumerate().fold(false, |any, (index, member)| {
                    part(member.ty(), start.wrapping_add(member.offset()), if index == last { length } else { 0 }) | any
                })
            }
            _ => false,
        }
    }
}

/// Frees each string that is ours, once however often it was found.
///
/// # Safety
///
/// It runs once for an arena, after the last use of those strings.
pub(super) unsafe fn free_strings(arena: &Arena) {
    // Each is an address, how to free it if `malloc` did not make it, and whether it is ours to free.
    let mut strings: SmallVec<[(*mut u8, Option<Free>, bool); 8]> = SmallVec::new();
    for note in arena.notes() {
        match *note {
            Note::Ours(string) => strings.push((string, None, true)),
            Note::Given(string) => strings.push((string, None, !arena.called)),
            Note::Left(string, free) => strings.push((string, Some(free), true)),
            Note::Writable(..) | Note::Length(..) | Note::Function(_) => {}
        }
    }
    // Our own copy sorts first, so if C left it in place, `free` takes it and not another allocator.
    strings.sort_unstable_by_key(|(string, free, _)| (*string, free.is_some()));
    for mentions in strings.chunk_by(|a, b| a.0 == b.0).filter(|mentions| mentions.iter().any(|mention| mention.2)) {
        let (string, free, _) = mentions[0];
        // SAFETY: the string is ours, and this is the function that frees it.
        unsafe { free.unwrap_or(libc::free)(string.cast()) };
    }
}
