//! Reads, generates, encodes and splits datasets.
//!
//! Each step imports only from those above it, and all from `choices`, `settings`, `warm_start` and `error`.
//!
//! | Module | Makes |
//! |---|---|
//! | `table/` | A `RawTable`: cells as numbers and words. The public [`Table`] is one from memory |
//! | `read/` | That table, from a file |
//! | `column/` | Each column's type and role, and from those the features |
//! | `generate/` | A generator's `Population` of rows, its streams, and label noise |
//! | `dataset`, `source/` | A `Dataset`: every row's features and targets, from tables, inline rows or a generator |
//! | `encode/` | An [`Encoding`], fitted to training rows, that turns features into a network's inputs |
//! | `split/` | A `Partition` of the rows, and each [`Fold`] of it with its encoding |
//! | `write` | A fold's rows as CSV |
//! | `digest`, `facts` | The [`Facts`] that planning and reporting need, without the rows |
//! | `cache`, `catalog` | The [`Catalog`], which takes these steps and keeps their results |

mod cache;
mod catalog;
mod choices;
mod column;
mod dataset;
mod digest;
mod encode;
mod error;
mod facts;
mod generate;
pub mod keys;
mod read;
mod settings;
mod source;
mod split;
mod table;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod warm_start;
mod write;

pub use catalog::Catalog;
pub use choices::*;
pub use column::{Category, ColumnSummary, FeatureKind};
pub use dataset::{Target, TargetValues};
pub use encode::{Encoding, InputForm, TargetScaling};
pub use error::DataError;
pub use facts::{Facts, SMALL_FOLD};
pub use generate::{Block, RowStream};
pub use read::{decode, read_table};
pub use settings::*;
pub use split::Fold;
pub use table::{Cell, Table, TableBuilder, without_totals};
pub use warm_start::WarmStart;
pub use write::{StreamStart, write_rows};
