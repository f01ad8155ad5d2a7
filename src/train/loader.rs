//! Feeds a pack its rows: which rows each lane sees next, and which are worth keeping ready.

use std::ops::Range;

use super::chunk::{Chunk, Samples};
use super::stream::Streams;
use super::{Member, Recipe, Split};
use crate::data::Fold;
use crate::error::Result;
use crate::math::random::{Purpose, Stream};
use crate::math::{Level, Real};

/// Rows that are read again and again stay ready if they take no more than this.
const KEPT_BYTES: usize = 4 << 20;

/// Neighbouring lanes that see the same rows in the same order.
pub struct Sampler<'a> {
    pub lanes: Range<usize>,
    pub fold: &'a Fold,
    seed: u64,
    /// Places among the training rows, for batches.
    order: Vec<u32>,
    /// Where its fold's training rows start among the kept samples.
    first_sample: usize,
}

#[derive(Clone, Copy)]
pub enum Subset {
    /// A whole split in the data's order, chunk after chunk.
    Whole(Split),
    /// A part of the training rows in this pass's order.
    Batch,
}

pub struct Loader<'a, T> {
    level: Level,
    recipe: &'a Recipe,
    capacity: usize,
    /// One for each fold.
    pub samplers: Vec<Sampler<'a>>,
    /// One for each fold and order.
    batch_samplers: Vec<Sampler<'a>>,
    /// By split, if it is kept.
    kept_chunks: [Option<Vec<Chunk<T>>>; 3],
    /// The training rows of each fold, if batches are drawn from them and they are few enough.
    kept_samples: Option<Samples<T>>,
    /// What batches are drawn from instead, if the data is a stream.
    streams: Option<Streams<'a, T>>,
    /// The samples of one chunk, where they are not kept.
    passing_samples: Samples<T>,
    /// The same without inputs, which go straight to a chunk that has one sampler.
    passing_targets: Samples<T>,
    /// `[sampler, row]`: the samples of the next chunk.
    picks: Vec<u32>,
    /// For `Whole` and for `Batch`, whose inputs may differ in their lanes.
    scratch: [Option<Chunk<T>>; 2],
}

impl<'a, T: Real> Loader<'a, T> {
    /// `members` has an entry for each lane. `rereads` says whether whole splits are read in many epochs.
    pub fn new(level: Level, recipe: &'a Recipe, members: &[&Member<'a>], capacity: usize, rereads: bool) -> Self {
        let rows = members[0].fold.rows.each_ref().map(Vec::len);
        let mut batch_samplers = samplers(members, recipe.has_seeded_batches(rows[0]));
        let samplers = samplers(members, false);
        let passing_samples = Samples::new(recipe);
        let fits = |rows: usize, row_len: usize| rows * row_len * size_of::<T>() <= KEPT_BYTES;
        let mut kept_samples = None;
        let streams = recipe.is_streamed.then(|| {
            let sources = batch_samplers.iter().map(|sampler| (sampler.lanes.clone(), sampler.fold, sampler.seed));
            Streams::new(level, recipe, sources)
        });
        if !recipe.is_streamed && !recipe.clock(rows[0]).is_full_batch() {
            if fits(samplers.len() * rows[0], passing_samples.width()) {
                let samples = kept_samples.insert(Samples::new(recipe));
                for Sampler { fold, .. } in &samplers {
                    samples.extend(level, recipe, fold, fold.rows[0].iter().copied());
                }
            }
            for sampler in &mut batch_samplers {
                let earlier_folds = samplers.partition_point(|of_fold| of_fold.lanes.end <= sampler.lanes.start);
                sampler.order = (0..rows[0] as u32).collect();
                sampler.first_sample = rows[0] * earlier_folds;
            }
        }
        let input_lanes = if samplers.len() == 1 { 1 } else { members.len() };
        let row_len =
            recipe.input_len() * input_lanes + recipe.architecture.outputs() * members.len() + 2 * level.width::<T>();
        let kept_chunks = rows.map(|rows| (rereads && fits(rows, row_len)).then(Vec::new));
        Self {
            level,
            recipe,
            capacity,
            samplers,
            batch_samplers,
            kept_chunks,
            kept_samples,
            streams,
            passing_samples,
            passing_targets: Samples::of_targets(recipe),
            picks: Vec::new(),
            scratch: [None, None],
        }
    }

    pub fn end_lane(&mut self, lane: usize) {
        if let Some(streams) = &mut self.streams {
            streams.end_lane(lane);
        }
    }

    /// Fails if a stream could not give the rows of the last batch, whose chunks then held others.
    #[inline]
    pub fn check_batch(&mut self) -> Result<()> {
        self.streams.as_mut().map_or(Ok(()), Streams::check)
    }

    #[inline]
    pub fn begin_pass(&mut self, pass: u64) {
        if let Some(streams) = &mut self.streams {
            streams.begin_pass(pass);
        }
        if self.recipe.shuffle && !self.batch_samplers[0].order.is_empty() {
            for sampler in &mut self.batch_samplers {
                sampler.order.iter_mut().zip(0..).for_each(|(place, index)| *place = index);
                Stream::new(sampler.seed, Purpose::RowOrder, pass).shuffle(&mut sampler.order);
            }
        }
    }

    /// The `number`th chunk of a pass, which holds the places `places` of its subset.
    #[inline]
    pub fn chunk(&mut self, subset: Subset, number: usize, places: Range<usize>) -> &Chunk<T> {
        match subset {
            Subset::Whole(split)
                if self.kept_chunks[split as usize].as_ref().is_some_and(|kept| number < kept.len()) =>
            {
                &self.kept_chunks[split as usize].as_ref().expect("it was just seen")[number]
            }
            _ => self.gather(subset, places),
        }
    }

    #[inline(never)]
    fn gather(&mut self, subset: Subset, places: Range<usize>) -> &Chunk<T> {
        let (samplers, split, scratch) = match subset {
            Subset::Whole(split) => (&self.samplers, split, &mut self.scratch[0]),
            Subset::Batch => (&self.batch_samplers, Split::Train, &mut self.scratch[1]),
        };
        let empty =
            || Chunk::new(self.level, self.recipe, self.capacity, samplers.iter().map(|sampler| sampler.lanes.len()));
        let chunk = match (subset, &mut self.kept_chunks[split as usize]) {
            (Subset::Whole(_), Some(kept)) => kept.push_mut(empty()),
            _ => scratch.get_or_insert_with(empty),
        };
        self.picks.clear();
        let samples = if let (Subset::Batch, Some(samples)) = (subset, &self.kept_samples) {
            for sampler in samplers {
                self.picks
                    .extend(sampler.order[places.clone()].iter().map(|place| sampler.first_sample as u32 + place));
            }
            samples
        } else if let (Subset::Batch, Some(streams)) = (subset, &mut self.streams) {
            streams.pick(places.clone(), &mut self.picks)
        } else {
            let samples = if samplers.len() == 1 { &mut self.passing_targets } else { &mut self.passing_samples };
            samples.clear();
            for Sampler { fold, order, .. } in samplers {
                let rows = places
                    .clone()
                    .map(|place| fold.rows[split as usize][order.get(place).map_or(place, |&place| place as usize)]);
                if !order.is_empty() {
                    fold.prefetch(rows.clone());
                }
                if samplers.len() == 1 {
                    chunk.encode(self.level, self.recipe, fold, rows.clone());
                }
                samples.extend(self.level, self.recipe, fold, rows);
            }
            self.picks.extend(0..(samplers.len() * places.len()) as u32);
            samples
        };
        chunk.fill(self.level, samples, &self.picks, places.len());
        chunk
    }
}

fn samplers<'a>(members: &[&Member<'a>], by_seed: bool) -> Vec<Sampler<'a>> {
    let mut samplers = Vec::new();
    let mut first_lane = 0;
    for alike in members.chunk_by(|a, b| std::ptr::eq(a.fold, b.fold) && (!by_seed || a.seed == b.seed)) {
        let lanes = first_lane..first_lane + alike.len();
        first_lane = lanes.end;
        samplers.push(Sampler { lanes, fold: alike[0].fold, seed: alike[0].seed, order: Vec::new(), first_sample: 0 });
    }
    samplers
}
