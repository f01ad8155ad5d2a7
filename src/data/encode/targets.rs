//! Between regression targets and a network's outputs.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// An output y stands for `y * scale + shift`. Exported models hold this as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TargetScaling {
    pub shift: Vec<f64>,
    pub scale: Vec<f64>,
}

impl TargetScaling {
    /// A target as the network learns it.
    #[inline(always)]
    pub fn apply(&self, output: usize, target: f64) -> f64 {
        (target - self.shift[output]) / self.scale[output]
    }

    /// The distance between two outputs, in the units of their target.
    pub fn undo_distance(&self, output: usize, distance: f64) -> f64 {
        distance * self.scale[output]
    }

    /// An output in the units of its target.
    pub fn undo(&self, output: usize, value: f64) -> f64 {
        self.undo_distance(output, value) + self.shift[output]
    }

    /// For `[row, output]`.
    pub fn undo_all(&self, outputs: &mut Array2<f64>) {
        for ((_, output), value) in outputs.indexed_iter_mut() {
            *value = self.undo(output, *value);
        }
    }
}
