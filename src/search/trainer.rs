//! Gets results for a search: from the journal, and by training what it lacks.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::runner::{Event, Runner};
use crate::store::{Horizon, Journal, Stored, trace_event};
use crate::text::count;

pub struct Trainer<'a> {
    journal: &'a Journal,
    /// `None` only reads.
    runner: Option<&'a Runner<'a>>,
    /// Each run's shard, and the one to train.
    shard: Option<(Vec<u32>, u32)>,
    /// By run index, whether this process has set out to train it.
    is_trained: Vec<bool>,
    told: BTreeSet<String>,
    pub is_interrupted: bool,
}

impl<'a> Trainer<'a> {
    pub fn new(journal: &'a Journal, runner: Option<&'a Runner<'a>>, shard: Option<(Vec<u32>, u32)>) -> Self {
        Self { journal, runner, shard, is_trained: Vec::new(), told: BTreeSet::new(), is_interrupted: false }
    }

    pub fn is_own(&self, run: u32) -> bool {
        self.shard.as_ref().is_none_or(|(shards, own)| shards[run as usize] == *own)
    }

    pub fn has_trained(&self, run: u32) -> bool {
        self.is_trained.get(run as usize) == Some(&true)
    }

    pub fn notice(&mut self, text: String) {
        if let Some(runner) = self.runner.filter(|_| !self.told.contains(&text)) {
            (runner.events)(Event::Notice(&text));
            self.told.insert(text);
        }
    }

    pub fn load(&self, plan: &Plan, horizon: Horizon) -> Result<Stored> {
        Stored::load(self.journal, plan, horizon)
    }

    /// The results are incomplete if it only reads, trains one shard or is interrupted. All runs that lack results
    /// must have the same horizon.
    pub fn fill(&mut self, plan: &Plan, horizon: Horizon) -> Result<Stored> {
        let stored = self.load(plan, horizon)?;
        stored.notices().iter().for_each(|notice| self.notice(notice.clone()));
        let lacking: Vec<u32> = (0..plan.run_count() as u32)
            .filter(|&run| stored.results.ending(run).is_none() && self.is_own(run))
            .collect();
        let (Some(runner), Some(&first)) = (self.runner, lacking.first()) else {
            return Ok(stored);
        };
        if runner.interrupt.load(Ordering::Relaxed) {
            self.is_interrupted = true;
            return Ok(stored);
        }
        if self.is_trained.is_empty() {
            self.announce(plan, &stored, &lacking);
        }
        self.is_trained.resize(plan.run_count(), false);
        lacking.iter().for_each(|&run| self.is_trained[run as usize] = true);
        let until = horizon.of(plan, first);
        trace_event!(runner.trace, INFO, runs = lacking.len(), until = (until < u32::MAX).then_some(until), "training");
        match runner.train(plan, lacking.into_iter().map(|run| plan.run(run)), until, self.journal, &stored) {
            Err(Error::Interrupted) => self.is_interrupted = true,
            trained => trained?,
        }
        drop(stored);
        self.load(plan, horizon)
    }

    fn announce(&mut self, plan: &Plan, stored: &Stored, lacking: &[u32]) {
        let reused = (0..plan.run_count() as u32).filter(|&run| self.is_own(run)).count() - lacking.len();
        if reused > 0 {
            self.notice(format!(
                "reusing {} from before, and training {}",
                count(reused, "finished run"),
                lacking.len()
            ));
        }
        let continued = lacking.iter().filter(|run| stored.resumptions.contains_key(run)).count();
        if continued > 0 {
            self.notice(format!("continuing {} from a checkpoint", count(continued, "run")));
        }
        let overshot = lacking.iter().filter(|run| stored.overshot.binary_search(run).is_ok()).count();
        if overshot > 0 {
            self.notice(format!(
                "replaying {} in part, because the scores at the rounds of halving were not stored",
                count(overshot, "finished run")
            ));
        }
        if stored.lacking_curves > 0 {
            self.notice(format!(
                "replaying {}, because the curves asked for were not stored",
                count(stored.lacking_curves, "finished run")
            ));
        }
    }
}
