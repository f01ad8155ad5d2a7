//! How the metric is distributed over the seeds and folds of a sweep that varies nothing else.

use super::convergence::{LEAST_RUNS, shares, staircase};
use crate::config::Objective;
use crate::report::analysis::Analysis;
use crate::report::chart::{Axis, Colour, Figure, Panel, Scale, Stroke};
use crate::text::counted;

pub fn figure(analysis: &Analysis) -> Option<Figure> {
    let (results, measure) = (analysis.results, &analysis.measure);
    let (Objective::Mean(score), [only]) = (results.plan.objective, &results.standings[..]) else { return None };
    let (runs, unit) =
        (measure.values(results, only.config).count() as u32, measure.unit(results.summary(only.config)));
    let shares = shares(measure.values(results, only.config), runs);
    let (least, greatest) = (shares.first()?[0], shares.last().filter(|_| runs >= LEAST_RUNS)?[0]);
    let scale = Scale::fitted(shares.iter().map(|point| point[0]), measure.is_cost && greatest > 4.0 * least);
    let line = staircase(&shares, Stroke::solid(Colour::distinct(0)), String::new());
    let y = Axis::new(format!("{unit}s at or below, %"), Scale::linear([0.0, 100.0]));
    let mut figure = Figure::new("distribution", format!("{score} over {}", counted(runs as usize, unit)));
    figure.panels.push(Panel::new(Axis::new(score.to_string(), scale), y, vec![line]));
    if shares[shares.len() - 1][1] < 100.0 {
        figure.caption.push(format!("The {unit}s above the line's end diverged, or lack the metric."));
    }
    if measure.pools {
        figure.caption.push("Each seed's folds are pooled.".into());
    }
    Some(figure)
}
