//! Hands a sweep to Slurm, and collects its results.

use std::path::{Path, PathBuf, absolute};

use super::open::Sweep;
use super::options::{Options, level};
use crate::cluster::{SlurmJobs, UserOptions, sbatch};
use crate::error::{Error, Result};
use crate::plan::{Plan, Shard};
use crate::runner::Event;
use crate::store::{Folder, Manifest};

/// A sweep on its way to Slurm: a job array with a task for each shard that has work left, then a job that merges.
///
/// Call [`submit_shards`](Self::submit_shards), then [`submit_merge`](Self::submit_merge) and, if that waited,
/// [`collect`](Self::collect).
pub struct Submission {
    sweep: Sweep,
    jobs: SlurmJobs,
    shard_of_run: Vec<u32>,
    options: Options,
}

impl Submission {
    /// Finds what `options.out` lacks of `plan`, and writes nothing.
    ///
    /// The nodes run the `gradsweep` command at `program`, and must see it, the folder and the data. `sbatch_arguments`
    /// go to both jobs, but of an `--array` only the throttle is kept, for the shards.
    pub fn new(
        plan: Plan,
        options: &Options,
        shards: u32,
        program: impl AsRef<Path>,
        sbatch_arguments: &[&str],
    ) -> Result<Self> {
        let Some(out) = &options.out else {
            return Err(Error::invalid("shards need a results folder to meet in", "set `Options::out`"));
        };
        if !(1..=Shard::MOST).contains(&shards) {
            let help = format!("take from 1 to {}", Shard::MOST);
            return Err(Error::invalid(format!("a sweep cannot have {shards} shards"), help));
        }
        let for_nodes = |path: &Path| absolute(path).map_err(Error::io("find", path));
        plan.require_shardable()?;
        let folder = Folder::at(&for_nodes(out)?);
        let shard_of_run = match Manifest::read(out)? {
            Some(manifest) if manifest.is_split(&plan, shards) => folder.shards(&plan, shards),
            _ => plan.shards_by_cost(shards)?,
        };
        let sweep = Sweep::preview(plan, folder)?;
        let jobs = SlurmJobs {
            folder: Folder::at(&sweep.folder.path),
            program: for_nodes(program.as_ref())?,
            shards,
            threads: options.jobs,
            missing: sweep.missing_shards(&shard_of_run).into_iter().collect(),
            user: UserOptions::parse(sbatch_arguments),
        };
        // A path that Slurm cannot use is refused before anything is written.
        jobs.array()?;
        Ok(Self { sweep, jobs, shard_of_run, options: options.clone() })
    }

    /// What the folder held before.
    pub fn sweep(&self) -> &Sweep {
        &self.sweep
    }

    /// The shards that have runs to train, ascending.
    pub fn missing_shards(&self) -> &[u32] {
        &self.jobs.missing
    }

    /// Where the jobs' scripts and logs go.
    pub fn log_folder(&self) -> PathBuf {
        self.jobs.folder.shards_path()
    }

    /// The arguments of both calls of `sbatch`, with `ARRAY_JOB_ID` for what the first will answer.
    pub fn sbatch_calls(&self, waits: bool) -> Result<[Vec<String>; 2]> {
        Ok([self.jobs.array()?, self.jobs.merge("ARRAY_JOB_ID", waits)?])
    }

    /// Writes the experiment into the folder and queues the array. Gives its job id, or `None` if no shard is missing.
    ///
    /// Under `--clusters` an id is followed by `;` and its cluster, as `sbatch --parsable` prints it.
    pub fn submit_shards(&self) -> Result<Option<String>> {
        let plan = self.sweep.plan();
        let manifest = Manifest::new(plan, self.options.threads(), level()?, Some(self.jobs.shards));
        let mut folder = Folder::claim(&self.jobs.folder.path, None)?;
        folder.adopt(plan, &manifest)?;
        folder.assign_shards(self.jobs.shards, self.shard_of_run.clone())?;
        folder.release();
        if self.jobs.missing.is_empty() {
            return Ok(None);
        }
        self.jobs.write_scripts()?;
        sbatch(&self.jobs.array()?).map(Some)
    }

    /// Queues the merge behind the array, and gives its job id. With `waits`, it returns when that job has ended.
    pub fn submit_merge(&self, array_job: &str, waits: bool) -> Result<String> {
        sbatch(&self.jobs.merge(array_job, waits)?)
    }

    /// The results, once the jobs have ended. It merges if no job did, and missing shards are an error.
    pub fn collect(&self, on_event: impl Fn(Event) + Sync) -> Result<Sweep> {
        let out = &self.jobs.folder.path;
        if !self.jobs.missing.is_empty() {
            let sweep = Sweep::open(out)?;
            sweep.require_complete(Some(self.jobs.shards))?;
            if sweep.folder.shard_traces().is_empty() {
                return Ok(sweep);
            }
            on_event(Event::Notice("the merge job did not finish, so the shards are merged here"));
        }
        Sweep::merge(out, &[], &self.options, on_event)
    }
}
