//! Makes a plan: drops, excludes and merges the points of a grid.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::family::{Family, families};
use super::grid::{Grid, too_many_runs};
use super::select::Selector;
use super::{Entry, Id, Plan, unused};
use crate::config::{Experiment, MAX_RUNS, Method, Objective, Seeds};
use crate::data::Catalog;
use crate::error::{Error, Result};
use crate::memory;

/// What a run takes in the plan, the results and the ranking together.
const BYTES_PER_RUN: f64 = 130.0;
const PARALLEL_POINTS: usize = 1 << 13;

impl Plan {
    /// Loads the data, and checks every run without training any.
    pub fn new(experiment: Experiment) -> Result<Self> {
        Self::with_catalog(experiment, Arc::default())
    }

    pub(crate) fn with_catalog(mut experiment: Experiment, catalog: Arc<Catalog>) -> Result<Self> {
        let mut notices = Vec::new();
        let outline = loop {
            let outline = Self::outline(experiment, &catalog)?;
            let unused = outline.unused();
            if unused.is_empty() {
                break outline;
            }
            let (top_layer, before) = (outline.experiment.document.top_layer, outline.before_overrides());
            for written in &unused {
                let layer = written.origin.source.layer;
                let was_used =
                    |before: &Self| !before.unused().iter().any(|other| other.is(written.name, written.origin));
                let was_used = outline.experiment.overridden.is_some() && before.as_ref().is_none_or(was_used);
                if layer > top_layer || (layer == top_layer && !was_used) {
                    return Err(written.error());
                }
                notices.push(format!(
                    "{}: no run uses `{}` any more; it applies {}",
                    written.origin, written.name, written.name.key.applies
                ));
            }
            experiment =
                outline.experiment.without(|name, origin| unused.iter().any(|written| written.is(name, origin)))?;
        };
        let mut plan = if outline.experiment.search.method == Method::Grid { outline } else { outline.sampled()? };
        plan.notices.splice(0..0, notices);
        plan.notices.extend(unused::overridden(&plan.experiment));
        plan.check_gate()?;
        plan.add_notices();
        Ok(plan)
    }

    /// The outline without `--set`, if there is any and the file plans without it.
    pub(super) fn before_overrides(&self) -> Option<Self> {
        Self::outline(Experiment::new(*self.experiment.overridden.clone()?).ok()?, &self.catalog).ok()
    }

    /// The whole grid or, for a search, its corners: either shows which settings apply anywhere.
    fn outline(experiment: Experiment, catalog: &Arc<Catalog>) -> Result<Self> {
        let grid = if experiment.search.method == Method::Grid {
            Grid::full(&experiment)?
        } else {
            Grid::corners(&experiment)?
        };
        let mut plan = Self::of_grid(Arc::new(experiment), catalog.clone(), grid, usize::MAX)?;
        if plan.entries.is_empty() {
            let (message, help) = ("`exclude` removes every run", "narrow its conditions");
            return Err(plan
                .experiment
                .exclude
                .first()
                .map_or_else(|| Error::invalid(message, help), |rule| rule.node.origin.error(message, help)));
        }
        plan.choose_goal()?;
        Ok(plan)
    }

    /// The first `limit` configurations, with no goal yet.
    pub(super) fn of_grid(
        experiment: Arc<Experiment>,
        catalog: Arc<Catalog>,
        grid: Grid,
        limit: usize,
    ) -> Result<Self> {
        let rules: Vec<_> = experiment.exclude.iter().map(|rule| Selector::new(rule, experiment.axes())).collect();
        let families = families(&experiment, &grid, &catalog, &rules)?;
        check_size(&experiment, &grid, &families, limit)?;
        let (points, repeated, mut digest) = distinct_points(&grid, &families, &rules);

        let mut seed_lists = Vec::new();
        let mut list_of = vec![None; families.len()];
        let (mut thinned, mut known) = (HashMap::new(), HashMap::new());
        let mut intern = |seeds: Seeds| {
            let place = *known.entry(seeds.clone()).or_insert_with(|| {
                seed_lists.push(seeds.clone());
                seed_lists.len() as u32 - 1
            });
            (place, seeds.count())
        };
        let (mut entries, mut runs) = (Vec::with_capacity(points.len().min(limit)), 0);
        let mut sizes = (u32::MAX, 0);
        for point in points {
            let place = grid.family(point);
            let Some(Family { spec, exclusions, .. }) = families[place].as_ref().filter(|_| entries.len() < limit)
            else {
                continue;
            };
            let holding: Vec<_> =
                exclusions.iter().copied().filter(|&rule| rules[rule].admits_point(&grid, point)).collect();
            let (seed_list, seeds) = match holding.is_empty() {
                true => *list_of[place].get_or_insert_with(|| intern(spec.seeds.clone())),
                false => *thinned.entry((place, holding)).or_insert_with_key(|(_, holding)| {
                    intern(Seeds::List(
                        spec.seeds
                            .iter()
                            .filter(|&seed| !holding.iter().any(|&rule| rules[rule].admits_seed(seed)))
                            .collect(),
                    ))
                }),
            };
            let count = seeds * spec.folds.len() as u32;
            if count > 0 {
                entries.push(Entry { point, first_run: runs, seed_list });
                runs += count;
                sizes = (sizes.0.min(count), sizes.1.max(count));
            }
        }
        digest = seed_lists.iter().fold(digest.with([runs.into()]), |digest, seeds| match seeds {
            Seeds::Count(count) => digest.with([(*count).into()]),
            Seeds::List(seeds) => seeds.iter().fold(digest, |digest, &seed| digest.with([seed])),
        });
        let mut notices = Vec::new();
        if repeated > 0 && experiment.search.method == Method::Grid {
            notices
                .push(format!("{repeated} of the sweep's points equal earlier ones, and are trained and listed once"));
        }
        for (place, rule) in experiment.exclude.iter().enumerate().filter(|_| experiment.search.method == Method::Grid)
        {
            let holds = |point| {
                families[grid.family(point)].as_ref().is_none_or(|family| family.exclusions.contains(&place))
                    && rules[place].admits_point(&grid, point)
            };
            if !(0..grid.points).into_par_iter().with_min_len(PARALLEL_POINTS).any(holds) {
                notices.push(format!("{}: this `exclude` removes nothing", rule.node.origin));
            }
        }
        drop(rules);
        Ok(Self {
            scores: Default::default(),
            experiment,
            catalog,
            grid,
            families,
            entries,
            seed_lists,
            runs,
            even_runs: (sizes.0 == sizes.1).then_some(sizes.0),
            draws: Vec::new(),
            digest,
            objective: Objective::Epochs,
            per: Vec::new(),
            recording: Default::default(),
            notices,
        })
    }
}

/// Counts the runs before `exclude`, which needs no look at each point.
fn check_size(experiment: &Experiment, grid: &Grid, families: &[Option<Family>], limit: usize) -> Result<()> {
    let (mut runs, mut most) = (0.0, 0.0f64);
    for (place, family) in families.iter().enumerate() {
        let Some(family) = family.as_ref().filter(|family| !family.repeats(grid, grid.first_point(place as u32)))
        else {
            continue;
        };
        let varying = grid.dimensions.iter().filter(|dimension| !family.ignores(&dimension.axes));
        let each = f64::from(family.spec.seeds.count()) * family.spec.folds.len() as f64;
        runs += varying.map(|dimension| f64::from(dimension.kind(place as u32).1)).product::<f64>() * each;
        most = most.max(each);
    }
    let runs = runs.min(limit as f64 * most);
    if runs > MAX_RUNS as f64 {
        return Err(too_many_runs(experiment, runs));
    }
    memory::require(runs * BYTES_PER_RUN)
        .map_err(|needs| Error::invalid(format!("a sweep of {runs} runs {needs}"), "take fewer values or seeds"))
}

/// The points that are neither excluded nor equal to an earlier one, how many were equal, and a hash of the rest.
fn distinct_points(grid: &Grid, families: &[Option<Family>], rules: &[Selector]) -> (Vec<u32>, usize, Id) {
    let key = |point: u32| {
        let family = families[grid.family(point)].as_ref().filter(|family| !family.repeats(grid, point))?;
        let is_excluded =
            family.exclusions.iter().any(|&rule| !rules[rule].picks_seeds() && rules[rule].admits_point(grid, point));
        // 96 bits of the id, and the point to sort by within equal ids.
        (!is_excluded).then(|| {
            (family.id(&family.knobs(grid, point)).0 ^ u128::from(family.cases) << 32) >> 32 << 32 | u128::from(point)
        })
    };
    let mut keys: Vec<u128> = (0..grid.points).into_par_iter().with_min_len(PARALLEL_POINTS).filter_map(key).collect();
    keys.par_sort_unstable();
    let count = keys.len();
    keys.dedup_by_key(|key| *key >> 32);
    let mut is_kept = vec![false; grid.points as usize];
    keys.iter().for_each(|&key| is_kept[key as u32 as usize] = true);
    let digest = Id(keys.iter().fold(0u128, |sum, key| sum.wrapping_add(key >> 32)));
    ((0..grid.points).filter(|&point| is_kept[point as usize]).collect(), count - keys.len(), digest)
}
