//! Submits a sweep to Slurm: a job array of shards, and a merge that waits for it.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::store::{Folder, write_file};

/// Paths reach the scripts as arguments, which Slurm passes on intact, and never as part of their text.
/// `exec` lets the program itself hear the signal of a time limit.
const SCRIPTS: [(&str, &str); 2] = [
    (
        "shard.sh",
        "#!/bin/sh\nexec \"$1\" run \"$2/experiment.toml\" --out \"$2\" --shard \"$SLURM_ARRAY_TASK_ID/$3\" $4\n",
    ),
    ("merge.sh", "#!/bin/sh\nexec \"$1\" merge \"$2\" $4\n"),
];

pub struct Submission<'a> {
    /// Absolute, as is `program`.
    pub folder: &'a Folder,
    pub program: &'a Path,
    pub shards: u32,
    /// Threads for each job, in place of those that Slurm grants it.
    pub jobs: Option<usize>,
    pub missing: &'a BTreeSet<u32>,
    pub user_arguments: &'a [String],
}

impl Submission<'_> {
    pub fn write_scripts(&self) -> Result<()> {
        SCRIPTS.iter().try_for_each(|(name, text)| write_file(&self.folder.shards_path().join(name), text))
    }

    /// The arguments of `sbatch` for the array.
    pub fn array(&self) -> Result<Vec<String>> {
        let missing: Vec<u32> = self.missing.iter().copied().collect();
        let ranges = missing.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
            [first, .., last] => format!("{first}-{last}"),
            _ => range[0].to_string(),
        });
        self.arguments(0, "shard-%a.log", [format!("--array={}", ranges.collect::<Vec<_>>().join(","))])
    }

    /// `afterok` would wait for ever after a failed task, so the merge runs in any case and names what is missing.
    pub fn merge(&self, array_job: &str, waits: bool) -> Result<Vec<String>> {
        self.arguments(
            1,
            "merge.log",
            [format!("--dependency=afterany:{array_job}")].into_iter().chain(waits.then(|| "--wait".into())),
        )
    }

    fn arguments(&self, script: usize, log: &str, own: impl IntoIterator<Item = String>) -> Result<Vec<String>> {
        let text = |path: &Path| {
            let usable = path.to_str().filter(|text| !text.contains('\\')).map(String::from);
            usable.ok_or_else(|| {
                Error::invalid(
                    format!("Slurm cannot use the path {}", path.display()),
                    "choose one without backslashes, in UTF-8",
                )
            })
        };
        let (name, shards) = (SCRIPTS[script].0, self.folder.shards_path());
        let defaults = [
            format!("--job-name=gradsweep-{}", name.trim_end_matches(".sh")),
            format!("--output={}/{log}", text(&shards)?.replace('%', "%%")),
            "--open-mode=append".into(),
        ];
        let tail = [
            "--parsable".into(),
            text(&shards.join(name))?,
            text(self.program)?,
            text(&self.folder.path)?,
            self.shards.to_string(),
        ];
        let jobs = self.jobs.map(|jobs| format!("--jobs={jobs}"));
        Ok(defaults.into_iter().chain(self.user_arguments.iter().cloned()).chain(own).chain(tail).chain(jobs).collect())
    }
}

/// The job's id. Under `--wait` the exit code is the job's, which says less than the results do, and is ignored.
pub fn sbatch(arguments: &[String]) -> Result<String> {
    let output = Command::new("sbatch").args(arguments).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| {
        Error::Unfinished(format!("cannot run sbatch: {error}. Submit from a machine with Slurm's commands"))
    })?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let job = printed.lines().filter_map(|line| line.trim().split(';').next()).rfind(|id| id.parse::<u64>().is_ok());
    job.map(String::from).ok_or_else(|| Error::Unfinished("sbatch did not accept the job, for the reason above".into()))
}
