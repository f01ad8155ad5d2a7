//! Products whose sums have one term. A tile would spend more on its start and finish than on that.

use fearless_simd::Simd;

use super::layout::{Layout, step};
use super::{Extent, Lanes, Real, Vector};

/// The columns that `step_by_outer_product` takes at once.
pub const COLUMNS: usize = 4;

/// The step of online SGD. Leaves the columns beyond the last multiple of `COLUMNS`.
///
/// # Safety
/// `layout` must be valid, with a shared left side and a step's operand.
#[inline(always)]
pub unsafe fn step_by_outer_product<T: Real, S: Simd>(simd: S, layout: &Layout<T>) -> bool {
    let &Layout { rows, columns, left, left_row, right, operand, result, row_len, .. } = layout;
    let zero = Vector::<T, S, COLUMNS>::zero(simd);
    let mut total = zero;
    for offset in (0..columns / COLUMNS).map(|strip| strip * zero.len()) {
        // SAFETY: all lie within the rows and columns.
        unsafe {
            let (factors, sizes) = (zero.read(right.add(offset)), zero.read(operand.add(offset)));
            for row in 0..rows {
                let (value, weights) = (zero.splat(*left.add(row * left_row)), result.add(row * row_len + offset));
                let stepped = step(value * factors, zero.read(weights), sizes);
                stepped.write(weights);
                total = total + stepped;
            }
        }
    }
    total.is_finite()
}

impl Extent {
    /// For runs across lanes: `result[m][n] = finish(column[m] * row[n], operand[m][n])`, in each lane.
    #[inline(always)]
    pub fn outer_product<T: Real, S: Simd>(
        self,
        zero: Vector<T, S, 1>,
        [column, row, operand]: [&[T]; 3],
        result: &mut [T],
        finish: impl Fn(Vector<T, S, 1>, Vector<T, S, 1>) -> Vector<T, S, 1>,
    ) {
        let (Self { rows, units, lanes, row_len, .. }, width) = (self, zero.len());
        assert!(lanes.is_multiple_of(width) && row_len == units * lanes, "the runs do not lie across the lanes");
        let (column, row) = (column[..rows * lanes].as_ptr(), row[..row_len].as_ptr());
        let (operand, result) = (operand[..rows * row_len].as_ptr(), result[..rows * row_len].as_mut_ptr());
        // The longer of the two loops goes inside.
        let (by_lane, by_unit) = ((lanes / width, width, width), (units, lanes, 0));
        let (outer, inner) = if lanes / width > units { (by_unit, by_lane) } else { (by_lane, by_unit) };
        let ((outer_len, outer_stride, outer_lanes), (inner_len, stride, inner_lanes)) = (outer, inner);
        for m in 0..rows {
            for line in 0..outer_len {
                let (mut offset, mut lane) = (line * outer_stride, line * outer_lanes);
                let end = offset + inner_len * stride;
                while offset != end {
                    // SAFETY: the lane and the offset lie within a row of their slices.
                    unsafe {
                        let product = zero.read(column.add(m * lanes + lane)) * zero.read(row.add(offset));
                        let at = m * row_len + offset;
                        finish(product, zero.read(operand.add(at))).write(result.add(at));
                    }
                    (offset, lane) = (offset + stride, lane + inner_lanes);
                }
            }
        }
    }
}
