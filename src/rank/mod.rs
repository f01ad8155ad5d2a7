//! Aggregates runs into configurations and orders them.

mod order;
mod outcomes;
mod summary;

pub use order::{Standing, rank, rank_among};
pub use outcomes::Outcomes;
pub use summary::{Summary, mean, median};
