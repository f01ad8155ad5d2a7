//! The parameters of one layer in all lanes of a pack, with their gradient.

use std::ops::Range;

use super::parameter::{Form, Parameter, Usage};
use crate::math::{Entries, Factor, Finish, Level, Product, Real, Start, Tensor};

/// What a backward pass does with the gradient of its rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Gradient {
    Replace,
    /// Continues the sums of the chunk before.
    Continue,
    /// Takes a plain step with it at once, and stores none.
    Descend,
}

/// The rows of all of a layer's parameters lie in one tensor, so that a tiny layer is updated in one loop.
pub struct LayerParameters<T> {
    pub rows: usize,
    /// They come first.
    pub learned_rows: usize,
    /// Those of a weight matrix, which is the very first.
    pub matrix_rows: usize,
    pub units: usize,
    /// `[row, unit, lane]`, as is the gradient.
    values: Tensor<T>,
    pub gradient: Tensor<T>,
    /// One row of negated rates, for `Gradient::Descend`.
    pub steps: Tensor<T>,
    /// Every change since the values were last found finite has kept them so.
    is_known_finite: bool,
}

impl<T: Real> LayerParameters<T> {
    /// All zero.
    pub fn new(level: Level, parameters: &[Parameter], units: usize, lanes: usize) -> Self {
        let is_learned = |parameter: &&Parameter| parameter.usage == Usage::Learned;
        assert!(parameters.iter().is_sorted_by_key(|parameter| !is_learned(&parameter)), "learned parameters go first");
        let rows = parameters.iter().map(Parameter::rows).sum();
        Self {
            rows,
            learned_rows: parameters.iter().filter(is_learned).map(Parameter::rows).sum(),
            matrix_rows: parameters.first().filter(|first| first.form == Form::Matrix).map_or(0, Parameter::rows),
            units,
            values: Tensor::zeros(level, rows, units, lanes),
            gradient: Tensor::zeros(level, rows, units, lanes),
            steps: Tensor::zeros(level, rows.min(1), units, lanes),
            is_known_finite: true,
        }
    }

    pub fn count(&self) -> usize {
        self.rows * self.units
    }

    pub fn zeros_like(&self, level: Level) -> Tensor<T> {
        Tensor::zeros(level, self.rows, self.units, self.values.lanes())
    }

    #[inline(always)]
    pub fn values(&self) -> &Tensor<T> {
        &self.values
    }

    /// The values to change, and their gradient.
    #[inline(always)]
    pub fn values_mut(&mut self) -> (&mut Tensor<T>, &Tensor<T>) {
        self.is_known_finite = false;
        (&mut self.values, &self.gradient)
    }

    /// A quick proof that every lane's values are finite. Without it, some may not be.
    #[inline(always)]
    pub fn is_surely_finite(&mut self, level: Level) -> bool {
        if !self.is_known_finite {
            self.is_known_finite = self.values.has_finite_sum(level, self.rows);
        }
        self.is_known_finite
    }

    /// Takes a product that starts at zero as the gradient of `rows`. The values may change, so a layer sends its
    /// deltas back first.
    #[inline(always)]
    pub fn learn(&mut self, level: Level, rows: Range<usize>, mut product: Product<T>, gradient: Gradient) {
        let (tensor, finish) = match gradient {
            Gradient::Descend => (&mut self.values, Finish::Step(self.steps.rows(1))),
            Gradient::Replace | Gradient::Continue => (&mut self.gradient, Finish::Store),
        };
        if gradient == Gradient::Continue {
            product.start = Start::Result;
        }
        self.is_known_finite &= product.finish(level, tensor, rows, finish);
    }

    /// As `learn`, for a `row` whose gradient is the sum of the first `depth` rows of `terms`.
    #[inline(always)]
    pub fn learn_sum(
        &mut self,
        level: Level,
        row: usize,
        ones: &Tensor<T>,
        terms: &Tensor<T>,
        depth: usize,
        gradient: Gradient,
    ) {
        let (left, right) = (Factor::Plain(ones), Factor::Plain(terms));
        let product = Product { left, right, depth, start: Start::Zero, may_skip_zeros: false, threads: 1 };
        self.learn(level, row..row + 1, product, gradient);
    }

    /// As `learn`, for the matrix of a layer that has these inputs.
    #[inline(never)]
    pub fn learn_entries(&mut self, level: Level, inputs: Entries<T>, deltas: &Tensor<T>, gradient: Gradient) {
        let sums = self.gradient.rows_mut(self.matrix_rows);
        if gradient == Gradient::Descend {
            let weights = self.values.rows_mut(self.matrix_rows);
            self.is_known_finite &= inputs.step(level, deltas, &self.steps, weights, sums);
            return;
        }
        if gradient == Gradient::Replace {
            sums.fill(T::default());
        }
        inputs.add_transposed_product(level, deltas, sums);
    }
}
