//! Layer, RMS and batch normalisation, as PyTorch's `LayerNorm`, `RMSNorm` and `BatchNorm1d`.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::module::{Frame, Module, Setup, Work};
use super::parameter::{Form, Initial, Parameter, Place, Usage};
use super::tensors::Gradient;
use crate::math::{AcrossUnits, DownRows, Extent, Lanes, Real, Reduce, Registers, Tensor, with_vector};

pub const GAIN: &str = "gain";
pub const SHIFT: &str = "shift";

/// Added to the variance.
pub const NORM_EPSILON: f64 = 1e-5;
/// A batch's share in the running statistics.
const MOMENTUM: f64 = 0.1;

/// The rows of the parameters.
const GAINS: usize = 0;
const SHIFTS: usize = 1;
const RUNNING_MEANS: usize = 2;
const RUNNING_VARIANCES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Norm {
    /// Over the units of a row (Ba, Kiros and Hinton, 2016).
    Layer,
    /// The same, with no mean and no shift (Zhang and Sennrich, 2019).
    Rms,
    /// Over the rows of a batch, which must be one pass; outside training, by running statistics (Ioffe and Szegedy,
    /// 2015).
    Batch,
}

/// `gain n + shift`, where `n = (z - mean) / sqrt(variance + epsilon)`.
#[derive(Clone, Copy)]
pub struct Normalize(pub Norm);

impl Module for Normalize {
    fn parameters(self, place: Place) -> Vec<Parameter> {
        let parameter = |name, torch_name, usage, value| Parameter {
            name,
            torch_name,
            place,
            form: Form::Vector,
            usage,
            initial: Initial::Constant(value),
        };
        let mut parameters = vec![parameter(GAIN, "weight", Usage::Learned, 1.0)];
        if self.0 != Norm::Rms {
            parameters.push(parameter(SHIFT, "bias", Usage::Learned, 0.0));
        }
        if self.0 == Norm::Batch {
            parameters.push(parameter("running_mean", "running_mean", Usage::Statistic, 0.0));
            parameters.push(parameter("running_var", "running_var", Usage::Statistic, 1.0));
        }
        parameters
    }

    fn work(self, _: Place) -> Work {
        Work::Elementwise { is_cheap: false }
    }

    /// `n`, the means, the factors `1 / sqrt(variance + epsilon)`, and two means for the backward pass.
    fn scratch<T: Real>(self, place: Place, setup: Setup, _: bool) -> Vec<Tensor<T>> {
        let len = if self.0 == Norm::Batch { place.units } else { setup.capacity };
        let means = || Tensor::zeros(setup.level, 1, len, setup.lanes);
        vec![setup.zeros(place.units), means(), means(), means(), means()]
    }

    #[inline(always)]
    fn forward<T: Real>(self, frame: Frame<T>) {
        match self.0 {
            Norm::Layer | Norm::Rms => self.forward_by::<T, AcrossUnits>(frame),
            Norm::Batch => self.forward_by::<T, DownRows>(frame),
        }
    }

    #[inline(always)]
    fn backward<T: Real>(self, frame: Frame<T>, gradient: Gradient) {
        match self.0 {
            Norm::Layer | Norm::Rms => self.backward_by::<T, AcrossUnits>(frame, gradient),
            Norm::Batch => self.backward_by::<T, DownRows>(frame, gradient),
        }
    }
}

impl Normalize {
    fn uses_running_statistics<T>(self, frame: &Frame<T>) -> bool {
        self.0 == Norm::Batch && !frame.pass.is_training
    }

    #[inline(never)]
    fn forward_by<T: Real, R: Reduce>(self, frame: Frame<T>) {
        let (extent, is_frozen) = (frame.extent(), self.uses_running_statistics(&frame));
        let [normalised, means, factors, ..] = frame.scratch else { unreachable!("see `scratch`") };
        let (values, normalised) = (frame.signal.values.rows_mut(extent.rows), normalised.rows_mut(extent.rows));
        let (means, factors) = (means.rows_mut(1), factors.rows_mut(1));
        with_vector!(extent.level, zero: T => {
            // The factors start out as the variances.
            if is_frozen {
                means.copy_from_slice(frame.parameters.values().row(RUNNING_MEANS));
                factors.copy_from_slice(frame.parameters.values().row(RUNNING_VARIANCES));
            } else {
                if self.0 != Norm::Rms {
                    R::mean(extent, zero, means, #[inline(always)] |spot| zero.load_at(values, spot.at));
                }
                R::mean(extent, zero, factors, #[inline(always)] |spot| {
                    let centred = zero.load_at(values, spot.at) - R::get(zero, means, spot);
                    centred * centred
                });
                if self.0 == Norm::Batch {
                    let running = frame.parameters.values_mut().0;
                    let unbiased = extent.rows as f64 / (extent.rows - 1) as f64;
                    track(zero, running.row_mut(RUNNING_MEANS), means, 1.0);
                    track(zero, running.row_mut(RUNNING_VARIANCES), factors, unbiased);
                }
            }
            for factors in factors.chunks_exact_mut(zero.len()).take(registers::<R>(extent, zero.len())) {
                (zero.constant(1.0) / (zero.load(factors) + zero.constant(NORM_EPSILON)).sqrt()).store(factors);
            }
            let gains = frame.parameters.values().row(GAINS);
            let shifts = (self.0 != Norm::Rms).then(|| frame.parameters.values().row(SHIFTS));
            extent.for_each_register(zero, #[inline(always)] |spot| {
                let n = (zero.load_at(values, spot.at) - R::get(zero, means, spot)) * R::get(zero, factors, spot);
                let shift = if let Some(shifts) = shifts { zero.load_at(shifts, spot.column) } else { zero };
                n.store_at(normalised, spot.at);
                n.mul_add(zero.load_at(gains, spot.column), shift).store_at(values, spot.at);
            });
        });
    }

    /// With `e = gain delta`, the delta of `z` is `factor (e - mean(e) - n mean(e n))`. The means stand for how `z`
    /// moves the mean and the variance.
    #[inline(never)]
    fn backward_by<T: Real, R: Reduce>(self, frame: Frame<T>, gradient: Gradient) {
        let (extent, is_frozen) = (frame.extent(), self.uses_running_statistics(&frame));
        let Extent { level, rows, .. } = extent;
        let [normalised, _, factors, offsets, slopes] = frame.scratch else { unreachable!("see `scratch`") };
        if self.0 != Norm::Rms {
            frame.parameters.learn_sum(level, SHIFTS, frame.ones, &frame.signal.deltas, rows, gradient);
        }
        let (deltas, kept) = (frame.signal.deltas.rows_mut(rows), normalised.rows_mut(rows));
        let (factors, offsets, slopes) = (factors.rows(1), offsets.rows_mut(1), slopes.rows_mut(1));
        let gains = frame.parameters.values().row(GAINS);
        with_vector!(level, zero: T => {
            if is_frozen {
                offsets.fill(T::default());
                slopes.fill(T::default());
            } else {
                if self.0 != Norm::Rms {
                    R::mean(extent, zero, offsets, #[inline(always)] |spot| {
                        zero.load_at(deltas, spot.at) * zero.load_at(gains, spot.column)
                    });
                }
                R::mean(extent, zero, slopes, #[inline(always)] |spot| {
                    zero.load_at(deltas, spot.at) * zero.load_at(gains, spot.column) * zero.load_at(kept, spot.at)
                });
            }
            extent.for_each_register(zero, #[inline(always)] |spot| {
                let (delta, n) = (zero.load_at(deltas, spot.at), zero.load_at(kept, spot.at));
                let centred = delta.mul_add(zero.load_at(gains, spot.column), -R::get(zero, offsets, spot));
                let of_sum = R::get(zero, factors, spot) * n.mul_add(-R::get(zero, slopes, spot), centred);
                of_sum.store_at(deltas, spot.at);
                // The terms of the gains' gradient take the place of `n`.
                (delta * n).store_at(kept, spot.at);
            });
        });
        frame.signal.deltas.clear_padding(rows, extent.units);
        frame.parameters.learn_sum(level, GAINS, frame.ones, normalised, rows, gradient);
    }
}

/// How many registers of `width` the means fill.
#[inline(always)]
fn registers<R: Reduce>(extent: Extent, width: usize) -> usize {
    (R::len(extent) * extent.lanes).div_ceil(width)
}

/// Moves running statistics towards `factor` times those of a batch.
#[inline(always)]
fn track<V: Registers>(zero: V, running: &mut [V::Real], batch: &[V::Real], factor: f64) {
    for (running, batch) in running.chunks_exact_mut(V::LEN).zip(batch.chunks_exact(V::LEN)) {
        let share = zero.load(batch) * zero.constant(MOMENTUM * factor);
        zero.load(running).mul_add(zero.constant(1.0 - MOMENTUM), share).flushed().store(running);
    }
}
