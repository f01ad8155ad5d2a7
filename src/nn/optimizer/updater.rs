//! Applies an optimizer to all parameters of a pack, and keeps its state.
//!
//! Lists of the lanes' numbers are spread to fill registers.

use super::descend::{Coefficients, descend};
use super::muon::MatrixUpdate;
use super::rule::UpdateRule;
use super::rules::*;
use crate::math::{Level, Part, Real, Tensor, spread, with_simd, with_vector};
use crate::nn::{Hyperparameter, Hyperparameters, Network};

/// What an optimizer remembers of one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    /// Each moment in the order of the parameters.
    pub values: Vec<f64>,
    /// `beta1^t` and `beta2^t`
    pub powers: [f64; 2],
}

pub struct Updater<T> {
    optimizer: Optimizer,
    is_plain: bool,
    is_fused: bool,
    lanes: usize,
    /// For each layer that has parameters.
    layers: Vec<LayerState<T>>,
    coefficients: Coefficients<T>,
    bias_correction: BiasCorrection,
    clipping: Option<Clipping>,
    weight_decays: Vec<f64>,
}

struct LayerState<T> {
    moments: Vec<Tensor<T>>,
    /// Before the schedule.
    base_rates: Vec<f64>,
    rates: Vec<f64>,
    /// If the rule `ORTHOGONALISES`, and the layer has a matrix.
    matrix: Option<MatrixUpdate<T>>,
}

/// See `UpdateRule::CORRECTS_BIAS`. Under other rules the powers and factors stay 1.
struct BiasCorrection {
    betas: [Vec<f64>; 2],
    powers: [Vec<f64>; 2],
    epsilons: Vec<f64>,
    rate_factors: Vec<f64>,
}

/// As `torch.nn.utils.clip_grad_norm_`.
struct Clipping {
    limits: Vec<f64>,
    norms: Vec<f64>,
}

impl<T: Real> Updater<T> {
    /// `hyperparameters` has an entry for each lane.
    pub fn new(
        network: &Network<T>,
        optimizer: Optimizer,
        nesterov: bool,
        hyperparameters: &[&Hyperparameters],
    ) -> Self {
        let (level, first) = (network.level(), hyperparameters[0]);
        let places: Vec<&Hyperparameters> = spread::<T, _>(level, hyperparameters).copied().collect();
        let list = |hyperparameter: Hyperparameter| {
            places.iter().map(|hyperparameters| hyperparameters[hyperparameter]).collect::<Vec<_>>()
        };
        let ones = || vec![T::from_f64(1.0); places.len()];
        let mut coefficients = Coefficients {
            values: std::array::from_fn(|_| Vec::new()),
            complements: std::array::from_fn(|_| Vec::new()),
            nesterov,
            decays: first.is_on(Hyperparameter::WeightDecay),
            clips: if first.is_on(Hyperparameter::ClipNorm) { ones() } else { Vec::new() },
            steps: ones(),
            shrinks: ones(),
        };
        for &hyperparameter in optimizer.hyperparameters() {
            let values = places.iter().map(|hyperparameters| hyperparameters[hyperparameter]);
            coefficients.values[hyperparameter as usize] = values.clone().map(T::from_f64).collect();
            coefficients.complements[hyperparameter as usize] = values.map(|value| T::from_f64(1.0 - value)).collect();
        }
        let mut layers = Vec::new();
        for (number, parameters) in network.parameters() {
            let rates: Vec<f64> = places.iter().map(|hyperparameters| hyperparameters.rate(number)).collect();
            let moments = (0..optimizer.moment_count(first)).map(|_| parameters.zeros_like(level)).collect();
            let matrix = (optimizer.orthogonalises() && parameters.matrix_rows > 0)
                .then(|| MatrixUpdate::new(level, parameters.matrix_rows, parameters.units, hyperparameters.len()));
            layers.push(LayerState { moments, base_rates: rates.clone(), rates, matrix });
        }
        let bias_correction = BiasCorrection {
            betas: [list(Hyperparameter::Beta1), list(Hyperparameter::Beta2)],
            powers: [vec![1.0; places.len()], vec![1.0; places.len()]],
            epsilons: list(Hyperparameter::Epsilon),
            rate_factors: vec![1.0; places.len()],
        };
        let clipping = || Clipping { limits: list(Hyperparameter::ClipNorm), norms: vec![0.0; hyperparameters.len()] };
        Self {
            optimizer,
            is_plain: optimizer.is_plain(first),
            is_fused: optimizer.is_fused(first),
            lanes: hyperparameters.len(),
            layers,
            coefficients,
            bias_correction,
            clipping: first.is_on(Hyperparameter::ClipNorm).then(clipping),
            weight_decays: list(Hyperparameter::WeightDecay),
        }
    }

    /// Whether `Gradient::Descend` may replace `step`.
    pub fn is_fused(&self) -> bool {
        self.is_fused
    }

    /// Multiplies each lane's rates by its factor from the schedule.
    pub fn set_factors(&mut self, network: &mut Network<T>, factors: &[f64]) {
        for (layer, parameters) in self.layers.iter_mut().zip(network.parameters_mut()) {
            for ((rate, base), factor) in layer.rates.iter_mut().zip(&layer.base_rates).zip(factors.iter().cycle()) {
                *rate = base * factor;
            }
            if self.is_fused {
                for steps in parameters.steps.rows_mut(1).chunks_exact_mut(layer.rates.len()) {
                    steps.iter_mut().zip(&layer.rates).for_each(|(step, rate)| *step = T::from_f64(-rate));
                }
            }
        }
    }

    /// Keeps a lane without a run at zero, so that it never looks like a divergence. `set_factors` must follow.
    pub fn clear_lane(&mut self, network: &mut Network<T>, lane: usize) {
        let count = network.parameter_count() * self.moment_count().max(1);
        let zeros = Moments { values: vec![0.0; count], powers: [1.0; 2] };
        network.set_parameters(lane, &zeros.values);
        self.set_moments(network, lane, &zeros);
        for layer in &mut self.layers {
            layer.base_rates[lane..].iter_mut().step_by(self.lanes).for_each(|rate| *rate = 0.0);
        }
    }

    fn moment_count(&self) -> usize {
        self.layers[0].moments.len()
    }

    pub fn set_moments(&mut self, network: &Network<T>, lane: usize, moments: &Moments) {
        let mut values = &moments.values[..];
        for moment in 0..self.moment_count() {
            for (layer, (_, parameters)) in self.layers.iter_mut().zip(network.parameters()) {
                let own = values.split_off(..parameters.count()).expect("the moments fit the architecture");
                layer.moments[moment].write_lane(lane, parameters.units, own);
            }
        }
        for (powers, power) in self.bias_correction.powers.iter_mut().zip(moments.powers) {
            powers[lane..].iter_mut().step_by(self.lanes).for_each(|place| *place = power);
        }
    }

    pub fn moments(&self, network: &Network<T>, lane: usize) -> Moments {
        let mut values = Vec::new();
        for moment in 0..self.moment_count() {
            for (layer, (_, parameters)) in self.layers.iter().zip(network.parameters()) {
                layer.moments[moment].read_lane(lane, parameters.rows, parameters.units, &mut values);
            }
        }
        Moments { values, powers: self.bias_correction.powers.each_ref().map(|powers| powers[lane]) }
    }

    /// Updates the parameters from their gradient.
    pub fn step(&mut self, network: &mut Network<T>, threads: usize) {
        if let Some(Clipping { limits, norms }) = &mut self.clipping {
            network.gradient_norms(norms);
            for ((factor, limit), norm) in self.coefficients.clips.iter_mut().zip(&*limits).zip(norms.iter().cycle()) {
                let ratio = limit / (norm + 1e-6);
                *factor = T::from_f64(if ratio > 1.0 { 1.0 } else { ratio });
            }
        }
        if self.is_plain {
            self.apply::<0, Plain>(network, threads);
        } else {
            with_rule!(self.optimizer, R => self.apply::<_, R>(network, threads));
        }
    }

    fn apply<const MOMENTS: usize, R: UpdateRule<MOMENTS>>(&mut self, network: &mut Network<T>, threads: usize) {
        let level = network.level();
        let coefficients = &mut self.coefficients;
        if R::CORRECTS_BIAS {
            self.bias_correction.advance(level, &mut coefficients.values[Hyperparameter::Epsilon as usize]);
        }
        for (layer, parameters) in self.layers.iter_mut().zip(network.parameters_mut()) {
            let rows = parameters.learned_rows;
            let (values, gradient) = parameters.values_mut();
            if R::DECOUPLES_DECAY && coefficients.decays {
                coefficients.set_shrinks(level, &layer.rates, &self.weight_decays);
            }
            let (row_len, mut first) = (values.row_len(), 0);
            if R::ORTHOGONALISES
                && let Some(matrix) = &mut layer.matrix
            {
                coefficients.set_steps(level, &layer.rates, std::iter::repeat(matrix.rate_factor()));
                matrix.apply(
                    coefficients,
                    values.rows_mut(rows),
                    gradient.rows(rows),
                    layer.moments[0].rows_mut(rows),
                    threads,
                );
                first = matrix.rows() * row_len;
            }
            coefficients.set_steps(level, &layer.rates, self.bias_correction.rate_factors.iter().copied());
            let moments: &mut [_; MOMENTS] = layer.moments.first_chunk_mut().expect("each moment has a tensor");
            let moments = moments.each_mut().map(|moment| &mut moment.rows_mut(rows)[first..]);
            let (values, gradient) = (&mut values.rows_mut(rows)[first..], &gradient.rows(rows)[first..]);
            Part::whole(values, moments).share(threads, row_len, &|Part { offset, values, others: moments }| {
                let gradient = &gradient[offset..];
                with_vector!(level, zero: T => descend::<_, MOMENTS, R>(zero, coefficients, values, gradient, moments));
            });
        }
    }
}

impl BiasCorrection {
    /// Moves on to the next step, and gives that step's epsilons.
    fn advance<T: Real>(&mut self, level: Level, corrected: &mut [T]) {
        with_simd!(level, _simd => {
            for (powers, betas) in self.powers.iter_mut().zip(&self.betas) {
                for (power, beta) in powers.iter_mut().zip(betas) {
                    *power = if *power < 1e-30 { 0.0 } else { *power * beta };
                }
            }
            let epsilons = corrected.iter_mut().zip(&self.epsilons);
            let powers = self.powers[0].iter().zip(&self.powers[1]);
            let factors = self.rate_factors.iter_mut();
            for ((factor, (corrected, epsilon)), (first, second)) in factors.zip(epsilons).zip(powers) {
                let root = (1.0 - second).sqrt();
                *factor = root / (1.0 - first);
                *corrected = T::from_f64(epsilon * root);
            }
        });
    }
}
