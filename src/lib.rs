//! Declarative, repeatable hyperparameter sweeps for small neural networks.

pub mod data;
pub mod math;
pub mod memory;
pub mod model;
pub mod nn;
pub mod text;
