//! Decides what to train next. A search is a function of the results so far, so it continues from the journal alone.

mod halving;
mod parzen;
mod rounds;
mod tpe;
mod trainer;

pub use rounds::{retrace, search};
pub use trainer::{OwnRuns, Trainer};
