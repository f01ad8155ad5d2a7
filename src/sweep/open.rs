//! A sweep as a whole, and reading one from its folder.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use strum::IntoEnumIterator;

use crate::config::Experiment;
use crate::data::Catalog;
use crate::error::Result;
use crate::plan::Plan;
use crate::search::{Trainer, search};
use crate::store::{Findings, Folder};
use crate::train::Status;

/// The results of an experiment.
pub struct Sweep {
    pub(super) findings: Findings,
    pub(super) folder: Folder,
    pub(super) trained: usize,
    pub(super) reused: usize,
    /// The folder, if none was asked for.
    pub(super) _scratch: Option<tempfile::TempDir>,
}

impl fmt::Debug for Sweep {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Sweep").field("folder", &self.folder()).finish_non_exhaustive()
    }
}

impl Sweep {
    /// Reads a results folder. It needs none of the experiment's data files, and trains nothing.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = Folder::at(folder.as_ref());
        Self::read(Self::stored_plan(&folder)?, folder)
    }

    pub(super) fn stored_plan(folder: &Folder) -> Result<Plan> {
        let catalog = Catalog::with_known(folder.manifest()?.datasets);
        Plan::with_catalog(Experiment::load(folder.experiment_path(), &[])?, Arc::new(catalog))
    }

    /// What `folder` holds of `plan`.
    pub(super) fn read(plan: Plan, folder: Folder) -> Result<Self> {
        let (plan, stored) = search(plan, &mut Trainer::new(&folder.journal(false), None, None))?;
        Ok(Self {
            trained: 0,
            reused: stored.results.finished(),
            findings: Findings::new(plan, stored),
            folder,
            _scratch: None,
        })
    }

    /// How many runs had to be trained.
    pub fn trained(&self) -> usize {
        self.trained
    }

    /// How many runs were finished already.
    pub fn reused(&self) -> usize {
        self.reused
    }

    /// Its plan, with all that a search has proposed.
    pub fn plan(&self) -> &Plan {
        &self.findings.plan
    }

    /// Its results folder. Without [`Options::out`](crate::Options::out), a temporary one with only the journal.
    pub fn folder(&self) -> &Path {
        &self.folder.path
    }

    /// How many runs have finished, now or before.
    pub fn finished(&self) -> usize {
        self.findings.stored.results.finished()
    }

    /// Whether all runs of its plan have finished.
    pub fn is_complete(&self) -> bool {
        self.findings.stored.results.is_complete()
    }

    /// Each status, with how many runs ended so.
    pub fn counts(&self) -> impl Iterator<Item = (Status, usize)> {
        Status::iter().map(|status| (status, self.findings.stored.results.count(status)))
    }

    /// What a user should hear about the folder, such as damage that has cost runs.
    pub fn notices(&self) -> &[String] {
        self.findings.stored.notices()
    }
}
