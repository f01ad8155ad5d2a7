//! The report's files. A list of them with their hashes tells ours from the user's, which are never deleted.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use xxhash_rust::xxh3::xxh3_64;

use super::atomic::{Durability, remove_file, replace_file};
use crate::error::Result;
use crate::sync::lock;

pub const REPORT_PAGE: &str = "report.html";
pub const FIGURES: &str = "figures";
const LEDGER: &str = ".report-files";

/// Paths from the results folder, with their hashes.
type Ledger = BTreeMap<String, String>;

fn hash(contents: &[u8]) -> String {
    format!("{:016x}", xxh3_64(contents))
}

/// A report that is replacing the folder's earlier one. Paths are from the results folder.
pub struct ReportFiles<'a> {
    folder: &'a Path,
    earlier: Ledger,
    current: Mutex<Ledger>,
}

impl<'a> ReportFiles<'a> {
    pub fn of(folder: &'a Path) -> Self {
        let ledger = std::fs::read_to_string(folder.join(LEDGER)).unwrap_or_default();
        let is_in_report = |path: &str| path == REPORT_PAGE || Path::new(path).parent() == Some(Path::new(FIGURES));
        let entries = ledger.lines().filter_map(|line| line.split_once(' ')).filter(|(_, path)| is_in_report(path));
        let earlier = entries.map(|(hash, path)| (path.into(), hash.into())).collect();
        Self { folder, earlier, current: Mutex::default() }
    }

    pub fn write(&self, path: &str, contents: &[u8]) -> Result<()> {
        replace_file(&self.folder.join(path), Durability::Accepted, contents)?;
        let hash = hash(contents);
        lock(&self.current).insert(path.into(), hash);
        Ok(())
    }

    /// Keeps the earlier report's `path`, if the file that it was made from has just been written unchanged.
    pub fn keep_derived(&self, path: &str, made_from: &str) {
        let mut current = lock(&self.current);
        if let Some(hash) = self.earlier.get(path)
            && self.earlier.get(made_from) == current.get(made_from)
        {
            current.insert(path.into(), hash.clone());
        }
    }

    /// Removes what is left of the earlier report, and lists this one.
    pub fn finish(self) -> Result<()> {
        self.remove_stale()?;
        let lines: String = lock(&self.current).iter().map(|(path, hash)| format!("{hash} {path}\n")).collect();
        replace_file(&self.folder.join(LEDGER), Durability::Accepted, lines.as_bytes())
    }

    /// A file that was edited has become the user's.
    fn remove_stale(&self) -> Result<()> {
        let current = lock(&self.current);
        for (path, written) in self.earlier.iter().filter(|(path, _)| !current.contains_key(*path)) {
            let path = self.folder.join(path);
            if std::fs::read(&path).is_ok_and(|contents| hash(&contents) == *written) {
                remove_file(&path)?;
            }
        }
        Ok(())
    }
}

/// For when the tables change and the report does not, so that it cannot contradict them.
pub fn remove_report(folder: &Path) -> Result<()> {
    let files = ReportFiles::of(folder);
    if files.earlier.is_empty() {
        return Ok(());
    }
    files.remove_stale()?;
    // It stays if the user has files there.
    let _ = std::fs::remove_dir(folder.join(FIGURES));
    remove_file(&folder.join(LEDGER))
}
