//! The `gradsweep` command, used as its users use it.

mod background;
mod bad_input;
mod docs;
mod faults;
mod folder;
mod formats;
mod gallery;
mod gate;
mod jobs;
mod models;
mod planning;
mod ranking;
mod released;
mod remedies;
mod repeatable;
mod report;
mod report_claims;
mod resume;
mod scale;
mod search;
mod shards;
mod slurm;
mod support;
mod system;
mod tables;
mod training;
