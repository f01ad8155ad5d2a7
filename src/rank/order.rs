//! Orders configurations, best first within each value of the `per` axes.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{Outcomes, Summary};
use crate::config::Objective;
use crate::math::sortable;
use crate::plan::Plan;

#[derive(Clone, Copy, Debug)]
pub struct Standing {
    pub config: u32,
    /// Counts the values of the `per` axes in plan order.
    pub group: u32,
    /// From 1 in each group.
    pub rank: u32,
    /// First in its group, with all runs finished, none diverged, and something to show for it.
    pub wins: bool,
}

/// Every configuration that has a finished run. Those that went further come first.
pub fn rank(plan: &Plan, outcomes: &Outcomes) -> Vec<Standing> {
    order(plan, outcomes, (0..plan.config_count() as u32).collect(), true)
}

/// Configurations that have all been brought to the same round of halving.
pub fn rank_among(plan: &Plan, outcomes: &Outcomes, configs: Vec<u32>) -> Vec<Standing> {
    order(plan, outcomes, configs, false)
}

fn order(plan: &Plan, outcomes: &Outcomes, configs: Vec<u32>, by_reach: bool) -> Vec<Standing> {
    let groups = groups(plan, &configs);
    let key = |(place, index): (usize, u32)| {
        let summary = Summary::new(plan.config(index), outcomes);
        let tier = u32::from(summary.diverged > 0) << 31 | u32::from(!summary.is_complete()) << 30;
        let shortfall = if by_reach { (1 << 30) - 1 - summary.reach.min((1 << 30) - 1) } else { 0 };
        let badness = summary.badness(plan.objective).map(sortable);
        (summary.runs > 0).then(|| {
            (groups.get(place).copied().unwrap_or(0), tier | shortfall, badness, summary.config.id().short(), index)
        })
    };
    let mut keys: Vec<_> = configs.into_par_iter().enumerate().with_min_len(1 << 12).map(key).collect();
    keys.retain(Option::is_some);
    keys.par_sort_unstable();
    let mut standings: Vec<Standing> = Vec::with_capacity(keys.len());
    for (group, tier, _, _, config) in keys.into_iter().flatten() {
        let rank = standings.last().filter(|last| last.group == group).map_or(1, |last| last.rank + 1);
        let has_merit = || {
            let summary = Summary::new(plan.config(config), outcomes);
            if plan.objective == Objective::Epochs {
                summary.converged > 0
            } else {
                summary.figure(plan.objective).is_finite()
            }
        };
        standings.push(Standing { config, group, rank, wins: rank == 1 && tier >> 30 == 0 && has_merit() });
    }
    standings
}

/// Empty without `per` axes.
fn groups(plan: &Plan, configs: &[u32]) -> Vec<u32> {
    let (mut known, mut last) = (HashMap::new(), (Vec::new(), 0));
    let group = |&index: &u32| {
        let config = plan.config(index);
        let rows = plan.per.iter().map(|&axis| config.row(axis));
        if !rows.clone().eq(last.0.iter().copied()) {
            let labels: Vec<_> = plan.per.iter().map(|&axis| config.value(axis).to_string()).collect();
            let next = known.len() as u32;
            last = (rows.collect(), *known.entry(labels).or_insert(next));
        }
        last.1
    };
    if plan.per.is_empty() { Vec::new() } else { configs.iter().map(group).collect() }
}
