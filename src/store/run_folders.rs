//! `runs/<id>/`: a run's own experiment, curve and trace.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use rayon::prelude::*;

use super::atomic::{Durability, remove_file, write_and_close};
use super::curves::CurveTable;
use super::folder::{EXPERIMENT, Folder, TRACE};
use super::paths::FolderPaths;
use super::stored_runs::StoredRuns;
use super::trace::events_of;
use crate::config::{OutputTable, render_settings};
use crate::error::{Error, Result};
use crate::plan::{Plan, Run};
use crate::setting::{FilePath, Name};

const DEFAULT_MOST_RUNS: u64 = 100;
const RUNS: &str = "runs";
const CURVE: &str = "curve.csv";

/// The files are written in place: nothing reads them back, and each `run` writes them again.
pub fn write_run_folders(folder: &Folder, plan: &Plan, stored: &StoredRuns) -> Result<()> {
    let output = &plan.experiment.output;
    if !output.run_folders.unwrap_or(plan.expected_runs() <= DEFAULT_MOST_RUNS) {
        return remove_run_folders(folder);
    }
    let mut seen = HashSet::new();
    let runs: Vec<Run> =
        plan.runs().filter(|run| stored.outcomes.outcome(run.index).is_some() && seen.insert(run.id().0)).collect();
    let events = events_of(&folder.trace_path(), runs.iter().map(|run| run.id()));
    let mut about_curves = Vec::new();
    for key in [OutputTable::curve_points(), OutputTable::record()] {
        about_curves.extend(output.written.node(key).map(|node| (Name::whole(key), node.value.clone())));
    }
    let paths = FolderPaths::new(&folder.path, plan)?;
    let spell = |path: &FilePath| Path::new("../..").join(paths.spell(path)).to_string_lossy().into();
    runs.par_iter().try_for_each(|&run| {
        let id = run.id().to_string();
        let path = folder.path.join(RUNS).join(&id);
        let experiment = render_settings(&[run.settings(), about_curves.clone()].concat(), &spell);
        let write = || {
            std::fs::create_dir_all(&path)?;
            for (name, text) in [(EXPERIMENT, experiment.trim_start()), (TRACE, &events[&id])] {
                write_and_close(File::create(path.join(name))?, Durability::Accepted, |out| {
                    out.write_all(text.as_bytes())
                })?;
            }
            write_and_close(File::create(path.join(CURVE))?, Durability::Accepted, |out| {
                CurveTable::new(plan, [run.config.family()]).write(out, stored, [run])
            })
        };
        write().map_err(Error::io("write in", &path))
    })
}

/// Files that a user has put there stay, with their folders.
pub fn remove_run_folders(folder: &Folder) -> Result<()> {
    let runs = folder.path.join(RUNS);
    let is_id = |name: &str| name.len() == 16 && name.bytes().all(|digit| digit.is_ascii_hexdigit());
    for entry in runs.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_id) && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            for name in [EXPERIMENT, TRACE, CURVE] {
                remove_file(&entry.path().join(name))?;
            }
            let _ = std::fs::remove_dir(entry.path());
        }
    }
    let _ = std::fs::remove_dir(runs);
    Ok(())
}
