//! A bounded cache in which each value is made once, however many threads ask.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::error::Result;
use crate::memory;
use crate::sync::lock;

/// A cache may always hold this much.
const ALLOWANCE: usize = 32 << 20;
/// What an entry costs beside its value's own data, roughly.
const OVERHEAD: usize = 1 << 10;

struct Entry<V> {
    value: Arc<OnceLock<Result<Arc<V>>>>,
    bytes: usize,
    last_use: u64,
}

struct Entries<V> {
    by_key: HashMap<u128, Entry<V>>,
    bytes: usize,
    clock: u64,
    evicted: bool,
}

/// Beyond its allowance it keeps about `KEPT` values the size of its largest, as far as memory permits.
pub struct Cache<V, const KEPT: usize>(Mutex<Entries<V>>);

impl<V, const KEPT: usize> Default for Cache<V, KEPT> {
    fn default() -> Self {
        Self(Mutex::new(Entries { by_key: HashMap::new(), bytes: 0, clock: 0, evicted: false }))
    }
}

impl<V, const KEPT: usize> Cache<V, KEPT> {
    /// Other threads block while `make` runs, so it must not wait for the caller's rayon pool.
    pub fn get(&self, key: u128, bytes: impl Fn(&V) -> usize, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let slot = {
            let mut entries = lock(&self.0);
            entries.clock += 1;
            let now = entries.clock;
            let entry =
                entries.by_key.entry(key).or_insert_with(|| Entry { value: Arc::default(), bytes: 0, last_use: 0 });
            entry.last_use = now;
            entry.value.clone()
        };
        let make = || {
            let value = make();
            lock(&self.0).admit(key, OVERHEAD + value.as_ref().map_or(0, bytes), KEPT);
            value.map(Arc::new)
        };
        slot.get_or_init(make).clone()
    }

    pub fn clear(&self) {
        let mut entries = lock(&self.0);
        entries.by_key.clear();
        entries.bytes = 0;
    }

    /// Whether any value has been evicted since the last call.
    pub fn take_evicted(&self) -> bool {
        std::mem::take(&mut lock(&self.0).evicted)
    }
}

impl<V> Entries<V> {
    fn admit(&mut self, key: u128, bytes: usize, kept: usize) {
        let Some(entry) = self.by_key.get_mut(&key) else { return };
        self.bytes = self.bytes + bytes - std::mem::replace(&mut entry.bytes, bytes);
        if self.bytes <= ALLOWANCE {
            return;
        }
        let largest = self.by_key.values().map(|entry| entry.bytes).max().unwrap_or(0);
        let limit = (kept * largest).min(memory::budget() as usize / 4).max(ALLOWANCE);
        if self.bytes <= limit {
            return;
        }
        self.evicted = true;
        // Going well below the limit makes this sort rare.
        let mut oldest: Vec<_> = self.by_key.iter().map(|(key, entry)| (entry.last_use, *key)).collect();
        oldest.sort_unstable();
        for (_, old) in oldest.into_iter().filter(|&(_, old)| old != key) {
            if self.bytes > limit / 4 * 3 {
                self.bytes -= self.by_key.remove(&old).map_or(0, |entry| entry.bytes);
            }
        }
    }
}
