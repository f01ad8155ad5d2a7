//! A first look at a file, before any column has a role.

use std::path::Path;

use super::error::Result;
use super::profile::{Content, content, distinct_numbers, numbers_identify_rows};
use super::read::read_table;
use super::settings::{Column, Dialect};
use super::table::Table;

pub struct Inspection {
    table: Table,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnSummary {
    /// How an experiment names the column: by its position if it has no name.
    pub column: Column,
    pub content: Content,
    /// Different values, without the missing ones.
    pub distinct: usize,
    /// Rows of the least frequent text. None for a column with no text.
    pub rarest_text: Option<usize>,
    /// Its numbers have no fractions.
    pub whole: bool,
    /// It belongs in `drop`: identifiers, dates and numbers that cannot be read. A few bad cells are not a reason.
    pub must_drop: bool,
}

pub fn inspect(path: &Path, dialect: &Dialect) -> Result<Inspection> {
    Ok(Inspection { table: read_table(path, dialect)?.0 })
}

impl Inspection {
    pub fn rows(&self) -> usize {
        self.table.rows()
    }

    pub fn width(&self) -> usize {
        self.table.header.width()
    }

    /// Finds the target as training would.
    pub fn find_target(&self, column: &Column) -> Result<usize> {
        self.table.header.find(column, "data.target")
    }

    pub fn column(&self, position: usize) -> ColumnSummary {
        let (table, header) = (&self.table, &self.table.header);
        let content = match content(table, position) {
            Content::Numbers if numbers_identify_rows(table, position) => Content::Identifiers,
            content => content,
        };
        ColumnSummary {
            column: if header.has_name(position) {
                Column::Name(header.name(position))
            } else {
                Column::Position(position as i64)
            },
            content,
            distinct: distinct_numbers(table, position) + table.real_words(position).count(),
            rarest_text: table.real_words(position).map(|(_, seen)| seen.count).min(),
            whole: table.numbers(position).all(|number| number.fract() == 0.0),
            must_drop: matches!(content, Content::Identifiers | Content::Dates | Content::Quantities)
                && !header.is_index(position),
        }
    }
}
