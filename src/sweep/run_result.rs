//! A finished run: what it is and how it ended.

use std::fmt;

use super::configuration::{Configuration, defined};
use super::open::Sweep;
use super::value::Settings;
use crate::plan::Run;
use crate::store::events_of;
use crate::train::{Outcome, Score, Status};

/// One finished run: a row of `runs.csv`.
#[derive(Clone, Copy)]
pub struct RunResult<'a> {
    pub(super) sweep: &'a Sweep,
    pub(super) run: Run<'a>,
    pub(super) outcome: Outcome,
}

impl<'a> RunResult<'a> {
    /// `None` if it has not finished.
    pub(super) fn new(sweep: &'a Sweep, run: Run<'a>) -> Option<Self> {
        Some(Self { sweep, run, outcome: sweep.results.stored.outcomes.outcome(run.index)? })
    }

    /// Its id.
    pub fn id(&self) -> String {
        self.run.id().to_string()
    }

    /// Its configuration's label, with the seed and the fold if there are several.
    pub fn label(&self) -> String {
        self.run.label()
    }

    /// Its values on the axes, and its fellow runs.
    pub fn configuration(&self) -> Configuration<'a> {
        Configuration { sweep: self.sweep, config: self.run.config }
    }

    /// Its value on an axis such as `train.learning_rate`, as in the tables. [`Configuration::value`] is typed.
    pub fn axis(&self, name: &str) -> Option<String> {
        Some(self.run.config.value(self.configuration().find_axis(name)?).label())
    }

    /// Its seed.
    pub fn seed(&self) -> u64 {
        self.run.seed
    }

    /// Its fold, or 0.
    pub fn fold(&self) -> u32 {
        self.run.fold
    }

    /// All its settings, swept or not.
    pub fn settings(&self) -> Settings {
        Settings(self.run.settings())
    }

    /// How it ended.
    pub fn typed_status(&self) -> Status {
        self.outcome.status
    }

    /// As in the tables: `done`, `converged`, `stopped`, `pruned` or `diverged`.
    pub fn status(&self) -> &'static str {
        self.typed_status().into()
    }

    /// The passes that it trained.
    pub fn epochs(&self) -> u32 {
        self.outcome.epochs
    }

    /// The updates that it made.
    pub fn steps(&self) -> u64 {
        self.outcome.steps()
    }

    /// Under `train.patience`, the epoch whose weights and scores it kept.
    pub fn best_epoch(&self) -> Option<u32> {
        self.outcome.best_epoch()
    }

    /// `None` if it has no such score. A diverged run has only infinite losses.
    pub fn score(&self, score: Score) -> Option<f64> {
        defined(self.sweep.results.stored.outcomes.score(self.run.index, score))
    }

    /// Each score that its data allows, with its [`score`](Self::score).
    pub fn scores(&self) -> impl Iterator<Item = (Score, Option<f64>)> + use<'a> {
        let this = *self;
        self.run.config.family().scores().iter().map(move |score| (score, this.score(score)))
    }

    /// Its [`score`](Self::score) by a column's name, such as `val_loss`.
    pub fn metric(&self, name: &str) -> Option<f64> {
        self.score(name.parse().ok()?)
    }

    /// The lines of `trace.jsonl` that are about it. Each call reads that file.
    pub fn trace(&self) -> String {
        events_of(&self.sweep.folder.trace_path(), [self.run.id()]).into_values().collect()
    }
}

impl fmt::Debug for RunResult<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("RunResult")
            .field("id", &self.id())
            .field("label", &self.label())
            .finish_non_exhaustive()
    }
}

impl<'a> Configuration<'a> {
    /// Its finished runs, by seed and then by fold.
    pub fn runs(&self) -> impl Iterator<Item = RunResult<'a>> + use<'a> {
        let sweep = self.sweep;
        self.config.runs().filter_map(move |run| RunResult::new(sweep, run))
    }
}

impl Sweep {
    /// The finished runs, in plan order.
    pub fn runs(&self) -> impl Iterator<Item = RunResult<'_>> {
        self.configurations().flat_map(|configuration| configuration.runs())
    }

    /// The runs of the best configuration of each ranking.
    pub fn winners(&self) -> Vec<Vec<RunResult<'_>>> {
        self.rankings().filter_map(|ranking| ranking.winner()).map(|winner| winner.runs().collect()).collect()
    }
}
