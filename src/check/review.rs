//! Judges the checks on stored results, as far as that takes no noticeable time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::expectation::{judge, name};
use super::observe::{Evaluations, is_pooled_anew, observe, replay_epoch, select};
use super::verdict::Verdict;
use crate::config::{Check, Quantity};
use crate::error::{Error, Result};
use crate::plan::{Plan, Run, Selection};
use crate::runner::Runner;
use crate::store::Results;
use crate::train::{Evaluation, Outcome, Position, Score, Scores, Status, Workload};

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

impl Pending<'_> {
    /// The runs that the tables do not answer for, each with the epoch to look at.
    fn beyond_tables(&self) -> impl Iterator<Item = (u32, Run<'_>, Outcome)> {
        self.runs.iter().filter_map(|&(run, outcome)| Some((replay_epoch(self.check, run, outcome)?, run, outcome)))
    }
}

/// One for each of the experiment's checks.
pub fn review(results: &Results, runner: &Runner) -> Result<Vec<Review>> {
    let mut all = select_all(results);
    let mut evaluations = from_curves(results, &all)?;
    let wanted = choose_replays(&results.plan, &mut all, &evaluations);
    evaluations.extend(runner.replay(&results.plan, &wanted)?);
    Ok(all.into_iter().map(|pending| conclude(results, pending, &evaluations)).collect())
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

/// Under patience a run is judged by its best epoch so far, which its curve may lack.
fn from_curves(results: &Results, all: &[Pending]) -> Result<Evaluations> {
    let points = results.plan.recording.points;
    let mut epochs_by_run: BTreeMap<u32, (Outcome, BTreeSet<u32>)> = BTreeMap::new();
    for (epoch, run, outcome) in all.iter().flat_map(Pending::beyond_tables) {
        let is_stored = epoch < outcome.epochs && points.next(epoch, outcome.budget) == epoch;
        if is_stored && !run.config.family().shape.has_patience {
            epochs_by_run.entry(run.index).or_insert((outcome, BTreeSet::new())).1.insert(epoch);
        }
    }
    let (mut evaluations, mut reader) = (HashMap::new(), results.stored.reader());
    for (run, (last, epochs)) in epochs_by_run {
        reader.curve(results.plan.run(run), points, |curve| {
            for (epoch, values) in curve.points().filter(|(epoch, _)| epochs.contains(epoch)) {
                let mut scores = Scores::UNDEFINED;
                curve.columns.scores.iter().zip(values).for_each(|(score, &value)| scores[score] = value);
                let outcome = Outcome { status: Status::Pruned, is_final: false, epochs: epoch, ..last };
                // Only a replay can tell whether the others had diverged by then.
                if scores[Score::TRAIN_LOSS].is_finite() {
                    evaluations.insert((epoch, run), Evaluation { outcome, scores, parameters: None, fold_sums: None });
                }
            }
        })?;
    }
    Ok(evaluations)
}

/// In the order of the checks, until the time is spent.
fn choose_replays(plan: &Plan, all: &mut [Pending], known: &Evaluations) -> BTreeSet<(u32, u32)> {
    let (mut wanted, mut seconds_left) = (BTreeSet::new(), MOST_REPLAY_SECONDS);
    for pending in all.iter_mut().filter(|pending| pending.obstacle.is_none()) {
        let suffices = |evaluation: &Evaluation| match pending.check.quantity {
            Quantity::Score(score) => !evaluation.scores[score].is_nan(),
            quantity => !quantity.is_array(),
        };
        let (mut lacking, mut until) = (Vec::new(), 0);
        for (epoch, run, outcome) in pending.beyond_tables() {
            let key = (epoch, run.index);
            let is_known = known.get(&key).is_some_and(suffices) && !is_pooled_anew(pending.check, run);
            if !is_known && !wanted.contains(&key) {
                lacking.push(key);
                until = until.max(epoch.min(outcome.epochs));
            }
        }
        match replay_seconds(plan, &lacking, until) {
            Ok(seconds) if seconds <= seconds_left => {
                seconds_left -= seconds;
                wanted.extend(lacking);
            }
            Ok(_) => pending.obstacle = Some("its runs would have to be trained again".into()),
            Err(_) => pending.obstacle = Some("its data files are gone or have changed".into()),
        }
    }
    wanted
}

fn replay_seconds(plan: &Plan, runs: &[(u32, u32)], until: u32) -> Result<f64> {
    let groups = plan.groups(runs.iter().map(|&(_, run)| (plan.run(run), Position::default())), false)?;
    let bytes = Workload::NOMINAL_REGISTER_BYTES;
    Ok(groups.iter().map(|group| group.seconds_each(bytes, until) * group.runs.len() as f64).sum())
}

fn conclude(results: &Results, Pending { check, runs, obstacle }: Pending, evaluations: &Evaluations) -> Review {
    let is_of_best_epoch = matches!(check.quantity, Quantity::Score(_)) || check.quantity.is_array();
    let mut epochs = BTreeMap::<u32, Vec<u32>>::new();
    for &(run, stored) in &runs {
        let evaluation = replay_epoch(check, run, stored).and_then(|epoch| evaluations.get(&(epoch, run.index)));
        let outcome = evaluation.map_or(stored, |evaluation| evaluation.outcome);
        let epoch = outcome.best_epoch().filter(|_| is_of_best_epoch).unwrap_or(outcome.epochs);
        epochs.entry(run.config.index).or_default().push(epoch.min(check.epoch.unwrap_or(u32::MAX)));
    }
    let verdict = match obstacle {
        Some(why) => Err(why),
        None => observe(results, check, &runs, evaluations).map(|observed| judge(check, observed)).map_err(cause),
    };
    Review { name: name(check), verdict, epochs }
}

fn cause(error: Error) -> String {
    if let Error::Invalid(diagnostic) = &error { diagnostic.message().into() } else { error.to_string() }
}
