//! A first look at a column, before it has a role.

use super::infer::{ColumnType, column_type, distinct_values, numbers_identify_rows};
use crate::data::choices::Column;
use crate::data::table::RawTable;

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnSummary {
    /// How an experiment names the column: by its position if it has no name.
    pub column: Column,
    /// Different values, without the missing ones.
    pub distinct: usize,
    pub has_text: bool,
    /// Numbers with leading zeros, such as postcodes.
    pub has_codes: bool,
    /// Its numbers have no fractions.
    pub whole: bool,
    /// It belongs in `drop`: identifiers, dates and numbers that cannot be read. A few bad cells are not a reason.
    pub must_drop: bool,
    /// It belongs in `categorical`: true and false, beside numbers that are neither.
    pub must_be_categorical: bool,
}

impl ColumnSummary {
    pub fn new(table: &RawTable, position: usize) -> Self {
        let header = &table.header;
        let holds = column_type(table, position);
        let is_unusable = match holds {
            ColumnType::Numbers => numbers_identify_rows(table, position),
            ColumnType::Identifiers | ColumnType::Dates | ColumnType::Quantities => true,
            ColumnType::Booleans | ColumnType::Text | ColumnType::Codes | ColumnType::Empty | ColumnType::Mixed => {
                false
            }
        };
        Self {
            column: if header.has_name(position) {
                Column::Name(header.name(position))
            } else {
                Column::Position(position as i64)
            },
            distinct: distinct_values(table, position),
            has_text: table.has_text(position),
            has_codes: holds == ColumnType::Codes,
            whole: table.is_whole(position),
            must_drop: is_unusable && !header.is_index(position),
            must_be_categorical: holds == ColumnType::Booleans
                && table.numbers(position).any(|number| number != 0.0 && number != 1.0),
        }
    }
}
