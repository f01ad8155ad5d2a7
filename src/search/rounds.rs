//! A whole search, round by round.

use super::halving::halve;
use super::tpe::propose_all;
use super::trainer::Supply;
use crate::config::Method;
use crate::error::Result;
use crate::plan::Plan;
use crate::store::{Journal, StoredRuns};

/// Goes as far as there are results, and gives the plan that the search has arrived at with them.
pub fn search(mut plan: Plan, supply: &mut dyn Supply) -> Result<(Plan, StoredRuns)> {
    let halving = plan.experiment.search.halving;
    if plan.experiment.search.method == Method::Tpe {
        plan = propose_all(plan, halving.map_or(u32::MAX, |halving| halving.min_epochs), supply)?;
    }
    let stored = match halving {
        Some(halving) => halve(&mut plan, halving, supply)?,
        None => supply.results(&plan, u32::MAX)?,
    };
    Ok((plan, stored))
}

/// As far as `journal` goes, with no training.
pub fn retrace(plan: Plan, mut journal: &Journal) -> Result<(Plan, StoredRuns)> {
    search(plan, &mut journal)
}
