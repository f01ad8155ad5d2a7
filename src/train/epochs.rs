//! Takes a pack from epoch to epoch, and ends its runs as they diverge or stop.

use super::cost::MEASURING;
use super::pack::Pack;
use super::tally::Detail;
use super::{
    Best, Curve, CurveColumns, CurvePoints, Interrupted, Job, Member, Monitor, Position, Recording, ScoreSet, Split,
    State, Status, Workload,
};
use crate::error::{Error, Result};
use crate::math::Real;
use crate::nn::{BadFactor, Hyperparameter};

const CYCLES_BETWEEN_REPORTS: f64 = 1e8;
/// A pack hands over its curves when they hold this many numbers, so that memory does not grow with the epochs.
const HELD_CURVE_VALUES: usize = 1 << 20;

/// What has become of one run.
pub struct History {
    pub end: Option<End>,
    pub best: Option<Best>,
    pub curve: Curve,
    /// After its last update, if that was asked for.
    pub last_state: Option<State>,
}

pub struct End {
    pub status: Status,
    pub epoch: u32,
    /// What the run had then, unless its lane still holds that.
    pub parameters: Option<Vec<f64>>,
}

/// Why the loop was left.
#[derive(Clone, Copy, PartialEq)]
pub enum Halt {
    Paused,
    /// At the last epoch that was asked for, or with no run left.
    Arrived,
}

pub struct TrainingLoop<'a, T> {
    pub job: Job<'a>,
    pub members: Vec<Member<'a>>,
    pub pack: Pack<'a, T>,
    /// By lane.
    pub runs: Vec<History>,
    /// The lanes whose runs have not ended.
    pub live: Vec<usize>,
    pub position: Position,
    /// In each split.
    pub rows: [usize; 3],
    pub budget: u32,
    pub available: ScoreSet,
    /// For the training and the validation rows, how much of them the stopping rules read.
    watched: [Option<Detail>; 2],
    /// By lane, the greatest badness that counts as converged. Empty if none does.
    pub limits: Vec<f64>,
    next_point: u32,
    pub held_values: usize,
}

impl<'a, T: Real> TrainingLoop<'a, T> {
    pub fn new(job: &Job<'a>, mut members: Vec<Member<'a>>) -> Self {
        let (recipe, first) = (job.recipe, &members[0]);
        let rows = first.fold.rows.each_ref().map(Vec::len);
        let budget = recipe.epochs(rows[0]);
        let available = ScoreSet::available(first.fold.class_counts.len(), rows);
        let position = first.position();
        let watched = [Split::Train, Split::Val].map(|split| {
            recipe.watched().filter(|score| score.split == split).map(|score| Detail::of(score.metric)).max()
        });
        let limit = |member: &Member| Some(recipe.convergence?.limit(member.hyperparameters[Hyperparameter::StopAt]));
        let limits = members.iter().map_while(limit).collect();
        let rereads = watched != [None; 2] || job.recording.points != CurvePoints::None;
        let mut pack = Pack::new(job, &members, rereads);

        let columns = if job.recording == Recording::default() {
            CurveColumns::default()
        } else {
            CurveColumns::new(job.recording.extras, available, &recipe.architecture, rows[0])
        };
        let mut runs = Vec::with_capacity(members.len());
        for (lane, member) in members.iter_mut().enumerate() {
            let mut run =
                History { end: None, best: None, curve: Curve { columns, ..Curve::default() }, last_state: None };
            if let Some(state) = member.state.take() {
                pack.network.set_parameters(lane, &state.parameters);
                pack.updater.set_moments(&pack.network, lane, &state.moments);
                run.best = state.best;
            }
            runs.push(run);
        }
        for lane in members.len()..pack.lanes() {
            pack.clear_lane(lane);
        }
        let mut training = Self {
            job: *job,
            live: (0..members.len()).collect(),
            members,
            pack,
            runs,
            position,
            rows,
            budget,
            available,
            watched,
            limits,
            next_point: job.next_point(position.first_unmeasured(), budget),
            held_values: 0,
        };
        if position == Position::default() {
            training.load_initial_parameters();
        }
        training
    }

    pub fn load_initial_parameters(&mut self) {
        let parameters = self.job.recipe.architecture.parameters();
        let mut lane = 0;
        for alike in self.members.chunk_by(|a, b| a.seed == b.seed && std::ptr::eq(a.init, b.init)) {
            let values = alike[0].init.values(&parameters, alike[0].seed);
            for _ in alike {
                self.pack.network.set_parameters(lane, &values);
                lane += 1;
            }
        }
    }

    pub fn run(&mut self, monitor: &mut dyn Monitor) -> Result<Halt> {
        let (clock, has_formula) = (self.pack.clock, self.job.recipe.schedule.formula.is_some());
        let (first, last) = (self.position.epoch, self.budget.min(self.job.until));
        let (workload, runs) = (self.workload(), self.members.len());
        let step_cycles = workload.step_cycles(runs);
        let steps_between_reports = (CYCLES_BETWEEN_REPORTS / step_cycles).ceil() as u64;
        let steps_for_measuring =
            (MEASURING * (self.rows[0] + self.rows[1]) as f64) as u64 / clock.largest_batch() as u64;
        let steps_for_point = steps_for_measuring + (workload.sharpness_cycles(runs) / step_cycles) as u64;
        let mut countdown = steps_between_reports;
        self.pack.threads = monitor.threads();
        loop {
            let Position { epoch, batch } = self.position;
            if batch == 0 {
                if epoch == self.budget && monitor.wants_last_states() {
                    self.take_last_states();
                }
                let steps = if epoch == self.next_point { steps_for_point } else { steps_for_measuring };
                if self.inspect(epoch == last)? {
                    // Under short epochs, measuring can be most of the work.
                    countdown = countdown.saturating_sub(steps).max(1);
                }
                if epoch == last || self.live.is_empty() {
                    return Ok(Halt::Arrived);
                }
                if epoch > first && (self.held_values > HELD_CURVE_VALUES || monitor.repacks(epoch, self.live.len())) {
                    return Ok(Halt::Paused);
                }
            }
            if !has_formula {
                self.pack.follow_decay(self.position);
            }
            let batches = clock.steps_in(epoch);
            for batch in batch..batches {
                if has_formula {
                    let refuse = |bad: BadFactor| Error::invalid(bad.cause(), BadFactor::REMEDY);
                    self.pack.follow_formula(self.position).map_err(refuse)?;
                }
                self.pack.train()?;
                self.position = if batch + 1 < batches {
                    Position { epoch, batch: batch + 1 }
                } else {
                    Position { epoch: epoch + 1, batch: 0 }
                };
                countdown -= 1;
                if countdown == 0 {
                    countdown = steps_between_reports;
                    self.pack.threads = monitor.threads();
                    let epochs = f64::from(epoch) + f64::from(batch + 1) / f64::from(clock.epoch_steps());
                    if monitor.report(epochs, self.pack.sample_loss(self.live[0])?) {
                        return Ok(Halt::Paused);
                    }
                }
            }
        }
    }

    /// Before the stopping rules see the last epoch: where it is cut short, they never see those weights in a longer run.
    #[cold]
    fn take_last_states(&mut self) {
        for &lane in &self.live {
            self.runs[lane].last_state = Some(State { position: self.pack.clock.end(), ..self.state(lane) });
        }
    }

    pub fn state(&self, lane: usize) -> State {
        State {
            position: self.position,
            parameters: self.parameters(lane),
            moments: self.pack.updater.moments(&self.pack.network, lane),
            best: self.runs[lane].best.clone(),
        }
    }

    pub fn workload(&self) -> Workload<'_> {
        Workload {
            recipe: self.job.recipe,
            recording: self.job.recording,
            hyperparameters: &self.members[0].hyperparameters,
            rows: self.rows,
            sharing: self.members.len(),
            register_bytes: self.job.level.register_bytes(),
        }
    }

    /// Applies the stopping rules to the weights of this epoch. Doing so again after a pause changes nothing.
    /// Returns whether that took a measurement.
    #[inline]
    fn inspect(&mut self, is_last: bool) -> Result<bool, Interrupted> {
        if !self.pack.network.is_surely_finite() {
            self.end_non_finite();
        }
        // The last epoch's point comes with the final measurement.
        let is_point = self.position.epoch == self.next_point && !is_last;
        let measures = (is_point || self.watched != [None; 2]) && !self.live.is_empty();
        if measures {
            self.measure(is_point, is_last)?;
            self.apply_stopping_rules();
        }
        Ok(measures)
    }

    #[cold]
    fn end_non_finite(&mut self) {
        let mut parameters = Vec::new();
        for lane in 0..self.pack.lanes() {
            self.pack.network.get_parameters(lane, &mut parameters);
            if !parameters.iter().all(|parameter| parameter.is_finite()) {
                match self.runs.get(lane) {
                    Some(History { end: None, .. }) => self.end(lane, Status::Diverged),
                    _ => self.pack.clear_lane(lane),
                }
            }
        }
        self.live.retain(|&lane| self.runs[lane].end.is_none());
    }

    pub fn end(&mut self, lane: usize, status: Status) {
        let parameters = Some(self.parameters(lane));
        self.runs[lane].end = Some(End { status, epoch: self.position.epoch, parameters });
        self.pack.clear_lane(lane);
    }

    pub fn parameters(&self, lane: usize) -> Vec<f64> {
        let mut parameters = Vec::new();
        self.pack.network.get_parameters(lane, &mut parameters);
        parameters
    }

    /// Measures all that a point of the curves holds, or else only what the stopping rules read.
    fn measure(&mut self, is_point: bool, is_last: bool) -> Result<(), Interrupted> {
        let feeds_step = !is_last && self.pack.steps_follow_measurements();
        if is_point {
            let epoch = self.position.epoch;
            self.next_point = self.job.next_point(epoch + 1, self.budget);
            let points: Vec<_> = self.live.iter().map(|&lane| (lane, epoch)).collect();
            return self.record(&points, feeds_step);
        }
        for split in [Split::Train, Split::Val] {
            if let Some(detail) = self.watched[split as usize] {
                self.pack.measure(split, detail, feeds_step && split == Split::Train)?;
            }
        }
        Ok(())
    }
}
