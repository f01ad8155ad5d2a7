//! Fits preprocessing to training rows.

use super::encoding::Encoding;
use super::targets::TargetScaling;
use crate::data::choices::Scale;
use crate::data::column::{Feature, FeatureKind};
use crate::data::dataset::{Dataset, TargetValues};
use crate::data::table::{Cells, Shape};

/// Of each column's numbers, without the missing ones.
struct Statistics {
    /// 0 for a column with no numbers.
    mean: Vec<f64>,
    min: Vec<f64>,
    max: Vec<f64>,
}

fn each_row<'a, C>(cells: &'a [C], shape: Shape, rows: &'a [u32]) -> impl Iterator<Item = &'a [C]> {
    rows.iter().map(move |&row| shape.row(cells, row as usize))
}

impl Statistics {
    fn new<C: Copy + Into<f64>>(cells: &[C], shape: Shape, rows: &[u32]) -> Self {
        let width = shape.width;
        let (mut sum, mut count) = (vec![0.0; width], vec![0.0; width]);
        let (mut min, mut max) = (vec![f64::INFINITY; width], vec![f64::NEG_INFINITY; width]);
        for row in each_row(cells, shape, rows) {
            // Zipped, and with selects in place of branches, so that it vectorises.
            let totals = sum.iter_mut().zip(&mut count);
            let extremes = min.iter_mut().zip(&mut max);
            for ((&value, (sum, count)), (min, max)) in row.iter().zip(totals).zip(extremes) {
                let value: f64 = value.into();
                *sum += if value.is_nan() { 0.0 } else { value };
                *count += if value.is_nan() { 0.0 } else { 1.0 };
                *min = if value < *min { value } else { *min };
                *max = if value > *max { value } else { *max };
            }
        }
        for column in (0..width).filter(|&column| count[column] == 0.0) {
            (min[column], max[column]) = (0.0, 0.0);
        }
        // The clamp makes the mean of a constant column exact.
        let mean =
            (0..width).map(|column| (sum[column] / f64::max(count[column], 1.0)).clamp(min[column], max[column]));
        Self { mean: mean.collect(), min, max }
    }

    /// 1 for a constant column.
    fn ranges(&self) -> Vec<f64> {
        self.max.iter().zip(&self.min).map(|(max, min)| or_one(max - min)).collect()
    }

    /// The population deviation once missing numbers are the mean, and 1 for a constant column.
    fn deviations<C: Copy + Into<f64>>(&self, cells: &[C], shape: Shape, rows: &[u32]) -> Vec<f64> {
        // Dividing by a power of two is exact, and keeps the squares from overflowing or vanishing.
        let units: Vec<f64> = self.ranges().into_iter().map(|range| libm::scalbn(1.0, -libm::ilogb(range))).collect();
        let mut squares = vec![0.0; units.len()];
        for row in each_row(cells, shape, rows) {
            for (((&value, square), mean), unit) in row.iter().zip(&mut squares).zip(&self.mean).zip(&units) {
                let distance = (value.into() - mean) * unit;
                *square += if distance.is_nan() { 0.0 } else { distance * distance };
            }
        }
        squares.iter().zip(units).map(|(square, unit)| or_one((square / rows.len() as f64).sqrt() / unit)).collect()
    }
}

fn or_one(spread: f64) -> f64 {
    if spread.is_normal() { spread } else { 1.0 }
}

/// The dataset's features, with only the categories of the rows that `trains` accepts, or those of a warm start.
pub fn features_seen(dataset: &Dataset, trains: impl Fn(usize) -> bool) -> Vec<Feature> {
    if let Some(model) = &dataset.warm_start {
        return model.features_as(&dataset.features);
    }
    let mut features = dataset.features.clone();
    for (column, feature) in features.iter_mut().enumerate() {
        let FeatureKind::Categorical { categories } = &mut feature.kind else { continue };
        let mut seen = vec![false; categories.len()];
        let mut unseen = categories.len();
        for row in (0..dataset.own_rows).filter(|&row| trains(row)) {
            let category = dataset.matrix.get(row, column) as usize;
            if !std::mem::replace(&mut seen[category], true) {
                unseen -= 1;
            }
            if unseen == 0 {
                break;
            }
        }
        let mut seen = seen.into_iter();
        categories.retain(|_| seen.next() == Some(true));
    }
    features
}

/// The rows are not looked at for a warm start, nor without `with_fill` for a scale that needs no statistics.
pub fn fit_encoding(
    dataset: &Dataset,
    features: Vec<Feature>,
    rows: &[u32],
    scale: Scale,
    with_fill: bool,
) -> Encoding {
    let Dataset { named, file_width, .. } = *dataset;
    if let Some(model) = &dataset.warm_start {
        return Encoding { features, named, file_width, ..model.encoding.clone() };
    }
    let shape = dataset.matrix.shape;
    let rows = if with_fill || matches!(scale, Scale::Standard | Scale::MinMax) { rows } else { &[] };
    let [mut fill, mut shift, mut divisors] = match &*dataset.matrix.cells {
        Cells::Bytes(cells) => fit_numbers(cells, shape, rows, scale),
        Cells::Floats(cells) => fit_numbers(cells, shape, rows, scale),
    };
    for column in (0..features.len()).filter(|&column| features[column].categories().is_some()) {
        fill[column] = 0.0;
        shift[column] = 0.0;
        divisors[column] = 1.0;
    }
    let factor = divisors.into_iter().map(f64::recip).collect();
    Encoding { features, fill, shift, factor, named, file_width }
}

/// Each column's fill, shift and divisor.
fn fit_numbers<C: Copy + Into<f64>>(cells: &[C], shape: Shape, rows: &[u32], scale: Scale) -> [Vec<f64>; 3] {
    let statistics = Statistics::new(cells, shape, rows);
    let width = shape.width;
    let (shift, divisors) = match scale {
        Scale::None => (vec![0.0; width], vec![1.0; width]),
        Scale::Divide(divisor) => (vec![0.0; width], vec![divisor; width]),
        Scale::Standard => (statistics.mean.clone(), statistics.deviations(cells, shape, rows)),
        Scale::MinMax => (statistics.min.clone(), statistics.ranges()),
    };
    [statistics.mean, shift, divisors]
}

/// The mean and the deviation of each regression target.
pub fn target_scaling(targets: &TargetValues, rows: &[u32]) -> TargetScaling {
    let TargetValues::Numbers(numbers) = targets else { return Default::default() };
    let cells = numbers.as_slice().expect("targets are stored row after row");
    let shape = Shape::dense(cells.len(), numbers.ncols());
    let statistics = Statistics::new(cells, shape, rows);
    TargetScaling { scale: statistics.deviations(cells, shape, rows), shift: statistics.mean }
}
