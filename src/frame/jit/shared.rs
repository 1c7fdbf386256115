//! Shares one copy of a stub between all the signatures that need the same instructions.

use std::hash::BuildHasher;
use std::sync::{Arc, Weak};

use foldhash::HashMap;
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
    by_hash: HashMap<u64, Weak<Shared>>,
    recent: [Option<Arc<Shared>>; RECENT],
    published: usize,
}

static INDEX: Global<Option<Index>> = Global::new(None);

impl Shared {
    pub fn new(bytes: &[u8]) -> Result<Arc<Self>> {
        let hash = FixedState::default().hash_one(bytes);
        let known = INDEX.with(|index| index.as_ref()?.by_hash.get(&hash)?.upgrade());
        if let Some(known) = known.filter(|known| known.code.bytes() == bytes) {
            return Ok(known);
        }
        let shared = Arc::new(Self { code: Code::publish(bytes)?, hash });
        // The stub that makes way is returned, since dropping it takes the lock.
        INDEX.with(|index| {
            let index = index.get_or_insert_with(|| Index {
                by_hash: HashMap::default(),
                recent: [const { None }; _],
                published: 0,
            });
            index.by_hash.insert(hash, Arc::downgrade(&shared));
            index.published = index.published.wrapping_add(1);
            index.recent[index.published % RECENT].replace(shared.clone())
        });
        Ok(shared)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        INDEX.with(|index| {
            let Some(Index { by_hash, .. }) = index else { return };
            if by_hash.get(&self.hash).is_some_and(|entry| entry.strong_count() == 0) {
                by_hash.remove(&self.hash);
            }
            if by_hash.capacity() > 8 * (by_hash.len() + RECENT) {
                by_hash.shrink_to_fit();
            }
        });
    }
}
