//! Takes the runs out of a pack: their states, and the last measurement of those that have ended.

use super::epochs::{End, Halt, History, TrainingLoop};
use super::points::push_diverged;
use super::tally::Detail;
use super::{CurvePoints, Evaluation, Extras, Interrupted, Outcome, Score, Scores, Segment, Split, Stage, Status};
use crate::math::Real;

/// A run has diverged if its final loss is above this many times one plus its first.
const BLOW_UP: f64 = 1e6;

impl<T: Real> TrainingLoop<'_, T> {
    pub fn finish(mut self, halt: Halt) -> Result<Vec<Segment>, Interrupted> {
        let epoch = self.position.epoch;
        let is_done = halt == Halt::Arrived && epoch == self.budget;
        let mut states = vec![None; self.runs.len()];
        for &lane in &self.live {
            if !is_done {
                states[lane] = Some(self.state(lane));
            }
            if halt == Halt::Arrived {
                let status = if is_done { Status::Done } else { Status::Pruned };
                self.runs[lane].end = Some(End { status, epoch, parameters: None });
            }
        }
        let has_measured = self.record_last_points()?;
        self.measure_ends(has_measured)?;

        let mut segments = Vec::with_capacity(self.runs.len());
        for (lane, state) in states.into_iter().enumerate() {
            let last_state = self.runs[lane].last_state.take();
            let stage = match (&self.runs[lane].end, state) {
                (None, state) => Stage::Paused(state.expect("a run that has not ended is live")),
                (Some(end), Some(state)) => Stage::Suspended(self.evaluation(lane, end), state),
                (Some(end), None) => Stage::Finished(self.evaluation(lane, end), last_state),
            };
            segments.push(Segment { stage, curve: std::mem::take(&mut self.runs[lane].curve) });
        }
        self.mark_blow_ups(&mut segments)?;
        Ok(segments)
    }

    /// Puts the runs that have ended back into their lanes, and ends their curves. Returns whether that took a
    /// measurement.
    fn record_last_points(&mut self) -> Result<bool, Interrupted> {
        let has_curves = self.job.recording.points != CurvePoints::None;
        let mut points = Vec::new();
        for (lane, History { end, curve, .. }) in self.runs.iter_mut().enumerate() {
            let Some(End { epoch, parameters, .. }) = end else { continue };
            let is_finite = parameters.iter().flatten().all(|parameter| parameter.is_finite());
            if let (Some(parameters), true) = (parameters, is_finite) {
                self.pack.network.set_parameters(lane, parameters);
            }
            if !has_curves || curve.epochs.last() == Some(epoch) {
                continue;
            }
            if is_finite {
                points.push((lane, *epoch));
            } else {
                push_diverged(curve, *epoch, Scores::diverged(self.available));
            }
        }
        if !points.is_empty() {
            self.record(&points, false)?;
        }
        Ok(!points.is_empty())
    }

    /// Fills the tallies for the runs that have ended without diverging: under patience, at their best epoch.
    fn measure_ends(&mut self, has_measured: bool) -> Result<(), Interrupted> {
        let mut points = Vec::new();
        for (lane, History { end, best, .. }) in self.runs.iter().enumerate() {
            if let Some(end) = end.as_ref().filter(|end| end.status != Status::Diverged) {
                points.push((lane, best.as_ref().map_or(end.epoch, |best| best.epoch)));
                if let Some(best) = best {
                    self.pack.network.set_parameters(lane, &best.parameters);
                }
            }
        }
        if points.is_empty() {
            return Ok(());
        }
        if self.job.recording.points == CurvePoints::None && self.job.recording.extras != Extras::NONE {
            self.record(&points, false)?;
        } else if !has_measured || self.job.recipe.patience.is_some() {
            self.pack.measure(Split::Train, Detail::All, false)?;
            self.pack.measure(Split::Val, Detail::All, false)?;
        }
        self.pack.measure(Split::Test, Detail::All, false)
    }

    fn evaluation(&self, lane: usize, end: &End) -> Evaluation {
        let outcome = Outcome {
            status: end.status,
            is_final: end.status != Status::Pruned,
            epochs: end.epoch,
            budget: self.budget,
            epoch_steps: self.pack.clock.epoch_steps(),
            cut_steps: self.pack.clock.cut_steps(),
            best_epoch: self.runs[lane].best.as_ref().map_or(Outcome::NO_EPOCH, |best| best.epoch),
        };
        if outcome.has_diverged() {
            return self.diverged(outcome);
        }
        let parameters = self.job.keeps_parameters.then(|| self.parameters(lane));
        let fold_sums = self.job.keeps_fold_sums.then(|| self.pack.tallies[Split::Val as usize].fold_sums(lane));
        Evaluation { outcome, scores: self.scores(lane, Split::Test), parameters, fold_sums }
    }

    fn diverged(&self, outcome: Outcome) -> Evaluation {
        let outcome = Outcome { status: Status::Diverged, best_epoch: Outcome::NO_EPOCH, ..outcome };
        Evaluation { outcome, scores: Scores::diverged(self.available), parameters: None, fold_sums: None }
    }

    /// The first loss is measured only if some run's last is large enough for it to matter.
    fn mark_blow_ups(&mut self, segments: &mut [Segment]) -> Result<(), Interrupted> {
        let mut candidates = Vec::new();
        for (lane, segment) in segments.iter_mut().enumerate() {
            let evaluation = match &mut segment.stage {
                Stage::Finished(evaluation, _) => evaluation,
                Stage::Suspended(evaluation, _) if self.job.ends_at_until => evaluation,
                _ => continue,
            };
            if !evaluation.outcome.has_diverged() && evaluation.scores[Score::TRAIN_LOSS] > BLOW_UP {
                candidates.push((lane, evaluation));
            }
        }
        if candidates.is_empty() {
            return Ok(());
        }
        self.load_initial_parameters();
        self.pack.measure(Split::Train, Detail::Loss, false)?;
        for (lane, evaluation) in candidates {
            let first = self.pack.tallies[Split::Train as usize].loss(lane);
            let last = evaluation.scores[Score::TRAIN_LOSS];
            if !last.is_finite() || last > BLOW_UP * (1.0 + first) {
                *evaluation = self.diverged(evaluation.outcome);
            }
        }
        Ok(())
    }
}
