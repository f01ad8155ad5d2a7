//! Dense networks in lanes: their activations, losses, initial weights, optimizers and schedules.

mod activation;
mod architecture;
mod dropout;
mod head;
mod init;
mod knobs;
mod loss;
mod network;
mod optimizer;
mod parameters;
mod predict;
mod schedule;
mod softmax;

pub use activation::{Activation, DerivativeAt};
pub use architecture::{Architecture, Bias, Layer, Output, Precision};
pub use dropout::Dropout;
pub use head::Targets;
pub use init::{Init, Scheme};
pub use knobs::{Knob, Knobs};
pub use loss::Loss;
pub use network::{Gradient, Network};
pub use optimizer::{Descent, Moments, Optimizer};
pub use predict::predict;
pub use schedule::{Decay, Schedule};
