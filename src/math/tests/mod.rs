//! The kernels against plain loops.

use super::random::{Purpose, Stream};
use super::*;

/// The same tests for each precision, whose registers have other widths.
macro_rules! products_in {
    ($name:ident, $float:ty) => {
        #[path = "."]
        mod $name {
            type Float = $float;
            #[allow(clippy::duplicate_mod, clippy::unnecessary_cast, reason = "it is compiled for two types")]
            mod products;
        }
    };
}
products_in!(single, f32);
products_in!(double, f64);

#[test]
fn each_lane_gathers_the_rows_of_its_list() {
    let mut stream = Stream::new(6, Purpose::Generator, 0);
    let (table, stride): (Vec<f32>, usize) = ((0..1000u16).map(f32::from).collect(), 20);
    for level in Level::available() {
        for sharing in 1..20 {
            let (lanes, rows, count) = (2 * level.width::<f32>(), 1 + stream.below(5), 1 + stream.below(stride));
            let list_of_lane: Vec<_> = (0..lanes).map(|lane| (lane + 1) / sharing).collect();
            let picks: Vec<_> = (0..(lanes + 1) * rows).map(|_| stream.below(40) as u32).collect();
            let mut tensor = Tensor::zeros(level, rows, count, lanes);
            Gather { level, stride, rows, picks: &picks, list_of_lane: &list_of_lane }.fill(&table, count, &mut tensor);
            for ((row, unit, lane), value) in tensor.view(rows).indexed_iter() {
                assert_eq!(*value, table[picks[list_of_lane[lane] * rows + row] as usize * stride + unit]);
            }
        }
    }
}

/// x86 uses its own maximum and minimum for these, which hold only with the operands in one order.
#[test]
fn bounds_keep_nan_and_the_sign_of_zero() {
    for level in Level::available() {
        for (value, bound) in [(f64::NAN, 1.0), (1.0, f64::NAN), (0.0, -0.0), (-0.0, 0.0)] {
            let mut bounded = [[7.0; 8]; 2];
            with_vector!(level, zero: f64 => {
                let [value, bound] = std::hint::black_box([value, bound]);
                zero.splat(value).at_least(zero.splat(bound)).store(&mut bounded[0]);
                zero.splat(value).at_most(zero.splat(bound)).store(&mut bounded[1]);
            });
            assert_eq!(bounded.map(|lanes| lanes[0].to_bits()), [value.to_bits(); 2], "at {}", level.name());
        }
    }
}
