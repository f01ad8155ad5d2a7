//! A run outside of any pack: where it stands, and how it ended.

use strum::{Display, EnumIter, EnumString, FromRepr, IntoStaticStr, VariantNames};

use super::{Curve, FoldSums, Scores};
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

/// How a run ended, in 20 bytes, since a plan holds one for each run.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub status: Status,
    /// The run would end here however far it was asked to go.
    pub is_final: bool,
    pub epochs: u32,
    /// The epochs that the run has at most.
    pub budget: u32,
    /// In each epoch.
    pub batches: u32,
    /// Or `NO_EPOCH`.
    pub best_epoch: u32,
}

impl Outcome {
    pub const NO_EPOCH: u32 = u32::MAX;

    pub fn has_diverged(self) -> bool {
        self.status == Status::Diverged
    }

    /// Its epochs; under `stop_at_loss`, infinite if it never got there.
    #[inline]
    pub fn epochs_needed(self, stops_at_loss: bool) -> f64 {
        let falls_short = stops_at_loss && self.status != Status::Converged;
        if falls_short { f64::INFINITY } else { self.epochs.into() }
    }

    pub fn steps(self) -> u64 {
        u64::from(self.epochs) * u64::from(self.batches)
    }

    pub fn best_epoch(self) -> Option<u32> {
        (self.best_epoch != Self::NO_EPOCH).then_some(self.best_epoch)
    }
}

/// A run, measured where it ended or was asked to stop.
#[derive(Clone, Debug)]
pub struct Evaluation {
    pub outcome: Outcome,
    pub scores: Scores,
    /// Those that were measured, with `Job::keeps_parameters` and unless the run diverged.
    pub parameters: Option<Vec<f64>>,
    /// With `Job::keeps_fold_sums`, and unless the run diverged.
    pub fold_sums: Option<FoldSums>,
}

pub enum Stage {
    /// Its `Monitor` asked for that.
    Paused(State),
    /// At `Job::until`, short of its last epoch.
    Suspended(Evaluation, State),
    /// With its final state, if that is kept.
    Finished(Evaluation, Option<State>),
}

impl Stage {
    pub fn evaluation(&self) -> Option<&Evaluation> {
        match self {
            Self::Paused(_) => None,
            Self::Suspended(evaluation, _) | Self::Finished(evaluation, _) => Some(evaluation),
        }
    }

    pub fn state(&self) -> Option<&State> {
        match self {
            Self::Paused(state) | Self::Suspended(_, state) => Some(state),
            Self::Finished(_, state) => state.as_ref(),
        }
    }
}

/// What one call of `advance` made of a run.
pub struct Segment {
    pub stage: Stage,
    /// The points of these epochs only.
    pub curve: Curve,
}
