//! Finds the values that checks are about.

use std::collections::{BTreeSet, HashSet};

use crate::config::{Aggregate, Check, Quantity};
use crate::error::Result;
use crate::nn::{Architecture, BIAS, Form, WEIGHT};
use crate::plan::{Run, Selection};
use crate::runner::Runner;
use crate::store::Findings;
use crate::train::{Evaluation, Outcome, Status};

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
    pub ending: Outcome,
    pub value: Observed,
}

/// For each check, its runs. What the tables lack is replayed, in one pass for all checks.
pub fn observe_all<'a>(findings: &'a Findings, runner: &Runner) -> Result<Vec<Vec<Observation<'a>>>> {
    let checks = &findings.plan.experiment.checks;
    let selections = checks
        .iter()
        .zip(findings.plan.select_for_checks())
        .map(|(check, selection)| select(findings, check, &selection))
        .collect::<Result<Vec<_>>>()?;
    let mut wanted = BTreeSet::new();
    for (check, runs) in checks.iter().zip(&selections) {
        for &(run, ending) in runs {
            if let Some(epoch) = replay_epoch(check, ending) {
                wanted.insert((epoch, run.index));
            }
        }
    }
    let replays = runner.replay(&findings.plan, &wanted)?;
    let mut observations = Vec::new();
    for (check, runs) in checks.iter().zip(selections) {
        let observe = |(run, ending): (Run<'a>, Outcome)| {
            let replayed = replay_epoch(check, ending).and_then(|epoch| replays.get(&(epoch, run.index)));
            observation(findings, check, run, ending, replayed)
        };
        observations.push(runs.into_iter().map(observe).collect::<Result<_>>()?);
    }
    Ok(observations)
}

fn replay_epoch(check: &Check, ending: Outcome) -> Option<u32> {
    let earlier = check.epoch.filter(|&epoch| epoch < ending.epochs);
    earlier.or(check.quantity.is_array().then_some(if ending.is_final { u32::MAX } else { ending.epochs }))
}

/// For `best`, the selected runs of the best selected configuration in each group.
fn select<'a>(findings: &'a Findings, check: &Check, selection: &Selection) -> Result<Vec<(Run<'a>, Outcome)>> {
    let selected = selection.runs(&findings.plan);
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
    stored: Outcome,
    replayed: Option<&Evaluation>,
) -> Result<Observation<'a>> {
    let mut ending = replayed.map_or(stored, |evaluation| evaluation.outcome);
    if ending.status == Status::Pruned && ending.epochs < stored.epochs {
        // It was only looked at early.
        ending.status = Status::Done;
    }
    let spec = run.config.spec()?;
    let parameters = || replayed.and_then(|evaluation| evaluation.parameters.as_deref()).expect("arrays are replayed");
    let value = match check.quantity {
        _ if ending.has_diverged() => Observed::Nothing,
        Quantity::Status => Observed::Nothing,
        Quantity::Score(score) => Observed::Number(match replayed {
            Some(evaluation) => evaluation.scores[score],
            None => findings.stored.results.score(run.index, score),
        }),
        Quantity::Epochs if check.of == Aggregate::Every => Observed::Number(ending.epochs.into()),
        Quantity::Epochs => Observed::Number(ending.epochs_needed(run.config.family().stops_at_loss())),
        Quantity::Steps => Observed::Number(ending.steps() as f64),
        Quantity::BestEpoch => Observed::Number(ending.best_epoch().map_or(f64::NAN, f64::from)),
        Quantity::Weights => Observed::Array(entries_named(WEIGHT, &spec.recipe.architecture, parameters())),
        Quantity::Biases => Observed::Array(entries_named(BIAS, &spec.recipe.architecture, parameters())),
        Quantity::Predictions => {
            let fold = run.data()?;
            let outputs = spec.recipe.predict(parameters(), &fold, fold.inputs_of(&fold.rows[0]).view());
            Observed::Array(outputs.indexed_iter().map(|((row, output), &value)| (vec![row, output], value)).collect())
        }
    };
    Ok(Observation { run, ending, value })
}

/// Every layer's parameter of that name.
fn entries_named(name: &str, architecture: &Architecture, parameters: &[f64]) -> Entries {
    let mut entries = Vec::new();
    for (parameter, values) in architecture.split(parameters).filter(|(parameter, _)| parameter.name == name) {
        for ((input, unit), &value) in values.indexed_iter() {
            let indices = match parameter.form {
                Form::Matrix => vec![parameter.place.number, input, unit],
                Form::Vector => vec![parameter.place.number, unit],
            };
            entries.push((indices, value));
        }
    }
    entries
}
