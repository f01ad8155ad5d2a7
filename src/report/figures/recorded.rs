//! Predictions and weights against the epoch, where `output.record` has stored them.

use super::cast::{Cast, MOST_PANELS, Member, runs_in_line};
use super::checks::{Documented, Pins, documented};
use super::curves::bundles;
use crate::config::Quantity;
use crate::data::Targets;
use crate::error::Result;
use crate::plan::Run;
use crate::report::chart::{Axis, Colour, Figure, Legend, Mark, Panel, Scale, Stroke, Symbol};
use crate::report::factor::FEW_LEVELS;
use crate::report::series::{Bundle, Column, epoch_scale};
use crate::report::survey::Survey;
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
                Targets::Numbers(targets) => targets[[row, output]],
                Targets::Classes(classes) => f64::from(classes[row] as usize == if outputs == 1 { 1 } else { output }),
            })
        });
        let name = if outputs == 1 { format!("row {row}") } else { format!("row {row}, output {output}") };
        Strand { column: Column::Prediction(place), name, target }
    };
    (0..spec.facts.rows[0] * outputs).take(FEW_LEVELS + 1).map(strand).collect()
}

/// As `predictions`, and named as in `curves.csv`.
fn weights(run: Run) -> Vec<Strand> {
    let parameters = crate::store::parameter_names(run.config.spec()).enumerate();
    let strand = |(place, name): (usize, Option<String>)| {
        Some(Strand { column: Column::Parameter(place), name: name?, target: None })
    };
    parameters.filter_map(strand).take(FEW_LEVELS + 1).collect()
}

/// Some lines in a panel, each with its stroke, its name and its target.
struct Scene {
    title: String,
    configs: Vec<u32>,
    lines: Vec<(Stroke, Strand, Bundle)>,
}

/// With one strand each, configurations share a panel. With more, each has its own.
fn figure(survey: &Survey, cast: &Cast, title: &str, subject: &Subject) -> Result<Figure> {
    let strands_of = |member: &Member| {
        runs_in_line(survey, member.config).first().map_or_else(Vec::new, |&run| (subject.strands)(run))
    };
    let most_strands = cast.members().map(|member| strands_of(member).len()).max().unwrap_or(0);
    let name = title.to_lowercase();
    let (mut figure, casts): (_, Vec<(String, Vec<&Member>)>) = if most_strands == 1 {
        let panels = cast.panels.iter().map(|(title, members)| (title.clone(), members.iter().collect()));
        (cast.figure(&name, title, |_| true), panels.collect())
    } else {
        let mut members: Vec<_> = cast.members().collect();
        members.sort_by_key(|member| !survey.winners.contains(&member.config) && cast.members().count() > MOST_PANELS);
        let panels =
            members.into_iter().take(MOST_PANELS).map(|member| (survey.label(member.config, |_| true), vec![member]));
        (Figure::new(&name, title), panels.collect())
    };
    for (title, members) in casts {
        let mut scene =
            Scene { title, configs: members.iter().map(|member| member.config).collect(), lines: Vec::new() };
        for member in members {
            let strands: Vec<_> = strands_of(member).into_iter().take(FEW_LEVELS).collect();
            let bundles =
                bundles(survey, member.config, &strands.iter().map(|strand| strand.column).collect::<Vec<_>>())?;
            for (mut strand, bundle) in strands.into_iter().zip(bundles) {
                let stroke = if most_strands == 1 { member.stroke } else { figure.legend.stroke_for(&strand.name) };
                strand.name = if most_strands == 1 { survey.label(member.config, |_| true) } else { strand.name };
                scene.lines.push((stroke, strand, bundle));
            }
        }
        figure.panels.extend(scene.panel(subject, &mut figure.legend));
    }
    let count = survey.findings.standings.len();
    if most_strands > 1 && count > MOST_PANELS {
        figure.caption.push(format!("{MOST_PANELS} of {count} configurations."));
    }
    figure
        .caption
        .extend((most_strands > FEW_LEVELS).then(|| format!("The first {FEW_LEVELS} {name}; curves.csv has all.")));
    figure.caption.extend(cast.statistics(survey));
    Ok(figure)
}

impl Scene {
    fn panel(self, subject: &Subject, legend: &mut Legend) -> Option<Panel> {
        let last =
            self.lines.iter().map(|(.., bundle)| bundle.last_epoch()).reduce(f64::max).filter(|&last| last > 0.0)?;
        let pins = Pins::on_curves(&subject.checks, &self.configs, last, FEW_LEVELS);
        let mut marks = Vec::new();
        let mut values: Vec<f64> = pins.points().map(|point| point[1]).collect();
        for (stroke, strand, bundle) in &self.lines {
            if let Some(target) = strand.target {
                legend.add(Symbol::Line(Stroke::guide(Colour::GREY)), "target");
                let points = vec![[f64::NEG_INFINITY, target], [f64::INFINITY, target]];
                marks.insert(
                    0,
                    Mark::Line { points, stroke: Stroke::guide(Colour::GREY), tip: format!("target {target}") },
                );
            }
            values.extend(bundle.values().chain(strand.target));
            marks.extend(bundle.band(stroke.colour));
            marks.push(bundle.line(*stroke, strand.name.clone()));
        }
        marks.extend(pins.marks(legend));
        let y = Axis::new(subject.noun, Scale::linear(values));
        Some(Panel { title: self.title, x: Axis::new("epoch", epoch_scale(last)), y, marks })
    }
}
