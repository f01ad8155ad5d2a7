//! `plan`.

use std::collections::HashSet;
use std::time::Duration;

use indicatif::HumanDuration;

use super::args;
use super::console::{Console, print, quoted, stdout_error};
use super::ranking::{columns, for_each_problem};
use crate::config::{Method, Spec};
use crate::error::Result;
use crate::plan::Plan;
use crate::report::short;
use crate::store::{Folder, Manifest, write_plan};
use crate::sweep::{Sweep, level};
use crate::text::{count, counted, printable};

const MOST_DATASETS: usize = 4;

pub fn plan(args: &args::Plan, console: &Console) -> Result<()> {
    let (plan, out) = (Plan::new(args.overrides.load(&args.file)?)?, args.destination.of(&args.file, false));
    plan.notices().iter().for_each(|notice| console.notice(notice));
    for axis in plan.uneven_axes() {
        console.notice(&format!("the number of updates differs along `{axis}`; to make it equal, set `train.steps` in place of `train.epochs`"));
    }
    if args.csv {
        if plan.experiment.search.method == Method::Tpe {
            console.notice("tpe chooses its later trials from results, so only the first are listed");
        }
        return write_plan(&mut std::io::stdout().lock(), &plan).map_err(stdout_error);
    }
    let mut parts: Vec<String> =
        plan.experiment.document.description.iter().map(|text| printable(text.trim())).collect();
    parts.extend(axes(&plan));
    let mut seen = HashSet::new();
    let datasets: Vec<&Spec> = plan.specs().filter(|spec| seen.insert(&spec.facts.digest)).collect();
    parts.extend(
        datasets
            .iter()
            .take(MOST_DATASETS)
            .enumerate()
            .map(|(place, spec)| dataset(spec, place == 0 || spec.facts.columns != datasets[0].facts.columns)),
    );
    parts.extend(
        (datasets.len() > MOST_DATASETS)
            .then(|| format!("... and {}", count(datasets.len() - MOST_DATASETS, "more dataset"))),
    );
    let (mut totals, runs) = (totals(&plan), plan.expected_runs() as usize);
    let seconds = plan.seconds(level()?.register_bytes()) / console.options.threads().min(runs) as f64;
    let sweep = Manifest::read(&out)?.map(|_| Sweep::read(plan, Folder::at(&out))).transpose()?;
    let finished = sweep.as_ref().map_or(0, Sweep::reused);
    // TPE can run out of configurations before it runs out of trials.
    let is_over = sweep.is_some_and(|sweep| sweep.findings.stored.results.is_complete());
    let to_train = if is_over { 0 } else { runs.saturating_sub(finished) };
    totals += &format!("\nFinished already in {}: {finished}. To train: {to_train}.", quoted(&out));
    let left = Duration::try_from_secs_f64(seconds * to_train as f64 / runs as f64)
        .unwrap_or(Duration::from_secs(u32::MAX.into()));
    let time = if left.as_secs() == 0 { "under a second".into() } else { format!("about {}", HumanDuration(left)) };
    totals +=
        &format!("\nTime estimate: {time} on {}, if no run stops early.", count(console.options.threads(), "thread"));
    parts.push(totals);
    print(&parts.join("\n\n"))
}

fn axes(plan: &Plan) -> Option<String> {
    let row = |(place, axis): (usize, &crate::config::Axis)| {
        let is_drawn = plan.experiment.search.method != Method::Grid;
        let values = plan.axis_values(place);
        let mut shown: Vec<_> = values.iter().take(if values.len() > 8 { 5 } else { 8 }).map(short).collect();
        shown.extend(values.last().filter(|_| values.len() > 8).map(|last| format!("... {}", short(last))));
        let group = plan.experiment.dimensions.iter().find(|group| group.contains(&place) && group[0] != place);
        let zipped = group
            .map_or_else(String::new, |group| format!(" (zipped with {})", plan.experiment.axes()[group[0]].label));
        let size = axis.len().map_or_else(|| "any value".into(), |len| count(len as usize, "value"));
        vec![
            format!("  {}", axis.label),
            size,
            format!("{}{zipped}", if is_drawn { axis.to_toml() } else { shown.join(", ") }),
        ]
    };
    let axes = plan.experiment.axes();
    (!axes.is_empty()).then(|| format!("Axes:\n{}", columns(axes.iter().enumerate().map(row))))
}

fn dataset(spec: &Spec, lists_columns: bool) -> String {
    let facts = &spec.facts;
    let splits = facts
        .rows
        .iter()
        .zip(["training", "validation", "test"])
        .filter(|(rows, _)| **rows > 0)
        .map(|(rows, name)| format!("{rows} {name}"));
    let folds = if facts.folds > 1 { format!(" in the first of {} folds", facts.folds) } else { String::new() };
    let targets = match facts.classes.len() {
        0 => count(facts.targets, "target"),
        classes => format!(
            "{classes} classes ({}{})",
            printable(&facts.classes[..classes.min(10)].join(", ")),
            if classes > 10 { ", ..." } else { "" }
        ),
    };
    let task: &str = facts.task.into();
    let head = format!(
        "Data: {task}, {}, {targets}; {} rows{folds}",
        count(facts.inputs, "input"),
        splits.collect::<Vec<_>>().join(", ")
    );
    let described = facts.columns.iter().map(|(name, role)| vec![format!("  {name}"), role.clone()]);
    if facts.columns.is_empty() || !lists_columns { head } else { format!("{head}\n{}", columns(described)) }
}

fn totals(plan: &Plan) -> String {
    let search = &plan.experiment.search;
    let configs = if plan.expected_runs() > plan.run_count() as u64 { search.trials } else { plan.config_count() };
    let drawn = if search.method == Method::Grid { String::new() } else { format!(" drawn by {}", search.method) };
    let within = for_each_problem(plan);
    let mut text = format!(
        "{}{drawn}, {}, ranked by {}{within}.",
        counted(configs, "configuration"),
        counted(plan.expected_runs() as usize, "run"),
        plan.objective
    );
    if let Some(halving) = search.halving {
        let last = plan.specs().map(Spec::epochs).max().unwrap_or(0);
        let rounds: Vec<_> = halving.rounds(last).map(|epochs| epochs.to_string()).collect();
        text +=
            &format!("\nHalving: the best 1 in {} go on at epochs {}, to {last}.", halving.factor, rounds.join(", "));
    }
    text
}
