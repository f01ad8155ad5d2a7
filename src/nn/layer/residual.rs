//! The layer that ends a residual block.

use super::module::{Frame, Module, Work};
use super::parameter::Place;
use super::tensors::Gradient;
use crate::math::Real;

/// Adds the inputs of the dense layer before it, which `is_bypassed` (He and others, 2016).
#[derive(Clone, Copy)]
pub struct Residual;

impl Module for Residual {
    fn work(self, _: Place) -> Work {
        Work::Elementwise { is_cheap: true }
    }

    #[inline(always)]
    fn forward<T: Real>(self, frame: Frame<T>) {
        let before = frame.before.expect("the first layer has no residual");
        frame.signal.values.add(frame.setup.level, frame.pass.rows, &before.values);
    }

    #[inline(always)]
    fn backward<T: Real>(self, frame: Frame<T>, _: Gradient) {
        let (before, rows) = (frame.before.expect("the first layer has no residual"), frame.pass.rows);
        before.deltas.rows_mut(rows).copy_from_slice(frame.signal.deltas.rows(rows));
    }
}
