//! Judges results against `[[check]]` and `[baseline]`.

mod baseline;
mod baseline_file;
mod expectation;
mod observe;
mod output;
mod paired;

pub use output::{Suite, junit, markdown};

use crate::error::Result;
use crate::runner::Runner;
use crate::store::Findings;

/// How one check, or the comparison with the baseline, came out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verdict {
    /// The check's name, or a description of it.
    pub name: String,
    /// Where it is written, as `file:line`.
    pub place: String,
    /// Where its expected value comes from.
    pub source: Option<String>,
    /// What was found, in a few words.
    pub summary: String,
    /// Each failure, with its configuration, the expected and actual value and the margin. Empty if it passed.
    pub failures: Vec<String>,
    /// What is worth knowing and does not fail it.
    pub notices: Vec<String>,
}

impl Verdict {
    /// Whether nothing failed.
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }
}

/// With `updates`, writes the baseline instead of comparing with it.
pub fn judge(findings: &Findings, runner: &Runner, updates: bool) -> Result<Vec<Verdict>> {
    let experiment = &findings.plan.experiment;
    let observations = observe::observe_all(findings, runner)?;
    let checks =
        experiment.checks.iter().zip(observations).map(|(check, observed)| expectation::judge(check, observed));
    checks.chain(experiment.baseline.iter().map(|settings| baseline::judge(settings, findings, updates))).collect()
}
