//! The work that a plan has left, and how long it should take.

use std::time::Duration;

use super::open::Sweep;
use super::options::{Options, level};
use crate::error::Result;
use crate::plan::{Chains, Plan, Run};
use crate::store::{Folder, Manifest, StoredRuns};
use crate::train::Position;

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
    /// Those of them that go on from a stored state: a checkpoint, or the end of a shorter run.
    pub continued: usize,
    /// How long the runs that are left take on this machine, if only halving stops runs early.
    pub time: Duration,
}

/// What is left of the runs that a plan has so far.
struct Left {
    runs: usize,
    continued: usize,
    /// The runs that wait for no other.
    independent: usize,
    /// In runs of the plan's mean cost.
    work: f64,
}

impl Left {
    fn afresh(plan: &Plan, register_bytes: usize) -> Result<Self> {
        let runs = plan.runs().map(|run| (run, Position::default()));
        Self::new(plan, runs, plan.run_count(), 0, &Chains::afresh(plan)?, register_bytes)
    }

    fn after(stored: &mut StoredRuns, plan: &Plan, register_bytes: usize) -> Result<Self> {
        let mut lacking: Vec<_> =
            (0..plan.run_count() as u32).filter(|&run| stored.outcomes.outcome(run).is_none()).collect();
        let inheritance = stored.find_forerunners(plan, &lacking, u32::MAX)?;
        lacking.retain(|&run| !inheritance.finishes(run));
        let continued = lacking.iter().filter(|run| stored.resumptions.contains_key(run)).count();
        let runs = lacking.iter().map(|&run| plan.run(run));
        let chains = stored.chains(plan, runs.clone(), u32::MAX)?;
        Self::new(
            plan,
            runs.map(|run| (run, stored.start(run.index))),
            lacking.len(),
            continued,
            &chains,
            register_bytes,
        )
    }

    /// `starts` has so many `runs`, of which some are `continued`.
    fn new<'p>(
        plan: &'p Plan,
        starts: impl Iterator<Item = (Run<'p>, Position)>,
        runs: usize,
        continued: usize,
        chains: &Chains,
        register_bytes: usize,
    ) -> Result<Self> {
        if continued == 0 && chains.is_empty() {
            return Ok(Self { runs, continued, independent: runs, work: runs as f64 });
        }
        let followers = (0..plan.run_count() as u32).filter_map(|run| chains.follower(run)).count();
        let work = plan.share_of_work(starts, chains, register_bytes)? * plan.run_count() as f64;
        Ok(Self { runs, continued, independent: runs - followers, work })
    }
}

impl Sweep {
    /// Looks at what `options.out` holds of the whole of `plan`, as `gradsweep plan` does. It writes nothing.
    pub fn estimate(plan: Plan, options: &Options) -> Result<Estimate> {
        let (runs, register_bytes) = (plan.expected_runs() as usize, level()?.register_bytes());
        let configs = plan.config_count() + plan.trials_to_come();
        let seconds = plan.seconds(register_bytes)?;
        let (left, known, is_complete) = match &options.out {
            Some(out) if !options.fresh && Manifest::read(out)?.is_some() => {
                let mut sweep = Self::preview(plan, Folder::at(out))?;
                let left = Left::after(&mut sweep.results.stored, &sweep.results.plan, register_bytes)?;
                (left, sweep.plan().run_count(), sweep.is_complete())
            }
            _ => (Left::afresh(&plan, register_bytes)?, plan.run_count(), false),
        };
        // TPE can run out of configurations before it runs out of trials.
        let to_come = if is_complete { 0 } else { runs.saturating_sub(known) };
        let threads = options.threads().min(left.independent + to_come).max(1);
        let time = Duration::try_from_secs_f64(seconds * (left.work + to_come as f64) / (runs * threads) as f64);
        Ok(Estimate {
            configs,
            runs,
            finished: known - left.runs,
            to_train: left.runs + to_come,
            continued: left.continued,
            time: time.unwrap_or(Duration::from_secs(u32::MAX.into())),
        })
    }
}
