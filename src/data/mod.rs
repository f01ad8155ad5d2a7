//! Reads, generates, encodes and splits datasets.

mod settings;

pub use settings::*;
