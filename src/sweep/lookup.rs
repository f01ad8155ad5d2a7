//! Finds runs in a sweep, and reads their results.

use super::Sweep;
use crate::error::{Error, Result};
use crate::plan::Run;
use crate::rank::Ending;
use crate::store::Findings;

/// One finished run: a row of `runs.csv`.
#[derive(Clone, Copy)]
pub struct RunResult<'a> {
    findings: &'a Findings,
    run: Run<'a>,
    ending: Ending,
}

impl RunResult<'_> {
    /// Its id.
    pub fn id(&self) -> String {
        self.run.id().to_string()
    }

    /// Its value on an axis such as `train.learning_rate`, as in the tables.
    pub fn axis(&self, name: &str) -> Option<String> {
        let axis = self.findings.plan.experiment.axes().iter().position(|axis| axis.label == name)?;
        Some(self.run.config.value(axis).label())
    }

    /// Its seed.
    pub fn seed(&self) -> u64 {
        self.run.seed
    }

    /// Its fold, or 0.
    pub fn fold(&self) -> u32 {
        self.run.fold
    }

    /// `done`, `converged`, `stopped`, `pruned` or `diverged`.
    pub fn status(&self) -> &'static str {
        self.ending.status.into()
    }

    /// The passes that it trained.
    pub fn epochs(&self) -> u32 {
        self.ending.epochs
    }

    /// A metric such as `val_loss`, if it has one of that name. A diverged run has only infinite losses.
    pub fn metric(&self, name: &str) -> Option<f64> {
        Some(self.findings.stored.results.score(self.run.index, name.parse().ok()?)).filter(|value| !value.is_nan())
    }
}

impl Sweep {
    fn result<'a>(&'a self, run: Run<'a>) -> Option<RunResult<'a>> {
        Some(RunResult { findings: &self.findings, run, ending: self.findings.stored.results.ending(run.index)? })
    }

    /// The finished runs, in plan order.
    pub fn runs(&self) -> impl Iterator<Item = RunResult<'_>> {
        self.findings.plan.runs().filter_map(|run| self.result(run))
    }

    /// The runs of the best configuration for each value of `search.per`.
    pub fn winners(&self) -> Vec<Vec<RunResult<'_>>> {
        self.findings.winners().map(|config| config.runs().filter_map(|run| self.result(run)).collect()).collect()
    }

    /// A finished run, by `best` or by the start of its id or of its configuration's.
    pub(crate) fn find(&self, name: &str) -> Result<(Run<'_>, Ending)> {
        let is_best = name == "best";
        let prefix = name.to_ascii_lowercase();
        let mut matches: Vec<Run> = match is_best {
            true => self.findings.winners().filter_map(|config| config.runs().next()).collect(),
            false => self
                .findings
                .plan
                .runs()
                .filter(|run| run.id().digits().starts_with(prefix.as_bytes()))
                .take(1000)
                .collect(),
        };
        if matches.is_empty() && !is_best {
            let configs =
                self.findings.plan.configs().filter(|config| config.id().digits().starts_with(prefix.as_bytes()));
            matches.extend(configs.filter_map(|config| config.runs().next()).take(1000));
        }
        let place = self.folder.path.display();
        let Some(&first) = matches.first() else {
            return Err(match is_best {
                true => Error::invalid(
                    format!("{place} has no winner"),
                    "`gradsweep show` gives the ranking; name a run by its id",
                ),
                false => Error::invalid(
                    format!("{place} has no run `{name}`"),
                    "give `best`, or the start of an id from runs.csv",
                ),
            });
        };
        if matches.iter().any(|run| run.id() != first.id()) {
            let listed: String =
                matches.iter().take(20).map(|run| format!("\n  {}  {}", run.id(), run.label())).collect();
            let message = if is_best {
                "there are several winners, one for each value of `search.per`".into()
            } else {
                format!("several runs start with `{name}`")
            };
            return Err(Error::invalid(message, format!("name one of them:{listed}")));
        }
        let ending = self.findings.stored.results.ending(first.index);
        ending.map(|ending| (first, ending)).ok_or_else(|| {
            Error::invalid(format!("the run {} has not finished", first.id()), "run the experiment again")
        })
    }
}
