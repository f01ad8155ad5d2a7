//! Muon's update of a weight matrix (Jordan and others, 2024), as `torch.optim.Muon` with `match_rms_adamw`:
//!
//! ```text
//! m = momentum m + (1 - momentum) g
//! x = m, or with Nesterov momentum m + (1 - momentum) g
//! w = (1 - rate weight_decay) w - rate 0.2 sqrt(the longer side) orthogonalised(x)
//! ```
//!
//! PyTorch orthogonalises in bfloat16; here that has the run's precision.

use super::descend::Coefficients;
use super::rules::Muon;
use crate::math::{self, Extent, Factor, Lanes, Level, Product, Real, Start, Tensor, spread, with_vector};
use crate::nn::Hyperparameter::Momentum;

/// Each Newton-Schulz step is `x = (a + b x x' + c (x x')^2) x`, which moves the singular values towards 1.
const COEFFICIENTS: [f64; 3] = [3.4445, -4.775, 2.0315];
const STEPS: usize = 5;
const SMALLEST_NORM: f64 = 1e-7;

/// Room to update one matrix in all lanes.
pub struct MatrixUpdate<T> {
    /// Its rows are the layer's inputs.
    extent: Extent,
    direction: Tensor<T>,
    next_direction: Tensor<T>,
    transposed: Option<Tensor<T>>,
    /// Of the shorter side, as are the next two.
    gram: Tensor<T>,
    inner: Tensor<T>,
    polynomial: Tensor<T>,
    squared_norms: Vec<f64>,
    inverse_norms: Vec<T>,
}

/// The multiply-adds of one update.
pub fn orthogonalising_terms(inputs: usize, units: usize) -> f64 {
    let (short, long) = (inputs.min(units) as f64, inputs.max(units) as f64);
    STEPS as f64 * short * short * (2.0 * long + short)
}

impl<T: Real> MatrixUpdate<T> {
    pub fn new(level: Level, inputs: usize, units: usize, lanes: usize) -> Self {
        let square = || Tensor::zeros(level, inputs.min(units), inputs.min(units), lanes);
        let direction = Tensor::zeros(level, inputs, units, lanes);
        Self {
            extent: Extent::of(level, &direction, inputs, units),
            direction,
            next_direction: Tensor::zeros(level, inputs, units, lanes),
            transposed: Tensor::room_to_transpose(level, inputs, units, lanes).filter(|_| inputs < units),
            gram: square(),
            inner: square(),
            polynomial: square(),
            squared_norms: vec![0.0; lanes],
            inverse_norms: Vec::new(),
        }
    }

    pub fn rows(&self) -> usize {
        self.extent.rows
    }

    /// What gives the update the size of AdamW's, so that the two can share a rate.
    pub fn rate_factor(&self) -> f64 {
        0.2 * (self.extent.rows.max(self.extent.units) as f64).sqrt()
    }

    /// The matrix is the first rows of `weights`, `gradient` and `moment`.
    pub fn apply(
        &mut self,
        coefficients: &Coefficients<T>,
        weights: &mut [T],
        gradient: &[T],
        moment: &mut [T],
        threads: usize,
    ) {
        self.set_direction(coefficients, gradient, moment);
        self.normalise();
        for _ in 0..STEPS {
            self.newton_schulz_step(threads);
        }
        let (extent, direction) = (self.extent, self.direction.rows(self.extent.rows));
        with_vector!(extent.level, zero: T => extent.for_each_register(zero, #[inline(always)] |spot| {
            let shrunk = zero.load_at(weights, spot.at) * zero.load_at(&coefficients.shrinks, spot.lane);
            let step = zero.load_at(&coefficients.steps, spot.lane);
            math::step(zero.load_at(direction, spot.at), shrunk, step).store_at(weights, spot.at);
        }));
    }

    fn set_direction(&mut self, coefficients: &Coefficients<T>, gradient: &[T], moment: &mut [T]) {
        let (extent, direction) = (self.extent, self.direction.rows_mut(self.extent.rows));
        with_vector!(extent.level, zero: T => extent.for_each_register(zero, #[inline(always)] |spot| {
            let hyperparameters = coefficients.of_lanes::<_, 2, Muon>(zero, spot.lane);
            let mut g = zero.load_at(gradient, spot.at);
            if !coefficients.clips.is_empty() {
                g = g * zero.load_at(&coefficients.clips, spot.lane);
            }
            let m = hyperparameters.moving_average(Momentum, zero.load_at(moment, spot.at), g);
            m.store_at(moment, spot.at);
            let x = if hyperparameters.nesterov { hyperparameters.moving_average(Momentum, m, g) } else { m };
            x.store_at(direction, spot.at);
        }));
    }

    /// To a Frobenius norm of 1, so that no singular value is above that.
    fn normalise(&mut self) {
        let extent @ Extent { level, rows, units, .. } = self.extent;
        self.squared_norms.fill(0.0);
        self.direction.add_squares(level, rows, units, &mut self.squared_norms);
        self.inverse_norms.clear();
        let norms = spread::<T, _>(level, &self.squared_norms).map(|square| square.sqrt().max(SMALLEST_NORM));
        self.inverse_norms.extend(norms.map(|norm| T::from_f64(1.0 / norm)));
        let direction = self.direction.rows_mut(rows);
        with_vector!(level, zero: T => extent.for_each_register(zero, #[inline(always)] |spot| {
            let x = zero.load_at(direction, spot.at) * zero.load_at(&self.inverse_norms, spot.lane);
            x.store_at(direction, spot.at);
        }));
    }

    /// `p(x x') x` equals `x p(x' x)`, so the Gram matrix is that of the shorter side.
    fn newton_schulz_step(&mut self, threads: usize) {
        let Extent { level, rows, units, .. } = self.extent;
        let ([a, b, c], side, x) = (COEFFICIENTS, rows.min(units), Factor::Plain(&self.direction));
        if rows < units {
            let transposed = self.direction.transposed_factor(level, rows, units, self.transposed.as_mut(), threads);
            product(x, transposed, units, threads).store_symmetric(level, &mut self.gram, side);
        } else {
            product(Factor::Transposed(&self.direction), x, rows, threads).store_symmetric(level, &mut self.gram, side);
        }
        self.inner.rows_mut(side).copy_from_slice(self.gram.rows(side));
        self.inner.scale(level, side, c);
        self.inner.add_to_diagonal(side, b);
        let (gram, inner) = (Factor::Plain(&self.gram), Factor::Plain(&self.inner));
        product(gram, inner, side, threads).store(level, &mut self.polynomial, side);
        self.polynomial.add_to_diagonal(side, a);
        let polynomial = Factor::Plain(&self.polynomial);
        let (left, right) = if rows < units { (polynomial, x) } else { (x, polynomial) };
        product(left, right, side, threads).store(level, &mut self.next_direction, rows);
        std::mem::swap(&mut self.direction, &mut self.next_direction);
    }
}

fn product<'a, T>(left: Factor<'a, T>, right: Factor<'a, T>, depth: usize, threads: usize) -> Product<'a, T> {
    Product { left, right, depth, start: Start::Zero, may_skip_zeros: false, threads }
}
