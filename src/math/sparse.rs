//! The product for a shared left side that is largely zeros, as images and the outputs of ReLU are.
//!
//! A term with a zero factor leaves its chain as it is, so passing over it keeps the bits of the full product, with two
//! exceptions that the caller must not mind: the sign of a zero, and the NaN that zero times infinity would give.

use super::tiles::Layout;
use super::{Lanes, Level, Real, with_vector};

/// The registers of a row that are summed together: as many as keep the multipliers busy.
pub const COLUMNS: usize = 8;
/// The rows of the right side that stay in the first cache meanwhile, and the bits of a mask.
pub const DEPTH: usize = 64;
/// The rows whose masks are made together.
const ROWS: usize = 64;

/// Whether a sample of the left side has enough zeros to pay for finding them.
///
/// # Safety
/// `layout` must be valid for `rows`.
pub unsafe fn is_sparse<T: Real>(layout: &Layout<T>, rows: usize) -> bool {
    const SAMPLES: u32 = 128;
    let spread =
        |sample: u32, step: u32, len: usize| ((u64::from(sample.wrapping_mul(step)) * len as u64) >> 32) as usize;
    let is_zero = |&sample: &u32| {
        let (row, k) = (spread(sample, 0xc13f_a9a9, rows), spread(sample, 0x91e1_0da5, layout.depth));
        // SAFETY: `spread` stays below its `len`.
        unsafe { *layout.left.add(row * layout.left_row + k * layout.left_depth) == T::default() }
    };
    (layout.left_row == 1 || layout.left_depth == 1) && 5 * (0..SAMPLES).filter(is_zero).count() >= 2 * SAMPLES as usize
}

/// Stores `COLUMNS` registers of each row of the result.
///
/// # Safety
/// `layout` must be valid for `rows` and `COLUMNS` with a shared left side that `is_sparse`, and `panel` must have room
/// for `DEPTH` rows of `COLUMNS` registers.
#[inline(never)]
pub unsafe fn store_strip<T: Real>(level: Level, layout: &Layout<T>, rows: usize, panel: *mut T) {
    let &Layout { left, left_row, left_depth, right, right_depth, result, row_len, depth, .. } = layout;
    let (mut start, mut start_row) = (layout.start, layout.start_row);
    let block = depth.div_ceil(depth.div_ceil(DEPTH));
    // SAFETY: all addresses lie within the rows, the depth and the columns that the caller vouches for.
    with_vector!(level, zero: T => unsafe {
        let (width, slice) = (zero.len(), std::slice::from_raw_parts);
        for first in (0..depth).step_by(block) {
            let (count, left) = (block.min(depth - first), left.add(first * left_depth));
            for k in 0..count {
                std::ptr::copy_nonoverlapping(right.add((first + k) * right_depth), panel.add(k * COLUMNS * width), COLUMNS * width);
            }
            for first_row in (0..rows).step_by(ROWS) {
                let mut masks = [0u64; ROWS];
                let masks = &mut masks[..ROWS.min(rows - first_row)];
                if left_depth == 1 {
                    for (row, mask) in masks.iter_mut().enumerate() {
                        *mask = nonzeros(zero, slice(left.add((first_row + row) * left_row), count));
                    }
                } else {
                    for k in 0..count {
                        for (mask, value) in masks.iter_mut().zip(slice(left.add(first_row + k * left_depth), ROWS.min(rows - first_row))) {
                            *mask |= u64::from(*value != T::default()) << k;
                        }
                    }
                }
                for (row, mut mask) in (first_row..).zip(masks.iter().copied()) {
                    let mut sums = [zero; COLUMNS];
                    if !start.is_null() {
                        for (column, sum) in sums.iter_mut().enumerate() {
                            *sum = zero.read(start.add(row * start_row + column * width));
                        }
                    }
                    while mask != 0 {
                        let k = mask.trailing_zeros() as usize;
                        mask &= mask - 1;
                        let value = zero.splat(*left.add(row * left_row + k * left_depth));
                        for (column, sum) in sums.iter_mut().enumerate() {
                            *sum = value.mul_add(zero.read(panel.add((k * COLUMNS + column) * width)), *sum);
                        }
                    }
                    for (column, sum) in sums.iter().enumerate() {
                        sum.store(std::slice::from_raw_parts_mut(result.add(row * row_len + column * width), width));
                    }
                }
            }
            (start, start_row) = (result.cast_const(), row_len);
        }
    })
}

/// A bit for each of at most 64 values that is not zero.
#[inline(always)]
fn nonzeros<T: Real, S: fearless_simd::Simd>(zero: super::Vector<T, S, 1>, values: &[T]) -> u64 {
    let (width, mut mask) = (zero.len(), 0);
    if values.len() < width {
        return values.iter().rfold(0, |mask, value| mask << 1 | u64::from(*value != T::default()));
    }
    // The last register overlaps the one before it.
    for at in (0..values.len()).step_by(width).map(|at| at.min(values.len() - width)) {
        mask |= zero.load(&values[at..]).nonzeros() << at;
    }
    mask
}
