//! SIMD arithmetic that gives the same bits at every level and in every lane.

#![allow(unsafe_code, reason = "the kernels address memory through pointers")]

mod draws;
pub mod elementary;
mod entries;
mod gather;
mod lanes;
mod lanewise;
mod layout;
mod level;
mod masks;
mod outer;
mod panel;
mod parts;
mod product;
pub mod random;
mod reduce;
mod sparse;
mod tensor;
#[cfg(test)]
mod tests;
mod tiles;
mod transpose;

pub use draws::Draws;
pub use entries::{Entries, MOST_ENTRY_COLUMNS};
pub use gather::Gather;
pub use lanes::{Lanes, Real, Registers, Scalar, Vector};
pub(crate) use lanewise::for_each_row;
pub use lanewise::{Extent, lanes_for, spread};
pub use layout::{Finish, step};
pub use level::Level;
pub(crate) use level::{with_simd, with_token, with_vector, with_wide};
pub use masks::Masks;
pub use parts::Part;
pub use product::{Factor, Product, Start};
pub use reduce::{AcrossUnits, DownRows, Reduce};
pub use tensor::Tensor;
pub use tiles::L1_BYTES;
use transpose::transposed;

/// An integer that orders as `value` does, with -0 equal to 0. Integers sort faster than floats.
#[inline]
pub fn sortable(value: f64) -> i64 {
    let bits = (value + 0.0).to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// The root of the sum of `weight * value^2`, also where the squares themselves would overflow or underflow.
pub fn root_mean_square(weighted: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let largest = weighted.clone().fold(0.0, |largest: f64, (value, _)| largest.max(value.abs()));
    let unit = if largest.is_normal() { largest } else { 1.0 };
    unit * weighted.map(|(value, weight)| weight * (value / unit) * (value / unit)).sum::<f64>().sqrt()
}
