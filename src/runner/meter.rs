//! Turns the progress of packs into the progress of a round.

use std::sync::Mutex;

use super::Event;
use crate::plan::Group;
use crate::sync::lock;

pub struct Meter<'a> {
    events: &'a (dyn Fn(Event) + Sync),
    /// By group, the estimated time of one run.
    costs: Vec<f64>,
    total: f64,
    counts: Mutex<Counts>,
}

struct Counts {
    finished: usize,
    done: f64,
    /// By slot, the work that its pack has done so far.
    in_flight: Vec<f64>,
}

impl<'a> Meter<'a> {
    pub fn new(
        events: &'a (dyn Fn(Event) + Sync),
        groups: &[Group],
        register_bytes: usize,
        until: u32,
        slots: usize,
    ) -> Self {
        events(Event::Started { runs: groups.iter().map(|group| group.runs.len()).sum() });
        let costs: Vec<_> = groups.iter().map(|group| group.seconds_each(register_bytes, until)).collect();
        let total = groups.iter().zip(&costs).map(|(group, cost)| group.runs.len() as f64 * cost).sum();
        Self {
            events,
            costs,
            total,
            counts: Mutex::new(Counts { finished: 0, done: 0.0, in_flight: vec![0.0; slots] }),
        }
    }

    /// `runs` is how many whole runs of `group` the pack's work so far is worth.
    pub fn advance(&self, slot: usize, group: usize, runs: f64) {
        self.update(|counts| counts.in_flight[slot] = runs * self.costs[group]);
    }

    pub fn end_pack(&self, slot: usize, group: usize, runs: f64, finished: usize) {
        self.update(|counts| {
            counts.in_flight[slot] = 0.0;
            counts.done += runs * self.costs[group];
            counts.finished += finished;
        });
    }

    /// Runs that need no training after all, by their groups.
    pub fn spare(&self, groups: &[usize]) {
        self.update(|counts| {
            counts.done += groups.iter().map(|&group| self.costs[group]).sum::<f64>();
            counts.finished += groups.len();
        });
    }

    fn update(&self, change: impl FnOnce(&mut Counts)) {
        let mut counts = lock(&self.counts);
        change(&mut counts);
        let share = ((counts.done + counts.in_flight.iter().sum::<f64>()) / self.total).min(1.0);
        (self.events)(Event::Progress { finished: counts.finished, share });
    }
}
