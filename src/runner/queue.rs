//! Decides which runs train together next.
//!
//! A pack that has lost many runs parks the rest at a round epoch, where those of other packs join them. The followers
//! of a pack's runs are parked in the same way, where those ended.

use std::collections::{BTreeMap, VecDeque};

use super::backlog::Backlog;
use crate::memory;
use crate::plan::{Chains, Group};
use crate::train::{Position, State};

/// A run on its way into a pack.
pub struct QueuedRun {
    pub run: u32,
    /// `None` if it starts at the beginning or from the journal.
    pub state: Option<State>,
    /// Where this round took it up.
    pub start: Position,
    /// Its training since it was last stored.
    pub unsaved_seconds: f64,
    pub has_checkpoint: bool,
    /// The training in its chain since a state was last kept.
    pub unkept_seconds: f64,
    /// It goes on from a state that was worth keeping.
    pub is_costly: bool,
    pub backlog: Backlog,
}

impl QueuedRun {
    fn new(run: u32, start: Position) -> Self {
        Self {
            run,
            state: None,
            start,
            unsaved_seconds: 0.0,
            has_checkpoint: false,
            unkept_seconds: 0.0,
            is_costly: false,
            backlog: Backlog::new(start),
        }
    }
}

pub struct QueuedPack {
    /// Any group of the runs' class.
    pub group: usize,
    pub position: Position,
    pub runs: Vec<QueuedRun>,
    /// Where more runs wait for these.
    pub meets_at: Option<u32>,
}

pub struct Queue<'a> {
    groups: &'a [Group<'a>],
    register_bytes: usize,
    /// By group, the runs in a full pack.
    sizes: Vec<usize>,
    /// By run, its group. Empty without chains.
    groups_of_runs: Vec<u32>,
    /// By group, the one in which its chains end, or itself.
    last_groups: Vec<usize>,
    /// Groups with the runs that they have left, the longest packs first.
    fresh: VecDeque<(usize, &'a [u32])>,
    /// By class and position, a group of that class and the runs.
    parked: BTreeMap<(usize, Position), (usize, Vec<QueuedRun>)>,
    /// By worker, whether it was given a pack when it last asked.
    is_busy: Vec<bool>,
}

impl<'a> Queue<'a> {
    /// Also gives how many threads to use.
    pub fn new(groups: &'a [Group<'a>], chains: &Chains, register_bytes: usize, until: u32) -> (Self, usize) {
        let threads = rayon::current_num_threads();
        let groups_of_runs = if chains.is_empty() { Vec::new() } else { groups_of_runs(groups) };
        let last_group = |(place, group): (usize, &Group)| {
            groups_of_runs.get(chains.longest(group.runs[0]) as usize).map_or(place, |&last| last as usize)
        };
        let last_groups: Vec<_> = groups.iter().enumerate().map(last_group).collect();
        // Chains train one group after another, so each group counts with the time of all.
        let mut sums = vec![0.0; groups.len()];
        for (group, &last) in groups.iter().zip(&last_groups) {
            sums[last] += group.seconds_each(register_bytes, until) * group.runs.len() as f64;
        }
        let seconds: Vec<_> = last_groups.iter().map(|&last| sums[last]).collect();
        let total: f64 = sums.iter().sum();
        let size = |(group, seconds): (&Group, &f64)| {
            // A group that is much of the sweep must split evenly among the threads.
            let sharers = (4.0 * seconds / total * threads as f64).clamp(1.0, threads as f64) as usize;
            group.workload(register_bytes).even_pack_size(group.runs.len(), sharers)
        };
        let sizes: Vec<_> = groups.iter().zip(&seconds).map(size).collect();
        let pack_seconds = |place: usize| seconds[place] * sizes[place] as f64 / groups[place].runs.len() as f64;
        let mut order: Vec<_> = (0..groups.len()).filter(|&place| !groups[place].follows).collect();
        order.sort_by(|&a, &b| pack_seconds(b).total_cmp(&pack_seconds(a)));
        let bytes = groups
            .iter()
            .zip(&sizes)
            .map(|(group, &size)| group.workload(register_bytes).bytes(size))
            .fold(0.0, f64::max);
        let fitting = if memory::require(bytes * threads as f64).is_ok() {
            threads
        } else {
            (memory::budget() / bytes).max(1.0) as usize
        };
        let fresh = order.into_iter().map(|place| (place, &groups[place].runs[..])).collect();
        let (parked, is_busy) = (BTreeMap::new(), vec![false; fitting]);
        (Self { groups, register_bytes, sizes, groups_of_runs, last_groups, fresh, parked, is_busy }, fitting)
    }

    /// For a run in a chain.
    pub fn group_of(&self, run: u32) -> usize {
        self.groups_of_runs[run as usize] as usize
    }

    pub fn park(&mut self, group: usize, position: Position, runs: impl IntoIterator<Item = QueuedRun>) {
        self.parked.entry((self.groups[group].class, position)).or_insert((group, Vec::new())).1.extend(runs);
    }

    pub fn park_followers(&mut self, followers: Vec<QueuedRun>) {
        for follower in followers {
            self.park(self.group_of(follower.run), follower.start, [follower]);
        }
    }

    /// How many threads a pack may use: its own, and a share of those that have no pack to train.
    pub fn threads_each(&self) -> usize {
        let is_empty = self.fresh.is_empty() && self.parked.is_empty();
        let busy = self.is_busy.iter().filter(|&&is_busy| is_busy || !is_empty).count();
        rayon::current_num_threads().div_ceil(busy.max(1))
    }

    pub fn take(&mut self, worker: usize) -> Option<QueuedPack> {
        let pack = self.next();
        self.is_busy[worker] = pack.is_some();
        pack
    }

    /// Parked runs go first if they fill a pack, or if no fresh runs could join them.
    fn next(&mut self) -> Option<QueuedPack> {
        let last_class = |group: usize| self.groups[self.last_groups[group]].class;
        let current_class = self.fresh.front().map(|(group, _)| last_class(*group));
        let full = self.parked.iter().find(|(_, (group, runs))| runs.len() >= self.sizes[*group]);
        let stranded = self.parked.iter().find(|(_, (group, _))| Some(last_class(*group)) != current_class);
        match full.or(stranded).map(|(key, _)| *key) {
            Some(key) => self.unpark(key),
            None => self.start(),
        }
    }

    fn size(&self, group: usize, available: usize) -> usize {
        if available >= self.sizes[group] {
            self.sizes[group]
        } else {
            self.groups[group].workload(self.register_bytes).pack_size(available)
        }
    }

    fn start(&mut self) -> Option<QueuedPack> {
        let (group, runs) = self.fresh.pop_front()?;
        let (taken, left) = runs.split_at(self.size(group, runs.len()));
        if !left.is_empty() {
            self.fresh.push_front((group, left));
        }
        let position = self.groups[group].position;
        let runs = taken.iter().map(|&run| QueuedRun::new(run, position)).collect();
        Some(QueuedPack { group, position, runs, meets_at: None })
    }

    fn unpark(&mut self, key @ (class, position): (usize, Position)) -> Option<QueuedPack> {
        let (group, mut runs) = self.parked.remove(&key)?;
        let left = runs.split_off(self.size(group, runs.len()));
        let ahead = self.parked.range(key..).map(|(key, _)| *key).next().filter(|(other, _)| *other == class);
        let meets_at = ahead.filter(|_| runs.len() < self.sizes[group]).map(|(_, ahead)| ahead.epoch);
        if !left.is_empty() {
            self.park(group, position, left);
        }
        Some(QueuedPack { group, position, runs, meets_at })
    }
}

fn groups_of_runs(groups: &[Group]) -> Vec<u32> {
    let last_run = groups.iter().flat_map(|group| &group.runs).max();
    let mut places = vec![0; last_run.map_or(0, |&run| run as usize + 1)];
    for (place, group) in (0..).zip(groups) {
        group.runs.iter().for_each(|&run| places[run as usize] = place);
    }
    places
}

/// Four epochs in each doubling, so that packs which thin out at different times still meet.
pub fn is_meeting_point(epoch: u32) -> bool {
    epoch >= 4 && epoch.trailing_zeros() + 2 >= epoch.ilog2()
}
