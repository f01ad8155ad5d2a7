//! The fully connected layer.

use serde::{Deserialize, Serialize};

use super::module::{Frame, Inputs, Module, Pass, Setup, Work};
use super::parameter::{Form, Initial, Parameter, Place, Usage};
use super::tensors::Gradient;
use crate::math::{Entries, Extent, Factor, Finish, Level, Product, Real, Start, Tensor};
use crate::nn::Activation;

pub const WEIGHT: &str = "weight";
pub const BIAS: &str = "bias";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bias {
    Learned,
    Frozen,
    Absent,
}

/// `x W + b`. Its parameters are a row of weights for each input, and then a row of biases.
///
/// Products with the weights may skip zeros, because a run with a weight that is not finite has diverged in any case.
#[derive(Clone, Copy)]
pub struct Dense {
    pub bias: Bias,
    /// Whether a `Residual` has already sent deltas back around it.
    pub is_bypassed: bool,
}

/// What it can do to sums that are still in registers. The activation must keep nothing but its outputs.
impl Dense {
    #[inline(always)]
    pub fn fuses_forward<T>(self, activation: Activation, place: &Place, inputs: Inputs<T>) -> bool {
        activation == Activation::Relu && (place.number > 0 || matches!(inputs, Inputs::Dense(_)))
    }

    #[inline(always)]
    pub fn fuses_backward(self, activation: Activation, place: &Place, setup: &Setup) -> bool {
        activation == Activation::Relu || self.is_outer_product(place, setup)
    }

    /// Whether each delta that it sends back is a single product, with runs across the lanes.
    #[inline(always)]
    fn is_outer_product(self, place: &Place, setup: &Setup) -> bool {
        place.units == 1 && setup.lanes > 1 && !self.is_bypassed
    }
}

impl Module for Dense {
    fn parameters(self, place: Place) -> Vec<Parameter> {
        let parameter = |name, form, usage, initial| Parameter { name, torch_name: name, place, form, usage, initial };
        let biases = match self.bias {
            Bias::Learned => parameter(BIAS, Form::Vector, Usage::Learned, Initial::Biases),
            Bias::Frozen => parameter(BIAS, Form::Vector, Usage::NotLearned, Initial::Biases),
            Bias::Absent => parameter(BIAS, Form::Vector, Usage::Absent, Initial::Constant(0.0)),
        };
        vec![parameter(WEIGHT, Form::Matrix, Usage::Learned, Initial::Weights), biases]
    }

    fn work(self, place: Place) -> Work {
        Work::Product { terms: place.inputs + 1 }
    }

    fn scratch<T: Real>(self, place: Place, setup: Setup, _: bool) -> Vec<Tensor<T>> {
        if place.number == 0 {
            return Vec::new();
        }
        Vec::from_iter(Tensor::room_to_transpose(setup.level, place.inputs, place.units, setup.lanes))
    }

    #[inline(always)]
    fn forward<T: Real>(self, frame: Frame<T>) {
        let (&Pass { rows, threads, .. }, level, inputs) = (frame.pass, frame.setup.level, frame.place.inputs);
        let left = match (frame.before, frame.pass.inputs) {
            (Some(before), _) => &before.values,
            (None, Inputs::Dense(inputs)) => inputs,
            (None, Inputs::Entries(entries)) => {
                return look_up(level, entries, frame.parameters.values(), inputs, &mut frame.signal.values);
            }
        };
        let parameters = frame.parameters.values();
        let start = if self.bias == Bias::Absent { Start::Zero } else { Start::Row(parameters.row(inputs)) };
        let finish = if frame.fused.is_some() { Finish::Relu } else { Finish::Store };
        let (left, right) = (Factor::Plain(left), Factor::Plain(parameters));
        let product = Product { left, right, depth: inputs, start, may_skip_zeros: true, threads };
        product.finish(level, &mut frame.signal.values, 0..rows, finish);
    }

    #[inline(always)]
    fn backward<T: Real>(self, frame: Frame<T>, gradient: Gradient) {
        let (&Pass { rows, threads, .. }, level) = (frame.pass, frame.setup.level);
        let Place { inputs, units, .. } = *frame.place;
        let deltas = Factor::Plain(&frame.signal.deltas);
        let mut seen = frame.pass.inputs;
        if let Some(before) = frame.before {
            if let Some(activation) = frame.fused.filter(|_| self.is_outer_product(frame.place, frame.setup)) {
                let extent = Extent::of(level, &before.values, rows, inputs);
                let operands =
                    [frame.signal.deltas.rows(rows), frame.parameters.values().rows(inputs), before.values.rows(rows)];
                activation.backward_from_one_unit(extent, operands, before.deltas.rows_mut(rows));
            } else {
                let right = frame.parameters.values().transposed_factor(
                    level,
                    inputs,
                    units,
                    frame.scratch.first_mut(),
                    threads,
                );
                let start = if self.is_bypassed { Start::Result } else { Start::Zero };
                let finish =
                    if frame.fused.is_some() { Finish::ReluBackward(before.values.rows(rows)) } else { Finish::Store };
                let product = Product { left: deltas, right, depth: units, start, may_skip_zeros: true, threads };
                product.finish(level, &mut before.deltas, 0..rows, finish);
            }
            seen = Inputs::Dense(&before.values);
        }
        match seen {
            Inputs::Dense(seen) => {
                let left = Factor::Transposed(seen);
                // A delta that is not finite must spoil some parameter even where all inputs are zero. A bias sees to
                // that.
                let may_skip_zeros = self.bias == Bias::Learned;
                let product = Product { left, right: deltas, depth: rows, start: Start::Zero, may_skip_zeros, threads };
                frame.parameters.learn(level, 0..inputs, product, gradient);
            }
            Inputs::Entries(entries) => frame.parameters.learn_entries(level, entries, &frame.signal.deltas, gradient),
        }
        if self.bias == Bias::Learned {
            frame.parameters.learn_sum(level, inputs, frame.ones, &frame.signal.deltas, rows, gradient);
        }
    }
}

/// `x W + b` as a sum of the rows of `W` that the entries name. Absent biases are zeros.
#[inline(never)]
fn look_up<T: Real>(level: Level, entries: Entries<T>, parameters: &Tensor<T>, inputs: usize, sums: &mut Tensor<T>) {
    let biases = parameters.row(inputs);
    sums.rows_mut(entries.rows).chunks_exact_mut(biases.len()).for_each(|sums| sums.copy_from_slice(biases));
    entries.add_product(level, parameters, inputs, sums);
}
