//! A dataset from the tables of its files.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::dataset::{Dataset, Labels};
use super::describe;
use super::error::{DataError, Result};
use super::feature::{ColumnReader, Feature, Kind};
use super::header::Header;
use super::part::{Columns, Part, stack_features, stack_targets};
use super::select::{find_all, select};
use super::settings::{Column, DataSettings, Dialect, FileSource, Task};
use super::table::Table;
use super::target;
use super::wording::{count, quote};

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
        // Naming a column says that there is a header.
        let named = if index.is_multiple_of(2) { features_named } else { has_name(&source.target) };
        let dialect = Dialect { header: source.dialect.header.or(named.then_some(true)), ..source.dialect.clone() };
        Request { key: KEYS[index], path, dialect }
    };
    let others = [&source.target_path, &source.test_path, &source.test_target_path];
    (request(0, &source.path), std::array::from_fn(|index| Some(request(index + 1, others[index].as_deref()?))))
}

/// Finds `features` of the training file in another: by name if both have names, else by position.
pub fn locate(header: &Header, features: &[Feature], named: bool, file_width: usize) -> Result<Vec<usize>> {
    let by_name =
        || features.iter().map(|feature| header.find_name(&feature.name, "data.path")).collect::<Result<Vec<_>>>();
    if header.named && (named || by_name().is_ok()) {
        return by_name();
    }
    let columns: Vec<usize> = (0..header.width()).filter(|&column| !header.is_index(column)).collect();
    if columns.len() == features.len() {
        return Ok(columns);
    }
    if header.width() == file_width {
        return Ok(features.iter().map(|feature| feature.position).collect());
    }
    let message = format!("{} has {}, which cannot be matched by name", header.file, count(columns.len(), "column"));
    let help =
        format!("give the {} in their order, or all columns of the training file", count(features.len(), "feature"));
    Err(DataError::in_file(message, help))
}

fn columns_in<'a>(table: &'a Table, features: &mut [Feature], trained_on: &Header) -> Result<Columns<'a>> {
    Columns::new(table, &locate(&table.header, features, trained_on.named, trained_on.width())?, features)
}

fn positions(features: &[Feature]) -> Vec<usize> {
    features.iter().map(|feature| feature.position).collect()
}

/// `others` answer the `requests` after the first.
pub fn dataset(
    table: &Table,
    others: &[Option<Arc<Table>>; 3],
    source: &FileSource,
    settings: &DataSettings,
) -> Result<Dataset> {
    let [target_file, test_file, test_target_file] = others.each_ref().map(Option::as_deref);
    check_test_files(source)?;
    let tables = [Some(table), target_file, test_file, test_target_file];
    let mut notices: Vec<String> = tables.iter().flatten().flat_map(|table| table.header.notices.clone()).collect();
    let selection = select(table, source, settings.inputs, &mut notices)?;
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
    let (task, kinds) = target::kinds(target_table, &target_columns, listed, settings).map_err(for_targets)?;
    let target = |(&position, kind)| Feature { name: target_table.header.name(position), position, kind };
    let mut targets: Vec<Feature> = target_columns.iter().zip(kinds).map(target).collect();

    let mut parts = vec![Part::new(
        Columns::new(table, &positions(&features), &mut features)?,
        Columns::new(target_table, &target_columns, &mut targets).map_err(for_targets)?,
        source.missing,
        &mut notices,
    )?];
    let levels = target::levels(target_table, target_columns[0], &targets[0].kind);
    if let Some(test_file) = test_file {
        let for_test = |error: DataError| error.for_file(KEYS[2]);
        let test_features = columns_in(test_file, &mut features, &table.header).map_err(for_test)?;
        let test_targets = columns_in(test_target_file.unwrap_or(test_file), &mut targets, &target_table.header)
            .map_err(|error| error.for_file(KEYS[2 + usize::from(test_target_file.is_some())]))?;
        let mut test = Part::new(test_features, test_targets, source.missing, &mut notices).map_err(for_test)?;
        if task == Task::Classification {
            drop_unknown_classes(&mut test, &parts[0], &mut notices).map_err(for_test)?;
        }
        parts.push(test);
    }

    let labels: Labels = match task {
        Task::Regression => target::numbers(&stack_targets(&parts), targets.len()),
        Task::Classification => target::classes(&stack_targets(&parts), &levels)?,
    };
    notices.extend(features.iter().chain(&targets).flat_map(describe::doubtful_levels));
    Ok(Dataset {
        columns: describe::columns(&table.header, &selection.roles, &features, &labels),
        matrix: stack_features(&parts)?,
        groups: selection.group.map(|column| groups(table, column, &parts[0].rows)).transpose()?,
        own_rows: parts[0].rows.len(),
        named: table.header.named,
        file_width: table.header.width(),
        has_missing: parts.iter().any(Part::has_missing),
        target_names: targets.into_iter().map(|target| target.name).collect(),
        features,
        labels,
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
fn drop_unknown_classes(test: &mut Part, training: &Part, notices: &mut Vec<String>) -> Result<()> {
    let class = |part: &Part, row: usize| part.targets.readers[0].value(row).to_bits();
    let known: foldhash::HashSet<u64> = training.rows.iter().map(|&row| class(training, row)).collect();
    let unknown: Vec<usize> = test.rows.iter().copied().filter(|&row| !known.contains(&class(test, row))).collect();
    let Some(&first) = unknown.first() else { return Ok(()) };
    let example = quote(test.targets.table.text(first, test.targets.readers[0].column));
    let why = format!("of classes that the training file lacks, such as {example}");
    test.drop_rows(|row| unknown.binary_search(&row).is_ok(), &why, notices)
}

fn groups(table: &Table, column: usize, rows: &[usize]) -> Result<Vec<u32>> {
    let reader = ColumnReader::new(table, column, &mut Kind::Category { levels: Vec::new() })?;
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
