//! One thread's loop: take runs from the queue, advance them, and hand over their records.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::meter::Meter;
use super::queue::{Batch, Queue, Waiting, is_meeting_point};
use super::{Destination, Event, Order, Runner};
use crate::data::{DataSeed, Fold};
use crate::error::{Error, Result};
use crate::plan::{Group, MANY_RUNS, Run};
use crate::store::{Record, trace_event};
use crate::sync::lock;
use crate::train::{Interrupted, Job, Member, Score, Status, Watch, advance};

/// Repacking costs about as much as a few epochs.
const EPOCHS_WORTH_REPACKING: u32 = 4;

pub struct Worker<'a, 'q> {
    pub runner: &'a Runner<'a>,
    pub order: &'a Order<'a>,
    pub groups: &'a [Group<'a>],
    pub queue: &'a Mutex<Queue<'q>>,
    pub meter: &'a Meter<'a>,
    pub slot: usize,
    pub has_failed: &'a AtomicBool,
}

impl Worker<'_, '_> {
    pub fn work(&self) -> Result<()> {
        let mut held = Vec::new();
        while let Some(mut batch) = held.pop().or_else(|| lock(self.queue).take()) {
            if self.has_failed.load(Ordering::Relaxed) || self.runner.interrupt.load(Ordering::Relaxed) {
                return Err(Error::Interrupted);
            }
            let (mut runs, mut folds) = self.look_up(&batch)?;
            // Splits that follow each run's seed can differ in size, which lanes cannot.
            let sizes = |fold: &Fold| fold.rows.each_ref().map(Vec::len);
            let fits: Vec<bool> = folds.iter().map(|fold| sizes(fold) == sizes(&folds[0])).collect();
            if fits.contains(&false) {
                let mut fits = fits.into_iter();
                let misfits = batch.runs.extract_if(.., |_| fits.next() == Some(false)).collect();
                held.push(Batch { runs: misfits, ..batch });
                (runs, folds) = self.look_up(&batch)?;
            }
            let _span = tracing::info_span!("pack", runs = runs.len(), thread = self.slot).entered();
            held.extend(self.train(batch, &runs, &folds)?);
        }
        Ok(())
    }

    fn look_up(&self, batch: &Batch) -> Result<(Vec<Run<'_>>, Vec<Arc<Fold>>)> {
        let runs: Vec<_> = batch.runs.iter().map(|waiting| self.order.plan.run(waiting.run)).collect();
        let data = |run: &Run| {
            (
                Arc::as_ptr(&run.config.spec().facts),
                run.fold,
                (run.config.spec().data.seed == DataSeed::Run).then_some(run.seed),
            )
        };
        let mut folds = Vec::with_capacity(runs.len());
        for alike in runs.chunk_by(|a, b| data(a) == data(b)) {
            folds.resize(folds.len() + alike.len(), alike[0].data()?);
        }
        Ok((runs, folds))
    }

    /// Returns the runs that go on together at once.
    fn train(&self, mut batch: Batch, runs: &[Run], folds: &[Arc<Fold>]) -> Result<Option<Batch>> {
        let (order, group) = (self.order, &self.groups[batch.group]);
        let mut members = Vec::with_capacity(runs.len());
        for ((waiting, run), fold) in batch.runs.iter_mut().zip(runs).zip(folds) {
            if let (None, Destination::Journal(_, stored)) = (&waiting.state, order.destination) {
                waiting.state = stored.reader().state(run.index)?;
                waiting.has_checkpoint = stored.checkpointed.contains(&run.index);
            }
            members.push(Member {
                knobs: run.config.knobs(),
                seed: run.seed,
                fold,
                init: &run.config.spec().init,
                state: waiting.state.take(),
            });
        }
        let (recipe, budget) = (&group.spec.recipe, group.spec.recipe.epochs(folds[0].rows[0].len()));
        let keeps_parameters = matches!(order.destination, Destination::Caller(_)) || group.spec.is_long();
        let job = Job {
            level: self.runner.level,
            recipe,
            recording: order.recording,
            until: order.until,
            may_prune: matches!(order.destination, Destination::Journal(..)),
            keeps_parameters,
            interrupt: self.runner.interrupt,
        };
        let unsaved = batch.runs.iter().map(|waiting| waiting.unsaved_seconds).fold(0.0, f64::max);
        let mut watcher = Watcher {
            worker: self,
            batch: &batch,
            last: budget.min(order.until),
            started: Instant::now(),
            unsaved,
            regroups: false,
        };
        let advanced = advance(&job, members, &mut watcher).map_err(|Interrupted| Error::Interrupted)?;
        let (seconds, regroups, last) = (watcher.started.elapsed().as_secs_f64(), watcher.regroups, watcher.last);

        let record = |(run, advanced): (&Run, _)| Record::new(run.id(), order.recording, batch.position, advanced);
        let mut records: Vec<Record> = runs.iter().zip(advanced).map(record).collect();
        match order.destination {
            Destination::Journal(journal, _) => journal.append(&records).map(|()| self.trace(&records, seconds))?,
            Destination::Caller(receive) => {
                receive(&runs.iter().map(|run| run.index).collect::<Vec<_>>(), &mut records)?
            }
        }
        let (mut position, mut going_on) = (batch.position, Vec::new());
        for (record, mut waiting) in records.into_iter().zip(std::mem::take(&mut batch.runs)) {
            waiting.unsaved_seconds += seconds;
            self.keep_checkpoint(&record, &mut waiting, unsaved + seconds)?;
            if let (None, Some(state)) = (record.advanced.outcome, record.advanced.state) {
                position = state.position;
                going_on.push(Waiting { state: Some(state), ..waiting });
            }
        }
        let ended = runs.len() - going_on.len();
        let work = ended as f64 * self.share(&batch, last.into(), last)
            + going_on.len() as f64 * self.share(&batch, position.epoch.into(), last);
        (self.runner.events)(Event::PackEnded { slot: self.slot, runs: runs.len(), seconds });
        self.meter.end_pack(self.slot, batch.group, work, ended);
        if regroups && !going_on.is_empty() {
            lock(self.queue).park(batch.group, position, std::mem::take(&mut going_on));
        }
        Ok((!going_on.is_empty()).then_some(Batch { position, runs: going_on, ..batch }))
    }

    fn keep_checkpoint(&self, record: &Record, waiting: &mut Waiting, unsaved_seconds: f64) -> Result<()> {
        let Destination::Journal(journal, _) = self.order.destination else { return Ok(()) };
        match record.advanced.outcome {
            Some(_) if waiting.has_checkpoint => journal.remove_checkpoint(record.id),
            None if unsaved_seconds >= self.runner.checkpoint_seconds => {
                journal.checkpoint(record)?;
                (waiting.unsaved_seconds, waiting.has_checkpoint) = (0.0, true);
            }
            _ => {}
        }
        Ok(())
    }

    /// How much of a run's work lies between the batch's position and `epochs`.
    fn share(&self, batch: &Batch, epochs: f64, last: u32) -> f64 {
        let all = last.saturating_sub(self.groups[batch.group].position.epoch);
        if all == 0 { 1.0 } else { (epochs - f64::from(batch.position.epoch)) / f64::from(all) }
    }

    fn trace(&self, records: &[Record], seconds: f64) {
        let (is_brief, pack_runs) = (self.order.plan.run_count() as u64 > MANY_RUNS, records.len());
        if is_brief {
            trace_event!(self.runner.trace, INFO, runs = pack_runs, seconds, thread = self.slot, "pack");
        }
        for (run, outcome) in records.iter().filter_map(|record| Some((record.id, record.advanced.outcome.as_ref()?))) {
            let (status, epochs, train_loss) =
                (<&str>::from(outcome.status), outcome.epochs, outcome.scores[Score::TRAIN_LOSS]);
            if outcome.status == Status::Diverged {
                trace_event!(self.runner.trace, WARN, %run, status, epochs, seconds, pack_runs, "run");
            } else if !is_brief {
                trace_event!(self.runner.trace, INFO, %run, status, epochs, train_loss, seconds, pack_runs, "run");
            }
        }
    }
}

struct Watcher<'a, 'q> {
    worker: &'a Worker<'a, 'q>,
    batch: &'a Batch,
    last: u32,
    started: Instant,
    unsaved: f64,
    regroups: bool,
}

impl Watch for Watcher<'_, '_> {
    fn report(&mut self, epochs: f64, loss: f64) -> bool {
        let (worker, runs) = (self.worker, &self.batch.runs);
        let mut label = worker.order.plan.run(runs[0].run).label();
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
            self.batch.group,
            runs.len() as f64 * worker.share(self.batch, epochs, self.last),
        );
        let is_due = self.unsaved + self.started.elapsed().as_secs_f64() >= worker.runner.checkpoint_seconds;
        (is_due && matches!(worker.order.destination, Destination::Journal(..)))
            || worker.has_failed.load(Ordering::Relaxed)
    }

    fn regroups(&mut self, epoch: u32, live: usize) -> bool {
        let has_thinned = 4 * live <= 3 * self.batch.runs.len() && is_meeting_point(epoch);
        self.regroups =
            (has_thinned || Some(epoch) == self.batch.meets_at) && epoch + EPOCHS_WORTH_REPACKING < self.last;
        self.regroups
    }
}
