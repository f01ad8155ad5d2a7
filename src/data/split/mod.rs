//! Training, validation and test rows.

mod fold;
mod partition;

pub use fold::{Fold, class_counts, target_scaling};
pub use partition::{Partition, is_shuffled};
