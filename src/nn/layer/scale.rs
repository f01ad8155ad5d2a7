//! The layer that multiplies by a constant.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::module::{Frame, Module, Work};
use super::parameter::Place;
use super::tensors::Gradient;
use crate::math::Real;

/// `scale z`, for a positive and finite scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale(pub f64);

impl Scale {
    pub const ONE: Self = Self(1.0);
}

impl Eq for Scale {}

impl Hash for Scale {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.to_bits().hash(hasher);
    }
}

impl Module for Scale {
    fn work(self, _: Place) -> Work {
        Work::Elementwise { is_cheap: true }
    }

    #[inline(always)]
    fn forward<T: Real>(self, frame: Frame<T>) {
        frame.signal.values.scale(frame.setup.level, frame.pass.rows, self.0);
    }

    #[inline(always)]
    fn backward<T: Real>(self, frame: Frame<T>, _: Gradient) {
        frame.signal.deltas.scale(frame.setup.level, frame.pass.rows, self.0);
    }
}
