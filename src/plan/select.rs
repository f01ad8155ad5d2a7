//! Applies the conditions of `exclude` and `where` to families, points and runs in turn.

use super::grid::{Grid, Role};
use super::{Config, Plan, Run};
use crate::config::{Axis, Condition, Name, Rule, Value};
use crate::error::Result;

pub struct Selector<'a> {
    /// With the axis that it is on, if any.
    on_settings: Vec<(&'a Condition, Option<Name>, Option<usize>)>,
    on_seed: Vec<&'a Condition>,
    on_fold: Vec<&'a Condition>,
}

impl<'a> Selector<'a> {
    pub fn new(rule: &'a Rule, axes: &[Axis]) -> Self {
        let on = |subject: &str| rule.conditions.iter().filter(|condition| condition.subject == subject).collect();
        let others = rule.conditions.iter().filter(|condition| !["seed", "fold"].contains(&condition.subject.as_str()));
        let located = others.map(|condition| {
            (condition, Name::find(&condition.subject), axes.iter().position(|axis| axis.label == condition.subject))
        });
        Self { on_settings: located.collect(), on_seed: on("seed"), on_fold: on("fold") }
    }

    /// Whether it holds for all of a family or for none of it.
    pub fn is_structural(&self, grid: &Grid) -> bool {
        !self.picks_seeds()
            && self.on_settings.iter().all(|(_, _, axis)| axis.is_none_or(|axis| grid.roles[axis] == Role::Structure))
    }

    pub fn picks_seeds(&self) -> bool {
        !self.on_seed.is_empty()
    }

    /// `value_of` gives `None` for a setting that does not apply.
    pub fn admits_family(&self, value_of: &dyn Fn(Name) -> Option<Value>) -> bool {
        self.on_settings.iter().all(|(condition, name, axis)| {
            name.is_none_or(|name| value_of(name).is_some_and(|value| axis.is_some() || condition.holds(&value)))
        })
    }

    #[inline]
    pub fn admits_point(&self, grid: &Grid, point: u32) -> bool {
        self.on_settings
            .iter()
            .all(|(condition, _, axis)| axis.is_none_or(|axis| condition.holds(grid.value(point, axis))))
    }

    pub fn admits_seed(&self, seed: u64) -> bool {
        self.on_seed.iter().all(|condition| condition.holds(&Value::Number(seed as f64)))
    }
}

impl Plan {
    /// The runs for which `rule` holds, in plan order.
    pub(crate) fn select<'a>(&'a self, rule: Option<&'a Rule>) -> Result<impl Iterator<Item = Run<'a>>> {
        let selector = rule.map(|rule| Selector::new(rule, self.experiment.axes()));
        let mut admitted = vec![true; self.families.len()];
        if let Some(selector) = selector.as_ref().filter(|selector| !selector.on_settings.is_empty()) {
            let mut memo = Default::default();
            for family in (0..self.grid.families).filter(|&family| self.families[family as usize].is_some()) {
                let reading = self.reading(self.grid.first_point(family), &mut memo)?;
                admitted[family as usize] = selector.admits_family(&|name| reading.get(name));
            }
        }
        let runs_of = move |config: Config<'a>| {
            let is_in = selector.as_ref().is_none_or(|selector| {
                admitted[self.grid.family(config.point())] && selector.admits_point(&self.grid, config.point())
            });
            let admits = |run: &Run| {
                let fold = Value::Number(run.fold.into());
                selector.as_ref().is_none_or(|selector| {
                    selector.admits_seed(run.seed) && selector.on_fold.iter().all(|condition| condition.holds(&fold))
                })
            };
            if is_in { config.runs().filter(admits).collect() } else { Vec::new() }
        };
        Ok(self.configs().flat_map(runs_of))
    }
}
