//! Predictions and weights against the epoch, where `output.record` has stored them.

use super::cast::{Cast, MOST_PANELS, Member, runs_in_line};
use super::checks::{Documented, Pins, documented};
use super::curves::bundles;
use crate::config::Quantity;
use crate::data::TargetValues;
use crate::error::Result;
use crate::plan::Run;
use crate::report::chart::{Axis, Colour, Figure, Legend, Mark, Panel, Scale, Stroke, Symbol};
use crate::report::factor::FEW_LEVELS;
use crate::report::series::{Bundle, Column, epoch_scale};
use crate::report::survey::Survey;
use crate::store::parameter_names;
use crate::text::counted;
use crate::train::Extra;

/// A column of the curve.
struct Strand {
    column: Column,
    name: String,
    target: Option<f64>,
}

struct Subject<'a> {
    noun: &'static str,
    strands: fn(Run) -> Vec<Strand>,
    checks: Vec<Documented<'a>>,
}

pub fn figures(survey: &Survey, cast: &Cast) -> Result<Vec<Figure>> {
    let (recording, mut figures) = (survey.findings.plan.recording, Vec::new());
    if recording.has(Extra::Predictions) {
        let checks = documented(survey, Quantity::Predictions)?;
        figures.push(figure(
            survey,
            cast,
            "Predictions",
            &Subject { noun: "prediction", strands: predictions, checks },
        )?);
    }
    if recording.has(Extra::Weights) {
        let mut checks = documented(survey, Quantity::Weights)?;
        checks.extend(documented(survey, Quantity::Biases)?);
        figures.push(figure(survey, cast, "Weights", &Subject { noun: "weight", strands: weights, checks })?);
    }
    figures.retain(|figure| !figure.panels.is_empty());
    Ok(figures)
}

/// One more than is drawn, if there are more. Without the data files they lack their targets.
fn predictions(run: Run) -> Vec<Strand> {
    let (spec, fold) = (run.config.spec(), run.data().ok());
    let outputs = spec.recipe.architecture.outputs();
    let strand = |place: usize| {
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
        Strand { column: Column::Prediction(place), name, target }
    };
    (0..spec.facts.rows[0] * outputs).take(FEW_LEVELS + 1).map(strand).collect()
}

/// As `predictions`, and named as in `curves.csv`.
fn weights(run: Run) -> Vec<Strand> {
    let parameters = parameter_names(run.config.spec()).enumerate();
    let strand = |(place, name): (usize, Option<String>)| {
        Some(Strand { column: Column::Parameter(place), name: name?, target: None })
    };
    parameters.filter_map(strand).take(FEW_LEVELS + 1).collect()
}

struct Line {
    config: u32,
    stroke: Stroke,
    tip: String,
    target: Option<f64>,
    bundle: Bundle,
}

/// With one strand each, configurations share a panel. With more, each has its own.
fn figure(survey: &Survey, cast: &Cast, title: &str, subject: &Subject) -> Result<Figure> {
    let strands_of = |config| runs_in_line(survey, config).first().map_or_else(Vec::new, |&run| (subject.strands)(run));
    let most_strands = cast.members().map(|member| strands_of(member.config).len()).max().unwrap_or(0);
    let (name, is_shared, is_cut) = (title.to_lowercase(), most_strands == 1, most_strands > FEW_LEVELS);
    let mut figure = if is_shared { cast.figure(&name, title, |_| true) } else { Figure::new(&name, title) };
    let panels: Vec<(String, Vec<&Member>)> = match is_shared {
        true => cast.panels.iter().map(|(title, members)| (title.clone(), members.iter().collect())).collect(),
        false => own_panels(survey, cast, &mut figure.caption),
    };
    for (title, members) in panels {
        let mut lines = Vec::new();
        for &Member { config, stroke, .. } in members {
            let strands: Vec<_> = strands_of(config).into_iter().take(FEW_LEVELS).collect();
            let bundles = bundles(survey, config, &strands.iter().map(|strand| strand.column).collect::<Vec<_>>())?;
            lines.extend(strands.into_iter().zip(bundles).map(|(Strand { name, target, .. }, bundle)| {
                let (stroke, tip) = match is_shared {
                    true => (stroke, survey.label(config, |_| true)),
                    false => (figure.legend.stroke_for(&name), name),
                };
                Line { config, stroke, tip, target, bundle }
            }));
        }
        let checks = if is_cut { &[] } else { &subject.checks[..] };
        let panel = panel(survey, &lines, subject.noun, checks, &mut figure.legend);
        figure.panels.extend(panel.map(|panel| Panel { title, ..panel }));
    }
    figure.caption.extend(is_cut.then(|| format!("The first {FEW_LEVELS} {name}; curves.csv has all.")));
    figure.caption.extend(cast.statistics(survey));
    Ok(figure)
}

fn own_panels<'a>(survey: &Survey, cast: &'a Cast, caption: &mut Vec<String>) -> Vec<(String, Vec<&'a Member>)> {
    let (mut members, count): (Vec<_>, _) = (cast.members().collect(), survey.findings.standings.len());
    if members.len() > MOST_PANELS {
        members.sort_by_key(|member| {
            survey
                .findings
                .standings
                .iter()
                .find(|standing| standing.config == member.config)
                .map(|standing| standing.rank)
        });
        members.truncate(MOST_PANELS);
    }
    caption
        .extend((members.len() < count).then(|| format!("{} of {}.", members.len(), counted(count, "configuration"))));
    members.into_iter().map(|member| (survey.label(member.config, |_| true), vec![member])).collect()
}

fn panel(survey: &Survey, lines: &[Line], noun: &str, checks: &[Documented], legend: &mut Legend) -> Option<Panel> {
    let last = lines.iter().map(|line| line.bundle.last_epoch()).reduce(f64::max).filter(|&last| last > 0.0)?;
    let pins = Pins::on_curves(checks, &lines.iter().map(|line| line.config).collect::<Vec<_>>(), last);
    let (mut marks, mut values): (_, Vec<f64>) = (Vec::new(), pins.values().collect());
    for Line { config, stroke, tip, target, bundle } in lines {
        if let Some(target) = *target {
            let (points, stroke) =
                (vec![[f64::NEG_INFINITY, target], [f64::INFINITY, target]], Stroke::guide(Colour::GREY));
            legend.add(Symbol::Line(stroke), "target");
            marks.insert(0, Mark::Line { points, stroke, tip: format!("target {target}") });
        }
        values.extend(*target);
        if survey.measure.has_blown_up(*config) {
            // It leaves the panel once, instead of flattening the others or striping it.
            let size = bundle.values().take(1).chain(*target).fold(1.0, |size: f64, value| size.max(value.abs()));
            let inside = bundle.median.iter().take_while(|point| point[1].abs() <= 10.0 * size).count();
            values.extend(bundle.median[..inside].iter().map(|point| point[1]));
            let points = bundle.median.iter().take(inside + 1).copied().collect();
            marks.push(Mark::Line { points, stroke: *stroke, tip: tip.clone() });
        } else {
            values.extend(bundle.values());
            marks.extend(bundle.band(stroke.colour).into_iter().chain([bundle.line(*stroke, tip.clone())]));
        }
    }
    marks.extend(pins.marks(legend));
    Some(Panel::new(Axis::new("epoch", epoch_scale(last)), Axis::new(noun, Scale::linear(values)), marks))
}
