//! Pools each seed's folds, for configurations whose folds are too small to be scored alone.

use crate::plan::{Config, Run};
use crate::train::{FoldSums, Scores, pool};

/// A run's scores, with its sums unless it diverged.
pub type Scored<'a> = (Scores, Option<&'a FoldSums>);

/// The validation scores of each seed, if it has a finished run. `None` if the folds' own scores serve.
pub fn pool_seeds<'a>(config: Config, scored: impl Fn(Run) -> Option<Scored<'a>>) -> Option<Vec<Option<Scores>>> {
    let family = config.family();
    if !family.may_pool() {
        return None;
    }
    let runs: Vec<Option<Scored>> = config.runs().map(scored).collect();
    let mut sums = runs.iter().flatten().filter_map(|(_, sums)| *sums);
    if !sums.any(|sums| sums.is_small(family.facts.classes.len())) {
        return None;
    }
    let mut seeds = Vec::new();
    for folds in runs.chunks(family.shape.folds.len()) {
        let whole: Option<Vec<_>> = folds.iter().flatten().map(|&(scores, sums)| Some((scores, sums?))).collect();
        seeds.push(match whole {
            Some(folds) if folds.is_empty() => None,
            Some(folds) => Some(pool(&folds, family.sums_losses())),
            None => Some(Scores::diverged(family.scores())),
        });
    }
    Some(seeds)
}
