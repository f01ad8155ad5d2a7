//! Files to tables. The format is told by the content, never by the name.

mod array;
mod blocks;
mod charset;
mod delimited;
mod file;
mod input;
mod layout;
mod regular;
mod text;
mod workbook;

pub use charset::decode;
pub use file::{TableFile, read_table};
