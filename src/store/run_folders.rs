//! `runs/<id>/`: a run's own experiment, curve and trace.

use std::collections::HashSet;

use rayon::prelude::*;

use super::{CurveTable, Folder, Stored, events_of};
use crate::config::render_settings;
use crate::error::{Error, Result};
use crate::plan::{Plan, Run};

const DEFAULT_MOST_RUNS: u64 = 100;

/// The files are written in place: nothing reads them back, and each `run` writes them again.
pub fn write_run_folders(folder: &Folder, plan: &Plan, stored: &Stored) -> Result<()> {
    if !plan.experiment.output.run_folders.unwrap_or(plan.expected_runs() <= DEFAULT_MOST_RUNS) {
        return Ok(());
    }
    let mut seen = HashSet::new();
    let runs: Vec<Run> =
        plan.runs().filter(|run| stored.results.ending(run.index).is_some() && seen.insert(run.id().0)).collect();
    let events = events_of(&folder.trace_path(), runs.iter().map(|run| run.id()));
    let output: Vec<_> = plan
        .experiment
        .reading
        .settings()
        .into_iter()
        .filter(|(name, _)| ["output.curve_points", "output.record"].contains(&name.key.name))
        .collect();
    runs.par_iter().try_for_each(|&run| {
        let (id, settings) = (run.id().to_string(), [run.settings()?, output.clone()].concat());
        let path = folder.path.join("runs").join(&id);
        let write = || {
            std::fs::create_dir_all(&path)?;
            std::fs::write(path.join("experiment.toml"), render_settings(&settings).trim_start())?;
            std::fs::write(path.join("trace.jsonl"), &events[&id])?;
            CurveTable::new(plan, [run.config.spec()]).write(
                &mut std::fs::File::create(path.join("curve.csv"))?,
                stored,
                [run],
            )
        };
        write().map_err(Error::io("write in", &path))
    })
}
