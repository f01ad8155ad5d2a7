//! Advances one pack of runs and measures it. No I/O.

mod advance;
mod chunk;
mod cost;
mod curve;
mod feed;
mod lockstep;
mod pack;
mod ranking;
mod recipe;
mod score;
mod state;
mod tally;
#[cfg(test)]
mod tests;

pub use advance::{Advanced, Interrupted, Job, Member, Unwatched, Watch, advance};
pub use cost::Workload;
pub use curve::{Curve, CurveColumns, CurvePoints, Extra, Recording};
pub use recipe::{Length, Patience, Recipe, Reduction};
pub use score::{Metric, Score, ScoreSet, Scores, Split};
pub use state::{Best, Outcome, Position, State, Status};
