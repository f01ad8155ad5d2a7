//! The engine's one verb: take some runs from where they stand towards an epoch, under the stopping rules.

use std::sync::atomic::AtomicBool;

use super::pack::Pack;
use super::tally::Detail;
use super::{
    Best, Curve, CurveColumns, CurvePoints, Extra, Outcome, Position, Recipe, Recording, Score, ScoreSet, Scores,
    Split, State, Status, Workload,
};
use crate::data::Fold;
use crate::math::{Level, Real};
use crate::nn::{Init, Knob, Knobs, Precision};

/// A run has diverged if its final loss is above this many times one plus its first.
const BLOW_UP: f64 = 1e6;
const CYCLES_BETWEEN_REPORTS: f64 = 1e8;
/// A pack hands over its curves when they hold this many numbers, so that memory does not grow with the epochs.
const HELD_CURVE_VALUES: usize = 1 << 20;

/// What the members of a pack share. They also agree in position, in `Knobs::switches` and in the sizes of their splits.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub level: Level,
    pub recipe: &'a Recipe,
    pub recording: Recording,
    /// The epoch to stop at, if the runs have that many.
    pub until: u32,
    pub keeps_parameters: bool,
    pub interrupt: &'a AtomicBool,
}

pub struct Member<'a> {
    pub knobs: Knobs,
    pub seed: u64,
    pub fold: &'a Fold,
    pub init: &'a Init,
    /// `None` at the start.
    pub state: Option<State>,
}

/// A run that was paused has only a state; one at `Job::until` has an outcome too; one that has ended has no state.
#[derive(Default)]
pub struct Advanced {
    pub state: Option<State>,
    pub outcome: Option<Outcome>,
    /// Those that `outcome` measures, with `Job::keeps_parameters`.
    pub parameters: Option<Vec<f64>>,
    pub curve: Curve,
}

#[derive(Debug)]
pub struct Interrupted;

pub trait Watch {
    /// Hears some times a second how far the pack is, and a rough loss. Returns whether to pause.
    fn report(&mut self, epochs: f64, loss: f64) -> bool;
    /// Whether to pause at the start of `epoch`, when `live` runs have not ended, so as to repack them.
    fn regroups(&mut self, epoch: u32, live: usize) -> bool;
}

/// Never pauses.
pub struct Unwatched;

impl Watch for Unwatched {
    fn report(&mut self, _: f64, _: f64) -> bool {
        false
    }
    fn regroups(&mut self, _: u32, _: usize) -> bool {
        false
    }
}

pub fn advance<'a>(
    job: &Job<'a>,
    members: Vec<Member<'a>>,
    watch: &mut dyn Watch,
) -> Result<Vec<Advanced>, Interrupted> {
    match job.recipe.precision {
        Precision::F32 => Lockstep::<f32>::new(job, members).run(watch),
        Precision::F64 => Lockstep::<f64>::new(job, members).run(watch),
    }
}

struct Run {
    /// How and in which epoch it ended.
    end: Option<(Status, u32)>,
    /// What it had then.
    parameters: Vec<f64>,
    best: Option<Best>,
    curve: Curve,
}

struct Lockstep<'a, T> {
    job: Job<'a>,
    members: Vec<Member<'a>>,
    pack: Pack<'a, T>,
    runs: Vec<Run>,
    /// The lanes whose runs have not ended.
    live: Vec<usize>,
    position: Position,
    rows: [usize; 3],
    budget: u32,
    present: ScoreSet,
    stops_at_loss: bool,
    next_point: u32,
    held_values: usize,
}

impl<'a, T: Real> Lockstep<'a, T> {
    fn new(job: &Job<'a>, mut members: Vec<Member<'a>>) -> Self {
        let (recipe, first) = (job.recipe, &members[0]);
        let rows = first.fold.rows.each_ref().map(Vec::len);
        let (budget, present) = (recipe.epochs(rows[0]), ScoreSet::available(first.fold.class_counts.len(), rows));
        let position = first.state.as_ref().map_or_else(Position::default, |state| state.position);
        let stops_at_loss = first.knobs.is_on(Knob::StopAtLoss);
        let rereads = stops_at_loss || recipe.patience.is_some() || job.recording.points != CurvePoints::None;
        let mut pack = Pack::new(job, &members, rereads);
        let architecture = &recipe.architecture;
        let columns =
            CurveColumns::new(job.recording, present, architecture.parameter_count(), rows[0] * architecture.outputs());
        let mut runs = Vec::with_capacity(members.len());
        for (lane, member) in members.iter_mut().enumerate() {
            let best = member.state.take().map(|state| {
                pack.network.set_parameters(lane, &state.parameters);
                pack.descent.set_moments(&pack.network, lane, &state.moments);
                state.best
            });
            runs.push(Run {
                end: None,
                parameters: Vec::new(),
                best: best.flatten(),
                curve: Curve { columns, ..Curve::default() },
            });
        }
        (members.len()..pack.lanes()).for_each(|lane| pack.silence(lane));
        let (live, next_point) =
            ((0..members.len()).collect(), job.recording.points.next(position.first_unmeasured(), budget));
        let mut lockstep = Self {
            job: *job,
            members,
            pack,
            runs,
            live,
            position,
            rows,
            budget,
            present,
            stops_at_loss,
            next_point,
            held_values: 0,
        };
        if position == Position::default() {
            lockstep.load_initial_parameters();
        }
        lockstep
    }

    fn load_initial_parameters(&mut self) {
        let mut lane = 0;
        for alike in self.members.chunk_by(|a, b| a.seed == b.seed && std::ptr::eq(a.init, b.init)) {
            let parameters = alike[0].init.parameters(&self.job.recipe.architecture, alike[0].seed);
            for _ in alike {
                self.pack.network.set_parameters(lane, &parameters);
                lane += 1;
            }
        }
    }

    fn run(mut self, watch: &mut dyn Watch) -> Result<Vec<Advanced>, Interrupted> {
        let (recipe, runs) = (self.job.recipe, self.members.len());
        let (batches, last) = (recipe.batches(self.rows[0]), self.budget.min(self.job.until));
        let register_bytes = self.job.level.register_bytes();
        let workload =
            Workload { recipe, knobs: &self.members[0].knobs, rows: self.rows, sharing: runs, register_bytes };
        let steps_between_reports = (CYCLES_BETWEEN_REPORTS / workload.step_cycles(runs)).ceil() as u64;
        let (start, mut countdown) = (self.position, steps_between_reports);
        loop {
            let Position { epoch, batch } = self.position;
            if batch == 0 {
                self.observe(epoch == last)?;
                if epoch == last || self.live.is_empty() {
                    return self.conclude(true);
                }
                if epoch > start.epoch
                    && (self.held_values > HELD_CURVE_VALUES || watch.regroups(epoch, self.live.len()))
                {
                    return self.conclude(false);
                }
            }
            self.pack.begin_epoch(epoch, self.budget);
            for batch in batch..batches {
                self.pack.train(self.position)?;
                self.position = if batch + 1 < batches {
                    Position { epoch, batch: batch + 1 }
                } else {
                    Position { epoch: epoch + 1, batch: 0 }
                };
                countdown -= 1;
                if countdown == 0 {
                    countdown = steps_between_reports;
                    let epochs = f64::from(epoch) + f64::from(batch + 1) / f64::from(batches);
                    if watch.report(epochs, self.pack.sample_loss(self.live[0])?) {
                        return self.conclude(false);
                    }
                }
            }
        }
    }

    /// Applies the stopping rules to the weights of this epoch. Doing so again after a pause changes nothing.
    #[inline]
    fn observe(&mut self, is_last: bool) -> Result<(), Interrupted> {
        if !self.pack.network.is_surely_finite() {
            self.retire_non_finite();
        }
        // The last epoch's point comes with the final measurement.
        let is_point = self.position.epoch == self.next_point && !is_last;
        if (is_point || self.stops_at_loss || self.job.recipe.patience.is_some()) && !self.live.is_empty() {
            self.judge(is_point, is_last)?;
        }
        Ok(())
    }

    #[cold]
    fn retire_non_finite(&mut self) {
        let mut parameters = Vec::new();
        for lane in 0..self.pack.lanes() {
            self.pack.network.get_parameters(lane, &mut parameters);
            if !parameters.iter().all(|parameter| parameter.is_finite()) {
                match self.runs.get(lane) {
                    Some(Run { end: None, .. }) => self.retire(lane, Status::Diverged),
                    _ => self.pack.silence(lane),
                }
            }
        }
        self.live.retain(|&lane| self.runs[lane].end.is_none());
    }

    fn retire(&mut self, lane: usize, status: Status) {
        self.runs[lane].end = Some((status, self.position.epoch));
        self.pack.network.get_parameters(lane, &mut self.runs[lane].parameters);
        self.pack.silence(lane);
    }

    fn judge(&mut self, is_point: bool, is_last: bool) -> Result<(), Interrupted> {
        let (epoch, patience) = (self.position.epoch, self.job.recipe.patience);
        let feeds_step = !is_last && self.pack.steps_follow_measurements();
        if is_point {
            self.record(&self.live.iter().map(|&lane| (lane, epoch)).collect::<Vec<_>>(), feeds_step)?;
            self.next_point = self.job.recording.points.next(epoch + 1, self.budget);
        } else {
            for split in [Split::Train, Split::Val] {
                let watched = patience
                    .filter(|patience| patience.score.split == split)
                    .map(|patience| Detail::of(patience.score.metric));
                if let Some(detail) = watched.or((split == Split::Train && self.stops_at_loss).then_some(Detail::Loss))
                {
                    self.pack.measure(split, detail, feeds_step && split == Split::Train)?;
                }
            }
        }
        let mut any_ended = false;
        for place in 0..self.live.len() {
            if let Some(status) = self.verdict(self.live[place]) {
                self.retire(self.live[place], status);
                any_ended = true;
            }
        }
        if any_ended {
            self.live.retain(|&lane| self.runs[lane].end.is_none());
        }
        Ok(())
    }

    #[inline]
    fn verdict(&mut self, lane: usize) -> Option<Status> {
        let (epoch, mut verdict) = (self.position.epoch, None);
        if let Some(patience) = self.job.recipe.patience {
            let (tally, mut scores) = (&self.pack.tallies[patience.score.split as usize], Scores::UNDEFINED);
            if !tally.loss(lane).is_finite() {
                return Some(Status::Diverged);
            }
            tally.write(lane, &mut scores);
            let badness = patience.score.metric.badness(scores[patience.score]);
            match &mut self.runs[lane].best {
                Some(best) if badness >= best.badness => {
                    verdict = (epoch - best.epoch >= patience.epochs).then_some(Status::Stopped)
                }
                best => {
                    let best = best.get_or_insert_default();
                    (best.epoch, best.badness) = (epoch, badness);
                    self.pack.network.get_parameters(lane, &mut best.parameters);
                }
            }
        }
        if self.stops_at_loss {
            match self.pack.tallies[Split::Train as usize].loss(lane) {
                loss if !loss.is_finite() => return Some(Status::Diverged),
                loss if loss < self.members[lane].knobs[Knob::StopAtLoss] => return Some(Status::Converged),
                _ => {}
            }
        }
        verdict
    }

    /// Measures the training and validation rows in full, and adds a point to the curves of these lanes and epochs.
    fn record(&mut self, points: &[(usize, u32)], feeds_step: bool) -> Result<(), Interrupted> {
        let recording = self.job.recording;
        let detail = if recording.has(Extra::Predictions) { Detail::Outputs } else { Detail::All };
        self.pack.measure(Split::Train, detail, feeds_step || recording.has(Extra::GradNorm))?;
        self.pack.measure(Split::Val, Detail::All, false)?;
        let (mut norms, mut parameters) = (Vec::new(), Vec::new());
        if recording.has(Extra::GradNorm) {
            norms.resize(self.pack.lanes(), 0.0);
            self.pack.network.gradient_norms(&mut norms);
        }
        for &(lane, epoch) in points {
            let scores = self.scores(lane, Split::Val);
            let Curve { columns, epochs, values } = &mut self.runs[lane].curve;
            epochs.push(epoch);
            values.extend(columns.scores.indices().map(|index| scores.0[index]));
            values.extend(norms.get(lane));
            if columns.weight_norm || columns.parameters > 0 {
                self.pack.network.get_parameters(lane, &mut parameters);
                values.extend(
                    columns.weight_norm.then(|| parameters.iter().map(|value| value * value).sum::<f64>().sqrt()),
                );
                values.extend(&parameters[..columns.parameters]);
            }
            if columns.predictions > 0 {
                values.extend(self.pack.tallies[Split::Train as usize].predictions(lane));
            }
            self.held_values += columns.width();
        }
        Ok(())
    }

    /// From the tallies of the splits up to `last`.
    fn scores(&self, lane: usize, last: Split) -> Scores {
        let mut scores = Scores::UNDEFINED;
        for split in (0..=last as usize).filter(|&split| self.rows[split] > 0) {
            self.pack.tallies[split].write(lane, &mut scores);
        }
        scores
    }

    /// Takes the states out of the pack, then measures the runs that have ended, and all of them if it has `arrived`.
    fn conclude(mut self, arrived: bool) -> Result<Vec<Advanced>, Interrupted> {
        let mut results: Vec<Advanced> = self.runs.iter().map(|_| Advanced::default()).collect();
        let (position, is_done) = (self.position, arrived && self.position.epoch == self.budget);
        for &lane in &self.live {
            if !is_done {
                let mut parameters = Vec::new();
                self.pack.network.get_parameters(lane, &mut parameters);
                let moments = self.pack.descent.moments(&self.pack.network, lane);
                results[lane].state = Some(State { position, parameters, moments, best: self.runs[lane].best.clone() });
            }
            if arrived {
                self.runs[lane].end = Some((if is_done { Status::Done } else { Status::Pruned }, position.epoch));
            }
        }
        self.measure_ends(&mut results)?;
        for (result, run) in results.iter_mut().zip(self.runs) {
            result.curve = run.curve;
        }
        Ok(results)
    }

    fn measure_ends(&mut self, results: &mut [Advanced]) -> Result<(), Interrupted> {
        let has_curves = self.job.recording.points != CurvePoints::None;
        let (mut sound, mut last_points) = (Vec::new(), Vec::new());
        for (lane, run) in self.runs.iter_mut().enumerate() {
            let Some((status, epoch)) = run.end else { continue };
            let lacks_point = has_curves && run.curve.epochs.last() != Some(&epoch);
            let is_finite = run.parameters.iter().all(|parameter| parameter.is_finite());
            if is_finite && !run.parameters.is_empty() {
                self.pack.network.set_parameters(lane, &run.parameters);
            }
            sound.extend((status != Status::Diverged).then_some(lane));
            last_points.extend((lacks_point && is_finite).then_some((lane, epoch)));
            if lacks_point && !is_finite {
                let (Curve { columns, epochs, values }, scores) = (&mut run.curve, Scores::diverged(self.present));
                epochs.push(epoch);
                values.extend(columns.scores.indices().map(|index| scores.0[index]));
                values.resize(epochs.len() * columns.width(), f64::NAN);
            }
            results[lane].outcome = Some(Outcome {
                status,
                is_final: status != Status::Pruned,
                epochs: epoch,
                budget: self.budget,
                batches: self.job.recipe.batches(self.rows[0]),
                best_epoch: None,
                scores: Scores::diverged(self.present),
            });
        }
        if !last_points.is_empty() {
            self.record(&last_points, false)?;
        }
        if sound.is_empty() {
            return Ok(());
        }
        for &lane in &sound {
            if let Some(best) = &self.runs[lane].best {
                self.pack.network.set_parameters(lane, &best.parameters);
            }
        }
        if last_points.is_empty() || self.job.recipe.patience.is_some() {
            self.pack.measure(Split::Train, Detail::All, false)?;
            self.pack.measure(Split::Val, Detail::All, false)?;
        }
        self.pack.measure(Split::Test, Detail::All, false)?;
        let mut suspects = Vec::new();
        for lane in sound {
            let Advanced { outcome: Some(outcome), parameters, .. } = &mut results[lane] else { continue };
            outcome.scores = self.scores(lane, Split::Test);
            outcome.best_epoch = self.runs[lane].best.as_ref().map(|best| best.epoch);
            if self.job.keeps_parameters {
                self.pack.network.get_parameters(lane, parameters.insert(Vec::new()));
            }
            suspects.extend((outcome.scores[Score::TRAIN_LOSS] > BLOW_UP).then_some(lane));
        }
        self.convict(&suspects, results)
    }

    /// The first loss is measured only for runs whose last is large enough for it to matter.
    fn convict(&mut self, suspects: &[usize], results: &mut [Advanced]) -> Result<(), Interrupted> {
        if suspects.is_empty() {
            return Ok(());
        }
        self.load_initial_parameters();
        self.pack.measure(Split::Train, Detail::Loss, false)?;
        for &lane in suspects {
            let Advanced { outcome: Some(outcome), parameters, .. } = &mut results[lane] else { continue };
            let (first, last) =
                (self.pack.tallies[Split::Train as usize].loss(lane), outcome.scores[Score::TRAIN_LOSS]);
            if !last.is_finite() || last > BLOW_UP * (1.0 + first) {
                *outcome = Outcome {
                    status: Status::Diverged,
                    best_epoch: None,
                    scores: Scores::diverged(self.present),
                    ..*outcome
                };
                *parameters = None;
            }
        }
        Ok(())
    }
}
