//! Plans whose configurations are drawn from the axes instead of crossing them.

use super::Plan;
use super::grid::Grid;
use crate::config::Method;
use crate::error::Result;
use crate::math::random::{Purpose, Stream};

/// The trials that TPE draws at random before it has anything to learn from.
pub const WARM_UP_TRIALS: usize = 12;
const SOBOL_POINTS: usize = 1 << 16;
const MAX_TPE_TRIALS: usize = 2000;

/// A number from [0, 1) for each dimension of the sweep.
pub type Draw = Vec<f64>;

impl Plan {
    /// From the plan of the corners, the configurations that need no results to be chosen.
    pub(super) fn sampled(&self) -> Result<Self> {
        let (search, dimensions) = (&self.experiment.search, self.experiment.dimensions.len());
        let origin = |key: &str| {
            self.experiment
                .document
                .settings
                .iter()
                .find(|setting| setting.name.key.name == key)
                .map(|setting| &setting.node.origin)
        };
        let (most_trials, wanted) = match search.method {
            Method::Sobol => (SOBOL_POINTS, search.trials),
            Method::Tpe => (MAX_TPE_TRIALS, search.trials.min(WARM_UP_TRIALS)),
            _ => (usize::MAX, search.trials),
        };
        if let (true, Some(origin)) = (search.trials > most_trials, origin("search.trials")) {
            return Err(origin.error(
                format!("the method {} draws at most {most_trials} trials", search.method),
                "take fewer, or use the method random",
            ));
        }
        if let (0, Some(origin)) = (dimensions, origin("search.method")) {
            return Err(origin.error("a search needs axes to draw from", "add them to [sweep]"));
        }
        let draw = |index: usize| -> Draw {
            let mut stream = Stream::new(search.seed, Purpose::Search, index as u64);
            let scramble = Stream::new(search.seed, Purpose::Search, u64::MAX).bits() as u32;
            let coordinate = |dimension: u32| match search.method {
                Method::Sobol if dimension < sobol_burley::NUM_DIMENSIONS => {
                    sobol_burley::sample(index as u32, dimension, scramble).into()
                }
                _ => stream.uniform(),
            };
            (0..dimensions as u32).map(coordinate).collect()
        };
        // Excluded and repeated draws are passed over. The order is fixed, so more trials keep the earlier ones.
        let most_draws = if search.method == Method::Sobol { SOBOL_POINTS } else { (4 * wanted).max(SOBOL_POINTS) };
        let mut count = wanted;
        let mut plan = loop {
            let plan = self.with_draws((0..count).map(draw).collect(), wanted)?;
            if plan.entries.len() == wanted || count == most_draws {
                break plan;
            }
            count = most_draws.min(4 * count);
        };
        if let Some(rule) = self.experiment.exclude.first().filter(|_| plan.entries.is_empty()) {
            return Err(rule
                .node
                .origin
                .error("`exclude` removes every configuration that was drawn", "narrow its conditions"));
        }
        if plan.entries.len() < wanted {
            plan.notices.push(format!(
                "{count} draws found only {} different configurations for {} trials",
                plan.entries.len(),
                search.trials
            ));
        }
        plan.draws.truncate(plan.entries.last().map_or(0, |entry| entry.point as usize + 1));
        plan.choose_recording()?;
        Ok(plan)
    }

    /// The first `limit` different configurations among the earlier draws and these.
    pub(crate) fn with_more_draws(&self, draws: Vec<Draw>, limit: usize) -> Result<Self> {
        self.with_draws(self.configs().map(|config| config.draw().clone()).chain(draws).collect(), limit)
    }

    fn with_draws(&self, draws: Vec<Draw>, limit: usize) -> Result<Self> {
        let experiment = &self.experiment;
        let values = experiment.axes().iter().enumerate().map(|(place, axis)| {
            let dimension = experiment.dimensions.iter().position(|group| group.contains(&place)).unwrap_or(0);
            draws.iter().map(|draw| axis.draw(draw[dimension])).collect()
        });
        let grid = Grid::new(experiment, values.collect(), &[(0..experiment.axes().len()).collect()])?;
        let plan = Self::of_grid(experiment.clone(), self.catalog.clone(), grid, limit)?;
        Ok(Self {
            draws,
            objective: self.objective,
            per: self.per.clone(),
            scores: self.scores,
            recording: self.recording,
            ..plan
        })
    }

    /// The runs that there will be once a search has made all its proposals.
    pub(crate) fn expected_runs(&self) -> u64 {
        let search = &self.experiment.search;
        let is_open = search.method == Method::Tpe && self.entries.len() >= WARM_UP_TRIALS;
        if is_open { u64::from(self.runs) * search.trials as u64 / self.entries.len() as u64 } else { self.runs.into() }
    }
}
