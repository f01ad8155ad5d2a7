//! What a kind of layer must provide, and what it is given.

use super::parameter::{Parameter, Place};
use super::tensors::{Gradient, LayerParameters};
use crate::math::{Entries, Extent, Level, Masks, Real, Tensor};
use crate::nn::{Activation, DerivativeAt};

/// Layers with one number share a `Signal`. The first fills it from the signal before, and the others change it in
/// place; `backward` takes its deltas the same way back.
pub trait Module: Copy {
    /// The learned ones first.
    fn parameters(self, _: Place) -> Vec<Parameter> {
        Vec::new()
    }

    fn work(self, place: Place) -> Work;

    /// Tensors of its own, such as what `backward` needs from `forward`. `is_overwritten` says whether a later layer
    /// changes its outputs.
    fn scratch<T: Real>(self, _: Place, _: Setup, _is_overwritten: bool) -> Vec<Tensor<T>> {
        Vec::new()
    }

    fn forward<T: Real>(self, frame: Frame<T>);

    fn backward<T: Real>(self, frame: Frame<T>, gradient: Gradient);
}

/// What a layer does for each row and unit, for the cost model.
#[derive(Clone, Copy)]
pub enum Work {
    /// A sum of so many products.
    Product { terms: usize },
    /// A cheap function takes a few instructions, and no exponential.
    Elementwise { is_cheap: bool },
}

/// What stays the same for the life of a network.
#[derive(Clone, Copy)]
pub struct Setup {
    pub level: Level,
    pub lanes: usize,
    /// The most rows of a pass.
    pub capacity: usize,
    pub derivative_at: DerivativeAt,
    pub has_dropout: bool,
}

impl Setup {
    /// Zeros in the shape of a signal.
    pub fn zeros<T: Real>(self, units: usize) -> Tensor<T> {
        Tensor::zeros(self.level, self.capacity, units, self.lanes)
    }
}

/// A chunk of rows on its way through a network and back.
pub struct Pass<'a, T> {
    pub rows: usize,
    pub inputs: Inputs<'a, T>,
    /// Whether it leads to an update, and not to a measurement or a prediction.
    pub is_training: bool,
    /// Only in training.
    pub dropout: Option<&'a Masks<T>>,
    /// How many threads may share its larger parts.
    pub threads: usize,
}

impl<'a, T> Pass<'a, T> {
    /// One that does not train, on one thread.
    pub fn new(rows: usize, inputs: Inputs<'a, T>) -> Self {
        Self { rows, inputs, is_training: false, dropout: None, threads: 1 }
    }
}

/// Either has one lane if all share it.
#[derive(Clone, Copy)]
pub enum Inputs<'a, T> {
    /// `[row, input, lane]`
    Dense(&'a Tensor<T>),
    /// For each feature, the one input that it sets and that input's value.
    Entries(Entries<'a, T>),
}

impl<'a, T> Inputs<'a, T> {
    /// `entries` is how many a row has, unless it is dense.
    #[inline(always)]
    pub fn new(tensor: &'a Tensor<T>, rows: usize, entries: Option<usize>) -> Self {
        entries.map_or(Self::Dense(tensor), |count| Self::Entries(Entries { pairs: tensor, rows, count }))
    }
}

/// Outputs, and the derivatives of the loss by them. Both are `[row, unit, lane]`.
pub struct Signal<T> {
    pub values: Tensor<T>,
    pub deltas: Tensor<T>,
}

/// What one layer works on in a pass.
pub struct Frame<'a, 'p, T> {
    pub setup: &'a Setup,
    pub place: &'a Place,
    pub pass: &'a Pass<'p, T>,
    /// The signal before its own, unless that is the network's inputs.
    pub before: Option<&'a mut Signal<T>>,
    pub signal: &'a mut Signal<T>,
    pub parameters: &'a mut LayerParameters<T>,
    pub scratch: &'a mut [Tensor<T>],
    /// One row for all lanes: a product with it sums over the rows.
    pub ones: &'a Tensor<T>,
    /// The activation that would come next in this direction, if a dense layer does its work too.
    pub fused: Option<Activation>,
}

impl<T: Real> Frame<'_, '_, T> {
    #[inline(always)]
    pub fn extent(&self) -> Extent {
        Extent::of(self.setup.level, &self.signal.values, self.pass.rows, self.place.units)
    }
}
