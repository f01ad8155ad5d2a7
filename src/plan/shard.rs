//! Splits a plan into parts, the same way on every machine.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::str::FromStr;

use rayon::prelude::*;

use super::chains::Chains;
use super::layout::Plan;
use super::view::Run;
use crate::config::Method;
use crate::error::{Error, Result};
use crate::train::{Position, Workload};

/// One of the parts of a sweep, written `I/N` with `I` from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl Shard {
    /// The most parts that a sweep can have.
    pub const MOST: u32 = 100_000;
}

impl FromStr for Shard {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        parts
            .filter(|shard| shard.index < shard.count && shard.count <= Self::MOST)
            .ok_or_else(|| format!("a shard is I/N with I from 0 to N - 1, such as 0/4, and N at most {}", Self::MOST))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl Plan {
    pub(crate) fn require_shardable(&self) -> Result<()> {
        let search = &self.experiment.search;
        if search.method == Method::Tpe || search.halving.is_some() {
            let what = if search.halving.is_some() { "halving" } else { "the method tpe" };
            let help = "run it on one machine, or shard a grid, random or sobol search without halving";
            return Err(Error::invalid(
                format!("{what} cannot be sharded, because each round needs all results of the one before"),
                help,
            ));
        }
        Ok(())
    }

    /// Each run's shard, which it keeps as the sweep grows: a configuration's runs are dealt out in turn, starting
    /// where its id says, which is taken without the length so that a longer run finds the shorter. Trials are only
    /// ever added at the end, so they can take turns too.
    pub(crate) fn shards_by_id(&self, count: u32) -> Vec<u32> {
        let shard = |index: u32| {
            let Run { config, seed, fold, .. } = self.run(index);
            let start = match self.experiment.search.method {
                Method::Grid => config.trajectory().unwrap_or_else(|| config.id()).short() >> 1,
                _ => config.index.into(),
            };
            let turn = seed.wrapping_mul(config.family().shape.folds.len() as u64).wrapping_add(fold.into());
            ((start + digit_sum(turn, count)) % u64::from(count)) as u32
        };
        (0..self.run_count() as u32).into_par_iter().with_min_len(1 << 12).map(shard).collect()
    }

    /// Each run's shard, for parts of even cost. They change as the sweep grows, so they suit shards in one folder.
    pub(crate) fn shards_by_cost(&self, count: u32) -> Result<Vec<u32>> {
        // A chain stays together, and costs what its longest run does.
        let chains = Chains::afresh(self)?;
        let longest = self.runs().filter(|run| chains.follower(run.index).is_none());
        let groups =
            self.groups(longest.map(|run| (run, Position::default())), &Chains::default(), self.recording, false)?;
        let mut blocks = Vec::new();
        for group in &groups {
            // Whole packs, and several for each shard if there are enough runs.
            let size =
                group.workload(Workload::NOMINAL_REGISTER_BYTES).pack_size(group.runs.len().div_ceil(count as usize));
            let size = size.min((group.runs.len() / (4 * count as usize)).next_multiple_of(16).max(16));
            let seconds = group.seconds_each(Workload::NOMINAL_REGISTER_BYTES, u32::MAX);
            blocks.extend(group.runs.chunks(size).map(|runs| ((seconds * runs.len() as f64 * 1e6) as u64 + 1, runs)));
        }
        blocks.sort_by_key(|(cost, _)| Reverse(*cost));
        let mut loads: BinaryHeap<_> = (0..count).map(|shard| Reverse((0u64, shard))).collect();
        let mut shards = vec![0; self.run_count()];
        for (cost, runs) in blocks {
            let Some(mut lightest) = loads.peek_mut() else { break };
            let Reverse((load, shard)) = &mut *lightest;
            *load = load.saturating_add(cost);
            runs.iter().for_each(|&run| shards[run as usize] = *shard);
        }
        Ok((0..self.run_count() as u32).map(|run| shards[chains.longest(run) as usize]).collect())
    }
}

/// Modulo `base` it takes each value once in every `base` numbers, as they do themselves. Unlike them, it also spreads
/// seeds such as 100, 200 and 300.
fn digit_sum(mut number: u64, base: u32) -> u64 {
    let mut sum = 0;
    while number > 0 && base > 1 {
        sum += number % u64::from(base);
        number /= u64::from(base);
    }
    sum
}
