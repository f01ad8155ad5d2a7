//! The library as a dependent uses it, with or without its default features.

mod released;
mod typed;
