//! Optimizers, as `torch.optim` documents them, with each lane's own settings.

use ndarray::Array2;
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::parameters::{put, take};
use super::{Knob, Knobs, Network};
use crate::math::{Finish, Lanes, Real, Registers, Tensor, with_simd, with_vector};

/// With `g` the gradient, after clipping and with `weight_decay * w` added:
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Optimizer {
    /// `m = momentum m + g`, `w -= rate m`; with Nesterov, `w -= rate (g + momentum m)`. Unlike in Keras, the rate
    /// stays outside of `m`.
    Sgd,
    /// `m = beta1 m + (1 - beta1) g`, `v = beta2 v + (1 - beta2) g^2`,
    /// `w -= rate (m / (1 - beta1^t)) / (sqrt(v / (1 - beta2^t)) + epsilon)` (Kingma and Ba, 2015).
    Adam,
    /// Adam after `w *= 1 - rate weight_decay`, with no decay in `g` (Loshchilov and Hutter, 2019).
    Adamw,
    /// `v = rho v + (1 - rho) g^2`, `w -= rate g / (sqrt(v) + epsilon)`. TensorFlow has epsilon under the root.
    Rmsprop,
    /// `v += g^2`, `w -= rate g / (sqrt(v) + epsilon)` (Duchi, Hazan and Singer, 2011).
    Adagrad,
}

impl Optimizer {
    /// The knobs that it has, beside the rate, with their defaults.
    pub fn defaults(self) -> &'static [(Knob, f64)] {
        use Knob::*;
        match self {
            Self::Sgd => &[(Momentum, 0.0), (WeightDecay, 0.0)],
            Self::Adam => &[(Beta1, 0.9), (Beta2, 0.999), (Epsilon, 1e-8), (WeightDecay, 0.0)],
            Self::Adamw => &[(Beta1, 0.9), (Beta2, 0.999), (Epsilon, 1e-8), (WeightDecay, 0.01)],
            Self::Rmsprop => &[(Rho, 0.99), (Epsilon, 1e-8), (WeightDecay, 0.0)],
            Self::Adagrad => &[(Epsilon, 1e-10), (WeightDecay, 0.0)],
        }
    }

    /// How many numbers it keeps for each parameter.
    pub fn moment_count(self, knobs: &Knobs) -> usize {
        match self {
            Self::Sgd => usize::from(knobs.is_on(Knob::Momentum)),
            Self::Rmsprop | Self::Adagrad => 1,
            Self::Adam | Self::Adamw => 2,
        }
    }
}

/// `w + step * direction`, where `step` is a negated rate. Every optimizer ends with it.
pub(super) struct PlainStep;

impl Finish for PlainStep {
    const COMBINES: bool = true;
    #[inline(always)]
    fn finish<V: Lanes>(direction: V, weight: V, step: V) -> V {
        direction.mul_add(step, weight)
    }
}

/// A decaying moment would stick among the subnormal numbers, where arithmetic is slow.
#[inline(always)]
fn flush<V: Registers>(moment: V) -> V {
    moment.abs().if_below(moment.constant(V::Real::SMALLEST_NORMAL), moment.constant(0.0), moment)
}

/// `kept * average + taken * value`
#[inline(always)]
fn blend<V: Registers>(average: V, value: V, [kept, taken]: [V; 2]) -> V {
    flush(kept.mul_add(average, taken * value))
}

/// What an optimizer remembers of one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    /// Each moment in the order of the parameters.
    pub values: Vec<f64>,
    /// `beta1^t` and `beta2^t`
    pub powers: [f64; 2],
}

/// The rows of `Descent::settings`.
#[derive(Clone, Copy)]
enum Row {
    FirstKept,
    FirstTaken,
    SecondKept,
    SecondTaken,
    Decay,
    Epsilon,
    Clip,
    Step,
    Shrink,
}

/// The optimizer of a pack. Its lists have a value for each lane; a pack of one repeats it to fill a register.
pub struct Descent<T> {
    optimizer: Optimizer,
    nesterov: bool,
    decays: bool,
    lanes: usize,
    /// By moment, then by layer.
    moments: Vec<Vec<Tensor<T>>>,
    settings: Array2<T>,
    /// `[layer, lane]`, before and after the schedule.
    base_rates: Array2<f64>,
    rates: Array2<f64>,
    betas: [Vec<f64>; 2],
    powers: [Vec<f64>; 2],
    epsilons: Vec<f64>,
    weight_decays: Vec<f64>,
    corrections: Vec<f64>,
    /// Each lane's limit and norm.
    clipping: Option<[Vec<f64>; 2]>,
    /// The negated rates as a row of each layer, if a step is no more than `PlainStep`.
    plain_steps: Option<Vec<Tensor<T>>>,
}

impl<T: Real> Descent<T> {
    /// `knobs` has an entry for each lane.
    pub fn new(network: &Network<T>, optimizer: Optimizer, nesterov: bool, knobs: &[&Knobs]) -> Self {
        let (lanes, layers) = (knobs.len(), network.layers.len());
        let len = lanes.max(network.level.width::<T>());
        let of = |place: usize| knobs[if lanes == 1 { 0 } else { place }];
        let list = |knob: Knob| (0..len).map(|place| of(place)[knob]).collect::<Vec<_>>();
        let mut settings = Array2::from_elem((Row::Shrink as usize + 1, len), T::from_f64(1.0));
        for (place, mut column) in settings.columns_mut().into_iter().enumerate() {
            let knobs = of(place);
            let average = |knob: Knob| [knobs[knob], 1.0 - knobs[knob]];
            let [first, second] = match optimizer {
                Optimizer::Sgd => [[knobs[Knob::Momentum], 1.0]; 2],
                Optimizer::Adam | Optimizer::Adamw => [average(Knob::Beta1), average(Knob::Beta2)],
                Optimizer::Rmsprop => [average(Knob::Rho); 2],
                Optimizer::Adagrad => [[1.0; 2]; 2],
            };
            let values = [first[0], first[1], second[0], second[1], knobs[Knob::WeightDecay], knobs[Knob::Epsilon]];
            column.iter_mut().zip(values).for_each(|(to, value)| *to = T::from_f64(value));
        }
        let (decays, clips) = (knobs[0].is_on(Knob::WeightDecay), knobs[0].is_on(Knob::ClipNorm));
        let moment_count = optimizer.moment_count(knobs[0]);
        let base_rates = Array2::from_shape_fn((layers, len), |(layer, place)| of(place).rate(layer));
        let row_of_each =
            || network.layers.iter().map(|layer| Tensor::zeros(network.level, 1, layer.units, lanes)).collect();
        Self {
            optimizer,
            nesterov,
            decays,
            lanes,
            moments: (0..moment_count).map(|_| network.zeros_like_parameters()).collect(),
            settings,
            rates: base_rates.clone(),
            base_rates,
            betas: [list(Knob::Beta1), list(Knob::Beta2)],
            powers: [vec![1.0; len], vec![1.0; len]],
            epsilons: list(Knob::Epsilon),
            weight_decays: list(Knob::WeightDecay),
            corrections: vec![1.0; len],
            clipping: clips.then(|| [list(Knob::ClipNorm), vec![0.0; lanes]]),
            plain_steps: (moment_count == 0 && !decays && !clips).then(row_of_each),
        }
    }

    fn places(&self, lane: usize) -> std::ops::Range<usize> {
        if self.lanes == 1 { 0..self.corrections.len() } else { lane..lane + 1 }
    }

    /// For `Gradient::Descend`, which then replaces `step`.
    pub fn plain_steps(&self) -> Option<&[Tensor<T>]> {
        self.plain_steps.as_deref()
    }

    /// Multiplies each lane's rates by its factor from the schedule.
    pub fn set_factors(&mut self, factors: &[f64]) {
        for (layer, (mut rates, base)) in self.rates.outer_iter_mut().zip(self.base_rates.outer_iter()).enumerate() {
            let rates = rates.as_slice_mut().expect("rows are contiguous");
            for ((rate, base), factor) in rates.iter_mut().zip(base).zip(factors.iter().cycle()) {
                *rate = base * factor;
            }
            if let Some(steps) = &mut self.plain_steps {
                for steps in steps[layer].rows_mut(1).chunks_exact_mut(rates.len()) {
                    steps.iter_mut().zip(&*rates).for_each(|(step, rate)| *step = T::from_f64(-rate));
                }
            }
        }
    }

    /// Keeps a finished lane at zero, so that it never looks like a divergence. `set_factors` must follow.
    pub fn silence(&mut self, network: &mut Network<T>, lane: usize) {
        let count: usize = network.layers.iter().map(|layer| (layer.inputs + 1) * layer.units).sum();
        let zeros = Moments { values: vec![0.0; count * self.moments.len().max(1)], powers: [1.0; 2] };
        network.set_parameters(lane, &zeros.values);
        self.set_moments(network, lane, &zeros);
        for place in self.places(lane) {
            self.base_rates.column_mut(place).fill(0.0);
        }
    }

    pub fn set_moments(&mut self, network: &Network<T>, lane: usize, moments: &Moments) {
        let mut values = &moments.values[..];
        for (tensor, layer) in self.moments.iter_mut().flat_map(|moment| moment.iter_mut().zip(&network.layers)) {
            put(tensor, (layer.inputs + 1, layer.units), lane, &mut values);
        }
        let places = self.places(lane);
        for (powers, power) in self.powers.iter_mut().zip(moments.powers) {
            powers[places.clone()].fill(power);
        }
    }

    pub fn moments(&self, network: &Network<T>, lane: usize) -> Moments {
        let mut values = Vec::new();
        for (tensor, layer) in self.moments.iter().flat_map(|moment| moment.iter().zip(&network.layers)) {
            take(tensor, (layer.inputs + 1, layer.units), lane, &mut values);
        }
        Moments { values, powers: [self.powers[0][lane], self.powers[1][lane]] }
    }

    /// Updates the parameters from their gradient.
    pub fn step(&mut self, network: &mut Network<T>) {
        network.is_known_finite = false;
        if let Some([limits, norms]) = &mut self.clipping {
            network.gradient_norms(norms);
            let factors = self.settings.row_mut(Row::Clip as usize);
            for ((factor, limit), norm) in factors.into_iter().zip(&*limits).zip(norms.iter().cycle()) {
                let ratio = limit / (norm + 1e-6);
                *factor = T::from_f64(if ratio > 1.0 { 1.0 } else { ratio });
            }
        }
        if self.moments.len() == 2 {
            with_simd!(network.level, _simd => self.correct_bias());
        }
        for layer in 0..network.layers.len() {
            self.update(network, layer);
        }
    }

    /// Folds Adam's two bias corrections into its rate and epsilon, which spares each parameter two divisions.
    #[inline(always)]
    fn correct_bias(&mut self) {
        for (powers, betas) in self.powers.iter_mut().zip(&self.betas) {
            for (power, beta) in powers.iter_mut().zip(betas) {
                *power = if *power < 1e-30 { 0.0 } else { *power * beta };
            }
        }
        let epsilons = row_mut(&mut self.settings, Row::Epsilon as usize).iter_mut().zip(&self.epsilons);
        let powers = self.powers[0].iter().zip(&self.powers[1]);
        for ((correction, (corrected, epsilon)), (first, second)) in
            self.corrections.iter_mut().zip(epsilons).zip(powers)
        {
            let root = (1.0 - second).sqrt();
            (*correction, *corrected) = (root / (1.0 - first), T::from_f64(epsilon * root));
        }
    }

    fn update(&mut self, network: &mut Network<T>, index: usize) {
        let (level, rows) = (network.level, network.learned_rows(index));
        let layer = &mut network.layers[index];
        let (weights, gradient) = (layer.parameters.rows_mut(rows), layer.gradient.rows(rows));
        let (clips, shrinks) = (self.clipping.is_some(), self.decays && self.optimizer == Optimizer::Adamw);
        let (penalises, len) = (self.decays && !shrinks, self.corrections.len());
        let rates = &*row_mut(&mut self.rates, index);
        let mut moments = self.moments.iter_mut().map(|moment| moment[index].rows_mut(rows));
        let [first, second] = [(); 2].map(|()| moments.next().unwrap_or_default());

        // `$direction` is where a parameter moves, given its gradient, its moments and the settings of its lane.
        macro_rules! descend {
            (|$gradient:ident, $setting:ident $(, $moment:ident in $moments:ident)*| $direction:expr) => {
                with_vector!(level, zero: T => {
                    let steps = row_mut(&mut self.settings, Row::Step as usize).iter_mut();
                    for ((step, rate), correction) in steps.zip(rates).zip(&self.corrections) {
                        *step = T::from_f64(-rate * correction);
                    }
                    if shrinks {
                        let factors = row_mut(&mut self.settings, Row::Shrink as usize).iter_mut();
                        for ((factor, rate), decay) in factors.zip(rates).zip(&self.weight_decays) {
                            *factor = T::from_f64(1.0 - rate * decay);
                        }
                    }
                    let settings = self.settings.as_slice().expect("the settings are contiguous");
                    let (weights, gradient) = (&mut *weights, &gradient[..]);
                    $(let $moments = &mut $moments[..weights.len()];)*
                    for lane in (0..len).step_by(zero.len()) {
                        let mut $setting = [zero; Row::Shrink as usize + 1];
                        for (row, setting) in $setting.iter_mut().enumerate() {
                            *setting = zero.load(&settings[row * len + lane..]);
                        }
                        let mut at = lane;
                        while at + zero.len() <= weights.len() {
                            let place = at..at + zero.len();
                            let (mut weight, mut $gradient) = (zero.load(&weights[place.clone()]), zero.load(&gradient[place.clone()]));
                            if clips {
                                $gradient = $gradient * $setting[Row::Clip as usize];
                            }
                            if penalises {
                                $gradient = weight.mul_add($setting[Row::Decay as usize], $gradient);
                            }
                            if shrinks {
                                weight = weight * $setting[Row::Shrink as usize];
                            }
                            $(let mut $moment = zero.load(&$moments[place.clone()]);)*
                            PlainStep::finish($direction, weight, $setting[Row::Step as usize]).store(&mut weights[place.clone()]);
                            $($moment.store(&mut $moments[place.clone()]);)*
                            at += len;
                        }
                    }
                })
            };
        }
        match self.optimizer {
            Optimizer::Sgd if first.is_empty() => descend!(|g, setting| g),
            Optimizer::Sgd => descend!(|g, setting, m in first| {
                let momentum = setting[Row::FirstKept as usize];
                m = flush(momentum.mul_add(m, g));
                if self.nesterov { momentum.mul_add(m, g) } else { m }
            }),
            Optimizer::Adam | Optimizer::Adamw => descend!(|g, setting, m in first, v in second| {
                m = blend(m, g, [setting[Row::FirstKept as usize], setting[Row::FirstTaken as usize]]);
                v = blend(v, g * g, [setting[Row::SecondKept as usize], setting[Row::SecondTaken as usize]]);
                m / (v.sqrt() + setting[Row::Epsilon as usize])
            }),
            Optimizer::Rmsprop | Optimizer::Adagrad => descend!(|g, setting, v in first| {
                v = blend(v, g * g, [setting[Row::SecondKept as usize], setting[Row::SecondTaken as usize]]);
                g / (v.sqrt() + setting[Row::Epsilon as usize])
            }),
        }
    }
}

#[inline(always)]
fn row_mut<T>(array: &mut Array2<T>, row: usize) -> &mut [T] {
    array.row_mut(row).into_slice().expect("rows are contiguous")
}
