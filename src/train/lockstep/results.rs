//! What a pack hands over: points of curves, states and outcomes.

use super::Lockstep;
use crate::math::Real;
use crate::train::tally::Detail;
use crate::train::{Advanced, Curve, CurvePoints, Extra, Interrupted, Outcome, Score, Scores, Split, State, Status};

/// A run has diverged if its final loss is above this many times one plus its first.
const BLOW_UP: f64 = 1e6;

impl<T: Real> Lockstep<'_, T> {
    /// Measures the training and validation rows in full, and adds a point to the curves of these lanes and epochs.
    pub(super) fn record(&mut self, points: &[(usize, u32)], feeds_step: bool) -> Result<(), Interrupted> {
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
    pub(super) fn conclude(mut self, arrived: bool) -> Result<Vec<Advanced>, Interrupted> {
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
            let is_last_loss = outcome.is_final || self.job.may_prune;
            suspects.extend((is_last_loss && outcome.scores[Score::TRAIN_LOSS] > BLOW_UP).then_some(lane));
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
