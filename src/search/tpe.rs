//! The tree-structured Parzen estimator (Bergstra and others, 2011), with one joint density over all axes.
//!
//! It uses only `libm` and pinned streams, so its proposals are the same on every machine.

use super::parzen::{Parzen, Scale};
use super::trainer::Supply;
use crate::error::Result;
use crate::math::random::{Purpose, Stream};
use crate::plan::{Draw, Plan, WARM_UP_TRIALS};
use crate::rank::{Occasion, Standing, rank_among};

/// Trials proposed from the same results, whatever the number of threads.
const BATCH: usize = 4;
const CANDIDATES: usize = 24;
/// Random draws to try when all candidates are excluded or tried already.
const SPARE_DRAWS: usize = 4096;
const GOOD_SHARE: f64 = 0.15;
const MOST_GOOD: usize = 25;

/// Trials are compared at the epoch `until`.
pub fn propose_all(mut plan: Plan, until: u32, supply: &mut dyn Supply) -> Result<Plan> {
    let trials = plan.experiment.search.trials;
    while (WARM_UP_TRIALS..trials).contains(&plan.config_count()) {
        let known = plan.config_count();
        let stored = supply.results(&plan, until)?;
        if !stored.outcomes.is_complete() {
            break;
        }
        let standings = rank_among(&plan, &stored.outcomes, (0..known as u32).collect(), Occasion::Tpe);
        for trial in known..trials.min(known + BATCH) {
            let mut stream = Stream::new(plan.experiment.search.seed, Purpose::Search, 1 << 32 | trial as u64);
            let mut grown = plan.with_more_draws(candidates(&plan, &standings, &mut stream), trial + 1)?;
            if grown.config_count() == trial {
                let dimensions = plan.experiment.dimensions.len();
                let spares = (0..SPARE_DRAWS).map(|_| (0..dimensions).map(|_| stream.uniform()).collect());
                grown = plan.with_more_draws(spares.collect(), trial + 1)?;
            }
            if grown.config_count() == trial {
                supply.notice(format!("the search found only {trial} different configurations for {trials} trials"));
                plan.is_exhausted = true;
                return Ok(plan);
            }
            plan = grown;
        }
    }
    Ok(plan)
}

/// The most promising first.
fn candidates(plan: &Plan, standings: &[Standing], stream: &mut Stream) -> Vec<Draw> {
    let (axes, dimensions) = (plan.experiment.axes(), &plan.experiment.dimensions);
    let scale = |group: &Vec<usize>| match axes[group[0]].len() {
        Some(len) if !group.iter().all(|&axis| axes[axis].is_numeric()) => Scale::Choice(len as f64),
        len => Scale::Ordered(len.map_or(f64::INFINITY, |len| len as f64)),
    };
    let scales: Vec<Scale> = dimensions.iter().map(scale).collect();
    let (mut good, mut rest) = (Vec::new(), Vec::new());
    for group in standings.chunk_by(|a, b| a.group == b.group) {
        let count = ((GOOD_SHARE * group.len() as f64).ceil() as usize).min(MOST_GOOD);
        for (place, standing) in group.iter().enumerate() {
            let draw = plan.config(standing.config).draw();
            // The best count most; the weights average 1.
            if place < count {
                good.push((draw, 2.0 * (count - place) as f64 / (count + 1) as f64))
            } else {
                rest.push((draw, 1.0))
            }
        }
    }
    // Trials of this batch count as poor until they have results, which spreads the batch out.
    rest.extend(plan.configs().skip(standings.len()).map(|config| (config.draw(), 1.0)));
    let (good, rest) = (Parzen::new(&scales, good), Parzen::new(&scales, rest));
    // Each value of a `per` axis is a problem of its own, so those are drawn evenly.
    let problem: Vec<_> = dimensions
        .iter()
        .map(|group| group.iter().any(|axis| plan.per.contains(axis)).then(|| stream.uniform()))
        .collect();
    let candidate = |_| {
        let draw: Draw =
            good.sample(stream).into_iter().zip(&problem).map(|(sampled, fixed)| fixed.unwrap_or(sampled)).collect();
        (good.density(&draw) / rest.density(&draw), draw)
    };
    let mut candidates: Vec<_> = (0..CANDIDATES).map(candidate).collect();
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    candidates.into_iter().map(|(_, draw)| draw).collect()
}
