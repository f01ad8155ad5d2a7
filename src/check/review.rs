//! Judges the checks on stored results, as far as that takes no noticeable time.

use std::collections::BTreeMap;

use super::expectation::{judge, name};
use super::exponent;
use super::select::select;
use super::verdict::Verdict;
use crate::config::{Check, Quantity};
use crate::error::{Error, Result};
use crate::observe::{Lookups, add_wanted, observe};
use crate::plan::{Chains, Run, Selection};
use crate::runner::{Runner, Wanted};
use crate::store::Results;
use crate::train::{Outcome, Position, Recording, Workload};

/// For all checks together. The seconds are estimated, so that every machine judges the same checks.
const MOST_RUNS: usize = 100_000;
const MOST_REPLAY_SECONDS: f64 = 0.1;

/// What can be said of one check.
pub struct Review {
    pub name: String,
    /// Or why there is none.
    pub verdict: Result<Verdict, String>,
    /// By configuration, the epoch at which each selected run is judged.
    pub epochs: BTreeMap<u32, Vec<u32>>,
}

struct Pending<'a> {
    check: &'a Check,
    runs: Vec<(Run<'a>, Outcome)>,
    /// Why it cannot be judged.
    obstacle: Option<String>,
}

/// One for each of the experiment's checks.
pub fn review(results: &Results, runner: &Runner) -> Result<Vec<Review>> {
    let mut all = select_all(results);
    let mut lookups =
        Lookups::from_curves(results, all.iter().map(|pending| (pending.check.probe(), &pending.runs[..])))?;
    lookups.replayed = runner.replay(&results.plan, &choose_replays(results, &mut all, &lookups))?;
    Ok(all.into_iter().map(|pending| conclude(results, runner, pending, &lookups)).collect())
}

fn select_all(results: &Results) -> Vec<Pending<'_>> {
    let plan = &results.plan;
    let is_finished = results.stored.outcomes.is_complete() && plan.trials_to_come() == 0;
    let (mut all, mut runs_left) = (Vec::new(), MOST_RUNS);
    for (check, selection) in plan.experiment.checks.iter().zip(plan.select_for_checks()) {
        let count = match &selection {
            Selection::All => plan.run_count(),
            Selection::Where { configs, .. } => configs.iter().map(|&index| plan.config(index).runs().len()).sum(),
        };
        if count > runs_left {
            all.push(Pending { check, runs: Vec::new(), obstacle: Some("it is about too many runs".into()) });
            continue;
        }
        runs_left -= count;
        let (runs, fault) = match select(results, check, &selection) {
            Ok(runs) => (runs, None),
            Err(error) => (Vec::new(), Some(cause(error))),
        };
        all.push(Pending {
            check,
            runs,
            obstacle: if is_finished { fault } else { Some("runs are unfinished".into()) },
        });
    }
    all
}

/// In the order of the checks, until the time is spent.
fn choose_replays(results: &Results, all: &mut [Pending], lookups: &Lookups) -> Wanted {
    let (mut wanted, mut seconds_left) = (Wanted::new(), MOST_REPLAY_SECONDS);
    for pending in all.iter_mut().filter(|pending| pending.obstacle.is_none()) {
        let mut lacking = lookups.lacking(pending.check.probe(), &pending.runs);
        lacking.retain(|key, extras| !wanted.get(key).is_some_and(|known| known.includes(*extras)));
        match replay_seconds(results, pending.check, &lacking) {
            Ok(seconds) if seconds <= seconds_left => {
                seconds_left -= seconds;
                add_wanted(&mut wanted, lacking);
            }
            Ok(_) => pending.obstacle = Some("its runs would have to be trained again".into()),
            Err(_) => pending.obstacle = Some("its data files are gone or have changed".into()),
        }
    }
    wanted
}

fn replay_seconds(results: &Results, check: &Check, wanted: &Wanted) -> Result<f64> {
    let end = |&(epoch, run): &(u32, u32)| Some(epoch.min(results.stored.outcomes.outcome(run)?.epochs));
    let until = wanted.keys().filter_map(end).max().unwrap_or(0);
    let runs = wanted.keys().map(|&(_, run)| (results.plan.run(run), Position::default()));
    let groups = results.plan.groups(
        runs,
        &Chains::default(),
        Recording::at_evaluation(check.quantity.extra().into_iter().collect()),
        false,
    )?;
    let bytes = Workload::NOMINAL_REGISTER_BYTES;
    Ok(groups.iter().map(|group| group.seconds_each(bytes, until) * group.runs.len() as f64).sum())
}

fn conclude(
    results: &Results,
    runner: &Runner,
    Pending { check, runs, obstacle }: Pending,
    lookups: &Lookups,
) -> Review {
    let is_of_best_epoch =
        matches!(check.quantity, Quantity::Score(_) | Quantity::Recorded(_)) || check.quantity.is_array();
    let mut epochs = BTreeMap::<u32, Vec<u32>>::new();
    for &(run, stored) in &runs {
        let outcome =
            lookups.get(check.probe(), run, stored).map_or(stored, |measurement| measurement.evaluation.outcome);
        let epoch = outcome.best_epoch().filter(|_| is_of_best_epoch).unwrap_or(outcome.epochs);
        epochs.entry(run.config.index).or_default().push(epoch.min(check.epoch.unwrap_or(u32::MAX)));
    }
    let verdict = match (obstacle, &check.figure) {
        (Some(why), _) => Err(why),
        (None, Some(figure)) => exponent::judge(check, figure, results, runner).map_err(cause),
        (None, None) => {
            observe(results, check.probe(), &runs, lookups).and_then(|observed| judge(check, observed)).map_err(cause)
        }
    };
    Review { name: name(check), verdict, epochs }
}

fn cause(error: Error) -> String {
    if let Error::Invalid(diagnostic) = &error { diagnostic.message().into() } else { error.to_string() }
}
