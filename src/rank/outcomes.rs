//! The outcomes of a plan's runs, in little memory.

use std::collections::HashMap;

use rayon::prelude::*;

use super::pooled::pool_seeds;
use crate::plan::Plan;
use crate::train::{FoldSums, Outcome, Score, ScoreSet, Scores, Status};

/// By run index.
pub struct Outcomes {
    pub scores: ScoreSet,
    outcomes: Vec<Option<Outcome>>,
    values: Vec<f64>,
    finished: usize,
    /// By configuration, where its folds are pooled: each seed's validation scores.
    pooled: HashMap<u32, Vec<Option<Scores>>>,
}

impl Outcomes {
    pub fn new(plan: &Plan) -> Self {
        let runs = plan.run_count();
        Self {
            scores: plan.scores,
            outcomes: vec![None; runs],
            values: vec![0.0; runs * plan.scores.count()],
            finished: 0,
            pooled: HashMap::new(),
        }
    }

    pub fn set(&mut self, run: u32, outcome: Outcome, scores: &Scores) {
        self.finished += usize::from(self.outcomes[run as usize].replace(outcome).is_none());
        let values = &mut self.values[run as usize * self.scores.count()..];
        values.iter_mut().zip(self.scores.indices()).for_each(|(value, index)| *value = scores.0[index]);
    }

    /// Once all outcomes are set. `sums_of` takes a run's index.
    pub fn pool<'a>(&mut self, plan: &Plan, sums_of: impl Fn(u32) -> Option<&'a FoldSums> + Sync) {
        let pool = |config: u32| {
            let seeds = pool_seeds(plan.config(config), |run| {
                self.outcome(run.index)?;
                let mut scores = Scores::UNDEFINED;
                for (index, value) in self.scores.indices().zip(self.values(run.index)) {
                    scores.0[index] = *value;
                }
                Some((scores, sums_of(run.index)))
            });
            Some((config, seeds?))
        };
        self.pooled = (0..plan.config_count() as u32).into_par_iter().filter_map(pool).collect();
    }

    #[inline]
    pub fn pooled(&self, config: u32) -> Option<&[Option<Scores>]> {
        self.pooled.get(&config).map(Vec::as_slice)
    }

    pub fn forget(&mut self, run: u32) {
        self.finished -= usize::from(self.outcomes[run as usize].take().is_some());
    }

    #[inline]
    pub fn outcome(&self, run: u32) -> Option<Outcome> {
        self.outcomes[run as usize]
    }

    /// In the order of `scores`, for a run that has an outcome.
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
        std::hint::black_box((self.outcome(run).is_some(), self.values(run)[0]));
    }

    pub fn finished(&self) -> usize {
        self.finished
    }

    pub fn is_complete(&self) -> bool {
        self.finished == self.outcomes.len()
    }

    pub fn count(&self, status: Status) -> usize {
        self.outcomes.iter().flatten().filter(|outcome| outcome.status == status).count()
    }
}
