//! The engine's one verb: take some runs from where they stand towards an epoch, under the stopping rules.

use std::sync::atomic::AtomicBool;

use super::lockstep::Lockstep;
use super::{Curve, Outcome, Recipe, Recording, State};
use crate::data::Fold;
use crate::math::Level;
use crate::nn::{Init, Knobs, Precision};

/// What the members of a pack share. They also agree in position, in `Knobs::switches` and in the sizes of their splits.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub level: Level,
    pub recipe: &'a Recipe,
    pub recording: Recording,
    /// The epoch to stop at, if the runs have that many.
    pub until: u32,
    /// Whether runs may end at `until`, so that a loss that has blown up there is a divergence.
    pub may_prune: bool,
    pub keeps_parameters: bool,
    pub interrupt: &'a AtomicBool,
}

pub struct Member<'a> {
    pub knobs: Knobs,
    pub seed: u64,
    pub fold: &'a Fold,
    pub init: &'a Init,
    /// `None` at the start.
    pub state: Option<State>,
}

/// A run that was paused has only a state; one at `Job::until` has an outcome too; one that has ended has no state.
#[derive(Default)]
pub struct Advanced {
    pub state: Option<State>,
    pub outcome: Option<Outcome>,
    /// Those that `outcome` measures, with `Job::keeps_parameters`.
    pub parameters: Option<Vec<f64>>,
    pub curve: Curve,
}

#[derive(Debug)]
pub struct Interrupted;

pub trait Watch {
    /// Hears some times a second how far the pack is, and a rough loss. Returns whether to pause.
    fn report(&mut self, epochs: f64, loss: f64) -> bool;
    /// Whether to pause at the start of `epoch`, when `live` runs have not ended, so as to repack them.
    fn regroups(&mut self, epoch: u32, live: usize) -> bool;
}

/// Never pauses.
pub struct Unwatched;

impl Watch for Unwatched {
    fn report(&mut self, _: f64, _: f64) -> bool {
        false
    }
    fn regroups(&mut self, _: u32, _: usize) -> bool {
        false
    }
}

pub fn advance<'a>(
    job: &Job<'a>,
    members: Vec<Member<'a>>,
    watch: &mut dyn Watch,
) -> Result<Vec<Advanced>, Interrupted> {
    match job.recipe.precision {
        Precision::F32 => Lockstep::<f32>::new(job, members).run(watch),
        Precision::F64 => Lockstep::<f64>::new(job, members).run(watch),
    }
}
