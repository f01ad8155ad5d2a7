//! Reads, generates, encodes and splits datasets.
//!
//! A file becomes a `Table` of numbers and words, the chosen columns become a `Dataset`, and a `Split` of that with
//! preprocessing fitted to its training rows is a [`Fold`]. The [`Catalog`] caches each step.

mod cache;
mod catalog;
mod dataset;
mod decode;
mod describe;
mod encoding;
mod error;
mod facts;
mod feature;
mod file;
mod fit;
mod fold;
mod generate;
mod header;
mod inline;
mod inspect;
mod matrix;
mod part;
mod profile;
mod read;
mod select;
mod settings;
mod spelling;
mod split;
mod stream;
mod table;
mod target;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod wording;

pub use catalog::Catalog;
pub use decode::decode;
pub use encoding::Encoding;
pub use error::DataError;
pub use facts::Facts;
pub use feature::{Kind, Level};
pub use fold::{Fold, Targets};
pub use inspect::{ColumnSummary, inspect};
pub use settings::*;
pub use stream::RowStream;
