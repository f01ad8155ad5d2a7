//! Stores what one stretch of training has made of a pack's runs: for themselves, for their followers, and for longer
//! runs to come.

use super::Event;
use super::queue::QueuedRun;
use super::round::{Round, Runner};
use super::trace::Effort;
use crate::error::Result;
use crate::plan::{MANY_RUNS, Run};
use crate::store::{Batch, Journal, KeptState, Link, Offer, Record};
use crate::train::{Evaluation, Position, Stage};

/// The most numbers in the backlogs of a pack, so that memory does not grow with the epochs.
const BACKLOG_VALUES: usize = 1 << 20;

pub struct Delivery<'a> {
    pub runner: &'a Runner<'a>,
    pub round: &'a Round<'a>,
    pub journal: &'a Journal,
    pub epoch_steps: u32,
    /// Of this stretch, which the runs' own times include.
    pub seconds: f64,
    pub is_checkpoint_due: bool,
}

/// Whether a run that finishes after so many more `seconds` keeps its state. Within a chain, that is once in each
/// `keep_seconds`.
#[inline]
pub fn deserves_state(runner: &Runner, round: &Round, queued: &QueuedRun, seconds: f64) -> bool {
    let is_due = queued.unkept_seconds + seconds >= runner.keep_seconds
        || queued.has_checkpoint
        || (queued.is_costly && round.chains.follower(queued.run).is_none());
    is_due && runner.keep_seconds.is_finite() && round.plan.run(queued.run).config.family().trajectory.is_some()
}

impl Delivery<'_> {
    /// Gives the followers that have ended with their runs.
    pub fn deliver(&self, runs: &[Run], records: &mut [Record], queued: &mut [QueuedRun]) -> Result<Vec<u32>> {
        let (mut batch, mut ended, mut kept) = (self.journal.batch(), Vec::new(), Vec::new());
        for ((&run, record), queued) in runs.iter().zip(&mut *records).zip(&mut *queued) {
            let keeps_state = matches!(record.segment.stage, Stage::Finished(_, Some(_)))
                && deserves_state(self.runner, self.round, queued, 0.0);
            if self.round.chains.follower(run.index).is_some() {
                self.share(record, queued, keeps_state, runs.len(), &mut batch, &mut ended)?;
                if !run.config.family().shape.is_long {
                    record.segment.stage.drop_parameters();
                }
            }
            batch.add_results(record);
            self.link(run, record, queued, &mut batch);
            if keeps_state {
                (queued.unsaved_seconds, queued.unkept_seconds, queued.is_costly) = (0.0, 0.0, true);
                let state = run.trajectory().zip(record.segment.stage.state());
                kept.extend(state.map(|(trajectory, state)| KeptState { trajectory, run: record.id, state }));
            }
        }
        // The results matter more, should the disk be full.
        self.journal.append(batch)?;
        if let Some(notice) = self.journal.keep(&kept)? {
            (self.runner.events)(Event::Notice(&notice));
        }
        for (record, queued) in records.iter().zip(queued) {
            self.trace(record, queued, runs.len());
            self.keep_checkpoint(record, queued)?;
        }
        Ok(ended)
    }

    /// Gives a run's followers their points, and its result if it has ended early.
    fn share(
        &self,
        record: &Record,
        queued: &mut QueuedRun,
        keeps_state: bool,
        pack_runs: usize,
        batch: &mut Batch,
        ended: &mut Vec<u32>,
    ) -> Result<()> {
        let (Round { plan, recording, chains, .. }, stage) = (self.round, &record.segment.stage);
        let end = stage.state().map_or(record.stretch.epochs[1], |state| state.position.first_unmeasured());
        queued.backlog.extend(&record.segment.curve, end);
        let early_end = stage.evaluation().filter(|_| stage.state().is_none());
        let is_paused = matches!(stage, Stage::Paused(_));
        // After a kill, all followers need their points up to the state that was stored.
        let serves_all = early_end.is_some()
            || keeps_state
            || (is_paused && self.is_checkpoint_due)
            || queued.backlog.values() * pack_runs > BACKLOG_VALUES;
        let served = if serves_all { usize::MAX } else { usize::from(!is_paused) };
        for follower in chains.followers(queued.run).take(served).map(|follower| plan.run(follower)) {
            let (id, length) = (follower.id(), follower.config.spec()?.recipe.length);
            let last = early_end.map(|evaluation| evaluation.outcome.epochs);
            queued.backlog.store(batch, id, *recording, length.epochs(self.epoch_steps), last);
            if let Some(evaluation) = early_end {
                let evaluation =
                    evaluation.for_length(length.steps(self.epoch_steps), follower.config.family().shape.is_long);
                batch.add_evaluation(id, &evaluation);
                self.runner.trace_run(plan, id, &evaluation, Effort::default());
                ended.push(follower.index);
            }
            self.journal.append_if_full(batch)?;
        }
        if serves_all {
            queued.backlog.clear();
        }
        Ok(())
    }

    /// Offers what a run's own record holds to runs of other lengths. A large sweep of quick runs spares the bytes.
    #[inline]
    fn link(&self, run: Run, record: &Record, queued: &QueuedRun, batch: &mut Batch) {
        let (position, offer) = match &record.segment.stage {
            Stage::Suspended(_, state) => (state.position, Offer::Suspended),
            Stage::Finished(Evaluation { outcome, .. }, _) if outcome.has_ended_early() => {
                (Position { epoch: outcome.epochs, batch: 0 }, Offer::EarlyEnd)
            }
            _ => return,
        };
        let is_worthwhile = self.round.plan.run_count() as u64 <= MANY_RUNS
            || queued.is_costly
            || deserves_state(self.runner, self.round, queued, 0.0);
        if is_worthwhile && let Some(trajectory) = run.trajectory() {
            batch.add_link(Link { trajectory, run: record.id, position, offer });
        }
    }

    #[inline]
    fn trace(&self, record: &Record, queued: &QueuedRun, pack_runs: usize) {
        let Some(evaluation) = record.segment.stage.evaluation() else { return };
        let new_steps = evaluation.outcome.steps().saturating_sub(queued.start.steps(self.epoch_steps));
        let effort = Effort { seconds: self.seconds, pack_runs, new_steps };
        self.runner.trace_run(self.round.plan, record.id, evaluation, effort);
    }

    fn keep_checkpoint(&self, record: &Record, queued: &mut QueuedRun) -> Result<()> {
        match record.segment.stage {
            Stage::Paused(_) if self.is_checkpoint_due => {
                self.journal.checkpoint(record)?;
                queued.unsaved_seconds = 0.0;
                queued.has_checkpoint = true;
            }
            Stage::Suspended(..) | Stage::Finished(..) if queued.has_checkpoint => {
                self.journal.remove_checkpoint(record.id)?
            }
            _ => {}
        }
        Ok(())
    }
}
