//! Expands an experiment into runs. A plan holds a few bytes for each configuration and nothing for each run.

mod build;
mod family;
mod goal;
mod grid;
mod groups;
mod id;
mod problems;
mod sample;
mod select;
mod shard;
mod unused;
mod view;

use std::sync::Arc;

pub use goal::MANY_RUNS;
pub use groups::Group;
pub use id::Id;
pub use sample::{Draw, WARM_UP_TRIALS};
pub use shard::Shard;
pub use view::{Config, Run};

use crate::config::{Experiment, Objective, Seeds};
use crate::data::Catalog;
use crate::train::{Recording, ScoreSet};

/// The runs of an experiment, checked against its data.
pub struct Plan {
    pub(crate) experiment: Arc<Experiment>,
    pub(crate) catalog: Arc<Catalog>,
    grid: grid::Grid,
    /// `None` for those that `exclude` removes whole and that could not be trained.
    families: Vec<Option<family::Family>>,
    entries: Vec<Entry>,
    seed_lists: Vec<Seeds>,
    runs: u32,
    /// The runs of each configuration, if all have as many.
    even_runs: Option<u32>,
    /// For a search, the draw behind each point.
    draws: Vec<Draw>,
    /// Tells plans apart by their runs.
    pub(crate) digest: Id,
    pub(crate) objective: Objective,
    /// The axes within whose values configurations are ranked.
    pub(crate) per: Vec<usize>,
    /// The scores that any run has.
    pub(crate) scores: ScoreSet,
    pub(crate) recording: Recording,
    notices: Vec<String>,
}

/// A configuration.
#[derive(Clone, Copy)]
struct Entry {
    point: u32,
    first_run: u32,
    seed_list: u32,
}
