//! Gives each column of the training file its role.

use std::collections::{BTreeSet, HashSet};

use super::category::Category;
use super::feature::{Feature, FeatureKind};
use super::infer::{
    ColumnType, codes_notice, column_type, identifiers_error, is_one_value_or_missing, not_a_number_error,
    numbers_identify_rows,
};
use crate::data::choices::{Column, Missing};
use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::settings::{DataSettings, FileSource};
use crate::data::table::{Header, RawTable};
use crate::data::warm_start::WarmStart;
use crate::setting::Key;
use crate::text::{count, list, quote};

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
    /// In the file's order, or in that of a warm start's model.
    pub features: Vec<Feature>,
    /// In the order asked for. Empty if the targets have a file of their own.
    pub targets: Vec<usize>,
    /// A target is listed in `categorical`.
    pub target_is_categorical: bool,
    pub group: Option<usize>,
}

/// Keeps the first `inputs` of `available` features.
pub fn kept_features(available: usize, inputs: Option<usize>) -> Result<usize> {
    match inputs.unwrap_or(available) {
        kept if (1..=available).contains(&kept) => Ok(kept),
        kept => {
            let message = format!("{kept} inputs are asked for, and the data has {}", count(available, "feature"));
            Err(DataError::new(&keys::INPUTS, message, format!("use 1 to {available}")))
        }
    }
}

pub fn select_columns(
    table: &RawTable,
    source: &FileSource,
    settings: &DataSettings,
    notices: &mut Vec<String>,
) -> Result<Selection> {
    let header = &table.header;
    if source.target.is_empty() && source.target_path.is_none() {
        let help =
            format!("set `data.target` to one of {}", list((0..header.width()).map(|column| header.name(column))));
        return Err(DataError::new(&keys::TARGET, format!("no column of {} is the target", header.file), help));
    }
    let mut claimed = vec![None; header.width()];
    let mut claim = |columns: &[Column], role: Role, key: &'static Key| {
        let found = header.find_all(columns, key)?;
        for &column in &found {
            // Dropping the target or the group from the features is what happens anyway.
            let earlier = *claimed[column].get_or_insert(role);
            if earlier != role && role != Role::Unused {
                let message = format!("{} is {} already", header.mention(column), earlier.describe());
                return Err(DataError::new(key, message, "give each column one role"));
            }
        }
        Ok(found)
    };
    let targets = claim(source.own_targets(), Role::Target, &keys::TARGET)?;
    let group = claim(source.group.as_slice(), Role::Group, &keys::GROUP)?.pop();
    claim(&source.drop, Role::Unused, &keys::DROP)?;
    let listed = source.features.as_ref().map(|columns| claim(columns, Role::Feature, &keys::FEATURES)).transpose()?;

    let role = |column: usize| match claimed[column] {
        Some(role) => role,
        None if header.is_index(column) => Role::Index,
        None if listed.is_none() => Role::Feature,
        None => Role::Unused,
    };
    let mut roles: Vec<Role> = (0..header.width()).map(role).collect();
    let mut chosen = listed.unwrap_or_else(|| with_role(&roles, Role::Feature).collect());
    for column in chosen.extract_if(.., |column| column_type(table, *column) == ColumnType::Empty) {
        roles[column] = Role::Empty;
    }
    for (role, what) in [(Role::Index, "row labels"), (Role::Empty, "empty")] {
        let names = list(with_role(&roles, role).map(|column| header.name(column)));
        if !names.is_empty() {
            notices.push(format!("{}: left out as {what}: {names}", header.file));
        }
    }
    if chosen.is_empty() {
        let help = "check `data.features` and `data.drop`; if the columns were not told apart, set `data.delimiter`";
        return Err(DataError::in_file(format!("{} has no column left to learn from", header.file), help));
    }
    for column in chosen.split_off(kept_features(chosen.len(), settings.inputs)?) {
        roles[column] = Role::Unused;
    }
    chosen.sort_unstable();

    let categorical: HashSet<usize> = header.find_all(&source.categorical, &keys::CATEGORICAL)?.into_iter().collect();
    let features = match &settings.warm_start {
        Some(model) => model_features(header, model, &mut roles, &categorical, notices)?,
        None => {
            let features = chosen
                .iter()
                .map(|&column| feature(table, column, categorical.contains(&column), source.missing, notices));
            features.collect::<Result<_>>()?
        }
    };
    let target_is_categorical = targets.iter().any(|column| categorical.contains(column));
    Ok(Selection { roles, features, targets, target_is_categorical, group })
}

pub fn with_role(roles: &[Role], role: Role) -> impl Iterator<Item = usize> {
    (0..roles.len()).filter(move |&column| roles[column] == role)
}

/// Finds the model's features among the columns that have that role, and leaves the others out.
fn model_features(
    header: &Header,
    model: &WarmStart,
    roles: &mut [Role],
    categorical: &HashSet<usize>,
    notices: &mut Vec<String>,
) -> Result<Vec<Feature>> {
    let known = &model.encoding.features;
    let find = |feature: &Feature| header.find_name(&feature.name, &keys::PATH);
    let found: Result<Vec<usize>> = known.iter().map(find).collect();
    let by_name = header.named && (model.encoding.named || found.is_ok());
    let positions = if by_name {
        found.map_err(|error| DataError {
            message: format!("{}, which the starting model needs", error.message),
            ..error
        })?
    } else {
        with_role(roles, Role::Feature).collect()
    };
    model.require_features(positions.len())?;

    let mut unused: BTreeSet<usize> = with_role(roles, Role::Feature).collect();
    let mut features = Vec::new();
    for (known, position) in known.iter().zip(positions) {
        if !unused.remove(&position) {
            let role = roles[position].describe();
            let message = format!("the starting model needs the feature {}, which is {role}", quote(&known.name));
            return Err(DataError::new(
                &keys::FEATURES,
                message,
                "make it a feature, or start without `model.weights`",
            ));
        }
        if categorical.contains(&position) && known.categories().is_none() {
            let message = format!("the starting model reads {} as a number", header.mention(position));
            return Err(DataError::new(&keys::CATEGORICAL, message, "take it out of `data.categorical`"));
        }
        let name = if by_name { known.name.clone() } else { header.name(position) };
        features.push(Feature { name, position, kind: known.kind.clone() });
    }
    if !unused.is_empty() {
        let names = list(unused.iter().map(|&column| header.name(column)));
        notices.push(format!("{}: left out, since the starting model has no input for them: {names}", header.file));
    }
    unused.into_iter().for_each(|column| roles[column] = Role::Unused);
    Ok(features)
}

fn feature(
    table: &RawTable,
    column: usize,
    categorical: bool,
    missing: Missing,
    notices: &mut Vec<String>,
) -> Result<Feature> {
    const ALTERNATIVE: &str = "list the column in `data.drop`, or in `data.categorical` if its values are categories";
    let header = &table.header;
    if header.has_name(column) {
        // Test files and predictions find it by name, and a second column named like the target would give it away.
        header.find_name(&header.name(column), &keys::PATH)?;
    }
    let holds = if categorical { ColumnType::Text } else { column_type(table, column) };
    let kind = match holds {
        ColumnType::Text => FeatureKind::categorical(),
        ColumnType::Codes => {
            notices.push(codes_notice(table, column));
            FeatureKind::categorical()
        }
        ColumnType::Booleans | ColumnType::Numbers
            if missing == Missing::Impute && is_one_value_or_missing(table, column) =>
        {
            notices
                .push(format!("{} has one value and gaps, which are read as two categories", header.mention(column)));
            // One category for the value, however it is spelt.
            let word = table.real_words(column).max_by_key(|&(word, seen)| (seen.count, word));
            let value = word.map(|(word, _)| Category::Text(word.to_owned()));
            let value = value.or_else(|| table.numbers(column).next().map(Category::Number));
            FeatureKind::Categorical { categories: value.into_iter().chain([Category::Missing]).collect() }
        }
        ColumnType::Booleans => FeatureKind::Boolean,
        ColumnType::Numbers | ColumnType::Empty => FeatureKind::Number,
        ColumnType::Identifiers => return Err(identifiers_error(table, column, &keys::PATH, ALTERNATIVE)),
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
