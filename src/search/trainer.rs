//! Gets results for a search: from the journal, and by training what it lacks.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::Instant;

use crate::config::Method;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::runner::{Effort, Event, Runner};
use crate::store::{Inheritance, Journal, StoredRuns, trace_event};
use crate::text::count;

/// A search of tiny runs has many rounds. Saving its plan takes at most one part in so many of its time.
const TIME_FOR_EACH_SAVE: u32 = 50;

/// Where a search gets its results.
pub trait Supply {
    fn journal(&self) -> &Journal;

    /// At the epoch `until`, or where a run ended or was pruned before that. They may be incomplete.
    fn results(&mut self, plan: &Plan, until: u32) -> Result<StoredRuns> {
        StoredRuns::load(self.journal(), plan, until)
    }

    fn notice(&mut self, _text: String) {}
}

impl Supply for &Journal {
    fn journal(&self) -> &Journal {
        self
    }
}

/// The runs that this process is to train.
pub enum OwnRuns {
    All,
    Shard { index: u32, shard_of_run: Vec<u32> },
}

pub struct Trainer<'a> {
    journal: &'a Journal,
    runner: &'a Runner<'a>,
    own: OwnRuns,
    /// Keeps what a search has decided so far, for those who read the folder.
    save: &'a dyn Fn(&Plan) -> Result<()>,
    next_save: Instant,
    /// By run index, whether this process has set out to train it.
    is_trained: Vec<bool>,
    told: BTreeSet<String>,
    pub is_interrupted: bool,
}

impl Supply for Trainer<'_> {
    fn journal(&self) -> &Journal {
        self.journal
    }

    /// Complete, unless it trains one shard or is interrupted.
    fn results(&mut self, plan: &Plan, until: u32) -> Result<StoredRuns> {
        let mut stored = StoredRuns::load(self.journal, plan, until)?;
        stored.notices().iter().for_each(|notice| self.notice(notice.clone()));
        let mut lacking: Vec<u32> = self.own_runs(plan).filter(|&run| stored.outcomes.outcome(run).is_none()).collect();
        if lacking.is_empty() {
            return Ok(stored);
        }
        if self.runner.interrupt.load(Ordering::Relaxed) {
            self.is_interrupted = true;
            return Ok(stored);
        }
        let inheritance = stored.find_forerunners(plan, &lacking, until)?;
        inheritance.store(self.journal, &stored, plan, |run, evaluation| {
            self.runner.trace_run(plan, run.id(), evaluation, Effort::default())
        })?;
        lacking.retain(|&run| !inheritance.finishes(run));
        if self.is_trained.is_empty() {
            self.announce(plan, &stored, &lacking, &inheritance);
        }
        if lacking.is_empty() {
            drop(stored);
            return StoredRuns::load(self.journal, plan, until);
        }
        self.save_decisions(plan)?;
        self.is_trained.resize(plan.run_count(), false);
        for &run in &lacking {
            self.is_trained[run as usize] = true;
        }
        trace_event!(
            self.runner.trace,
            INFO,
            runs = lacking.len(),
            until = (until < u32::MAX).then_some(until),
            "training"
        );
        match self.runner.train(plan, lacking.iter().map(|&run| plan.run(run)), until, self.journal, &stored) {
            Err(Error::Interrupted) => self.is_interrupted = true,
            trained => trained?,
        }
        drop((stored, lacking));
        StoredRuns::load(self.journal, plan, until)
    }

    fn notice(&mut self, text: String) {
        if !self.told.contains(&text) {
            (self.runner.events)(Event::Notice(&text));
            self.told.insert(text);
        }
    }
}

impl<'a> Trainer<'a> {
    pub fn new(
        journal: &'a Journal,
        runner: &'a Runner<'a>,
        own: OwnRuns,
        save: &'a dyn Fn(&Plan) -> Result<()>,
    ) -> Self {
        Self {
            journal,
            runner,
            own,
            save,
            next_save: Instant::now(),
            is_trained: Vec::new(),
            told: BTreeSet::new(),
            is_interrupted: false,
        }
    }

    fn own_runs(&self, plan: &Plan) -> impl Iterator<Item = u32> {
        (0..plan.run_count() as u32).filter(|&run| match &self.own {
            OwnRuns::All => true,
            OwnRuns::Shard { index, shard_of_run } => shard_of_run[run as usize] == *index,
        })
    }

    /// Of its own finished runs.
    pub fn trained_and_reused(&self, plan: &Plan, stored: &StoredRuns) -> (usize, usize) {
        let (mut trained, mut reused) = (0, 0);
        for run in self.own_runs(plan).filter(|&run| stored.outcomes.outcome(run).is_some()) {
            if self.is_trained.get(run as usize) == Some(&true) {
                trained += 1;
            } else {
                reused += 1;
            }
        }
        (trained, reused)
    }

    fn save_decisions(&mut self, plan: &Plan) -> Result<()> {
        let (search, started) = (&plan.experiment.search, Instant::now());
        if (search.method == Method::Tpe || search.halving.is_some()) && started >= self.next_save {
            (self.save)(plan)?;
            self.next_save = started + TIME_FOR_EACH_SAVE * started.elapsed();
        }
        Ok(())
    }

    fn announce(&mut self, plan: &Plan, stored: &StoredRuns, lacking: &[u32], inheritance: &Inheritance) {
        let reused = self.own_runs(plan).count() - lacking.len();
        if reused > 0 && !lacking.is_empty() {
            self.notice(format!(
                "reusing {} from before, and training {}",
                count(reused, "finished run"),
                lacking.len()
            ));
        }
        let continued = lacking.iter().filter(|&&run| inheritance.continues(run)).count();
        if continued > 0 {
            self.notice(format!("continuing {} from where a shorter one ended", count(continued, "run")));
        }
        let resumed = lacking.iter().filter(|run| stored.resumptions.contains_key(run)).count() - continued;
        if resumed > 0 {
            self.notice(format!("continuing {} from a checkpoint", count(resumed, "run")));
        }
        if inheritance.lacking_curves > 0 {
            let runs = count(inheritance.lacking_curves, "run");
            self.notice(format!(
                "training {runs} again, because the curves asked for were not stored at the earlier length"
            ));
        }
        let overshot = lacking.iter().filter(|run| stored.overshot.binary_search(run).is_ok()).count();
        if overshot > 0 {
            let runs = count(overshot, "finished run");
            self.notice(format!(
                "replaying {runs} in part, because the scores at the rounds of halving were not stored"
            ));
        }
        let unpooled = lacking.iter().filter(|run| stored.lacking_sums.binary_search(run).is_ok()).count();
        if unpooled > 0 {
            let runs = count(unpooled, "finished run");
            self.notice(format!("replaying {runs}, because what pooling their small folds needs was not stored"));
        }
        if stored.lacking_curves > 0 {
            let runs = count(stored.lacking_curves, "finished run");
            self.notice(format!("replaying {runs}, because the curves asked for were not stored"));
        }
    }
}
