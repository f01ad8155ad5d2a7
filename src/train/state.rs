//! A run outside of any pack: where it stands, and how it ended.

use strum::{Display, EnumIter, EnumString, FromRepr, IntoStaticStr, VariantNames};

use super::Scores;
use crate::nn::Moments;

/// The next batch to train on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub epoch: u32,
    pub batch: u32,
}

impl Position {
    /// The epoch from which a run that continues here adds points to its curve.
    pub fn first_unmeasured(self) -> u32 {
        self.epoch + u32::from(self.batch > 0)
    }
}

/// All that a run needs to continue bit for bit, in any lane of any pack. An `f64` holds an `f32` exactly.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub position: Position,
    pub parameters: Vec<f64>,
    pub moments: Moments,
    pub best: Option<Best>,
}

/// The best epoch so far, under patience.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Best {
    pub epoch: u32,
    pub badness: f64,
    pub parameters: Vec<f64>,
}

/// How a run ended. `Display` gives its name in the tables.
// The numbers are part of the journal's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString, FromRepr, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
#[non_exhaustive]
pub enum Status {
    /// Trained all its epochs.
    Done = 0,
    /// Reached `train.stop_at_loss`.
    Converged = 1,
    /// Ran out of `train.patience`.
    Stopped = 2,
    /// Was asked to go no further than an epoch short of its last.
    Pruned = 3,
    /// Its numbers ceased to be finite.
    Diverged = 4,
}

#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub status: Status,
    /// The run would end here however far it was asked to go.
    pub is_final: bool,
    pub epochs: u32,
    /// The epochs that the run has at most.
    pub budget: u32,
    pub batches: u32,
    pub best_epoch: Option<u32>,
    pub scores: Scores,
}
