//! What the figures and the page have in common, worked out once.

use super::factor::{Factor, factors};
use super::influence::{Influence, influence};
use super::measure::Measure;
use crate::config::Method;
use crate::store::Results;

pub struct Analysis<'a> {
    pub results: &'a Results,
    /// In the order of the experiment.
    pub factors: Vec<Factor>,
    pub measure: Measure,
    pub influence: Option<Influence>,
    /// Ascending, and at most one for each value of the `per` axes.
    pub winners: Vec<u32>,
}

impl<'a> Analysis<'a> {
    pub fn new(results: &'a Results) -> Self {
        let (factors, measure) = rayon::join(|| factors(&results.plan), || Measure::new(results));
        let influence = if factors.is_empty() { None } else { influence(results, &measure, &factors) };
        let mut winners: Vec<u32> = results.winners().map(|config| config.index).collect();
        winners.sort_unstable();
        Self { results, factors, measure, influence, winners }
    }

    /// Whether configurations were drawn instead of crossed.
    pub fn is_search(&self) -> bool {
        self.results.plan.experiment.search.method != Method::Grid
    }

    pub fn has_repeats(&self) -> bool {
        self.results.plan.run_count() > self.results.plan.config_count()
    }

    /// Those that matter most come first.
    pub fn by_influence(&self) -> Vec<&Factor> {
        let share = |place: usize| self.influence.as_ref().map_or(0.0, |influence| influence.of_factors[place]);
        let mut places: Vec<usize> = (0..self.factors.len()).collect();
        places.sort_by(|&first, &second| share(second).total_cmp(&share(first)));
        places.into_iter().map(|place| &self.factors[place]).collect()
    }

    /// The best configuration in each of `count` cells.
    pub fn best_in_cells(&self, count: usize, cell_of: impl Fn(u32) -> usize) -> Vec<Option<u32>> {
        let mut cells = vec![None; count];
        for config in 0..self.results.plan.config_count() as u32 {
            let cell = &mut cells[cell_of(config)];
            if cell.is_none_or(|best| self.measure.badness(config) < self.measure.badness(best)) {
                *cell = Some(config);
            }
        }
        // The ranking has finer rules than `badness`, and the two must agree on the winners.
        for &winner in &self.winners {
            let cell = &mut cells[cell_of(winner)];
            *cell = cell.map(|best| if self.are_rivals(best, winner) { winner } else { best });
        }
        cells
    }

    fn are_rivals(&self, first: u32, second: u32) -> bool {
        self.factors.iter().all(|factor| !factor.is_per || factor.level(first) == factor.level(second))
    }

    pub fn wins(&self, config: u32) -> bool {
        self.winners.binary_search(&config).is_ok()
    }

    /// Such as `data.inputs = 8, train.optimizer = sgd`, for the factors that `is_wanted`.
    pub fn label(&self, config: u32, is_wanted: impl Fn(&Factor) -> bool) -> String {
        let wanted = self.factors.iter().filter(|factor| is_wanted(factor));
        let pairs = wanted.map(|factor| format!("{} = {}", factor.label, factor.name(factor.level(config))));
        pairs.collect::<Vec<_>>().join(", ")
    }

    /// Names the group in which the configuration is ranked; empty if there is only one.
    pub fn per_label(&self, config: u32) -> String {
        self.label(config, |factor| factor.is_per)
    }

    /// What a configuration is and how it did, for the pointer.
    pub fn tip(&self, config: u32) -> String {
        let summary = self.results.summary(config);
        let pruned =
            if summary.reach == u32::MAX { String::new() } else { format!(", pruned at epoch {}", summary.reach) };
        format!("{}: {} {}{pruned}", self.label(config, |_| true), self.measure.label(), self.measure.describe(summary))
    }
}
