//! Slurm's side of a sweep: a job array of shards, and a merge that waits for it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::store::{Folder, write_file};

/// To `sbatch`, it is the same as `--array`.
const ARRAY_VARIABLE: &str = "SBATCH_ARRAY_INX";
/// The short options of `sbatch` that take no value, so that another may follow in the same word.
const FLAGS: [char; 6] = ['H', 'O', 'Q', 's', 'v', 'W'];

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
    pub user: UserOptions,
}

/// What the user passes to `sbatch`.
pub struct UserOptions {
    /// For both jobs, and so without `--array`; and without `--quiet`, which would hide their ids.
    arguments: Vec<String>,
    /// The end of the user's `--array`, such as `%2`, or nothing.
    throttle: String,
}

impl UserOptions {
    pub fn parse(words: &[&str]) -> Self {
        let mut array = std::env::var(ARRAY_VARIABLE).unwrap_or_default();
        let mut arguments = Vec::new();
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            if abbreviates(name, "--array") {
                array = value.or_else(|| words.next()).unwrap_or_default().into();
            } else if let Some((flags, value)) = short_options(word) {
                let flags = flags.replace('Q', "");
                if !flags.is_empty() {
                    arguments.push(format!("-{flags}"));
                }
                match value {
                    Some("") => array = words.next().unwrap_or_default().into(),
                    Some(value) => array = value.into(),
                    None => {}
                }
            } else if !abbreviates(word, "--quiet") {
                arguments.push(word.into());
            }
        }
        Self { arguments, throttle: array.find('%').map_or("", |start| &array[start..]).into() }
    }
}

/// Two letters tell `--array` and `--quiet` from the other options.
fn abbreviates(word: &str, option: &str) -> bool {
    word.len() >= 4 && option.starts_with(word)
}

/// For a word such as `-Hv`, `-a` or `-Ha0-3`: its flags, and what follows its `a`.
fn short_options(word: &str) -> Option<(&str, Option<&str>)> {
    let letters = word.strip_prefix('-').filter(|letters| !letters.is_empty())?;
    let (flags, array) = letters.split_once('a').map_or((letters, None), |(flags, array)| (flags, Some(array)));
    flags.chars().all(|flag| FLAGS.contains(&flag)).then_some((flags, array))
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
        self.arguments(&SHARD, vec![format!("--array={}{}", ranges.collect::<Vec<_>>().join(","), self.user.throttle)])
    }

    /// `afterok` would wait for ever after a failed task, so the merge runs in any case and names what is missing.
    pub fn merge(&self, array_job: &str, waits: bool) -> Result<Vec<String>> {
        let (id, cluster) = array_job.split_once(';').unwrap_or((array_job, ""));
        let mut own = vec![format!("--dependency=afterany:{id}")];
        // Among several clusters Slurm chooses anew for each job, and an id holds only on its own.
        if !cluster.is_empty() {
            own.push(format!("--clusters={cluster}"));
        }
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
        arguments.extend_from_slice(&self.user.arguments);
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

/// The job, as `ID` or `ID;CLUSTER`. Under `--wait` the exit code is the job's, which says less than the results do, and is ignored.
pub fn sbatch(arguments: &[String]) -> Result<String> {
    let mut command = Command::new("sbatch");
    command.args(arguments).env_remove(ARRAY_VARIABLE).stdin(Stdio::null()).stderr(Stdio::inherit());
    let output = command.output().map_err(|error| {
        Error::Unfinished(format!("cannot run sbatch: {error}. Submit from a machine with Slurm's commands"))
    })?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let is_job = |line: &&str| line.split(';').next().is_some_and(|id| id.parse::<u64>().is_ok());
    let job = printed.lines().map(str::trim).rfind(is_job);
    job.map(String::from).ok_or_else(|| Error::Unfinished("sbatch did not accept the job, for the reason above".into()))
}
