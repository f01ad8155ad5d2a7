//! The loop that applies an `UpdateRule` to a layer's parameters.

use super::rule::{LaneHyperparameters, UpdateRule};
use crate::math::{self, Level, Real, Registers, with_simd};
use crate::nn::Hyperparameter;

/// What the loop over a layer's parameters reads.
pub struct Coefficients<T> {
    /// As in `LaneHyperparameters`; empty for a hyperparameter that the rule does not read.
    pub values: [Vec<T>; Hyperparameter::COUNT],
    pub complements: [Vec<T>; Hyperparameter::COUNT],
    pub nesterov: bool,
    pub decays: bool,
    /// The gradient's factors; empty without clipping.
    pub clips: Vec<T>,
    /// The negated rates.
    pub steps: Vec<T>,
    /// The parameters' factors under decoupled decay.
    pub shrinks: Vec<T>,
}

impl<T: Real> Coefficients<T> {
    /// Those that `R` reads, for the register that starts at `lane`.
    #[inline(always)]
    pub fn of_lanes<V: Registers<Real = T>, const MOMENTS: usize, R: UpdateRule<MOMENTS>>(
        &self,
        zero: V,
        lane: usize,
    ) -> LaneHyperparameters<V> {
        let mut of_lanes = LaneHyperparameters { values: [zero; _], complements: [zero; _], nesterov: self.nesterov };
        for &hyperparameter in R::HYPERPARAMETERS {
            let index = hyperparameter as usize;
            of_lanes.values[index] = zero.load(&self.values[index][lane..]);
            of_lanes.complements[index] = zero.load(&self.complements[index][lane..]);
        }
        of_lanes
    }

    #[inline(always)]
    pub fn set_steps(&mut self, level: Level, rates: &[f64], factors: impl Iterator<Item = f64>) {
        with_simd!(level, _simd => for ((step, rate), factor) in self.steps.iter_mut().zip(rates).zip(factors) {
            *step = T::from_f64(-rate * factor);
        })
    }

    #[inline(always)]
    pub fn set_shrinks(&mut self, level: Level, rates: &[f64], decays: &[f64]) {
        with_simd!(level, _simd => for ((shrink, rate), decay) in self.shrinks.iter_mut().zip(rates).zip(decays) {
            *shrink = T::from_f64(1.0 - rate * decay);
        })
    }
}

/// Updates some rows of parameters, one register of lanes at a time.
#[inline(always)]
pub fn descend<V: Registers, const MOMENTS: usize, R: UpdateRule<MOMENTS>>(
    zero: V,
    coefficients: &Coefficients<V::Real>,
    weights: &mut [V::Real],
    gradient: &[V::Real],
    mut moments: [&mut [V::Real]; MOMENTS],
) {
    let Coefficients { clips, steps, shrinks, .. } = coefficients;
    let decays = coefficients.decays;
    // Equal lengths leave one test of the bounds in the inner loop.
    let gradient = &gradient[..weights.len()];
    for moment in &mut moments {
        *moment = &mut std::mem::take(moment)[..weights.len()];
    }
    for lane in (0..steps.len()).step_by(V::LEN) {
        let hyperparameters = coefficients.of_lanes::<V, MOMENTS, R>(zero, lane);
        let step = zero.load(&steps[lane..]);
        let clip = if clips.is_empty() { None } else { Some(zero.load(&clips[lane..])) };
        let shrink = if R::DECOUPLES_DECAY { zero.load(&shrinks[lane..]) } else { zero };
        let mut at = lane;
        while at + V::LEN <= weights.len() {
            let end = at + V::LEN;
            let mut weight = zero.load(&weights[at..end]);
            let mut g = zero.load(&gradient[at..end]);
            if let Some(clip) = clip {
                g = g * clip;
            }
            if decays && R::DECOUPLES_DECAY {
                weight = weight * shrink;
            } else if decays {
                g = weight.mul_add(hyperparameters.get(Hyperparameter::WeightDecay), g);
            }
            let mut state = [zero; MOMENTS];
            for (state, moment) in state.iter_mut().zip(&moments) {
                *state = zero.load(&moment[at..end]);
            }
            math::step(R::direction(g, &mut state, &hyperparameters), weight, step).store(&mut weights[at..end]);
            for (state, moment) in state.iter().zip(&mut moments) {
                state.store(&mut moment[at..end]);
            }
            at += steps.len();
        }
    }
}
