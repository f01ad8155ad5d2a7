//! The optimizers' formulas.

use super::rule::{LaneKnobs, UpdateRule, flush};
use crate::math::Registers;
use crate::nn::Knob::{self, Beta1, Beta2, ClipNorm, Epsilon, Momentum, Rho, WeightDecay};
use crate::nn::Knobs;
use crate::nn::choice::choice;

choice! {
    enum Optimizer by with_rule { Sgd, Adam, Adamw, Rmsprop, Adagrad }
}

/// `m = momentum m + g`, `w -= rate m`; with Nesterov, `w -= rate (g + momentum m)` (Sutskever and others, 2013).
/// Unlike in Keras, the rate stays outside of `m`.
pub struct Sgd;

impl UpdateRule<1> for Sgd {
    const KNOBS: &[Knob] = &[Momentum, WeightDecay];

    fn is_plain(knobs: &Knobs) -> bool {
        !knobs.is_on(Momentum)
    }

    #[inline(always)]
    fn direction<V: Registers>(g: V, [m]: &mut [V; 1], knobs: &LaneKnobs<V>) -> V {
        *m = flush(knobs.get(Momentum).mul_add(*m, g));
        if knobs.nesterov { knobs.get(Momentum).mul_add(*m, g) } else { *m }
    }
}

/// `m = beta1 m + (1 - beta1) g`, `v = beta2 v + (1 - beta2) g^2`,
/// `w -= rate (m / (1 - beta1^t)) / (sqrt(v / (1 - beta2^t)) + epsilon)` (Kingma and Ba, 2015).
pub struct Adam;

impl UpdateRule<2> for Adam {
    const KNOBS: &[Knob] = &[Beta1, Beta2, Epsilon, WeightDecay];
    const CORRECTS_BIAS: bool = true;

    #[inline(always)]
    fn direction<V: Registers>(g: V, [m, v]: &mut [V; 2], knobs: &LaneKnobs<V>) -> V {
        *m = knobs.moving_average(Beta1, *m, g);
        *v = knobs.moving_average(Beta2, *v, g * g);
        *m / (v.sqrt() + knobs.get(Epsilon))
    }
}

/// Adam after `w *= 1 - rate weight_decay`, with no decay in `g` (Loshchilov and Hutter, 2019).
pub struct Adamw;

impl UpdateRule<2> for Adamw {
    const KNOBS: &[Knob] = &[Beta1, Beta2, Epsilon, WeightDecay];
    const DEFAULTS: &[(Knob, f64)] = &[(WeightDecay, 0.01)];
    const DECOUPLES_DECAY: bool = true;
    const CORRECTS_BIAS: bool = true;

    #[inline(always)]
    fn direction<V: Registers>(g: V, moments: &mut [V; 2], knobs: &LaneKnobs<V>) -> V {
        Adam::direction(g, moments, knobs)
    }
}

/// `v = rho v + (1 - rho) g^2`, `w -= rate g / (sqrt(v) + epsilon)` (Tieleman and Hinton, 2012). TensorFlow has epsilon
/// under the root.
pub struct Rmsprop;

impl UpdateRule<1> for Rmsprop {
    const KNOBS: &[Knob] = &[Rho, Epsilon, WeightDecay];

    #[inline(always)]
    fn direction<V: Registers>(g: V, [v]: &mut [V; 1], knobs: &LaneKnobs<V>) -> V {
        *v = knobs.moving_average(Rho, *v, g * g);
        g / (v.sqrt() + knobs.get(Epsilon))
    }
}

/// `v += g^2`, `w -= rate g / (sqrt(v) + epsilon)` (Duchi, Hazan and Singer, 2011).
pub struct Adagrad;

impl UpdateRule<1> for Adagrad {
    const KNOBS: &[Knob] = &[Epsilon, WeightDecay];
    const DEFAULTS: &[(Knob, f64)] = &[(Epsilon, 1e-10)];

    #[inline(always)]
    fn direction<V: Registers>(g: V, [v]: &mut [V; 1], knobs: &LaneKnobs<V>) -> V {
        *v = flush(*v + g * g);
        g / (v.sqrt() + knobs.get(Epsilon))
    }
}

/// `w -= rate g`, which stands in for a rule that `is_plain`.
pub struct Plain;

impl UpdateRule<0> for Plain {
    const KNOBS: &[Knob] = &[WeightDecay];

    #[inline(always)]
    fn direction<V: Registers>(g: V, _: &mut [V; 0], _: &LaneKnobs<V>) -> V {
        g
    }
}

impl Optimizer {
    /// The knobs that it reads, beside the rate.
    pub fn knobs(self) -> &'static [Knob] {
        with_rule!(self, R => R::KNOBS)
    }

    pub fn own_default(self, knob: Knob) -> Option<f64> {
        with_rule!(self, R => R::DEFAULTS).iter().find(|entry| entry.0 == knob).map(|entry| entry.1)
    }

    /// How many numbers it keeps for each parameter.
    pub fn moment_count(self, knobs: &Knobs) -> usize {
        fn count<const MOMENTS: usize, R: UpdateRule<MOMENTS>>(knobs: &Knobs) -> usize {
            if R::is_plain(knobs) { 0 } else { MOMENTS }
        }
        with_rule!(self, R => count::<_, R>(knobs))
    }

    pub(super) fn is_plain(self, knobs: &Knobs) -> bool {
        with_rule!(self, R => R::is_plain(knobs))
    }

    /// Whether a step is so simple that the backward pass can take it, and store no gradient.
    pub fn is_fused(self, knobs: &Knobs) -> bool {
        self.is_plain(knobs) && !knobs.is_on(WeightDecay) && !knobs.is_on(ClipNorm)
    }
}
