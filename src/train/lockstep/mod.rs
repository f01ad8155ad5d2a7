//! Takes a pack from epoch to epoch, and applies the stopping rules to its runs.

mod results;

use super::pack::Pack;
use super::tally::Detail;
use super::{
    Advanced, Best, Curve, CurveColumns, CurvePoints, Interrupted, Job, Member, Position, ScoreSet, Scores, Split,
    Status, Watch, Workload,
};
use crate::math::Real;
use crate::nn::Knob;

const CYCLES_BETWEEN_REPORTS: f64 = 1e8;
/// A pack hands over its curves when they hold this many numbers, so that memory does not grow with the epochs.
const HELD_CURVE_VALUES: usize = 1 << 20;

struct Run {
    /// How and in which epoch it ended.
    end: Option<(Status, u32)>,
    /// What it had then.
    parameters: Vec<f64>,
    best: Option<Best>,
    curve: Curve,
}

pub struct Lockstep<'a, T> {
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
    pub fn new(job: &Job<'a>, mut members: Vec<Member<'a>>) -> Self {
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

    pub fn run(mut self, watch: &mut dyn Watch) -> Result<Vec<Advanced>, Interrupted> {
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
}
