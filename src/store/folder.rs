//! Claims a results folder, so that only one process writes each of its files.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use super::atomic::PARTIAL_SUFFIX;
use super::journal::Journal;
use super::manifest::Manifest;
use crate::error::{Error, Result};
use crate::plan::Shard;

/// It also marks a folder as ours from the first moment. The lock is the system's, so it ends with the process.
const LOCK: &str = "gradsweep.lock";
pub(super) const EXPERIMENT: &str = "experiment.toml";
const JOURNAL: &str = "journal";
const SHARDS: &str = "shards";
pub(super) const TRACE: &str = "trace.jsonl";

pub struct Folder {
    pub path: PathBuf,
    shard: Option<Shard>,
    locks: Vec<File>,
}

impl Folder {
    /// For reading only. It need not exist.
    pub fn at(path: &Path) -> Self {
        Self { path: path.into(), shard: None, locks: Vec::new() }
    }

    /// Makes the folder if need be. Shards share it with each other, and nothing else does.
    pub fn claim(path: &Path, shard: Option<Shard>) -> Result<Self> {
        let has_entries = path.is_file() || path.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if Manifest::read(path)?.is_none() && has_entries && !path.join(LOCK).exists() {
            return Err(Error::invalid(
                format!("{} is not empty and is not a results folder", path.display()),
                "choose a new or empty folder with --out",
            ));
        }
        let mut folder = Self { shard, ..Self::at(path) };
        folder.lock(&path.join(LOCK), shard.is_some())?;
        match shard {
            Some(shard) => {
                folder.lock(&path.join(SHARDS).join(format!("{}-of-{}.lock", shard.index, shard.count)), false)?
            }
            None => folder.remove_partial_files(),
        }
        Ok(folder)
    }

    fn lock(&mut self, path: &Path, is_shared: bool) -> Result<()> {
        let open = || {
            std::fs::create_dir_all(path.parent().unwrap_or(path))?;
            File::options().read(true).append(true).create(true).open(path)
        };
        let file = open().map_err(Error::io("write in", &self.path))?;
        match if is_shared { file.try_lock_shared() } else { file.try_lock() } {
            Err(TryLockError::WouldBlock) => Err(Error::Unfinished(format!(
                "{} is locked: another gradsweep process is writing there. Wait for it, or choose another --out",
                self.path.display()
            ))),
            // Some cluster file systems have no locks, and each says so with an error of its own: ENOSYS on Lustre,
            // ENOLCK on NFS, 524 on Cray DVS. Each writer has its own journal file, so nothing can be lost.
            Ok(()) | Err(TryLockError::Error(_)) => {
                self.locks.push(file);
                Ok(())
            }
        }
    }

    pub fn release(&mut self) {
        self.locks.clear();
    }

    /// What a killed process left half written.
    fn remove_partial_files(&self) {
        let entries = [self.path.clone(), self.path.join(JOURNAL)]
            .into_iter()
            .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        for entry in entries.filter(|entry| {
            entry.file_name().to_str().is_some_and(|name| name.starts_with(".tmp") && name.ends_with(PARTIAL_SUFFIX))
        }) {
            let _ = std::fs::remove_file(entry.path());
        }
    }

    pub fn manifest(&self) -> Result<Manifest> {
        Manifest::read(&self.path)?.ok_or_else(|| {
            Error::invalid(
                format!("{} is not a results folder: it has no whole manifest.json", self.path.display()),
                "name a folder that `gradsweep run` wrote",
            )
        })
    }

    pub fn journal(&self, is_fresh: bool) -> Journal {
        Journal::new(self.path.join(JOURNAL), is_fresh)
    }

    pub fn experiment_path(&self) -> PathBuf {
        self.path.join(EXPERIMENT)
    }

    pub fn shards_path(&self) -> PathBuf {
        self.path.join(SHARDS)
    }

    pub fn trace_path(&self) -> PathBuf {
        self.shard.map_or_else(
            || self.path.join(TRACE),
            |shard| self.shards_path().join(format!("{}-of-{}.{TRACE}", shard.index, shard.count)),
        )
    }

    /// The traces that shards have left, in order.
    pub fn shard_traces(&self) -> Vec<PathBuf> {
        let entries = self.shards_path().read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<_> =
            entries.map(|entry| entry.path()).filter(|path| path.to_string_lossy().ends_with(TRACE)).collect();
        paths.sort();
        paths
    }
}
