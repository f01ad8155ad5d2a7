//! The layer that applies an activation function to each unit.

use super::module::{Frame, Module, Pass, Setup, Signal, Work};
use super::parameter::Place;
use super::tensors::Gradient;
use crate::math::{Part, Real, Tensor};
use crate::nn::{Activation, DerivativeAt};

#[derive(Clone, Copy)]
pub struct Activate(pub Activation);

impl Module for Activate {
    fn work(self, _: Place) -> Work {
        Work::Elementwise { is_cheap: self.0.is_cheap() }
    }

    /// What the activation's `backward` needs, unless that is the outputs as they stand.
    fn scratch<T: Real>(self, place: Place, setup: Setup, is_overwritten: bool) -> Vec<Tensor<T>> {
        if is_overwritten || setup.derivative_at == DerivativeAt::Output || self.0.keeps_slopes() {
            vec![setup.zeros(place.units)]
        } else {
            Vec::new()
        }
    }

    #[inline(always)]
    fn forward<T: Real>(self, frame: Frame<T>) {
        let (&Pass { rows, threads, .. }, grain) = (frame.pass, frame.signal.values.flat_step());
        let apply = |values: &mut [T], slopes: &mut [T]| {
            Part::whole(values, [slopes]).share(threads, grain, &|Part { values, others: [slopes], .. }| {
                self.0.apply(frame.setup.level, values, slopes);
            });
        };
        match frame.scratch {
            [kept] => self.apply_and_keep(frame.setup, rows, frame.signal, kept, apply),
            _ => apply(frame.signal.values.flat_mut(rows), &mut []),
        }
    }

    #[inline(always)]
    fn backward<T: Real>(self, frame: Frame<T>, _: Gradient) {
        let kept = frame.scratch.first().unwrap_or(&frame.signal.values);
        self.0.backward(frame.setup.level, frame.pass.rows, &mut frame.signal.deltas, kept);
    }
}

impl Activate {
    fn apply_and_keep<T: Real>(
        self,
        setup: &Setup,
        rows: usize,
        signal: &mut Signal<T>,
        kept: &mut Tensor<T>,
        apply: impl Fn(&mut [T], &mut [T]),
    ) {
        let (outputs, kept) = (signal.values.flat_mut(rows), kept.flat_mut(rows));
        apply(outputs, kept);
        // The derivative at the output is that of a second application.
        match (setup.derivative_at, self.0.keeps_slopes()) {
            (DerivativeAt::Input, true) => {}
            (DerivativeAt::Input, false) => kept.copy_from_slice(outputs),
            (DerivativeAt::Output, true) => {
                // The deltas are free until the backward pass.
                let again = signal.deltas.flat_mut(rows);
                again.copy_from_slice(outputs);
                apply(again, kept);
            }
            (DerivativeAt::Output, false) => {
                kept.copy_from_slice(outputs);
                apply(kept, &mut []);
            }
        }
    }
}
