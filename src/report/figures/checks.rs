//! Marks the documented values of `[[check]]` on figures.

use std::collections::HashSet;

use crate::config::{Check, Expectation, Quantity};
use crate::report::analysis::Analysis;
use crate::report::chart::{Colour, Legend, Mark, Point, Shape, Symbol};
use crate::setting::Node;

const MOST_CHECKS: usize = 8;

/// A check that is about what a figure shows.
pub struct PlottedCheck<'a> {
    check: &'a Check,
    /// From 1, in the experiment's list.
    number: usize,
    configs: HashSet<u32>,
}

pub fn checks_of<'a>(analysis: &Analysis<'a>, quantity: Quantity) -> Vec<PlottedCheck<'a>> {
    let plan = &analysis.results.plan;
    let checks = (1..).zip(&plan.experiment.checks).filter(|(_, check)| check.quantity == quantity);
    let select = |(number, check): (usize, &'a Check)| {
        let configs = plan.select([check.selection.as_ref()])[0].runs(plan).map(|run| run.config.index).collect();
        PlottedCheck { check, number, configs }
    };
    checks.take(MOST_CHECKS).map(select).collect()
}

fn leaves(node: &Node) -> Vec<f64> {
    node.value
        .as_list()
        .map_or_else(|| node.value.as_number().into_iter().collect(), |items| items.iter().flat_map(leaves).collect())
}

impl PlottedCheck<'_> {
    pub fn is_about(&self, config: u32) -> bool {
        self.configs.contains(&config)
    }

    /// Its values: a diamond for one that is expected, and a triangle that points to where a bound passes.
    pub fn values(&self) -> Vec<(f64, Shape)> {
        match &self.check.expectation {
            Expectation::Near(node, _) => leaves(node).into_iter().map(|value| (value, Shape::Diamond)).collect(),
            Expectation::Between(low, high) => {
                [(*low, Shape::Up), (*high, Shape::Down)].into_iter().filter(|(bound, _)| bound.is_finite()).collect()
            }
            Expectation::Status(_) => Vec::new(),
        }
    }

    fn key(&self) -> String {
        let bounds = || match self.check.expectation {
            Expectation::Between(low, high) if low.is_infinite() => format!("at most {high}"),
            Expectation::Between(low, high) if high.is_infinite() => format!("at least {low}"),
            Expectation::Between(low, high) => format!("from {low} to {high}"),
            _ => "as expected".into(),
        };
        let unnamed = || format!("{} {}", self.check.metric.value.label(), bounds());
        format!("check {}: {}", self.number, self.check.name.clone().unwrap_or_else(unnamed))
    }
}

/// The documented values of one panel.
#[derive(Default)]
pub struct CheckMarks(Vec<CheckMark>);

struct CheckMark {
    at: Point,
    shape: Shape,
    key: String,
    number: usize,
}

impl CheckMarks {
    /// For the curves of `configs`, which end at the epoch `last`.
    pub fn on_curves(checks: &[PlottedCheck], configs: &[u32], last: f64) -> Self {
        let mut check_marks = Self::default();
        for plotted in checks.iter().filter(|check| configs.iter().any(|&config| check.is_about(config))) {
            let epoch = plotted.check.epoch.map_or(last, |epoch| last.min(epoch.into()));
            plotted.values().into_iter().for_each(|(value, shape)| check_marks.add(plotted, [epoch, value], shape));
        }
        check_marks
    }

    pub fn add(&mut self, plotted: &PlottedCheck, at: Point, shape: Shape) {
        self.0.push(CheckMark { at, shape, key: plotted.key(), number: plotted.number });
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|mark| mark.at[1])
    }

    pub fn marks(&self, legend: &mut Legend) -> Vec<Mark> {
        let marks = |&CheckMark { at, shape, ref key, number }: &CheckMark| {
            legend.add(Symbol::Dot(shape, Colour::INK), key);
            [
                Mark::Dot { at, shape, colour: Colour::INK, tip: key.clone() },
                Mark::Label { at, text: number.to_string() },
            ]
        };
        self.0.iter().flat_map(marks).collect()
    }
}
