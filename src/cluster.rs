//! Slurm's side of a sweep: a job array of shards, and a merge that waits for it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::store::{Folder, write_file};

/// Paths reach a script as arguments, which Slurm passes on intact, and never as part of its text.
/// `exec` lets the program itself hear the signal of a time limit.
struct Script {
    name: &'static str,
    log: &'static str,
    text: &'static str,
}

const SHARD: Script = Script {
    name: "shard",
    log: "shard-%a.log",
    text: "#!/bin/sh\nexec \"$1\" run \"$2/experiment.toml\" --out \"$2\" --shard \"$SLURM_ARRAY_TASK_ID/$3\" $4\n",
};
const MERGE: Script = Script { name: "merge", log: "merge.log", text: "#!/bin/sh\nexec \"$1\" merge \"$2\" $4\n" };

pub struct SlurmJobs {
    /// Absolute, as is `program`.
    pub folder: Folder,
    pub program: PathBuf,
    pub shards: u32,
    /// For each job, in place of those that Slurm grants it.
    pub threads: Option<usize>,
    /// The shards to train, ascending.
    pub missing: Vec<u32>,
    pub user_arguments: Vec<String>,
}

impl SlurmJobs {
    fn path_of(&self, script: &Script) -> PathBuf {
        self.folder.shards_path().join(format!("{}.sh", script.name))
    }

    pub fn write_scripts(&self) -> Result<()> {
        [SHARD, MERGE].iter().try_for_each(|script| write_file(&self.path_of(script), script.text))
    }

    /// The arguments of `sbatch` for the array.
    pub fn array(&self) -> Result<Vec<String>> {
        let ranges = self.missing.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
            [first, .., last] => format!("{first}-{last}"),
            _ => range[0].to_string(),
        });
        self.arguments(&SHARD, vec![format!("--array={}", ranges.collect::<Vec<_>>().join(","))])
    }

    /// `afterok` would wait for ever after a failed task, so the merge runs in any case and names what is missing.
    pub fn merge(&self, array_job: &str, waits: bool) -> Result<Vec<String>> {
        let mut own = vec![format!("--dependency=afterany:{array_job}")];
        if waits {
            own.push("--wait".into());
        }
        self.arguments(&MERGE, own)
    }

    /// Later options win, so the user's override our defaults but not the job's `own`.
    fn arguments(&self, script: &Script, own: Vec<String>) -> Result<Vec<String>> {
        let logs = for_slurm(&self.folder.shards_path())?.replace('%', "%%");
        let mut arguments = vec![
            format!("--job-name=gradsweep-{}", script.name),
            format!("--output={logs}/{}", script.log),
            "--open-mode=append".into(),
        ];
        arguments.extend_from_slice(&self.user_arguments);
        arguments.extend(own);
        arguments.extend([
            "--parsable".into(),
            for_slurm(&self.path_of(script))?,
            for_slurm(&self.program)?,
            for_slurm(&self.folder.path)?,
            self.shards.to_string(),
        ]);
        if let Some(threads) = self.threads {
            arguments.push(format!("--jobs={threads}"));
        }
        Ok(arguments)
    }
}

fn for_slurm(path: &Path) -> Result<String> {
    match path.to_str() {
        Some(text) if !text.contains('\\') => Ok(text.into()),
        _ => Err(Error::invalid(
            format!("Slurm cannot use the path {}", path.display()),
            "choose one without backslashes, in UTF-8",
        )),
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
