//! From features to a network's inputs: imputing, scaling and one-hot encoding.

mod encoding;
mod fit;
mod new_rows;
mod targets;

pub use encoding::{Encoder, Encoding, InputForm};
pub use fit::{features_seen, fit_encoding, target_scaling};
pub use targets::TargetScaling;
