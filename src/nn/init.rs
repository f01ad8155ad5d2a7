//! Initial weights.

use std::sync::Arc;

use strum::{EnumString, IntoStaticStr, VariantNames};

use super::{Architecture, Bias};
use crate::math::random::{Purpose, Stream};

/// Schemes that scale with a layer's size and leave the biases at 0.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Scheme {
    GlorotUniform,
    GlorotNormal,
    HeUniform,
    HeNormal,
    LecunNormal,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Init {
    Scaled(Scheme),
    Uniform([f64; 2]),
    /// A standard deviation for each layer.
    Normal(Vec<f64>),
    Constant(f64),
    /// All parameters, in the order of `Architecture::layers`.
    Given(Arc<[f64]>),
}

impl Init {
    /// Each layer has its own stream, so that changing one leaves the others' start as it was.
    pub fn parameters(&self, architecture: &Architecture, seed: u64) -> Vec<f64> {
        if let Self::Given(parameters) = self {
            return parameters.to_vec();
        }
        let draws_biases = architecture.bias != Bias::Absent && !matches!(self, Self::Scaled(_));
        let mut parameters = Vec::with_capacity(architecture.parameter_count());
        for (layer, (inputs, units)) in architecture.shapes().enumerate() {
            let mut stream = Stream::new(seed, Purpose::Weights, layer as u64);
            let end = parameters.len() + (inputs + 1) * units;
            let drawn = (inputs + usize::from(draws_biases)) * units;
            parameters.extend((0..drawn).map(|_| self.draw(&mut stream, layer, inputs as f64, units as f64)));
            parameters.resize(end, 0.0);
        }
        parameters
    }

    fn draw(&self, stream: &mut Stream, layer: usize, inputs: f64, units: f64) -> f64 {
        match self {
            Self::Scaled(scheme) => {
                let variance = match scheme {
                    Scheme::GlorotUniform | Scheme::GlorotNormal => 2.0 / (inputs + units),
                    Scheme::HeUniform | Scheme::HeNormal => 2.0 / inputs,
                    Scheme::LecunNormal => 1.0 / inputs,
                };
                match scheme {
                    Scheme::GlorotUniform | Scheme::HeUniform => {
                        (3.0 * variance).sqrt() * (2.0 * stream.uniform() - 1.0)
                    }
                    _ => variance.sqrt() * stream.normal(),
                }
            }
            Self::Uniform([low, high]) => low + (high - low) * stream.uniform(),
            Self::Normal(deviations) => deviations[layer] * stream.normal(),
            Self::Constant(value) => *value,
            Self::Given(_) => unreachable!("given parameters are not drawn"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::{Activation, Output};

    #[test]
    fn schemes_have_their_published_variance_and_zero_biases() {
        let architecture = Architecture {
            widths: vec![300, 100],
            activations: vec![],
            output: Output::Each(Activation::Linear),
            bias: Bias::Learned,
        };
        let glorot = 2.0 / 400.0;
        let variances = [glorot, glorot, 2.0 / 300.0, 2.0 / 300.0, 1.0 / 300.0];
        for (name, variance) in Scheme::VARIANTS.iter().zip(variances) {
            let parameters = Init::Scaled(name.parse().unwrap()).parameters(&architecture, 0);
            let layer = &architecture.layers(&parameters)[0];
            assert!((layer.weights.var(0.0) / variance - 1.0).abs() < 0.03, "{name}");
            assert!(layer.biases.iter().all(|&bias| bias == 0.0), "{name}");
        }
    }
}
