//! Finds the axes whose values pose different problems, so that scores across them say nothing about training.

use std::collections::HashMap;

use super::Plan;
use crate::config::{Axis, Objective, Spec, Value};
use crate::train::Metric;

/// Settings that change the data's source, size or target.
const DATA_KEYS: [&str; 16] = [
    "data.x",
    "data.y",
    "data.path",
    "data.sheet",
    "data.target",
    "data.target_path",
    "data.generator",
    "data.rows",
    "data.inputs",
    "data.noise",
    "data.task",
    "data.validation",
    "data.test",
    "data.folds",
    "data.group",
    "data.seed",
];
/// Settings that may change the loss, themselves or through a default.
const LOSS_KEYS: [&str; 5] =
    ["train.loss", "train.reduction", "train.class_weight", "data.scale_target", "model.output"];

impl Plan {
    /// The default of `search.per`.
    pub(super) fn problem_axes(&self, objective: Objective) -> Vec<usize> {
        let by_loss = matches!(objective, Objective::Mean(score) if score.metric == Metric::Loss);
        let loss = |Spec { recipe, facts, .. }: &Spec| {
            (
                facts.task,
                recipe.loss,
                recipe.reduction,
                by_loss.then_some((recipe.balances_classes, recipe.scales_target)),
            )
        };
        let changes_loss = |place: usize| {
            let mut along = HashMap::new();
            self.live_families().any(|(point, family)| {
                *along.entry(self.grid.with_first_row(point, place)).or_insert(loss(&family.spec)) != loss(&family.spec)
            })
        };
        let poses_problems = |(place, axis): &(usize, &Axis)| {
            changes_data(axis) || (axis.names().any(|name| LOSS_KEYS.contains(&name.key.name)) && changes_loss(*place))
        };
        self.experiment.axes().iter().enumerate().filter(poses_problems).map(|(place, _)| place).collect()
    }
}

fn changes_data(axis: &Axis) -> bool {
    let differs = |key: &str| {
        let values: Vec<Option<&Value>> = axis
            .cases
            .iter()
            .map(|case| Some(&case.iter().find(|setting| setting.name.key.name == key)?.node.value))
            .collect();
        axis.name.is_some_and(|name| name.key.name == key) || values.windows(2).any(|pair| pair[0] != pair[1])
    };
    DATA_KEYS.into_iter().any(differs)
}
