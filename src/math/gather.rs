//! Spreads rows of a table across the lanes of a tensor.

use fearless_simd::Simd;

use super::{Lanes, Level, Real, Tensor, Vector, transposed, with_vector};

/// Which rows of a table each lane takes.
pub struct Gather<'a> {
    pub level: Level,
    /// The values from one row of the table to the next.
    pub stride: usize,
    pub rows: usize,
    /// `[list, row]`
    pub picks: &'a [u32],
    /// In ascending order.
    pub list_of_lane: &'a [usize],
}

impl Gather<'_> {
    /// Makes the first `count` values of each picked row the units of a row. Padding gets whatever follows them, so a
    /// register must fit after any value.
    pub fn fill<T: Real>(&self, table: &[T], count: usize, tensor: &mut Tensor<T>) {
        let (lanes, row_len) = (tensor.lanes(), tensor.row_len());
        let to = tensor.rows_mut(self.rows);
        with_vector!(self.level, zero: T => {
            let len = zero.len();
            if lanes == 1 {
                for (to, &pick) in to.chunks_exact_mut(row_len).zip(self.picks) {
                    let from = &table[pick as usize * self.stride..][..row_len];
                    for (to, from) in to.chunks_exact_mut(len).zip(from.chunks_exact(len)) {
                        zero.load(from).store(to);
                    }
                }
                return;
            }
            if self.list_of_lane[lanes - 1] == 0 {
                for (row, to) in to.chunks_exact_mut(row_len).enumerate() {
                    for (unit, &value) in self.picked(table, 0, row, count).iter().enumerate() {
                        let mut at = unit * lanes;
                        while at < (unit + 1) * lanes {
                            zero.splat(value).store_at(to, at);
                            at += len;
                        }
                    }
                }
                return;
            }
            for (lane, lists) in (0..).step_by(len).zip(self.list_of_lane.chunks_exact(len)) {
                let register = Register { zero, lists, lanes, count };
                match lists[len - 1] - lists[0] + 1 {
                    1 => self.blend::<T, _, 1>(&register, table, &mut to[lane..]),
                    2 => self.blend::<T, _, 2>(&register, table, &mut to[lane..]),
                    3 | 4 => self.blend::<T, _, 4>(&register, table, &mut to[lane..]),
                    _ => self.turn(&register, table, &mut to[lane..]),
                }
            }
        })
    }

    #[inline(always)]
    fn picked<'t, T>(&self, table: &'t [T], list: usize, row: usize, len: usize) -> &'t [T] {
        &table[self.picks[list * self.rows + row] as usize * self.stride..][..len]
    }

    /// For lanes that follow at most `LISTS` lists: each value is broadcast, and kept in the lanes of its list.
    #[inline(always)]
    fn blend<T: Real, S: Simd, const LISTS: usize>(&self, register: &Register<T, S>, table: &[T], to: &mut [T]) {
        let &Register { zero, lists, lanes, count } = register;
        let mut offsets = [T::default(); 16];
        for (offset, list) in offsets.iter_mut().zip(lists) {
            *offset = T::from_f64((list - lists[0]) as u32 as f64);
        }
        let (offsets, last) = (zero.load(&offsets), lists[zero.len() - 1]);
        for row in 0..self.rows {
            let mut rows = [table; LISTS];
            for (offset, values) in rows.iter_mut().enumerate() {
                *values = self.picked(table, last.min(lists[0] + offset), row, count);
            }
            let to = to[row * count * lanes..][..(count - 1) * lanes + zero.len()].as_mut_ptr();
            for unit in 0..count {
                let mut values = zero.splat(rows[0][unit]);
                for (offset, row) in rows.iter().enumerate().skip(1) {
                    values = offsets.blend_below(zero.constant(offset as f64), values, zero.splat(row[unit]));
                }
                // SAFETY: `to` was cut to end with the last unit's register.
                unsafe { values.write(to.add(unit * lanes)) };
            }
        }
    }

    /// For lanes that follow many lists: squares of their rows are transposed.
    #[inline(always)]
    fn turn<T: Real, S: Simd>(&self, register: &Register<T, S>, table: &[T], to: &mut [T]) {
        let &Register { zero, lists, lanes, count } = register;
        let (len, mut rows) = (zero.len(), [table; 16]);
        let padded = count.next_multiple_of(len);
        for row in 0..self.rows {
            for place in 0..len {
                rows[place] = self.picked(table, lists[place], row, padded);
            }
            for first_unit in (0..count).step_by(len) {
                let mut square = [zero; 16];
                for place in 0..len {
                    square[place] = zero.load_at(rows[place], first_unit);
                }
                for (unit, values) in (first_unit..).zip(&transposed(square)[..len]) {
                    if unit < count {
                        values.store_at(to, (row * count + unit) * lanes);
                    }
                }
            }
        }
    }
}

/// One register of a tensor's lanes.
struct Register<'a, T: Real, S: Simd> {
    zero: Vector<T, S, 1>,
    /// That of each of its lanes.
    lists: &'a [usize],
    /// Of the tensor, as is the `count` of units.
    lanes: usize,
    count: usize,
}
