//! Writes the report's files. A list of them with their hashes tells ours from the user's, which are never deleted.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::chart::to_png;
use super::{FIGURES, PAGE};
use crate::error::{Error, Result};
use crate::store::write_file;

const LEDGER: &str = ".report-files";
const LONGEST_STEM: usize = 60;

pub struct Drawing {
    /// Its file's name, without the extension.
    pub stem: String,
    pub svg: String,
}

impl Drawing {
    /// From the results folder.
    pub fn path(&self, extension: &str) -> String {
        format!("{FIGURES}/{}.{extension}", self.stem)
    }
}

/// Names that any file system, shell and URL takes as they are, and that differ whatever the case of their letters.
pub fn stems<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut stems = Vec::new();
    for name in names {
        let words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
        stem.truncate(LONGEST_STEM);
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        stems.extend([stem.clone()].into_iter().chain(numbered).find(|stem| !stems.contains(stem)));
    }
    stems
}

fn hash(contents: &[u8]) -> String {
    format!("{:016x}", xxh3_64(contents))
}

/// Paths from the results folder, with their hashes.
type Ledger = BTreeMap<String, String>;

pub struct Files<'a> {
    folder: &'a Path,
    earlier: Ledger,
}

impl<'a> Files<'a> {
    pub fn of(folder: &'a Path) -> Self {
        let ledger = std::fs::read_to_string(folder.join(LEDGER)).unwrap_or_default();
        let is_in_report = |path: &str| path == PAGE || Path::new(path).parent() == Some(Path::new(FIGURES));
        let entries = ledger.lines().filter_map(|line| line.split_once(' ')).filter(|(_, path)| is_in_report(path));
        Self { folder, earlier: entries.map(|(hash, path)| (path.into(), hash.into())).collect() }
    }

    /// Without `with_png`, an earlier PNG stays as long as its figure is the same.
    pub fn replace(&self, page: &str, drawings: &[Drawing], with_png: bool) -> Result<()> {
        let write = |path: String, contents: &[u8]| {
            write_file(&self.folder.join(&path), contents).map(|()| (path, hash(contents)))
        };
        let write_drawing = |drawing: &Drawing| {
            let svg = write(drawing.path("svg"), drawing.svg.as_bytes())?;
            let is_same = self.earlier.get(&svg.0) == Some(&svg.1);
            let png = match with_png {
                true => Some(write(drawing.path("png"), &to_png(&drawing.svg))?),
                false => self
                    .earlier
                    .get(&drawing.path("png"))
                    .filter(|_| is_same)
                    .map(|hash| (drawing.path("png"), hash.clone())),
            };
            Ok([Some(svg), png])
        };
        let written: Vec<_> = drawings.par_iter().map(write_drawing).collect::<Result<_>>()?;
        let ledger: Ledger =
            written.into_iter().flatten().flatten().chain([write(PAGE.into(), page.as_bytes())?]).collect();
        self.remove_all_but(&ledger)?;
        let lines: Vec<_> = ledger.iter().map(|(path, hash)| format!("{hash} {path}\n")).collect();
        write_file(&self.folder.join(LEDGER), lines.concat())
    }

    pub fn remove(&self) -> Result<()> {
        if self.earlier.is_empty() {
            return Ok(());
        }
        self.remove_all_but(&Ledger::new())?;
        // It stays if the user has files there.
        let _ = std::fs::remove_dir(self.folder.join(FIGURES));
        let ledger = self.folder.join(LEDGER);
        std::fs::remove_file(&ledger).map_err(Error::io("remove", &ledger))
    }

    /// A file that was edited has become the user's.
    fn remove_all_but(&self, kept: &Ledger) -> Result<()> {
        for (path, written) in self.earlier.iter().filter(|(path, _)| !kept.contains_key(*path)) {
            let path = self.folder.join(path);
            if std::fs::read(&path).is_ok_and(|contents| hash(&contents) == *written) {
                std::fs::remove_file(&path).map_err(Error::io("remove", &path))?;
            }
        }
        Ok(())
    }
}
