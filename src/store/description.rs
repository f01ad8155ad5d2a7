//! What a folder says of its experiment: `plan.json`, `experiment.toml` and `manifest.json`.
//!
//! Whatever else it holds, apart from the journal and the trace, is of that one experiment.

use std::io::ErrorKind;

use serde::{Deserialize, Serialize};

use super::atomic::{Durability, Staged, read_shared, remove_file, update_file};
use super::folder::Folder;
use super::manifest::Manifest;
use super::paths::{FolderPaths, copy_warm_starts, experiment_text};
use super::report_files::remove_report;
use super::results::Results;
use super::run_folders::remove_run_folders;
use super::tables::{TABLES, stage_tables};
use crate::error::{Error, Result};
use crate::plan::Plan;

const PLAN: &str = "plan.json";
const NEXT_EXPERIMENT: &str = "next-experiment.toml";
const ASSIGNMENT: &str = "assignment.json";

/// How `submit` has split the plan.
#[derive(Serialize, Deserialize)]
struct ShardMap {
    shards: u32,
    /// By run, in plan order.
    shard_of_run: Vec<u32>,
}

/// Which experiment a folder describes while a run trains in it.
#[derive(Clone, Copy, PartialEq)]
pub enum Described {
    ThatOfTheRun,
    /// Its tables stand until the run has new ones.
    AnEarlierOne,
}

impl Folder {
    /// For a run that will end by writing the tables. Those that are there stay until then: beside the new experiment
    /// if that still shows them, and otherwise with their own.
    pub fn prepare(&self, plan: &Plan, manifest: &Manifest) -> Result<Described> {
        if !self.has_tables() || self.is_of(plan, manifest)? {
            self.adopt(plan, manifest)?;
        } else if matches!(self.plan(), Ok(Some(earlier)) if shows_results_of(plan, &earlier)) {
            remove_file(&self.shards_path().join(ASSIGNMENT))?;
            self.describe(plan, manifest)?;
        } else {
            copy_warm_starts(&self.path, plan)?;
            update_file(&self.path.join(NEXT_EXPERIMENT), experiment_text(&self.path, plan)?)?;
            return Ok(Described::AnEarlierOne);
        }
        Ok(Described::ThatOfTheRun)
    }

    /// Makes it the folder of `plan`'s experiment, and removes what is of another. If it is that already, it keeps what
    /// a search has arrived at, and nothing is replaced under shards that are reading.
    pub fn adopt(&self, plan: &Plan, manifest: &Manifest) -> Result<()> {
        if !self.is_of(plan, manifest)? {
            let description = self.stage_description(plan, manifest)?;
            self.remove_results()?;
            return self.commit(description);
        }
        // A run ends by describing the folder, and a shard does not.
        if manifest.shards.is_some() && self.plan().is_err() {
            return self.describe(plan, manifest);
        }
        remove_file(&self.path.join(NEXT_EXPERIMENT))?;
        if self.manifest()?.shards == manifest.shards {
            return Ok(());
        }
        manifest.stage(&self.path)?.map_or(Ok(()), Staged::commit)
    }

    pub fn describe(&self, plan: &Plan, manifest: &Manifest) -> Result<()> {
        self.commit(self.stage_description(plan, manifest)?)
    }

    /// In this order, so that `is_of` takes no description that a kill has cut short for a whole one.
    fn stage_description(&self, plan: &Plan, manifest: &Manifest) -> Result<Vec<Staged>> {
        copy_warm_starts(&self.path, plan)?;
        let paths = FolderPaths::new(&self.path, plan)?;
        let experiment = plan.experiment.to_toml(&|path| paths.spell(path));
        let files = [
            Staged::if_changed(
                &self.path.join(PLAN),
                Durability::Accepted,
                plan.to_json(&experiment, &|path| paths.spell(path)),
            )?,
            // Running it writes the other two again.
            Staged::if_changed(&self.experiment_path(), Durability::OnDisk, experiment)?,
            manifest.clone().for_plan(plan).stage(&self.path)?,
        ];
        Ok(files.into_iter().flatten().collect())
    }

    fn commit(&self, description: Vec<Staged>) -> Result<()> {
        description.into_iter().try_for_each(Staged::commit)?;
        remove_file(&self.path.join(NEXT_EXPERIMENT))
    }

    /// Nothing is replaced or removed until all tables and the description are written.
    pub fn write_tables(&self, results: &Results, manifest: &Manifest) -> Result<()> {
        let tables = stage_tables(&self.path, results)?;
        let description = self.stage_description(&results.plan, manifest)?;
        if !self.is_of(&results.plan, manifest)? {
            self.remove_results()?;
        }
        self.commit(description)?;
        tables.into_iter().try_for_each(Staged::commit)
    }

    fn is_of(&self, plan: &Plan, manifest: &Manifest) -> Result<bool> {
        if !Manifest::read(&self.path)?.is_some_and(|own| own.has_runs_of(manifest)) || !self.path.join(PLAN).exists() {
            return Ok(false);
        }
        let experiment = experiment_text(&self.path, plan)?;
        Ok(read_shared(&self.experiment_path()).is_ok_and(|own| own == experiment.as_bytes()))
    }

    /// All of them can be written again from the journal.
    fn remove_results(&self) -> Result<()> {
        for table in TABLES {
            remove_file(&self.path.join(table))?;
        }
        remove_file(&self.shards_path().join(ASSIGNMENT))?;
        remove_run_folders(self)?;
        remove_report(&self.path)
    }

    /// For those who read it while it describes an earlier experiment.
    pub fn notice(&self) -> Option<String> {
        let next = self.path.join(NEXT_EXPERIMENT);
        next.exists().then(|| format!("these are the results from before {}, whose run has not ended", next.display()))
    }

    pub fn has_tables(&self) -> bool {
        TABLES.iter().any(|table| self.path.join(table).exists())
    }

    /// `None` in a folder of format 1.
    pub fn plan(&self) -> Result<Option<Plan>> {
        let path = self.path.join(PLAN);
        let plan = match read_shared(&path) {
            Ok(json) => Plan::from_json(&json, &self.path),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(Error::io("read", &path)(error)),
            Err(_) if self.manifest()?.format_version == 1 => return Ok(None),
            Err(_) => None,
        };
        let message = format!("{} is missing or damaged, or is from a later version of gradsweep", path.display());
        plan.map(Some)
            .ok_or_else(|| Error::invalid(message, "run the experiment again, which reuses its finished runs"))
    }

    pub fn assign_shards(&self, shards: u32, shard_of_run: Vec<u32>) -> Result<()> {
        let json = serde_json::to_vec(&ShardMap { shards, shard_of_run }).expect("all keys are text");
        update_file(&self.shards_path().join(ASSIGNMENT), json)
    }

    /// The shard of each run of the folder's `plan`: as it was assigned, or else by its id.
    pub fn shards(&self, plan: &Plan, count: u32) -> Vec<u32> {
        let json = read_shared(&self.shards_path().join(ASSIGNMENT)).unwrap_or_default();
        match serde_json::from_slice(&json) {
            Ok(ShardMap { shards, shard_of_run }) if shards == count && shard_of_run.len() == plan.run_count() => {
                shard_of_run
            }
            _ => plan.shards_by_id(count),
        }
    }
}

/// Whether all that has finished for `earlier` counts as finished for `plan`, before anything is trained or decided.
fn shows_results_of(plan: &Plan, earlier: &Plan) -> bool {
    let halves = |plan: &Plan| plan.experiment.search.halving.is_some();
    plan.recording == earlier.recording && !halves(plan) && !halves(earlier) && plan.has_all_runs_of(earlier)
}
