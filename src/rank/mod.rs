//! Aggregates runs into configurations and orders them.

mod order;
mod results;
mod summary;

pub use order::{Standing, rank, rank_among};
pub use results::Results;
pub use summary::{Summary, mean, median};
