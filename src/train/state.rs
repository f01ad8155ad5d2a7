//! A run outside of any pack: where it stands, and how it ended.

use strum::{Display, EnumIter, EnumString, FromRepr, IntoStaticStr, VariantNames};

use super::{Curve, FoldSums, Scores};
use crate::nn::Moments;

/// The next batch to train on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub epoch: u32,
    /// Within the epoch, which need not start where a pass over the rows does.
    pub batch: u32,
}

impl Position {
    /// The epoch from which a run that continues here adds points to its curve.
    pub fn first_unmeasured(self) -> u32 {
        self.epoch + u32::from(self.batch > 0)
    }

    /// The updates before it.
    pub fn steps(self, epoch_steps: u32) -> u64 {
        u64::from(self.epoch) * u64::from(epoch_steps) + u64::from(self.batch)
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
    /// Reached `train.stop_at` or `train.stop_at_loss`.
    Converged = 1,
    /// Ran out of `train.patience`.
    Stopped = 2,
    /// Was asked to go no further than an epoch short of its last.
    Pruned = 3,
    /// Its numbers ceased to be finite.
    Diverged = 4,
}

/// What the length of a run is counted in. `Display` gives its column.
#[derive(Clone, Copy, Debug, PartialEq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum TimeUnit {
    Epochs,
    Steps,
}

/// How a run ended, in 24 bytes, since a plan holds one for each run.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub status: Status,
    /// The run would end here however far it was asked to go.
    pub is_final: bool,
    pub epochs: u32,
    /// The epochs that the run has at most.
    pub budget: u32,
    pub epoch_steps: u32,
    /// The updates that the last epoch of the budget lacks.
    pub cut_steps: u32,
    /// Or `NO_EPOCH`.
    pub best_epoch: u32,
}

impl Outcome {
    pub const NO_EPOCH: u32 = u32::MAX;

    pub fn has_diverged(self) -> bool {
        self.status == Status::Diverged
    }

    /// Whether it ended by itself before its last epoch, as a longer run would.
    pub fn has_ended_early(self) -> bool {
        self.is_final && self.epochs < self.budget
    }

    /// With the budget of a run that has so many `steps`.
    pub fn with_budget(self, steps: u64) -> Self {
        let budget = steps.div_ceil(self.epoch_steps.into());
        Self { budget: budget as u32, cut_steps: (budget * u64::from(self.epoch_steps) - steps) as u32, ..self }
    }

    /// How long it trained.
    #[inline]
    pub fn time(self, unit: TimeUnit) -> f64 {
        match unit {
            TimeUnit::Epochs => self.epochs.into(),
            TimeUnit::Steps => self.steps() as f64,
        }
    }

    /// Its time; infinite if it could have converged and never did.
    #[inline]
    pub fn time_needed(self, unit: TimeUnit, can_converge: bool) -> f64 {
        if can_converge && self.status != Status::Converged { f64::INFINITY } else { self.time(unit) }
    }

    pub fn steps(self) -> u64 {
        self.steps_until(self.epochs)
    }

    /// The updates before the point `epoch` of its curve.
    pub fn steps_until(self, epoch: u32) -> u64 {
        let cut = if epoch == self.budget { self.cut_steps } else { 0 };
        (u64::from(epoch) * u64::from(self.epoch_steps)).saturating_sub(cut.into())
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

impl Evaluation {
    /// An early end, as that of a run which has so many `steps`.
    pub fn for_length(&self, steps: u64, keeps_parameters: bool) -> Self {
        Self {
            outcome: self.outcome.with_budget(steps),
            scores: self.scores,
            parameters: self.parameters.as_ref().filter(|_| keeps_parameters).cloned(),
            fold_sums: self.fold_sums.clone(),
        }
    }
}

pub enum Stage {
    /// Its `Monitor` asked for that.
    Paused(State),
    /// At `Job::until`, short of its last epoch.
    Suspended(Evaluation, State),
    /// With the state from which a longer run goes on, if its `Monitor` asked for that and it did not end early.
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

    pub fn drop_parameters(&mut self) {
        if let Self::Suspended(evaluation, _) | Self::Finished(evaluation, _) = self {
            evaluation.parameters = None;
        }
    }
}

/// What one call of `advance` made of a run.
pub struct Segment {
    pub stage: Stage,
    /// The points of these epochs only.
    pub curve: Curve,
}
