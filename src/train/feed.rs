//! Gathers rows of data into the lanes of a pack.

use std::ops::Range;

use super::{Member, Recipe, Split};
use crate::data::{self, Fold};
use crate::math::random::{Purpose, Stream};
use crate::math::{Level, Real, Tensor, with_simd};
use crate::nn::Targets;

/// A split that is read again and again stays gathered if it takes no more than this.
const KEPT_BYTES: usize = 4 << 20;

/// Neighbouring lanes that see the same rows in the same order.
pub struct Reader<'a> {
    pub lanes: Range<usize>,
    pub fold: &'a Fold,
    seed: u64,
    order: Vec<u32>,
    class_weights: Vec<f64>,
}

pub struct Chunk<T> {
    /// `[row, input, lane]`, with one lane if all lanes share their rows.
    pub inputs: Tensor<T>,
    pub targets: Targets<T>,
}

#[derive(Clone, Copy)]
pub enum Source {
    /// A whole split in the data's order, chunk after chunk.
    Whole(Split),
    /// A part of the training rows in this epoch's order.
    Batch,
}

pub struct Feed<'a, T> {
    level: Level,
    recipe: &'a Recipe,
    capacity: usize,
    shuffles: bool,
    /// One for each fold, and one for each fold and order.
    pub readers: Vec<Reader<'a>>,
    batch_readers: Vec<Reader<'a>>,
    /// By split, if it is kept.
    kept: [Option<Vec<Chunk<T>>>; 3],
    /// For `Whole` and for `Batch`, whose inputs may differ in their lanes.
    scratch: [Option<Chunk<T>>; 2],
    row: Vec<T>,
}

impl<'a, T: Real> Feed<'a, T> {
    /// `members` has an entry for each lane. `rereads` says whether whole splits are read in many epochs.
    pub fn new(level: Level, recipe: &'a Recipe, members: &[&Member<'a>], capacity: usize, rereads: bool) -> Self {
        let fold = members[0].fold;
        let shuffles = recipe.shuffles(fold.rows[0].len());
        let readers = readers(recipe, members, false);
        let (inputs, outputs) = (recipe.architecture.widths[0], recipe.architecture.outputs());
        let padded = |units: usize, lanes: usize| (units * lanes).next_multiple_of(level.width::<T>());
        let row_len = padded(inputs, input_lanes(&readers)) + 2 * padded(outputs, members.len());
        Self {
            level,
            recipe,
            capacity,
            shuffles,
            batch_readers: self::readers(recipe, members, shuffles),
            readers,
            kept: fold
                .rows
                .each_ref()
                .map(|rows| (rereads && rows.len() * row_len * size_of::<T>() <= KEPT_BYTES).then(Vec::new)),
            scratch: [None, None],
            row: vec![T::default(); inputs],
        }
    }

    pub fn begin_epoch(&mut self, epoch: u32) {
        for reader in self.batch_readers.iter_mut().filter(|_| self.shuffles) {
            reader.order.clone_from(&reader.fold.rows[Split::Train as usize]);
            Stream::new(reader.seed, Purpose::RowOrder, epoch.into()).shuffle(&mut reader.order);
        }
    }

    /// The `number`th chunk of a pass, which holds the places `rows` of its source.
    #[inline]
    pub fn chunk(&mut self, source: Source, number: usize, rows: Range<usize>) -> &Chunk<T> {
        let (readers, split, scratch) = match source {
            Source::Whole(split) => (&self.readers, split, &mut self.scratch[0]),
            Source::Batch => (&self.batch_readers, Split::Train, &mut self.scratch[1]),
        };
        let empty = || Chunk::new(self.level, self.recipe, readers, self.capacity);
        let chunk = match (source, &mut self.kept[split as usize]) {
            (Source::Whole(_), Some(kept)) => {
                if number < kept.len() {
                    return &kept[number];
                }
                kept.push(empty());
                &mut kept[number]
            }
            _ => scratch.get_or_insert_with(empty),
        };
        chunk.fill(self.level, self.recipe, readers, split, rows, &mut self.row);
        chunk
    }
}

fn readers<'a>(recipe: &Recipe, members: &[&Member<'a>], by_seed: bool) -> Vec<Reader<'a>> {
    let mut next_lane = 0;
    let reader = |members: &[&Member<'a>]| {
        let (fold, first) = (members[0].fold, next_lane);
        next_lane += members.len();
        let counts = if recipe.balances_classes { &fold.class_counts[..] } else { &[] };
        let even_count = fold.rows[0].len() as f64 / counts.iter().filter(|&&count| count > 0).count() as f64;
        let class_weights = counts.iter().map(|&count| even_count / count.max(1) as f64).collect();
        Reader { lanes: first..next_lane, fold, seed: members[0].seed, order: Vec::new(), class_weights }
    };
    members.chunk_by(|a, b| std::ptr::eq(a.fold, b.fold) && (!by_seed || a.seed == b.seed)).map(reader).collect()
}

fn all_lanes(readers: &[Reader]) -> usize {
    readers[readers.len() - 1].lanes.end
}

fn input_lanes(readers: &[Reader]) -> usize {
    if readers.len() == 1 { 1 } else { all_lanes(readers) }
}

/// Sets `values[unit][lane] = value(unit)` in `own` of all the `lanes`.
#[inline(always)]
fn spread<T: Real>(values: &mut [T], units: usize, lanes: usize, own: &Range<usize>, value: impl Fn(usize) -> T) {
    if own.len() == 1 {
        (0..units).for_each(|unit| values[unit * lanes + own.start] = value(unit));
    } else {
        for unit in 0..units {
            values[unit * lanes..][own.clone()].fill(value(unit));
        }
    }
}

impl<T: Real> Chunk<T> {
    #[cold]
    fn new(level: Level, recipe: &Recipe, readers: &[Reader], capacity: usize) -> Self {
        let (outputs, lanes) = (recipe.architecture.outputs(), all_lanes(readers));
        let [values, mut weights] = [(); 2].map(|()| Tensor::zeros(level, capacity, outputs, lanes));
        let row_len = weights.row_len();
        for row in weights.rows_mut(capacity).chunks_exact_mut(row_len) {
            row[..outputs * lanes].fill(T::from_f64(1.0));
        }
        let inputs = Tensor::zeros(level, capacity, recipe.architecture.widths[0], input_lanes(readers));
        Self { inputs, targets: Targets { values, weights } }
    }

    #[inline(never)]
    fn fill(
        &mut self,
        level: Level,
        recipe: &Recipe,
        readers: &[Reader],
        split: Split,
        places: Range<usize>,
        row: &mut [T],
    ) {
        let (count, outputs, lanes) = (places.len(), recipe.architecture.outputs(), all_lanes(readers));
        let (input_len, target_len) = (self.inputs.row_len(), self.targets.values.row_len());
        let (inputs, values) = (self.inputs.rows_mut(count), self.targets.values.rows_mut(count));
        let weights = self.targets.weights.rows_mut(count);
        values.fill(T::default());
        with_simd!(level, _simd => for reader in readers {
            let (fold, own) = (reader.fold, &reader.lanes);
            let order = if reader.order.is_empty() { &fold.rows[split as usize] } else { &reader.order };
            let rows = &order[places.clone()];
            for (inputs, &index) in inputs.chunks_exact_mut(input_len).zip(rows) {
                if readers.len() == 1 {
                    fold.gather(index, &mut inputs[..row.len()], T::from_f64);
                } else {
                    fold.gather(index, row, T::from_f64);
                    spread(inputs, row.len(), lanes, own, |input| row[input]);
                }
            }
            let values = values.chunks_exact_mut(target_len).zip(rows);
            match fold.targets() {
                data::Targets::Numbers(numbers) => for (values, &index) in values {
                    let target = |output| T::from_f64(recipe.scale_target(fold, output, numbers[[index as usize, output]]));
                    spread(values, outputs, lanes, own, target);
                },
                data::Targets::Classes(classes) => {
                    // A lone output stands for the second of two classes.
                    let skipped = usize::from(outputs == 1);
                    for (values, &index) in values {
                        if let Some(unit) = (classes[index as usize] as usize).checked_sub(skipped) {
                            spread(&mut values[unit * lanes..], 1, lanes, own, |_| T::from_f64(1.0));
                        }
                    }
                    for (weights, &index) in weights.chunks_exact_mut(target_len).zip(rows).filter(|_| recipe.balances_classes) {
                        let weight = T::from_f64(reader.class_weights[classes[index as usize] as usize]);
                        spread(weights, outputs, lanes, own, |_| weight);
                    }
                }
            }
        })
    }
}
