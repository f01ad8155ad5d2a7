//! Activation functions, each beside its derivative.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use crate::math::elementary::{exp_m1, sigmoid, softplus_excess, tanh};
use crate::math::{Lanes, Level, Real, Registers, with_wide};

/// `2 sqrt(2 / pi)`, since `(1 + tanh(u)) / 2 = sigmoid(2u)`.
const GELU_LINEAR: f64 = 1.595_769_121_605_730_7;
const GELU_CUBIC: f64 = 0.044_715 * GELU_LINEAR;
const LEAK: f64 = 0.01;

/// Each entry gives a function of `z` and its derivative. Where the output `a` tells the derivative, the entry gives
/// `delta` times that; otherwise it gives the slope at `z`, which is computed along with the function and kept.
macro_rules! activations {
    (
        by_output: { $($name:ident: |$z:ident| $value:expr, |$delta:ident, $a:ident| $backward:expr;)* }
        by_input: { $($other:ident: |$input:ident| $other_value:expr, $slope:expr;)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum Activation {
            Linear,
            $($name,)*
            $($other,)*
        }

        impl Activation {
            /// Whether `apply` needs room for slopes, which `backward` then takes in place of the outputs.
            pub(super) fn keeps_slopes(self) -> bool {
                matches!(self, $(Self::$other)|*)
            }

            pub(super) fn apply<T: Real>(self, level: Level, values: &mut [T], slopes: &mut [T]) {
                match self {
                    Self::Linear => {}
                    $(Self::$name => with_wide!(level, zero: T => for values in values.chunks_exact_mut(zero.len()) {
                        let $z = zero.load(values);
                        $value.store(values);
                    }),)*
                    $(Self::$other => with_wide!(level, zero: T => {
                        for (values, slopes) in values.chunks_exact_mut(zero.len()).zip(slopes.chunks_exact_mut(zero.len())) {
                            let $input = zero.load(values);
                            $other_value.store(values);
                            $slope.store(slopes);
                        }
                    }),)*
                }
            }

            pub(super) fn backward<T: Real>(self, level: Level, deltas: &mut [T], kept: &[T]) {
                match self {
                    Self::Linear => {}
                    $(Self::$name => with_wide!(level, zero: T => {
                        for (deltas, outputs) in deltas.chunks_exact_mut(zero.len()).zip(kept.chunks_exact(zero.len())) {
                            let ($delta, $a) = (zero.load(deltas), zero.load(outputs));
                            $backward.store(deltas);
                        }
                    }),)*
                    $(Self::$other)|* => multiply(level, deltas, kept),
                }
            }
        }
    };
}

activations! {
    by_output: {
        Sigmoid: |z| sigmoid(z),
            |delta, a| delta * (a * (a.constant(1.0) - a));
        Tanh: |z| tanh(z),
            |delta, a| delta * a.mul_add(-a, a.constant(1.0));
        Relu: |z| z.at_least(z.constant(0.0)),
            |delta, a| if_positive(a, delta, a.constant(0.0));
        LeakyRelu: |z| if_positive(z, z, z * z.constant(LEAK)),
            |delta, a| if_positive(a, delta, delta * a.constant(LEAK));
        Elu: |z| z.if_below(z.constant(0.0), exp_m1(z), z),
            |delta, a| if_positive(a, delta, delta.mul_add(a, delta));
    }
    by_input: {
        Silu: |z| z * sigmoid(z),
            gated_slope(z, sigmoid(z));
        GeluTanh: |z| z * gelu_gate(z),
            gated_slope(z * gelu_polynomial(z, 3.0), gelu_gate(z));
        Softplus: |z| z.at_least(z.constant(0.0)) + softplus_excess(z),
            sigmoid(z);
    }
}

pub(super) fn multiply<T: Real>(level: Level, values: &mut [T], factors: &[T]) {
    with_wide!(level, zero: T => {
        for (values, factors) in values.chunks_exact_mut(zero.len()).zip(factors.chunks_exact(zero.len())) {
            (zero.load(values) * zero.load(factors)).store(values);
        }
    })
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

/// Where derivatives are evaluated. `Output` is a mistake that some tutorials make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantNames)]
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
