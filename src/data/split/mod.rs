//! Training, validation and test rows.

mod fold;
mod partition;

pub use fold::Fold;
pub use partition::{Partition, is_shuffled};
