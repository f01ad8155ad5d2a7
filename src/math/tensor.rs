//! Aligned `[row, unit, lane]` arrays whose rows are whole registers.

use ndarray::{Array1, Array3, ArrayView3, ArrayViewMut3, Axis, Slice};

use super::{Lanes, Level, Real, with_wide};

const CACHE_LINE: usize = 64;
/// The most registers that an elementwise loop takes at once.
const WIDEST: usize = 4;

/// Either there is one lane, and the units are padded to fill registers, or the lanes fill them.
/// Spare rows at the end let elementwise loops run past the last row instead of having a remainder.
pub struct Tensor<T> {
    array: Array3<T>,
    step: usize,
}

impl<T: Real> Tensor<T> {
    pub fn zeros(level: Level, rows: usize, units: usize, lanes: usize) -> Self {
        let width = level.width::<T>();
        let units = if lanes == 1 { units.next_multiple_of(width) } else { units };
        let step = WIDEST * width;
        let rows = (rows * units * lanes).next_multiple_of(step).div_ceil(units * lanes);
        let len = rows * units * lanes;
        let mut storage = Array1::from_elem(len + CACHE_LINE / size_of::<T>(), T::default());
        let start = storage.as_ptr().align_offset(CACHE_LINE);
        storage.slice_axis_inplace(Axis(0), Slice::from(start..start + len));
        Self { array: storage.into_shape_with_order((rows, units, lanes)).expect("the length is the product"), step }
    }

    #[inline(always)]
    pub fn lanes(&self) -> usize {
        self.array.dim().2
    }

    /// Padding included.
    #[inline(always)]
    pub(super) fn units(&self) -> usize {
        self.array.dim().1
    }

    /// The values in a row, padding included.
    #[inline(always)]
    pub fn row_len(&self) -> usize {
        self.units() * self.lanes()
    }

    #[inline(always)]
    pub fn view(&self, rows: usize) -> ArrayView3<'_, T> {
        self.array.view().split_at(Axis(0), rows).0
    }

    #[inline(always)]
    pub fn view_mut(&mut self, rows: usize) -> ArrayViewMut3<'_, T> {
        self.array.view_mut().split_at(Axis(0), rows).0
    }

    /// Exactly the first `rows` rows.
    #[inline(always)]
    pub fn rows(&self, rows: usize) -> &[T] {
        &self.all()[..rows * self.row_len()]
    }

    #[inline(always)]
    pub fn rows_mut(&mut self, rows: usize) -> &mut [T] {
        let len = rows * self.row_len();
        &mut self.all_mut()[..len]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        &self.rows(row + 1)[row * self.row_len()..]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        let start = row * self.row_len();
        &mut self.rows_mut(row + 1)[start..]
    }

    /// The first `rows` rows and enough of what follows for `with_wide` to need no remainder.
    #[inline(always)]
    pub fn flat(&self, rows: usize) -> &[T] {
        &self.all()[..self.flat_len(rows)]
    }

    #[inline(always)]
    pub fn flat_mut(&mut self, rows: usize) -> &mut [T] {
        let len = self.flat_len(rows);
        &mut self.all_mut()[..len]
    }

    /// What the length of `flat` is a multiple of.
    #[inline(always)]
    pub fn flat_step(&self) -> usize {
        self.step
    }

    #[inline(always)]
    fn flat_len(&self, rows: usize) -> usize {
        (rows * self.row_len() + self.step - 1) & !(self.step - 1)
    }

    #[inline(always)]
    fn all(&self) -> &[T] {
        // SAFETY: `zeros` makes the array contiguous and nothing reshapes it. `as_slice` would check that on each call.
        unsafe { std::slice::from_raw_parts(self.array.as_ptr(), self.array.len()) }
    }

    #[inline(always)]
    fn all_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `all`, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.array.as_mut_ptr(), self.array.len()) }
    }

    /// Multiplies the first `rows` rows by those of `factors`.
    pub fn multiply(&mut self, level: Level, rows: usize, factors: &Self) {
        let (values, factors) = (self.flat_mut(rows), factors.flat(rows));
        with_wide!(level, zero: T => {
            for (values, factors) in values.chunks_exact_mut(zero.len()).zip(factors.chunks_exact(zero.len())) {
                (zero.load(values) * zero.load(factors)).store(values);
            }
        })
    }

    /// Adds the first `rows` rows of `terms`.
    pub fn add(&mut self, level: Level, rows: usize, terms: &Self) {
        let (values, terms) = (self.flat_mut(rows), terms.flat(rows));
        with_wide!(level, zero: T => {
            for (values, terms) in values.chunks_exact_mut(zero.len()).zip(terms.chunks_exact(zero.len())) {
                (zero.load(values) + zero.load(terms)).store(values);
            }
        })
    }

    /// Multiplies the first `rows` rows by `factor`.
    pub fn scale(&mut self, level: Level, rows: usize, factor: f64) {
        let values = self.flat_mut(rows);
        with_wide!(level, zero: T => for values in values.chunks_exact_mut(zero.len()) {
            (zero.load(values) * zero.constant(factor)).store(values);
        })
    }

    /// Whether a sum of the first `rows` rows is finite, which proves that each value is.
    pub fn has_finite_sum(&self, level: Level, rows: usize) -> bool {
        let values = self.flat(rows);
        with_wide!(level, zero: T => {
            let mut sums = [zero; 2];
            let mut pairs = values.chunks_exact(2 * zero.len());
            for pair in &mut pairs {
                sums = [sums[0] + zero.load(pair), sums[1] + zero.load(&pair[zero.len()..])];
            }
            if !pairs.remainder().is_empty() {
                sums[0] = sums[0] + zero.load(pairs.remainder());
            }
            (sums[0] + sums[1]).is_finite()
        })
    }
}
