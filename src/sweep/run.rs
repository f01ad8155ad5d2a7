//! Trains what is not finished yet, and writes the results folder.

use std::time::Instant;

use super::open::Sweep;
use super::options::{Options, level};
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::runner::{Event, Runner};
use crate::search::{Trainer, search};
use crate::store::{Findings, Folder, Manifest, Trace, remove_report, trace_event, write_run_folders, write_tables};

impl Sweep {
    /// Trains the runs of `plan` that `options.out` does not hold yet, and calls `on_event` as it goes.
    ///
    /// After an interruption the folder has valid tables of what finished, and running again continues from there.
    pub fn run(plan: Plan, options: &Options, on_event: impl Fn(Event) + Sync) -> Result<Self> {
        let _span = tracing::info_span!("sweep", runs = plan.expected_runs()).entered();
        let started = Instant::now();
        let (level, shards) = (level()?, options.shard.map(|shard| shard.count));
        let manifest = |plan: &Plan| Manifest::new(plan, options.threads(), level, shards);
        let shard =
            options.shard.map(|shard| plan.shards(shard.count).map(|shards| (shards, shard.index))).transpose()?;
        let (folder, scratch, trace) = match &options.out {
            Some(out) => {
                let folder = Folder::claim(out, options.shard)?;
                folder.describe(&plan, &manifest(&plan))?;
                let trace = Trace::open(folder.trace_path())?;
                (folder, None, Some(trace))
            }
            None => {
                let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
                (Folder::at(scratch.path()), Some(scratch), None)
            }
        };
        plan.notices().iter().for_each(|notice| on_event(Event::Notice(notice)));
        let sweep = options.with_runner(&on_event, trace.as_ref(), |runner| {
            let (threads, simd) = (options.threads(), runner.level.name());
            trace_event!(
                runner.trace,
                INFO,
                runs = plan.expected_runs(),
                threads,
                simd,
                shard = options.shard.map(tracing::field::display),
                "planned"
            );
            let journal = folder.journal(options.fresh);
            let mut trainer = Trainer::new(&journal, Some(runner), shard);
            let (plan, stored) = search(plan, &mut trainer)?;
            let finished =
                (0..plan.run_count() as u32).filter(|&run| trainer.is_own(run) && stored.results.ending(run).is_some());
            let trained = finished.clone().filter(|&run| trainer.has_trained(run)).count();
            let reused = finished.count() - trained;
            trace_event!(
                runner.trace,
                INFO,
                trained,
                reused,
                interrupted = trainer.is_interrupted,
                seconds = started.elapsed().as_secs_f64(),
                "trained"
            );
            let mut sweep = Self { findings: Findings::new(plan, stored), folder, trained, reused, _scratch: scratch };
            if let (Some(trace), None) = (&trace, options.shard) {
                trace.flush()?;
                // A search may have come upon more datasets.
                sweep.folder.describe(&sweep.findings.plan, &manifest(&sweep.findings.plan))?;
                sweep.write(runner, !trainer.is_interrupted)?;
                trace_event!(runner.trace, INFO, seconds = started.elapsed().as_secs_f64(), "written");
            }
            sweep.folder.release();
            if trainer.is_interrupted { Err(Error::Interrupted) } else { Ok(sweep) }
        });
        let flushed = trace.map_or(Ok(()), |trace| trace.flush());
        sweep.and_then(|sweep| flushed.map(|()| sweep))
    }

    /// The tables and, if the sweep `is_whole`, what takes longer.
    #[cfg_attr(not(feature = "report"), expect(unused_variables))]
    pub(super) fn write(&self, runner: &Runner, is_whole: bool) -> Result<()> {
        write_tables(&self.folder.path, &self.findings)?;
        if is_whole {
            write_run_folders(&self.folder, &self.findings.plan, &self.findings.stored)?;
        }
        #[cfg(feature = "report")]
        if is_whole && self.findings.plan.experiment.output.report {
            return crate::report::write_report(&self.folder.path, &self.findings, runner, false).map(drop);
        }
        remove_report(&self.folder.path)
    }
}
