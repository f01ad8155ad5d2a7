//! The result of judging.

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
