//! Groups runs into packs, schedules them on rayon, and emits events.

mod backlog;
mod delivery;
mod event;
mod execute;
mod meter;
mod queue;
mod replay;
mod round;
mod trace;
mod worker;

pub use event::Event;
pub use replay::{Measurement, Measurements, Wanted};
pub use round::Runner;
pub use trace::Effort;
