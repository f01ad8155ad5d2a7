//! Configurations that differ only in their knobs, and so are checked once for all.

use super::grid::{Grid, Role};
use super::select::Selector;
use super::{Id, unused};
use crate::config::{Assignment, Experiment, Memo, Name, Reading, Spec, Value, resolve};
use crate::data::Catalog;
use crate::error::Result;
use crate::nn::Knobs;

pub struct Family {
    pub spec: Spec,
    pub digest: Id,
    /// Tells apart equal configurations that belong to different named cases.
    pub cases: u64,
    /// By axis, whether its setting applies.
    pub applies: Vec<bool>,
    /// By `unused::written`, whether it applies.
    pub uses: Vec<bool>,
    /// The rules of `exclude` that may hold for some of its configurations.
    pub exclusions: Vec<usize>,
}

/// What the cases and the axes set at a point.
pub fn choices(experiment: &Experiment, grid: &Grid, point: u32) -> [Vec<Assignment>; 2] {
    let mut tiers = [Vec::new(), Vec::new()];
    for (place, axis) in experiment.axes().iter().enumerate() {
        tiers[usize::from(axis.name.is_some())].extend(axis.assignments(grid.value(point, place)));
    }
    tiers
}

pub fn families(
    experiment: &Experiment,
    grid: &Grid,
    catalog: &Catalog,
    rules: &[Selector],
) -> Result<Vec<Option<Family>>> {
    let (mut memo, written) = (Memo::default(), unused::written(experiment));
    let axes = experiment.axes();
    let family = |family: u32| {
        let point = grid.first_point(family);
        let [cases, swept] = choices(experiment, grid, point);
        let tiers = [&experiment.document.settings[..], &cases, &swept];
        let (spec, reading): (Spec, Reading) = match resolve(tiers, catalog, &mut memo) {
            Ok(resolved) => resolved,
            Err(error) => {
                // `exclude` is the way to remove a combination that cannot be trained.
                let as_written = |name: Name| {
                    tiers
                        .into_iter()
                        .flatten()
                        .rfind(|setting| setting.name == name)
                        .map(|setting| setting.node.value.clone())
                };
                let removes_all = |rule: &Selector| {
                    rule.is_structural(grid) && rule.admits_family(&as_written) && rule.admits_point(grid, point)
                };
                return if rules.iter().any(removes_all) { Ok(None) } else { Err(error) };
            }
        };
        let case_names =
            (0..axes.len()).filter(|&axis| axes[axis].name.is_none()).map(|axis| grid.value(point, axis).to_string());
        Ok(Some(Family {
            digest: Id::of_family(&spec),
            cases: xxhash_rust::xxh3::xxh3_64(case_names.collect::<String>().as_bytes()),
            applies: axes.iter().map(|axis| axis.name.is_none_or(|name| reading.get(name).is_some())).collect(),
            uses: written.iter().map(|written| written.is_used(&reading, |axis| grid.value(point, axis))).collect(),
            exclusions: (0..rules.len()).filter(|&rule| rules[rule].admits_family(&|name| reading.get(name))).collect(),
            spec,
        }))
    };
    (0..grid.families).map(family).collect()
}

impl Family {
    #[inline]
    pub fn knobs(&self, grid: &Grid, point: u32) -> Knobs {
        let mut knobs = self.spec.knobs.clone();
        for (axis, role) in grid.roles.iter().enumerate().filter(|(axis, _)| self.applies[*axis]) {
            match (*role, grid.value(point, axis)) {
                (Role::Knob(knob), Value::Number(value)) => knobs[knob] = *value,
                (Role::LayerRate(layer), Value::Number(rate)) => knobs.layer_rates[layer] = Some(*rate),
                _ => {}
            }
        }
        knobs
    }

    #[inline]
    pub fn id(&self, knobs: &Knobs) -> Id {
        Id::of_config(self.digest, knobs, &self.spec.recipe)
    }

    /// Whether another point is the same once the settings that do not apply are dropped.
    #[inline]
    pub fn repeats(&self, grid: &Grid, point: u32) -> bool {
        grid.dimensions.iter().any(|dimension| self.ignores(&dimension.axes) && dimension.row(point) > 0)
    }

    pub fn ignores(&self, axes: &[usize]) -> bool {
        axes.iter().all(|&axis| !self.applies[axis])
    }
}
