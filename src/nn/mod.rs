//! Networks in lanes: their layers, activations, losses, initial weights, optimizers and schedules.

mod activation;
mod architecture;
mod choice;
mod difference;
mod entry;
mod given;
mod hyperparameters;
mod init;
mod layer;
mod loss;
mod network;
mod optimizer;
mod predict;
mod schedule;
mod smoothing;
#[cfg(test)]
mod tests;

pub use activation::{Activation, DerivativeAt};
pub use architecture::{Architecture, Output, Precision};
pub use difference::GradientDifference;
pub use entry::{Entry, EntryPlaces};
pub use given::LayerWeights;
pub use hyperparameters::{Hyperparameter, Hyperparameters, STOP_AT_TABLE};
pub use init::{Draw, Init, LayerInit, Scheme};
pub use layer::{
    BIAS, Bias, Form, Gradient, Initial, Inputs, Layer, LayerKind, NORM_EPSILON, Norm, Parameter, Pass, Place, Scale,
    Setup, WEIGHT, Work,
};
pub use loss::{Loss, Targets};
pub use network::Network;
pub use optimizer::{Moments, Optimizer, Updater, orthogonalising_terms};
pub use predict::predict;
pub use schedule::{BadFactor, Decay, Schedule, Time};
