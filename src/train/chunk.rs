//! Rows of data, first as records in the pack's precision and then spread across its lanes.

use ndarray::s;

use super::Recipe;
use crate::data::{self, Fold};
use crate::math::{Lanes, Level, Real, Tensor, transposed, with_simd, with_vector};
use crate::nn::Targets;

/// Lets a register be loaded from anywhere in the last record.
const SLACK: usize = 16;

/// Each is a row's scaled inputs, then its targets, then its weight if classes are balanced.
pub struct Records<T> {
    values: Vec<T>,
    len: usize,
    inputs: usize,
    outputs: usize,
    has_weights: bool,
}

impl<T: Real> Records<T> {
    pub fn new(recipe: &Recipe) -> Self {
        let (inputs, outputs) = (recipe.architecture.widths[0], recipe.architecture.outputs());
        Self { values: Vec::new(), len: 0, inputs, outputs, has_weights: recipe.balances_classes }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.inputs + self.outputs + usize::from(self.has_weights)
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn extend(&mut self, level: Level, recipe: &Recipe, fold: &Fold, rows: impl ExactSizeIterator<Item = u32>) {
        let (width, first) = (self.width(), self.len);
        self.len += rows.len();
        self.values.resize(self.values.len().max(self.len * width + SLACK), T::default());
        let even_count =
            fold.rows[0].len() as f64 / fold.class_counts.iter().filter(|&&count| count > 0).count() as f64;
        with_simd!(level, _simd => for (record, row) in self.values[first * width..].chunks_exact_mut(width).zip(rows) {
            let (inputs, rest) = record.split_at_mut(self.inputs);
            let (targets, weight) = rest.split_at_mut(self.outputs);
            fold.gather(row, inputs, T::from_f64);
            match fold.targets() {
                data::TargetValues::Numbers(numbers) => for (output, target) in targets.iter_mut().enumerate() {
                    *target = T::from_f64(recipe.scale_target(fold, output, numbers[[row as usize, output]]));
                },
                data::TargetValues::Classes { of_row: classes, .. } => {
                    // A lone output stands for the second of two classes.
                    let (class, skipped) = (classes[row as usize] as usize, usize::from(self.outputs == 1));
                    targets.iter_mut().enumerate().for_each(|(unit, target)| *target = T::from(unit + skipped == class));
                    if let [weight] = weight {
                        *weight = T::from_f64(even_count / fold.class_counts[class].max(1) as f64);
                    }
                }
            }
        })
    }
}

pub struct Chunk<T> {
    /// `[row, input, lane]`, with one lane if all lanes share their rows.
    pub inputs: Tensor<T>,
    pub targets: Targets<T>,
    reader_of_lane: Vec<usize>,
}

impl<T: Real> Chunk<T> {
    /// `readers` gives how many lanes each has.
    #[cold]
    pub fn new(level: Level, recipe: &Recipe, capacity: usize, readers: impl Iterator<Item = usize>) -> Self {
        let reader_of_lane: Vec<_> =
            readers.enumerate().flat_map(|(reader, lanes)| std::iter::repeat_n(reader, lanes)).collect();
        let (outputs, lanes) = (recipe.architecture.outputs(), reader_of_lane.len());
        let values = Tensor::zeros(level, capacity, outputs, lanes);
        let weights = (recipe.balances_classes || values.row_len() > outputs * lanes).then(|| {
            let mut weights = Tensor::zeros(level, capacity, outputs, lanes);
            weights.view_mut(capacity).slice_mut(s![.., ..outputs, ..]).fill(T::from_f64(1.0));
            weights
        });
        let inputs = Tensor::zeros(
            level,
            capacity,
            recipe.architecture.widths[0],
            if reader_of_lane[lanes - 1] == 0 { 1 } else { lanes },
        );
        Self { inputs, targets: Targets { values, weights }, reader_of_lane }
    }

    /// `picks` is `[reader, row]`.
    pub fn fill(&mut self, level: Level, records: &Records<T>, picks: &[u32], rows: usize) {
        let picked = Picked { level, records, picks, rows, reader_of_lane: &self.reader_of_lane };
        picked.place(0, records.inputs, &mut self.inputs);
        picked.place(records.inputs, records.outputs, &mut self.targets.values);
        if let Some(weights) = self.targets.weights.as_mut().filter(|_| records.has_weights) {
            let (lanes, row_len) = (weights.lanes(), weights.row_len());
            for (row, weights) in weights.rows_mut(rows).chunks_exact_mut(row_len).enumerate() {
                for (lane, reader) in self.reader_of_lane.iter().enumerate() {
                    weights[lane] = records.values[(picks[reader * rows + row] as usize + 1) * records.width() - 1];
                }
                (1..records.outputs).for_each(|unit| weights.copy_within(..lanes, unit * lanes));
            }
        }
    }
}

struct Picked<'a, T> {
    level: Level,
    records: &'a Records<T>,
    picks: &'a [u32],
    rows: usize,
    reader_of_lane: &'a [usize],
}

impl<T: Real> Picked<'_, T> {
    /// Makes `count` values of each record, from its `first`, the units of a row. Padding gets whatever follows them.
    fn place(&self, first: usize, count: usize, tensor: &mut Tensor<T>) {
        let (lanes, row_len, rows) = (tensor.lanes(), tensor.row_len(), self.rows);
        let (values, width, to) = (&self.records.values[first..], self.records.width(), tensor.rows_mut(rows));
        with_vector!(self.level, zero: T => {
            let len = zero.len();
            if lanes == 1 {
                for (to, &pick) in to.chunks_exact_mut(row_len).zip(self.picks) {
                    for (to, from) in to.chunks_exact_mut(len).zip(values[pick as usize * width..][..row_len].chunks_exact(len)) {
                        zero.load(from).store(to);
                    }
                }
                return;
            }
            for (lane, readers) in (0..).step_by(len).zip(self.reader_of_lane.chunks_exact(len)) {
                for (row, to) in to.chunks_exact_mut(row_len).enumerate() {
                    let record = |place: usize| self.picks[readers[place] * rows + row] as usize * width;
                    if readers[0] == readers[len - 1] {
                        for (unit, &value) in values[record(0)..][..count].iter().enumerate() {
                            zero.splat(value).store(&mut to[unit * lanes + lane..]);
                        }
                        continue;
                    }
                    for first_unit in (0..count).step_by(len) {
                        let mut square = [zero; 16];
                        for (place, register) in square[..len].iter_mut().enumerate() {
                            *register = zero.load(&values[record(place) + first_unit..]);
                        }
                        for (unit, register) in (first_unit..).zip(&transposed(square)[..len]) {
                            if unit < count {
                                register.store(&mut to[unit * lanes + lane..]);
                            }
                        }
                    }
                }
            }
        })
    }
}
