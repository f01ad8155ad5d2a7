//! A sweep as a whole, and reading one from its folder.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use strum::IntoEnumIterator;

use super::format_1;
use crate::config::{Inputs, Intent, OutputTable};
use crate::data::{Catalog, Table};
use crate::error::Result;
use crate::plan::Plan;
use crate::search::retrace;
use crate::store::{Folder, Manifest, Results, StoredRuns};
use crate::text::count;
use crate::train::Status;

/// The results of an experiment.
pub struct Sweep {
    pub(super) results: Results,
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

/// The plan that `folder` was last written for.
pub(super) fn stored_plan(folder: &Folder) -> Result<Plan> {
    folder.manifest()?;
    match folder.plan()? {
        Some(plan) => Ok(plan),
        None => format_1::plan_again(folder),
    }
}

/// A sweep that was too large for curves stays without them as it shrinks, since they would cost all its runs again.
pub(super) fn fit_to_folder(plan: Plan, folder: &Folder) -> Result<Plan> {
    let has_usual_curves = plan.experiment.output.leaves_curves_open() && !plan.omits_curves();
    let had_none = Manifest::read(&folder.path)?.is_some_and(|manifest| manifest.omits_curves());
    if has_usual_curves && had_none && StoredRuns::load(&folder.journal(false), &plan, u32::MAX)?.lacking_curves > 0 {
        let key = OutputTable::curve_points();
        let notice =
            format!("there are no curves, as when this sweep was larger; `{key} = \"auto\"` replays its runs for them");
        return Ok(plan.with_recording(Default::default()).with_notice(notice));
    }
    Ok(plan)
}

impl Sweep {
    /// Reads a results folder as it was written. It needs none of the experiment's files, and trains nothing.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::read(Folder::at(folder.as_ref()))
    }

    /// Hands a sweep that was [opened](Self::open) the table that it was trained on, which models and replays need.
    pub fn with_table(mut self, table: Table) -> Self {
        self.results.plan.inputs = Arc::new(Inputs::new(Intent::Reading, Catalog::with_table(table)));
        self
    }

    pub(super) fn read(folder: Folder) -> Result<Self> {
        let plan = stored_plan(&folder)?;
        let stored = StoredRuns::load(&folder.journal(false), &plan, u32::MAX)?;
        Ok(Self::of_stored(plan, stored, folder))
    }

    /// What running `plan` would find in `folder`.
    pub(super) fn preview(plan: Plan, folder: Folder) -> Result<Self> {
        let (plan, stored) = retrace(fit_to_folder(plan, &folder)?, &folder.journal(false))?;
        Ok(Self::of_stored(plan, stored, folder))
    }

    pub(super) fn of_stored(plan: Plan, stored: StoredRuns, folder: Folder) -> Self {
        let reused = stored.outcomes.finished();
        Self { results: Results::new(plan, stored), folder, trained: 0, reused, _scratch: None }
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
        &self.results.plan
    }

    /// Its results folder. Without [`Options::out`](crate::Options::out), a temporary one with only the journal.
    pub fn folder(&self) -> &Path {
        &self.folder.path
    }

    /// How many runs have finished, now or before.
    pub fn finished(&self) -> usize {
        self.results.stored.outcomes.finished()
    }

    /// Whether all runs of its plan have finished, and a search has no more to propose.
    pub fn is_complete(&self) -> bool {
        self.results.stored.outcomes.is_complete() && self.plan().trials_to_come() == 0
    }

    /// Each status, with how many runs ended so.
    pub fn counts(&self) -> impl Iterator<Item = (Status, usize)> {
        Status::iter().map(|status| (status, self.results.stored.outcomes.count(status)))
    }

    /// What a user should hear about the folder, such as damage that has cost runs.
    pub fn notices(&self) -> Vec<String> {
        let mut notices = self.results.stored.notices().to_vec();
        notices.extend(self.folder.notice());
        if self.plan().trials_to_come() > 0 {
            let trials = count(self.plan().trials_to_come(), "trial");
            notices.push(format!("the search has not ended: running it again adds {trials}"));
        }
        notices
    }
}
