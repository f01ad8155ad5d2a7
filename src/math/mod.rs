//! SIMD arithmetic that gives the same bits at every level and in every lane.

pub mod elementary;
mod lanes;
mod level;
mod product;
pub mod random;
mod tensor;
mod transpose;

pub use lanes::{Lanes, Real, Registers, Scalar, Vector};
pub use level::Level;
pub(crate) use level::{with_lanes, with_simd, with_vector, with_wide};
pub use product::{Finish, Product, Start};
pub use tensor::Tensor;
pub use transpose::transpose;
