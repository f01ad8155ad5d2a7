//! Finds the runs of a plan by their ids.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::plan::{Id, Plan};

const EMPTY: u32 = u32::MAX;

/// 96 bits of an id.
type Key = [u32; 3];

fn key(id: Id) -> Key {
    [0, 32, 64].map(|shift| (id.0 >> shift) as u32)
}

/// The runs that each id stands for: one, unless named cases are equal.
#[derive(Default)]
pub struct Index {
    /// By run.
    keys: Vec<Key>,
    /// Runs by their keys, with linear probing. A map of keys would take several times the memory, and miss the cache.
    slots: Vec<u32>,
    /// For each run that has one, the next with the same id.
    twins: HashMap<u32, u32>,
    /// A journal is mostly in plan order, or in even strides through it, so the next run can be guessed.
    last: u32,
    stride: u32,
}

impl Index {
    pub fn new(plan: &Plan) -> Self {
        let runs = 0..plan.run_count() as u32;
        let keys = runs.clone().into_par_iter().with_min_len(1 << 12).map(|run| key(plan.run(run).id())).collect();
        let mut index = Self { keys, slots: vec![EMPTY; 2 * runs.len()], ..Self::default() };
        for run in runs.rev() {
            let slot = index.slot(index.keys[run as usize]);
            match std::mem::replace(&mut index.slots[slot], run) {
                EMPTY => {}
                twin => drop(index.twins.insert(run, twin)),
            }
        }
        index
    }

    /// The slot that holds `key`, or else the empty one that would.
    fn slot(&self, key: Key) -> usize {
        let mut slot = ((u64::from(key[0]) * self.slots.len() as u64) >> 32) as usize;
        while self.keys.get(self.slots[slot] as usize).is_some_and(|other| *other != key) {
            slot = (slot + 1) % self.slots.len();
        }
        slot
    }

    pub fn runs(&mut self, id: Id) -> impl Iterator<Item = u32> {
        let guess = self.last.wrapping_add(self.stride);
        let first = if self.twins.is_empty() && self.keys.get(guess as usize) == Some(&key(id)) {
            Some(guess)
        } else {
            (!self.slots.is_empty()).then(|| self.slots[self.slot(key(id))]).filter(|&run| run != EMPTY)
        };
        if let Some(run) = first {
            (self.last, self.stride) = (run, run.wrapping_sub(self.last));
        }
        std::iter::successors(first, |run| self.twins.get(run).copied())
    }
}
