//! One way to divide a dataset, with the preprocessing fitted to its training rows.

use std::sync::Arc;

use crate::data::column::Feature;
use crate::data::dataset::{Dataset, TargetValues};
use crate::data::encode::{Encoder, Encoding, Statistics, fit_encoding};
use crate::data::settings::Scale;
use crate::data::table::{Cells, Matrix, Shape};

#[derive(Debug)]
pub struct Fold {
    /// Training, validation and test rows, each in the file's order.
    pub rows: [Vec<u32>; 3],
    /// The training rows' mean for each regression target.
    pub target_shift: Vec<f64>,
    /// The training rows' population deviation for each regression target, or 1 if that is 0.
    pub target_scale: Vec<f64>,
    /// How many training rows each class has.
    pub class_counts: Vec<usize>,
    dataset: Arc<Dataset>,
    scale: Scale,
    encoder: Encoder,
}

impl Fold {
    pub fn new(dataset: Arc<Dataset>, features: Vec<Feature>, rows: [Vec<u32>; 3], scale: Scale) -> Self {
        let (target_shift, target_scale) = target_scaling(&dataset.targets, &rows[0]);
        let class_counts = class_counts(&dataset.targets, &rows[0]);
        let encoding = fit_encoding(&dataset, features, &rows[0], scale, dataset.has_missing);
        let encoder = Encoder::new(encoding, &dataset.features);
        Self { rows, target_shift, target_scale, class_counts, dataset, scale, encoder }
    }

    /// The same data, with the validation rows among the training rows.
    pub fn refitted(&self) -> Self {
        let mut training = self.rows[..2].concat();
        training.sort_unstable();
        let rows = [training, Vec::new(), self.rows[2].clone()];
        Self::new(self.dataset.clone(), self.encoder.encoding.features.clone(), rows, self.scale)
    }

    /// After one-hot encoding.
    pub fn inputs(&self) -> usize {
        self.encoder.inputs
    }

    /// Starts to fetch rows from memory, many at a time, where `gather` would wait for each in turn.
    pub fn prefetch(&self, rows: impl Iterator<Item = u32>) {
        const CACHE_LINE: usize = 64;
        let Matrix { shape, cells } = &self.dataset.matrix;
        let touch = |row: u32| match &**cells {
            Cells::Bytes(cells) => {
                shape.row(cells, row as usize).iter().step_by(CACHE_LINE).fold(0, |bits, &cell| bits | u64::from(cell))
            }
            Cells::Floats(cells) => shape
                .row(cells, row as usize)
                .iter()
                .step_by(CACHE_LINE / 8)
                .fold(0, |bits, cell| bits | cell.to_bits()),
        };
        std::hint::black_box(rows.map(touch).fold(0, |all, bits| all | bits));
    }

    /// `[row, input]`, imputed and scaled.
    pub fn inputs_of(&self, rows: &[u32]) -> ndarray::Array2<f64> {
        let mut values = vec![0.0; rows.len() * self.inputs()];
        rows.iter()
            .zip(values.chunks_exact_mut(self.inputs()))
            .for_each(|(&row, out)| self.gather(row, out, |value| value));
        ndarray::Array2::from_shape_vec((rows.len(), self.inputs()), values).expect("the length is the product")
    }

    /// Of every row of the dataset, in the original units.
    pub fn targets(&self) -> &TargetValues {
        &self.dataset.targets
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
        let Matrix { shape, cells } = &self.dataset.matrix;
        match &**cells {
            Cells::Bytes(cells) => self.encoder.encode(shape.row(cells, row as usize), out, cast),
            Cells::Floats(cells) => self.encoder.encode(shape.row(cells, row as usize), out, cast),
        }
    }

    /// Without the dataset, which folds share.
    pub fn bytes(&self) -> usize {
        self.rows.iter().map(|rows| size_of_val(rows.as_slice())).sum::<usize>()
            + self.inputs() * 2 * size_of::<Feature>()
    }
}

pub fn class_counts(targets: &TargetValues, rows: &[u32]) -> Vec<usize> {
    let mut counts = vec![0; targets.class_names().len()];
    if !counts.is_empty() {
        rows.iter().for_each(|&row| counts[targets.class(row as usize)] += 1);
    }
    counts
}

pub fn target_scaling(targets: &TargetValues, rows: &[u32]) -> (Vec<f64>, Vec<f64>) {
    let TargetValues::Numbers(numbers) = targets else { return Default::default() };
    let cells = numbers.as_slice().expect("targets are stored row after row");
    let shape = Shape::dense(cells.len(), numbers.ncols());
    let summary = Statistics::new(cells, shape, rows);
    let deviations = summary.deviations(cells, shape, rows);
    (summary.mean, deviations)
}
