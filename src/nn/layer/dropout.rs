//! The layer that drops units in training.

use super::module::{Frame, Module, Setup, Work};
use super::parameter::Place;
use super::tensors::Gradient;
use crate::math::{Real, Tensor};

/// Sets a share `p` of the outputs to 0, and divides the others by `1 - p` (Srivastava and others, 2014).
#[derive(Clone, Copy)]
pub struct Dropout;

impl Module for Dropout {
    fn work(self, _: Place) -> Work {
        Work::Elementwise { is_cheap: true }
    }

    fn scratch<T: Real>(self, place: Place, setup: Setup, _: bool) -> Vec<Tensor<T>> {
        vec![setup.zeros(place.units)]
    }

    #[inline(always)]
    fn forward<T: Real>(self, frame: Frame<T>) {
        if let (Some(masks), [mask]) = (frame.pass.dropout, frame.scratch) {
            let (level, rows) = (frame.setup.level, frame.pass.rows);
            masks.draw(level, frame.place.number, rows, frame.place.units, mask);
            frame.signal.values.multiply(level, rows, mask);
        }
    }

    #[inline(always)]
    fn backward<T: Real>(self, frame: Frame<T>, _: Gradient) {
        if let (Some(_), [mask]) = (frame.pass.dropout, frame.scratch) {
            frame.signal.deltas.multiply(frame.setup.level, frame.pass.rows, mask);
        }
    }
}
