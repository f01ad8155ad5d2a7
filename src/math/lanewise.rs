//! What depends on how a pack fills registers: with runs, or with the units of a run that trains alone.

use super::{Lanes, Level, Real, Scalar, Tensor, with_vector};

/// A run alone has one lane, and more fill whole registers of `width`.
pub fn lanes_for(runs: usize, width: usize) -> usize {
    if runs == 1 { 1 } else { runs.next_multiple_of(width) }
}

/// Repeats a value for each lane until they fill whole registers, which then line up with any row of a tensor.
pub fn spread<T: Real, V>(level: Level, lanes: &[V]) -> impl Iterator<Item = &V> {
    lanes.iter().cycle().take(lanes.len().max(level.width::<T>()))
}

impl<T: Real> Tensor<T> {
    /// Sets one lane of the first rows from `[row, unit]` values.
    pub fn write_lane(&mut self, lane: usize, units: usize, values: &[f64]) {
        let (lanes, row_len) = (self.lanes(), self.row_len());
        let rows = self.rows_mut(values.len() / units).chunks_exact_mut(row_len);
        for (row, values) in rows.zip(values.chunks_exact(units)) {
            for (unit, &value) in values.iter().enumerate() {
                row[unit * lanes + lane] = T::from_f64(value);
            }
        }
    }

    /// Appends a lane's `[row, unit]` values. Adding 0 drops the sign of a zero, which products need not agree on.
    pub fn read_lane(&self, lane: usize, rows: usize, units: usize, values: &mut Vec<f64>) {
        let lanes = self.lanes();
        for row in self.rows(rows).chunks_exact(self.row_len()) {
            values.extend((0..units).map(|unit| row[unit * lanes + lane].to_f64() + 0.0));
        }
    }

    /// In each lane's square matrix of this `side`.
    pub fn add_to_diagonal(&mut self, side: usize, addend: f64) {
        let (lanes, row_len, addend) = (self.lanes(), self.row_len(), T::from_f64(addend));
        for diagonal in self.rows_mut(side).chunks_mut(row_len + lanes) {
            for value in &mut diagonal[..lanes] {
                *value = (Scalar(*value) + Scalar(addend)).0;
            }
        }
    }

    /// Sets what follows the `units` of each row to 0, so that no parameter in the padding ever learns.
    #[inline]
    pub fn clear_padding(&mut self, rows: usize, units: usize) {
        let (used, row_len) = (units * self.lanes(), self.row_len());
        if used < row_len {
            self.rows_mut(rows).chunks_exact_mut(row_len).for_each(|row| row[used..].fill(T::default()));
        }
    }

    /// Adds each lane's squares to its sum. They are summed down each unit first, which both arrangements of the
    /// lanes can do in registers.
    pub fn add_squares(&self, level: Level, rows: usize, units: usize, sums: &mut [f64]) {
        let (values, row_len, lanes) = (self.rows(rows), self.row_len(), self.lanes());
        with_vector!(level, zero: T => {
            let mut spilled = [T::default(); 16];
            let mut lane = 0;
            for first in (0..row_len).step_by(zero.len()) {
                let mut squares = zero;
                for row in values.chunks_exact(row_len) {
                    let value = zero.load(&row[first..]);
                    squares = value.mul_add(value, squares);
                }
                squares.store(&mut spilled);
                if lanes == 1 {
                    for square in &spilled[..zero.len().min(units - first)] {
                        sums[0] += square.to_f64();
                    }
                } else {
                    for (sum, square) in sums[lane..lane + zero.len()].iter_mut().zip(spilled) {
                        *sum += square.to_f64();
                    }
                    lane = if lane + zero.len() == lanes { 0 } else { lane + zero.len() };
                }
            }
        });
    }
}

/// The first `rows` rows and `units` units of some tensors of one shape.
#[derive(Clone, Copy)]
pub struct Extent {
    pub level: Level,
    pub rows: usize,
    pub units: usize,
    pub lanes: usize,
    pub row_len: usize,
}

impl Extent {
    #[inline]
    pub fn of<T: Real>(level: Level, tensor: &Tensor<T>, rows: usize, units: usize) -> Self {
        Self { level, rows, units, lanes: tensor.lanes(), row_len: tensor.row_len() }
    }
}

/// For steps that look across the units of a row. Runs `$body` for each row and register of runs, with `$places`
/// iterating over the offsets of its units. `$zero` is a scalar for a run that trains alone.
macro_rules! for_each_row {
    ($extent:expr, $zero:ident: $real:ty, $places:ident => $body:expr) => {{
        let $crate::math::Extent { level, rows, units, lanes, row_len } = $extent;
        $crate::math::with_vector!(level, register: $real => if lanes == 1 {
            let $zero = $crate::math::Scalar(<$real>::default());
            for row in 0..rows {
                let $places = (0..units).map(|unit| row * row_len + unit);
                $body;
            }
        } else {
            let $zero = register;
            for row in 0..rows {
                let mut first = row * row_len;
                while first < row * row_len + lanes {
                    let $places = (0..units).map(|unit| first + unit * lanes);
                    $body;
                    first += $zero.len();
                }
            }
        })
    }};
}

pub(crate) use for_each_row;
