//! The steps that look across the units of a row.

use crate::math::elementary::{exp, ln};
use crate::math::{Lanes, Level, Real, Tensor, with_lanes, with_wide};

/// The first `rows` rows and `units` units of some tensors of one shape.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub level: Level,
    pub rows: usize,
    pub units: usize,
}

/// Runs `$body` for each row and register of runs, with `$places` iterating over the offsets of its units.
macro_rules! for_each_row {
    ($extent:expr, $tensor:expr, $zero:ident, $places:ident => $body:expr) => {{
        let (lanes, row_len, units) = $tensor;
        with_lanes!($extent.level, lanes, $zero: T => for row in 0..$extent.rows {
            let mut first = row * row_len;
            while first < row * row_len + lanes {
                let $places = (0..units).map(|unit| first + unit * lanes);
                $body;
                first += $zero.len();
            }
        })
    }};
}

impl Extent {
    fn of<T: Real>(self, tensor: &Tensor<T>) -> (usize, usize, usize) {
        (tensor.lanes(), tensor.row_len(), self.units)
    }

    /// Turns logits into probabilities. `surprises`, if wanted, gets their negative logarithms from the logits.
    pub fn softmax<T: Real>(self, logits: &mut Tensor<T>, mut surprises: Option<[&mut Tensor<T>; 2]>) {
        let shape = self.of(logits);
        let values = logits.flat_mut(self.rows);
        for_each_row!(self, shape, zero, places => {
            let mut largest = zero.constant(f64::NEG_INFINITY);
            for at in places.clone() {
                largest = zero.load(&values[at..]).at_least(largest);
            }
            for at in places {
                (zero.load(&values[at..]) - largest).store(&mut values[at..]);
            }
        });
        if let Some([shifted, _]) = &mut surprises {
            shifted.flat_mut(self.rows).copy_from_slice(values);
        }
        with_wide!(self.level, zero: T => for values in values.chunks_exact_mut(zero.len()) {
            exp(zero.load(values)).store(values);
        });
        let mut totals = surprises.as_mut().map(|[_, totals]| totals.flat_mut(self.rows));
        for_each_row!(self, shape, zero, places => {
            let mut total = zero;
            for at in places.clone() {
                total = total + zero.load(&values[at..]);
            }
            let share = zero.constant(1.0) / total;
            for at in places.clone() {
                (zero.load(&values[at..]) * share).store(&mut values[at..]);
            }
            if let Some(totals) = &mut totals {
                for at in places {
                    total.store(&mut totals[at..]);
                }
            }
        });
        if let Some([shifted, totals]) = surprises {
            let (shifted, totals) = (shifted.flat_mut(self.rows), totals.flat(self.rows));
            with_wide!(self.level, zero: T => {
                for (shifted, totals) in shifted.chunks_exact_mut(zero.len()).zip(totals.chunks_exact(zero.len())) {
                    (ln(zero.load(totals)) - zero.load(shifted)).store(shifted);
                }
            });
        }
    }

    /// Turns derivatives by the probabilities into derivatives by the logits.
    pub fn softmax_backward<T: Real>(self, deltas: &mut Tensor<T>, probabilities: &Tensor<T>) {
        let shape = self.of(deltas);
        let (deltas, probabilities) = (deltas.rows_mut(self.rows), probabilities.rows(self.rows));
        for_each_row!(self, shape, zero, places => {
            let mut mean = zero;
            for at in places.clone() {
                mean = zero.load(&deltas[at..]).mul_add(zero.load(&probabilities[at..]), mean);
            }
            for at in places {
                (zero.load(&probabilities[at..]) * (zero.load(&deltas[at..]) - mean)).store(&mut deltas[at..]);
            }
        });
    }

    /// Sets `marks` to 1 at the first largest output of each row, and to 0 elsewhere. A lone output must pass 0.5.
    pub fn mark_choices<T: Real>(self, outputs: &Tensor<T>, marks: &mut Tensor<T>) {
        let shape = self.of(outputs);
        let (outputs, marks) = (outputs.rows(self.rows), marks.rows_mut(self.rows));
        let floor = if self.units == 1 { 0.5 } else { f64::NEG_INFINITY };
        for_each_row!(self, shape, zero, places => {
            let one = zero.constant(1.0);
            let mut largest = zero.constant(floor);
            for at in places.clone() {
                let output = zero.load(&outputs[at..]);
                largest.if_below(output, one, zero).store(&mut marks[at..]);
                largest = largest.at_least(output);
            }
            // Of the outputs that beat all before them, the last one is the largest.
            let mut unclaimed = one;
            for at in places.rev() {
                let mark = zero.load(&marks[at..]) * unclaimed;
                mark.store(&mut marks[at..]);
                unclaimed = unclaimed - mark;
            }
        });
    }
}
