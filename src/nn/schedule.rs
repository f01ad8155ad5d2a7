//! How the learning rate changes from epoch to epoch.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    pub decay: Decay,
    /// 1 unless the decay is `Step`.
    pub step_epochs: u32,
    /// 1 for no warm-up.
    pub warmup_epochs: u32,
}

impl Schedule {
    /// The rate's factor in the 0-based `epoch` of `epochs`.
    pub fn factor(self, gamma: f64, epoch: u32, epochs: u32) -> f64 {
        let decay = match self.decay {
            Decay::Constant => 1.0,
            Decay::Step | Decay::Exponential => libm::pow(gamma, f64::from(epoch / self.step_epochs)),
            Decay::Cosine => (1.0 + libm::cos(PI * f64::from(epoch) / f64::from(epochs))) / 2.0,
        };
        decay * (f64::from(epoch + 1) / f64::from(self.warmup_epochs)).min(1.0)
    }

    /// Whether the factor in `epoch` can differ from the one before.
    pub fn changes_at(self, epoch: u32) -> bool {
        epoch < self.warmup_epochs || (self.decay != Decay::Constant && epoch.is_multiple_of(self.step_epochs))
    }
}
