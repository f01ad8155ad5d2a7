//! Plans whose configurations are drawn from the axes instead of crossing them.

use std::sync::Arc;

use super::family::Family;
use super::grid::Grid;
use super::layout::{Draw, Plan};
use crate::config::{Method, SearchTable, Values};
use crate::error::Result;
use crate::math::random::{Purpose, Stream};

/// The trials that TPE draws at random before it has anything to learn from.
pub const WARM_UP_TRIALS: usize = 12;
const SOBOL_POINTS: usize = 1 << 16;
const MAX_TPE_TRIALS: usize = 2000;

impl Plan {
    /// From the plan of the corners, the configurations that need no results to be chosen.
    pub(super) fn sampled(&self) -> Result<Self> {
        let search = &self.experiment.search;
        let (most_trials, wanted) = match search.method {
            Method::Sobol => (SOBOL_POINTS, search.trials),
            Method::Tpe => (MAX_TPE_TRIALS, search.trials.min(WARM_UP_TRIALS)),
            Method::Grid | Method::Random => (usize::MAX, search.trials),
        };
        if search.trials > most_trials {
            let message = format!("the method {} draws at most {most_trials} trials", search.method);
            return Err(search.written.error(SearchTable::trials(), message, "take fewer, or use the method random"));
        }
        if self.experiment.dimensions.is_empty() {
            let message = "a search needs axes to draw from";
            return Err(search.written.error(SearchTable::method(), message, "add them to [sweep]"));
        }
        // Excluded and repeated draws are passed over. The order is fixed, so more trials keep the earlier ones.
        let most_draws = if search.method == Method::Sobol { SOBOL_POINTS } else { (4 * wanted).max(SOBOL_POINTS) };
        let mut count = wanted;
        let mut plan = loop {
            let plan = self.with_draws((0..count).map(|index| self.draw(index)).collect(), wanted, &[])?;
            if plan.config_count() == wanted || count == most_draws {
                break plan;
            }
            count = most_draws.min(4 * count);
        };
        let found = plan.config_count();
        if let (0, Some(rule)) = (found, self.experiment.exclude.first()) {
            let message = "`exclude` removes every configuration that was drawn";
            return Err(rule.node.origin.error(message, "narrow its conditions"));
        }
        if found < wanted {
            let trials = search.trials;
            plan.notices.push(format!("{count} draws found only {found} different configurations for {trials} trials"));
        }
        plan.draws.truncate(plan.configs.entries.last().map_or(0, |entry| entry.point as usize + 1));
        Ok(plan)
    }

    fn draw(&self, index: usize) -> Draw {
        let search = &self.experiment.search;
        let mut stream = Stream::new(search.seed, Purpose::Search, index as u64);
        let scramble = Stream::new(search.seed, Purpose::Search, u64::MAX).bits() as u32;
        let coordinate = |dimension: u32| match search.method {
            Method::Sobol if dimension < sobol_burley::NUM_DIMENSIONS => {
                sobol_burley::sample(index as u32, dimension, scramble).into()
            }
            _ => stream.uniform(),
        };
        (0..self.experiment.dimensions.len() as u32).map(coordinate).collect()
    }

    /// The first `limit` different configurations among the earlier draws and these.
    pub(crate) fn with_more_draws(&self, draws: Vec<Draw>, limit: usize) -> Result<Self> {
        let points = self.configs.entries.iter().map(|entry| entry.point);
        let known: Vec<_> = points.filter_map(|point| self.families[self.grid.family(point)].clone()).collect();
        let draws = self.configs().map(|config| config.draw().clone()).chain(draws).collect();
        Ok(Self { digest: self.digest, notices: self.notices.clone(), ..self.with_draws(draws, limit, &known)? })
    }

    fn with_draws(&self, draws: Vec<Draw>, limit: usize, known: &[Arc<Family>]) -> Result<Self> {
        let experiment = &self.experiment;
        let mut values = vec![Values::default(); experiment.axes().len()];
        for (dimension, group) in experiment.dimensions.iter().enumerate() {
            for &axis in group {
                values[axis] = draws.iter().map(|draw| experiment.axes()[axis].draw(draw[dimension])).collect();
            }
        }
        let grid = Grid::new(experiment, values, &[(0..experiment.axes().len()).collect()])?;
        Ok(Self {
            draws,
            objective: self.objective,
            per: self.per.clone(),
            comparable_within: self.comparable_within.clone(),
            edition: self.edition,
            scores: self.scores,
            recording: self.recording,
            ..Self::of_grid(experiment.clone(), self.inputs.clone(), grid, limit, known)?
        })
    }

    /// The trials that TPE has yet to propose.
    pub(crate) fn trials_to_come(&self) -> usize {
        let (search, configs) = (&self.experiment.search, self.config_count());
        let is_open = search.method == Method::Tpe && configs >= WARM_UP_TRIALS && !self.is_exhausted;
        if is_open { search.trials.saturating_sub(configs) } else { 0 }
    }

    /// The runs that there will be once a search has made all its proposals.
    pub(crate) fn expected_runs(&self) -> u64 {
        let configs = self.config_count() as u64;
        self.run_count() as u64 * (configs + self.trials_to_come() as u64) / configs.max(1)
    }
}
