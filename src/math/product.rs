//! The one matrix product, for runs across lanes and for units across lanes.

use fearless_simd::Simd;
use ndarray::{ArrayView3, ArrayViewMut3};

use super::{Lanes, Level, Real, Vector, with_simd};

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
}

pub enum Start<'a, T> {
    Zero,
    /// What the result holds, to continue its chains.
    Result,
    /// One row for all.
    Row(ArrayView3<'a, T>),
}

/// What becomes of a finished sum while it is still in a register.
pub trait Finish {
    /// Whether `finish` uses its operand.
    const HAS_OPERAND: bool;
    fn finish<V: Lanes>(sum: V, old: V, operand: V) -> V;
}

pub struct Store;

impl Finish for Store {
    const HAS_OPERAND: bool = false;
    #[inline(always)]
    fn finish<V: Lanes>(sum: V, _: V, _: V) -> V {
        sum
    }
}

/// Pointers to the first elements, and steps in elements. `start`, `operand` and `result` share their column step.
#[derive(Clone, Copy)]
struct Layout<T> {
    left: *const T,
    left_row: usize,
    left_depth: usize,
    right: *const T,
    right_depth: usize,
    right_column: usize,
    row_len: usize,
    column: usize,
    start: *const T,
    start_row: usize,
    operand: *const T,
    operand_row: usize,
    result: *mut T,
    depth: usize,
    /// The lanes to loop over, where `left` has its own for each.
    lanes: usize,
}

impl<T: Real> Product<'_, T> {
    /// `result` is `[m, n, lanes]`.
    #[inline(always)]
    pub fn store(self, level: Level, result: ArrayViewMut3<T>) {
        let operand = self.right;
        self.finish::<Store>(level, result, operand);
    }

    /// `operand` has the shape of `result`, or is one row for all.
    #[inline(always)]
    pub fn finish<F: Finish>(self, level: Level, mut result: ArrayViewMut3<T>, operand: ArrayView3<T>) {
        let (rows, units, lanes) = result.dim();
        let (row_len, width) = (units * lanes, level.width::<T>());
        let is_dense = |shape: &[usize], strides: &[isize], rows: usize| {
            (shape[0] >= rows && shape[1] == units && shape[2] == lanes)
                && (rows == 1 || strides[0] == row_len as isize)
                && (units == 1 || strides[1] == lanes as isize)
                && (lanes == 1 || strides[2] == 1)
        };
        let (left_shape, left_strides) = (self.left.dim(), self.left.strides());
        let (right_shape, right_strides) = (self.right.dim(), self.right.strides());
        let shared = left_shape.2 == 1;
        let operand_rows = if operand.dim().0 == 1 { 1 } else { rows };
        assert!(
            (left_shape.0 >= rows && left_shape.1 >= self.depth && left_strides[0] >= 0 && left_strides[1] >= 0)
                && (shared || (left_shape.2 == lanes && left_strides[2] == 1))
                && (if shared { row_len } else { lanes }) & (width - 1) == 0
                && (right_shape.0 >= self.depth && (right_shape.1, right_shape.2) == (units, lanes))
                && (right_strides[0] >= 0 && right_strides[1] >= 0 && (lanes == 1 || right_strides[2] == 1))
                && (!shared || units == 1 || right_strides[1] == lanes as isize)
                && is_dense(result.shape(), result.strides(), rows)
                && (!F::HAS_OPERAND || is_dense(operand.shape(), operand.strides(), operand_rows)),
            "the shapes of a product do not fit"
        );
        let result = result.as_mut_ptr();
        let (start, start_row) = match self.start {
            Start::Zero => (std::ptr::null(), 0),
            Start::Result => (result.cast_const(), row_len),
            Start::Row(row) => {
                assert!(is_dense(row.shape(), row.strides(), 1), "the start of a product is not a row of its result");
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
            column: lanes,
            start,
            start_row,
            operand: operand.as_ptr(),
            operand_row: if operand_rows == 1 { 0 } else { row_len },
            result,
            depth: self.depth,
            lanes,
        };
        // SAFETY: the assertions cover every element that `layout` addresses within these rows and columns.
        with_simd!(level, simd => unsafe {
            if shared {
                cover::<T, _, F, true>(simd, &layout, rows, row_len >> width.trailing_zeros());
            } else {
                cover::<T, _, F, false>(simd, &layout, rows, units);
            }
        })
    }
}

/// A block of equal tiles: its first row and column, and how many tiles it has down and across.
#[derive(Clone, Copy)]
struct Block {
    row: usize,
    column: usize,
    down: usize,
    across: usize,
}

/// Covers the result with the largest tiles that the registers hold.
///
/// # Safety
/// `layout` must be valid for `rows` and `columns`.
#[inline(always)]
unsafe fn cover<T: Real, S: Simd, F: Finish, const SHARED: bool>(
    simd: S,
    layout: &Layout<T>,
    rows: usize,
    columns: usize,
) {
    let mut column = 0;
    macro_rules! strip {
        ($wide:literal: $($tall:literal)*) => {
            let across = (columns - column) / $wide;
            if across > 0 {
                let mut row = 0;
                $(
                    let down = (rows - row) / $tall;
                    if down > 0 {
                        // SAFETY: the block lies within `rows` and `columns`.
                        unsafe { fill::<T, S, F, SHARED, $tall, $wide>(simd, layout, Block { row, column, down, across }) };
                        row += down * $tall;
                    }
                )*
                debug_assert_eq!(row, rows);
                column += across * $wide;
            }
        };
    }
    if Vector::<T, S, 1>::IS_EMULATED {
        strip!(1: 1);
    } else if Vector::<T, S, 1>::REGISTER_BYTES == 32 {
        strip!(2: 6 4 2 1);
        strip!(1: 8 4 2 1);
    } else {
        strip!(4: 6 4 2 1);
        strip!(3: 6 4 2 1);
        strip!(2: 8 4 2 1);
        strip!(1: 8 4 2 1);
    }
    debug_assert_eq!(column, columns);
}

/// # Safety
/// `layout` must be valid for `block`, in tiles of `M` rows and `N` columns.
#[inline(never)]
unsafe fn fill<T: Real, S: Simd, F: Finish, const SHARED: bool, const M: usize, const N: usize>(
    simd: S,
    layout: &Layout<T>,
    block: Block,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let zero = Vector::<T, S, 1>::zero(simd);
            let mut layout = *layout;
            // With a shared left side, units and lanes are one long run of registers.
            if SHARED {
                [layout.column, layout.right_column, layout.lanes] = [zero.len(); 3];
            }
            let mut lane = 0;
            while lane < layout.lanes {
                for across in 0..block.across {
                    let column = block.column + across * N;
                    for down in 0..block.down {
                        // SAFETY: the tile lies within the block.
                        unsafe { tile::<_, F, SHARED, M, N>(zero, &layout, block.row + down * M, column, lane) };
                    }
                }
                lane += zero.len();
            }
        },
    )
}

/// # Safety
/// `layout` must be valid for `M` rows from `row` and `N` columns from `column`, in the register at `lane`.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "indices with constant bounds keep the tile in registers")]
unsafe fn tile<V: Lanes, F: Finish, const SHARED: bool, const M: usize, const N: usize>(
    zero: V,
    layout: &Layout<V::Real>,
    row: usize,
    column: usize,
    lane: usize,
) {
    macro_rules! load {
        ($pointer:expr) => {
            zero.load(std::slice::from_raw_parts($pointer, V::LEN))
        };
    }
    // SAFETY: each address is an element of the tile or of the rows and columns that it sums over.
    unsafe {
        let offset = column * layout.column + lane;
        let mut sums = [[zero; N]; M];
        if !layout.start.is_null() {
            for m in 0..M {
                for n in 0..N {
                    sums[m][n] = load!(layout.start.add((row + m) * layout.start_row + offset + n * layout.column));
                }
            }
        }
        let (mut left, mut right) =
            (layout.left.add(row * layout.left_row + lane), layout.right.add(column * layout.right_column + lane));
        for _ in 0..layout.depth {
            let mut factors = [zero; N];
            for n in 0..N {
                factors[n] = load!(right.add(n * layout.right_column));
            }
            for m in 0..M {
                let value = left.add(m * layout.left_row);
                let value = if SHARED { zero.splat(*value) } else { load!(value) };
                for n in 0..N {
                    sums[m][n] = value.mul_add(factors[n], sums[m][n]);
                }
            }
            (left, right) = (left.wrapping_add(layout.left_depth), right.wrapping_add(layout.right_depth));
        }
        for m in 0..M {
            for n in 0..N {
                let at = offset + n * layout.column;
                let result = layout.result.add((row + m) * layout.row_len + at);
                let operand =
                    if F::HAS_OPERAND { load!(layout.operand.add((row + m) * layout.operand_row + at)) } else { zero };
                F::finish(sums[m][n], load!(result), operand).store(std::slice::from_raw_parts_mut(result, V::LEN));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::s;

    use super::*;
    use crate::math::Tensor;
    use crate::math::random::{Purpose, Stream};

    #[test]
    fn agrees_with_ndarray_dot_in_every_arrangement() {
        let mut stream = Stream::new(2, Purpose::Generator, 0);
        for level in Level::available() {
            for case in 0..90 {
                let [rows, depth, units] = [20, 30, 45].map(|most| 1 + stream.below(most));
                let lanes = if case % 3 == 0 { 1 } else { level.width::<f64>() * (1 + stream.below(2)) };
                let left_lanes = if case % 3 == 2 { lanes } else { 1 };
                let shapes =
                    [(rows, depth, left_lanes), (depth, units, lanes), (1, units, lanes), (rows, units, lanes)];
                let [left, right, bias, mut result] = shapes.map(|(rows, units, lanes)| {
                    let mut tensor = Tensor::<f64>::zeros(level, rows, units, lanes);
                    tensor.view_mut(rows).map_inplace(|value| *value = stream.normal());
                    tensor
                });
                let (left, right, bias) = (left.view(rows), right.view(depth), bias.view(1));
                Product { left, right, depth, start: Start::Row(bias) }.store(level, result.view_mut(rows));
                for lane in 0..lanes {
                    let expected = left.slice(s![.., ..depth, lane % left_lanes]).dot(&right.slice(s![.., .., lane]))
                        + bias.slice(s![0, .., lane]);
                    let error = (&expected - &result.view(rows).slice(s![.., .., lane])).abs().sum();
                    assert!(error < 1e-11, "{rows}x{depth}x{units} in {lanes} lanes is off by {error}");
                }
            }
        }
    }
}
