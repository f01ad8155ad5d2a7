//! What `advance` is asked to do.

use std::sync::atomic::AtomicBool;

use super::{Position, Recipe, Recording, State};
use crate::data::Fold;
use crate::error::Error;
use crate::math::Level;
use crate::nn::{Hyperparameters, Init};

/// What the members of a pack share. They also agree in position, `Hyperparameters::switches` and the sizes of their
/// splits.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub level: Level,
    pub recipe: &'a Recipe,
    pub recording: Recording,
    /// The epochs of longer runs that go on from these, whose points are measured too.
    pub longer_budgets: &'a [u32],
    /// The epoch to stop at, if the runs have that many.
    pub until: u32,
    /// Whether `until` is the runs' end, so that a loss that has blown up there is a divergence. A run that is only
    /// looked at, or pruned, might yet have recovered.
    pub ends_at_until: bool,
    pub keeps_parameters: bool,
    pub keeps_fold_sums: bool,
    pub interrupt: &'a AtomicBool,
}

impl Job<'_> {
    /// The first epoch from `epoch` on to measure, in runs of at most `budget` epochs.
    pub(super) fn next_point(&self, epoch: u32, budget: u32) -> u32 {
        let next = |budget: u32| self.recording.points.next(epoch, budget);
        self.longer_budgets.iter().copied().map(next).fold(next(budget), u32::min)
    }
}

pub struct Member<'a> {
    pub hyperparameters: Hyperparameters,
    pub seed: u64,
    pub fold: &'a Fold,
    pub init: &'a Init,
    /// `None` at the start.
    pub state: Option<State>,
}

impl Member<'_> {
    pub fn position(&self) -> Position {
        self.state.as_ref().map_or_else(Position::default, |state| state.position)
    }
}

#[derive(Debug)]
pub struct Interrupted;

impl From<Interrupted> for Error {
    fn from(_: Interrupted) -> Self {
        Self::Interrupted
    }
}

/// Follows a pack's training, and may pause it.
pub trait Monitor {
    /// Hears some times a second how many whole epochs the updates so far would fill, and a rough loss. Returns whether to pause.
    fn report(&mut self, _epochs: f64, _loss: f64) -> bool {
        false
    }

    /// How many threads the pack may use until the next report.
    fn threads(&self) -> usize {
        1
    }

    /// Whether to pause at the start of an epoch, when so many runs have not ended, so as to repack them.
    fn repacks(&mut self, _epoch: u32, _live: usize) -> bool {
        false
    }

    /// Whether runs that have just made their last update give their states too.
    fn wants_last_states(&mut self) -> bool {
        false
    }
}

/// Never pauses.
pub struct Unmonitored;

impl Monitor for Unmonitored {}
