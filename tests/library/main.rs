//! The library as a dependent uses it, with or without its default features.

mod in_memory;
mod released;
mod typed;
