//! The `gradsweep` command, used as its users use it.

mod background;
mod faults;
mod formats;
mod resume;
mod search;
mod shards;
mod slurm;
mod support;
