//! The backward pass of each kind of layer against finite differences of its forward pass.

use ndarray::s;

use super::*;
use crate::math::random::{Purpose, Stream};
use crate::math::{Level, Tensor};

const ROWS: usize = 11;

struct Problem {
    network: Network<f64>,
    inputs: Tensor<f64>,
    targets: Targets<f64>,
    losses: Tensor<f64>,
    lane: usize,
    is_training: bool,
}

impl Problem {
    fn new(stream: &mut Stream, architecture: &Architecture, is_packed: bool, is_training: bool) -> Self {
        let level = Level::available()[0];
        let lanes = if is_packed { 2 * level.width::<f64>() } else { 1 };
        let setup = Setup { level, lanes, capacity: ROWS, derivative_at: DerivativeAt::Input, has_dropout: false };
        let [mut inputs, mut values, mut weights] = [architecture.widths[0], 1, 1].map(|units| setup.zeros(units));
        inputs.view_mut(ROWS).map_inplace(|value| *value = stream.normal());
        values.view_mut(ROWS).map_inplace(|value| *value = stream.normal());
        weights.view_mut(ROWS).slice_mut(s![.., 0, ..]).fill(1.0);
        let (network, targets) = (Network::new(architecture, setup), Targets { values, weights: Some(weights) });
        Self { network, inputs, targets, losses: setup.zeros(1), lane: lanes - 1, is_training }
    }

    /// And leaves its gradient in the network.
    fn loss(&mut self, parameters: &[f64]) -> f64 {
        let pass = Pass { is_training: self.is_training, ..Pass::new(ROWS, Inputs::Dense(&self.inputs)) };
        self.network.set_parameters(self.lane, parameters);
        self.network.forward_with_losses(&pass, Loss::Mse, &self.targets, &mut self.losses);
        self.network.backward(&pass, Loss::Mse, &self.targets, 1.0, Gradient::Replace);
        self.losses.view(ROWS).slice(s![.., 0, self.lane]).sum()
    }

    /// Each with its place among all parameters.
    fn gradient(&mut self, parameters: &[f64]) -> Vec<(usize, f64)> {
        self.loss(parameters);
        let (mut gradient, mut first) = (Vec::new(), 0);
        for (_, of_layer) in self.network.parameters() {
            let mut values = Vec::new();
            of_layer.gradient.read_lane(self.lane, of_layer.learned_rows, of_layer.units, &mut values);
            gradient.extend((first..).zip(values));
            first += of_layer.count();
        }
        gradient
    }
}

#[test]
fn norms_residuals_and_scales_have_the_gradients_of_finite_differences() {
    let mut stream = Stream::new(5, Purpose::Search, 0);
    let norms = [None, Some(Norm::Layer), Some(Norm::Rms), Some(Norm::Batch)];
    for case in 0..64 {
        let [is_packed, is_training, residual, has_scales] = [4, 8, 16, 32].map(|bit| case & bit != 0);
        let width = 3 + stream.below(9);
        let smooth = [Activation::Sin, Activation::Square, Activation::Tanh, Activation::Linear];
        let activations = (0..3).map(|_| smooth[stream.below(smooth.len())]).collect();
        let plain = Architecture::plain(
            vec![2, width, width, width, 1],
            activations,
            Output::Each(Activation::Linear),
            Bias::Learned,
        );
        let layer_scales = if has_scales { [0.5, 1.0, 1.3, 0.2].map(Scale).into() } else { Vec::new() };
        let architecture = Architecture { norm: norms[case % 4], residual, layer_scales, ..plain };
        let mut start = Vec::new();
        for parameter in architecture.parameters() {
            let centre = if let Initial::Constant(value) = parameter.initial { value } else { 0.0 };
            start.extend((0..parameter.count()).map(|_| centre + 0.8 * (stream.uniform() - 0.5)));
        }

        let mut problem = Problem::new(&mut stream, &architecture, is_packed, is_training);
        let gradient = problem.gradient(&start);
        let largest = gradient.iter().fold(0.0, |largest: f64, (_, slope)| largest.max(slope.abs()));
        assert!(largest > 1e-3, "{architecture:?} has no gradient");
        for (place, slope) in gradient {
            let [below, above] = [-1e-6, 1e-6].map(|shift| {
                let mut moved = start.clone();
                moved[place] += shift;
                problem.loss(&moved)
            });
            let expected = (above - below) / 2e-6;
            assert!((slope - expected).abs() < 1e-7 * largest, "case {case}: {slope} at {place}, not {expected}");
        }
    }
}
