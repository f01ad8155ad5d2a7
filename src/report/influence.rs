//! Which axes matter: each one's share of the variance of the runs' metric.

use rayon::prelude::*;

use super::factor::Factor;
use super::measure::Measure;
use crate::config::Method;
use crate::store::Results;

const MOST_BINS: usize = 32;

/// Shares from 0 to 1.
pub struct Influence {
    /// By factor.
    pub of_factors: Vec<f64>,
    /// Of the differences between the runs of one configuration.
    pub of_repeats: f64,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Sums {
    fn plus(self, other: Self) -> Self {
        Self { count: self.count + other.count, sum: self.sum + other.sum, squares: self.squares + other.squares }
    }

    /// The part of `squares` that the mean accounts for.
    fn explained(&self) -> f64 {
        if self.count > 0.0 { self.sum * self.sum / self.count } else { 0.0 }
    }
}

/// `None` if the metric does not vary. Costs count by their logarithms, and failures as the worst ordinary value.
pub fn influence(results: &Results, measure: &Measure, factors: &[Factor]) -> Option<Influence> {
    let [least, greatest] = measure.ordinary?;
    let (worst, is_cost) = (if measure.is_cost { greatest } else { least }, measure.is_cost);
    let position = |value: f64| if is_cost { libm::log(value.max(1e-30 * greatest).max(1e-300)) } else { value };
    // Single runs may be worse than the worst mean, and failures must count as worse than those.
    let limit = if is_cost { 2.0 * worst } else { worst - 0.5 * (greatest - least) };
    let deviation = |value: f64| position(if is_cost { value.min(limit) } else { value.max(limit) }) - position(worst);
    let sums_of = |config: u32| {
        let deviations = measure.values(results, config).map(deviation);
        deviations.fold(Sums::default(), |sums, sum| sums.plus(Sums { count: 1.0, sum, squares: sum * sum }))
    };
    let standings = &results.standings;
    let sums: Vec<Sums> = standings.par_iter().with_min_len(1 << 12).map(|standing| sums_of(standing.config)).collect();
    let all = sums.iter().copied().fold(Sums::default(), Sums::plus);
    let total = Some(all.squares - all.explained()).filter(|total| *total > 1e-12 * all.squares)?;
    let between_configs = sums.iter().map(Sums::explained).sum::<f64>() - all.explained();

    let is_drawn = results.plan.experiment.search.method != Method::Grid;
    let groups = standings.last()?.group as usize + 1;
    let bins = if is_drawn { ((sums.len() / groups).isqrt() / 2).clamp(2, MOST_BINS) } else { MOST_BINS };
    let share = |factor: &Factor| {
        let bins = if factor.is_continuous() { bins.min(factor.len()) } else { factor.len() };
        // Other axes are judged within each group, where they are ranked.
        let mut cells = vec![Sums::default(); bins * if factor.is_per { 1 } else { groups }];
        // Where it does not apply, the difference is due to the setting that it depends on.
        let applies = |config: u32| !factor.has_names() || factor.applies_to(results.plan.config(config));
        for (standing, sums) in standings.iter().zip(&sums).filter(|(standing, _)| applies(standing.config)) {
            let group = if factor.is_per { 0 } else { standing.group as usize };
            let cell = &mut cells[group * bins + factor.bin(standing.config, bins)];
            *cell = cell.plus(*sums);
        }
        let pooled =
            cells.chunks(bins).map(|group| group.iter().copied().fold(Sums::default(), Sums::plus).explained());
        let effect = cells.iter().map(Sums::explained).sum::<f64>() - pooled.sum::<f64>();
        // Among drawn trials, an axis with no effect explains this much by chance.
        let freedom = cells.iter().filter(|cell| cell.count > 0.0).count().saturating_sub(cells.len() / bins) as f64;
        let chance = (between_configs - effect) * freedom / (sums.len() as f64 - freedom - 1.0).max(1.0);
        ((effect - if is_drawn { chance } else { 0.0 }) / total).clamp(0.0, 1.0)
    };
    Some(Influence { of_factors: factors.par_iter().map(share).collect(), of_repeats: 1.0 - between_configs / total })
}
