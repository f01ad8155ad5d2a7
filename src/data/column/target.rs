//! A file's target columns as numbers or as classes.

use super::category::Category;
use super::feature::FeatureKind;
use super::infer::{ColumnType, FEW, column_type, distinct_values, identifiers_error, is_whole, not_a_number_error};
use crate::data::error::{DataError, Result};
use crate::data::settings::{DataSettings, Task};
use crate::data::table::RawTable;
use crate::data::table::spelling::truth;
use crate::text::count;

/// How to read each of the target `columns`. A category or a boolean means classification.
pub fn target_kinds(
    table: &RawTable,
    columns: &[usize],
    listed_as_categories: bool,
    settings: &DataSettings,
) -> Result<(Task, Vec<FeatureKind>)> {
    let header = &table.header;
    if columns.is_empty() {
        return Err(DataError::in_file(format!("{} holds only row labels", header.file), "add a column of targets"));
    }
    if let Some(&empty) = columns.iter().find(|&&column| column_type(table, column) == ColumnType::Empty) {
        let message = format!("{}: the target, {}, is empty", header.file, header.mention(empty));
        return Err(DataError::new("data.target", message, "choose a column that holds values"));
    }
    let as_numbers = || {
        let kind = |&column: &usize| {
            if column_type(table, column) == ColumnType::Booleans { FeatureKind::Boolean } else { FeatureKind::Number }
        };
        Ok((Task::Regression, columns.iter().map(kind).collect()))
    };
    let as_classes = Ok((Task::Classification, vec![FeatureKind::Categorical { categories: Vec::new() }]));
    let column = match (columns, settings.task) {
        (_, Some(Task::Regression)) => return as_numbers(),
        ([column], _) => *column,
        (_, None) => return as_numbers(),
        (_, Some(Task::Classification)) => {
            let message = format!("classification needs one target, and there are {}", columns.len());
            return Err(DataError::new("data.target", message, "name the one column that holds the class"));
        }
    };
    let target = format!("{}: the target, {},", header.file, header.mention(column));
    let distinct = || distinct_values(table, column);
    match column_type(table, column) {
        ColumnType::Booleans => Ok((Task::Classification, vec![FeatureKind::Boolean])),
        _ if listed_as_categories => as_classes,
        ColumnType::Text | ColumnType::Empty => as_classes,
        ColumnType::Numbers if settings.task.is_some() && (is_whole(table, column) || distinct() <= FEW) => as_classes,
        ColumnType::Numbers if settings.task.is_some() => {
            let message =
                format!("{target} holds {} different numbers with fractions, which are no classes", distinct());
            Err(DataError::new("data.task", message, "set `data.task = \"regression\"`, with a loss to match"))
        }
        ColumnType::Numbers if !settings.head_is_set && is_whole(table, column) && distinct() <= FEW => {
            let message = format!(
                "{target} holds {}, which could be classes or amounts",
                count(distinct(), "different whole number")
            );
            Err(DataError::new("data.task", message, "set `data.task` to \"classification\" or \"regression\""))
        }
        ColumnType::Numbers => as_numbers(),
        // Such as `<=50K` and `>50K`.
        ColumnType::Quantities if distinct() == 2 || (settings.task.is_some() && distinct() <= FEW) => as_classes,
        ColumnType::Identifiers => Err(identifiers_error(
            table,
            column,
            "data.target",
            "choose another target, or list this one in `data.categorical`",
        )),
        ColumnType::Dates | ColumnType::Quantities | ColumnType::Mixed => {
            Err(not_a_number_error(table, column, "list the target in `data.categorical` if its values are classes"))
        }
    }
}

/// The classes that `kind` was read as, by their values. True and false keep the file's first spelling.
pub fn target_categories(table: &RawTable, column: usize, kind: &FeatureKind) -> Vec<Category> {
    if let FeatureKind::Categorical { categories } = kind {
        return categories.clone();
    }
    let spelling = |value: bool| {
        let found = table.real_words(column).find(|(word, _)| truth(word) == Some(value));
        Category::Text(found.map_or_else(|| value.to_string(), |(word, _)| word.to_owned()))
    };
    vec![spelling(false), spelling(true)]
}
