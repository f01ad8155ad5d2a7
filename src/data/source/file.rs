//! A dataset from the tables of its files.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use ndarray::Array2;

use super::examples::{Examples, stack_features, stack_targets};
use super::explain::{doubtful_categories, explain_columns};
use crate::data::column::{
    Category, Feature, FeatureKind, TypedColumn, TypedColumns, find_all, locate_features, select_columns,
    target_categories, target_kinds,
};
use crate::data::dataset::{Dataset, TargetValues};
use crate::data::error::{DataError, Result};
use crate::data::settings::{Column, DataSettings, Dialect, FileSource, Task};
use crate::data::table::{Header, RawTable};
use crate::text::quote;

const KEYS: [&str; 4] = ["data.path", "data.target_path", "data.test_path", "data.test_target_path"];

/// A file to read, with the setting that names it.
pub struct Request<'a> {
    pub key: &'static str,
    pub path: &'a Path,
    pub dialect: Dialect,
}

/// The training file, and whichever there are of its targets, the test file and the test file's targets.
pub fn requests(source: &FileSource) -> (Request<'_>, [Option<Request<'_>>; 3]) {
    let has_name = |columns: &[Column]| columns.iter().any(|column| matches!(column, Column::Name(_)));
    let own_targets = if source.target_path.is_some() { &[] } else { source.target.as_slice() };
    let listed = source.features.as_deref().unwrap_or_default();
    let features_named =
        [own_targets, listed, &source.drop, &source.categorical, source.group.as_slice()].into_iter().any(has_name);
    let request = |index: usize, path| {
        let named = if index.is_multiple_of(2) { features_named } else { has_name(&source.target) };
        let dialect = source.dialect.expecting_header(named);
        Request { key: KEYS[index], path, dialect }
    };
    let others = [&source.target_path, &source.test_path, &source.test_target_path];
    (request(0, &source.path), std::array::from_fn(|index| Some(request(index + 1, others[index].as_deref()?))))
}

fn columns_in<'a>(table: &'a RawTable, features: &mut [Feature], trained_on: &Header) -> Result<TypedColumns<'a>> {
    TypedColumns::new(table, &locate_features(&table.header, features, trained_on.named, trained_on.width())?, features)
}

fn positions(features: &[Feature]) -> Vec<usize> {
    features.iter().map(|feature| feature.position).collect()
}

/// `others` answer the `requests` after the first.
pub fn table_dataset(
    table: &RawTable,
    others: &[Option<Arc<RawTable>>; 3],
    source: &FileSource,
    settings: &DataSettings,
) -> Result<Dataset> {
    let [target_file, test_file, test_target_file] = others.each_ref().map(Option::as_deref);
    check_test_files(source)?;
    let tables = [Some(table), target_file, test_file, test_target_file];
    let mut notices: Vec<String> = tables.iter().flatten().flat_map(|table| table.header.notices.clone()).collect();
    let selection = select_columns(table, source, settings.inputs, &mut notices)?;
    let mut features = selection.features.clone();

    let target_table = target_file.unwrap_or(table);
    let for_targets = |error: DataError| error.for_file(KEYS[usize::from(target_file.is_some())]);
    let target_columns = match target_file {
        None => selection.targets.clone(),
        Some(file) if source.target.is_empty() => {
            (0..file.header.width()).filter(|&column| !file.header.is_index(column)).collect()
        }
        Some(file) => find_all(file, &source.target, "data.target")?,
    };
    let listed = selection.targets.iter().any(|&column| selection.categorical[column]);
    let (task, kinds) = target_kinds(target_table, &target_columns, listed, settings).map_err(for_targets)?;
    let target = |(&position, kind)| Feature { name: target_table.header.name(position), position, kind };
    let mut targets: Vec<Feature> = target_columns.iter().zip(kinds).map(target).collect();

    let mut parts = vec![Examples::new(
        TypedColumns::new(table, &positions(&features), &mut features)?,
        TypedColumns::new(target_table, &target_columns, &mut targets).map_err(for_targets)?,
        source.missing,
        &mut notices,
    )?];
    let categories = target_categories(target_table, target_columns[0], &targets[0].kind);
    if let Some(test_file) = test_file {
        let for_test = |error: DataError| error.for_file(KEYS[2]);
        let test_features = columns_in(test_file, &mut features, &table.header).map_err(for_test)?;
        let test_targets = columns_in(test_target_file.unwrap_or(test_file), &mut targets, &target_table.header)
            .map_err(|error| error.for_file(KEYS[2 + usize::from(test_target_file.is_some())]))?;
        let mut test = Examples::new(test_features, test_targets, source.missing, &mut notices).map_err(for_test)?;
        if task == Task::Classification {
            drop_unknown_classes(&mut test, &parts[0], &mut notices).map_err(for_test)?;
        }
        parts.push(test);
    }

    let labels: TargetValues = match task {
        Task::Regression => numbers(&stack_targets(&parts), targets.len()),
        Task::Classification => classes(&stack_targets(&parts), &categories)?,
    };
    notices.extend(features.iter().chain(&targets).flat_map(doubtful_categories));
    Ok(Dataset {
        columns: explain_columns(&table.header, &selection.roles, &features, &labels),
        matrix: stack_features(&parts)?,
        groups: selection.group.map(|column| groups(table, column, &parts[0].rows)).transpose()?,
        own_rows: parts[0].rows.len(),
        named: table.header.named,
        file_width: table.header.width(),
        has_missing: parts.iter().any(Examples::has_missing),
        target_names: targets.into_iter().map(|target| target.name).collect(),
        features,
        targets: labels,
        notices,
    })
}

fn check_test_files(source: &FileSource) -> Result<()> {
    match (&source.target_path, &source.test_path, &source.test_target_path) {
        (_, None, Some(_)) => {
            Err(DataError::new(KEYS[3], "there are test targets and no test rows", "set `data.test_path`"))
        }
        (Some(_), Some(_), None) => {
            Err(DataError::new(KEYS[2], "the test rows have no targets", "set `data.test_target_path`"))
        }
        _ => Ok(()),
    }
}

/// An output for a class that only the test file has would let that file change the training.
fn drop_unknown_classes(test: &mut Examples, training: &Examples, notices: &mut Vec<String>) -> Result<()> {
    let class = |part: &Examples, row: usize| part.targets.columns[0].value(row).to_bits();
    let known: foldhash::HashSet<u64> = training.rows.iter().map(|&row| class(training, row)).collect();
    let unknown: Vec<usize> = test.rows.iter().copied().filter(|&row| !known.contains(&class(test, row))).collect();
    let Some(&first) = unknown.first() else { return Ok(()) };
    let example = quote(test.targets.table.text(first, test.targets.columns[0].column));
    let why = format!("of classes that the training file lacks, such as {example}");
    test.drop_rows(|row| unknown.binary_search(&row).is_ok(), &why, notices)
}

fn groups(table: &RawTable, column: usize, rows: &[usize]) -> Result<Vec<u32>> {
    let reader = TypedColumn::new(table, column, &mut FeatureKind::Categorical { categories: Vec::new() })?;
    if let Some(row) = reader.missing_rows().find(|row| rows.binary_search(row).is_ok()) {
        let message = format!("{}: the row has no group", table.place(row, column));
        return Err(DataError::new("data.group", message, "give every row a group"));
    }
    let mut numbers = HashMap::new();
    let number = |&row: &usize| {
        let next = numbers.len() as u32;
        *numbers.entry(reader.value(row).to_bits()).or_insert(next)
    };
    Ok(rows.iter().map(number).collect())
}

/// `values` index `categories`. Levels that no row has are no classes.
fn classes(values: &[f64], categories: &[Category]) -> Result<TargetValues> {
    let mut class_of_category = vec![None; categories.len()];
    values.iter().for_each(|&value| class_of_category[value as usize] = Some(0));
    let mut names = Vec::new();
    for (class, category) in class_of_category.iter_mut().zip(categories).filter(|(class, _)| class.is_some()) {
        *class = Some(names.len() as u32);
        names.push(category.to_string());
    }
    TargetValues::classes(values.iter().filter_map(|&value| class_of_category[value as usize]).collect(), names)
}

fn numbers(values: &[f64], outputs: usize) -> TargetValues {
    TargetValues::Numbers(Array2::from_shape_fn((values.len() / outputs, outputs), |(row, output)| {
        values[row * outputs + output]
    }))
}
