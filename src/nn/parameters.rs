//! Moves one run's numbers into and out of its lane, and looks at all parameters at once.

use super::Network;
use crate::math::{Lanes, Real, Tensor, with_vector};

/// Copies a layer's `[row, unit]` values from the front of `values` into a lane.
pub(super) fn put<T: Real>(tensor: &mut Tensor<T>, (rows, units): (usize, usize), lane: usize, values: &mut &[f64]) {
    let (lanes, row_len) = (tensor.lanes(), tensor.row_len());
    let values = values.split_off(..rows * units).expect("the values fit the architecture");
    for (row, values) in tensor.rows_mut(rows).chunks_exact_mut(row_len).zip(values.chunks_exact(units)) {
        for (unit, &value) in values.iter().enumerate() {
            row[unit * lanes + lane] = T::from_f64(value);
        }
    }
}

/// Appends a lane's `[row, unit]` values. Adding 0 drops the sign of a zero, which products need not agree on.
pub(super) fn take<T: Real>(tensor: &Tensor<T>, (rows, units): (usize, usize), lane: usize, values: &mut Vec<f64>) {
    let lanes = tensor.lanes();
    for row in tensor.rows(rows).chunks_exact(tensor.row_len()) {
        values.extend((0..units).map(|unit| row[unit * lanes + lane].to_f64() + 0.0));
    }
}

impl<T: Real> Network<T> {
    pub fn set_parameters(&mut self, lane: usize, mut values: &[f64]) {
        self.is_known_finite = false;
        for layer in &mut self.layers {
            put(&mut layer.parameters, (layer.inputs + 1, layer.units), lane, &mut values);
        }
    }

    /// Replaces the contents of `values`.
    pub fn get_parameters(&self, lane: usize, values: &mut Vec<f64>) {
        values.clear();
        for layer in &self.layers {
            take(&layer.parameters, (layer.inputs + 1, layer.units), lane, values);
        }
    }

    /// A quick proof that every lane's parameters are finite. Without it, some may not be.
    #[inline]
    pub fn is_surely_finite(&mut self) -> bool {
        if !self.is_known_finite {
            self.is_known_finite =
                self.layers.iter().all(|layer| layer.parameters.has_finite_sum(self.level, layer.inputs + 1));
        }
        self.is_known_finite
    }

    /// Tensors in the shape of each layer's parameters.
    pub fn zeros_like_parameters(&self) -> Vec<Tensor<T>> {
        let lanes = self.outputs().lanes();
        self.layers.iter().map(|layer| Tensor::zeros(self.level, layer.inputs + 1, layer.units, lanes)).collect()
    }

    /// Adds the gradient to `totals`, and leaves the sum in both.
    pub fn add_gradient(&mut self, totals: &mut [Tensor<T>]) {
        for (index, totals) in totals.iter_mut().enumerate() {
            let rows = self.learned_rows(index);
            for (total, value) in totals.rows_mut(rows).iter_mut().zip(self.layers[index].gradient.rows_mut(rows)) {
                *total += *value;
                *value = *total;
            }
        }
    }

    /// Each lane's norm of the whole gradient. Squares are summed down each unit first, which both arrangements of
    /// the lanes can do in registers.
    pub fn gradient_norms(&self, norms: &mut [f64]) {
        norms.fill(0.0);
        let lanes = norms.len();
        for (index, layer) in self.layers.iter().enumerate() {
            let (values, row_len) = (layer.gradient.rows(self.learned_rows(index)), layer.gradient.row_len());
            with_vector!(self.level, zero: T => {
                let (mut spilled, mut lane) = ([T::default(); 16], 0);
                for first in (0..row_len).step_by(zero.len()) {
                    let mut squares = zero;
                    for row in values.chunks_exact(row_len) {
                        let value = zero.load(&row[first..]);
                        squares = value.mul_add(value, squares);
                    }
                    squares.store(&mut spilled);
                    if lanes == 1 {
                        for square in &spilled[..zero.len().min(layer.units - first)] {
                            norms[0] += square.to_f64();
                        }
                    } else {
                        for (norm, square) in norms[lane..lane + zero.len()].iter_mut().zip(spilled) {
                            *norm += square.to_f64();
                        }
                        lane = if lane + zero.len() == lanes { 0 } else { lane + zero.len() };
                    }
                }
            });
        }
        norms.iter_mut().for_each(|norm| *norm = if norm.is_nan() { f64::INFINITY } else { norm.sqrt() });
    }
}
