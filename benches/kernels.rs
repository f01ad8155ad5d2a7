//! The kernels on one core: `cargo bench`. For products an item is a floating-point operation, and else a number.

use divan::Bencher;
use divan::counter::ItemsCount;
use ndarray::Array2;

use crate::math::{Factor, Lanes, Level, Product, Real, Start, Tensor, elementary, with_wide};

/// The kernels are private to the library, so they are compiled here again.
#[allow(dead_code, unused_imports, unused_macros)]
#[path = "../src/math/mod.rs"]
mod math;

/// Rows, depth and units.
const SHAPES: [[usize; 3]; 4] = [[16, 4, 16], [32, 64, 64], [120, 784, 128], [256, 512, 512]];

#[derive(Clone, Copy, Debug)]
struct Shape([usize; 3]);

fn main() {
    divan::main();
}

fn level() -> Level {
    Level::from_environment().unwrap()
}

fn filled<T: Real>(rows: usize, units: usize, lanes: usize) -> Tensor<T> {
    let mut tensor = Tensor::zeros(level(), rows, units, lanes);
    tensor
        .rows_mut(rows)
        .iter_mut()
        .enumerate()
        .for_each(|(place, value)| *value = T::from_f64(0.1 + (place % 29) as f64 / 10.0));
    tensor
}

fn product(bencher: Bencher, [rows, depth, units]: [usize; 3], lanes: usize) {
    let (left, right, mut result) =
        (filled::<f32>(rows, depth, lanes), filled(depth, units, lanes), filled(rows, units, lanes));
    let level = level();
    bencher.counter(ItemsCount::new(2 * rows * depth * units * lanes)).bench_local(|| {
        Product {
            left: Factor::Plain(&left),
            right: Factor::Plain(&right),
            depth,
            start: Start::Zero,
            may_skip_zeros: false,
            threads: 1,
        }
        .store(level, &mut result, rows);
    });
}

#[divan::bench(args = SHAPES.map(Shape))]
fn product_across_units(bencher: Bencher, Shape(shape): Shape) {
    product(bencher, shape, 1);
}

#[divan::bench(args = [SHAPES[0], SHAPES[1]].map(Shape))]
fn product_across_runs(bencher: Bencher, Shape(shape): Shape) {
    product(bencher, shape, 16);
}

#[divan::bench(args = SHAPES.map(Shape))]
fn product_by_ndarray(bencher: Bencher, Shape([rows, depth, units]): Shape) {
    let (left, right) = (Array2::from_elem((rows, depth), 0.5f32), Array2::from_elem((depth, units), 0.5));
    bencher.counter(ItemsCount::new(2 * rows * depth * units)).bench_local(|| left.dot(&right));
}

/// Independent fused multiply-adds in registers: the most that a product could do.
#[divan::bench]
fn peak(bencher: Bencher) {
    const STEPS: usize = 10_000;
    let (level, mut values) = (level(), filled::<f32>(3, 64, 1));
    bencher.counter(ItemsCount::new(2 * STEPS * 12 * level.width::<f32>())).bench_local(|| {
        let values = values.rows_mut(3);
        with_wide!(level, zero: f32 => {
            let (half, mut sums) = (zero.constant(0.5), [zero.load(values), zero.load(&values[64..]), zero.load(&values[128..])]);
            for _ in 0..STEPS {
                sums = [sums[0].mul_add(half, half), sums[1].mul_add(half, half), sums[2].mul_add(half, half)];
            }
            (sums[0] + sums[1] + sums[2]).store(values);
        })
    });
}

macro_rules! elementwise {
    ($($function:ident),*) => {$(
        #[divan::bench(types = [f32, f64])]
        fn $function<T: Real>(bencher: Bencher) {
            let (level, inputs, mut outputs) = (level(), filled::<T>(32, 64, 1), filled::<T>(32, 64, 1));
            bencher.counter(ItemsCount::new(32usize * 64)).bench_local(|| {
                with_wide!(level, zero: T => {
                    for (output, input) in outputs.flat_mut(32).chunks_exact_mut(zero.len()).zip(inputs.flat(32).chunks_exact(zero.len())) {
                        elementary::$function(zero.load(input)).store(output);
                    }
                })
            });
        }
    )*};
}
elementwise!(exp, ln, tanh, sigmoid);
