//! What a model consists of.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::data::{Dialect, Encoding, Fold, InputForm, TargetScaling, WarmStart};
use crate::nn::{self, Architecture, Precision};

/// The newest. A file has the oldest format whose readers would not misread it.
pub(super) const FORMAT: u64 = 2;
/// The one metadata key of both file formats. Its value is a `Description` as JSON.
pub(super) const METADATA_KEY: &str = "gradsweep";

/// A trained network with its preprocessing, so that it takes rows as they are in the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(super) description: Description,
    /// In the order of `Architecture::parameters`.
    pub(super) parameters: Vec<f64>,
}

/// All of a model but its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Description {
    pub format: u64,
    pub architecture: Architecture,
    pub precision: Precision,
    pub encoding: Encoding,
    pub targets: Vec<String>,
    /// Empty for regression.
    pub classes: Vec<String>,
    pub target_scaling: Option<TargetScaling>,
    /// What was stated of the training file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dialect: Option<Dialect>,
}

impl Model {
    /// `scale_target` says whether the network was trained on standardised targets.
    pub(crate) fn new(
        architecture: Architecture,
        precision: Precision,
        parameters: Vec<f64>,
        fold: &Fold,
        scale_target: bool,
    ) -> Self {
        let description = Description {
            format: if architecture.is_plain() { 1 } else { 2 },
            architecture,
            precision,
            encoding: fold.encoding(),
            targets: fold.target_names().to_vec(),
            classes: fold.classes().to_vec(),
            target_scaling: (scale_target && fold.classes().is_empty()).then(|| fold.target_scaling.clone()),
            dialect: None,
        };
        Self { description, parameters }
    }

    /// Remembers what was `stated` of the training file.
    pub(crate) fn with_dialect(mut self, stated: &Dialect) -> Self {
        self.description.dialect = stated.lasting();
        // Without these a reader takes `1.037` for a fraction, or a first row for names. Without the rest it fails.
        if stated.decimal == Some(',') || stated.header == Some(false) {
            self.description.format = 2;
        }
        self
    }

    /// From inputs in their best form to `[row, output]` in the targets' units.
    pub(super) fn outputs(&self, inputs: ArrayView2<f64>) -> Array2<f64> {
        let Description { architecture, precision, target_scaling, encoding, .. } = &self.description;
        let features = encoding.features.len();
        let entries = InputForm::best(features, architecture.widths[0]).entries(features);
        let mut outputs = nn::predict(architecture, *precision, &self.parameters, inputs, entries);
        if let Some(scaling) = target_scaling {
            scaling.undo_all(&mut outputs);
        }
        outputs
    }
}

impl Description {
    /// Whether the parts fit each other, as those of a file from elsewhere may not.
    pub fn is_consistent(&self) -> bool {
        let Self { architecture, encoding, targets, classes, target_scaling, .. } = self;
        let fits_outputs = |outputs: usize| match classes.len() {
            0 => outputs == targets.len(),
            classes => outputs == classes || (outputs, classes) == (1, 2),
        };
        architecture.is_consistent()
            && encoding.is_consistent()
            && encoding.inputs() == architecture.widths[0]
            && fits_outputs(architecture.outputs())
            && target_scaling
                .iter()
                .all(|scaling| [scaling.shift.len(), scaling.scale.len()] == [architecture.outputs(); 2])
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("all keys are text")
    }
}

impl From<Description> for WarmStart {
    fn from(description: Description) -> Self {
        let digest = xxh3_64(description.to_json().as_bytes());
        let Description { encoding, targets, classes, target_scaling, .. } = description;
        Self { encoding, targets, classes, target_scaling, digest }
    }
}

/// Little-endian, as both file formats store numbers.
pub(super) fn tensor_bytes<'a>(values: impl IntoIterator<Item = &'a f64>, precision: Precision) -> Vec<u8> {
    match precision {
        Precision::F32 => values.into_iter().flat_map(|&value| (value as f32).to_le_bytes()).collect(),
        Precision::F64 => values.into_iter().flat_map(|value| value.to_le_bytes()).collect(),
    }
}
