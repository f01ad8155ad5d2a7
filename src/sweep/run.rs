//! Trains what is not finished yet, and writes the results folder.

use std::time::Instant;

use super::open::{Sweep, fit_to_folder};
use super::options::{Options, level};
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::runner::{Event, Runner};
use crate::search::{OwnRuns, Trainer, search};
use crate::store::{Described, Folder, Manifest, Trace, remove_report, trace_event, write_run_folders};

/// Of a results folder that outlasts the sweep.
struct Kept {
    manifest: Manifest,
    described: Described,
}

impl Sweep {
    /// Trains the runs of `plan` that `options.out` does not hold yet, and calls `on_event` as it goes.
    ///
    /// After an interruption the folder has valid tables of what finished, and running again continues from there.
    pub fn run(plan: Plan, options: &Options, on_event: impl Fn(Event) + Sync) -> Result<Self> {
        let _span = tracing::info_span!("sweep", runs = plan.expected_runs()).entered();
        let level = level()?;
        if options.shard.is_some() {
            plan.require_shardable()?;
        }
        let Some(out) = &options.out else {
            let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
            let folder = Folder::at(scratch.path());
            let sweep =
                options.with_runner(&on_event, None, |runner| Self::train(plan, folder, None, options, runner))?;
            return Ok(Self { _scratch: Some(scratch), ..sweep });
        };
        let folder = Folder::claim(out, options.shard)?;
        let plan = if options.fresh { plan } else { fit_to_folder(plan, &folder)? };
        let manifest = Manifest::new(&plan, options.threads(), level, options.shard.map(|shard| shard.count));
        let described = match options.shard {
            Some(_) => folder.adopt(&plan, &manifest).map(|()| Described::ThatOfTheRun)?,
            None => folder.prepare(&plan, &manifest)?,
        };
        let kept = Kept { manifest, described };
        let trace = Trace::open(folder.trace_path())?;
        let train = |runner: &Runner| Self::train(plan, folder, Some(&kept), options, runner);
        let sweep = options.with_runner(&on_event, Some(&trace), train);
        let flushed = trace.flush();
        sweep.and_then(|sweep| flushed.map(|()| sweep))
    }

    fn train(plan: Plan, folder: Folder, kept: Option<&Kept>, options: &Options, runner: &Runner) -> Result<Self> {
        let started = Instant::now();
        plan.notices().iter().for_each(|notice| (runner.events)(Event::Notice(notice)));
        let (runs, threads, simd) = (plan.expected_runs(), options.threads(), runner.level.name());
        let shard = options.shard.map(tracing::field::display);
        trace_event!(runner.trace, INFO, runs, threads, simd, shard, "planned");

        let own = match options.shard {
            Some(shard) => OwnRuns::Shard { index: shard.index, shard_of_run: folder.shards(&plan, shard.count) },
            None => OwnRuns::All,
        };
        let journal = folder.journal(options.fresh);
        let describe = |plan: &Plan| match kept {
            Some(Kept { manifest, described: Described::ThatOfTheRun }) => folder.describe(plan, manifest),
            _ => Ok(()),
        };
        let mut trainer = Trainer::new(&journal, runner, own, &describe);
        let (plan, stored) = search(plan, &mut trainer)?;
        let (trained, reused) = trainer.trained_and_reused(&plan, &stored);
        let interrupted = trainer.is_interrupted;
        let seconds = started.elapsed().as_secs_f64();
        trace_event!(runner.trace, INFO, trained, reused, interrupted, seconds, "trained");

        let mut sweep = Self { trained, reused, ..Self::of_stored(plan, stored, folder) };
        if let (Some(kept), Some(trace), None) = (kept, runner.trace, options.shard) {
            // Run folders quote it.
            trace.flush()?;
            sweep.write(&kept.manifest, runner, !interrupted)?;
            trace_event!(runner.trace, INFO, seconds = started.elapsed().as_secs_f64(), "written");
        }
        // Another shard may be about to go on from them.
        if trained > 0 && !interrupted && options.shard.is_none() {
            sweep.folder.journal(false).remove_outdone_states(sweep.plan())?;
        }
        sweep.folder.release();
        if interrupted { Err(Error::Interrupted) } else { Ok(sweep) }
    }

    /// The tables and, if the sweep `is_whole`, what takes longer.
    #[cfg_attr(not(feature = "report"), expect(unused_variables))]
    pub(super) fn write(&self, manifest: &Manifest, runner: &Runner, is_whole: bool) -> Result<()> {
        self.folder.write_tables(&self.results, manifest)?;
        if is_whole {
            write_run_folders(&self.folder, &self.results.plan, &self.results.stored)?;
        }
        #[cfg(feature = "report")]
        if is_whole && self.results.plan.experiment.output.report {
            return crate::report::write_report(&self.folder.path, &self.results, runner, false).map(drop);
        }
        remove_report(&self.folder.path)
    }
}
