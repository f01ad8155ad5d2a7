//! Which epochs a curve holds, and its points.

use std::sync::LazyLock;

use super::{CurveColumns, Extra, Extras};

const EVERY_EPOCH_UNTIL: u32 = 100;
/// After those, 50 in each decade.
static AUTO_EPOCHS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    (0..=EVERY_EPOCH_UNTIL)
        .chain((101..=480).map(|step| libm::round(libm::exp10(f64::from(step) / 50.0)) as u32))
        .collect()
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum CurvePoints {
    #[default]
    None,
    Auto,
    All,
    /// At least 2, for both ends.
    Even(u32),
}

impl CurvePoints {
    /// The first epoch from `epoch` on to measure, in a run of at most `budget` epochs. A run's last comes on top.
    pub fn next(self, epoch: u32, budget: u32) -> u32 {
        match self {
            Self::None => u32::MAX,
            Self::All => epoch,
            Self::Auto if epoch <= EVERY_EPOCH_UNTIL => epoch,
            Self::Auto => *AUTO_EPOCHS.get(AUTO_EPOCHS.partition_point(|&point| point < epoch)).unwrap_or(&u32::MAX),
            Self::Even(count) => {
                let (gaps, budget) = (u64::from(count - 1), u64::from(budget.max(1)));
                ((u64::from(epoch) * gaps).div_ceil(budget) * budget / gaps).min(u32::MAX.into()) as u32
            }
        }
    }

    pub fn depend_on_length(self) -> bool {
        matches!(self, Self::Even(_))
    }

    pub fn at_most(self, budget: u32) -> u32 {
        match self {
            Self::None => 0,
            Self::All => budget + 1,
            Self::Auto => AUTO_EPOCHS.partition_point(|&point| point < budget) as u32 + 1,
            Self::Even(count) => count.min(budget + 1),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Recording {
    pub points: CurvePoints,
    /// Without points, they are measured once: with a run's evaluation, and so under patience at its best epoch.
    pub extras: Extras,
}

impl Recording {
    pub fn at_evaluation(extras: Extras) -> Self {
        Self { points: CurvePoints::None, extras }
    }

    pub fn has(self, extra: Extra) -> bool {
        self.extras.has(extra)
    }

    /// Whether a curve recorded so, in a run of `budget` epochs, holds all that `wanted` asks for in a run of
    /// `wanted_budget`, from the epoch `first` to before `end`.
    pub fn covers(self, budget: u32, wanted: Self, wanted_budget: u32, [first, end]: [u32; 2]) -> bool {
        let next = |epoch: u32| wanted.points.next(epoch, wanted_budget);
        let mut epochs = std::iter::successors(Some(next(first)), |epoch| Some(next(epoch.saturating_add(1))))
            .take_while(|&epoch| epoch < end.min(wanted_budget));
        let are_same = self.points == wanted.points && (budget == wanted_budget || !self.points.depend_on_length());
        self.extras.includes(wanted.extras)
            && (are_same || epochs.all(|epoch| self.points.next(epoch, budget) == epoch))
    }
}

/// Some points of one run, in order.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    pub columns: CurveColumns,
    pub epochs: Vec<u32>,
    pub values: Vec<f64>,
}

impl Curve {
    pub fn retain(&mut self, mut keeps: impl FnMut(u32) -> bool) {
        let (width, mut kept) = (self.columns.width(), 0);
        for point in 0..self.epochs.len() {
            if keeps(self.epochs[point]) {
                if kept < point {
                    self.epochs[kept] = self.epochs[point];
                    self.values.copy_within(point * width..(point + 1) * width, kept * width);
                }
                kept += 1;
            }
        }
        self.epochs.truncate(kept);
        self.values.truncate(kept * width);
    }

    /// Appends those points of `other` whose epoch it `takes`.
    pub fn extend_from(&mut self, other: &Self, takes: impl Fn(u32) -> bool) {
        self.columns = other.columns;
        for (epoch, values) in other.points().filter(|&(epoch, _)| takes(epoch)) {
            self.epochs.push(epoch);
            self.values.extend_from_slice(values);
        }
    }

    pub fn points(&self) -> impl Iterator<Item = (u32, &[f64])> {
        self.epochs.iter().copied().zip(self.values.chunks_exact(self.columns.width().max(1)))
    }
}
