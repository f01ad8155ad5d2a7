//! Activation functions, each beside its derivative.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::choice::choice;
use crate::math::elementary::{cos, exp_m1, relu, relu_backward, sigmoid, sin, softplus_excess, tanh};
use crate::math::{Extent, Lanes, Level, Real, Registers, Tensor, with_vector, with_wide};

/// `2 sqrt(2 / pi)`, since `(1 + tanh(u)) / 2 = sigmoid(2u)`.
const GELU_LINEAR: f64 = 1.595_769_121_605_730_7;
const GELU_CUBIC: f64 = 0.044_715 * GELU_LINEAR;
const LEAK: f64 = 0.01;

choice! {
    enum Activation by with_function { Linear, Sigmoid, Tanh, Relu, LeakyRelu, Elu, Silu, GeluTanh, Softplus, Square, Sin }
}

/// A function from a sum `z` to an output `a`.
trait Function {
    /// Whether the output does not tell the derivative.
    const NEEDS_INPUT: bool = false;
    /// Whether it takes a few instructions, and no exponential.
    const IS_CHEAP: bool = false;
    fn value<V: Registers>(z: V) -> V;
    /// `delta` times the derivative, given the output, or the input if it `NEEDS_INPUT`.
    fn backward<V: Registers>(delta: V, at: V) -> V;

    /// Whether it is made of pieces, between which its first or second derivative jumps.
    const HAS_KINK: bool = false;
    /// With a kink: the value and slope at `z` of the piece that PyTorch differentiates twice at `centre`.
    fn piece<V: Registers>(_z: V, _centre: V) -> [V; 2] {
        unreachable!("a smooth function has no pieces")
    }
}

/// `z`
struct Linear;

impl Function for Linear {
    const IS_CHEAP: bool = true;
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        z
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, _: V) -> V {
        delta
    }
}

/// `1 / (1 + exp(-z))`, with the derivative `a (1 - a)`.
struct Sigmoid;

impl Function for Sigmoid {
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        sigmoid(z)
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, a: V) -> V {
        delta * (a * (a.constant(1.0) - a))
    }
}

/// `tanh(z)`, with the derivative `1 - a^2`.
struct Tanh;

impl Function for Tanh {
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        tanh(z)
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, a: V) -> V {
        delta * a.mul_add(-a, a.constant(1.0))
    }
}

/// `max(z, 0)` (Nair and Hinton, 2010). The derivative at 0 is 0, as in PyTorch.
struct Relu;

impl Function for Relu {
    const IS_CHEAP: bool = true;
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        relu(z)
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, a: V) -> V {
        relu_backward(delta, a)
    }

    const HAS_KINK: bool = true;
    #[inline(always)]
    fn piece<V: Registers>(z: V, centre: V) -> [V; 2] {
        let slope = Self::backward(z.constant(1.0), centre);
        [z * slope, slope]
    }
}

/// `z` above 0, and else `0.01 z` (Maas, Hannun and Ng, 2013).
struct LeakyRelu;

impl Function for LeakyRelu {
    const IS_CHEAP: bool = true;
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        if_positive(z, z, z * z.constant(LEAK))
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, a: V) -> V {
        if_positive(a, delta, delta * a.constant(LEAK))
    }

    const HAS_KINK: bool = true;
    #[inline(always)]
    fn piece<V: Registers>(z: V, centre: V) -> [V; 2] {
        let slope = Self::backward(z.constant(1.0), centre);
        [z * slope, slope]
    }
}

/// `z` above 0, and else `exp(z) - 1`, with the derivative `a + 1` (Clevert, Unterthiner and Hochreiter, 2016).
struct Elu;

impl Function for Elu {
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        z.if_below(z.constant(0.0), exp_m1(z), z)
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, a: V) -> V {
        if_positive(a, delta, delta.mul_add(a, delta))
    }

    const HAS_KINK: bool = true;
    #[inline(always)]
    fn piece<V: Registers>(z: V, centre: V) -> [V; 2] {
        let (zero, one) = (z.constant(0.0), z.constant(1.0));
        let curved = exp_m1(z.at_most(one));
        [centre.if_below(zero, curved, z), centre.if_below(zero, curved + one, one)]
    }
}

/// `z sigmoid(z)` (Elfwing, Uchibe and Doya, 2018).
struct Silu;

impl Function for Silu {
    const NEEDS_INPUT: bool = true;
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        z * sigmoid(z)
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, z: V) -> V {
        delta * gated_slope(z, sigmoid(z))
    }
}

/// `z (1 + tanh(sqrt(2 / pi) (z + 0.044715 z^3))) / 2` (Hendrycks and Gimpel, 2016).
struct GeluTanh;

impl Function for GeluTanh {
    const NEEDS_INPUT: bool = true;
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        z * gelu_gate(z)
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, z: V) -> V {
        delta * gated_slope(z * gelu_polynomial(z, 3.0), gelu_gate(z))
    }
}

/// `ln(1 + exp(z))`, with the derivative `sigmoid(z)`. Unlike in PyTorch, no threshold turns it into `z`.
struct Softplus;

impl Function for Softplus {
    const NEEDS_INPUT: bool = true;
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        relu(z) + softplus_excess(z)
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, z: V) -> V {
        delta * sigmoid(z)
    }
}

/// `z^2`
struct Square;

impl Function for Square {
    const NEEDS_INPUT: bool = true;
    const IS_CHEAP: bool = true;
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        z * z
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, z: V) -> V {
        delta * (z + z)
    }
}

/// `sin(z)` (Sitzmann and others, 2020), whose frequency is the layer's scale.
struct Sin;

impl Function for Sin {
    const NEEDS_INPUT: bool = true;
    #[inline(always)]
    fn value<V: Registers>(z: V) -> V {
        sin(z)
    }
    #[inline(always)]
    fn backward<V: Registers>(delta: V, z: V) -> V {
        delta * cos(z)
    }
}

#[inline(always)]
fn if_positive<V: Lanes>(value: V, yes: V, no: V) -> V {
    value.constant(0.0).if_below(value, yes, no)
}

/// The derivative of `z * gate`, where `gate = sigmoid(u)` and `growth = z * du/dz`.
#[inline(always)]
fn gated_slope<V: Lanes>(growth: V, gate: V) -> V {
    (gate * (gate.constant(1.0) - gate)).mul_add(growth, gate)
}

#[inline(always)]
fn gelu_polynomial<V: Lanes>(z: V, cubic_weight: f64) -> V {
    (z * z).mul_add(z.constant(cubic_weight * GELU_CUBIC), z.constant(GELU_LINEAR))
}

#[inline(always)]
fn gelu_gate<V: Registers>(z: V) -> V {
    sigmoid(z * gelu_polynomial(z, 1.0))
}

impl Activation {
    pub(super) fn is_cheap(self) -> bool {
        with_function!(self, F => F::IS_CHEAP)
    }

    /// Whether `apply` needs room for slopes, which `backward` then takes in place of the outputs.
    pub(super) fn keeps_slopes(self) -> bool {
        with_function!(self, F => F::NEEDS_INPUT)
    }

    pub(super) fn has_kink(self) -> bool {
        with_function!(self, F => F::HAS_KINK)
    }

    /// Applies to each value the piece of a function with a kink that its centre is on, and gives the slopes.
    pub(super) fn apply_piece(self, level: Level, centres: &[f64], values: &mut [f64], slopes: &mut [f64]) {
        with_function!(self, F => if F::HAS_KINK {
            with_wide!(level, zero: f64 => {
                let results = values.chunks_exact_mut(zero.len()).zip(slopes.chunks_exact_mut(zero.len()));
                for ((values, slopes), centres) in results.zip(centres.chunks_exact(zero.len())) {
                    let [value, slope] = F::piece(zero.load(values), zero.load(centres));
                    value.store(values);
                    slope.store(slopes);
                }
            })
        })
    }

    #[inline(always)]
    pub(super) fn apply<T: Real>(self, level: Level, values: &mut [T], slopes: &mut [T]) {
        if self != Self::Linear {
            with_function!(self, F => apply::<T, F>(level, values, slopes));
        }
    }

    #[inline(always)]
    pub(super) fn backward<T: Real>(self, level: Level, rows: usize, deltas: &mut Tensor<T>, kept: &Tensor<T>) {
        if self != Self::Linear {
            with_function!(self, F => if F::NEEDS_INPUT {
                deltas.multiply(level, rows, kept);
            } else {
                backward::<T, F>(level, deltas.flat_mut(rows), kept.flat(rows));
            });
        }
    }

    /// As `backward` after a layer of one unit has sent back the products of its `deltas` and `weights`. For runs
    /// across lanes, and an activation that keeps no slopes.
    #[expect(
        clippy::redundant_closure,
        reason = "only a closure can be told to inline, and so keep the target features"
    )]
    pub(super) fn backward_from_one_unit<T: Real>(
        self,
        extent: Extent,
        [deltas, weights, outputs]: [&[T]; 3],
        own_deltas: &mut [T],
    ) {
        with_function!(self, F => if F::NEEDS_INPUT {
            unreachable!("its outputs do not tell its slopes")
        } else {
            with_vector!(extent.level, zero: T => {
                let operands = [deltas, weights, outputs];
                extent.outer_product(zero, operands, own_deltas, #[inline(always)] |delta, a| F::backward(delta, a));
            })
        })
    }
}

/// A slope that needs the input is computed along with the value, since they share most of their work.
fn apply<T: Real, F: Function>(level: Level, values: &mut [T], slopes: &mut [T]) {
    with_wide!(level, zero: T => if F::NEEDS_INPUT {
        for (values, slopes) in values.chunks_exact_mut(zero.len()).zip(slopes.chunks_exact_mut(zero.len())) {
            let z = zero.load(values);
            F::value(z).store(values);
            F::backward(zero.constant(1.0), z).store(slopes);
        }
    } else {
        for values in values.chunks_exact_mut(zero.len()) {
            F::value(zero.load(values)).store(values);
        }
    })
}

fn backward<T: Real, F: Function>(level: Level, deltas: &mut [T], outputs: &[T]) {
    with_wide!(level, zero: T => {
        for (deltas, outputs) in deltas.chunks_exact_mut(zero.len()).zip(outputs.chunks_exact(zero.len())) {
            F::backward(zero.load(deltas), zero.load(outputs)).store(deltas);
        }
    })
}

/// Where derivatives are evaluated. `Output` is a mistake that some tutorials make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DerivativeAt {
    Input,
    Output,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(activation: Activation, value: f64) -> f64 {
        let mut values = [value; 32];
        activation.apply(Level::available()[0], &mut values, &mut [0.0; 32]);
        values[0]
    }

    #[test]
    fn extreme_inputs_keep_their_meaning() {
        assert_eq!(apply(Activation::Sigmoid, -1000.0), 0.0);
        assert_eq!(apply(Activation::Sigmoid, 1000.0), 1.0);
        assert_eq!(apply(Activation::Tanh, 1e-20), 1e-20);
        assert_eq!(apply(Activation::Softplus, 1000.0), 1000.0);
        for name in Activation::VARIANTS {
            assert!(apply(name.parse().unwrap(), f64::NAN).is_nan(), "{name} hides a NaN");
        }
    }
}
