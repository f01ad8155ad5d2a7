//! Trains runs again for what was not stored. They give the same numbers as the first time.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use super::Event;
use super::round::{Destination, Round, Runner};
use crate::data::Fold;
use crate::error::Result;
use crate::plan::{Chains, Plan, Run};
use crate::store::{Record, Results};
use crate::sync::lock;
use crate::train::{
    Curve, Evaluation, Extras, Job, Length, Member, Position, Recipe, Recording, Stage, State, Unmonitored, advance,
};

/// By epoch and run index, what to measure beside an evaluation.
pub type Wanted = BTreeMap<(u32, u32), Extras>;

/// A run at some epoch.
pub struct Measurement {
    pub evaluation: Evaluation,
    /// At most one point, of the weights that were evaluated.
    pub point: Curve,
}

/// By epoch and run index.
pub type Measurements = HashMap<(u32, u32), Measurement>;

impl Runner<'_> {
    /// Evaluates runs at some epochs, or at their end if that comes first. Each run trains once, and goes on from one of
    /// its epochs to the next.
    pub fn replay(&self, plan: &Plan, wanted: &Wanted) -> Result<Measurements> {
        let mut rounds: BTreeMap<(u32, Extras), Vec<u32>> = BTreeMap::new();
        let mut last_epochs = HashMap::new();
        for (&(epoch, run), &extras) in wanted {
            rounds.entry((epoch, extras)).or_default().push(run);
            last_epochs.insert(run, epoch);
        }
        let measurements = Mutex::new(HashMap::new());
        let states: Mutex<HashMap<u32, State>> = Mutex::default();
        for ((until, extras), runs) in rounds {
            let receive = |run: u32, record: &mut Record| {
                let stage = &record.segment.stage;
                if let Some(evaluation) = stage.evaluation() {
                    let point = std::mem::take(&mut record.segment.curve);
                    lock(&measurements).insert((until, run), Measurement { evaluation: evaluation.clone(), point });
                }
                if let Stage::Suspended(_, state) = stage
                    && until < last_epochs[&run]
                {
                    lock(&states).insert(run, state.clone());
                }
                Ok(())
            };
            let position = |run: u32| lock(&states).get(&run).map_or_else(Position::default, |state| state.position);
            let destination = Destination::Caller(&receive, &states);
            let recording = Recording::at_evaluation(extras);
            let round = Round { plan, until, recording, chains: &Chains::default(), destination };
            self.execute(&round, runs.into_iter().map(|run| (plan.run(run), position(run))))?;
        }
        Ok(std::mem::take(&mut lock(&measurements)))
    }

    /// Visits a run's curve a stretch at a time, each epoch once.
    pub fn replay_curve(
        &self,
        plan: &Plan,
        run: u32,
        until: u32,
        recording: Recording,
        visit: impl FnMut(&Curve) -> Result<()> + Send,
    ) -> Result<()> {
        let visitor = Mutex::new((visit, 0));
        let receive = |_: u32, record: &mut Record| {
            let (visit, next) = &mut *lock(&visitor);
            let curve = &mut record.segment.curve;
            curve.retain(|epoch| epoch >= *next);
            *next = curve.epochs.last().map_or(*next, |last| last + 1);
            visit(curve)
        };
        let destination = Destination::Caller(&receive, &Mutex::default());
        let round = Round { plan, until, recording, chains: &Chains::default(), destination };
        self.execute(&round, [(plan.run(run), Position::default())].into_iter())
    }

    /// A finished run's parameters: as stored if it is long, and else by replay. `None` if it diverged.
    pub fn parameters(&self, results: &Results, run: Run) -> Result<Option<Vec<f64>>> {
        let Some(outcome) = results.stored.outcomes.outcome(run.index).filter(|outcome| !outcome.has_diverged()) else {
            return Ok(None);
        };
        if let Some(stored) = results.stored.reader().parameters(run.index)? {
            return Ok(Some(stored));
        }
        let notice = format!("replaying the run {} for its weights, which short runs do not store", run.id());
        (self.events)(Event::Notice(&notice));
        let replayed = self.replay(&results.plan, &[((outcome.epochs, run.index), Extras::NONE)].into())?;
        Ok(replayed.into_values().find_map(|measurement| measurement.evaluation.parameters))
    }

    /// Trains a run's settings on other rows, with no patience: as long as they say, or for exactly `epochs`.
    pub fn refit(&self, run: Run, fold: &Fold, epochs: Option<u32>) -> Result<Evaluation> {
        let spec = run.config.spec()?;
        let hyperparameters = run.config.hyperparameters();
        spec.require_memory(&hyperparameters)?;
        let mut recipe = Recipe { patience: None, ..spec.recipe.clone() };
        if let Some(epochs) = epochs {
            recipe.convergence = None;
            let clock = recipe.clock(run.config.family().facts.rows[0]);
            if !clock.steps().is_multiple_of(clock.epoch_steps().into()) {
                // Steps that end within an epoch are a budget of updates, which more rows must not raise.
                recipe.epoch_steps = Some(clock.epoch_steps());
            } else if recipe.epoch_steps.is_none() {
                // More rows make longer epochs, and the schedule keeps as many as it had.
                recipe.length = Length::Epochs(run.config.family().shape.epochs.max(epochs));
            }
        }
        let job = Job {
            level: self.level,
            recipe: &recipe,
            recording: Recording::default(),
            longer_budgets: &[],
            until: epochs.unwrap_or(u32::MAX),
            ends_at_until: true,
            keeps_fold_sums: false,
            keeps_parameters: true,
            interrupt: self.interrupt,
        };
        let member = Member { hyperparameters, seed: run.seed, fold, init: &spec.init, state: None };
        let mut segments = advance(&job, vec![member], &mut Unmonitored)?;
        match segments.remove(0).stage {
            Stage::Suspended(evaluation, _) | Stage::Finished(evaluation, _) => Ok(evaluation),
            Stage::Paused(_) => unreachable!("nothing pauses a run without a monitor or a curve"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::config::Experiment;
    use crate::math::Level;

    /// A pack reports after each so many steps of its own, so going through an epoch again would report it again.
    #[test]
    fn a_run_that_is_wanted_at_many_epochs_goes_through_each_once() {
        let toml = "data = { generator = 'linear', rows = 2000 }\nmodel.hidden = [64]\ntrain.epochs = 1000";
        let plan = Plan::new(Experiment::from_toml(toml, &[]).unwrap()).unwrap();
        let reported = Mutex::new(Vec::new());
        let events = |event: Event| {
            if let Event::Training { epoch, .. } = event {
                lock(&reported).push(epoch);
            }
        };
        let runner = Runner {
            level: Level::available()[0],
            interrupt: &AtomicBool::new(false),
            events: &events,
            trace: None,
            checkpoint_seconds: f64::INFINITY,
            keep_seconds: f64::INFINITY,
        };
        let replayed = runner.replay(&plan, &(200..205).map(|epoch| ((epoch, 0), Extras::NONE)).collect()).unwrap();
        assert!((200..205).all(|epoch| replayed[&(epoch, 0)].evaluation.outcome.epochs == epoch));
        let reported = lock(&reported);
        assert!(!reported.is_empty() && reported.is_sorted_by(|a, b| a < b), "{reported:?}");
    }
}
