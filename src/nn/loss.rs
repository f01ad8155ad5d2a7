//! Loss functions of one output, each beside its derivative.

use strum::{EnumString, IntoStaticStr, VariantNames};

use crate::math::elementary::softplus_excess;
use crate::math::{Lanes, Level, Real, Registers, with_wide};

/// Each entry gives the loss of an `output` and its `target`, and the derivative by the `error` between them.
macro_rules! losses {
    ($($name:ident: |$output:ident, $target:ident| $value:expr, |$error:ident| $slope:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantNames)]
        #[strum(serialize_all = "snake_case")]
        pub enum Loss {
            $($name),*
        }

        impl Loss {
            pub(super) fn values<T: Real>(self, level: Level, outputs: &[T], targets: &[T], values: &mut [T]) {
                match self {
                    $(Self::$name => with_wide!(level, zero: T => {
                        let pairs = outputs.chunks_exact(zero.len()).zip(targets.chunks_exact(zero.len()));
                        for (values, (outputs, targets)) in values.chunks_exact_mut(zero.len()).zip(pairs) {
                            let ($output, $target) = (zero.load(outputs), zero.load(targets));
                            $value.store(values);
                        }
                    })),*
                }
            }

            /// Each derivative times its weight and `scale`.
            pub(super) fn slopes<T: Real>(self, level: Level, [outputs, targets]: [&[T]; 2], weights: Option<&[T]>, scale: T, deltas: &mut [T]) {
                match self {
                    $(Self::$name => with_wide!(level, zero: T => {
                        let (len, scale) = (zero.len(), zero.splat(scale));
                        let pairs = outputs.chunks_exact(len).zip(targets.chunks_exact(len)).enumerate();
                        for (deltas, (place, (outputs, targets))) in deltas.chunks_exact_mut(len).zip(pairs) {
                            let $error = zero.load(outputs) - zero.load(targets);
                            let factor = if let Some(weights) = weights { zero.load(&weights[place * len..]) * scale } else { scale };
                            ($slope * factor).store(deltas);
                        }
                    })),*
                }
            }
        }
    };
}

losses! {
    Mse: |output, target| (output - target) * (output - target),
        |error| error + error;
    HalfSse: |output, target| (output - target) * (output - target) * output.constant(0.5),
        |error| error;
    Mae: |output, target| (output - target).abs(),
        |error| sign(error);
    Huber: |output, target| huber(output - target),
        |error| within_one(error);
    // The binary form, from the logit. Its derivative by the logit is the probability's error, as for softmax.
    CrossEntropy: |logit, target| (logit.at_least(logit.constant(0.0)) - logit * target) + softplus_excess(logit),
        |error| error;
}

/// Keeps 0 and NaN.
#[inline(always)]
fn sign<V: Lanes>(value: V) -> V {
    let (zero, one) = (value.constant(0.0), value.constant(1.0));
    value.if_below(zero, -one, zero.if_below(value, one, value))
}

#[inline(always)]
fn within_one<V: Lanes>(value: V) -> V {
    value.at_least(value.constant(-1.0)).at_most(value.constant(1.0))
}

#[inline(always)]
fn huber<V: Lanes>(error: V) -> V {
    let slope = within_one(error);
    slope * slope.mul_add(error.constant(-0.5), error)
}
