//! Joins the work of shards into one folder's tables.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::open::{Sweep, stored_plan};
use super::options::Options;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::runner::Event;
use crate::store::{Folder, Manifest, StoredRuns, Trace, trace_event};
use crate::text::count;

/// One way in which the shards describe their runs. They may differ in all that changes no run, such as the curves.
struct ShardPlan {
    folder: PathBuf,
    plan: Plan,
    manifest: Manifest,
}

impl Sweep {
    /// Joins the shards in `into` and `others`, and writes the tables and the report of `into`.
    ///
    /// `into` may be new, hold shards itself, or hold a merge from before the sweep grew. With shards missing, the
    /// tables hold the rest, and it is an error.
    pub fn merge(
        into: impl AsRef<Path>,
        others: &[PathBuf],
        options: &Options,
        on_event: impl Fn(Event) + Sync,
    ) -> Result<Self> {
        let into = into.as_ref();
        let _span = tracing::info_span!("merge", folder = %into.display()).entered();
        let is_other =
            |path: &&PathBuf| path.canonicalize().ok().is_none_or(|path| into.canonicalize().ok() != Some(path));
        let others: Vec<Folder> = others.iter().filter(is_other).map(|path| Folder::at(path)).collect();
        let descriptions = descriptions(&Folder::at(into), &others)?;
        let folder = Folder::claim(into, None)?;
        let trace = Trace::open(folder.trace_path())?;
        gather(&folder, &others, &trace)?;
        let (mut sweep, shards) = options.with_runner(&on_event, Some(&trace), |runner| {
            let as_written = |description: &ShardPlan| description.plan.experiment.to_toml(&|_| String::new());
            let is_disputed = descriptions.windows(2).any(|pair| as_written(&pair[0]) != as_written(&pair[1]));
            let (ShardPlan { folder: followed, plan, manifest }, stored) = most_complete(descriptions, &folder)?;
            if is_disputed {
                let followed = followed.display();
                on_event(Event::Notice(&format!("the folders' experiment.toml differ; the tables follow {followed}")));
            }
            let manifest = manifest.for_plan(&plan);
            let sweep = Self::of_stored(plan, stored, folder);
            sweep.results.stored.notices().iter().for_each(|notice| on_event(Event::Notice(notice)));
            sweep.write(&manifest, runner, sweep.is_complete())?;
            trace_event!(runner.trace, INFO, runs = sweep.reused, folders = others.len() + 1, "merged");
            Ok((sweep, manifest.shards))
        })?;
        trace.flush()?;
        if sweep.is_complete() {
            sweep.folder.journal(false).remove_outdone_states(sweep.plan())?;
        }
        sweep.folder.release();
        sweep.require_complete(shards).map(|()| sweep)
    }

    /// The shards that have unfinished runs, given the shard of each run.
    pub(super) fn missing_shards(&self, shard_of_run: &[u32]) -> BTreeSet<u32> {
        let outcomes = &self.results.stored.outcomes;
        (0..).zip(shard_of_run).filter(|(run, _)| outcomes.outcome(*run).is_none()).map(|(_, &shard)| shard).collect()
    }

    pub(super) fn require_complete(&self, shards: Option<u32>) -> Result<()> {
        if self.is_complete() {
            return Ok(());
        }
        let runs = self.plan().expected_runs() as usize;
        let lack = format!("{} lacks {} of {runs}", self.folder.path.display(), count(runs - self.finished(), "run"));
        let Some(shards) = shards else {
            return Err(Error::Unfinished(format!("{lack}. Run the experiment again to train them")));
        };
        let missing = self.missing_shards(&self.folder.shards(self.plan(), shards));
        let noun = if missing.len() == 1 { "shard" } else { "shards" };
        let missing: Vec<_> = missing.iter().map(|shard| format!("{shard}/{shards}")).collect();
        Err(Error::Unfinished(format!(
            "{lack}: missing {noun} {}. Run or submit again, which trains only what is missing",
            missing.join(", ")
        )))
    }
}

/// In an order that does not depend on that of the folders.
fn descriptions(own: &Folder, others: &[Folder]) -> Result<Vec<ShardPlan>> {
    let mut sources = Vec::new();
    for folder in others {
        sources.push((folder, folder.manifest()?));
    }
    let mut outgrown = None;
    if others.is_empty() || Manifest::read(&own.path)?.is_some() {
        let manifest = own.manifest()?;
        // Tables show that it was last merged or run whole, so the others are newer.
        if own.has_tables() && sources.first().is_some_and(|(_, theirs)| theirs.plan != manifest.plan) {
            outgrown = Some(stored_plan(own)?);
        } else {
            sources.insert(0, (own, manifest));
        }
    }
    let (first, digest) = (sources[0].0, sources[0].1.plan.clone());
    let shards = sources.iter().filter_map(|(_, manifest)| manifest.shards_of_this_version()).max();
    let mut different = BTreeMap::new();
    sources.sort_by_key(|(folder, _)| folder.has_tables());
    for (folder, mut manifest) in sources {
        if manifest.plan != digest {
            return Err(other_experiment(folder, first));
        }
        manifest.shards = shards;
        let experiment = std::fs::read(folder.experiment_path()).unwrap_or_default();
        different.entry((experiment, manifest.omits_curves())).or_insert((folder, manifest));
    }
    let mut different: Vec<_> = different.into_values().collect();
    different.sort_by_key(|(folder, _)| folder.has_tables());
    let mut descriptions = Vec::new();
    for (folder, manifest) in different {
        descriptions.push(ShardPlan { folder: folder.path.clone(), plan: stored_plan(folder)?, manifest });
    }
    if outgrown.is_some_and(|earlier| !descriptions[0].plan.has_all_runs_of(&earlier)) {
        return Err(other_experiment(first, own));
    }
    Ok(descriptions)
}

fn other_experiment(folder: &Folder, than: &Folder) -> Error {
    let message = format!("{} holds another experiment than {}", folder.path.display(), than.path.display());
    let help =
        "shards must come from the same file, data and overrides: compare their experiment.toml and manifest.json";
    Error::invalid(message, help)
}

/// Copies the journals of `others` into `folder`, and the traces of all shards into its `trace`.
fn gather(folder: &Folder, others: &[Folder], trace: &Trace) -> Result<()> {
    let journal = folder.journal(false);
    let mut traces = Vec::new();
    for other in others {
        journal.absorb(&other.journal(false))?;
        // A merge there has moved its shards' lines into its own trace.
        traces.push(other.trace_path());
        traces.extend(other.shard_traces());
    }
    let own = folder.shard_traces();
    traces.extend_from_slice(&own);
    trace.absorb(&traces)?;
    own.iter().try_for_each(|path| std::fs::remove_file(path).map_err(Error::io("remove", path)))
}

/// The first of those for which `folder` holds the most runs.
fn most_complete(descriptions: Vec<ShardPlan>, folder: &Folder) -> Result<(ShardPlan, StoredRuns)> {
    let mut best: Option<(ShardPlan, StoredRuns)> = None;
    for description in descriptions {
        let stored = StoredRuns::load(&folder.journal(false), &description.plan, u32::MAX)?;
        if best.as_ref().is_none_or(|(_, best)| stored.outcomes.finished() > best.outcomes.finished()) {
            best = Some((description, stored));
        }
    }
    Ok(best.expect("there is at least one folder"))
}
