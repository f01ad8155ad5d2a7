//! The product for a shared left side that is largely zeros, as images and the outputs of ReLU are.
//!
//! A term with a zero factor leaves its chain as it is, so passing over it keeps the bits of the full product, with two
//! exceptions that the caller must not mind: the sign of a zero, and the NaN that zero times infinity would give.

use fearless_simd::Simd;

use super::layout::{Corner, Finish, Layout, Tile};
use super::panel::{Panel, with_panel};
use super::{Lanes, Level, Real, Vector, with_token, with_vector};

/// The fewest and the most registers of a row that are summed together. Fewer would leave the multipliers waiting.
pub const COLUMNS: [usize; 2] = [6, 12];
/// The rows of the right side that stay in the first cache meanwhile, and the bits of a mask.
const DEPTH: usize = 64;
/// The rows whose masks are made together.
const ROWS: usize = 256;

/// Whether skipping zeros would be faster, judging by a sample of the left side.
///
/// # Safety
/// `layout` must be valid, with a shared left side.
#[inline(never)]
pub unsafe fn pays<T: Real>(level: Level, layout: &Layout<T>) -> bool {
    let &Layout { left, left_row, left_depth, rows, depth, .. } = layout;
    // Between blocks of the depth, sums wait in the result, where a step has the weights.
    let has_room = depth <= DEPTH || !matches!(layout.finish, Finish::Step(()));
    if !has_room || layout.columns < COLUMNS[0] || depth < DEPTH / 2 || rows < ACROSS {
        return false;
    }
    let (lines, stride, len) = if left_depth == 1 { (rows, left_row, depth) } else { (depth, left_depth, rows) };
    with_vector!(level, zero: T => {
        const SAMPLES: u32 = 16;
        let mut nonzeros = 0;
        for sample in 0..SAMPLES {
            let spread = |step: u32, len: usize| ((u64::from(sample.wrapping_mul(step)) * len as u64) >> 32) as usize;
            let at = spread(0xc13f_a9a9, lines) * stride + spread(0x91e1_0da5, len + 1 - zero.len());
            // SAFETY: a shared left side has its rows or its terms side by side, and `spread` stays below its `len`.
            nonzeros += unsafe { zero.read(left.add(at)) }.nonzeros().count_ones();
        }
        3 * nonzeros <= 2 * SAMPLES * zero.len() as u32
    })
}

/// As `tiles::cover`.
///
/// # Safety
/// `layout` must be valid, have at least the fewest `COLUMNS`, and be a block of one that `pays`.
#[inline(never)]
pub unsafe fn cover<T: Real>(level: Level, layout: &Layout<T>) -> bool {
    let (mut masks, mut is_finite) = ([0; ROWS], true);
    let (rows, depth) = (even_part(layout.rows, ROWS), even_part(layout.depth, DEPTH));
    with_panel(DEPTH * COLUMNS[1], |panel| {
        for first_row in (0..layout.rows).step_by(rows) {
            let whole = layout.block([first_row, 0], [rows.min(layout.rows - first_row), layout.columns]);
            for first in (0..layout.depth).step_by(depth) {
                let part = part_of_depth(&whole, first, depth);
                // SAFETY: the part lies within the layout, and the panel has room for any of its strips.
                unsafe {
                    find_masks(level, &part, &mut masks[..part.rows]);
                    is_finite &= cover_part(level, &part, &masks[..part.rows], panel);
                }
            }
        }
    });
    is_finite
}

/// The size of the fewest equal parts of `len` that have at most `most`.
fn even_part(len: usize, most: usize) -> usize {
    len.div_ceil(len.div_ceil(most))
}

/// Up to `depth` terms of each sum, from `first` on.
fn part_of_depth<T: Real>(layout: &Layout<T>, first: usize, depth: usize) -> Layout<T> {
    let mut part = Layout {
        depth: depth.min(layout.depth - first),
        left: layout.left.wrapping_add(first * layout.left_depth),
        right: layout.right.wrapping_add(first * layout.right_depth),
        ..*layout
    };
    if first > 0 {
        (part.has_start, part.start, part.start_row) = (true, layout.result.cast_const(), layout.row_len);
    }
    if first + depth < layout.depth {
        part.finish = Finish::Store;
    }
    part
}

/// For each row, a bit for each term whose left factor is not zero.
///
/// # Safety
/// `layout` must be valid, no deeper than a mask, and have a left side whose rows or terms lie side by side.
#[inline(never)]
unsafe fn find_masks<T: Real>(level: Level, layout: &Layout<T>, masks: &mut [u64]) {
    let &Layout { left, left_row, left_depth, rows, depth, .. } = layout;
    // SAFETY: all addresses are those of the rows and the depth. A last register overlaps the one before it.
    with_vector!(level, zero: T => unsafe {
        let width = zero.len();
        if left_depth == 1 && depth >= width {
            for (row, mask) in masks.iter_mut().enumerate() {
                let (left, mut k) = (left.add(row * left_row), 0);
                let mut bits = zero.read(left.add(depth - width)).nonzeros() << (depth - width);
                while k + width < depth {
                    bits |= zero.read(left.add(k)).nonzeros() << k;
                    k += width;
                }
                *mask = bits;
            }
        } else if left_row == 1 && rows >= ACROSS {
            for first in (0..rows).step_by(ACROSS).map(|first| first.min(rows - ACROSS)) {
                let low = masks_across(left.add(first), left_depth, 0..depth.min(32));
                let high = masks_across(left.add(first), left_depth, 32..depth);
                for (place, mask) in masks[first..first + ACROSS].iter_mut().enumerate() {
                    *mask = u64::from(high[place]) << 32 | u64::from(low[place]);
                }
            }
        } else {
            for (row, mask) in masks.iter_mut().enumerate() {
                let is_term = |k: usize| *left.add(row * left_row + k * left_depth) != T::default();
                *mask = (0..depth).rfold(0, |mask, k| mask << 1 | u64::from(is_term(k)));
            }
        }
    })
}

/// The rows whose masks the compiler keeps in registers, where they lie side by side.
const ACROSS: usize = 16;

/// # Safety
/// `left` must be valid for `ACROSS` values at each of the `terms`, of which there are at most 32.
#[inline(always)]
unsafe fn masks_across<T: Real>(left: *const T, stride: usize, terms: std::ops::Range<usize>) -> [u32; ACROSS] {
    let mut masks = [0u32; ACROSS];
    for k in terms.rev() {
        // SAFETY: passed on from the caller.
        let values = unsafe { &*left.add(k * stride).cast::<[T; ACROSS]>() };
        for place in 0..ACROSS {
            masks[place] = masks[place] << 1 | u32::from(values[place] != T::default());
        }
    }
    masks
}

/// # Safety
/// `layout` must be valid and no deeper than its `masks`, and the panel must have room for its widest strip.
unsafe fn cover_part<T: Real>(level: Level, layout: &Layout<T>, masks: &[u64], panel: &mut Panel) -> bool {
    let widest = if level.register_bytes() == 64 { 8 } else { COLUMNS[1] };
    let (strips, mut is_finite) = (layout.columns.div_ceil(widest).min(layout.columns / COLUMNS[0]), true);
    for strip in 0..strips {
        let [first, end] = [strip, strip + 1].map(|strip| strip * layout.columns / strips);
        // SAFETY: passed on from the caller.
        let strip = unsafe { panel.pack(level, &layout.block([0, first], [layout.rows, end - first])) };
        macro_rules! by_columns {
            ($($columns:literal)*) => {
                with_token!(level, simd => match strip.columns {
                    // SAFETY: as above.
                    $($columns => simd.vectorize(#[inline(always)] || unsafe {
                        fill::<T, _, $columns>(simd, &strip, masks)
                    }),)*
                    _ => unreachable!("no strip has that width"),
                })
            };
        }
        is_finite &= by_columns!(6 7 8 9 10 11 12);
    }
    is_finite
}

/// # Safety
/// `layout` must be valid, with a packed right side of `N` columns, and no deeper than its `masks`.
#[inline(always)]
unsafe fn fill<T: Real, S: Simd, const N: usize>(simd: S, layout: &Layout<T>, masks: &[u64]) -> bool {
    let (zero, layout) = (Vector::<T, S, 1>::zero(simd), &{ *layout });
    let (width, mut is_finite) = (zero.len(), true);
    for (row, mut mask) in masks.iter().copied().enumerate() {
        let (layout, corner) = (&layout.block([row, 0], [1, N]), Corner { offset: 0, column_len: width });
        // SAFETY: the bits of a mask lie within the depth.
        unsafe {
            let Tile([mut sums]) = Tile::<T, S, 1, N>::start(zero, layout, corner);
            while mask != 0 {
                let k = mask.trailing_zeros() as usize;
                mask &= mask - 1;
                let (value, right) =
                    (zero.splat(*layout.left.add(k * layout.left_depth)), layout.right.add(k * N * width));
                for (column, sum) in sums.iter_mut().enumerate() {
                    *sum = value.mul_add(zero.read(right.add(column * width)), *sum);
                }
            }
            is_finite &= Tile([sums]).finish(layout, corner);
        }
    }
    is_finite
}
