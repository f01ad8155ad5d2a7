//! Decides whether a table's targets are numbers or classes.

use super::category::Category;
use super::feature::{Feature, FeatureKind};
use super::infer::{ColumnType, FEW, column_type, distinct_values, identifiers_error, not_a_number_error};
use crate::data::choices::Task;
use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::settings::DataSettings;
use crate::data::table::RawTable;
use crate::data::table::spelling::truth;
use crate::text::count;

/// The task, and how to read each of the target `columns`.
pub fn target_columns(
    table: &RawTable,
    columns: &[usize],
    is_categorical: bool,
    settings: &DataSettings,
) -> Result<(Task, Vec<Feature>)> {
    let header = &table.header;
    if columns.is_empty() {
        return Err(DataError::in_file(format!("{} holds only row labels", header.file), "add a column of targets"));
    }
    if let Some(&empty) = columns.iter().find(|&&column| column_type(table, column) == ColumnType::Empty) {
        let message = format!("{}: the target, {}, is empty", header.file, header.mention(empty));
        return Err(DataError::new(&keys::TARGET, message, "choose a column that holds values"));
    }
    let task = match (columns, settings.task) {
        (_, Some(Task::Regression)) => Task::Regression,
        (&[column], _) => task_of(table, column, is_categorical, settings)?,
        (_, None) => Task::Regression,
        (_, Some(Task::Classification)) => {
            let message = format!("classification needs one target, and there are {}", columns.len());
            return Err(DataError::new(&keys::TARGET, message, "name the one column that holds the class"));
        }
    };
    let target = |&position: &usize| {
        let kind = match (column_type(table, position), task) {
            (ColumnType::Booleans, Task::Classification) if is_categorical && table.number_count(position) > 0 => {
                FeatureKind::categorical()
            }
            (ColumnType::Booleans, _) => FeatureKind::Boolean,
            (_, Task::Regression) => FeatureKind::Number,
            (_, Task::Classification) => FeatureKind::categorical(),
        };
        Feature { name: header.name(position), position, kind }
    };
    Ok((task, columns.iter().map(target).collect()))
}

/// For one target, unless the settings ask for regression.
fn task_of(table: &RawTable, column: usize, is_categorical: bool, settings: &DataSettings) -> Result<Task> {
    let target = format!("{}: the target, {},", table.header.file, table.header.mention(column));
    let wants_classes = settings.task == Some(Task::Classification);
    let distinct = || distinct_values(table, column);
    let holds = column_type(table, column);
    let may_be_classes = || holds == ColumnType::Codes || table.is_whole(column);
    match holds {
        _ if is_categorical => Ok(Task::Classification),
        ColumnType::Booleans | ColumnType::Text | ColumnType::Empty => Ok(Task::Classification),
        ColumnType::Numbers | ColumnType::Codes if wants_classes && (may_be_classes() || distinct() <= FEW) => {
            Ok(Task::Classification)
        }
        ColumnType::Numbers if wants_classes => {
            let message =
                format!("{target} holds {} different numbers with fractions, which are no classes", distinct());
            Err(DataError::new(&keys::TASK, message, "set `data.task = \"regression\"`, with a loss to match"))
        }
        ColumnType::Numbers | ColumnType::Codes if !settings.head_is_set && may_be_classes() && distinct() <= FEW => {
            let message = format!(
                "{target} holds {}, which could be classes or amounts",
                count(distinct(), if holds == ColumnType::Codes { "different code" } else { "different whole number" })
            );
            Err(DataError::new(&keys::TASK, message, "set `data.task` to \"classification\" or \"regression\""))
        }
        ColumnType::Numbers | ColumnType::Codes => Ok(Task::Regression),
        // Such as `<=50K` and `>50K`.
        ColumnType::Quantities if distinct() == 2 || (wants_classes && distinct() <= FEW) => Ok(Task::Classification),
        ColumnType::Identifiers => Err(identifiers_error(
            table,
            column,
            &keys::TARGET,
            "choose another target, or list this one in `data.categorical`",
        )),
        ColumnType::Dates | ColumnType::Quantities | ColumnType::Mixed => {
            Err(not_a_number_error(table, column, "list the target in `data.categorical` if its values are classes"))
        }
    }
}

/// The classes that `target` was read as, by their values. True and false keep the file's first spelling.
pub fn target_categories(table: &RawTable, target: &Feature) -> Vec<Category> {
    if let Some(categories) = target.categories() {
        return categories.to_vec();
    }
    let spelling = |value: bool| {
        let found = table.real_words(target.position).find(|(word, _)| truth(word) == Some(value));
        Category::Text(found.map_or_else(|| value.to_string(), |(word, _)| word.to_owned()))
    };
    vec![spelling(false), spelling(true)]
}
