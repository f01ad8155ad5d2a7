//! Successive halving (Jamieson and Talwalkar, 2016), on whole configurations.

use super::Trainer;
use crate::config::Halving;
use crate::error::Result;
use crate::plan::Plan;
use crate::rank::rank_among;
use crate::store::{Horizon, Stored};

pub fn halve(plan: &Plan, halving: Halving, trainer: &mut Trainer) -> Result<Stored> {
    let mut contenders: Vec<u32> = (0..plan.config_count() as u32).collect();
    let mut horizons = vec![halving.min_epochs; contenders.len()];
    let mut round_epochs = halving.min_epochs;
    loop {
        let stored = trainer.fill(plan, Horizon::Each(&horizons))?;
        if !stored.results.is_complete() {
            // Nobody is pruned in a round that did not end.
            contenders.iter().for_each(|&config| horizons[config as usize] = u32::MAX);
            return trainer.load(plan, Horizon::Each(&horizons));
        }
        let mut runs = contenders.iter().flat_map(|&config| plan.config(config).run_indices());
        if runs.all(|run| stored.results.ending(run).is_some_and(|ending| ending.is_final)) {
            return Ok(stored);
        }
        let standings = rank_among(plan, &stored.results, contenders);
        let groups = standings.chunk_by(|a, b| a.group == b.group);
        contenders = groups
            .flat_map(|group| &group[..group.len().div_ceil(halving.factor as usize)])
            .map(|standing| standing.config)
            .collect();
        round_epochs = round_epochs.saturating_mul(halving.factor);
        contenders.iter().for_each(|&config| horizons[config as usize] = round_epochs);
    }
}
