//! Predictions and weights against the epoch, where `output.record` has stored them.

use super::checks::{CheckMarks, PlottedCheck, checks_of};
use super::curves::median_curves;
use super::facets::{Facets, Line, MOST_PANELS, runs_in_line};
use crate::config::Quantity;
use crate::data::{DataSeed, TargetValues};
use crate::error::Result;
use crate::nn::Entry;
use crate::plan::Run;
use crate::report::analysis::Analysis;
use crate::report::chart::{Axis, Colour, Figure, Legend, Mark, Panel, Scale, Stroke, Symbol};
use crate::report::factor::FEW_LEVELS;
use crate::report::series::{Column, MedianCurve, epoch_scale};
use crate::text::counted;
use crate::train::Extra;

/// A column of the curve.
struct RecordedColumn {
    column: Column,
    name: String,
    target: Option<f64>,
}

/// What a figure is of.
struct Subject<'a> {
    title: &'static str,
    noun: &'static str,
    columns: fn(Run) -> Vec<RecordedColumn>,
    checks: Vec<PlottedCheck<'a>>,
}

pub fn figures(analysis: &Analysis, facets: &Facets) -> Result<Vec<Figure>> {
    let recording = analysis.results.plan.recording;
    let mut figures = Vec::new();
    if recording.has(Extra::Predictions) {
        let checks = checks_of(analysis, Quantity::Predictions);
        let subject = Subject { title: "Predictions", noun: "prediction", columns: predictions, checks };
        let mut figure = figure(analysis, facets, &subject)?;
        if facets
            .lines()
            .flat_map(|line| analysis.results.plan.config(line.config).runs().next())
            .any(has_rows_of_its_own)
        {
            figure
                .caption
                .push("Runs train on different rows, so a row's number stands for another row in each.".into());
        }
        figures.push(figure);
    }
    if recording.has(Extra::Weights) {
        let mut checks = checks_of(analysis, Quantity::Weights);
        checks.extend(checks_of(analysis, Quantity::Biases));
        let subject = Subject { title: "Weights", noun: "weight", columns: weights, checks };
        figures.push(figure(analysis, facets, &subject)?);
    }
    figures.retain(|figure| !figure.panels.is_empty());
    Ok(figures)
}

/// Whether the other runs of its configuration train on other rows.
fn has_rows_of_its_own(run: Run) -> bool {
    let follows_seed = run.config.spec().is_ok_and(|spec| spec.data.seed == DataSeed::Run);
    run.config.family().shape.folds.len() > 1 || follows_seed && run.config.seeds().count() > 1
}

/// One more than is drawn, if there are more. They have targets if the data is there, and the same for all runs.
fn predictions(run: Run) -> Vec<RecordedColumn> {
    let (family, fold) = (run.config.family(), run.data().ok().filter(|_| !has_rows_of_its_own(run)));
    let outputs = family.shape.architecture.outputs();
    let column = |place: usize| {
        let (row, output) = (place / outputs, place % outputs);
        let target = fold.as_ref().and_then(|fold| {
            let row = *fold.rows[0].get(row)? as usize;
            Some(match fold.targets() {
                TargetValues::Numbers(targets) => targets[[row, output]],
                TargetValues::Classes { of_row: classes, .. } => {
                    f64::from(classes[row] as usize == if outputs == 1 { 1 } else { output })
                }
            })
        });
        let name = if outputs == 1 { format!("row {row}") } else { format!("row {row}, output {output}") };
        RecordedColumn { column: Column::Prediction(place), name, target }
    };
    (0..family.facts.rows[0] * outputs).take(FEW_LEVELS + 1).map(column).collect()
}

/// As `predictions`, and named as in `curves.csv`.
fn weights(run: Run) -> Vec<RecordedColumn> {
    let parameters = run.config.family().shape.architecture.entries().enumerate();
    let column = |(place, entry): (usize, Option<Entry>)| {
        Some(RecordedColumn { column: Column::Parameter(place), name: entry?.to_string(), target: None })
    };
    parameters.filter_map(column).take(FEW_LEVELS + 1).collect()
}

struct Trajectory {
    config: u32,
    stroke: Stroke,
    tip: String,
    target: Option<f64>,
    curve: MedianCurve,
}

/// With one column each, configurations share a panel. With more, each has its own.
fn figure(analysis: &Analysis, facets: &Facets, subject: &Subject) -> Result<Figure> {
    let columns_of =
        |config| runs_in_line(analysis, config).first().map_or_else(Vec::new, |&run| (subject.columns)(run));
    let most_columns = facets.lines().map(|line| columns_of(line.config).len()).max().unwrap_or(0);
    let is_shared = most_columns == 1;
    let is_cut = most_columns > FEW_LEVELS;
    let name = subject.title.to_lowercase();
    let mut figure =
        if is_shared { facets.figure(&name, subject.title, |_| true) } else { Figure::new(&name, subject.title) };
    let panels: Vec<(String, Vec<&Line>)> = if is_shared {
        facets.panels.iter().map(|facet| (facet.title.clone(), facet.lines.iter().collect())).collect()
    } else {
        own_panels(analysis, facets, &mut figure.caption)
    };
    for (title, lines) in panels {
        let mut trajectories = Vec::new();
        for &Line { config, stroke, .. } in lines {
            let columns: Vec<_> = columns_of(config).into_iter().take(FEW_LEVELS).collect();
            let curves =
                median_curves(analysis, config, &columns.iter().map(|column| column.column).collect::<Vec<_>>())?;
            for (RecordedColumn { name, target, .. }, curve) in columns.into_iter().zip(curves) {
                trajectories.push(if is_shared {
                    Trajectory { config, stroke, tip: analysis.label(config, |_| true), target, curve }
                } else {
                    Trajectory { config, stroke: figure.legend.stroke_for(&name), tip: name, target, curve }
                });
            }
        }
        let checks = if is_cut { &[] } else { &subject.checks[..] };
        let panel = panel(analysis, &trajectories, subject.noun, checks, &mut figure.legend);
        figure.panels.extend(panel.map(|panel| Panel { title, ..panel }));
    }
    if is_cut {
        figure.caption.push(format!("The first {FEW_LEVELS} {name}; curves.csv has all."));
    }
    figure.caption.extend(facets.statistics(analysis));
    Ok(figure)
}

fn own_panels<'a>(analysis: &Analysis, facets: &'a Facets, caption: &mut Vec<String>) -> Vec<(String, Vec<&'a Line>)> {
    let standings = &analysis.results.standings;
    let mut lines: Vec<_> = facets.lines().collect();
    if lines.len() > MOST_PANELS {
        let rank_of = |config| standings.iter().find(|standing| standing.config == config).map(|found| found.rank);
        lines.sort_by_key(|line| rank_of(line.config));
        lines.truncate(MOST_PANELS);
    }
    if lines.len() < standings.len() {
        caption.push(format!("{} of {}.", lines.len(), counted(standings.len(), "configuration")));
    }
    lines.into_iter().map(|line| (analysis.label(line.config, |_| true), vec![line])).collect()
}

fn panel(
    analysis: &Analysis,
    trajectories: &[Trajectory],
    noun: &str,
    checks: &[PlottedCheck],
    legend: &mut Legend,
) -> Option<Panel> {
    let last = trajectories.iter().map(|trajectory| trajectory.curve.last_epoch()).fold(0.0, f64::max);
    if last == 0.0 {
        return None;
    }
    let configs: Vec<_> = trajectories.iter().map(|trajectory| trajectory.config).collect();
    let check_marks = CheckMarks::on_curves(checks, &configs);
    let last = check_marks.epochs().fold(last, f64::max);
    let mut marks = Vec::new();
    let mut values: Vec<f64> = check_marks.values().collect();
    for Trajectory { config, stroke, tip, target, curve } in trajectories {
        if let Some(target) = *target {
            let points = vec![[f64::NEG_INFINITY, target], [f64::INFINITY, target]];
            let stroke = Stroke::guide(Colour::GREY);
            legend.add(Symbol::Line(stroke), "target");
            marks.insert(0, Mark::guide(points, stroke, format!("target {target}")));
        }
        values.extend(*target);
        if analysis.measure.has_blown_up(*config) {
            // It leaves the panel once, instead of flattening the others or striping it.
            let size = curve.values().take(1).chain(*target).fold(1.0, |size: f64, value| size.max(value.abs()));
            let inside = curve.median.iter().take_while(|point| point[1].abs() <= 10.0 * size).count();
            values.extend(curve.median[..inside].iter().map(|point| point[1]));
            marks.push(curve.line_through(inside + 1, *stroke, tip.clone()));
        } else {
            values.extend(curve.values());
            marks.extend(curve.band(stroke.colour));
            marks.push(curve.line(*stroke, tip.clone()));
        }
    }
    marks.extend(check_marks.marks(legend));
    Some(Panel::new(Axis::new("epoch", epoch_scale(last)), Axis::new(noun, Scale::linear(values)), marks))
}
