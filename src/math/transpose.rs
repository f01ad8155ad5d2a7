//! Swaps rows and lanes.

use fearless_simd::Simd;

use super::{Factor, Lanes, Level, Part, Real, Tensor, Vector, with_vector};

/// Of as many registers as each has lanes; the rest are ignored.
#[inline(always)]
pub fn transposed<T: Real, S: Simd>(mut square: [Vector<T, S, 1>; 16]) -> [Vector<T, S, 1>; 16] {
    let width = Vector::<T, S, 1>::LEN;
    // A perfect shuffle, repeated log2(width) times, swaps rows and columns.
    for _ in 0..width.ilog2() {
        let before = square;
        for row in 0..width / 2 {
            (square[2 * row], square[2 * row + 1]) = before[row].interleave(before[row + width / 2]);
        }
    }
    square
}

impl<T: Real> Tensor<T> {
    /// What `transposed_factor` needs for a matrix of this shape.
    pub fn room_to_transpose(level: Level, rows: usize, units: usize, lanes: usize) -> Option<Self> {
        (lanes == 1).then(|| Self::zeros(level, units, rows, 1))
    }

    /// For the right side of a product. Units that lie across registers must be copied for that.
    #[inline(always)]
    pub fn transposed_factor<'a>(
        &'a self,
        level: Level,
        rows: usize,
        units: usize,
        room: Option<&'a mut Self>,
        threads: usize,
    ) -> Factor<'a, T> {
        let Some(room) = room else { return Factor::Transposed(self) };
        transpose(level, self, rows, units, room, threads);
        Factor::Plain(room)
    }

    /// Copies the upper half of each lane's square matrix to the lower. Registers that the diagonal crosses stay.
    pub(super) fn mirror(&mut self, level: Level, side: usize) {
        let (lanes, row_len) = (self.lanes(), self.row_len());
        with_vector!(level, zero: T => {
            let (values, band) = (self.rows_mut(side), if lanes == 1 { zero.len() } else { 1 });
            for row in (band..side).step_by(band) {
                let (above, rest) = values.split_at_mut(row * row_len);
                if lanes == 1 {
                    transpose_with(zero, (&above[row..], row_len), [row, band.min(side - row)], (rest, row_len));
                    continue;
                }
                for lane in (0..lanes / zero.len()).map(|register| register * zero.len()) {
                    for unit in 0..row {
                        zero.load_at(above, unit * row_len + row * lanes + lane).store_at(rest, unit * lanes + lane);
                    }
                }
            }
        })
    }
}

/// For a network that trains alone: `to[unit][input] = from[input][unit]`, with zeros in the padding of `to`.
fn transpose<T: Real>(level: Level, from: &Tensor<T>, inputs: usize, units: usize, to: &mut Tensor<T>, threads: usize) {
    let (from_len, to_len) = (from.row_len(), to.row_len());
    Part::whole(to.rows_mut(units), []).share(threads, level.width::<T>() * to_len, &|part| {
        let (from, units) = (&from.rows(inputs)[part.offset / to_len..], part.values.len() / to_len);
        with_vector!(level, zero: T => transpose_with(zero, (from, from_len), [inputs, units], (part.values, to_len)))
    });
}

/// Each matrix comes with the length of its rows.
#[inline(always)]
fn transpose_with<T: Real, S: Simd>(
    zero: Vector<T, S, 1>,
    (from, from_len): (&[T], usize),
    [inputs, units]: [usize; 2],
    (to, to_len): (&mut [T], usize),
) {
    let width = zero.len();
    for first_input in (0..inputs).step_by(width) {
        for first_unit in (0..units).step_by(width) {
            let mut square = [zero; 16];
            for (row, register) in square[..width].iter_mut().enumerate() {
                if first_input + row < inputs {
                    *register = zero.load_at(from, (first_input + row) * from_len + first_unit);
                }
            }
            for (row, register) in transposed(square)[..width].iter().enumerate() {
                if first_unit + row < units {
                    register.store_at(to, (first_unit + row) * to_len + first_input);
                }
            }
        }
    }
}
