//! SIMD arithmetic that gives the same bits at every level and in every lane.

pub mod elementary;
mod lanes;
mod level;
mod product;
pub mod random;
mod sparse;
mod tensor;
mod tiles;
mod transpose;

pub use lanes::{Lanes, Real, Registers, Scalar, Vector};
pub use level::Level;
pub(crate) use level::{with_lanes, with_simd, with_token, with_vector, with_wide};
pub use product::{Product, Start};
pub use tensor::Tensor;
pub use tiles::Finish;
pub use transpose::{transpose, transposed};

/// An integer that orders as `value` does, with -0 equal to 0. Integers sort faster than floats.
#[inline]
pub fn sortable(value: f64) -> i64 {
    let bits = (value + 0.0).to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}
