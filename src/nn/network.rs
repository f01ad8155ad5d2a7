//! The forward and backward passes of a pack of networks, a chunk of rows at a time.

use ndarray::{Array3, ArrayView3, Axis};

use super::activation::multiply;
use super::optimizer::PlainStep;
use super::{Activation, Architecture, Bias, DerivativeAt, Dropout, Output};
use crate::math::{Level, Product, Real, Start, Tensor, transpose};

/// Networks of one shape, one in each lane.
///
/// Products with the weights may skip zeros, because a run with a weight that is not finite has diverged in any case.
pub struct Network<T> {
    pub(super) level: Level,
    pub(super) layers: Vec<Dense<T>>,
    pub(super) output: Output,
    pub(super) bias: Bias,
    pub(super) derivative_at: DerivativeAt,
    /// Every change since the parameters were last found finite has kept them so.
    pub(super) is_known_finite: bool,
    /// `[1, row, 1]`: the input that a bias multiplies.
    ones: Array3<T>,
}

pub(super) struct Dense<T> {
    pub inputs: usize,
    pub units: usize,
    activation: Activation,
    /// `[input, unit, lane]`, with the biases as a last row.
    pub parameters: Tensor<T>,
    pub gradient: Tensor<T>,
    /// `[row, unit, lane]`, as are the next three.
    pub outputs: Tensor<T>,
    pub deltas: Tensor<T>,
    /// What the activation's `backward` needs, unless that is `outputs` as they stand.
    kept: Option<Tensor<T>>,
    mask: Option<Tensor<T>>,
    /// `[unit, input, 1]`, for a pack of one.
    transposed: Option<Tensor<T>>,
}

/// What `backward` does with the gradient of its rows.
pub enum Gradient<'a, T> {
    Replace,
    /// Continues the sums of the chunk before.
    Continue,
    /// Takes a plain SGD step with these negated rates, one row for each layer, and stores no gradient.
    Descend(&'a [Tensor<T>]),
}

impl<T: Real> Network<T> {
    /// Zero weights, with room for `rows` rows at a time.
    pub fn new(
        level: Level,
        architecture: &Architecture,
        derivative_at: DerivativeAt,
        has_dropout: bool,
        (rows, lanes): (usize, usize),
    ) -> Self {
        let layer = |(index, (inputs, units)): (usize, (usize, usize))| {
            let hidden = architecture.activations.get(index).copied();
            let activation = match (hidden, architecture.output) {
                (Some(activation), _) | (None, Output::Each(activation)) => activation,
                (None, Output::Softmax) => Activation::Linear,
            };
            let drops = has_dropout && hidden.is_some();
            let zeros = |rows| Tensor::zeros(level, rows, units, lanes);
            Dense {
                inputs,
                units,
                activation,
                parameters: zeros(inputs + 1),
                gradient: zeros(inputs + 1),
                outputs: zeros(rows),
                deltas: zeros(rows),
                kept: (drops || derivative_at == DerivativeAt::Output || activation.keeps_slopes())
                    .then(|| zeros(rows)),
                mask: drops.then(|| zeros(rows)),
                transposed: (lanes == 1 && index > 0).then(|| Tensor::zeros(level, units, inputs, 1)),
            }
        };
        let layers = architecture.shapes().enumerate().map(layer).collect();
        let ones = Array3::from_elem((1, rows, 1), T::from_f64(1.0));
        Self {
            level,
            layers,
            output: architecture.output,
            bias: architecture.bias,
            derivative_at,
            is_known_finite: false,
            ones,
        }
    }

    pub(super) fn last(&self) -> &Dense<T> {
        &self.layers[self.layers.len() - 1]
    }

    pub(super) fn last_mut(&mut self) -> &mut Dense<T> {
        self.layers.last_mut().expect("a network has a layer")
    }

    pub fn outputs(&self) -> &Tensor<T> {
        &self.last().outputs
    }

    /// Computes up to the last layer's sums. `inputs` is `[row, input, lane]`, with one lane if all share it.
    pub fn forward(&mut self, inputs: ArrayView3<T>, dropout: Option<&Dropout<T>>) {
        let (level, rows) = (self.level, inputs.dim().0);
        for index in 0..self.layers.len() {
            let (before, [layer, after @ ..]) = self.layers.split_at_mut(index) else { unreachable!() };
            let left = before.last().map_or(inputs.view(), |before| before.outputs.view(rows));
            let (right, biases) = layer.parameters.view(layer.inputs + 1).split_at(Axis(0), layer.inputs);
            let start = if self.bias == Bias::Absent { Start::Zero } else { Start::Row(biases) };
            Product { left, right, depth: layer.inputs, start, may_skip_zeros: true }
                .store(level, layer.outputs.view_mut(rows));
            if after.is_empty() {
                break;
            }
            layer.activate(level, rows, self.derivative_at);
            if let (Some(dropout), Some(mask)) = (dropout, &mut layer.mask) {
                dropout.draw(level, index, rows, layer.units, mask);
                multiply(level, layer.outputs.flat_mut(rows), mask.flat(rows));
            }
        }
    }

    /// Follows `seed_deltas`. `dropped` says whether `forward` had dropout.
    pub fn backward(&mut self, inputs: ArrayView3<T>, dropped: bool, gradient: Gradient<T>) {
        let (level, rows) = (self.level, inputs.dim().0);
        // A delta that is not finite must spoil some parameter even where all inputs are zero. A bias sees to that.
        let may_skip_zeros = self.bias == Bias::Learned;
        let (ones, mut is_finite) = (self.ones.view(), true);
        for index in (0..self.layers.len()).rev() {
            let (before, [layer, ..]) = self.layers.split_at_mut(index) else { unreachable!() };
            if let Some(before) = before.last_mut() {
                layer.send_deltas_back(level, rows, &mut before.deltas);
                if let Some(mask) = before.mask.as_ref().filter(|_| dropped) {
                    multiply(level, before.deltas.flat_mut(rows), mask.flat(rows));
                }
                before.through_activation(level, rows);
            }
            let mut seen = before.last().map_or(inputs.view(), |before| before.outputs.view(rows));
            seen.swap_axes(0, 1);
            let target = if let Gradient::Descend(_) = gradient { &mut layer.parameters } else { &mut layer.gradient };
            let (weights, biases) = target.view_mut(layer.inputs + 1).split_at(Axis(0), layer.inputs);
            let right = layer.deltas.view(rows);
            let start = || if let Gradient::Continue = gradient { Start::Result } else { Start::Zero };
            let of_weights = Product { left: seen.view(), right, depth: rows, start: start(), may_skip_zeros };
            let of_biases = (self.bias == Bias::Learned).then(|| Product {
                left: ones,
                right,
                depth: rows,
                start: start(),
                may_skip_zeros,
            });
            if let Gradient::Descend(steps) = gradient {
                is_finite &= of_weights.finish::<PlainStep>(level, weights, &steps[index]);
                is_finite &= of_biases.is_none_or(|product| product.finish::<PlainStep>(level, biases, &steps[index]));
            } else {
                of_weights.store(level, weights);
                if let Some(product) = of_biases {
                    product.store(level, biases);
                }
            }
        }
        if let Gradient::Descend(_) = gradient {
            self.is_known_finite &= is_finite;
        }
    }

    /// The rows of a layer's parameters that training changes.
    pub(super) fn learned_rows(&self, layer: usize) -> usize {
        self.layers[layer].inputs + usize::from(self.bias == Bias::Learned)
    }
}

impl<T: Real> Dense<T> {
    #[inline]
    pub fn activate(&mut self, level: Level, rows: usize, derivative_at: DerivativeAt) {
        let (activation, outputs) = (self.activation, self.outputs.flat_mut(rows));
        let Some(kept) = &mut self.kept else { return activation.apply(level, outputs, &mut []) };
        let kept = kept.flat_mut(rows);
        activation.apply(level, outputs, kept);
        // The misplaced derivative is that of a second application. The deltas are free until `backward`.
        let again = if activation.keeps_slopes() { self.deltas.flat_mut(rows) } else { &mut *kept };
        if derivative_at == DerivativeAt::Output || !activation.keeps_slopes() {
            again.copy_from_slice(outputs);
        }
        match (derivative_at, activation.keeps_slopes()) {
            (DerivativeAt::Input, _) => {}
            (DerivativeAt::Output, true) => activation.apply(level, self.deltas.flat_mut(rows), kept),
            (DerivativeAt::Output, false) => activation.apply(level, kept, &mut []),
        }
    }

    #[inline]
    pub fn through_activation(&mut self, level: Level, rows: usize) {
        let kept = self.kept.as_ref().unwrap_or(&self.outputs);
        self.activation.backward(level, self.deltas.flat_mut(rows), kept.flat(rows));
    }

    #[inline]
    fn send_deltas_back(&mut self, level: Level, rows: usize, to: &mut Tensor<T>) {
        let deltas = self.deltas.view(rows);
        if let Some(transposed) = &mut self.transposed {
            transpose(level, &self.parameters, self.inputs, self.units, transposed);
            let right = transposed.view(self.units);
            Product { left: deltas, right, depth: self.units, start: Start::Zero, may_skip_zeros: true }
                .store(level, to.view_mut(rows));
        } else {
            let mut right = self.parameters.view(self.inputs);
            right.swap_axes(0, 1);
            Product { left: deltas, right, depth: self.units, start: Start::Zero, may_skip_zeros: true }
                .store(level, to.view_mut(rows));
        }
    }
}
