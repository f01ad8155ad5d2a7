//! A file's target columns as numbers or as classes.

use ndarray::Array2;

use super::dataset::Labels;
use super::error::{DataError, Result};
use super::feature::{Kind, Level};
use super::profile::{Content, FEW, content, distinct_numbers, identifiers, not_a_number};
use super::settings::{DataSettings, Task};
use super::spelling::truth;
use super::table::Table;
use super::wording::count;

/// How to read each of the target `columns`. A category or a boolean means classification.
pub fn kinds(
    table: &Table,
    columns: &[usize],
    listed_as_categories: bool,
    settings: &DataSettings,
) -> Result<(Task, Vec<Kind>)> {
    let header = &table.header;
    if columns.is_empty() {
        return Err(DataError::in_file(format!("{} holds only row labels", header.file), "add a column of targets"));
    }
    if let Some(&empty) = columns.iter().find(|&&column| content(table, column) == Content::Empty) {
        let message = format!("{}: the target, {}, is empty", header.file, header.mention(empty));
        return Err(DataError::new("data.target", message, "choose a column that holds values"));
    }
    let as_numbers = || {
        let kind =
            |&column: &usize| if content(table, column) == Content::Booleans { Kind::Boolean } else { Kind::Number };
        Ok((Task::Regression, columns.iter().map(kind).collect()))
    };
    let as_classes = Ok((Task::Classification, vec![Kind::Category { levels: Vec::new() }]));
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
    let is_whole = || table.numbers(column).all(|number| number.fract() == 0.0);
    let distinct = || distinct_numbers(table, column) + table.real_words(column).count();
    match content(table, column) {
        Content::Booleans => Ok((Task::Classification, vec![Kind::Boolean])),
        _ if listed_as_categories => as_classes,
        Content::Text | Content::Empty => as_classes,
        Content::Numbers if settings.task.is_some() && (is_whole() || distinct() <= FEW) => as_classes,
        Content::Numbers if settings.task.is_some() => {
            let message =
                format!("{target} holds {} different numbers with fractions, which are no classes", distinct());
            Err(DataError::new("data.task", message, "set `data.task = \"regression\"`, with a loss to match"))
        }
        Content::Numbers if !settings.head_is_set && is_whole() && distinct() <= FEW => {
            let message = format!(
                "{target} holds {}, which could be classes or amounts",
                count(distinct(), "different whole number")
            );
            Err(DataError::new("data.task", message, "set `data.task` to \"classification\" or \"regression\""))
        }
        Content::Numbers => as_numbers(),
        // Such as `<=50K` and `>50K`.
        Content::Quantities if distinct() == 2 || (settings.task.is_some() && distinct() <= FEW) => as_classes,
        Content::Identifiers => Err(identifiers(
            table,
            column,
            "data.target",
            "choose another target, or list this one in `data.categorical`",
        )),
        Content::Dates | Content::Quantities | Content::Mixed => {
            Err(not_a_number(table, column, "list the target in `data.categorical` if its values are classes"))
        }
    }
}

/// The classes that `kind` was read as, by their values. True and false keep the file's first spelling.
pub fn levels(table: &Table, column: usize, kind: &Kind) -> Vec<Level> {
    if let Kind::Category { levels } = kind {
        return levels.clone();
    }
    let spelling = |value: bool| {
        let found = table.real_words(column).find(|(word, _)| truth(word) == Some(value));
        Level::Text(found.map_or_else(|| value.to_string(), |(word, _)| word.to_owned()))
    };
    vec![spelling(false), spelling(true)]
}

/// `values` index `levels`. Levels that no row has are no classes.
pub fn classes(values: &[f64], levels: &[Level]) -> Result<Labels> {
    let mut class_of_level = vec![None; levels.len()];
    values.iter().for_each(|&value| class_of_level[value as usize] = Some(0));
    let mut names = Vec::new();
    for (class, level) in class_of_level.iter_mut().zip(levels).filter(|(class, _)| class.is_some()) {
        *class = Some(names.len() as u32);
        names.push(level.to_string());
    }
    Labels::classes(values.iter().filter_map(|&value| class_of_level[value as usize]).collect(), names)
}

pub fn numbers(values: &[f64], outputs: usize) -> Labels {
    Labels::Numbers(Array2::from_shape_fn((values.len() / outputs, outputs), |(row, output)| {
        values[row * outputs + output]
    }))
}
