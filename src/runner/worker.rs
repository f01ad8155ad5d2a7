//! One thread's loop: take runs from the queue, advance them, and hand over their records.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::Event;
use super::delivery::{Delivery, deserves_state};
use super::meter::Meter;
use super::queue::{Queue, QueuedPack, QueuedRun, is_meeting_point};
use super::round::{Destination, Round, Runner};
use crate::data::{DataSeed, Fold};
use crate::error::{Error, Result};
use crate::plan::{Group, Run};
use crate::store::Record;
use crate::sync::lock;
use crate::train::{Job, Member, Monitor, Stage, State, advance};

/// Repacking costs about as much as a few epochs.
const EPOCHS_WORTH_REPACKING: u32 = 4;

pub struct Worker<'a, 'q> {
    pub runner: &'a Runner<'a>,
    pub round: &'a Round<'a>,
    pub groups: &'a [Group<'a>],
    pub queue: &'a Mutex<Queue<'q>>,
    pub meter: &'a Meter<'a>,
    pub slot: usize,
    pub has_failed: &'a AtomicBool,
}

impl Worker<'_, '_> {
    pub fn work(&self) -> Result<()> {
        let mut held = Vec::new();
        while let Some(mut pack) = held.pop().or_else(|| lock(self.queue).take(self.slot)) {
            if self.has_failed.load(Ordering::Relaxed) || self.runner.interrupt.load(Ordering::Relaxed) {
                return Err(Error::Interrupted);
            }
            let (mut runs, mut folds) = self.look_up(&pack)?;
            // Splits that follow each run's seed can differ in size, which lanes cannot.
            let sizes = |fold: &Fold| fold.rows.each_ref().map(Vec::len);
            let fits: Vec<bool> = folds.iter().map(|fold| sizes(fold) == sizes(&folds[0])).collect();
            if fits.contains(&false) {
                let mut fits = fits.into_iter();
                let misfits = pack.runs.extract_if(.., |_| fits.next() == Some(false)).collect();
                held.push(QueuedPack { runs: misfits, ..pack });
                (runs, folds) = self.look_up(&pack)?;
            }
            let _span = tracing::info_span!("pack", runs = runs.len(), thread = self.slot).entered();
            held.extend(self.train(pack, &runs, &folds)?);
        }
        Ok(())
    }

    fn look_up(&self, pack: &QueuedPack) -> Result<(Vec<Run<'_>>, Vec<Arc<Fold>>)> {
        let runs: Vec<_> = pack.runs.iter().map(|queued| self.round.plan.run(queued.run)).collect();
        let data = |run: &Run| {
            let follows_seed = run.config.spec().is_ok_and(|spec| spec.data.seed == DataSeed::Run);
            (Arc::as_ptr(&run.config.family().facts), run.fold, follows_seed.then_some(run.seed))
        };
        let mut folds = Vec::with_capacity(runs.len());
        for alike in runs.chunk_by(|a, b| data(a) == data(b)) {
            folds.resize(folds.len() + alike.len(), alike[0].data()?);
        }
        Ok((runs, folds))
    }

    fn members<'m>(&self, pack: &mut QueuedPack, runs: &[Run<'m>], folds: &'m [Arc<Fold>]) -> Result<Vec<Member<'m>>> {
        let mut members = Vec::with_capacity(runs.len());
        for ((queued, run), fold) in pack.runs.iter_mut().zip(runs).zip(folds) {
            let state = match (queued.state.take(), self.round.destination) {
                (Some(state), _) => Some(state),
                (None, Destination::Journal(_, stored)) => {
                    queued.has_checkpoint = stored.checkpointed.contains(&run.index);
                    queued.is_costly = stored.resumptions.get(&run.index).is_some_and(|from| from.is_kept_state());
                    stored.reader().state(run.index)?
                }
                (None, Destination::Caller(_, states)) => lock(states).remove(&run.index),
            };
            let init = &run.config.spec()?.init;
            members.push(Member { hyperparameters: run.config.hyperparameters(), seed: run.seed, fold, init, state });
        }
        Ok(members)
    }

    /// The epochs of the followers of `runs`, if those need other points.
    fn longer_budgets(&self, runs: &[Run], epoch_steps: u32) -> Result<Vec<u32>> {
        let (Round { plan, recording, chains, .. }, mut budgets) = (self.round, BTreeSet::new());
        if recording.points.depend_on_length() {
            for follower in runs.iter().flat_map(|run| chains.followers(run.index)) {
                budgets.insert(plan.run(follower).config.spec()?.recipe.length.epochs(epoch_steps));
            }
        }
        Ok(budgets.into_iter().collect())
    }

    /// Returns the runs that go on together at once.
    fn train(&self, mut pack: QueuedPack, runs: &[Run], folds: &[Arc<Fold>]) -> Result<Option<QueuedPack>> {
        let (round, spec) = (self.round, self.groups[pack.group].spec);
        let members = self.members(&mut pack, runs, folds)?;
        let is_journaled = matches!(round.destination, Destination::Journal(..));
        let clock = spec.recipe.clock(folds[0].rows[0].len());
        // A follower may take the result of its run.
        let longest = round.plan.run(round.chains.longest(runs[0].index));
        let job = Job {
            level: self.runner.level,
            recipe: &spec.recipe,
            recording: round.recording,
            longer_budgets: &self.longer_budgets(runs, clock.epoch_steps())?,
            until: round.until,
            ends_at_until: false,
            keeps_fold_sums: spec.facts.has_small_folds,
            keeps_parameters: !is_journaled || longest.config.family().shape.is_long,
            interrupt: self.runner.interrupt,
        };
        let last = clock.epochs().min(round.until);
        let end = clock.steps_until(last) as f64 / f64::from(clock.epoch_steps());
        let unsaved = pack.runs.iter().map(|queued| queued.unsaved_seconds).fold(0.0, f64::max);
        let started = Instant::now();
        let mut monitor = PackMonitor { worker: self, pack: &pack, last, end, started, unsaved, repacks: false };
        let segments = advance(&job, members, &mut monitor)?;
        let seconds = started.elapsed().as_secs_f64();
        let repacks = monitor.repacks;

        let record = |(run, segment): (&Run, _)| Record::new(run.id(), round.recording, pack.position, segment);
        let mut records: Vec<Record> = runs.iter().zip(segments).map(record).collect();
        self.deliver(runs, &mut records, &mut pack.runs, clock.epoch_steps(), seconds)?;
        let mut position = pack.position;
        let (mut going_on, mut followers) = (Vec::new(), Vec::new());
        for (record, queued) in records.into_iter().zip(std::mem::take(&mut pack.runs)) {
            match record.segment.stage {
                Stage::Paused(state) => {
                    position = state.position;
                    going_on.push(QueuedRun { state: Some(state), ..queued });
                }
                Stage::Suspended(_, state) | Stage::Finished(_, Some(state)) => {
                    followers.extend(self.follower(queued, state))
                }
                Stage::Finished(_, None) => {}
            }
        }

        let ended = runs.len() - going_on.len();
        let work = ended as f64 * self.share(&pack, end, end)
            + going_on.len() as f64 * self.share(&pack, end.min(position.epoch.into()), end);
        (self.runner.events)(Event::PackEnded { slot: self.slot, runs: runs.len(), seconds });
        self.meter.end_pack(self.slot, pack.group, work, ended);
        if !followers.is_empty() {
            lock(self.queue).park_followers(followers);
        }
        if going_on.is_empty() {
            return Ok(None);
        }
        if repacks {
            lock(self.queue).park(pack.group, position, going_on);
            return Ok(None);
        }
        Ok(Some(QueuedPack { position, runs: going_on, ..pack }))
    }

    /// The run that goes on from one that has ended with `state`.
    fn follower(&self, ended: QueuedRun, state: State) -> Option<QueuedRun> {
        let run = self.round.chains.follower(ended.run)?;
        let has_checkpoint =
            matches!(self.round.destination, Destination::Journal(_, stored) if stored.checkpointed.contains(&run));
        Some(QueuedRun { run, start: state.position, state: Some(state), has_checkpoint, ..ended })
    }

    /// After a stretch of so many `seconds`.
    fn deliver(
        &self,
        runs: &[Run],
        records: &mut [Record],
        queued: &mut [QueuedRun],
        epoch_steps: u32,
        seconds: f64,
    ) -> Result<()> {
        let (runner, round) = (self.runner, self.round);
        let journal = match round.destination {
            Destination::Journal(journal, _) => journal,
            Destination::Caller(receive, _) => {
                return runs.iter().zip(records).try_for_each(|(run, record)| receive(run.index, record));
            }
        };
        for queued in &mut *queued {
            queued.unsaved_seconds += seconds;
            queued.unkept_seconds += seconds;
        }
        let is_checkpoint_due = queued.iter().any(|queued| queued.unsaved_seconds >= runner.checkpoint_seconds);
        let delivery = Delivery { runner, round, journal, epoch_steps, seconds, is_checkpoint_due };
        let ended_followers = delivery.deliver(runs, records, queued)?;
        runner.trace_pack(round.plan, runs.len(), seconds, self.slot);
        if !ended_followers.is_empty() {
            let queue = lock(self.queue);
            let groups: Vec<_> = ended_followers.iter().map(|&run| queue.group_of(run)).collect();
            drop(queue);
            self.meter.spare(&groups);
        }
        Ok(())
    }

    /// How much of a run's work lies between the pack's position and `epochs`, if it ends at `end`.
    fn share(&self, pack: &QueuedPack, epochs: f64, end: f64) -> f64 {
        let all = end - f64::from(self.groups[pack.group].position.epoch);
        if all <= 0.0 { 1.0 } else { (epochs - end.min(pack.position.epoch.into())) / all }
    }
}

struct PackMonitor<'a, 'q> {
    worker: &'a Worker<'a, 'q>,
    pack: &'a QueuedPack,
    last: u32,
    /// As `last`, where an epoch that is cut short counts in part.
    end: f64,
    started: Instant,
    unsaved: f64,
    repacks: bool,
}

impl Monitor for PackMonitor<'_, '_> {
    fn report(&mut self, epochs: f64, loss: f64) -> bool {
        let (worker, runs) = (self.worker, &self.pack.runs);
        let mut label = worker.round.plan.run(runs[0].run).label();
        if runs.len() > 1 {
            label += &format!(" and {} more", runs.len() - 1);
        }
        (worker.runner.events)(Event::Training {
            slot: worker.slot,
            label: &label,
            epoch: epochs as u32,
            epochs: self.last,
            loss,
        });
        worker.meter.advance(
            worker.slot,
            self.pack.group,
            runs.len() as f64 * worker.share(self.pack, epochs, self.end),
        );
        let is_due = self.unsaved + self.started.elapsed().as_secs_f64() >= worker.runner.checkpoint_seconds;
        (is_due && matches!(worker.round.destination, Destination::Journal(..)))
            || worker.has_failed.load(Ordering::Relaxed)
    }

    fn threads(&self) -> usize {
        lock(self.worker.queue).threads_each()
    }

    fn repacks(&mut self, epoch: u32, live: usize) -> bool {
        let has_thinned = 4 * live <= 3 * self.pack.runs.len() && is_meeting_point(epoch);
        self.repacks = (has_thinned || Some(epoch) == self.pack.meets_at) && epoch + EPOCHS_WORTH_REPACKING < self.last;
        self.repacks
    }

    fn wants_last_states(&mut self) -> bool {
        let (Worker { runner, round, .. }, seconds) = (self.worker, self.started.elapsed().as_secs_f64());
        let is_wanted = |queued: &QueuedRun| {
            round.chains.follower(queued.run).is_some() || deserves_state(runner, round, queued, seconds)
        };
        matches!(round.destination, Destination::Journal(..)) && self.pack.runs.iter().any(is_wanted)
    }
}
