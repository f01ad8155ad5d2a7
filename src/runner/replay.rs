//! Trains runs again for what was not stored. They give the same numbers as the first time.

use std::collections::HashMap;
use std::sync::Mutex;

use super::{Destination, Event, Order, Runner};
use crate::data::Fold;
use crate::error::{Error, Result};
use crate::nn::Knob;
use crate::plan::{Plan, Run};
use crate::store::{Findings, Record};
use crate::sync::lock;
use crate::train::{Curve, Interrupted, Job, Length, Member, Outcome, Position, Recipe, Recording, Unwatched, advance};

/// A run's outcome and, unless it diverged, the parameters that the outcome measures.
pub type Replayed = (Outcome, Option<Vec<f64>>);

impl Runner<'_> {
    /// By run index. `runs` are in plan order.
    pub fn replay<'p>(&self, plan: &'p Plan, runs: &[Run<'p>], until: u32) -> Result<HashMap<u32, Replayed>> {
        let replayed = Mutex::new(HashMap::new());
        let receive = |indices: &[u32], records: &mut [Record]| {
            let ended = indices.iter().zip(records).filter_map(|(&run, record)| {
                Some((run, (record.advanced.outcome?, record.advanced.parameters.take())))
            });
            lock(&replayed).extend(ended);
            Ok(())
        };
        let order = Order { plan, until, recording: Recording::default(), destination: Destination::Caller(&receive) };
        self.execute(&order, runs.iter().map(|&run| (run, Position::default())))?;
        Ok(std::mem::take(&mut lock(&replayed)))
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
        let receive = |_: &[u32], records: &mut [Record]| {
            let ((visit, next), curve) = (&mut *lock(&visitor), &mut records[0].advanced.curve);
            curve.retain(|epoch| epoch >= *next);
            *next = curve.epochs.last().map_or(*next, |last| last + 1);
            visit(curve)
        };
        let order = Order { plan, until, recording, destination: Destination::Caller(&receive) };
        self.execute(&order, [(plan.run(run), Position::default())].into_iter())
    }

    /// A finished run's parameters: as stored if it is long, and else by replay. `None` if it diverged.
    pub fn parameters(&self, findings: &Findings, run: Run) -> Result<Option<Vec<f64>>> {
        let Some(ending) = findings.stored.results.ending(run.index).filter(|ending| !ending.has_diverged()) else {
            return Ok(None);
        };
        if let Some(stored) = findings.stored.reader().parameters(run.index)? {
            return Ok(Some(stored));
        }
        (self.events)(Event::Notice(&format!(
            "replaying the run {} for its weights, which short runs do not store",
            run.id()
        )));
        Ok(self
            .replay(&findings.plan, &[run], ending.epochs)?
            .remove(&run.index)
            .and_then(|(_, parameters)| parameters))
    }

    /// Trains a run's settings on other rows, with no patience: as long as they say, or for exactly `epochs`.
    pub fn refit(&self, run: Run, fold: &Fold, epochs: Option<u32>) -> Result<Replayed> {
        let (spec, level, mut knobs) = (run.config.spec(), self.level, run.config.knobs());
        let mut recipe = Recipe { patience: None, ..spec.recipe.clone() };
        if let Some(epochs) = epochs {
            // The schedule keeps the length that it had.
            (recipe.length, knobs[Knob::StopAtLoss]) = (Length::Epochs(spec.epochs().max(epochs)), 0.0);
        }
        let (recipe, until) = (&recipe, epochs.unwrap_or(u32::MAX));
        let job = Job {
            level,
            recipe,
            recording: Recording::default(),
            until,
            may_prune: true,
            keeps_parameters: true,
            interrupt: self.interrupt,
        };
        let member = Member { knobs, seed: run.seed, fold, init: &spec.init, state: None };
        let advanced = advance(&job, vec![member], &mut Unwatched).map_err(|Interrupted| Error::Interrupted)?.remove(0);
        Ok((advanced.outcome.expect("nothing pauses an unwatched run"), advanced.parameters))
    }
}
