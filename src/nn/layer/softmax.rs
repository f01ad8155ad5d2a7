//! Softmax, and the choice of the largest output.

use super::module::{Frame, Module, Signal, Work};
use super::parameter::Place;
use super::tensors::Gradient;
use crate::math::elementary::{exp, ln};
use crate::math::{Extent, Lanes, Real, Tensor, for_each_row, with_wide};

/// `exp(z) / sum(exp(z))`, over the units of a row.
#[derive(Clone, Copy)]
pub struct Softmax;

impl Module for Softmax {
    fn work(self, _: Place) -> Work {
        Work::Elementwise { is_cheap: false }
    }

    #[inline(always)]
    fn forward<T: Real>(self, frame: Frame<T>) {
        softmax(frame.extent(), &mut frame.signal.values, None);
    }

    #[inline(always)]
    fn backward<T: Real>(self, frame: Frame<T>, _: Gradient) {
        softmax_backward(frame.extent(), &mut frame.signal.deltas, &frame.signal.values);
    }
}

/// Turns logits into probabilities. The first of `negative_logs`, if they are wanted, gets the probabilities'
/// negative logarithms, which are computed from the logits; the second is room to work in.
pub fn softmax<T: Real>(extent: Extent, logits: &mut Tensor<T>, mut negative_logs: Option<[&mut Tensor<T>; 2]>) {
    let values = logits.flat_mut(extent.rows);
    for_each_row!(extent, zero: T, places => {
        let mut largest = zero.constant(f64::NEG_INFINITY);
        for at in places.clone() {
            largest = zero.load_at(values, at).at_least(largest);
        }
        for at in places {
            (zero.load_at(values, at) - largest).store_at(values, at);
        }
    });
    if let Some([shifted, _]) = &mut negative_logs {
        shifted.flat_mut(extent.rows).copy_from_slice(values);
    }
    with_wide!(extent.level, zero: T => for values in values.chunks_exact_mut(zero.len()) {
        exp(zero.load(values)).store(values);
    });
    let mut totals = negative_logs.as_mut().map(|[_, totals]| totals.flat_mut(extent.rows));
    for_each_row!(extent, zero: T, places => {
        let mut total = zero;
        for at in places.clone() {
            total = total + zero.load_at(values, at);
        }
        let share = zero.constant(1.0) / total;
        for at in places.clone() {
            (zero.load_at(values, at) * share).store_at(values, at);
        }
        if let Some(totals) = &mut totals {
            for at in places {
                total.store_at(totals, at);
            }
        }
    });
    if let Some([shifted, totals]) = negative_logs {
        let (shifted, totals) = (shifted.flat_mut(extent.rows), totals.flat(extent.rows));
        with_wide!(extent.level, zero: T => {
            for (shifted, totals) in shifted.chunks_exact_mut(zero.len()).zip(totals.chunks_exact(zero.len())) {
                (ln(zero.load(totals)) - zero.load(shifted)).store(shifted);
            }
        });
    }
}

/// Turns derivatives by the probabilities into derivatives by the logits.
fn softmax_backward<T: Real>(extent: Extent, deltas: &mut Tensor<T>, probabilities: &Tensor<T>) {
    let (deltas, probabilities) = (deltas.rows_mut(extent.rows), probabilities.rows(extent.rows));
    for_each_row!(extent, zero: T, places => {
        let mut mean = zero;
        for at in places.clone() {
            mean = zero.load_at(deltas, at).mul_add(zero.load_at(probabilities, at), mean);
        }
        for at in places {
            (zero.load_at(probabilities, at) * (zero.load_at(deltas, at) - mean)).store_at(deltas, at);
        }
    });
}

/// Turns logits into probabilities, and gives the slopes of cross-entropy by them, `p - t`. They add up to 0, so that
/// of the row's class is taken from the others, which keep their digits when its `p` is all but 1.
pub fn cross_entropy_slopes<T: Real>(extent: Extent, signal: &mut Signal<T>, targets: &Tensor<T>) {
    softmax(extent, &mut signal.values, None);
    let (probabilities, targets) = (signal.values.rows(extent.rows), targets.rows(extent.rows));
    let slopes = signal.deltas.rows_mut(extent.rows);
    for_each_row!(extent, zero: T, places => {
        let mut others = zero;
        for at in places.clone() {
            others = others + zero.if_below(zero.load_at(targets, at), zero, zero.load_at(probabilities, at));
        }
        for at in places {
            zero.if_below(zero.load_at(targets, at), -others, zero.load_at(probabilities, at)).store_at(slopes, at);
        }
    });
}

/// Sets `marks` to 1 at the first largest output of each row, and to 0 elsewhere. A lone output must pass 0.5.
pub fn mark_choices<T: Real>(extent: Extent, outputs: &Tensor<T>, marks: &mut Tensor<T>) {
    let (outputs, marks) = (outputs.rows(extent.rows), marks.rows_mut(extent.rows));
    let floor = if extent.units == 1 { 0.5 } else { f64::NEG_INFINITY };
    for_each_row!(extent, zero: T, places => {
        let one = zero.constant(1.0);
        let mut largest = zero.constant(floor);
        for at in places.clone() {
            let output = zero.load_at(outputs, at);
            largest.if_below(output, one, zero).store_at(marks, at);
            largest = largest.at_least(output);
        }
        // Of the outputs that beat all before them, the last one is the largest.
        let mut unclaimed = one;
        for at in places.rev() {
            let mark = zero.load_at(marks, at) * unclaimed;
            mark.store_at(marks, at);
            unclaimed = unclaimed - mark;
        }
    });
}
