//! What planning and reporting need to know of a dataset, without its rows.

use serde::{Deserialize, Serialize};

use super::column::{Feature, unseen_categories};
use super::dataset::{Dataset, TargetValues};
use super::encode::target_scaling;
use super::error::{Result, require_memory};
use super::settings::Task;
use super::split::Partition;
use crate::data::keys;
use crate::text::{count, list, quote};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// A hash of everything about the data that decides a training number.
    pub digest: String,
    pub task: Task,
    /// After one-hot encoding.
    pub inputs: usize,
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
}

const MOST_NOTICES: usize = 30;

impl Facts {
    /// `features` have the categories that become inputs.
    pub(super) fn new(
        dataset: &Dataset,
        partition: &Partition,
        features: &[Feature],
        digest: String,
        uses_seed: bool,
    ) -> Result<Self> {
        let inputs = features.iter().map(Feature::inputs).sum();
        let one_hot = features.iter().filter(|feature| feature.inputs() > 1);
        if let Some(widest) = one_hot.max_by_key(|feature| feature.inputs()) {
            let subject = format!("one-hot encoding the {} values of {}", widest.inputs(), quote(&widest.name));
            let bytes = 8.0 * inputs as f64 * dataset.matrix.rows() as f64;
            require_memory(bytes, &keys::PATH, &subject, "list the column in `data.drop`, or merge its rare values")?;
        }
        let classes = dataset.targets.class_names().to_vec();
        let first = partition.rows(0);
        let mut notices = dataset.notices.clone();
        notices.extend(unseen_categories(&dataset.features, features));
        notices.extend(constant_columns(dataset, &first[0]));
        if !classes.is_empty() && first[0].len() < dataset.matrix.rows() {
            notices.extend(rare_classes(dataset, partition));
        }
        if notices.len() > MOST_NOTICES {
            let more = notices.split_off(MOST_NOTICES).len();
            notices.push(format!("and {} about the data", count(more, "more notice")));
        }
        Ok(Self {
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
            naive: naive_scores(&dataset.targets, partition),
        })
    }
}

fn naive_scores(targets: &TargetValues, partition: &Partition) -> [Option<f64>; 3] {
    let mut sums = [0.0; 3];
    let is_extreme = targets.is_extreme();
    for fold in 0..partition.folds {
        let rows = partition.rows(fold);
        let counts = targets.class_counts(&rows[0]);
        let commonest = (0..counts.len()).rev().max_by_key(|&class| counts[class]);
        let means = target_scaling(targets, &rows[0]).shift;
        for (sum, rows) in sums.iter_mut().zip(&rows) {
            *sum += match targets {
                TargetValues::Classes { .. } => {
                    let hits = rows.iter().filter(|&&row| Some(targets.class(row as usize)) == commonest).count();
                    hits as f64 / rows.len() as f64
                }
                TargetValues::Numbers(numbers) => {
                    let errors = rows.iter().flat_map(|&row| numbers.row(row as usize).into_iter().zip(&means));
                    let errors = errors.map(|(target, mean)| target - mean);
                    let count = (rows.len() * means.len()) as f64;
                    if is_extreme {
                        errors.fold(0.0, libm::hypot) / count.sqrt()
                    } else {
                        (errors.map(|error| error * error).sum::<f64>() / count).sqrt()
                    }
                }
            };
        }
    }
    // An empty split gives NaN.
    sums.map(|sum| sum.is_finite().then(|| sum / f64::from(partition.folds)))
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

fn rare_classes(dataset: &Dataset, partition: &Partition) -> Option<String> {
    let names = dataset.targets.class_names();
    let mut rare = vec![false; names.len()];
    for fold in 0..partition.folds {
        for rows in partition.rows(fold).iter().filter(|rows| !rows.is_empty()) {
            for (rare, count) in rare.iter_mut().zip(dataset.targets.class_counts(rows)) {
                *rare |= count == 0;
            }
        }
    }
    let rare = list(names.iter().zip(rare).filter(|(_, rare)| *rare).map(|(name, _)| name));
    (!rare.is_empty()).then(|| format!("some splits have no row of class {rare}, so scores say little about it"))
}
