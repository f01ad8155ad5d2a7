//! The difference between the gradients on either side of some parameters, which gives a product with their Hessian.
//!
//! A function with a kink keeps to the piece that it is on at the centre, as it does under automatic differentiation.
//! Layers without kinks need nothing but their own passes.

use super::layer::{Activate, Gradient, Layer, LayerKind, Pass, Setup, cross_entropy_slopes};
use super::{Activation, Architecture, Loss, Network, Output, Targets};
use crate::math::{Extent, Tensor};

/// Its vectors are `[learned parameter, lane]`.
pub struct GradientDifference {
    setup: Setup,
    loss: Loss,
    output: Output,
    /// Without the last, where the loss is a function of the logits.
    layers: Vec<Layer>,
    has_kinks: bool,
    centre: Network<f64>,
    /// At the centre plus the offsets, and minus them.
    sides: [Side; 2],
}

struct Side {
    network: Network<f64>,
    /// By layer, the slopes of an activation that has a kink.
    slopes: Vec<Option<Tensor<f64>>>,
}

fn kinked_activation(layer: &Layer) -> Option<Activation> {
    match layer.kind {
        LayerKind::Activate(Activate(activation)) if activation.has_kink() => Some(activation),
        _ => None,
    }
}

impl GradientDifference {
    /// `setup` has no dropout.
    pub fn new(architecture: &Architecture, loss: Loss, setup: Setup) -> Self {
        let mut layers = architecture.layers();
        if loss == Loss::CrossEntropy {
            layers.pop();
        }
        let side = |_| Side {
            network: Network::new(architecture, setup),
            slopes: layers
                .iter()
                .map(|layer| kinked_activation(layer).map(|_| setup.zeros(layer.place.units)))
                .collect(),
        };
        Self {
            setup,
            loss,
            output: architecture.output,
            has_kinks: loss.has_kink() || layers.iter().any(|layer| kinked_activation(layer).is_some()),
            centre: Network::new(architecture, setup),
            sides: std::array::from_fn(side),
            layers,
        }
    }

    pub fn learned_count(&self) -> usize {
        self.centre.parameters().map(|(_, parameters)| parameters.learned_rows * parameters.units).sum()
    }

    /// As `Network::set_parameters`.
    pub fn set_centre(&mut self, lane: usize, values: &[f64]) {
        self.centre.set_parameters(lane, values);
        self.sides.iter_mut().for_each(|side| side.network.set_parameters(lane, values));
    }

    pub fn set_offsets(&mut self, offsets: &[f64]) {
        for (side, sign) in self.sides.iter_mut().zip([1.0, -1.0]) {
            let mut offsets = offsets;
            for (own, (_, centre)) in side.network.parameters_mut().zip(self.centre.parameters()) {
                let (values, len) = (own.values_mut().0, centre.units * self.setup.lanes);
                for row in 0..centre.learned_rows {
                    let offsets = offsets.split_off(..len).expect("there is one for each learned parameter");
                    for ((value, centre), offset) in
                        values.row_mut(row).iter_mut().zip(centre.values().row(row)).zip(offsets)
                    {
                        *value = centre + sign * offset;
                    }
                }
            }
        }
    }

    /// The first side's gradient less the second's.
    pub fn read(&self, mut difference: &mut [f64]) {
        for ((_, above), (_, below)) in self.sides[0].network.parameters().zip(self.sides[1].network.parameters()) {
            for row in 0..above.learned_rows {
                let entries = difference.split_off_mut(..above.units * self.setup.lanes);
                let pairs = above.gradient.row(row).iter().zip(below.gradient.row(row));
                for (entry, (above, below)) in entries.expect("there is room").iter_mut().zip(pairs) {
                    *entry = above - below;
                }
            }
        }
    }

    /// Takes the gradients of the summed losses of some rows.
    pub fn add(&mut self, pass: &Pass<f64>, targets: &Targets<f64>, gradient: Gradient) {
        self.forward(pass);
        self.find_slopes(pass, targets);
        for Side { network, slopes } in &mut self.sides {
            for (index, layer) in self.layers.iter().enumerate().rev() {
                match &slopes[index] {
                    Some(slopes) => {
                        network.signal_mut(layer.place.number).deltas.multiply(self.setup.level, pass.rows, slopes)
                    }
                    None => network.backward_through(index..index + 1, pass, gradient),
                }
            }
        }
    }

    /// All three go in step, since each layer overwrites the sums that tell the pieces.
    fn forward(&mut self, pass: &Pass<f64>) {
        let rows = pass.rows;
        for (index, layer) in self.layers.iter().enumerate() {
            for Side { network, slopes } in &mut self.sides {
                match kinked_activation(layer).zip(slopes[index].as_mut()) {
                    Some((activation, slopes)) => activation.apply_piece(
                        self.setup.level,
                        self.centre.layer_outputs(layer.place.number).flat(rows),
                        network.signal_mut(layer.place.number).values.flat_mut(rows),
                        slopes.flat_mut(rows),
                    ),
                    None => network.forward_through(index..index + 1, pass),
                }
            }
            if self.has_kinks {
                self.centre.forward_through(index..index + 1, pass);
            }
        }
    }

    /// Of the loss, as the deltas of the last signal.
    fn find_slopes(&mut self, pass: &Pass<f64>, targets: &Targets<f64>) {
        let (level, rows, last) = (self.setup.level, pass.rows, self.layers[self.layers.len() - 1].place);
        for Side { network, .. } in &mut self.sides {
            let signal = network.signal_mut(last.number);
            if self.loss == Loss::CrossEntropy && self.output == Output::Softmax {
                cross_entropy_slopes(Extent::of(level, &signal.values, rows, last.units), signal, &targets.values);
            } else {
                let operands = [&signal.values, self.centre.outputs(), &targets.values].map(|tensor| tensor.flat(rows));
                self.loss.piece_slopes(level, operands, signal.deltas.flat_mut(rows));
            }
            if let Some(weights) = &targets.weights {
                signal.deltas.multiply(level, rows, weights);
            }
        }
    }
}
