//! Rows of data, first as samples in the pack's precision and then spread across its lanes.

use ndarray::s;

use super::Recipe;
use crate::data::{Block, Fold, Target, TargetScaling};
use crate::math::{Gather, Level, Real, Tensor, with_simd};
use crate::nn::{Inputs, Targets};

/// Lets a register be loaded from anywhere in the last sample.
const SLACK: usize = 16;

/// Each is a row's scaled inputs, then its targets, then its weight if classes are balanced.
pub struct Samples<T> {
    values: Vec<T>,
    len: usize,
    inputs: usize,
    outputs: usize,
    has_weights: bool,
}

impl<T: Real> Samples<T> {
    pub fn new(recipe: &Recipe) -> Self {
        let (inputs, outputs) = (recipe.input_len(), recipe.architecture.outputs());
        Self { values: Vec::new(), len: 0, inputs, outputs, has_weights: recipe.balances_classes }
    }

    /// Samples without their inputs, for `Chunk::encode`.
    pub fn of_targets(recipe: &Recipe) -> Self {
        Self { inputs: 0, ..Self::new(recipe) }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.inputs + self.outputs + usize::from(self.has_weights)
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds samples of any values, and gives those.
    pub fn grow(&mut self, rows: usize) -> &mut [T] {
        let (width, first) = (self.width(), self.len);
        self.len += rows;
        self.values.resize(self.values.len().max(self.len * width + SLACK), T::default());
        &mut self.values[first * width..]
    }

    pub fn extend(&mut self, level: Level, recipe: &Recipe, fold: &Fold, rows: impl ExactSizeIterator<Item = u32>) {
        let (width, split, targets) = (self.width(), self.inputs, TargetWriter::new(recipe, fold));
        let (form, samples) = (recipe.input_form(), self.grow(rows.len()));
        with_simd!(level, _simd => for (sample, row) in samples.chunks_exact_mut(width).zip(rows) {
            let (inputs, rest) = sample.split_at_mut(split);
            if split > 0 {
                fold.gather_as(form, row, inputs, T::from_f64);
            }
            targets.write(fold.targets().of(row as usize), rest);
        })
    }

    /// With the rows that the fold's stream has drawn.
    pub fn extend_drawn(&mut self, level: Level, recipe: &Recipe, fold: &Fold, block: &Block) {
        let (width, split, targets) = (self.width(), self.inputs, TargetWriter::new(recipe, fold));
        let rows = fold.rows_of(block);
        let (form, samples) = (recipe.input_form(), self.grow(rows.len()));
        with_simd!(level, _simd => for (sample, (features, target)) in samples.chunks_exact_mut(width).zip(rows) {
            let (inputs, rest) = sample.split_at_mut(split);
            fold.encode(form, features, inputs, T::from_f64);
            targets.write(target, rest);
        })
    }
}

/// Writes what follows the inputs in a sample.
struct TargetWriter<'a> {
    outputs: usize,
    scaling: Option<&'a TargetScaling>,
    class_counts: &'a [usize],
    /// The training rows that each class would have if all had as many.
    even_count: f64,
}

impl<'a> TargetWriter<'a> {
    fn new(recipe: &Recipe, fold: &'a Fold) -> Self {
        let present = fold.class_counts.iter().filter(|&&count| count > 0).count();
        Self {
            outputs: recipe.architecture.outputs(),
            scaling: recipe.target_scaling(fold),
            class_counts: &fold.class_counts,
            even_count: fold.rows[0].len() as f64 / present as f64,
        }
    }

    #[inline(always)]
    fn write<T: Real>(&self, target: Target, to: &mut [T]) {
        let (targets, weight) = to.split_at_mut(self.outputs);
        match target {
            Target::Numbers(numbers) => {
                for (output, (target, &number)) in targets.iter_mut().zip(numbers).enumerate() {
                    *target = T::from_f64(self.scaling.map_or(number, |scaling| scaling.apply(output, number)));
                }
            }
            Target::Class(class) => {
                // A lone output stands for the second of two classes.
                let skipped = usize::from(self.outputs == 1);
                targets.iter_mut().enumerate().for_each(|(unit, target)| *target = T::from(unit + skipped == class));
                if let [weight] = weight {
                    *weight = T::from_f64(self.even_count / self.class_counts[class].max(1) as f64);
                }
            }
        }
    }
}

pub struct Chunk<T> {
    /// With one lane if all lanes share their rows.
    inputs: Tensor<T>,
    /// Those of a row, if `inputs` holds entries.
    entries: Option<usize>,
    pub targets: Targets<T>,
    sampler_of_lane: Vec<usize>,
}

impl<T: Real> Chunk<T> {
    /// `samplers` gives how many lanes each has.
    #[cold]
    pub fn new(level: Level, recipe: &Recipe, capacity: usize, samplers: impl Iterator<Item = usize>) -> Self {
        let sampler_of_lane: Vec<_> =
            samplers.enumerate().flat_map(|(sampler, lanes)| std::iter::repeat_n(sampler, lanes)).collect();
        let (outputs, lanes) = (recipe.architecture.outputs(), sampler_of_lane.len());
        let values = Tensor::zeros(level, capacity, outputs, lanes);
        let weights = (recipe.balances_classes || values.row_len() > outputs * lanes).then(|| {
            let mut weights = Tensor::zeros(level, capacity, outputs, lanes);
            weights.view_mut(capacity).slice_mut(s![.., ..outputs, ..]).fill(T::from_f64(1.0));
            weights
        });
        let input_lanes = if sampler_of_lane[lanes - 1] == 0 { 1 } else { lanes };
        let inputs = Tensor::zeros(level, capacity, recipe.input_len(), input_lanes);
        let entries = recipe.entries();
        Self { inputs, entries, targets: Targets { values, weights }, sampler_of_lane }
    }

    #[inline(always)]
    pub fn inputs(&self, rows: usize) -> Inputs<'_, T> {
        Inputs::new(&self.inputs, rows, self.entries)
    }

    /// Writes the inputs of rows that all lanes share, which need no spreading.
    pub fn encode(&mut self, level: Level, recipe: &Recipe, fold: &Fold, rows: impl ExactSizeIterator<Item = u32>) {
        let (form, row_len) = (recipe.input_form(), self.inputs.row_len());
        let inputs = self.inputs.rows_mut(rows.len()).chunks_exact_mut(row_len);
        with_simd!(level, _simd => for (inputs, row) in inputs.zip(rows) {
            fold.gather_as(form, row, inputs, T::from_f64);
        })
    }

    /// `picks` is `[sampler, row]`. Samples without inputs leave those as they are.
    pub fn fill(&mut self, level: Level, samples: &Samples<T>, picks: &[u32], rows: usize) {
        let gather = Gather { level, stride: samples.width(), rows, picks, list_of_lane: &self.sampler_of_lane };
        if samples.inputs > 0 {
            gather.fill(&samples.values, samples.inputs, &mut self.inputs);
        }
        gather.fill(&samples.values[samples.inputs..], samples.outputs, &mut self.targets.values);
        if let Some(weights) = self.targets.weights.as_mut().filter(|_| samples.has_weights) {
            let (lanes, row_len) = (weights.lanes(), weights.row_len());
            for (row, weights) in weights.rows_mut(rows).chunks_exact_mut(row_len).enumerate() {
                for (lane, sampler) in self.sampler_of_lane.iter().enumerate() {
                    weights[lane] = samples.values[(picks[sampler * rows + row] as usize + 1) * samples.width() - 1];
                }
                (1..samples.outputs).for_each(|unit| weights.copy_within(..lanes, unit * lanes));
            }
        }
    }
}
