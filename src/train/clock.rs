//! Which rows each update takes, and where epochs end.
//!
//! Updates go through one pass over the training rows after another. Epochs are counted off beside that, so their
//! length never changes an update.

use std::ops::Range;

use super::Position;
use crate::nn::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Epochs(u32),
    /// The last epoch is cut short.
    Steps(u32),
    /// Up to a whole epoch, as in the results folders of version 0.1.0.
    StepsRoundedUp(u32),
}

impl Length {
    pub fn epochs(self, epoch_steps: u32) -> u32 {
        match self {
            Self::Epochs(epochs) => epochs,
            Self::Steps(steps) | Self::StepsRoundedUp(steps) => steps.div_ceil(epoch_steps),
        }
    }

    pub fn steps(self, epoch_steps: u32) -> u64 {
        match self {
            Self::Steps(steps) => steps.into(),
            Self::Epochs(_) | Self::StepsRoundedUp(_) => u64::from(self.epochs(epoch_steps)) * u64::from(epoch_steps),
        }
    }
}

/// How a pass is cut into batches.
#[derive(Clone, Copy, Debug)]
pub struct Batching {
    /// In a pass.
    pub rows: usize,
    /// In each batch but the last, and at most `rows`.
    pub batch_rows: usize,
    /// A last batch of one row joins the one before, since one row has no variance to normalise by.
    pub joins_lone_row: bool,
}

/// The rows of one update.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// The updates before this one.
    pub step: u64,
    pub pass: u64,
    /// In the pass's order of rows.
    pub places: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    rows: usize,
    batch_rows: usize,
    /// Where the last batch of a pass starts.
    last_start: usize,
    pass_steps: u32,
    epoch_steps: u32,
    epochs: u32,
    steps: u64,
}

impl Clock {
    /// Without `epoch_steps`, an epoch is one pass.
    pub fn new(batching: Batching, length: Length, epoch_steps: Option<u32>) -> Self {
        let Batching { rows, batch_rows, joins_lone_row } = batching;
        let batches = rows.div_ceil(batch_rows) - usize::from(joins_lone_row && rows % batch_rows == 1);
        let epoch_steps = epoch_steps.unwrap_or(batches as u32);
        let (epochs, steps) = (length.epochs(epoch_steps), length.steps(epoch_steps));
        let last_start = (batches - 1) * batch_rows;
        Self { rows, batch_rows, last_start, pass_steps: batches as u32, epoch_steps, epochs, steps }
    }

    pub fn epochs(&self) -> u32 {
        self.epochs
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// In each epoch but a last one that is cut short.
    pub fn epoch_steps(&self) -> u32 {
        self.epoch_steps
    }

    /// The updates that the last epoch lacks.
    pub fn cut_steps(&self) -> u32 {
        (u64::from(self.epochs) * u64::from(self.epoch_steps) - self.steps) as u32
    }

    /// Where a longer run stands after all these updates.
    pub fn end(&self) -> Position {
        let epoch_steps = u64::from(self.epoch_steps);
        Position { epoch: (self.steps / epoch_steps) as u32, batch: (self.steps % epoch_steps) as u32 }
    }

    #[inline]
    pub fn steps_in(&self, epoch: u32) -> u32 {
        if epoch + 1 == self.epochs { self.epoch_steps - self.cut_steps() } else { self.epoch_steps }
    }

    /// The updates in the first `epochs`, or in all if there are fewer.
    pub fn steps_until(&self, epochs: u32) -> u64 {
        self.step(Position { epoch: epochs, batch: 0 })
    }

    /// The updates that go through the training rows once.
    pub fn pass_steps(&self) -> u32 {
        self.pass_steps
    }

    pub fn pass_rows(&self) -> usize {
        self.rows
    }

    /// Whether each update takes all training rows, in the data's order.
    pub fn is_full_batch(&self) -> bool {
        self.pass_steps == 1
    }

    /// The most rows that an update takes.
    pub fn largest_batch(&self) -> usize {
        self.batch_rows.max(self.rows - self.last_start)
    }

    /// The updates before `position`.
    #[inline]
    pub fn step(&self, position: Position) -> u64 {
        self.steps.min(u64::from(position.epoch) * u64::from(self.epoch_steps) + u64::from(position.batch))
    }

    /// Of the update at `position`.
    #[inline]
    pub fn time(&self, position: Position) -> Time {
        Time { step: self.step(position), epoch: position.epoch, steps: self.steps, epochs: self.epochs }
    }

    /// Of the update that so many come before.
    pub fn time_of(&self, step: u64) -> Time {
        Time { step, epoch: (step / u64::from(self.epoch_steps)) as u32, steps: self.steps, epochs: self.epochs }
    }

    pub fn batch(&self, position: Position) -> Batch {
        let (step, pass_steps) = (self.step(position), u64::from(self.pass_steps));
        Batch { step, pass: step / pass_steps, places: self.places((step % pass_steps) as usize * self.batch_rows) }
    }

    /// It saves the divisions of `batch`, which a tiny network would notice.
    #[inline]
    pub fn batch_after(&self, batch: &Batch) -> Batch {
        let (pass, start) =
            if batch.places.end == self.rows { (batch.pass + 1, 0) } else { (batch.pass, batch.places.end) };
        Batch { step: batch.step + 1, pass, places: self.places(start) }
    }

    #[inline]
    fn places(&self, start: usize) -> Range<usize> {
        start..if start == self.last_start { self.rows } else { start + self.batch_rows }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock(rows: usize, batch_rows: usize, joins_lone_row: bool, length: Length, epoch_steps: Option<u32>) -> Clock {
        Clock::new(Batching { rows, batch_rows, joins_lone_row }, length, epoch_steps)
    }

    #[test]
    fn only_a_last_batch_of_one_row_joins_the_one_before() {
        let sizes = |rows: usize, joins: bool| {
            let clock = clock(rows, 4, joins, Length::Epochs(1), None);
            let batches = (0..clock.epoch_steps()).map(|batch| clock.batch(Position { epoch: 0, batch }));
            (batches.map(|batch| batch.places.len()).collect::<Vec<_>>(), clock.largest_batch())
        };
        assert_eq!(sizes(9, false), (vec![4, 4, 1], 4));
        assert_eq!(sizes(9, true), (vec![4, 5], 5));
        assert_eq!(sizes(10, true), (vec![4, 4, 2], 4));
        assert_eq!(sizes(5, true), (vec![5], 5));
    }

    #[test]
    fn steps_and_passes_go_beyond_32_bits() {
        let clock = clock(10, 4, false, Length::Epochs(1_000_000_000), Some(1_000_000_000));
        assert_eq!(clock.steps(), 10u64.pow(18));
        let batch = clock.batch(Position { epoch: 30, batch: 2 });
        assert_eq!(batch, Batch { step: 30_000_000_002, pass: 10_000_000_000, places: 8..10 });
        assert_eq!(clock.batch_after(&batch), Batch { step: 30_000_000_003, pass: 10_000_000_001, places: 0..4 });
    }
}
