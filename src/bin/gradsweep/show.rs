//! `show` and `report`.

use gradsweep::text::{count, number_text, rounded};
use gradsweep::{Result, RunResult, Split, Sweep};

use crate::args::{Report, Show};
use crate::console::Console;
use crate::output::{blame_stdout, columns, print, quoted};
use crate::ranking::ranking;

const RANKING_ROWS: usize = 30;
const CURVE_ROWS: usize = 10;

pub fn report(args: &Report, console: &Console) -> Result<()> {
    let report = console.watch(|on_event| Sweep::report(&args.dir, args.png, &console.options, on_event))?;
    let figures = count(report.figures, "figure");
    print(&format!("Wrote {}, and {figures} in {}", quoted(&report.page), quoted(&report.figure_folder)))
}

pub fn show(args: &Show, console: &Console) -> Result<()> {
    let sweep = Sweep::open(&args.dir)?;
    console.notices(&sweep.notices());
    let Some(name) = &args.run else { return print(&ranking(&sweep, RANKING_ROWS)) };
    let run = sweep.find(name)?;
    if args.replay {
        let replayed = console.watch(|on_event| run.write_replay(std::io::stdout(), &console.options, on_event));
        return replayed.map_err(blame_stdout);
    }
    let settings = run.settings().abridged().to_string();
    let parts = [outcome_table(run), run.loss_chart()?, curve_table(run)?, settings, run.trace()];
    let paragraphs: Vec<_> = parts.iter().map(|part| part.trim_matches('\n')).filter(|part| !part.is_empty()).collect();
    print(&paragraphs.join("\n\n"))
}

fn outcome_table(run: RunResult) -> String {
    let mut rows = Vec::new();
    let mut add = |name: &str, value: String| rows.push(vec![name.into(), value]);
    add("run", run.id());
    add("config", run.configuration().id());
    if !run.label().is_empty() {
        add("point", run.label());
    }
    add("status", run.status().into());
    add("epochs", run.epochs().to_string());
    add("steps", run.steps().to_string());
    if let Some(epoch) = run.best_epoch() {
        add("best_epoch", epoch.to_string());
    }
    for (score, value) in run.scores() {
        add(&score.to_string(), value.map(number_text).unwrap_or_default());
    }
    columns(rows)
}

/// A few evenly spaced points of the stored curve, with all their scores.
fn curve_table(run: RunResult) -> Result<String> {
    let mut points: usize = 0;
    run.for_each_point(|_, _| points += 1)?;
    if points == 0 {
        return Ok("No curve was stored; --replay prints it.".into());
    }
    let scores: Vec<String> =
        run.scores().filter(|(score, _)| score.split != Split::Test).map(|(score, _)| score.to_string()).collect();
    let mut rows = vec![[&["epoch".into()], &scores[..]].concat()];
    let mut place = 0;
    run.for_each_point(|epoch, values| {
        if place % points.div_ceil(CURVE_ROWS) == 0 || place + 1 == points {
            let mut row = vec![epoch.to_string()];
            row.extend(values[..scores.len()].iter().copied().map(rounded));
            rows.push(row);
        }
        place += 1;
    })?;
    Ok(columns(rows))
}
