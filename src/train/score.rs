//! The names of what is measured: a metric on a split.

use std::fmt;
use std::ops::{BitOr, Index, IndexMut};
use std::str::FromStr;

use strum::{Display, EnumCount, EnumIter, IntoEnumIterator, IntoStaticStr};

use crate::error::Error;

/// A part of the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumCount, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Split {
    /// What is trained on.
    Train,
    /// What ranks and stops runs.
    Val,
    /// What no choice looks at.
    Test,
}

/// A measure of a model's fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumCount, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// The value of `train.loss`.
    Loss,
    /// The share of rows whose class is right.
    Accuracy,
    /// The mean of the classes' recalls.
    BalancedAccuracy,
    /// The area under the ROC curve, for two classes.
    Auc,
    /// The area under the precision-recall curve, for two classes.
    AveragePrecision,
    /// The root mean squared error, in the targets' units.
    Rmse,
    /// The mean absolute error, in the targets' units.
    Mae,
    /// The coefficient of determination.
    R2,
}

impl Metric {
    /// `classes` is 0 for regression.
    pub(crate) fn available(classes: usize) -> &'static [Self] {
        match classes {
            0 => &[Self::Loss, Self::Rmse, Self::Mae, Self::R2],
            2 => &[Self::Loss, Self::Accuracy, Self::BalancedAccuracy, Self::Auc, Self::AveragePrecision],
            _ => &[Self::Loss, Self::Accuracy, Self::BalancedAccuracy],
        }
    }

    /// Whether less is better.
    pub fn is_error(self) -> bool {
        matches!(self, Self::Loss | Self::Rmse | Self::Mae)
    }

    /// `value` on a scale where less is better and NaN is the worst. On numbers it is its own inverse.
    pub(crate) fn badness(self, value: f64) -> f64 {
        match (value.is_nan(), self.is_error()) {
            (true, _) => f64::INFINITY,
            (_, true) => value,
            (_, false) => -value,
        }
    }
}

/// A column such as `val_loss`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Score {
    /// On which rows.
    pub split: Split,
    /// What is measured.
    pub metric: Metric,
}

impl Score {
    /// `train_loss`
    pub const TRAIN_LOSS: Self = Self { split: Split::Train, metric: Metric::Loss };
    /// `val_loss`
    pub const VAL_LOSS: Self = Self { split: Split::Val, metric: Metric::Loss };

    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        Split::iter().flat_map(|split| Metric::iter().map(move |metric| Self { split, metric }))
    }

    fn index(self) -> usize {
        self.split as usize * Metric::COUNT + self.metric as usize
    }
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}_{}", self.split, self.metric)
    }
}

impl FromStr for Score {
    type Err = Error;
    fn from_str(name: &str) -> Result<Self, Error> {
        let unknown =
            || Error::invalid(format!("`{name}` is not a score"), "join a split and a metric, as in val_loss");
        Self::all().find(|score| score.to_string() == name).ok_or_else(unknown)
    }
}

/// Some scores, in the order of their columns. The bits are part of the journal's format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScoreSet(pub u32);

impl ScoreSet {
    /// What data with these `rows` in each split allows. `classes` is 0 for regression.
    pub fn available(classes: usize, rows: [usize; 3]) -> Self {
        let metrics = Metric::available(classes).iter().fold(0, |bits, &metric| bits | 1 << metric as u32);
        Self(
            (0..Split::COUNT)
                .filter(|&split| rows[split] > 0)
                .fold(0, |bits, split| bits | metrics << (split * Metric::COUNT)),
        )
    }

    pub fn with(self, score: Score) -> Self {
        Self(self.0 | 1 << score.index())
    }

    pub fn without_test(self) -> Self {
        Self(self.0 & ((1 << (Split::Test as usize * Metric::COUNT)) - 1))
    }

    pub fn contains(self, score: Score) -> bool {
        self.0 >> score.index() & 1 == 1
    }

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    /// How many of the set come before `score`, if it is in the set.
    pub fn position(self, score: Score) -> Option<usize> {
        self.contains(score).then(|| (self.0 & ((1 << score.index()) - 1)).count_ones() as usize)
    }

    pub fn iter(self) -> impl Iterator<Item = Score> + Clone {
        Score::all().filter(move |&score| self.contains(score))
    }

    /// The members' places in `Scores`, which is quicker to walk than `iter`.
    pub fn indices(self) -> impl Iterator<Item = usize> {
        let mut bits = self.0;
        std::iter::from_fn(move || {
            let index = (bits != 0).then(|| bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            index
        })
    }
}

impl BitOr for ScoreSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Every score of a run; NaN where it is undefined or was not measured.
#[derive(Clone, Copy, Debug)]
pub struct Scores(pub [f64; Split::COUNT * Metric::COUNT]);

impl Scores {
    pub const UNDEFINED: Self = Self([f64::NAN; _]);

    /// Infinite losses, and nothing else.
    pub fn diverged(present: ScoreSet) -> Self {
        let mut scores = Self::UNDEFINED;
        present.indices().filter(|index| index % Metric::COUNT == 0).for_each(|index| scores.0[index] = f64::INFINITY);
        scores
    }
}

impl Index<Score> for Scores {
    type Output = f64;
    fn index(&self, score: Score) -> &f64 {
        &self.0[score.index()]
    }
}

impl IndexMut<Score> for Scores {
    fn index_mut(&mut self, score: Score) -> &mut f64 {
        &mut self.0[score.index()]
    }
}
