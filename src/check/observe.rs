//! Finds the values that checks are about.

use std::collections::{BTreeMap, HashMap, HashSet};

use ndarray::Array2;

use crate::config::{Aggregate, Check, Quantity};
use crate::error::Result;
use crate::plan::Run;
use crate::rank::Ending;
use crate::runner::{Replayed, Runner};
use crate::store::Findings;
use crate::train::Status;

/// Numbers in nested lists, each with its indices.
pub type Entries = Vec<(Vec<usize>, f64)>;

pub enum Observed {
    Number(f64),
    Array(Entries),
    /// The run's status says it all.
    Nothing,
}

pub struct Observation<'a> {
    pub run: Run<'a>,
    pub ending: Ending,
    pub value: Observed,
}

/// For each check, its runs. What the tables lack is replayed, once for all checks of one epoch.
pub fn observe_all<'a>(findings: &'a Findings, runner: &Runner) -> Result<Vec<Vec<Observation<'a>>>> {
    let (plan, checks) = (&findings.plan, &findings.plan.experiment.checks);
    let selections = checks.iter().map(|check| select(findings, check)).collect::<Result<Vec<_>>>()?;
    let mut wanted: BTreeMap<u32, BTreeMap<u32, Run>> = BTreeMap::new();
    for (check, runs) in checks.iter().zip(&selections) {
        for &(run, ending) in runs {
            if let Some(until) = replay_epoch(check, ending) {
                wanted.entry(until).or_default().insert(run.index, run);
            }
        }
    }
    let replay = |(until, runs): (u32, BTreeMap<u32, Run>)| {
        Ok((until, runner.replay(plan, &runs.into_values().collect::<Vec<_>>(), until)?))
    };
    let replays: HashMap<_, _> = wanted.into_iter().map(replay).collect::<Result<_>>()?;
    let observe = |check: &Check, (run, ending): (Run<'a>, Ending)| {
        let replayed = replay_epoch(check, ending).and_then(|until| replays[&until].get(&run.index));
        observation(findings, check, run, ending, replayed)
    };
    checks
        .iter()
        .zip(selections)
        .map(|(check, runs)| runs.into_iter().map(|run| observe(check, run)).collect())
        .collect()
}

fn replay_epoch(check: &Check, ending: Ending) -> Option<u32> {
    let earlier = check.epoch.filter(|&epoch| epoch < ending.epochs);
    earlier.or(check.quantity.is_array().then_some(if ending.is_final { u32::MAX } else { ending.epochs }))
}

/// For `best`, the selected runs of the best selected configuration in each group.
fn select<'a>(findings: &'a Findings, check: &'a Check) -> Result<Vec<(Run<'a>, Ending)>> {
    let selected = findings.plan.select(check.selection.as_ref())?;
    let mut runs: Vec<_> = selected.filter_map(|run| Some((run, findings.stored.results.ending(run.index)?))).collect();
    if let Some(rule) = check.selection.as_ref().filter(|_| runs.is_empty()) {
        return Err(rule.selects_nothing());
    }
    if check.of == Aggregate::Best {
        let configs: HashSet<u32> = runs.iter().map(|(run, _)| run.config.index).collect();
        let best = findings
            .groups()
            .filter_map(|group| group.iter().map(|standing| standing.config).find(|config| configs.contains(config)));
        let best: HashSet<u32> = best.collect();
        runs.retain(|(run, _)| best.contains(&run.config.index));
    }
    Ok(runs)
}

fn observation<'a>(
    findings: &Findings,
    check: &Check,
    run: Run<'a>,
    stored: Ending,
    replayed: Option<&Replayed>,
) -> Result<Observation<'a>> {
    let mut ending = replayed.map_or(stored, |(outcome, _)| Ending::of(outcome));
    if ending.status == Status::Pruned && ending.epochs < stored.epochs {
        // It was only looked at early.
        ending.status = Status::Done;
    }
    let parameters = replayed.and_then(|(_, parameters)| parameters.as_deref());
    let recipe = &run.config.spec().recipe;
    let layers = parameters.map(|parameters| recipe.architecture.layers(parameters)).unwrap_or_default();
    let value = match check.quantity {
        _ if ending.status == Status::Diverged => Observed::Nothing,
        Quantity::Status => Observed::Nothing,
        Quantity::Score(score) => Observed::Number(
            replayed
                .map_or_else(|| findings.stored.results.score(run.index, score), |(outcome, _)| outcome.scores[score]),
        ),
        Quantity::Epochs if check.of == Aggregate::Every => Observed::Number(ending.epochs.into()),
        Quantity::Epochs => Observed::Number(ending.epochs_needed(run.config.spec())),
        Quantity::Steps => Observed::Number(ending.steps() as f64),
        Quantity::BestEpoch => Observed::Number(ending.best_epoch().map_or(f64::NAN, f64::from)),
        Quantity::Weights => Observed::Array(
            (0..)
                .zip(&layers)
                .flat_map(|(place, layer)| {
                    layer.weights.indexed_iter().map(move |((input, unit), &weight)| (vec![place, input, unit], weight))
                })
                .collect(),
        ),
        Quantity::Biases => Observed::Array(
            (0..)
                .zip(&layers)
                .flat_map(|(place, layer)| {
                    layer.biases.indexed_iter().map(move |(unit, &bias)| (vec![place, unit], bias))
                })
                .collect(),
        ),
        Quantity::Predictions => {
            let fold = run.data()?;
            let outputs: Array2<f64> = recipe.predict(&layers, &fold, fold.inputs_of(&fold.rows[0]).view());
            Observed::Array(outputs.indexed_iter().map(|((row, output), &value)| (vec![row, output], value)).collect())
        }
    };
    Ok(Observation { run, ending, value })
}
