//! Gives each column of the training file its role.

use super::feature::{Feature, FeatureKind};
use super::infer::{ColumnType, column_type, identifiers_error, not_a_number_error, numbers_identify_rows};
use crate::data::error::{DataError, Result};
use crate::data::settings::{Column, FileSource};
use crate::data::table::RawTable;
use crate::text::{count, list};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Feature,
    Target,
    Group,
    Index,
    Empty,
    Unused,
}

pub struct Selection {
    pub roles: Vec<Role>,
    /// In the file's order.
    pub features: Vec<Feature>,
    /// In the order asked for. Empty if the targets have a file of their own.
    pub targets: Vec<usize>,
    pub group: Option<usize>,
    /// For each column, whether it is listed in `categorical`.
    pub categorical: Vec<bool>,
}

pub fn find_all(table: &RawTable, columns: &[Column], key: &'static str) -> Result<Vec<usize>> {
    let found = columns.iter().map(|column| table.header.find(column, key)).collect::<Result<Vec<_>>>()?;
    let mut seen = vec![false; table.header.width()];
    match found.iter().find(|&&column| std::mem::replace(&mut seen[column], true)) {
        Some(&twice) => {
            Err(DataError::new(key, format!("{} is listed twice", table.header.mention(twice)), "list it once"))
        }
        None => Ok(found),
    }
}

/// Keeps the first `inputs` of `available` features.
pub fn kept_features(available: usize, inputs: Option<usize>) -> Result<usize> {
    match inputs.unwrap_or(available) {
        kept if (1..=available).contains(&kept) => Ok(kept),
        kept => {
            let message = format!("{kept} inputs are asked for, and the data has {}", count(available, "feature"));
            Err(DataError::new("data.inputs", message, format!("use 1 to {available}")))
        }
    }
}

pub fn select_columns(
    table: &RawTable,
    source: &FileSource,
    inputs: Option<usize>,
    notices: &mut Vec<String>,
) -> Result<Selection> {
    let header = &table.header;
    if source.target.is_empty() && source.target_path.is_none() {
        let help =
            format!("set `data.target` to one of {}", list((0..header.width()).map(|column| header.name(column))));
        return Err(DataError::new("data.target", format!("no column of {} is the target", header.file), help));
    }
    let mut roles = vec![None; header.width()];
    let mut claim = |columns: &[Column], role: Role, key: &'static str| {
        let found = find_all(table, columns, key)?;
        for &column in &found {
            // Dropping the target or the group from the features is what happens anyway.
            let earlier = *roles[column].get_or_insert(role);
            if earlier != role && role != Role::Unused {
                let message = format!("{} is {} already", header.mention(column), earlier.describe());
                return Err(DataError::new(key, message, "give each column one role"));
            }
        }
        Ok(found)
    };
    let targets = claim(if source.target_path.is_some() { &[] } else { &source.target }, Role::Target, "data.target")?;
    let group = claim(source.group.as_slice(), Role::Group, "data.group")?.pop();
    claim(&source.drop, Role::Unused, "data.drop")?;
    let listed = source.features.as_ref().map(|columns| claim(columns, Role::Feature, "data.features")).transpose()?;

    let unclaimed = |column: usize| match () {
        () if header.is_index(column) => Role::Index,
        () if listed.is_none() => Role::Feature,
        () => Role::Unused,
    };
    let mut roles: Vec<Role> =
        roles.iter().enumerate().map(|(column, role)| role.unwrap_or(unclaimed(column))).collect();
    let mut chosen =
        listed.unwrap_or_else(|| (0..roles.len()).filter(|&column| roles[column] == Role::Feature).collect());
    for column in chosen.extract_if(.., |column| column_type(table, *column) == ColumnType::Empty) {
        roles[column] = Role::Empty;
    }
    for (role, what) in [(Role::Index, "row labels"), (Role::Empty, "empty")] {
        let names: Vec<_> =
            (0..roles.len()).filter(|&column| roles[column] == role).map(|column| header.name(column)).collect();
        notices.extend((!names.is_empty()).then(|| format!("{}: left out as {what}: {}", header.file, list(names))));
    }
    if chosen.is_empty() {
        let help = "check `data.features` and `data.drop`; if the columns were not told apart, set `data.delimiter`";
        return Err(DataError::in_file(format!("{} has no column left to learn from", header.file), help));
    }
    for column in chosen.split_off(kept_features(chosen.len(), inputs)?) {
        roles[column] = Role::Unused;
    }
    chosen.sort_unstable();

    let mut categorical = vec![false; header.width()];
    find_all(table, &source.categorical, "data.categorical")?.into_iter().for_each(|column| categorical[column] = true);
    let features =
        chosen.iter().map(|&column| feature(table, column, categorical[column], notices)).collect::<Result<_>>()?;
    Ok(Selection { roles, features, targets, group, categorical })
}

fn feature(table: &RawTable, column: usize, categorical: bool, notices: &mut Vec<String>) -> Result<Feature> {
    const ALTERNATIVE: &str = "list the column in `data.drop`, or in `data.categorical` if its values are categories";
    let header = &table.header;
    if header.has_name(column) {
        // Test files and predictions find it by name, and a second column named like the target would give it away.
        header.find_name(&header.name(column), "data.path")?;
    }
    let kind = match if categorical { ColumnType::Text } else { column_type(table, column) } {
        ColumnType::Text => FeatureKind::Categorical { categories: Vec::new() },
        ColumnType::Booleans => FeatureKind::Boolean,
        ColumnType::Numbers | ColumnType::Empty => FeatureKind::Number,
        ColumnType::Identifiers => return Err(identifiers_error(table, column, "data.path", ALTERNATIVE)),
        ColumnType::Dates | ColumnType::Quantities | ColumnType::Mixed => {
            return Err(not_a_number_error(table, column, ALTERNATIVE));
        }
    };
    if kind == FeatureKind::Number && numbers_identify_rows(table, column) {
        notices.push(format!("{} seems to number the rows; if so, list it in `data.drop`", header.mention(column)));
    }
    Ok(Feature { name: header.name(column), position: column, kind })
}

impl Role {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Feature => "a feature",
            Self::Target => "the target",
            Self::Group => "the group",
            Self::Index => "row labels, left out",
            Self::Empty => "empty, left out",
            Self::Unused => "left out",
        }
    }
}
