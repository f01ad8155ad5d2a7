//! How the learning rate changes from epoch to epoch, or by a formula from update to update.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use crate::formula::BoundFormula;
use crate::text::rounded;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Decay {
    Constant,
    Step,
    Exponential,
    Cosine,
}

impl Decay {
    pub fn has_gamma(self) -> bool {
        matches!(self, Self::Step | Self::Exponential)
    }
}

/// When in a run an update is made. `step` and `epoch` count from 0.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    pub step: u64,
    pub epoch: u32,
    pub steps: u64,
    pub epochs: u32,
}

impl Time {
    /// What a formula calls its fields.
    pub const NAMES: &[&str] = &["step", "epoch", "steps", "epochs"];

    fn values(self) -> [f64; 4] {
        [self.step as f64, self.epoch.into(), self.steps as f64, self.epochs.into()]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    pub decay: Decay,
    /// It takes the place of a constant decay.
    pub formula: Option<BoundFormula>,
    /// 1 unless the decay is `Step`.
    pub step_epochs: u32,
    /// 1 for no warm-up.
    pub warmup_epochs: u32,
}

/// A factor from a formula that no rate can take.
pub struct BadFactor {
    factor: f64,
    time: Time,
}

impl BadFactor {
    pub const REMEDY: &str = "a rate's factor must be finite and at least 0. `step` and `epoch` count from 0, so divide \
                              by `step + 1`; `max(0, ...)` ends a decay at 0";

    pub fn cause(&self) -> String {
        let Self { factor, time: Time { step, epoch, steps, epochs } } = self;
        let factor = if factor.is_nan() { "no number".into() } else { rounded(*factor) };
        format!("`train.schedule` gives {factor} at step {step} of {steps}, in epoch {epoch} of {epochs}")
    }
}

impl Schedule {
    /// The rate's factor in one update.
    #[inline]
    pub fn factor(&self, gamma: f64, time: Time) -> f64 {
        let Time { epoch, epochs, .. } = time;
        let decay = match (&self.formula, self.decay) {
            (Some(formula), _) => formula.evaluate(&time.values()),
            (None, Decay::Constant) => 1.0,
            (None, Decay::Step | Decay::Exponential) => libm::pow(gamma, f64::from(epoch / self.step_epochs)),
            (None, Decay::Cosine) => (1.0 + libm::cos(PI * f64::from(epoch) / f64::from(epochs))) / 2.0,
        };
        decay * (f64::from(epoch + 1) / f64::from(self.warmup_epochs)).min(1.0)
    }

    /// The factor of a schedule with a formula, which is the same for all runs.
    #[inline]
    pub fn checked_factor(&self, time: Time) -> Result<f64, BadFactor> {
        let factor = self.factor(0.0, time);
        if (0.0..f64::INFINITY).contains(&factor) { Ok(factor) } else { Err(BadFactor { factor, time }) }
    }

    /// Whether a longer run takes other rates from the start.
    pub fn depends_on_length(&self) -> bool {
        let is_length = |place: usize| matches!(Time::NAMES[place], "steps" | "epochs");
        self.decay == Decay::Cosine || self.formula.as_ref().is_some_and(|formula| formula.arguments().any(is_length))
    }

    /// Without a formula, whether the factor in `epoch` can differ from the one before.
    #[inline]
    pub fn changes_at(&self, epoch: u32) -> bool {
        epoch < self.warmup_epochs || (self.decay != Decay::Constant && epoch.is_multiple_of(self.step_epochs))
    }
}
