//! The work that a plan has left, and how long it should take.

use std::time::Duration;

use super::open::Sweep;
use super::options::{Options, level};
use crate::error::Result;
use crate::plan::Plan;
use crate::store::{Folder, Manifest};

/// What [`Sweep::run`] would have to do.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Estimate {
    /// All configurations, with those that TPE has yet to propose.
    pub configs: usize,
    /// All their runs.
    pub runs: usize,
    /// The runs that the folder holds already.
    pub finished: usize,
    /// The runs that are left.
    pub to_train: usize,
    /// How long those take on this machine, if only halving stops runs early.
    pub time: Duration,
}

impl Sweep {
    /// Looks at what `options.out` holds of the whole of `plan`, as `gradsweep plan` does. It writes nothing.
    pub fn estimate(plan: Plan, options: &Options) -> Result<Estimate> {
        let runs = plan.expected_runs() as usize;
        let configs = plan.config_count() + plan.trials_to_come();
        let seconds = plan.seconds(level()?.register_bytes())? / options.threads().min(runs) as f64;
        let (finished, to_train) = match &options.out {
            Some(out) if !options.fresh && Manifest::read(out)?.is_some() => {
                let sweep = Self::preview(plan, Folder::at(out))?;
                // TPE can run out of configurations before it runs out of trials.
                let to_train = if sweep.is_complete() { 0 } else { runs.saturating_sub(sweep.reused) };
                (sweep.reused, to_train)
            }
            _ => (0, runs),
        };
        let time = Duration::try_from_secs_f64(seconds * to_train as f64 / runs as f64);
        Ok(Estimate { configs, runs, finished, to_train, time: time.unwrap_or(Duration::from_secs(u32::MAX.into())) })
    }
}
