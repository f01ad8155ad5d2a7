//! A cache of bounded memory in which each value is made once, however many threads ask.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use quick_cache::{DefaultHashBuilder, Lifecycle, OptionsBuilder, Weighter, sync};

use super::error::Result;
use crate::memory;

/// A cache may always hold this much.
const ALLOWANCE: u64 = 32 << 20;
/// What an entry costs beside its value's own data, roughly.
const OVERHEAD: u64 = 1 << 10;

/// A sweep uses a few values for a while and then moves on, so little room is held for those that were used often.
/// With the default of 0.97, three datasets in use at a time were each made three times.
const HOT_SHARE: f64 = 0.2;

/// Beyond its allowance it keeps about `KEPT` values the size of its largest, as far as memory permits.
pub struct Cache<V, const KEPT: u64> {
    entries: sync::Cache<u128, Arc<Entry<V>>, Policy, DefaultHashBuilder, Policy>,
    policy: Policy,
}

struct Entry<V> {
    value: Result<Arc<V>>,
    bytes: u64,
    serial: u64,
}

#[derive(Clone, Default)]
struct Policy {
    next_serial: Arc<AtomicU64>,
    evicted: Arc<AtomicBool>,
}

impl<V> Weighter<u128, Arc<Entry<V>>> for Policy {
    fn weight(&self, _: &u128, entry: &Arc<Entry<V>>) -> u64 {
        entry.bytes
    }
}

impl<V> Lifecycle<u128, Arc<Entry<V>>> for Policy {
    type RequestState = ();

    /// The newest value stays, however large, or every run would make it again.
    fn is_pinned(&self, _: &u128, entry: &Arc<Entry<V>>) -> bool {
        entry.serial + 1 == self.next_serial.load(Relaxed)
    }

    fn on_evict(&self, (): &mut (), _: u128, _: Arc<Entry<V>>) {
        self.evicted.store(true, Relaxed);
    }
}

impl<V, const KEPT: u64> Default for Cache<V, KEPT> {
    fn default() -> Self {
        // One shard, since each gets only its share of the capacity.
        let options = OptionsBuilder::new().shards(1).weight_capacity(ALLOWANCE).hot_allocation(HOT_SHARE).build();
        let options = options.expect("the options are in range");
        let policy = Policy::default();
        let entries = sync::Cache::with_options(options, policy.clone(), Default::default(), policy.clone());
        Self { entries, policy }
    }
}

impl<V, const KEPT: u64> Cache<V, KEPT> {
    /// Other threads block while `make` runs, so it must not wait for the caller's rayon pool.
    pub fn get(&self, key: u128, bytes: impl Fn(&V) -> usize, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let Ok(entry) = self.entries.get_or_insert_with(&key, || {
            let value = make();
            let bytes = OVERHEAD + value.as_ref().map_or(0, bytes) as u64;
            if KEPT * bytes > self.entries.capacity() {
                self.entries.set_capacity((KEPT * bytes).min(memory::budget() as u64 / 4).max(ALLOWANCE));
            }
            let serial = self.policy.next_serial.fetch_add(1, Relaxed);
            Ok::<_, Infallible>(Arc::new(Entry { value: value.map(Arc::new), bytes, serial }))
        });
        entry.value.clone()
    }

    pub fn clear(&self) {
        self.entries.clear();
    }

    /// Whether any value has been evicted since the last call.
    pub fn take_evicted(&self) -> bool {
        self.policy.evicted.swap(false, Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_in_use_together_are_made_once_and_one_beyond_all_memory_is_kept() {
        for (together, bytes) in [(4, 20 << 20), (1, 1 << 50)] {
            let (cache, mut made) = (Cache::<(), 4>::default(), 0);
            for first in (0..40).step_by(together) {
                for key in (first..).take(together).cycle().take(5 * together) {
                    cache.get(key, |()| bytes, || Ok(()).inspect(|()| made += 1)).unwrap();
                }
            }
            assert_eq!((made, cache.entries.len()), (40, together));
        }
    }
}
