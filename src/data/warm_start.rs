//! What a run takes over from the exported model that it starts from.

use serde::Serialize;

use super::column::{Category, Feature, FeatureKind};
use super::encode::{Encoding, TargetScaling};
use super::error::{DataError, Result};
use super::keys;
use super::table::spelling::{number_text, truth};
use crate::text::{count, list};

/// All that gives a model's inputs and outputs their meaning.
#[derive(Debug, Serialize)]
pub struct WarmStart {
    #[serde(skip)]
    pub encoding: Encoding,
    #[serde(skip)]
    pub targets: Vec<String>,
    /// Empty for regression.
    #[serde(skip)]
    pub classes: Vec<String>,
    #[serde(skip)]
    pub target_scaling: Option<TargetScaling>,
    /// A hash of the other fields.
    pub digest: u64,
}

impl WarmStart {
    /// For features that can only be matched by their order.
    pub(super) fn require_features(&self, features: usize) -> Result<()> {
        let known = &self.encoding.features;
        if features == known.len() {
            return Ok(());
        }
        let message = format!("the data has {}, and the starting model {}", count(features, "feature"), known.len());
        let help = format!("give these, in their order: {}", list(known.iter().map(|feature| &feature.name)));
        Err(DataError::new(&keys::FEATURES, message, help))
    }

    /// How to read a column of its classes, so that their other spellings are found as in a test file.
    pub(super) fn class_kind(&self) -> FeatureKind {
        if let [first, second] = &self.classes[..]
            && truth(first).zip(truth(second)).is_some_and(|(first, second)| first != second)
        {
            return FeatureKind::Boolean;
        }
        let category = |name: &String| match name.parse() {
            Ok(number) if f64::is_finite(number) && number_text(number) == *name => Category::Number(number),
            _ => Category::Text(name.clone()),
        };
        FeatureKind::Categorical { categories: self.classes.iter().map(category).collect() }
    }

    /// The model's features, under the names and at the positions that they have among the data's `features`.
    pub(super) fn features_as(&self, features: &[Feature]) -> Vec<Feature> {
        let pairs = features.iter().zip(&self.encoding.features);
        pairs.map(|(read, known)| Feature { kind: known.kind.clone(), ..read.clone() }).collect()
    }
}
