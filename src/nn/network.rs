//! The forward and backward passes of a pack of networks, a chunk of rows at a time.

use std::ops::Range;

use super::layer::{
    Activate, Dense, Frame, Gradient, Layer, LayerKind, LayerParameters, Pass, Setup, Signal, mark_choices, softmax,
};
use super::smoothing::Smoothing;
use super::{Activation, Architecture, Loss, Output, Targets};
use crate::math::{Extent, Lanes, Level, Real, Tensor, with_wide};

/// Networks of one shape, one in each lane.
pub struct Network<T> {
    setup: Setup,
    layers: Vec<Instance<T>>,
    /// By the layers' number.
    signals: Vec<Signal<T>>,
    output: Output,
    ones: Tensor<T>,
    smoothing: Option<Smoothing<T>>,
}

/// A layer with its tensors.
struct Instance<T> {
    layer: Layer,
    parameters: LayerParameters<T>,
    scratch: Vec<Tensor<T>>,
}

impl<T> Instance<T> {
    /// If it is a dense layer, and `next` an activation that keeps nothing but its outputs.
    #[inline(always)]
    fn fusable_with(&self, next: Option<&Self>) -> Option<(Dense, Activation)> {
        match (self.layer.kind, next.filter(|next| next.scratch.is_empty())?.layer.kind) {
            (LayerKind::Dense(dense), LayerKind::Activate(Activate(activation))) => Some((dense, activation)),
            _ => None,
        }
    }
}

impl<T: Real> Network<T> {
    /// With all parameters zero.
    pub fn new(architecture: &Architecture, setup: Setup) -> Self {
        let layers = architecture.training_layers(setup.has_dropout);
        let instance = |(index, &layer): (usize, &Layer)| {
            let is_overwritten = layers.get(index + 1).is_some_and(|next| next.place.number == layer.place.number);
            let parameters = LayerParameters::new(setup.level, &layer.parameters(), layer.place.units, setup.lanes);
            Instance { layer, parameters, scratch: layer.scratch(setup, is_overwritten) }
        };
        let signal = |(_, units)| Signal { values: setup.zeros(units), deltas: setup.zeros(units) };
        let mut ones = Tensor::zeros(setup.level, 1, setup.capacity, 1);
        ones.row_mut(0).fill(T::from_f64(1.0));
        Self {
            setup,
            layers: layers.iter().enumerate().map(instance).collect(),
            signals: architecture.shapes().map(signal).collect(),
            output: architecture.output,
            ones,
            smoothing: None,
        }
    }

    /// Makes training passes spread a share of each target, one for each lane, over the `classes`.
    pub fn smooth_labels(&mut self, shares: &[f64], classes: usize) {
        let room = self.setup.zeros(self.output_extent(1).units);
        self.smoothing = Some(Smoothing::new(self.setup.level, shares, classes, room));
    }

    pub(super) fn level(&self) -> Level {
        self.setup.level
    }

    pub fn outputs(&self) -> &Tensor<T> {
        &self.signals[self.signals.len() - 1].values
    }

    /// What the layers with this number hand on, after a forward pass.
    pub fn layer_outputs(&self, number: usize) -> &Tensor<T> {
        &self.signals[number].values
    }

    pub(super) fn signal_mut(&mut self, number: usize) -> &mut Signal<T> {
        &mut self.signals[number]
    }

    fn output_signal(&mut self) -> &mut Signal<T> {
        self.signals.last_mut().expect("a network has a layer")
    }

    fn output_extent(&self, rows: usize) -> Extent {
        let units = self.layers[self.layers.len() - 1].layer.place.units;
        Extent::of(self.setup.level, self.outputs(), rows, units)
    }

    /// What turns a sum of losses over the outputs into the loss of a row.
    pub fn output_share(&self, loss: Loss) -> f64 {
        let is_sum = loss.sums_outputs() || (loss == Loss::CrossEntropy && self.output == Output::Softmax);
        if is_sum { 1.0 } else { 1.0 / self.output_extent(1).units as f64 }
    }

    #[inline(always)]
    fn frame<'a, 'p>(
        &'a mut self,
        index: usize,
        pass: &'a Pass<'p, T>,
        fused: Option<Activation>,
    ) -> (&'a Layer, Frame<'a, 'p, T>) {
        let Instance { layer, parameters, scratch } = &mut self.layers[index];
        let (earlier, own) = self.signals.split_at_mut(layer.place.number);
        let frame = Frame {
            setup: &self.setup,
            place: &layer.place,
            pass,
            before: earlier.last_mut(),
            signal: &mut own[0],
            parameters,
            scratch,
            ones: &self.ones,
            fused,
        };
        (layer, frame)
    }

    pub(super) fn forward_through(&mut self, layers: Range<usize>, pass: &Pass<T>) {
        let mut index = layers.start;
        while index < layers.end {
            let (own, next) = (&self.layers[index], self.layers[..layers.end].get(index + 1));
            let fused = own.fusable_with(next).and_then(|(dense, activation)| {
                dense.fuses_forward(activation, &own.layer.place, pass.inputs).then_some(activation)
            });
            let (layer, frame) = self.frame(index, pass, fused);
            layer.forward(frame);
            index += 1 + usize::from(fused.is_some());
        }
    }

    #[inline]
    pub fn forward(&mut self, pass: &Pass<T>) {
        self.forward_through(0..self.layers.len(), pass);
    }

    /// Like `forward`, and puts the unweighted loss of each output in `losses`.
    pub fn forward_with_losses(&mut self, pass: &Pass<T>, loss: Loss, targets: &Targets<T>, losses: &mut Tensor<T>) {
        let (level, rows) = (self.setup.level, pass.rows);
        let targets = targets.values.flat(rows);
        if loss != Loss::CrossEntropy {
            self.forward(pass);
            return loss.values(level, self.outputs().flat(rows), targets, losses.flat_mut(rows));
        }
        // Cross-entropy comes from the logits, which keep digits that probabilities lose.
        let last = self.layers.len() - 1;
        self.forward_through(0..last, pass);
        if self.output != Output::Softmax {
            loss.values(level, self.outputs().flat(rows), targets, losses.flat_mut(rows));
            return self.forward_through(last..last + 1, pass);
        }
        let extent = self.output_extent(rows);
        let Signal { values, deltas } = self.output_signal();
        softmax(extent, values, Some([losses, deltas]));
        let losses = losses.flat_mut(rows);
        with_wide!(level, zero: T => {
            for (losses, targets) in losses.chunks_exact_mut(zero.len()).zip(targets.chunks_exact(zero.len())) {
                zero.if_below(zero.load(targets), zero.load(losses), zero).store(losses);
            }
        });
    }

    /// Finds the gradient of `scale` times the losses, after a forward pass of the same rows.
    pub fn backward(&mut self, pass: &Pass<T>, loss: Loss, targets: &Targets<T>, scale: T, gradient: Gradient) {
        let (level, rows) = (self.setup.level, pass.rows);
        let weights = targets.weights.as_ref().map(|weights| weights.flat(rows));
        let extent = self.output_extent(rows);
        let targets = match &mut self.smoothing {
            Some(smoothing) if pass.is_training => smoothing.apply(extent, &targets.values),
            _ => &targets.values,
        };
        let Signal { values, deltas } = self.signals.last_mut().expect("a network has a layer");
        loss.slopes(level, [values.flat(rows), targets.flat(rows)], weights, scale, deltas.flat_mut(rows));
        // The slopes of cross-entropy are by the logits, and so already behind the last layer.
        let count = self.layers.len() - usize::from(loss == Loss::CrossEntropy);
        self.backward_through(0..count, pass, gradient);
    }

    #[inline(always)]
    pub(super) fn backward_through(&mut self, layers: Range<usize>, pass: &Pass<T>, gradient: Gradient) {
        let mut end = layers.end;
        while end > layers.start {
            let index = end - 1;
            let (own, next) = (&self.layers[index], self.layers[layers.start..index].last());
            let fused = own.fusable_with(next).and_then(|(dense, activation)| {
                dense.fuses_backward(activation, &own.layer.place, &self.setup).then_some(activation)
            });
            let (layer, frame) = self.frame(index, pass, fused);
            layer.backward(frame, gradient);
            end = index - usize::from(fused.is_some());
        }
    }

    /// Sets `marks` to 1 for the class that each row is given, and to 0 for the others.
    pub fn mark_choices(&self, rows: usize, marks: &mut Tensor<T>) {
        mark_choices(self.output_extent(rows), self.outputs(), marks);
    }

    /// Of each layer that has any, with its number.
    #[inline(always)]
    pub(super) fn parameters(&self) -> impl Iterator<Item = (usize, &LayerParameters<T>)> {
        let all = self.layers.iter().map(|instance| (instance.layer.place.number, &instance.parameters));
        all.filter(|(_, parameters)| parameters.rows > 0)
    }

    #[inline(always)]
    pub(super) fn parameters_mut(&mut self) -> impl Iterator<Item = &mut LayerParameters<T>> {
        self.layers.iter_mut().map(|instance| &mut instance.parameters).filter(|parameters| parameters.rows > 0)
    }

    pub fn parameter_count(&self) -> usize {
        self.parameters().map(|(_, parameters)| parameters.count()).sum()
    }

    /// `values` are in the order of `Architecture::parameters`.
    pub fn set_parameters(&mut self, lane: usize, mut values: &[f64]) {
        for parameters in self.parameters_mut() {
            let own = values.split_off(..parameters.count()).expect("the values fit the architecture");
            let units = parameters.units;
            parameters.values_mut().0.write_lane(lane, units, own);
        }
    }

    /// Replaces the contents of `values`.
    pub fn get_parameters(&self, lane: usize, values: &mut Vec<f64>) {
        values.clear();
        for (_, parameters) in self.parameters() {
            parameters.values().read_lane(lane, parameters.rows, parameters.units, values);
        }
    }

    /// A quick proof that every lane's parameters are finite. Without it, some may not be.
    #[inline]
    pub fn is_surely_finite(&mut self) -> bool {
        let level = self.setup.level;
        self.layers.iter_mut().all(|instance| instance.parameters.is_surely_finite(level))
    }

    /// For `add_gradient`.
    pub fn zeros_like_gradient(&self) -> Vec<Tensor<T>> {
        self.parameters().map(|(_, parameters)| parameters.zeros_like(self.setup.level)).collect()
    }

    /// Adds the gradient to `totals`, and leaves the sum in both.
    pub fn add_gradient(&mut self, totals: &mut [Tensor<T>]) {
        for (parameters, totals) in self.parameters_mut().zip(totals) {
            let rows = parameters.learned_rows;
            let (mut totals, mut gradient) = (totals.view_mut(rows), parameters.gradient.view_mut(rows));
            totals += &gradient;
            gradient.assign(&totals);
        }
    }

    /// A lane's gradient, with that of all layers of one number together.
    pub fn layer_gradients(&self, lane: usize) -> Vec<Vec<f64>> {
        let mut gradients = vec![Vec::new(); self.signals.len()];
        for (number, parameters) in self.parameters() {
            parameters.gradient.read_lane(lane, parameters.learned_rows, parameters.units, &mut gradients[number]);
        }
        gradients
    }

    /// Each lane's norm of the whole gradient.
    pub fn gradient_norms(&self, norms: &mut [f64]) {
        norms.fill(0.0);
        for (_, parameters) in self.parameters() {
            parameters.gradient.add_squares(self.setup.level, parameters.learned_rows, parameters.units, norms);
        }
        for norm in norms {
            *norm = if norm.is_nan() { f64::INFINITY } else { norm.sqrt() };
        }
    }
}
