//! The one matrix product, for runs across lanes and for units across lanes.

use std::ops::Range;

use super::layout::{Finish, Layout};
use super::panel::with_panel;
use super::{L1_BYTES, Level, Real, Tensor, sparse, tiles};

/// The multiply-adds of registers from which a product is worth arranging for the caches.
const LARGE: usize = 1 << 12;
/// Those that take much longer than handing them to another thread.
const WORTH_A_THREAD: usize = 1 << 16;
/// The registers across the widest tile.
const STRIP_COLUMNS: usize = 4;
/// The fewest that a thread takes, if they are split.
const THREAD_COLUMNS: usize = 2 * STRIP_COLUMNS;
const _: () = assert!(THREAD_COLUMNS >= sparse::COLUMNS[0]);
const PANEL_BYTES: usize = L1_BYTES / 2;
/// The bytes of a right side that overflow the first and the second cache, each with the rows that must use a strip of
/// it to repay its copy.
const WORTH_PACKING: [[usize; 2]; 2] = [[L1_BYTES, 48], [256 << 10, 18]];

/// `result[m][n] = start[m][n] + sum over k of left[m][k] * right[k][n]`, lane by lane.
///
/// Each sum is one chain of fused multiply-adds in the order of `k`, so its bits depend on neither the tiles nor the
/// lanes. Extra columns of `left` and rows of `right` are ignored: they are padding.
pub struct Product<'a, T> {
    /// With the result's lanes, or with one that they all share.
    pub left: Factor<'a, T>,
    /// Transposed only if the left side is not shared.
    pub right: Factor<'a, T>,
    pub depth: usize,
    pub start: Start<'a, T>,
    /// Whether terms with a zero on the left may be left out: see `sparse`.
    pub may_skip_zeros: bool,
    /// How many threads may share it.
    pub threads: usize,
}

pub enum Start<'a, T> {
    Zero,
    /// What the result holds, to continue its chains.
    Result,
    /// One row for all.
    Row(&'a [T]),
}

/// A tensor as a matrix in each lane.
#[derive(Clone, Copy)]
pub enum Factor<'a, T> {
    Plain(&'a Tensor<T>),
    Transposed(&'a Tensor<T>),
}

impl<'a, T: Real> Factor<'a, T> {
    #[inline(always)]
    fn tensor(self) -> &'a Tensor<T> {
        let (Self::Plain(tensor) | Self::Transposed(tensor)) = self;
        tensor
    }

    /// The first element of a matrix that has at least this shape, and the strides of its rows and columns.
    #[inline(always)]
    fn locate(self, shape: [usize; 2]) -> (*const T, [usize; 2]) {
        let tensor = self.tensor();
        let ([rows, units], strides) = match self {
            Self::Plain(_) => (shape, [tensor.row_len(), tensor.lanes()]),
            Self::Transposed(_) => ([shape[1], shape[0]], [tensor.lanes(), tensor.row_len()]),
        };
        assert!(units <= tensor.units(), "a factor of a product is too narrow");
        (tensor.rows(rows).as_ptr(), strides)
    }
}

impl<T: Real> Product<'_, T> {
    /// In the first `rows` rows of `result`.
    #[inline(always)]
    pub fn store(self, level: Level, result: &mut Tensor<T>, rows: usize) {
        self.finish(level, result, 0..rows, Finish::Store);
    }

    /// Returns false if a step may have left a result that is not finite.
    #[inline(always)]
    pub fn finish(self, level: Level, result: &mut Tensor<T>, rows: Range<usize>, finish: Finish<&[T]>) -> bool {
        // SAFETY: `layout` checks every bound.
        unsafe { self.compute(level, &self.layout(level, result, rows, finish)) }
    }

    /// As `store`, for a symmetric result of this `side`. Most of its lower half is copied from the upper.
    pub fn store_symmetric(self, level: Level, result: &mut Tensor<T>, side: usize) {
        let (lanes, layout) = (result.lanes(), self.layout(level, result, 0..side, Finish::Store));
        let band = if lanes == 1 { 24 } else { 6 };
        for row in (0..side).step_by(band) {
            let column = row * lanes / layout.column_len;
            // SAFETY: the block lies within the layout.
            unsafe {
                self.compute(level, &layout.block([row, column], [band.min(side - row), layout.columns - column]))
            };
        }
        result.mirror(level, side);
    }

    /// # Safety
    /// `layout` must be valid.
    #[inline(always)]
    unsafe fn compute(&self, level: Level, layout: &Layout<T>) -> bool {
        let terms = (layout.rows * layout.columns * layout.column_len * layout.depth) >> level.width::<T>().ilog2();
        // SAFETY: passed on from the caller.
        unsafe {
            if terms < LARGE {
                return tiles::cover(level, layout);
            }
            let skips_zeros = layout.is_shared && self.may_skip_zeros && sparse::pays(level, layout);
            share(level, layout, skips_zeros, self.threads.min(terms / WORTH_A_THREAD))
        }
    }

    #[inline(always)]
    fn layout(&self, level: Level, result: &mut Tensor<T>, rows: Range<usize>, finish: Finish<&[T]>) -> Layout<T> {
        let (units, lanes, row_len, width) = (result.units(), result.lanes(), result.row_len(), level.width::<T>());
        let (result, rows) = (&mut result.rows_mut(rows.end)[rows.start * row_len..], rows.len());
        let (left, [left_row, left_depth]) = self.left.locate([rows, self.depth]);
        let (right, [right_depth, right_unit]) = self.right.locate([self.depth, units]);
        let is_shared = self.left.tensor().lanes() == 1;
        let lanes_fit = match is_shared {
            true => matches!(self.right, Factor::Plain(_)) && row_len & (width - 1) == 0,
            false => self.left.tensor().lanes() == lanes && lanes & (width - 1) == 0,
        };
        assert!(
            lanes_fit && self.right.tensor().lanes() == lanes && self.depth > 0,
            "the sides of a product do not fit"
        );
        let (finish, operand, operand_row) = match finish {
            Finish::Store => (Finish::Store, &[][..], 0),
            Finish::Relu => (Finish::Relu, &[][..], 0),
            Finish::ReluBackward(outputs) => (Finish::ReluBackward(()), &outputs[..result.len()], row_len),
            Finish::Step(sizes) => (Finish::Step(()), &sizes[..row_len], 0),
        };
        let result = result.as_mut_ptr();
        let (start, start_row) = match self.start {
            Start::Zero => (std::ptr::null(), 0),
            Start::Result => (result.cast_const(), row_len),
            Start::Row(row) => (row[..row_len].as_ptr(), 0),
        };
        Layout {
            rows,
            columns: if is_shared { row_len >> width.ilog2() } else { units },
            depth: self.depth,
            is_shared,
            left,
            left_row,
            left_depth,
            right,
            right_depth,
            right_column: if is_shared { width } else { right_unit },
            has_start: !start.is_null(),
            start,
            start_row,
            finish,
            operand: operand.as_ptr(),
            operand_row,
            result,
            row_len,
            column_len: if is_shared { width } else { lanes },
        }
    }
}

/// Splits a large product among threads by its rows or columns. A split of its depth would change the sums.
///
/// # Safety
/// `layout` must be valid, and part of one where `sparse::pays` if it `skips_zeros`.
#[inline(never)]
unsafe fn share<T: Real>(level: Level, layout: &Layout<T>, skips_zeros: bool, threads: usize) -> bool {
    let &Layout { rows, columns, .. } = layout;
    let own_threads = threads / 2;
    let part_of = |len: usize| len * own_threads / threads.max(1);
    // Each thread reads all of one side: the smaller, if the parts are wide enough for full tiles.
    let is_wide = part_of(columns) >= THREAD_COLUMNS && (columns * level.width::<T>() > rows || !layout.is_shared);
    let (own, other) = if is_wide {
        let first = part_of(columns) / STRIP_COLUMNS * STRIP_COLUMNS;
        (layout.block([0, 0], [rows, first]), layout.block([0, first], [rows, columns - first]))
    } else if let first @ 1.. = part_of(rows) {
        (layout.block([0, 0], [first, columns]), layout.block([first, 0], [rows - first, columns]))
    } else {
        // SAFETY: passed on from the caller.
        return unsafe { if skips_zeros { sparse::cover(level, layout) } else { cover_by_strips(level, layout) } };
    };
    // SAFETY: the blocks lie within the layout, and apart.
    let finite = rayon::join(
        || unsafe { share(level, &own, skips_zeros, own_threads) },
        || unsafe { share(level, &other, skips_zeros, threads - own_threads) },
    );
    finite == (true, true)
}

/// As `tiles::cover`, with the right side packed a strip at a time where that pays.
///
/// # Safety
/// `layout` must be valid.
unsafe fn cover_by_strips<T: Real>(level: Level, layout: &Layout<T>) -> bool {
    let &Layout { rows, columns, depth, .. } = layout;
    let right_bytes = depth * layout.right_depth * size_of::<T>();
    if !layout.is_shared || !WORTH_PACKING.iter().any(|&[bytes, least_rows]| right_bytes > bytes && rows >= least_rows)
    {
        // SAFETY: passed on from the caller.
        return unsafe { tiles::cover(level, layout) };
    }
    let tile_columns = if level.register_bytes() == 32 { STRIP_COLUMNS / 2 } else { STRIP_COLUMNS };
    let fitting = (PANEL_BYTES / (depth * level.register_bytes())).clamp(tile_columns, 2 * STRIP_COLUMNS);
    let widest = fitting / tile_columns * tile_columns;
    with_panel(depth * (widest + 1), |panel| {
        let (mut first, mut is_finite) = (0, true);
        while first < columns {
            // A lone last column joins the strip before it.
            let count = if columns - first <= widest + 1 { columns - first } else { widest };
            // SAFETY: the strip lies within the layout.
            is_finite &= unsafe { tiles::cover(level, &panel.pack(level, &layout.block([0, first], [rows, count]))) };
            first += count;
        }
        is_finite
    })
}
