//! What planning and reporting need to know of a dataset, without its rows.

use serde::{Deserialize, Serialize};

use super::dataset::{Dataset, Labels};
use super::error::{Result, require_memory};
use super::feature::{Feature, Kind, positions};
use super::fold::{class_counts, target_scaling};
use super::settings::Task;
use super::split::Split;
use super::wording::{count, list, quote};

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
}

const MOST_NOTICES: usize = 30;

impl Facts {
    /// `features` have the levels that become inputs.
    pub(super) fn new(
        dataset: &Dataset,
        split: &Split,
        features: &[Feature],
        digest: String,
        uses_seed: bool,
    ) -> Result<Self> {
        let inputs = features.iter().map(Feature::inputs).sum();
        if let Some(widest) =
            features.iter().filter(|feature| feature.inputs() > 1).max_by_key(|feature| feature.inputs())
        {
            let subject = format!("one-hot encoding the {} values of {}", widest.inputs(), quote(&widest.name));
            let bytes = 8.0 * inputs as f64 * dataset.matrix.rows() as f64;
            require_memory(bytes, "data.path", &subject, "list the column in `data.drop`, or merge its rare values")?;
        }
        let classes = dataset.labels.class_names().to_vec();
        let first = split.rows(0);
        let mut notices = dataset.notices.clone();
        notices.extend(unseen_levels(&dataset.features, features));
        notices.extend(constant_columns(dataset, &first[0]));
        if !dataset.labels.class_names().is_empty() && first[0].len() < dataset.matrix.rows() {
            notices.extend(rare_classes(dataset, split));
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
            folds: split.folds,
            rows: first.each_ref().map(Vec::len),
            uses_seed,
            columns: dataset.columns.clone(),
            notices,
            naive: naive_scores(&dataset.labels, split),
        })
    }
}

fn naive_scores(labels: &Labels, split: &Split) -> [Option<f64>; 3] {
    let mut sums = [0.0; 3];
    for fold in 0..split.folds {
        let rows = split.rows(fold);
        let counts = class_counts(labels, &rows[0]);
        let commonest = (0..counts.len()).rev().max_by_key(|&class| counts[class]);
        let (means, _) = target_scaling(labels, &rows[0]);
        for (sum, rows) in sums.iter_mut().zip(&rows) {
            *sum += match labels {
                Labels::Classes { .. } => {
                    rows.iter().filter(|&&row| Some(labels.class(row as usize)) == commonest).count() as f64
                        / rows.len() as f64
                }
                Labels::Numbers(numbers) => {
                    let errors = rows.iter().flat_map(|&row| numbers.row(row as usize).into_iter().zip(&means));
                    let squares: f64 = errors.map(|(target, mean)| (target - mean) * (target - mean)).sum();
                    (squares / (rows.len() * means.len()) as f64).sqrt()
                }
            };
        }
    }
    // An empty split gives NaN.
    sums.map(|sum| sum.is_finite().then(|| sum / f64::from(split.folds)))
}

/// Notices of the levels that were read and are no inputs.
pub(super) fn unseen_levels<'a>(read: &'a [Feature], known: &'a [Feature]) -> impl Iterator<Item = String> {
    read.iter().zip(known).filter_map(|(read, known)| {
        let (Kind::Category { levels: all }, Kind::Category { levels }) = (&read.kind, &known.kind) else {
            return None;
        };
        let position = positions(levels);
        let unseen = list(all.iter().filter(|level| position(level).is_none()));
        (!unseen.is_empty())
            .then(|| format!("no training row has {unseen} in {}: encoded as all zeros", quote(&known.name)))
    })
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

fn rare_classes(dataset: &Dataset, split: &Split) -> Option<String> {
    let names = dataset.labels.class_names();
    let mut rare = vec![false; names.len()];
    for fold in 0..split.folds {
        for rows in split.rows(fold).iter().filter(|rows| !rows.is_empty()) {
            rare.iter_mut().zip(class_counts(&dataset.labels, rows)).for_each(|(rare, count)| *rare |= count == 0);
        }
    }
    let rare = list(names.iter().zip(rare).filter(|(_, rare)| *rare).map(|(name, _)| name));
    (!rare.is_empty()).then(|| format!("some splits have no row of class {rare}, so scores say little about it"))
}
