//! The numbers that may differ between the lanes of a pack.

use std::ops::{Index, IndexMut};

use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray};

/// Each goes by the name of its setting.
#[derive(Clone, Copy, Debug, PartialEq, EnumCount, EnumString, IntoStaticStr, VariantArray)]
pub enum Knob {
    #[strum(serialize = "train.learning_rate")]
    LearningRate,
    #[strum(serialize = "train.momentum")]
    Momentum,
    #[strum(serialize = "train.weight_decay")]
    WeightDecay,
    #[strum(serialize = "train.beta1")]
    Beta1,
    #[strum(serialize = "train.beta2")]
    Beta2,
    #[strum(serialize = "train.epsilon")]
    Epsilon,
    #[strum(serialize = "train.rho")]
    Rho,
    #[strum(serialize = "train.gamma")]
    Gamma,
    #[strum(serialize = "train.clip_norm")]
    ClipNorm,
    #[strum(serialize = "train.dropout")]
    Dropout,
    #[strum(serialize = "train.stop_at_loss")]
    StopAtLoss,
}

/// A knob that is off, or does not apply, is 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Knobs {
    pub values: [f64; Knob::COUNT],
    /// Empty, or one for each layer, where `None` takes the learning rate.
    pub layer_rates: Vec<Option<f64>>,
}

impl Knobs {
    pub fn rate(&self, layer: usize) -> f64 {
        self.layer_rates.get(layer).copied().flatten().unwrap_or(self[Knob::LearningRate])
    }

    pub fn is_on(&self, knob: Knob) -> bool {
        self[knob] != 0.0
    }

    /// Which optional steps a run takes, a bit for each. Lanes must agree: a step with 0 is not the same as no step.
    pub fn switches(&self) -> u8 {
        let optional = [Knob::Momentum, Knob::WeightDecay, Knob::ClipNorm, Knob::Dropout, Knob::StopAtLoss];
        optional.into_iter().fold(0, |bits, knob| bits << 1 | u8::from(self.is_on(knob)))
    }
}

impl Index<Knob> for Knobs {
    type Output = f64;
    fn index(&self, knob: Knob) -> &f64 {
        &self.values[knob as usize]
    }
}

impl IndexMut<Knob> for Knobs {
    fn index_mut(&mut self, knob: Knob) -> &mut f64 {
        &mut self.values[knob as usize]
    }
}
