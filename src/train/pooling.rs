//! Scores the validation rows of several folds as one set.
//!
//! A mean of folds' scores misleads when they are small: on one row RMSE is MAE, and balanced accuracy is accuracy.

use std::collections::BTreeMap;

use super::{Metric, Score, Scores, Split};
use crate::data::SMALL_FOLD;
use crate::math::root_mean_square;

/// What pooling needs of one run's validation rows, beside its scores.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FoldSums {
    pub rows: f64,
    /// For each regression output: its RMSE, and its targets' mean and population deviation.
    pub outputs: Vec<[f64; 3]>,
    /// For each class that occurs: its number, its rows, and those that were given it rightly.
    pub classes: Vec<[f64; 3]>,
}

impl FoldSums {
    /// Whether its own scores mislead, given how many `classes` the data has.
    pub fn is_small(&self, classes: usize) -> bool {
        self.rows < SMALL_FOLD as f64 || self.classes.len() < classes
    }
}

/// The validation scores of all `folds` together. A loss that `is_sum` stays the mean of the folds' sums.
pub fn pool(folds: &[(Scores, &FoldSums)], is_sum: bool) -> Scores {
    let val = |metric| Score { split: Split::Val, metric };
    let rows: f64 = folds.iter().map(|(_, sums)| sums.rows).sum();
    let shares = || folds.iter().map(move |(scores, sums)| (scores, *sums, sums.rows / rows));
    let mean = |metric| shares().map(|(scores, _, share)| share * scores[val(metric)]).sum::<f64>();
    let mut pooled = Scores::UNDEFINED;
    pooled[Score::VAL_LOSS] = if is_sum {
        folds.iter().map(|(scores, _)| scores[Score::VAL_LOSS]).sum::<f64>() / folds.len() as f64
    } else {
        mean(Metric::Loss)
    };

    let outputs = folds[0].1.outputs.len();
    if outputs > 0 {
        let explained = |output: usize| {
            let parts = || shares().map(move |(_, sums, share)| (sums.outputs[output], share));
            let error = root_mean_square(parts().map(|([error, ..], share)| (error, share)));
            // Measured from the first fold's mean, equal targets have a deviation of exactly 0.
            let origin = folds[0].1.outputs[output][1];
            let centre: f64 = parts().map(|([_, mean, _], share)| share * (mean - origin)).sum();
            let deviation = root_mean_square(
                parts().flat_map(|([_, mean, deviation], share)| [(mean - origin - centre, share), (deviation, share)]),
            );
            if deviation > 0.0 { 1.0 - (error / deviation) * (error / deviation) } else { f64::NAN }
        };
        pooled[val(Metric::Rmse)] =
            root_mean_square(shares().map(|(scores, _, share)| (scores[val(Metric::Rmse)], share)));
        pooled[val(Metric::Mae)] = mean(Metric::Mae);
        pooled[val(Metric::R2)] = (0..outputs).map(explained).sum::<f64>() / outputs as f64;
        return pooled;
    }

    let mut classes: BTreeMap<u64, (f64, f64)> = BTreeMap::new();
    for [class, rows, hits] in folds.iter().flat_map(|(_, sums)| &sums.classes) {
        let total = classes.entry(*class as u64).or_default();
        total.0 += rows;
        total.1 += hits;
    }
    pooled[val(Metric::Accuracy)] = classes.values().map(|(_, hits)| hits).sum::<f64>() / rows;
    pooled[val(Metric::BalancedAccuracy)] =
        classes.values().map(|(rows, hits)| hits / rows).sum::<f64>() / classes.len() as f64;
    // Each fold has its own model, whose outputs say nothing of another's, so rows are compared within a fold only.
    let within_folds = |metric, weight: fn(f64, f64) -> f64| {
        let weighted = folds.iter().filter_map(|(scores, sums)| match sums.classes[..] {
            [[_, negatives, _], [_, positives, _]] => Some((scores[val(metric)], weight(negatives, positives))),
            _ => None,
        });
        let total: f64 = weighted.clone().map(|(_, weight)| weight).sum();
        weighted.map(|(score, weight)| score * weight).sum::<f64>() / total
    };
    pooled[val(Metric::Auc)] = within_folds(Metric::Auc, |negatives, positives| negatives * positives);
    pooled[val(Metric::AveragePrecision)] = within_folds(Metric::AveragePrecision, |_, positives| positives);
    pooled
}
