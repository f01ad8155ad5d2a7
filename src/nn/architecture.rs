//! The shape of a network, and its parameters outside of any pack.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::Activation;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Architecture {
    /// The inputs, the hidden layers and the outputs.
    pub widths: Vec<usize>,
    /// One for each hidden layer.
    pub activations: Vec<Activation>,
    pub output: Output,
    pub bias: Bias,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    Softmax,
    #[serde(untagged)]
    Each(Activation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bias {
    Learned,
    Frozen,
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Precision {
    F32,
    F64,
}

impl Precision {
    pub fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// `[input, unit]`
    pub weights: Array2<f64>,
    pub biases: Array1<f64>,
}

/// A run's parameters are one list: layer by layer, `[input, unit]` and then a row of biases, zeros if absent.
impl Architecture {
    /// Each layer's inputs and units.
    pub fn shapes(&self) -> impl ExactSizeIterator<Item = (usize, usize)> + Clone + '_ {
        self.widths.windows(2).map(|pair| (pair[0], pair[1]))
    }

    pub fn outputs(&self) -> usize {
        self.widths[self.widths.len() - 1]
    }

    pub fn parameter_count(&self) -> usize {
        self.shapes().map(|(inputs, units)| (inputs + 1) * units).sum()
    }

    pub fn layers(&self, mut parameters: &[f64]) -> Vec<Layer> {
        let layer = |(inputs, units): (usize, usize)| {
            let values = parameters.split_off(..(inputs + 1) * units).expect("the parameters fit the architecture");
            let matrix = ArrayView2::from_shape((inputs + 1, units), values).expect("the length is the product");
            let (weights, biases) = matrix.split_at(Axis(0), inputs);
            Layer { weights: weights.to_owned(), biases: biases.row(0).to_owned() }
        };
        self.shapes().map(layer).collect()
    }
}

impl Layer {
    pub fn flatten(layers: &[Self]) -> Vec<f64> {
        layers.iter().flat_map(|layer| layer.weights.iter().chain(&layer.biases)).copied().collect()
    }
}
