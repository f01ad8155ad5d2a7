//! The one matrix product, for runs across lanes and for units across lanes.

use std::cell::RefCell;

use ndarray::{ArrayView3, ArrayViewMut3};

use super::tiles::{Finish, Layout, Store, cover};
use super::{Level, Real, Tensor, sparse};

/// `result[m][n] = start[m][n] + sum over k of left[m][k] * right[k][n]`, lane by lane.
///
/// Each sum is one chain of fused multiply-adds in the order of `k`, so its bits depend on neither the tiles nor the
/// lanes. Extra columns of `left` and rows of `right` are ignored: they are padding.
pub struct Product<'a, T> {
    /// `[m, k, lanes]`, or `[m, k, 1]` if all lanes share it.
    pub left: ArrayView3<'a, T>,
    /// `[k, n, lanes]`
    pub right: ArrayView3<'a, T>,
    pub depth: usize,
    pub start: Start<'a, T>,
    /// Whether terms with a zero on the left may be left out: see `sparse`.
    pub may_skip_zeros: bool,
}

pub enum Start<'a, T> {
    Zero,
    /// What the result holds, to continue its chains.
    Result,
    /// One row for all.
    Row(ArrayView3<'a, T>),
}

/// The registers across the widest tile.
const PANEL_COLUMNS: usize = 4;

thread_local! {
    /// Room for a panel of either precision, in cache lines.
    static PANEL: RefCell<Vec<CacheLine>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "it is reached through pointers")] [u8; 64]);

impl<T: Real> Product<'_, T> {
    /// `result` is `[m, n, lanes]`.
    #[inline(always)]
    pub fn store(self, level: Level, result: ArrayViewMut3<T>) {
        self.compute::<Store>(level, result, &[]);
    }

    /// Combines each sum with what `result` holds and with `operand`, which is one row for all.
    /// Returns whether a sum of all results is finite, which proves that each is.
    #[inline(always)]
    pub fn finish<F: Finish>(self, level: Level, result: ArrayViewMut3<T>, operand: &Tensor<T>) -> bool {
        self.compute::<F>(level, result, operand.rows(1))
    }

    #[inline(always)]
    fn compute<F: Finish>(self, level: Level, mut result: ArrayViewMut3<T>, operand: &[T]) -> bool {
        let (rows, units, lanes) = result.dim();
        let (row_len, width) = (units * lanes, level.width::<T>());
        // Whether the values of each row lie side by side.
        let is_dense = |(_, its_units, its_lanes): (usize, usize, usize), strides: &[isize]| {
            (its_units, its_lanes) == (units, lanes)
                && (units == 1 || strides[1] == lanes as isize)
                && (lanes == 1 || strides[2] == 1)
        };
        let (left_shape, left_strides) = (self.left.dim(), self.left.strides());
        let (right_shape, right_strides) = (self.right.dim(), self.right.strides());
        let shared = left_shape.2 == 1;
        let lanes_fit = match shared {
            true => is_dense(right_shape, right_strides) && row_len & (width - 1) == 0,
            false => {
                (left_shape.2, right_shape.1, right_shape.2) == (lanes, units, lanes)
                    && (left_strides[2], right_strides[2], lanes & (width - 1)) == (1, 1, 0)
            }
        };
        assert!(
            (lanes_fit && left_shape.0 >= rows && left_shape.1 >= self.depth && right_shape.0 >= self.depth)
                && (left_strides[0] | left_strides[1] | right_strides[0] | right_strides[1]) >= 0
                && (is_dense(result.dim(), result.strides()) && (rows == 1 || result.strides()[0] == row_len as isize))
                && (!F::COMBINES || operand.len() == row_len),
            "the shapes of a product do not fit"
        );
        let result = result.as_mut_ptr();
        let (start, start_row) = match self.start {
            Start::Zero => (std::ptr::null(), 0),
            Start::Result => (result.cast_const(), row_len),
            Start::Row(row) => {
                assert!(
                    row.dim().0 > 0 && is_dense(row.dim(), row.strides()),
                    "the start of a product is not a row of its result"
                );
                (row.as_ptr(), 0)
            }
        };
        let layout = Layout {
            left: self.left.as_ptr(),
            left_row: left_strides[0] as usize,
            left_depth: left_strides[1] as usize,
            right: self.right.as_ptr(),
            right_depth: right_strides[0] as usize,
            right_column: right_strides[1] as usize,
            row_len,
            start,
            start_row,
            operand: operand.as_ptr(),
            result,
            depth: self.depth,
            lanes,
        };
        let is_large = rows >= 24 && self.depth >= 48;
        // SAFETY: the assertions cover every element that `layout` addresses within these rows and columns.
        unsafe {
            match (shared, row_len >> width.trailing_zeros()) {
                (true, columns @ sparse::COLUMNS..) if is_large => {
                    let skips_zeros = self.may_skip_zeros && !F::COMBINES && sparse::is_sparse(&layout, rows);
                    by_strips::<T, F>(level, &layout, rows, columns, skips_zeros)
                }
                (true, columns) => cover::<T, F, true>(level, &layout, rows, columns),
                (false, _) => cover::<T, F, false>(level, &layout, rows, units),
            }
        }
    }
}

/// A large product, a strip of its columns at a time.
///
/// # Safety
/// As for `cover` with a shared left side, which must be sparse if it `skips_zeros`.
#[inline(never)]
unsafe fn by_strips<T: Real, F: Finish>(
    level: Level,
    layout: &Layout<T>,
    rows: usize,
    columns: usize,
    skips_zeros: bool,
) -> bool {
    let (width, mut first, mut is_finite) = (level.width::<T>(), 0, true);
    PANEL.with_borrow_mut(|panel| {
        let lines = (layout.depth * PANEL_COLUMNS).max(sparse::DEPTH * sparse::COLUMNS);
        panel.resize(panel.len().max(lines), CacheLine([0; 64]));
        let panel = panel.as_mut_ptr().cast::<T>();
        // SAFETY: the panel has a cache line, which no register exceeds, for each of its registers. The other pointers
        // move within their first rows.
        unsafe {
            while first < columns {
                let offset = first * width;
                let mut strip = Layout {
                    right: layout.right.add(offset),
                    start: if layout.start.is_null() { layout.start } else { layout.start.add(offset) },
                    operand: layout.operand.wrapping_add(offset),
                    result: layout.result.add(offset),
                    ..*layout
                };
                if skips_zeros && first + sparse::COLUMNS <= columns {
                    sparse::store_strip(level, &strip, rows, panel);
                    first += sparse::COLUMNS;
                    continue;
                }
                let count = PANEL_COLUMNS.min(columns - first);
                // Rows that are far apart crowd into a few sets of the caches, so they are copied together first.
                if layout.right_depth * size_of::<T>() >= 1024 {
                    for k in 0..layout.depth {
                        std::ptr::copy_nonoverlapping(
                            strip.right.add(k * layout.right_depth),
                            panel.add(k * count * width),
                            count * width,
                        );
                    }
                    (strip.right, strip.right_depth) = (panel, count * width);
                }
                is_finite &= cover::<T, F, true>(level, &strip, rows, count);
                first += count;
            }
        }
    });
    is_finite
}

#[cfg(test)]
mod tests {
    use ndarray::s;

    use super::*;
    use crate::math::random::{Purpose, Stream};

    #[test]
    fn agrees_with_ndarray_dot_in_every_arrangement() {
        let mut stream = Stream::new(2, Purpose::Generator, 0);
        for level in Level::available() {
            for case in 0..90 {
                let [rows, depth, units] =
                    if case % 10 == 0 { [90, 150, 300] } else { [20, 30, 45] }.map(|most| 1 + stream.below(most));
                let lanes = if case % 3 == 0 { 1 } else { level.width::<f64>() * (1 + stream.below(2)) };
                let left_lanes = if case % 3 == 2 { lanes } else { 1 };
                let shapes =
                    [(rows, depth, left_lanes), (depth, units, lanes), (1, units, lanes), (rows, units, lanes)];
                let [left, right, bias, mut result] = shapes.map(|(rows, units, lanes)| {
                    let mut tensor = Tensor::<f64>::zeros(level, rows, units, lanes);
                    tensor.view_mut(rows).map_inplace(|value| {
                        *value = if case % 20 == 0 { stream.normal().max(0.0) } else { stream.normal() }
                    });
                    tensor
                });
                let (left, right, bias) = (left.view(rows), right.view(depth), bias.view(1));
                Product { left, right, depth, start: Start::Row(bias), may_skip_zeros: true }
                    .store(level, result.view_mut(rows));
                for lane in 0..lanes {
                    let expected = left.slice(s![.., ..depth, lane % left_lanes]).dot(&right.slice(s![.., .., lane]))
                        + bias.slice(s![0, .., lane]);
                    let error = (&expected - &result.view(rows).slice(s![.., .., lane])).abs().sum();
                    assert!(error < 1e-9, "{rows}x{depth}x{units} in {lanes} lanes is off by {error}");
                }
            }
        }
    }
}
