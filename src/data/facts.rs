//! What planning and reporting need to know of a dataset, without its rows.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::choices::Task;
use super::column::{Feature, unseen_categories};
use super::dataset::{Dataset, TargetValues};
use super::encode::{TargetScaling, target_scaling};
use super::split::Partition;
use crate::math::root_mean_square;
use crate::text::{count, list};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// A hash of everything about the data that decides a training number.
    pub digest: String,
    pub task: Task,
    /// After one-hot encoding.
    pub inputs: usize,
    /// How many more those are than the features.
    #[serde(default)]
    pub added_inputs: usize,
    /// The number of regression targets, or of classes.
    pub targets: usize,
    pub classes: Vec<String>,
    /// 1 without k-fold.
    pub folds: u32,
    /// Training, validation and test rows of the first fold.
    pub rows: [usize; 3],
    /// The seed drives a generator or a split.
    pub uses_seed: bool,
    /// Each column of the file, and how it was understood.
    pub columns: Vec<(String, String)>,
    pub notices: Vec<String>,
    /// For each split, the mean over folds of the accuracy of always predicting the training rows' commonest class,
    /// or of the rmse of predicting their mean.
    pub naive: [Option<f64>; 3],
    /// The preprocessing is that of a warm start's model. Version 0.1.0 always fitted it.
    #[serde(default)]
    pub is_warm: bool,
    /// Hashes of which rows train and which validate in each fold, with their targets.
    #[serde(default)]
    pub row_digests: [u64; 2],
    /// A hash of the scale that regression targets get in each fold.
    #[serde(default)]
    pub scale_digest: u64,
    /// Each run's seed chooses its rows, and the rest is said of seed 0.
    #[serde(default)]
    pub follows_run_seed: bool,
    /// Some fold may have too few validation rows, or none of a class, to be scored alone.
    #[serde(default)]
    pub has_small_folds: bool,
    /// The different numbers of training rows that folds have. `None` if a run's seed can change them.
    #[serde(default)]
    pub training_sizes: Option<BTreeSet<usize>>,
    /// Runs train on fresh rows, and the training rows are only measured.
    #[serde(default)]
    pub is_stream: bool,
}

/// A fold with fewer validation rows is scored together with the others.
pub const SMALL_FOLD: usize = 20;
const MOST_NOTICES: usize = 30;

impl Facts {
    /// `features` have the categories that become inputs.
    pub(super) fn new(
        dataset: &Dataset,
        partition: &Partition,
        features: &[Feature],
        digest: String,
        uses_seed: bool,
        follows_run_seed: bool,
    ) -> Self {
        let inputs: usize = features.iter().map(Feature::inputs).sum();
        let classes = dataset.targets.class_names().to_vec();
        let first = partition.rows(0);
        let has_small_fold =
            partition.folds > 1 && (0..partition.folds).any(|fold| is_small(dataset, &partition.rows(fold)[1]));
        let mut notices = dataset.notices.clone();
        notices.extend(unseen_categories(&dataset.features, features));
        notices.extend(constant_columns(dataset, &first[0]));
        if !classes.is_empty() && (first[0].len() < dataset.matrix.rows() || dataset.stream.is_some()) {
            notices.extend(rare_classes(dataset, partition, has_small_fold));
        }
        if notices.len() > MOST_NOTICES {
            let more = notices.split_off(MOST_NOTICES).len();
            notices.push(format!("and {} about the data", count(more, "more notice")));
        }
        // Groups can leave a fold small at one seed and not at another.
        let is_unpredictable = follows_run_seed && dataset.groups.is_some();
        let row_digests = row_digests(dataset, partition, follows_run_seed);
        let fitted: Vec<_> =
            (0..partition.folds).map(|fold| target_scaling(&dataset.targets, &partition.rows(fold)[0])).collect();
        let training_sizes = || match partition.folds {
            1 => [first[0].len()].into(),
            folds => (0..folds).map(|fold| partition.rows(fold)[0].len()).collect(),
        };
        Self {
            added_inputs: inputs - features.len(),
            training_sizes: (!is_unpredictable).then(training_sizes),
            row_digests,
            scale_digest: scale_digest(dataset, &fitted, follows_run_seed.then_some(row_digests[0])),
            follows_run_seed,
            is_stream: dataset.stream.is_some(),
            has_small_folds: has_small_fold || (partition.folds > 1 && is_unpredictable),
            digest,
            task: if classes.is_empty() { Task::Regression } else { Task::Classification },
            inputs,
            targets: if classes.is_empty() { dataset.target_names.len() } else { classes.len() },
            classes,
            folds: partition.folds,
            rows: first.each_ref().map(Vec::len),
            uses_seed,
            is_warm: dataset.warm_start.is_some(),
            columns: dataset.columns.clone(),
            notices,
            naive: naive_scores(&dataset.targets, partition, &fitted, has_small_fold),
        }
    }
}

fn is_small(dataset: &Dataset, rows: &[u32]) -> bool {
    rows.len() < SMALL_FOLD || dataset.targets.class_counts(rows).contains(&0)
}

fn mix(hash: u64, word: u64) -> u64 {
    xxh3_64_with_seed(&word.to_le_bytes(), hash)
}

fn row_digests(dataset: &Dataset, partition: &Partition, follows_run_seed: bool) -> [u64; 2] {
    let classes = xxh3_64(dataset.targets.class_names().join("\n").as_bytes());
    let hash = |targets: &TargetValues, row: usize| {
        let place = match row.checked_sub(dataset.own_rows) {
            // Drawn validation rows are the same after any number of others.
            Some(later) => u64::from(!(later as u32)),
            None => dataset.table_rows.as_ref().map_or(row, |places| places[row]) as u64,
        };
        match targets {
            TargetValues::Classes { of_row, .. } => mix(classes, place << 32 | u64::from(of_row[row])),
            TargetValues::Numbers(numbers) => numbers.row(row).fold(place, |hash, target| mix(hash, target.to_bits())),
        }
    };
    let hashes: Vec<u64> =
        (0..dataset.own_rows + dataset.validation_rows).map(|row| hash(&dataset.targets, row)).collect();
    // Other seeds may choose any row.
    let start = |hashes: &[u64]| if follows_run_seed { hashes.iter().copied().fold(1, u64::wrapping_add) } else { 0 };
    let (own, drawn) = hashes.split_at(dataset.own_rows);
    let mut digests = [start(own), start(if drawn.is_empty() { own } else { drawn })];
    for fold in 0..partition.folds {
        let splits = partition.rows(fold);
        let relabelled = dataset.targets.relabelled(partition.label_noise, &splits[0]);
        let of_row = |row: usize| relabelled.as_ref().map_or(hashes[row], |targets| hash(targets, row));
        for (digest, rows) in digests.iter_mut().zip(splits) {
            *digest = mix(*digest, rows.iter().fold(0, |sum: u64, &row| sum.wrapping_add(of_row(row as usize))));
        }
    }
    digests
}

/// `drawn_from` stands for the rows from which other seeds fit other scales.
fn scale_digest(dataset: &Dataset, fitted: &[TargetScaling], drawn_from: Option<u64>) -> u64 {
    let inherited = dataset.warm_start.as_ref().and_then(|model| model.target_scaling.as_ref());
    let scales = fitted.iter().flat_map(|fitted| &inherited.unwrap_or(fitted).scale);
    scales.fold(drawn_from.filter(|_| inherited.is_none()).unwrap_or(0), |hash, scale| mix(hash, scale.to_bits()))
}

/// With `pools`, that of the validation rows is of all folds together.
fn naive_scores(
    targets: &TargetValues,
    partition: &Partition,
    fitted: &[TargetScaling],
    pools: bool,
) -> [Option<f64>; 3] {
    // By split, each fold's score and rows.
    let mut scores = [Vec::new(), Vec::new(), Vec::new()];
    let is_extreme = targets.is_extreme();
    for (fold, TargetScaling { shift: means, .. }) in (0..).zip(fitted) {
        let rows = partition.rows(fold);
        let relabelled = targets.relabelled(partition.label_noise, &rows[0]);
        let targets = relabelled.as_ref().unwrap_or(targets);
        // Among equal classes, leaving a row out would always make its class the rarer one.
        let counts = targets.class_counts(&rows[..if pools { 2 } else { 1 }].concat());
        let commonest = (0..counts.len()).rev().max_by_key(|&class| counts[class]);
        for (scores, rows) in scores.iter_mut().zip(&rows) {
            let score = match targets {
                TargetValues::Classes { .. } => {
                    let hits = rows.iter().filter(|&&row| Some(targets.class(row as usize)) == commonest).count();
                    hits as f64 / rows.len() as f64
                }
                TargetValues::Numbers(numbers) => {
                    let errors = rows.iter().flat_map(|&row| numbers.row(row as usize).into_iter().zip(means));
                    let errors = errors.map(|(target, mean)| target - mean);
                    let count = (rows.len() * means.len()) as f64;
                    if is_extreme {
                        errors.fold(0.0, libm::hypot) / count.sqrt()
                    } else {
                        (errors.map(|error| error * error).sum::<f64>() / count).sqrt()
                    }
                }
            };
            scores.push((score, rows.len() as f64));
        }
    }
    let mut means = scores.each_ref().map(|folds| folds.iter().map(|fold| fold.0).sum::<f64>() / folds.len() as f64);
    if pools {
        let rows: f64 = scores[1].iter().map(|fold| fold.1).sum();
        let shares = scores[1].iter().map(|&(score, own_rows)| (score, own_rows / rows));
        means[1] = match targets {
            TargetValues::Classes { .. } => shares.map(|(score, share)| score * share).sum(),
            TargetValues::Numbers(_) => root_mean_square(shares),
        };
    }
    // An empty split gives NaN.
    means.map(|mean| mean.is_finite().then_some(mean))
}

fn constant_columns(dataset: &Dataset, training: &[u32]) -> Option<String> {
    // Inline data often has a column of ones on purpose.
    if dataset.columns.is_empty() {
        return None;
    }
    let bits = |row: u32, column: usize| dataset.matrix.get(row as usize, column).to_bits();
    let mut constant: Vec<usize> = (0..dataset.features.len()).collect();
    for &row in training {
        constant.retain(|&column| bits(row, column) == bits(training[0], column));
        if constant.is_empty() {
            return None;
        }
    }
    let names = list(constant.iter().map(|&column| &dataset.features[column].name));
    Some(format!("constant in the training rows, so nothing is learned from: {names}"))
}

/// With `pools`, a class counts among the validation rows if any fold has it.
fn rare_classes(dataset: &Dataset, partition: &Partition, pools: bool) -> Option<String> {
    let names = dataset.targets.class_names();
    let mut rare = vec![false; names.len()];
    for fold in 0..partition.folds {
        let [training, validation, test] = partition.rows(fold);
        for rows in [training, if pools { Vec::new() } else { validation }, test].iter().filter(|rows| !rows.is_empty())
        {
            for (rare, count) in rare.iter_mut().zip(dataset.targets.class_counts(rows)) {
                *rare |= count == 0;
            }
        }
    }
    let rare = list(names.iter().zip(rare).filter(|(_, rare)| *rare).map(|(name, _)| name));
    (!rare.is_empty()).then(|| format!("some splits have no row of class {rare}, so scores say little about it"))
}
