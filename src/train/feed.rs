//! Feeds a pack its rows: which rows each lane sees next, and which are worth keeping ready.

use std::ops::Range;

use super::chunk::{Chunk, Records};
use super::{Member, Recipe, Split};
use crate::data::Fold;
use crate::math::random::{Purpose, Stream};
use crate::math::{Level, Real};

/// Rows that are read again and again stay ready if they take no more than this.
const KEPT_BYTES: usize = 4 << 20;

/// Neighbouring lanes that see the same rows in the same order.
pub struct Reader<'a> {
    pub lanes: Range<usize>,
    pub fold: &'a Fold,
    seed: u64,
    /// Places among the training rows, for batches.
    order: Vec<u32>,
    /// Where its fold's training rows start among the kept records.
    first_record: usize,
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
    /// One for each fold.
    pub readers: Vec<Reader<'a>>,
    /// One for each fold and order.
    batch_readers: Vec<Reader<'a>>,
    /// By split, if it is kept.
    kept_chunks: [Option<Vec<Chunk<T>>>; 3],
    /// The training rows of each fold, if batches are drawn from them and they are few enough.
    kept_records: Option<Records<T>>,
    /// The records of one chunk, where they are not kept.
    passing_records: Records<T>,
    /// `[reader, row]`: the records of the next chunk.
    picks: Vec<u32>,
    /// For `Whole` and for `Batch`, whose inputs may differ in their lanes.
    scratch: [Option<Chunk<T>>; 2],
}

impl<'a, T: Real> Feed<'a, T> {
    /// `members` has an entry for each lane. `rereads` says whether whole splits are read in many epochs.
    pub fn new(level: Level, recipe: &'a Recipe, members: &[&Member<'a>], capacity: usize, rereads: bool) -> Self {
        let rows = members[0].fold.rows.each_ref().map(Vec::len);
        let (readers, mut batch_readers) = (readers(members, false), readers(members, recipe.shuffles(rows[0])));
        let (passing_records, has_batches) = (Records::new(recipe), recipe.batches(rows[0]) > 1);
        let fits = |rows: usize, row_len: usize| rows * row_len * size_of::<T>() <= KEPT_BYTES;
        let mut kept_records =
            (has_batches && fits(readers.len() * rows[0], passing_records.width())).then(|| Records::new(recipe));
        if let Some(records) = &mut kept_records {
            readers
                .iter()
                .for_each(|reader| records.extend(level, recipe, reader.fold, reader.fold.rows[0].iter().copied()));
        }
        for reader in batch_readers.iter_mut().filter(|_| has_batches) {
            reader.order = (0..rows[0] as u32).collect();
            reader.first_record = rows[0] * readers.partition_point(|of_fold| of_fold.lanes.end <= reader.lanes.start);
        }
        let input_lanes = if readers.len() == 1 { 1 } else { members.len() };
        let row_len = recipe.architecture.widths[0] * input_lanes
            + recipe.architecture.outputs() * members.len()
            + 2 * level.width::<T>();
        let kept_chunks = rows.map(|rows| (rereads && fits(rows, row_len)).then(Vec::new));
        Self {
            level,
            recipe,
            capacity,
            readers,
            batch_readers,
            kept_chunks,
            kept_records,
            passing_records,
            picks: Vec::new(),
            scratch: [None, None],
        }
    }

    #[inline]
    pub fn begin_epoch(&mut self, epoch: u32) {
        if self.recipe.shuffle && !self.batch_readers[0].order.is_empty() {
            for reader in &mut self.batch_readers {
                reader.order.iter_mut().zip(0..).for_each(|(place, index)| *place = index);
                Stream::new(reader.seed, Purpose::RowOrder, epoch.into()).shuffle(&mut reader.order);
            }
        }
    }

    /// The `number`th chunk of a pass, which holds the places `places` of its source.
    #[inline]
    pub fn chunk(&mut self, source: Source, number: usize, places: Range<usize>) -> &Chunk<T> {
        match source {
            Source::Whole(split)
                if self.kept_chunks[split as usize].as_ref().is_some_and(|kept| number < kept.len()) =>
            {
                &self.kept_chunks[split as usize].as_ref().expect("it was just seen")[number]
            }
            _ => self.gather(source, places),
        }
    }

    #[inline(never)]
    fn gather(&mut self, source: Source, places: Range<usize>) -> &Chunk<T> {
        let (readers, split, scratch) = match source {
            Source::Whole(split) => (&self.readers, split, &mut self.scratch[0]),
            Source::Batch => (&self.batch_readers, Split::Train, &mut self.scratch[1]),
        };
        self.picks.clear();
        let records = if let (Source::Batch, Some(records)) = (source, &self.kept_records) {
            for reader in readers {
                self.picks.extend(reader.order[places.clone()].iter().map(|place| reader.first_record as u32 + place));
            }
            records
        } else {
            self.passing_records.clear();
            for Reader { fold, order, .. } in readers {
                let rows = places
                    .clone()
                    .map(|place| fold.rows[split as usize][order.get(place).map_or(place, |&place| place as usize)]);
                if !order.is_empty() {
                    fold.prefetch(rows.clone());
                }
                self.passing_records.extend(self.level, self.recipe, fold, rows);
            }
            self.picks.extend(0..(readers.len() * places.len()) as u32);
            &self.passing_records
        };
        let empty =
            || Chunk::new(self.level, self.recipe, self.capacity, readers.iter().map(|reader| reader.lanes.len()));
        let chunk = match (source, &mut self.kept_chunks[split as usize]) {
            (Source::Whole(_), Some(kept)) => kept.push_mut(empty()),
            _ => scratch.get_or_insert_with(empty),
        };
        chunk.fill(self.level, records, &self.picks, places.len());
        chunk
    }
}

fn readers<'a>(members: &[&Member<'a>], by_seed: bool) -> Vec<Reader<'a>> {
    let mut next_lane = 0;
    let reader = |members: &[&Member<'a>]| {
        next_lane += members.len();
        Reader {
            lanes: next_lane - members.len()..next_lane,
            fold: members[0].fold,
            seed: members[0].seed,
            order: Vec::new(),
            first_record: 0,
        }
    };
    members.chunk_by(|a, b| std::ptr::eq(a.fold, b.fold) && (!by_seed || a.seed == b.seed)).map(reader).collect()
}
