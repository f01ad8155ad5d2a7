//! Measures the points of a pack's curves.

use super::deviation::Deviations;
use super::epochs::TrainingLoop;
use super::sharpness::{Snapshot, sharpness};
use super::tally::Detail;
use super::{Curve, Extra, Extras, Interrupted, Scores, Split};
use crate::math::{Real, root_mean_square};
use crate::nn::{EntryPlaces, WEIGHT};

/// A curve up to this size gets its memory at once.
const RESERVED_VALUES: usize = 1 << 12;

/// What is measured for all lanes at once. Each is empty unless it is recorded.
#[derive(Default)]
struct Measures {
    /// By lane.
    gradient_norms: Vec<f64>,
    /// By point.
    sharpness: Vec<f64>,
    deviations: Deviations,
    weights: EntryPlaces,
}

impl<T: Real> TrainingLoop<'_, T> {
    /// Measures the rows in full, and adds a point to the curves of these lanes and epochs.
    pub fn record(&mut self, points: &[(usize, u32)], feeds_step: bool) -> Result<(), Interrupted> {
        let extras = self.job.recording.extras;
        let measures = self.measure_points(points, extras, feeds_step)?;
        let last_split = if extras.has(Extra::Test) { Split::Test } else { Split::Val };
        let listed: Vec<Extra> = extras.iter().collect();
        let reads_parameters =
            listed.iter().any(|extra| matches!(extra, Extra::WeightNorm | Extra::LayerWeightNorms | Extra::Weights));
        let mut parameters = Vec::new();
        for (point, &(lane, epoch)) in points.iter().enumerate() {
            if reads_parameters {
                self.pack.network.get_parameters(lane, &mut parameters);
            }
            let scores = self.scores(lane, last_split);
            let mut values = std::mem::take(&mut self.runs[lane].curve.values);
            let held = values.len();
            if held == 0 {
                let points = self.job.recording.points.at_most(self.budget.min(self.job.until)) as usize;
                values.reserve((points * self.runs[lane].curve.columns.width()).min(RESERVED_VALUES));
            }
            values.extend(self.runs[lane].curve.columns.scores.indices().map(|index| scores.0[index]));
            for extra in &listed {
                match extra {
                    Extra::Test => {}
                    Extra::GradNorm => values.push(measures.gradient_norms[lane]),
                    Extra::WeightNorm => {
                        let weights = measures.weights.split(&parameters).flat_map(|(_, weights)| weights);
                        values.push(weights.map(|weight| weight * weight).sum::<f64>().sqrt());
                    }
                    Extra::Sharpness => values.push(measures.sharpness[point]),
                    Extra::LearningRate => {
                        values.push(self.job.recipe.last_rate(&self.members[lane].hyperparameters, self.rows[0], epoch))
                    }
                    Extra::LayerGradNorms => values.extend(self.layer_gradient_norms(lane)),
                    Extra::LayerWeightNorms => {
                        let matrices = measures.weights.split(&parameters).filter(|(kind, _)| kind.name == WEIGHT);
                        values.extend(matrices.map(|(_, weights)| norm(weights)));
                    }
                    Extra::LayerActivationSds => values.extend(measures.deviations.of_lane(lane)),
                    Extra::Weights => values.extend(&parameters),
                    Extra::Predictions => values.extend(self.pack.tallies[Split::Train as usize].predictions(lane)),
                }
            }
            self.held_values += values.len() - held;
            self.runs[lane].curve.epochs.push(epoch);
            self.runs[lane].curve.values = values;
        }
        Ok(())
    }

    fn measure_points(
        &mut self,
        points: &[(usize, u32)],
        extras: Extras,
        feeds_step: bool,
    ) -> Result<Measures, Interrupted> {
        let (pack, mut measures) = (&mut self.pack, Measures::default());
        let detail = if extras.has(Extra::Predictions) { Detail::Outputs } else { Detail::All };
        let needs_gradient = feeds_step || extras.has(Extra::GradNorm) || extras.has(Extra::LayerGradNorms);
        pack.tallies[Split::Train as usize].deviations =
            extras.has(Extra::LayerActivationSds).then(Deviations::default);
        pack.measure(Split::Train, detail, needs_gradient)?;
        measures.deviations = pack.tallies[Split::Train as usize].deviations.take().unwrap_or_default();
        pack.measure(Split::Val, Detail::All, false)?;
        if extras.has(Extra::Test) {
            pack.measure(Split::Test, Detail::All, false)?;
        }
        if extras.has(Extra::GradNorm) {
            measures.gradient_norms.resize(pack.lanes(), 0.0);
            pack.network.gradient_norms(&mut measures.gradient_norms);
        }
        if extras.has(Extra::WeightNorm) || extras.has(Extra::LayerWeightNorms) {
            measures.weights = EntryPlaces::new(&self.job.recipe.architecture);
        }
        if extras.has(Extra::Sharpness) {
            let tally = &self.pack.tallies[Split::Train as usize];
            let snapshot = |&(lane, _): &(usize, u32)| Snapshot {
                member: &self.members[lane],
                parameters: self.parameters(lane),
                loss: tally.loss(lane),
            };
            let snapshots: Vec<_> = points.iter().map(snapshot).collect();
            measures.sharpness = sharpness(&self.job, self.workload(), &snapshots, tally.loss_scale)?;
        }
        Ok(measures)
    }

    /// If one is not finite, all are infinite: which layers an overflow spoils depends on how the lanes are arranged.
    fn layer_gradient_norms(&self, lane: usize) -> Vec<f64> {
        let mut norms: Vec<_> = self.pack.network.layer_gradients(lane).iter().map(|layer| norm(layer)).collect();
        if !norms.iter().all(|norm| norm.is_finite()) {
            norms.fill(f64::INFINITY);
        }
        norms
    }

    /// From the tallies of the splits up to `last`.
    pub fn scores(&self, lane: usize, last: Split) -> Scores {
        let mut scores = Scores::UNDEFINED;
        for split in (0..=last as usize).filter(|&split| self.rows[split] > 0) {
            self.pack.tallies[split].write(lane, &mut scores);
        }
        scores
    }
}

/// Also of gradients so small that their squares vanish.
fn norm(values: &[f64]) -> f64 {
    root_mean_square(values.iter().map(|&value| (value, 1.0)))
}

/// The last point of a run whose parameters cannot be measured.
pub fn push_diverged(curve: &mut Curve, epoch: u32, scores: Scores) {
    curve.epochs.push(epoch);
    curve.values.extend(curve.columns.scores.indices().map(|index| scores.0[index]));
    curve.values.resize(curve.epochs.len() * curve.columns.width(), f64::NAN);
}
