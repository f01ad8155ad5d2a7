//! Says how a file's columns were understood.

use std::collections::HashMap;

use crate::data::column::{Category, Feature, FeatureKind, Role, with_role};
use crate::data::table::Header;
use crate::data::table::spelling::{loose, may_be_missing};
use crate::text::{list, quote};

/// In a file with more columns, neighbours that are alike share an entry.
const MOST_ENTRIES: usize = 40;

pub fn explain_columns(
    header: &Header,
    roles: &[Role],
    features: &[Feature],
    classes: &[String],
) -> Vec<(String, String)> {
    let mut meanings: Vec<String> = roles.iter().map(|role| role.describe().to_owned()).collect();
    for feature in features {
        meanings[feature.position] = match &feature.kind {
            FeatureKind::Number => "number".to_owned(),
            FeatureKind::Boolean => "true or false, as 1 or 0".to_owned(),
            FeatureKind::Categorical { categories } => format!("categories, one-hot: {}", list(categories)),
        };
    }
    for column in with_role(roles, Role::Target) {
        meanings[column] = match classes {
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
    if let Some(run) = runs.next() {
        entries.push((span(&all[run[0]..]), "not listed".to_owned()));
    }
    entries
}

/// Notices of categories that may be a slip of the hand, or a missing cell. Twins are those that `folded` dared not merge.
pub fn doubtful_categories(feature: &Feature) -> Vec<String> {
    let mut texts = feature.categories().unwrap_or_default().iter().filter_map(|category| match category {
        Category::Text(text) => Some(text),
        Category::Number(_) | Category::Missing => None,
    });
    let column = quote(&feature.name);
    let mut notices = Vec::new();
    let mut seen = HashMap::new();
    for text in texts.clone() {
        if let Some(twin) = seen.insert(loose(text, &['.', ' ']), text) {
            let pair = format!("{} and {}", quote(twin), quote(text));
            notices.push(format!("{pair} in {column} count as different values; if they are one, spell them alike"));
            break;
        }
    }
    if let Some(text) = texts.find(|text| may_be_missing(text)) {
        notices.push(format!("{} in {column} counts as a value; if it means missing, empty those cells", quote(text)));
    }
    notices
}
