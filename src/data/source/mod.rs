//! A dataset from each kind of source: tables, inline rows and generators.

mod examples;
mod explain;
mod file;
mod generator;
mod inline;

pub use file::{Request, requests, table_dataset};
pub use generator::Synthetic;
pub use inline::inline_dataset;
