//! `manifest.json`: what wrote a results folder, and in which format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::atomic::{Durability, Staged, read_shared};
use crate::data::Facts;
use crate::error::{Error, Result};
use crate::math::Level;
use crate::plan::{MANY_RUNS, Plan};

/// Raise it with any change that an earlier version would misread, and keep reading the earlier formats.
const FORMAT_VERSION: u64 = 2;
const FILE_NAME: &str = "manifest.json";
const PROGRAM: &str = "gradsweep";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Manifest {
    program: String,
    pub format_version: u64,
    version: String,
    threads: usize,
    simd: String,
    runs: u64,
    /// The same for folders that hold the same runs.
    pub plan: String,
    /// Into how many the sweep was last split.
    pub shards: Option<u32>,
    data_hashes: BTreeMap<PathBuf, String>,
    /// There are no curves because the sweep was large, though the experiment does not say so.
    #[serde(default)]
    omits_curves: bool,
    /// Only in format 1, where `plan.json` did not hold them.
    #[serde(default, skip_serializing)]
    pub datasets: BTreeMap<String, Arc<Facts>>,
}

impl Manifest {
    pub fn new(plan: &Plan, threads: usize, level: Level, shards: Option<u32>) -> Self {
        let of_program = Self {
            program: PROGRAM.into(),
            version: env!("CARGO_PKG_VERSION").into(),
            threads,
            simd: level.name().into(),
            shards,
            ..Self::default()
        };
        of_program.for_plan(plan)
    }

    /// With what it says of the program that trained, in today's format.
    pub fn for_plan(mut self, plan: &Plan) -> Self {
        self.data_hashes.extend(plan.inputs.catalog.file_hashes());
        Self {
            format_version: FORMAT_VERSION,
            runs: plan.expected_runs(),
            plan: plan.digest.to_string(),
            omits_curves: plan.omits_curves(),
            ..self
        }
    }

    /// Whether shards have begun on `plan`, in so many parts.
    pub fn is_split(&self, plan: &Plan, shards: u32) -> bool {
        self.plan == plan.digest.to_string() && self.shards_of_this_version() == Some(shards)
    }

    /// Those of format 1 had other runs.
    pub fn shards_of_this_version(&self) -> Option<u32> {
        self.shards.filter(|_| self.format_version > 1)
    }

    pub fn omits_curves(&self) -> bool {
        if self.format_version == 1 { self.runs > MANY_RUNS } else { self.omits_curves }
    }

    /// Whether both are of the same runs, stored in the same way.
    pub fn has_runs_of(&self, other: &Self) -> bool {
        self.format_version == other.format_version
            && self.plan == other.plan
            && self.omits_curves == other.omits_curves
    }

    /// `None` if the folder has no whole manifest of ours. A newer format is an error.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE_NAME);
        let bytes = match read_shared(&path) {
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

    pub(super) fn stage(&self, folder: &Path) -> Result<Option<Staged>> {
        let path = folder.join(FILE_NAME);
        let json = serde_json::to_string_pretty(self).map_err(|error| Error::io("write", &path)(error.into()))?;
        Staged::if_changed(&path, Durability::Accepted, json + "\n")
    }
}
