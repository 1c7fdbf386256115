//! Shares one copy of a stub between all the signatures that need the same instructions.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::{Arc, Weak};

use foldhash::fast::FixedState;

use super::memory::Code;
use crate::error::Result;
use crate::sys::fork::Global;

/// The newest stubs outlive their users, so that preparing and dropping in a loop writes no code.
const RECENT: usize = 64;

/// Code that is found again by its bytes.
pub struct Shared {
    pub code: Code,
    hash: u64,
}

struct Index {
    /// Not a hash table, which points into the middle of its block: Valgrind would report it as lost.
    by_hash: BTreeMap<u64, Weak<Shared>>,
    recent: [Option<Arc<Shared>>; RECENT],
    published: usize,
}

static INDEX: Global<Index> =
    Global::new(Index { by_hash: BTreeMap::new(), recent: [const { None }; _], published: 0 });

impl Shared {
    pub fn new(bytes: &[u8]) -> Result<Arc<Self>> {
        let hash = FixedState::default().hash_one(bytes);
        let known = INDEX.with(|index| index.by_hash.get(&hash)?.upgrade());
        if let Some(known) = known.filter(|known| known.code.bytes() == bytes) {
            return Ok(known);
        }
        let shared = Arc::new(Self { code: Code::publish(bytes)?, hash });
        // The stub that makes way is returned, since dropping it takes the lock.
        INDEX.with(|index| {
            index.by_hash.insert(hash, Arc::downgrade(&shared));
            index.published = index.published.wrapping_add(1);
            index.recent[index.published % RECENT].replace(shared.clone())
        });
        Ok(shared)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        INDEX.with(|Index { by_hash, .. }| {
            if by_hash.get(&self.hash).is_some_and(|entry| entry.strong_count() == 0) {
                by_hash.remove(&self.hash);
            }
        });
    }
}
