//! Shares a round of training out among threads.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::meter::Meter;
use super::queue::Queue;
use super::round::{Destination, Round, Runner};
use super::worker::Worker;
use crate::error::{Error, Result};
use crate::plan::{Plan, Run};
use crate::store::{Journal, StoredRuns, TracingContext};
use crate::sync::lock;
use crate::train::Position;

impl Runner<'_> {
    /// Brings `runs`, which are in plan round, to the epoch `until` or to their end.
    pub fn train<'p>(
        &self,
        plan: &'p Plan,
        runs: impl Iterator<Item = Run<'p>> + Clone,
        until: u32,
        journal: &'p Journal,
        stored: &'p StoredRuns,
    ) -> Result<()> {
        let has_twins = plan.may_have_twins();
        let mut seen = HashSet::new();
        let distinct = runs.filter(move |run| !(has_twins || run.config.has_twin()) || seen.insert(run.id().0));
        let chains = &stored.chains(plan, distinct.clone(), until)?;
        let destination = Destination::Journal(journal, stored);
        let round = Round { plan, until, recording: plan.recording, chains, destination };
        self.execute(&round, distinct.map(|run| (run, stored.start(run.index)))).and(journal.sync())
    }

    pub(super) fn execute<'p>(&self, round: &Round<'p>, runs: impl Iterator<Item = (Run<'p>, Position)>) -> Result<()> {
        let groups = round.plan.groups(runs, round.chains, round.recording, true)?;
        let runs: usize = groups.iter().map(|group| group.runs.len()).sum();
        let _span =
            tracing::info_span!("round", runs, until = (round.until < u32::MAX).then_some(round.until)).entered();
        let context = TracingContext::current();
        let (queue, threads) = Queue::new(&groups, round.chains, self.level.register_bytes(), round.until);
        let meter = Meter::new(self.events, &groups, self.level.register_bytes(), round.until, threads);
        let queue = Mutex::new(queue);
        let (failure, has_failed) = (Mutex::new(None), AtomicBool::new(false));
        let work = |slot: usize| {
            let worker = Worker {
                runner: self,
                round,
                groups: &groups,
                queue: &queue,
                meter: &meter,
                slot,
                has_failed: &has_failed,
            };
            if let Err(error) = context.enter(|| worker.work()) {
                has_failed.store(true, Ordering::Relaxed);
                let mut failure = lock(&failure);
                if matches!(*failure, None | Some(Error::Interrupted)) {
                    *failure = Some(error);
                }
            }
        };
        rayon::scope(|scope| (0..threads).for_each(|slot| scope.spawn(move |_| work(slot))));
        lock(&failure).take().map_or(Ok(()), Err)
    }
}
