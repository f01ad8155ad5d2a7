//! How to run a sweep, as opposed to what it is.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::error::{Error, Result};
use crate::math::Level;
use crate::memory;
use crate::plan::Shard;
use crate::runner::{Event, Runner};
use crate::store::{Trace, TracingContext};

const CHECKPOINT_SECONDS: f64 = 20.0;
const KEEP_SECONDS: f64 = 1.0;
const MAX_JOBS: usize = 4096;

/// None of these changes a result.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The results folder. With `None`, nothing is kept and everything is trained.
    pub out: Option<PathBuf>,
    /// Threads. With `None`, those that Slurm has granted, or else all.
    pub jobs: Option<usize>,
    /// Train finished runs again too.
    pub fresh: bool,
    /// Train only this part of the sweep, and leave the tables to a merge.
    pub shard: Option<Shard>,
    /// Set it from any thread to stop soon, with [`Error::Interrupted`].
    pub interrupt: Arc<AtomicBool>,
}

fn from_environment<T: std::str::FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok()?.parse().ok()
}

fn seconds_from_environment(name: &str, default: f64) -> Result<f64> {
    let Some(text) = std::env::var(name).ok().filter(|text| !text.is_empty()) else { return Ok(default) };
    let refuse = || Error::invalid(format!("{name} is `{text}`"), "give a number of seconds, such as 0.5, or `inf`");
    text.trim().parse().ok().filter(|seconds| *seconds >= 0.0).ok_or_else(refuse)
}

impl Options {
    /// How many threads [`jobs`](Self::jobs) comes to. They are fewer where `ulimit` has no room for them.
    pub fn threads(&self) -> usize {
        let granted = || ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"].into_iter().find_map(from_environment);
        self.jobs
            .or_else(granted)
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
            .min(memory::most_threads())
            .clamp(1, MAX_JOBS)
    }

    /// Calls `work` on a pool of the right size.
    pub(crate) fn with_runner<R: Send>(
        &self,
        events: &(dyn Fn(Event) + Sync),
        trace: Option<&Trace>,
        work: impl FnOnce(&Runner) -> Result<R> + Send,
    ) -> Result<R> {
        let checkpoint_seconds = seconds_from_environment("GRADSWEEP_CHECKPOINT_SECONDS", CHECKPOINT_SECONDS)?;
        let keep_seconds = match self.out {
            Some(_) => seconds_from_environment("GRADSWEEP_KEEP_SECONDS", KEEP_SECONDS)?,
            None => f64::INFINITY,
        };
        let runner =
            Runner { level: level()?, interrupt: &self.interrupt, events, trace, checkpoint_seconds, keep_seconds };
        let context = TracingContext::current();
        let work = || context.enter(|| work(&runner));
        if self.threads() == rayon::current_num_threads() {
            return rayon::scope(|_| work());
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads()).build();
        pool.map_err(|error| Error::Unfinished(format!("cannot start {} threads: {error}", self.threads())))?
            .install(work)
    }
}

pub fn level() -> Result<Level> {
    Level::from_environment().map_err(|message| Error::invalid(message, "unset it to use the best"))
}
