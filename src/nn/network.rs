//! The forward and backward passes of a pack of networks, a chunk of rows at a time.

use ndarray::{ArrayView3, Axis, ShapeBuilder};

use super::optimizer::PlainStep;
use super::{Activation, Architecture, Bias, DerivativeAt, Dropout, Output};
use crate::math::{Lanes, Level, Product, Real, Start, Tensor, transpose, with_wide};

/// Networks of one shape, one in each lane.
pub struct Network<T> {
    pub(super) level: Level,
    pub(super) layers: Vec<Dense<T>>,
    pub(super) output: Output,
    pub(super) bias: Bias,
    pub(super) derivative_at: DerivativeAt,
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
    /// Where the activation's derivative is evaluated, unless that is `outputs`.
    points: Option<Tensor<T>>,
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
                points: (drops || derivative_at == DerivativeAt::Output || !activation.reads_output())
                    .then(|| zeros(rows)),
                mask: drops.then(|| zeros(rows)),
                transposed: (lanes == 1 && index > 0).then(|| Tensor::zeros(level, units, inputs, 1)),
            }
        };
        let layers = architecture.shapes().enumerate().map(layer).collect();
        Self { level, layers, output: architecture.output, bias: architecture.bias, derivative_at }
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
            Product { left, right, depth: layer.inputs, start }.store(level, layer.outputs.view_mut(rows));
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
        let one = [T::from_f64(1.0)];
        let ones = ArrayView3::from_shape((1, rows, 1).strides((0, 0, 0)), &one).expect("no stride leaves the value");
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
            let sum = |left, result| {
                let start = if let Gradient::Continue = gradient { Start::Result } else { Start::Zero };
                let product = Product { left, right, depth: rows, start };
                match gradient {
                    Gradient::Descend(rates) => product.finish::<PlainStep>(level, result, rates[index].view(1)),
                    _ => product.store(level, result),
                }
            };
            sum(seen.view(), weights);
            if self.bias == Bias::Learned {
                sum(ones.view(), biases);
            }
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
        let outputs = self.outputs.flat_mut(rows);
        let Some(points) = &mut self.points else { return self.activation.apply(level, outputs) };
        let points = points.flat_mut(rows);
        let (misplaced, reads_output) = (derivative_at == DerivativeAt::Output, self.activation.reads_output());
        if !misplaced && !reads_output {
            points.copy_from_slice(outputs);
        }
        self.activation.apply(level, outputs);
        if misplaced || reads_output {
            points.copy_from_slice(outputs);
        }
        if misplaced && reads_output {
            self.activation.apply(level, points);
        }
    }

    #[inline]
    pub fn through_activation(&mut self, level: Level, rows: usize) {
        let points = self.points.as_ref().unwrap_or(&self.outputs);
        self.activation.backward(level, self.deltas.flat_mut(rows), points.flat(rows));
    }

    #[inline]
    fn send_deltas_back(&mut self, level: Level, rows: usize, to: &mut Tensor<T>) {
        let deltas = self.deltas.view(rows);
        if let Some(transposed) = &mut self.transposed {
            transpose(level, &self.parameters, self.inputs, self.units, transposed);
            let right = transposed.view(self.units);
            Product { left: deltas, right, depth: self.units, start: Start::Zero }.store(level, to.view_mut(rows));
        } else {
            let mut right = self.parameters.view(self.inputs);
            right.swap_axes(0, 1);
            Product { left: deltas, right, depth: self.units, start: Start::Zero }.store(level, to.view_mut(rows));
        }
    }
}

fn multiply<T: Real>(level: Level, values: &mut [T], factors: &[T]) {
    with_wide!(level, zero: T => {
        for (values, factors) in values.chunks_exact_mut(zero.len()).zip(factors.chunks_exact(zero.len())) {
            (zero.load(values) * zero.load(factors)).store(values);
        }
    })
}
