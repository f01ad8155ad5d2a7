//! Compares each configuration's means with a committed table.

use std::path::Path;

use super::baseline_file::{Figures, Row, Table, cell_key};
use super::paired::p_value;
use super::verdict::Verdict;
use crate::config::{Baseline, Value};
use crate::error::Result;
use crate::plan::Config;
use crate::rank::{Ending, Results, mean};
use crate::store::{Findings, write_file};
use crate::text::{count, rounded};
use crate::train::{Score, Status};

const REMEDY: &str = "if that is intended, write the baseline with `gradsweep check --update` and commit it";

/// What a baseline holds the mean of.
#[derive(Clone, Copy)]
enum Measure {
    Score(Score),
    /// The passes trained. It comes with `Converged`, so that giving up sooner is no gain.
    Epochs,
    Converged,
}

impl Measure {
    fn name(self) -> String {
        match self {
            Self::Score(score) => score.to_string(),
            Self::Epochs => "epochs".into(),
            Self::Converged => "converged".into(),
        }
    }

    fn of(self, results: &Results, (run, ending): (u32, Ending)) -> f64 {
        match self {
            Self::Score(score) => results.score(run, score),
            Self::Epochs => ending.epochs.into(),
            Self::Converged => f64::from(ending.status == Status::Converged),
        }
    }

    fn badness(self, value: f64) -> f64 {
        match self {
            Self::Score(score) => score.metric.badness(value),
            Self::Epochs => value,
            Self::Converged => -value,
        }
    }
}

pub fn judge(settings: &Baseline, findings: &Findings, updates: bool) -> Result<Verdict> {
    let mut names: Vec<_> = settings.metrics.iter().map(|metric| metric.value.label()).collect();
    if names.is_empty() {
        names.push(findings.plan.objective.to_string());
    }
    let measures = |name: &String| {
        name.parse().map_or(vec![Measure::Epochs, Measure::Converged], |score| vec![Measure::Score(score)])
    };
    let metrics: Vec<_> = names.iter().flat_map(measures).collect();
    let actual = tabulate(findings, &metrics, settings.confidence.is_some());
    let name = format!("baseline {}", settings.path.file_name().unwrap_or_default().display());
    let mut verdict = Verdict {
        name,
        place: settings.origin.to_string(),
        summary: count(actual.rows.len(), "configuration"),
        ..Verdict::default()
    };
    if updates {
        if !Table::may_replace(&settings.path) {
            let message = format!("{} exists and is not a baseline", settings.path.display());
            return Err(settings.origin.error(message, "choose another `path`, or remove that file"));
        }
        write_file(&settings.path, actual.to_csv())?;
        verdict.summary = format!("wrote {} to {}", verdict.summary, settings.path.display());
        return Ok(verdict);
    }
    match Table::read(&settings.path, &actual) {
        Ok(expected) => compare(settings, &metrics, &expected, &actual, &mut verdict),
        Err(cause) => verdict.failures.push(format!("{cause}; {REMEDY}")),
    }
    Ok(verdict)
}

/// A path's folder differs from machine to machine, so it counts only where two names are the same.
fn axis_cell(findings: &Findings, config: Config, axis: usize) -> String {
    let text = config.value(axis).label();
    let is_case = findings.plan.experiment.axes()[axis].name.is_none();
    if is_case || !Path::new(&text).is_absolute() {
        return cell_key(&text, is_case);
    }
    let others: Vec<_> = findings.plan.axis_values(axis).iter().filter_map(Value::as_text).collect();
    let shared = Path::new(&text)
        .ancestors()
        .skip(1)
        .find(|folder| others.iter().all(|other| *other == "none" || Path::new(other).starts_with(folder)));
    cell_key(
        &shared
            .and_then(|folder| Path::new(&text).strip_prefix(folder).ok())
            .unwrap_or(Path::new(&text))
            .to_string_lossy(),
        true,
    )
}

fn tabulate(findings: &Findings, metrics: &[Measure], by_seed: bool) -> Table {
    let (plan, results) = (&findings.plan, &findings.stored.results);
    let row = |config: Config| {
        let summary = findings.summary(config.index);
        let figures = |metric: &Measure| {
            let values: Vec<f64> = summary.endings().map(|ended| metric.of(results, ended)).collect();
            let seeds = config.seeds().iter().zip(values.chunks(config.spec().folds.len())).filter(|_| by_seed);
            Figures {
                mean: mean(values.iter().copied()),
                by_seed: seeds.map(|(seed, folds)| (seed, mean(folds.iter().copied()))).collect(),
            }
        };
        let key = (0..plan.experiment.axes().len()).map(|axis| axis_cell(findings, config, axis)).collect();
        (
            key,
            Row {
                diverged: summary.diverged,
                figures: metrics.iter().map(figures).collect(),
                data: format!("h{:.7}", config.spec().facts.digest),
            },
        )
    };
    Table {
        axes: plan.experiment.axes().iter().map(|axis| axis.label.clone()).collect(),
        are_cases: plan.experiment.axes().iter().map(|axis| axis.name.is_none()).collect(),
        metrics: metrics.iter().map(|metric| metric.name()).collect(),
        rows: plan.configs().map(row).collect(),
    }
}

fn compare(settings: &Baseline, metrics: &[Measure], expected: &Table, actual: &Table, verdict: &mut Verdict) {
    let label = |key: &[String]| match actual
        .axes
        .iter()
        .zip(key)
        .map(|(axis, value)| format!("{axis}={value}"))
        .collect::<Vec<_>>()
    {
        parts if parts.is_empty() => "the configuration".into(),
        parts => parts.join(", "),
    };
    let (mut improved, mut has_other_data) = (0, false);
    for (key, now) in &actual.rows {
        let Some(then) = expected.rows.get(key) else {
            verdict.failures.push(format!("{}: is not in the baseline", label(key)));
            continue;
        };
        has_other_data |= !then.data.is_empty() && then.data != now.data;
        if now.diverged > then.diverged {
            verdict.failures.push(format!(
                "{}: a new divergence: expected {} diverged, actual {}",
                label(key),
                count(then.diverged as usize, "run"),
                now.diverged
            ));
            continue;
        }
        for ((metric, then), now) in metrics.iter().zip(&then.figures).zip(&now.figures) {
            let (name, badness) = (metric.name(), |value| metric.badness(value));
            let (worsening, allowed) = (badness(now.mean) - badness(then.mean), settings.tolerance.around(then.mean));
            improved += usize::from(-worsening > allowed);
            if worsening > allowed {
                let [expected, actual] = [then.mean, now.mean].map(Value::Number);
                let line = format!(
                    "{}: {name} is worse: expected {expected} within {}, actual {actual}, off by {}",
                    label(key),
                    rounded(allowed),
                    rounded(worsening - allowed)
                );
                let pairs = now.by_seed.iter().filter_map(|(seed, now)| {
                    Some(badness(*now) - badness(then.by_seed.iter().find(|then| then.0 == *seed)?.1))
                });
                let differences: Vec<f64> = pairs.collect();
                match settings
                    .confidence
                    .map(|confidence| (1.0 - confidence, p_value(&differences).filter(|_| worsening.is_finite())))
                {
                    Some((level, Some(p))) if p > level => {
                        verdict.notices.push(format!("{line}, which is not significant (p = {})", rounded(p)))
                    }
                    Some((_, Some(p))) => verdict.failures.push(format!("{line} (p = {})", rounded(p))),
                    Some((_, None)) if worsening.is_finite() => verdict
                        .failures
                        .push(format!("{line} (fewer than two seeds pair up, so `confidence` cannot excuse it)")),
                    _ => verdict.failures.push(line),
                }
            }
        }
    }
    let gone = expected.rows.keys().filter(|key| !actual.rows.contains_key(*key));
    verdict.failures.extend(gone.map(|key| format!("{}: is in the baseline, but missing from the sweep", label(key))));
    if has_other_data {
        verdict.notices.push("the data changed since the baseline was written: its content, split or scaling".into());
    }
    if improved > 0 {
        verdict.notices.push(format!(
            "better than the baseline in {}; `gradsweep check --update` would hold the gain",
            count(improved, "value")
        ));
    }
    if !verdict.passed() {
        verdict.notices.push(REMEDY.into());
    }
}
