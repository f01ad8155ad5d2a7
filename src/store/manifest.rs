//! `manifest.json`: what wrote a results folder, and what its plan needs to know of the data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::atomic::update_file;
use crate::data::Facts;
use crate::error::{Error, Result};
use crate::math::Level;
use crate::plan::Plan;

/// Raise it with any change that an earlier version would misread, and keep reading the earlier formats.
const FORMAT_VERSION: u64 = 1;
const FILE_NAME: &str = "manifest.json";
const PROGRAM: &str = "gradsweep";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    program: String,
    format_version: u64,
    version: String,
    threads: usize,
    simd: String,
    runs: u64,
    /// The same for folders that hold the same runs.
    pub plan: String,
    /// Into how many the sweep was last split.
    pub shards: Option<u32>,
    data_hashes: BTreeMap<PathBuf, String>,
    /// Lets the folder be shown, merged and drawn without its data files.
    pub datasets: BTreeMap<String, Arc<Facts>>,
}

impl Manifest {
    pub fn new(plan: &Plan, threads: usize, level: Level, shards: Option<u32>) -> Self {
        Self {
            program: PROGRAM.into(),
            format_version: FORMAT_VERSION,
            version: env!("CARGO_PKG_VERSION").into(),
            threads,
            simd: level.name().into(),
            runs: plan.expected_runs(),
            plan: plan.digest.to_string(),
            shards,
            data_hashes: plan.catalog.file_hashes(),
            datasets: plan.catalog.known(),
        }
    }

    /// `None` if the folder has no whole manifest of ours. A newer format is an error.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE_NAME);
        let bytes = match std::fs::read(&path) {
            Err(error) if matches!(error.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            bytes => bytes.map_err(Error::io("read", &path))?,
        };
        let json: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        match json["format_version"].as_u64().filter(|_| json["program"] == PROGRAM) {
            Some(version) if version > FORMAT_VERSION => Err(Error::invalid(
                format!(
                    "{} has the newer format version {version}, and this gradsweep reads up to {FORMAT_VERSION}",
                    folder.display()
                ),
                format!("upgrade to gradsweep {} or later", json["version"].as_str().unwrap_or("")),
            )),
            version => Ok(version.and_then(|_| serde_json::from_value(json).ok())),
        }
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE_NAME);
        let json = serde_json::to_string_pretty(self).map_err(|error| Error::io("write", &path)(error.into()))?;
        update_file(&path, &(json + "\n"))
    }
}
