//! Where the operands of a product lie, and how its kernels start and finish their sums.

use fearless_simd::Simd;

use super::elementary::{relu, relu_backward};
use super::{Lanes, Real, Vector};

/// What becomes of a finished sum while it is still in a register. `O` is an operand.
#[derive(Clone, Copy)]
pub enum Finish<O> {
    Store,
    Relu,
    /// The sums are the deltas of a ReLU, and the operand has its outputs.
    ReluBackward(O),
    /// The sums are directions in which to `step` what the result holds. The operand is one row for all.
    Step(O),
}

/// `weight + size * direction`, where `size` is a negated rate. Every optimizer ends with it.
#[inline(always)]
pub fn step<V: Lanes>(direction: V, weight: V, size: V) -> V {
    direction.mul_add(size, weight)
}

/// A block of a product: pointers to its first elements, and strides in elements.
#[derive(Clone, Copy)]
pub struct Layout<T> {
    pub rows: usize,
    /// With a shared left side, a column is any register of a row; otherwise it is a unit, with all its lanes.
    pub columns: usize,
    pub depth: usize,
    pub is_shared: bool,
    pub left: *const T,
    pub left_row: usize,
    pub left_depth: usize,
    pub right: *const T,
    pub right_depth: usize,
    pub right_column: usize,
    /// Otherwise sums start at zero.
    pub has_start: bool,
    pub start: *const T,
    pub start_row: usize,
    pub finish: Finish<()>,
    pub operand: *const T,
    pub operand_row: usize,
    pub result: *mut T,
    pub row_len: usize,
    /// The values in a column of one row.
    pub column_len: usize,
}

// SAFETY: it stands for borrows of its operands, and blocks on different threads write to different elements.
unsafe impl<T: Real> Send for Layout<T> {}
unsafe impl<T: Real> Sync for Layout<T> {}

impl<T: Real> Layout<T> {
    /// The block of so many rows and columns from this one on, which must lie within `self`.
    #[inline(always)]
    pub fn block(&self, [row, column]: [usize; 2], [rows, columns]: [usize; 2]) -> Self {
        let offset = column * self.column_len;
        Self {
            rows,
            columns,
            left: self.left.wrapping_add(row * self.left_row),
            right: self.right.wrapping_add(column * self.right_column),
            start: self.start.wrapping_add(row * self.start_row + offset),
            operand: self.operand.wrapping_add(row * self.operand_row + offset),
            result: self.result.wrapping_add(row * self.row_len + offset),
            ..*self
        }
    }
}

/// `M` rows and `N` columns of sums, which stay in registers.
pub struct Tile<T: Real, S: Simd, const M: usize, const N: usize>(pub [[Vector<T, S, 1>; N]; M]);

/// Where a tile lies in the first rows of a layout.
#[derive(Clone, Copy)]
pub struct Corner {
    pub offset: usize,
    /// As in `Layout`, but a constant where the kernel knows it.
    pub column_len: usize,
}

#[expect(clippy::needless_range_loop, reason = "indices with constant bounds keep the tile in registers")]
impl<T: Real, S: Simd, const M: usize, const N: usize> Tile<T, S, M, N> {
    /// # Safety
    /// The tile must lie within `layout`.
    #[inline(always)]
    pub unsafe fn start(zero: Vector<T, S, 1>, layout: &Layout<T>, corner: Corner) -> Self {
        if !layout.has_start {
            return Self([[zero; N]; M]);
        }
        // SAFETY: passed on from the caller.
        unsafe { Self::read(zero, layout.start, layout.start_row, corner) }
    }

    /// Stores the tile. Returns false if a step may have left a value that is not finite.
    ///
    /// # Safety
    /// As for `start`.
    #[inline(always)]
    pub unsafe fn finish(self, layout: &Layout<T>, corner: Corner) -> bool {
        let (mut sums, like, row_len, mut is_finite) = (self.0, self.0[0][0], layout.row_len, true);
        // SAFETY: each address is an element of the tile. All loads come before all stores, which the processor might
        // otherwise suspect of overlapping them.
        unsafe {
            match layout.finish {
                Finish::Store => {}
                Finish::Relu => {
                    for m in 0..M {
                        for n in 0..N {
                            sums[m][n] = relu(sums[m][n]);
                        }
                    }
                }
                Finish::ReluBackward(()) => {
                    let Self(outputs) = Self::read(like, layout.operand, row_len, corner);
                    for m in 0..M {
                        for n in 0..N {
                            sums[m][n] = relu_backward(sums[m][n], outputs[m][n]);
                        }
                    }
                }
                Finish::Step(()) => {
                    let Tile([sizes]) = Tile::<T, S, 1, N>::read(like, layout.operand, 0, corner);
                    let Self(weights) = Self::read(like, layout.result, row_len, corner);
                    for n in 0..N {
                        for m in 0..M {
                            sums[m][n] = step(sums[m][n], weights[m][n], sizes[n]);
                        }
                    }
                    is_finite = Self(sums).sum().is_finite();
                }
            }
            let mut row = layout.result.add(corner.offset);
            for m in 0..M {
                for n in 0..N {
                    sums[m][n].write(row.add(n * corner.column_len));
                }
                row = row.wrapping_add(row_len);
            }
        }
        is_finite
    }

    /// # Safety
    /// `values` must be valid for the tile.
    #[inline(always)]
    unsafe fn read(like: Vector<T, S, 1>, values: *const T, row_len: usize, corner: Corner) -> Self {
        let (mut tile, mut row) = ([[like; N]; M], values.wrapping_add(corner.offset));
        for m in 0..M {
            for n in 0..N {
                // SAFETY: passed on from the caller.
                tile[m][n] = unsafe { like.read(row.add(n * corner.column_len)) };
            }
            row = row.wrapping_add(row_len);
        }
        Self(tile)
    }

    /// In three chains, which wait less than one would.
    #[inline(always)]
    fn sum(self) -> Vector<T, S, 1> {
        let values = self.0.as_flattened();
        let mut parts = [values[0]; 3];
        for index in 1..M * N {
            parts[index % 3] = if index < 3 { values[index] } else { parts[index % 3] + values[index] };
        }
        match M * N {
            1 => parts[0],
            2 => parts[0] + parts[1],
            _ => parts[0] + parts[1] + parts[2],
        }
    }
}
