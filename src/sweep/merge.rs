//! Joins the work of shards into one folder's tables.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::open::Sweep;
use super::options::Options;
use crate::error::{Error, Result};
use crate::runner::Event;
use crate::store::{Folder, Manifest, Trace, trace_event};
use crate::text::count;

impl Sweep {
    /// Joins the shards in `into` and `others`, and writes the tables and the report of `into`.
    ///
    /// `into` may be new, or hold shards itself. With shards missing, the tables hold the rest, and it is an error.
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
        let own = Folder::at(into);
        let first = others.first().filter(|_| matches!(Manifest::read(into), Ok(None))).unwrap_or(&own);
        let mut manifest = first.manifest()?;
        for other in &others {
            let theirs = other.manifest()?;
            if theirs.plan != manifest.plan {
                let message =
                    format!("{} holds another experiment than {}", other.path.display(), first.path.display());
                return Err(Error::invalid(
                    message,
                    "shards must come from the same file, data and overrides: compare their experiment.toml and manifest.json",
                ));
            }
            manifest.shards = manifest.shards.or(theirs.shards);
        }
        let plan = Self::stored_plan(first)?;
        let folder = Folder::claim(into, None)?;
        folder.describe(&plan, &manifest)?;
        let (journal, trace) = (folder.journal(false), Trace::open(folder.trace_path())?);
        for other in &others {
            if journal.absorb(&other.journal(false))? {
                other.shard_traces().iter().try_for_each(|path| trace.absorb(path))?;
            }
        }
        for path in folder.shard_traces() {
            trace.absorb(&path)?;
            std::fs::remove_file(&path).map_err(Error::io("remove", &path))?;
        }
        let mut sweep = options.with_runner(&on_event, Some(&trace), |runner| {
            let sweep = Self::read(plan, folder)?;
            sweep.findings.stored.notices().iter().for_each(|notice| on_event(Event::Notice(notice)));
            sweep.write(runner, sweep.findings.stored.results.is_complete())?;
            trace_event!(runner.trace, INFO, runs = sweep.reused, folders = others.len() + 1, "merged");
            Ok(sweep)
        })?;
        trace.flush()?;
        sweep.folder.release();
        sweep.require_complete(manifest.shards).map(|()| sweep)
    }

    /// The shards, of `count`, that have unfinished runs.
    pub(crate) fn missing_shards(&self, count: u32) -> Result<BTreeSet<u32>> {
        let (results, shards) = (&self.findings.stored.results, self.findings.plan.shards(count)?);
        Ok((0..).zip(shards).filter(|(run, _)| results.ending(*run).is_none()).map(|(_, shard)| shard).collect())
    }

    pub(crate) fn require_complete(&self, shards: Option<u32>) -> Result<()> {
        let (results, runs) = (&self.findings.stored.results, self.findings.plan.run_count());
        if results.is_complete() {
            return Ok(());
        }
        let lack =
            format!("{} lacks {} of {runs}", self.folder.path.display(), count(runs - results.finished(), "run"));
        let Some(shards) = shards else {
            return Err(Error::Unfinished(format!("{lack}. Run the experiment again to train them")));
        };
        let missing: Vec<_> = self.missing_shards(shards)?.iter().map(|shard| format!("{shard}/{shards}")).collect();
        let noun = if missing.len() == 1 { "shard" } else { "shards" };
        Err(Error::Unfinished(format!(
            "{lack}: missing {noun} {}. Run or submit again, which trains only what is missing",
            missing.join(", ")
        )))
    }
}
