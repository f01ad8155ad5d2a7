//! The products for a left side of which only a few entries are stored, as one-hot inputs are.
//!
//! Each sum has the terms of the dense product in their order, less some with a zero factor: see `sparse`.

use std::ops::Range;

use fearless_simd::Simd;

use super::{Lanes, Level, Real, Registers, Tensor, Vector, step, with_vector};

/// The most columns that `f32` can number.
pub const MOST_ENTRY_COLUMNS: usize = 1 << f32::MANTISSA_DIGITS;

/// The first `rows` rows of a tensor, each with `count` pairs of a column and its value. Columns ascend where the
/// values are not zero.
#[derive(Clone, Copy)]
pub struct Entries<'a, T> {
    /// With one lane if all share it.
    pub pairs: &'a Tensor<T>,
    pub rows: usize,
    pub count: usize,
}

/// One entry, for the lanes of a register that agree on its column.
struct Term<V> {
    value: V,
    /// 0 in those lanes, and at least 1 in the others. `None` if all agree.
    distance: Option<V>,
    /// Of the row with the entry's number in a dense tensor, and of that with its column's.
    row: Range<usize>,
    column: Range<usize>,
    /// From one of its registers to the next.
    stride: usize,
}

impl<V: Lanes> Term<V> {
    /// Replaces each of the term's registers in `to` by `change` of it and the same register of `from`.
    #[inline(always)]
    fn update(&self, to: &mut [V::Real], from: &[V::Real], mut change: impl FnMut(V, V) -> V) {
        let (like, from, mut at) = (self.value, &from[..to.len()], 0);
        while at + V::LEN <= to.len() {
            let old = like.load(&to[at..at + V::LEN]);
            let new = change(old, like.load(&from[at..at + V::LEN]));
            match self.distance {
                None => new.store(&mut to[at..at + V::LEN]),
                Some(distance) => distance.if_below(like.constant(0.5), new, old).store(&mut to[at..at + V::LEN]),
            }
            at += self.stride;
        }
    }
}

impl<T: Real> Entries<'_, T> {
    /// `result[m] += left[m] * right`
    pub fn add_product(self, level: Level, right: &Tensor<T>, columns: usize, result: &mut Tensor<T>) {
        let (shape, right, result) = (Shape::of(right), right.rows(columns), result.rows_mut(self.rows));
        with_vector!(level, zero: T => self.for_each_term(zero, shape, #[inline(always)] |term| {
            let (to, from) = (&mut result[term.row.clone()], &right[term.column.clone()]);
            term.update(to, from, #[inline(always)] |sum, factor| term.value.mul_add(factor, sum));
        }))
    }

    /// `result[k] += sum over m of left[m][k] * right[m]`
    pub fn add_transposed_product(self, level: Level, right: &Tensor<T>, result: &mut [T]) {
        let (shape, right) = (Shape::of(right), right.rows(self.rows));
        with_vector!(level, zero: T => self.for_each_term(zero, shape, #[inline(always)] |term| {
            let (to, from) = (&mut result[term.column.clone()], &right[term.row.clone()]);
            term.update(to, from, #[inline(always)] |sum, factor| term.value.mul_add(factor, sum));
        }))
    }

    /// As `Finish::Step` along the transposed product, which touches only the rows of `weights` that entries name.
    /// `room` is in their shape.
    pub fn step(self, level: Level, right: &Tensor<T>, sizes: &Tensor<T>, weights: &mut [T], room: &mut [T]) -> bool {
        let (shape, sizes) = (Shape::of(right), sizes.rows(1));
        with_vector!(level, zero: T => self.for_each_term(zero, shape, #[inline(always)] |term| {
            term.update(&mut room[term.column.clone()], sizes, #[inline(always)] |_, _| zero);
        }));
        self.add_transposed_product(level, right, room);
        with_vector!(level, zero: T => {
            let mut total = zero;
            self.for_each_term(zero, shape, #[inline(always)] |term| {
                let sizes = &sizes[sizes.len() - term.column.len()..];
                let (weights, room) = (&mut weights[term.column.clone()], &mut room[term.column.clone()]);
                let mut at = 0;
                term.update(weights, room, #[inline(always)] |weight, direction| {
                    let stepped = step(direction, weight, zero.load(&sizes[at..]));
                    at += term.stride;
                    stepped
                });
                // A row that is named again must stay as it is.
                term.update(room, weights, #[inline(always)] |_, weight| {
                    total = total + weight;
                    zero
                });
            });
            total.is_finite()
        })
    }

    /// Row after row, and in the order of their entries.
    #[inline(always)]
    fn for_each_term<S: Simd>(self, zero: Vector<T, S, 1>, shape: Shape, mut visit: impl FnMut(Term<Vector<T, S, 1>>)) {
        let (Shape { lanes, row_len }, width) = (shape, zero.len());
        let span = |row: usize, lane: usize| row * row_len + lane..(row + 1) * row_len;
        let number = |column: T| column.to_f64() as u32 as usize;
        for (row, pairs) in self.pairs.rows(self.rows).chunks_exact(self.pairs.row_len()).enumerate() {
            if self.pairs.lanes() == 1 {
                for &[column, value] in &pairs.as_chunks().0[..self.count] {
                    let (row, column) = (span(row, 0), span(number(column), 0));
                    visit(Term { value: zero.splat(value), distance: None, row, column, stride: width });
                }
                continue;
            }
            for pair in pairs.chunks_exact(2 * lanes) {
                for lane in (0..lanes).step_by(width) {
                    let (columns, value) = (zero.load(&pair[lane..]), zero.load(&pair[lanes + lane..]));
                    let mut unvisited = (1u64 << width) - 1;
                    while unvisited != 0 {
                        let column = pair[lane + unvisited.trailing_zeros() as usize];
                        let distance = (columns - zero.splat(column)).abs();
                        unvisited &= distance.nonzeros();
                        let (row, column) = (span(row, lane), span(number(column), lane));
                        visit(Term { value, distance: Some(distance), row, column, stride: lanes });
                    }
                }
            }
        }
    }
}

/// Of the dense tensors.
#[derive(Clone, Copy)]
struct Shape {
    lanes: usize,
    row_len: usize,
}

impl Shape {
    fn of<T: Real>(tensor: &Tensor<T>) -> Self {
        Self { lanes: tensor.lanes(), row_len: tensor.row_len() }
    }
}
