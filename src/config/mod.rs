//! From TOML to a checked experiment.

mod axis;
mod condition;
mod document;
mod experiment;
mod fields;
mod gate;
mod keys;
mod kind;
mod layering;
mod range;
mod reader;
mod render;
mod resolve;
mod resolve_data;
mod resolve_model;
mod schema;
mod suggest;
mod value;

pub use axis::{Axis, Values};
pub use condition::{Condition, Rule};
pub use document::{Assignment, Document};
pub use experiment::{Experiment, Halving, Method, Objective};
pub use gate::{Aggregate, Baseline, Check, Expectation, Quantity};
pub use keys::Name;
pub use range::Span;
pub use reader::Reading;
pub use render::render_settings;
pub use resolve::{Memo, Seeds, Spec, choose_score, resolve};
pub use schema::schema;
pub use value::{Node, Value};

/// The most runs in a plan, and the most points in the grid that it is made from.
pub const MAX_RUNS: u64 = 200_000_000;
