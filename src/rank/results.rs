//! The outcomes of a plan's runs, in little memory.

use crate::config::Spec;
use crate::nn::Knob;
use crate::plan::Plan;
use crate::train::{Outcome, Score, ScoreSet, Status};

/// An outcome without its scores.
#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub status: Status,
    pub is_final: bool,
    pub epochs: u32,
    pub budget: u32,
    batches: u32,
    /// `u32::MAX` for none.
    best_epoch: u32,
}

impl Ending {
    pub fn of(outcome: &Outcome) -> Self {
        let Outcome { status, is_final, epochs, budget, batches, best_epoch, .. } = *outcome;
        Self { status, is_final, epochs, budget, batches, best_epoch: best_epoch.unwrap_or(u32::MAX) }
    }

    pub fn has_diverged(self) -> bool {
        self.status == Status::Diverged
    }

    /// Its epochs; under `stop_at_loss`, infinite if it never got there.
    #[inline]
    pub fn epochs_needed(self, spec: &Spec) -> f64 {
        let falls_short = spec.knobs.is_on(Knob::StopAtLoss) && self.status != Status::Converged;
        if falls_short { f64::INFINITY } else { self.epochs.into() }
    }

    pub fn steps(self) -> u64 {
        u64::from(self.epochs) * u64::from(self.batches)
    }

    pub fn best_epoch(self) -> Option<u32> {
        (self.best_epoch != u32::MAX).then_some(self.best_epoch)
    }
}

/// By run index.
pub struct Results {
    pub scores: ScoreSet,
    endings: Vec<Option<Ending>>,
    values: Vec<f64>,
    finished: usize,
}

impl Results {
    pub fn new(plan: &Plan) -> Self {
        let runs = plan.run_count();
        Self {
            scores: plan.scores,
            endings: vec![None; runs],
            values: vec![0.0; runs * plan.scores.count()],
            finished: 0,
        }
    }

    pub fn set(&mut self, run: u32, outcome: &Outcome) {
        self.finished += usize::from(self.endings[run as usize].replace(Ending::of(outcome)).is_none());
        let values = &mut self.values[run as usize * self.scores.count()..];
        values.iter_mut().zip(self.scores.indices()).for_each(|(value, index)| *value = outcome.scores.0[index]);
    }

    pub fn forget(&mut self, run: u32) {
        self.finished -= usize::from(self.endings[run as usize].take().is_some());
    }

    #[inline]
    pub fn ending(&self, run: u32) -> Option<Ending> {
        self.endings[run as usize]
    }

    /// In the order of `scores`, for a run that has an ending.
    #[inline]
    pub fn values(&self, run: u32) -> &[f64] {
        &self.values[run as usize * self.scores.count()..][..self.scores.count()]
    }

    /// NaN if the run has no such score.
    #[inline]
    pub fn score(&self, run: u32, score: Score) -> f64 {
        self.scores.position(score).map_or(f64::NAN, |place| self.values(run)[place])
    }

    /// Brings a run's results into the cache.
    #[inline]
    pub fn prefetch(&self, run: u32) {
        std::hint::black_box((self.ending(run).is_some(), self.values(run)[0]));
    }

    pub fn finished(&self) -> usize {
        self.finished
    }

    pub fn is_complete(&self) -> bool {
        self.finished == self.endings.len()
    }

    pub fn count(&self, status: Status) -> usize {
        self.endings.iter().flatten().filter(|ending| ending.status == status).count()
    }
}
