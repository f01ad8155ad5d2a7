//! Cells as numbers and words, under their names, before any column is interpreted.

mod header;
mod in_memory;
mod matrix;
mod raw;
pub mod spelling;
mod totals;

pub use header::Header;
pub use in_memory::{Table, TableBuilder};
pub use matrix::{Cells, Matrix, Shape};
pub use raw::{Cell, RawTable, RawTableBuilder};
pub use totals::without_totals;
