//! From a row of features to a network's inputs. Training and predictions share this.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::data::choices::Scale;
use crate::data::column::{Feature, FeatureKind, category_positions};
use crate::math::MOST_ENTRY_COLUMNS;

/// The preprocessing that was fitted on a fold's training rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoding {
    /// In the order of the inputs. A category gives an input for each of its categories, and any other feature gives one.
    pub features: Vec<Feature>,
    /// For each feature, what stands in for a missing number.
    pub fill: Vec<f64>,
    /// For each feature: a number x becomes `(x - shift) * factor`. Categories are not scaled.
    pub shift: Vec<f64>,
    pub factor: Vec<f64>,
    /// The training file had a header.
    pub named: bool,
    /// The number of columns in the training file.
    pub file_width: usize,
}

impl Encoding {
    pub fn inputs(&self) -> usize {
        self.features.iter().map(Feature::inputs).sum()
    }

    /// Whether `scale` could have given its shifts and factors.
    pub fn is_scaled_as(&self, scale: Scale) -> bool {
        let mut numbers = (0..self.features.len()).filter(|&index| self.features[index].categories().is_none());
        numbers.all(|index| {
            let (mean, shift, factor) = (self.fill[index], self.shift[index], self.factor[index]);
            match scale {
                Scale::None => shift == 0.0 && factor == 1.0,
                Scale::Divide(divisor) => shift == 0.0 && factor == divisor.recip(),
                Scale::Standard => shift == mean,
                // Only a constant column has its mean at its minimum.
                Scale::MinMax if shift == mean => factor == 1.0,
                Scale::MinMax => (0.0..=1.0).contains(&((mean - shift) * factor)),
            }
        })
    }

    /// False for an encoding that was edited, and would index out of bounds.
    pub fn is_consistent(&self) -> bool {
        [&self.fill, &self.shift, &self.factor].iter().all(|values| values.len() == self.features.len())
            && self.features.iter().all(|feature| feature.position < self.file_width)
    }
}

/// How the inputs of a row are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputForm {
    Dense,
    /// For each feature, the number of the one input that it sets and then that input's value. A category that training
    /// never saw sets the first input to 0.
    Entries,
}

impl InputForm {
    /// Entries, where one-hot encoding leaves so few `inputs` set that they are faster.
    pub fn best(features: usize, inputs: usize) -> Self {
        if (4 * features + 12..=MOST_ENTRY_COLUMNS).contains(&inputs) { Self::Entries } else { Self::Dense }
    }

    /// Those of a row with so many features, unless it is dense.
    pub fn entries(self, features: usize) -> Option<usize> {
        (self == Self::Entries).then_some(features)
    }

    /// How many numbers stand for so many features, which have so many `inputs`.
    pub fn len(self, features: usize, inputs: usize) -> usize {
        match self {
            Self::Dense => inputs,
            Self::Entries => 2 * features,
        }
    }
}

#[derive(Debug)]
enum Stretch {
    Numbers(Range<usize>),
    /// `input_of_category` is None for a category that training never saw.
    OneHot {
        feature: usize,
        inputs: usize,
        input_of_category: Vec<Option<usize>>,
    },
}

#[derive(Debug)]
pub struct Encoder {
    pub encoding: Encoding,
    pub inputs: usize,
    pub best_form: InputForm,
    stretches: Vec<Stretch>,
}

impl Encoder {
    /// `read_as` are the features as the rows were read, which may have more categories than the encoding knows.
    pub fn new(encoding: Encoding, read_as: &[Feature]) -> Self {
        let mut stretches = Vec::new();
        for (feature, (known, read)) in encoding.features.iter().zip(read_as).enumerate() {
            match (&known.kind, &read.kind, stretches.last_mut()) {
                (FeatureKind::Categorical { categories }, FeatureKind::Categorical { categories: read }, _) => {
                    let input_of_category = read.iter().map(category_positions(categories)).collect();
                    stretches.push(Stretch::OneHot { feature, inputs: categories.len(), input_of_category });
                }
                (_, _, Some(Stretch::Numbers(features))) => features.end += 1,
                _ => stretches.push(Stretch::Numbers(feature..feature + 1)),
            }
        }
        let inputs = encoding.inputs();
        Self { inputs, best_form: InputForm::best(encoding.features.len(), inputs), encoding, stretches }
    }

    /// Of a row in the best form.
    pub fn row_len(&self) -> usize {
        self.best_form.len(self.encoding.features.len(), self.inputs)
    }

    /// Plain loops and no closures of its own, so that it vectorises with its caller's target features.
    #[inline(always)]
    pub fn encode<C: Copy + Into<f64>, T>(&self, form: InputForm, row: &[C], out: &mut [T], cast: impl Fn(f64) -> T) {
        let Encoding { fill, shift, factor, .. } = &self.encoding;
        let mut start = 0;
        for stretch in &self.stretches {
            match stretch {
                Stretch::Numbers(Range { start: first, end }) => {
                    let length = end - first;
                    let row = &row[*first..][..length];
                    let (fill, shift, factor) =
                        (&fill[*first..][..length], &shift[*first..][..length], &factor[*first..][..length]);
                    if form == InputForm::Dense {
                        let out = &mut out[start..][..length];
                        for index in 0..length {
                            out[index] = cast(scaled(row[index].into(), fill[index], shift[index], factor[index]));
                        }
                    } else {
                        for (index, entry) in out.as_chunks_mut().0[*first..*end].iter_mut().enumerate() {
                            let value = scaled(row[index].into(), fill[index], shift[index], factor[index]);
                            *entry = [cast((start + index) as f64), cast(value)];
                        }
                    }
                    start += length;
                }
                Stretch::OneHot { feature, inputs, input_of_category } => {
                    let hot = input_of_category[row[*feature].into() as usize].map(|input| start + input);
                    if form == InputForm::Dense {
                        for input in &mut out[start..][..*inputs] {
                            *input = cast(0.0);
                        }
                        if let Some(input) = hot {
                            out[input] = cast(1.0);
                        }
                    } else {
                        let entry = hot.map_or([0.0, 0.0], |input| [input as f64, 1.0]);
                        out.as_chunks_mut().0[*feature] = entry.map(&cast);
                    }
                    start += inputs;
                }
            }
        }
    }
}

#[inline(always)]
fn scaled(number: f64, fill: f64, shift: f64, factor: f64) -> f64 {
    (if number.is_nan() { fill } else { number } - shift) * factor
}
