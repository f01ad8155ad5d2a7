//! The end of a network: from the last layer's sums to outputs, losses and the first deltas.

use super::softmax::Extent;
use super::{Loss, Network, Output};
use crate::math::{Lanes, Real, Tensor, with_wide};

/// Both in the shape of the outputs.
pub struct Targets<T> {
    pub values: Tensor<T>,
    /// How much each value counts, unless all count once; 0 in the padding.
    pub weights: Option<Tensor<T>>,
}

impl<T: Real> Network<T> {
    fn extent(&self, rows: usize) -> Extent {
        Extent { level: self.level, rows, units: self.last().units }
    }

    /// What turns a sum of `losses` over the outputs into the loss of a row.
    pub fn output_share(&self, loss: Loss) -> f64 {
        let is_sum = loss == Loss::HalfSse || (loss == Loss::CrossEntropy && self.output == Output::Softmax);
        if is_sum { 1.0 } else { 1.0 / self.last().units as f64 }
    }

    /// Finishes `forward` when no loss is wanted.
    #[inline]
    pub fn activate_outputs(&mut self, rows: usize) {
        let (extent, output, derivative_at) = (self.extent(rows), self.output, self.derivative_at);
        match output {
            Output::Softmax => extent.softmax(&mut self.last_mut().outputs, None),
            Output::Each(_) => self.last_mut().activate(extent.level, rows, derivative_at),
        }
    }

    /// Finishes `forward`, and puts the unweighted loss of each output in `losses`.
    pub fn activate_with_losses(&mut self, rows: usize, loss: Loss, targets: &Targets<T>, losses: &mut Tensor<T>) {
        let (extent, level, targets) = (self.extent(rows), self.level, targets.values.flat(rows));
        match (loss, self.output) {
            (Loss::CrossEntropy, Output::Softmax) => {
                let last = self.last_mut();
                extent.softmax(&mut last.outputs, Some([losses, &mut last.deltas]));
                let losses = losses.flat_mut(rows);
                with_wide!(level, zero: T => {
                    for (losses, targets) in losses.chunks_exact_mut(zero.len()).zip(targets.chunks_exact(zero.len())) {
                        zero.if_below(zero.load(targets), zero.load(losses), zero).store(losses);
                    }
                });
            }
            (Loss::CrossEntropy, _) => {
                loss.values(level, self.last().outputs.flat(rows), targets, losses.flat_mut(rows));
                self.activate_outputs(rows);
            }
            _ => {
                self.activate_outputs(rows);
                loss.values(level, self.last().outputs.flat(rows), targets, losses.flat_mut(rows));
            }
        }
    }

    /// Starts `backward` with the derivatives of `scale` times the losses.
    #[inline]
    pub fn seed_deltas(&mut self, rows: usize, loss: Loss, targets: &Targets<T>, scale: T) {
        let (extent, output) = (self.extent(rows), self.output);
        let last = self.last_mut();
        let (operands, weights) = (
            [last.outputs.flat(rows), targets.values.flat(rows)],
            targets.weights.as_ref().map(|weights| weights.flat(rows)),
        );
        loss.slopes(extent.level, operands, weights, scale, last.deltas.flat_mut(rows));
        match (loss, output) {
            (Loss::CrossEntropy, _) => {}
            (_, Output::Softmax) => extent.softmax_backward(&mut last.deltas, &last.outputs),
            (_, Output::Each(_)) => last.through_activation(extent.level, rows),
        }
    }

    /// Sets `marks` to 1 for the class that each row is given, and to 0 for the others.
    pub fn mark_choices(&self, rows: usize, marks: &mut Tensor<T>) {
        self.extent(rows).mark_choices(self.outputs(), marks);
    }
}
