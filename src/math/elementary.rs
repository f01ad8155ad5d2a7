//! `exp`, `ln`, `tanh` and their relatives, within 4 ulp, and `sin` and `cos`, from exact operations alone.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, PI, SQRT_2};

use super::{Lanes, Real, Registers};

/// What `LN_2` lacks of the true logarithm.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const PI_REST: f64 = 1.224_646_799_147_353_2e-16;
/// `1 / n!`
const INVERSE_FACTORIALS: [f64; 22] = {
    let mut inverses = [1.0; 22];
    let (mut n, mut factorial) = (1, 1.0);
    while n < inverses.len() {
        factorial *= n as f64;
        inverses[n] = 1.0 / factorial;
        n += 1;
    }
    inverses
};

#[inline(always)]
fn by_precision<V: Registers>(like: V, single: f64, double: f64) -> V {
    like.constant(if V::Real::IS_DOUBLE { double } else { single })
}

/// Adding this rounds to a whole number, and leaves that number plus the exponent's bias in the lowest bits.
#[inline(always)]
fn rounder<V: Registers>(like: V) -> V {
    by_precision(like, 12_582_912.0 + 127.0, 6_755_399_441_055_744.0 + 1023.0)
}

#[inline(always)]
fn two_to_the<V: Registers>(power: V) -> V {
    (power + rounder(power)).mantissa_to_exponent()
}

/// `e^x = 2^power * (even + odd) / (even - odd)`, so that each function below needs one division.
struct Exponential<V> {
    power: V,
    /// `2^power`, if that is a normal number or just overflows.
    scale: V,
    even: V,
    odd: V,
}

impl<V: Registers> Exponential<V> {
    /// Without `exact`, the error grows with `|x|`, which suits functions that flatten out.
    #[inline(always)]
    fn of(x: V, exact: bool) -> Self {
        Self::of_multiple(x, 1.0, exact)
    }

    /// For `e^(factor x)`. The factor is a power of two, so it moves into the constants without changing a bit, and
    /// leaves `even` and `odd` both divided by it.
    #[inline(always)]
    fn of_multiple(x: V, factor: f64, exact: bool) -> Self {
        let rounded = x.mul_add(x.constant(LOG2_E * factor), rounder(x));
        let power = rounded - rounder(x);
        let mut rest = power.mul_add(x.constant(-LN_2 / factor), x);
        if exact {
            let lost = V::Real::from_f64(LN_2).to_f64() - LN_2 - LN_2_REST;
            rest = power.mul_add(x.constant(lost / factor), rest);
        }
        // odd / even is tanh(rest / 2), interpolated at Chebyshev points for |rest| <= 0.347.
        let (square, squared) = (rest * rest, factor * factor);
        let (odd, even) = if V::Real::IS_DOUBLE {
            let odd =
                [0.001_057_417_166_828_276_6 / 16.0 * squared * squared, 0.111_099_344_240_000_42 / 4.0 * squared];
            let even = [0.015_868_309_693_154_076 / 8.0 * squared * factor, 0.444_432_677_573_327_94 / 2.0 * factor];
            (
                square.mul_add(x.constant(odd[0]), x.constant(odd[1])),
                square.mul_add(x.constant(even[0]), x.constant(even[1])),
            )
        } else {
            (x.constant(0.066_586_901_298_072_74 / 4.0 * squared), x.constant(0.399_919_987_251_323_77 / 2.0 * factor))
        };
        Self {
            power,
            scale: rounded.mantissa_to_exponent(),
            even: square.mul_add(even, x.constant(2.0 / factor)),
            odd: (rest * square).mul_add(odd, rest),
        }
    }

    /// `(e^x - 1, e^x + 1)`, both times `even - odd`.
    #[inline(always)]
    fn minus_and_plus_one(&self) -> (V, V) {
        let one = self.scale.constant(1.0);
        let (less, more) = (self.scale - one, self.scale + one);
        (more.mul_add(self.odd, less * self.even), less.mul_add(self.odd, more * self.even))
    }
}

#[inline(always)]
pub fn exp<V: Registers>(x: V) -> V {
    let limit = by_precision(x, 110.0, 750.0);
    let parts = Exponential::of(x.at_least(-limit).at_most(limit), true);
    let mantissa = (parts.odd / (parts.even - parts.odd)).mul_add(x.constant(2.0), x.constant(1.0));
    // Two factors reach the subnormal numbers and infinity, which one exponent field cannot.
    let half = parts.power.mul_add(x.constant(0.5), rounder(x));
    mantissa * half.mantissa_to_exponent() * two_to_the(parts.power - (half - rounder(x)))
}

/// `e^x - 1` for `x <= 1`.
#[inline(always)]
pub fn exp_m1<V: Registers>(x: V) -> V {
    let parts = Exponential::of(x.at_least(x.constant(-40.0)), false);
    parts.minus_and_plus_one().0 / (parts.even - parts.odd)
}

#[inline(always)]
pub fn tanh<V: Registers>(x: V) -> V {
    let limit = x.constant(20.0);
    let (minus, plus) = Exponential::of_multiple(x.at_least(-limit).at_most(limit), 2.0, false).minus_and_plus_one();
    minus / plus
}

/// `1 / (1 + e^-x)`. Results below the smallest normal number may be 0.
#[inline(always)]
pub fn sigmoid<V: Registers>(x: V) -> V {
    let overflow = by_precision(x, 88.8, 709.8);
    let parts = Exponential::of((-x).at_least(x.constant(-80.0)).at_most(overflow), true);
    let below = parts.even - parts.odd;
    below / parts.scale.mul_add(parts.even + parts.odd, below)
}

#[inline(always)]
pub fn ln<V: Registers>(x: V) -> V {
    let (zero, one) = (x.constant(0.0), x.constant(1.0));
    // Moving towards 1 first keeps subnormal and huge numbers within the exponent field.
    let shift = x.if_below(one, x.constant(60.0), x.constant(-60.0));
    let moved = x * two_to_the(shift);
    let power = (moved * x.constant(SQRT_2)).exponent_field() - by_precision(x, 127.0, 1023.0);
    let finite = ln_of_parts(power - shift, moved * two_to_the(-power));
    let not_positive = x.if_below(zero, x.constant(f64::NAN), x.constant(f64::NEG_INFINITY));
    x.if_below(x.constant(f64::INFINITY), zero.if_below(x, finite, not_positive), x)
}

/// `ln(2^power mantissa)`, for a mantissa within a factor of `sqrt(2)` of 1.
#[inline(always)]
fn ln_of_parts<V: Registers>(power: V, mantissa: V) -> V {
    // ln(1 + f) = 2 atanh(s) = f - s (f - 2s^2/3 - 2s^4/5 - ...), where s = f / (2 + f).
    let fraction = mantissa - power.constant(1.0);
    let ratio = fraction / (fraction + power.constant(2.0));
    let square = ratio * ratio;
    let terms = if V::Real::IS_DOUBLE { 10 } else { 4 };
    let mut series = power.constant(2.0 / f64::from(2 * terms + 1));
    for term in (1..terms).rev() {
        series = series.mul_add(square, power.constant(2.0 / f64::from(2 * term + 1)));
    }
    let near_one = ratio.mul_add(series.mul_add(square, -fraction), fraction);
    power.mul_add(power.constant(LN_2), near_one)
}

#[inline(always)]
pub fn relu<V: Lanes>(x: V) -> V {
    x.at_least(x.constant(0.0))
}

/// `delta` times the derivative of `relu` where it gave `output`.
#[inline(always)]
pub fn relu_backward<V: Lanes>(delta: V, output: V) -> V {
    let zero = delta.constant(0.0);
    zero.if_below(output, delta, zero)
}

/// `ln(1 + e^-|x|)`: what softplus adds to ReLU.
#[inline(always)]
pub fn softplus_excess<V: Registers>(x: V) -> V {
    let (small, one) = (exp(-x.abs()), x.constant(1.0));
    let sum = one + small;
    // The sum lies from 1 to 2, which spares `ln` its search for the power.
    let power = (sum * x.constant(SQRT_2)).if_below(x.constant(2.0), x.constant(0.0), one);
    ln_of_parts(power, sum * power.mul_add(x.constant(-0.5), one)) + (small - (sum - one)) / sum
}

/// Within three epsilons up to `|x|` = 1e6. Where floats are too far apart to follow the wave, it stays bounded.
#[inline(always)]
pub fn sin<V: Registers>(x: V) -> V {
    let (rest, sign) = half_turns(x);
    sign * (rest * rest * rest).mul_add(-alternating_series(rest, 3), rest)
}

/// As accurate as `sin`.
#[inline(always)]
pub fn cos<V: Registers>(x: V) -> V {
    let (rest, sign) = half_turns(x);
    sign * (rest * rest).mul_add(-alternating_series(rest, 2), x.constant(1.0))
}

/// `x - k pi` and `(-1)^k`, for the nearest whole `k`.
#[inline(always)]
fn half_turns<V: Registers>(x: V) -> (V, V) {
    let turns = x.mul_add(x.constant(FRAC_1_PI), rounder(x)) - rounder(x);
    let lost = V::Real::from_f64(PI).to_f64() - PI - PI_REST;
    let rest = turns.mul_add(x.constant(lost), turns.mul_add(x.constant(-PI), x));
    let pairs = turns.mul_add(x.constant(0.5), rounder(x)) - rounder(x);
    let sign =
        pairs.mul_add(x.constant(-2.0), turns).abs().if_below(x.constant(0.5), x.constant(1.0), x.constant(-1.0));
    (rest.at_least(x.constant(-2.0)).at_most(x.constant(2.0)), sign)
}

/// `1 / first! - x^2 / (first + 2)! + x^4 / (first + 4)! - ...`
#[inline(always)]
fn alternating_series<V: Registers>(x: V, first: usize) -> V {
    let terms = if V::Real::IS_DOUBLE { 10 } else { 6 };
    let mut series = x.constant(INVERSE_FACTORIALS[first + 2 * (terms - 1)]);
    for term in (0..terms - 1).rev() {
        series = series.mul_add(-(x * x), x.constant(INVERSE_FACTORIALS[first + 2 * term]));
    }
    series
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::{Purpose, Stream};
    use crate::math::{Lanes, Level, with_vector};

    /// Every magnitude, the range where the functions bend, and the special values.
    fn inputs<T: Real>() -> Vec<T> {
        let mut stream = Stream::new(1, Purpose::Generator, 0);
        let mut values = vec![0.0, -0.0, 1.0, -1.0, 1e-20, -1000.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        values.extend([f64::MAX, 5e-324, f64::from(f32::MAX), 1e-45, 709.7, -745.0, 88.7]);
        for _ in 0..16_000 {
            values.extend([f64::from_bits(stream.bits()), f64::from(f32::from_bits(stream.bits() as u32))]);
            values.extend([0.5, 3.0, 100.0, 750.0].map(|reach| reach * (2.0 * stream.uniform() - 1.0)));
        }
        values.into_iter().map(T::from_f64).collect()
    }

    fn ulps<T: Real>(actual: T, expected: f64) -> f64 {
        let (actual, expected) = (actual.to_f64(), T::from_f64(expected).to_f64());
        if actual == expected || (actual.is_nan() && expected.is_nan()) {
            return 0.0;
        }
        let power = libm::ilogb(expected.abs().max(T::SMALLEST_NORMAL)) - T::MANTISSA_BITS as i32;
        (actual - expected).abs() / libm::ldexp(1.0, power)
    }

    macro_rules! agrees_with_libm {
        ($test:ident, $ours:ident, $reference:expr, $domain:expr) => {
            #[test]
            fn $test() {
                fn check<T: Real>() {
                    let inputs = inputs::<T>();
                    let mut first: Option<Vec<T>> = None;
                    for level in Level::available() {
                        let mut outputs = inputs.clone();
                        with_vector!(level, zero: T => for values in outputs.chunks_exact_mut(zero.len()) {
                            $ours(zero.load(values)).store(values);
                        });
                        let first = first.get_or_insert_with(|| outputs.clone());
                        for ((x, y), same) in inputs.iter().zip(outputs).zip(first) {
                            let expected: f64 = $reference(x.to_f64());
                            if $domain(x.to_f64(), expected.abs() / T::SMALLEST_NORMAL) {
                                assert!(ulps(y, expected) <= 4.0, "{x:e} gives {y:e}, not {expected:e}");
                                assert_eq!(ulps(y, same.to_f64()), 0.0, "{x:e} differs at {}", level.name());
                            }
                        }
                    }
                }
                check::<f32>();
                check::<f64>();
            }
        };
    }

    #[test]
    fn sin_and_cos_are_within_three_epsilons() {
        fn check<T: Real>(epsilon: f64) {
            let inputs = inputs::<T>();
            for level in Level::available() {
                let (mut sines, mut cosines) = (inputs.clone(), inputs.clone());
                with_vector!(level, zero: T => for at in (0..inputs.len()).step_by(zero.len()) {
                    sin(zero.load(&inputs[at..])).store(&mut sines[at..]);
                    cos(zero.load(&inputs[at..])).store(&mut cosines[at..]);
                });
                for ((x, sine), cosine) in inputs.iter().zip(sines).zip(cosines) {
                    let x = x.to_f64();
                    for (actual, expected) in [(sine.to_f64(), libm::sin(x)), (cosine.to_f64(), libm::cos(x))] {
                        let is_right = match x.abs() {
                            0.0..1e6 => (actual - expected).abs() <= 3.0 * epsilon,
                            0.0..=f64::MAX => actual.abs() <= 1.0 + epsilon,
                            _ => actual.is_nan(),
                        };
                        assert!(is_right, "{x:e} gives {actual:e}, not {expected:e}");
                    }
                }
            }
        }
        check::<f32>(f32::EPSILON.into());
        check::<f64>(f64::EPSILON);
    }

    agrees_with_libm!(exp_is_within_4_ulp, exp, libm::exp, |_, _| true);
    agrees_with_libm!(ln_is_within_4_ulp, ln, libm::log, |_, _| true);
    agrees_with_libm!(tanh_is_within_4_ulp, tanh, libm::tanh, |_, _| true);
    agrees_with_libm!(exp_m1_is_within_4_ulp, exp_m1, libm::expm1, |x: f64, _| x <= 0.0 || x.is_nan());
    agrees_with_libm!(softplus_is_within_4_ulp, softplus_excess, |x: f64| libm::log1p(libm::exp(-x.abs())), |_, _| {
        true
    });
    agrees_with_libm!(
        sigmoid_is_within_4_ulp,
        sigmoid,
        |x: f64| 1.0 / (1.0 + libm::exp(-x)),
        |_, normals: f64| normals == 0.0 || normals > 4.0 || normals.is_nan()
    );
}
