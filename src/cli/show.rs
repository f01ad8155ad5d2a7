//! `show`.

use std::io::Write;

use super::args::Show;
use super::console::{Console, print, stdout_error};
use super::ranking::{columns, ranking};
use crate::config::render_settings;
use crate::error::Result;
use crate::plan::Run;
use crate::rank::Ending;
use crate::report::terminal_curve;
use crate::store::{Cells, CurveTable, events_of, number_text};
use crate::sweep::Sweep;
use crate::text::rounded;
use crate::train::{CurvePoints, Recording};

const RANKING_ROWS: usize = 30;
const CURVE_ROWS: usize = 10;

pub fn show(args: &Show, console: &Console) -> Result<()> {
    let sweep = Sweep::open(&args.dir)?;
    sweep.findings.stored.notices().iter().for_each(|notice| console.notice(notice));
    let Some(name) = &args.run else { return print(&ranking(&sweep.findings, RANKING_ROWS)) };
    let (run, ending) = sweep.find(name)?;
    if !args.replay {
        return print(&describe(&sweep, run, ending)?);
    }
    let (index, plan) = (run.index, sweep.findings.plan);
    let recording = Recording { points: CurvePoints::All, ..plan.recording };
    let plan = plan.with_recording(recording);
    let (run, mut out) = (plan.run(index), std::io::stdout());
    let table = CurveTable::new(&plan, [run.config.spec()]);
    run.data()?;
    out.write_all(&table.header().0).map_err(stdout_error)?;
    console.with_runner(|runner| {
        runner.replay_curve(&plan, index, ending.epochs, |curve| {
            let mut cells = Cells::default();
            table.rows(&mut cells, run, curve);
            out.write_all(&cells.0).map_err(stdout_error)
        })
    })
}

fn describe(sweep: &Sweep, run: Run, ending: Ending) -> Result<String> {
    let results = &sweep.findings.stored.results;
    let mut facts = vec![("run".to_string(), run.id().to_string()), ("config".into(), run.config.id().to_string())];
    facts.extend(Some(run.label()).filter(|label| !label.is_empty()).map(|label| ("point".into(), label)));
    facts.extend([
        ("status".into(), ending.status.to_string()),
        ("epochs".into(), ending.epochs.to_string()),
        ("steps".into(), ending.steps().to_string()),
    ]);
    facts.extend(ending.best_epoch().map(|epoch| ("best_epoch".into(), epoch.to_string())));
    facts.extend(
        run.config
            .spec()
            .scores()
            .iter()
            .map(|score| (score.to_string(), number_text(results.score(run.index, score)))),
    );
    let mut settings = run.settings()?;
    for (_, value) in
        settings.iter_mut().filter(|(_, value)| value.as_list().is_some() && value.to_string().len() > 200)
    {
        *value = crate::config::Value::text(&value.brief());
    }
    let events = events_of(&sweep.folder.trace_path(), [run.id()]).into_values().collect::<String>();
    let parts = [
        columns(facts.into_iter().map(|(name, value)| vec![name, value])),
        terminal_curve(&sweep.findings, run)?,
        curve_table(sweep, run)?,
        render_settings(&settings),
        events,
    ];
    Ok(parts
        .iter()
        .map(|part| part.trim_matches('\n'))
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n"))
}

/// A few evenly spaced points of the stored curve, with all their scores.
fn curve_table(sweep: &Sweep, run: Run) -> Result<String> {
    let (mut reader, points, mut stored) = (sweep.findings.stored.reader(), sweep.findings.plan.recording.points, 0);
    reader.curve(run, points, |curve| stored += curve.epochs.len())?;
    if stored == 0 {
        return Ok("No curve was stored; --replay prints it.".into());
    }
    let scores = run.config.spec().scores().without_test();
    let mut rows =
        vec![["epoch".to_string()].into_iter().chain(scores.iter().map(|score| score.to_string())).collect()];
    let mut places = 0..stored;
    reader.curve(run, points, |curve| {
        for ((epoch, point), place) in curve.points().zip(&mut places) {
            if place % stored.div_ceil(CURVE_ROWS) == 0 || place + 1 == stored {
                let values = point[..scores.count()].iter().copied().map(rounded);
                rows.push([epoch.to_string()].into_iter().chain(values).collect());
            }
        }
    })?;
    Ok(columns(rows))
}
