//! `plan`.

use std::ops::RangeInclusive;

use gradsweep::text::{count, counted, printable, rounded};
use gradsweep::{AxisSummary, DataSummary, Method, Options, Plan, Result, Split, Sweep};
use indicatif::HumanDuration;

use crate::args;
use crate::console::Console;
use crate::output::{columns, print, quoted, stdout_error};
use crate::ranking::for_each_group;

const MOST_DATASETS: usize = 4;
const MOST_CLASSES: usize = 10;
/// Of an axis with more values, only the first few and the last are shown.
const MOST_VALUES: usize = 8;
const FIRST_VALUES: usize = 5;

pub fn plan(args: &args::Plan, console: &Console) -> Result<()> {
    let plan = Plan::new(args.overrides.load(&args.file)?)?;
    console.notices(plan.notices());
    for axis in plan.uneven_axes() {
        console.notice(&format!("the number of updates differs along `{axis}`; to make it equal, set `train.steps` in place of `train.epochs`"));
    }
    if args.csv {
        if plan.method() == Method::Tpe {
            console.notice("tpe chooses its later trials from results, so only the first are listed");
        }
        return plan.write_csv(std::io::stdout().lock()).map_err(stdout_error);
    }
    let mut paragraphs = Vec::new();
    if let Some(description) = plan.experiment().description() {
        paragraphs.push(printable(description.trim()));
    }
    if plan.axes().len() > 0 {
        paragraphs.push(format!("Axes:\n{}", columns(plan.axes().map(|axis| axis_row(axis, plan.method())))));
    }
    let computed = plan.computed();
    if !computed.is_empty() {
        paragraphs.push(format!("From formulas:\n{}", columns(computed.into_iter().map(computed_row))));
    }
    paragraphs.extend(datasets(&plan));
    paragraphs.push(totals(plan, args, console)?);
    print(&paragraphs.join("\n\n"))
}

fn axis_row(axis: AxisSummary, method: Method) -> Vec<String> {
    let size = axis.value_count().map_or_else(|| "any value".into(), |values| count(values as usize, "value"));
    let mut values = if method == Method::Grid { some_values(axis) } else { axis.to_toml() };
    if let Some(first) = axis.zipped_with() {
        values += &format!(" (zipped with {first})");
    }
    vec![format!("  {}", axis.name()), size, values]
}

fn computed_row((name, range): (String, RangeInclusive<f64>)) -> Vec<String> {
    let short =
        |number: f64| if number.fract() == 0.0 && number.abs() < 1e15 { number.to_string() } else { rounded(number) };
    let (least, greatest) = (short(*range.start()), short(*range.end()));
    vec![format!("  {name}"), if least == greatest { least } else { format!("{least} to {greatest}") }]
}

fn some_values(axis: AxisSummary) -> String {
    let first = |count: usize| axis.values().take(count).map(|value| value.short()).collect::<Vec<_>>().join(", ");
    match axis.values().next_back() {
        Some(last) if axis.values().len() > MOST_VALUES => format!("{}, ... {}", first(FIRST_VALUES), last.short()),
        _ => first(MOST_VALUES),
    }
}

fn datasets(plan: &Plan) -> Vec<String> {
    let all: Vec<DataSummary> = plan.datasets().collect();
    let mut paragraphs = Vec::new();
    for (place, data) in all.iter().enumerate().take(MOST_DATASETS) {
        let mut text = headline(data);
        let are_columns_new = place == 0 || data.columns() != all[0].columns();
        if are_columns_new && !data.columns().is_empty() {
            let rows = data.columns().iter().map(|(name, role)| vec![format!("  {name}"), role.clone()]);
            text += &format!("\n{}", columns(rows));
        }
        paragraphs.push(text);
    }
    if all.len() > MOST_DATASETS {
        paragraphs.push(format!("... and {}", count(all.len() - MOST_DATASETS, "more dataset")));
    }
    paragraphs
}

fn headline(data: &DataSummary) -> String {
    let targets = match data.classes().len() {
        0 => count(data.targets(), "target"),
        classes => {
            let names = printable(&data.classes()[..classes.min(MOST_CLASSES)].join(", "));
            format!("{classes} classes ({names}{})", if classes > MOST_CLASSES { ", ..." } else { "" })
        }
    };
    let mut splits = Vec::new();
    let (stream, training) = if data.is_stream() { ("a stream, measured on ", "sample") } else { ("", "training") };
    for (split, name) in [(Split::Train, training), (Split::Val, "validation"), (Split::Test, "test")] {
        if data.rows(split) > 0 {
            splits.push(format!("{} {name}", data.rows(split)));
        }
    }
    let folds = if data.folds() > 1 { format!(" in the first of {} folds", data.folds()) } else { String::new() };
    format!(
        "Data: {}, {}, {targets}; {stream}{} rows{folds}",
        data.task(),
        count(data.inputs(), "input"),
        splits.join(", ")
    )
}

fn totals(plan: Plan, args: &args::Plan, console: &Console) -> Result<String> {
    let drawn = if plan.method() == Method::Grid { String::new() } else { format!(" drawn by {}", plan.method()) };
    let mut ranked = format!("ranked by {}{}.", plan.objective(), for_each_group(&plan));
    if let Some(factor) = plan.halving_factor() {
        let rounds = plan.halving_rounds().iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        ranked += &format!("\nHalving: the best 1 in {factor} go on at epochs {rounds}, to {}.", plan.most_epochs());
    }
    let out = args.destination.of(&args.file, false);
    let estimate = Sweep::estimate(plan, &Options { out: Some(out.clone()), ..console.options.clone() })?;
    let time = match estimate.time.as_secs() {
        0 => "under a second".into(),
        _ => format!("about {}", HumanDuration(estimate.time)),
    };
    let to_train = match estimate.continued {
        0 => estimate.to_train.to_string(),
        continued => format!("{}, with {continued} continued from a stored state", estimate.to_train),
    };
    let lines = [
        format!("{}{drawn}, {}, {ranked}", counted(estimate.configs, "configuration"), counted(estimate.runs, "run")),
        format!("Finished already in {}: {}. To train: {to_train}.", quoted(&out), estimate.finished),
        format!("Time estimate: {time} on {}, if no run stops early.", count(console.options.threads(), "thread")),
    ];
    Ok(lines.join("\n"))
}
