//! Everything about training that the runs of a pack share.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::Score;
use crate::data::Fold;
use crate::nn::{Architecture, DerivativeAt, Loss, Optimizer, Precision, Schedule, predict};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub architecture: Architecture,
    pub precision: Precision,
    pub loss: Loss,
    pub reduction: Reduction,
    pub balances_classes: bool,
    pub scales_target: bool,
    pub optimizer: Optimizer,
    pub nesterov: bool,
    pub schedule: Schedule,
    pub length: Length,
    /// `None` is the full batch.
    pub batch_size: Option<usize>,
    pub shuffle: bool,
    pub patience: Option<Patience>,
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
pub enum Length {
    Epochs(u32),
    Steps(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Patience {
    pub epochs: u32,
    pub score: Score,
}

/// `rows` is the number of training rows.
impl Recipe {
    pub fn batch_rows(&self, rows: usize) -> usize {
        self.batch_size.map_or(rows, |size| size.min(rows))
    }

    pub fn batches(&self, rows: usize) -> u32 {
        rows.div_ceil(self.batch_rows(rows)) as u32
    }

    pub fn epochs(&self, rows: usize) -> u32 {
        match self.length {
            Length::Epochs(epochs) => epochs,
            Length::Steps(steps) => steps.div_ceil(self.batches(rows)),
        }
    }

    pub fn shuffles(&self, rows: usize) -> bool {
        self.shuffle && self.batches(rows) > 1
    }
}

impl Recipe {
    /// A target as the network learns it.
    #[inline(always)]
    pub(super) fn scale_target(&self, fold: &Fold, output: usize, target: f64) -> f64 {
        if self.scales_target { (target - fold.target_shift[output]) / fold.target_scale[output] } else { target }
    }

    /// An output in the units of its target.
    pub(super) fn unscale_output(&self, fold: &Fold, output: usize, value: f64) -> f64 {
        if self.scales_target { value * fold.target_scale[output] + fold.target_shift[output] } else { value + 0.0 }
    }

    /// `[row, output]` in the targets' units, for `[row, input]` as the fold scales them.
    pub fn predict(&self, parameters: &[f64], fold: &Fold, inputs: ArrayView2<f64>) -> Array2<f64> {
        let mut outputs = predict(&self.architecture, self.precision, parameters, inputs);
        outputs.indexed_iter_mut().for_each(|((_, output), value)| *value = self.unscale_output(fold, output, *value));
        outputs
    }
}
