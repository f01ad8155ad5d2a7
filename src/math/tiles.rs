//! The inner loops of the product: tiles of its result that stay in registers while they are summed.

use fearless_simd::Simd;

use super::{Lanes, Level, Real, Vector, with_token};

/// What becomes of a finished sum while it is still in a register.
pub trait Finish {
    /// Whether `finish` uses more than the sum.
    const COMBINES: bool;
    fn finish<V: Lanes>(sum: V, old: V, operand: V) -> V;
}

pub struct Store;

impl Finish for Store {
    const COMBINES: bool = false;
    #[inline(always)]
    fn finish<V: Lanes>(sum: V, _: V, _: V) -> V {
        sum
    }
}

/// Pointers to the first elements, and steps in elements.
pub struct Layout<T> {
    pub left: *const T,
    pub left_row: usize,
    pub left_depth: usize,
    pub right: *const T,
    pub right_depth: usize,
    pub right_column: usize,
    /// Null for zeros.
    pub start: *const T,
    pub start_row: usize,
    pub operand: *const T,
    pub result: *mut T,
    pub row_len: usize,
    pub depth: usize,
    pub lanes: usize,
}

/// Covers the result with the largest tiles that the registers hold. With a `SHARED` left side, a column is any
/// register of a row; otherwise it is a unit, with all its lanes. Returns whether combined results are surely finite.
///
/// # Safety
/// `layout` must be valid for `rows` and `columns`.
#[inline(never)]
pub unsafe fn cover<T: Real, F: Finish, const SHARED: bool>(
    level: Level,
    layout: &Layout<T>,
    rows: usize,
    columns: usize,
) -> bool {
    // SAFETY: passed on from the caller.
    with_token!(level, simd => unsafe { cover_with::<T, _, F, SHARED>(simd, layout, rows, columns) })
}

/// # Safety
/// As for `cover`.
#[inline(always)]
unsafe fn cover_with<T: Real, S: Simd, F: Finish, const SHARED: bool>(
    simd: S,
    layout: &Layout<T>,
    rows: usize,
    columns: usize,
) -> bool {
    let (mut column, mut is_finite) = (0, true);
    macro_rules! strip {
        ($wide:literal: $($tall:literal)*) => {
            let last_column = column + (columns - column) / $wide * $wide;
            if last_column > column {
                let mut row = 0;
                $(
                    let last_row = row + (rows - row) / $tall * $tall;
                    if last_row > row {
                        let block = [row, last_row, column, last_column];
                        // SAFETY: the block lies within `rows` and `columns`.
                        is_finite &= simd.vectorize(#[inline(always)] || unsafe { fill::<T, S, F, SHARED, $tall, $wide>(simd, layout, &block) });
                        row = last_row;
                    }
                )*
                debug_assert_eq!(row, rows);
                column = last_column;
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
    is_finite
}

/// # Safety
/// `layout` must be valid for the block, which tiles of `M` rows and `N` columns must fill exactly.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "indices with constant bounds keep the tile in registers")]
unsafe fn fill<T: Real, S: Simd, F: Finish, const SHARED: bool, const M: usize, const N: usize>(
    simd: S,
    layout: &Layout<T>,
    &[first_row, last_row, first_column, last_column]: &[usize; 4],
) -> bool {
    let zero = Vector::<T, S, 1>::zero(simd);
    let &Layout {
        left,
        left_row,
        left_depth,
        right,
        right_depth,
        start,
        start_row,
        operand,
        result,
        row_len,
        depth,
        ..
    } = layout;
    let (lanes, right_column) = if SHARED { (zero.len(), zero.len()) } else { (layout.lanes, layout.right_column) };
    let (mut lane, mut column, mut row, mut total) = (0, first_column, first_row, zero);
    // SAFETY: each address is an element of the tile, or of the rows and columns that it sums over.
    unsafe {
        while lane < lanes {
            let offset = column * lanes + lane;
            let mut sums = [[zero; N]; M];
            if !start.is_null() {
                for m in 0..M {
                    for n in 0..N {
                        sums[m][n] = zero.read(start.add((row + m) * start_row + offset + n * lanes));
                    }
                }
            }
            let (mut left, mut right) = (left.add(row * left_row + lane), right.add(column * right_column + lane));
            for _ in 0..depth {
                let mut factors = [zero; N];
                for n in 0..N {
                    factors[n] = zero.read(right.add(n * right_column));
                }
                for m in 0..M {
                    let value = left.add(m * left_row);
                    let value = if SHARED { zero.splat(*value) } else { zero.read(value) };
                    for n in 0..N {
                        sums[m][n] = value.mul_add(factors[n], sums[m][n]);
                    }
                }
                (left, right) = (left.wrapping_add(left_depth), right.wrapping_add(right_depth));
            }
            let corner = result.add(row * row_len + offset);
            // All loads come before all stores, which the processor might otherwise suspect of overlapping them.
            for n in 0..if F::COMBINES { N } else { 0 } {
                let (operand, mut part) = (zero.read(operand.add(offset + n * lanes)), zero);
                for m in 0..M {
                    sums[m][n] = F::finish(sums[m][n], zero.read(corner.add(m * row_len + n * lanes)), operand);
                    part = if m == 0 { sums[m][n] } else { part + sums[m][n] };
                }
                total = total + part;
            }
            for m in 0..M {
                for n in 0..N {
                    sums[m][n].store(std::slice::from_raw_parts_mut(corner.add(m * row_len + n * lanes), zero.len()));
                }
            }
            row += M;
            if row == last_row {
                (row, column) = (first_row, column + N);
                if column == last_column {
                    (column, lane) = (first_column, lane + zero.len());
                }
            }
        }
    }
    !F::COMBINES || total.is_finite()
}
