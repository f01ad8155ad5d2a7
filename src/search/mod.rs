//! Decides what to train next. A search is a function of the results so far, so the journal alone can retrace it.

mod halving;
mod parzen;
mod tpe;
mod trainer;

pub use trainer::Trainer;

use crate::config::Method;
use crate::error::Result;
use crate::plan::Plan;
use crate::store::{Horizon, Stored};

/// Goes as far as the trainer can, and gives the plan that the search has arrived at with its results.
pub fn search(mut plan: Plan, trainer: &mut Trainer) -> Result<(Plan, Stored)> {
    let search = plan.experiment.search.clone();
    if search.method == Method::Tpe {
        plan = tpe::propose_all(plan, search.halving.map_or(u32::MAX, |halving| halving.min_epochs), trainer)?;
    }
    let stored = match search.halving {
        Some(halving) => halving::halve(&plan, halving, trainer)?,
        None => trainer.fill(&plan, Horizon::End)?,
    };
    Ok((plan, stored))
}
