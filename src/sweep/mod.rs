//! One experiment from its plan to its results: the library's front door.

mod export;
mod gate;
mod lookup;
mod merge;
mod options;
mod report;
mod run;

use std::path::Path;
use std::sync::Arc;

pub use lookup::RunResult;
pub use options::Options;
pub(crate) use options::level;

use crate::config::Experiment;
use crate::data::Catalog;
use crate::error::Result;
use crate::plan::Plan;
use crate::search::{Trainer, search};
use crate::store::{Findings, Folder};

/// The results of an experiment.
pub struct Sweep {
    pub(crate) findings: Findings,
    pub(crate) folder: Folder,
    trained: usize,
    reused: usize,
    /// The folder, if none was asked for.
    _scratch: Option<tempfile::TempDir>,
}

impl Sweep {
    /// Reads a results folder. It needs none of the experiment's data files, and trains nothing.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = Folder::at(folder.as_ref());
        Self::read(Self::stored_plan(&folder)?, folder)
    }

    fn stored_plan(folder: &Folder) -> Result<Plan> {
        let catalog = Catalog::with_known(folder.manifest()?.datasets);
        Plan::with_catalog(Experiment::load(folder.experiment_path(), &[])?, Arc::new(catalog))
    }

    /// What `folder` holds of `plan`.
    pub(crate) fn read(plan: Plan, folder: Folder) -> Result<Self> {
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
}
