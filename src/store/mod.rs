//! The results folder: its journal, and the tables, trace and manifest beside it.

mod atomic;
mod cells;
mod curves;
mod findings;
mod folder;
mod frame;
mod index;
mod journal;
mod manifest;
mod record;
mod run_folders;
mod stored;
mod tables;
mod trace;

pub use atomic::{replace_file, write_file};
pub use cells::{Cells, number_text};
pub use curves::{CurveTable, parameter_names};
pub use findings::Findings;
pub use folder::Folder;
pub use journal::Journal;
pub use manifest::Manifest;
pub use record::Record;
pub use run_folders::write_run_folders;
pub use stored::{Horizon, Stored};
pub use tables::{write_plan, write_tables};
pub use trace::{Trace, events_of};
