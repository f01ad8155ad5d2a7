//! Everything about training that the runs of a pack share.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::Score;
use super::clock::{Batching, Clock, Length};
use crate::data::{Fold, InputForm, TargetScaling};
use crate::nn::{
    Architecture, DerivativeAt, Hyperparameter, Hyperparameters, Loss, Norm, Optimizer, Precision, Schedule, predict,
};

/// A stream is counted off in passes of whole batches and about so many rows. Dropout follows the pass, so it is part
/// of the numerics.
const STREAM_PASS_ROWS: usize = 1 << 12;
/// A gradient is summed in blocks of so many rows, which are then added in order. That keeps `f32` accurate on large
/// batches. It is part of the numerics; the size of a chunk is not.
pub(super) const BLOCK_ROWS: usize = 3840;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub architecture: Architecture,
    /// Before one-hot encoding makes them the inputs.
    pub features: usize,
    pub precision: Precision,
    pub loss: Loss,
    pub reduction: Reduction,
    pub balances_classes: bool,
    pub scales_target: bool,
    pub optimizer: Optimizer,
    pub nesterov: bool,
    pub schedule: Schedule,
    pub length: Length,
    /// `None` makes an epoch one pass over the training rows.
    pub epoch_steps: Option<u32>,
    /// `None` is the full batch.
    pub batch_size: Option<usize>,
    /// Each update takes fresh rows, and the training rows are only measured.
    pub is_streamed: bool,
    pub shuffle: bool,
    pub patience: Option<Patience>,
    pub convergence: Option<Convergence>,
    pub derivative_at: DerivativeAt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reduction {
    Mean,
    Sum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Patience {
    pub epochs: u32,
    pub score: Score,
}

/// When a run has converged. Each run has its own threshold, `Hyperparameter::StopAt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Convergence {
    /// `stop_at_loss`: the training loss is below the threshold.
    BelowLoss,
    /// `stop_at`: the score is at least as good as the threshold.
    AtLeast(Score),
}

impl Convergence {
    pub fn score(self) -> Score {
        match self {
            Self::BelowLoss => Score::TRAIN_LOSS,
            Self::AtLeast(score) => score,
        }
    }

    /// The greatest `Metric::badness` of its score that counts as converged.
    pub fn limit(self, threshold: f64) -> f64 {
        match self {
            Self::BelowLoss => threshold.next_down(),
            Self::AtLeast(score) => score.metric.badness(threshold),
        }
    }
}

impl Recipe {
    /// The scores that its stopping rules read after each epoch.
    #[inline]
    pub fn watched(&self) -> impl Iterator<Item = Score> + use<> {
        self.patience.map(|patience| patience.score).into_iter().chain(self.convergence.map(Convergence::score))
    }
}

/// `rows` is the number of training rows.
impl Recipe {
    pub fn clock(&self, rows: usize) -> Clock {
        let rows = match self.batch_size {
            Some(size) if self.is_streamed => size * (STREAM_PASS_ROWS / size).max(2),
            _ => rows,
        };
        let batch_rows = self.batch_size.map_or(rows, |size| size.min(rows));
        let joins_lone_row = self.architecture.norm == Some(Norm::Batch);
        Clock::new(Batching { rows, batch_rows, joins_lone_row }, self.length, self.epoch_steps)
    }

    pub fn epochs(&self, rows: usize) -> u32 {
        self.clock(rows).epochs()
    }

    /// The first layer's rate, with the schedule, in the last update before the point `epoch` of a curve, or else in the
    /// first. NaN if there are no updates.
    pub fn last_rate(&self, hyperparameters: &Hyperparameters, rows: usize, epoch: u32) -> f64 {
        let clock = self.clock(rows);
        if clock.epochs() == 0 {
            return f64::NAN;
        }
        let time = clock.time_of(clock.steps_until(epoch).saturating_sub(1));
        hyperparameters.rate(0) * self.schedule.factor(hyperparameters[Hyperparameter::Gamma], time)
    }

    /// Whether the rows of a batch depend on the run's seed.
    pub fn has_seeded_batches(&self, rows: usize) -> bool {
        self.is_streamed || (self.shuffle && !self.clock(rows).is_full_batch())
    }
}

impl Recipe {
    /// Sharpness is measured in `f64`, on all training rows.
    pub(super) fn for_sharpness(&self) -> Self {
        Self { precision: Precision::F64, batch_size: None, is_streamed: false, ..self.clone() }
    }

    pub(super) fn input_form(&self) -> InputForm {
        InputForm::best(self.features, self.architecture.widths[0])
    }

    pub(super) fn entries(&self) -> Option<usize> {
        self.input_form().entries(self.features)
    }

    /// How many numbers stand for the inputs of a row.
    pub(super) fn input_len(&self) -> usize {
        self.input_form().len(self.features, self.architecture.widths[0])
    }

    /// `None` if the network learns the targets as they are.
    #[inline(always)]
    pub fn target_scaling<'a>(&self, fold: &'a Fold) -> Option<&'a TargetScaling> {
        self.scales_target.then_some(&fold.target_scaling)
    }

    /// `[row, output]` in the targets' units, for inputs as the fold gives them.
    pub fn predict(&self, parameters: &[f64], fold: &Fold, inputs: ArrayView2<f64>) -> Array2<f64> {
        let mut outputs = predict(&self.architecture, self.precision, parameters, inputs, self.entries());
        if let Some(scaling) = self.target_scaling(fold) {
            scaling.undo_all(&mut outputs);
        }
        outputs
    }
}
