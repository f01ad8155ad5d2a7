//! One way to divide a dataset, with the preprocessing of its training rows or of a warm start.

use std::ops::Range;
use std::sync::Arc;

use ndarray::Array2;

use crate::data::choices::Scale;
use crate::data::column::Feature;
use crate::data::dataset::{Dataset, Target, TargetValues};
use crate::data::encode::{Encoder, Encoding, InputForm, TargetScaling, fit_encoding, target_scaling};
use crate::data::generate::{Block, LabelNoise, RowStream};
use crate::data::table::{Cells, Matrix};

#[derive(Debug)]
pub struct Fold {
    /// Training, validation and test rows, each in the file's order.
    pub rows: [Vec<u32>; 3],
    /// What standardises the regression targets, for runs that do so.
    pub target_scaling: TargetScaling,
    /// See `TargetValues::is_extreme`.
    pub has_extreme_targets: bool,
    /// How many training rows each class has.
    pub class_counts: Vec<usize>,
    dataset: Arc<Dataset>,
    scale: Scale,
    encoder: Encoder,
    label_noise: Option<LabelNoise>,
    /// The dataset's targets with that noise in this fold's training rows.
    relabelled: Option<TargetValues>,
}

impl Fold {
    pub(in crate::data) fn new(
        dataset: Arc<Dataset>,
        features: Vec<Feature>,
        rows: [Vec<u32>; 3],
        scale: Scale,
        label_noise: Option<LabelNoise>,
    ) -> Self {
        let given = dataset.warm_start.as_ref().and_then(|model| model.target_scaling.clone());
        let target_scaling = given.unwrap_or_else(|| target_scaling(&dataset.targets, &rows[0]));
        let relabelled = dataset.targets.relabelled(label_noise, &rows[0]);
        let class_counts = relabelled.as_ref().unwrap_or(&dataset.targets).class_counts(&rows[0]);
        let encoding = fit_encoding(&dataset, features, &rows[0], scale, dataset.has_missing);
        let encoder = Encoder::new(encoding, &dataset.features);
        let has_extreme_targets = dataset.targets.is_extreme();
        Self {
            rows,
            target_scaling,
            has_extreme_targets,
            class_counts,
            dataset,
            scale,
            encoder,
            label_noise,
            relabelled,
        }
    }

    /// The same data, with the validation rows among the training rows. A stream has no use for them.
    pub fn refitted(&self) -> Self {
        let mut training = if self.dataset.stream.is_some() { self.rows[0].clone() } else { self.rows[..2].concat() };
        training.sort_unstable();
        let rows = [training, Vec::new(), self.rows[2].clone()];
        Self::new(self.dataset.clone(), self.encoder.encoding.features.clone(), rows, self.scale, self.label_noise)
    }

    /// Whether a network would see the same rows in both, with the same inputs and targets.
    pub(in crate::data) fn looks_like(&self, other: &Self) -> bool {
        let mut inputs = [vec![0; self.inputs()], vec![0; other.inputs()]];
        let has_same_inputs = |&row: &u32| {
            self.gather(row, &mut inputs[0], f64::to_bits);
            other.gather(row, &mut inputs[1], f64::to_bits);
            inputs[0] == inputs[1]
        };
        self.rows == other.rows
            && self.target_scaling == other.target_scaling
            && self.rows.iter().flatten().all(has_same_inputs)
            && self.targets().has_values_of(other.targets())
    }

    /// In the order of the inputs.
    pub fn features(&self) -> &[Feature] {
        &self.encoder.encoding.features
    }

    /// After one-hot encoding.
    pub fn inputs(&self) -> usize {
        self.encoder.inputs
    }

    /// Starts to fetch rows from memory, many at a time, where `gather` would wait for each in turn.
    pub fn prefetch(&self, rows: impl Iterator<Item = u32>) {
        const CACHE_LINE: usize = 64;
        let Matrix { shape, cells } = &self.dataset.matrix;
        let mut bits = 0;
        for row in rows {
            match &**cells {
                Cells::Bytes(cells) => {
                    let touched = shape.row(cells, row as usize).iter().step_by(CACHE_LINE);
                    touched.for_each(|&cell| bits |= u64::from(cell));
                }
                Cells::Floats(cells) => {
                    let touched = shape.row(cells, row as usize).iter().step_by(CACHE_LINE / 8);
                    touched.for_each(|cell| bits |= cell.to_bits());
                }
            }
        }
        std::hint::black_box(bits);
    }

    /// In its original units; NaN if it is missing.
    pub fn feature(&self, row: u32, column: usize) -> f64 {
        self.dataset.matrix.get(row as usize, column)
    }

    /// Imputed and scaled, in the best `InputForm`.
    pub fn inputs_of(&self, rows: &[u32]) -> Array2<f64> {
        let (form, len) = (self.encoder.best_form, self.encoder.row_len());
        let mut values = vec![0.0; rows.len() * len];
        for (&row, out) in rows.iter().zip(values.chunks_exact_mut(len)) {
            self.gather_as(form, row, out, |value| value);
        }
        Array2::from_shape_vec((rows.len(), len), values).expect("the length is the product")
    }

    /// The columns of `inputs_of` that a feature decides.
    pub fn columns_of(&self, feature: usize) -> Range<usize> {
        let start_of = |feature: usize| {
            self.encoder.best_form.len(feature, self.features()[..feature].iter().map(Feature::inputs).sum())
        };
        start_of(feature)..start_of(feature + 1)
    }

    /// Of every row of the dataset, in the original units and with any label noise.
    pub fn targets(&self) -> &TargetValues {
        self.relabelled.as_ref().unwrap_or(&self.dataset.targets)
    }

    pub(in crate::data) fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    /// What the run with this seed trains on, if the data is a stream.
    pub fn stream(&self, run_seed: u64) -> RowStream<'_> {
        let source = self.dataset.stream.as_ref().expect("the data is a stream");
        source.rows(run_seed, self.label_noise.map_or(0.0, |noise| noise.share), self.classes().len())
    }

    /// The features and the target of each row that its stream has drawn.
    #[inline(always)]
    pub fn rows_of<'a>(&self, block: &'a Block) -> impl ExactSizeIterator<Item = (&'a [f64], Target<'a>)> + use<'a> {
        let has_classes = !self.class_counts.is_empty();
        let target = move |values: &'a [f64]| match has_classes {
            true => Target::Class(values[0] as usize),
            false => Target::Numbers(values),
        };
        let targets = block.targets.chunks_exact(self.dataset.target_names.len()).map(target);
        block.inputs.chunks_exact(self.dataset.features.len()).zip(targets)
    }

    /// As `gather_as`, for the features of a row that is not the dataset's.
    #[inline(always)]
    pub fn encode<T>(&self, form: InputForm, features: &[f64], out: &mut [T], cast: impl Fn(f64) -> T) {
        self.encoder.encode(form, features, out, cast);
    }

    pub fn target_names(&self) -> &[String] {
        &self.dataset.target_names
    }

    /// Empty for regression.
    pub fn classes(&self) -> &[String] {
        self.dataset.targets.class_names()
    }

    /// What `gather` applies, and also the means that only new data with gaps will need.
    pub fn encoding(&self) -> Encoding {
        fit_encoding(&self.dataset, self.encoder.encoding.features.clone(), &self.rows[0], self.scale, true)
    }

    /// Writes the row's `inputs()` imputed, scaled and one-hot encoded features to the start of `out`.
    #[inline(always)]
    pub fn gather<T>(&self, row: u32, out: &mut [T], cast: impl Fn(f64) -> T) {
        self.gather_as(InputForm::Dense, row, out, cast);
    }

    #[inline(always)]
    pub fn gather_as<T>(&self, form: InputForm, row: u32, out: &mut [T], cast: impl Fn(f64) -> T) {
        let Matrix { shape, cells } = &self.dataset.matrix;
        match &**cells {
            Cells::Bytes(cells) => self.encoder.encode(form, shape.row(cells, row as usize), out, cast),
            Cells::Floats(cells) => self.encoder.encode(form, shape.row(cells, row as usize), out, cast),
        }
    }

    /// Without the dataset, which folds share.
    pub fn bytes(&self) -> usize {
        self.rows.iter().map(|rows| size_of_val(rows.as_slice())).sum::<usize>()
            + self.inputs() * 2 * size_of::<Feature>()
            + self.relabelled.as_ref().map_or(0, |_| size_of::<u32>() * self.dataset.matrix.rows())
    }
}
