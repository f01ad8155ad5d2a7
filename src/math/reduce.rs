//! Walks and sums the registers of tensors, with the same bits in both arrangements of the lanes.
//!
//! Closures must be `#[inline(always)]`, or they lose their caller's target features.

use fearless_simd::Simd;

use super::{Extent, Lanes, Real, Vector, transposed};

/// How many sums are taken side by side, since each addition waits for the one before. The last may be taken again.
const CHAINS: usize = 4;

/// An index for each, from `first` on and below `end`.
#[inline(always)]
fn chains(first: usize, step: usize, end: usize) -> [usize; CHAINS] {
    let mut indices = [0; CHAINS];
    for (chain, index) in indices.iter_mut().enumerate() {
        *index = (first + chain * step).min(end - step);
    }
    indices
}

/// Where a register lies in the tensors of an `Extent`.
#[derive(Clone, Copy)]
pub struct Spot {
    /// From the start of a tensor.
    pub at: usize,
    /// From the start of its row.
    pub column: usize,
    /// Of its first lane, in a list that is `spread`.
    pub lane: usize,
    row: usize,
    lanes: usize,
}

impl Extent {
    #[inline(always)]
    fn spot_alone(self, row: usize, unit: usize) -> Spot {
        Spot { at: row * self.row_len + unit, column: unit, lane: 0, row, lanes: 1 }
    }

    #[inline(always)]
    fn spot_in_pack(self, row: usize, unit: usize, lane: usize) -> Spot {
        let column = unit * self.lanes + lane;
        Spot { at: row * self.row_len + column, column, lane, row, lanes: self.lanes }
    }

    /// Padding included.
    #[inline(always)]
    pub fn for_each_register<V: Lanes>(self, _: V, mut body: impl FnMut(Spot)) {
        for row in 0..self.rows {
            if self.lanes == 1 {
                for register in 0..self.row_len / V::LEN {
                    body(self.spot_alone(row, register * V::LEN));
                }
                continue;
            }
            for register in 0..self.lanes / V::LEN {
                for unit in 0..self.units {
                    body(self.spot_in_pack(row, unit, register * V::LEN));
                }
            }
        }
    }
}

/// A direction in which to take means. They are kept in one row of a tensor, with `len` units.
pub trait Reduce {
    /// How many means each lane has.
    fn len(extent: Extent) -> usize;

    /// Adds the terms in the order of their index.
    fn mean<T: Real, S: Simd>(
        extent: Extent,
        zero: Vector<T, S, 1>,
        means: &mut [T],
        term: impl Fn(Spot) -> Vector<T, S, 1>,
    );

    /// Of values that lie as the means do, those that belong to `spot`.
    fn get<V: Lanes>(zero: V, values: &[V::Real], spot: Spot) -> V;
}

/// A mean for each row.
pub struct AcrossUnits;

impl Reduce for AcrossUnits {
    #[inline(always)]
    fn len(extent: Extent) -> usize {
        extent.rows
    }

    #[inline(always)]
    fn mean<T: Real, S: Simd>(
        extent: Extent,
        zero: Vector<T, S, 1>,
        means: &mut [T],
        term: impl Fn(Spot) -> Vector<T, S, 1>,
    ) {
        let Extent { rows, units, lanes, .. } = extent;
        let (width, share) = (zero.len(), zero.constant(1.0 / units as f64));
        if lanes > 1 {
            for first_row in (0..rows).step_by(CHAINS) {
                let rows = chains(first_row, 1, rows);
                for lane in (0..lanes / width).map(|register| register * width) {
                    let mut sums = [zero; CHAINS];
                    for unit in 0..units {
                        for (sum, row) in sums.iter_mut().zip(rows) {
                            *sum = *sum + term(extent.spot_in_pack(row, unit, lane));
                        }
                    }
                    for (sum, row) in sums.into_iter().zip(rows) {
                        (sum * share).store_at(means, row * lanes + lane);
                    }
                }
            }
            return;
        }
        // Units lie across a register, so squares of terms are turned until rows do.
        for first_row in (0..rows).step_by(width) {
            let mut sum = zero;
            for first_unit in (0..units).step_by(width) {
                let mut square = [zero; 16];
                for (row, register) in (first_row..).zip(&mut square[..width]) {
                    if row < rows {
                        *register = term(extent.spot_alone(row, first_unit));
                    }
                }
                for (unit, &register) in (first_unit..).zip(&transposed(square)[..width]) {
                    if unit < units {
                        sum = sum + register;
                    }
                }
            }
            (sum * share).store_at(means, first_row);
        }
    }

    #[inline(always)]
    fn get<V: Lanes>(zero: V, values: &[V::Real], spot: Spot) -> V {
        if spot.lanes == 1 {
            zero.splat(values[spot.row])
        } else {
            zero.load_at(values, spot.row * spot.lanes + spot.lane)
        }
    }
}

/// A mean for each unit.
pub struct DownRows;

impl Reduce for DownRows {
    #[inline(always)]
    fn len(extent: Extent) -> usize {
        extent.units
    }

    #[inline(always)]
    fn mean<T: Real, S: Simd>(
        extent: Extent,
        zero: Vector<T, S, 1>,
        means: &mut [T],
        term: impl Fn(Spot) -> Vector<T, S, 1>,
    ) {
        let share = zero.constant(1.0 / extent.rows as f64);
        let (width, Extent { rows, lanes, row_len, .. }) = (zero.len(), extent);
        for first_column in (0..row_len).step_by(CHAINS * width) {
            let columns = chains(first_column, width, row_len);
            let mut sums = [zero; CHAINS];
            for row in 0..rows {
                for (sum, column) in sums.iter_mut().zip(columns) {
                    *sum = *sum + term(Spot { at: row * row_len + column, column, lane: column % lanes, row, lanes });
                }
            }
            for (sum, column) in sums.into_iter().zip(columns) {
                (sum * share).store_at(means, column);
            }
        }
    }

    #[inline(always)]
    fn get<V: Lanes>(zero: V, values: &[V::Real], spot: Spot) -> V {
        zero.load_at(values, spot.column)
    }
}
