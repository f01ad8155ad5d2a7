//! Says how a file's columns were understood.

use std::collections::HashMap;

use crate::data::column::{Category, Feature, FeatureKind, Role};
use crate::data::dataset::TargetValues;
use crate::data::table::Header;
use crate::data::table::spelling::{loose, may_be_missing};
use crate::text::{list, quote};

/// In a file with more columns, neighbours that are alike share an entry.
const MOST_ENTRIES: usize = 40;

pub fn explain_columns(
    header: &Header,
    roles: &[Role],
    features: &[Feature],
    labels: &TargetValues,
) -> Vec<(String, String)> {
    let mut meanings: Vec<String> = roles.iter().map(|role| role.describe().to_owned()).collect();
    for feature in features {
        meanings[feature.position] = match &feature.kind {
            FeatureKind::Number => "number".to_owned(),
            FeatureKind::Boolean => "true or false, as 1 or 0".to_owned(),
            FeatureKind::Categorical { categories } => format!("categories, one-hot: {}", list(categories)),
        };
    }
    for (meaning, _) in meanings.iter_mut().zip(roles).filter(|(_, role)| **role == Role::Target) {
        *meaning = match labels.class_names() {
            [] => "target: number".to_owned(),
            names => format!("target: {} classes, {}", names.len(), list(names)),
        };
    }
    let all: Vec<usize> = (0..meanings.len()).collect();
    let span = |columns: &[usize]| match *columns {
        [first, .., last] => format!("{} to {} ({} columns)", header.name(first), header.name(last), columns.len()),
        _ => header.name(columns[0]),
    };
    let mut runs = all.chunk_by(|&a, &b| all.len() > MOST_ENTRIES && meanings[a] == meanings[b]);
    let mut entries: Vec<_> =
        runs.by_ref().take(2 * MOST_ENTRIES).map(|run| (span(run), meanings[run[0]].clone())).collect();
    entries.extend(runs.next().map(|run| (span(&all[run[0]..]), "not listed".to_owned())));
    entries
}

/// Notices of categories that may be a slip of the hand, or a missing cell.
pub fn doubtful_categories(feature: &Feature) -> Vec<String> {
    let FeatureKind::Categorical { categories } = &feature.kind else { return Vec::new() };
    let texts =
        || categories.iter().filter_map(|category| if let Category::Text(text) = category { Some(text) } else { None });
    let column = quote(&feature.name);
    let mut seen = HashMap::new();
    let twins =
        texts().find_map(|text| Some((seen.insert(loose(text, &['.', ' ']), text)?, text))).map(|(first, second)| {
            format!(
                "{} and {} in {column} count as different values; if they are one, spell them alike",
                quote(first),
                quote(second)
            )
        });
    let gap = texts()
        .find(|text| may_be_missing(text))
        .map(|text| format!("{} in {column} counts as a value; if it means missing, empty those cells", quote(text)));
    twins.into_iter().chain(gap).collect()
}
