//! The products against ndarray's `dot`, and bit for bit against plain chains of fused multiply-adds.

use ndarray::{Array2, ArrayView2, s};

use crate::math::random::{Purpose, Stream};
use super::Float;
use crate::math::*;

/// Half of the values are zero if it `has_zeros`.
fn random(stream: &mut Stream, level: Level, [rows, units, lanes]: [usize; 3], has_zeros: bool) -> Tensor<Float> {
    let mut tensor = Tensor::zeros(level, rows, units, lanes);
    let floor = if has_zeros { 0.0 } else { f64::NEG_INFINITY };
    tensor.rows_mut(rows).fill_with(|| stream.normal().max(floor) as Float);
    tensor
}

fn lane_of(tensor: &Tensor<Float>, [rows, units]: [usize; 2], lane: usize) -> Array2<Float> {
    tensor.view(rows).slice(s![.., ..units, lane % tensor.lanes()]).to_owned()
}

fn chains(left: ArrayView2<Float>, right: ArrayView2<Float>, start: &Array2<Float>) -> Array2<Float> {
    let sums = Array2::from_shape_fn(start.dim(), |(m, n)| {
        left.row(m).iter().zip(right.column(n)).fold(start[[m, n]], |sum, (left, right)| left.mul_add(*right, sum))
    });
    assert!((left.dot(&right) + start - &sums).iter().all(|error| error.abs() < 1000.0 * Float::EPSILON));
    sums
}

#[test]
fn products_are_the_same_chains_in_every_arrangement_and_on_any_threads() {
    let mut stream = Stream::new(2, Purpose::Generator, 0);
    for level in Level::available() {
        for case in 0..400 {
            let is_large = case % 10 == 0;
            let limits = if is_large { [300, 150, 150] } else { [20, 12, 21] };
            let [rows, depth, units] = limits.map(|most| 1 + stream.below(most));
            let registers = if is_large { stream.below(4) / 3 } else { stream.below(4) };
            let lanes = (registers * level.width::<Float>()).max(1);
            let left_lanes = [1, lanes][stream.below(2)];
            let (turns_left, turns_right) = (stream.below(2) == 1, left_lanes > 1 && stream.below(2) == 1);
            let turned = |[rows, units]: [usize; 2], turns: bool| if turns { [units, rows] } else { [rows, units] };
            let (left_shape, right_shape) = (turned([rows, depth], turns_left), turned([depth, units], turns_right));
            let has_zeros = stream.below(3) > 0;
            let left = random(&mut stream, level, [left_shape[0], left_shape[1], left_lanes], has_zeros);
            let right = random(&mut stream, level, [right_shape[0], right_shape[1], lanes], false);
            let [operand, old] = [(); 2].map(|()| random(&mut stream, level, [rows, units, lanes], false));
            let (start, finish) = (stream.below(3), stream.below(4));

            let mut result = Tensor::zeros(level, rows, units, lanes);
            result.rows_mut(rows).copy_from_slice(old.rows(rows));
            let factor = |tensor, turns| if turns { Factor::Transposed(tensor) } else { Factor::Plain(tensor) };
            let product = Product {
                left: factor(&left, turns_left),
                right: factor(&right, turns_right),
                depth,
                start: [Start::Zero, Start::Result, Start::Row(operand.row(0))].into_iter().nth(start).unwrap(),
                may_skip_zeros: true,
                threads: 1 + stream.below(7),
            };
            let values = operand.rows(rows);
            let finishes = [Finish::Store, Finish::Relu, Finish::ReluBackward(values), Finish::Step(values)];
            assert!(product.finish(level, &mut result, 0..rows, finishes[finish]));

            for lane in 0..lanes {
                let matrix = |tensor, shape, turns| match lane_of(tensor, shape, lane) {
                    matrix if turns => matrix.reversed_axes(),
                    matrix => matrix,
                };
                let [operand, old, result] = [&operand, &old, &result].map(|it| lane_of(it, [rows, units], lane));
                let start = Array2::from_shape_fn(old.dim(), |(m, n)| [0.0, old[[m, n]], operand[[0, n]]][start]);
                let (left, right) = (matrix(&left, left_shape, turns_left), matrix(&right, right_shape, turns_right));
                let sums = chains(left.view(), right.view(), &start);
                let expected = Array2::from_shape_fn(old.dim(), |at @ (_, n)| match finish {
                    0 => sums[at],
                    1 => sums[at].max(0.0),
                    2 => sums[at] * Float::from(operand[at] > 0.0),
                    _ => sums[at].mul_add(operand[[0, n]], old[at]),
                });
                assert!(result == expected, "case {case}: {rows}x{depth}x{units} in {lanes} lanes");
            }
        }
    }
}

#[test]
fn symmetric_products_are_whole() {
    let mut stream = Stream::new(5, Purpose::Generator, 0);
    for level in Level::available() {
        for side in [1, 5, 7, 24, 25, 49, 70] {
            for lanes in [1, 2 * level.width::<Float>()] {
                let depth = 1 + stream.below(9);
                let [x, mut gram] = [depth, side].map(|rows| random(&mut stream, level, [rows, side, lanes], false));
                let (left, right) = (Factor::Transposed(&x), Factor::Plain(&x));
                let product = Product { left, right, depth, start: Start::Zero, may_skip_zeros: false, threads: 1 };
                product.store_symmetric(level, &mut gram, side);
                for lane in 0..lanes {
                    let (x, gram) = (lane_of(&x, [depth, side], lane), lane_of(&gram, [side, side], lane));
                    assert_eq!(gram, chains(x.t(), x.view(), &Array2::zeros(gram.dim())));
                }
            }
        }
    }
}

#[test]
fn a_step_tells_of_any_result_that_is_not_finite() {
    let mut stream = Stream::new(3, Purpose::Generator, 0);
    for level in Level::available() {
        for case in 0..100 {
            let [rows, depth, units] = [100, 64, 100].map(|most| 1 + stream.below(most));
            let left = random(&mut stream, level, [rows, depth, 1], case % 2 == 0);
            let [right, mut weights] = [depth, rows].map(|rows| random(&mut stream, level, [rows, units, 1], false));
            weights.row_mut(stream.below(rows))[stream.below(units)] = Float::INFINITY;
            let finish = Finish::Step(right.row(0));
            let (left, right) = (Factor::Plain(&left), Factor::Plain(&right));
            let product = Product { left, right, depth, start: Start::Zero, may_skip_zeros: true, threads: 2 };
            assert!(!product.finish(level, &mut weights, 0..rows, finish), "{rows}x{depth}x{units}");
        }
    }
}

#[test]
fn entries_give_the_chains_of_their_dense_matrix() {
    const LEVELS: usize = 3;
    let mut stream = Stream::new(4, Purpose::Generator, 0);
    for level in Level::available() {
        for _ in 0..60 {
            let [rows, count, units] = [20, 4, 21].map(|most| 1 + stream.below(most));
            let (lanes, inputs) = ((stream.below(3) * level.width::<Float>()).max(1), count * LEVELS);
            let left_lanes = [1, lanes][stream.below(2)];
            let mut pairs = Tensor::zeros(level, rows, 2 * count, left_lanes);
            let mut dense = Tensor::zeros(level, rows, inputs, left_lanes);
            for (row, entry, lane) in ndarray::indices((rows, count, left_lanes)) {
                let (input, value) = (entry * LEVELS + stream.below(LEVELS), stream.normal() as Float);
                pairs.view_mut(rows)[[row, 2 * entry, lane]] = input as Float;
                pairs.view_mut(rows)[[row, 2 * entry + 1, lane]] = value;
                dense.view_mut(rows)[[row, input, lane]] = value;
            }
            let entries = Entries { pairs: &pairs, rows, count };
            let [weights, mut room, deltas] =
                [inputs, inputs, rows].map(|rows| random(&mut stream, level, [rows, units, lanes], false));
            let [mut sums, mut gradient, mut stepped] =
                [rows, inputs, inputs].map(|rows| Tensor::zeros(level, rows, units, lanes));
            stepped.add(level, inputs, &weights);
            entries.add_product(level, &weights, inputs, &mut sums);
            entries.add_transposed_product(level, &deltas, gradient.rows_mut(inputs));
            assert!(entries.step(level, &deltas, &deltas, stepped.rows_mut(inputs), room.rows_mut(inputs)));

            for lane in 0..lanes {
                let dense = lane_of(&dense, [rows, inputs], lane);
                let [sums, deltas] = [&sums, &deltas].map(|it| lane_of(it, [rows, units], lane));
                let [weights, gradient, stepped] =
                    [&weights, &gradient, &stepped].map(|it| lane_of(it, [inputs, units], lane));
                assert_eq!(sums, chains(dense.view(), weights.view(), &Array2::zeros(sums.dim())));
                assert_eq!(gradient, chains(dense.t(), deltas.view(), &Array2::zeros(gradient.dim())));
                let step = |at @ (_, unit)| gradient[at].mul_add(deltas[[0, unit]], weights[at]);
                assert_eq!(stepped, Array2::from_shape_fn(weights.dim(), step));
            }
        }
    }
}
