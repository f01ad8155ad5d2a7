//! What the finished runs of one configuration add up to. Diverged runs count in every figure.

use super::Outcomes;
use crate::config::Objective;
use crate::plan::Config;
use crate::train::{Outcome, Score, Status};

/// NaN for no values.
pub fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let (sum, count) = values.clone().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    if sum.is_infinite() { values.map(|value| value / count).sum() } else { sum / count }
}

/// NaN for no values.
pub fn median(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    match values.len() {
        0 => f64::NAN,
        len if len % 2 == 1 => values[len / 2],
        len => f64::midpoint(values[len / 2 - 1], values[len / 2]),
    }
}

#[derive(Clone, Copy)]
pub struct Summary<'a> {
    pub config: Config<'a>,
    outcomes: &'a Outcomes,
    pub runs: u32,
    pub converged: u32,
    pub diverged: u32,
    /// The epoch at which its runs were pruned, or `u32::MAX`.
    pub reach: u32,
}

impl<'a> Summary<'a> {
    #[inline]
    pub fn new(config: Config<'a>, outcomes: &'a Outcomes) -> Self {
        let mut summary = Self { config, outcomes, runs: 0, converged: 0, diverged: 0, reach: u32::MAX };
        for (_, outcome) in summary.outcomes() {
            summary.runs += 1;
            summary.converged += u32::from(outcome.status == Status::Converged);
            summary.diverged += u32::from(outcome.status == Status::Diverged);
            summary.reach = if outcome.is_final { summary.reach } else { outcome.epochs };
        }
        summary
    }

    #[inline]
    pub fn outcomes(self) -> impl Iterator<Item = (u32, Outcome)> + Clone + 'a {
        self.config.run_indices().filter_map(move |run| Some((run, self.outcomes.outcome(run)?)))
    }

    pub fn is_complete(self) -> bool {
        self.runs as usize == self.config.run_indices().len()
    }

    /// Of the column at `place` in `Outcomes::scores`; the deviation divides by n - 1.
    #[inline]
    pub fn mean_and_sd_at(self, place: usize) -> (f64, f64) {
        let values = self.outcomes().map(|(run, _)| self.outcomes.values(run)[place]);
        let mean = mean(values.clone());
        (mean, (values.map(|value| (value - mean) * (value - mean)).sum::<f64>() / (f64::from(self.runs) - 1.0)).sqrt())
    }

    pub fn mean_and_sd(self, score: Score) -> (f64, f64) {
        self.outcomes.scores.position(score).map_or((f64::NAN, f64::NAN), |place| self.mean_and_sd_at(place))
    }

    #[inline]
    pub fn epochs_median(self) -> f64 {
        let mut epochs =
            self.outcomes().map(|(_, outcome)| outcome.epochs_needed(self.config.family().stops_at_loss()));
        if self.runs == 1 { epochs.next().unwrap_or(f64::NAN) } else { median(&mut epochs.collect::<Vec<_>>()) }
    }

    /// The figure that stands for the objective: a mean, or the median epochs.
    pub fn figure(self, objective: Objective) -> f64 {
        match objective {
            Objective::Epochs => self.epochs_median(),
            Objective::Mean(score) => self.mean_and_sd(score).0,
        }
    }

    /// Less is better, first by the first number.
    #[inline]
    pub fn badness(self, objective: Objective) -> [f64; 2] {
        match objective {
            Objective::Epochs => [-f64::from(self.converged) / f64::from(self.runs), self.epochs_median()],
            Objective::Mean(score) => [score.metric.badness(self.figure(objective)), 0.0],
        }
    }
}
